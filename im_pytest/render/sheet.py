"""A sheet exported from a course platform: who is on which row, and where the marks go."""

from __future__ import annotations

import codecs
import csv
import io
import re
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

from im_pytest.options import WrongCall

HEADER_WITHIN = 20  # rows, since a title may come first

# Headings, as `plain` spells them.
NAME = {"name", "fullname", "student", "studentname", "navn", "naam", "nom", "nombre"}
FIRST_NAME = {"firstname", "givenname", "first", "fornavn", "vorname", "voornaam", "prénom"}
LAST_NAME = {"lastname", "surname", "familyname", "last", "efternavn", "nachname", "achternaam"}
ID = {"id", "studentid", "userid", "idnumber", "studentnumber", "orgdefinedid", "identifier"}
LOGIN = {"username", "login", "sisuserid", "sisloginid", "email", "emailaddress"}
GRADE = {"grade", "points", "mark", "marks", "score"}
GRADE |= {
    "arvosana",
    "betyg",
    "bewertung",
    "calificación",
    "cijfer",
    "karakter",
    "nota",
    "ocena",
    "valutazione",
}

_CANVAS_ITEM = re.compile(r"(.*?)\s*\(\d+\)")
_BRIGHTSPACE_ITEM = re.compile(r"(.*?)\s+Points Grade(?:\s*<.*>)?", re.IGNORECASE)
_PARTICIPANT = re.compile(r"(\D{3,}?)\s*(\d+)")


@dataclass
class Person:
    cells: list[str]  # their row
    name: str
    id: str = ""  # the one that the platform also puts in its download
    aliases: list[str] = field(default_factory=list)  # any other numbers, logins and addresses

    @property
    def label(self) -> str:
        known_as = self.id or next(iter(self.aliases), "")
        return f"{self.name} ({known_as})" if self.name and known_as else self.name or known_as


