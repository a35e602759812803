"""Everything that an explanation may draw on: whose files are whose, and what the test did."""

import os
from collections.abc import Iterable
from types import FrameType, ModuleType
from typing import NamedTuple

from im_pytest.explain.recorder import RELAY, Calls, Recorder
from im_pytest.projects import Project, is_installed


class Step(NamedTuple):
    """One level of a call stack, at the moment something went wrong."""

    frame: FrameType
    line: int
    instruction: int

    @property
    def file(self) -> str:
        return self.frame.f_code.co_filename


def steps_of(error: BaseException) -> list[Step]:
    steps, level = [], error.__traceback__
    while level:
        steps.append(
            Step(level.tb_frame, level.tb_lineno or level.tb_frame.f_code.co_firstlineno, level.tb_lasti)
        )
        level = level.tb_next
    return _without_relays(steps)


def _without_relays(steps: list[Step]) -> list[Step]:
    return [step for step in steps if step.frame.f_code.co_qualname != RELAY]


def _last_line(frame: FrameType) -> int:
    """The jump at the end of a loop, where a signal is often handled, may belong to no line."""
    lines = [line for start, _, line in frame.f_code.co_lines() if line and start <= frame.f_lasti]
    return lines[-1] if lines else frame.f_code.co_firstlineno


def steps_to(frame: FrameType | None) -> list[Step]:
    steps = []
    while frame:
        steps.append(Step(frame, frame.f_lineno or _last_line(frame), frame.f_lasti))
        frame = frame.f_back
    return _without_relays(steps[::-1])


class Scene:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.module: ModuleType | None = None
        self.main_file = str(project.code)
        self.code_files = {str(project.code)}
        self.recorders: dict[str, Recorder] = {}  # by test file
        self.calls = Calls(project.name)
        self.labels: dict[str, str] = {}  # for a notebook's cells, whose file names mean nothing
        self.test_lines: set[tuple[str, int]] = set()  # in a cell that holds both code and tests
        self.output = ""  # what the failed test printed
        self.is_tearing_down = False  # whether it failed only then

    def begin_test(self) -> None:
        self.calls.begin_test()
        for recorder in self.recorders.values():
            recorder.begin_test()

    def add_helper(self, name: str, file: str) -> None:
        """A module of the student's own that their code imported."""
        if file not in self.recorders:
            self.calls.modules.add(name)
            self.code_files.add(file)

    def is_code(self, step: Step) -> bool:
        return step.file in self.code_files and (step.file, step.line) not in self.test_lines

    def code_steps(self, steps: Iterable[Step]) -> list[Step]:
        """The levels that are in the student's file, or in a file of theirs that it led to."""
        found: list[Step] = []
        for step in steps:
            if self.is_code(step) or (found and self._is_local(step.file)):
                found.append(step)
        return found

    def test_steps(self, steps: Iterable[Step]) -> list[Step]:
        return [step for step in steps if step.file in self.recorders and not self.is_code(step)]

    def tests_mention(self, name: str) -> bool:
        return any(name in recorder.file.words for recorder in self.recorders.values())

    def _is_local(self, file: str) -> bool:
        return not (file in self.recorders or is_installed(file) or file.startswith("<"))

    def label(self, file: str) -> str:
        return self.labels.get(file) or os.path.basename(file)
