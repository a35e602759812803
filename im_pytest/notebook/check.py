"""check(): run a project's tests, show the result once, and return it."""

import os
from argparse import Namespace

from im_pytest.options import seconds
from im_pytest.render.text import show
from im_pytest.report import Report
from im_pytest.run.checks import check_project
from im_pytest.run.pool import Pool

POOL = Pool()


def check(
    project: str | os.PathLike[str],
    *,
    tests: str | os.PathLike[str] | None = None,
    solution: bool = False,
    nice: bool = True,
    raw: bool = False,
    failfast: bool = False,
    timeout: float | None = None,
) -> Report:
    """Check `<project>.py` against `test_<project>.py`."""
    if "IM_PYTEST_WORKER" in os.environ:  # the file under test calls check() itself
        return Report(str(project))
    limit = None if timeout is None else seconds(timeout)
    options = Namespace(
        target=project, tests=tests, solution=solution, nice=nice, raw=raw, failfast=failfast, timeout=limit
    )
    report = check_project(options, POOL)
    show(report)
    if report.interrupted:
        raise KeyboardInterrupt
    return report
