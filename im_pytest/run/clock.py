"""Measures a worker's time so that a busy machine fails no one, and code that only waits is still stopped."""

import sys
import time
from collections.abc import Callable
from typing import Literal

import psutil

from im_pytest.job import MEMORY_BYTES, TICK_SECONDS

Reason = Literal["time", "memory", "died"]

TELLS_SLEEP = sys.platform not in ("win32", "darwin")  # those two call a sleeping process running
FULL_PERCENT = 90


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
            if self.process is None:
                self.process = psutil.Process(self.pid)
                self.read_cpu = _cpu_timer(self.process)
            with self.process.oneshot():
                # On Windows the status says nothing, and costs a list of all processes.
                status = psutil.STATUS_RUNNING if sys.platform == "win32" else self.process.status()
                cpu, memory = self.read_cpu(), self.process.memory_info()
        except psutil.Error:
            return 0, "died"
        if status == psutil.STATUS_ZOMBIE:
            return 0, "died"
        now = time.monotonic()
        used, passed = cpu - self.cpu, now - self.wall
        self.cpu, self.wall = cpu, now
        working = min(used, passed + 0.02)  # CPU time comes in steps of up to 0.016 s
        waiting = min(passed, 2 * TICK_SECONDS)  # after a long gap, it is the machine that slept
        if TELLS_SLEEP:
            seconds = working if status == psutil.STATUS_RUNNING else waiting
        else:
            # With a processor free it is not waiting for a turn. With none it may be, so little is counted.
            seconds = max(working, waiting / 10 if psutil.cpu_percent() > FULL_PERCENT else waiting)
        return 0 if fresh else seconds, "memory" if memory.rss > MEMORY_BYTES else None


def _cpu_timer(process: psutil.Process) -> Callable[[], float]:
    if sys.platform == "win32":
        from im_pytest.run.windows import thread_timer

        # The main thread's, which has done the most. Wine, where this is tested, cannot time a whole process.
        threads = sorted(process.threads(), key=lambda thread: thread.user_time)
        return thread_timer(threads[-1].id if threads else 0)
    return lambda: sum(process.cpu_times()[:2])
