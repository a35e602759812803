"""What a sentence is about, as far as the recorded calls themselves show it."""

from __future__ import annotations

import ast
from typing import Any, NamedTuple

from im_pytest.explain.calls import call_text
from im_pytest.explain.recorder import Call
from im_pytest.explain.scope import Scope
from im_pytest.explain.snapshots import ATOMS, Unknown, has_changed, held
from im_pytest.explain.testfile import span


class Subject(NamedTuple):
    """What a sentence is about: "{after}{text} should {verb} ..."."""

    text: str
    verb: str  # return, print or be
    call: Call | None = None
    after: str = ""  # "After sort([2, 1]), " when it is something that the call should have changed
    whole: bool = True  # the very thing, as against something worked out from it

    def part(self, text: str) -> Subject:
        return self._replace(text=text, verb="be", whole=False)


def result_of(call: Call, scope: Scope) -> Subject:
    return Subject(call_text(call, scope.scene), "return", call)


def printed_output(node: ast.expr, scope: Scope) -> Subject | None:
    match node:
        case ast.Call(ast.Attribute(attr="readouterr")):
            calls = scope.recorder.readings.get(span(node), [])
        case ast.Call(ast.Attribute(buffer, "getvalue")):
            calls = [call for call in scope.scene.calls.latest if call.stream == id(scope.value(buffer))]
        case _:
            return None
    # The last was meant to print, even if it did not.
    printers = [call for call in calls if call.printed is not False or call is calls[-1]]
    return Subject(_in_turn(printers, scope), "print", printers[-1]) if printers else None


def _in_turn(calls: list[Call], scope: Scope) -> str:
    texts = [call_text(call, scope.scene) for call in calls[-3:]]
    return " then ".join(["…", *texts] if len(calls) > 3 else texts)


def module_variable(name: str, scope: Scope) -> Subject:
    calls = [call for call in scope.scene.calls.latest if call.in_test and call.outcome == "returned"]
    is_fixed = callable(vars(scope.scene.module or ast).get(name))
    return Subject(name, "be", None, f"After {_in_turn(calls, scope)}, " if calls and not is_fixed else "")


def handled_by_code(value: Any, name: str, scope: Scope) -> Subject | None:
    """Something that was handed to the student's code, came from it, or had its methods called."""
    if type(value) in ATOMS or type(value) is tuple or value is Unknown:
        return None
    for call in reversed(scope.scene.calls.latest):
        if any(held(thing) is value for thing in (call.receiver, *call.after)):
            return Subject(name, "be", call, f"After {call_text(call, scope.scene, chained=False)}, ")
        if held(call.result) is value:
            return confirmed(result_of(call, scope), value, name)
    return None


def confirmed(subject: Subject, value: Any, name: str) -> Subject | None:
    """A call is said to return a value only if it gave that very value, as it is now."""
    call = subject.call
    if subject.verb != "return" or value is Unknown or call is None:
        return subject
    if held(call.result) is value:
        return subject.part(name) if has_changed(call.returned, value) else subject
    may_be_it = call.result is Unknown and (call.returned is not Unknown or not call.file.may_hold_values)
    return subject if may_be_it and not has_changed(call.returned, value) else None


def has_called_since(statement: ast.stmt, subject: Subject, scope: Scope) -> bool:
    end = statement.end_lineno or 0, statement.end_col_offset or 0
    calls = [subject.call] if subject.call else scope.scene.calls.latest
    return any(call.file is scope.recorder.file and (call.span[0], call.span[2]) >= end for call in calls)


def about_printed(text: str, printed: Subject) -> Subject:
    return Subject(text, "be", printed.call, f"After {printed.text}, ", whole=False)
