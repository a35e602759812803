"""The helper: a clean process that imports pytest once and forks a standby whenever it is asked to.

It also ends them all when the supervisor goes, however it goes.
"""

import gc
import json
import os
import pickle
import signal
import socket
import sys
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any, NoReturn

real_exit = os._exit  # a worker replaces os._exit


class Channel:
    """The far end of a `Process`."""

    def __init__(self, incoming: int, outgoing: int) -> None:
        self.incoming = open(incoming, "rb", closefd=False)  # noqa: SIM115
        self.outgoing = outgoing
        self.pid = os.getpid()
        self.send("hello", self.pid)

    def send(self, *event: object) -> None:
        if os.getpid() != self.pid:  # a process that the student's code forked
            return
        # On a line of its own, whatever faulthandler has written.
        data = memoryview(f"\n{_to_json(event)}\n".encode())
        try:
            while data:
                data = data[os.write(self.outgoing, data) :]
        except OSError:
            leave()

    def receive(self) -> Any:
        try:
            return pickle.load(self.incoming)
        except (EOFError, OSError):
            leave()


_to_json = json.JSONEncoder(default=str).encode


def leave() -> NoReturn:
    """At once: the student's threads, children and atexit functions get no chance to hold it up."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(os.getpid(), signal.SIGKILL)
    real_exit(0)


def silence() -> None:
    void = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(void, descriptor)
    os.close(void)


def serve_forks(descriptor: int, last_words: list[int], before_each: Callable[[], object]) -> Channel:
    """Fork whenever the supervisor sends a socket for the child. Returns only in a child."""
    if sys.platform == "win32":
        raise NotImplementedError
    children: set[int] = set()

    def end_all(*_: object) -> NoReturn:
        for word in last_words:
            for child in children:
                with suppress(OSError):
                    os.killpg(child, word)
            time.sleep(0 if word == signal.SIGKILL else 0.05)
        real_exit(0)

    signal.signal(signal.SIGTERM, end_all)
    with socket.socket(fileno=descriptor) as control, suppress(ConnectionError):
        while descriptors := socket.recv_fds(control, 1, 1)[1]:
            before_each()
            gc.freeze()  # or the child's first collection would copy every page
            with warnings.catch_warnings(action="ignore"):  # about the idle threads of numerical libraries
                pid = os.fork()
            if not pid:
                os.setsid()
                signal.signal(signal.SIGTERM, signal.SIG_DFL)
                os.set_inheritable(descriptors[0], False)
                return Channel(descriptors[0], descriptors[0])
            os.close(descriptors[0])
            children = {pid} | {child for child in children if not os.waitpid(child, os.WNOHANG)[0]}
    return end_all()  # the supervisor is done, or dead


def serve(descriptor: int | None = None, for_one_check: bool = False) -> NoReturn:
    if sys.platform == "win32":
        raise NotImplementedError
    descriptor = os.dup(0) if descriptor is None else descriptor
    silence()
    requests = 0

    def import_pytest() -> None:
        # A fork after the import costs as much again in page faults as it saves, if there is only one.
        nonlocal requests
        requests += 1
        if requests > 1 or not for_one_check:
            import_module("im_pytest.run.worker")

    if not for_one_check:
        import_pytest()
    # SIGTERM first, so that each standby can kill its workers.
    channel = serve_forks(descriptor, [signal.SIGTERM, signal.SIGKILL], import_pytest)
    import_module("im_pytest.run.worker").Standby(channel, has_signals=True).serve()
    leave()
