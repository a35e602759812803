"""Runs a project's tests in a scratch folder, on the code as it is or on a changed version."""

import ast
from collections.abc import Iterator
from functools import cached_property
from importlib.util import decode_source
from io import BytesIO
from tokenize import detect_encoding
from typing import Any, NamedTuple

from im_pytest.gaps import Gap
from im_pytest.job import Job, Variant
from im_pytest.report import Report, Status
from im_pytest.run.layout import earlier_solutions
from im_pytest.run.pool import Pool
from im_pytest.run.scratch import Scratches
from im_pytest.run.setup import collected_files, read_text
from im_pytest.run.static_tests import collects_the_same
from im_pytest.run.supervisor import Watcher, run
from im_pytest.strength.cells import spent, statements
from im_pytest.strength.changes import Change, Function, parsed
from im_pytest.strength.remarks import lines_of

SHORTEST_LIMIT = 0.1  # for one test on changed code; otherwise a few times what it took before

Places = set[tuple[str, int]]  # file and line


class Definition(NamedTuple):
    """A function, class or constant that may be changed."""

    file: str  # a cell's, or empty for the code file
    source: str  # of the whole file
    node: ast.stmt

    @property
    def places(self) -> Places:
        return {(self.file, line) for line in lines_of(self.node)}


def passed_in(report: Report) -> set[str]:
    return {test.id for test in report.tests if test.status is Status.PASSED}


class Bench:
    """Call `survey` first: the rest goes by what it saw."""

    def __init__(self, job: Job, scratches: Scratches, pool: Pool) -> None:
        self.job = job._replace(nice=True, raw=False, failfast=False, flags=job.gate_flags)
        self.job = self.job._replace(
            same_tests=collects_the_same(self.job, collected_files(job.project.tests))
        )
        self.scratches = scratches
        self.pool = pool
        self.code = b"" if job.cell else job.project.code.read_bytes()
        self.extras = earlier_solutions(job.project)

    def _run(self, job: Job, watcher: Watcher | None = None) -> tuple[Report, dict[str, Any]]:
        found: dict[str, Any] = {}
        code = self.code
        if job.variant and not job.cell:  # in the scratch file, since a test may run that as a script
            code = job.variant.source.encode(detect_encoding(BytesIO(code).readline)[0])
        with self.scratches.borrow() as scratch:
            report = run(scratch.job(job, code, self.extras), self.pool, watcher, found)
            self.code_file = str(scratch.project.code)
        if report.interrupted:
            raise KeyboardInterrupt
        return report, found

    def survey(self, watcher: Watcher) -> Report:
        limit = 20 * self.job.test_seconds  # being watched slows the code down
        report, found = self._run(self.job._replace(survey=True, test_limit=limit, same_tests=False), watcher)
        about = found.pop("", {})
        self.seeds = {test: seen["seeds"] for test, seen in found.items()}
        self.reached = {test: self._places(seen["lines"]) for test, seen in found.items()}
        self.shared, self.at_load, self.test_lines = (
            self._places(about.get(name, [])) for name in ("shared", "at_load", "test_lines")
        )
        self.ever_reached = self.shared.union(*self.reached.values())
        self.limit = SHORTEST_LIMIT + 3 * max((seen["seconds"] for seen in found.values()), default=0)
        return report

    def _places(self, lines: list[list[Any]]) -> Places:
        return {("" if file == self.code_file else file, line) for file, line in lines}

    @cached_property
    def definitions(self) -> list[Definition]:
        found = list(self._in_cells() if self.job.cell else self._in_file())
        # Of two with one name, the last is the one that runs. Cells have no order, so there the survey tells.
        ranked = sorted(found, key=lambda one: bool(one.file and one.places & self.ever_reached))
        by_name = {getattr(one.node, "name", one.node): one for one in ranked}
        return [one for one in found if one in by_name.values()]

    def _in_file(self) -> Iterator[Definition]:
        source = decode_source(self.code)
        for node in getattr(parsed(source), "body", []):
            if isinstance(node, Function | ast.ClassDef | ast.Assign | ast.AnnAssign):
                yield Definition("", source, node)

    def _in_cells(self) -> Iterator[Definition]:
        """What was put up for testing, and what the tests reach in other cells."""
        cell = self.job.cell
        assert cell
        for file in sorted(cell.sources, key=lambda file: file == cell.file):
            source = cell.sources[file][1]
            for node in statements(parsed(source) or ast.Pass()):
                if isinstance(node, Function | ast.ClassDef):
                    definition = Definition(file, source, node)
                    is_fixture = any("fixture" in ast.unparse(one) for one in node.decorator_list)
                    is_reached = definition.places & self.ever_reached
                    is_code = not is_fixture and self.test_lines.isdisjoint(definition.places)
                    if is_code and (node.name in cell.names or is_reached):
                        yield definition

    @cached_property
    def spent(self) -> Places:
        """Of the functions that a cell has used already."""
        tests = "\n".join(map(read_text, self.job.project.tests))
        return {
            (file, line)
            for file, source in {one[:2] for one in self.definitions if one.file}
            for node in spent(parsed(source) or ast.Pass(), tests)
            for line in lines_of(node)
        }

    def tests_reaching(self, definition: Definition, also: Places) -> set[str]:
        """All of them for a constant, or if it has a line among `also`."""
        places = definition.places
        if not isinstance(definition.node, Function | ast.ClassDef) or places & also:
            return set(self.reached)
        return {test for test, reached in self.reached.items() if reached & places}

    def quick_tests(self, definition: Definition) -> set[str]:
        """The tests to try first: those that reach it, unless they need the others to have run."""
        tests = self.tests_reaching(definition, self.shared | self.at_load)
        if tests and len(tests) < len(self.reached):
            report, _ = self.try_out(None, tests, failfast=True)
            if _has_failures(report):
                return set(self.reached)
        return tests

    def try_out(
        self, variant: Variant | None, tests: set[str], failfast: bool
    ) -> tuple[Report, dict[str, Any]]:
        others: dict[str, list[dict[str, Any]]] = {test: [] for test in self.reached if test not in tests}
        return self._run(
            self.job._replace(variant=variant, failfast=failfast, done=others, test_limit=self.limit)
        )

    def judge(self, change: Change, definition: Definition, quick: set[str]) -> Gap | None:
        """None if a test notices the change."""
        variant = Variant(change.file, definition.source, change.source, change.function)
        if quick and len(quick) < len(self.reached):
            report, _ = self.try_out(variant, quick, failfast=True)
            if _has_failures(report):
                return None
        reaching = sorted(self.tests_reaching(definition, self.shared))
        seeds = [seed for test in reaching for seed in self.seeds[test]]
        own = [seed for seed in seeds if seed[0].partition(".")[0] == change.function]
        # All tests run before a gap is claimed: one may get a cached result and not reach the code.
        _, found = self.try_out(
            variant._replace(seeds=own or seeds, probe=True), set(self.reached), failfast=True
        )
        if "unnoticed" not in found:
            return None
        proof = found["unnoticed"] or ()
        return Gap(change.function or "constants", change.line, change.before, change.after, *proof)


def _has_failures(report: Report) -> bool:
    failures = (Status.FAILED, Status.ERROR, Status.TIMEOUT)
    return report.problem is not None or any(test.status in failures for test in report.tests)
