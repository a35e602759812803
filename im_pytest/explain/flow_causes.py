"""Causes that lie in how a function runs to its end: a missing return, a loop that is cut short."""

import ast
import re

from im_pytest.explain.evidence import Evidence
from im_pytest.explain.places import own_nodes
from im_pytest.explain.returns import can_end, is_none, never_none, why_none
from im_pytest.explain.snapshots import Unknown
from im_pytest.explain.testfile import FunctionNode
from im_pytest.explain.values import noun_for, show

_SIZED = (list, tuple, str, dict)


def returns_nothing(evidence: Evidence) -> str | None:
    function = evidence.function
    wants_value = evidence.is_result and evidence.expected is not None
    if not (function and wants_value and evidence.call.result is None):
        return None
    reasons = (reason(function, evidence) for reason in (_stub, _returns_a_none, _prints_it, _no_return))
    return next(filter(None, reasons), None)


def _returns(home: ast.AST) -> list[ast.Return]:
    return [node for node in own_nodes(home) if isinstance(node, ast.Return)]


def _calls(function: FunctionNode, *names: str) -> list[ast.Call]:
    return [
        node for node in own_nodes(function) if isinstance(node, ast.Call) and ast.unparse(node.func) in names
    ]


def _where_it_prints(function: FunctionNode) -> str:
    lines = {node.lineno for node in _calls(function, "print")}
    return f" on line {lines.pop()}" if len(lines) == 1 else ""


def _stub(function: FunctionNode, evidence: Evidence) -> str | None:
    for node in function.body:
        is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if not (is_text or isinstance(node, ast.Pass)):
            return None
    return f"{function.name} has no code in it yet."


def _prints_it(function: FunctionNode, evidence: Evidence) -> str | None:
    expected, printed = evidence.expected, evidence.printed
    if not printed or expected is Unknown or not _calls(function, "print"):
        return None
    text = expected.strip() if type(expected) is str else show(expected, 2000)
    if not f"\n{printed}".endswith((f"\n{text}", f"\n{show(expected, 2000)}")):
        return None
    return f"It prints that {noun_for(expected)}. Use return in place of print{_where_it_prints(function)}."


def _returns_a_none(function: FunctionNode, evidence: Evidence) -> str | None:
    """return items.sort(), or return print(...)."""
    returns = _returns(function)
    if len(returns) != 1 or can_end(function.body):
        return None
    return why_none(returns[0].value, list(own_nodes(function)), evidence.scene)


def _no_return(function: FunctionNode, evidence: Evidence) -> str | None:
    name, returns = function.name, _returns(function)
    giving = [node.value for node in returns if node.value and not is_none(node.value)]
    if not giving and _calls(function, "print") and evidence.printed:
        return (
            f"It prints{_where_it_prints(function)}, but never returns a value. "
            "Printing only shows a value: use return to hand it back."
        )
    if not giving:
        return f"{name} has no return with a value after it, so it gives None."
    if not can_end(function.body) or len(giving) < len(returns):
        return None
    for node in own_nodes(function):
        if isinstance(node, ast.Expr) and node.value in _calls(function, name, f"self.{name}"):
            return f"On line {node.lineno} it calls itself but does not return what that call gives."
    end = function.end_lineno
    if all(never_none(value, list(own_nodes(function))) for value in giving):
        return f"With this input it reaches its end, after line {end}, without meeting a return."
    return (
        "A function that reaches its end without a return gives None. "
        f"Can {name} get past line {end} with this input?"
    )


def code_after_return(evidence: Evidence) -> str | None:
    """As when a stub's `return None` is left above the answer."""
    body = evidence.function.body if evidence.function else []
    returns = [node for node in body if isinstance(node, ast.Return)]
    is_stub = len(returns) > 1 and re.fullmatch(r"return( None| 0| ''| \[\]| \{\})?", ast.unparse(returns[0]))
    if is_stub and returns[-1].value and evidence.is_result and evidence.call.outcome == "returned":
        first, last = returns[0].lineno, returns[-1].lineno
        return f"The return on line {first} ends the function, so the one on line {last} is never reached."
    return None


def loop_runs_once(evidence: Evidence) -> str | None:
    function, call = evidence.function, evidence.call
    sizes = [len(value) for value in call.before if type(value) in _SIZED]
    has_more_rounds = (
        min(sizes) > 1 if sizes else any(type(value) is int and value > 1 for value in call.before)
    )
    if not function or not has_more_rounds or call.outcome != "returned" or call.result is None:
        return None
    for loop in function.body:
        if not isinstance(loop, ast.For | ast.While) or can_end(loop.body) or not _returns(loop):
            continue
        is_reached = all(node.lineno > loop.lineno for node in _returns(function))
        has_jumps = any(
            isinstance(node, ast.Continue | ast.Break | ast.For | ast.While) for node in own_nodes(loop)
        )
        if is_reached and not has_jumps:
            line = max(node.lineno for node in _returns(loop) if node not in loop.orelse)
            return (
                f"The loop on line {loop.lineno} never gets to a second round: "
                f"the return on line {line} is inside it."
            )
    return None


def empty_argument(evidence: Evidence) -> str | None:
    function, call = evidence.function, evidence.call
    if function is None or call.keywords or call.receiver is not None or function.args.posonlyargs:
        return None
    nodes = list(own_nodes(function))
    set_again = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    tests = {
        ast.unparse(node): node.lineno
        for node in nodes
        if isinstance(node, ast.Compare | ast.BoolOp | ast.UnaryOp)
    }
    for arg, value in zip(function.args.args, call.before, strict=False):
        name = arg.arg
        if type(value) not in (list, tuple, str) or value or name in set_again:
            continue
        catches_it = rf"not {name}|len\({name}\) (== 0|< 1)|{name} (==|is|!=) {re.escape(repr(value))}"
        if any(re.fullmatch(catches_it, test) for test in tests):
            continue
        if said := _misses_empty(name, repr(value), tests) or _loop_never_runs(name, function, evidence):
            return said
    return None


def _misses_empty(name: str, empty: str, tests: dict[str, int]) -> str | None:
    fix = f"To catch both, test len({name}) == 0."
    for other in ("[]", "()"):
        if line := tests.get(f"{name} == {other} or {empty}"):
            return f"{name} == {other} or {empty} on line {line} never compares {name} with {empty}. {fix}"
        if line := tests.get(f"{name} == {other}"):
            return f"{empty} is not equal to {other}, so the check on line {line} misses it. {fix}"
    return None


def _loop_never_runs(name: str, function: FunctionNode, evidence: Evidence) -> str | None:
    gave_none = evidence.call.result is None and evidence.is_result
    if not (gave_none or type(evidence.got) is UnboundLocalError):
        return None
    if _calls(function, f"{name}.append", f"{name}.insert", f"{name}.extend"):
        return None
    over_it = (name, f"enumerate({name})", f"range(len({name}))", f"range(0, len({name}))")
    for node in own_nodes(function):
        if isinstance(node, ast.For) and ast.unparse(node.iter) in over_it:
            return f"{name} is empty here, so the loop on line {node.lineno} never runs."
    return None
