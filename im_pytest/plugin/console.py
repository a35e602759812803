"""The worker's stand-ins for a keyboard and a screen."""

import io
import sys
from collections.abc import Callable
from typing import Any, NoReturn

import pytest

from im_pytest.explain.signals import AskedForInput, HitBreakpoint
from im_pytest.job import OUTPUT_BYTES

_HALF = OUTPUT_BYTES // 2


def is_detached(stream: object) -> bool:
    """Scripts detach sys.stdout in order to change its encoding."""
    try:
        getattr(stream, "closed", None)
    except ValueError:
        return True
    return False


class Screen(io.BufferedIOBase):
    """Keeps the start and the end of what is printed. The start is passed on at once, to survive a kill."""

    def __init__(self, pass_on: Callable[[str], None]) -> None:
        self.pass_on = pass_on
        self.start = bytearray()
        self.end = bytearray()
        self.size = 0
        self._stream: io.TextIOWrapper[Any] | None = None

    @property
    def stream(self) -> "io.TextIOWrapper[Any]":
        if self._stream is None or is_detached(self._stream):
            self._stream = io.TextIOWrapper(self, "utf-8", "backslashreplace", "\n", line_buffering=True)
        return self._stream

    @property
    def name(self) -> str:
        return "<stdout>"

    def writable(self) -> bool:
        return True

    def close(self) -> None:
        """Student code may close sys.stdout, and the next test needs it."""

    def fileno(self) -> int:
        return 1

    def write(self, data: Any) -> int:
        room = max(_HALF - self.size, 0)
        self.size += len(data)
        if room:
            self.start += data[:room]
            self.pass_on(bytes(data[:room]).decode(errors="replace"))
        self.end += data[room:][-_HALF:]
        del self.end[:-_HALF]
        return len(data)

    def take(self) -> str:
        """What was printed since the last time."""
        self.stream.flush()
        left_out = self.size - len(self.start) - len(self.end)
        gap = f"\n... {left_out:,} bytes left out ...\n".encode() if left_out else b""
        kept = self.start + gap + self.end
        self.start, self.end, self.size = bytearray(), bytearray(), 0
        return kept.decode(errors="replace")


class NoKeyboard(io.TextIOBase):
    def read(self, size: int | None = -1) -> NoReturn:
        __tracebackhide__ = True
        raise AskedForInput("nobody can type during a check")

    def readline(self, size: int | None = -1) -> NoReturn:
        __tracebackhide__ = True
        self.read()

    def close(self) -> None:
        """exit() closes sys.stdin."""

    @property
    def buffer(self) -> "NoKeyboard":
        return self


def disable_debugger(patch: pytest.MonkeyPatch) -> None:
    def refuse(*args: object, **kwargs: object) -> NoReturn:
        __tracebackhide__ = True
        raise HitBreakpoint

    patch.setattr(sys, "breakpointhook", refuse)
    patch.setattr("pdb.set_trace", refuse)


class _Muted:
    """Stands in for pytest's terminal reporter, without its hooks."""

    def __init__(self, reporter: object) -> None:
        self._reporter = reporter

    def __getattr__(self, name: str) -> Any:
        return getattr(self._reporter, name)


def mute_terminal(config: pytest.Config) -> None:
    """Its progress line costs a tenth of each test. Other plugins still find something under its name."""
    if reporter := config.pluginmanager.get_plugin("terminalreporter"):
        config.pluginmanager.unregister(reporter)
        config.pluginmanager.register(_Muted(reporter), "terminalreporter")
