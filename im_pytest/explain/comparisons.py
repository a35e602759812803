"""Reads asserts that compare: ==, is, <, in and their opposites."""

import ast
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from im_pytest.explain.calls import source_text
from im_pytest.explain.claims import Claim, about, equality, kind_claim, should, sides
from im_pytest.explain.patience import safely
from im_pytest.explain.scope import Scope
from im_pytest.explain.snapshots import ATOMS, Unknown
from im_pytest.explain.subjects import subject_of
from im_pytest.explain.values import kind_of, show
from im_pytest.words import count


class Operator(NamedTuple):
    holds: Callable[[Any, Any], Any]
    negated: type
    swapped: type | None = None  # for an ordering: the same with its sides swapped
    words: str = ""


_OPERATORS: dict[type, Operator] = {
    ast.Eq: Operator(operator.eq, ast.NotEq),
    ast.NotEq: Operator(operator.ne, ast.Eq),
    ast.Is: Operator(operator.is_, ast.IsNot),
    ast.IsNot: Operator(operator.is_not, ast.Is),
    ast.In: Operator(lambda item, whole: item in whole, ast.NotIn),
    ast.NotIn: Operator(lambda item, whole: item not in whole, ast.In),
    ast.Lt: Operator(operator.lt, ast.GtE, ast.Gt, "less than"),
    ast.LtE: Operator(operator.le, ast.Gt, ast.GtE, "at most"),
    ast.Gt: Operator(operator.gt, ast.LtE, ast.Lt, "more than"),
    ast.GtE: Operator(operator.ge, ast.Lt, ast.LtE, "at least"),
}


def comparison(test: ast.expr, scope: Scope, should_hold: bool) -> Claim | None:
    if not isinstance(test, ast.Compare) or (len(test.ops) > 1 and not should_hold):
        return None
    left, op, right = _broken_link(test, scope)
    if scope.value(left) is Unknown or scope.value(right) is Unknown:
        return None
    if not should_hold:
        op = _OPERATORS[op].negated
    if op in (ast.In, ast.NotIn):
        return _membership(left, right, op is ast.In, scope)
    ours, other = sides(left, right, scope)
    if swapped := _OPERATORS[op].swapped:
        return _ordering(ours, other, swapped if ours is right else op, scope)
    if op in (ast.NotEq, ast.IsNot):
        return _unlike(ours, other, op is ast.IsNot, scope)
    return _alike(ours, other, op is ast.Is, scope)


def _broken_link(test: ast.Compare, scope: Scope) -> tuple[ast.expr, type, ast.expr]:
    """In a chain such as 0 <= x <= 1, the first comparison that does not hold."""
    operands = [test.left, *test.comparators]
    links = [(operands[index], type(op), operands[index + 1]) for index, op in enumerate(test.ops)]

    def holds(left: ast.expr, op: type, right: ast.expr) -> bool:
        return safely(lambda: bool(_OPERATORS[op].holds(scope.value(left), scope.value(right))), False)

    return next((link for link in links[:-1] if not holds(*link)), links[-1])


def _rival(other: ast.expr, scope: Scope) -> str:
    """The call on the other side, where the student's code is on both."""
    subject = subject_of(other, scope)
    if subject is None or subject.verb != "return" or subject.call is None:
        return ""
    return "" if isinstance(subject.call.function, type) else subject.text


def _rival_note(other: ast.expr, scope: Scope) -> str:
    rival = _rival(other, scope)
    return f"{show(scope.value(other), 40)} is what {rival} returns." if rival else ""


def _alike(ours: ast.expr, other: ast.expr, identical: bool, scope: Scope) -> Claim:
    got, expected = scope.value(ours), scope.value(other)
    if (inner := _inside(ours, "type", scope)) and isinstance(expected, type):
        return kind_claim(inner, [expected], True, scope)
    if length := _length(ours, show(expected), scope):
        return length
    if identical and type(got) is type(expected) and type(got) not in ATOMS and show(got) == show(expected):
        named = _rival(other, scope) or source_text(other, scope.scene)
        return should(ours, scope, f"{named} itself", f"another one, {show(got)}")
    return equality(ours, other, scope)._replace(note=_rival_note(other, scope))


def _unlike(ours: ast.expr, other: ast.expr, by_identity: bool, scope: Scope) -> Claim:
    value, rival = scope.value(other), _rival(other, scope)
    if by_identity and type(value) not in ATOMS:
        noun = kind_of(type(value)).partition(" ")[2]
        named = rival or source_text(other, scope.scene)
        return should(ours, scope, f"a new {noun}", f"the very same one as {named}")
    return should(ours, scope, f"something other than {f'{rival} does' if rival else show(value)}")


def _inside(node: ast.expr, function: str, scope: Scope) -> ast.expr | None:
    """The x of len(x)."""
    match node:
        case ast.Call(ast.Name(name), [inner]) if name == function and scope.value(inner) is not Unknown:
            return inner
    return None


def _length(ours: ast.expr, wanted: str, scope: Scope) -> Claim | None:
    inner = _inside(ours, "len", scope)
    if inner is None or type(value := scope.value(inner)).__module__ in scope.scene.calls.modules:
        return None  # for a class of the student's, it is their __len__ that is tested
    verb = about(inner, scope).verb
    unit = "character" if isinstance(value, str) else "line" if verb == "print" else "item"
    plural = "" if wanted.split()[-1] == "1" else "s"
    long = " long" if verb == "be" else ""
    found = f"{count(scope.value(ours), unit)}{long}: {show(value)}"
    return should(inner, scope, f"{wanted} {unit}{plural}{long}", found)


def _ordering(ours: ast.expr, other: ast.expr, op: type, scope: Scope) -> Claim:
    limit, is_upper = scope.value(other), op in (ast.Lt, ast.LtE)
    gap = _inside(ours, "abs", scope)
    if isinstance(gap, ast.BinOp) and isinstance(gap.op, ast.Sub) and is_upper:
        near, target = sides(gap.left, gap.right, scope)
        wanted = f"{show(scope.value(target))} (give or take {show(limit)})"
        return should(near, scope, wanted, note=_rival_note(target, scope))
    wanted = f"{_OPERATORS[op].words} {show(limit)}"
    if isinstance(limit, set | frozenset):
        strict = "proper " if op in (ast.Lt, ast.Gt) else ""
        wanted = f"a {strict}{'subset' if is_upper else 'superset'} of {show(limit)}"
    return _length(ours, wanted, scope) or should(ours, scope, wanted, note=_rival_note(other, scope))


def _membership(item: ast.expr, whole: ast.expr, should_be_in: bool, scope: Scope) -> Claim:
    container = scope.value(whole)
    if sides(whole, item, scope)[0] is item:
        words = ("a part of", "no part of") if isinstance(container, str) else ("one of", "none of")
        return should(item, scope, f"{words[0] if should_be_in else words[1]} {show(container)}")
    if isinstance(container, dict):
        words = ("a dictionary with the key", "a dictionary without the key")
    elif isinstance(container, str):
        words = ("text that contains", "text that does not contain")
    else:
        words = ("something that contains", "something that does not contain")
    return should(whole, scope, f"{words[0] if should_be_in else words[1]} {show(scope.value(item))}")
