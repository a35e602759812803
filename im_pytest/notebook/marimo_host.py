"""Shows a check in a marimo cell."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from html import escape
from types import FrameType
from typing import Any

import marimo

from im_pytest.notebook.hosts import Shown, Terminal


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
        marimo.output.append(marimo.Html(report._repr_html_()))
        _keep_when_the_cell_ends(report)


def _keep_when_the_cell_ends(report: Shown) -> None:
    """marimo lets a cell's last expression replace what was appended, which would hide the panel.

    No public API prevents that, so this adds a hook to the running cell's runner. If marimo's insides
    change, a check is still shown unless its cell ends in some other value.
    """
    pending = [report]

    def put_back(cell: Any, context: Any, result: Any) -> None:
        if pending and result.accumulated_output and result.output is not None:
            appended = result.accumulated_output.stack()
            if result.output is report:
                result.output = None  # then marimo leaves what was appended
            elif not hasattr(result, "has_panels") and not getattr(result.output, "_is_showing", bool)():
                result.output, result.has_panels = marimo.vstack([appended, result.output]), True
        pending.clear()

    report._is_showing = lambda: bool(pending)
    with suppress(Exception):
        from marimo._runtime.runner.cell_runner import Runner
        from marimo._runtime.runner.hooks import Priority

        frame: FrameType | None = sys._getframe()
        while frame and not (
            frame.f_code.co_varnames[:1] == ("self",) and isinstance(frame.f_locals["self"], Runner)
        ):
            frame = frame.f_back
        if frame:
            frame.f_locals["self"]._hooks.add_post_execution(put_back, Priority.EARLY)
