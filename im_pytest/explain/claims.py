"""Puts a failed assert into words. Each reader knows one shape of assert, and returns None for the others."""

import ast
import operator
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from im_pytest.explain.calls import call_text, source_text
from im_pytest.explain.differences import equal
from im_pytest.explain.recorder import ATOMS, Unknown
from im_pytest.explain.subjects import Scope, Subject
from im_pytest.explain.testfile import span
from im_pytest.explain.values import is_approx, kind_of, show
from im_pytest.report import count


class Claim(NamedTuple):
    """Reads "{subject} should {verb} {wanted} but {verb}s {found}"."""

    subject: Subject
    got: Any
    wanted: str = ""  # in words; if empty, it should have been equal to `expected`
    expected: Any = Unknown
    found: str = ""  # in words; if empty, `got` itself
    note: str = ""


_ORDER: dict[type, tuple[str, type, type, Callable[[Any, Any], Any]]] = {
    # in words, with the sides swapped, negated, and as a function
    ast.Lt: ("less than", ast.Gt, ast.GtE, operator.lt),
    ast.LtE: ("at most", ast.GtE, ast.Gt, operator.le),
    ast.Gt: ("more than", ast.Lt, ast.LtE, operator.gt),
    ast.GtE: ("at least", ast.LtE, ast.Lt, operator.ge),
}
_NEGATED: dict[type, type] = {ast.Eq: ast.NotEq, ast.Is: ast.IsNot, ast.In: ast.NotIn}
_NEGATED |= {after: before for before, after in _NEGATED.items()}
_ALIKE = {"array_equal", "array_equiv", "equals"}
_CLOSE = {"isclose", "allclose"}


def claim(test: ast.expr, scope: Scope, should_hold: bool = True) -> Claim:
    readers = (reader(test, scope, should_hold) for reader in _READERS)
    return next(filter(None, readers), None) or _truth(test, scope, should_hold)


def about(node: ast.expr, scope: Scope) -> Subject:
    """Where no call can be established, the test's own name for the value."""
    name = source_text(node, scope.scene)
    return scope.subject(node) or Subject(name if len(name) <= 60 else "The result", "be")


def sides(left: ast.expr, right: ast.expr, scope: Scope) -> tuple[ast.expr, ast.expr]:
    """The side that comes from the student's code, then the other."""

    def weight(node: ast.expr) -> int:
        if subject := scope.subject(node):
            return 2 if subject.after else 3
        value = scope.value(node)
        return -1 if is_approx(value) or not any(isinstance(part, ast.Name) for part in ast.walk(node)) else 0

    return (right, left) if weight(right) > weight(left) else (left, right)


def _truthy(value: Any) -> bool | None:
    """None if finding out would run the student's code."""
    if (
        type(value) in ATOMS
        or type(value) in (list, tuple, dict, set)
        or type(value).__name__ in ("bool", "bool_")
    ):
        return bool(value)
    return None


def _negation(test: ast.expr, scope: Scope, should_hold: bool) -> Claim | None:
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        return claim(test.operand, scope, not should_hold)
    return None


def _and_or(test: ast.expr, scope: Scope, should_hold: bool) -> Claim | None:
    if not isinstance(test, ast.BoolOp):
        return None
    if isinstance(test.op, ast.And) == should_hold:  # one part decided it, and the rest were not run
        ran = [part for part in test.values if scope.value(part) is not Unknown] or test.values
        wrong = (part for part in ran if _truthy(scope.value(part)) is (not should_hold))
        return claim(next(wrong, ran[-1]), scope, should_hold)
    first, *others = (claim(part, scope, should_hold) for part in test.values)
    choices = [
        one.wanted or show(one.expected) for one in [first, *others] if one.subject.text == first.subject.text
    ]
    return first._replace(wanted=" or ".join(choices), expected=Unknown) if len(choices) > 1 else first


