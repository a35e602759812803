"""The slips that people and assistants really make, spliced into the source so that its lines stay."""

import ast
import copy
import re
from collections.abc import Iterator
from typing import NamedTuple

Function = ast.FunctionDef | ast.AsyncFunctionDef

_OPERATORS: dict[type, tuple[type, ...]] = {
    ast.Lt: (ast.LtE, ast.Gt),
    ast.LtE: (ast.Lt, ast.Eq),
    ast.Gt: (ast.GtE, ast.Lt),
    ast.GtE: (ast.Gt, ast.Eq),
    ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq,),
    ast.In: (ast.NotIn,),
    ast.NotIn: (ast.In,),
    ast.Is: (ast.IsNot,),
    ast.IsNot: (ast.Is,),
    ast.Add: (ast.Sub,),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.Add,),
    ast.Div: (ast.FloorDiv, ast.Mult),
    ast.FloorDiv: (ast.Div,),
    ast.Mod: (ast.FloorDiv,),
    ast.Pow: (ast.Mult,),
    ast.And: (ast.Or,),
    ast.Or: (ast.And,),
}
_EASILY_FORGOTTEN = {
    "upper",
    "lower",
    "casefold",
    "strip",
    "rstrip",
    "lstrip",
    "title",
    "capitalize",
    "replace",
    "copy",
}
_WRAPPERS = {"abs", "round", "sorted", "reversed", "set", "list", "int", "float"}
_MIXED_UP = {"min": "max", "any": "all", "startswith": "endswith", "find": "rfind", "floor": "ceil"}
_MIXED_UP |= {other: one for one, other in _MIXED_UP.items()}


class Change(NamedTuple):
    file: str
    function: str  # the function or class that it is in
    line: int
    before: str
    after: str  # empty if the statement is left out
    source: str  # the whole file, changed


def changes_in(file: str, source: str, definition: ast.stmt) -> Iterator[Change]:
    """In one function, class or constant. The likeliest slips come first."""
    name = definition.name if isinstance(definition, Function | ast.ClassDef) else ""
    parents = {child: node for node in _walk(definition) for child in ast.iter_child_nodes(node)}
    seen = set()
    nodes = [node for node in _walk(definition) if isinstance(node, ast.expr | ast.stmt)]
    edits = [
        (node, new)
        for changer in (_operators, _numbers, _calls, _parts, _statements)
        for node in nodes
        for new in changer(node)
    ]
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
    if not isinstance(node, ast.Raise | ast.Assert | ast.JoinedStr | ast.arg | ast.pattern):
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
    text = ast.unparse(replacement)
    stretch = (node.lineno, node.col_offset, node.end_lineno or 0, node.end_col_offset or 0)
    spare_lines = "\n" * (stretch[2] - stretch[0])
    source = _spliced(blank.source, stretch, f"({text}{spare_lines})" if isinstance(node, ast.expr) else text)
    # A bare number says little, so it is quoted with what stands around it.
    around: ast.AST = node
    while isinstance(around, ast.Constant | ast.Slice | ast.keyword | ast.UnaryOp) and not isinstance(
        parents[around], ast.arguments | Function
    ):
        if "\n" in ast.unparse(parents[around]):
            break
        around = parents[around]
    after = "" if isinstance(replacement, ast.Pass) else ast.unparse(_with(around, node, replacement))
    return blank._replace(before=ast.unparse(around), after=after, source=source)


def _with(tree: ast.AST, old: ast.AST, new: ast.AST) -> ast.AST:
    return copy.deepcopy(tree, {id(old): new})


def _spliced(source: str, stretch: tuple[int, int, int, int], text: str) -> str:
    first, start, last, end = stretch
    lines = source.encode().splitlines(keepends=True)  # columns count UTF-8 bytes
    gap = "\n" * (last - first - text.count("\n"))
    tail = lines[last - 1][end:]
    middle = (
        lines[first - 1][:start]
        + text.encode()
        + tail
        + (b"" if tail.endswith(b"\n") else b"\n")
        + gap.encode()
    )
    return b"".join([*lines[: first - 1], middle, *lines[last:]]).decode()


def _like(node: ast.AST, **fields: object) -> ast.AST:
    twin = copy.copy(node)
    vars(twin).update(fields)
    return twin


def _operators(node: ast.AST) -> Iterator[ast.AST]:
    if isinstance(node, ast.Compare):
        for index, op in enumerate(node.ops):
            for other in _OPERATORS[type(op)]:
                yield _like(node, ops=[*node.ops[:index], other(), *node.ops[index + 1 :]])
    elif isinstance(node, ast.BinOp | ast.BoolOp | ast.AugAssign):
        yield from (_like(node, op=other()) for other in _OPERATORS.get(type(node.op), ()))


def _numbers(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.Constant(bool(truth)):
            yield ast.Constant(not truth)
        case ast.Constant(int(number) | float(number)):
            for other in (number + 1, number - 1):
                yield ast.Constant(other) if other >= 0 else ast.UnaryOp(ast.USub(), ast.Constant(-other))
        case ast.Call(ast.Name("range"), [*args]) if args and not any(
            isinstance(arg, ast.Starred) for arg in args
        ):
            stop = min(len(args) - 1, 1)
            if not isinstance(args[stop], ast.Constant):
                yield _like(
                    node,
                    args=[*args[:stop], ast.BinOp(args[stop], ast.Sub(), ast.Constant(1)), *args[stop + 1 :]],
                )
            if len(args) == 1:
                yield _like(node, args=[ast.Constant(1), *args])


def _calls(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.Call(ast.Attribute(owner, name)) if name in _EASILY_FORGOTTEN:
            yield owner
        case ast.Call(ast.Name(name), [first, *_]) if name in _WRAPPERS and not isinstance(
            first, ast.GeneratorExp | ast.Starred
        ):
            yield first
        case ast.Call(ast.Name(name)) if name in _MIXED_UP:
            yield _like(node, func=ast.Name(_MIXED_UP[name]))
        case ast.Call(ast.Attribute(owner, name)) if name in _MIXED_UP:
            yield _like(node, func=ast.Attribute(owner, _MIXED_UP[name]))


def _parts(node: ast.AST) -> Iterator[ast.AST]:
    """One condition, choice or filter too few."""
    match node:
        case ast.BoolOp(values=parts):
            for index in range(len(parts)):
                rest = [*parts[:index], *parts[index + 1 :]]
                yield rest[0] if len(rest) == 1 else _like(node, values=rest)
        case ast.UnaryOp(ast.Not(), inner):
            yield inner
        case ast.IfExp(_, one, other):
            yield from (one, other)
        case ast.List(items) | ast.Tuple(items) | ast.Set(items) if 1 < len(items) <= 6:
            if all(isinstance(item, ast.Constant) for item in items):
                yield from (_like(node, elts=[item for item in items if item is not lost]) for lost in items)
        case (
            ast.ListComp(generators=[loop]) | ast.SetComp(generators=[loop]) | ast.DictComp(generators=[loop])
        ) if loop.ifs:
            yield _like(node, generators=[_like(loop, ifs=[])])


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.Break():
            yield ast.Continue()
        case ast.Continue():
            yield ast.Break()
        case ast.AugAssign(target, _, value):
            yield ast.Assign([target], value, lineno=0)
        case ast.Expr(ast.Call()) | ast.Raise() | ast.Assign([ast.Subscript() | ast.Attribute()]):
            yield ast.Pass()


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
                yield Change(
                    file,
                    name,
                    last.lineno,
                    f"{said} (after the loop)",
                    f"{said} (inside the loop)",
                    _spliced(source, stretch, indent + said),
                )
