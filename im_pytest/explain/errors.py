"""Explains an exception: one in the student's code, or one that their result caused in the test."""

import ast
import dis
import inspect
from collections import Counter

from im_pytest.explain.advice import Crash, advice
from im_pytest.explain.calls import call_text, function_name, story_text
from im_pytest.explain.causes import Evidence, causes
from im_pytest.explain.names import redefinition, why_missing
from im_pytest.explain.places import place_at, point_at, variables_at
from im_pytest.explain.raises import expected_error
from im_pytest.explain.recorder import Call, Unknown, held
from im_pytest.explain.scene import Scene, Step
from im_pytest.explain.signals import AskedForInput, HitBreakpoint
from im_pytest.explain.subjects import Scope, Subject
from im_pytest.explain.values import error_text, kind_of, show
from im_pytest.report import Blame, Failure, count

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
    if isinstance(error, RecursionError) and steps:
        place, times = Counter((one.file, one.line) for one in steps).most_common(1)[0]
        if times > 20:
            step = next(one for one in reversed(steps) if (one.file, one.line) == place)
            failure = Failure(
                f"{subject} stops with RecursionError: {step.frame.f_code.co_name} keeps calling itself"
            )
            failure.notes.append(
                "It needs a case where it returns without calling "
                "itself, and each call must get nearer to it."
            )
            point_at(failure, step, scene)
            failure.variables = variables_at(step)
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
            failure.variables = variables_at(step)
            failure.notes += filter(None, [advice(Crash(error, error_text(error), step, scene))])
            if loading and steps[0].frame.f_code.co_name == "<module>" and step is not steps[0]:
                failure.notes.append(f"Line {steps[0].line} runs this as soon as the code is loaded.")
    return failure


def during_a_test(
    error: BaseException, steps: list[Step], scope: Scope | None, scene: Scene, function: str
) -> Failure:
    node = scope.node_running() if scope else None
    subject = scope.subject(node) if scope and node else None
    call = subject.call if subject else None
    if inside := scene.code_steps(steps):
        if scope and subject is None and (statement := scope.statement_running()):  # a loop over a generator
            subject = next(
                filter(
                    None,
                    (
                        scope.subject(part)
                        for part in ast.iter_child_nodes(statement)
                        if isinstance(part, ast.expr)
                    ),
                ),
                None,
            )
            call = subject.call if subject else None
        text = subject.text if subject else _from_frame(inside[0]) or function
        failure = in_the_code(error, text, inside, scene)
        if scope and (expectation := expected_error(scope)):
            failure.message = failure.message.replace(
                f"{text} ", f"{text} should raise {expectation[0]} but ", 1
            )
    elif call and call.outcome == "raised":
        failure = _bad_call(error, call, scene)
    elif scope and (found := _bad_result(error, node, scope)):
        return found
    else:
        return in_the_tests(error, steps, scene)
    if call:
        failure.call = call_text(call, scene)
        failure.notes += filter(None, [story_text(call, scene), *causes(Evidence(scene, call, got=error))])
    return failure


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
    if not isinstance(error, TypeError) or "argument" not in error_text(error):
        return failure
    if function is object.__init__:
        failure.message = f"{text} cannot be called: {name} has no __init__ to take its arguments."
        failure.notes += filter(None, [why_missing("__init__", scene, name)])
    elif code := getattr(inspect.unwrap(function), "__code__", None):
        own = list(code.co_varnames[: code.co_argcount])
        is_method = is_class or call.receiver is not None
        given = len(call.before)
        if is_method and len(own) == given and own[:1] != ["self"]:
            failure.notes.append("A method needs self as its first parameter.")
        own = own[1:] if is_method and own[:1] == ["self"] else own
        has = f"{count(len(own), 'parameter')} ({', '.join(own)})" if own else "no parameters"
        unknown = [keyword for keyword in call.keywords if keyword not in code.co_varnames]
        problem = (
            f"has no parameter called {unknown[0]}"
            if unknown
            else f"has {has}, and the test gives it {count(given, 'argument')}"
        )
        failure.message = f"{text} cannot be called: {name} {problem}."
        place_at(failure, code.co_filename, code.co_firstlineno, scene.label(code.co_filename))
    return failure


def _bad_result(error: BaseException, node: ast.expr | None, scope: Scope) -> Failure | None:
    """The test could not do with the result what it does with a right one: len(None), result[3]."""
    scene = scope.scene
    statement = scope.statement_running()
    if (
        isinstance(node, ast.Call)
        and "not callable" in error_text(error)
        and (subject := scope.subject(node.func))
    ):
        name = subject.text.rpartition(".")[2]
        value = vars(scene.module or ast).get(name, Unknown)
        what = (
            "not a function"
            if value is Unknown
            else f"{show(value, 40)}, {kind_of(type(value))} and not a function"
        )
        return Failure(
            f"{subject.text} cannot be called: it is {what}.",
            notes=[*filter(None, [redefinition(name, scene)])],
        )
    # When unpacking fails, Python points at the names being assigned.
    is_unpacking = isinstance(getattr(node, "ctx", None), ast.Store) or node is None
    start = (
        (
            getattr(statement, "value", None)
            or getattr(statement, "iter", None)
            or getattr(statement, "test", None)
        )
        if is_unpacking
        else node
    )
    parts = [part for part in ast.walk(start) if isinstance(part, ast.expr)] if start else []
    subjects = [subject for part in parts if (subject := scope.subject(part)) and subject.call]
    source = next((subject for subject in subjects if subject.verb == "return"), None) or next(
        iter(subjects), None
    )
    if source is None or source.call is None or isinstance(error, NameError):
        return None
    call, owner = source.call, getattr(error, "obj", None)
    text = call_text(call, scene)
    if isinstance(error, AttributeError) and error.name and type(owner).__module__ in scene.calls.modules:
        kind = type(owner).__name__
        failure = Failure(f"{kind} has no method or attribute called {error.name}.", call=text)
        failure.notes += filter(None, [why_missing(error.name, scene, kind)])
        return failure
    whole = scope.subject(node) if node and not is_unpacking else None
    task = f"work out {whole.text}" if whole and whole.text != text else "use that"
    if source.after or call.result is Unknown:
        failure = Failure(f"After {text}, the test cannot {task} ({named(error)})", call=text)
    else:
        failure = Failure(
            f"{text} returns {show(call.result)}, so the test cannot {task} ({named(error)})", call=text
        )
    failure.notes += causes(
        Evidence(scene, call, Subject(text, "be" if source.after else "return"), Unknown, held(call.result))
    )
    return failure


def in_the_tests(error: BaseException, steps: list[Step], scene: Scene) -> Failure:
    if type(error).__name__ == "FixtureLookupError":
        return Failure(
            f"The test asks for a fixture called {getattr(error, 'argname', '?')}, and there is none.",
            Blame.TESTS,
        )
    calls = [call for call in scene.calls.latest if call.in_test]
    # Once the student's code has run, the test may just be missing something that it should have done.
    could_be_code = bool(calls) and not isinstance(error, NameError | ImportError | SyntaxError)
    lead = (
        f"After {call_text(calls[0], scene)}, the test" if could_be_code and len(calls) == 1 else "The test"
    )
    failure = Failure(f"{lead} stops with {named(error)}", Blame.CODE if could_be_code else Blame.TESTS)
    if own := scene.test_steps(steps):
        failure.file, failure.line = scene.label(own[-1].file), own[-1].line
    return failure
