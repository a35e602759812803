"""Runs the tests on each changed version of the code, contained, and gathers what they miss."""

import ast
import time
import warnings
from collections.abc import Iterator
from contextlib import closing
from importlib.util import decode_source
from itertools import islice
from pathlib import Path
from typing import Any

from im_pytest import contain
from im_pytest.job import Job, Variant
from im_pytest.projects import is_hidden_test
from im_pytest.report import Gap, Report, Status, Strength, count
from im_pytest.run.layout import earlier_solutions, layout_of
from im_pytest.run.parallel import in_parallel, processors
from im_pytest.run.pool import Pool
from im_pytest.run.processes import has_processes
from im_pytest.run.scratch import Scratches
from im_pytest.run.setup import read_text
from im_pytest.run.supervisor import Watcher, run
from im_pytest.strength.changes import Change, Function, changes_in, emptied
from im_pytest.strength.remarks import constant_asserts, unreached

MOST_CHANGES = 2000
MOST_SECONDS = 600
SHORTEST_LIMIT = 0.1  # for one test on changed code; otherwise a few times what it took before


def contained_pool() -> Pool:
    """Started at once, so that it gets ready while the tests have their ordinary run."""
    pool = Pool(environment=contain.environment(None))
    pool.spares = 0
    pool.warm_up()
    return pool


def add_strength(
    report: Report,
    job: Job,
    pool: Pool,
    watcher: Watcher | None = None,
    jobs: int | None = None,
    hide: bool = False,
) -> None:
    """With `hide`, the hidden tests are left out: the inputs that are shown are made from the tests' own."""
    if hide:
        visible = tuple(test for test in job.project.tests if not is_hidden_test(test))
        job = job._replace(project=job.project._replace(tests=visible))
    if not report.ok:
        report.notes.append("The tests' strength is measured once they all pass.")
    elif not has_processes() or (job.cell and isinstance(job.cell.namespace, dict)):
        report.notes.append("The tests' strength was not measured: changed code needs a process of its own.")
    else:
        try:
            _measure(report, job, pool, watcher or (lambda _: None), jobs or processors())
        except KeyboardInterrupt:
            report.interrupted = True


def _measure(report: Report, job: Job, pool: Pool, watcher: Watcher, jobs: int) -> None:
    has_hidden = any(map(is_hidden_test, job.project.tests))
    passed = {
        test.id for test in report.tests if test.status is Status.PASSED and (has_hidden or not test.hidden)
    }
    texts = [text for _, text in job.cell.sources.values()] if job.cell else []
    # A student's folder may be all of Downloads, so at first only the files that are named are copied.
    for only_named in (True, False):
        layout = layout_of(job.project, texts=texts, only_named=only_named)
        with closing(
            Scratches(job.project, layout, [job.project.folder, job.project.tests_folder, Path.home()])
        ) as scratches:
            trial = _Trial(job, scratches, pool)
            again = trial.survey(watcher)
            if again.ok and passed == {test.id for test in again.tests if test.status is Status.PASSED}:
                report.strength = trial.measure(again, watcher, jobs)
                return
    reason = (
        again.problem.message
        if again.problem
        else next((test.message for test in again.tests if test.failure), "")
    )
    report.strength = Strength(
        cut_short=f"Nothing was tried: the tests do not pass in a scratch folder with no network. {reason}"
    )


