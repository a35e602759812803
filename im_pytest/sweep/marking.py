"""Runs one project's tests on the reference solution, and then on each hand-in."""

from argparse import Namespace
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from im_pytest.checks import job_for, not_started
from im_pytest.marks import HandIn, Scheme, State
from im_pytest.projects import Project, missing_code, shown
from im_pytest.report import Blame, Failure, Report, Result, Status
from im_pytest.run.layout import earlier_solutions, layout_of
from im_pytest.run.pool import Pool
from im_pytest.run.scratch import Scratches
from im_pytest.run.supervisor import run
from im_pytest.sweep.choosing import Wanted, choose
from im_pytest.sweep.download import Bundle


class Marker:
    def __init__(
        self,
        project: Project,
        options: Namespace,
        pool: Pool,
        private: Collection[Path],
        leave_out: Collection[Path],
    ) -> None:
        self.project = project
        self.pool = pool
        job = job_for(project, options)
        self.template = job._replace(failfast=False, flags=job.gate_flags)
        self.layout = layout_of(project, leave_out)
        self.scratches = Scratches(project, self.layout, [project.folder, project.tests_folder, *private])

    def _run(
        self, code: bytes, extras: Mapping[str, bytes], cells: tuple[tuple[int, int, str], ...] = ()
    ) -> Report:
        try:
            return self._run_once(code, extras, cells)
        except OSError:  # the last hand-in left that folder in a state past tidying
            return self._run_once(code, extras, cells)

    def _run_once(
        self, code: bytes, extras: Mapping[str, bytes], cells: tuple[tuple[int, int, str], ...]
    ) -> Report:
        with self.scratches.borrow() as scratch:
            return run(scratch.job(self.template._replace(cells=cells), code, extras), self.pool)

    def reference(self) -> Report:
        """Run just as a hand-in is, so that tests which cannot work there show it before anyone is marked."""
        code = self.project.code
        if not code.is_file():
            return not_started(self.project.name, missing_code(code))
        files = code.read_bytes(), earlier_solutions(self.project)
        report = self._run(*files)
        if report.ok and (lost := self._lost_tests(report)):
            message = f"{lost[0]} runs in the project's folder, but not in a scratch folder."
            report.problem = Failure(
                message, Blame.SETUP, notes=["It may need a file that is not copied there."]
            )
        if report.ok:
            # Collecting once saves a third of the time, unless the tests open or make files as they load.
            self.template = self.template._replace(same_tests=True)
            if any(self._run(*files).tests != report.tests for _ in range(2)):
                self.template = self.template._replace(same_tests=False)
        report.file = shown(code)
        return report

    def _lost_tests(self, report: Report) -> list[str]:
        """Tests that a hand-in would silently not be marked on."""
        found = {test.id for test in report.tests}
        return [test.id for test in run(self.template, self.pool).tests if test.id not in found]

    def adopt(self, reference: Report, others: Collection[str]) -> Scheme:
        self.scheme = Scheme(reference)
        stub = self.project.folder / f"{self.project.name}.py"
        home = self.project.folder
        self.wanted = Wanted(
            self.project.name,
            frozenset(self.scheme.maximum),
            frozenset(others) - {self.project.name},
            stub.read_bytes()
            if stub.is_file() and stub.read_bytes() != self.project.code.read_bytes()
            else None,
            frozenset(
                path.relative_to(home).as_posix()
                for path in self.layout.files.values()
                if path.is_relative_to(home)
            ),
        )
        return self.scheme

    def mark(self, bundle: Bundle) -> HandIn:
        work = choose(bundle, self.wanted)
        source = work.code.decode("utf-8-sig", "replace")
        hand_in = HandIn(
            bundle.student,
            self.scheme,
            work.state,
            self.scheme.earned(None),
            None,
            work.file,
            work.sha256,
            source,
            list(work.notes),
        )
        if work.state is not State.CHECKED:
            return hand_in
        report = hand_in.report = self._by_the_scheme(self._run(work.code, work.extras, work.cells))
        report.file = work.file
        if report.interrupted:
            raise KeyboardInterrupt
        if report.problem:
            hand_in.state = State.CANNOT_RUN
            hand_in.notes.insert(0, report.problem.message)
        else:
            hand_in.points = self.scheme.earned(report)
        return hand_in

    def _by_the_scheme(self, report: Report) -> Report:
        """The reference run says which tests there are. A hand-in cannot skip one, lose one or add one."""
        found = {test.id: test for test in report.tests}
        tests = []
        for name, model in self.scheme.tests.items():
            test = found.get(name) or Result(name, model.function)
            if test.status is Status.SKIPPED:
                reason = f"This test was skipped, though it runs on the reference solution: {test.message}"
                test = replace(test, status=Status.FAILED, failure=Failure(reason))
            elif report.problem and test.status is Status.PASSED:  # it never touched the code
                test = replace(test, status=Status.NOT_RUN)
            tests.append(replace(test, function=model.function, hidden=model.hidden, points=model.points))
        if report.problem and report.problem.blame is Blame.TESTS:  # they worked on the solution
            report.problem.blame = Blame.CODE
        return replace(report, tests=tests)
