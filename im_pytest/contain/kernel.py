"""Linux system calls that Python has no function for."""

import ctypes
import os
import struct

_libc = ctypes.CDLL(None, use_errno=True)
_syscall, _prctl, _capget, _capset = _libc.syscall, _libc.prctl, _libc.capget, _libc.capset

_PR_SET_NO_NEW_PRIVS = 38
_CAPABILITY_VERSION_3 = 0x20080522
_CAP_DAC_OVERRIDE = 1 << 1


def call(name: str, number: int, *arguments: int | bytes | None) -> int:
    words = [ctypes.c_long(value) if isinstance(value, int) else value for value in (number, *arguments)]
    return _checked(name, _syscall(*words))


def give_up_privileges() -> None:
    """For good, in this process and all that it starts. Root keeps only its way past file permissions."""
    if len(threads := os.listdir("/proc/self/task")) > 1:
        raise OSError(f"Landlock would guard only one of this process's {len(threads)} threads.")
    _checked("prctl", _prctl(*map(ctypes.c_ulong, (_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))))
    header = ctypes.create_string_buffer(struct.pack("Ii", _CAPABILITY_VERSION_3, 0))
    held = (ctypes.c_uint32 * 6)()
    _checked("capget", _capget(header, held))
    kept = held[0] & _CAP_DAC_OVERRIDE  # under sudo, Python may be in another user's home
    _checked("capset", _capset(header, struct.pack("6I", kept, kept, 0, 0, 0, 0)))


def _checked(name: str, result: int) -> int:
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{name} failed: {os.strerror(number)}")
    return result