def _comparison(test: ast.expr, scope: Scope, should_hold: bool) -> Claim | None:
    if not isinstance(test, ast.Compare):
        return None
    operands = [test.left, *test.comparators]
    pairs = list(zip(operands, map(type, test.ops), operands[1:], strict=False))
    left, op, right = next((pair for pair in pairs[:-1] if not _holds(*pair, scope)), pairs[-1])
    if not should_hold:
        op = _NEGATED.get(op) or _ORDER[op][2]
    if scope.value(left) is Unknown or scope.value(right) is Unknown:
        return None
    if op in (ast.In, ast.NotIn):
        return _membership(left, right, op is ast.In, scope)
    ours, other = sides(left, right, scope)
    if op in _ORDER:
        return _ordering(ours, other, _ORDER[op][1] if ours is right else op, scope)
    got, expected = scope.value(ours), scope.value(other)
    rival = scope.subject(other)
    named = rival.text if rival and rival.verb == "return" else source_text(other, scope.scene)
    if op in (ast.NotEq, ast.IsNot):
        if op is ast.IsNot and type(expected) not in ATOMS:
            wanted = f"a new {kind_of(type(got)).partition(' ')[2]}"
            return Claim(about(ours, scope), got, wanted, found=f"the very same one as {named}")
        wanted = (
            f"something other than {f'{named} does' if rival and rival.verb == 'return' else show(expected)}"
        )
        return Claim(about(ours, scope), got, wanted)
    if (inner := _inside(ours, "type", scope)) and isinstance(expected, type):
        return _kind(inner, [expected], True, scope)
    if inner := _inside(ours, "len", scope):
        return _length(inner, got, show(expected), scope)
    if (
        op is ast.Is
        and type(expected) not in ATOMS
        and not isinstance(expected, type)
        and type(got) is type(expected)
    ):
        return Claim(about(ours, scope), got, f"{named} itself", found=f"another one, {show(got)}")
    found = equality(ours, other, scope)
    return (
        found._replace(note=f"{show(expected, 40)} is what {named} returns.")
        if rival and rival.verb == "return"
        else found
    )


def _holds(left: ast.expr, op: type, right: ast.expr, scope: Scope) -> bool:
    """For a link in a chain such as 0 <= x <= 1."""
    values = scope.value(left), scope.value(right)
    if ATOMS.issuperset(map(type, values)) and op in _ORDER:
        with suppress(TypeError):
            return bool(_ORDER[op][3](*values))
    return op is not ast.Eq or equal(*values)


def equality(ours: ast.expr, other: ast.expr, scope: Scope) -> Claim:
    got, expected = scope.value(ours), scope.value(other)
    return _one_of_many(ours, got, expected, scope) or Claim(about(ours, scope), got, expected=expected)


def _one_of_many(ours: ast.expr, got: Any, expected: Any, scope: Scope) -> Claim | None:
    """[f(x) for x in xs] == [...] is about the call that gave the first wrong item."""
    if isinstance(ours, ast.Name):
        ours = scope.only_source(ours) or ours
    if not (type(got) is type(expected) and type(got) in (list, tuple) and len(got) == len(expected)):
        return None
    index = next(
        (index for index, pair in enumerate(zip(expected, got, strict=True)) if not equal(*pair)), None
    )
    if index is None:
        return None
    if isinstance(ours, ast.List | ast.Tuple) and len(ours.elts) == len(got):
        subject = scope.subject(ours.elts[index])
        return Claim(subject, got[index], expected=expected[index]) if subject else None
    if isinstance(ours, ast.ListComp):
        calls = [
            call
            for call in scope.scene.calls.latest
            if call.span == span(ours.elt) and call.file is scope.recorder.file
        ]
        if len(calls) >= len(got) - index:
            call = calls[index - len(got)]
            return Claim(
                Subject(call_text(call, scope.scene), "return", call), got[index], expected=expected[index]
            )
    return None


def _inside(node: ast.expr, function: str, scope: Scope) -> ast.expr | None:
    """The x of len(x)."""
    match node:
        case ast.Call(ast.Name(name), [inner]) if name == function and scope.value(inner) is not Unknown:
            return inner
    return None


def _length(inner: ast.expr, size: int, wanted: str, scope: Scope) -> Claim:
    value = scope.value(inner)
    unit = "character" if isinstance(value, str) else "item"
    wanted = f"{wanted} {unit}{'' if wanted.split()[-1] == '1' else 's'}"
    subject = about(inner, scope)
    wanted = wanted if subject.verb != "be" else f"{wanted} long"
    found = count(size, unit) + (" long" if subject.verb == "be" else "")
    return Claim(subject, value, wanted, found=f"{found}: {show(value)}")


def _ordering(ours: ast.expr, other: ast.expr, op: type, scope: Scope) -> Claim:
    limit = scope.value(other)
    gap = _inside(ours, "abs", scope)
    if isinstance(gap, ast.BinOp) and isinstance(gap.op, ast.Sub) and op in (ast.Lt, ast.LtE):
        near, target = sides(gap.left, gap.right, scope)
        return Claim(
            about(near, scope), scope.value(near), f"{show(scope.value(target))} (give or take {show(limit)})"
        )
    wanted = f"{_ORDER[op][0]} {show(limit)}"
    if isinstance(limit, set | frozenset):
        wanted = f"a {'subset' if op in (ast.Lt, ast.LtE) else 'superset'} of {show(limit)}"
    if inner := _inside(ours, "len", scope):
        return _length(inner, scope.value(ours), wanted, scope)
    rival = scope.subject(other)
    note = f"{show(limit, 40)} is what {rival.text} returns." if rival and rival.verb == "return" else ""
    return Claim(about(ours, scope), scope.value(ours), wanted, note=note)


