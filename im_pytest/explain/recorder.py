"""Notes, while a test runs, its calls of the student's code and the values in its asserts."""

import io
import sys
import weakref
from collections import deque
from collections.abc import Callable
from types import MethodType
from typing import Any

from im_pytest.explain.testfile import Span, TestFile

KEPT_CALLS = 200
COPIED_ITEMS = 1000  # per argument; a larger one is shown by the test's name for it
COPIED_PER_TEST = 100_000  # so that a test that calls in a tight loop is not slowed down

ATOMS = frozenset({int, float, complex, str, bytes, bool, type(None), range})
MUTABLE = (list, dict, set)
_CONTAINERS = frozenset({*MUTABLE, tuple, frozenset})


class Unknown:
    """Stands for a value that was not recorded."""


class _TooBig(Exception):
    pass


class Weak(weakref.ref[Any]):
    """Holding on to a file or an instance would delay its closing, which a test could see."""

    __slots__ = ("kind",)
    kind: type

    def __eq__(self, other: object) -> bool:  # without the object's own __eq__
        return isinstance(other, Weak) and self() is other()

    def __ne__(self, other: object) -> bool:
        return not self == other


def _hold(value: Any) -> Any:
    kind = type(value)
    if not kind.__weakrefoffset__ or kind in _CONTAINERS:
        return value
    weak = Weak(value)
    weak.kind = kind
    return weak


def held(value: Any) -> Any:
    """The value behind what a Call keeps; still a Weak if it is gone."""
    if type(value) is Weak and (alive := value()) is not None:
        return alive
    return value


class Call:
    """One call from a test into the student's code."""

    file: TestFile
    span: Span
    function: Any
    before: Any  # the arguments as they were passed
    after: Any = ()  # the very objects, which the call may have changed
    keywords: Any = ()  # the names of the last arguments
    receiver: Any = None  # for a method
    changed: tuple[int, ...] = ()  # which arguments it changed
    outcome = "running"  # then "returned" or "raised"
    result: Any = Unknown
    printed: bool | None = None  # known only while the test captures output
    in_test = True  # as against in a fixture, or at the top of the test file


class Calls:
    """The latest calls of the running test."""

    def __init__(self, module: str) -> None:
        self.modules = {module}  # whose functions count as the student's
        self.latest: deque[Call] = deque(maxlen=KEPT_CALLS)
        self.changed: dict[int, tuple[Any, Call, Any]] = {}  # by id: an object, who changed it, and from what
        self.allowance = COPIED_PER_TEST
        self.in_test = False
        self._room = 0

    def snapshot(self, value: Any) -> Any:
        if type(value) in ATOMS:
            return value
        self._room = room = min(COPIED_ITEMS, self.allowance)
        try:
            return self._copy(value, 0)
        except (_TooBig, RuntimeError):  # the latter if another thread changes it meanwhile
            return Unknown
        finally:
            self.allowance -= room - self._room

    def _copy(self, value: Any, depth: int) -> Any:
        """Like deepcopy for built-in containers, but bounded, and it never runs the student's code."""
        kind = type(value)
        if kind in ATOMS:
            return value
        if kind not in _CONTAINERS:
            if (
                kind.__module__.startswith(("numpy", "pandas"))
                and hasattr(kind, "copy")
                and hasattr(kind, "size")
            ):
                self._spend(value.size + 200, depth)
                return value.copy()
            return _hold(value)
        self._spend(len(value) + 10, depth)
        if kind is dict:
            if ATOMS.issuperset(map(type, value.values())):
                return value.copy()
            return {key: self._copy(item, depth + 1) for key, item in value.items()}
        if kind in (set, frozenset) or ATOMS.issuperset(map(type, value)):
            return kind(value)
        return kind([self._copy(item, depth + 1) for item in value])

    def _spend(self, items: int, depth: int) -> None:
        if items > self._room or depth > 20:
            raise _TooBig
        self._room -= items

    def note_changes(self, call: Call) -> None:
        for index, (before, now) in enumerate(zip(call.before, call.after, strict=True)):
            if type(before) in MUTABLE and _differ(
                before, now if len(now) != len(before) else self.snapshot(now)
            ):
                call.changed += (index,)
                self.changed.setdefault(id(now), (now, call, before))
        while len(self.changed) > KEPT_CALLS:
            del self.changed[next(iter(self.changed))]


