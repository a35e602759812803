"""One pytest file for a whole programming course.

    from im_pytest import check
    check("translationproject")

PYTEST_DONT_REWRITE: the worker imports this package before pytest starts.
"""

import sys
from importlib import import_module
from importlib.machinery import PathFinder
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from im_pytest.golden.decorator import cases
    from im_pytest.notebook.check import check, checking
    from im_pytest.plugin.markers import ordered, requires
    from im_pytest.report import Report

__all__ = ["Report", "cases", "check", "checking", "ordered", "requires"]

# Every pytest run imports this file, so each name is loaded when it is first used.
_HOMES = {
    "Report": "report",
    "cases": "golden.decorator",
    "check": "notebook.check",
    "checking": "notebook.check",
    "ordered": "plugin.markers",
    "requires": "plugin.markers",
}


def _import(module: str) -> Any:
    """Import one of ours past pytest's hook, which compiles afresh wherever it cannot keep a cache."""
    name = f"im_pytest.{module}"
    if name in sys.modules:
        return import_module(name)
    finder = _OwnFinder()
    sys.meta_path.insert(0, finder)
    try:
        return import_module(name)
    finally:
        sys.meta_path.remove(finder)


class _OwnFinder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        return PathFinder.find_spec(name, path) if name.startswith("im_pytest.") else None


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'im_pytest' has no attribute {name!r}")
    return getattr(_import(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext im_pytest` calls."""
    _import("notebook.magic").register(shell)


if "IPython" in sys.modules or "marimo" in sys.modules:
    _import("notebook").arrive()
