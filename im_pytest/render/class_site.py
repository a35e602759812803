"""A class's report, written one hand-in at a time so that a large class needs little memory.

index.html, grades.csv, results.json, handins/    for the teacher: they show the hidden tests
feedback/                                         one page for each student
"""

from __future__ import annotations

import json
import re
import unicodedata
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from urllib.parse import quote

from markupsafe import Markup

from im_pytest.marks import HandIn, Scheme, State
from im_pytest.render.gradebook import Filled, Gradebook
from im_pytest.render.grades import STATE_WORDS, Entry, Mark, doubt, maximum, number, write_grades
from im_pytest.render.highlight import listing
from im_pytest.render.html import render
from im_pytest.render.mistakes import own_line
from im_pytest.render.overview import Overview
from im_pytest.render.site import without_source, write
from im_pytest.render.text import printable
from im_pytest.report import FORMAT, Report, Result, Status
from im_pytest.words import count

HANDINS, FEEDBACK = "handins", "feedback"


class ClassSite:
    """Call `add` for each student and project, and then `finish`."""

    def __init__(self, folder: Path, schemes: list[Scheme], guards: str) -> None:
        self.folder, self.schemes, self.guards = folder, schemes, guards
        self._overviews = {scheme.project: Overview(scheme) for scheme in schemes}
        self._entries: list[Entry] = []
        self._places: dict[str, int] = {}  # in `_entries`, by label
        self._sections: dict[int, list[Markup]] = {}  # of feedback pages that wait for another project
        self._names = Counter[str]()
        self._comma = ""
        (folder / HANDINS).mkdir()
        (folder / FEEDBACK).mkdir()
        projects = [{"name": one.project, **without_source(one.reference).to_dict()} for one in schemes]
        self._stream(f'{{"format": {FORMAT},\n"projects": {json.dumps(projects)},\n"handins": [')

    def add(self, hand_in: HandIn) -> None:
        student, project = hand_in.student, hand_in.scheme.project
        place = self._places.setdefault(student.label, len(self._entries))
        if place == len(self._entries):
            self._entries.append(Entry(student, self._page(FEEDBACK, student.label, "feedback")))
        entry = self._entries[place]
        points = [hand_in.points.get(name, Fraction()) for name in hand_in.scheme.maximum]
        page = self._page(HANDINS, student.label, project)
        mark = entry.marks[project] = Mark(hand_in.state, points, hand_in.total, page, doubt(hand_in))
        self._overviews[project].add(hand_in, mark, place)
        self._write_pages(hand_in, mark, place)
        self._stream(f"{self._comma}\n{json.dumps(self._record(hand_in, mark, entry))}")
        self._comma = ","

    def finish(self, unmatched: list[str], notes: list[str], gradebook: Gradebook | None) -> list[str]:
        """Write the rest, and return a few lines for the terminal."""
        for place in list(self._sections):
            self._write_feedback(place)
        rest = {"guards": self.guards, "unmatched": unmatched, "notes": notes}
        self._stream(f"\n],\n{json.dumps(rest)[1:]}\n")
        write_grades(self.folder / "grades.csv", self.schemes, self._entries)
        filled = gradebook.fill(self.folder, self._entries, maximum(self.schemes)) if gradebook else None
        doubts: dict[State, list[tuple[str, str, Mark]]] = {state: [] for state in State}
        for entry in self._entries:
            for project, mark in entry.marks.items():
                if mark.doubt:
                    doubts[mark.state].append((entry.student.label, project, mark))
        index = _render(
            "class.html",
            overviews=list(self._overviews.values()),
            students=len(self._entries),
            doubts={state: found for state, found in doubts.items() if found},
            gradebook=filled,
            grid=self._grid(),
            **rest,
        )
        write(self.folder / "index.html", index)
        return [printable(line) for line in self._summary(unmatched, filled)]

    def _page(self, folder: str, student: str, what: str) -> str:
        """A name that a teacher can recognise, and that is distinct on disks that ignore case."""
        words = re.findall(r"\w+", unicodedata.normalize("NFKC", student))
        stem = "-".join(words)[:40] + "-" + "-".join(re.findall(r"\w+", what, re.ASCII))[:40]
        page = f"{folder}/{stem.strip('-')}"
        key = page.upper().casefold()
        self._names[key] += 1
        # No stem has a dot, so a numbered name is never someone else's plain one.
        return f"{page}.html" if self._names[key] == 1 else f"{page}.{self._names[key]}.html"

    def _write_pages(self, hand_in: HandIn, mark: Mark, place: int) -> None:
        report = None
        if hand_in.report is not None:
            report = replace(hand_in.report, file=hand_in.file)
        shared = {
            "hand_in": hand_in,
            "mark": mark,
            "maximum": self._overviews[hand_in.scheme.project].maximum,
        }
        marked = _failing_lines(report, hand_in)
        code = listing(hand_in.source, marked, anchor="L") if hand_in.source.strip() else ""
        page = _render(
            "handin.html",
            report=report,
            code=code,
            marked=marked,
            own_line=own_line,
            feedback=self._entries[place].feedback,
            **shared,
        )
        write(self.folder / mark.page, page)

        # Even the line at which a hidden test stopped says something of its input.
        report = None if report is None else report.for_students()
        if code and (visible := _failing_lines(report, hand_in)) != marked:
            code = listing(hand_in.source, visible, anchor="L")
        shared["hand_in"] = replace(hand_in, report=report)
        sections = self._sections.setdefault(place, [])
        sections.append(Markup(_render("feedback_project.html", report=report, code=code, **shared)))
        if len(sections) == len(self.schemes):
            self._write_feedback(place)

    def _write_feedback(self, place: int) -> None:
        entry, sections = self._entries[place], self._sections.pop(place)
        page = _render("feedback.html", name=entry.student.name, sections=sections)
        write(self.folder / entry.feedback, page)

    def _record(self, hand_in: HandIn, mark: Mark, entry: Entry) -> dict[str, object]:
        results = {} if hand_in.report is None else {test.id: test for test in hand_in.report.tests}
        tests = [
            results.get(name) or Result(name, test.function) for name, test in hand_in.scheme.tests.items()
        ]
        return {
            "student": hand_in.student.label,
            "name": hand_in.student.name,
            "id": hand_in.student.id,
            "project": hand_in.scheme.project,
            "state": hand_in.state,
            "points": _plain(mark.total),
            "max_points": _plain(self._overviews[hand_in.scheme.project].maximum),
            "needs_a_person": bool(mark.doubt),
            "file": hand_in.file,
            "sha256": hand_in.sha256,
            "notes": hand_in.notes + ([] if hand_in.report is None else hand_in.report.notes),
            "page": mark.page,
            "feedback": entry.feedback,
            "tests": [
                {"id": test.id, "function": test.function, "status": test.status, "message": test.message}
                for test in tests
            ],
        }

    def _stream(self, text: str) -> None:
        # Opened each time, since Windows cannot clear away an interrupted report with a file still open.
        with open(self.folder / "results.json", "ab") as file:
            file.write(text.encode())

    def _grid(self) -> dict[str, object]:
        """What class.js builds the table of students from."""

        def cell(mark: Mark | None) -> dict[str, object] | None:
            if mark is None:
                return None
            return {
                "state": STATE_WORDS[mark.state],
                "doubt": bool(mark.doubt),
                "total": _plain(mark.total),
                "points": [_plain(points) for points in mark.points],
                "page": quote(mark.page),
            }

        projects = [
            {
                "name": name,
                "maximum": _plain(overview.maximum),
                "functions": [[function, _plain(top)] for function, top in overview.scheme.maximum.items()],
                "mistakes": [{"title": one.title, "who": one.who} for one in overview.top + overview.rest],
            }
            for name, overview in self._overviews.items()
        ]
        students = [
            {
                "name": printable(entry.student.label),
                "id": entry.student.id,
                "feedback": quote(entry.feedback),
                "marks": [cell(entry.marks.get(name)) for name in self._overviews],
            }
            for entry in self._entries
        ]
        return {"projects": projects, "students": students}

    def _summary(self, unmatched: list[str], filled: Filled | None) -> list[str]:
        states = Counter(mark.state for entry in self._entries for mark in entry.marks.values())
        tally = ", ".join(f"{states[state]:,} {STATE_WORDS[state]}" for state in State if states[state])
        each = f", {len(self.schemes)} projects each" if len(self.schemes) > 1 else ""
        lines = [f"{count(len(self._entries), 'student')}{each}: {tally or 'nothing to mark'}."]
        for name, overview in self._overviews.items():
            if overview.totals:
                mean = f"{number(overview.mean)} of {number(overview.maximum)}"
                lines.append(f"{name}: mean {mean}, {overview.full_marks:,} with full marks.")
        if waiting := [entry.student.label for entry in self._entries if entry.total is None]:
            lines.append(f"Needs a person: {_some(waiting)}.")
        if unmatched:
            lines.append(f"{count(len(unmatched), 'file')} matched no student: {_some(unmatched)}.")
        if filled:
            lines.append(filled.summary)
            lines += [f"  {heading}: {_some(names)}." for heading, names in filled.lists.items()]
        return lines


def _render(template: str, /, **context: object) -> str:
    return render(template, number=number, words=STATE_WORDS, **context)


def _failing_lines(report: Report | None, hand_in: HandIn) -> set[int]:
    if report is None:
        return set()
    failures = [report.problem, *(test.failure for test in report.tests if test.status is not Status.SKIPPED)]
    return {own_line(failure, hand_in) for failure in failures if failure and failure.line} - {0}


def _plain(points: Fraction) -> float:
    return points.numerator if points.denominator == 1 else float(points)


def _some(names: list[str]) -> str:
    return "; ".join(names[:5]) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")
