"""What an assert asked of the student's code, and the pieces that several shapes of assert share."""

import ast
from typing import Any, NamedTuple

from im_pytest.explain.attribution import Subject, result_of
from im_pytest.explain.calls import source_text
from im_pytest.explain.differences import equal
from im_pytest.explain.patience import safely
from im_pytest.explain.scope import Scope
from im_pytest.explain.snapshots import Unknown, has_changed
from im_pytest.explain.subjects import spelled_out, subject_of
from im_pytest.explain.values import is_approx, kind_of, show

_SEARCHED_ITEMS = 10_000


class Claim(NamedTuple):
    """Reads "{subject} should {verb} {wanted} but {verb}s {found}"."""

    subject: Subject
    got: Any
    wanted: str = ""  # in words; if empty, it should have been equal to `expected`
    expected: Any = Unknown
    found: str = ""  # in words; if empty, `got` itself
    note: str = ""


def should(node: ast.expr, scope: Scope, wanted: str, found: str = "", note: str = "") -> Claim:
    """That an expression should have been what `wanted` says."""
    return Claim(about(node, scope), scope.value(node), wanted, found=found, note=note)


def about(node: ast.expr, scope: Scope) -> Subject:
    """Where no call can be established, the test's own name for the value."""
    if subject := subject_of(node, scope):
        return subject
    name = spelled_out(node, scope) if isinstance(node, ast.Call) else source_text(node, scope.scene)
    return Subject(name if len(name) <= 60 else "The result", "be")


def sides(left: ast.expr, right: ast.expr, scope: Scope) -> tuple[ast.expr, ast.expr]:
    """The side that comes from the student's code, then the other."""

    def weight(node: ast.expr) -> int:
        if is_approx(scope.value(node)):
            return -1
        if subject := subject_of(node, scope):
            return 2 if subject.after else 3
        has_names = any(isinstance(part, ast.Name) for part in ast.walk(node))
        return 0 if has_names else -1

    return (right, left) if weight(right) > weight(left) else (left, right)


def equality(ours: ast.expr, other: ast.expr, scope: Scope) -> Claim:
    got, expected = scope.value(ours), scope.value(other)
    return _one_of_many(ours, got, expected, scope) or Claim(about(ours, scope), got, expected=expected)


def _one_of_many(ours: ast.expr, got: Any, expected: Any, scope: Scope) -> Claim | None:
    """[f(x) for x in xs] == [...] is about the call that gave the first wrong item."""
    is_comparable = type(got) is type(expected) and type(got) in (list, tuple) and len(got) == len(expected)
    written, maker = scope.written_out(ours), scope.item_maker(ours)
    if not is_comparable or not (maker or isinstance(written, ast.List | ast.Tuple)):
        return None
    wrong = (index for index, item in enumerate(got[:_SEARCHED_ITEMS]) if not equal(expected[index], item))
    index = safely(lambda: next(wrong), None)
    if index is None:
        return None
    subject = None
    if maker and len(calls := scope.calls(maker)) >= len(got) - index:
        subject = result_of(calls[index - len(got)], scope)
    elif isinstance(written, ast.List | ast.Tuple) and len(written.elts) == len(got):
        subject = subject_of(written.elts[index], scope)
    if subject is None:
        return None
    if subject.verb == "return" and subject.call and has_changed(subject.call.returned, got[index]):
        return None  # the list has been sorted since, or the like
    return Claim(subject, got[index], expected=expected[index])


def kind_claim(node: ast.expr, kinds: list[Any], should_hold: bool, scope: Scope) -> Claim:
    value = scope.value(node)
    wanted = " or ".join(kind_of(kind) if isinstance(kind, type) else str(kind) for kind in kinds)
    found = "None" if value is None else f"{show(value)}, which is {kind_of(type(value))}"
    return should(node, scope, wanted if should_hold else f"something other than {wanted}", found)
