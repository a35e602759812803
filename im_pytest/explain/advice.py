"""One plain sentence on an exception in the student's code. To add one, write a function and list it."""

import ast
import builtins
import inspect
import re
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from im_pytest.explain.names import assignment_line, hidden_builtin, nearest, why_missing
from im_pytest.explain.places import node_at
from im_pytest.explain.recorder import Unknown
from im_pytest.explain.scene import Scene, Step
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
    for kind, pattern, sentence in _BY_MESSAGE:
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
        return f"{name} has {size}, so its last index is {len(items) - 1}{asked}."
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
    if len(name) > 3 and (near := nearest(name, dir(builtins), 0.85)):
        return f"Nothing is called {name} here. Did you mean {near}?"
    return f"Nothing is called {name} here. Give it a value or a def before this line, or check its spelling."


def _attribute(crash: Crash) -> str | None:
    name, owner = getattr(crash.error, "name", None), getattr(crash.error, "obj", None)
    node = crash.node
    if not name:
        return None
    written = ast.unparse(node.value) if isinstance(node, ast.Attribute) else "The value"
    if owner is None and "NoneType" in crash.said:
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
    (ValueError, _removal),
)

# Each group in a pattern is the name of a type.
_BY_MESSAGE: tuple[tuple[type[BaseException], str, str], ...] = (
    (IndexError, "pop from empty", "The list is already empty, so there is nothing to pop."),
    (
        IndexError,
        "",
        "The code asks for a position past the end. Indexes start at 0, so the last is the length minus 1.",
    ),
    (ZeroDivisionError, "", "The number that it divides by is 0 here. Deal with that case before dividing."),
    (
        TypeError,
        r"unsupported operand type\(s\) for .*: '(\w+)' and '(\w+)'",
        "Python cannot combine {0} and {1} in this way.",
    ),
    (
        TypeError,
        r"can only concatenate (\w+) \(not \"(\w+)\"\)",
        "+ can join {0} only to another one, not to {1}.",
    ),
    (
        TypeError,
        r"not supported between instances of '(\w+)' and '(\w+)'",
        "Python cannot compare {0} with {1}.",
    ),
    (
        TypeError,
        r"cannot unpack non-iterable (\w+)",
        "There are several names to fill, but only {0} to fill them from.",
    ),
    (
        TypeError,
        r"'(\w+)' (?:object )?is not iterable",
        "This needs something with items, such as a list, but gets {0}.",
    ),
    (TypeError, r"'(\w+)' object is not subscriptable", "[ ] is used on {0}, which has no numbered items."),
    (TypeError, r"object of type '(\w+)' has no len", "len() is given {0}, which has no length."),
    (
        TypeError,
        r"'(\w+)' object does(?: not|n't) support item",
        "The code changes part of {0}, which cannot be changed. Build a new one.",
    ),
    (
        TypeError,
        r"indices must be integers.*not '?float",
        "An index must be a whole number. Divide with // in place of /.",
    ),
    (
        TypeError,
        r"indices must be integers.*not '?(\w+)",
        "An index must be a whole number, but this one is {0}.",
    ),
    (
        TypeError,
        r"'(\w+)' object cannot be interpreted as an integer",
        "This needs a whole number but gets {0}.",
    ),
    (TypeError, r"unhashable type: '(\w+)'", "A key of a dictionary, or an item of a set, cannot be {0}."),
    (TypeError, r"'(\w+)' object is not callable", "There is ( ) after {0}, which is not a function."),
    (
        TypeError,
        r"expected str instance, (\w+) found",
        "join() needs strings but gets {0}. Use str() on each item.",
    ),
    (TypeError, "", "A value on this line is of another kind than the code expects."),
    (
        ValueError,
        "invalid literal for int|could not convert string",
        "That text is not a number, so it cannot be turned into one.",
    ),
    (ValueError, "values to unpack", "The number of names on the left differs from the number of values."),
    (
        RuntimeError,
        "changed size during iteration",
        "The loop adds or removes items in what it loops over. Loop over a copy.",
    ),
    (
        FileNotFoundError,
        "",
        "There is no such file in the working folder. Check its name, and where it is saved.",
    ),
    (
        ModuleNotFoundError,
        "",
        "That module is not installed, and there is no such file here. Check its spelling.",
    ),
    (ImportError, "", "That module has nothing of this name. Check its spelling."),
    (
        UnicodeDecodeError,
        "",
        "The file is not in the encoding it is read with. Give open() the right encoding=.",
    ),
    (AssertionError, "", "The assert on this line of your own code does not hold."),
    (MemoryError, "", "It asks for more memory than there is."),
    (StopIteration, "", "next() is called when there are no items left."),
    (OverflowError, "", "The number has become too large."),
)
