"""The audit hooks' checks on files. Each goes by where a path really leads."""

import os
import sys
from typing import Any, NoReturn
from urllib.parse import unquote, urlsplit

from im_pytest.contain.paths import ABOUT_THE_MACHINE, SHARED_MEMORY, Paths, spelling

AT_WORKING_FOLDER = -1  # what Python reports for dir_fd=None

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND | getattr(os, "O_TEMPORARY", 0)
# pytest's logging opens devnull by its full name, which differs on Windows.
_ALWAYS_OPEN = (os.devnull, os.path.abspath(os.devnull), "/dev/stdin", "/dev/stdout", "/dev/stderr")


class Refused(Exception):
    """Its arguments are the reason, and the path if there is one."""


class Files:
    def __init__(self, paths: Paths, kernel_helps: bool) -> None:
        self.kernel_helps = kernel_helps
        self.folder = spelling(paths.folder)
        self.libraries = tuple(map(spelling, paths.readable))
        self.readable = (self.folder, *self.libraries, *map(spelling, ABOUT_THE_MACHINE))
        self.listable = set(map(spelling, paths.listable))
        # multiprocessing.Value and Array make their files there.
        self.shared = (f"{SHARED_MEMORY}/pym-",) if kernel_helps and paths.has_shared_memory else ()

    def is_library(self, path: str) -> bool:
        return os.path.isabs(path) and spelling(_real(path)).startswith(self.libraries)

    def open(self, path: Any, mode: str | None, flags: int) -> None:
        if isinstance(path, int) or os.fsdecode(path) in _ALWAYS_OPEN:
            return
        real = _real(path)
        if flags & _WRITING:
            if spelling(real) != self.folder:  # tempfile opens the folder itself for a nameless file
                self._write(real, path)
        else:
            self._read(real, path)
        if mode is None and not self.kernel_helps:
            # Python does not report os.open()'s dir_fd. So no dir_fd may be outside, or lead there.
            is_inside = spelling(real).startswith(self.folder)
            if (_climbs(path) and not os.path.isabs(path)) or (not is_inside and os.path.isdir(real)):
                _refuse("open", path)

    def list(self, path: Any) -> None:
        real = _real("." if path is None else path)
        if spelling(real) not in self.listable:
            self._read(real, path)

    def change(self, path: Any, dir_fd: int | None = None) -> str:
        """For what follows a link at the end of the path."""
        real = _real(path, dir_fd)
        self._write(real, path)
        return real

    def change_entry(self, path: Any, dir_fd: int | None = None) -> None:
        """For what changes a link itself."""
        parent, name = os.path.split(os.fsdecode(path))
        if name in ("", os.curdir, os.pardir):
            self.change(path, dir_fd)
        else:
            self._write(os.path.join(_real(parent, dir_fd), name), path)

    def rename(self, source: Any, target: Any, source_dir_fd: int, target_dir_fd: int) -> None:
        self.change_entry(source, source_dir_fd)
        self.change_entry(target, target_dir_fd)

    def link(
        self, source: Any, target: Any, source_dir_fd: int | None = None, target_dir_fd: int | None = None
    ) -> None:
        self.change(source, source_dir_fd)  # a second name is a way to write to it
        self.change_entry(target, target_dir_fd)

    def symlink(self, source: Any, target: Any, dir_fd: int) -> None:
        self.change_entry(target, dir_fd)
        # See open(): it could not tell that such a link, under a dir_fd, leads out.
        source = os.fsdecode(source)
        leads_out = os.path.isabs(source) and not spelling(_real(source)).startswith(self.folder)
        if not self.kernel_helps and (leads_out or _climbs(source)):
            _refuse("link to", source)

    def copy(self, source: Any, target: Any, *_: object) -> None:
        self._read(_real(source), source)
        self.change(target)

    def database(self, name: Any) -> None:
        name = os.fsdecode(name)
        if name.startswith("file:"):
            name = unquote(urlsplit(name).path)
            if sys.platform == "win32" and name[2:3] == ":":
                name = name[1:]  # /C:/data
        if name not in ("", ":memory:"):
            self.change(name)

    def _read(self, real: str, path: Any) -> None:
        name = spelling(real)
        if name.startswith((*self.readable, f"/proc/{os.getpid()}/")):
            return
        if os.path.lexists(real):  # a missing file is a FileNotFoundError, as it is at home
            _refuse("read", path)

    def _write(self, real: str, path: Any) -> None:
        name = spelling(real)
        if name != self.folder and name.startswith((self.folder, *self.shared)):
            return
        if os.path.lexists(os.path.dirname(real)):
            _refuse("change", path)


def _refuse(verb: str, path: Any) -> NoReturn:
    reason = f"While it is being checked, the code may not {verb} files outside its own folder"
    raise Refused(reason, os.fspath(path) if isinstance(path, os.PathLike) else path)


def _climbs(path: Any) -> bool:
    return os.pardir in os.fsdecode(path).replace(os.sep, "/").split("/")


def _real(path: Any, dir_fd: int | None = None) -> str:
    if isinstance(path, int):
        return _path_of(path)
    name = os.fsdecode(path)
    if dir_fd is not None and dir_fd >= 0:
        name = os.path.join(_path_of(dir_fd), name)
    return os.path.realpath(name)


def _path_of(descriptor: int) -> str:
    if sys.platform == "linux":
        return os.path.realpath(f"/proc/self/fd/{descriptor}")
    if sys.platform == "darwin":
        import fcntl

        return os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
    _refuse("change", descriptor)
