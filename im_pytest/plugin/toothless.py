"""Finds the lines that keep a test from ever failing."""

import ast
from collections.abc import Iterator
from itertools import pairwise

from im_pytest.explain.testfile import FunctionNode as Function
from im_pytest.explain.testfile import TestFile, first_line
from im_pytest.plugin.unrun import Fault, blocks, inner_blocks, mentions, never_run, tests_in

_JUDGING_WORDS = ("assert", "raises", "warns", "fail", "check", "verify", "expect")
_PLAIN_CONTEXTS = ("open", "patch", "redirect_", "subTest", "monkeypatch", "Temporary", "chdir", "capsys")
_ADD_ASSERT = "Put assert in front of it."


def faults_in(file: TestFile) -> dict[int, Fault]:
    """By the first line of the test that has to answer for it."""
    try:
        tree = file.tree
    except (SyntaxError, ValueError):
        return {}
    helpers = {node.name: node for node in tree.body if isinstance(node, Function)}
    faults = {
        first_line(node): fault
        for block in blocks(tree)
        for node in block
        if isinstance(node, Function) and tests_in(node) and (fault := _first_fault(node, helpers))
    }
    return {first_line(test): fault for test, fault in never_run(tree)} | faults


def _statements(node: ast.AST) -> Iterator[ast.stmt]:
    """Those of one function, apart from where a comparison may be meant to raise."""
    for block in inner_blocks(node):
        for statement in block:
            yield statement
            if not (isinstance(statement, Function | ast.ClassDef) or _may_expect_an_error(statement)):
                yield from _statements(statement)


def _may_expect_an_error(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.With | ast.AsyncWith):
        contexts = [ast.unparse(item.context_expr).partition("(")[0] for item in statement.items]
        return not all(any(word in context for word in _PLAIN_CONTEXTS) for context in contexts)
    return isinstance(statement, ast.Try | ast.TryStar) and bool(statement.handlers)


def _is_comparison(node: ast.expr | None) -> bool:
    match node:
        case ast.UnaryOp(ast.Not(), inner) | ast.Tuple([inner, _]):
            return _is_comparison(inner)
        case ast.BoolOp(values=parts):
            return _is_comparison(parts[-1])  # not `x == 1 or pytest.fail()`
        case ast.Call(ast.Name("all" | "any"), [ast.GeneratorExp(inner) | ast.ListComp(inner)]):
            return _is_comparison(inner)
        case ast.Call(ast.Attribute(ast.Name("self"))):  # a test class's own allclose may well assert
            return False
        case ast.Call(ast.Name("isinstance" | "isclose") | ast.Attribute(attr="isclose" | "allclose")):
            return True
    return isinstance(node, ast.Compare)


def _judges(tree: ast.AST, helpers: dict[str, Function]) -> Iterator[ast.AST]:
    """What may fail a test on purpose. In doubt a call counts, since a false red is worse than a miss."""
    for node in ast.walk(tree):
        match node:
            case ast.Assert() | ast.Raise():
                yield node
            case ast.Call(ast.Name(name)) if name in helpers:
                others = {other: helper for other, helper in helpers.items() if other != name}
                if any(_judges(helpers[name], others)):
                    yield node
            case ast.Call(ast.Attribute(ast.Name("module"))):
                pass
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
                if any(word in name.lower() for word in _JUDGING_WORDS):
                    yield node
            case ast.Expr(ast.Call(ast.Name(name))) if name != "print" and name not in helpers:
                yield node
            case ast.Expr(ast.Call(ast.Attribute(ast.Name("self")))):
                yield node


def _first_fault(test: Function, helpers: dict[str, Function]) -> Fault | None:
    is_judged = any(isinstance(node, ast.Assert) for node in test.body) or any(_judges(test, helpers))
    for before, node in pairwise(test.body):
        if (
            isinstance(before, ast.Return)
            and isinstance(node, ast.Assert)
            and not _is_comparison(before.value)
        ):
            return Fault(
                before.lineno, "returns before the assert below it, which will never run", "Remove that line."
            )
    for node in _statements(test):
        if fault := _comma_for_equals(node):
            return fault
        found = _void_assert(node) or _dropped_answer(node, helpers) or _swallowed_assert(node, test, helpers)
        if not found and not is_judged:
            found = _only_reported(node, test)
        if found:
            return Fault(node.lineno, f"{found[0]}, so it cannot fail", found[1])
    return None


def _comma_for_equals(node: ast.stmt) -> Fault | None:
    match node:
        case ast.Assert(ast.Call(args=given), ast.Constant(int() | float() as value)):
            if repr(value) not in map(ast.unparse, given):  # as in: assert is_prime(7), 7
                fact = f"never compares with {value!r}: what follows the comma is only a message"
                return Fault(node.lineno, fact, "Write == in place of the comma.")
    return None


