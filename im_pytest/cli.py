"""The `pytest-check` command."""

from __future__ import annotations

import gc
import os
import sys
from typing import TYPE_CHECKING, NoReturn

from im_pytest.run.processes import Forked, can_fork, fork_helper

if TYPE_CHECKING:
    from argparse import Namespace

    from im_pytest.run.pool import Pool


def main() -> NoReturn:
    gc.disable()  # while modules are imported, here and in the processes forked from here
    sys.stdout = sys.stdout or open(os.devnull, "w")  # noqa: SIM115  # started with it closed
    # First of all, so that pytest is imported on another processor while this one reads the arguments.
    one_check = not any(arg.startswith("--sweep") for arg in sys.argv)
    # Code that is not the user's own must not inherit this process's memory, which holds their secrets.
    is_contained = any(arg.startswith("--handins") for arg in sys.argv)
    helper = fork_helper(one_check) if can_fork() and not is_contained else None
    first = helper.fork() if helper and one_check else None
    try:
        status = _run(helper, first)
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:
        status = 1
    os._exit(status)  # nothing is left to tidy up, and Python's own exit is slow


def _run(helper: Forked | None, first: Forked | None) -> int:
    from im_pytest.options import WrongCall, command_parser
    from im_pytest.render.text import printable, write
    from im_pytest.run.pool import Pool

    gc.enable()
    pool = Pool(helper, first)
    try:
        options = command_parser().read(sys.argv[1:])
        if options.version:
            from importlib.metadata import version

            write(f"im-pytest {version('im-pytest')}")
            return 0
        if options.new is not None or options.release is not None:
            write(printable(_author(options)))
            return 0
        if options.sweep is not None:
            from im_pytest.sweep.command import sweep

            return sweep(options, pool)
        return _check(options, pool)
    except WrongCall as error:
        write(printable(str(error)), sys.stderr)
        return 2
    finally:
        pool.close()


def _author(options: Namespace) -> str:
    from im_pytest.authoring.release import release
    from im_pytest.authoring.starter import start_project
    from im_pytest.options import WrongCall

    asked = [
        name
        for name in ("new", "release", "sweep", "handins", "target")
        if getattr(options, name) is not None
    ]
    if len(asked) > 1 or (options.out is None) != (options.release is None):
        raise WrongCall("Write either: pytest-check --new NAME  or: pytest-check --release DIR --out DIR")
    try:
        return (
            start_project(options.new) if options.release is None else release(options.release, options.out)
        )
    except OSError as error:
        raise WrongCall(f"Cannot write the files: {error}") from error


def _check(options: Namespace, pool: Pool) -> int:
    from im_pytest.checks import check_project
    from im_pytest.options import WrongCall
    from im_pytest.render.deliver import deliver
    from im_pytest.render.progress import status_line, when_slow
    from im_pytest.render.text import show

    for name in ("out", "jobs", "handins", "gradebook", "gradebook_column"):
        if getattr(options, name) is not None:
            raise WrongCall(f"--{name.replace('_', '-')} goes with --sweep.")
    if options.target is None:
        raise WrongCall("Say which project to check, as in: pytest-check translationproject")
    pool.spares, pool.reuses = 0, False
    with status_line() as update:
        report = check_project(options, pool, when_slow(update))
    deliver(report, options, show)
    return report.exit_status
