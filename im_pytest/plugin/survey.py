"""Watches a green run: which lines each test reaches, and which calls it makes."""

import ast
import dataclasses
import inspect
import os
import sys
import tempfile
import time
from collections.abc import Generator
from types import FrameType
from typing import Any

import pytest

from im_pytest.explain.scene import Scene
from im_pytest.job import Send

_SEEDS_PER_TEST = 30
_STEPS_PER_SEED = 20

# A name, its arguments as text (None for a property), and the names of the last of them.
Call = tuple[str, str | None, list[str]]


class Survey:
    def __init__(self, scene: Scene, send: Send) -> None:
        self.scene = scene
        self.send = send
        self.lines: set[tuple[str, int]] = set()
        self.everywhere: set[tuple[str, int]] = set()  # lines that may matter to any test
        self.seeds: list[list[Call]] = []
        # By id, with the object itself so that the id is not used again.
        self.objects: dict[int, tuple[object, list[Call]]] = {}

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self) -> Generator[None, Any, Any]:
        sys.settrace(self.on_call)
        try:
            return (yield)
        finally:
            sys.settrace(None)
            self.everywhere |= self.lines

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, Any]:
        self.lines, self.seeds, self.objects = set(), [], {}
        sys.settrace(self.on_call)
        start = time.monotonic()
        try:
            return (yield)
        finally:
            sys.settrace(None)
            seconds = time.monotonic() - start
            found = {"lines": list(self.lines), "seeds": self.seeds, "seconds": seconds}
            self.send("found", item.nodeid, found)
            self.send(
                "found", "", {"test_lines": list(self.scene.test_lines), "everywhere": list(self.everywhere)}
            )

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[Any]) -> Generator[None, Any, Any]:
        """What a shared fixture runs may matter to any test."""
        before, self.lines = self.lines, set()
        try:
            return (yield)
        finally:
            self.everywhere |= self.lines if fixturedef.scope != "function" else set()
            self.lines |= before

    def is_code(self, frame: FrameType) -> bool:
        file = frame.f_code.co_filename
        return (
            file in self.scene.code_files and (file, frame.f_code.co_firstlineno) not in self.scene.test_lines
        )

    def on_call(self, frame: FrameType, event: str, _: object) -> Any:
        # The top level is left out, or defining a one-line function would count as reaching it.
        if not self.is_code(frame) or not frame.f_code.co_flags & inspect.CO_OPTIMIZED:
            return None
        is_start = frame.f_lineno == frame.f_code.co_firstlineno  # not a generator that goes on
        has_room = len(self.seeds) < _SEEDS_PER_TEST
        if is_start and has_room and _is_callable_by_name(frame) and self.is_called_by_test(frame):
            self.note_call(frame)
        return self.on_line

    def is_called_by_test(self, frame: FrameType) -> bool:
        caller = frame.f_back
        while caller:
            if self.is_code(caller) and (_is_callable_by_name(caller) or caller.f_code.co_name == "<module>"):
                return False
            caller = caller.f_back
        return True

    def on_line(self, frame: FrameType, event: str, _: object) -> Any:
        self.lines.add((frame.f_code.co_filename, frame.f_lineno))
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
        elif call := _call(code.co_qualname, args[1:] if first == "cls" else args, keywords):
            self.seeds.append([call])

    def note_method(self, thing: object, name: str, args: list[Any], keywords: dict[str, Any]) -> None:
        if id(thing) not in self.objects:
            if name == "__init__":
                making = _call(type(thing).__name__, args, keywords)
            else:
                making = _call(type(thing).__name__, [], _fields(thing))
            self.objects[id(thing)] = thing, [making] if making else []
            if making:
                self.seeds.append(self.objects[id(thing)][1])
        _, script = self.objects[id(thing)]
        if name in ("__init__", "__post_init__") or not 0 < len(script) < _STEPS_PER_SEED:
            return
        if isinstance(inspect.getattr_static(type(thing), name, None), property):
            script.append((name, None, []))
        elif call := _call(name, args, keywords):
            script.append(call)


def _fields(thing: object) -> dict[str, Any]:
    """A dataclass is made by code that has no file, so its arguments are read from the object."""
    if not dataclasses.is_dataclass(thing):
        return {}
    names = [field.name for field in dataclasses.fields(thing) if field.init]
    return {name: getattr(thing, name, None) for name in names}


def _call(name: str, args: list[Any], keywords: dict[str, Any]) -> Call | None:
    """None unless a student could type it."""
    given = (*args, *keywords.values())
    if not _is_short_data(given):
        return None
    try:
        ast.literal_eval(repr(given))
    except (ValueError, SyntaxError):  # inf or nan
        return None
    return name, repr(given), list(keywords)


def _is_callable_by_name(frame: FrameType) -> bool:
    return "<" not in frame.f_code.co_qualname and bool(frame.f_code.co_flags & inspect.CO_OPTIMIZED)


def _is_short_data(value: Any, depth: int = 0) -> bool:
    if type(value) in (list, tuple, set, dict):
        if len(value) > 30 or depth >= 4:
            return False
        items = [*value, *value.values()] if type(value) is dict else value
        return all(_is_short_data(item, depth + 1) for item in items)
    if type(value) is str:
        is_scratch_path = os.path.isabs(value) and value.startswith((tempfile.gettempdir(), os.getcwd()))
        return len(value) <= 200 and not is_scratch_path  # it is gone by the time anyone reads it
    return type(value) in (int, float, bool, type(None))
