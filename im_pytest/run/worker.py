"""A standby starts pytest for one project and pauses inside a hook. Workers finish that run.

Each worker is forked from the standby there. Where that cannot be, the standby is itself the one worker.
"""

import gc

gc.disable()  # importing pytest and collecting tests make many objects and little garbage

import faulthandler
import importlib
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from importlib.util import find_spec
from types import FrameType
from typing import NoReturn

from im_pytest.job import Job, Sandbox, Send
from im_pytest.plugin.code import FreshFinder
from im_pytest.plugin.events import Events
from im_pytest.plugin.launch import run_pytest
from im_pytest.plugin.loading import prepare
from im_pytest.projects import is_installed
from im_pytest.report import Blame, Failure
from im_pytest.run.helper import Channel, leave, real_exit, serve_forks, silence
from im_pytest.run.pages import copy_shared_pages
from im_pytest.run.setup import Setup, Use, read_text, settings_for

if sys.platform == "win32":
    from im_pytest.run.windows import Tripwire


def spawned() -> NoReturn:
    channel = Channel(os.dup(0), os.dup(1))
    silence()
    Standby(channel, has_signals=False).serve()


def _collect_garbage_from_now_on() -> None:
    gc.freeze()
    gc.enable()


class Standby:
    def __init__(self, channel: Channel, has_signals: bool) -> None:
        self.channel = channel
        self.has_signals = has_signals
        self.modules = set(sys.modules)
        self.setup: Setup
        self.use: Use
        self.setup, self.use = channel.receive()
        self.events = Events(self.next_job, self.setup.before_conftest)
        self.events.on_finish = leave
        self.events.before_code = _collect_garbage_from_now_on
        self.events.rehearsal = self.setup.rehearsal
        self.forked = 0

    def serve(self) -> NoReturn:
        try:
            os.environ.clear()
            os.environ.update(self.setup.environment, IM_PYTEST_WORKER="1", MPLBACKEND="agg")
            if sys.platform == "darwin" and self.has_signals:
                # With no proxy variable at all, urllib asks the system's settings, which can crash a fork.
                os.environ.setdefault("no_proxy", os.environ.get("NO_PROXY") or "localhost")
            sys.path[:] = self.setup.path
            importlib.invalidate_caches()
            os.chdir(self.setup.folder)
            if self.setup.sandbox:
                self.confine(self.setup.sandbox)
            self.import_libraries()
            FreshFinder().install()  # for a plugin that the project's settings name
            self.leave_if_outdated()  # before as well as after, since an edit can be undone
            run_pytest(self.setup.args, self.events, lambda *event: self.channel.send(*event))
        finally:
            leave()

    def confine(self, sandbox: Sandbox) -> None:
        """Before pytest reads the scratch folder, and before any library of a student's choosing."""
        sys.dont_write_bytecode, tempfile.tempdir = True, None
        self.or_refuse(importlib.import_module("im_pytest.contain").confine, sandbox)

    def or_refuse(self, guard: Callable[[Sandbox], object], sandbox: Sandbox) -> None:
        try:
            guard(sandbox)
        except OSError as error:
            failure = Failure(f"The code could not be contained, so it was not run: {error}", Blame.SETUP)
            self.channel.send("problem", asdict(failure), "", [])
            leave()

    def import_libraries(self) -> None:
        for name in self.setup.libraries:
            with suppress(Exception, SystemExit):  # the worker meets the same error, at the student's line
                spec = find_spec(name.partition(".")[0])
                if spec and spec.origin and is_installed(spec.origin):
                    importlib.import_module(name)

    def new_files(self) -> list[str]:
        """Of the modules that were imported for this project."""
        files = [getattr(sys.modules[name], "__file__", None) for name in sys.modules.keys() - self.modules]
        return [file for file in files if isinstance(file, str)]

    def may_wait(self) -> bool:
        """Not with a plugin or module that someone may edit in the meantime."""
        watched = dict(self.setup.collected)  # an edit to these makes it another setup
        return all(is_installed(file) or file in watched for file in self.new_files())

    def may_fork(self) -> bool:
        if threading.active_count() > 1:  # a fork would leave them behind
            return False
        # On macOS, a compiled library may have used a system framework, which would crash in a fork.
        return sys.platform != "darwin" or not any(
            file.endswith(".so") and "-packages" in file for file in self.new_files()
        )

    def get_ready(self) -> None:
        self.forked += 1
        setup, at_leisure = self.setup, self.forked == 2 or self.use.is_spare
        prepare(setup.project, setup.tests, setup.hidden, setup.pytest_explains, at_leisure)
        if at_leisure:
            for name in (
                "im_pytest.explain.failures",
                "im_pytest.explain.stops",
                "im_pytest.plugin.shared_data",
                "im_pytest.plugin.cell",
                "ctypes",
            ):
                importlib.import_module(name)

    def leave_if_outdated(self) -> None:
        read = (*self.setup.settings, *self.setup.collected)
        if self.use.is_spare and (
            settings_for(self.setup.tests) != self.setup.settings
            or any(read_text(file) != text for file, text in read)
        ):
            leave()  # pytest would read, or has read, other files than the setup describes

    def next_job(self) -> tuple[Job, Send]:
        self.leave_if_outdated()
        may_wait = self.setup.sandbox is not None and self.setup.rehearsal is not None or self.may_wait()
        if sys.platform != "win32" and self.use.again and may_wait and self.has_signals and self.may_fork():
            self.channel.send("ready", True, may_wait)
            self.channel = serve_forks(self.channel.outgoing, [signal.SIGKILL], self.get_ready)
            if numpy_random := sys.modules.get("numpy.random"):
                numpy_random.seed()  # or every run would draw the same numbers
        else:
            self.get_ready()
        self.channel.send("ready", False, may_wait)
        if self.forked > 1 and self.use.has_idle_time:
            copy_shared_pages(until_readable=self.channel.outgoing)
        if sys.platform == "win32":
            os.chdir(sys.base_prefix)  # or the project's folder could not be renamed while this waits
        job: Job = self.channel.receive()
        for entry in [entry for entry in sys.path_importer_cache if not is_installed(entry + os.sep)]:
            del sys.path_importer_cache[entry]
        os.chdir(job.project.folder)  # it may have been made anew since the standby started
        if job.sandbox:
            self.or_refuse(importlib.import_module("im_pytest.contain").seal, job.sandbox)
        self.watch_for_the_end()
        return job, self.channel.send

    def watch_for_the_end(self) -> None:
        """Arrange to say where the code is if it is stopped, crashes or calls os._exit()."""

        def stop(frame: FrameType | None, status: int = 0) -> NoReturn:
            if os.getpid() != self.channel.pid:
                real_exit(status)
            gc.disable()  # going through a list that has grown without end would use up the time for this
            try:
                self.events.stopping(frame)
            finally:
                leave()

        def listen() -> None:
            self.channel.receive()
            if sys.platform == "win32":
                tripwire.disarm()
            faulthandler.dump_traceback(self.channel.outgoing)  # in case there is no time for the rest
            sys.setswitchinterval(1e-5)  # or the code's loop would leave this thread too few turns
            stop(sys._current_frames().get(threading.main_thread().ident or 0))

        os._exit = lambda status: stop(sys._getframe(1), status)
        on_windows = sys.platform == "win32"  # where the abort comes on another thread than the code's
        self.events.on_collection = lambda: faulthandler.enable(self.channel.outgoing, all_threads=on_windows)
        if sys.platform == "win32":
            tripwire = Tripwire(os.getpid())
            tripwire.arm()
        if sys.platform != "win32" and self.has_signals:
            signal.signal(signal.SIGUSR1, lambda _, frame: stop(frame))
            # A loop inside C code never reaches the handler above, but this one runs anyway.
            faulthandler.register(signal.SIGUSR1, self.channel.outgoing, all_threads=False, chain=True)
        else:
            threading.Thread(target=listen, daemon=True).start()
