"""Why a name is not there, or is not what it should be."""

import ast
import builtins
import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import filterfalse
from types import FunctionType

from im_pytest.explain.places import nodes_near, own_nodes, parent_of, parsed, source_lines
from im_pytest.explain.scene import Scene, Step
from im_pytest.explain.testfile import FunctionNode

Definition = FunctionNode | ast.ClassDef


def nearest(name: str, candidates: Iterable[str], cutoff: float = 0.8) -> str | None:
    def likeness(other: str) -> float:
        if re.sub(r"\d+", "0", name) == re.sub(r"\d+", "0", other):  # question_1 is not question_2 misspelled
            return 0
        ours, theirs = (word.lower().replace("_", "") for word in (name, other))
        if sorted(name.lower().split("_")) == sorted(other.lower().split("_")) or (
            len(ours) > 3 and sorted(ours) == sorted(theirs)
        ):
            return 0.99
        return SequenceMatcher(None, ours, theirs).ratio()

    best = max(sorted(set(candidates) - {name}), key=likeness, default=None)
    return best if best is not None and likeness(best) >= cutoff else None


def why_missing(name: str, scene: Scene, owner: str = "") -> str | None:
    """For a name that the module lacks, or a method that the class `owner` does."""
    tree = parsed(scene.main_file)
    classes = [node for node in ast.walk(tree) if isinstance(node, ast.ClassDef) and node.name == owner]
    home = classes[-1] if classes else tree
    for outer, node in _definitions(home):
        if node.name == name and outer is not home:
            if isinstance(outer, Definition):
                return (
                    f"Its def on line {node.lineno} is indented, which puts it inside {outer.name}. "
                    "Line it up with the other definitions."
                )
            if isinstance(outer, ast.If) and "__main__" in ast.unparse(outer.test):
                return (
                    f"Its def on line {node.lineno} is under if __name__ "
                    '== "__main__", which tests do not run. Move it above.'
                )
    strays = (node for node in tree.body if isinstance(node, FunctionNode) and node.name == name)
    if classes and (stray := next(strays, None)):
        return f"Its def on line {stray.lineno} is not indented, so it is outside the class {owner}."
    places = {name: f" on line {node.lineno}" for name, node in defined_in(home).items()}
    for part in own_nodes(home):
        is_variable = isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)
        if isinstance(part, ast.Name) and is_variable and (name.isupper() or part.id.lower() == name.lower()):
            places.setdefault(part.id, f" on line {part.lineno}")
    if not owner and not tree.body and scene.module:  # functions that were given to check()
        places = {other: "" for other in vars(scene.module) if not other.startswith("_")}
    if places.get(name) and not owner and scene.main_file not in scene.labels:
        return f"It is set{places[name]}, but that line is not run during a check."
    # A name that the tests use for something else is no misspelling.
    if near := nearest(name, filterfalse(scene.tests_mention, places)):
        return f"You wrote {near}{places[near]}: did you mean {name}?"
    return (_never_set(name, classes[-1], scene) if classes else None) or _switched_off(name, scene.main_file)


def _never_set(name: str, owner: ast.ClassDef, scene: Scene) -> str | None:
    """For an attribute that __init__ should have made."""
    if name == "__init__":
        return None
    if not (start := defined_in(owner).get("__init__")):
        is_set = any(isinstance(node, ast.Attribute) and node.attr == name for node in ast.walk(owner))
        return why_missing("__init__", scene, owner.name) if is_set else None
    for node in own_nodes(start):
        if isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Store):
            return f"Line {node.lineno} sets a variable that is gone when __init__ ends. Write self.{name}."
    return None


def _switched_off(name: str, file: str) -> str | None:
    for number, line in enumerate(source_lines(file), 1):
        if line.lstrip("# \t").startswith(f"def {name}("):
            if line.lstrip().startswith("#"):
                return f"Its def on line {number} has a # in front, so Python skips it."
            if not any(isinstance(node, Definition) for node in nodes_near(parsed(file), number)):
                return f"Its def on line {number} is inside triple quotes, so Python takes it for text."
    return None


