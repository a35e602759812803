"""The code in a saved marimo notebook, as plain cells in the order that marimo would run them."""

import ast
import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import decode_source

from im_pytest.sweep.notebook_files import Notebook, joined, parsed

_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_BOILERPLATE = re.compile(r"import marimo$|__generated_with\b|app\s*=|if __name__\b")


class _Cell:
    def __init__(self, label: str, source: str) -> None:
        self.label, self.source = label, source
        self.tree = parsed(source) or ast.Module([], [])
        self.binds = _bound(self.tree)
        self.uses = _free(self.tree)


def read_marimo(data: bytes) -> Notebook | None:
    """None for any other Python file."""
    if b"marimo" not in data or not (tree := parsed(data)):
        return None
    try:
        if not any(_makes_app(statement) for statement in tree.body):
            return None
        cells = list(_cells(tree, decode_source(data).split("\n")))
        _keep_private_names_apart(cells)
    except (RecursionError, UnicodeDecodeError):
        return None
    return Notebook(*joined((cell.label, cell.source) for cell in _in_order(cells)), {})


def _makes_app(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assign([ast.Name("app")], ast.Call(ast.Attribute(attr="App"))):
            return True
    return False


def _on_app(node: ast.expr) -> str:
    """ "cell" for both app.cell and app.cell(hide_code=True)."""
    match node.func if isinstance(node, ast.Call) else node:
        case ast.Attribute(ast.Name("app"), attribute):
            return attribute
    return ""


def _cells(tree: ast.Module, lines: list[str]) -> Iterator[_Cell]:
    number = 0
    for node in tree.body:
        end = node.end_lineno or node.lineno
        marker: ast.expr | None = None
        match node:
            case ast.With([ast.withitem(marker)]) if _on_app(marker) == "setup":
                source = _body(node.body, lines, end)
            case ast.Expr(ast.Call(args=[ast.Constant(str(text)), *_]) as marker) if _on_app(marker):
                source = textwrap.dedent(text).strip("\n")  # how marimo saves a cell with a syntax error
            case (
                ast.FunctionDef(decorator_list=[marker, *_])
                | ast.AsyncFunctionDef(decorator_list=[marker, *_])
                | ast.ClassDef(decorator_list=[marker, *_])
            ) if _on_app(marker):
                if _on_app(marker) == "cell":
                    source = _body(node.body, lines, end)
                else:
                    source = "\n".join(lines[marker.end_lineno : end])
            case _:
                if not _BOILERPLATE.match(lines[node.lineno - 1]):  # added in a text editor
                    yield _Cell(f"line {node.lineno}", "\n".join(lines[_first_line(node) - 1 : end]))
                continue
        number += 1
        if not _disabled(marker):
            yield _Cell("the setup cell" if _on_app(marker) == "setup" else f"cell {number}", source)


def _disabled(marker: ast.expr) -> bool:
    options = marker.keywords if isinstance(marker, ast.Call) else []
    return any(option.arg == "disabled" and getattr(option.value, "value", False) for option in options)


def _first_line(node: ast.stmt) -> int:
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])


def _body(statements: list[ast.stmt], lines: list[str], end: int) -> str:
    first, last = statements[0], statements[-1]
    margin = lines[first.lineno - 1][: first.col_offset]
    if isinstance(last, ast.Return):
        statements, end = statements[:-1], last.lineno - 1
    if margin.strip() or (statements and (statements[-1].end_lineno or 0) > end):  # several on one line
        return "\n".join(map(ast.unparse, statements))
    start = _first_line(first) - 1
    while lines[start - 1].lstrip().startswith("#") or not lines[start - 1].strip():
        start -= 1
    # marimo indents the inside of a multi-line string too when it saves.
    return "\n".join(line.removeprefix(margin) for line in lines[start:end]).strip("\n")


def _in_scope(scope: ast.AST) -> Iterator[ast.AST]:
    waiting = list(ast.iter_child_nodes(scope))
    while waiting:
        yield (node := waiting.pop())
        if not isinstance(node, (*_FUNCTIONS, *_COMPREHENSIONS, ast.ClassDef)):
            waiting += ast.iter_child_nodes(node)


def _bound(scope: ast.AST) -> set[str]:
    names = set()
    for node in _in_scope(scope):
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name):
                names.add(name)
            case ast.alias(name, asname):
                names.add(asname or name.partition(".")[0])
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                names.add(name)
    return names


def _free(scope: ast.AST) -> set[str]:
    """The names that it takes from outside."""
    names = set()
    for node in _in_scope(scope):
        if isinstance(node, ast.Name):
            names.add(node.id)
        elif isinstance(node, (*_FUNCTIONS, *_COMPREHENSIONS, ast.ClassDef)):
            names |= _free(node)
    return names - _bound(scope)


def _in_order(cells: list[_Cell]) -> list[_Cell]:
    """The file's order, except that a cell comes after those that it uses."""
    makers = {name: cell for cell in cells for name in cell.binds if not name.startswith("_")}
    position = {cell: index for index, cell in enumerate(cells)}
    waiting = sorted(cells, key=lambda cell: cell.label != "the setup cell")[::-1]
    seen: set[_Cell] = set()
    done: dict[_Cell, None] = {}
    while waiting:
        if (cell := waiting[-1]) in seen:
            done[waiting.pop()] = None
            continue
        seen.add(cell)
        needs = {makers[name] for name in cell.uses if name in makers} - seen
        waiting += sorted(needs, key=position.__getitem__, reverse=True)
    return list(done)


def _keep_private_names_apart(cells: list[_Cell]) -> None:
    """Each cell has its own _names. That matters only for those that a function looks up later."""
    makers = Counter(name for cell in cells for name in cell.binds if re.match(r"_(?!_)", name))
    for number, cell in enumerate(cells, 1):
        late = {name for node in ast.walk(cell.tree) if isinstance(node, _FUNCTIONS) for name in _free(node)}
        if clashing := {name for name in cell.binds & late if makers[name] > 1}:
            _rename(cell.tree, {name: f"{name}_cell{number}" for name in clashing})
            with suppress(ValueError):  # an f-string that Python 3.11 cannot write back
                cell.source = ast.unparse(cell.tree)


def _rename(tree: ast.Module, names: dict[str, str]) -> None:
    classes = [node for node in ast.walk(tree) if isinstance(node, ast.ClassDef)]
    attributes = {  # these are also reached as self._name
        member
        for node in classes
        for member in _in_scope(node)
        if isinstance(member, _Definition) or isinstance(getattr(member, "ctx", None), ast.Store)
    }
    for node in ast.walk(tree):
        if node in attributes:
            continue
        if isinstance(node, ast.Name):
            node.id = names.get(node.id, node.id)
        elif isinstance(node, _Definition):
            node.name = names.get(node.name, node.name)
        elif isinstance(node, ast.arg | ast.keyword) and node.arg:
            node.arg = names.get(node.arg, node.arg)
        elif isinstance(node, ast.Global | ast.Nonlocal):
            node.names = [names.get(name, name) for name in node.names]
        elif isinstance(node, ast.alias):
            node.asname = names.get(node.asname or node.name, node.asname)
