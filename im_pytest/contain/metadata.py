"""Keeps os.chmod() and os.utime() working inside the folder, though seccomp ignores them for any path.

They still work on an open file, and Landlock decides which files can be opened.
"""

import os
import stat
from typing import Any

_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0)  # a named pipe would make it wait


class Metadata:
    def __init__(self) -> None:
        self.unreadable: dict[int, int] = {}  # by inode: files kept open, as they cannot be opened again

    def chmod(self, path: str, mode: int) -> None:
        inode, file = self._open(path)
        os.chmod(file, mode)
        self._close(inode, file)

    def utime(self, path: str, times: Any, ns: Any) -> None:
        inode, file = self._open(path)
        try:
            os.utime(file, times, **({} if ns is None else {"ns": ns}))
        finally:
            self._close(inode, file)

    def _open(self, path: str) -> tuple[int, int]:
        inode = os.stat(path).st_ino
        return inode, self.unreadable.pop(inode) if inode in self.unreadable else os.open(path, _FLAGS)

    def _close(self, inode: int, file: int) -> None:
        if os.fstat(file).st_mode & stat.S_IRUSR:
            os.close(file)
        else:
            self.unreadable[inode] = file
