"""Notices the threads that a test leaves running."""

import sys
import threading
from collections.abc import Iterator

from im_pytest.explain.scene import Scene, steps_to


class Threads:
    def __init__(self) -> None:
        self.known: set[threading.Thread] = set()

    def expect_these(self) -> None:
        self.known = set(threading.enumerate())

    def left_running(self, scene: Scene) -> Iterator[str]:
        """Each new one in words, unless it is a library's own daemon."""
        if threading.active_count() <= len(self.known):
            return
        frames = sys._current_frames()
        for thread in set(threading.enumerate()) - self.known:
            self.known.add(thread)
            if steps := scene.code_steps(steps_to(frames.get(thread.ident or 0))):
                yield f"a thread running, at line {steps[-1].line} of {scene.label(steps[-1].file)}"
            elif not thread.daemon:
                yield "a thread running"
