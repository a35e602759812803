"""A test file, compiled so that it reports the calls it makes and the values it asserts on.

Only the test file is changed. The student's code runs as it is, at full speed.
"""

import ast
import re
from functools import cached_property, lru_cache
from types import CodeType
from typing import TypeGuard

RECORDER = "@recorder"  # a global that no test can name or clash with

Span = tuple[int, int | None, int, int | None]
FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef


def span(node: ast.expr | ast.stmt) -> Span:
    """Identifies a node, in the order of `code.co_positions()`."""
    return node.lineno, node.end_lineno, node.col_offset, node.end_col_offset


def is_assert_call(node: ast.AST) -> TypeGuard[ast.Call]:
    """self.assertEqual(...), assert_allclose(...) and their kind."""
    return isinstance(node, ast.Call) and getattr(node.func, "attr", getattr(node.func, "id", "")).startswith(
        "assert"
    )


class _Instrument(ast.NodeTransformer):
    """`assert f(x) == 1` becomes `assert saw(callee(f)(saw(x))) == 1`, each with its span."""

    def __init__(self) -> None:
        self.asserting = False
        self.items: set[ast.expr] = set()

    def ask(self, method: str, at: ast.expr | ast.stmt, *arguments: ast.expr) -> ast.expr:
        here = {"lineno": at.lineno, "col_offset": at.col_offset}
        here |= {"end_lineno": at.end_lineno or 0, "end_col_offset": at.end_col_offset or 0}
        function = ast.Attribute(ast.Name(RECORDER, ast.Load(), **here), method, ast.Load(), **here)
        return ast.Call(function, [ast.Constant(span(at), **here), *arguments], [], **here)  # type: ignore[arg-type]

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.Constant | ast.pattern | ast.expr_context | ast.arg):
            return node
        if isinstance(node, ast.JoinedStr):  # Python 3.11 gives the parts of an f-string no true positions
            return self.ask("saw", node, node) if self.asserting else node
        if isinstance(node, ast.Assert):
            self.asserting = True
            node.test = self.visit(node.test)  # type: ignore[assignment]
            self.asserting = False
            return [node, ast.copy_location(ast.Expr(self.ask("passed", node)), node)]  # type: ignore[return-value]
        if isinstance(node, ast.Expr) and is_assert_call(node.value):
            self.asserting = True
            self.generic_visit(node)
            self.asserting = False
            return [node, ast.copy_location(ast.Expr(self.ask("passed", node)), node)]  # type: ignore[return-value]
        if isinstance(node, ast.AnnAssign) and node.value:  # an annotation is left as it was written
            node.value = self.visit(node.value)  # type: ignore[assignment]
            return node
        is_member = False
        match node:
            case ast.Call(ast.Attribute(ast.Name("module"))):
                is_member = True
            case ast.Call(ast.Name("all"), [ast.ListComp() as items]) if self.asserting:
                self.items.add(items.elt)
        if isinstance(node, ast.Call):
            # The function itself is not recorded: it is never the value in question.
            callee, node.func = node.func, ast.Constant(None)
            self.generic_visit(node)
            visit = self.generic_visit if isinstance(callee, ast.Name | ast.Attribute) else self.visit
            node.func = self.ask("member" if is_member else "callee", node, visit(callee))  # type: ignore[arg-type]
        else:
            self.generic_visit(node)
        if self.asserting and isinstance(node, ast.expr) and _has_value(node):
            return self.ask("saw_item" if node in self.items else "saw", node, node)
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
    def words(self) -> frozenset[str]:
        return frozenset(re.findall(r"\w+", self.source.decode(errors="replace")))

    @cached_property
    def may_hold_values(self) -> bool:
        """Not for tests that watch objects being freed."""
        return self.words.isdisjoint({"weakref", "gc", "getrefcount", "__del__", "del"})

    @cached_property
    def expressions(self) -> dict[Span, ast.expr]:
        found: dict[Span, ast.expr] = {}
        for node in ast.walk(self.tree):
            if isinstance(node, ast.expr):
                found.setdefault(span(node), node)
        return found

    @staticmethod
    def span_of(node: ast.expr) -> Span:
        """A node that an explainer has made up matches nothing."""
        return span(node) if hasattr(node, "col_offset") else (0, 0, 0, 0)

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
