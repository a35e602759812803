"""What is remembered of each hand-in once its pages are written, and grades.csv."""

from __future__ import annotations

import csv
import re
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

from im_pytest.marks import HandIn, Scheme, State, Student
from im_pytest.render.text import printable
from im_pytest.report import BROKEN, Blame

STATE_WORDS = {
    State.CHECKED: "checked",
    State.CANNOT_RUN: "cannot run",
    State.EMPTY: "empty",
    State.MISSING: "missing",
    State.AMBIGUOUS: "ambiguous",
    State.UNREADABLE: "unreadable",
}

# Where a cell can begin: in much of Europe, Excel splits a line at semicolons.
_FORMULA = re.compile(r"""(^|[;\t\n])(?=[\s"]*[=+\-@])""")


@dataclass(slots=True)
class Mark:
    """One hand-in, without its code and its report."""

    state: State
    points: list[Fraction]  # by function, in the scheme's order
    total: Fraction
    page: str
    doubt: str  # why a person must look before this mark counts, if one must


@dataclass(slots=True)
class Entry:
    """One student."""

    student: Student
    feedback: str  # the page to give them
    marks: dict[str, Mark] = field(default_factory=dict)  # by project

    @property
    def total(self) -> Fraction | None:
        """None while a hand-in needs a person: that is not a zero."""
        if any(mark.doubt for mark in self.marks.values()):
            return None
        return sum((mark.total for mark in self.marks.values()), Fraction())


def doubt(hand_in: HandIn) -> str:
    """Why this hand-in needs a person, or nothing if its mark is earned."""
    report = hand_in.report
    if hand_in.state not in (State.CHECKED, State.EMPTY):
        return (
            shorten(hand_in.notes[0], 400) if hand_in.notes else f"{STATE_WORDS[hand_in.state].capitalize()}."
        )
    for test in [] if report is None else report.tests:
        counts = test.status in BROKEN and test.id in hand_in.scheme.tests
        if counts and test.failure and test.failure.blame is not Blame.CODE:
            return shorten(f"{test.name} failed, perhaps through no fault of the code: {test.message}", 400)
    return shorten(hand_in.doubt, 400)


def maximum(schemes: list[Scheme]) -> Fraction:
    return sum((points for scheme in schemes for points in scheme.maximum.values()), Fraction())


def number(points: Fraction | float, places: int = 2) -> str:
    """3, 2.5 or 0.33."""
    return f"{float(points):.{places}f}".rstrip("0").rstrip(".")


def shorten(text: str, room: int) -> str:
    return text if len(text) <= room else text[: room - 1] + "…"


def write_grades(path: Path, schemes: list[Scheme], entries: list[Entry]) -> None:
    """A row per student and a column per function. Whoever needs a person has blanks, not zeros."""
    several = len(schemes) > 1
    header = ["Student", "ID"]
    for scheme in schemes:
        names = ["State", *scheme.maximum, *(["Points"] if several else [])]
        header += [f"{scheme.project}: {name}" if several else name for name in names]
    out_of = number(maximum(schemes), 4)
    # The byte order mark is what tells Excel that this is UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_text, [*header, "Total", "Maximum", "Needs a person"]))
        for entry in entries:
            row = [_text(entry.student.label), _text(entry.student.id)]
            for scheme in schemes:
                row += _cells(entry.marks.get(scheme.project), scheme, several)
            doubts = [
                f"{project}: {mark.doubt}" if several else mark.doubt
                for project, mark in entry.marks.items()
                if mark.doubt
            ]
            total = entry.total
            row += ["" if total is None else number(total, 4), out_of, _text(" ".join(doubts))]
            writer.writerow(row)


def _cells(mark: Mark | None, scheme: Scheme, with_sum: bool) -> list[str]:
    if mark is None or mark.doubt:
        return [mark.state if mark else "", *[""] * (len(scheme.maximum) + with_sum)]
    return [mark.state, *(number(points, 4) for points in mark.points + [mark.total] * with_sum)]


def _text(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running a name as a formula."""
    return _FORMULA.sub(r"\1'", " ".join(printable(cell).splitlines()))
