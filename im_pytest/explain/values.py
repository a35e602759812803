"""Writes any value briefly and safely: huge, cyclic, or with a __repr__ that raises or never returns."""

import re
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from types import BuiltinFunctionType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any

from im_pytest.explain.recorder import Weak, held
from im_pytest.projects import is_installed
from im_pytest.report import Excerpt

WIDTH = 100
PATIENCE_SECONDS = 0.25

Path = tuple[Any, ...]  # keys and indexes into a value; for text, a slice comes last

WITH_KEY = object()  # ends a path into a dict when the key itself is what differs

_OPEN, _CLOSE = "\x00", "\x01"  # around the marked part, until it becomes an Excerpt
_BRACKETS: dict[type, str] = {list: "[]", tuple: "()", dict: "{}", set: "{}", frozenset: "{}", deque: "[]"}
_NOISE = re.compile(r" at 0x[0-9a-fA-F]+|\w+\.<locals>\.")
_TEMPORARY = re.compile(r"[^'\"\s]*[\\/]pytest-of-[^\\/]+[\\/]+pytest-\d+[\\/]+[^\\/'\"]+")
_NOUNS = {
    "str": "string",
    "dict": "dictionary",
    "int": "whole number (int)",
    "float": "decimal number (float)",
}
_NOUNS |= {"bool": "True or False", "builtin_function_or_method": "function", "ndarray": "NumPy array"}
_slow_kinds: set[type] = set()


class TooSlow(BaseException):
    pass


@contextmanager
def patience() -> Iterator[None]:
    """Raises TooSlow inside the student's __repr__ or __eq__. The supervisor's kill is the last resort."""
    deadline = time.monotonic() + PATIENCE_SECONDS

    def trace(frame: FrameType, event: str, _: object) -> Any:
        if is_installed(frame.f_code.co_filename):
            return None
        if time.monotonic() > deadline:
            raise TooSlow
        return trace

    def ring(_: int, frame: FrameType | None) -> None:
        if frame and not is_installed(frame.f_code.co_filename):
            raise TooSlow

    with ExitStack() as undo:
        undo.callback(sys.settrace, sys.gettrace())
        sys.settrace(trace)
        has_timer = (
            sys.platform not in ("win32", "emscripten")
            and threading.current_thread() is threading.main_thread()
        )
        if has_timer:  # for a sleep, which tracing does not see
            undo.callback(signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, ring))
            undo.callback(
                signal.setitimer,
                signal.ITIMER_REAL,
                *signal.setitimer(signal.ITIMER_REAL, PATIENCE_SECONDS, 0.1),
            )
        yield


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


def attributes(value: Any) -> dict[str, Any]:
    """An object's own attributes, read without running any of its code."""
    try:
        return dict(object.__getattribute__(value, "__dict__"))
    except (AttributeError, TypeError):
        return {}


def error_text(error: BaseException, width: int = 200) -> str:
    try:
        with patience():
            said = _TEMPORARY.sub("…", _NOISE.sub("", str(error)[: 10 * width]))
    except (Exception, TooSlow):
        return ""
    return clip(" ".join(said.split()), width)


def clip(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 1]}…"


def _write(value: Any, room: int, focus: Path | None, inside: frozenset[int]) -> str:
    if focus == () or (focus and focus[0] is WITH_KEY):
        return _OPEN + _write(value, room, None, inside) + _CLOSE
    value = held(value)
    kind = type(value)
    if kind is str or kind is bytes:
        return _text(value, room, focus[0] if focus else None)
    if kind is int and value.bit_length() > 10_000:
        return f"<a number of about {int(value.bit_length() * 0.30103):,} digits>"
    if kind is int:
        digits = repr(value)
        return (
            digits if len(digits) <= max(room, 30) else f"{digits[:12]}…{digits[-12:]} ({len(digits)} digits)"
        )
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
    size = base.__len__(value)
    items: Iterable[Any] = base.__iter__(value)
    if base in (set, frozenset) and size <= 1000:  # in one order, so that the same set always reads the same
        items = sorted(
            items, key=lambda item: (0, item, "") if type(item) in (int, float) else (1, 0, show(item))
        )
    by_position = base in (list, tuple, deque)
    at = None
    if focus:
        keys = (
            (index for index, key in enumerate(items) if key is focus[0])
            if not by_position
            else iter(focus[:1])
        )
        at = next(keys, None)
        items = items if isinstance(items, list) else base.__iter__(value)

    def parts(first: int, items: Iterable[Any]) -> list[str]:
        written: list[str] = []
        left = room
        for index, item in enumerate(islice(items, first, None), first):
            here = focus[1:] if focus and index == at else None
            label = f"{_write(item, 40, None, inside)}: " if base is dict else ""
            share = (
                max(left, room // 2) if here is not None else left if at is None or index > at else room // 3
            )
            part = label + _write(
                base.__getitem__(value, item) if base is dict else item, share - 4, here, inside
            )
            if here and here[0] is WITH_KEY:
                part = f"{_OPEN}{label}{_write(base.__getitem__(value, item), 30, None, inside)}{_CLOSE}"
            left -= len(part) + 2
            if left < 0 and written and (at is None or index > at or first < at - 2):
                break
            written.append(part)
        return written

    first, written = 0, parts(0, items)
    if at is not None and len(written) <= min(at, size - 1):
        first = max(min(at, size) - 2, 0)
        written = parts(first, items if isinstance(items, list) else base.__iter__(value))
    text = ", ".join(["…"] * bool(first) + written + ["…"] * (first + len(written) < size))
    opening, closing = _BRACKETS[base][0], _BRACKETS[base][1]
    text = f"{opening}{text}{',' if base is tuple and size == 1 else ''}{closing}"
    if base in (set, frozenset) and not size:
        return f"{type(value).__name__}()"
    return text if type(value) in (list, tuple, dict, set) else f"{type(value).__name__}({text})"


def _object(value: Any, room: int, inside: frozenset[int]) -> str:
    kind: Any = type(value)
    if kind is Weak:
        return f"<{kind_of(value.kind)}>"
    if issubclass(kind, type):
        return str(value.__name__)
    if kind in (FunctionType, BuiltinFunctionType, MethodType, ModuleType):
        return f"<the {'module' if kind is ModuleType else 'function'} {getattr(value, '__name__', '')}>"
    if kind.__module__ == "builtins" and hasattr(kind, "__next__"):
        return f"<{kind_of(kind)}{'' if kind.__name__ == 'generator' else ' object'}>"
    if kind.__module__.startswith("pandas") and hasattr(value, "shape"):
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
        head = value[:12] if name.endswith("Index") else value.iloc[:12]
        data = (
            head.to_dict("list")
            if name == "DataFrame"
            else head.to_dict()
            if name == "Series"
            else list(head)
        )
        return f"{name}({show(data, room)}{', …' if len(value) > 12 else ''})"
    return f"<{kind_of(type(value))}>"
