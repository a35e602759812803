"""Traces an expression in a test back to the student's code that it is about.

Each tracer knows one shape of expression, and returns None for the others. They give up rather than guess.
"""

from __future__ import annotations

import ast
import copy
import re
from itertools import islice
from typing import Any

from im_pytest.explain.attribution import (
    Subject,
    about_printed,
    confirmed,
    handled_by_code,
    has_called_since,
    module_variable,
    printed_output,
    result_of,
)
from im_pytest.explain.bindings import COMPREHENSIONS, EACH, Binding, bindings_before, bindings_of, parameters
from im_pytest.explain.calls import call_text, source_text
from im_pytest.explain.places import own_nodes
from im_pytest.explain.scope import Scope
from im_pytest.explain.snapshots import ATOMS, Unknown, has_changed, held
from im_pytest.explain.testfile import FunctionNode
from im_pytest.explain.values import show

_TIDYING = {"out", "strip", "rstrip", "splitlines"}  # what is left is still what it prints, near enough
_LARGEST = 300  # nodes in an expression
_tracing: list[ast.expr] = []  # names that are set from each other in a loop would be followed for ever


def subject_of(node: ast.expr, scope: Scope) -> Subject | None:
    if node in _tracing or len(_tracing) > 25:
        return None
    _tracing.append(node)
    try:
        return next(filter(None, (tracer(node, scope) for tracer in _TRACERS)), None)
    finally:
        _tracing.pop()


def _call(node: ast.expr, scope: Scope) -> Subject | None:
    call = scope.call(node)
    return result_of(call, scope) if call else None


def _passed_on(node: ast.expr, scope: Scope) -> Subject | None:
    if isinstance(node, ast.NamedExpr | ast.Await):
        return subject_of(node.value, scope)
    if isinstance(node, ast.IfExp):
        return next((subject_of(way, scope) for way in (node.body, node.orelse) if scope.was_seen(way)), None)
    return None


def _attribute(node: ast.expr, scope: Scope) -> Subject | None:
    match node:
        case ast.Attribute(ast.Name("self"), name):
            return handled_by_code(scope.value(node), name, scope) or _set_up(node, scope)
        case ast.Attribute(ast.Name(owner), name) if owner in ("module", scope.scene.project.name):
            return module_variable(name, scope)
        case ast.Attribute(owner, name) if scope.scene.module and scope.value(owner) is scope.scene.module:
            return module_variable(name, scope)
    return None


def _set_up(node: ast.Attribute, scope: Scope) -> Subject | None:
    """self.result, if the file sets it in one place, and to a call."""
    nodes = ast.walk(scope.recorder.file.tree)
    sources = [
        part.value
        for part in nodes
        if isinstance(part, ast.Assign) and ast.unparse(part.targets[0]) == ast.unparse(node)
    ]
    subject = _call(sources[0], scope) if len(sources) == 1 else None
    return subject and confirmed(subject, scope.value(node), node.attr)


def _variable(node: ast.expr, scope: Scope) -> Subject | None:
    if not isinstance(node, ast.Name):
        return None
    # Further up, a name that is set again later held something else than it does now.
    is_current = scope.was_seen(node) or len(bindings_of(node, scope.home)) < 2
    value = scope.value(node) if is_current else Unknown
    handled = handled_by_code(value, node.id, scope)
    if handled and handled.after and handled.call:
        call = handled.call
        if held(call.receiver) is value or any(held(call.after[index]) is value for index in call.changed):
            return handled
    origin = _origin(node, value, scope)
    uses = [part for part in ast.walk(scope.home) if isinstance(part, ast.Name) and part.id == node.id]
    if origin and hasattr(type(value), "__next__") and len(uses) > 2:  # it may be partly used up
        return origin.part(node.id)._replace(after=f"With {node.id} = {origin.text}, ")
    return origin or handled


