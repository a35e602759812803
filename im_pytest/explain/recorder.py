"""Notes, while a test runs, its calls of the student's code and the values in its asserts."""

import weakref
from collections import deque
from collections.abc import Callable
from types import MethodType
from typing import Any

from im_pytest.explain.testfile import Span, TestFile

KEPT_CALLS = 200
COPIED_ITEMS = 1000  # per argument; a larger one is shown by the test's name for it
COPIED_PER_TEST = 200_000  # so that a test that calls in a tight loop is not slowed down

ATOMS = frozenset({int, float, complex, str, bytes, bool, type(None), range})
_CONTAINERS = (list, tuple, set, frozenset, dict)


class NotCopied:
    """Stands for an argument whose value on entry is not known."""


class _TooBig(Exception):
    pass


class Weak(weakref.ref[Any]):
    """Holding on to a file or an instance would delay its closing, which a test could see."""

    __slots__ = ("kind",)
    kind: type


def _hold(value: Any) -> Any:
    kind = type(value)
    if not kind.__weakrefoffset__ or kind in _CONTAINERS:
        return value
    held = Weak(value)
    held.kind = kind
    return held


def held(value: Any) -> Any:
    """The value behind what a Call keeps; still a Weak if it is gone."""
    if type(value) is Weak and (alive := value()) is not None:
        return alive
    return value


class Call:
    """One call from a test into the student's code."""

    __slots__ = ("after", "before", "file", "function", "keywords", "outcome", "receiver", "result", "span")

    file: TestFile
    span: Span
    function: Any
    receiver: Any  # for a method
    keywords: tuple[str, ...]  # the names of the last arguments
    before: list[Any]  # the arguments as they were passed
    after: list[Any]  # the very objects, which the call may have changed
    outcome: str  # running, returned or raised
    result: Any


class Calls:
    """The latest calls of the running test."""

    def __init__(self, module: str) -> None:
        self.modules = {module}  # whose functions count as the student's
        self.latest: deque[Call] = deque(maxlen=KEPT_CALLS)
        self.allowance = COPIED_PER_TEST
        self._room = 0

    def begin_test(self) -> None:
        self.latest.clear()
        self.allowance = COPIED_PER_TEST

    def snapshot(self, value: Any) -> Any:
        if type(value) in ATOMS:
            return value
        if type(value) not in _CONTAINERS:
            return _hold(value)
        self._room = room = min(COPIED_ITEMS, self.allowance)
        try:
            return self._copy(value, 0)
        except _TooBig:
            return NotCopied
        finally:
            self.allowance -= room - self._room

    def _copy(self, value: Any, depth: int) -> Any:
        """Like deepcopy for built-in containers, but bounded, and it never runs anyone's code."""
        kind = type(value)
        if kind in ATOMS:
            return value
        if kind not in _CONTAINERS:
            return _hold(value)
        if len(value) >= self._room or depth > 20:
            raise _TooBig
        self._room -= len(value) + 1
        if kind is dict:
            copy = value.copy()
            if not ATOMS.issuperset(map(type, value.values())):
                copy = {key: self._copy(item, depth + 1) for key, item in value.items()}
            return copy
        if kind in (set, frozenset) or ATOMS.issuperset(map(type, value)):
            return kind(value)
        return kind([self._copy(item, depth + 1) for item in value])


class Recorder:
    """What one instrumented test file talks to."""

    def __init__(self, file: TestFile, calls: Calls) -> None:
        self.file = file
        self.calls = calls
        self.values: dict[Span, Any] = {}

    def saw(self, span: Span, value: Any) -> Any:
        self.values[span] = value
        return value

    def passed(self, span: Span) -> None:
        self.values.clear()

    def callee(self, span: Span, function: Any) -> Callable[..., Any]:
        calls = self.calls
        home = getattr(function, "__module__", None)
        if type(home) is not str or home not in calls.modules:
            return function  # type: ignore[no-any-return]

        def recording(*args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True
            call = Call()
            call.file, call.span, call.keywords, call.outcome = self.file, span, tuple(kwargs), "running"
            call.function = function.__func__ if type(function) is MethodType else function
            call.receiver = _hold(function.__self__) if call.function is not function else None
            given = [*args, *kwargs.values()]
            if ATOMS.issuperset(map(type, given)):
                call.before = call.after = given
            else:
                call.before, call.after = [*map(calls.snapshot, given)], [*map(_hold, given)]
            del given
            calls.latest.append(call)
            try:
                result = function(*args, **kwargs)
            except BaseException:
                call.outcome = "raised"
                raise
            call.outcome, call.result = "returned", _hold(result)
            return result

        return recording
