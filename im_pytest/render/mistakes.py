"""A class's common mistakes: hand-ins grouped by the same wrong answer.

A function is filed under the first test that it fails, since its later failures mostly repeat that one.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from markupsafe import Markup

from im_pytest.marks import HandIn
from im_pytest.render.grades import shorten
from im_pytest.render.highlight import MAX_CHARACTERS, lines_of, listing
from im_pytest.report import BROKEN, Failure, Result, Status

EXAMPLE_LINES = 30

_ERROR = re.compile(r"(.*? stops with [\w.]+): (.*)", re.DOTALL)
_OWN_NAME = re.compile(r"(?:(?<=name )|(?<=variable ))'\w+'")
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_PARTICULARS = re.compile(r"\d+|^[a-z_]\w*")  # a line number, or the student's name for a variable


@dataclass(slots=True)
class Example:
    student: str
    page: str
    notes: list[str]
    code: str
    first: int  # the number of the code's first line
    line: int  # the one that failed, if known
    clutter: tuple[float, ...]  # the example with the least is shown

    @property
    def listing(self) -> Markup:
        return listing(self.code, [self.line], self.first)


@dataclass(slots=True)
class Kind:
    """The hand-ins of a group that were told the same thing."""

    example: Example
    size: int = 0


@dataclass(slots=True)
class Mistake:
    answer: str  # the call and what came of it; for an error, only its type
    test: Result  # as the solution passed it
    call: str
    who: list[int] = field(default_factory=list)  # places in the list of students
    kinds: dict[tuple[str, str], Kind] = field(default_factory=dict)  # by the error's words and the diagnosis

    @property
    def usual(self) -> Kind:
        """The commonest diagnosis of the commonest error."""
        words = self.errors[0][0]
        kinds = [(kind.size, bool(key[1]), kind) for key, kind in self.kinds.items() if key[0] == words]
        return max(kinds, key=lambda found: found[:2])[2]

    @property
    def errors(self) -> list[tuple[str, int]]:
        sizes = Counter[str]()
        for (words, _), kind in self.kinds.items():
            sizes[words] += kind.size
        return sizes.most_common()

    @property
    def title(self) -> str:
        (words, _), *others = self.errors
        return f"{self.answer}: {words}" if words and not others else self.answer


class Mistakes:
    """Of one project."""

    def __init__(self) -> None:
        self._groups: dict[tuple[str, str], Mistake] = {}
        self.failing = 0  # hand-ins that are in some group
        self.first_calls = defaultdict[tuple[str, str], set[int]](
            set
        )  # by test and call: who first fails there

    def add(self, hand_in: HandIn, place: int, page: str) -> None:
        results = {test.id: test for test in hand_in.report.tests} if hand_in.report is not None else {}
        first: dict[str, Result] = {}
        for name in hand_in.scheme.tests:
            if (test := results.get(name)) and test.status in (*BROKEN, Status.UNDEFINED):
                first.setdefault(test.function, test)
        self.failing += bool(first)
        wrong = {name for name, test in first.items() if test.status in BROKEN}
        # A function that fails because it calls a wrong one is no second mistake.
        causes = [test for test in first.values() if not wrong & {*test.uses} - {test.function}]
        for test in causes or first.values():
            self._file(test, hand_in, place, page)

    def largest(self) -> list[Mistake]:
        return sorted(self._groups.values(), key=lambda mistake: -len(mistake.who))

    def _group(self, test: Result, failure: Failure, hand_in: HandIn) -> tuple[Mistake, str]:
        """Where this failure belongs, and if it is an error, Python's words for it."""
        answer, words = _ADDRESS.sub("", failure.message), ""
        if error := _ERROR.fullmatch(answer):
            answer, words = error[1], shorten(_OWN_NAME.sub("'…'", error[2]), 200)
        # Long values are left out of the message.
        key = (test.id, answer + _ADDRESS.sub("", failure.actual.text if failure.actual else ""))
        if test.undefined:
            answer, key = f"{test.undefined[0]} is not defined", ("", test.undefined[0])
        if key not in self._groups:
            self._groups[key] = Mistake(shorten(answer, 400), hand_in.scheme.tests[test.id], failure.call)
        return self._groups[key], words

    def _file(self, test: Result, hand_in: HandIn, place: int, page: str) -> None:
        failure = test.failure or Failure(f"{test.name} did not pass.")
        mistake, words = self._group(test, failure, hand_in)
        if mistake.who[-1:] == [place]:
            return  # two functions that wait for the same undefined one
        mistake.who.append(place)
        if failure.call:
            self.first_calls[test.id, shorten(failure.call, 120)].add(place)
        line = own_line(failure, hand_in)
        first, code = _function(hand_in.source, test.function, line)
        notes = [shorten(note, 400) for note in failure.notes[:3]]
        # The clearest example has no other fault. A short one reads best, but the shortest is no attempt.
        clutter = (not code, -float(hand_in.points[test.function]), abs(len(code) - 160))
        example = Example(hand_in.student.label, page, notes, code, first, line, clutter)
        diagnosis = "".join(_PARTICULARS.sub("", note) for note in notes)
        kind = mistake.kinds.setdefault((words, diagnosis), Kind(example))
        kind.size += 1
        if clutter < kind.example.clutter:
            kind.example = example


def own_line(failure: Failure, hand_in: HandIn) -> int:
    """The line that failed, if it is in the code shown and not in a helper module or a test."""
    names = [
        hand_in.file,
        "" if hand_in.report is None else hand_in.report.file,
        f"{hand_in.scheme.project}.py",
    ]
    return failure.line if _base(failure.file) in map(_base, filter(None, names)) else 0


def _base(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def _function(source: str, name: str, line: int) -> tuple[int, str]:
    """Where it starts and what it says: the function that holds `line`, or else the one called `name`."""
    lines = lines_of(source[:MAX_CHARACTERS])
    starts = [at for at, text in enumerate(lines) if text[:1].isalpha()]
    heading = re.compile(rf"(?:async +)?(?:def|class) +{re.escape(name)}\b")
    found = [at for at in starts if (at < line if line else heading.match(lines[at]))]
    if not found:
        return 1, ""
    end = next((at for at in starts if at > found[-1]), len(lines))
    start = max(found[-1], line + 3 - EXAMPLE_LINES)
    shown = [shorten(text, 160) for text in lines[start:end][:EXAMPLE_LINES]]
    return start + 1, "\n".join(shown + ["    …"] * (end - start > EXAMPLE_LINES)).rstrip()
