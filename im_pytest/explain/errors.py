"""Explains an exception: one in the student's code, or one that their result caused in the test."""

import ast
import dis
import inspect
import re
from collections import Counter
from contextlib import suppress

from im_pytest.explain.advice import RAISE_REACHED, advice
from im_pytest.explain.attribution import Subject
from im_pytest.explain.calls import call_text, function_name, story_text
from im_pytest.explain.causes import causes
from im_pytest.explain.crash import Crash
from im_pytest.explain.evidence import Evidence
from im_pytest.explain.names import hidden_builtin, hidden_method, redefinition, why_missing
from im_pytest.explain.places import place_at, point_at, variables_at
from im_pytest.explain.raises import expectation_in, tried
from im_pytest.explain.recorder import Call
from im_pytest.explain.scene import Scene, Step
from im_pytest.explain.scope import Scope
from im_pytest.explain.signals import AskedForInput, HitBreakpoint
from im_pytest.explain.snapshots import Unknown, held
from im_pytest.explain.subjects import subject_of
from im_pytest.explain.values import error_text, kind_of, show
from im_pytest.report import Blame, Failure
from im_pytest.words import count

_HALTS: dict[type[BaseException], tuple[str, str]] = {
    AskedForInput: (
        "waits for input(), but nobody can type during a check",
        "Take the value as a parameter instead.",
    ),
    HitBreakpoint: ("stops at a breakpoint()", "Remove it, and check again."),
    SystemExit: ("calls exit(), which ends the whole program", "Use return to leave a function."),
}
_AT_THE_TOP = 'Remove that line, or move it under if __name__ == "__main__":'


def named(error: BaseException) -> str:
    said = error_text(error)
    return f"{type(error).__name__}: {said}" if said else type(error).__name__


def in_the_code(
    error: BaseException, subject: str, steps: list[Step], scene: Scene, loading: bool = False
) -> Failure:
    """`steps` are the student's own, the innermost last."""
    step = steps[-1] if steps else None
    if isinstance(error, RecursionError) and (failure := _endless_recursion(subject, steps, scene)):
        return failure
    if halt := _HALTS.get(type(error)):
        failure = Failure(
            f"{subject} {halt[0]}.",
            notes=[_AT_THE_TOP if loading and type(error) is not HitBreakpoint else halt[1]],
        )
    else:
        failure = Failure(f"{subject} stops with {named(error)}")
    if step:
        point_at(failure, step, scene)
        if not halt:
            with suppress(Exception):  # the error and its line stand, whatever the advice trips on
                failure.variables = variables_at(step)
                failure.notes += filter(None, [advice(Crash(error, error_text(error), step, scene))])
            if loading and steps[0].frame.f_code.co_name == "<module>" and step is not steps[0]:
                failure.notes.append(f"Line {steps[0].line} runs this as soon as the code is loaded.")
    return failure


def _endless_recursion(subject: str, steps: list[Step], scene: Scene) -> Failure | None:
    times = Counter((step.file, step.line) for step in steps)
    step = max(reversed(steps), key=lambda step: times[step.file, step.line], default=None)
    if step is None or times[step.file, step.line] <= 20:
        return None
    failure = Failure(
        f"{subject} stops with RecursionError: {step.frame.f_code.co_name} keeps calling itself"
    )
    failure.notes.append(
        "It needs a case where it returns without calling itself, and each call must get nearer to it. "
        "If that is so already, this input takes more calls than Python allows: use a loop."
    )
    if not scene.tests_mention(name := step.frame.f_code.co_name):
        failure.notes += filter(None, [hidden_builtin(name, step)])
    point_at(failure, step, scene)
    failure.variables = variables_at(step)
    return failure


