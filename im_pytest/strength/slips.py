"""The slips that people and assistants really make. Each gives what might stand in place of a node."""

import ast
import copy
from collections.abc import Iterator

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
            for other in (round(number + 1, 10), round(number - 1, 10)):
                yield ast.Constant(other) if other >= 0 else ast.UnaryOp(ast.USub(), ast.Constant(-other))
        case ast.Call(ast.Name("range"), [*args]) if args and not any(
            isinstance(arg, ast.Starred) for arg in args
        ):
            stop = min(len(args) - 1, 1)
            if not isinstance(args[stop], ast.Constant):
                one_fewer = ast.BinOp(args[stop], ast.Sub(), ast.Constant(1))
                yield _like(node, args=[*args[:stop], one_fewer, *args[stop + 1 :]])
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


SLIPS = (_operators, _numbers, _calls, _parts, _statements)  # the likeliest first
