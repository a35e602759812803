"""Terminal colour codes as names that a template can style."""

from __future__ import annotations

import re
from collections.abc import Iterator

ESCAPE = re.compile(r"\x1b\[([0-9;:?]*)([A-Za-z])")
COLOURS = ("black", "red", "green", "yellow", "blue", "magenta", "cyan", "white")

# Each code sets one aspect of the text, or clears it with "".
CODES = {
    "1": ("weight", "bold"),
    "2": ("weight", "dim"),
    "22": ("weight", ""),
    "3": ("slant", "italic"),
    "23": ("slant", ""),
    "4": ("line", "underline"),
    "24": ("line", ""),
    "39": ("colour", ""),
    **{str(first + n): ("colour", name) for first in (30, 90) for n, name in enumerate(COLOURS)},
}


def runs(text: str) -> Iterator[tuple[str, list[str]]]:
    """Split text where its look changes, into pairs such as ("FAILED", ["bold", "red"])."""
    first, *rest = ESCAPE.split(text.replace("\r\n", "\n"))
    if first:
        yield first, []
    look: dict[str, str] = {}
    for codes, command, piece in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        if command == "m":
            _apply(codes, look)
        if piece:
            yield piece, [name for name in look.values() if name]


def _apply(codes: str, look: dict[str, str]) -> None:
    numbers = (code.lstrip("0") for code in codes.split(";"))
    for number in numbers:
        if not number:
            look.clear()
        elif number in CODES:
            aspect, name = CODES[number]
            look[aspect] = name
        elif number in ("38", "48"):
            # An exact colour may be unreadable in the reader's theme, and its numbers are not codes.
            for _ in range(3 if next(numbers, "") == "2" else 1):
                next(numbers, "")
            if number == "38":
                look["colour"] = ""
