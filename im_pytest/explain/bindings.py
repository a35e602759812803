"""Where a name in a test gets its value."""

import ast
from collections.abc import Iterator

from im_pytest.explain.testfile import FunctionNode

Binding = tuple[ast.Name, ast.expr, tuple[int | str, ...]]


def bindings_in(home: ast.AST, name: str) -> Iterator[Binding]:
    """Each place that sets the name: the target, the expression, and the indexes or loop between them."""
    for node in ast.iter_child_nodes(home):
        if isinstance(node, FunctionNode | ast.ClassDef):
            continue
        if isinstance(node, ast.Assign):
            for target in node.targets:
                yield from _targets(target, node.value, (), name)
        elif isinstance(node, ast.AnnAssign | ast.NamedExpr) and node.value:
            yield from _targets(node.target, node.value, (), name)
        elif isinstance(node, ast.AugAssign):
            yield from _targets(node.target, ast.Constant(None), (), name)  # no longer any one call's value
        elif isinstance(node, ast.For | ast.comprehension):
            yield from _targets(node.target, node.iter, ("item",), name)
        yield from bindings_in(node, name)


def _targets(
    target: ast.expr, source: ast.expr, steps: tuple[int | str, ...], name: str
) -> Iterator[Binding]:
    if isinstance(target, ast.Name) and target.id == name:
        yield target, source, steps
    elif isinstance(target, ast.Tuple | ast.List) and not any(
        isinstance(part, ast.Starred) for part in target.elts
    ):
        for index, part in enumerate(target.elts):
            if not steps and isinstance(source, ast.Tuple) and len(source.elts) == len(target.elts):
                yield from _targets(part, source.elts[index], (), name)
            else:
                yield from _targets(part, source, (*steps, index), name)


def parameters(function: FunctionNode) -> list[str]:
    return [arg.arg for arg in (*function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs)]
