"""A worker that is started as a new program, where the system has no fork."""

import os
import queue
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from im_pytest.run.processes import Process, python_command

if sys.platform == "win32":
    from im_pytest.run import windows

ANSWER_SECONDS = 0.3  # a worker that has not heard "stop" by then is taken to be stuck in C code


class Spawned(Process):
    if sys.platform == "win32":
        last_words_seconds = 3.0  # seldom used up: even one that is stuck in C code answers

    def __init__(self, path: list[str], environment: dict[str, str] | None) -> None:
        super().__init__()
        self.child: subprocess.Popen[bytes] | None = None
        self.untie: Callable[[], object] = lambda: None
        self.started = threading.Event()
        self.incoming: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self.outgoing: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        # Windows cannot wait on a pipe with a time limit, so threads do the reading and the writing.
        # One also does the starting, which takes longer than a whole check.
        how = python_command("worker", "spawned", path), dict(environment or os.environ)
        threading.Thread(target=self._pump_in, args=how, daemon=True).start()
        threading.Thread(target=self._pump_out, daemon=True).start()

    def _start(self, command: list[str], environment: dict[str, str]) -> subprocess.Popen[bytes]:
        real_python = getattr(sys, "_base_executable", sys.executable)
        if sys.platform == "win32" and real_python != sys.executable:
            # A virtual environment's python.exe only starts the real one, maybe before it is tied to us.
            # No public way leads past it; this is multiprocessing's.
            command[0], environment["__PYVENV_LAUNCHER__"] = real_python, sys.executable
        try:
            self.child = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=environment,
                cwd=sys.base_prefix,  # Windows cannot rename or remove a process's working folder
                # Either way, Ctrl-C is for the supervisor alone.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
            self.untie = _tie_to_this_process(self.child.pid)
            return self.child
        finally:
            self.started.set()

    def _pump_in(self, command: list[str], environment: dict[str, str]) -> None:
        with suppress(OSError):
            pipe = self._start(command, environment).stdout
            assert pipe
            with pipe:
                while data := os.read(pipe.fileno(), 1 << 16):
                    self.incoming.put(data)
        self.incoming.put(b"")
        if self.child:
            self.child.wait()

    def _pump_out(self) -> None:
        self.started.wait()
        if self.child and self.child.stdin:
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
        if sys.platform == "win32":
            threading.Timer(ANSWER_SECONDS, windows.Tripwire(self.pid).trip).start()

    def kill(self) -> None:
        self.started.wait()
        self.untie()
        if self.child:
            with suppress(OSError):  # Windows refuses if it is dying already
                self.child.kill()
        self.outgoing.put(b"")

    def wait_for_files(self) -> None:
        if self.child:
            with suppress(subprocess.TimeoutExpired):
                self.child.wait(10)


def _tie_to_this_process(pid: int) -> Callable[[], object]:
    """Have it and its children killed when the returned function is called, or this process dies."""
    if sys.platform == "win32":
        return windows.tie_to_this_process(pid)
    watchdog = subprocess.Popen(
        ["/bin/sh", "-c", f"read _; kill -9 -{pid}"],
        stdin=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    return lambda: watchdog.returncode is None and watchdog.communicate()
