"""Explains a test that wanted an exception or a warning, and did not get the right one."""

import ast
import re
from typing import NamedTuple

from im_pytest.explain.attribution import result_of
from im_pytest.explain.calls import source_text, story_text
from im_pytest.explain.recorder import Call
from im_pytest.explain.scope import Scope, covers
from im_pytest.explain.snapshots import Unknown, held
from im_pytest.explain.subjects import spelled_out, subject_of
from im_pytest.explain.values import clip, error_text, show
from im_pytest.report import Failure

_EXPECTING = re.compile(r"([rR]aises|[wW]arns)(Regex)?$")


class Expectation(NamedTuple):
    """A pytest.raises, pytest.warns or assertRaises."""

    kind: str  # the name of what it expects
    call: ast.Call
    statement: ast.With | ast.Expr

    @property
    def is_warning(self) -> bool:
        return "arns" in ast.unparse(self.call.func)

    @property
    def pattern_first(self) -> bool:
        return ast.unparse(self.call.func).endswith("Regex")


def expectation_in(scope: Scope) -> Expectation | None:
    """The one that the test is in the middle of."""
    for node in ast.walk(scope.home):
        if not isinstance(node, ast.With | ast.Expr) or not covers(node, scope.steps[-1].line):
            continue
        for call in (
            [item.context_expr for item in node.items] if isinstance(node, ast.With) else [node.value]
        ):
            if isinstance(call, ast.Call) and call.args and _EXPECTING.search(ast.unparse(call.func)):
                kinds = call.args[0].elts if isinstance(call.args[0], ast.Tuple) else call.args[:1]
                return Expectation(" or ".join(_name(kind, scope) for kind in kinds), call, node)
    return None


def _name(node: ast.expr, scope: Scope) -> str:
    kind = scope.value(node)
    return kind.__name__ if isinstance(kind, type) and kind is not Unknown else source_text(node, scope.scene)


def tried(expectation: Expectation, scope: Scope) -> tuple[str, Call | None]:
    """What should have raised, and its record if it is one call of the student's."""
    statement = expectation.statement
    if isinstance(statement, ast.Expr):  # assertRaises(ValueError, f, "x")
        function, *given = expectation.call.args[2 if expectation.pattern_first else 1 :]
        keywords = [keyword for keyword in expectation.call.keywords if keyword.arg != "match"]
        name = ast.Name(source_text(function, scope.scene).rpartition(".")[2])
        values = [arg if scope.value(arg) is Unknown else ast.Name(show(scope.value(arg))) for arg in given]
        return source_text(ast.Call(name, values, keywords), scope.scene), None
    last, call = statement.body[-1], scope.last_call_in(statement)
    expression = last.value if isinstance(last, ast.Expr | ast.Assign) else None
    if isinstance(last, ast.Assign) and not isinstance(last.targets[0], ast.Name):  # account.balance = -1
        return clip(source_text(last, scope.scene), 80), None
    if call and (call.outcome == "raised" or expression is None):
        return result_of(call, scope).text, call
    if expression is None:
        return clip(source_text(last, scope.scene), 80), None
    subject = subject_of(expression, scope)
    if subject and subject.verb == "return":
        return subject.text, subject.call
    return spelled_out(expression, scope), None


def missed_raise(error: BaseException, scope: Scope) -> Failure | None:
    expectation = expectation_in(scope)
    if expectation is None:
        return None
    text, call = tried(expectation, scope)
    said, kind = error_text(error), expectation.kind
    if "DID NOT RAISE" in said or "not raised" in said:
        did = f"returns {show(call.result)}" if call and call.result is not Unknown else "raises nothing"
        failure = Failure(f"{text} should raise {kind} but {did}")
        if call and isinstance(held(call.result), BaseException):
            failure.notes.append("It returns the error. Use raise in place of return.")
    elif expectation.is_warning and ("DID NOT WARN" in said or "not triggered" in said):
        failure = Failure(f"{text} should warn with {kind}{_with_message(expectation, scope)} but does not")
    elif error.__context__ is not None and "match" in said:
        wanted = _with_message(expectation, scope) or " and another message"
        found = show(error_text(error.__context__))
        failure = Failure(f"{text} should raise {kind}{wanted} but its message is {found}")
    else:
        return None
    failure.call = text
    failure.notes += filter(None, [story_text(call, scope.scene) if call else ""])
    messages = (scope.value(keyword.value) for keyword in expectation.call.keywords if keyword.arg == "msg")
    failure.hints += [message for message in messages if isinstance(message, str)]
    return failure


def _with_message(expectation: Expectation, scope: Scope) -> str:
    patterns = [keyword.value for keyword in expectation.call.keywords if keyword.arg == "match"]
    if expectation.pattern_first:
        patterns += expectation.call.args[1:2]
    if not patterns or (pattern := scope.value(patterns[0])) is Unknown:
        return ""
    return f" with a message that matches {show(pattern)}"
