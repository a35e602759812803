"""Splices slips into the source, so that every line keeps its number."""

import ast
import copy
import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from im_pytest.strength.slips import SLIPS

Function = ast.FunctionDef | ast.AsyncFunctionDef

LONGEST_QUOTE = 80


class Change(NamedTuple):
    file: str
    function: str  # the function or class that it is in
    line: int
    before: str
    after: str  # empty if the statement is left out
    source: str  # the whole file, changed


def parsed(source: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except SyntaxError:
        return None


def changes_in(file: str, source: str, definition: ast.stmt) -> Iterator[Change]:
    """In one function, class or constant. The likeliest slips come first."""
    name = definition.name if isinstance(definition, Function | ast.ClassDef) else ""
    parents = {child: node for node in _walk(definition) for child in ast.iter_child_nodes(node)}
    seen = set()
    nodes = [node for node in _walk(definition) if isinstance(node, ast.expr | ast.stmt)]
    edits = [(node, new) for slip in SLIPS for node in nodes for new in slip(node)]
    # A branch that is missing, or that is always taken.
    edits += [
        (node.test, ast.Constant(truth))
        for node in nodes
        if isinstance(node, ast.If)
        for truth in (False, True)
    ]
    for node, replacement in edits:
        change = _change(node, replacement, parents, Change(file, name, node.lineno, "", "", source))
        if change.before != change.after and change.source not in seen:
            seen.add(change.source)
            yield change
    for node in nodes:
        if isinstance(node, Function):
            yield from _early_return(file, source, node, name)


def emptied(source: str, function: Function) -> str:
    """The source with one function doing nothing."""
    first = function.body[0]
    start = min(part.lineno for part in [first, *getattr(first, "decorator_list", [])])
    last = function.body[-1]
    return _spliced(source, (start, first.col_offset, last.end_lineno or 0, last.end_col_offset or 0), "pass")


def _walk(node: ast.AST) -> Iterator[ast.AST]:
    """All but what tests are not expected to pin down: messages, annotations and decorators."""
    yield node
    if not isinstance(node, ast.Raise | ast.Assert | ast.arg | ast.pattern):
        left_out = [
            getattr(node, "returns", None),
            getattr(node, "annotation", None),
            *getattr(node, "decorator_list", []),
        ]
        for child in ast.iter_child_nodes(node):
            if child not in left_out:
                yield from _walk(child)


def _change(
    node: ast.expr | ast.stmt, replacement: ast.AST, parents: dict[ast.AST, ast.AST], blank: Change
) -> Change:
    outer: ast.AST | None = node
    while outer and (outer := parents.get(outer)):
        if isinstance(outer, ast.JoinedStr):  # before Python 3.12, its parts have no true place
            node, replacement = outer, copy.deepcopy(outer, {id(node): replacement})
    text = ast.unparse(replacement)
    stretch = (node.lineno, node.col_offset, node.end_lineno or 0, node.end_col_offset or 0)
    spare_lines = "\n" * (stretch[2] - stretch[0])
    source = _spliced(blank.source, stretch, f"({text}{spare_lines})" if isinstance(node, ast.expr) else text)
    quoted = _in_context(node, parents)
    changed = copy.deepcopy(quoted, {id(node): replacement})  # the memo swaps the one node
    after = "" if isinstance(replacement, ast.Pass) else ast.unparse(changed)
    return blank._replace(before=ast.unparse(quoted), after=after, source=source)


def _in_context(node: ast.AST, parents: dict[ast.AST, ast.AST]) -> ast.AST:
    """A bare number says little, so it is quoted with what stands around it."""
    while isinstance(node, ast.Constant | ast.Slice | ast.keyword | ast.UnaryOp):
        parent = parents[node]
        if isinstance(parent, Function) or len(list(ast.iter_child_nodes(parent))) > LONGEST_QUOTE:
            break
        text = ast.unparse(parent)
        if "\n" in text or len(text) > LONGEST_QUOTE:
            break
        node = parent
    return node


def _spliced(source: str, stretch: tuple[int, int, int, int], text: str) -> str:
    first, start, last, end = stretch
    lines = source.encode().splitlines(keepends=True)  # columns count UTF-8 bytes
    head, tail = lines[first - 1][:start], lines[last - 1][end:].rstrip(b"\r\n")
    lost_lines = last - first - text.count("\n")
    middle = head + text.encode() + tail + b"\n" * (1 + lost_lines)
    return b"".join([*lines[: first - 1], middle, *lines[last:]]).decode()


def _early_return(file: str, source: str, function: Function, name: str) -> Iterator[Change]:
    """The final return indented into the loop above it."""
    match function.body:
        case [
            *_,
            ast.For(body=[*_, inner], orelse=[]) | ast.While(body=[*_, inner], orelse=[]) as loop,
            ast.Return() as last,
        ]:
            if inner.lineno > loop.lineno:
                indent = re.findall(r"^\s*", source.encode().splitlines()[inner.lineno - 1].decode())[0]
                stretch = (last.lineno, 0, last.end_lineno or 0, last.end_col_offset or 0)
                said = ast.unparse(last)
                before, after = f"{said} (after the loop)", f"{said} (inside the loop)"
                yield Change(file, name, last.lineno, before, after, _spliced(source, stretch, indent + said))
