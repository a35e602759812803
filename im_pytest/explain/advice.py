"""One plain sentence on an exception in the student's code. To add one, write a function and list it."""

import ast
import builtins
import inspect
import re
from collections.abc import Callable
from itertools import islice

from im_pytest.explain.crash import Crash
from im_pytest.explain.name_advice import unknown_attribute, unknown_name, unset_variable
from im_pytest.explain.names import hidden_builtin, nearest
from im_pytest.explain.places import nodes_near, own_nodes, parent_of, parsed
from im_pytest.explain.returns import why_none
from im_pytest.explain.scope import covers
from im_pytest.explain.snapshots import Unknown
from im_pytest.explain.stock_advice import BY_MESSAGE
from im_pytest.explain.testfile import FunctionNode
from im_pytest.explain.values import kind_of, noun_for, show
from im_pytest.words import count

RAISE_REACHED = "The raise on this line was reached. Should it be, with this input?"


def advice(crash: Crash) -> str | None:
    if isinstance(crash.node, ast.Raise) and "must derive from" not in crash.said:
        if isinstance(crash.error, NotImplementedError):
            return "Replace this line with your own code."
        return RAISE_REACHED
    for kind, advise in _ADVISERS:
        if isinstance(crash.error, kind) and (sentence := advise(crash)):
            return sentence
    for kind, pattern, sentence in BY_MESSAGE:
        if isinstance(crash.error, kind) and (found := re.search(pattern, crash.said)):
            return sentence.format(*(_a(word) for word in found.groups()))
    return None


def _a(name: str) -> str:
    """ "a list", from the name that a message gives a type."""
    if name == "NoneType":
        return "None"
    kind = getattr(builtins, name, None)
    return kind_of(kind if isinstance(kind, type) else type(name, (), {})).partition(" (")[0]


def _index(crash: Crash) -> str | None:
    node = crash.node
    if isinstance(node, ast.Subscript) and type(items := crash.value(node.value)) in (list, tuple, str):
        name, index = ast.unparse(node.value), crash.value(node.slice)
        if not items and isinstance(node.ctx, ast.Store):
            return f"{name} is empty, and [ ] = only replaces an item. To add one, use {name}.append(...)."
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
    for loop in nodes_near(parsed(crash.step.file), crash.step.line):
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
        case ast.Subscript(owner, ast.Tuple()) if type(crash.value(owner)) in (list, str):
            return "[ ] takes no comma. Write [start:end] for a slice, or [i][j] for an item of an item."
        case ast.Call(ast.Name("range"), [items]) if type(crash.value(items)) in (list, tuple, str):
            return f"range() needs a number. For the indexes, write range(len({ast.unparse(items)}))."
    return None


def _name_misused(crash: Crash) -> str | None:
    """A function that was never called, or the name of a type, where a value should be."""
    line = [
        part
        for part in nodes_near(parsed(crash.step.file), crash.step.line)
        if getattr(part, "lineno", 0) == crash.step.line
    ]
    called = {part.func for part in line if isinstance(part, ast.Call)}
    for name in (part for part in line if isinstance(part, ast.Name) and part not in called):
        value = crash.value(name)
        if (
            inspect.isroutine(value)
            and re.search("'(builtin_)?function(_or_method)?'|'method'", crash.said)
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
    node = crash.node
    if not crash.error.args or not isinstance(node, ast.Subscript):
        return None
    key, table = crash.error.args[0], crash.value(node.value)
    missing = f"{ast.unparse(node.value)} has no key {show(key, 40)}"
    if isinstance(table, dict) and type(key) in (str, int):
        for other in islice(table, 10_000):
            if type(other) in (str, int) and str(other).lower().strip() == str(key).lower().strip():
                return f"{missing}, but it has {show(other)}."
    if isinstance(update := parent_of(node, crash.step.file), ast.AugAssign) and update.target is node:
        return f"{missing} yet. Give it a starting value before this line changes it."
    return f"{missing}."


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
    if re.search("not callable|argument", crash.said) and (shadow := hidden_builtin(name, crash.step)):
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
        case ast.Call(ast.Attribute(owner, "remove" | "index"), [item, *_]) if re.search(
            "not (in|found)", crash.said
        ):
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


def _from_none(crash: Crash) -> str | None:
    """Where the None comes from that this line trips on."""
    if "NoneType" not in crash.said or crash.node is None:
        return None
    line = crash.step.line
    around = [
        node
        for node in nodes_near(parsed(crash.step.file), line)
        if isinstance(node, FunctionNode) and covers(node, line)
    ]
    nodes = list(own_nodes(around[-1])) if around else []
    for part in ast.iter_child_nodes(crash.node):
        may_be_it = isinstance(part, ast.Call) or crash.value(part) is None
        if isinstance(part, ast.expr) and may_be_it and (why := why_none(part, nodes, crash.scene)):
            return why
    return None


def _out_of_answers(crash: Crash) -> str | None:
    match crash.node:
        case ast.Call(ast.Name("input")) if isinstance(crash.error, EOFError | StopIteration | IndexError):
            return "It calls input() more often than the test has answers for."
    return None


_ADVISERS: tuple[tuple[type[BaseException], Callable[[Crash], str | None]], ...] = (
    (Exception, _out_of_answers),
    (Exception, _from_none),
    (IndexError, _index),
    (KeyError, _key),
    (UnboundLocalError, unset_variable),
    (NameError, unknown_name),
    (AttributeError, unknown_attribute),
    (TypeError, _call),
    (TypeError, _wrong_kind),
    (TypeError, _name_misused),
    (ValueError, _removal),
)