def _void_assert(node: ast.stmt) -> tuple[str, str] | None:
    match node:
        case ast.Assert(ast.Tuple([first, *_]) | ast.List([first, *_]) as all_of_it) if not isinstance(
            first, ast.Starred
        ):
            kind, fix = (
                type(all_of_it).__name__.lower(),
                "Remove the brackets around the condition and its message.",
            )
            return f"asserts a {kind}, which always counts as true", fix
        case ast.Assert(ast.Constant(str(text))) if text:
            return "asserts a string, which always counts as true", "Write a comparison, outside any quotes."
        case ast.Assert(ast.ListComp(item, [ast.comprehension(ifs=[])])) if _is_comparison(item):
            return "asserts a list of answers without looking at them", "Write assert all(...)."
        case ast.Assert(ast.GeneratorExp() | ast.Lambda()):
            return (
                "asserts something that is never worked out and always counts as true",
                "Write assert all(...).",
            )
        case ast.Assert(ast.BoolOp(ast.Or(), [ast.Compare(), *_, ast.Constant(value)])) if value:
            return (
                f"ends in `or {value!r}`, which always counts as true",
                "Write a whole comparison after or.",
            )
    return None


def _dropped_answer(node: ast.stmt, helpers: dict[str, Function]) -> tuple[str, str] | None:
    match node:
        case ast.Expr(value) if _is_comparison(value):
            return "makes a comparison but drops the answer", _ADD_ASSERT
        case ast.Expr(ast.ListComp(item)) if _is_comparison(item):
            return "makes comparisons but drops the answers", "Write assert all(...)."
        case ast.Expr(ast.Call(ast.Attribute(ast.Name("pytest"), "raises" | "warns" as name), [_])):
            return f"calls pytest.{name} without with", "Put with in front of it, and the call below it."
        case ast.Return(value) if _is_comparison(value):
            return "returns a comparison, which pytest ignores", "Use assert in place of return."
        case ast.Expr(ast.Call(ast.Name(name)) as call) if name in helpers:
            last = helpers[name].body[-1]
            only_compares = isinstance(last, ast.Return) and _is_comparison(last.value)
            # In a cell the function may be the code under test, and calling that is a smoke test.
            is_of_the_tests = mentions(call, "module") or mentions(helpers[name], "module")
            if only_compares and is_of_the_tests and not any(_judges(call, helpers)):
                return f"drops the answer that {name} gives", _ADD_ASSERT
    return None


def _swallowed_assert(node: ast.stmt, test: Function, helpers: dict[str, Function]) -> tuple[str, str] | None:
    match node:
        case ast.Try(body, [ast.ExceptHandler(kind, _, handling)], [], []):
            catches_it = kind is None or ast.unparse(kind) in ("AssertionError", "Exception", "BaseException")
            asserts = {part for line in body for part in ast.walk(line) if isinstance(part, ast.Assert)}
            ignores_it = all(isinstance(line, ast.Pass) or _printed(line) for line in handling)
            if catches_it and ignores_it and asserts and set(_judges(test, helpers)) <= asserts:
                return (
                    "catches the error that its own assert raises",
                    "Remove the try. To expect an error, use pytest.raises.",
                )
    return None


def _only_reported(node: ast.stmt, test: Function) -> tuple[str, str] | None:
    """Harmless beside a real assert, so asked only of a test that has none."""
    if any(map(_shows_comparison, _printed(node))):
        return "only prints a comparison", "Use assert in place of print."
    match node:
        case ast.If(condition, body, orelse) if _is_comparison(condition):
            if all(map(_announces, body + orelse)):
                return "only reports how a comparison went", "Use assert in place of if."
        case (
            ast.Assign([ast.Name(name)], value)
            | ast.AnnAssign(ast.Name(name), _, value)
            | ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "append"), [value]))
        ) if _is_comparison(value) and _goes_nowhere(name, test):
            asserted = f"all({name})" if isinstance(node, ast.Expr) else name
            return f"keeps a comparison in {name} and never asserts it", f"Add the line: assert {asserted}"
    return None


def _printed(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.Expr(ast.Call(ast.Name("print"), shown)):
            return shown
    return []


def _announces(node: ast.stmt) -> bool:
    match node:
        case ast.Return(ast.Constant(bool())):
            return True
    return any(isinstance(part, ast.Constant | ast.JoinedStr) for part in _printed(node)[:1])


def _shows_comparison(node: ast.expr) -> bool:
    match node:
        case ast.JoinedStr(parts) | ast.Call(
            ast.Attribute(ast.Constant(), "format") | ast.Name("str"), parts
        ):
            return any(map(_shows_comparison, parts))
        case ast.FormattedValue(inner) | ast.IfExp(inner) | ast.BinOp(ast.Constant(str()), _, inner):
            return _shows_comparison(inner)
    return _is_comparison(node)


def _goes_nowhere(name: str, test: Function) -> bool:
    """Whether it is the test's own, and at most added to, printed or returned."""
    harmless: set[ast.AST] = set()
    for node in ast.walk(test):
        if isinstance(node, ast.Attribute) and node.attr == "append":
            harmless.add(node.value)
        if isinstance(node, ast.Global | ast.Nonlocal) and name in node.names:
            return False
        if isinstance(node, ast.Return) or _printed(node):
            harmless.update(ast.walk(node))
    names = [node for node in ast.walk(test) if isinstance(node, ast.Name) and node.id == name]
    uses = [use for use in names if isinstance(use.ctx, ast.Load)]
    return len(uses) < len(names) and harmless.issuperset(uses)
