"""Shows a check in a marimo cell."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from html import escape
from types import FrameType
from typing import Any
from weakref import WeakKeyDictionary

import marimo

from im_pytest.notebook.hosts import Shown, Terminal
from im_pytest.render import text

# The running cell's reports and their panels, by runner: each user of an app has their own.
_PANELS: WeakKeyDictionary[Any, list[tuple[Shown, Any]]] = WeakKeyDictionary()


class Marimo(Terminal):
    has_panel = True

    @contextmanager
    def progress(self) -> Iterator[Callable[[str], None]]:
        with ExitStack() as stack:
            spinners: list[Any] = []

            def update(doing: str) -> None:
                if not spinners:
                    spinners.append(stack.enter_context(marimo.status.spinner()))
                spinners[0].update(subtitle=escape(doing))

            yield update

    def show(self, report: Shown) -> None:
        panel = marimo.Html(report._repr_html_())
        marimo.output.append(panel)
        with suppress(Exception):
            _panels_of_this_cell().append((report, panel))

    def stop(self) -> None:
        marimo.stop(True)  # a KeyboardInterrupt would be shown with its traceback


def _panels_of_this_cell() -> list[tuple[Shown, Any]]:
    """marimo lets a cell's last expression replace what was appended, which would hide a panel.

    No public API prevents that, so this adds a hook to the runner of the cell. If marimo's insides
    change, a check is still shown unless its cell ends in some other value.
    """
    from marimo._runtime.runner.cell_runner import Runner
    from marimo._runtime.runner.hooks import Priority

    runner = next(caller for caller in _callers() if isinstance(caller, Runner))
    if runner not in _PANELS:
        panels = _PANELS[runner] = []
        runner._hooks.add_post_execution(lambda _cell, _, result: _settle(panels, result), Priority.EARLY)
    return _PANELS[runner]


def _callers() -> Iterator[object]:
    frame: FrameType | None = sys._getframe()
    while frame:
        if frame.f_code.co_varnames[:1] == ("self",):
            yield frame.f_locals.get("self")
        frame = frame.f_back


def _settle(panels: list[tuple[Shown, Any]], result: Any) -> None:
    """At the end of a cell, leave each panel in its output once."""
    shown, panels[:] = panels[:], []
    if not shown:
        return
    with suppress(Exception):
        if result.exception and not isinstance(result.exception, marimo.MarimoStopError):
            for report, _ in shown:  # an error replaces all output, but what is printed stays
                print(text.text(report))
            return
        last = None if result.output is None else marimo.as_html(result.output)
        for report, panel in shown:
            if report._is_placed:  # as the last value, or in a layout
                result.accumulated_output.remove(panel)
        if appended := result.accumulated_output.stack():
            result.output = appended if last is None else marimo.vstack([appended, last])
