"""Runs a job in the caller's own process: in a browser, or for a cell whose objects cannot be pickled."""

import builtins
import importlib
import linecache
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from types import FrameType, FunctionType, ModuleType
from typing import Any, NoReturn

import pytest

from im_pytest.job import IS_LOADING, Job
from im_pytest.plugin.alarm import GRACE_SECONDS, Alarm
from im_pytest.plugin.code import FreshLoader
from im_pytest.plugin.events import Events
from im_pytest.plugin.launch import run_pytest
from im_pytest.projects import is_installed
from im_pytest.run.setup import Setup
from im_pytest.run.tally import Tally

TEARDOWN_SECONDS = 2.0  # for the fixtures of a test that was stopped

_ONE_AT_A_TIME = threading.RLock()  # the working folder and sys.modules are the whole process's


class _Killed(KeyboardInterrupt):
    """Ends a pytest run as a kill would end a worker."""


class _Events(Events):
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        with suppress(_Killed):
            return (yield)
        raise pytest.Session.Failed  # for an interrupt, pytest would slowly render a traceback


def run_here(job: Job, setup: Setup, tally: Tally) -> None:
    with _ONE_AT_A_TIME:
        while not tally.over:
            with _borrowed_process(setup), _fresh_modules(job, setup):
                _Attempt(job._replace(done=dict(tally.done)), tally).run(setup)


class _Attempt:
    """One pytest run. After a kill it only tidies up, and the next attempt runs the remaining tests."""

    def __init__(self, job: Job, tally: Tally) -> None:
        self.job = job
        self.tally = tally
        self.events = _Events(lambda: (job, self.send), before_conftest=True, hears_ctrl_c=True)
        self.events.on_finish = self.end
        self.alarm = Alarm(lambda frame: self.kill("time", frame))
        self.is_dead = False
        self.pid = os.getpid()
        self.real_exit = os._exit

    def run(self, setup: Setup) -> None:
        self.tally.begin_process()
        sleep = time.sleep
        with pytest.MonkeyPatch.context() as patch, suppress(_Killed), self.alarm:
            patch.setattr(os, "_exit", self.exit)
            _plain_builtins(_notebook(self.job), sleep, patch)
            self.notice_ctrl_c()
            self.alarm.set(self.tally.step.seconds)
            try:
                # faulthandler would take over the caller's own, and Pyodide has none.
                run_pytest(["-p", "no:faulthandler", *setup.args], self.events, self.send)
            finally:
                self.events.patch.undo()

    def send(self, kind: str, *values: object) -> None:
        if not self.is_dead:
            step = self.tally.step
            self.tally.handle([kind, *values])
            if self.tally.step is not step:
                self.alarm.set(self.tally.step.seconds)
        elif kind != "print":  # so pytest is back in charge
            self.alarm.set(TEARDOWN_SECONDS)
            if kind in ("loading", "collected", "start"):  # the code swallowed the kill
                raise _Killed

    def kill(self, reason: str, frame: FrameType | None) -> BaseException:
        if not self.is_dead:
            step = self.tally.step
            self.events.stopping(frame)
            self.tally.killed(step, reason, [])
            self.is_dead = True
        return _Killed()

    def exit(self, status: int) -> NoReturn:
        if os.getpid() != self.pid:  # a process that the code forked
            self.real_exit(status)
        raise self.kill("died", sys._getframe(1))

    def end(self) -> None:
        if not (self.tally.over or self.is_dead):
            self.kill("died", None)

    def notice_ctrl_c(self) -> None:
        """Before the code does, since a bare `except:` would hide it."""
        callers = signal.getsignal(signal.SIGINT)
        if not callable(callers) or threading.current_thread() is not threading.main_thread():
            return

        def handler(number: int, frame: FrameType | None) -> None:
            try:
                callers(number, frame)
            except KeyboardInterrupt:
                self.tally.report.interrupted = self.tally.over = self.is_dead = True
                self.alarm.set(GRACE_SECONDS)
                raise

        signal.signal(signal.SIGINT, handler)


