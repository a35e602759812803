"""Timing tools for the benchmark. Each side is a virtual environment, used only through its commands."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

PATIENCE = 150  # seconds, for one command

# As on a user's machine, Python may cache bytecode.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


@dataclass
class Side:
    venv: Path
    is_peer: bool

    def run(self, folder: Path, program: str, *args: str, exits: Sequence[int] = (0,)) -> str:
        command = [self.venv / ("Scripts" if os.name == "nt" else "bin") / program, *args]
        done = subprocess.run(
            command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True, timeout=PATIENCE
        )
        if done.returncode not in exits:  # the time of a run that went wrong means nothing
            raise RuntimeError(
                f"{command} gave {done.returncode}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}"
            )
        return done.stdout


def seconds(action: Callable[[], object], times: int = 1) -> float:
    """The median, after a first run to warm the disk cache if there are several."""
    taken = []
    for _ in range(times + (times > 1)):
        start = time.perf_counter()
        action()
        taken.append(time.perf_counter() - start)
    return statistics.median(taken[-times:])


def write(folder: Path, files: dict[str, str]) -> Path:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(dedent(text), encoding="utf-8")
    return folder
