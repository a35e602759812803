"""The supervisor's handle on another process: pickles go in, lines of JSON come out.

Nothing that comes out is unpickled, since the student's code runs on the other side.
"""

from __future__ import annotations

import json
import os
import pickle
import signal
import socket
import sys
import time
from collections import deque
from contextlib import suppress
from typing import Any

Event = list[Any]

_LONGEST_EVENT = 64 << 20
_HANDOVER_SECONDS = 10
_EAGER_READS = 200


def has_processes() -> bool:
    return sys.platform not in ("emscripten", "wasi")


def can_fork() -> bool:
    return has_processes() and hasattr(os, "fork") and not os.environ.get("IM_PYTEST_NO_FORK")


def python_command(module: str, entry: str, path: list[str]) -> list[str]:
    start = f"import sys; sys.path[:] = sys.argv[1:]; from im_pytest.run.{module} import {entry}; {entry}()"
    package_home = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    return [sys.executable, "-c", start, *dict.fromkeys([*path, package_home])]


class Process:
    pid = 0  # known from its first event on
    last_words_seconds = 0.3  # how long to wait after asking it to stop

    def __init__(self) -> None:
        self.dump: deque[str] = deque(maxlen=300)  # what faulthandler wrote between the events
        self._lines: deque[bytes] = deque()
        self._partial = bytearray()
        self._reads = 0

    def receive(self, seconds: float) -> Event | None:
        """The next event, or None if there is none in time. Raises EOFError when the process is gone."""
        deadline = time.monotonic() + seconds
        while True:
            while self._lines:
                if event := self._parse(self._lines.popleft()):
                    return event
            self._reads += 1
            if self._reads > _EAGER_READS and not self._partial:
                time.sleep(0.002)  # in a long run, waking this process for every event slows the worker
            left = deadline - time.monotonic()
            data = self._read(left) if left > 0 else None
            if data is None:
                return None
            if not data or len(self._partial) > _LONGEST_EVENT:
                raise EOFError
            self._partial += data
            if b"\n" in data:
                *whole, self._partial = self._partial.split(b"\n")
                self._lines.extend(bytes(line) for line in whole if line)

    def _parse(self, line: bytes) -> Event | None:
        try:
            event = json.loads(line) if line.startswith(b'["') else None
        except ValueError:
            event = None
        if event is None:
            self.dump.append(line[:1000].decode("ascii", "replace"))
        elif event[0] == "hello":
            self.pid = self.pid or event[1]
            return None
        return event

    def send(self, message: object) -> None:
        with suppress(OSError):  # a dead process shows itself in receive()
            self._write(pickle.dumps(message))

    def _read(self, seconds: float) -> bytes | None:
        raise NotImplementedError

    def _write(self, data: bytes) -> None:
        raise NotImplementedError

    def is_gone(self) -> bool:
        """Only for a process that has nothing to say."""
        return self._read(0) == b""

    def ask_to_stop(self) -> None:
        """Have it say where it is before it is killed."""
        raise NotImplementedError

    def kill(self) -> None:
        """End it and its children."""
        raise NotImplementedError

    def wait_for_files(self) -> None:
        """After a kill: until what it had open can be removed. Only Windows needs that."""


class Forked(Process):
    """A process at the other end of a socket. It ends, with its children, when the socket is closed."""

    def __init__(self, channel: socket.socket) -> None:
        super().__init__()
        self.channel = channel
        self.far_end: socket.socket | None = None
        self.born = time.monotonic()

    def fork(self) -> Forked:
        """Ask for a copy of it, without waiting."""
        ours, theirs = socket.socketpair()
        copy = Forked(ours)
        with theirs, suppress(OSError):
            self.channel.settimeout(None)
            if sys.platform != "win32":
                socket.send_fds(self.channel, [b"f"], [theirs.fileno()])
            if sys.platform == "darwin":  # which can lose a socket that is closed while it is on its way
                copy.far_end = theirs.dup()
        return copy

    def _let_go_of_far_end(self) -> None:
        """While we hold it, the process's death does not show."""
        if self.far_end:
            self.far_end.close()
            self.far_end = None

    def _read(self, seconds: float) -> bytes | None:
        if self.pid or time.monotonic() > self.born + _HANDOVER_SECONDS:
            self._let_go_of_far_end()
        self.channel.settimeout(seconds)
        try:
            return self.channel.recv(1 << 16)
        except (TimeoutError, BlockingIOError):
            return None
        except OSError:
            return b""

    def _write(self, data: bytes) -> None:
        self.channel.settimeout(60)
        self.channel.sendall(data)

    def ask_to_stop(self) -> None:
        if sys.platform != "win32" and self.pid:
            with suppress(OSError):
                os.kill(self.pid, signal.SIGUSR1)

    def kill(self) -> None:
        if sys.platform != "win32" and self.pid:
            with suppress(OSError):  # also macOS's refusal to signal a group of zombies
                os.killpg(self.pid, signal.SIGKILL)
            self.pid = 0
        self._let_go_of_far_end()
        self.channel.close()


def fork_helper(for_one_check: bool) -> Forked:
    """Make the helper out of this very process. Only for a command that has just started."""
    if sys.platform == "win32":
        raise NotImplementedError
    ours, theirs = socket.socketpair()
    if os.fork():
        theirs.close()
        return Forked(ours)
    try:
        ours.close()
        os.setsid()
        from im_pytest.run.helper import serve

        serve(theirs.detach(), for_one_check)
    finally:
        os._exit(1)


def spawn_helper(path: list[str], environment: dict[str, str] | None) -> Forked:
    """Start the helper as a new program: a notebook kernel has threads, and must never be forked."""
    import subprocess
    import threading

    ours, theirs = socket.socketpair()
    with theirs:
        child = subprocess.Popen(
            python_command("helper", "serve", path),
            stdin=theirs.fileno(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=environment,
            start_new_session=True,  # Ctrl-C is for the supervisor alone
        )
    threading.Thread(target=child.wait, daemon=True).start()
    return Forked(ours)
