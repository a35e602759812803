"""A test file, compiled so that it reports the calls it makes and the values it asserts on.

Only the test file is changed. The student's code runs as it is, at full speed.
"""

import ast
from functools import cached_property, lru_cache
from types import CodeType

RECORDER = "@recorder"  # a global that no test can name or clash with

Span = tuple[int, int | None, int, int | None]
FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef


def span(node: ast.expr | ast.stmt) -> Span:
    """Identifies a node, in the order of `code.co_positions()`."""
    return node.lineno, node.end_lineno, node.col_offset, node.end_col_offset


def is_unittest_assert(node: ast.AST) -> bool:
    return (
        isinstance(node, ast.Call)
        and isinstance(node.func, ast.Attribute)
        and node.func.attr.startswith("assert")
    )


class _Instrument(ast.NodeTransformer):
    """`assert f(x) == 1` becomes `assert saw(callee(f)(saw(x))) == 1`, each with its span."""

    def __init__(self) -> None:
        self.asserting = False

    def ask(self, method: str, at: ast.expr | ast.stmt, *arguments: ast.expr) -> ast.expr:
        here = {"lineno": at.lineno, "col_offset": at.col_offset}
        here |= {"end_lineno": at.end_lineno or 0, "end_col_offset": at.end_col_offset or 0}
        function = ast.Attribute(ast.Name(RECORDER, ast.Load(), **here), method, ast.Load(), **here)
        return ast.Call(function, [ast.Constant(span(at), **here), *arguments], [], **here)  # type: ignore[arg-type]

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.Constant | ast.JoinedStr | ast.pattern | ast.expr_context | ast.arg):
            return node
        if isinstance(node, ast.Assert):
            self.asserting = True
            node.test = self.visit(node.test)  # type: ignore[assignment]
            self.asserting = False
            return [node, ast.copy_location(ast.Expr(self.ask("passed", node)), node)]  # type: ignore[return-value]
        if isinstance(node, ast.Expr) and is_unittest_assert(node.value):
            self.asserting = True
            self.generic_visit(node)
            self.asserting = False
            return [node, ast.copy_location(ast.Expr(self.ask("passed", node)), node)]  # type: ignore[return-value]
        if isinstance(node, ast.AnnAssign) and node.value:  # an annotation is left as it was written
            node.value = self.visit(node.value)  # type: ignore[assignment]
            return node
        self.generic_visit(node)
        if isinstance(node, ast.Call):
            node.func = self.ask("callee", node, node.func)
        if self.asserting and isinstance(node, ast.expr) and _has_value(node):
            return self.ask("saw", node, node)
        return node


def _has_value(node: ast.expr) -> bool:
    if isinstance(node, ast.Starred | ast.Slice) or isinstance(getattr(node, "ctx", None), ast.Store):
        return False
    return not (isinstance(node, ast.Tuple) and any(isinstance(item, ast.Slice) for item in node.elts))


class TestFile:
    """What can be known of a test file without running it."""

    __test__ = False

    def __init__(self, path: str, source: bytes) -> None:
        self.path = path
        self.source = source

    @cached_property
    def tree(self) -> ast.Module:
        return ast.parse(self.source, self.path)

    @cached_property
    def recording(self) -> CodeType:
        tree = _Instrument().visit(ast.parse(self.source, self.path))
        assert isinstance(tree, ast.Module)
        return compile(tree, self.path, "exec", dont_inherit=True, optimize=0)

    @cached_property
    def functions(self) -> dict[int, FunctionNode]:
        """The functions and methods, by the line that their code objects give as the first."""
        found = {}
        nodes: list[ast.AST] = [self.tree]
        while nodes:
            node = nodes.pop()
            if isinstance(node, FunctionNode):
                found[min(part.lineno for part in [node, *node.decorator_list])] = node
            nodes += [child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr)]
        return found


@lru_cache(maxsize=64)
def test_file(path: str, source: bytes) -> TestFile:
    """Cached by content: the waiting process fills this once for all the workers forked from it."""
    return TestFile(path, source)
