"""A time limit for code that runs in this very process, where nothing can be killed.

It stops Python loops, also those that swallow every exception, and sleeps. It cannot stop a loop in C.
"""

import signal
import sys
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from io import FileIO  # not open(), which a test may replace
from math import inf
from opcode import opname
from time import monotonic
from types import FrameType
from typing import Any, Self

import pytest

from im_pytest.projects import is_installed

GRACE_SECONDS = 0.2  # for `finally` and `with` blocks to tidy up after the first exception


def _fair_time() -> float:
    """The wall clock, less the time this thread has waited for a processor, where the system tells."""
    with suppress(OSError, ValueError, IndexError), FileIO("/proc/thread-self/schedstat") as stats:
        return monotonic() - int(stats.read().split()[1]) / 1e9
    return monotonic()


def _is_at_end_of_loop(frame: FrameType) -> bool:
    names = (opname[byte] for byte in frame.f_code.co_code[frame.f_lasti :: 2])
    return "JUMP_BACKWARD" in next(name for name in names if name != "EXTENDED_ARG")


class Alarm:
    """Raises what `ring` returns when the time is up. Code that goes on regardless gets it at every step.

    with Alarm(lambda frame: TimeoutError()) as alarm:
        alarm.set(5)
    """

    def __init__(self, ring: Callable[[FrameType], BaseException]) -> None:
        self.ring = ring
        self.thread = threading.current_thread()
        self.has_threads = sys.platform not in ("emscripten", "wasi")
        self.has_signal = (
            self.has_threads and hasattr(signal, "setitimer") and self.thread is threading.main_thread()
        )
        self.due = inf  # in fair time
        self.look_at = inf  # by the wall clock, which is cheaper to read
        self.error: BaseException | None = None
        self.is_looking = False
        self.stuck_in: set[str] = set()  # files whose code has ignored the error
        self.callers: set[FrameType] = set()
        self.until_exit = ExitStack()
        self.until_next_look = ExitStack()

    def __enter__(self) -> Self:
        self.callers = set(self._stack(sys._getframe()))
        undo = self.until_exit
        if sys.platform != "win32" and self.has_signal:
            undo.callback(signal.setitimer, signal.ITIMER_REAL, *signal.setitimer(signal.ITIMER_REAL, 0))
            handler = signal.signal(signal.SIGALRM, lambda _, frame: self._look(frame))
            undo.callback(signal.signal, signal.SIGALRM, handler or signal.SIG_DFL)
        else:
            patch = undo.enter_context(pytest.MonkeyPatch.context())
            patch.setattr(time, "sleep", partial(self._sleep, time.sleep))
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        __tracebackhide__ = True
        error = self.error
        self.set(0)
        self.until_exit.close()
        self.callers.clear()
        if error and kind is None:  # swallowing it does not put the code back in time
            raise error

    def set(self, seconds: float) -> None:
        """From now. Zero means no limit."""
        self.due = _fair_time() + seconds if seconds else inf
        self.error, self.stuck_in = None, set()
        self._look_in(seconds or inf)

    def _look_in(self, seconds: float) -> None:
        """Watching the code's steps slows it, so that starts as late as the system allows."""
        self.look_at = inf
        undo = self.until_next_look
        undo.close()
        if seconds == inf:
            return
        look_at = monotonic() + seconds
        if self.stuck_in or not self.has_threads:
            undo.enter_context(self._watcher())()
        elif not self.has_signal:
            timer = threading.Timer(seconds, undo.enter_context(self._watcher()))
            timer.daemon = True
            timer.start()
            undo.callback(timer.join)
            undo.callback(timer.cancel)
        if sys.platform != "win32" and self.has_signal:
            undo.callback(signal.setitimer, signal.ITIMER_REAL, 0)
            signal.setitimer(signal.ITIMER_REAL, seconds, 0.01)  # again, if the handler finds the stack full
        else:
            self.look_at = look_at

    def _look(self, frame: FrameType | None) -> None:
        __tracebackhide__ = True
        if self.is_looking:
            return
        limit = sys.getrecursionlimit()
        sys.setrecursionlimit(limit + 200)  # the code may have used up the stack
        self.is_looking = True
        try:
            error = self._ring_if_due(frame)
        finally:
            self.is_looking = False
            sys.setrecursionlimit(limit)
        if error:
            raise error.with_traceback(None)

    def _ring_if_due(self, frame: FrameType | None) -> BaseException | None:
        files = {level.f_code.co_filename for level in self._stack(frame)}
        own_files = {file for file in files if not is_installed(file)}
        left = self.due - _fair_time()
        if left > 0 or not (frame and own_files):  # with none, it is pytest's own bookkeeping that runs
            self.stuck_in = set()
            self._look_in(left if left > 0 else GRACE_SECONDS)
            return None
        if self.error is None:
            self.error = self.ring(frame)
        else:
            self.stuck_in |= own_files
        self._look_in(GRACE_SECONDS)
        return self.error

    def _step(self, frame: FrameType) -> None:
        __tracebackhide__ = True
        if threading.get_ident() != self.thread.ident or frame.f_code.co_filename == __file__:
            return
        if self.error and frame.f_code.co_filename in self.stuck_in:
            raise self.error.with_traceback(None)
        if monotonic() > self.look_at:
            self._look(frame)

    def _sleep(self, sleep: Callable[[float], None], seconds: float) -> None:
        __tracebackhide__ = True
        while threading.get_ident() == self.thread.ident and seconds > max(self.look_at - monotonic(), 0):
            sleep(nap := max(self.look_at - monotonic(), 0))
            seconds -= nap
            self._look(sys._getframe(1))
        sleep(seconds)

    def _stack(self, frame: FrameType | None) -> Iterator[FrameType]:
        """From `frame` out to the `with` statement."""
        while frame and frame not in self.callers:
            yield frame
            frame = frame.f_back

    if sys.version_info >= (3, 12):

        @contextmanager
        def _watcher(self) -> Iterator[Callable[[], None]]:
            """Gives a function, for any thread to call, that starts the calls of `_step`."""
            unread = 0

            def on_step(code: object, offset: int, target: int = 0) -> None:
                __tracebackhide__ = True
                nonlocal unread
                if unread:
                    unread -= 1
                else:
                    # In a browser this runs all the time, and the clock is slow to read.
                    unread = 0 if self.has_threads or self.stuck_in else 30
                    self._step(sys._getframe(1))

            monitoring = sys.monitoring
            steps = monitoring.events.JUMP, monitoring.events.PY_START
            # From the top: the low numbers are meant for debuggers, coverage and profilers.
            tool = next(tool for tool in reversed(range(5)) if monitoring.get_tool(tool) is None)
            monitoring.use_tool_id(tool, "im-pytest")
            for event in steps:
                monitoring.register_callback(tool, event, on_step)
            try:
                yield partial(monitoring.set_events, tool, sum(steps))
            finally:
                monitoring.set_events(tool, 0)
                for event in steps:
                    monitoring.register_callback(tool, event, None)
                monitoring.free_tool_id(tool)

    else:

        @contextmanager
        def _watcher(self) -> Iterator[Callable[[], None]]:
            """The same by tracing, which only the thread itself can switch on. It idles until `start`."""
            is_started = False

            def on_call(frame: FrameType, event: str, _: object) -> None:
                __tracebackhide__ = True
                if is_started and frame.f_code.co_filename != __file__:
                    frame.f_trace, frame.f_trace_opcodes = on_step, True
                    on_step(frame, event, None)

            def on_step(frame: FrameType, event: str, _: object) -> None:
                __tracebackhide__ = True
                try:
                    # Not lines: `while True: pass` reports none, and an error at one can skip an __exit__.
                    if event == "call" or (event == "opcode" and _is_at_end_of_loop(frame)):
                        self._step(frame)
                except BaseException:
                    # Python will now stop tracing, and then drop f_trace. That is our chance to resume.
                    frame.f_trace = partial(on_step)
                    weakref.finalize(frame.f_trace, resume, frame, sys.gettrace())
                    raise

            def resume(frame: FrameType, tracer: Any) -> None:
                frame.f_trace = on_step
                sys.settrace(tracer)

            def start() -> None:
                nonlocal is_started
                is_started = True
                for frame in self._stack(sys._current_frames().get(self.thread.ident or 0)):
                    if frame.f_code.co_filename != __file__:
                        frame.f_trace, frame.f_trace_opcodes = on_step, True

            before = sys.gettrace()
            sys.settrace(on_call)
            try:
                yield start
            finally:
                sys.settrace(before)
