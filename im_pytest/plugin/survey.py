"""Watches a green run: which lines each test reaches, and which calls it makes."""

import ast
import inspect
import sys
import time
from collections.abc import Generator
from contextlib import suppress
from types import FrameType
from typing import Any

import pytest

from im_pytest.explain.scene import Scene
from im_pytest.job import Send

_SEEDS_PER_TEST = 30


class Survey:
    def __init__(self, scene: Scene, send: Send) -> None:
        self.scene = scene
        self.send = send
        self.lines: set[tuple[str, int]] = set()
        self.scripts: dict[object, list[tuple[str, str, list[str]]]] = {}  # calls, by the object they are on
        self.everywhere: set[tuple[str, int]] = set()

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self) -> Generator[None, Any, Any]:
        sys.settrace(self.on_call)
        return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, Any]:
        self.lines, self.scripts = set(), {}
        sys.settrace(self.on_call)
        start = time.monotonic()
        try:
            return (yield)
        finally:
            sys.settrace(None)
            seconds = time.monotonic() - start
            found = {"lines": list(self.lines), "seeds": list(self.scripts.values()), "seconds": seconds}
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
        if frame.f_code.co_filename not in self.scene.code_files or not self.is_code(frame):
            return None
        if (
            len(self.scripts) < _SEEDS_PER_TEST
            and _is_callable_by_name(frame)
            and frame.f_lineno == frame.f_code.co_firstlineno
        ):
            caller = frame.f_back
            while caller and not (
                self.is_code(caller) and (_is_callable_by_name(caller) or caller.f_code.co_name == "<module>")
            ):
                caller = caller.f_back
            if caller is None:
                self.note_call(frame)
        return self.on_line

    def on_line(self, frame: FrameType, event: str, _: object) -> Any:
        self.lines.add((frame.f_code.co_filename, frame.f_lineno))
        return self.on_line

    def note_call(self, frame: FrameType) -> None:
        names, rest, named, values = inspect.getargvalues(frame)
        owner, _, name = frame.f_code.co_qualname.rpartition(".")
        keywords = names[frame.f_code.co_argcount :]
        given = [values.get(one) for one in names[: frame.f_code.co_argcount]] + list(
            values[rest] if rest else ()
        )
        given += [values.get(one) for one in keywords]
        key: object = object()
        if owner and given:
            thing = given.pop(0)
            key = id(thing)
            if name == "__init__":
                self.scripts[object()], name = (
                    self.scripts.pop(key, []),
                    type(thing).__name__,
                )  # an id may be reused
            elif key not in self.scripts:
                self.scripts[key] = [(type(thing).__name__, "()", [])]
        if _is_short_data(given):
            with suppress(ValueError, SyntaxError):
                ast.literal_eval(text := repr(tuple(given)))
                self.scripts.setdefault(key, []).append((name, text, keywords))


def _is_callable_by_name(frame: FrameType) -> bool:
    return "<" not in frame.f_code.co_qualname and bool(frame.f_code.co_flags & inspect.CO_OPTIMIZED)


def _is_short_data(value: Any, depth: int = 0) -> bool:
    if type(value) in (list, tuple, set, dict):
        items = [*value, *value.values()] if type(value) is dict and len(value) <= 30 else value
        return len(value) <= 30 and depth < 4 and all(_is_short_data(item, depth + 1) for item in items)
    return len(value) <= 200 if type(value) is str else type(value) in (int, float, bool, type(None))
