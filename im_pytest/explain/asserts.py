"""Explains a test that judged the code and found it wrong."""

import ast

from im_pytest.explain.assert_methods import method_claim, method_message
from im_pytest.explain.calls import call_text, story_text
from im_pytest.explain.causes import Evidence, causes
from im_pytest.explain.claims import Claim, claim
from im_pytest.explain.differences import Difference, difference
from im_pytest.explain.raises import missed_raise
from im_pytest.explain.recorder import ATOMS, Unknown, held
from im_pytest.explain.scene import Scene
from im_pytest.explain.subjects import Scope
from im_pytest.explain.testfile import is_assert_call
from im_pytest.explain.values import clip, error_text, kind_of, marked, show
from im_pytest.report import Failure

_DOES = {"return": "returns", "print": "prints", "be": "is"}


def explain_assert(error: BaseException, scope: Scope) -> Failure | None:
    statement = scope.statement_running()
    if isinstance(statement, ast.Assert) and scope.value(statement.test) is not Unknown:
        said = error_text(error, 600) if statement.msg else ""
        if isinstance(statement.test, ast.Constant):  # assert False, "why"
            return missed_raise(error, scope) or plain_verdict(said, scope.scene)
        failure = worded(claim(statement.test, scope), scope.scene)
    elif (
        isinstance(statement, ast.Expr)
        and is_assert_call(call := statement.value)
        and (found := method_claim(call, scope))
    ):
        failure, said = worded(found, scope.scene), clip(method_message(call, error, scope), 600)
    else:
        return missed_raise(error, scope)
    failure.hints += filter(None, [said])
    return failure


def plain_verdict(said: str, scene: Scene) -> Failure:
    """For pytest.fail() and its kind, where the test's own words are all there is."""
    calls = [call for call in scene.calls.latest if call.in_test]
    if len(calls) == 1 and calls[0].outcome == "returned" and calls[0].result is not Unknown:
        text = call_text(calls[0], scene)
        return Failure(
            f"{text} returns {show(calls[0].result)}, which the test does not accept.",
            call=text,
            hints=[said] if said else [],
        )
    return Failure(said or "The test does not accept what the code did.")


def worded(found: Claim, scene: Scene) -> Failure:
    subject, call = found.subject, found.subject.call
    failure = Failure("", call=call_text(call, scene) if call else "")
    wanted, got = found.wanted, found.found or show(found.got)
    if found.expected is not Unknown:
        wanted, got = _line_up(found, failure)
    verb = subject.verb
    if verb == "print" and found.got in ("", []):
        got = "nothing"
    failure.message = f"{subject.after}{subject.text} should {verb} {wanted} but {_DOES[verb]} {got}"
    failure.notes += filter(None, [found.note])
    if call:
        result = held(call.result)
        if (
            not subject.whole
            and not subject.after
            and result is not Unknown
            and show(result) != got
            and not show(result).startswith("<")
        ):
            failure.notes.append(f"{failure.call} returns {show(result)}")
        failure.notes += filter(None, [story_text(call, scene)])
        failure.notes += causes(Evidence(scene, call, subject, found.expected, found.got))
    return failure


def _line_up(found: Claim, failure: Failure) -> tuple[str, str]:
    """The two values, written so that they never read alike, and a note on where they differ."""
    expected, got = found.expected, found.got
    differ = difference(expected, got)
    failure.notes += filter(None, [differ.note])
    ours, theirs = marked(expected, differ.in_wanted), marked(got, differ.in_got)
    if ours.text == theirs.text:
        if type(expected) is not type(got):
            ours.text += f" ({kind_of(type(expected))})"
            theirs.text += f" ({kind_of(type(got))})"
        else:
            theirs.text += " (a different one)"
    elif isinstance(got, str) and isinstance(expected, str) and "encoded in two ways" in differ.note:
        return ascii(ours.text)[1:-1], ascii(theirs.text)[1:-1]
    if got is not None and not (
        type(got) in ATOMS and type(got) is not str and differ == Difference("", (), ())
    ):
        failure.expected, failure.actual = ours, theirs
    return found.wanted or ours.text, theirs.text
