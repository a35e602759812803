"""Finds the lines that keep a test from ever failing."""

import ast
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

Function = ast.FunctionDef | ast.AsyncFunctionDef


class Fault(NamedTuple):
    line: int
    fact: str  # follows "Line 3 of test_dna.py"
    fix: str


@lru_cache(maxsize=64)
def faults_in(source: bytes) -> dict[int, Fault]:
    """By the first line of the test that has to answer for it."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return {}
    judges = {node.name for node in tree.body if isinstance(node, Function) and _only_compares(node)}
    faults: dict[int, Fault] = {}
    for block in _blocks(tree):
        seen: dict[str, Function | ast.ClassDef] = {}
        for node in block:
            if not isinstance(node, Function | ast.ClassDef):
                continue
            tests = _tests_in(node)
            if tests and (earlier := seen.get(node.name)) and _tests_in(earlier):
                fact = (
                    f"defines {node.name} twice: "
                    f"the one on line {earlier.lineno} is replaced, and will never run"
                )
                faults[_first_line(tests[0])] = Fault(node.lineno, fact, "Give one of them another name.")
            elif isinstance(node, Function) and tests and (fault := next(_faults(node, judges), None)):
                faults.setdefault(_first_line(node), fault)
            seen[node.name] = node
    return faults


def _first_line(node: Function) -> int:
    return min(part.lineno for part in [node, *node.decorator_list])


def _tests_in(node: Function | ast.ClassDef) -> list[Function]:
    members = node.body if isinstance(node, ast.ClassDef) else [node]
    return [member for member in members if isinstance(member, Function) and member.name.startswith("test")]


def _inner_blocks(node: ast.AST) -> Iterator[list[ast.stmt]]:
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
            is_guarded = isinstance(statement, ast.With) and any(
                word in ast.unparse(item).lower() for item in statement.items for word in ("raises", "warns")
            )
            if not (is_guarded or isinstance(statement, Function | ast.ClassDef | ast.Try)):
                yield statement
                yield from _statements(statement)


def _is_comparison(node: ast.expr | None) -> bool:
    match node:
        case ast.UnaryOp(ast.Not(), inner) | ast.Tuple([inner, _]):
            return _is_comparison(inner)
        case ast.BoolOp(values=parts):
            return _is_comparison(parts[-1])  # not `x == 1 or pytest.fail()`
        case ast.Call(ast.Name("isinstance") | ast.Attribute(attr="isclose")):
            return True
    return isinstance(node, ast.Compare)


def _can_judge(function: Function) -> bool:
    for node in ast.walk(function):
        called = ast.unparse(node.func).lower() if isinstance(node, ast.Call) else ""
        if isinstance(node, ast.Assert | ast.Raise) or any(
            word in called for word in ("assert", "raises", "fail")
        ):
            return True
    return False


def _only_compares(helper: Function) -> bool:
    last = helper.body[-1]
    return isinstance(last, ast.Return) and _is_comparison(last.value) and not _can_judge(helper)


def _faults(test: Function, judges: set[str]) -> Iterator[Fault]:
    cannot = "so it cannot fail"
    for node in _statements(test):
        match node:
            case ast.Assert(ast.Tuple([_, *_])):
                fact = f"asserts a tuple, which always counts as true, {cannot}"
                yield Fault(node.lineno, fact, "Remove the brackets around the condition and its message.")
            case ast.Assert(ast.GeneratorExp() | ast.Lambda()):
                fact = f"asserts something that is never worked out and always counts as true, {cannot}"
                yield Fault(node.lineno, fact, "Write assert all(...).")
            case ast.Expr(value) if _is_comparison(value):
                yield Fault(
                    node.lineno,
                    f"makes a comparison but drops the answer, {cannot}",
                    "Put assert in front of it.",
                )
            case ast.Expr(ast.Call(ast.Name(name))) if name in judges:
                yield Fault(
                    node.lineno, f"drops the answer that {name} gives, {cannot}", "Put assert in front of it."
                )
            case ast.Expr(ast.Call(ast.Name("print"), shown)) if any(
                map(_shows_comparison, shown)
            ) and not _can_judge(test):
                yield Fault(
                    node.lineno, f"only prints a comparison, {cannot}", "Use assert in place of print."
                )
            case ast.Return(value) if _is_comparison(value):
                yield Fault(
                    node.lineno,
                    f"returns a comparison, which pytest ignores, {cannot}",
                    "Use assert in place of return.",
                )
            case ast.Assign([ast.Name(name)], value) if _is_comparison(value) and _goes_nowhere(name, test):
                yield Fault(
                    node.lineno,
                    f"keeps a comparison in {name} and never asserts it, {cannot}",
                    f"Add the line: assert {name}",
                )


def _shows_comparison(node: ast.expr) -> bool:
    parts = (
        [part.value for part in node.values if isinstance(part, ast.FormattedValue)]
        if isinstance(node, ast.JoinedStr)
        else [node]
    )
    return any(_is_comparison(part.test if isinstance(part, ast.IfExp) else part) for part in parts)


def _goes_nowhere(name: str, test: Function) -> bool:
    """Whether it is at most printed or returned."""
    dead_ends = [
        node
        for node in ast.walk(test)
        if isinstance(node, ast.Return) or (isinstance(node, ast.Call) and ast.unparse(node.func) == "print")
    ]
    harmless = {part for node in dead_ends for part in ast.walk(node)}
    uses = (
        node
        for node in ast.walk(test)
        if isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Load)
    )
    return all(use in harmless for use in uses)
