"""What the text of a function shows about how it can end."""

import ast
from collections.abc import Iterator

from im_pytest.explain.names import definition
from im_pytest.explain.places import own_nodes, parsed
from im_pytest.explain.scene import Scene
from im_pytest.explain.testfile import FunctionNode

_GIVES_NONE = {"sort", "reverse", "append", "extend", "insert", "remove", "clear", "update", "add", "shuffle"}
_OPERATIONS = ast.BinOp | ast.UnaryOp | ast.Compare
_LITERALS = ast.Constant | ast.List | ast.Tuple | ast.Dict | ast.ListComp | ast.JoinedStr


def is_none(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def _sources(name: ast.Name, nodes: list[ast.AST]) -> Iterator[ast.expr | None]:
    """What a variable is set to, or None where that is not plain to see."""
    seen = set()
    for node in nodes:
        for target, source in _assignments(node):
            if isinstance(target, ast.Name) and target.id == name.id:
                seen.add(target)
                yield source
    stores = [
        node
        for node in nodes
        if isinstance(node, ast.Name) and node.id == name.id and isinstance(node.ctx, ast.Store)
    ]
    if not seen or len(stores) > len(seen):
        yield None


def _assignments(node: ast.AST) -> list[tuple[ast.expr, ast.expr]]:
    a_number = ast.Constant(0)
    match node:
        case ast.Assign(targets, value):
            return [(target, value) for target in targets]
        case ast.AugAssign(counter) | ast.For(counter, ast.Call(ast.Name("range"))):
            return [(counter, a_number)]
        case ast.For(ast.Tuple([counter, *_]), ast.Call(ast.Name("enumerate"))):
            return [(counter, a_number)]
    return []


def why_none(node: ast.expr | None, nodes: list[ast.AST], scene: Scene) -> str | None:
    """For an expression that is known to be None. `nodes` are those of the function around it."""
    if isinstance(node, ast.Name):
        sources = list(_sources(node, nodes))
        suspects = [one for one in sources if isinstance(one, ast.Name) or not never_none(one, nodes)]
        node = suspects[-1] if suspects else None
    match node:
        case ast.Call(ast.Name("print")):
            return f"print() shows a value but gives None. On line {node.lineno}, use the value itself."
        case ast.Call(ast.Attribute(attr=name)) if name in _GIVES_NONE:
            own = (part for file in scene.code_files for part in ast.walk(parsed(file)))
            if not any(isinstance(part, FunctionNode) and part.name == name for part in own):
                return (
                    f"{name}() on line {node.lineno} changes a value where it is and gives None. "
                    "Call it on a line of its own, then use the value."
                )
        case ast.Call(ast.Name(name)) if _never_gives(definition(name, scene)):
            return (
                f"{name} has no return with a value after it, so its call on line {node.lineno} gives None."
            )
    return None


def _never_gives(function: ast.AST | None) -> bool:
    if not isinstance(function, ast.FunctionDef) or function.decorator_list:
        return False
    return not any(
        isinstance(node, ast.Yield | ast.YieldFrom) or (isinstance(node, ast.Return) and node.value)
        for node in own_nodes(function)
    )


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
    return isinstance(node, _OPERATIONS | _LITERALS) and not is_none(node)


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
