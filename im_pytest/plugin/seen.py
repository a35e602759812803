"""What a caller can see of one call, and whether two calls look different."""

import dataclasses
import inspect
import math
from collections import deque
from enum import Enum
from typing import Any, NamedTuple

from im_pytest.explain.values import show

_SIMPLE = (int, float, complex, str, bytes, bool, type(None), range)
_VALUE_MODULES = ("decimal", "fractions", "datetime")


class Seen(NamedTuple):
    result: Any = None
    error: str = ""
    printed: str = ""
    args: Any = ()
    files: tuple[tuple[str, str], ...] = ()  # those it wrote, by name, with their text
    is_lazy: bool = False  # the result is what an iterator gave
    is_fair: bool = True  # false if the input is one that the code was plainly not written for


@dataclasses.dataclass(frozen=True)
class _Object:
    """Stands for an object. The two versions have a class each, so their own objects are never equal."""

    label: str
    fields: tuple[tuple[str, Any], ...] = ()

    def __repr__(self) -> str:
        inner = ", ".join(f"{name}={value!r}" for name, value in self.fields)
        return f"{self.label}({inner})" if inner else self.label


def plain(value: Any, depth: int = 0) -> Any:
    """A copy that can be compared across versions. An object with no `==` of its own shows only its class."""
    kind = type(value)
    if kind in _SIMPLE or kind.__module__ in _VALUE_MODULES:
        return value
    if isinstance(value, Enum):
        return _Object(f"{kind.__name__}.{value.name}")
    if depth < 6:
        if kind in (list, tuple, set, frozenset, deque):
            return kind(plain(item, depth + 1) for item in value)
        if isinstance(value, dict):
            return {plain(key, depth + 1): plain(item, depth + 1) for key, item in value.items()}
        if names := _field_names(value):
            return _Object(
                kind.__name__, tuple((name, plain(getattr(value, name), depth + 1)) for name in names)
            )
        if hasattr(kind, "tolist"):
            return plain(value.tolist(), depth + 1)
        if kind.__name__ == "DataFrame":
            return plain(value.to_dict(), depth + 1)
    return _Object(f"<{kind.__name__}>")


def _field_names(value: Any) -> list[str]:
    if dataclasses.is_dataclass(type(value)):
        return [field.name for field in dataclasses.fields(value) if field.compare]
    if isinstance(value, tuple):
        return list(getattr(value, "_fields", ()))
    if inspect.isfunction(type(value).__eq__):
        return [name for name in getattr(value, "__dict__", ()) if not name.startswith("_")]
    return []


def _same(one: Any, other: Any) -> bool:
    """As a reasonable test would see it: 2 equals 2.0, and a rounding error is no difference."""
    kinds = {type(one), type(other)}
    if float in kinds and kinds <= {int, float}:
        both_nan = math.isnan(one) and math.isnan(other)
        return both_nan or math.isclose(one, other, rel_tol=1e-6, abs_tol=1e-12)
    if kinds in ({list}, {tuple}):
        return len(one) == len(other) and all(map(_same, one, other))
    if kinds == {dict}:
        return one.keys() == other.keys() and all(_same(item, other[key]) for key, item in one.items())
    if kinds == {_Object}:
        return one.label == other.label and _same(one.fields, other.fields)
    return bool(one == other)


def _outcome(seen: Seen) -> str:
    if seen.error:
        return f"raises {seen.error}"
    return f"yields {show(seen.result, 200)}" if seen.is_lazy else show(seen.result, 200)


def _holding(seen: Seen, name: str) -> str:
    text = dict(seen.files).get(name)
    return "unwritten" if text is None else f"holding {show(text, 200)}"


def difference(now: Seen, then: Seen) -> tuple[str, str] | None:
    """Words for each side, if they differ in a way that can be shown."""
    if now.error != then.error or not _same(now.result, then.result):
        words = _outcome(now), _outcome(then)
    elif now.printed != then.printed:
        words = f"prints {show(now.printed, 200)}", f"prints {show(then.printed, 200)}"
    elif not _same(now.args, then.args):
        one, other = next(pair for pair in zip(now.args, then.args, strict=True) if not _same(*pair))
        words = f"leaves its argument as {show(one, 200)}", f"as {show(other, 200)}"
    elif now.files != then.files:
        name = min(set(now.files) ^ set(then.files))[0]
        words = f"leaves {name} {_holding(now, name)}", _holding(then, name)
    else:
        return None
    return words if words[0] != words[1] else None
