"""One pytest file for a whole programming course.

    from im_pytest import check
    check("translationproject")

PYTEST_DONT_REWRITE: the worker imports this package before pytest starts.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from im_pytest.notebook.check import check
    from im_pytest.plugin.markers import ordered, requires
    from im_pytest.report import Report

__all__ = ["Report", "check", "ordered", "requires"]

# Every pytest run imports this file, so each name is loaded when it is first used.
_HOMES = {
    "Report": "report",
    "check": "notebook.check",
    "ordered": "plugin.markers",
    "requires": "plugin.markers",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'im_pytest' has no attribute {name!r}")
    return getattr(import_module(f"im_pytest.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
