"""Follows a worker through a job, kills it when it passes a limit, and goes on in a new one."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from im_pytest.job import TICK_SECONDS, Job
from im_pytest.report import Blame, Failure, Report
from im_pytest.run.pool import CannotStart, Pool
from im_pytest.run.processes import Process, has_processes
from im_pytest.run.setup import setup_for
from im_pytest.run.tally import Step, Tally

if TYPE_CHECKING:
    from im_pytest.run.clock import Clock

Watcher = Callable[[str], None]  # told, many times a second, what a slow check is doing


def run(
    job: Job, pool: Pool, watcher: Watcher | None = None, findings: dict[str, Any] | None = None
) -> Report:
    """On Ctrl-C it returns what there is, marked as interrupted."""
    tally = Tally(job, findings)
    try:
        setup = setup_for(job)
        if not has_processes() or (job.cell and isinstance(job.cell.namespace, dict)):
            from im_pytest.run.in_process import run_here

            run_here(job, setup, tally)
        while not tally.over:
            with pool.worker(setup, lambda: watcher("") if watcher else None) as worker:
                worker.send(tally.job._replace(done=tally.done))
                _Attempt(worker, tally, pool, watcher).follow()
    except CannotStart as refusal:
        for event in refusal.args:
            tally.handle(event)
        tally.report.problem = tally.report.problem or Failure(
            "The Python process that runs the tests did not start.",
            Blame.SETUP,
            notes=["Try running pytest itself in this folder: it may say why."],
        )
    except KeyboardInterrupt:
        tally.report.interrupted = True
    return tally.close()


class _Attempt:
    """One process's share of a job."""

    def __init__(self, worker: Process, tally: Tally, pool: Pool, watcher: Watcher | None) -> None:
        self.worker = worker
        self.tally = tally
        self.pool = pool
        self.watcher = watcher
        self.clock: Clock | None = None
        self.timed: Step | None = None

    def follow(self) -> None:
        tally = self.tally
        tally.begin_process()
        reason = None
        next_tick = time.monotonic() + TICK_SECONDS
        try:
            while not (tally.over or reason):
                if event := self.worker.receive(next_tick - time.monotonic()):
                    tally.handle(event)
                else:
                    reason = self.tick()
                    next_tick = time.monotonic() + TICK_SECONDS
        except (
            EOFError,
            LookupError,
            TypeError,
            ValueError,
        ):  # gone, or its code wrote nonsense to the channel
            reason = "died"
        if reason and not tally.over:
            self.stop(reason)

    def tick(self) -> str | None:
        """Why the worker must be stopped, if it must."""
        if self.pool.closed:
            raise KeyboardInterrupt
        if self.clock is None:
            from im_pytest.run.clock import Clock  # psutil is slow to import, and most checks end before this

            self.clock = Clock(self.worker.pid)
        step = self.tally.step
        seconds, reason = self.clock.tick(fresh=step is not self.timed)
        self.timed = step
        step.used += seconds
        if self.watcher:
            self.watcher(step.test.function if step.test else "")
        if reason == "died":
            while event := self.worker.receive(TICK_SECONDS):  # all that it said still counts
                self.tally.handle(event)
        return reason or ("time" if 0 < step.seconds < step.used else None)

    def stop(self, reason: str) -> None:
        step = self.tally.step
        if reason != "died":
            self.worker.ask_to_stop()
            deadline = time.monotonic() + self.worker.last_words_seconds
            try:
                while event := self.worker.receive(deadline - time.monotonic()):
                    if event[0] == "stopping":
                        self.tally.handle(event)
                    if event[0] != "print":  # that, or it has moved on and its place no longer applies
                        break
            except (EOFError, LookupError, TypeError, ValueError):
                pass
        self.tally.killed(step, reason, list(self.worker.dump))
