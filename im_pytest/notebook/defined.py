"""Which names one run of a cell, or of a `with` block, has defined."""

import ast
import sys
from collections.abc import Iterable, Iterator, Mapping
from types import FunctionType
from typing import Any

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda, ast.comprehension)
_ABSENT = object()


def defined_by(statements: list[ast.stmt], before: Mapping[str, Any], after: Mapping[str, Any]) -> list[str]:
    """A name is new, has a new value, or was assigned the value it had. A `def` always makes a new one."""
    assigned = {name for statement in statements for name in _assigned(statement)}
    return [
        name
        for name, value in after.items()
        if name.isidentifier()
        and not name.startswith("__")
        and name.strip("_0123456789")  # IPython keeps results in _ and _12
        and (name in assigned or before.get(name, _ABSENT) is not value)
    ]


def _assigned(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
        module = sys.modules.get(node.module or "")
        yield from getattr(module, "__all__", [name for name in dir(module) if not name.startswith("_")])
    elif isinstance(node, ast.alias):
        yield node.asname or node.name.partition(".")[0]
    elif not isinstance(node, _SCOPES) and not (isinstance(node, ast.AnnAssign) and node.value is None):
        for child in ast.iter_child_nodes(node):
            yield from _assigned(child)


def written_in(notebook: dict[str, Any], names: Iterable[str]) -> list[str]:
    """Those of the names that are functions from one of its cells, as against imported ones."""
    functions = {name: notebook[name] for name in names if type(notebook.get(name)) is FunctionType}
    return [name for name, function in functions.items() if function.__globals__ is notebook]


def with_block(file: str, line: int) -> list[ast.stmt]:
    """The body of the `with` statement that starts on a line."""
    from im_pytest.explain.places import parsed

    blocks = [node for node in ast.walk(parsed(file)) if isinstance(node, ast.With)]
    return next((node.body for node in blocks if node.lineno <= line < node.body[0].lineno), [])
