"""Writes any value briefly and safely: huge, cyclic, or with a __repr__ that raises or never returns."""

import operator
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

from im_pytest.explain.patience import TooSlow, patience, safely
from im_pytest.explain.snapshots import Weak, attributes, held, library_of
from im_pytest.report import Excerpt

WIDTH = 100

Path = tuple[Any, ...]  # keys and indexes into a value; for text, a slice comes last

WITH_KEY = object()  # ends a path into a dict when the key itself is what differs

_OPEN, _CLOSE = "\x00", "\x01"  # around the marked part, until it becomes an Excerpt
_BRACKETS: dict[type, str] = {list: "[]", tuple: "()", dict: "{}", set: "{}", frozenset: "{}", deque: "[]"}
_NOISE = re.compile(r" at 0x[0-9a-fA-F]+| id='\d+'|im_pytest\S+\(\) |\b\w+\.<locals>\.")
_TEMPORARY = re.compile(r"[^'\"\s]*[\\/]pytest-of-[^\\/]+[\\/]+pytest-\d+[\\/]+[^\\/'\"]+")
_NOUNS = {
    "str": "string",
    "dict": "dictionary",
    "int": "whole number (int)",
    "float": "decimal number (float)",
    "bool": "True or False",
    "builtin_function_or_method": "function",
    "bytes": "bytes object",
    "ndarray": "NumPy array",
}
_slow_kinds: set[type] = set()


def show(value: Any, width: int = WIDTH) -> str:
    return marked(value, None, width).text


def marked(value: Any, focus: Path | None, width: int = WIDTH) -> Excerpt:
    """If the value is too long, what is left out is what lies far from `focus`."""
    text = _write(value, width, focus, frozenset())
    if "pytest-of-" in text and focus is None:
        text = _TEMPORARY.sub("…", text)
    start, end = text.find(_OPEN), text.find(_CLOSE) - 1
    return Excerpt(text.replace(_OPEN, "").replace(_CLOSE, ""), *((start, end) if start >= 0 else ()))


def kind_of(kind: type) -> str:
    """As in "should return a list"."""
    if kind is type(None):
        return "None"
    noun = _NOUNS.get(kind.__name__, kind.__name__)
    return noun if kind is bool else f"{'an' if noun[0].lower() in 'aeio' else 'a'} {noun}"


def noun_for(value: Any) -> str:
    if isinstance(value, int | float):
        return "value" if isinstance(value, bool) else "number"
    return kind_of(type(value)).removeprefix("an ").removeprefix("a ")


def is_approx(value: Any) -> bool:
    return type(value).__name__.startswith("Approx") and type(value).__module__.startswith("_pytest")


def error_text(error: BaseException, width: int = 200) -> str:
    said = safely(lambda: str(error)[: 10 * width], "")
    said = _TEMPORARY.sub("…", _NOISE.sub("", said))
    return clip(" ".join(said.split()), width)


def clip(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 1]}…"


def _write(value: Any, room: int, focus: Path | None, inside: frozenset[int]) -> str:
    if focus == ():
        return _OPEN + _write(value, room, None, inside) + _CLOSE
    value = held(value)
    kind = type(value)
    if kind is str or kind is bytes:
        return _text(value, room, focus[0] if focus else None)
    if kind is int:
        return _whole_number(value, room)
    if kind in (float, complex, bool, type(None), range):
        return repr(value)
    if id(value) in inside or len(inside) > 12:
        return "[...]" if id(value) in inside else "…"
    if base := next((base for base in _BRACKETS if issubclass(kind, base)), None):
        return _container(value, base, room, focus, inside | {id(value)})
    if is_approx(value):
        return f"about {_write(value.expected, room, focus, inside)}"
    text = _object(value, room, inside | {id(value)})
    return f"{_OPEN}{text}{_CLOSE}" if focus else text


def _whole_number(value: int, room: int) -> str:
    if value.bit_length() > 10_000:  # Python refuses to write it out
        return f"<a number of about {int(value.bit_length() * 0.30103):,} digits>"
    digits = repr(value)
    return digits if len(digits) <= max(room, 30) else f"{digits[:12]}…{digits[-12:]} ({len(digits)} digits)"


