"""Keeps a value as it was at one moment, without running the student's code or keeping objects alive."""

import builtins
import weakref
from collections import Counter, OrderedDict, defaultdict, deque
from typing import Any

# A test may replace len or min to see that the student's code does without it.
globals()["__builtins__"] = dict(vars(builtins))

COPIED_ITEMS = 1000  # per value; a larger one is shown by the test's name for it
COPIED_PER_TEST = 100_000  # so that a test that calls in a tight loop is not slowed down
LONGEST_TEXT = 100_000
_DEEPEST = 20

SCALARS = frozenset({int, float, complex, bool, type(None), range})
ATOMS = SCALARS | {str, bytes}
MUTABLE = (list, dict, set)
_MAPPINGS = frozenset({dict, Counter, OrderedDict, defaultdict})
_FLAT = frozenset({set, frozenset, bytearray})
_CONTAINERS = _MAPPINGS | _FLAT | {list, tuple, deque}


class Unknown:
    """Stands for a value that was not recorded."""


class _CannotCopy(Exception):
    pass


class Weak(weakref.ref[Any]):
    """Holding on to a file or an instance would delay its closing, which a test could see."""

    __slots__ = ("kind", "state")
    kind: type
    state: Any  # a snapshot of its attributes, if its class is the student's


def hold(value: Any) -> Any:
    kind = type(value)
    if kind in _CONTAINERS or not kind.__weakrefoffset__:
        return value
    weak = Weak(value)
    weak.kind, weak.state = kind, Unknown
    return weak


def held(value: Any) -> Any:
    """The value behind what `hold` gave; still a Weak if it is gone."""
    if type(value) is Weak and (alive := value()) is not None:
        return alive
    return value


def attributes(value: Any) -> dict[str, Any]:
    """An object's own attributes, read without running any of its code."""
    try:
        return dict(object.__getattribute__(value, "__dict__"))
    except (AttributeError, TypeError):
        return {}


def library_of(kind: type) -> str:
    return str(kind.__module__).partition(".")[0]


def _is_array(kind: type) -> bool:
    return kind.__name__ in ("ndarray", "Series", "DataFrame") and library_of(kind) in ("numpy", "pandas")


def _is_plain(items: Any) -> bool:
    """Whether hashing and comparing them runs no one's code."""
    return ATOMS.issuperset(map(type, items)) or all(
        type(item) in ATOMS or (type(item) is tuple and _is_plain(item)) for item in items
    )


class Copier:
    """Like deepcopy for built-in containers and arrays, but within an allowance."""

    def __init__(self, modules: set[str]) -> None:
        self.modules = modules  # whose classes are the student's
        self.allowance = COPIED_PER_TEST
        self._room = 0
        self._may_hold = True

    def snapshot(self, value: Any, may_hold: bool) -> Any:
        """Unless `may_hold`, the snapshot keeps nothing alive whose end a test could see."""
        kind = type(value)
        if kind in ATOMS:
            return value if kind in SCALARS or len(value) <= LONGEST_TEXT else Unknown
        if self.allowance < COPIED_ITEMS and kind in _CONTAINERS:
            return Unknown
        self._room = room = COPIED_ITEMS if self.allowance >= COPIED_ITEMS else 0
        self._may_hold = may_hold
        try:
            return self._copy(value, 0)
        except (_CannotCopy, RuntimeError):  # the latter if another thread changes it meanwhile
            return Unknown
        finally:
            self.allowance -= room - self._room

    def _copy(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if kind in ATOMS:
            return value
        if kind not in _CONTAINERS:
            return self._copy_object(value, depth)
        self._spend(len(value) + 10, depth)
        if kind in _MAPPINGS:
            if not _is_plain(value):
                raise _CannotCopy
            twin = value.copy()
            for key, item in value.items():
                twin[key] = self._copy(item, depth + 1)
            return twin
        if ATOMS.issuperset(map(type, value)):
            return kind(value)
        if kind in _FLAT:
            if not _is_plain(value):
                raise _CannotCopy
            return kind(value)
        return kind([self._copy(item, depth + 1) for item in value])

    def _copy_object(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if _is_array(kind):
            self._spend(value.size + 200, depth)  # such a copy is slow, however small
            if self._may_hold:
                return value.copy()
        kept = hold(value)
        if type(kept) is not Weak:
            if not self._may_hold:
                raise _CannotCopy
        elif self._room and kind.__module__ in self.modules:
            try:
                kept.state = self._copy(attributes(value), depth + 1)
            except _CannotCopy:
                kept.state = Unknown
        return kept

    def _spend(self, items: int, depth: int) -> None:
        if items > self._room or depth > _DEEPEST:
            raise _CannotCopy
        self._room -= items


def has_changed(before: Any, now: Any) -> bool:
    """Whether a value, or a later snapshot of it, can be seen to differ from a snapshot."""
    if before is now or before is Unknown or now is Unknown:
        return False
    kind = type(before)
    if kind is Weak:
        if type(now) is Weak:
            return before() is not now() or has_changed(before.state, now.state)
        return before() is not now or has_changed(before.state, attributes(now))
    if kind is not type(now):
        return True
    if kind in ATOMS:
        return bool(before != now)
    if _is_array(kind):
        return not before.equals(now) if hasattr(kind, "equals") else bool(before.tobytes() != now.tobytes())
    if kind not in _CONTAINERS or len(before) != len(now):
        return True
    if kind in _FLAT:
        return not _is_plain(now) or bool(before != now)
    if kind in _MAPPINGS and any(map(has_changed, [*before.values()], [*now.values()])):
        return True
    return any(map(has_changed, [*before], [*now]))  # lists, in case another thread changes it meanwhile
