"""Short views of long texts. difflib is slow on large input, so it only ever sees a small window."""

import unicodedata
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple

from im_pytest.explain.texts import first_mismatch

WINDOW = 200  # lines, from the first difference on
CONTEXT = 2
SHOWN_PER_CHANGE = 4
SHOWN_IN_ALL = 20
WIDTH = 76  # a wider line would wrap in the panel, away from its marks
LEAD = 30  # characters kept in front of a difference that is far into a line
ALIKE = 0.5  # lines with less in common than this would be marked nearly all over


class Diff(NamedTuple):
    line: int  # of the first difference
    text: str


def diff(expected: str, actual: str) -> Diff:
    """Of two texts that differ."""
    old, new = (text.split("\n") if text else [] for text in (expected, actual))
    same = next(index for index, (one, other) in enumerate(zip_longest(old, new)) if one != other)
    start, end = max(same - CONTEXT, 0), same + WINDOW
    is_cut = max(len(old), len(new)) > end
    before, after = old[same:end], new[same:end]
    steps = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    if is_cut and len(steps) > 1 and steps[-1][0] != "equal":
        steps.pop()  # it may come only from where the window ends
    _, _, old_end, _, new_end = steps[-1]
    has_more = old[same + old_end :] != new[same + new_end :]

    lines = ["  …"] * bool(start) + _plain("  ", old[start:same])
    for step in steps:
        kind, i, j, k, m = step
        if kind == "equal":
            lines += _unchanged(before[i:j], is_last=step is steps[-1])
        elif len(lines) < SHOWN_IN_ALL:
            lines += _changed(before[i:j], after[k:m])
        else:
            has_more = True
            break
    return Diff(same + 1, "\n".join(lines + ["(more differences follow)"] * has_more))


def opening(text: str) -> str:
    """Enough of an output to judge it by."""
    lines = text.split("\n")
    shown = [_visible(line[:300]) + "…" * (len(line) > 300) for line in lines[:40]]
    return "\n".join(shown + [f"… ({len(lines):,} lines in all)"] * (len(lines) > len(shown)))


def pointed_at(text: str, line: int, column: int) -> str:
    found = "".join(text.split("\n", line)[line - 1 : line])
    start = max(column - 1 - LEAD, 0) if column > WIDTH - LEAD else 0
    indent = _columns(_clipped(found[: column - 1], start))
    return f"{_clipped(found, start)}\n{' ' * indent}^" if found else ""


def _unchanged(lines: list[str], is_last: bool) -> list[str]:
    tail = [] if is_last else lines[CONTEXT:][-CONTEXT:]
    return _plain("  ", lines[:CONTEXT]) + ["  …"] * (len(lines) > CONTEXT + len(tail)) + _plain("  ", tail)


def _changed(old: list[str], new: list[str]) -> Iterator[str]:
    for one, other in zip_longest(old[:SHOWN_PER_CHANGE], new[:SHOWN_PER_CHANGE]):
        if one is None:
            yield from _plain("+ ", [other])
        elif other is None:
            yield from _plain("- ", [one])
        else:
            yield from _marked(one, other)
    if max(len(old), len(new)) > SHOWN_PER_CHANGE:
        yield "(more lines differ here)"


def _marked(old: str, new: str) -> Iterator[str]:
    same = first_mismatch(old, new)
    start = same - LEAD if same > WIDTH - LEAD and max(len(old), len(new)) > WIDTH else 0
    # More is compared than shown, or the place where a line is cut would be marked as a change.
    old, new = (_clipped(line, start, 3 * WIDTH) for line in (old, new))
    if unicodedata.normalize("NFC", old) == unicodedata.normalize("NFC", new):  # two spellings of é
        start = max(first_mismatch(old, new) - LEAD, 0)
        old, new = (_clipped(line, start).encode("ascii", "backslashreplace").decode() for line in (old, new))
    matcher = SequenceMatcher(None, old, new, autojunk=False)
    under_old = under_new = ""
    if matcher.ratio() >= ALIKE or old.strip() == new.strip():
        for kind, i, j, k, m in matcher.get_opcodes():
            sign = {"equal": " ", "replace": "^", "delete": "-", "insert": "+"}[kind]
            under_old += sign * _columns(old[:WIDTH][i:j])
            under_new += sign * _columns(new[:WIDTH][k:m])
    for lead, line, under in (("- ", old, under_old), ("+ ", new, under_new)):
        yield lead + _clipped(line, 0)
        if under.strip():
            yield "? " + under.rstrip()


def _plain(lead: str, lines: list[str]) -> list[str]:
    return [lead + _clipped(line, 0) for line in lines]


def _clipped(line: str, start: int, width: int = WIDTH) -> str:
    return "…" * bool(start) + _visible(line[start : start + width]) + "…" * (len(line) > start + width)


def _visible(text: str) -> str:
    """A tab or a no-break space must not pass for a space."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def _columns(text: str) -> int:
    return sum(
        1 + (unicodedata.east_asian_width(char) in "WF") for char in text if not unicodedata.combining(char)
    )
