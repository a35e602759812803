"""Watches a green run: which lines each test reaches, and which calls it makes."""

import dataclasses
import inspect
import math
import os
import sys
import tempfile
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from datetime import date
from enum import Enum
from itertools import islice
from pathlib import Path
from types import FrameType
from typing import Any

import pytest

from im_pytest.explain.scene import Scene
from im_pytest.job import Send
from im_pytest.plugin.trials import LONGEST_TEXT, File, Step, Trial, to_seed

_SEEDS_PER_TEST = 30
_STEPS_PER_SEED = 20
_ITEMS = 30  # kept of a list, set or dict


class Survey:
    def __init__(self, scene: Scene, send: Send) -> None:
        self.scene = scene
        self.send = send
        self.lines: set[tuple[str, int]] = set()
        self.shared: set[tuple[str, int]] = set()  # run for all tests, by a fixture or while collecting
        self.at_load: set[tuple[str, int]] = set()  # run by the code's own top level
        self.is_loading = False
        self.seeds: list[list[Step]] = []
        # By id, with the object itself so that the id is not used again.
        self.objects: dict[int, tuple[object, list[Step]]] = {}

    @contextmanager
    def watching(self) -> Iterator[None]:
        self.lines, self.seeds, self.objects = set(), [], {}
        threading.settrace(self.on_call)
        sys.settrace(self.on_call)
        try:
            yield
        finally:
            sys.settrace(None)

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self) -> Generator[None, Any, Any]:
        with self.watching():
            result = yield
        self.shared |= self.lines
        return result

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, Any]:
        start = time.monotonic()
        with self.watching():
            result = yield
        seconds = time.monotonic() - start
        seeds = [to_seed(trial) for trial in self.trials()]
        self.send("found", item.nodeid, {"lines": list(self.lines), "seeds": seeds, "seconds": seconds})
        about = {"test_lines": self.scene.test_lines, "shared": self.shared, "at_load": self.at_load}
        self.send("found", "", {name: list(lines) for name, lines in about.items()})
        return result

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[Any]) -> Generator[None, Any, Any]:
        before, self.lines = self.lines, set()
        try:
            return (yield)
        finally:
            self.shared |= self.lines if fixturedef.scope != "function" else set()
            self.lines |= before

    def trials(self) -> Iterator[Trial]:
        """The test's calls, and for each object that it made, a look at the state they leave it in."""
        yield from map(tuple, self.seeds)
        for thing, script in self.objects.values():
            if script:
                yield from ((*script, look) for look in islice(self.looks_at(thing), 12))

    def looks_at(self, thing: object) -> Iterator[Step]:
        """Its public attributes, and the methods that need no arguments."""
        for name in [*getattr(thing, "__dict__", ()), *dir(type(thing))]:
            member = inspect.getattr_static(type(thing), name, None)
            if name.startswith("_") and name not in ("__len__", "__str__"):
                continue
            if inspect.isfunction(member):
                code = member.__code__
                if code.co_argcount == 1 and code.co_filename in self.scene.code_files:
                    yield Step(name)
            elif not callable(member):
                yield Step(name, is_attribute=True)

    def is_code(self, frame: FrameType) -> bool:
        file = frame.f_code.co_filename
        return (
            file in self.scene.code_files and (file, frame.f_code.co_firstlineno) not in self.scene.test_lines
        )

    def on_call(self, frame: FrameType, event: str, _: object) -> Any:
        if not self.is_code(frame):
            return None
        # The top level is left out, or defining a one-line function would count as reaching it.
        if not frame.f_code.co_flags & inspect.CO_OPTIMIZED:
            self.is_loading |= frame.f_code.co_name == "<module>"
            return self.on_top_level
        is_start = frame.f_lineno == frame.f_code.co_firstlineno  # not a generator that goes on
        has_room = len(self.seeds) < _SEEDS_PER_TEST and not self.is_loading
        if is_start and has_room and _is_callable_by_name(frame) and self.is_called_by_test(frame):
            self.note_call(frame)
        return self.on_line

    def is_called_by_test(self, frame: FrameType) -> bool:
        caller = frame.f_back
        while caller:
            if self.is_code(caller) and _is_callable_by_name(caller):
                return False
            caller = caller.f_back
        return True

    def on_top_level(self, frame: FrameType, event: str, _: object) -> Any:
        if event == "return" and frame.f_code.co_name == "<module>":
            self.is_loading = False
        return self.on_top_level

    def on_line(self, frame: FrameType, event: str, _: object) -> Any:
        (self.at_load if self.is_loading else self.lines).add((frame.f_code.co_filename, frame.f_lineno))
        return self.on_line

    def note_call(self, frame: FrameType) -> None:
        code = frame.f_code
        names, star, stars, values = inspect.getargvalues(frame)
        args = [values.get(name) for name in names[: code.co_argcount]]
        args += values[star] if star else ()
        keywords = {name: values.get(name) for name in names[code.co_argcount :]}
        keywords |= values[stars] if stars else {}
        first = names[0] if names and "." in code.co_qualname else ""
        if first == "self":
            self.note_method(args[0], code.co_name, args[1:], keywords)
        elif call := self.step(code.co_qualname, args[1:] if first == "cls" else args, keywords):
            self.seeds.append([call])

    def note_method(self, thing: object, name: str, args: list[Any], keywords: dict[str, Any]) -> None:
        if id(thing) not in self.objects:
            given = (args, keywords) if name == "__init__" else ([], _fields(thing))
            making = self.step(type(thing).__name__, *given)
            self.objects[id(thing)] = thing, [making] if making else []
            if making:
                self.seeds.append(self.objects[id(thing)][1])
        _, script = self.objects[id(thing)]
        if name in ("__init__", "__post_init__") or not 0 < len(script) < _STEPS_PER_SEED:
            return
        is_property = isinstance(inspect.getattr_static(type(thing), name, None), property)
        if is_property and not args:
            script.append(Step(name, is_attribute=True))
        elif not is_property and (call := self.step(name, args, keywords)):
            script.append(call)

    def step(self, name: str, args: list[Any], keywords: dict[str, Any]) -> Step | None:
        """None unless a student could type it."""
        with suppress(ValueError):
            given = (_file(arg) or self.typed(arg) for arg in (*args, *keywords.values()))
            return Step(name, tuple(given), tuple(keywords))
        return None

    def typed(self, value: Any, depth: int = 0) -> Any:
        """A short copy, whose repr makes it. Raises ValueError if there is none."""
        kind = type(value)
        if kind in (int, bool, type(None)) or (kind is float and math.isfinite(value)):
            return value
        if kind in (str, bytes) and not _is_in_scratch(value):
            return value[:LONGEST_TEXT]
        if isinstance(value, Enum):
            return Step(f"{kind.__name__}.{value.name}", is_attribute=True)
        if kind is date:
            return Step("date", (value.year, value.month, value.day))
        if script := self.objects.get(id(value), (None, []))[1]:
            return script[0]
        if depth < 4:
            if kind in (list, tuple, set):
                return kind(self.typed(item, depth + 1) for item in islice(value, _ITEMS))
            if kind is dict:
                return dict(self.typed(pair, depth) for pair in islice(value.items(), _ITEMS))
            if kind.__name__ == "ndarray" and value.ndim:
                return Step("np.array", (self.typed(value[:_ITEMS].tolist(), depth + 1),))
            if fields := _fields(value):
                return Step(kind.__name__, self.typed(tuple(fields.values()), depth), tuple(fields))
        raise ValueError(kind)


def _fields(thing: object) -> dict[str, Any]:
    """A dataclass is made by code that has no file, so its arguments are read from the object."""
    if not dataclasses.is_dataclass(thing) or isinstance(thing, type):
        return {}
    names = [field.name for field in dataclasses.fields(thing) if field.init]
    return {name: getattr(thing, name, None) for name in names}


def _is_callable_by_name(frame: FrameType) -> bool:
    return "<" not in frame.f_code.co_qualname and bool(frame.f_code.co_flags & inspect.CO_OPTIMIZED)


def _is_in_scratch(text: str | bytes) -> bool:
    """Such a path is gone by the time anyone reads it."""
    return isinstance(text, str) and text.startswith((tempfile.gettempdir(), os.getcwd()))


def _file(value: object) -> File | None:
    if not (isinstance(value, Path) or (type(value) is str and _is_in_scratch(value))):
        return None
    name, is_path = os.path.basename(value), isinstance(value, Path)
    if not os.path.exists(value):
        return File(name, None, is_path)
    with suppress(OSError), open(value, encoding="utf-8") as file:
        return File(name, file.read(LONGEST_TEXT), is_path)
    return None
