"""Explains a run that had to be stopped, or died."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import TYPE_CHECKING

from im_pytest.explain.places import enclosing_loop, place_at
from im_pytest.job import MEMORY_BYTES, Job
from im_pytest.report import Blame, Failure

if TYPE_CHECKING:
    from im_pytest.explain.scene import Scene, Step

_DUMP_LINE = re.compile(r'File "(.*)", line (\d+) in ')


def whereabouts(steps: list[Step], scene: Scene) -> Failure:
    """In the worker: where the code is. The supervisor, which knows why it stops, adds the message."""
    from im_pytest.explain.calls import running_call
    from im_pytest.explain.places import point_at, variables_at

    failure = Failure("", call=running_call(scene))
    if inside := scene.code_steps(steps):
        point_at(failure, inside[-1], scene, mark=False)
        with suppress(Exception):
            failure.variables = variables_at(inside[-1])
        if loop := next(
            filter(None, (enclosing_loop(step.file, step.line) for step in reversed(inside))), None
        ):
            failure.notes.append(f"Look at the loop that starts on line {loop}: what should make it end?")
    elif in_tests := scene.test_steps(steps):
        failure.file, failure.line = scene.label(in_tests[-1].file), in_tests[-1].line
        failure.blame = Blame.CODE if scene.calls.latest else Blame.TESTS
    return failure


def place_in_dump(dump: list[str], job: Job) -> Failure:
    """The student's line in faulthandler's output, for a worker that could no longer run Python."""
    code = job.project.code
    labels = (
        {file: label for file, (label, _) in job.cell.sources.items()} if job.cell else {str(code): code.name}
    )
    as_dumped = {file.encode("ascii", "backslashreplace").decode(): file for file in labels}
    failure = Failure("")
    for line in dump:
        if (found := _DUMP_LINE.search(line)) and (file := as_dumped.get(found[1])):
            place_at(failure, file, int(found[2]), labels[file])
            break
    return failure


def explain_stop(reason: str, subject: str, seconds: float, where: Failure, dump: list[str]) -> Failure:
    source = where.source.text if where.source else ""
    if reason == "time":
        where.message = f"{subject} was still running after {seconds:g} s, so it was stopped."
        if re.search(r"\binput\(", source):
            where.notes = ["It keeps asking for input(), and nobody can type during a check."]
        elif re.search(r"\b(sleep|wait|acquire)\(", source):
            where.notes = ["It spends that time waiting on this line."]
        elif not where.notes:
            where.notes = ["Either it never ends, or it needs a quicker way to the answer."]
    elif reason == "memory":
        where.message = f"{subject} used more than {MEMORY_BYTES >> 30} GiB of memory, so it was stopped."
        where.notes.insert(0, "Something probably keeps growing.")
    else:
        crash = next((line.partition(": ")[2] for line in dump if "fatal" in line.lower()), "")
        where.message = f"{subject} {f'crashed Python ({crash})' if crash else 'ended the Python process'}."
        where.notes = ["Remove that call, and let the code return."] if "_exit" in source else []
    return where
