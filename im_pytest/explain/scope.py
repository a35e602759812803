"""One function of a test file, as it stood when the test failed."""

from __future__ import annotations

import ast
from contextlib import suppress
from typing import Any

from im_pytest.explain.bindings import bindings_of
from im_pytest.explain.places import node_at, position
from im_pytest.explain.recorder import Call, Recorder
from im_pytest.explain.scene import Scene, Step
from im_pytest.explain.snapshots import Unknown, Weak, held
from im_pytest.explain.testfile import FunctionNode


def covers(node: ast.stmt, line: int) -> bool:
    return node.lineno <= line <= (node.end_lineno or 0)


class Scope:
    def __init__(
        self, scene: Scene, recorder: Recorder, steps: list[Step], function: FunctionNode | None = None
    ) -> None:
        self.scene = scene
        self.recorder = recorder
        self.steps = steps  # ending in this function's own; none for a fixture or helper that has returned
        self.function = function
        self.values, self.last_call = recorder.values, recorder.last_call

    @classmethod
    def at(cls, steps: list[Step], scene: Scene) -> Scope:
        recorder = scene.recorders[steps[-1].file]
        code = steps[-1].frame.f_code
        if (node := recorder.file.functions.get(code.co_firstlineno)) and node.name == code.co_name:
            return cls(scene, recorder, steps, node)
        around = [node for node in recorder.file.functions.values() if covers(node, steps[-1].line)]
        return cls(scene, recorder, steps, max(around, key=lambda node: node.lineno, default=None))

    @property
    def home(self) -> FunctionNode | ast.Module:
        return self.function or self.recorder.file.tree

    def node_running(self) -> ast.expr | None:
        node = node_at(self.steps[-1], self.home) if self.steps else None
        return node if isinstance(node, ast.expr) else None

    def statement_running(self) -> ast.stmt | None:
        line = self.steps[-1].line
        around = [node for node in ast.walk(self.home) if isinstance(node, ast.stmt) and covers(node, line)]
        if (stretch := position(self.steps[-1])) and stretch[2] is not None:  # several statements on one line
            begun = [node for node in around if (node.lineno, node.col_offset) <= (line, stretch[2])]
            around = begun or around
        return max(around, key=lambda node: (node.lineno, node.col_offset), default=None)

    def call(self, node: ast.expr) -> Call | None:
        """The last call of the student's code that this expression made."""
        return self.last_call.get(self.recorder.file.span_of(node))

    def calls(self, node: ast.expr) -> list[Call]:
        """All such calls, as far back as they are kept."""
        file = self.recorder.file
        return [
            call for call in self.scene.calls.latest if call.file is file and call.span == file.span_of(node)
        ]

    def last_call_in(self, statement: ast.stmt) -> Call | None:
        calls = reversed(self.scene.calls.latest)
        inside = (
            call for call in calls if call.file is self.recorder.file and covers(statement, call.span[0])
        )
        return next(inside, None)

    def was_seen(self, node: ast.expr) -> bool:
        """Whether it is a part of an assert that is being run, and has been worked out."""
        return self.recorder.file.span_of(node) in self.values

    def value(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Constant):
            return node.value
        if self.was_seen(node):
            return self.values[self.recorder.file.span_of(node)]
        if call := self.call(node):
            return result if type(result := held(call.result)) is not Weak else Unknown
        if isinstance(node, ast.Name) and self.steps:
            frame = self.steps[-1].frame
            spaces = (frame.f_locals, frame.f_globals, frame.f_builtins)
            return next((space[node.id] for space in spaces if node.id in space), Unknown)
        with suppress(ValueError, TypeError, AttributeError):
            return ast.literal_eval(node)
        return Unknown

    def written_out(self, node: ast.expr) -> ast.expr:
        """For a variable that is set once and plainly, what it is set to."""
        bindings = bindings_of(node, self.function) if self.function and isinstance(node, ast.Name) else []
        return bindings[0].source if len(bindings) == 1 and not bindings[0].steps else node

    def item_maker(self, node: ast.expr) -> ast.expr | None:
        """The f(x) of a list that is made by [f(x) for x in xs], or by append(f(x)) in a loop."""
        made = self.written_out(node)
        if isinstance(made, ast.ListComp):
            return made.elt
        if not (isinstance(node, ast.Name) and isinstance(made, ast.List) and not made.elts):
            return None
        calls = (part for part in ast.walk(self.home) if isinstance(part, ast.Call))
        appends = [call for call in calls if ast.unparse(call.func) == f"{node.id}.append"]
        return appends[0].args[0] if len(appends) == 1 and appends[0].args else None
