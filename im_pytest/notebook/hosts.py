"""Where a check is shown: a terminal, IPython or marimo. Neither host is imported unless it is running."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from im_pytest.render import text
from im_pytest.render.progress import status_line
from im_pytest.report import Report


class Shown(Report):
    """A report that has been shown, and so keeps quiet if it is also the last line of its cell."""

    _is_showing: Callable[[], bool]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_is_showing"}

    def _repr_html_(self) -> str:
        from im_pytest.render.html import panel

        return panel(self)

    def _mime_(self) -> tuple[str, str]:  # marimo
        return "text/html", self._repr_html_()

    def _ipython_display_(self) -> None:
        if ipython() and not getattr(self, "_is_showing", bool)():
            Jupyter(ipython()).show(self)


class Terminal:
    has_panel = False

    @contextmanager
    def progress(self) -> Iterator[Callable[[str], None]]:
        with status_line() as update:
            yield update

    def show(self, report: Shown) -> None:
        text.show(report)


class Jupyter(Terminal):
    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.has_panel = hasattr(shell, "kernel")
        self.handle: Any = None

    @contextmanager
    def progress(self) -> Iterator[Callable[[str], None]]:
        if self.has_panel:
            yield lambda doing: self._display({"text/plain": doing}, keep=True)
        else:
            with status_line() as update:
                yield update

    def show(self, report: Shown) -> None:
        self._display({"text/plain": text.text(report), "text/html": report._repr_html_()})
        # Silent for as long as this cell runs. A later cell that asks for the report gets the panel.
        is_running = [True]
        report._is_showing = lambda: bool(is_running)

        def cell_ended(*_: object) -> None:
            is_running.clear()
            self.shell.events.unregister("post_run_cell", cell_ended)

        self.shell.events.register("post_run_cell", cell_ended)

    def _display(self, bundle: dict[str, str], keep: bool = False) -> None:
        from IPython.display import display

        if self.handle:  # the panel takes the place of the progress line
            self.handle.update(bundle, raw=True)
        else:
            self.handle = display(bundle, raw=True, display_id=keep or None)


def ipython() -> Any:
    return getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()


def current_host() -> Terminal:
    # marimo first: it can stand in for parts of IPython.
    if getattr(sys.modules.get("marimo"), "running_in_notebook", bool)():
        from im_pytest.notebook.marimo_host import Marimo

        return Marimo()
    return Jupyter(shell) if (shell := ipython()) else Terminal()
