"""Puts a failed assert into words. Each reader knows one shape of assert, and returns None for the others."""

import ast
from typing import Any

from im_pytest.explain.calls import source_text
from im_pytest.explain.claims import Claim, equality, kind_claim, should, sides
from im_pytest.explain.comparisons import comparison
from im_pytest.explain.scope import Scope
from im_pytest.explain.snapshots import ATOMS, Unknown
from im_pytest.explain.subjects import subject_of
from im_pytest.explain.testfile import span
from im_pytest.explain.values import kind_of, show

_ALIKE = {"array_equal", "array_equiv", "equals"}
_CLOSE = {"isclose", "allclose"}


def claim(test: ast.expr, scope: Scope, should_hold: bool = True) -> Claim:
    readings = (reader(test, scope, should_hold) for reader in _READERS)
    return next(filter(None, readings), None) or _truth(test, scope, should_hold)


def _is_bool(value: Any) -> bool:
    return type(value).__name__ in ("bool", "bool_")  # NumPy has its own


def _truthy(value: Any) -> bool | None:
    """None if finding out would run the student's code."""
    is_plain = type(value) in ATOMS or type(value) in (list, tuple, dict, set) or _is_bool(value)
    return bool(value) if is_plain else None


def _negation(test: ast.expr, scope: Scope, should_hold: bool) -> Claim | None:
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        return claim(test.operand, scope, not should_hold)
    return None


def _and_or(test: ast.expr, scope: Scope, should_hold: bool) -> Claim | None:
    if not isinstance(test, ast.BoolOp):
        return None
    if isinstance(test.op, ast.And) == should_hold:  # one part decided it, and the rest were not run
        ran = [part for part in test.values if scope.was_seen(part)] or test.values
        return claim(ran[-1], scope, should_hold)
    choices = [claim(part, scope, should_hold) for part in test.values]
    first, *others = [choice for choice in choices if choice.subject.call] or choices
    if not others:
        return first
    if any(other.subject.text != first.subject.text for other in others):
        return None
    wanted = " or ".join(choice.wanted or show(choice.expected) for choice in [first, *others])
    return first._replace(wanted=wanted, expected=Unknown)


def _all_any(test: ast.expr, scope: Scope, should_hold: bool) -> Claim | None:
    match test:
        case ast.Call(ast.Attribute(ast.Compare() as arrays, "all"), []) if should_hold:
            return claim(arrays, scope)
        case ast.Call(ast.Name("all") | ast.Attribute(attr="all"), [ast.Compare() as arrays]) if should_hold:
            return claim(arrays, scope)
        case ast.Call(ast.Name("all" | "any" as name), [ast.GeneratorExp() | ast.ListComp() as items]):
            if (name == "all") == should_hold and (found := _deciding_item(items, scope, should_hold)):
                return found
            loop = items.generators[0]
            if name == "any" and subject_of(loop.iter, scope):
                item, condition = source_text(loop.target, scope.scene), source_text(items.elt, scope.scene)
                wanted = f"something that has {'an' if should_hold else 'no'} item {item} with {condition}"
                return should(loop.iter, scope, wanted)
    return None


def _deciding_item(items: ast.GeneratorExp | ast.ListComp, scope: Scope, should_hold: bool) -> Claim | None:
    """A generator stops at that item, so its values are the last that were seen. A list goes on."""
    if span(items.elt) in scope.recorder.first_false:
        scope.values, scope.last_call = scope.recorder.first_false[span(items.elt)]
    if isinstance(items, ast.GeneratorExp) or _truthy(scope.value(items.elt)) is (not should_hold):
        return claim(items.elt, scope, should_hold)
    return None


def _function_of_two(test: ast.expr, scope: Scope, should_hold: bool) -> Claim | None:
    """isinstance(a, b), a.endswith(b), math.isclose(a, b) and their kind."""
    if not isinstance(test, ast.Call) or scope.call(test):
        return None
    name, args = ast.unparse(test.func).rpartition(".")[2], test.args
    if (
        isinstance(test.func, ast.Attribute)
        and name in ("startswith", "endswith", "equals")
        and len(args) == 1
    ):
        args = [test.func.value, *args]
    if len(args) < 2 or any(scope.value(arg) is Unknown for arg in args[:2]):
        return None
    first, second = scope.value(args[0]), scope.value(args[1])
    choices = list(second) if type(second) is tuple else [second]
    if name == "isinstance":
        return kind_claim(args[0], list(getattr(second, "__args__", choices)), should_hold, scope)
    if name == "hasattr":
        return should(args[0], scope, f"something {'with' if should_hold else 'without'} .{second}")
    if name in ("startswith", "endswith") and len(test.args) == 1:
        verb = name.removesuffix("swith")
        verb = f"{verb}s" if should_hold else f"does not {verb}"
        return should(args[0], scope, f"text that {verb} with {' or '.join(map(show, choices))}")
    if name in ("match", "search", "fullmatch") and type(first) is type(second) is str:
        verb = "matches" if should_hold else "does not match"
        return should(args[1], scope, f"text that {verb} {show(first)}")
    if should_hold and name in _ALIKE | _CLOSE:
        found = equality(*sides(args[0], args[1], scope), scope)
        return found._replace(wanted=f"about {show(found.expected)}") if name in _CLOSE else found
    return None


def _truth(test: ast.expr, scope: Scope, should_hold: bool) -> Claim:
    value = scope.value(test)
    if value is Unknown or _is_bool(value):
        return should(test, scope, str(should_hold), str(not should_hold))
    if type(value) is str and value.strip().lower() in ("false", "no", "0"):
        return should(test, scope, "False", note="That is text, and only empty text counts as false.")
    if type(value) in (list, tuple, dict, set, str):
        return should(
            test, scope, f"{kind_of(type(value))} that is {'not empty' if should_hold else 'empty'}"
        )
    return should(test, scope, f"something that counts as {str(should_hold).lower()}")


_READERS = (_negation, _and_or, comparison, _all_any, _function_of_two)
