"""The other side of the process boundary.

With fork: the *helper* imports pytest; a *standby* forked from it starts pytest for one project and
pauses inside a hook; each *worker* is forked from the standby there and finishes that run.
Without fork, one process is all three.
"""

import gc

gc.disable()  # importing pytest makes many objects and no garbage

import faulthandler
import importlib
import json
import os
import pickle
import signal
import socket
import sys
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from types import FrameType
from typing import NoReturn

from im_pytest.job import Job, Send
from im_pytest.plugin.events import Events
from im_pytest.plugin.launch import run_pytest
from im_pytest.plugin.loading import prepare
from im_pytest.projects import is_installed
from im_pytest.run.setup import Setup

_exit = os._exit


class Channel:
    def __init__(self, incoming: int, outgoing: int) -> None:
        self.incoming = open(incoming, "rb", closefd=False)  # noqa: SIM115
        self.outgoing = outgoing
        self.pid = os.getpid()
        self.send("hello", self.pid)

    def send(self, *event: object) -> None:
        if os.getpid() != self.pid:  # a process that the student's code forked
            return
        # On a line of its own, whatever faulthandler has written.
        data = memoryview(f"\n{json.dumps(event, default=str)}\n".encode())
        try:
            while data:
                data = data[os.write(self.outgoing, data) :]
        except OSError:
            _leave()

    def receive(self) -> object:
        try:
            return pickle.load(self.incoming)
        except (EOFError, OSError):
            _leave()


def _leave() -> NoReturn:
    """At once: the student's threads, children and atexit functions get no chance to hold it up."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(os.getpid(), signal.SIGKILL)
    _exit(0)


def _silence() -> None:
    void = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(void, descriptor)
    os.close(void)


def _serve_forks(descriptor: int, last_word: int, before_each: Callable[[], None] = lambda: None) -> Channel:
    """Fork whenever the supervisor sends a socket for the child. Returns only in a child."""
    children: set[int] = set()

    def end_all(*_: object) -> NoReturn:
        for child in children:
            with suppress(OSError):
                os.killpg(child, last_word)
        _exit(0)

    signal.signal(signal.SIGTERM, end_all)
    with socket.socket(fileno=descriptor) as control, suppress(ConnectionError):
        while descriptors := socket.recv_fds(control, 1, 1)[1]:
            before_each()
            gc.freeze()  # or the child's first collection would copy every page
            with warnings.catch_warnings(action="ignore"):
                pid = os.fork()
            if not pid:
                os.setsid()
                signal.signal(signal.SIGTERM, signal.SIG_DFL)
                os.set_inheritable(descriptors[0], False)
                return Channel(descriptors[0], descriptors[0])
            os.close(descriptors[0])
            children = {pid} | {child for child in children if not os.waitpid(child, os.WNOHANG)[0]}
    end_all()  # the supervisor is done, or dead


def helper(descriptor: int | None = None) -> NoReturn:
    descriptor = os.dup(0) if descriptor is None else descriptor
    _silence()
    # SIGTERM, so that each standby can kill its workers first.
    Standby(_serve_forks(descriptor, signal.SIGTERM), forks=True).serve()


def spawned() -> NoReturn:
    channel = Channel(os.dup(0), os.dup(1))
    _silence()
    Standby(channel, forks=False).serve()


class Standby:
    def __init__(self, channel: Channel, forks: bool) -> None:
        self.channel = channel
        self.has_signals = forks
        self.modules = set(sys.modules)
        setup = channel.receive()
        assert isinstance(setup, Setup)
        self.setup = setup
        self.events = Events(self.next_job, setup.before_conftest)
        self.events.on_finish = _leave
        self.forked = 0

    def serve(self) -> NoReturn:
        try:
            os.environ.clear()
            os.environ.update(self.setup.environment, IM_PYTEST_WORKER="1", MPLBACKEND="agg")
            sys.path[:] = self.setup.path
            importlib.invalidate_caches()
            os.chdir(self.setup.folder)
            self.import_libraries()
            run_pytest(self.setup.args, self.events, lambda *event: self.channel.send(*event))
        finally:
            _leave()

    def import_libraries(self) -> None:
        for name in self.setup.libraries:
            with suppress(Exception, SystemExit):  # the worker meets the same error, at the student's line
                spec = find_spec(name.partition(".")[0])
                if spec and spec.origin and is_installed(spec.origin):
                    importlib.import_module(name)

    def can_be_copied(self) -> bool:
        """Not with threads, which a fork leaves behind, nor with a plugin or module that someone may edit."""
        files = [getattr(sys.modules[name], "__file__", None) for name in sys.modules.keys() - self.modules]
        editable = any(isinstance(file, str) and not is_installed(file) for file in files)
        return self.has_signals and threading.active_count() == 1 and not editable

    def get_ready(self) -> None:
        prepare(self.setup.project, self.setup.tests, self.setup.pytest_explains)
        self.forked += 1
        if self.forked == 2:  # worth it only for a standby that is used again
            for name in ("im_pytest.explain.failures", "im_pytest.plugin.shared_data", "pdb"):
                importlib.import_module(name)

    def next_job(self) -> tuple[Job, Send]:
        if self.can_be_copied():
            self.channel.send("ready", True)
            self.channel = _serve_forks(self.channel.outgoing, signal.SIGKILL, self.get_ready)
            if numpy_random := sys.modules.get("numpy.random"):
                numpy_random.seed()  # or every run would draw the same numbers
        else:
            self.forked = 1
            self.get_ready()
        self.channel.send("ready", False)
        job = self.channel.receive()
        assert isinstance(job, Job)
        for entry in [entry for entry in sys.path_importer_cache if not is_installed(entry + os.sep)]:
            del sys.path_importer_cache[entry]
        gc.freeze()
        gc.enable()
        self.watch_for_the_end()
        return job, self.channel.send

    def watch_for_the_end(self) -> None:
        """Arrange to say where the code is if it is stopped, crashes or calls os._exit()."""

        def stop(frame: FrameType | None, status: int = 0) -> NoReturn:
            if os.getpid() != self.channel.pid:
                _exit(status)
            try:
                self.events.stopping(frame)
            finally:
                _leave()

        def listen() -> None:
            self.channel.receive()
            stop(sys._current_frames().get(threading.main_thread().ident or 0))

        os._exit = lambda status: stop(sys._getframe(1), status)
        self.events.on_collection = lambda: faulthandler.enable(self.channel.outgoing, all_threads=False)
        if self.has_signals:
            signal.signal(signal.SIGUSR1, lambda _, frame: stop(frame))
            # A loop inside C code never reaches the handler above, but this one runs anyway.
            faulthandler.register(signal.SIGUSR1, self.channel.outgoing, all_threads=False, chain=True)
        else:
            threading.Thread(target=listen, daemon=True).start()
