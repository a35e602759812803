"""Where a case is kept, and how its input and its expected output are laid out there."""

import os
import re
from contextlib import suppress
from typing import NamedTuple

from im_pytest.explain.signals import Explained
from im_pytest.report import Blame, Failure

BOM = "\ufeff"
EMPTY = "(empty)"  # in a one-file case, where leaving a part out would mean something else
_SPELT_OUT = re.compile(r"\\*\(empty\)")
_LINE_END = re.compile(r"\r\n?|\n")
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")
# What str.strip() removes, and the BOM.
_PADDING = (
    " \t\n\r\v\f\x1c\x1d\x1e\x1f\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000"
    + "".join(map(chr, range(0x2000, 0x200B)))
    + BOM
)


def fault(message: str, *notes: str) -> Explained:
    """Something that the author of the tests has to put right."""
    return Explained(Failure(message, Blame.TESTS, notes=list(notes)))


def tidy(text: str) -> str:
    """Without what differs from one editor to the next."""
    return text.replace("\r\n", "\n").replace("\r", "\n").strip(_PADDING)


class Contents(NamedTuple):
    input: str
    expected: str | None
    saved: str | None  # the file that holds the expectation, to the letter
    line_end: str


class CaseFiles(NamedTuple):
    folder: str  # for a notebook's tests, empty until they run: that may be in a scratch copy
    name: str  # of the input, from the folder
    ending: str | None  # of the expected file; None if one file holds both

    @property
    def expected_name(self) -> str:
        return os.path.splitext(self.name)[0] + self.ending if self.ending else self.name

    @property
    def expected_path(self) -> str:
        """With links followed, so that writing goes through a link and leaves it in place."""
        return os.path.realpath(os.path.join(self.folder, self.expected_name))

    def read(self) -> Contents:
        __tracebackhide__ = True
        first = self._text(self.name)
        if first is None:
            raise fault(f"The case file {self.name} is missing.")
        saved = self._text(self.expected_name) if self.ending else first
        found = _LINE_END.search(saved or "") or _LINE_END.search(first)
        line_end = found[0] if found else "\n"
        if self.ending:
            return Contents(tidy(first), saved and tidy(saved), saved, line_end)
        given, *rest = (_meant(tidy(part)) for part in _BLANK_LINE.split(tidy(first), maxsplit=1))
        return Contents(given, rest[0] if rest else None, saved, line_end)

    def filled(self, contents: Contents, output: str) -> str:
        """The expected file as it would be with this output in it."""
        saved = contents.saved or ""
        start = BOM if saved.startswith(BOM) else ""
        if not self.ending:
            start = (_input_lines(saved) or start + EMPTY) + contents.line_end * 2
            output = _spelt(output)
        return start + (output and output + "\n").replace("\n", contents.line_end)

    def _text(self, name: str) -> str | None:
        __tracebackhide__ = True
        try:
            with suppress(FileNotFoundError), open(os.path.join(self.folder, name), "rb") as file:
                return file.read().decode("utf-8")
            return None
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            problem = fault(f"{name} is not UTF-8 text (see line {line}).", "Save it again as UTF-8.")
        except OSError as error:
            problem = fault(f"{name} cannot be read: {error.strerror}.")
        raise problem


def _meant(part: str) -> str:
    if part == EMPTY:
        return ""
    return part[1:] if _SPELT_OUT.fullmatch(part) else part


def _spelt(output: str) -> str:
    return "\\" + output if _SPELT_OUT.fullmatch(output) else output or EMPTY


def _input_lines(saved: str) -> str:
    """A one-file case to the letter, up to the end of its input's last line."""
    if not (text := tidy(saved)):
        return ""
    lines = _BLANK_LINE.split(text, maxsplit=1)[0].count("\n")
    start = len(saved) - len(saved.lstrip(_PADDING))
    for number, end in enumerate(_LINE_END.finditer(saved, start)):
        if number == lines:
            return saved[: end.start()]
    return saved
