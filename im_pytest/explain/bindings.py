"""Where a name in a test gets its value."""

import ast
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from im_pytest.explain.testfile import FunctionNode

COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
EACH = "each"  # the step from what a loop goes through to its variable

_OPAQUE = ast.Constant(None)  # the source of a value that is no one expression's

Steps = tuple[int | str, ...]


class Binding(NamedTuple):
    """One place that sets a name."""

    source: ast.expr
    steps: Steps  # the indexes or the loop between the source and the name
    around: tuple[ast.AST, ...]  # what it is written in, from the outside in

    @property
    def statement(self) -> ast.stmt:
        return next(node for node in reversed(self.around) if isinstance(node, ast.stmt))

    def may_be_old_at(self, name: ast.Name) -> bool:
        """Whether it is under an `if` in a loop, so that the last round may have passed it by."""
        in_loop = False
        for node in self.around[:-1]:
            if in_loop and isinstance(node, ast.If | ast.Try) and not contains(node, name):
                return True
            in_loop = in_loop or isinstance(node, ast.For | ast.While)
        return False


def contains(home: Any, name: ast.Name) -> bool:
    if home is _OPAQUE:
        return False
    start, end = (home.lineno, home.col_offset), (home.end_lineno, home.end_col_offset)
    return start <= (name.lineno, name.col_offset) < end


def bindings_of(name: ast.Name, home: ast.AST) -> list[Binding]:
    """Each place in a function or a file that sets the variable, from the top down."""
    found, own = [], []
    for binding in _all_bindings(home, name.id):
        if not isinstance(binding.around[-1], ast.comprehension):
            found.append(binding)
        elif contains(binding.around[-2], name):
            own.append(binding)
    return own[-1:] or found


def bindings_before(name: ast.Name, home: ast.AST) -> list[Binding]:
    """Those that come before this use of the name, the nearest first."""
    found = []
    for binding in bindings_of(name, home):
        start = binding.statement.lineno, binding.statement.col_offset
        is_above = isinstance(home, ast.Module) or start <= (name.lineno, name.col_offset)
        # In result = result.strip(), the name on the right is an earlier one.
        if is_above and not contains(binding.source, name):
            found.append(binding)
    return found[::-1]


@lru_cache(maxsize=256)
def _all_bindings(home: ast.AST, name: str) -> list[Binding]:
    return list(_bindings(home, name, ()))


def _bindings(home: ast.AST, name: str, outer: tuple[ast.AST, ...]) -> Iterator[Binding]:
    for node in ast.iter_child_nodes(home):
        if isinstance(node, FunctionNode | ast.ClassDef | ast.Constant):
            continue
        around = (*outer, node)
        for target, source, steps in _assignments(node):
            for part, further in _unpack(target, source, steps, name):
                yield Binding(part, further, around)
        yield from _bindings(node, name, around)


def _assignments(node: ast.AST) -> list[tuple[ast.expr, ast.expr, Steps]]:
    match node:
        case ast.Assign(targets, value):
            return [(target, value, ()) for target in targets]
        case ast.AnnAssign(target, value=ast.expr() as value) | ast.NamedExpr(target, value):
            return [(target, value, ())]
        case ast.For(each, items) | ast.AsyncFor(each, items) | ast.comprehension(each, items):
            return [(each, items, (EACH,))]
        case ast.AugAssign(changed) | ast.withitem(optional_vars=ast.expr() as changed):
            return [(changed, _OPAQUE, ())]
        case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)):
            return [(ast.Name(name), _OPAQUE, ())]
    return []


def _unpack(target: ast.expr, source: ast.expr, steps: Steps, name: str) -> Iterator[tuple[ast.expr, Steps]]:
    if isinstance(target, ast.Name) and target.id == name:
        yield source, steps
    elif isinstance(target, ast.Tuple | ast.List):
        for index, part in enumerate(target.elts):
            if isinstance(part, ast.Starred):
                source = _OPAQUE  # from here on, the index is not known
                yield from _unpack(part.value, source, (), name)
            elif not steps and isinstance(source, ast.Tuple) and len(source.elts) == len(target.elts):
                yield from _unpack(part, source.elts[index], (), name)
            else:
                yield from _unpack(part, source, (*steps, index), name)


def parameters(function: FunctionNode) -> list[str]:
    return [arg.arg for arg in (*function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs)]