def during_a_test(
    error: BaseException, steps: list[Step], scope: Scope | None, scene: Scene, function: str
) -> Failure:
    node = scope.node_running() if scope else None
    inside = scene.code_steps(steps)
    subject = subject_of(node, scope) if scope and node else None
    if scope and inside and subject is None:
        subject = _gone_through(scope)
    call = subject.call if subject else None
    if inside:
        text = subject.text if subject else _from_frame(inside[0]) or function
        failure = in_the_code(error, text, inside, scene)
        if scope and (expectation := expectation_in(scope)) and not expectation.is_warning:
            if isinstance(expectation.statement, ast.Expr):
                failure = in_the_code(error, text := tried(expectation, scope)[0], inside, scene)
            failure.message = (
                f"{text} should raise {expectation.kind} but{failure.message.removeprefix(text)}"
            )
            if RAISE_REACHED in failure.notes:  # as it should be: only the kind is wrong
                failure.notes.remove(RAISE_REACHED)
    elif call and call.outcome == "raised":
        failure = _bad_call(error, call, scene)
    else:
        return (scope and _bad_result(error, node, scope)) or in_the_tests(error, steps, scene)
    if call:
        failure.call = call_text(call, scene)
        failure.notes += filter(None, [story_text(call, scene), *causes(Evidence(scene, call, got=error))])
    return failure


def _gone_through(scope: Scope) -> Subject | None:
    """In a loop over a generator, or when one is unpacked, no one expression is being run."""
    source = _source_of(scope.statement_running())
    return subject_of(source, scope) if source else None


def _source_of(statement: ast.stmt | None) -> ast.expr | None:
    match statement:
        case ast.For(iter=source) | ast.Assign(value=source) | ast.Expr(source) | ast.Assert(source):
            return source
        case ast.If(source) | ast.While(source) | ast.With([ast.withitem(source), *_]):
            return source
    return None


def _from_frame(step: Step) -> str:
    """A call that the test did not make itself, as through map(), if its arguments cannot have changed."""
    code = step.frame.f_code
    names = code.co_varnames[: code.co_argcount]
    values = [step.frame.f_locals.get(name, Unknown) for name in names]
    is_fixed = all(type(value) in (int, float, str, bool) for value in values)
    if is_fixed and not any(_is_assigned_in(step, name) for name in names):
        return f"{code.co_name}({', '.join(map(show, values))})"
    return code.co_name if code.co_name.isidentifier() else ""


def _is_assigned_in(step: Step, name: str) -> bool:
    return any(
        one.opname.startswith("STORE_") and name in str(one.argval)
        for one in dis.get_instructions(step.frame.f_code)
    )


def _bad_call(error: BaseException, call: Call, scene: Scene) -> Failure:
    """The call failed before any line of the student's ran."""
    text, name = call_text(call, scene), function_name(call, scene)
    failure = Failure(f"{text} stops with {named(error)}")
    is_class = isinstance(call.function, type)
    function = call.function.__init__ if is_class else call.function
    said = error_text(error)
    if not isinstance(error, TypeError) or "argument" not in said:
        return failure
    if function is object.__init__:
        failure.message = f"{text} cannot be called: {name} has no __init__ to take its arguments."
        failure.notes += filter(None, [why_missing("__init__", scene, name)])
    elif code := getattr(inspect.unwrap(function), "__code__", None):
        own = list(code.co_varnames[: code.co_argcount])
        if is_class or call.receiver is not None:
            if own[:1] in (["self"], ["cls"]) or len(own) > len(call.before):
                own = own[1:]
            elif len(own) == len(call.before):
                failure.notes.append("A method needs self as its first parameter.")
        if problem := _mismatch(said, own, len(call.before)):
            failure.message = f"{text} cannot be called: {name} {problem}."
        if code.co_filename in scene.code_files:
            place_at(failure, code.co_filename, code.co_firstlineno, scene.label(code.co_filename))
    return failure


def _mismatch(said: str, own: list[str], given: int) -> str:
    """Python's own words are kept for anything subtler than these two."""
    if unknown := re.search(r"unexpected keyword argument '(\w+)'", said):
        return f"has no parameter called {unknown[1]}"
    if not re.search(r"takes .* positional arguments? but|required positional", said):
        return ""
    has = f"{count(len(own), 'parameter')} ({', '.join(own)})" if own else "no parameters"
    return f"has {has}, and the test gives it {count(given, 'argument')}"


