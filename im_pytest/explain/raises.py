"""Explains a test that wanted an exception and did not get the right one."""

import ast
import re

from im_pytest.explain.calls import call_text, source_text, story_text
from im_pytest.explain.recorder import Call, Unknown, held
from im_pytest.explain.subjects import Scope
from im_pytest.explain.values import clip, error_text, show
from im_pytest.report import Failure


def expected_error(scope: Scope) -> tuple[str, ast.Call, ast.stmt] | None:
    """In a pytest.raises or assertRaises: what should be raised, that call, and its statement."""
    line = scope.steps[-1].line
    for node in ast.walk(scope.function or scope.recorder.file.tree):
        if isinstance(node, ast.With | ast.Expr) and node.lineno <= line <= (node.end_lineno or 0):
            for call in (
                [item.context_expr for item in node.items] if isinstance(node, ast.With) else [node.value]
            ):
                if (
                    isinstance(call, ast.Call)
                    and call.args
                    and re.search(r"[rR]aises(Regex)?$", ast.unparse(call.func))
                ):
                    kinds = call.args[0].elts if isinstance(call.args[0], ast.Tuple) else call.args[:1]
                    names = [getattr(scope.value(kind), "__name__", "") for kind in kinds]
                    names = [
                        name if name not in ("", "Unknown") else source_text(kind, scope.scene)
                        for name, kind in zip(names, kinds, strict=True)
                    ]
                    return " or ".join(names), call, node
    return None


def _last_call_in(statement: ast.AST, scope: Scope) -> Call | None:
    lines = range(getattr(statement, "lineno", 0), getattr(statement, "end_lineno", 0) + 1)
    inside = (
        call
        for call in reversed(scope.scene.calls.latest)
        if call.file is scope.recorder.file and call.span[0] in lines
    )
    return next(inside, None)


def missed_raise(error: BaseException, scope: Scope) -> Failure | None:
    expectation = expected_error(scope)
    if expectation is None:
        return None
    kind, raises, statement = expectation
    call = _last_call_in(statement, scope)
    if call:
        text = call_text(call, scope.scene)
    elif isinstance(statement, ast.Expr) and len(raises.args) > 1:  # assertRaises(ValueError, f, "x")
        function, *given = raises.args[2 if "Regex" in ast.unparse(raises.func) else 1 :]
        arguments = [
            source_text(arg, scope.scene) if scope.value(arg) is Unknown else show(scope.value(arg))
            for arg in given
        ]
        text = f"{source_text(function, scope.scene)}({', '.join(arguments)})"
    elif isinstance(statement, ast.With):
        text = clip(source_text(statement.body[-1], scope.scene), 80)  # type: ignore[arg-type]
    else:
        return None
    said = str(error)
    if "DID NOT RAISE" in said or "not raised" in said:
        did = f"returns {show(call.result)}" if call and call.result is not Unknown else "raises nothing"
        failure = Failure(f"{text} should raise {kind} but {did}", call=text)
        if call and isinstance(held(call.result), BaseException):
            failure.notes.append("It returns the error. Use raise in place of return.")
    elif error.__context__ is not None and "match" in said:
        patterns = [keyword.value for keyword in raises.keywords if keyword.arg == "match"] or raises.args[
            1:2
        ]
        pattern = scope.value(patterns[0]) if patterns else Unknown
        wanted = "another message" if pattern is Unknown else f"a message that matches {show(pattern)}"
        failure = Failure(
            f"{text} should raise {kind} with {wanted} but its "
            f"message is {show(error_text(error.__context__))}",
            call=text,
        )
    else:
        return None
    failure.notes += filter(None, [story_text(call, scope.scene) if call else ""])
    return failure
