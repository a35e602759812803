"""Lets tests kept in another folder read their data files by plain names.

The working folder stays the student's. A relative path that is missing there is read from the tests'
folder instead. Links or copies would either let a write through to the shared folder or cost a copy
of all the data at every check.
"""

import builtins
import io
import os
from collections.abc import Callable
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


def read_also_from(folder: Path, patch: pytest.MonkeyPatch) -> None:
    home = os.getcwd()

    def located(path: Any) -> Any:
        name = os.fspath(path) if isinstance(path, str | os.PathLike) else None
        if not isinstance(name, str) or os.path.isabs(name) or _exists(name) or os.getcwd() != home:
            return path
        # Not code: a stub kept there must never stand in for the student's file.
        shared = os.path.join(folder, name)
        return shared if _exists(shared) and not name.endswith(".py") else path

    def opener(real: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(real)
        def open_(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True
            return real(file if set(mode) & set("wax+") else located(file), mode, *args, **kwargs)

        return open_

    def looker(real: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(real)
        def look(path: Any = ".", *args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True
            return real(path if kwargs.get("dir_fd") else located(path), *args, **kwargs)

        return look

    for owner in (builtins, io):
        patch.setattr(owner, "open", opener(owner.open))
    for name in ("stat", "listdir", "scandir"):
        patch.setattr(os, name, looker(getattr(os, name)))
    for name in ("exists", "isfile"):  # on Windows these do not go through os.stat
        patch.setattr(os.path, name, looker(getattr(os.path, name)))
