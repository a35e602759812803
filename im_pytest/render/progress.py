"""Says what a slow check is doing."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from im_pytest.render.text import printable

QUIET_SECONDS = 1.0


def when_slow(update: Callable[[str], None]) -> Callable[[str], None]:
    """A watcher that passes on what is being checked, after the first second and at most twice a second."""
    start = time.monotonic()
    next_time = start + QUIET_SECONDS

    def watch(subject: str) -> None:
        nonlocal next_time
        if (now := time.monotonic()) >= next_time:
            next_time = now + 0.5
            update(printable(f"Checking {subject or 'the code'} ... {now - start:.0f} s"))

    return watch


@contextmanager
def status_line() -> Iterator[Callable[[str], None]]:
    """One line of a terminal that is rewritten, and wiped at the end. Nothing goes to a file or pipe."""
    width = 0

    def update(text: str) -> None:
        nonlocal width
        if sys.stderr.isatty():
            print(f"\r{text[:78].ljust(width)}\r", end="", file=sys.stderr, flush=True)
            width = len(text[:78])

    try:
        yield update
    finally:
        if width:
            update("")
