"""Runs one project's tests on the reference solution, and then on each hand-in."""

import re
from argparse import Namespace
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from im_pytest.checks import job_for, not_started
from im_pytest.marks import HandIn, Scheme, State
from im_pytest.projects import Project, missing_code, shown
from im_pytest.report import Blame, Failure, Report, Result, Status
from im_pytest.run.layout import earlier_solutions, is_project, layout_of
from im_pytest.run.pool import Pool
from im_pytest.run.scratch import Scratches
from im_pytest.run.supervisor import run
from im_pytest.sweep.candidates import Candidate
from im_pytest.sweep.choosing import Wanted, Work, choose
from im_pytest.sweep.download import Bundle

# A library that is not installed on the teacher's machine, or something that the guards refused.
_MAY_WORK_AT_HOME = re.compile("stops with ModuleNotFoundError|While it is being checked, the code may not")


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
        layout = layout_of(project, leave_out)
        # Kept apart, since the solution may be no more than a name for what is in them.
        own = {name: plain for name in layout.for_solution if (plain := self._plain_name(layout.files[name]))}
        self.helpers = {plain: layout.files[name].read_bytes() for name, plain in own.items()}
        self.scratches = Scratches(
            project, layout.without(own), [project.folder, project.tests_folder, *private]
        )

    def _plain_name(self, path: Path) -> str:
        """As the code would open it. Empty for a file outside the project's folder."""
        home = self.project.folder
        return path.relative_to(home).as_posix() if path.is_relative_to(home) else ""

    def _run(self, work: Work, hidden: bool = True) -> Report:
        try:
            return self._run_once(work, hidden)[0]
        except OSError:  # the last hand-in left that folder in a state past tidying
            return self._run_once(work, hidden)[0]

    def _run_once(self, work: Work, hidden: bool = True, watch: bool = False) -> tuple[Report, set[str]]:
        with self.scratches.borrow() as scratch:
            job = scratch.job(self.template._replace(cells=work.cells), work.code, work.extras)
            if not hidden:
                job = job._replace(project=job.project.without_hidden_tests(), same_tests=False)
            report = run(job, self.pool)
            if report.interrupted:
                raise KeyboardInterrupt
            # A test whose parameter is a full path must have the same id in every scratch folder.
            here, home = (_as_in_ids(folder) for folder in (scratch.folder, scratch.layout.root))
            for test in report.tests:
                test.id = test.id.replace(here, home)
            return report, scratch.changed() if watch else set()

    def reference(self) -> Report:
        """Run just as a hand-in is, so that tests which cannot work there show it before anyone is marked."""
        code = self.project.code
        if not code.is_file():
            return not_started(self.project.name, missing_code(code))
        work = Work(
            State.CHECKED, code=code.read_bytes(), extras=self.helpers | earlier_solutions(self.project)
        )
        report, changed = self._run_once(work, watch=True)
        report.file = shown(code)
        if report.ok and (lost := self._lost_tests(report)):
            message = f"{lost[0]} runs in the project's folder, but not in a scratch folder."
            why = "It may need a file that is not copied there, or have parameters that change between runs."
            report.problem = Failure(message, Blame.SETUP, notes=[why])
        if report.ok:
            self._drop_outputs(changed, work, report)
            # Collecting once saves a third of the time, unless the tests open or make files as they load.
            self.template = self.template._replace(same_tests=True)
            if any(self._run(work).tests != report.tests for _ in range(2)):
                self.template = self.template._replace(same_tests=False)
        return report

    def _lost_tests(self, report: Report) -> list[str]:
        """Tests that a hand-in would silently not be marked on."""
        # Those that were found are not run again, so that they write nothing in the teacher's folder.
        job = self.template._replace(done={test.id: [] for test in report.tests})
        return [test.id for test in run(job, self.pool).tests if test.id not in job.done]

    def _drop_outputs(self, changed: set[str], solution: Work, report: Report) -> None:
        """What an earlier run of the solution left in the project's folder would pass for anyone's output."""
        for name in sorted(changed):
            whole = self.scratches.layout
            self.scratches.use(whole.without([name]))
            if _statuses(self._run(solution)) != _statuses(report):  # it is input as well
                self.scratches.use(whole)

    def adopt(self, reference: Report, others: Collection[str]) -> Scheme:
        self.scheme = Scheme(reference)
        project, layout = self.project, self.scratches.layout
        stub = project.folder / f"{project.name}.py"
        has_stub = stub.is_file() and stub.read_bytes() != project.code.read_bytes()
        self.wanted = Wanted(
            project.name,
            frozenset(self.scheme.maximum),
            frozenset(others) - {project.name},
            stub.read_bytes() if has_stub else None,
            frozenset(self._plain_name(path) for path in layout.files.values() if not is_project(path)),
        )
        self.helpers = {
            name: code
            for name, code in self.helpers.items()
            if not Candidate(name, name, code=code).defines_any(self.wanted.names)
        }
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
        work.extras = self.helpers | work.extras
        report = hand_in.report = self._by_the_scheme(self._run_for_students(work))
        report.file = work.file
        if report.problem:
            hand_in.state = State.CANNOT_RUN
            hand_in.notes.insert(0, report.problem.message)
        else:
            hand_in.points = self.scheme.earned(report)
            hand_in.doubt = _doubt(work, report)
        return hand_in

    def _run_for_students(self, work: Work) -> Report:
        """The problem is shown to the student, so it must not come from a call that a hidden file makes."""
        report = self._run(work)
        hidden = [test for test in self.scheme.tests.values() if test.hidden]
        none_ran = all(test.status is Status.NOT_RUN for test in report.tests)
        if report.problem and none_ran and 0 < len(hidden) < len(self.scheme.tests):
            problem, report = report.problem, self._run(work, hidden=False)
            report.tests += [
                replace(test, status=Status.ERROR, failure=problem, output="") for test in hidden
            ]
        return report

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


def _doubt(work: Work, report: Report) -> str:
    """Why the points that were lost may say more of how the work was run than of the work."""
    if report.passes:
        return ""
    if work.rivals:
        return f"{work.file} loses points, and the work may be in {work.rivals} instead."
    for name in report.undefined if work.cells else ():
        if re.search(rf"^(def|class) +{re.escape(name)}\b".encode(), work.code, re.MULTILINE):
            return f"The notebook has {name}, but in a cell that does not run here."
    for test in report.tests:
        if _MAY_WORK_AT_HOME.search(test.message):
            return f"It may work on the student's own machine: {test.message}"
    return ""


def _statuses(report: Report) -> dict[str, Status]:
    return {test.id: test.status for test in report.tests}


def _as_in_ids(folder: Path) -> str:
    return str(folder).encode("unicode_escape").decode()
