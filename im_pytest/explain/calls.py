"""Writes a recorded call as the student could type it."""

import ast
import copy
from types import GeneratorType

from im_pytest.explain.recorder import Call
from im_pytest.explain.scene import Scene
from im_pytest.explain.snapshots import Unknown, Weak, has_changed, held
from im_pytest.explain.values import WIDTH, clip, show

_SHOWN_ARGUMENTS = 12
_SHOWN_STEPS = 5


def call_node(call: Call) -> ast.Call:
    node = call.file.expressions[call.span]
    assert isinstance(node, ast.Call)
    return node


def function_name(call: Call, scene: Scene) -> str:
    """The name it has in the student's file, which a decorator or an alias in the test may hide."""
    callee = call_node(call).func
    if isinstance(callee, ast.Attribute):
        return callee.attr
    function = held(call.function)
    names = [name for name, value in vars(scene.module or ast).items() if value is function]
    if names:
        return next((name for name in names if name == getattr(function, "__name__", None)), names[0])
    # A function or a callable object that another call gave.
    maker = _maker_of(function, scene)
    if maker and maker is not call:
        return call_text(maker, scene)
    return source_text(callee, scene) if isinstance(callee, ast.Name) else getattr(function, "__name__", "it")


def call_text(call: Call, scene: Scene, chained: bool = True) -> str:
    """With `chained`, a method of an object that is as it was made reads Strand('GGA').count('G')."""
    node = call_node(call)
    labels = [""] * (len(call.before) - len(call.keywords)) + [f"{name}=" for name in call.keywords]
    written: list[ast.expr | None] = [*node.args, *(keyword.value for keyword in node.keywords)]
    is_spread = any(isinstance(arg, ast.Starred) for arg in node.args) or not all(
        k.arg for k in node.keywords
    )
    if is_spread:
        written = [None] * len(labels)
    room = max(2 * WIDTH // max(len(labels), 2), 20)
    arguments = [
        label + _argument(call, index, written[index], room, scene)
        for index, label in enumerate(labels[:_SHOWN_ARGUMENTS])
    ]
    if len(labels) > _SHOWN_ARGUMENTS:
        arguments.append("…")
    return f"{_owner(call, scene, chained)}{function_name(call, scene)}({', '.join(arguments)})"


def _owner(call: Call, scene: Scene, chained: bool) -> str:
    callee = call_node(call).func
    if call.receiver is None or not isinstance(callee, ast.Attribute):
        return ""
    maker = _call_at(callee.value, call, scene)
    if maker is None and chained and not _story(call, scene):
        maker = _fresh_from(call.receiver, scene)
    return f"{call_text(maker, scene) if maker else source_text(callee.value, scene)}."


def _argument(call: Call, index: int, source: ast.expr | None, room: int, scene: Scene) -> str:
    """Its value as it was passed, or where that cannot be written in full, the test's words for it."""
    value = call.before[index]
    is_object = type(value) is Weak and value.kind.__module__ in scene.calls.modules
    if is_object and (maker := _call_at(source, call, scene) or _fresh_from(value, scene)):
        return call_text(maker, scene)
    text = ""
    if value is not Unknown and not _is_stale(value):
        text = show(value, room)
        is_cut = "…" in text.replace("…/", "").replace("…\\", "")
        if not is_cut and not text.startswith(("<a", f"<{type(held(value)).__name__} ")):
            return text
    if source is not None and len(name := source_text(source, scene)) <= 40:
        return name
    if value is Unknown and call.after:  # too big to have been copied; its start has most likely stayed
        return show(call.after[index], room)
    return text or "…"


def _is_stale(snapshot: object) -> bool:
    """Whether it holds objects that would be written as they are now, and not as they were."""
    if type(snapshot) is Weak:
        return held(snapshot) is not snapshot and has_changed(snapshot, held(snapshot))
    if type(snapshot) is list or type(snapshot) is tuple:
        return any(map(_is_stale, snapshot))
    return False


class _Unprefixed(ast.NodeTransformer):
    """`module.reverse` becomes `reverse`."""

    def __init__(self, owners: tuple[str, ...]) -> None:
        self.owners = owners

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if isinstance(node.value, ast.Name) and node.value.id in self.owners:
            return ast.Name(node.attr)
        return self.generic_visit(node)


def source_text(node: ast.AST, scene: Scene) -> str:
    plain = _Unprefixed(("module", "self", scene.project.name)).visit(copy.deepcopy(node))
    return clip(" ".join(map(str.strip, ast.unparse(plain).splitlines())), 2 * WIDTH)


def _call_at(node: ast.expr | None, beside: Call, scene: Scene) -> Call | None:
    """The call that is written as a part of the call `beside`, if that is still the latest one there."""
    last_call = scene.recorders[beside.file.path].last_call
    if node is None or last_call.get(beside.span) is not beside:
        return None
    return last_call.get(beside.file.span_of(node))


def _maker_of(thing: object, scene: Scene) -> Call | None:
    """The call that first gave an object, as against one that was handed it and gave it back."""
    for recorder in scene.recorders.values():
        for call in recorder.last_call.values():
            is_handed = any(held(argument) is thing for argument in call.before)
            if call.receiver is None and held(call.result) is thing and not is_handed:
                return call
    return None


def _fresh_from(snapshot: object, scene: Scene) -> Call | None:
    """The call that made an object, if the object was still as that call left it."""
    maker = _maker_of(held(snapshot), scene)
    if maker is None or has_changed(maker.returned, snapshot):
        return None
    is_known = all(type(one) is Weak and one.state is not Unknown for one in (maker.returned, snapshot))
    return maker if is_known else None


def _story(call: Call, scene: Scene) -> list[Call]:
    """The earlier calls of methods on the same object, which may be what went wrong."""
    calls = list(scene.calls.latest)
    if call.receiver is None or call.receiver is Unknown or call not in calls:
        return []
    return [other for other in calls[: calls.index(call)] if held(other.receiver) is held(call.receiver)]


def story_text(call: Call, scene: Scene) -> str:
    callee, story = call_node(call).func, _story(call, scene)
    if not story or not isinstance(callee, ast.Attribute) or isinstance(callee.value, ast.Call):
        return ""
    steps = [call_text(other, scene, chained=False) for other in story[-_SHOWN_STEPS:]]
    if len(story) > _SHOWN_STEPS:
        steps[0] = "…"
    if maker := _maker_of(held(call.receiver), scene):
        steps.insert(0, f"{source_text(callee.value, scene)} = {call_text(maker, scene)}")
    return f"Before that, the test ran: {'; '.join(steps)}"


def running_call(scene: Scene) -> str:
    for call in scene.calls.latest:
        result = held(call.result)
        if call.outcome == "running" or (type(result) is GeneratorType and result.gi_running):
            return call_text(call, scene)
    return ""
