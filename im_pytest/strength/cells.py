"""A cell is not run again, so the tests would never meet a change in what it has worked out already."""

import ast
import re
from collections.abc import Iterator

from im_pytest.strength.changes import Function


def statements(tree: ast.AST) -> Iterator[ast.stmt]:
    """A cell's definitions and simple statements, which may stand inside a `with` block."""
    for node in ast.iter_child_nodes(tree):
        if isinstance(node, Function | ast.ClassDef | ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Expr):
            yield node
        else:
            yield from statements(node)


def spent(tree: ast.AST, tests: str) -> list[Function]:
    """The cell's decorators, and the functions behind the variables that its functions or `tests` read."""
    top = list(statements(tree))
    definitions = [node for node in top if isinstance(node, Function | ast.ClassDef)]
    steps = [node for node in top if node not in definitions and not ast.unparse(node).startswith("print(")]
    stored = {name.id for step in steps for name in _names(step) if isinstance(name.ctx, ast.Store)}
    read = {name.id for node in definitions for name in _names(node)} | set(re.findall(r"\.(\w+)", tests))
    waiting: list[ast.AST] = [step for step in steps if stored & read & {name.id for name in _names(step)}]
    waiting += [
        ast.Call(one, [], []) for node in ast.walk(tree) for one in getattr(node, "decorator_list", [])
    ]

    by_name: dict[str, list[Function]] = {}
    for definition in definitions:
        for node in definition.body if isinstance(definition, ast.ClassDef) else [definition]:
            if isinstance(node, Function):
                name = definition.name if node.name in ("__init__", "__post_init__") else node.name
                by_name.setdefault(name, []).append(node)
    found = []
    while waiting:
        for call in ast.walk(waiting.pop()):
            if isinstance(call, ast.Call):
                called = by_name.pop(ast.unparse(call.func).rpartition(".")[2], [])
                found += called
                waiting += called
    return found


def _names(tree: ast.AST) -> Iterator[ast.Name]:
    return (node for node in ast.walk(tree) if isinstance(node, ast.Name))