def defined_in(home: ast.AST) -> dict[str, Definition]:
    """The functions and classes of a file or a class, also those in a block such as `with checking():`."""
    return {node.name: node for outer, node in _all_definitions(home) if outer is home}


def definition(name: str, scene: Scene) -> Definition | None:
    """Of a name in the module, in whichever cell or file it was written."""
    value = vars(scene.module or ast).get(name)
    file = value.__code__.co_filename if type(value) is FunctionType else scene.main_file
    return defined_in(parsed(file if file in scene.code_files else scene.main_file)).get(name)


def _definitions(home: ast.AST, outer: ast.AST | None = None) -> Iterator[tuple[ast.AST, Definition]]:
    """Every def and class, with the innermost def, class or `if __name__` around it."""
    for node in ast.iter_child_nodes(home):
        if isinstance(node, Definition):
            yield outer or home, node
        is_wall = isinstance(node, Definition) or (
            isinstance(node, ast.If) and "__main__" in ast.unparse(node.test)
        )
        if not isinstance(node, ast.expr):
            yield from _definitions(node, node if is_wall else outer or home)


@lru_cache(maxsize=16)
def _all_definitions(home: ast.AST) -> list[tuple[ast.AST, Definition]]:
    return list(_definitions(home))


def redefinition(name: str, scene: Scene, running: FunctionNode | None = None) -> str | None:
    file = scene.main_file
    last = running or defined_in(parsed(file)).get(name)
    if last is None:
        return None
    lines = [
        node.lineno
        for node in getattr(parent_of(last, file) or parsed(file), "body", [])
        if isinstance(node, Definition) and node.name == name and not node.decorator_list
    ]
    if len(lines) > 1 and last.lineno in lines:
        times = "twice" if len(lines) == 2 else "more than once"
        return (
            f"{name} is defined {times}, on lines {', '.join(map(str, lines[:-1]))} and {lines[-1]}. "
            "Python keeps only the last."
        )
    value = vars(scene.module or ast).get(name)
    # f = cache(f) is meant, and f = f(3) under `if __name__` is never run.
    is_replaced = not callable(value) or (type(value) is FunctionType and value.__name__ == "<lambda>")
    if not running and is_replaced and (line := assignment_line(name, file) or 0) > last.lineno:
        return (
            f"Line {line} gives the name {name} a new value, which replaces "
            f"the function on line {last.lineno}. Use another name there."
        )
    return None


def assignment_line(name: str, file: str, at_line: int = 0) -> int | None:
    """Where a name is set: in the function around `at_line`, or else at the top of the file."""
    tree = parsed(file)
    around = [
        node
        for node in nodes_near(tree, at_line)
        if isinstance(node, FunctionNode) and node.lineno <= at_line <= (node.end_lineno or 0)
    ]
    for home in [*around[::-1], tree]:
        lines = [
            node.lineno
            for node in own_nodes(home)
            if (isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Store))
            or (isinstance(node, ast.arg) and node.arg == name)
        ]
        if lines:
            return min(lines) if home is not tree else max(lines)
    return None


def hidden_builtin(name: str, step: Step) -> str | None:
    frame = step.frame
    if not hasattr(builtins, name) or name not in (
        *frame.f_code.co_varnames,
        *frame.f_locals,
        *frame.f_globals,
    ):
        return None
    hides = f"uses {name} as a name of your own, which hides Python's built-in {name}()."
    own = defined_in(parsed(step.file)).get(name)
    if line := assignment_line(name, step.file, step.line) or (own and own.lineno):
        return f"Line {line} {hides} Pick another name."
    if frame.f_globals.get("__name__") == "__main__" and not callable(frame.f_globals.get(name, len)):
        return f"Another cell, or an earlier run, {hides} Rename it there, then run: del {name}"
    return None


def hidden_method(written: str, scene: Scene) -> str | None:
    """For stack.size, where self.size = 0 stands beside def size."""
    name = written.rpartition(".")[2]
    for owner in defined_in(parsed(scene.main_file)).values():
        for node in ast.walk(owner) if name in defined_in(owner) else ():
            if isinstance(node, ast.Attribute) and node.attr == name and isinstance(node.ctx, ast.Store):
                return f"self.{name} on line {node.lineno} hides the method {name}. Use another name there."
    return None
