"""Weak spots that show without changing the code."""

import ast

from im_pytest.strength.changes import Function, parsed


def unreached(definition: ast.stmt, reached: set[int], prefix: str = "") -> list[str]:
    if isinstance(definition, ast.ClassDef):
        prefix = f"{prefix}{definition.name}."
        return [remark for member in definition.body for remark in unreached(member, reached, prefix)]
    if not isinstance(definition, Function):
        return []
    name = prefix + definition.name
    nodes = [node for part in definition.body for node in ast.walk(part) if isinstance(node, ast.stmt)]
    statements = list(filter(_does_something, nodes))
    missed = [node for node in statements if reached.isdisjoint(lines_of(node))]
    if not missed:
        return []
    if missed == statements:
        return [f"No test reaches {name}."]
    lines = sorted({node.lineno for node in missed})
    listed = ", ".join(map(str, lines[:12])) + (" and more" if len(lines) > 12 else "")
    return [f"No test reaches {'lines' if len(lines) > 1 else 'line'} {listed} of {name}."]


def lines_of(node: ast.stmt) -> range:
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)


def _does_something(node: ast.stmt) -> bool:
    is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    is_declaration = isinstance(node, ast.AnnAssign) and node.value is None
    return not (is_text or is_declaration or isinstance(node, ast.Global | ast.Nonlocal | ast.Pass))


def constant_asserts(label: str, source: str) -> list[str]:
    return [
        f"Line {node.lineno} of {label} asserts only constants, so it says nothing about the code."
        for node in ast.walk(parsed(source) or ast.Pass())
        if isinstance(node, ast.Assert)
        and not (isinstance(node.test, ast.Constant) and not node.test.value)  # assert False marks a dead end
        and not any(isinstance(part, ast.Name) for part in ast.walk(node.test))
    ]
