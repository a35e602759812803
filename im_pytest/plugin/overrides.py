"""Where a check departs from what pytest, its plugins and the project's settings would do."""

from collections.abc import Generator
from contextlib import suppress
from typing import Any

import pytest

from im_pytest.plugin.console import mute_terminal
from im_pytest.plugin.hooks import stop_caching

# Options in a project's settings that would leave tests out, run them elsewhere, or wait for a person.
_SWITCHED_OFF = {
    "maxfail": 0,
    "collectonly": False,
    "setuponly": False,
    "setupplan": False,
    "numprocesses": 0,
    "dist": "no",
    "looponfail": False,
    "usepdb": False,
    "trace": False,
    "no_cov": True,
}


class Overrides:
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Generator[None]:
        early_config.known_args_namespace.no_cov = True
        return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, Any, Any]:
        vars(config.option).update(_SWITCHED_OFF)
        vars(config.option).setdefault("xmlpath", None)  # other plugins read it, also with junitxml left out
        return (yield)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        stop_caching(session.config)
        if session.config.getoption("no_summary", False):
            mute_terminal(session.config)

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_timeout_set_timer(self) -> bool:
        """pytest-timeout goes by the wall clock, which would fail people on a busy machine."""
        return True

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """Older pytests remove old tmp_path folders at exit, which a worker never reaches."""
        with suppress(AttributeError, ImportError, OSError):  # none of this has a public name
            from _pytest.pathlib import LOCK_TIMEOUT, cleanup_numbered_dir

            factory = session.config._tmp_path_factory  # type: ignore[attr-defined]
            if (base := factory._basetemp) and not factory._given_basetemp:
                (base / ".lock").unlink()  # not there, if pytest has tidied up already
                expired = base.stat().st_mtime - LOCK_TIMEOUT
                cleanup_numbered_dir(base.parent, "pytest-", factory._retention_count, expired)
