"""Which of the student's functions a test is about."""

import ast
from functools import lru_cache

from im_pytest.explain.testfile import TestFile


@lru_cache(maxsize=64)
def names_used(file: TestFile, project: str, plain_names: frozenset[str]) -> dict[int, list[str]]:
    """For each function in a test file, by first line: the project's names that it uses."""
    modules = {"module", project}
    imported = {name: name for name in plain_names}
    for node in file.tree.body:
        if isinstance(node, ast.Import):
            modules |= {alias.asname for alias in node.names if alias.name == project and alias.asname}
        elif isinstance(node, ast.ImportFrom) and node.module == project:
            imported |= {alias.asname or alias.name: alias.name for alias in node.names}

    def used_in(function: ast.AST) -> list[str]:
        found = []
        for node in ast.walk(function):
            if (
                isinstance(node, ast.Attribute)
                and isinstance(node.value, ast.Name)
                and node.value.id in modules
            ):
                found.append((node.lineno, node.col_offset, node.attr))
            elif isinstance(node, ast.Name) and node.id in imported:
                found.append((node.lineno, node.col_offset, imported[node.id]))
        return list(dict.fromkeys(name for *_, name in sorted(found) if not name.startswith("__")))

    return {line: used_in(function) for line, function in file.functions.items()}


def function_of(test_name: str, candidates: list[str]) -> str:
    """The longest candidate that the test is named after, or else the first."""
    bare = test_name.removeprefix("test_")
    named = [name for name in candidates if f"_{name.lower()}_" in f"_{bare.lower()}_"]
    return max(named, key=len) if named else next(iter(candidates), test_name)
