"""Catches a result that passes `==` only because it says that it equals everything."""

import ast
from contextlib import suppress
from itertools import islice
from typing import Any

VET = "@vet"  # the global through which a compiled test file reaches `Vet.look_at`

_CONTAINERS = (list, tuple, set, frozenset, dict)
_LOOKED_AT = 100  # items of one value
_FAR_APART: tuple[tuple[object, object], ...] = (
    (-(10**30), 10**30),
    ("", "\0?"),
    ([], [None]),
    ((), (None,)),
    ({}, {None: None}),
    (object(), object()),
)


def vet_operands(node: ast.Compare | ast.Call) -> None:
    """Have what a comparison or an assert method compares shown to the Vet first."""
    if isinstance(node, ast.Call):
        node.args = [*map(_vetted, node.args)]
    elif any(isinstance(op, ast.Eq | ast.NotEq | ast.In | ast.NotIn) for op in node.ops):
        node.left, *node.comparators = map(_vetted, [node.left, *node.comparators])


def _vetted(node: ast.expr) -> ast.expr:
    if isinstance(node, ast.Constant | ast.Starred):
        return node
    return ast.copy_location(ast.Call(ast.copy_location(ast.Name(VET, ast.Load()), node), [node], []), node)


def with_vetting(tree: ast.Module) -> ast.Module:
    """For a test file that pytest has rewritten. One that records its values does this as it goes."""
    for node in list(ast.walk(tree)):
        match node:
            case ast.Compare():
                vet_operands(node)
            case ast.Call(ast.Attribute(attr=name)) if name.startswith("assert"):
                vet_operands(node)
    return tree


class Vet:
    """Collects the student's objects that a test compares. They are questioned only after it has passed."""

    def __init__(self, modules: set[str]) -> None:
        self.modules = modules  # whose classes are the student's
        self.tests_use_any = False
        self.suspects: dict[int, Any] = {}

    def look_at(self, value: Any) -> Any:
        if type(value) in (int, str, bool, float):
            return value
        waiting, room = [value], _LOOKED_AT
        while waiting and len(self.suspects) < _LOOKED_AT:
            item = waiting.pop()
            kind = type(item)
            if kind.__module__ != "builtins" and self._may_cheat(kind):
                self.suspects[id(item)] = item
            elif kind in _CONTAINERS and room > 0:
                waiting += islice(item.values() if kind is dict else item, min(room, 10))
                room -= 10
        return value

    def _may_cheat(self, kind: type) -> bool:
        owner = next(base for base in kind.__mro__ if "__eq__" in vars(base))
        is_any = (owner.__module__, owner.__name__) == ("unittest.mock", "_ANY")
        return owner.__module__ in self.modules or (is_any and not self.tests_use_any)

    def equals_everything(self) -> str | None:
        """The name of such an object's class."""
        suspects, self.suspects = self.suspects, {}
        for suspect in suspects.values():
            for pair in _FAR_APART:
                with suppress(Exception):
                    if all((suspect == other) is True for other in pair):
                        return type(suspect).__name__
        return None
