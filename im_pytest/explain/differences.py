"""Finds where two values differ. Each finder knows one kind of value, and returns None for the others."""

import math
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from im_pytest.explain.recorder import ATOMS
from im_pytest.explain.values import WITH_KEY, Path, TooSlow, attributes, is_approx, kind_of, patience, show
from im_pytest.report import count

Same = Callable[[Any, Any], bool]

_COUNTED_ITEMS = 20_000  # in a longer list, only the first difference is looked for
_INVISIBLE = {" ": "a space", "\n": "a line break", "\t": "a tab", "\r": "a carriage return"}


class Difference(NamedTuple):
    note: str = ""
    in_wanted: Path | None = None  # what to mark in each
    in_got: Path | None = None


class Inside(NamedTuple):
    """The difference is further in, under this key."""

    wanted_key: Any
    got_key: Any
    aside: str = ""


def equal(wanted: Any, got: Any) -> bool:
    try:
        return wanted is got or bool(wanted == got)
    except Exception:  # arrays, and lists nested without end
        with suppress(Exception):
            return bool(wanted.equals(got) if hasattr(wanted, "equals") else (wanted == got).all())
        return False


def difference(wanted: Any, got: Any) -> Difference:
    try:
        with patience():
            return _difference(wanted, got)
    except (Exception, TooSlow):
        return Difference()


def _difference(wanted: Any, got: Any) -> Difference:
    same: Same = equal
    if is_approx(wanted):
        same, wanted = _within(wanted), wanted.expected
    in_wanted: Path = ()
    in_got: Path = ()
    aside = ""
    while True:
        finders = (finder(wanted, got, same) for finder in _FINDERS)
        found = next((found for found in finders if found is not None), Difference("", (), ()))
        if not isinstance(found, Inside) or len(in_got) > 20:
            break
        wanted, got, aside = wanted[found.wanted_key], got[found.got_key], aside or found.aside
        in_wanted, in_got = (*in_wanted, found.wanted_key), (*in_got, found.got_key)
    if isinstance(found, Inside):
        return Difference("They differ somewhere deep inside. Does the result contain itself?")
    note = found.note
    if in_got:
        path = "".join(f"[{show(key, 30)}]" for key in in_got)
        short = show(wanted, 40), show(got, 40)
        values = f"it should be {short[0]} but is {short[1]}" if short[0] != short[1] else "they differ"
        note = " ".join(filter(None, [f"At {path} {values}.", note, aside]))
    return Difference(
        note,
        (*in_wanted, *found.in_wanted) if found.in_wanted is not None else in_wanted or None,
        (*in_got, *found.in_got) if found.in_got is not None else in_got or None,
    )


def _within(approx: Any) -> Same:
    import pytest

    def same(wanted: Any, got: Any) -> bool:
        return equal(pytest.approx(wanted, approx.rel, approx.abs, approx.nan_ok), got)

    return same


def listed(items: Iterable[Any], total: int) -> str:
    first = [show(item, 30) for item in islice(items, 4)]
    if total > 4:
        return f"{', '.join(first[:3])} and {total - 3:,} more"
    return " and ".join(filter(None, [", ".join(first[:-1]), *first[-1:]]))


def _distinct(items: list[Any]) -> str:
    different = list({show(item): item for item in items[:100]}.values())
    return listed(different, len(different))


def _missing_and_extra(missing: list[Any], extra: list[Any], what: str = "item") -> str:
    said = [
        f"{label} {what}{'s' * (len(items) > 1)}: {listed(items, len(items))}."
        for label, items in (("Missing", missing), ("Extra", extra))
        if items
    ]
    return " ".join(said)


def _numbers(wanted: Any, got: Any, same: Same) -> Difference | None:
    if not all(isinstance(value, int | float) and not isinstance(value, bool) for value in (wanted, got)):
        return None
    note = ""
    if isinstance(wanted, float) or isinstance(got, float):
        if wanted != wanted and got != got:
            note = "nan is not equal to anything, not even to nan."
        elif math.isclose(wanted, got, rel_tol=1e-9, abs_tol=1e-12):
            note = "They differ only by a tiny rounding error, as decimal numbers in a computer often do."
        elif digits := next((n for n in range(1, 9) if round(got, n) == wanted), 0):
            note = f"They differ only by rounding: it should be rounded to {count(digits, 'decimal')}."
        elif digits := next((n for n in range(1, 9) if round(wanted, n) == got), 0):
            note = f"They differ only by rounding: it has been rounded to {count(digits, 'decimal')}."
    return Difference(note, (), ())