def _differ(before: Any, now: Any) -> bool:
    try:
        return now is not Unknown and (len(before) != len(now) or bool(before != now))
    except (ValueError, RecursionError):  # arrays inside
        return False


def _captured_so_far() -> int | None:
    stream = sys.stdout
    is_captured = type(stream) is io.StringIO or type(stream).__name__ == "CaptureIO"
    return stream.tell() if is_captured and not stream.closed else None


class Recorder:
    """What one instrumented test file talks to. Everything is filed under its span in that file."""

    def __init__(self, file: TestFile, calls: Calls) -> None:
        self.file = file
        self.calls = calls
        self.values: dict[Span, Any] = {}
        self.last_call: dict[Span, Call] = {}
        self.first_false: dict[Span, tuple[dict[Span, Any], dict[Span, Call]]] = {}
        self.readings: dict[Span, list[Call]] = {}  # the calls before each capsys.readouterr()
        self._read_up_to: Call | None = None

    def begin_test(self) -> None:
        self.values, self.first_false, self.readings = {}, {}, {}
        self.last_call = {span: call for span, call in self.last_call.items() if not call.in_test}

    def saw(self, span: Span, value: Any) -> Any:
        self.values[span] = value
        return value

    def saw_item(self, span: Span, value: Any) -> Any:
        """In `all([...])`, which goes on past the item that failed."""
        self.values[span] = value
        if value is False and span not in self.first_false:
            self.first_false[span] = dict(self.values), dict(self.last_call)
        return value

    def passed(self, span: Span) -> None:
        """Lets go of one assert's values. An assert around it may still need its own."""
        first, last = span[0], span[1] or 0
        self.values = {key: value for key, value in self.values.items() if not first <= key[0] <= last}

    def callee(self, span: Span, function: Any) -> Any:
        home = getattr(function, "__module__", None)
        if type(home) is str and home in self.calls.modules:
            return self._recording(span, function)
        if home == "_pytest.capture":
            calls = list(self.calls.latest)
            start = calls.index(self._read_up_to) + 1 if self._read_up_to in calls else 0
            self.readings[span], self._read_up_to = calls[start:], calls[-1] if calls else None
        self.last_call.pop(span, None)
        return function

    def member(self, span: Span, function: Any) -> Any:
        """For `module.name(...)`, which is the student's even if it is a built-in under another name."""
        return self._recording(span, function) if callable(function) else function

    def _recording(self, span: Span, function: Any) -> Callable[..., Any]:
        def recording(*args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True
            call = self._begin(span, function, (*args, *kwargs.values()) if kwargs else args)
            if kwargs:
                call.keywords = tuple(kwargs)
            captured = _captured_so_far()
            try:
                result = function(*args, **kwargs)
            except BaseException:
                call.outcome = "raised"
                raise
            call.outcome = "returned"
            call.result = result if type(result) in ATOMS else _hold(result)
            if captured is not None:
                call.printed = _captured_so_far() != captured
            if call.after and self.file.may_hold_values:
                self.calls.note_changes(call)
            if not self.file.may_hold_values and type(result) not in ATOMS:
                call.result = call.result if type(call.result) is Weak else Unknown
            return result

        return recording

    def _begin(self, span: Span, function: Any, arguments: tuple[Any, ...]) -> Call:
        calls = self.calls
        if earlier := self.last_call.get(span):  # or a loop's results would all stay in memory
            earlier.result, earlier.after = Unknown, ()
        call = self.last_call[span] = Call()
        call.file, call.span, call.function, call.before = self.file, span, function, arguments
        if type(function) is MethodType:
            call.function, call.receiver = function.__func__, _hold(function.__self__)
        if not calls.in_test:
            call.in_test = False
        for argument in arguments:
            if type(argument) not in ATOMS or (
                type(argument) in (str, bytes) and len(argument) > 100 * COPIED_ITEMS
            ):
                call.before = [
                    Unknown
                    if type(one) in (str, bytes) and len(one) > 100 * COPIED_ITEMS
                    else calls.snapshot(one)
                    for one in arguments
                ]
                call.after = [*map(_hold, arguments)] if self.file.may_hold_values else ()
                break
        calls.latest.append(call)
        return call
