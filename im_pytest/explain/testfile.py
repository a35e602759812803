"""A test file, compiled so that it reports the calls it makes and the values it asserts on.

Only the test file is changed. The student's code runs as it is, at full speed.
"""

import ast
import re
import warnings
from functools import cached_property, lru_cache
from types import CodeType
from typing import Any, TypeGuard

from im_pytest.explain.vetting import vet_operands

RECORDER = "@recorder"  # a global that no test can name or clash with

Span = tuple[int, int | None, int, int | None]
FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef

_SPAN_FIELDS = ("lineno", "end_lineno", "col_offset", "end_col_offset")
_LEAVES = (ast.Constant, ast.pattern, ast.expr_context, ast.arg, ast.cmpop, ast.operator)
_LOAD = ast.Load()


def span(node: ast.expr | ast.stmt) -> Span:
    """Identifies a node, in the order of `code.co_positions()`."""
    return node.lineno, node.end_lineno, node.col_offset, node.end_col_offset


def first_line(function: FunctionNode) -> int:
    """The line that its code object gives as the first."""
    return min(part.lineno for part in [function, *function.decorator_list])


def is_assert_call(node: ast.AST) -> TypeGuard[ast.Call]:
    """self.assertEqual(...), assert_allclose(...) and their kind."""
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
            return name.startswith("assert")
    return False


class _Instrument(ast.NodeTransformer):
    """`assert f(x) == 1` becomes `assert saw(callee(f)(saw(x))) == 1`, each with its span."""

    def __init__(self) -> None:
        self.asserting = False
        self.items: set[ast.expr] = set()

    def ask(self, method: str, at: ast.expr | ast.stmt, *arguments: ast.expr) -> ast.expr:
        place = span(at)
        here: dict[str, Any] = dict(zip(_SPAN_FIELDS, place, strict=True))
        function = ast.Attribute(ast.Name(RECORDER, _LOAD, **here), method, _LOAD, **here)
        return ast.Call(function, [ast.Constant(place, **here), *arguments], [], **here)  # type: ignore[arg-type]

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, _LEAVES):
            return node
        changed = super().visit(node)
        if self.asserting and isinstance(node, ast.expr) and _has_value(node):
            return self.ask("saw_item" if node in self.items else "saw", node, node)
        return changed

    def visit_Assert(self, node: ast.Assert) -> list[ast.stmt]:
        node.test = self.visit_asserted(node.test)
        return self.then_passed(node)

    def visit_Expr(self, node: ast.Expr) -> ast.AST | list[ast.stmt]:
        if not is_assert_call(node.value):
            return self.generic_visit(node)
        node.value = self.visit_asserted(node.value)
        return self.then_passed(node)

    def visit_asserted(self, node: ast.expr) -> Any:
        self.asserting = True
        changed = self.visit(node)
        self.asserting = False
        return changed

    def then_passed(self, node: ast.stmt) -> list[ast.stmt]:
        return [node, ast.copy_location(ast.Expr(self.ask("passed", node)), node)]

    def visit_Call(self, node: ast.Call) -> ast.Call:
        callee, method = node.func, "callee"
        match node:
            case ast.Call(ast.Attribute(ast.Name("module"))):
                method = "member"
            case ast.Call(ast.Name("all"), [ast.ListComp() as items]):
                self.items.add(items.elt)
        # The function itself is not recorded: it is never the value in question.
        if not isinstance(callee, ast.Name | ast.Attribute):
            callee = self.visit(callee)
        elif method == "callee":
            self.generic_visit(callee)
        node.func = self.ask(method, node, callee)
        node.args = [self.visit(argument) for argument in node.args]
        node.keywords = [self.visit(keyword) for keyword in node.keywords]
        if isinstance(callee, ast.Attribute) and callee.attr.startswith("assert"):
            vet_operands(node)
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.Compare:
        self.generic_visit(node)
        vet_operands(node)
        return node

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.JoinedStr:
        """Python 3.11 gives the parts of an f-string no true positions."""
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AnnAssign:
        """Annotations are left as they were written, since they can be read back as text."""
        node.value = node.value and self.visit(node.value)
        return node

    def visit_FunctionDef(self, node: FunctionNode) -> FunctionNode:
        annotation, node.returns = node.returns, None
        self.generic_visit(node)
        node.returns = annotation
        return node

    visit_AsyncFunctionDef = visit_FunctionDef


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
        with warnings.catch_warnings(action="ignore"):  # about the test file's style, not the student's work
            return ast.parse(self.source, self.path)

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(re.findall(r"\w+", self.source.decode(errors="replace")))

    @cached_property
    def may_hold_values(self) -> bool:
        """Not for tests that watch objects being freed."""
        if not self.words.isdisjoint({"weakref", "gc", "getrefcount", "__del__"}):
            return False
        nodes = ast.walk(self.tree) if "del" in self.words else ()
        return not any(isinstance(node, ast.Name) and isinstance(node.ctx, ast.Del) for node in nodes)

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
        # Parsing is slow, so the tree is used up, unless some of its nodes have been handed out.
        spare = None if vars(self).keys() & {"functions", "expressions"} else vars(self).pop("tree", None)
        try:
            tree = _Instrument().visit(spare or ast.parse(self.source, self.path))
            return compile(tree, self.path, "exec", dont_inherit=True, optimize=0)
        except RecursionError:  # a sum of hundreds of terms: the tests still run, with plainer messages
            return compile(self.source, self.path, "exec", dont_inherit=True, optimize=0)

    @cached_property
    def functions(self) -> dict[int, FunctionNode]:
        """The functions and methods, by their first lines."""
        found = {}
        nodes: list[ast.AST] = [self.tree]
        while nodes:
            node = nodes.pop()
            if isinstance(node, FunctionNode):
                found[first_line(node)] = node
            nodes += [child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr)]
        return found


@lru_cache(maxsize=64)
def test_file(path: str, source: bytes) -> TestFile:
    """Cached by content: the waiting process fills this once for all the workers forked from it."""
    return TestFile(path, source)
