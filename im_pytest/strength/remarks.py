"""Weak spots that show without changing the code."""

import ast

from im_pytest.strength.changes import Function


def unreached(definition: ast.stmt, reached: set[int]) -> list[str]:
    if isinstance(definition, Function):
        functions = [(definition.name, definition)]
    else:
        members = definition.body if isinstance(definition, ast.ClassDef) else []
        functions = [
            (f"{getattr(definition, 'name', '')}.{one.name}", one)
            for one in members
            if isinstance(one, Function)
        ]
    remarks = []
    for name, function in functions:
        statements = [node for part in function.body for node in ast.walk(part) if _does_something(node)]
        missed = sorted(
            {
                node.lineno
                for node in statements
                if isinstance(node, ast.stmt)
                and reached.isdisjoint(range(node.lineno, (node.end_lineno or 0) + 1))
            }
        )
        if statements and len(missed) == len({getattr(node, "lineno", 0) for node in statements}):
            remarks.append(f"No test reaches {name}.")
        elif missed:
            remarks.append(
                f"No test reaches line{'s' * (len(missed) > 1)} {', '.join(map(str, missed[:12]))} of {name}."
            )
    return remarks


def _does_something(node: ast.AST) -> bool:
    is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return (
        isinstance(node, ast.stmt)
        and not is_text
        and not isinstance(node, ast.Global | ast.Nonlocal | ast.Pass)
    )


def constant_asserts(label: str, source: str) -> list[str]:
    return [
        f"Line {node.lineno} of {label} asserts only constants, so it says nothing about the code."
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Assert)
        and not (isinstance(node.test, ast.Constant) and not node.test.value)  # assert False marks a dead end
        and not any(isinstance(part, ast.Name) for part in ast.walk(node.test))
    ]
