"""Why a name is not there, or is not what it should be."""

import ast
import builtins
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from functools import lru_cache

from im_pytest.explain.places import nodes_near, own_nodes, parsed, source_lines
from im_pytest.explain.scene import Scene
from im_pytest.explain.testfile import FunctionNode

Definition = FunctionNode | ast.ClassDef


def nearest(name: str, candidates: Iterable[str], cutoff: float = 0.8) -> str | None:
    def likeness(other: str) -> float:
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
    lines = {node.name: node.lineno for node in home.body if isinstance(node, Definition)}
    for part in own_nodes(home):
        is_variable = isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)
        if isinstance(part, ast.Name) and is_variable and (name.isupper() or part.id.lower() == name.lower()):
            lines.setdefault(part.id, part.lineno)
    # A name that the tests use for something else is no misspelling.
    unasked = [
        other
        for other in lines
        if not any(other in recorder.file.words for recorder in scene.recorders.values())
    ]
    if near := nearest(name, unasked):
        return f"You wrote {near} on line {lines[near]}: did you mean {name}?"
    for number, line in enumerate(source_lines(scene.main_file), 1):
        if line.lstrip().startswith("#") and line.lstrip("# \t").startswith(f"def {name}("):
            return f"Its def on line {number} has a # in front, so Python skips it."
    return None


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


def redefinition(name: str, scene: Scene, running: FunctionNode | None = None) -> str | None:
    return _redefinition(name, scene.main_file, parsed(scene.main_file), running)


@lru_cache(maxsize=8)
def _all_definitions(tree: ast.Module) -> list[tuple[ast.AST, Definition]]:
    return list(_definitions(tree))


@lru_cache(maxsize=64)
def _redefinition(name: str, file: str, tree: ast.Module, running: FunctionNode | None) -> str | None:
    found = [
        (outer, node)
        for outer, node in _all_definitions(tree)
        if node.name == name and not node.decorator_list
    ]
    home = next((outer for outer, node in found if node is running), tree)
    lines = [node.lineno for node in getattr(home, "body", []) if any(node is other for _, other in found)]
    if len(lines) > 1:
        times = "twice" if len(lines) == 2 else "more than once"
        return (
            f"{name} is defined {times}, on lines {', '.join(map(str, lines[:-1]))} and {lines[-1]}. "
            "Python keeps only the last."
        )
    line = assignment_line(name, file)
    if lines and home is tree and line and line > lines[0]:
        return (
            f"Line {line} gives the name {name} a new value, which replaces "
            f"the function on line {lines[0]}. Use another name there."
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


def hidden_builtin(name: str, file: str, at_line: int) -> str | None:
    if not hasattr(builtins, name):
        return None
    own = [node.lineno for node in parsed(file).body if isinstance(node, Definition) and node.name == name]
    line = assignment_line(name, file, at_line) or next(iter(own), None)
    return (
        f"Line {line} uses {name} as a name of your own, "
        f"which hides Python's built-in {name}(). Pick another name."
        if line
        else None
    )