class _Trial:
    def __init__(self, job: Job, scratches: Scratches, pool: Pool) -> None:
        self.job = job._replace(nice=True, raw=False, failfast=False, flags=job.gate_flags)
        self.scratches = scratches
        self.pool = pool
        self.code = b"" if job.cell else job.project.code.read_bytes()
        self.extras = earlier_solutions(job.project)
        self.found: dict[str, Any] = {}

    def run(self, job: Job, found: dict[str, Any], watcher: Watcher | None = None) -> Report:
        with self.scratches.borrow() as scratch:
            report = run(scratch.job(job, self.code, self.extras), self.pool, watcher, found)
            self.code_file = str(scratch.project.code)
        if report.interrupted:
            raise KeyboardInterrupt
        return report

    def survey(self, watcher: Watcher) -> Report:
        # Being watched slows the code down.
        report = self.run(
            self.job._replace(survey=True, test_limit=20 * self.job.test_seconds), self.found, watcher
        )
        about = self.found.pop("", {"test_lines": [], "everywhere": []})

        def places(lines: list[list[Any]]) -> set[tuple[str, int]]:
            return {("" if file == self.code_file else file, line) for file, line in lines}

        self.reached = {test: places(seen["lines"]) for test, seen in self.found.items()}
        self.everywhere, self.test_lines = places(about["everywhere"]), places(about["test_lines"])
        slowest = max((seen["seconds"] for seen in self.found.values()), default=0)
        self.limit = SHORTEST_LIMIT + 3 * slowest
        return report

    def definitions(self) -> Iterator[tuple[str, str, ast.stmt]]:
        """What may be changed, with its file and that file's text. The code file is called ""."""
        if not self.job.cell:
            source = decode_source(self.code)
            kinds = Function | ast.ClassDef | ast.Assign
            yield from (("", source, node) for node in ast.parse(source).body if isinstance(node, kinds))
            return
        for file, (_, source) in self.job.cell.sources.items():
            for node in ast.walk(ast.parse(source)):
                if isinstance(node, Function | ast.ClassDef) and node.name in self.job.cell.names:
                    lines = range(node.lineno, (node.end_lineno or 0) + 1)
                    if self.test_lines.isdisjoint((file, line) for line in lines):
                        yield file, source, node

    def tests_reaching(self, file: str, node: ast.stmt) -> set[str]:
        lines = {
            (file, line)
            for line in range(node.lineno + isinstance(node, Function), (node.end_lineno or 0) + 1)
        } or {(file, node.lineno)}
        is_shared = not isinstance(node, Function) or bool(lines & self.everywhere)
        return {test for test, reached in self.reached.items() if is_shared or reached & lines}

    def try_out(self, variant: Variant, tests: set[str], failfast: bool) -> tuple[Report, dict[str, Any]]:
        found: dict[str, Any] = {}
        others: dict[str, list[dict[str, Any]]] = {test: [] for test in self.reached if test not in tests}
        job = self.job._replace(variant=variant, failfast=failfast, done=others, test_limit=self.limit)
        return self.run(job, found), found

    def judge(self, task: tuple[Change, str, set[str]]) -> Gap | None:
        """None if a test notices the change."""
        change, original, tests = task
        seeds = [seed for test in sorted(tests) for seed in self.found[test]["seeds"] if seed]
        own = [seed for seed in seeds if seed[0][0] == change.function]
        variant = Variant(change.file, original, change.source, change.function, own or seeds, probe=True)
        _, found = self.try_out(variant, tests, failfast=True)
        if "unnoticed" not in found:
            return None
        return Gap(
            change.function or "constants",
            change.line,
            change.before,
            change.after,
            *(found["unnoticed"] or ()),
        )

    def measure(self, report: Report, watcher: Watcher, jobs: int) -> Strength:
        definitions = list(self.definitions())
        tasks = [
            (change, source, tests)
            for file, source, node in definitions
            for tests in [self.tests_reaching(file, node)]
            for change in islice(changes_in(file, source, node), MOST_CHANGES)
            if _compiles(change.source)
        ]
        strength = Strength()
        deadline = time.monotonic() + MOST_SECONDS
        chosen = tasks[:: len(tasks) // MOST_CHANGES + 1]

        def judge(task: tuple[Change, str, set[str]]) -> Gap | bool | None:
            return self.judge(task) if time.monotonic() < deadline else False

        for gap in in_parallel(judge, chosen, jobs, self.pool):
            strength.tried += gap is not False
            watcher(f"the tests, on change {strength.tried:,} of {len(chosen):,}")
            if isinstance(gap, Gap):
                (strength.gaps if gap.call else strength.unproven).append(gap)
        if strength.tried < len(tasks):
            strength.cut_short = (
                f"Cut short: only {strength.tried:,} of {count(len(tasks), 'change')} were tried."
            )
        reached = set().union(self.everywhere, *self.reached.values())
        for file, _, node in definitions:
            strength.remarks += unreached(node, {line for where, line in reached if where == file})
        idle = in_parallel(lambda task: self.pass_on_nothing(report, *task), definitions, jobs, self.pool)
        strength.remarks += filter(None, idle)
        strength.remarks += self.constant_asserts()
        return strength

    def pass_on_nothing(self, report: Report, file: str, source: str, node: ast.stmt) -> str | None:
        if not isinstance(node, Function):
            return None
        own = {test.id for test in report.tests if test.function == node.name} & self.tests_reaching(
            file, node
        )
        if not own:
            return None
        result, _ = self.try_out(Variant(file, source, emptied(source, node)), own, failfast=False)
        names = [test.name for test in result.for_students().tests if test.status is Status.PASSED]
        more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
        return f"Would pass even if {node.name} did nothing: {', '.join(names[:3])}{more}." if names else None

    def constant_asserts(self) -> list[str]:
        cell = self.job.cell
        if cell and cell.own_tests is not None:
            return constant_asserts(*cell.sources[cell.file])
        return [
            remark
            for test in self.job.project.tests
            for remark in constant_asserts(test.name, read_text(test))
        ]


def _compiles(source: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(source)
    except SyntaxError:
        return False
    return True
