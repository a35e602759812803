"""Guards that keep a hand-in in its scratch folder. docs/containment.md says what they stop."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING

from im_pytest.contain.variables import environment

if TYPE_CHECKING:
    from collections.abc import Callable

    from im_pytest.job import Sandbox

__all__ = ["confine", "environment", "guards", "seal"]

_left_for_seal: dict[Sandbox, list[Callable[[], None]]] = {}


def guards() -> str:
    """The guards that `confine` and `seal` apply on this machine. They raise OSError if one fails."""
    has_landlock, has_seccomp = _kernel_guards()
    if has_seccomp:
        return "Landlock, seccomp and Python audit hooks"
    return "Landlock and Python audit hooks" if has_landlock else "Python audit hooks only"


def confine(sandbox: Sandbox) -> None:
    """Shut this process, and all that it forks, off from other files and the network.

    Call it once, before any thread starts. Empty the folder between hand-ins, but never remake it:
    Landlock knows it by its inode.
    """
    from im_pytest.contain.hooks import Hooks
    from im_pytest.contain.paths import allowed_paths

    if tempfile := sys.modules.get("tempfile"):
        vars(tempfile)["tempdir"] = None  # it may remember a folder that is now out of reach
    paths = allowed_paths(sandbox)
    has_landlock, has_seccomp = _kernel_guards()
    hooks = Hooks(paths, kernel_helps=has_seccomp)
    steps: list[Callable[[], None]] = []
    if sys.platform == "linux" and has_landlock:
        from im_pytest.contain import kernel, landlock, seccomp

        kernel.give_up_privileges()
        steps.append(landlock.confine(paths))
        if has_seccomp:
            steps.append(seccomp.confine(landlock.stops_truncation(), landlock.stops_signals()))
    sys.addaudithook(hooks.listener())
    hooks.make_sure_of_listener()
    _left_for_seal[sandbox] = [*steps, hooks.seal]


def seal(sandbox: Sandbox) -> None:
    """Shut this worker off from other processes, and keep its children in its process group."""
    if sandbox not in _left_for_seal:
        raise RuntimeError("seal() must come once, after confine() with the same sandbox.")
    for step in _left_for_seal.pop(sandbox):
        step()


def _kernel_guards() -> tuple[bool, bool]:
    """Whether to use Landlock, and whether to use seccomp with it."""
    if sys.platform == "linux" and os.environ.get("IM_PYTEST_NO_LANDLOCK", "") in ("", "0"):
        try:
            from im_pytest.contain import landlock, seccomp
        except ImportError:  # a Python built without ctypes
            return False, False
        if landlock.version():
            return True, seccomp.is_available()
    return False, False
