"""Keeps processes waiting, so that a check does not start with importing and configuring pytest."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from im_pytest.run.processes import Event, Forked, Process, can_fork, has_processes, spawn_helper
from im_pytest.run.setup import Setup, Use, clean_path

START_SECONDS = 120  # generous: a first import of a big library from a slow disk counts too


class CannotStart(Exception):
    """Holds the event that said why, if there was one."""


class Standby:
    """pytest, started for one setup, and the workers that will take its next jobs."""

    def __init__(self, pool: Pool, setup: Setup) -> None:
        self.pool = pool
        self.setup = setup
        self.original: Forked | None = None  # once it has said that it can be forked
        self.waiting: list[Process] = []
        self.may_wait = True

    def refill(self, number: int, ahead: bool = False) -> None:
        while len(self.waiting) < number:
            if self.original:
                self.waiting.append(self.original.fork())
            else:
                self.waiting.append(self.pool.new_process())
                self.waiting[-1].send((self.setup, Use(self.pool.reuses, self.pool.spares > 0, ahead)))

    def take(self, on_wait: Callable[[], None]) -> Process:
        self.refill(1)
        _, can_be_forked, self.may_wait = self._await_ready(self.waiting[0], on_wait)
        process = self.waiting.pop(0)
        if not can_be_forked:
            return process
        assert isinstance(process, Forked)
        self.close()
        self.original = process
        return self.take(on_wait)

    def _await_ready(self, process: Process, on_wait: Callable[[], None]) -> Event:
        deadline = time.monotonic() + START_SECONDS
        try:
            while time.monotonic() < deadline and not self.pool.closed:
                if event := process.receive(0.1):
                    if event[0] != "ready":
                        raise CannotStart(event)
                    # One that was killed while it waited has said this too, and then hung up.
                    if not process.is_gone():
                        return event
                    break
                on_wait()
        except EOFError:
            pass
        raise CannotStart

    def close(self) -> None:
        while self.waiting:
            self.waiting.pop().kill()
        if self.original:
            self.original.channel.close()
        self.original = None


class Pool:
    """Safe to share between threads: a standby serves one job at a time."""

    def __init__(
        self,
        helper: Forked | None = None,
        first: Process | None = None,
        environment: dict[str, str] | None = None,
    ) -> None:
        """`first` is a process that the helper has forked already."""
        self.size = 4  # standbys kept
        self._first = first
        self.environment = environment
        self.closed = False
        self.spares = 2  # workers kept waiting: with two, one is ready even when checks come back to back
        self.reuses = True  # whether a standby is likely to get a second job
        self._helper = helper
        self._idle: list[Standby] = []
        self._lock = threading.RLock()

    def warm_up(self) -> None:
        """Have pytest imported in the background, for a check that is yet to come."""
        with self._lock:
            if has_processes() and not self._idle:
                self._start_next()

    def _start_next(self) -> None:
        with self._lock:
            if self._first is None and not self.closed:
                self._first = self.new_process()

    def new_process(self) -> Process:
        with self._lock:
            first, self._first = self._first, None
            if first:
                return first
            if not can_fork():
                from im_pytest.run.spawned import Spawned

                return Spawned(clean_path(), self.environment)
            if self._helper is None or self._helper.is_gone():
                if self._helper:
                    self._helper.kill()
                self._helper = spawn_helper(clean_path(), self.environment)
            return self._helper.fork()

    @contextmanager
    def worker(self, setup: Setup, on_wait: Callable[[], None]) -> Iterator[Process]:
        """A fresh process that is ready for a job, and is killed afterwards."""
        with self._lock:
            standby = next((standby for standby in self._idle if standby.setup == setup), None)
            if standby:
                self._idle.remove(standby)
        was_waiting, standby = bool(standby), standby or Standby(self, setup)
        try:
            try:
                worker = standby.take(on_wait)
            except CannotStart:
                if not was_waiting:
                    raise
                standby.close()  # it may have been killed in the meantime
                worker = standby.take(on_wait)
            try:
                if setup.sandbox and not can_fork():
                    # No spare may read a scratch folder while other code runs there. It can import pytest.
                    self._start_next()
                yield worker
            finally:
                worker.kill()
                if setup.sandbox:
                    worker.wait_for_files()
        except BaseException:
            standby.close()
            raise
        self._put_back(standby)

    def _put_back(self, standby: Standby) -> None:
        with self._lock:
            if standby.may_wait and not self.closed:
                standby.refill(self.spares, ahead=True)
            if self.spares and not can_fork():
                self._start_next()  # for a check with another setup, as after a new import
            self.reuses = True
            self._idle.append(standby)
            while len(self._idle) > (0 if self.closed else self.size):
                self._idle.pop(0).close()

    def close(self) -> None:
        with self._lock:
            self.closed = True
            while self._idle:
                self._idle.pop().close()
            for process in filter(None, (self._first, self._helper)):
                process.kill()
