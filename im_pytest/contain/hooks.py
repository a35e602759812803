"""Audit hooks: Python asks here before it touches a file, the network or another process.

They are the only guard where there is no Landlock. Where there is, they put its refusals into words.
"""

import errno
import os
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any, NoReturn

from im_pytest.contain.files import AT_WORKING_FOLDER, Files, Refused
from im_pytest.contain.metadata import Metadata
from im_pytest.contain.paths import Paths

_LOOK_UPS = "socket.getaddrinfo socket.gethostbyname socket.gethostbyaddr socket.getnameinfo"
_OTHER_PROGRAMS = """
    subprocess.Popen os.system os.exec os.spawn os.posix_spawn os.fork os.forkpty os.startfile
    _posixsubprocess.fork_exec _winapi.CreateProcess
"""
_REGISTRY = "winreg.CreateKey winreg.DeleteKey winreg.DeleteValue winreg.SetValue winreg.SaveKey"
_NATIVE_CALLS = "ctypes.dlopen ctypes.dlsym ctypes.dlsym/handle"
_CTYPES = os.path.join(os.path.dirname(os.__file__), "ctypes", "")


class Hooks:
    def __init__(self, paths: Paths, kernel_helps: bool) -> None:
        """With Landlock and seccomp both, it is safe to let the code start programs and call C."""
        self.kernel_helps = kernel_helps
        self.files = files = Files(paths, kernel_helps)
        self.metadata = Metadata() if kernel_helps else None
        self.checks: dict[str, Callable[..., object]] = {
            "open": files.open,
            "os.listdir": files.list,
            "os.scandir": files.list,
            "os.remove": files.change_entry,
            "os.rmdir": files.change_entry,
            "os.mkdir": lambda path, _, dir_fd: files.change_entry(path, dir_fd),
            "os.rename": files.rename,
            "os.link": files.link,
            "os.symlink": files.symlink,
            "os.truncate": lambda path, _: isinstance(path, int) or files.change(path),
            "os.chmod": self.chmod,
            "os.utime": self.utime,
            "os.chown": lambda path, _uid, _gid, dir_fd: files.change(path, dir_fd),
            "os.chflags": lambda path, *_: files.change(path),
            "os.setxattr": lambda path, *_: files.change(path),
            "os.removexattr": lambda path, *_: files.change(path),
            "shutil.rmtree": lambda path, dir_fd=None: files.change_entry(path, dir_fd),
            "sqlite3.connect": files.database,
            "_winapi.CopyFile2": files.copy,
            "_winapi.CreateFile": lambda path, *_: files.change(path),
            "_winapi.CreateJunction": files.link,
            "socket.bind": _connect,
            "socket.connect": _connect,
            "socket.sendto": _refuse_network,
            "socket.sendmsg": lambda _, address: address is None or _refuse_network(),
            "syslog.syslog": _refuser("write to the system's log"),
            **dict.fromkeys(_LOOK_UPS.split(), _refuse_network),
            **dict.fromkeys(_REGISTRY.split(), _refuser("change the registry")),
        }

    def listener(self) -> Callable[[str, tuple[Any, ...]], None]:
        checks = self.checks

        def listen(event: str, arguments: tuple[Any, ...]) -> None:
            __tracebackhide__ = True
            if event in checks:  # Python comes here for every id(), so this path is kept short
                try:
                    checks[event](*arguments)
                except Refused as refusal:
                    raise PermissionError(errno.EACCES, *refusal.args) from None

        return listen

    def make_sure_of_listener(self) -> None:
        """An earlier hook can veto a new one, and Python does not say so."""
        heard: list[bool] = []
        self.checks["im_pytest.confine"] = heard.append
        sys.audit("im_pytest.confine", True)
        if not heard:
            raise OSError("Python did not accept the audit hook.")

    def seal(self) -> None:
        """What the standby itself had to do until now."""
        self.checks["os.kill"] = _kill
        self.checks["os.killpg"] = lambda group, signal: _kill(-group, signal)
        if self.kernel_helps:
            return
        self.checks.update(dict.fromkeys(_OTHER_PROGRAMS.split(), _refuser("start another program")))
        self.checks.update(dict.fromkeys(_NATIVE_CALLS.split(), self.native_call))
        self.checks["sqlite3.enable_load_extension"] = _refuser("load a database extension")
        self.checks["im_pytest.unaudited"] = lambda name: _refuser(f"use {name}()")()
        if sys.platform != "win32":
            import _posixsubprocess

            _posixsubprocess.fork_exec = _unaudited("multiprocessing.Process")
            for name in ("setsid", "setpgid", "setpgrp", "mkfifo", "mknod"):
                setattr(os, name, _unaudited(f"os.{name}"))

    def chmod(self, path: Any, mode: int, dir_fd: int = AT_WORKING_FOLDER) -> None:
        real = self.files.change(path, dir_fd)
        if self.metadata and not isinstance(path, int):
            self.metadata.chmod(real, mode)

    def utime(self, path: Any, times: Any, ns: Any, dir_fd: int = AT_WORKING_FOLDER) -> None:
        real = self.files.change(path, dir_fd)
        # Python does not report follow_symlinks, and it is links' own times that get copied.
        if self.metadata and not isinstance(path, int) and not os.path.islink(path):
            self.metadata.utime(real, times, ns)

    def native_call(self, *_: object) -> None:
        """Installed libraries may use ctypes, as numpy and pandas do when they are imported."""
        frame = _caller()
        while frame.f_back and frame.f_code.co_filename.startswith(_CTYPES):
            frame = frame.f_back
        file = frame.f_code.co_filename
        if not (file.startswith("<frozen importlib") or self.files.is_library(file)):
            _refuser("call C code through ctypes")()


def _caller() -> FrameType:
    """The code that set off the check that calls this."""
    return sys._getframe(3)


def _refuser(action: str) -> Callable[..., NoReturn]:
    def refuse(*_: object) -> NoReturn:
        raise Refused(f"While it is being checked, the code may not {action}")

    return refuse


_refuse_network = _refuser("use the network")


def _unaudited(name: str) -> Callable[..., Any]:
    """A stand-in for a function that Python tells no hook about."""
    return lambda *_, **__: sys.audit("im_pytest.unaudited", name)


def _connect(*_: object) -> None:
    # On Windows, the pair of sockets that asyncio needs is made by connecting one to the other.
    frame = _caller()
    if not (frame.f_globals.get("__name__") == "socket" and frame.f_code.co_name.endswith("socketpair")):
        _refuse_network()


def _kill(pid: int, _signal: int) -> None:
    if pid == os.getpid():
        return
    if sys.platform != "win32":
        group = os.getpgid(pid) if pid >= 0 else -pid
        if pid != -1 and group == os.getpgrp():
            return
        if pid == -os.getpid():  # a group that it would lead, if there is one
            return
    _refuser("stop or signal another program")()
