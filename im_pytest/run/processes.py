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

    def __init__(self) -> None:
        self.dump: deque[str] = deque(maxlen=300)  # what faulthandler wrote between the events
        self._lines: deque[bytes] = deque()
        self._partial = bytearray()

    def receive(self, seconds: float) -> Event | None:
        """The next event, or None if there is none in time. Raises EOFError when the process is gone."""
        deadline = time.monotonic() + seconds
        while True:
            while self._lines:
                if event := self._parse(self._lines.popleft()):
                    return event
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


class Forked(Process):
    """A process at the other end of a socket. It ends, with its children, when the socket is closed."""

    def __init__(self, channel: socket.socket) -> None:
        super().__init__()
        self.channel = channel

    def fork(self) -> Forked:
        """Ask for a copy of it, without waiting."""
        ours, theirs = socket.socketpair()
        with theirs, suppress(OSError):
            self.channel.settimeout(None)
            socket.send_fds(self.channel, [b"f"], [theirs.fileno()])
        return Forked(ours)

    def _read(self, seconds: float) -> bytes | None:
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
        if self.pid:
            with suppress(OSError):
                os.kill(self.pid, signal.SIGUSR1)

    def kill(self) -> None:
        if self.pid:
            with suppress(OSError):
                os.killpg(self.pid, signal.SIGKILL)
            self.pid = 0
        self.channel.close()


def fork_helper(for_one_check: bool) -> Forked:
    """Make the helper out of this very process. Only for a command that has just started."""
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
