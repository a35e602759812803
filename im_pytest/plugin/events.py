"""The worker's pytest plugin: it runs one job and sends an event for each step.

collected [tests]     loading / loaded      start id, seconds     print text
failing failure       result result, raw    problem failure, output
note text             stopping failure      finished raw
found key, value      probing               idle / interrupted
"""

import io
import os
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from types import FrameType
from typing import Any

import pytest

from im_pytest.explain.scene import Scene, steps_to
from im_pytest.job import Job, Send
from im_pytest.plugin.code import FreshFinder, FreshLoader
from im_pytest.plugin.console import NoKeyboard, Screen, disable_debugger, is_detached
from im_pytest.plugin.course import COURSE, Course
from im_pytest.plugin.grouping import function_of, names_used
from im_pytest.plugin.loading import TestLoader, WatchedCode
from im_pytest.plugin.markers import marked_names, marked_number
from im_pytest.plugin.outcomes import Outcomes
from im_pytest.plugin.rules import start_vetting
from im_pytest.plugin.threads import Threads
from im_pytest.projects import is_hidden_test
from im_pytest.report import Blame, Failure, Result, Status


class Events:
    """`next_job` is called as late as the project allows, so that most of pytest's start-up is behind it."""

    job: Job
    scene: Scene
    _send: Send
    outcomes: Outcomes

    def __init__(
        self, next_job: Callable[[], tuple[Job, Send]], before_conftest: bool, hears_ctrl_c: bool = False
    ) -> None:
        self.hears_ctrl_c = hears_ctrl_c  # in a worker, a KeyboardInterrupt can only be the code's own
        self.next_job = next_job
        self.before_conftest = before_conftest
        self.terminal = io.StringIO()  # pytest's own output
        self.screen = Screen(lambda text: self.send("print", text))
        self.patch = pytest.MonkeyPatch()
        self.threads = Threads()
        self.finished = False
        self.recursion_limit = sys.getrecursionlimit()
        self.rehearsal: Job | None = None  # if set, tests are collected for it before the real job is known
        self.held_back: list[tuple[object, ...]] | None = None
        self.on_collection: Callable[[], None] = lambda: None
        self.before_code: Callable[[], None] = lambda: None  # once, before any of the student's code runs
        self.on_finish: Callable[[], None] = lambda: None

    def begin(self, config: pytest.Config) -> None:
        # pytest needs it later, when a student's code.py or cmd.py could get in its way.
        import_module("pdb")
        if self.rehearsal:
            self.job, self.held_back = self.rehearsal, []
        else:
            self.job, self._send = self.next_job()
        project = self.job.project
        self.scene = Scene(project)
        self.outcomes = Outcomes(self.job, self.scene, self.send, self.screen)
        self.test_paths = {path for test in project.tests for path in (test, *test.parents)}
        self.patch.chdir(project.folder)
        self.patch.setattr(sys, "path", [str(project.folder), *sys.path])
        self.patch.setattr(sys, "meta_path", list(sys.meta_path))
        self.patch.setattr(sys, "stdin", NoKeyboard())
        self.patch.setattr(sys, "argv", [str(project.code)])
        finder = FreshFinder(self.loader_for)
        finder.also = set(map(str, project.tests))
        finder.suffix = project.code.stem.removeprefix(project.name) if project.solution else ""
        finder.install()
        if self.job.cell:
            from im_pytest.plugin.cell import CellCode

            self.code: WatchedCode = CellCode(self.job, self.scene, self.loading, self.patch)
        else:
            self.code = WatchedCode(self.job, self.scene, self.loading)
        self.code.before_loading = self.take_real_job
        config.stash[COURSE] = Course(project.folder, only=self.code)
        self.vet = config.stash[COURSE].vet = start_vetting(self.scene.calls.modules, self.patch)
        self.fix_chance()
        if self.job.survey:
            from im_pytest.plugin.survey import Survey

            config.pluginmanager.register(Survey(self.scene, self.send))
        config.add_cleanup(self.patch.undo)
        config.add_cleanup(config.stash[COURSE].close)
        config.stash[COURSE].enter(project.tests[0])

    def fix_chance(self) -> None:
        if self.job.survey or self.job.variant:  # the same tests must give the same findings
            for name in ["random", *["numpy.random"] * ("numpy" in sys.modules)]:
                import_module(name).seed(0)  # numpy loads its own only when it is first used

    def send(self, *event: object) -> None:
        if self.held_back is None:
            self._send(*event)
        else:
            self.held_back.append(event)

    def take_real_job(self) -> None:
        """At the end of a rehearsal: the tests are collected, or one of them is about to import the code."""
        if self.held_back is not None:
            events, self.held_back = self.held_back, None
            self.job, self._send = self.next_job()
            self.outcomes.job = self.job
            self.code.take(self.job)
            self.fix_chance()
            self.on_collection()
            for event in events:
                self.send(*event)
        before_code, self.before_code = self.before_code, lambda: None
        before_code()

    def loader_for(self, name: str, path: str) -> FreshLoader:
        if Path(path) in self.test_paths or os.path.basename(path) == "conftest.py":
            return TestLoader(name, path, self.job, self.scene)
        return FreshLoader(name, path)

    @contextmanager
    def loading(self, cell: str = "") -> Iterator[None]:
        self.send("loading", cell)
        try:
            with redirect_stdout(self.screen.stream), redirect_stderr(self.screen.stream):
                yield
        except BaseException as error:
            self.make_room()
            if self.is_ctrl_c(error):
                raise
            self.outcomes.load_failed(error, cell)
            if isinstance(error, KeyboardInterrupt):
                raise SystemExit from error
            raise
        finally:
            self.make_room()
            self.screen.take()
            if is_detached(sys.stdout):
                sys.stdout = sys.stderr = self.screen.stream
            self.send("loaded")

    def make_room(self) -> None:
        """Someone who is trying out recursion may set a limit that is too low for pytest."""
        sys.setrecursionlimit(max(sys.getrecursionlimit(), self.recursion_limit))

    def is_ctrl_c(self, error: BaseException) -> bool:
        is_pytests_own = isinstance(error, pytest.Session.Interrupted)
        return self.hears_ctrl_c and isinstance(error, KeyboardInterrupt) and not is_pytests_own

    def stopping(self, frame: FrameType | None) -> None:
        """The process is about to end in the middle of something: say where it is."""
        from im_pytest.explain.stops import whereabouts

        if hasattr(self, "scene"):
            self.send("stopping", asdict(whereabouts(steps_to(frame), self.scene)), self.screen.take())

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Generator[None]:
        if not self.before_conftest:
            return (yield)
        self.begin(early_config)
        try:
            return (yield)
        except BaseException as error:
            if not self.is_ctrl_c(error):
                self.outcomes.collection_failed(error)
            self.take_real_job()
            raise

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> Generator[None, Any, Any]:
        if not self.before_conftest:
            self.begin(session.config)
        self.on_collection()
        disable_debugger(self.patch)
        self.patch.setattr(sys, "stdout", self.screen.stream)
        self.patch.setattr(sys, "stderr", self.screen.stream)
        try:
            return (yield)
        except BaseException as error:
            if not self.is_ctrl_c(error):
                self.outcomes.collection_failed(error)
            raise
        finally:
            self.take_real_job()
            session.config.option.maxfail = int(self.job.failfast)  # late, so that either can use one standby

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool:
        return collection_path not in self.test_paths

    @pytest.hookimpl(tryfirst=True)
    def pytest_collect_directory(self, path: Path, parent: pytest.Collector) -> pytest.Collector | None:
        return self.code.collector(path, parent)

    def pytest_exception_interact(self, node: object, call: pytest.CallInfo[Any]) -> None:
        if isinstance(node, pytest.Collector) and call.excinfo:
            self.outcomes.collection_failed(call.excinfo.value)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.skipped:
            self.outcomes.skip_whole(report)

    def pytest_deselected(self, items: list[pytest.Item]) -> None:
        reason = Failure("left out by the project's pytest settings", Blame.TESTS)
        for item in items:
            result = Result(item.nodeid, self.function_of(item), Status.SKIPPED, reason)
            result.hidden = is_hidden_test(item.path)
            self.outcomes.add(result)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        hidden = set(filter(is_hidden_test, self.job.project.tests))
        self.vet.tests_use_any = any(b"ANY" in one.file.source for one in self.scene.recorders.values())
        for item in session.items:
            marked_number(item, "timeout")  # a mistake in a marker stops the run here, as the tests' fault
            points = marked_number(item, "points")
            result = Result(item.nodeid, self.function_of(item), points=1 if points is None else points)
            result.hidden = item.path in hidden
            item.location  # noqa: B018  # slow and cached: after a rehearsal, every worker inherits it
            self.outcomes.add(result)
        self.send("collected", [result.to_dict() for result in self.outcomes.results.values()])
        self.threads.expect_these()

    def function_of(self, item: pytest.Item) -> str:
        candidates = marked_names(item, "requires")
        function = getattr(item, "function", None)
        code = getattr(getattr(function, "__wrapped__", function), "__code__", None)
        if not candidates and code and (recorder := self.scene.recorders.get(code.co_filename)):
            candidates = names_used(recorder.file, self.job.project.name, self.code.plain_names).get(
                code.co_firstlineno, []
            )
        return function_of(getattr(item, "originalname", item.name), candidates)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> bool | None:
        if item.nodeid not in self.job.done:
            return None
        if self.job.raw:
            self.outcomes.replay(item)
        return True

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None]:
        __tracebackhide__ = True
        seconds = marked_number(item, "timeout")
        self.outcomes.begin_test(item)
        self.send(
            "start",
            item.nodeid,
            self.job.test_limit or (self.job.test_seconds if seconds is None else seconds),
        )
        sys.stdout = sys.stderr = self.screen.stream
        return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_call(self) -> Generator[None]:
        __tracebackhide__ = True
        self.scene.calls.in_test = True
        try:
            return (yield)
        except (KeyboardInterrupt, pytest.exit.Exception) as error:  # pytest would end the whole run
            if self.is_ctrl_c(error):
                raise
            raise SystemExit from error
        finally:
            self.make_room()

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        if self.is_ctrl_c(excinfo.value):
            self.send("interrupted")
        elif self.outcomes.item:  # in a fixture: that test is lost, and the rest go on in a new process
            self.on_finish()

    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> pytest.TestReport | None:
        return self.outcomes.make_report(item, call)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.outcomes.count(report)

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        for left in self.threads.left_running(self.scene):
            fate = "" if self.hears_ctrl_c else " It was stopped with the check."
            self.send("note", f"{self.outcomes.results[nodeid].function} left {left}.{fate}")
        self.outcomes.end_test()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None]:
        self.send("idle")
        if self.job.variant and self.job.variant.probe and self.outcomes.all_passed():
            from im_pytest.plugin.probe import look_for_input

            look_for_input(self.code, self.job.variant, self.send)
        yield
        if session.exitstatus not in (pytest.ExitCode.INTERNAL_ERROR, pytest.ExitCode.USAGE_ERROR):
            self.send("finished", self.terminal.getvalue() if self.job.raw else "")
            self.finished = True
            self.on_finish()
