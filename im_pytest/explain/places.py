"""Points at a line of someone's code."""

from __future__ import annotations

import ast
import linecache
import warnings
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from types import ModuleType
from typing import TYPE_CHECKING

from im_pytest.explain.testfile import Span, span
from im_pytest.report import Excerpt, Failure

if TYPE_CHECKING:
    from im_pytest.explain.scene import Scene, Step

LINE_WIDTH = 140
SHOWN_VARIABLES = 6


def source_lines(file: str) -> list[str]:
    linecache.checkcache(file)
    if lines := linecache.getlines(file):
        return lines
    try:  # Python runs a file whose comments are not UTF-8, but linecache does not read it
        with open(file, encoding="utf-8-sig", errors="replace") as stream:
            return stream.readlines()
    except OSError:
        return []


def parsed(file: str) -> ast.Module:
    return _parse("".join(source_lines(file)))


@lru_cache(maxsize=8)
def _parse(source: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return ast.Module([], [])


@lru_cache(maxsize=64)
def nodes_near(tree: ast.AST, line: int) -> list[ast.AST]:
    """All of the top-level statements on a line, so that a failure costs the same in a file of any length."""
    if not isinstance(tree, ast.Module):
        return list(ast.walk(tree))
    near = [node for node in tree.body if (node.end_lineno or 0) >= line]
    near = [node for index, node in enumerate(near) if index == 0 or node.lineno <= line]
    return [part for node in near for part in ast.walk(node)]


def own_nodes(home: ast.AST) -> Iterator[ast.AST]:
    """Everything in a function or module, short of the functions and classes inside it."""
    for node in ast.iter_child_nodes(home):
        yield node
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Lambda):
            yield from own_nodes(node)


def position(step: Step) -> Span | None:
    """The stretch of source that was being run."""
    found = next(islice(step.frame.f_code.co_positions(), max(step.instruction, 0) // 2, None), None)
    if found is None or found[0] is None or found[2] is None:
        return None
    return found[0], found[1], found[2], found[3]


def excerpt(text: str, start: int = 0, end: int = 0) -> Excerpt:
    """One line, without its indentation, cut to a readable length around the marked part."""
    text = text.rstrip()
    skip = len(text) - len(text.lstrip())
    if end > start and start < skip:  # the mark is on something that only looks like a space
        skip = start
    if start - skip > LINE_WIDTH - 30:
        skip = start - 30
    kept = text[skip : skip + LINE_WIDTH].replace("\t", " ")
    start, end = (min(max(edge - skip, 0), len(kept) + 1) for edge in (start, end))
    return Excerpt(kept + ("…" if len(text) > skip + LINE_WIDTH else ""), start, end)


def place_at(failure: Failure, file: str, line: int, label: str, stretch: Span | None = None) -> None:
    failure.file, failure.line = label, line
    lines = source_lines(file)
    if not 0 < line <= len(lines):
        return
    text, start, end = lines[line - 1], 0, 0
    if stretch and stretch[0] == stretch[1] == line:
        # Columns are counted in UTF-8 bytes.
        start, end = (len(text.encode()[:column].decode(errors="ignore")) for column in stretch[2:])
        if text[start:end] == text.strip():
            start = end = 0
    failure.source = excerpt(text, start, end)


def point_at(failure: Failure, step: Step, scene: Scene, mark: bool = True) -> None:
    place_at(failure, step.file, step.line, scene.label(step.file), position(step) if mark else None)


def enclosing_loop(file: str, line: int) -> int | None:
    """The first line of the innermost `while` around a line, or failing that of the outermost `for`."""
    loops = [
        node
        for node in nodes_near(parsed(file), line)
        if isinstance(node, ast.While | ast.For) and node.lineno <= line <= (node.end_lineno or 0)
    ]
    whiles = [loop.lineno for loop in loops if isinstance(loop, ast.While)]
    return max(whiles) if whiles else min((loop.lineno for loop in loops), default=None)


def node_at(step: Step, tree: ast.AST) -> ast.expr | ast.stmt | None:
    """The expression or statement that was being run."""
    stretch = position(step)
    if stretch is None:
        return None
    nodes = [node for node in nodes_near(tree, stretch[0]) if isinstance(node, ast.expr | ast.stmt)][::-1]
    exact = [node for node in nodes if span(node) == stretch]
    # For a method call over several lines, Python gives a later start than the syntax tree does.
    dotted = [
        node for node in nodes if isinstance(node, ast.Attribute | ast.Call) and node.lineno < stretch[0]
    ]
    return next(iter(exact or [node for node in dotted if span(node)[1::2] == stretch[1::2]]), None)


def parent_of(child: ast.AST | None, file: str) -> ast.AST | None:
    near = nodes_near(parsed(file), getattr(child, "lineno", 0))
    return next((node for node in near if child in [*ast.iter_child_nodes(node)]), None)


def variables_at(step: Step) -> dict[str, str]:
    """The values of the variables that a line reads, from left to right."""
    from im_pytest.explain.snapshots import attributes
    from im_pytest.explain.values import show

    frame, found = step.frame, {}
    running = node_at(step, parsed(step.file))
    last_line = (running.end_lineno or 0) if isinstance(running, ast.expr) else step.line
    nodes = [
        node
        for node in nodes_near(parsed(step.file), step.line)
        if isinstance(node, ast.Name | ast.Attribute) and step.line <= node.lineno <= last_line
    ]
    updated = {
        node.target for node in nodes_near(parsed(step.file), step.line) if isinstance(node, ast.AugAssign)
    }
    nodes = [node for node in nodes if not isinstance(node.ctx, ast.Store) or node in updated]
    known = {name: value for name, value in frame.f_globals.items() if name not in frame.f_code.co_varnames}
    known.update(frame.f_locals)
    if frame.f_code.co_name.endswith(("comp>", "<genexpr>", "<lambda>")):  # comprehensions: before 3.12
        known = {**(frame.f_back.f_locals if frame.f_back else {}), **known}
    else:  # since then, a comprehension's variables are gone, and what has their names is something else
        for name in _comprehension_variables(step):
            known.pop(name, None)
    for node in sorted(nodes, key=lambda node: (node.lineno, node.col_offset)):
        name, space = ast.unparse(node), known
        if isinstance(node, ast.Attribute):
            space = attributes(known.get("self")) if name == f"self.{node.attr}" else {}
        key = name.removeprefix("self.")
        if key not in space or name == "self" or type(space[key]) is ModuleType:
            continue
        if not callable(space[key]) or key in frame.f_code.co_varnames:
            found[name] = space[key]
    return {name: show(value, 60) for name, value in islice(found.items(), SHOWN_VARIABLES)}


def _comprehension_variables(step: Step) -> Iterator[str]:
    for node in nodes_near(parsed(step.file), step.line):
        if isinstance(node, ast.comprehension) and node.target.lineno == step.line:
            yield from (part.id for part in ast.walk(node.target) if isinstance(part, ast.Name))
