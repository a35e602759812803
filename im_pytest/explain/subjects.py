"""Traces an expression in a test back to the student's code that it is about.

It follows assignments, helpers' parameters and fixtures, and gives up rather than guess.
"""

from __future__ import annotations

import ast
import copy
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from im_pytest.explain.bindings import bindings_in, parameters
from im_pytest.explain.calls import call_text, source_text
from im_pytest.explain.places import position
from im_pytest.explain.recorder import ATOMS, Call, Recorder, Unknown, Weak, held
from im_pytest.explain.scene import Scene, Step
from im_pytest.explain.testfile import FunctionNode, span
from im_pytest.explain.values import show

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_DEEPEST = 25


class Subject(NamedTuple):
    """What a sentence is about: "{after}{text} should {verb} ..."."""

    text: str
    verb: str  # return, print or be
    call: Call | None = None
    after: str = ""  # "After sort([2, 1]), " when it is something that the call should have changed
    whole: bool = True  # the very thing, as against something worked out from it


class Scope:
    """One function of a test file, as it stood when the test failed."""

    def __init__(
        self, scene: Scene, recorder: Recorder, steps: list[Step], function: FunctionNode | None = None
    ) -> None:
        self.scene = scene
        self.recorder = recorder
        self.steps = steps  # ending in this function's own; none for a fixture that has returned
        self.function = function
        self.values, self.last_call = recorder.values, recorder.last_call
        self.depth = 0

    @classmethod
    def at(cls, steps: list[Step], scene: Scene) -> Scope:
        recorder = scene.recorders[steps[-1].file]
        around = [node for node in recorder.file.functions.values() if _covers(node, steps[-1].line)]
        return cls(scene, recorder, steps, max(around, key=lambda node: node.lineno, default=None))

    def node_running(self) -> ast.expr | None:
        stretch = position(self.steps[-1]) if self.steps else None
        if stretch is None:
            return None
        expressions = self.recorder.file.expressions
        # For a method call over several lines, Python gives a later start than the syntax tree does.
        ending_there = (
            node for key, node in expressions.items() if key[1::2] == stretch[1::2] and key[0] < stretch[0]
        )
        return expressions.get(stretch) or next(ending_there, None)

    def statement_running(self) -> ast.stmt | None:
        line = self.steps[-1].line
        around = [
            node
            for node in ast.walk(self.function or self.recorder.file.tree)
            if isinstance(node, ast.stmt) and _covers(node, line)
        ]
        if (stretch := position(self.steps[-1])) and stretch[2] is not None:  # several statements on one line
            around = [
                node for node in around if (node.lineno, node.col_offset) <= (line, stretch[2])
            ] or around
        return max(around, key=lambda node: (node.lineno, node.col_offset), default=None)

    def value(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Constant):
            return node.value
        key = self.recorder.file.span_of(node)
        if key in self.values:
            return self.values[key]
        if key in self.last_call:
            return result if type(result := held(self.last_call[key].result)) is not Weak else Unknown
        if isinstance(node, ast.Name) and self.steps:
            frame = self.steps[-1].frame
            spaces = (frame.f_locals, frame.f_globals, frame.f_builtins)
            return next((space[node.id] for space in spaces if node.id in space), Unknown)
        with suppress(ValueError, TypeError, AttributeError):
            return ast.literal_eval(node)
        return Unknown

    def only_source(self, name: ast.Name) -> ast.expr | None:
        """What a variable was set to, if it was set once and plainly."""
        bindings = list(bindings_in(self.function, name.id)) if self.function else []
        return bindings[0][1] if len(bindings) == 1 and not bindings[0][2] else None

    def subject(self, node: ast.expr) -> Subject | None:
        if self.depth > _DEEPEST:
            return None
        self.depth += 1
        try:
            return self._subject(node)
        finally:
            self.depth -= 1

    def _subject(self, node: ast.expr) -> Subject | None:
        key = self.recorder.file.span_of(node)
        if key in self.last_call:
            call = self.last_call[key]
            return Subject(call_text(call, self.scene), "return", call)
        if isinstance(node, ast.NamedExpr | ast.Await):
            return self.subject(node.value)
        if isinstance(node, ast.Name):
            return self._named(node)
        if printing := self._printing(node):
            return printing
        if isinstance(node, ast.Attribute) and self._is_module(node.value):
            return self._variable(node.attr)
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id == "self":
            return self._object(self.value(node), node.attr)
        if isinstance(node, _COMPREHENSIONS):
            inner = next(
                filter(
                    None,
                    (self.last_call.get(span(part)) for part in ast.walk(node) if isinstance(part, ast.Call)),
                ),
                None,
            )
            if source := self.subject(node.generators[0].iter):
                outline = copy.copy(node)
                outline.generators = [copy.copy(loop) for loop in node.generators]
                outline.generators[0].iter = ast.Name(source.text)
                return source._replace(text=source_text(outline, self.scene), verb="be", whole=False)
            return Subject(source_text(node, self.scene), "be", whole=False) if inner else None
        return self._worked_out(node)

    def _worked_out(self, node: ast.expr) -> Subject | None:
        """`found[key]` becomes `count_bases('AT')['T']`."""
        found: list[Subject] = []

        def spelled(part: Any) -> Any:
            if isinstance(part, ast.keyword):
                return ast.keyword(part.arg, spelled(part.value))
            if not isinstance(part, ast.expr) or isinstance(part, ast.Constant):
                return part
            if subject := self.subject(part):
                found.append(subject)
                is_sum = isinstance(
                    part, ast.BinOp | ast.Compare | ast.BoolOp | ast.IfExp
                ) and not isinstance(node, ast.Call)
                return ast.Name(f"({subject.text})" if is_sum else subject.text)
            value = self.value(part) if self.recorder.file.span_of(part) in self.values else Unknown
            return (
                ast.Name(text) if type(value) in (*ATOMS, tuple) and len(text := show(value)) <= 30 else part
            )

        if isinstance(node, ast.Lambda | ast.Constant | ast.JoinedStr):
            return None
        outline = copy.copy(node)
        for name, part in ast.iter_fields(node):
            setattr(outline, name, [*map(spelled, part)] if isinstance(part, list) else spelled(part))
        if not found:
            return None
        first = next((subject for subject in found if subject.verb == "return"), found[0])
        if first.verb == "print":
            return self._part_of_printed(node, first)
        several = len({subject.call for subject in found}) > 1
        return Subject(ast.unparse(outline), "be", None if several else first.call, first.after, whole=False)

    def _part_of_printed(self, node: ast.expr, printed: Subject) -> Subject:
        """`.out`, `.strip()` and `.splitlines()` are still what it prints, near enough."""
        tidying = {"out", "err", "strip", "rstrip", "splitlines", "split", "lower"}
        name = node.func if isinstance(node, ast.Call) else node
        if isinstance(name, ast.Attribute) and name.attr in tidying:
            return printed
        return Subject(
            source_text(node, self.scene), "be", printed.call, f"After {printed.text}, ", whole=False
        )

    def _printing(self, node: ast.expr) -> Subject | None:
        match node:
            case ast.Call(func=ast.Attribute(attr="readouterr")):
                calls = self.recorder.readings.get(span(node), [])
            case ast.Call(func=ast.Attribute(attr="getvalue")):
                calls = [call for call in self.scene.calls.latest if call.printed is not None]
            case _:
                return None
        printers = [call for call in calls if call.printed] or calls[-1:]
        if calls and calls[-1] not in printers:  # an earlier call printed, and the last was meant to as well
            printers.append(calls[-1])
        text = " then ".join(call_text(call, self.scene) for call in printers[-3:])
        return Subject(text, "print", printers[-1]) if printers else None

    def _is_module(self, node: ast.expr) -> bool:
        is_named_so = isinstance(node, ast.Name) and node.id in ("module", self.scene.project.name)
        return is_named_so or (self.scene.module is not None and self.value(node) is self.scene.module)

    def _variable(self, name: str) -> Subject:
        calls = [call for call in self.scene.calls.latest if call.in_test and call.outcome == "returned"]
        after = (
            f"After {' then '.join(call_text(call, self.scene) for call in calls[-3:])}, " if calls else ""
        )
        return Subject(name, "be", None, after)

    def _object(self, value: Any, name: str) -> Subject | None:
        """Something that was handed to the student's code, or had its methods called."""
        if type(value) in ATOMS or type(value) is tuple or value is Unknown:
            return None
        for call in reversed(self.scene.calls.latest):
            if held(call.receiver) is value or any(held(argument) is value for argument in call.after):
                return Subject(name, "be", call, f"After {call_text(call, self.scene, chained=False)}, ")
            if held(call.result) is value:
                return Subject(call_text(call, self.scene), "return", call)
        return None

    def _named(self, node: ast.Name) -> Subject | None:
        # Further up, a name that is set again later held something else than it does now.
        is_current = (
            span(node) in self.values
            or not self.function
            or len(list(bindings_in(self.function, node.id))) < 2
        )
        value = self.value(node) if is_current else Unknown
        handled = self._object(value, node.id)
        if handled and handled.call and (handled.call.changed or handled.call.receiver is not None):
            return handled
        for subject in self._bindings(node, value):
            if (
                subject.verb != "return"
                or value is Unknown
                or (subject.call and self._gave(subject.call, value))
            ):
                return subject
        return handled

    def _gave(self, call: Call, value: Any) -> bool:
        return held(call.result) is value or (call.result is Unknown and not call.file.may_hold_values)

    def _bindings(self, name: ast.Name, value: Any) -> Iterator[Subject]:
        """What the name may stand for, the likeliest first."""
        for home in filter(None, (self.function, self.recorder.file.tree)):
            bindings = sorted(bindings_in(home, name.id), key=lambda binding: -binding[0].lineno)
            above = [
                binding
                for binding in bindings
                if binding[0].lineno <= name.lineno or home is not self.function
            ]
            # In result = result.strip(), the name on the right is an earlier one.
            above = [binding for binding in above if all(part is not name for part in ast.walk(binding[1]))]
            for rank, (_, source, steps) in enumerate(above[:1] if value is Unknown else above):
                if (subject := self._unpacked(source, steps, value)) and (
                    subject.verb == "return" or rank == 0
                ):
                    yield subject
            if isinstance(home, FunctionNode) and (parameter := self._parameter(home, name.id)):
                yield parameter
            if bindings or (isinstance(home, FunctionNode) and name.id in parameters(home)):
                return
        if (
            self.scene.module is not None
            and not callable(value)
            and vars(self.scene.module).get(name.id, Unknown) is value
            and value is not Unknown
        ):
            yield self._variable(name.id)

    def _unpacked(self, source: ast.expr, steps: tuple[int | str, ...], value: Any) -> Subject | None:
        if steps[:1] == ("item",):  # a loop variable
            parts = [source, *source.args] if isinstance(source, ast.Call) else [source]
            if isinstance(source, ast.Call) and isinstance(source.func, ast.Name) and len(steps) == 2:
                if source.func.id == "zip" and isinstance(steps[1], int) and steps[1] < len(source.args):
                    parts = [source.args[steps[1]]]
                elif source.func.id == "enumerate":
                    parts = source.args[:1] if steps[1] == 1 else []
            subject = self.subject(parts[0]) if parts else None
            if subject is None or (subject.after and not (subject.call and subject.call.changed)):
                return None
            items: Any = held(subject.call.result) if subject.call and subject.verb == "return" else None
            places = (
                [index for index, item in enumerate(items[:10_000]) if item is value]
                if type(items) in (list, tuple)
                else []
            )
            text = f"{subject.text}[{places[0]}]" if len(places) == 1 else f"each item of {subject.text}"
            return subject._replace(text=text, verb="be", whole=False)
        subject = self.subject(source)
        if subject is None or not steps or subject.verb == "print":
            return subject
        return subject._replace(
            text=subject.text + "".join(f"[{step}]" for step in steps), verb="be", whole=False
        )

    def _parameter(self, function: FunctionNode, name: str) -> Subject | None:
        names = parameters(function)
        if name not in names:
            return None
        if len(self.steps) > 1:  # a helper: look at the call of it
            caller = Scope.at(self.steps[:-1], self.scene)
            caller.depth = self.depth
            if isinstance(call := caller.node_running(), ast.Call):
                given = dict(
                    zip(names[1:] if names[0] in ("self", "cls") else names, call.args, strict=False)
                )
                given |= {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
                if name in given and not any(isinstance(arg, ast.Starred) for arg in call.args):
                    return caller.subject(given[name])
            return None
        for recorder in self.scene.recorders.values():
            for fixture in recorder.file.functions.values():
                if fixture.name == name and fixture.decorator_list and fixture is not function:
                    results = [
                        part.value for part in ast.walk(fixture) if isinstance(part, ast.Return | ast.Yield)
                    ]
                    scope = Scope(self.scene, recorder, [], fixture)
                    scope.depth = self.depth
                    return scope.subject(results[0]) if len(results) == 1 and results[0] else None
        return None


def _covers(node: ast.stmt, line: int) -> bool:
    return node.lineno <= line <= (node.end_lineno or 0)
