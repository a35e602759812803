"""Notes, while a test runs, its calls of the student's code and the values in its asserts."""

import builtins
import sys
from collections import deque
from collections.abc import Callable
from functools import lru_cache
from threading import get_ident
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType
from typing import Any

from im_pytest.explain.snapshots import (
    ATOMS,
    COPIED_PER_TEST,
    SCALARS,
    Copier,
    Unknown,
    Weak,
    attributes,
    has_changed,
    hold,
)
from im_pytest.explain.testfile import Span, TestFile

# A test may replace len or min to see that the student's code does without it.
globals()["__builtins__"] = dict(vars(builtins))

KEPT_CALLS = 200
BUSY_CALLS = 5000  # from one place in one test; further ones are not recorded, which saves most of their cost
_BUFFERS = ("StringIO", "CaptureIO")  # what redirect_stdout and capsys put in place of sys.stdout
RELAY = "<relay>"  # the qualified name of the code in `_relay_code`


class Call:
    """One call from a test into the student's code."""

    file: TestFile
    span: Span
    function: Any
    before: Any  # snapshots of the arguments as they were passed
    after: Any = ()  # the very objects, which the call may have changed
    keywords: Any = ()  # the names of the last arguments
    receiver: Any = None  # for a method, a snapshot of its object
    changed: tuple[int, ...] = ()  # which arguments it changed
    outcome = "running"  # then "returned" or "raised"
    result: Any = Unknown  # the very object
    returned: Any = Unknown  # a snapshot of it
    stream: int | None = None  # the id of the buffer that captured its output
    printed: bool | None = None  # known only with such a buffer
    number = 1  # among the calls from its place
    in_test = True  # as against in a fixture, or at the top of the test file


class Calls:
    """The latest calls of the running test."""

    def __init__(self, module: str) -> None:
        self.modules = {module}  # whose functions count as the student's
        self.copier = Copier(self.modules)
        self.latest: deque[Call] = deque(maxlen=KEPT_CALLS)
        self.changed: dict[int, tuple[Any, Call, Any]] = {}  # by id: an object, who changed it, and from what
        self.in_test = False
        self.thread = get_ident()  # calls from any other could not be told apart, and are not recorded

    def begin_test(self) -> None:
        self.latest.clear()
        self.copier.allowance, self.in_test, self.thread = COPIED_PER_TEST, False, get_ident()

    def note_changes(self, call: Call, arguments: tuple[Any, ...]) -> None:
        for index, before in enumerate(call.before):
            now = arguments[index]
            if before is not Unknown and has_changed(before, now):
                call.changed += (index,)
                if type(before) is not Weak:
                    self.changed.setdefault(id(now), (now, call, before))
        while len(self.changed) > KEPT_CALLS:
            del self.changed[next(iter(self.changed))]


def _home_of(function: Any) -> Any:
    """The name of the module that a callable comes from, found without running any of its code."""
    if type(function) is MethodType:
        function = function.__func__
    kind = type(function)
    if kind is FunctionType or issubclass(kind, type):
        return function.__module__
    return attributes(function).get("__module__", kind.__module__)  # a cached function has one of its own


def _lives_on(function: Any) -> bool:
    """A class or a plain function, as against a closure or a callable object."""
    return issubclass(type(function), type) or (type(function) is FunctionType and not function.__closure__)


@lru_cache(maxsize=1024)
def _relay_code(file: str, name: str, line: int) -> CodeType:
    """Makes a call as if from a test's line, which warnings.warn(stacklevel=2) and its kind look for."""
    relay = lambda function, args, kwargs, __tracebackhide__=True: function(*args, **kwargs)  # noqa: E731
    return relay.__code__.replace(co_filename=file, co_name=name, co_qualname=RELAY, co_firstlineno=line)