def _membership(item: ast.expr, whole: ast.expr, should_be_in: bool, scope: Scope) -> Claim:
    if sides(whole, item, scope)[0] is item:
        wanted = f"{'one' if should_be_in else 'none'} of {show(scope.value(whole))}"
        return Claim(about(item, scope), scope.value(item), wanted)
    value = scope.value(whole)
    words = (
        "a dictionary {} the key"
        if isinstance(value, dict)
        else "text {}"
        if isinstance(value, str)
        else "something {}"
    )
    relation = (
        ("with" if should_be_in else "without")
        if isinstance(value, dict)
        else "that contains"
        if should_be_in
        else "that does not contain"
    )
    return Claim(about(whole, scope), value, f"{words.format(relation)} {show(scope.value(item))}")


def _kind(node: ast.expr, kinds: list[Any], should_hold: bool, scope: Scope) -> Claim:
    value = scope.value(node)
    wanted = " or ".join(kind_of(kind) if isinstance(kind, type) else str(kind) for kind in kinds)
    found = "None" if value is None else f"{show(value)}, which is {kind_of(type(value))}"
    return Claim(
        about(node, scope), value, wanted if should_hold else f"something other than {wanted}", found=found
    )


def _helper_call(test: ast.expr, scope: Scope, should_hold: bool) -> Claim | None:
    if not isinstance(test, ast.Call) or scope.recorder.file.span_of(test) in scope.last_call:
        return None
    name = test.func.attr if isinstance(test.func, ast.Attribute) else getattr(test.func, "id", "")
    args = list(test.args)
    if isinstance(test.func, ast.Attribute) and name in ("startswith", "endswith", "equals"):
        args.insert(0, test.func.value)
    if len(args) < 2 or any(scope.value(arg) is Unknown for arg in args[:2]):
        return None
    second = scope.value(args[1])
    if name == "isinstance":
        return _kind(
            args[0],
            list(second if isinstance(second, tuple) else getattr(second, "__args__", [second])),
            should_hold,
            scope,
        )
    if name in ("startswith", "endswith"):
        verb = f"{name[:-5]}s" if should_hold else f"does not {name[:-5]}"
        choices = " or ".join(map(show, second if isinstance(second, tuple) else [second]))
        return Claim(about(args[0], scope), scope.value(args[0]), f"text that {verb} with {choices}")
    if name in ("match", "search", "fullmatch") and isinstance(scope.value(args[0]), str):
        wanted = f"text that {'matches' if should_hold else 'does not match'} {show(scope.value(args[0]))}"
        return Claim(about(args[1], scope), second, wanted)
    if should_hold and name in _ALIKE | _CLOSE:
        found = equality(*sides(args[0], args[1], scope), scope)
        return found._replace(wanted=f"about {show(found.expected)}") if name in _CLOSE else found
    return None


def _all_any(test: ast.expr, scope: Scope, should_hold: bool) -> Claim | None:
    match test:
        case ast.Call(ast.Attribute(ast.Compare() as inner, "all"), []) if (
            should_hold
        ):  # (array == other).all()
            return claim(inner, scope)
        case ast.Call(ast.Name("all") | ast.Attribute(attr="all"), [ast.Compare() as inner]) if should_hold:
            return claim(inner, scope)
        case ast.Call(ast.Name("all" | "any" as name), [ast.GeneratorExp() | ast.ListComp() as items]):
            if (name == "all") == should_hold:  # one item decided it
                if span(items.elt) in scope.recorder.first_false:
                    scope.values, scope.last_call = scope.recorder.first_false[span(items.elt)]
                if isinstance(items, ast.GeneratorExp) or _truthy(scope.value(items.elt)) is (
                    not should_hold
                ):
                    return claim(items.elt, scope, should_hold)
            loop = items.generators[0]
            if subject := scope.subject(loop.iter):
                condition = (
                    f"{source_text(loop.target, scope.scene)} with {source_text(items.elt, scope.scene)}"
                )
                wanted = f"something that has {'an' if should_hold else 'no'} item {condition}"
                return Claim(subject, scope.value(loop.iter), wanted) if name == "any" else None
    return None


def _truth(test: ast.expr, scope: Scope, should_hold: bool) -> Claim:
    value = scope.value(test)
    if value is Unknown:
        return Claim(about(test, scope), Unknown, str(should_hold), found=str(not should_hold))
    wanted = str(should_hold)
    if type(value) in (list, tuple, dict, set, str):
        wanted = f"{kind_of(type(value))} that is {'not empty' if should_hold else 'empty'}"
    elif type(value).__name__ not in ("bool", "bool_"):
        wanted = f"something that counts as {str(should_hold).lower()}"
    return Claim(about(test, scope), value, wanted)


_READERS = (_negation, _and_or, _comparison, _all_any, _helper_call)
