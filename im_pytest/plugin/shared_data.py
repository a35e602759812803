"""Lets tests kept in another folder read their data files by plain names.

The working folder stays the student's. A relative path that is missing there is read from the tests'
folder instead. Links or copies would either let a write through to the shared folder or cost a copy
of all the data at every check.
"""

import builtins
import io
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from functools import wraps
from pathlib import Path
from typing import Any

import pytest

_lstat = os.lstat


def _exists(path: str) -> bool:
    try:
        _lstat(path)
    except (OSError, ValueError):
        return False
    return True


def _both(own: Iterable[Any], shared: Iterable[Any]) -> list[Any]:
    """Two folders' names, or their directory entries, as one folder's."""
    found = {getattr(entry, "name", entry): entry for entry in own}
    for entry in shared:
        if not (name := getattr(entry, "name", entry)).endswith(".py"):
            found.setdefault(name, entry)
    return list(found.values())


class _Entries(nullcontext[Any]):
    """What os.scandir() returns: an iterator that is also a context manager."""

    def __init__(self, own: Iterable[Any], shared: Iterable[Any]) -> None:
        super().__init__(self)
        self.entries = iter(_both(own, shared))

    def __iter__(self) -> Iterator[Any]:
        return self.entries

    def __next__(self) -> Any:
        return next(self.entries)

    def close(self) -> None:
        pass


def read_also_from(folder: Path, patch: pytest.MonkeyPatch) -> None:
    home = os.getcwd()

    def located(path: Any) -> Any:
        name = os.fspath(path) if isinstance(path, str | os.PathLike) else None
        if not isinstance(name, str) or os.getcwd() != home:
            return path
        name = name.removeprefix(os.path.join(home, ""))
        shared = os.path.join(folder, name)
        # Not code: a stub kept there must never stand in for the student's file.
        if os.path.isabs(name) or name.endswith(".py") or _exists(name) or not _exists(shared):
            return path
        return shared

    def lister(real: Callable[..., Any], merge: Callable[[Any, Any], Any]) -> Callable[..., Any]:
        @wraps(real)
        def list_(path: Any = ".") -> Any:
            __tracebackhide__ = True
            is_home = (
                isinstance(path, str | os.PathLike) and os.fspath(path) in (".", "./") and os.getcwd() == home
            )
            return merge(real(path), real(folder)) if is_home else real(located(path))

        return list_

    def opener(real: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(real)
        def open_(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True
            return real(file if set(mode) & set("wax+") else located(file), mode, *args, **kwargs)

        return open_

    def looker(real: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(real)
        def look(path: Any, *args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True
            return real(path if kwargs.get("dir_fd") else located(path), *args, **kwargs)

        return look

    for owner in (builtins, io):
        patch.setattr(owner, "open", opener(owner.open))
    patch.setattr(os, "stat", looker(os.stat))
    patch.setattr(os, "listdir", lister(os.listdir, _both))
    patch.setattr(os, "scandir", lister(os.scandir, _Entries))
    for name in ("exists", "isfile"):  # on Windows these do not go through os.stat
        patch.setattr(os.path, name, looker(getattr(os.path, name)))
