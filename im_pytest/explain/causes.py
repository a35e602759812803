"""Names the cause of a wrong result. Each diagnosis returns a sentence only when the evidence shows it."""

import ast
import inspect

from im_pytest.explain.calls import call_text, function_name
from im_pytest.explain.differences import is_same
from im_pytest.explain.evidence import Evidence
from im_pytest.explain.flow_causes import code_after_return, empty_argument, loop_runs_once, returns_nothing
from im_pytest.explain.names import redefinition
from im_pytest.explain.snapshots import MUTABLE, held
from im_pytest.explain.values import noun_for, show


def causes(evidence: Evidence) -> list[str]:
    return [said for diagnose in _DIAGNOSES if (said := diagnose(evidence))]


def _defined_twice(evidence: Evidence) -> str | None:
    if evidence.call.receiver is not None and evidence.function is None:
        return None
    return redefinition(evidence.name, evidence.scene, evidence.function)


def _returns_instead_of_printing(evidence: Evidence) -> str | None:
    subject, result, expected = evidence.subject, evidence.call.result, evidence.expected
    if not subject or subject.verb != "print" or evidence.call.printed:
        return None
    if type(result) is type(expected) is str and result.strip() and result.strip() == expected.strip():
        return "It returns that text. Use print in place of return."
    return None


def _returns_instead_of_changing(evidence: Evidence) -> str | None:
    subject, call = evidence.subject, evidence.call
    result = held(call.result)
    if not (subject and subject.after and subject.whole) or call.changed:
        return None
    if type(result) in MUTABLE and is_same(evidence.expected, result):
        noun = noun_for(result)
        return f"It returns a new {noun} with the right contents, but should change the {noun} it was given."
    return None


def _changes_its_argument(evidence: Evidence) -> str | None:
    call, subject = evidence.call, evidence.subject
    if subject is None or not call.after:
        return None
    for index in call.changed:
        before, now = call.before[index], held(call.after[index])
        noun = noun_for(now)
        if subject.after and now is evidence.got and is_same(before, evidence.expected):
            return f"It changes the {noun} it is given, and should leave it as it is. Work on a copy."
        if not subject.after and now is not held(call.result) and type(now) in MUTABLE:
            return f"It also changes the {noun} it is given, to {show(now, 60)}."
    return None


def _tripped_on_a_change(evidence: Evidence) -> str | None:
    call, scene = evidence.call, evidence.scene
    # With push and then pop, or with push twice, the test itself relies on a change in place.
    wants_a_change = bool(evidence.subject and evidence.subject.after)
    for value in [*call.after, evidence.expected]:
        _, culprit, before = scene.calls.changed.get(id(value), (None, None, None))
        if culprit is None or culprit is call or culprit.returned is None:
            continue
        is_from_another_test = culprit.in_test and culprit not in scene.calls.latest
        if is_from_another_test or (culprit.function is call.function and not wants_a_change):
            return (
                f"An earlier call, {call_text(culprit, scene)}, "
                f"changed the {noun_for(value)} that this one uses. "
                f"It was {show(before, 60)}. If it should stay so, "
                f"have {function_name(culprit, scene)} work on a copy."
            )
    return None


def _shared_default(evidence: Evidence) -> str | None:
    function, call = evidence.function, evidence.call
    defaults = getattr(call.function, "__defaults__", None) if function else None
    if not function or not defaults:
        return None
    is_again = sum(other.function is call.function for other in evidence.scene.calls.latest) > 1
    for arg, written, value in zip(
        function.args.args[::-1], function.args.defaults[::-1], defaults[::-1], strict=False
    ):
        default = ast.unparse(written)
        if default not in ("[]", "{}", "set()", "list()", "dict()") or not value:
            continue
        has_leftovers = type(evidence.expected) in MUTABLE and len(value) > len(evidence.expected)
        # A default that is only a cache never comes out as the result.
        if value is held(call.result) and (is_again or has_leftovers):
            return (
                f"The default {arg.arg}={default} on line {function.lineno} "
                "is made only once, so it keeps what earlier calls put in it."
            )
    return None


def _shared_variable(evidence: Evidence) -> str | None:
    """A list that is made above the function, and now holds older items in front of the right ones."""
    result, expected = held(evidence.call.result), evidence.expected
    if not (evidence.function and type(result) is type(expected) is list and result is evidence.got):
        return None
    if not 0 < len(expected) < len(result) or not is_same(expected, result[-len(expected) :]):
        return None
    function = inspect.unwrap(held(evidence.call.function))
    written = ast.unparse(evidence.function)
    for name in function.__code__.co_names:
        if (
            function.__globals__.get(name) is result
            and f"{name}.append(" in written
            and f"{name} = " not in written
        ):
            return f"{name} is made outside the function, so it keeps what earlier calls put in it."
    return None


_DIAGNOSES = (
    _defined_twice,
    returns_nothing,
    code_after_return,
    empty_argument,
    loop_runs_once,
    _returns_instead_of_printing,
    _returns_instead_of_changing,
    _changes_its_argument,
    _tripped_on_a_change,
    _shared_default,
    _shared_variable,
)
