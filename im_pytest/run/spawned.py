"""A worker that is started as a new program, where the system has no fork."""

import os
import queue
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from im_pytest.run.processes import Process, python_command


class Spawned(Process):
    def __init__(self, path: list[str], environment: dict[str, str] | None) -> None:
        super().__init__()
        self.child = subprocess.Popen(
            python_command("worker", "spawned", path),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment,
            # Either way, Ctrl-C is for the supervisor alone.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self.untie = _tie_to_this_process(self.child.pid)
        # Windows cannot wait on a pipe with a time limit, so threads do the reading and the writing.
        self.incoming: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self.outgoing: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        for pump in (self._pump_in, self._pump_out):
            threading.Thread(target=pump, daemon=True).start()

    def _pump_in(self) -> None:
        assert self.child.stdout
        with self.child.stdout as pipe, suppress(OSError):
            while data := os.read(pipe.fileno(), 1 << 16):
                self.incoming.put(data)
        self.incoming.put(b"")
        self.child.wait()

    def _pump_out(self) -> None:
        assert self.child.stdin
        with suppress(OSError), self.child.stdin as pipe:
            while data := self.outgoing.get():
                pipe.write(data)
                pipe.flush()

    def _read(self, seconds: float) -> bytes | None:
        try:
            return self.incoming.get(timeout=seconds)
        except queue.Empty:
            return None

    def _write(self, data: bytes) -> None:
        self.outgoing.put(data)

    def ask_to_stop(self) -> None:
        self.send("stop")

    def kill(self) -> None:
        self.untie()
        self.child.kill()
        self.outgoing.put(b"")


def _tie_to_this_process(pid: int) -> Callable[[], object]:
    """Have it and its children killed when the returned function is called, or this process dies."""
    if sys.platform == "win32":
        return lambda: None
    watchdog = subprocess.Popen(
        ["/bin/sh", "-c", f"read _; kill -9 -{pid}"],
        stdin=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    return lambda: watchdog.returncode is None and watchdog.communicate()
