"""The way in: from an exception to a Failure."""

import ast
import re
from collections.abc import Callable
from contextlib import suppress

from im_pytest.explain.asserts import explain_assert, plain_verdict
from im_pytest.explain.errors import during_a_test, in_the_code, in_the_tests, named
from im_pytest.explain.names import definition, why_missing
from im_pytest.explain.scene import Scene, steps_of
from im_pytest.explain.scope import Scope
from im_pytest.explain.signals import Explained
from im_pytest.explain.syntax import explain_syntax
from im_pytest.explain.testfile import FunctionNode
from im_pytest.explain.values import clip, error_text
from im_pytest.projects import ProjectError, is_installed
from im_pytest.report import Blame, Failure

_DETAIL_LINES = 30


def explain(error: BaseException, scene: Scene, function: str, pytest_explains: bool) -> Failure:
    """Why a test failed."""
    error = _behind(error)
    return _or_else(
        lambda: _explain(error, scene, function, pytest_explains),
        lambda: _plain_facts(error, scene),
        plain=Failure(f"{function} does not pass this test ({named(error)})"),
    )


def _or_else(*attempts: Callable[[], Failure], plain: Failure) -> Failure:
    """The explainers meet arbitrary objects. If one trips, the verdict and the plain facts still stand."""
    for attempt in attempts:
        with suppress(Exception, SystemExit):
            return attempt()
    return plain


def _plain_facts(error: BaseException, scene: Scene) -> Failure:
    if isinstance(error, AssertionError):
        return plain_verdict(error_text(error, 600), scene)
    return in_the_tests(error, steps_of(error), scene)


def _behind(error: BaseException) -> BaseException:
    """The worker turns a KeyboardInterrupt into a SystemExit, so that pytest goes on."""
    return error.__cause__ if type(error) is SystemExit and error.__cause__ else error


def _explain(error: BaseException, scene: Scene, function: str, pytest_explains: bool) -> Failure:
    steps = steps_of(error)
    own = scene.test_steps(steps)
    scope = Scope.at(own, scene) if own else None
    if isinstance(error, Explained):
        return error.failure
    is_verdict = isinstance(error, AssertionError) or type(error).__name__ == "Failed"
    if not is_verdict or scene.code_steps(steps):
        return during_a_test(error, steps, scope, scene, function)
    if not own and not scene.is_tearing_down and type(error).__name__ == "Failed":  # by pytest or a plugin
        first, *rest = str(error).splitlines()[:_DETAIL_LINES] or [""]
        return Failure(f"pytest cannot run this test: {first}", Blame.TESTS, detail="\n".join(rest))
    if pytest_explains:
        first, *rest = (
            clip(line, 300) for line in str(error).splitlines()[:_DETAIL_LINES] or ["assert failed"]
        )
        return Failure(
            first,
            detail="\n".join(
                line.removeprefix("  ") for line in rest if line.strip() and "-v" not in line.split()
            ),
        )
    return (scope and explain_assert(error, scope)) or plain_verdict(error_text(error, 600), scene)


def explain_load(error: BaseException, scene: Scene) -> Failure:
    """Why the student's file could not be loaded."""
    if isinstance(error, ProjectError):
        return Failure(str(error), Blame.SETUP)
    label = scene.label(scene.main_file)
    steps = scene.code_steps(steps_of(error))
    if isinstance(error, SyntaxError):
        file = error.filename or scene.main_file
        if not file.startswith("<string") and not is_installed(file):  # as against in eval() or a library
            return explain_syntax(error, file, scene.label(file))
    if isinstance(error, ValueError) and not steps and "null bytes" in str(error):
        return explain_syntax(error, scene.main_file, label)
    if isinstance(error, OSError) and not steps:
        return Failure(f"{label} cannot be read: {error.strerror}.", Blame.SETUP)
    subject = label[0].upper() + label[1:] if " " in label and not label.endswith(".py") else label
    return _or_else(
        lambda: in_the_code(error, subject, steps, scene, loading=True),
        plain=Failure(f"{subject} stops with {named(error)}"),
    )


def explain_collection(error: BaseException, scene: Scene) -> tuple[Failure, list[str]]:
    """Why a test file could not be loaded, and the names that the student has yet to define for it."""
    if type(error).__name__ in ("CollectError", "ConftestImportFailure"):
        error = error.__cause__ or getattr(error, "cause", error)
    steps = steps_of(error)
    if name := missing_name(error, scene):
        failure = explain_undefined([name], scene)
        failure.notes.append("The tests cannot start without it.")
        return failure, [name]
    own = scene.test_steps(steps)
    if scene.code_steps(steps):
        return explain(error, scene, scene.label(scene.main_file), False), []
    if isinstance(error, SyntaxError) and error.filename:
        failure = explain_syntax(error, error.filename, scene.label(error.filename))
    else:
        failure = in_the_tests(error, steps, scene)
        file = scene.label(own[-1].file) if own else ", ".join(test.name for test in scene.project.tests[:3])
        is_pytests = (
            type(error).__module__.startswith(("pytest", "_pytest")) or type(error).__name__ == "Failed"
        )
        said = error_text(error, 400) if is_pytests else named(error)
        failure.message = f"{file} cannot be loaded: {said}"
    failure.blame = Blame.TESTS
    return failure, []


def missing_name(error: BaseException, scene: Scene) -> str | None:
    """The name, if the error is only that the test uses something that the student has not written."""
    if scene.module is None or scene.code_steps(steps_of(error)):
        return None
    if isinstance(error, AttributeError) and error.obj is scene.module:
        return error.name
    if isinstance(error, ImportError) and error.name == scene.project.name:
        return next(iter(re.findall(r"cannot import name '(\w+)'", str(error))), None)
    return None


def explain_undefined(names: list[str], scene: Scene) -> Failure:
    listed = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
    if scene.project.solution:
        failure = Failure(f"{scene.project.code.name} does not define {listed}, which the tests require.")
    else:
        failure = Failure(f"{listed} {'is' if len(names) == 1 else 'are'} not defined yet.")
    failure.notes += filter(None, (why_missing(name, scene) for name in names))
    return failure


def functions_used_by(function: str, scene: Scene) -> list[str]:
    """The student's other functions that this one calls, directly or through helpers."""
    found = [function]
    for caller in found:  # which grows meanwhile
        home = definition(caller, scene)
        nodes = list(ast.walk(home)) if isinstance(home, FunctionNode) else []
        names = [node for node in nodes if isinstance(node, ast.Name)]
        own = {node.arg for node in nodes if isinstance(node, ast.arg)}
        own |= {name.id for name in names if isinstance(name.ctx, ast.Store)}
        for name in dict.fromkeys(name.id for name in names):
            if name not in own and name not in found and isinstance(definition(name, scene), FunctionNode):
                found.append(name)
    return found[1:]
