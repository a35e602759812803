"""Builds a Report from a worker's events. A test is `not_run` until an event says otherwise."""

from __future__ import annotations

import os
from typing import Any

from im_pytest.job import LOAD_SECONDS, Job
from im_pytest.notices import sentences
from im_pytest.projects import shown
from im_pytest.report import BROKEN, Blame, Failure, Report, Result, Status

EXPLAIN_SECONDS = 3.0
PROBE_SECONDS = 3.0
STOPS_IN_A_ROW = 20  # then the rest of that function's tests are not run: each would cost a whole time limit


class Step:
    """A stretch of the run with a time limit of its own. Zero seconds means no limit."""

    def __init__(self, kind: str, seconds: float, test: Result | None = None) -> None:
        self.kind = kind  # pytest, load, test or explain
        self.seconds = seconds
        self.test = test
        self.used = 0.0
        self.output = ""
        self.cell = ""  # of a notebook that was handed in


class Tally:
    def __init__(self, job: Job, findings: dict[str, Any] | None = None) -> None:
        self.job = job
        self.findings = {} if findings is None else findings  # of a survey or a probe
        self.report = Report(
            job.project.name, job.cell.sources[job.cell.file][0] if job.cell else shown(job.project.code)
        )
        self.results: dict[str, Result] = {}
        self.done = dict(job.done)
        self.notices: list[list[str]] = []
        self.stops: dict[str, int] = {}
        self.over = False
        self.begin_process()

    def begin_process(self) -> None:
        self.idle()
        self.outer_step = self.step
        self.whereabouts: Failure | None = None

    def handle(self, event: list[Any]) -> None:
        _HANDLERS[event[0]](self, *event[1:])

    def idle(self) -> None:
        self.step = Step("pytest", max(LOAD_SECONDS, self.job.load_seconds))

    def collected(self, tests: list[dict[str, Any]]) -> None:
        for test in tests:
            if test["id"] not in self.results:
                self.results[test["id"]] = Result.from_dict(test)

    def loading(self, cell: str) -> None:
        self.outer_step, self.step = self.step, Step("load", self.job.load_seconds)
        self.step.cell = cell

    def loaded(self) -> None:
        self.step = self.outer_step

    def start(self, test: str, seconds: float) -> None:
        self.step = Step("test", seconds, self.results[test])

    def print(self, text: str) -> None:
        self.step.output += text

    def failing(self, data: dict[str, Any]) -> None:
        result = self.results[data["id"]] = Result.from_dict(data)
        self.step = Step("explain", EXPLAIN_SECONDS, result)

    def result(self, data: dict[str, Any], reports: list[dict[str, Any]]) -> None:
        result = self.results[data["id"]] = Result.from_dict(data)
        self.done[result.id] = reports
        self.stops.pop(result.function, None)
        self.idle()

    def problem(self, failure: dict[str, Any], output: str, undefined: list[str]) -> None:
        if self.report.problem is None:
            self.report.problem, self.report.output = Failure.from_dict(failure), output
            self.report.undefined = undefined

    def found(self, key: str, value: Any) -> None:
        self.findings[key] = value

    def probing(self) -> None:
        self.step = Step("pytest", PROBE_SECONDS)

    def notice(self, notice: list[str]) -> None:
        self.notices.append(notice)

    def note(self, text: str) -> None:
        if text not in self.report.notes:
            self.report.notes.append(text)

    def stopping(self, failure: dict[str, Any], output: str) -> None:
        self.whereabouts, self.step.output = Failure.from_dict(failure), output

    def interrupted(self) -> None:
        self.report.interrupted = True

    def finished(self, raw: str) -> None:
        self.report.finished, self.report.raw, self.over = True, raw, True

    def killed(self, step: Step, reason: str, dump: list[str]) -> None:
        """The process ended during `step`. Blame that alone, and decide whether the run goes on."""
        from im_pytest.explain.stops import explain_stop, place_in_dump

        where = self.whereabouts or place_in_dump(dump, self.job)
        status = Status.TIMEOUT if reason == "time" else Status.ERROR
        if step.cell:
            said = explain_stop(reason, step.cell.capitalize(), step.seconds, where, dump).message
            self.note(f"{said} The other cells were kept.")
            self.job = self.job._replace(
                cells=tuple(cell for cell in self.job.cells if cell[2] != step.cell) or ((1, 0, "none"),)
            )
            return
        if step.test is None:
            self.over = True
            is_code = step.kind == "load" or where.blame is Blame.CODE and bool(where.line)
            subject = f"The code in {os.path.basename(self.report.file)}" if is_code else "The tests' set-up"
            failure = explain_stop(reason, subject, step.seconds, where, dump)
            failure.blame = Blame.CODE if is_code else Blame.TESTS
            if self.report.problem is None:
                self.report.problem, self.report.output = failure, step.output
            for result in self.results.values():
                if is_code and result.status is Status.NOT_RUN:
                    result.status, result.failure = status, failure
            return
        result = self.results[step.test.id]
        if result.status not in BROKEN:
            result.failure = explain_stop(reason, where.call or result.function, step.seconds, where, dump)
            result.status, result.output = status, step.output
        assert result.failure
        said = f"{result.message} {result.failure.place}".strip()
        self.done[result.id] = [{"killed": said, "output": result.output}]
        self.over = self.job.failfast and not self.job.raw
        self._give_up_if_hopeless(result.function)

    def _give_up_if_hopeless(self, function: str) -> None:
        self.stops[function] = self.stops.get(function, 0) + 1
        if self.stops[function] >= STOPS_IN_A_ROW:
            self.note(
                f"{function} had to be stopped {STOPS_IN_A_ROW} times, so its other tests were not run."
            )
            for result in self.results.values():
                if result.function == function:
                    self.done.setdefault(result.id, [])

    def close(self) -> Report:
        report = self.report
        report.tests = list(self.results.values())
        report.undefined = list(
            dict.fromkeys(report.undefined + [name for test in report.tests for name in test.undefined])
        )
        report.notes += sentences(self.notices)
        _point_to_root_causes(report)
        if report.finished and not report.tests and not report.problem:
            files = ", ".join(test.name for test in self.job.project.tests)
            names = "the cell" if self.job.has_tests_in_cell else files
            advice = ["A test is a function whose name starts with test_."]
            report.problem = Failure(f"There are no tests in {names}.", Blame.TESTS, notes=advice)
        return report


def _point_to_root_causes(report: Report) -> None:
    """Where a failing function calls another that fails its own tests, that one is the place to start."""
    failing = {group.name: group.broken for group in report.groups if group.broken}
    uses = {name: {used for test in tests for used in test.uses} for name, tests in failing.items()}
    for name, tests in failing.items():
        roots = [used for used in failing if used in uses[name] and not uses[used] & failing.keys()]
        for test in tests if roots else ():
            if test.failure and test.failure.blame is Blame.CODE:
                test.failure.notes.insert(
                    0, f"{name} uses {roots[0]}, which fails its own tests. Fix {roots[0]} first."
                )


_KINDS = (
    "idle collected loading loaded start print failing result "
    "problem found probing note notice stopping interrupted finished"
)
_HANDLERS = {kind: getattr(Tally, kind) for kind in _KINDS.split()}