def _text(value: Any, room: int, stretch: slice | None) -> str:
    room = max(room, 24)
    is_long = len(value) > room
    start = max(stretch.start - room // 3, 0) if stretch and is_long else 0
    end = start + (room * 2 // 3 if is_long else room)
    text = repr(value[start:end])
    if stretch:
        quote = text[-1]

        def column(index: int) -> int:
            # The added quotes make repr() escape this piece as it did the whole.
            extra = ("'" if quote == '"' else "'\"") if "'" in text[1:-1] or quote == '"' else ""
            piece = value[start : min(index, end)] + (extra if type(value) is str else extra.encode())
            return len(repr(piece)) - 1 - {"": 0, "'": 1, "'\"": 3}[extra]

        left, right = column(stretch.start), column(stretch.stop)
        text = f"{text[:left]}{_OPEN}{text[left:right]}{_CLOSE}{text[right:]}"
    return f"{'…' if start else ''}{text}{'…' if end < len(value) else ''}"


def _container(value: Any, base: Any, room: int, focus: Path | None, inside: frozenset[int]) -> str:
    """It is read through `base`, so that none of a subclass's own methods is run."""
    size = base.__len__(value)
    is_set = base in (set, frozenset)
    if is_set and not size:
        return f"{type(value).__name__}()"
    in_order = sorted(base.__iter__(value), key=_set_order) if is_set and size <= 1000 else None

    def items() -> Iterator[Any]:
        return iter(in_order or base.__iter__(value))

    at = None
    if focus and (is_set or base is dict):
        at = safely(lambda: operator.indexOf(items(), focus[0]), None)
    elif focus:
        at = focus[0]

    def entry(item: Any, share: int, here: Path | None) -> str:
        if base is not dict:
            return _write(item, share, here, inside)
        label, content = f"{_write(item, 40, None, inside)}: ", base.__getitem__(value, item)
        if here and here[0] is WITH_KEY:
            return f"{_OPEN}{label}{_write(content, 30, None, inside)}{_CLOSE}"
        return label + _write(content, share, here, inside)

    def entries_from(first: int) -> list[str]:
        """As many as fit. A run that starts just before the focus always reaches it."""
        written: list[str] = []
        left = room
        for index, item in enumerate(islice(items(), first, None), first):
            is_past_focus = at is None or index > at
            if focus and index == at:
                part = entry(item, max(left, room // 2) - 4, focus[1:])
            else:
                part = entry(item, (left if is_past_focus else room // 3) - 4, None)
            left -= len(part) + 2
            if left < 0 and written and (at is None or is_past_focus or first < at - 2):
                break
            written.append(part)
        return written

    first, written = 0, entries_from(0)
    if at is not None and len(written) <= min(at, size - 1):
        first = max(min(at, size) - 2, 0)
        written = entries_from(first)
    if first + len(written) < size:
        written.append("…")
    if first:
        written.insert(0, "…")
    opening, closing = _BRACKETS[base][0], _BRACKETS[base][1]
    text = f"{opening}{', '.join(written)}{',' if base is tuple and size == 1 else ''}{closing}"
    if type(value) in (list, tuple, dict, set):
        return text
    return type(value).__name__ + (text if base is tuple else f"({text})")


def _set_order(item: Any) -> tuple[int, float, str]:
    """One order, so that the same set always reads the same."""
    return (0, item, "") if type(item) in (int, float) else (1, 0, show(item))


def _object(value: Any, room: int, inside: frozenset[int]) -> str:
    kind: Any = type(value)
    if kind is Weak:
        return f"<{kind_of(value.kind)}>"
    if issubclass(kind, type):
        return str(value.__name__)
    if kind in (FunctionType, BuiltinFunctionType, MethodType, ModuleType):
        name = getattr(value, "__name__", "")
        noun = "module" if kind is ModuleType else "function"
        return "<a lambda>" if name == "<lambda>" else f"<the {noun} {name}>"
    if kind.__module__ == "builtins" and hasattr(kind, "__next__"):
        return f"<{kind_of(kind)}{'' if kind.__name__ == 'generator' else ' object'}>"
    if library_of(kind) == "pandas" and hasattr(value, "shape"):
        return _table(value, room)
    if kind.__repr__ is not object.__repr__ and kind not in _slow_kinds:
        try:
            with patience():
                text = _NOISE.sub("", repr(value)[: 20 * WIDTH])
            return clip(re.sub(r"\s*\n\s*|[\x00\x01]", " ", text), max(room, 40))
        except TooSlow:
            _slow_kinds.add(kind)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            return f"<{kind_of(kind)} whose __repr__ raises {type(error).__name__}>"
    if kind in _slow_kinds:
        return f"<{kind_of(kind)} whose __repr__ does not finish>"
    own = attributes(value) if room > 20 else {}
    parts = [f"{name}={_write(item, room // 2, None, inside)}" for name, item in islice(own.items(), 4)]
    return f"<{kind.__name__} {', '.join(parts + ['…'] * (len(own) > 4))}>" if parts else f"<{kind_of(kind)}>"


def _table(value: Any, room: int) -> str:
    name = type(value).__name__
    with suppress(Exception):
        if name == "DataFrame":
            data = value.iloc[:12].to_dict("list")
        elif name == "Series":
            data = value.iloc[:12].to_dict()
        else:
            data = list(value[:12])
        return f"{name}({show(data, room)}{', …' if len(value) > 12 else ''})"
    return f"<{kind_of(type(value))}>"