def _not_a_function(subject: Subject, scene: Scene) -> Failure:
    value = vars(scene.module or ast).get(subject.text, Unknown)
    what = "None, " if value is None else f"{show(value, 40)}, {kind_of(type(value))} and "
    failure = Failure(
        f"{subject.text} cannot be called: it is {'' if value is Unknown else what}not a function."
    )
    failure.notes += filter(None, [redefinition(subject.text, scene) or hidden_method(subject.text, scene)])
    return failure


def _bad_result(error: BaseException, node: ast.expr | None, scope: Scope) -> Failure | None:
    """The test could not do with the result what it does with a right one: len(None), result[3]."""
    scene = scope.scene
    is_not_callable = isinstance(error, TypeError) and "not callable" in error_text(error)
    if is_not_callable and isinstance(node, ast.Call) and (callee := subject_of(node.func, scope)):
        return _not_a_function(callee, scene)
    # When unpacking fails, Python points at the names being assigned.
    if isinstance(getattr(node, "ctx", None), ast.Store):
        node = None
    source = _culprit(node or _source_of(scope.statement_running()), scope)
    if source is None or source.call is None or isinstance(error, NameError):
        return None
    call, text = source.call, call_text(source.call, scene)
    if isinstance(error, AttributeError) and error.name and type(error.obj).__module__ in scene.calls.modules:
        kind = type(error.obj).__name__
        failure = Failure(f"{kind} has no method or attribute called {error.name}.", call=text)
        failure.notes += filter(None, [why_missing(error.name, scene, kind)])
        return failure
    whole = subject_of(node, scope) if node else None
    task = f"work out {whole.text}" if whole and whole.text != text else "use that"
    is_result = not source.after and source.verb != "print" and call.result is not Unknown
    lead = f"{text} returns {show(call.result)}, so" if is_result else f"After {text},"
    failure = Failure(f"{lead} the test cannot {task} ({named(error)})", call=text)
    subject = Subject(text, "return" if is_result else "be")
    failure.notes += causes(Evidence(scene, call, subject, Unknown, held(call.result)))
    return failure


def _culprit(node: ast.expr | None, scope: Scope) -> Subject | None:
    """Of the calls in an expression, one that gave None, or else the outermost."""
    parts = [part for part in ast.walk(node) if isinstance(part, ast.expr)] if node else []
    subjects = [subject for part in parts if (subject := subject_of(part, scope)) and subject.call]
    results = [subject for subject in subjects if subject.verb == "return"]
    nothings = [subject for subject in results if subject.call and subject.call.result is None]
    return next(iter(nothings + results + subjects), None)


def in_the_tests(error: BaseException, steps: list[Step], scene: Scene) -> Failure:
    if type(error).__name__ == "FixtureLookupError":
        return Failure(
            f"The test asks for a fixture called {getattr(error, 'argname', '?')}, and there is none.",
            Blame.TESTS,
            notes=["A test's parameters are fixtures. Write any other value inside the test."],
        )
    calls = [call for call in scene.calls.latest if call.in_test]
    # Once the student's code has run, the test may just be missing something that it should have done.
    could_be_code = bool(calls) and not isinstance(error, NameError | ImportError | SyntaxError)
    lead = (
        f"After {call_text(calls[0], scene)}, the test" if could_be_code and len(calls) == 1 else "The test"
    )
    failure = Failure(f"{lead} stops with {named(error)}", Blame.CODE if could_be_code else Blame.TESTS)
    if isinstance(error, ModuleNotFoundError):
        failure.blame = Blame.SETUP
    if own := scene.test_steps(steps):
        failure.file, failure.line = scene.label(own[-1].file), own[-1].line
        if type(error) is NameError:  # a student's own test has the same slips as their code
            failure.notes += filter(None, [advice(Crash(error, error_text(error), own[-1], scene))])
    return failure
