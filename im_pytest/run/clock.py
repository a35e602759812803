"""Measures a worker's time so that a busy machine fails no one, and code that only waits is still stopped."""

import sys
import time
from typing import Literal

import psutil

from im_pytest.job import MEMORY_BYTES, TICK_SECONDS

Reason = Literal["time", "memory", "died"]


class Clock:
    """Counts CPU time while the process wants to run, and wall time while it sleeps."""

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self.process: psutil.Process | None = None
        self.cpu = 0.0
        self.wall = time.monotonic()

    def tick(self, fresh: bool) -> tuple[float, Reason | None]:
        """The seconds to count since the last tick (none if `fresh`), and what is wrong with the process."""
        try:
            self.process = self.process or psutil.Process(self.pid)
            with self.process.oneshot():
                status, times, memory = (
                    self.process.status(),
                    self.process.cpu_times(),
                    self.process.memory_info(),
                )
        except psutil.Error:
            return 0, "died"
        if status == psutil.STATUS_ZOMBIE:
            return 0, "died"
        cpu, now = times.user + times.system, time.monotonic()
        used, passed = cpu - self.cpu, now - self.wall
        self.cpu, self.wall = cpu, now
        reason: Reason | None = "memory" if memory.rss > MEMORY_BYTES else None
        if fresh:
            return 0, reason
        if sys.platform == "win32":
            # Windows calls every process running, so on a full machine a sleep looks like waiting for a turn.
            return max(
                min(used, passed), min(passed, 2 * TICK_SECONDS) * (0.1 if psutil.cpu_percent() > 95 else 1)
            ), reason
        if status == psutil.STATUS_RUNNING:
            return min(used, passed + 0.02), reason  # CPU time comes in steps of 0.01 s
        return min(passed, 2 * TICK_SECONDS), reason  # after a long gap, it is the machine that slept