def _character(text: Any, index: int) -> str:
    one = text[index : index + 1]
    if isinstance(one, bytes) or (one.isascii() and one.isprintable() and one != " "):
        return repr(one)
    name = unicodedata.name(one, "control character").lower()
    return _INVISIBLE.get(one) or f"{one!r} ({name}, U+{ord(one):04X})"


def first_mismatch(wanted: Any, got: Any) -> int:
    """Halving, because comparing slices is far quicker than a loop over millions of items."""
    low, high = 0, min(len(wanted), len(got))
    while low < high:
        middle = min((low + high) // 2 + 1, low + 50_000)
        low, high = (middle, high) if wanted[low:middle] == got[low:middle] else (low, middle - 1)
    return low


def _text(wanted: Any, got: Any, same: Same) -> Difference | None:
    if type(wanted) is not type(got) or type(wanted) not in (str, bytes):
        return None
    at = first_mismatch(wanted, got)
    tail = first_mismatch(wanted[at:][::-1], got[at:][::-1])
    marks = [(slice(at, len(text) - tail),) for text in (wanted, got)]
    place = f"index {at:,}"
    if isinstance(got, str) and "\n" in got[:at]:
        place = f"line {got.count(chr(10), 0, at) + 1:,}, column {at - got.rfind(chr(10), 0, at)} of the text"
    if not got or not wanted:
        note = ""
    elif wanted.lower() == got.lower():
        note = "Only upper and lower case differ."
    elif at == len(wanted) or at == len(got):
        longer = max(wanted, got, key=len)
        rest = _character(longer, at) if len(longer) == at + 1 else show(longer[at:], 40)
        rest += " (whitespace)" if len(longer) > at + 1 and longer[at:].isspace() else ""
        note = f"It should not have {rest} at the end." if longer is got else f"It lacks {rest} at the end."
    else:
        note = (
            f"They first differ at {place}: "
            f"it should have {_character(wanted, at)} but has {_character(got, at)}."
        )
        if isinstance(got, str) and unicodedata.normalize("NFC", wanted) == unicodedata.normalize("NFC", got):
            note += " The same letter is encoded in two ways."
        elif wanted[:0].join(wanted.split()) == got[:0].join(got.split()):
            note += " Only whitespace differs."
        elif len(wanted) <= 3 and (wanted + got).isascii():
            note = ""
    return Difference(note, *marks)


def _sequences(wanted: Any, got: Any, same: Same) -> Difference | Inside | None:
    if not any(isinstance(wanted, kind) and isinstance(got, kind) for kind in (list, tuple)):
        return None
    shorter = min(len(wanted), len(got))
    if same is equal and shorter > _COUNTED_ITEMS:
        at = first_mismatch(wanted, got)
    else:
        at = next((index for index in range(shorter) if not same(wanted[index], got[index])), shorter)
    sizes = f"It has {count(len(got), 'item')} instead of {len(wanted):,}." if len(wanted) != len(got) else ""
    if not got or not wanted:
        return Difference("", (at,), (at,))
    if same is equal and (surplus := _surplus(wanted, got)):
        missing, extra = surplus
        if not missing and not extra:
            is_reversed = list(wanted) == list(got)[::-1]
            order = (
                "in reverse order"
                if is_reversed
                else "in the wrong order" + (f" from index {at:,} on" if at else "")
            )
            return Difference(f"The items are right, but {order}.", (at,), (at,))
        if not missing or not extra:
            is_repeat = extra and all(any(equal(item, other) for other in wanted) for item in extra[:4])
            note = (
                f"There too often: {_distinct(extra)}." if is_repeat else _missing_and_extra(missing, extra)
            )
            return Difference(f"{sizes} {note}", (at,), (at,))
    if at == shorter:
        longer = max(wanted, got, key=len)
        note = (
            f"From index {at:,} on, {listed(longer[at : at + 4], len(longer) - at)} "
            f"should {'not ' * (longer is got)}be there."
        )
        return Difference(f"{sizes} {note}" if sizes else "", (at,), (at,))
    return Inside(at, at, sizes)


def _surplus(wanted: Any, got: Any) -> tuple[list[Any], list[Any]] | None:
    """The items that only one side has, counting repeats."""
    if len(wanted) + len(got) > 2 * _COUNTED_ITEMS:
        return None
    if ATOMS.issuperset(map(type, wanted)) and ATOMS.issuperset(map(type, got)):
        wanted, got = Counter(wanted), Counter(got)
        return list((wanted - got).elements()), list((got - wanted).elements())
    if len(wanted) + len(got) > 400:
        return None
    missing, extra = [], list(got)
    for item in wanted:
        index = next((index for index, other in enumerate(extra) if equal(item, other)), None)
        if index is None:
            missing.append(item)
        else:
            del extra[index]
    return missing, extra


def _collections(wanted: Any, got: Any, same: Same) -> Difference | Inside | None:
    are_dicts = isinstance(wanted, dict) and isinstance(got, dict)
    if not (are_dicts or isinstance(wanted, set | frozenset) and isinstance(got, set | frozenset)):
        return None
    missing, extra = [key for key in wanted if key not in got], [key for key in got if key not in wanted]
    if not are_dicts and len(missing) + len(extra) < 1000:
        missing, extra = sorted(missing, key=show), sorted(extra, key=show)
    if missing or extra:
        note = _missing_and_extra(missing, extra, "key" if are_dicts else "item")
        marks = [(keys[0], *[WITH_KEY] * are_dicts) if keys else None for keys in (missing, extra)]
        return Difference(note, *marks)
    for key in wanted if are_dicts else ():
        if not same(wanted[key], got[key]):
            return Inside(key, next(own for own in got if own is key or equal(own, key)))
    return Difference("The items are right, but in the wrong order.")


def _tables(wanted: Any, got: Any, same: Same) -> Difference | None:
    if {type(wanted).__module__.partition(".")[0], type(got).__module__.partition(".")[0]} & {
        "numpy",
        "pandas",
    }:
        from im_pytest.explain.tables import table_difference

        if (note := table_difference(wanted, got, same)) is not None:
            return Difference(note)
    return None


def _kinds(wanted: Any, got: Any, same: Same) -> Difference | None:
    if type(wanted) is type(got) or wanted is None or got is None:
        return None
    note = f"It is {kind_of(type(got))}, and should be {kind_of(type(wanted))}."
    groups: tuple[Any, ...] = (list, tuple, set, frozenset, range, type({}.keys()), type({}.values()))
    if isinstance(wanted, groups) and isinstance(got, groups) and len(wanted) == len(got) <= _COUNTED_ITEMS:
        if _surplus(list(wanted), list(got)) == ([], []):
            in_order = isinstance(wanted, set | frozenset) or list(wanted) == list(got)
            note = f"The items are right, but it{note[2:]}" if in_order else note
    elif {type(wanted), type(got)} <= ATOMS and str(wanted) == str(got):
        note += " Look at the quotes."
    elif isinstance(got, list | tuple) and len(got) == 1 and equal(wanted, got[0]):
        note += " The right value is inside it."
    elif callable(got) and not callable(wanted):
        note += " To call a function, put () after its name."
    return Difference(note, (), ())


def _objects(wanted: Any, got: Any, same: Same) -> Difference | None:
    ours, theirs = attributes(wanted), attributes(got)
    if type(wanted) is not type(got) or not ours:
        return None
    for name, value in ours.items():
        if name not in theirs or not same(value, theirs[name]):
            found = f"is {show(theirs[name], 40)}" if name in theirs else "is not there"
            return Difference(f"Its {name} should be {show(value, 40)} but {found}.", (), ())
    if not any("__eq__" in vars(kind) for kind in type(got).__mro__[:-1]):
        return Difference(
            f"They hold the same values, but {type(got).__name__} has no __eq__ to compare them with."
        )
    return Difference(
        f"They hold the same values, but the __eq__ of {type(got).__name__} says that they differ."
    )


_FINDERS = (_numbers, _text, _sequences, _collections, _tables, _kinds, _objects)
