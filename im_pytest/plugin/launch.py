"""Starts pytest for a job."""

from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import asdict

import pytest

from im_pytest.job import Send
from im_pytest.plugin import hooks
from im_pytest.plugin.events import Events
from im_pytest.plugin.overrides import Overrides
from im_pytest.report import Blame, Failure


def run_pytest(args: Sequence[str], events: Events, send: Send) -> None:
    """Sends a problem unless the run gets as far as `finished`."""
    with redirect_stdout(events.terminal), redirect_stderr(events.terminal):
        try:
            pytest.main(list(args), plugins=[hooks, events, Overrides()])
        except (Exception, SystemExit) as error:
            events.terminal.write(f"\n{type(error).__name__}: {error}")
    if not events.finished:
        lines = [
            line.removeprefix("INTERNALERROR> ") for line in events.terminal.getvalue().strip().splitlines()
        ]
        said = [line for line in lines if "error" in line.lower() and "usage:" not in line] or lines or [""]
        failure = Failure("pytest could not run these tests.", Blame.SETUP, detail=said[-1].strip())
        failure.notes.append("Look at the project's pytest settings and its conftest.py.")
        send("problem", asdict(failure), "", [])
        send("finished", "")
