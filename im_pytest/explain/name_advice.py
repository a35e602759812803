"""Advice on a variable, a name or an attribute that is not there."""

import ast
import builtins
import inspect
import re
import sys

from im_pytest.explain.crash import Crash
from im_pytest.explain.names import assignment_line, hidden_builtin, nearest, why_missing
from im_pytest.explain.places import parent_of, parsed
from im_pytest.explain.returns import gives_none
from im_pytest.explain.snapshots import attributes
from im_pytest.explain.values import kind_of


def unset_variable(crash: Crash) -> str | None:
    name = re.findall(r"'(\w+)'", crash.said)[0]
    file, here = crash.step.file, crash.step.line
    if name in crash.step.frame.f_globals:
        return (
            f"This function sets {name}, which makes it a variable of its own, "
            f"apart from the {name} outside. It has no value yet on this line."
        )
    if isinstance(parent_of(crash.node, file), ast.Call) and (shadow := hidden_builtin(name, file, here)):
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
    if name in ("true", "false", "none", "null"):
        return f"Python spells it {'None' if name == 'null' else name.title()}."
    if name in attributes(frame.f_locals.get("self")):
        return f"Did you mean self.{name}?"
    own = [
        other for other in (*frame.f_code.co_varnames, *frame.f_globals) if not other.startswith(("_", "."))
    ]
    parent = parent_of(crash.node, crash.step.file)
    if name in sys.stdlib_module_names and isinstance(parent, ast.Attribute):
        return f"Put import {name} at the top of the file."
    if line := assignment_line(name, crash.step.file, crash.step.line):
        return f"{name} has no value yet: line {line}, which sets it, has not been run."
    # Any one letter is near any other.
    near = nearest(name, own, 0.74 if len(name) > 1 else 0.99)
    if near is None and isinstance(parent, ast.Call) and parent.func is crash.node:
        near = nearest(name, dir(builtins), 0.8)
    if near:
        return f"Nothing is called {name} here. Did you mean {near}?"
    return f"Nothing is called {name} here. Give it a value or a def before this line, or check its spelling."


def unknown_attribute(crash: Crash) -> str | None:
    name, owner = getattr(crash.error, "name", None), getattr(crash.error, "obj", None)
    node = crash.node
    if not name:
        return None
    written = ast.unparse(node.value) if isinstance(node, ast.Attribute) else "The value"
    if inspect.isroutine(owner):
        return f"{written} is a function. To call it, put () after its name."
    if owner is None and "NoneType" in crash.said:
        if isinstance(node, ast.Attribute) and (method := gives_none(node.value)):
            return f"{method.id}() gives None, so nothing can follow it. Call it on a line of its own."
        return f"{written} is None here, so it has no .{name}. Look at where it gets its value."
    if type(owner).__module__ in crash.scene.calls.modules and (
        why := why_missing(name, crash.scene, type(owner).__name__)
    ):
        return why
    near = nearest(
        name, [other for other in (*dir(type(owner)), *attributes(owner)) if not other.startswith("__")]
    )
    what = (
        f"The module {written}" if inspect.ismodule(owner) else f"{written} is {kind_of(type(owner))}, which"
    )
    return f"{what} has no .{name}." + (f" Did you mean .{near}?" if near else "")
