"""seccomp: refuses the system calls that Landlock leaves open. See seccomp(2)."""

import ctypes
import errno
import os
import struct
import sys
from collections.abc import Callable

from im_pytest.contain.kernel import call

assert sys.platform == "linux"

# From the kernel's unistd headers: on x86-64, and on arm64 if it has the call.
_Calls = dict[str, tuple[int, int | None]]
_REFUSED: _Calls = {
    "socket": (41, 198),
    "connect": (42, 203),
    "bind": (49, 200),
    "io_uring_setup": (425, 425),  # can make sockets without the calls above
    "add_key": (248, 217),  # the user's keyring
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "shmget": (29, 194),  # other programs' shared memory
    "shmat": (30, 196),
}
# Neither Landlock nor a filter can tell if these aim inside the folder, and refusing would break copying.
_IGNORED: _Calls = {
    "chmod": (90, None),
    "fchmodat": (268, 53),
    "fchmodat2": (452, 452),
    "chown": (92, None),
    "fchown": (93, 55),
    "lchown": (94, None),
    "fchownat": (260, 54),
    "utime": (132, None),
    "utimes": (235, None),
    "futimesat": (261, None),
    "setxattr": (188, 5),
    "lsetxattr": (189, 6),
    "fsetxattr": (190, 7),
    "setxattrat": (463, 463),
    "removexattr": (197, 14),
    "lremovexattr": (198, 15),
    "fremovexattr": (199, 16),
    "removexattrat": (466, 466),
    "file_setattr": (469, 469),
}
_SIGNALS: _Calls = {
    "kill": (62, 129),
    "tkill": (200, 130),
    "tgkill": (234, 131),
    "rt_sigqueueinfo": (129, 138),
    "rt_tgsigqueueinfo": (297, 240),
}
_OTHERS: _Calls = {
    "open": (2, None),
    "openat": (257, 56),
    "openat2": (437, 437),
    "pidfd_send_signal": (424, 424),
    "prlimit64": (302, 261),
    "seccomp": (317, 277),
    "setpgid": (109, 154),
    "setsid": (112, 157),
    "socketpair": (53, 199),
    "truncate": (76, 45),
    "utimensat": (280, 88),
}
_MACHINE = os.uname().machine
_ARCHITECTURE = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}.get(_MACHINE, 0)
_NUMBERS = {
    name: number
    for name, (x86, arm) in (_REFUSED | _IGNORED | _SIGNALS | _OTHERS).items()
    if (number := x86 if _MACHINE == "x86_64" else arm) is not None
}

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_RETURN_ERRNO = 0x00050000


def _step(operation: int, value: int, skip_if_so: int = 0, skip_if_not: int = 0) -> bytes:
    return struct.pack("HBBI", operation, skip_if_so, skip_if_not, value & 0xFFFFFFFF)


_ALLOW = _step(_RETURN, 0x7FFF0000)
_REFUSE = _step(_RETURN, _RETURN_ERRNO | errno.EPERM)
_IGNORE = _step(_RETURN, _RETURN_ERRNO)  # does nothing, and reports success
_NO_SUCH_CALL = _step(_RETURN, _RETURN_ERRNO | errno.ENOSYS)


def is_available() -> bool:
    if not _ARCHITECTURE or struct.calcsize("P") != 8:
        return False
    try:
        call("seccomp", _NUMBERS["seccomp"], 2, 0, struct.pack("I", _RETURN_ERRNO))  # GET_ACTION_AVAIL
    except OSError:
        return False
    return True


def confine(landlock_stops_truncation: bool, landlock_stops_signals: bool) -> Callable[[], None]:
    """Returns what each worker must call in its turn."""
    rules = dict.fromkeys(_REFUSED, _REFUSE) | dict.fromkeys(_IGNORED, _IGNORE)
    # asyncio needs a pair of streams. One of a pair of datagram sockets could send to any address.
    rules["socketpair"] = _argument(1) + _step(_AND, 0xF) + _if_equal(1, _ALLOW) + _REFUSE
    rules["prlimit64"] = _argument(0) + _if_equal(0, _ALLOW) + _REFUSE  # its own limits only
    has_no_path = _argument(1) + _if_equal(0, _argument(1, upper_half=True) + _if_equal(0, _ALLOW))
    rules["utimensat"] = has_no_path + _IGNORE
    if not landlock_stops_truncation:
        empties_by_reading = _step(_AND, os.O_ACCMODE | os.O_TRUNC) + _if_equal(os.O_TRUNC, _REFUSE) + _ALLOW
        rules["open"] = _argument(1) + empties_by_reading
        rules["openat"] = _argument(2) + empties_by_reading
        rules |= {"truncate": _REFUSE, "openat2": _NO_SUCH_CALL}
    # The 32-bit calls have other numbers, and would slip past.
    start = _step(_LOAD, 4) + _step(_IF_EQUAL, _ARCHITECTURE, skip_if_so=1) + _NO_SUCH_CALL
    _install(start + _step(_LOAD, 0) + _if_at_least(0x40000000, _NO_SUCH_CALL) + _program(rules))

    def seal() -> None:
        rules = {"setsid": _REFUSE, "setpgid": _REFUSE}
        if not landlock_stops_signals:
            rules |= dict.fromkeys(_SIGNALS, _spare_older_processes()) | {"pidfd_send_signal": _REFUSE}
        _install(_step(_LOAD, 0) + _program(rules))

    return seal


def _spare_older_processes() -> bytes:
    """A filter cannot know a worker's children, only that they will have higher ids than the worker."""
    pid = os.getpid()
    own_group = _if_equal(0, _ALLOW) + _if_equal(-pid, _ALLOW)
    return _argument(0) + own_group + _if_at_least(1 << 31, _REFUSE) + _if_at_least(pid, _ALLOW) + _REFUSE


def _argument(index: int, upper_half: bool = False) -> bytes:
    return _step(_LOAD, 16 + 8 * index + 4 * upper_half)


def _if_equal(value: int, then: bytes) -> bytes:
    return _step(_IF_EQUAL, value, skip_if_not=len(then) // 8) + then


def _if_at_least(value: int, then: bytes) -> bytes:
    return _step(_IF_AT_LEAST, value, skip_if_not=len(then) // 8) + then


def _program(rules: dict[str, bytes]) -> bytes:
    steps = [_if_equal(_NUMBERS[name], rule) for name, rule in rules.items() if name in _NUMBERS]
    return b"".join(steps) + _ALLOW


def _install(program: bytes) -> None:
    address = ctypes.cast(ctypes.c_char_p(program), ctypes.c_void_p).value
    header = struct.pack("HP", len(program) // 8, address)
    if call("seccomp", _NUMBERS["seccomp"], 1, 1, header):  # SET_MODE_FILTER, in all threads
        raise OSError("seccomp missed a thread.")
