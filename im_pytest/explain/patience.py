"""Runs a __repr__, __str__ or __eq__ of the student's, which may raise anything or never return."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType
from typing import Any, TypeVar

from im_pytest.projects import is_installed

PATIENCE_SECONDS = 0.25

T = TypeVar("T")


class TooSlow(BaseException):
    pass


def _is_students(frame: FrameType | None) -> bool:
    """Whether the student's code is running, or a library on its behalf."""
    while frame and not frame.f_globals.get("__name__", "").startswith(("im_pytest.", "namedtuple_")):
        if not is_installed(frame.f_code.co_filename):
            return True
        frame = frame.f_back
    return False


@contextmanager
def patience() -> Iterator[None]:
    """Raises TooSlow inside the student's code. The supervisor's kill is the last resort."""
    deadline = time.monotonic() + PATIENCE_SECONDS

    def ring(_: int, frame: FrameType | None) -> None:
        if _is_students(frame):
            raise TooSlow

    def trace(frame: FrameType, event: str, _: object) -> Any:
        if not _is_students(frame):
            return None
        if time.monotonic() > deadline:
            raise TooSlow
        return trace

    with ExitStack() as undo:
        is_main = threading.current_thread() is threading.main_thread()
        if sys.platform != "win32" and sys.platform != "emscripten" and is_main:
            handler = signal.signal(signal.SIGALRM, ring)
            undo.callback(signal.signal, signal.SIGALRM, handler)
            timer = signal.setitimer(signal.ITIMER_REAL, PATIENCE_SECONDS, 0.05)
            undo.callback(signal.setitimer, signal.ITIMER_REAL, *timer)
        else:  # slower, and blind to a sleep
            undo.callback(sys.settrace, sys.gettrace())
            sys.settrace(trace)
        yield


def safely(attempt: Callable[[], T], otherwise: T) -> T:
    try:
        with patience():
            return attempt()
    except (Exception, SystemExit, TooSlow):
        return otherwise
