"""Builds a miniature project in a folder, and runs it the ways a user would."""

import os
import shutil
import subprocess
import sys
import sysconfig
import time
from contextlib import contextmanager
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple

import pytest

import im_pytest

PATIENCE = 120  # seconds; only a hang comes near it
COMMAND = shutil.which("pytest-check", path=sysconfig.get_path("scripts")) or "pytest-check"
COURSE_PROJECTS = Path(__file__).parent.parent / "course_projects"

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and process groups")

RIGHT = """\
def complement(dna):
    return dna.translate(str.maketrans("ACGT", "TGCA"))

def transcribe(dna):
    return dna.replace("T", "U")
"""
WRONG = RIGHT.replace('"U"', '"X"')
HALF = RIGHT.partition("\ndef transcribe")[0]
TESTS = """\
from im_pytest import requires

@requires.complement
def test_complement(module):
    assert module.complement("AAC") == "TTG"

@requires.transcribe
def test_transcribe(module):
    assert module.transcribe("TAT") == "UAU"
"""


class Ran(NamedTuple):
    code: int
    output: str  # standard output, then standard error


class Project:
    """The project is called dna. Its folder starts empty, and is the working folder."""

    def __init__(self, path):
        self.path = path

    def write(self, name, text=""):
        """Dedented and without a leading newline, so that the first line of `text` is line 1."""
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(dedent(text).removeprefix("\n"), encoding="utf-8")
        return file

    def dna(self, code=RIGHT, tests=TESTS):
        self.write("dna.py", code)
        self.write("test_dna.py", tests)
        return self

    def files(self):
        return sorted(path.relative_to(self.path).as_posix() for path in self.path.rglob("*"))

    def check(self, target="dna", *args, **options):
        return im_pytest.check(target, *args, **options)

    def command(self, *args, **how):
        return self.run(COMMAND, *args, **how)

    def pytest(self, *args, **how):
        # -P keeps the working folder off sys.path, as the pytest command does.
        return self.run(sys.executable, "-P", "-m", "pytest", *args, **how)

    def python(self, script, **how):
        return self.run(sys.executable, "-c", dedent(script), **how)

    def run(self, *argv, input="", **how):
        with self.started(*argv, **how) as process:
            out, err = process.communicate(input, timeout=PATIENCE)
        return Ran(process.returncode, out + err)

    @contextmanager
    def started(self, *argv, env=None, cwd="."):
        """A running program in a process group of its own. `env` is added to the environment."""
        with subprocess.Popen(
            argv,
            cwd=self.path / cwd,
            env={**os.environ, "PYTHONIOENCODING": "utf-8", **(env or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        ) as process:
            try:
                yield process
            finally:
                process.kill()


def statuses(report):
    """Each test's status, by its name within the file."""
    return {test.name: test.status.value for test in report.tests}


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()
