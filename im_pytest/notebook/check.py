"""check() and checking(): run the tests, show the result once, and return it."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from types import FrameType, TracebackType
from typing import Any, Self

from im_pytest.checks import check_project
from im_pytest.job import IS_LOADING
from im_pytest.notebook.defined import defined_by, with_block, written_in
from im_pytest.notebook.hosts import Shown, current_host
from im_pytest.options import python_options
from im_pytest.render.deliver import deliver
from im_pytest.render.progress import when_slow
from im_pytest.report import Report
from im_pytest.run.pool import Pool
from im_pytest.run.supervisor import Watcher

PathName = str | os.PathLike[str]
Run = Callable[[Namespace, Pool, Watcher], Report]

POOL = Pool()


def check(
    project: PathName,
    *functions: Any,
    tests: PathName | None = None,
    solution: bool = False,
    nice: bool = True,
    raw: bool = False,
    failfast: bool = False,
    timeout: float | None = None,
    strength: bool = False,
    accept_cases: bool = False,
    rewrite_cases: bool = False,
) -> Report:
    """Run a project's tests, show the result, and return it.

    check("orfproject")                            # the code in orfproject.py
    check("orfproject", find_orfs, split_codons)   # these functions, from a notebook's cells
    """
    if not isinstance(project, str | os.PathLike):
        raise TypeError('check() takes the project\'s name first, in quotes, as in check("orfproject").')
    options, caller = _options(locals()), sys._getframe(1)
    if not functions:
        return run_and_show(partial(_check_file, caller.f_globals), options)
    from im_pytest.notebook.cells import NO_CELL, Definitions

    named = {_name_of(function, caller): function for function in functions}
    namespace = _namespace(caller.f_globals, named)
    return run_and_show(Definitions(namespace, list(named), NO_CELL, "the notebook").check, options)


class checking:
    """Checks what its block defines, when the block ends. `report` then holds the result.

    with checking("orfproject"):    # against the project's tests
        def find_orfs(dna): ...

    with checking():                # against the tests in the block
        def double(n): ...
        def test_double(): ...
    """

    report: Report

    def __init__(
        self,
        project: PathName | None = None,
        *,
        tests: PathName | None = None,
        solution: bool = False,
        nice: bool = True,
        raw: bool = False,
        failfast: bool = False,
        timeout: float | None = None,
        strength: bool = False,
        accept_cases: bool = False,
        rewrite_cases: bool = False,
    ) -> None:
        self._options = _options(locals())

    def __repr__(self) -> str:
        """What a cell shows if the `with` is forgotten."""
        if hasattr(self, "report"):
            return repr(self.report)
        return "Nothing was checked. Write  with checking(...):  and indent the code below it."

    def __enter__(self) -> Self:
        caller = sys._getframe(1)
        self._before, self._line = dict(caller.f_locals), caller.f_lineno
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        before, self._before = self._before, {}
        if error is not None:
            return
        from im_pytest.notebook.cells import Definitions

        caller = sys._getframe(1)
        file, after = caller.f_code.co_filename, dict(caller.f_locals)
        names = [
            name
            for name in defined_by(with_block(file, self._line), before, after)
            if after[name] is not self
        ]
        namespace = _namespace(caller.f_globals, {name: after[name] for name in names})
        self.report = run_and_show(Definitions(namespace, names, file, "the cell").check, self._options)


def _options(arguments: dict[str, Any]) -> Namespace:
    """From the arguments of check() or checking(), which have the same keywords."""
    keywords = {name: arguments[name] for name in check.__kwdefaults__ or ()}
    return python_options(arguments["project"], **keywords)


def _check_file(notebook: dict[str, Any], options: Namespace, pool: Pool, watcher: Watcher) -> Report:
    report = check_project(options, pool, watcher)
    unfinished = [group.name for group in report.groups if group.passed < len(group.tests)]
    if current_host().has_panel and (names := written_in(notebook, unfinished)):
        report.notes.append(
            f"This checks {report.file}, not the notebook's own {names[0]}. "
            f'To check that, write check("{report.project}", {", ".join(names)}).'
        )
    return report


def _name_of(thing: Any, caller: FrameType) -> str:
    own = getattr(thing, "__name__", "")
    names = [
        name
        for name, value in {**caller.f_globals, **caller.f_locals}.items()
        if value is thing and name.strip("_0123456789")
    ]
    if callable(thing) and own.isidentifier() and (own in names or not names):
        return str(own)
    if len(names) == 1 or (names and callable(thing)):
        return names[0]
    raise TypeError(
        f"check() cannot tell what {thing!r:.60} is called. After the project's name, "
        'give the functions themselves, without quotes or brackets: check("orfproject", find_orfs).'
    )


def _namespace(callers: dict[str, Any], named: dict[str, Any]) -> dict[str, Any]:
    """The globals that the functions use, if those hold them under these names, or else a copy that does."""
    is_own = all(name in callers and callers[name] is value for name, value in named.items())
    return callers if is_own else {**callers, **named}


def run_and_show(run: Run, options: Namespace) -> Report:
    if IS_LOADING.get() or "IM_PYTEST_WORKER" in os.environ:  # the code under test calls check() itself
        return Report(str(options.target))
    host = current_host()
    with host.progress() as update:
        report = Shown(**vars(run(options, POOL, when_slow(update))))
    deliver(report, options, lambda _: host.show(report))
    if report.interrupted:
        host.stop()
    return report
