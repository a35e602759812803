"""Where a check is shown: a terminal, IPython or marimo. Neither host is imported unless it is running."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from im_pytest.render import text
from im_pytest.render.progress import status_line
from im_pytest.report import Report


class Shown(Report):
    """A report that has been shown, and so is not shown again by the cell that made it."""

    # Neither is data, so neither goes into a copy.
    _is_showing: Callable[[], bool] = bool  # in Jupyter: whether that cell is still running
    _is_placed = False  # in marimo: whether the notebook has asked for the panel itself

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def _repr_html_(self) -> str:
        from im_pytest.render.html import panel

        return panel(self)

    def _mime_(self) -> tuple[str, str]:
        self._is_placed = True
        return "text/html", self._repr_html_()

    def _ipython_display_(self) -> None:
        if ipython() and not self._is_showing():
            Jupyter(ipython()).display(self)


class Stopped(KeyboardInterrupt):
    def _render_traceback_(self) -> list[str]:  # what IPython shows in place of one
        return ["Stopped."]


class Terminal:
    has_panel = False

    @contextmanager
    def progress(self) -> Iterator[Callable[[str], None]]:
        with status_line() as update:
            yield update

    def show(self, report: Shown) -> None:
        text.show(report)

    def stop(self) -> None:
        """Pass on Ctrl-C or the Stop button, so that a loop of checks or a "run all" ends too."""
        raise KeyboardInterrupt


class Jupyter(Terminal):
    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.has_panel = hasattr(shell, "kernel")
        self.handle: Any = None

    @contextmanager
    def progress(self) -> Iterator[Callable[[str], None]]:
        if not self.has_panel:
            with status_line() as update:
                yield update
            return
        try:
            yield lambda doing: self._publish({"text/plain": doing}, is_passing=True)
        finally:
            if self.handle:
                self._publish({"text/plain": ""})

    def show(self, report: Shown) -> None:
        self.display(report)
        hook = self.shell.displayhook
        if cell := hook.exec_result:  # IPython makes one for each run of a cell
            report._is_showing = lambda: hook.exec_result is cell

    def stop(self) -> None:
        raise Stopped

    def display(self, report: Shown) -> None:
        self._publish({"text/plain": text.text(report), "text/html": report._repr_html_()})

    def _publish(self, bundle: dict[str, str], is_passing: bool = False) -> None:
        from IPython.display import display

        if self.handle:  # the panel takes the place of the progress line
            self.handle.update(bundle, raw=True)
        else:
            self.handle = display(bundle, raw=True, display_id=is_passing or None)


def ipython() -> Any:
    return getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()


def current_host() -> Terminal:
    # marimo first: it can stand in for parts of IPython.
    if getattr(sys.modules.get("marimo"), "running_in_notebook", bool)():
        from im_pytest.notebook.marimo_host import Marimo

        return Marimo()
    return Jupyter(shell) if (shell := ipython()) else Terminal()
