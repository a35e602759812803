"""One plain sentence on an exception in the student's code. To add one, write a function and list it."""

import ast
import builtins
import inspect
import re
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from im_pytest.explain.names import assignment_line, hidden_builtin, nearest, why_missing
from im_pytest.explain.places import node_at, parsed
from im_pytest.explain.recorder import Unknown
from im_pytest.explain.returns import gives_none
from im_pytest.explain.scene import Scene, Step
from im_pytest.explain.stock_advice import BY_MESSAGE
from im_pytest.explain.values import attributes, kind_of, noun_for, show
from im_pytest.report import count


class Crash(NamedTuple):
    error: BaseException
    said: str  # its message
    step: Step  # the student's innermost line
    scene: Scene

    @property
    def node(self) -> ast.AST | None:
        return node_at(self.step)

    def value(self, node: ast.AST | None) -> Any:
        """Of names, attributes and simple sums. Nothing that could run the student's code is worked out."""
        frame = self.step.frame
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return next(
                    (space[name] for space in (frame.f_locals, frame.f_globals) if name in space), Unknown
                )
            case ast.Attribute(owner, name):
                return attributes(self.value(owner)).get(name, Unknown)
            case ast.UnaryOp(ast.USub(), inner) if type(number := self.value(inner)) is int:
                return -number
            case ast.BinOp(left, ast.Add() | ast.Sub() as op, right):
                one, other = self.value(left), self.value(right)
                if type(one) is type(other) is int:
                    return one + other if isinstance(op, ast.Add) else one - other
            case ast.Call(ast.Name("len"), [inner]) if type(sized := self.value(inner)) in (
                list,
                tuple,
                str,
                dict,
            ):
                return len(sized)
        return Unknown


def advice(crash: Crash) -> str | None:
    for kind, advise in _ADVISERS:
        if isinstance(crash.error, kind) and (sentence := advise(crash)):
            return sentence
    for kind, pattern, sentence in BY_MESSAGE:
        if isinstance(crash.error, kind) and (found := re.search(pattern, crash.said)):
            return sentence.format(*(_a(word) for word in found.groups()))
    if isinstance(crash.node, ast.Raise):
        return "The raise on this line was reached. Should it be, with this input?"
    return None


def _a(name: str) -> str:
    return (
        "None"
        if name == "NoneType"
        else kind_of(type(name, (), {})).partition(" (")[0].replace("a True or False", "True or False")
    )


def _index(crash: Crash) -> str | None:
    node = crash.node
    if isinstance(node, ast.Subscript) and type(items := crash.value(node.value)) in (list, tuple, str):
        name, index = ast.unparse(node.value), crash.value(node.slice)
        if not items:
            return f"{name} is empty, so there is nothing in it to take."
        size = count(len(items), "character" if isinstance(items, str) else "item")
        asked = f", but the code asks for index {index}" if type(index) is int else ""
        shrinks = (
            f" It gets shorter on line {line} while the loop runs." if (line := _shrinks(crash, name)) else ""
        )
        return f"{name} has {size}, so its last index is {len(items) - 1}{asked}.{shrinks}"
    return None


def _shrinks(crash: Crash, name: str) -> int | None:
    """The line that takes items out of a list, inside a for loop whose range was fixed beforehand."""
    for loop in ast.walk(parsed(crash.step.file)):
        if isinstance(loop, ast.For) and loop.lineno <= crash.step.line <= (loop.end_lineno or 0):
            for node in ast.walk(loop):
                if isinstance(node, ast.Call | ast.Delete) and ast.unparse(node).startswith(
                    (f"{name}.pop(", f"{name}.remove(", f"del {name}[")
                ):
                    return node.lineno
    return None


def _wrong_kind(crash: Crash) -> str | None:
    """The slips behind the commonest TypeErrors."""
    node = crash.node
    if (
        isinstance(node, ast.AugAssign)
        and type(crash.value(node.target)) is list
        and "not iterable" in crash.said
    ):
        return (
            "+= joins two lists. "
            f"To add one item, write {ast.unparse(node.target)}.append({ast.unparse(node.value)})."
        )
    match node:
        case ast.For(iter=items) if type(crash.value(items)) is int and "not iterable" in crash.said:
            return (
                "A for loop cannot go through a number. "
                f"To count up to it, write range({ast.unparse(items)})."
            )
        case ast.Call(ast.Name("range"), [items]) if type(crash.value(items)) in (list, tuple, str):
            return f"range() needs a number. For the indexes, write range(len({ast.unparse(items)}))."
    line = [
        part for part in ast.walk(parsed(crash.step.file)) if getattr(part, "lineno", 0) == crash.step.line
    ]
    called = {part.func for part in line if isinstance(part, ast.Call)}
    for name in (part for part in line if isinstance(part, ast.Name) and part not in called):
        value = crash.value(name)
        if (
            inspect.isroutine(value)
            and re.search("function|method", crash.said)
            and value.__name__ != name.id
        ):
            return (
                f"{name.id} holds the function {value.__name__} itself. "
                f"Is () missing where {name.id} gets its value?"
            )
        if (
            value is Unknown
            and name.id in ("list", "str", "dict", "tuple")
            and re.search(r"'type'|type '", crash.said)
        ):
            near = nearest(name.id, crash.step.frame.f_locals, 0.6)
            return f"{name.id} is Python's name for a kind of value, not a variable here." + (
                f" Did you mean {near}?" if near else ""
            )
    return None


