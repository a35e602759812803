"""Tells whether collecting a test file can depend on anything but its text.

If it cannot, a waiting process may collect it once for all the checks that follow.
"""

import ast
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache

from im_pytest.job import Job

_PLAIN_CALLS = {
    "range",
    "list",
    "tuple",
    "set",
    "dict",
    "zip",
    "len",
    "float",
    "sorted",
    "requires",
    "ordered",
}
_PYTEST_CALLS = ("pytest.mark.", "pytest.fixture", "pytest.param", "pytest.approx")


def collects_the_same(job: Job, files: Iterable[tuple[str, str]]) -> bool:
    """`files` are the test files and their conftest.py files, each with its text."""
    return not (job.raw or job.has_tests_in_cell) and all(
        is_static(text, job.project.name) for _, text in files
    )


@lru_cache(maxsize=64)
def is_static(source: str, project: str) -> bool:
    try:
        return all(_is_harmless(node, project) for node in _run_on_import(ast.parse(source)))
    except (SyntaxError, ValueError, RecursionError):
        return False


def _run_on_import(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    later = node.body if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) else []
    for child in ast.iter_child_nodes(node):
        if child not in later:
            yield from _run_on_import(child)


def _is_harmless(node: ast.AST, project: str) -> bool:
    if isinstance(node, ast.Import | ast.ImportFrom):
        names = (
            [node.module or ""] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
        )
        known = {"pytest", "im_pytest", project, *sys.stdlib_module_names}
        return all(name.partition(".")[0] in known for name in names)
    if isinstance(node, ast.Call):
        return (called := ast.unparse(node.func)) in _PLAIN_CALLS or called.startswith(_PYTEST_CALLS)
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        # A hook, or a decorator of the teacher's own, runs during collection.
        marks = (ast.unparse(decorator) for decorator in node.decorator_list)
        is_own = node.name.startswith(("pytest_", "__")) or node.name in _PLAIN_CALLS
        return not is_own and all(mark.startswith(("requires", "pytest.")) for mark in marks)
    # pytest calls a function that is given as ids=, and loads what pytest_plugins names.
    if isinstance(node, ast.keyword):
        return node.arg != "ids" or isinstance(node.value, ast.List | ast.Tuple)
    return not (isinstance(node, ast.Name) and node.id == "pytest_plugins")
