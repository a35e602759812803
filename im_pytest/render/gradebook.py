"""`--gradebook`: a copy of the teacher's sheet with the marks filled in.

A blank can be filled in later, but a mark on the wrong row may never be noticed. So a doubt leaves a blank.
"""

from __future__ import annotations

import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

from im_pytest.marks import Student
from im_pytest.render.grades import Entry, number
from im_pytest.render.sheet import Person, Sheet, at, plain, to_number
from im_pytest.words import count

NO_ROW = "Handed in, but not matched to a row"
NO_HAND_IN = "In the sheet, but not matched to a hand-in"
WAITING = "Not filled in, since they need a person"
KEPT = "Already had a different grade, which was kept"


@dataclass
class Filled:
    file: str
    summary: str
    lists: dict[str, list[str]] = field(default_factory=dict)  # who was not filled in, by the reason


class Gradebook:
    """Reads the sheet at once, so that a wrong one raises `WrongCall` before any hand-in is run."""

    def __init__(self, path: Path, column: str | None = None) -> None:
        self.sheet = Sheet(path, column)

    def fill(self, folder: Path, entries: list[Entry], maximum: Fraction) -> Filled:
        """Write the copy into `folder`. Each student gets their total over all projects."""
        sheet = self.sheet
        scale = sheet.maximum / maximum if sheet.maximum and maximum else Fraction(1)
        point = "," if sheet.decimal_comma else "."
        rows, reasons = match([entry.student for entry in entries], sheet.people)
        lists: dict[str, list[str]] = {NO_ROW: [], NO_HAND_IN: [], WAITING: [], KEPT: []}
        grades = []
        for place, entry in enumerate(entries):
            label, total = entry.student.label, entry.total
            if place not in rows:
                lists[NO_ROW].append(f"{label} ({reasons[place]})" if place in reasons else label)
            elif total is None:
                lists[WAITING].append(label)
            else:
                person, grade = sheet.people[rows[place]], number(total * scale)
                there = at(person.cells, sheet.column)
                if there in ("", "-"):  # Moodle's sign for no grade
                    grades.append((person, grade.replace(".", point)))
                elif to_number(there) == to_number(grade):
                    grades.append((person, there))
                else:
                    lists[KEPT].append(f"{label} (has {there}, earned {grade})")
        taken = set(rows.values())
        lists[NO_HAND_IN] = [person.label for row, person in enumerate(sheet.people) if row not in taken]
        suffix = sheet.path.suffix.lower()
        file = f"gradebook{suffix if suffix in ('.tsv', '.txt') else '.csv'}"
        (folder / file).write_bytes(sheet.copy_with(grades))
        summary = (
            f"{file}: {len(grades):,} of {count(len(sheet.people), 'row')} filled in under {sheet.heading!r}"
        )
        if scale != 1:
            summary += f", scaled from {number(maximum)} points to the sheet's {number(maximum * scale)}"
        else:
            summary += f", out of {number(maximum)} points"
        return Filled(file, f"{summary}.", {heading: names for heading, names in lists.items() if names})


def match(students: list[Student], people: list[Person]) -> tuple[dict[int, int], dict[int, str]]:
    """The row of each student that has one beyond doubt, and for some of the others, the doubt."""
    by_id, by_alias, by_name = (defaultdict[str, set[int]](set) for _ in range(3))
    for row, person in enumerate(people):
        by_id[_id(person.id)].add(row)
        for alias in person.aliases:
            by_alias[_id(alias)].add(row)
            by_alias[_id(alias.partition("@")[0])].add(row)
        for spelling in _spellings(person.name):
            by_name[spelling].add(row)
    for index in (by_id, by_alias, by_name):
        index.pop("", None)

    def identified(student: Student) -> set[int]:
        # A sheet's own numbers may equal the platform's by chance, so there the names must not disagree.
        alike = {row for row in by_alias[_id(student.id)] if _could_be(student.name, people[row].name)}
        # A folder is often named after the student's number or login.
        return by_id[_id(student.id)] or alike or by_id[_id(student.name)] | by_alias[_id(student.name)]

    sure = [identified(student) for student in students]
    named = [by_name["".join(_words(student.name))] for student in students]
    claims = Counter(row for found in sure for row in found)
    name_claims = Counter(row for found in named for row in found)
    rows, reasons = {}, {}
    for place, student in enumerate(students):
        if not (found := sure[place] or named[place]):
            continue
        row = min(found)
        if len(found) > 1:
            reasons[place] = f"{len(found)} rows fit"
        elif (claims[row] > 1) if sure[place] else (claims[row] or name_claims[row] > 1):
            reasons[place] = "another hand-in fits the same row"
        elif not sure[place] and student.id and people[row].id:
            reasons[place] = f"the row with that name has the id {people[row].id}, not {student.id}"
        else:
            rows[place] = row
    return rows, reasons


def _id(text: str) -> str:
    """Excel drops the zeros that a number starts with."""
    text = text.strip().casefold()
    return found[1] if (found := re.fullmatch(r"0*(\d+)(?:\.0)?", text)) else text


def _words(name: str) -> list[str]:
    """Without accents, which platforms drop from file names."""
    letters = unicodedata.normalize("NFKD", name)
    return [word for part in re.split(r"[\s,_]+", letters) if (word := plain(part))]


def _spellings(name: str) -> set[str]:
    """Ada Lovelace is also "Lovelace, Ada" and, to Canvas, lovelaceada."""
    words = _words(name)
    return {"".join(words[turn:] + words[:turn]) for turn in range(len(words))}


def _could_be(name: str, other: str) -> bool:
    return not other or any(word in "".join(_words(name)) for word in _words(other) if len(word) > 1)
