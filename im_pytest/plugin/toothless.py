"""Finds the lines that keep a test from ever failing."""

import ast
import warnings
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

Function = ast.FunctionDef | ast.AsyncFunctionDef

_JUDGING_WORDS = ("assert", "raises", "warns", "fail", "check", "verify", "expect")
_PLAIN_CONTEXTS = ("open", "patch", "redirect_", "subTest", "monkeypatch", "Temporary", "chdir")
_ADD_ASSERT = "Put assert in front of it."


class Fault(NamedTuple):
    line: int
    fact: str  # follows "Line 3 of test_dna.py"
    fix: str


@lru_cache(maxsize=64)
def faults_in(source: bytes) -> dict[int, Fault]:
    """By the first line of the test that has to answer for it."""
    try:
        with warnings.catch_warnings(action="ignore"):  # compiling the file has given them already
            tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return {}
    helpers = {node.name: node for node in tree.body if isinstance(node, Function)}
    faults: dict[int, Fault] = {}
    for block in _blocks(tree):
        for earlier, later in _namesakes(block):
            fact = (
                f"defines {later.name} twice: "
                f"the one on line {earlier.lineno} is replaced, and will never run"
            )
            for test in _tests_in(later)[:1]:
                faults[_first_line(test)] = Fault(later.lineno, fact, "Give one of them another name.")
        for node in block:
            if isinstance(node, Function) and _tests_in(node) and (fault := _first_fault(node, helpers)):
                faults.setdefault(_first_line(node), fault)
    if (refused := _refused_class(tree)) and (others := _collected_tests(tree, refused)):
        fact = f"gives {refused.name} an __init__, so pytest will never run its tests"
        fault = Fault(refused.lineno, fact, "Call that method setup_method instead.")
        faults.setdefault(_first_line(others[-1]), fault)
    return faults


def _refused_class(tree: ast.Module) -> ast.ClassDef | None:
    for node in tree.body:
        if isinstance(node, ast.ClassDef) and node.name.startswith("Test") and not node.bases:
            has_init = any(isinstance(part, Function) and part.name == "__init__" for part in node.body)
            if has_init and _tests_in(node) and not _mentions(tree, node.name):
                return node
    return None


def _collected_tests(tree: ast.Module, but: ast.ClassDef) -> list[Function]:
    holders = [node for node in tree.body if isinstance(node, Function | ast.ClassDef) and node is not but]
    return [test for node in holders if node.name.lower().startswith("test") for test in _tests_in(node)]


def _namesakes(block: list[ast.stmt]) -> Iterator[tuple[Function | ast.ClassDef, Function | ast.ClassDef]]:
    seen: dict[str, tuple[int, Function | ast.ClassDef]] = {}
    for index, node in enumerate(block):
        if isinstance(node, Function | ast.ClassDef) and _tests_in(node):
            if node.name in seen:
                start, earlier = seen[node.name]
                # It lives on if it was given another name, or is the base of the later one.
                since = [*block[start + 1 : index], *getattr(node, "bases", ())]
                keepers = [part for part in since if not isinstance(part, Function)]
                if not any(_mentions(part, node.name) for part in keepers):
                    yield earlier, node
            seen[node.name] = index, node


def _mentions(node: ast.AST, name: str) -> bool:
    return any(isinstance(part, ast.Name) and part.id == name for part in ast.walk(node))


def _first_line(node: Function) -> int:
    return min(part.lineno for part in [node, *node.decorator_list])


def _tests_in(node: Function | ast.ClassDef) -> list[Function]:
    members = node.body if isinstance(node, ast.ClassDef) else [node]
    return [member for member in members if isinstance(member, Function) and member.name.startswith("test")]


def _inner_blocks(node: ast.AST) -> Iterator[list[ast.stmt]]:
    if isinstance(node, ast.Assert | ast.Assign | ast.Expr):  # most statements
        return
    for holder in [node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())]:
        yield from filter(None, (getattr(holder, name, None) for name in ("body", "orelse", "finalbody")))


def _blocks(node: ast.AST) -> Iterator[list[ast.stmt]]:
    for block in _inner_blocks(node):
        yield block
        for statement in block:
            if not (isinstance(statement, Function) and statement.name.startswith("test")):
                yield from _blocks(statement)


def _statements(node: ast.AST) -> Iterator[ast.stmt]:
    """Those of one function, apart from where a comparison may be meant to raise."""
    for block in _inner_blocks(node):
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
    for node in _statements(test):
        if isinstance(node, Function) and _is_stranded(node, test):
            fact = f"has {node.name} indented inside {test.name}, where it will never run"
            return Fault(node.lineno, fact, f"Line it up with {test.name}.")
        found = _void_assert(node) or _dropped_answer(node, helpers) or _swallowed_assert(node, test, helpers)
        if not found and not is_judged:
            found = _only_reported(node, test)
        if found:
            return Fault(node.lineno, f"{found[0]}, so it cannot fail", found[1])
    return None


def _is_stranded(inner: Function, test: Function) -> bool:
    """Another library's decorator may run it."""
    marks = all(ast.unparse(mark).startswith(("requires", "pytest.mark")) for mark in inner.decorator_list)
    return inner.name.startswith("test_") and marks and not _mentions(test, inner.name)


def _void_assert(node: ast.stmt) -> tuple[str, str] | None:
    match node:
        case ast.Assert(ast.Tuple([first, *_])) if not isinstance(first, ast.Starred):
            fix = "Remove the brackets around the condition and its message."
            return "asserts a tuple, which always counts as true", fix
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
        case ast.Return(value) if _is_comparison(value):
            return "returns a comparison, which pytest ignores", "Use assert in place of return."
        case ast.Expr(ast.Call(ast.Name(name)) as call) if name in helpers:
            last = helpers[name].body[-1]
            only_compares = isinstance(last, ast.Return) and _is_comparison(last.value)
            # In a cell the function may be the code under test, and calling that is a smoke test.
            is_of_the_tests = _mentions(call, "module") or _mentions(helpers[name], "module")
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
        case ast.Assign([ast.Name(name)], value) if _is_comparison(value) and _goes_nowhere(name, test):
            return f"keeps a comparison in {name} and never asserts it", f"Add the line: assert {name}"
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
        case ast.JoinedStr(parts):
            return any(map(_shows_comparison, parts))
        case ast.FormattedValue(inner) | ast.IfExp(inner):
            return _shows_comparison(inner)
    return _is_comparison(node)


def _goes_nowhere(name: str, test: Function) -> bool:
    """Whether it is at most printed or returned."""
    harmless: set[ast.AST] = set()
    for node in ast.walk(test):
        if isinstance(node, ast.Global | ast.Nonlocal) and name in node.names:
            return False
        if isinstance(node, ast.Return) or _printed(node):
            harmless.update(ast.walk(node))
    names = (node for node in ast.walk(test) if isinstance(node, ast.Name) and node.id == name)
    return all(use in harmless for use in names if isinstance(use.ctx, ast.Load))
