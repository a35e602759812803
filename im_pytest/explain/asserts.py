"""Explains a test that judged the code and found it wrong."""

import ast
import re

from im_pytest.explain.assert_methods import method_claim, method_message
from im_pytest.explain.calls import call_text, story_text
from im_pytest.explain.causes import causes
from im_pytest.explain.claims import Claim
from im_pytest.explain.differences import difference
from im_pytest.explain.evidence import Evidence
from im_pytest.explain.raises import missed_raise
from im_pytest.explain.readers import claim
from im_pytest.explain.recorder import Call
from im_pytest.explain.scene import Scene
from im_pytest.explain.scope import Scope
from im_pytest.explain.snapshots import SCALARS, Unknown, Weak, has_changed, held
from im_pytest.explain.testfile import is_assert_call
from im_pytest.explain.texts import TWO_ENCODINGS
from im_pytest.explain.values import clip, error_text, kind_of, marked, show
from im_pytest.report import Failure

_ABOUT_A_FILE = re.compile(r"\.(read|read_text|readlines?|exists|isfile|is_file)\(")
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
    if scene.is_tearing_down:
        return Failure("A fixture's check fails after the test has ended.", hints=[said] if said else [])
    calls = [call for call in scene.calls.latest if call.in_test]
    if len(calls) == 1 and calls[0].outcome == "returned" and calls[0].result is not Unknown:
        text = call_text(calls[0], scene)
        return Failure(
            f"{text} returns {show(_as_returned(calls[0]))}, which the test does not accept.",
            call=text,
            hints=[said] if said else [],
        )
    return Failure("The test does not accept what the code did.", hints=[said] if said else [])


def _as_returned(call: Call) -> object:
    return call.result if call.returned is Unknown else call.returned


def worded(found: Claim, scene: Scene) -> Failure:
    subject, call = found.subject, found.subject.call
    failure = Failure("", call=call_text(call, scene) if call else "")
    wanted, got = found.wanted, found.found or show(found.got)
    if found.expected is not Unknown:
        wanted, got = _line_up(found, failure)
    verb = subject.verb
    if verb == "print":
        wanted, got = ("nothing" if text in ("''", "[]") else text for text in (wanted, got))
    failure.message = f"{subject.after}{subject.text} should {verb} {wanted} but {_DOES[verb]} {got}"
    failure.notes += filter(None, [found.note])
    if call:
        if not subject.whole and not subject.after:
            failure.notes += filter(None, [_whole_result(call, failure.call, got)])
        failure.notes += filter(None, [story_text(call, scene)])
        failure.notes += causes(Evidence(scene, call, subject, found.expected, found.got))
    elif not subject.after and _ABOUT_A_FILE.search(subject.text):  # which some call should have written
        ran = [call_text(one, scene) for one in scene.calls.latest if one.in_test][-3:]
        failure.notes += [f"Before that, the test ran: {'; '.join(ran)}"] if ran else []
    return failure


def _whole_result(call: Call, text: str, part: str) -> str:
    """Where the sentence is about something worked out from a result, the result itself."""
    result = held(call.result)
    if result is Unknown:
        return ""
    if has_changed(call.returned, result):
        then = "" if type(call.returned) is Weak else f" It was {show(call.returned)}."
        return f"What {text} returned has been changed since.{then}"
    shown = show(result)
    return "" if shown == part or shown.startswith("<") else f"{text} returns {shown}"


def _line_up(found: Claim, failure: Failure) -> tuple[str, str]:
    """The two values, written so that they never read alike, and a note on where they differ."""
    expected, got = found.expected, found.got
    differ = difference(expected, got)
    failure.notes += filter(None, [differ.note])
    ours, theirs = marked(expected, differ.in_wanted), marked(got, differ.in_got)
    if ours.text == theirs.text and type(expected) is not type(got):
        ours.text += f" ({kind_of(type(expected))})"
        theirs.text += f" ({kind_of(type(got))})"
    elif ours.text == theirs.text:
        theirs.text += " (a different one)"
    elif TWO_ENCODINGS in differ.note:  # they would look the same on a screen
        return _escaped(ours.text), _escaped(theirs.text)
    if got is not None and (differ.note or type(got) not in SCALARS):
        failure.expected, failure.actual = ours, theirs
    return found.wanted or ours.text, theirs.text


def _escaped(text: str) -> str:
    return "…".join(part.encode("ascii", "backslashreplace").decode() for part in text.split("…"))
