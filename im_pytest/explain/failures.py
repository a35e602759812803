"""The way in: from an exception to a Failure."""

import ast
from reprlib import repr as show

from im_pytest.explain.calls import call_text
from im_pytest.explain.places import place_at, point_at
from im_pytest.explain.scene import Scene, steps_of
from im_pytest.explain.signals import AskedForInput, HitBreakpoint
from im_pytest.explain.testfile import span
from im_pytest.projects import ProjectError
from im_pytest.report import Blame, Failure


def explain(error: BaseException, scene: Scene, function: str, pytest_explains: bool) -> Failure:
    steps = steps_of(error)
    if isinstance(error, AssertionError) and not scene.code_steps(steps):
        if pytest_explains:
            first, _, rest = str(error).partition("\n")
            return Failure(first, detail=rest[:2000])
        for step in scene.test_steps(steps)[-1:]:
            recorder = scene.recorders[step.file]
            for node in ast.walk(recorder.file.tree):
                match node:
                    case ast.Assert(test=ast.Compare(left, [ast.Eq()], [right])) if node.lineno == step.line:
                        wanted = (
                            right.value if isinstance(right, ast.Constant) else recorder.values[span(right)]
                        )
                        for call in reversed(scene.calls.latest):
                            if call.span == span(left):
                                said = f"should return {show(wanted)} but returns {show(call.result)}"
                                return Failure(f"{call_text(call)} {said}")
    return _raised(error, scene, function)


def _raised(error: BaseException, scene: Scene, subject: str) -> Failure:
    if isinstance(error, SystemExit) and error.__cause__:
        error = error.__cause__
    words = {
        AskedForInput: "waits for input()",
        HitBreakpoint: "stops at a breakpoint()",
        SystemExit: "calls exit()",
    }
    failure = Failure(f"{subject} {words.get(type(error), f'raises {type(error).__name__}: {error}')}")
    if steps := scene.code_steps(steps_of(error)):
        point_at(failure, steps[-1], scene)
    else:
        failure.blame = Blame.TESTS
    return failure


def explain_load(error: BaseException, scene: Scene) -> Failure:
    if isinstance(error, ProjectError):
        return Failure(str(error), Blame.SETUP)
    failure = _raised(error, scene, scene.project.code.name)
    failure.blame = Blame.CODE
    if isinstance(error, SyntaxError) and error.filename:
        place_at(failure, error.filename, error.lineno or 0, scene.label(error.filename))
        if "utf-8" in str(error).lower():
            failure.notes.append("Save the file again, as UTF-8.")
    return failure


def explain_collection(error: BaseException, scene: Scene) -> tuple[Failure, list[str]]:
    return _raised(error.__cause__ or error, scene, scene.project.tests[0].name), []


def missing_name(error: BaseException, scene: Scene) -> str | None:
    return error.name if isinstance(error, AttributeError) and error.obj is scene.module else None


def explain_undefined(names: list[str], scene: Scene) -> Failure:
    return Failure(f"{' and '.join(names)} {'is' if len(names) == 1 else 'are'} not defined yet.")
