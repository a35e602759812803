"""What the text of a function shows about how it can end."""

import ast
from collections.abc import Iterator

from im_pytest.explain.places import own_nodes

_GIVES_NONE = {"sort", "reverse", "append", "extend", "insert", "remove", "clear", "update", "add", "shuffle"}


def is_none(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def _sources(name: ast.Name, nodes: list[ast.AST]) -> Iterator[ast.expr | None]:
    """What a variable is set to, or None where that is not plain to see."""
    seen = set()
    for node in nodes:
        targets = node.targets if isinstance(node, ast.Assign) else [getattr(node, "target", None)]
        if (
            isinstance(node, ast.For)
            and isinstance(node.target, ast.Tuple)
            and ast.unparse(node.iter).startswith("enumerate(")
        ):
            targets = [node.target.elts[0]]
        for target in targets:
            if isinstance(target, ast.Name) and target.id == name.id:
                seen.add(target)
                is_count = isinstance(node, ast.AugAssign) or (
                    isinstance(node, ast.For) and ast.unparse(node.iter).startswith(("range(", "enumerate("))
                )
                yield ast.Constant(0) if is_count else node.value if isinstance(node, ast.Assign) else None
    stores = [
        node
        for node in nodes
        if isinstance(node, ast.Name) and node.id == name.id and isinstance(node.ctx, ast.Store)
    ]
    if not seen or len(stores) > len(seen):
        yield None


def gives_none(node: ast.expr | None, nodes: list[ast.AST]) -> ast.Name | None:
    if isinstance(node, ast.Name):
        sources = sorted(filter(None, _sources(node, nodes)), key=lambda source: getattr(source, "lineno", 0))
        node = sources[-1] if sources else None
    match node:
        case ast.Call(ast.Attribute(attr=name)) if name in _GIVES_NONE:
            return ast.Name(name, lineno=node.lineno)
        case ast.Call(ast.Name("print")):
            return ast.Name("print", lineno=node.lineno)
    return None


def never_none(node: ast.expr | None, nodes: list[ast.AST]) -> bool:
    if isinstance(node, ast.Name):
        return all(
            not isinstance(source, ast.Name) and never_none(source, nodes) for source in _sources(node, nodes)
        )
    if isinstance(node, ast.Call):
        called = ast.unparse(node.func)
        return called in {"len", "int", "str", "list", "tuple", "sorted", "sum"} or called.endswith(
            (".index", ".join", ".count")
        )
    kinds = (
        ast.Constant
        | ast.BinOp
        | ast.UnaryOp
        | ast.Compare
        | ast.List
        | ast.Tuple
        | ast.Dict
        | ast.ListComp
        | ast.JoinedStr
    )
    return isinstance(node, kinds) and not is_none(node)


def can_end(block: list[ast.stmt]) -> bool:
    """Whether running these statements can get past the last."""
    for node in block:
        if isinstance(node, ast.Return | ast.Raise):
            return False
        if isinstance(node, ast.If) and not can_end(node.body) and not can_end(node.orelse):
            return False
        if isinstance(node, ast.With) and not can_end(node.body):
            return False
        if isinstance(node, ast.Try) and not any(
            map(can_end, [node.body + node.orelse, *(handler.body for handler in node.handlers)])
        ):
            return False
        if isinstance(node, ast.For | ast.While) and not any(
            isinstance(part, ast.Break) for part in own_nodes(node)
        ):
            is_endless = (
                isinstance(node, ast.While) and isinstance(node.test, ast.Constant) and node.test.value
            )
            if is_endless or not can_end(node.orelse):
                return False
    return True
