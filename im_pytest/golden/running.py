"""What happens around the call of a test that has `@cases`."""

from collections.abc import Iterator
from contextlib import contextmanager

import pytest

from im_pytest.golden.case import Attempt, Mode, case_of
from im_pytest.golden.files import fault
from im_pytest.notices import Notice, notify


@contextmanager
def running(item: pytest.Item) -> Iterator[None]:
    __tracebackhide__ = True
    case = case_of(item)
    if case is None:  # another suite's marker of the same name
        yield
        return
    case.files = case.files._replace(folder=case.files.folder or str(item.config.invocation_params.dir))
    mode = _mode(item)
    # Output that is known to be wrong must not become the expectation.
    attempt = case.attempt = Attempt(Mode.COMPARE if mode and _is_xfail(item) else mode)
    try:
        yield
    finally:
        case.attempt = Attempt()  # the case may serve another test, and its texts may be large
    if attempt.failure:  # the test caught it
        raise attempt.failure
    if not attempt.is_checked:
        raise fault(
            f"{item.name.partition('[')[0]} never checks its case, so it cannot tell right from wrong.",
            "Give the result to case.check(...).",
        )
    if mode:
        from im_pytest.golden.writing import Writer

        Writer.of(item.config).propose(item, case.files, attempt)


def _mode(item: pytest.Item) -> Mode:
    """A flag counts only where it was typed. From the settings it would let every hand-in pass a sweep."""
    typed = item.config.invocation_params.args
    for mode, flag in ((Mode.REWRITE, "rewrite-cases"), (Mode.ACCEPT, "accept-cases")):
        if item.config.getoption(f"--im-{flag}"):
            if f"--{flag}" in typed or f"--im-{flag}" in typed:
                return mode
            notify(item, Notice("case", f"ignored --{flag} in addopts: it works only on the command line."))
    return Mode.COMPARE


def _is_xfail(item: pytest.Item) -> bool:
    return any(any(mark.args or [mark.kwargs.get("condition", True)]) for mark in item.iter_markers("xfail"))
