"""Starts pytest for a job."""

from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import asdict

import pytest

from im_pytest.job import Send
from im_pytest.plugin import hooks
from im_pytest.plugin.events import Events
from im_pytest.report import Blame, Failure


class TidyTmpPath:
    """Older pytests remove old tmp_path folders at exit, which a worker never reaches."""

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        with suppress(AttributeError, ImportError, OSError):  # none of this has a public name
            from _pytest.pathlib import LOCK_TIMEOUT, cleanup_numbered_dir

            factory = session.config._tmp_path_factory  # type: ignore[attr-defined]
            if (base := factory._basetemp) and not factory._given_basetemp:
                (base / ".lock").unlink()  # not there, if pytest has tidied up already
                expired = base.stat().st_mtime - LOCK_TIMEOUT
                cleanup_numbered_dir(base.parent, "pytest-", factory._retention_count, expired)


def run_pytest(args: Sequence[str], events: Events, send: Send) -> None:
    """Sends a problem unless the run gets as far as `finished`."""
    with redirect_stdout(events.terminal), redirect_stderr(events.terminal):
        try:
            pytest.main(list(args), plugins=[hooks, events, TidyTmpPath()])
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