class Sheet:
    """Raises `WrongCall` unless it is clear who is who and which column to fill."""

    def __init__(self, path: Path, column: str | None) -> None:
        self.path, self._asked = path, column
        self.people: list[Person] = []
        self.maximum: Fraction | None = None
        self._written_maximum = ""
        text, self._bom, self._encoding = self._read()
        self._newline = found[0] if (found := re.search(r"\r\n|\n|\r", text)) else "\r\n"
        self._separator, self._rows, start = self._split(text)
        self._header = self._rows[start]
        self._body = [row for row in self._rows[start + 1 :] if "".join(row).strip()]
        self._headings = [plain(cell) for cell in self._header]
        if {"student", "id", "section"} <= {*self._headings}:
            self._canvas()
        elif "endoflineindicator" in self._headings or any(map(_BRIGHTSPACE_ITEM.fullmatch, self._header)):
            self._brightspace()
        elif _is_moodle(self._header, self._body):
            self._moodle()
        else:
            self._list_of_names()
        if not self.people:
            raise self._refusal("it lists no students")

    @property
    def heading(self) -> str:
        return self._header[self.column].strip()

    @property
    def decimal_comma(self) -> bool:
        """As the sheet's own numbers have it. Without any, semicolons are the sign of a decimal comma."""
        for cell in [self._written_maximum, *(at(row, self.column) for row in self._body)]:
            if found := re.fullmatch(r"\d+([.,])\d+", cell):
                return found[1] == ","
        return self._separator == ";"

    def copy_with(self, grades: list[tuple[Person, str]]) -> bytes:
        new = {id(person.cells): grade for person, grade in grades}
        text = io.StringIO()
        writer = csv.writer(text, delimiter=self._separator, lineterminator=self._newline)
        for row in self._rows:
            if id(row) in new:
                padded = row + [""] * (self.column - len(row))
                row = [*padded[: self.column], new[id(row)], *padded[self.column + 1 :]]
            if len(row) == 2 and row[0].lower() == "sep=" and not row[1]:
                text.write(f"{row[0]}{self._separator}{self._newline}")
            else:
                writer.writerow(row)
        return self._bom + text.getvalue().encode(self._encoding, "surrogateescape")

    def _read(self) -> tuple[str, bytes, str]:
        try:
            data = self.path.read_bytes()
        except OSError as error:
            raise self._refusal(f"it cannot be read ({error.strerror})") from error
        if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            raise self._refusal("it is a workbook. Save it as CSV")
        marks = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
        bom = next((mark for mark in marks if data.startswith(mark)), b"")
        try:
            encoding = marks.get(bom, "utf-8")
            return data[len(bom) :].decode(encoding), bom, encoding
        except UnicodeDecodeError:  # Excel's plain CSV. Every byte is written back as it came.
            return data.decode("cp1252", "surrogateescape"), b"", "cp1252"

    def _split(self, text: str) -> tuple[str, list[list[str]], int]:
        """The separator, the rows, and which row is the header."""
        readings, damage = [], ""
        for separator in ",;\t":
            reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True)
            rows: list[list[str]] = []
            try:
                rows.extend(reader)
                error = ""
            except csv.Error as problem:
                error = f"row {len(rows) + 1} is damaged ({problem})"
            for start, row in enumerate(rows[:HEADER_WITHIN]):
                known = sum(plain(cell) in NAME | FIRST_NAME | LAST_NAME | ID | LOGIN for cell in row)
                if known or _is_moodle(row, rows[start + 1 :]):
                    damage = damage or error
                    if not error:
                        readings.append(((sum(map(bool, row)), -start), separator, rows, start))
        if not readings:
            raise self._refusal(damage or "no column is headed Name, Student, ID, Username or Email")
        return max(readings, key=lambda reading: reading[0])[1:]

    def _canvas(self) -> None:
        name, number, section = map(self._headings.index, ("student", "id", "section"))
        above = [row for row in self._body if not at(row, number)]  # Points Possible, and the posting policy
        items = [
            column
            for column in range(section + 1, len(self._header))
            if self._headings[column]
            and not re.search(r"(?:Current|Final|Override) (?:Score|Points|Grade)$", self._header[column])
            and not any(at(row, column).startswith("(") for row in above)  # "(read only)"
        ]
        self.column = self._choose(items)
        self._out_of(next((cell for row in above if to_number(cell := at(row, self.column))), ""))
        self.people = [
            Person(row, at(row, name), at(row, number), self._cells(row, LOGIN))
            for row in self._body
            if at(row, number)
        ]

    def _brightspace(self) -> None:
        headings = enumerate(self._header)
        self.column = self._choose([n for n, cell in headings if _BRIGHTSPACE_ITEM.fullmatch(cell.strip())])
        if found := re.search(r"MaxPoints:\s*([\d.,]*\d)", self.heading):
            self._out_of(found[1])
        self._read_people()

    def _moodle(self) -> None:
        # Whatever the language, Grade is followed by Maximum Grade, which is the same on every row.
        columns = range(2, len(self._header))
        items = [column for column in columns if _constant(self._body, column + 1)]
        if not items and {"scale", "skala"} & {*self._headings}:
            raise self._refusal("that assignment is graded on a scale, not in points")
        named = [column for column in columns if self._headings[column] in GRADE]
        empty = [column for column in items if not any(at(row, column) for row in self._body)]
        self.column = self._choose(list(columns) if self._asked else named or empty)
        if self.column in items:
            self._out_of(at(self._body[0], self.column + 1))
        elif "maximumgrade" in self._headings and _constant(
            self._body, top := self._headings.index("maximumgrade")
        ):
            self._out_of(at(self._body[0], top))
        name = self._headings.index("fullname") if "fullname" in self._headings else 1
        for row in self._body:
            if found := _PARTICIPANT.fullmatch(at(row, 0)):
                self.people.append(
                    Person(row, at(row, name), found[2], self._cells(row, LOGIN | {"idnumber"}))
                )

    def _list_of_names(self) -> None:
        wanted = {plain(self._asked)} if self._asked else GRADE
        if items := [column for column, heading in enumerate(self._headings) if heading in wanted]:
            self.column = self._choose(items)
        else:
            self.column = max(map(len, [self._header, *self._body]))
            self._header += [""] * (self.column - len(self._header)) + [self._asked or "Points"]
        self._read_people()

    def _read_people(self) -> None:
        for row in self._body:
            first, last = self._cells(row, FIRST_NAME), self._cells(row, LAST_NAME)
            whole = self._cells(row, NAME)
            name = " ".join(first + (last or whole[:1]) if first else whole[:1] or last)
            aliases = [cell.removeprefix("#") for cell in self._cells(row, ID | LOGIN)]
            if (name or aliases) and row != self._header[: len(row)]:
                self.people.append(Person(row, name, aliases=aliases))

    def _cells(self, row: list[str], headings: set[str]) -> list[str]:
        cells = (at(row, column) for column, heading in enumerate(self._headings) if heading in headings)
        return [cell for cell in cells if cell]

    def _out_of(self, cell: str) -> None:
        self._written_maximum, self.maximum = cell, to_number(cell)

    def _choose(self, columns: list[int]) -> int:
        found = columns
        if self._asked:
            found = [n for n in columns if self._header[n].strip() == self._asked.strip()]
            found = found or [n for n in columns if plain(self._asked) in _spellings(self._header[n])]
        if len(found) == 1:
            return found[0]
        if not columns:
            raise self._refusal(
                "it is not clear that any column takes marks. Export it with the assignment's column, "
                "or name that with --gradebook-column"
            )
        names = ", ".join(repr(self._header[column].strip()) for column in found or columns)
        problem = (
            "several columns could take the marks"
            if found
            else f"no column for marks is called {self._asked!r}"
        )
        raise self._refusal(f"{problem}. Give --gradebook-column one of {names}")

    def _refusal(self, reason: str) -> WrongCall:
        return WrongCall(f"Cannot use {self.path} as the gradebook: {reason}.")


def plain(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def at(row: list[str], column: int) -> str:
    return row[column].strip() if column < len(row) else ""


def to_number(cell: str) -> Fraction | None:
    """7.5 and 7,5, and also 1,000.00 and 1.000,00: the last mark is the decimal one."""
    found = re.fullmatch(r"(\d+|\d{1,3}(?:[.,\s]\d{3})+(?=[.,]))(?:[.,](\d+))?", cell)
    return Fraction(f"{plain(found[1])}.{found[2] or 0}") if found else None


def _spellings(heading: str) -> set[str]:
    """With and without what the platform adds to the assignment's name."""
    found = _CANVAS_ITEM.fullmatch(heading.strip()) or _BRIGHTSPACE_ITEM.fullmatch(heading.strip())
    return {plain(heading), plain(heading.partition("<")[0]), plain(found[1] if found else heading)}


def _constant(rows: list[list[str]], column: int) -> bool:
    values = {to_number(at(row, column)) for row in rows if _PARTICIPANT.fullmatch(at(row, 0))}
    return len(values) == 1 and all(values)


def _is_moodle(header: list[str], rows: list[list[str]]) -> bool:
    """Told by its rows, which begin "Participant 12" in some language."""
    found = [_PARTICIPANT.fullmatch(at(row, 0)) for row in rows if at(row, 0)]
    words = [participant[1] for participant in found if participant]
    if (
        len(header) < 3
        or not words
        or len({*words}) > 1
        or not found[0]
        or _PARTICIPANT.fullmatch(at(header, 0))
    ):
        return False
    return plain(words[0]) == "participant" or any(_constant(rows, n) for n in range(3, len(header) - 1))
