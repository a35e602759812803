"""Says where two strings differ, naming the characters that cannot be seen."""

import unicodedata
from typing import Any

from im_pytest.explain.values import show

TWO_ENCODINGS = "The same letter is encoded in two ways."

_INVISIBLE = {" ": "a space", "\n": "a line break", "\t": "a tab", "\r": "a carriage return"}
_STUDIED_LENGTH = 100_000  # in a longer text, only the first difference is looked for


def first_mismatch(wanted: Any, got: Any) -> int:
    """Halving, because comparing slices is far quicker than a loop over millions of items."""
    low, high = 0, min(len(wanted), len(got))
    while low < high:
        middle = min((low + high) // 2 + 1, low + 50_000)
        low, high = (middle, high) if wanted[low:middle] == got[low:middle] else (low, middle - 1)
    return low


def text_note(wanted: Any, got: Any, at: int) -> str:
    """For two strings, or two bytes, that first differ at `at`."""
    if not got or not wanted:
        return ""
    if at == len(wanted):
        return f"It should not have {_ending(got, at)} at the end."
    if at == len(got):
        return f"It lacks {_ending(wanted, at)} at the end."
    note = f"They first differ at {_place(got, at)}: "
    note += f"it should have {_character(wanted, at)} but has {_character(got, at)}."
    if len(got) > _STUDIED_LENGTH:
        return note
    if wanted.lower() == got.lower():
        return "Only upper and lower case differ."
    if isinstance(got, str) and unicodedata.normalize("NFC", wanted) == unicodedata.normalize("NFC", got):
        return f"{note} {TWO_ENCODINGS}"
    if got[:0].join(wanted.split()) == got[:0].join(got.split()):
        return f"{note} Only whitespace differs."
    is_obvious = len(wanted) <= 3 and (wanted + got).isascii()
    return "" if is_obvious else note


def _place(text: Any, at: int) -> str:
    if isinstance(text, bytes) or "\n" not in text[:at]:
        return f"index {at:,}"
    line, column = text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at)
    return f"line {line:,}, column {column} of the text"


def _ending(text: Any, at: int) -> str:
    if len(text) == at + 1:
        return _character(text, at)
    return show(text[at:], 40) + (" (whitespace)" if text[at:].isspace() else "")


def _character(text: Any, index: int) -> str:
    one = text[index : index + 1]
    if isinstance(one, bytes) or (one.isascii() and one.isprintable() and one != " "):
        return repr(one)
    name = unicodedata.name(one, "control character").lower()
    return _INVISIBLE.get(one) or f"{one!r} ({name}, U+{ord(one):04X})"