def _origin(name: ast.Name, value: Any, scope: Scope) -> Subject | None:
    for home in filter(None, (scope.function, scope.recorder.file.tree)):
        bindings = bindings_before(name, home)
        for binding in bindings:
            subject = _bound(binding, value, scope)
            # Only a call's own result can be checked against the value. Anything else must be plain to see.
            can_be_checked = subject and subject.verb == "return" and value is not Unknown
            is_plain = binding is bindings[0] and not binding.may_be_old_at(name)
            if subject and (can_be_checked or is_plain) and (subject := confirmed(subject, value, name.id)):
                return subject
        if isinstance(home, FunctionNode) and name.id in parameters(home) and not bindings:
            subject = _argument(home, name.id, scope) if len(scope.steps) > 1 else _fixture(name.id, scope)
            return subject and confirmed(subject, value, name.id)
        if bindings_of(name, home):
            return None
    is_imported = value is not Unknown and vars(scope.scene.module or ast).get(name.id, Unknown) is value
    return module_variable(name.id, scope) if is_imported and not callable(value) else None


def _bound(binding: Binding, value: Any, scope: Scope) -> Subject | None:
    if binding.steps[:1] == (EACH,):
        return _loop_variable(binding, value, scope)
    if isinstance(binding.around[-1], ast.withitem):  # with pytest.raises(...) as error
        call = scope.last_call_in(binding.statement)
        if call and call.outcome == "raised" and (name := binding.around[-1].optional_vars):
            return Subject(ast.unparse(name), "be", call, f"After {call_text(call, scope.scene)}, ", False)
    subject = subject_of(binding.source, scope)
    if subject and subject.after and has_called_since(binding.statement, subject, scope):
        return None  # before = list(items) is not what a later call has made of items
    if subject is None or not binding.steps:
        return subject
    if subject.verb == "print":  # out, err = capsys.readouterr()
        return subject if binding.steps == (0,) else about_printed("the error output", subject)
    return subject.part(subject.text + "".join(f"[{step}]" for step in binding.steps))


def _loop_variable(binding: Binding, value: Any, scope: Scope) -> Subject | None:
    items, inner = binding.source, binding.steps[1:]
    match items, inner:
        case ast.Call(ast.Name("zip"), lists), (int(index), *_) if index < len(lists):
            items, inner = lists[index], inner[1:]
        case ast.Call(ast.Name("enumerate"), [listed, *_]), (1, *_):
            items, inner = listed, inner[1:]
        case ast.Call(ast.Name("enumerate")), _:
            return None
    if not inner and (maker := scope.item_maker(items)):
        calls = [call for call in scope.calls(maker) if not has_changed(call.returned, value)]
        if len(calls) == 1 and calls[0].returned is not Unknown:
            return result_of(calls[0], scope)
    subject = subject_of(items, scope)
    if subject is None or (subject.after and not (subject.call and subject.call.changed)):
        return None
    if subject.verb == "print":
        return about_printed("a part of the output", subject)
    result: Any = held(subject.call.result) if subject.call and subject.verb == "return" else None
    if type(result) in (list, tuple) and not inner:
        places = [index for index, item in enumerate(result[:10_000]) if item is value]
        if len(places) == 1:
            return subject.part(f"{subject.text}[{places[0]}]")
    return subject.part(f"(an item of {subject.text})" + "".join(f"[{step}]" for step in inner))


