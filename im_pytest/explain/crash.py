"""What advice on an exception has to go on."""

import ast
from typing import Any, NamedTuple

from im_pytest.explain.places import node_at, parsed
from im_pytest.explain.scene import Scene, Step
from im_pytest.explain.snapshots import Unknown, attributes

_SIZED = (list, tuple, str, dict)


class Crash(NamedTuple):
    error: BaseException
    said: str  # its message
    step: Step  # the student's innermost line
    scene: Scene

    @property
    def node(self) -> ast.AST | None:
        return node_at(self.step, parsed(self.step.file))

    def value(self, node: ast.AST | None) -> Any:
        """Of names, attributes and simple sums. Nothing that could run the student's code is worked out."""
        frame = self.step.frame
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return next(
                    (space[name] for space in (frame.f_locals, frame.f_globals) if name in space), Unknown
                )
            case ast.Attribute(owner, name):
                return attributes(self.value(owner)).get(name, Unknown)
            case ast.UnaryOp(ast.USub(), inner) if type(number := self.value(inner)) is int:
                return -number
            case ast.BinOp(left, ast.Add() | ast.Sub() as op, right):
                one, other = self.value(left), self.value(right)
                if type(one) is type(other) is int:
                    return one + other if isinstance(op, ast.Add) else one - other
            case ast.Subscript(owner, index) if type(items := self.value(owner)) in (list, tuple):
                at = self.value(index)
                return items[at] if type(at) is int and -len(items) <= at < len(items) else Unknown
            case ast.Call(ast.Name("len"), [inner]) if type(sized := self.value(inner)) in _SIZED:
                return len(sized)
        return Unknown
