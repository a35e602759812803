"""Writes a recorded call as the student could type it."""

from reprlib import repr as show

from im_pytest.explain.recorder import Call
from im_pytest.explain.scene import Scene


def call_text(call: Call) -> str:
    labels = [""] * (len(call.before) - len(call.keywords)) + [f"{name}=" for name in call.keywords]
    arguments = ", ".join(label + show(value) for label, value in zip(labels, call.before, strict=True))
    return f"{call.function.__name__}({arguments})"


def running_call(scene: Scene) -> str:
    return next((call_text(call) for call in scene.calls.latest if call.outcome == "running"), "")
