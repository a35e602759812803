"""A time limit for code that runs in this very process, where nothing can be killed.

It stops Python loops, also those that swallow every exception, and sleeps. It cannot stop a loop in C.
"""

import signal
import sys
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from types import CodeType, FrameType
from typing import Any, Self

import pytest

from im_pytest.projects import is_installed

_MONITORING_TOOL = 4  # not one of those reserved for debuggers, coverage and profilers


def _fair_time() -> float:
    """The wall clock, less the time this thread has waited for a processor, where the system tells."""
    with suppress(OSError, ValueError, IndexError), open("/proc/thread-self/schedstat", "rb") as stats:
        return time.monotonic() - int(stats.read().split()[1]) / 1e9
    return time.monotonic()


class Alarm:
    """When the time is up, raises what `ring` returns, and again at every step that the code then takes."""

    def __init__(self, ring: Callable[[FrameType], BaseException]) -> None:
        self.ring = ring
        self.thread = threading.get_ident()
        self.has_timer = hasattr(signal, "setitimer") and sys.platform != "emscripten"
        self.has_timer &= threading.current_thread() is threading.main_thread()
        self.due = self.look_at = float("inf")
        self.error: BaseException | None = None
        self.is_watching = False
        self.undo = ExitStack()

    def __enter__(self) -> Self:
        if self.has_timer:
            self.undo.callback(signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, self._on_timer))
        else:  # slower: the code itself has to look at the clock
            self._watch(None)
            self.undo.enter_context(pytest.MonkeyPatch.context()).setattr(
                time, "sleep", partial(self._sleep, time.sleep)
            )
        return self

    def __exit__(self, *_: object) -> None:
        self.set(0)
        self.is_watching = False
        self.undo.close()

    def set(self, seconds: float) -> None:
        """From now. Zero means no limit."""
        self.error = None
        self.due = _fair_time() + seconds if seconds else float("inf")
        self._look_again(seconds)

    def _look_again(self, seconds: float) -> None:
        self.look_at = time.monotonic() + seconds if seconds else float("inf")
        if self.has_timer:
            signal.setitimer(signal.ITIMER_REAL, seconds)

    def _check(self, frame: FrameType) -> None:
        __tracebackhide__ = True
        if self.error is None:
            if (left := self.due - _fair_time()) > 0:
                self._look_again(left if left < float("inf") else 0)
                return
            self.look_at = float("inf")  # ring() may run the student's __repr__
            self.error = self.ring(frame)
            self.look_at = 0
            self._watch(frame)
        raise self.error.with_traceback(None)

    def _on_timer(self, _: int, frame: FrameType | None) -> None:
        __tracebackhide__ = True
        self._check(frame or sys._getframe())

    def _sleep(self, sleep: Callable[[float], None], seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            sleep(min(left, 0.05))
            self._step(sys._getframe(1))

    def _step(self, frame: FrameType) -> None:
        __tracebackhide__ = True
        if time.monotonic() > self.look_at and threading.get_ident() == self.thread:
            self._check(frame)

    def _watch(self, frame: FrameType | None) -> None:
        if self.is_watching:
            return
        self.is_watching = True
        if sys.version_info >= (3, 12):
            self._monitor()
        else:
            self.undo.callback(sys.settrace, sys.gettrace())
            while frame:
                self._trace(frame)
                frame = frame.f_back
            sys.settrace(self._trace)

    def _monitor(self) -> None:
        monitoring = sys.monitoring  # type: ignore[attr-defined, unused-ignore]

        def on_event(code: CodeType, *_: int) -> Any:
            __tracebackhide__ = True
            if time.monotonic() > self.look_at and not is_installed(code.co_filename):
                self._step(sys._getframe(1))

        monitoring.use_tool_id(_MONITORING_TOOL, "im-pytest")
        self.undo.callback(monitoring.free_tool_id, _MONITORING_TOOL)
        self.undo.callback(monitoring.set_events, _MONITORING_TOOL, 0)
        for event in (monitoring.events.JUMP, monitoring.events.PY_START):
            monitoring.register_callback(_MONITORING_TOOL, event, on_event)
        monitoring.set_events(_MONITORING_TOOL, monitoring.events.JUMP | monitoring.events.PY_START)

    def _trace(self, frame: FrameType, *_: object) -> None:
        if is_installed(frame.f_code.co_filename):
            return
        # When this function raises, Python 3.11 drops it and stops tracing. So its end starts the next.
        frame.f_trace = on_line = partial(self._on_line)
        weakref.finalize(on_line, self._trace_again).atexit = False

    def _on_line(self, frame: FrameType, event: str, _: object) -> None:
        __tracebackhide__ = True
        if event == "line":
            self._step(frame)

    def _trace_again(self) -> None:
        if self.is_watching and self.error is not None and sys.gettrace() is None:
            frame: FrameType | None = sys._getframe()
            while frame:
                if frame.f_trace is None:
                    self._trace(frame)
                frame = frame.f_back
            sys.settrace(self._trace)