def _key(crash: Crash) -> str | None:
    if not crash.error.args or isinstance(crash.node, ast.Raise):
        return None
    key, node = crash.error.args[0], crash.node
    table = crash.value(node.value) if isinstance(node, ast.Subscript) else Unknown
    if not isinstance(table, dict) or not isinstance(node, ast.Subscript):
        return f"The code looks up {show(key, 40)}, and there is no such key."
    twins = (
        other
        for other in table
        if isinstance(other, str | int) and str(other).lower() == show(key).strip("'").lower()
    )
    twin = next(twins, None) if len(table) < 10_000 else None
    return f"{ast.unparse(node.value)} has no key {show(key, 40)}" + (
        "." if twin is None else f", but it has {show(twin)}."
    )


def _unset(crash: Crash) -> str | None:
    name = re.findall(r"'(\w+)'", crash.said)[0]
    if name in crash.step.frame.f_globals:
        return (
            f"This function sets {name}, which makes it a variable of its own, "
            f"apart from the {name} outside. It has no value yet on this line."
        )
    if shadow := hidden_builtin(name, crash.step.file, crash.step.line):
        return shadow
    line = assignment_line(name, crash.step.file, crash.step.line)
    if line == crash.step.line:
        return f"{name} needs a starting value before this line can use it."
    return f"{name} has no value yet: line {line}, which sets it, has not been run with this input."


def _name(crash: Crash) -> str | None:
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
    if (
        near := nearest(name, own, 0.74)
        if len(name) > 1
        else next((other for other in own if other.lower() == name.lower()), None)
    ):
        return f"Nothing is called {name} here. Did you mean {near}?"
    if name in sys.stdlib_module_names and f"{name}." in ast.unparse(
        node_at(crash.step, ast.Attribute) or ast.Pass()
    ):
        return f"Put import {name} at the top of the file."
    is_called = node_at(crash.step, ast.Call) is not None and not node_at(crash.step, ast.Attribute)
    if is_called and (near := nearest(name, dir(builtins), 0.8)):
        return f"Nothing is called {name} here. Did you mean {near}?"
    return f"Nothing is called {name} here. Give it a value or a def before this line, or check its spelling."


def _attribute(crash: Crash) -> str | None:
    name, owner = getattr(crash.error, "name", None), getattr(crash.error, "obj", None)
    node = crash.node
    if not name:
        return None
    written = ast.unparse(node.value) if isinstance(node, ast.Attribute) else "The value"
    if inspect.isroutine(owner):
        return f"{written} is a function. To call it, put () after its name."
    if owner is None and "NoneType" in crash.said:
        if isinstance(node, ast.Attribute) and (method := gives_none(node.value, [])):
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


def _call(crash: Crash) -> str | None:
    node = crash.node
    if (
        isinstance(node, ast.Subscript)
        and "not subscriptable" in crash.said
        and re.search("function|method", crash.said)
    ):
        return f"{ast.unparse(node.value)} is a function. Call it with ( ), not [ ]."
    if not isinstance(node, ast.Call):
        return None
    name = ast.unparse(node.func)
    if re.search("not callable|argument", crash.said) and (
        shadow := hidden_builtin(name, crash.step.file, crash.step.line)
    ):
        return shadow
    if (
        "not callable" in crash.said
        and (value := crash.value(node.func)) is not Unknown
        and not callable(value)
    ):
        brackets = " To take an item from it, use [ ]." if type(value) in (list, tuple, dict, str) else ""
        return f"{name} is {kind_of(type(value))}, not a function, so it cannot have ( ) after it.{brackets}"
    if re.search(r"takes .* argument|missing \d+ required|expected .* argument|keyword argument", crash.said):
        return f"This call gives {name} other arguments than it has parameters for."
    return None


def _removal(crash: Crash) -> str | None:
    match crash.node:
        case ast.Call(ast.Attribute(owner, "remove" | "index"), [item, *_]) if "not in" in crash.said:
            value = crash.value(item)
            what = ast.unparse(item) if value is Unknown else show(value, 40)
            return f"{what} is not in {ast.unparse(owner)} at this point."
        case ast.Call(ast.Name("max" | "min" as name), [items]) if "empty" in crash.said:
            held = crash.value(items)
            return (
                f"{ast.unparse(items)} is {'empty' if held is Unknown else f'an empty {noun_for(held)}'} "
                f"by now, so {name}() has nothing to choose from."
            )
    return None


_ADVISERS: tuple[tuple[type[BaseException], Callable[[Crash], str | None]], ...] = (
    (IndexError, _index),
    (KeyError, _key),
    (UnboundLocalError, _unset),
    (NameError, _name),
    (AttributeError, _attribute),
    (TypeError, _call),
    (TypeError, _wrong_kind),
    (ValueError, _removal),
)
