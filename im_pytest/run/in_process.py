"""Runs a job in the caller's own process: in a browser, or for a cell whose objects cannot be pickled."""

import importlib
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FrameType
from typing import NoReturn

import pytest

from im_pytest.job import IS_LOADING, Job
from im_pytest.plugin.alarm import Alarm
from im_pytest.plugin.events import Events
from im_pytest.plugin.launch import run_pytest
from im_pytest.projects import is_installed
from im_pytest.run.setup import Setup
from im_pytest.run.tally import Tally

_ONE_AT_A_TIME = threading.RLock()  # the working folder and sys.modules are the whole process's


class _Killed(KeyboardInterrupt):
    """Ends a pytest run as a kill would end a worker."""


def run_here(job: Job, setup: Setup, tally: Tally) -> None:
    with _ONE_AT_A_TIME:
        while not tally.over:
            with _put_back_afterwards(job, setup):
                _Attempt(job._replace(done=dict(tally.done)), tally).run(setup)


@contextmanager
def _put_back_afterwards(job: Job, setup: Setup) -> Iterator[None]:
    """The run sees none of the project's modules as the caller has them, and leaves none of its own."""
    folders = tuple(os.path.join(folder, "") for folder in (job.project.folder, setup.folder))

    def take_own_modules() -> dict[str, object]:
        names = [
            name
            for name, module in list(sys.modules.items())
            if isinstance(file := getattr(module, "__dict__", {}).get("__file__"), str)
            and file.startswith(folders)
            and not is_installed(file)
            and name != "__main__"
        ]
        return {name: sys.modules.pop(name) for name in [*names, job.project.name] if name in sys.modules}

    callers = take_own_modules()
    token = IS_LOADING.set(True)
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(setup.folder)
            patch.setattr(sys, "path", list(sys.path))
            importlib.invalidate_caches()
            yield
    finally:
        IS_LOADING.reset(token)
        take_own_modules()
        sys.modules.update(callers)  # type: ignore[arg-type]


class _Attempt:
    def __init__(self, job: Job, tally: Tally) -> None:
        self.job = job
        self.tally = tally
        self.events = Events(lambda: (job, self.send), before_conftest=True, hears_ctrl_c=True)
        self.events.on_finish = self.end
        self.alarm = Alarm(lambda frame: self.kill("time", frame))
        self.is_dead = False

    def run(self, setup: Setup) -> None:
        self.tally.begin_process()
        with pytest.MonkeyPatch.context() as patch, suppress(_Killed), self.alarm:
            patch.setattr(os, "_exit", self.exit)
            try:
                # faulthandler would take over the caller's own, and Pyodide has none.
                run_pytest(["-p", "no:faulthandler", *setup.args], self.events, self.send)
            finally:
                self.events.patch.undo()

    def send(self, *event: object) -> None:
        if self.is_dead:
            raise _Killed
        step = self.tally.step
        self.tally.handle(list(event))
        if self.tally.step is not step:
            self.alarm.set(self.tally.step.seconds)

    def kill(self, reason: str, frame: FrameType | None) -> BaseException:
        if not self.is_dead:
            step = self.tally.step
            self.events.stopping(frame)
            self.tally.killed(step, reason, [])
            self.is_dead = True
        return _Killed()

    def exit(self, status: int) -> NoReturn:
        raise self.kill("died", sys._getframe(1))

    def end(self) -> None:
        if not self.tally.over:
            raise self.kill("died", None)
