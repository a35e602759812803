"""Finds tests that are written but will never run. One that does run has to answer for each."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from im_pytest.explain.testfile import FunctionNode as Function

_NEARLY_A_TEST = re.compile(r"(?i)(test|tset|tets|tes_|[a-z]\w*_test$)")
_NEARLY_A_CLASS = re.compile(r"(?i)(?!_|.*(base|mixin)).*test")
_USUAL_FIXTURES = {"module", "capsys", "monkeypatch", "tmp_path"}


class Fault(NamedTuple):
    line: int
    fact: str  # follows "Line 3 of test_dna.py"
    fix: str
    is_of_a_name: bool = False  # then it is none if the project has its own rules for naming tests


def never_run(tree: ast.Module) -> Iterator[tuple[Function, Fault]]:
    """Each fault, with the test that is to fail for it."""
    running, faults = [], []
    for node in tree.body:
        if fault := _class_fault(node, tree) or _name_fault(node, tree):
            faults.append(fault)
        elif isinstance(node, Function | ast.ClassDef):
            running += tests_in(node)
    if running:
        yield from ((running[-1], fault) for fault in faults)
    for block in blocks(tree):
        yield from _namesakes(block)
    for test in running:
        for inner in test.body:
            if isinstance(inner, Function) and inner.name.startswith("test_") and _is_unused(inner, test):
                fact = f"has {inner.name} indented inside {test.name}, where it will never run"
                yield test, Fault(inner.lineno, fact, f"Line it up with {test.name}.")


def _is_unused(node: Function | ast.ClassDef, home: ast.AST) -> bool:
    """Another library's decorator may run it."""
    marks = all(ast.unparse(mark).startswith(("requires", "pytest.mark")) for mark in node.decorator_list)
    return marks and not mentions(home, node.name)


def _class_fault(node: ast.stmt, tree: ast.Module) -> Fault | None:
    if not isinstance(node, ast.ClassDef) or node.bases or not tests_in(node) or mentions(node, "__test__"):
        return None
    if not node.name.startswith("Test"):
        if _NEARLY_A_CLASS.match(node.name) and _is_unused(node, tree):
            fact = f"defines {node.name}, whose tests pytest will never run"
            return Fault(node.lineno, fact, "Start its name with Test.", is_of_a_name=True)
    elif "__init__" in [getattr(part, "name", "") for part in node.body] and _is_unused(node, tree):
        fact = f"gives {node.name} an __init__, so pytest will never run its tests"
        return Fault(node.lineno, fact, "Call that method setup_method instead.")
    return None


def _name_fault(node: ast.stmt, tree: ast.Module) -> Fault | None:
    if (
        isinstance(node, Function)
        and not tests_in(node)
        and _NEARLY_A_TEST.match(node.name)
        and {parameter.arg for parameter in node.args.args} <= _USUAL_FIXTURES
        and any(isinstance(part, ast.Assert) for part in ast.walk(node))
        and _is_unused(node, tree)
    ):
        fact = f"defines {node.name}, which pytest will never run"
        return Fault(node.lineno, fact, "Start its name with test_, in small letters.", is_of_a_name=True)
    return None


def _namesakes(block: list[ast.stmt]) -> Iterator[tuple[Function, Fault]]:
    seen: dict[str, int] = {}
    for index, node in enumerate(block):
        if not (isinstance(node, Function | ast.ClassDef) and tests_in(node)):
            continue
        if (start := seen.get(node.name)) is not None:
            # It lives on if it was given another name, or is the base of the later one.
            since = [*block[start + 1 : index], *getattr(node, "bases", ())]
            if not any(mentions(part, node.name) for part in since if not isinstance(part, Function)):
                line = block[start].lineno
                fact = f"defines {node.name} twice: the one on line {line} is replaced, and will never run"
                yield tests_in(node)[0], Fault(node.lineno, fact, "Give one of them another name.")
        seen[node.name] = index


def mentions(node: ast.AST, name: str) -> bool:
    return any(isinstance(part, ast.Name) and part.id == name for part in ast.walk(node))


def tests_in(node: Function | ast.ClassDef) -> list[Function]:
    members = node.body if isinstance(node, ast.ClassDef) else [node]
    return [member for member in members if isinstance(member, Function) and member.name.startswith("test")]


def inner_blocks(node: ast.AST) -> Iterator[list[ast.stmt]]:
    if isinstance(node, ast.Assert | ast.Assign | ast.Expr):  # most statements
        return
    for holder in [node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())]:
        yield from filter(None, (getattr(holder, name, None) for name in ("body", "orelse", "finalbody")))


def blocks(node: ast.AST) -> Iterator[list[ast.stmt]]:
    """All those outside the tests themselves."""
    for block in inner_blocks(node):
        yield block
        for statement in block:
            if not (isinstance(statement, Function) and statement.name.startswith("test")):
                yield from blocks(statement)
