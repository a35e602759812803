"""Writes a recorded call as the student could type it."""

import ast

from im_pytest.explain.recorder import Call, Unknown, Weak, held
from im_pytest.explain.scene import Scene
from im_pytest.explain.values import WIDTH, clip, show


def call_node(call: Call) -> ast.Call:
    node = call.file.expressions[call.span]
    assert isinstance(node, ast.Call)
    return node


def function_name(call: Call, scene: Scene) -> str:
    """The name it has in the student's file, which a decorator or an alias in the test may hide."""
    callee = call_node(call).func
    if isinstance(callee, ast.Attribute):
        return callee.attr
    names = [name for name, value in vars(scene.module or ast).items() if value is call.function]
    own = getattr(call.function, "__name__", None) or (callee.id if isinstance(callee, ast.Name) else "it")
    return own if own in names or not names else names[0]


def call_text(call: Call, scene: Scene, chained: bool = True) -> str:
    """With `chained`, a method of an object that is as it was made reads Strand('GGA').count('G')."""
    node = call_node(call)
    labels = [""] * (len(call.before) - len(call.keywords)) + [f"{name}=" for name in call.keywords]
    written: list[ast.expr | None] = [*node.args, *(keyword.value for keyword in node.keywords)]
    if len(written) != len(labels) or any(isinstance(arg, ast.Starred) for arg in node.args):
        written = [None] * len(labels)
    room = max(2 * WIDTH // max(len(labels), 2), 20)
    arguments = [
        label + _argument(call, index, source, room, scene)
        for index, (label, source) in enumerate(zip(labels[:12], written, strict=False))
    ]
    owner = ""
    if call.receiver is not None and isinstance(node.func, ast.Attribute):
        maker = chained and not story(call, scene) and maker_of(held(call.receiver), scene)
        owner = f"{call_text(maker, scene) if maker else source_text(node.func.value, scene)}."
        if (inner := call.file.span_of(node.func.value)) and (
            link := scene.recorders[call.file.path].last_call.get(inner)
        ):
            owner = f"{call_text(link, scene)}."
    return f"{owner}{function_name(call, scene)}({', '.join(arguments + ['…'] * (len(labels) > 12))})"


def _argument(call: Call, index: int, source: ast.expr | None, room: int, scene: Scene) -> str:
    value = call.before[index]
    is_object = type(value) is Weak and value.kind.__module__ in scene.calls.modules
    if is_object and source is not None:
        maker = scene.recorders[call.file.path].last_call.get(call.file.span_of(source) or call.span)
        if maker and maker is not call:
            return call_text(maker, scene)
    if value is not Unknown:
        text = show(value, room)
        if "…" not in text.replace("…/", "").replace("…\\", "") and not (is_object and text.startswith("<")):
            return text
    if source is not None and len(name := source_text(source, scene)) <= 40:
        return name
    if value is Unknown:  # too big to have been copied; its start has most likely stayed as it was
        return show(call.after[index], room) if call.after else "…"
    return text


def source_text(node: ast.expr, scene: Scene) -> str:
    text = ast.unparse(node).replace("module.", "").replace(f"{scene.project.name}.", "").replace("self.", "")
    return clip(text, 2 * WIDTH)


def maker_of(thing: object, scene: Scene) -> Call | None:
    made = (call for recorder in scene.recorders.values() for call in recorder.last_call.values())
    return next((call for call in made if call.receiver is None and held(call.result) is thing), None)


def story(call: Call, scene: Scene) -> list[Call]:
    """The earlier calls of methods on the same object, which may be what went wrong."""
    calls = list(scene.calls.latest)
    earlier = calls[: calls.index(call)] if call in calls else []
    if call.receiver is None:
        return []
    return [
        other
        for other in earlier
        if other.receiver is not None and held(other.receiver) is held(call.receiver)
    ]


def story_text(call: Call, scene: Scene) -> str:
    steps = [call_text(other, scene, chained=False) for other in story(call, scene)[-5:]]
    if not steps:
        return ""
    if len(story(call, scene)) > 5:
        steps[0] = "…"
    callee = call_node(call).func
    if (maker := maker_of(held(call.receiver), scene)) and isinstance(callee, ast.Attribute):
        steps.insert(0, f"{source_text(callee.value, scene)} = {call_text(maker, scene)}")
    return f"Before that, the test ran: {'; '.join(steps)}"


def running_call(scene: Scene) -> str:
    return next((call_text(call, scene) for call in scene.calls.latest if call.outcome == "running"), "")
