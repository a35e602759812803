"""Runs many jobs at once. The work is done by other processes, so threads are enough here."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from im_pytest.run.pool import Pool

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


def processors() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(
    work: Callable[[Task], Outcome], tasks: Iterable[Task], jobs: int, pool: Pool
) -> Iterator[Outcome]:
    """The outcomes in the order of the tasks. On Ctrl-C or an error, whatever is running is stopped."""
    pool.size = max(pool.size, 2 * jobs)
    with ThreadPoolExecutor(jobs) as threads:
        try:
            futures = deque(threads.submit(work, task) for task in tasks)
            while futures:
                # Windows cannot interrupt a wait that has no time limit.
                if wait([futures[0]], timeout=0.2).done:
                    yield futures.popleft().result()
        except BaseException:
            pool.close()
            threads.shutdown(cancel_futures=True)
            raise
