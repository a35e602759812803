"""Advice on a variable, a name or an attribute that is not there."""

import ast
import builtins
import inspect
import keyword
import re
import sys
from types import ModuleType

from im_pytest.explain.crash import Crash
from im_pytest.explain.names import assignment_line, defined_in, hidden_builtin, nearest, why_missing
from im_pytest.explain.places import parent_of, parsed
from im_pytest.explain.snapshots import attributes
from im_pytest.explain.testfile import FunctionNode
from im_pytest.explain.values import kind_of

_LIBRARIES = {
    "np": "numpy as np",
    "pd": "pandas as pd",
    "plt": "matplotlib.pyplot as plt",
    "pytest": "pytest",
}
_LENGTHS = ("len", "length", "lenght", "size")


def unset_variable(crash: Crash) -> str | None:
    name = re.findall(r"'(\w+)'", crash.said)[0]
    file, here = crash.step.file, crash.step.line
    if name in crash.step.frame.f_globals:
        return (
            f"This function sets {name}, which makes it a variable of its own, "
            f"apart from the {name} outside. It has no value yet on this line."
        )
    if isinstance(parent_of(crash.node, file), ast.Call) and (shadow := hidden_builtin(name, crash.step)):
        return shadow
    line = assignment_line(name, file, here)
    if line == here:
        return f"{name} needs a starting value before this line can use it."
    is_deleted = any(
        isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Del)
        for node in ast.walk(parsed(file))
    )
    if line is None or is_deleted:
        return f"{name} has no value on this line."
    return f"{name} has no value yet: line {line}, which sets it, has not been run with this input."


def unknown_name(crash: Crash) -> str | None:
    name, frame = getattr(crash.error, "name", None), crash.step.frame
    if not name:
        return None
    if (
        name in ("null", "true", "false")
        and frame.f_code.co_name == "<module>"
        and '"cells"' in "".join(inspect.findsource(frame)[0][:3])
    ):
        return "This file is a notebook under a .py name. Export the notebook as a Python script."
    if word := next(
        (word for word in keyword.kwlist if word.lower() == name.lower().replace("null", "none")), None
    ):
        return f"Python spells it {word}."
    this = frame.f_locals.get("self")
    if name in attributes(this) or (this is not None and name in vars(type(this))):
        return f"Did you mean self.{name}?"
    parent = parent_of(crash.node, crash.step.file)
    if isinstance(parent, ast.Attribute) and (name in sys.stdlib_module_names or name in _LIBRARIES):
        return f"Put import {_LIBRARIES.get(name, name)} at the top."
    if said := _set_too_late(name, crash):
        return said
    own = [
        other for other in (*frame.f_code.co_varnames, *frame.f_globals) if not other.startswith(("_", "."))
    ]
    # Any one letter is near any other.
    near = nearest(name, own, 0.74 if len(name) > 1 else 0.99)
    call = parent if isinstance(parent, ast.Call) and parent.func is crash.node else None
    if near := near or (_meant_call(name, call, crash) if call else None):
        return f"Nothing is called {name} here. Did you mean {near}?"
    if said := _set_in_another_function(name, crash):
        return said
    if name.isupper() and not call and not isinstance(parent, ast.Attribute | ast.Subscript):
        return f"Nothing is called {name} here. If it is meant as text, write '{name}', in quotes."
    return f"Nothing is called {name} here. Give it a value or a def before this line, or check its spelling."


def _set_too_late(name: str, crash: Crash) -> str | None:
    file, here = crash.step.file, crash.step.line
    if later := defined_in(parsed(file)).get(name):
        return f"The def of {name} on line {later.lineno} has not been run yet. Use {name} only below it."
    if line := assignment_line(name, file, here):
        return f"{name} has no value yet: line {line}, which sets it, has not been run."
    return None


def _set_in_another_function(name: str, crash: Crash) -> str | None:
    for other in defined_in(parsed(crash.step.file)).values():
        if isinstance(other, FunctionNode) and assignment_line(name, crash.step.file, other.lineno):
            return f"{name} is a variable of {other.name}, and exists only inside that function."
    return None


def _meant_call(name: str, call: ast.Call, crash: Crash) -> str | None:
    """upper(text) for text.upper(), sqrt(x) for math.sqrt(x), or a misspelled built-in."""
    if call.args and type(first := crash.value(call.args[0])) in (str, list, dict) and hasattr(first, name):
        return f"{ast.unparse(call.args[0])}.{name}({', '.join(map(ast.unparse, call.args[1:]))})"
    for label, value in crash.step.frame.f_globals.items():
        if type(value) is ModuleType and name in vars(value):
            return f"{label}.{name}"
    return nearest(name, dir(builtins), 0.85) or ("len" if name in _LENGTHS else None)


def unknown_attribute(crash: Crash) -> str | None:
    name, owner = getattr(crash.error, "name", None), getattr(crash.error, "obj", None)
    node = crash.node
    if not name:
        return None
    written = ast.unparse(node.value) if isinstance(node, ast.Attribute) else "The value"
    if inspect.isroutine(owner):
        return f"{written} is a function. To call it, put () after its name."
    if owner is None and "NoneType" in crash.said:
        return f"{written} is None here, so it has no .{name}. Look at where it gets its value."
    if type(owner).__module__ in crash.scene.calls.modules and (
        why := why_missing(name, crash.scene, type(owner).__name__)
    ):
        return why
    if name in _LENGTHS and type(owner) in (str, list, tuple, dict, set):
        return f"For the length of {written}, write len({written})."
    near = nearest(
        name, [other for other in (*dir(type(owner)), *attributes(owner)) if not other.startswith("__")]
    )
    what = (
        f"The module {written}" if inspect.ismodule(owner) else f"{written} is {kind_of(type(owner))}, which"
    )
    return f"{what} has no .{name}." + (f" Did you mean .{near}?" if near else "")
