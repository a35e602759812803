"""Folds pytest's reports on setup, call, subtests and teardown into one Result per test."""

from dataclasses import asdict
from typing import Any

import pytest

from im_pytest.explain.scene import Scene
from im_pytest.job import Job, Send
from im_pytest.plugin.console import Screen
from im_pytest.plugin.hooks import MISSING
from im_pytest.plugin.markers import marked_names
from im_pytest.report import BROKEN, Blame, Failure, Result, Status


class Outcomes:
    def __init__(self, job: Job, scene: Scene, send: Send, screen: Screen) -> None:
        self.job = job
        self.scene = scene
        self.send = send
        self.screen = screen
        self.results: dict[str, Result] = {}
        self.item: pytest.Item | None = None
        self.errors: dict[str, BaseException] = {}  # behind the reports on their way, by phase
        self.load_failure: Failure | None = None
        self.reports: list[dict[str, Any]] = []

    def add(self, result: Result) -> None:
        self.results[result.id] = result

    def all_passed(self) -> bool:
        """Of those that this job was to run."""
        found = {result.status for result in self.results.values() if result.id not in self.job.done}
        return bool(self.results) and not self.load_failure and found <= {Status.PASSED, Status.SKIPPED}

    def skip_whole(self, report: pytest.CollectReport) -> None:
        """A test file that skips itself, for instance with importorskip."""
        self.add(Result(report.nodeid, report.nodeid, Status.SKIPPED, _skip_reason(report)))

    def load_failed(self, error: BaseException, cell: str) -> None:
        from im_pytest.explain.failures import explain_load

        failure = explain_load(error, self.scene)
        if cell:
            name = self.job.project.code.name
            said = failure.message.replace(f" of {name}", "").replace(name, "it", 1).rstrip(".")
            self.send(
                "note", f"{cell.capitalize()} did not run to its end: {said}. The other cells were kept."
            )
        else:
            self.load_failure = failure
            self.send("problem", asdict(failure), self.screen.take(), [])

    def collection_failed(self, error: BaseException) -> None:
        from im_pytest.explain.failures import explain_collection

        if not self.load_failure:
            failure, undefined = explain_collection(error, self.scene)
            self.send("problem", asdict(failure), "", undefined)

    def begin_test(self, item: pytest.Item) -> None:
        self.item, self.reports = item, []
        fresh = self.results[item.nodeid]
        fresh.status, fresh.failure, fresh.output = Status.NOT_RUN, None, ""  # this may be a rerun
        self.scene.begin_test()
        self.screen.take()

    def make_report(self, item: pytest.Item, call: pytest.CallInfo[None]) -> pytest.TestReport | None:
        if call.when == "teardown" and item.config.pluginmanager.has_plugin("rerunfailures"):
            self.send("start", item.nodeid, 0)  # the wait before a retry has no time limit
        if call.excinfo is None:
            self.errors.pop(call.when, None)
            return None
        error = self.errors[call.when] = call.excinfo.value
        if isinstance(error, pytest.skip.Exception):
            return None
        result = self.results[item.nodeid]
        result.output += (printed := self.screen.take())
        if self.job.raw:
            item.add_report_section(call.when, "stdout", printed)
            return None
        # Rendering a traceback that nobody will read takes longer than all the rest of a check.
        report = pytest.TestReport.from_item_and_call(
            item, pytest.CallInfo.from_call(lambda: None, call.when)
        )
        report.outcome, report.longrepr = "failed", type(error).__name__
        return report

    def count(self, report: pytest.TestReport) -> None:
        item, error = self.item, self.errors.pop(report.when, None)
        if item is None or item.nodeid != report.nodeid:
            return
        if self.job.raw:
            self.reports.append(
                item.config.hook.pytest_report_to_serializable(config=item.config, report=report)
            )
        result = self.results[item.nodeid]
        for notice in getattr(report, "im_notices", ()):
            self.send("notice", notice)
        is_subtest = hasattr(report, "context")
        if result.status in BROKEN:
            return
        if MISSING in item.stash:
            if result.failure is None:
                self.undefined(result, item.stash[MISSING])
        elif report.failed:
            self.failed(item, result, report, error)
        elif report.skipped and not is_subtest:
            result.status, result.failure = Status.SKIPPED, _skip_reason(report)
        elif report.passed and report.when == "call" and not is_subtest:
            result.status = Status.PASSED

    def undefined(self, result: Result, names: list[str]) -> None:
        from im_pytest.explain.failures import explain_undefined

        result.status = Status.FAILED if self.job.project.solution else Status.UNDEFINED
        # Any others that this test needs have a line of their own, or will be named when this one is written.
        first = [result.function] if result.function in names and result.status is Status.UNDEFINED else names
        result.failure, result.undefined = explain_undefined(first, self.scene), names

    def failed(
        self, item: pytest.Item, result: Result, report: pytest.TestReport, error: BaseException | None
    ) -> None:
        from im_pytest.explain.failures import explain, functions_used_by, missing_name

        result.status = Status.FAILED if report.when == "call" and not _is_stop(error) else Status.ERROR
        if self.job.variant:  # nobody will read why
            return
        if self.load_failure:
            result.status, result.failure = Status.ERROR, self.load_failure
        elif error is None and report.longreprtext.startswith("[XPASS(strict)]"):
            result.failure = Failure(f"{item.name} passes, but is marked as expected to fail.", Blame.TESTS)
        elif error is None or isinstance(error, pytest.skip.Exception | pytest.xfail.Exception):
            result.failure = Failure(report.longreprtext.strip())
        elif name := missing_name(error, self.scene):
            self.undefined(result, [name])
        else:
            # Explaining may call a __repr__ that never returns, and the verdict must not depend on it.
            result.failure = Failure(f"{result.function} does not pass {item.name}.")
            self.send("failing", result.to_dict())
            self.scene.output, self.scene.is_tearing_down = result.output, report.when == "teardown"
            result.failure = explain(error, self.scene, result.function, self.job.pytest_explains)
            result.uses = functions_used_by(result.function, self.scene)
            result.failure.hints += marked_names(item, "hint")
            self.send("start", item.nodeid, self.job.test_seconds)  # for what is left of it

    def end_test(self) -> None:
        if self.item is not None:
            result = self.results[self.item.nodeid]
            result.output = result.output + self.screen.take() if result.status in BROKEN else ""
            self.send("result", result.to_dict(), self.reports)
            self.item = None

    def replay(self, item: pytest.Item) -> None:
        """Tell pytest of a test that an earlier process ran, so that --raw shows one whole run."""
        self.item = None
        hook = item.ihook
        hook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        for data in self.job.done[item.nodeid]:
            if "killed" in data:
                report = pytest.TestReport.from_item_and_call(
                    item, pytest.CallInfo.from_call(lambda: None, "call")
                )
                report.outcome, report.longrepr = "failed", data["killed"]
                report.sections = [("Captured stdout call", data["output"])] if data["output"] else []
            else:
                report = hook.pytest_report_from_serializable(config=item.config, data=data)
                if isinstance(report.longrepr, list):  # JSON has no tuples
                    report.longrepr = tuple(report.longrepr)
            hook.pytest_runtest_logreport(report=report)
        hook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)


def _is_stop(error: BaseException | None) -> bool:
    """exit() and its kind, as against a wrong answer or an ordinary exception."""
    return error is not None and not isinstance(
        error, Exception | pytest.fail.Exception | pytest.skip.Exception
    )


def _skip_reason(report: pytest.TestReport | pytest.CollectReport) -> Failure:
    if hasattr(report, "wasxfail"):
        reason = f"expected to fail: {report.wasxfail}".removesuffix(": ")
    else:
        reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else report.longreprtext
    return Failure(reason.removeprefix("Skipped: "), Blame.TESTS)