class Recorder:
    """What one instrumented test file talks to. Everything is filed under its span in that file."""

    def __init__(self, file: TestFile, calls: Calls) -> None:
        self.file = file
        self.calls = calls
        self.values: dict[Span, Any] = {}
        self.last_call: dict[Span, Call] = {}
        self.first_false: dict[Span, tuple[dict[Span, Any], dict[Span, Call]]] = {}
        self.readings: dict[Span, list[Call]] = {}  # the calls before each capsys.readouterr()
        self.entered: dict[int, Span] = {}  # by its first line: where a helper in this file was last called
        self._relays: dict[Span, Callable[..., Any]] = {}
        self._busy: set[Span] = set()
        self._read_up_to: Call | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """cloudpickle takes a function's globals along, and what was recorded may not pickle."""
        return Recorder, (TestFile(self.file.path, b""), Calls(""))

    def begin_test(self) -> None:
        self.values, self.first_false, self.readings, self._busy = {}, {}, {}, set()
        self.last_call = {span: call for span, call in self.last_call.copy().items() if not call.in_test}

    def saw(self, span: Span, value: Any) -> Any:
        self.values[span] = value
        return value

    def saw_item(self, span: Span, value: Any) -> Any:
        """In `all([...])`, which goes on past the item that failed."""
        self.values[span] = value
        is_simple = type(value) in ATOMS or type(value).__name__ in ("bool", "bool_")
        if is_simple and not value and span not in self.first_false:
            self.first_false[span] = self.values.copy(), self.last_call.copy()
        return value

    def passed(self, span: Span) -> None:
        """Lets go of one assert's values. Those of an assert around it were seen earlier, and must stay."""
        seen = [*self.values]  # in one step, since another thread may be adding to them
        first, last = span[0], span[1] or 0
        if seen and first <= seen[0][0] <= last:
            self.values.clear()
            self.first_false.clear()
        else:
            for key in seen:
                if first <= key[0] <= last:
                    self.values.pop(key, None)

    def callee(self, span: Span, function: Any) -> Any:
        if span in self._busy:
            return function
        home = None if type(function) is BuiltinFunctionType else _home_of(function)
        if type(home) is str and home in self.calls.modules:
            return self.member(span, function)
        if type(function) is FunctionType and function.__code__.co_filename == self.file.path:
            self.entered[function.__code__.co_firstlineno] = span
        elif home == "_pytest.capture":
            calls = list(self.calls.latest)
            start = calls.index(self._read_up_to) + 1 if self._read_up_to in calls else 0
            self.readings[span], self._read_up_to = calls[start:], calls[-1] if calls else None
        self.last_call.pop(span, None)
        return function

    def member(self, span: Span, function: Any) -> Any:
        """For `module.name(...)`, which is the student's even if it is a built-in under another name."""
        if span in self._busy or not callable(function) or get_ident() != self.calls.thread:
            return function
        earlier = self.last_call.get(span)
        if earlier and earlier.in_test and earlier.number >= BUSY_CALLS:
            self._busy.add(span)
            del self.last_call[span]
            self.calls.latest.clear()  # they are about to be no longer the latest
            return function
        relay = self._relays.get(span) or self._new_relay(span)

        def recording(*args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True
            arguments = (*args, *kwargs.values()) if kwargs else args
            call = self._begin(span, function, arguments)
            if kwargs:
                call.keywords = tuple(kwargs)
            stream = sys.stdout
            start = stream.tell() if type(stream).__name__ in _BUFFERS and not stream.closed else None
            try:
                result = relay(function, args, kwargs)
            except BaseException:
                call.outcome = "raised"
                raise
            call.outcome = "returned"
            if type(result) in SCALARS:
                call.result = call.returned = result
            else:
                self._keep_result(call, result)
            if start is not None and not stream.closed:
                call.stream, call.printed = id(stream), stream.tell() != start
            if call.after:
                self.calls.note_changes(call, arguments)
            return result

        return recording

    def _new_relay(self, span: Span) -> Callable[..., Any]:
        frame = sys._getframe()
        while frame.f_globals is globals() and frame.f_back:
            frame = frame.f_back
        code = _relay_code(self.file.path, frame.f_code.co_name, frame.f_lineno or span[0])
        relay = self._relays[span] = FunctionType(code, frame.f_globals, argdefs=(True,))
        return relay

    def _begin(self, span: Span, function: Any, arguments: tuple[Any, ...]) -> Call:
        calls = self.calls
        call = Call()
        if earlier := self.last_call.get(span):
            earlier.result, earlier.after = Unknown, ()  # or a loop's results would all stay in memory
            call.number = earlier.number + 1
        self.last_call[span] = call
        call.file, call.span, call.function, call.before = self.file, span, function, arguments
        if type(function) is MethodType:
            call.function = function.__func__
            call.receiver = calls.copier.snapshot(function.__self__, self.file.may_hold_values)
        elif not self.file.may_hold_values and not _lives_on(function):
            call.function = hold(function)
        if not calls.in_test:
            call.in_test = False
        for argument in arguments:
            if type(argument) not in SCALARS:
                self._keep_arguments(call, arguments)
                break
        calls.latest.append(call)
        return call

    def _keep_arguments(self, call: Call, arguments: tuple[Any, ...]) -> None:
        snapshot, may_hold = self.calls.copier.snapshot, self.file.may_hold_values
        call.before = [snapshot(argument, may_hold) for argument in arguments]
        if may_hold and not ATOMS.issuperset(map(type, arguments)):
            call.after = [*map(hold, arguments)]

    def _keep_result(self, call: Call, result: Any) -> None:
        may_hold = self.file.may_hold_values
        call.returned = self.calls.copier.snapshot(result, may_hold)
        kept = hold(result)
        if may_hold or type(kept) is Weak or type(kept) in ATOMS:
            call.result = kept