def _notebook(job: Job) -> dict[str, Any]:
    return job.cell.namespace if job.cell and isinstance(job.cell.namespace, dict) else {}


def _plain_builtins(
    notebook: dict[str, Any], sleep: Callable[[float], None], patch: pytest.MonkeyPatch
) -> None:
    """A host's input() would wait for a person, and its exit() would end the kernel."""

    def plain_input(prompt: object = "") -> str:
        __tracebackhide__ = True
        print(prompt, end="")
        if not (line := sys.stdin.readline()):
            raise EOFError("EOF when reading a line")
        return str(line).removesuffix("\n")

    for name, plain in {"input": plain_input, "exit": sys.exit, "quit": sys.exit}.items():
        patch.setattr(builtins, name, plain, raising=False)
        if str(getattr(notebook.get(name), "__module__", "")).startswith(("IPython.", "marimo.")):
            patch.delitem(notebook, name)
    for name in [name for name, value in notebook.items() if value is sleep]:
        patch.setitem(notebook, name, time.sleep)  # the alarm's own, where it needs one


@contextmanager
def _borrowed_process(setup: Setup) -> Iterator[None]:
    """Puts back what pytest, the tests or the code are likely to change."""
    with ExitStack() as undo:
        undo.callback(IS_LOADING.reset, IS_LOADING.set(True))
        undo.callback(sys.setrecursionlimit, sys.getrecursionlimit())
        undo.callback(_restore_environment, dict(os.environ))
        if threading.current_thread() is threading.main_thread():
            undo.callback(_restore_handlers, {n: signal.getsignal(n) for n in signal.valid_signals()})
        patch = undo.enter_context(pytest.MonkeyPatch.context())
        patch.chdir(setup.folder)
        patch.setattr(sys, "path", list(sys.path))
        yield


def _restore_environment(before: dict[str, str]) -> None:
    for name in os.environ.keys() - before.keys():
        del os.environ[name]
    os.environ.update(before.items() - os.environ.items())


def _restore_handlers(before: dict[Any, Any]) -> None:
    for number, handler in before.items():
        if handler is not None and signal.getsignal(number) != handler:
            signal.signal(number, handler)


@contextmanager
def _fresh_modules(job: Job, setup: Setup) -> Iterator[None]:
    """The run imports the project's files anew and leaves none behind. Libraries cannot be unloaded."""
    folders = tuple(os.path.join(folder, "") for folder in (job.project.folder, setup.folder))
    # A cell goes on using the modules that it has imported, so its tests must get the same ones.
    in_use = {"__main__"} | {
        str(value.__name__ if isinstance(value, ModuleType) else value.__module__).partition(".")[0]
        for value in _notebook(job).values()
        if issubclass(type(value), ModuleType | FunctionType | type)
    }

    def forget_own_modules() -> None:
        own = [name for name, module in sys.modules.copy().items() if _is_own(module, folders)]
        for name in own:
            if name not in before or name.partition(".")[0] not in in_use:
                del sys.modules[name]
        sys.modules.pop(job.project.name, None)

    before = sys.modules.copy()
    forget_own_modules()
    importlib.invalidate_caches()
    for file in [file for file in list(linecache.cache) if file.startswith(folders) and os.path.isfile(file)]:
        del linecache.cache[file]
    try:
        yield
    finally:
        forget_own_modules()
        sys.modules.update(before)


def _is_own(module: object, folders: tuple[str, ...]) -> bool:
    about = getattr(module, "__dict__", {})
    places = [about.get("__file__")]
    if type(about.get("__loader__")).__name__ == "NamespaceLoader":  # a folder without __init__.py
        with suppress(KeyError):  # its parent is gone
            places = list(about["__path__"])
    return isinstance(about.get("__loader__"), FreshLoader) or any(
        isinstance(place, str) and place.startswith(folders) and not is_installed(place) for place in places
    )
