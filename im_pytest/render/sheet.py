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
_CANVAS_SUM = re.compile(r"(?:current|final|override)(?:score|points|grade)$")
_BRIGHTSPACE_ITEM = re.compile(r"(.*?)[\s_]+Points.Grade(?:[\s_]*<.*>)?", re.IGNORECASE)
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
        elif {"identifier", "maximumgrade"} <= {*self._headings} or _is_moodle(self._header, self._body):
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
        csv.field_size_limit(max(csv.field_size_limit(), len(text)))  # Moodle puts whole essays in a cell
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
        name, number = map(self._headings.index, ("student", "id"))
        above = [row for row in self._body if not at(row, number)]  # Points Possible, and the posting policy
        items = [
            column
            for column, heading in enumerate(self._headings)
            if heading not in NAME | ID | LOGIN | {"", "section", "integrationid", "rootaccount"}
            and not _CANVAS_SUM.search(heading)
            and not any(at(row, column).startswith("(") for row in above)  # "(read only)"
        ]
        self.column = self._choose(items)
        for row in above:
            if at(row, name) and at(row, self.column) and self.maximum is None:
                self._out_of(at(row, self.column))
        self.people = [
            Person(row, at(row, name), at(row, number), self._cells(row, LOGIN))
            for row in self._body
            if at(row, number)
        ]

    def _brightspace(self) -> None:
        headings = enumerate(self._header)
        self.column = self._choose([n for n, cell in headings if _BRIGHTSPACE_ITEM.fullmatch(cell.strip())])
        if found := re.search(r"Max.?Points\W*([^\s>]+)", self.heading, re.IGNORECASE):
            self._out_of(found[1])
        self._read_people()

    def _moodle(self) -> None:
        if {"scale", "skala"} & {*self._headings}:
            raise self._refusal("that assignment is graded on a scale, not in points")
        number, name = self._find("identifier", 0), self._find("fullname", 1)
        for row in self._body:
            if found := _PARTICIPANT.fullmatch(at(row, number)):
                self.people.append(Person(row, at(row, name), found[2], self._cells(row, LOGIN)))
        if not self.people:
            return
        rows = [person.cells for person in self.people]
        columns = [n for n in range(len(self._header)) if n not in (number, name)]
        # Whatever the language, Grade is followed by Maximum Grade, which is the same on every row.
        likely = [n for n in columns if self._headings[n] in GRADE] or [
            n for n in columns if _constant(rows, n + 1) and not any(at(row, n) for row in rows)
        ]
        self.column = self._choose(columns if self._asked else likely)
        top = self._find("maximumgrade", self.column + 1)
        if not _constant(rows, top):
            values = ", ".join(map(repr, sorted({at(row, top) for row in rows})[:3]))
            raise self._refusal(
                f"column {top + 1} should hold the same maximum grade on every row, but holds {values}"
            )
        self._out_of(at(rows[0], top))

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
        if self.maximum is None:
            raise self._refusal(f"the points possible for {self.heading!r} should be a number, not {cell!r}")

    def _find(self, heading: str, otherwise: int) -> int:
        return self._headings.index(heading) if heading in self._headings else otherwise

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
    values = {to_number(at(row, column)) for row in rows}
    return len(values) == 1 and all(values)


def _is_moodle(header: list[str], rows: list[list[str]]) -> bool:
    """Told by its rows, which begin "Participant 12" in some language. A login is in lower case."""
    rows = [row for row in rows if at(row, 0)]
    words = {found[1] if (found := _PARTICIPANT.fullmatch(at(row, 0))) else "" for row in rows}
    word = words.pop() if len(words) == 1 else ""
    if not word or word.islower() or _PARTICIPANT.fullmatch(at(header, 0)):
        return False
    return word == "Participant" or any(_constant(rows, n) for n in range(3, len(header) - 1))
