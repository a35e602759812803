"""Finds where two values differ. Each finder knows one kind of value, and returns None for the others."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from enum import Enum
from inspect import isroutine
from itertools import filterfalse, islice
from typing import Any, NamedTuple

from im_pytest.explain.patience import safely
from im_pytest.explain.snapshots import ATOMS, attributes, library_of
from im_pytest.explain.texts import first_mismatch, text_note
from im_pytest.explain.values import WITH_KEY, Path, is_approx, kind_of, show
from im_pytest.words import count

Same = Callable[[Any, Any], bool]

_COUNTED_ITEMS = 20_000  # in a longer list, only the first difference is looked for
_SETS: Any = (set, frozenset, type({}.keys()))  # these compare with each other


class Difference(NamedTuple):
    note: str = ""
    in_wanted: Path | None = None  # what to mark in each
    in_got: Path | None = None


class Inside(NamedTuple):
    """The difference is further in, under this key."""

    key: Any
    aside: str = ""


def equal(wanted: Any, got: Any) -> bool:
    try:
        return wanted is got or bool(wanted == got)
    except Exception:  # arrays, and lists nested without end
        with suppress(Exception):
            return bool(wanted.equals(got) if hasattr(wanted, "equals") else (wanted == got).all())
        return False


def difference(wanted: Any, got: Any) -> Difference:
    return safely(lambda: _difference(wanted, got), Difference())


def is_same(wanted: Any, got: Any) -> bool:
    """`equal`, for use outside `difference`, where nothing else would stop an endless __eq__."""
    return safely(lambda: equal(wanted, got), False)


def _difference(wanted: Any, got: Any) -> Difference:
    same: Same = equal
    if is_approx(wanted):
        same, wanted = _within(wanted), wanted.expected
    path: Path = ()
    aside, seen = "", set()
    while isinstance(found := _one_level(wanted, got, same), Inside):
        if id(got) in seen:
            return Difference("The result contains itself.")
        if len(path) > 20:
            return Difference("They differ somewhere deep inside.")
        seen.add(id(got))
        wanted, got, path, aside = wanted[found.key], got[found.key], (*path, found.key), aside or found.aside
    if not path:
        return found
    place = "".join(f"[{show(key, 30)}]" for key in path)
    ours, theirs = show(wanted, 40), show(got, 40)
    fact = (
        f"At {place} it should be {ours} but is {theirs}." if ours != theirs else f"At {place} they differ."
    )
    note = " ".join(filter(None, [fact, found.note, aside]))
    return Difference(note, path + (found.in_wanted or ()), path + (found.in_got or ()))


def _one_level(wanted: Any, got: Any, same: Same) -> Difference | Inside:
    plain = _plain(wanted), _plain(got)
    if (plain[0] is not wanted or plain[1] is not got) and not same(
        *plain
    ):  # the value is wrong, not its kind
        wanted, got = plain
    findings = (finder(wanted, got, same) for finder in _FINDERS)
    return next((found for found in findings if found is not None), Difference("", (), ()))


def _plain(value: Any) -> Any:
    """Python's own number for one of NumPy's."""
    is_scalar = library_of(type(value)) == "numpy" and getattr(value, "shape", None) == ()
    return value.item() if is_scalar else value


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
    if wanted != wanted and got != got:
        note = "nan is not equal to anything, not even to nan."
    elif isinstance(wanted, int) and isinstance(got, int):
        note = f"They differ by {show(abs(wanted - got))}." if "digits" in show(got) else ""
    else:
        note = _rounding(wanted, got) if max(abs(wanted), abs(got)) < 1e300 else ""
    return Difference(note, (), ())


def _rounding(wanted: float, got: float) -> str:
    if math.isclose(wanted, got, rel_tol=1e-12, abs_tol=0 if wanted and got else 1e-12):
        return "They differ only by a tiny rounding error, as decimal numbers in a computer often do."
    for digits in range(1, 9) if wanted and got else ():
        if round(got, digits) == wanted or round(wanted, digits) == got:
            return f"They differ only by rounding: to {count(digits, 'decimal')} they are the same."
    return ""


def _text(wanted: Any, got: Any, same: Same) -> Difference | None:
    if type(wanted) is not type(got) or type(wanted) not in (str, bytes):
        return None
    at = first_mismatch(wanted, got)
    tail = first_mismatch(wanted[at:][::-1], got[at:][::-1])
    return Difference(
        text_note(wanted, got, at), (slice(at, len(wanted) - tail),), (slice(at, len(got) - tail),)
    )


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
    if same is equal and (note := _rearranged(wanted, got, at)):
        return Difference(f"{sizes} {note}".strip(), (at,), (at,))
    if at == shorter:
        longer = max(wanted, got, key=len)
        note = (
            f"From index {at:,} on, {listed(longer[at : at + 4], len(longer) - at)} "
            f"should {'not ' * (longer is got)}be there."
        )
        return Difference(f"{sizes} {note}" if sizes else "", (at,), (at,))
    return Inside(at, sizes)


def _rearranged(wanted: Any, got: Any, at: int) -> str:
    """Where only the order is wrong, or items are only missing, or only extra."""
    surplus = _surplus(wanted, got)
    if surplus is None or all(surplus):
        return ""
    missing, extra = surplus
    if extra and all(item in wanted for item in extra[:100]):
        return f"There too often: {_distinct(extra)}."
    if missing or extra:
        return _missing_and_extra(missing, extra)
    if list(wanted) == list(got)[::-1]:
        return "The items are right, but in reverse order."
    return f"The items are right, but in the wrong order{f' from index {at:,} on' if at else ''}."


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
    if not (are_dicts or isinstance(wanted, _SETS) and isinstance(got, _SETS)):
        return None
    missing, extra = [*filterfalse(got.__contains__, wanted)], [*filterfalse(wanted.__contains__, got)]
    if not are_dicts and len(missing) + len(extra) < 1000:
        missing, extra = sorted(missing, key=show), sorted(extra, key=show)
    if missing or extra:
        note = _missing_and_extra(missing, extra, "key" if are_dicts else "item")
        if missing and extra and show(missing[0], 30) == show(extra[0], 30):  # cut before they differ
            note += f" {_difference(missing[0], extra[0]).note}".rstrip()
        ending = (WITH_KEY,) if are_dicts else ()
        return Difference(
            note, (missing[0], *ending) if missing else None, (extra[0], *ending) if extra else None
        )
    for key in wanted if are_dicts else ():
        if wanted[key] is not got[key] and not same(wanted[key], got[key]):
            return Inside(key)
    is_reordered = are_dicts and list(wanted) != list(got)  # an OrderedDict minds
    return Difference("The items are right, but in the wrong order." if is_reordered else "")


def _tables(wanted: Any, got: Any, same: Same) -> Difference | None:
    if {library_of(type(wanted)), library_of(type(got))} & {"numpy", "pandas"}:
        from im_pytest.explain.tables import table_difference

        if (note := table_difference(wanted, got, same)) is not None:
            return Difference(note)
    return None


def _kinds(wanted: Any, got: Any, same: Same) -> Difference | None:
    if type(wanted) is type(got) or wanted is None or got is None:
        return None
    note = f"It is {kind_of(type(got))}, and should be {kind_of(type(wanted))}."
    groups: tuple[Any, ...] = (list, tuple, range, type({}.values()), *_SETS)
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
    if type(wanted) is not type(got) or not ours or isinstance(got, Enum | type) or isroutine(got):
        return None
    for name, value in ours.items():
        if name not in theirs or not same(value, theirs[name]):
            found = f"is {show(theirs[name], 40)}" if name in theirs else "is not there"
            return Difference(f"Its {name} should be {show(value, 40)} but {found}.", (), ())
    if ours.keys() != theirs.keys():
        return None
    if not any("__eq__" in vars(kind) for kind in type(got).__mro__[:-1]):
        return Difference(
            f"They hold the same values, but {type(got).__name__} has no __eq__ to compare them with."
        )
    return Difference(
        f"They hold the same values, but the __eq__ of {type(got).__name__} says that they differ."
    )


_FINDERS = (_numbers, _text, _sequences, _collections, _tables, _kinds, _objects)