def _argument(helper: FunctionNode, name: str, scope: Scope) -> Subject | None:
    """For a helper's parameter, what the test gave it."""
    caller = Scope.at(scope.steps[:-1], scope.scene)
    call = caller.node_running()
    if not isinstance(call, ast.Call) or any(isinstance(arg, ast.Starred) for arg in call.args):
        return None
    if ast.unparse(call.func).rpartition(".")[2] != helper.name:  # called through map() or the like
        return None
    names = parameters(helper)
    given = dict(zip(names[1:] if names[0] in ("self", "cls") else names, call.args, strict=False))
    given |= {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
    return subject_of(given[name], caller) if name in given else None


def _fixture(name: str, scope: Scope) -> Subject | None:
    fixtures = [
        Scope(scope.scene, recorder, [], function)
        for recorder in scope.scene.recorders.values()
        for function in recorder.file.functions.values()
        if function.name == name and function.decorator_list and function is not scope.function
    ]
    return _given_by(fixtures[0]) if scope.steps and len(fixtures) == 1 else None


def _helper_result(node: ast.expr, scope: Scope) -> Subject | None:
    """run('ATG'), where the test file's own run() calls the student's code and returns what that gives."""
    recorder = scope.recorder
    for line, place in recorder.entered.items() if isinstance(node, ast.Call) else ():
        if place == recorder.file.span_of(node) and (helper := recorder.file.functions.get(line)):
            subject = _given_by(Scope(scope.scene, recorder, [], helper))
            if subject and subject.verb != "be":
                return confirmed(subject, scope.value(node), source_text(node, scope.scene))
    return None


def _given_by(scope: Scope) -> Subject | None:
    results = [part.value for part in own_nodes(scope.home) if isinstance(part, ast.Return | ast.Yield)]
    return subject_of(results[0], scope) if len(results) == 1 and results[0] else None


def _comprehension(node: ast.expr, scope: Scope) -> Subject | None:
    if not isinstance(node, COMPREHENSIONS):
        return None
    if source := subject_of(node.generators[0].iter, scope):
        outline = copy.deepcopy(node)
        outline.generators[0].iter = ast.Name("output" if source.verb == "print" else source.text)
        text = source_text(outline, scope.scene)
        return about_printed(text, source) if source.verb == "print" else source.part(text)
    if any(scope.call(part) for part in ast.walk(node) if isinstance(part, ast.Call)):
        return Subject(source_text(node, scope.scene), "be", whole=False)
    return None


def _worked_out(node: ast.expr, scope: Scope) -> Subject | None:
    """`found[key]` becomes `count_bases('AT')['T']`."""
    if isinstance(node, (ast.Name, ast.Lambda, ast.Constant, ast.JoinedStr, *COMPREHENSIONS)):
        return None
    if next(islice(ast.walk(node), _LARGEST, None), None):  # a table of cases, too long for any sentence
        return None
    outline, found = _outline(node, scope)
    if not found:
        return None
    first = next((subject for subject in found if subject.verb == "return"), found[0])
    if first.verb == "print":
        name = node.func if isinstance(node, ast.Call) else node
        if isinstance(name, ast.Attribute) and name.attr in _TIDYING:
            return first
        text = re.sub(r"\w+\.readouterr\(\)\.out", "output", source_text(node, scope.scene))
        return about_printed(re.sub(r"\w+\.readouterr\(\)\.err", "the error output", text), first)
    is_one_call = len({subject.call for subject in found}) == 1
    text = source_text(outline, scope.scene)
    return Subject(text, "be", first.call if is_one_call else None, first.after, whole=False)


def spelled_out(node: ast.expr, scope: Scope) -> str:
    return source_text(_outline(node, scope)[0], scope.scene)


def _outline(node: ast.expr, scope: Scope) -> tuple[ast.expr, list[Subject]]:
    """The expression with calls and short values in place of its parts, and the subjects among them."""
    found: list[Subject] = []

    def spelled(part: Any) -> Any:
        if isinstance(part, ast.keyword):
            return ast.keyword(part.arg, spelled(part.value))
        if not isinstance(part, ast.expr) or isinstance(part, ast.Constant):
            return part
        if subject := subject_of(part, scope):
            found.append(subject)
            is_sum = isinstance(part, ast.BinOp | ast.Compare | ast.BoolOp | ast.IfExp)
            return ast.Name(
                f"({subject.text})" if is_sum and not isinstance(node, ast.Call) else subject.text
            )
        value = scope.value(part) if scope.was_seen(part) else Unknown
        is_short = type(value) in (*ATOMS, tuple) and len(show(value)) <= 30
        return ast.Name(show(value)) if is_short else part

    outline = copy.copy(node)
    for name, part in ast.iter_fields(node):
        setattr(outline, name, [*map(spelled, part)] if isinstance(part, list) else spelled(part))
    return outline, found


_TRACERS = (
    _call,
    _passed_on,
    _variable,
    printed_output,
    _attribute,
    _helper_result,
    _comprehension,
    _worked_out,
)
