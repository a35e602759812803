"""One file that may be a student's work, and what can be told about it without running it."""

import ast
import hashlib
import re
from dataclasses import dataclass, field
from functools import cached_property

from im_pytest.sweep import naming
from im_pytest.sweep.files import File, Unreadable
from im_pytest.sweep.marimo_files import read_marimo
from im_pytest.sweep.notebook_files import Cells, parsed, read_jupyter

_DOCUMENTS = {
    b"%PDF": "a PDF",
    b"PK\x03\x04": "a Word document or a zip",
    b"\xd0\xcf\x11\xe0": "a Word document",
    b"{\\rtf": "a rich text document",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
}
_JUPYTER = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"(cells|metadata|nbformat)"\s*:')
# Patterns rather than a syntax tree, because a file with a syntax error is a candidate too.
_DEFINES = re.compile(
    r"^[ \t]*(?:async +)?(?:def|class)[ \t]+(\w+)|^(\w+) *(?::[^=\n]+)?=(?!=)", re.MULTILINE
)
_IMPORTS = re.compile(r"^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+([\w., ]*)", re.MULTILINE)


@dataclass(eq=False)
class Candidate:
    file: str  # in the hand-in
    name: str  # the same, except for a file that a notebook writes
    sha256: str = ""
    code: bytes = b""
    cells: Cells = ()
    written: dict[str, bytes] = field(default_factory=dict)
    problem: str = ""

    @property
    def shown(self) -> str:
        return (
            self.file if self.file == self.name else f"the {naming.base(self.name)} that {self.file} writes"
        )

    @property
    def folder(self) -> str:
        return self.file.removesuffix(naming.base(self.file))

    @cached_property
    def text(self) -> str:
        wide = self.code.startswith((b"\xff\xfe", b"\xfe\xff"))
        return self.code.decode("utf-16" if wide else "utf-8-sig", errors="replace").replace("\r", "\n")

    @cached_property
    def defines(self) -> set[str]:
        return {_loosely(function or value) for function, value in _DEFINES.findall(self.text)}

    def defines_any(self, names: frozenset[str]) -> bool:
        return not self.defines.isdisjoint(map(_loosely, names))

    @cached_property
    def imported(self) -> set[str]:
        return set(re.findall(r"\w+", " ".join(map(" ".join, _IMPORTS.findall(self.text)))))

    def imports(self, other: "Candidate") -> bool:
        module = naming.stem(naming.original(other.name))
        if module == "__init__":
            module = naming.base(other.folder[:-1])
        return other is not self and not other.cells and module in self.imported

    @cached_property
    def statements(self) -> list[ast.stmt] | None:
        """Those that do something. None if it has a syntax error."""
        tree = None if self.problem else parsed(self.code)
        return None if tree is None else [statement for statement in tree.body if not _idle(statement)]

    @cached_property
    def meaning(self) -> object:
        """Equal for two files that differ only in comments, spacing and line endings."""
        try:
            if self.statements is not None:
                return tuple(map(ast.dump, self.statements))
        except (RecursionError, ValueError):
            pass
        return self if self.problem else self.code.replace(b"\r\n", b"\n").rstrip()

    def same_as(self, other: "Candidate") -> bool:
        if self.statements is not None and other.statements is not None:
            shapes = [[type(statement) for statement in each.statements or ()] for each in (self, other)]
            if shapes[0] != shapes[1]:  # the usual case, and much quicker to see
                return False
        return self.meaning == other.meaning


def _loosely(name: str) -> str:
    return name.lower().replace("_", "")


def _idle(statement: ast.stmt) -> bool:
    is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_text or isinstance(statement, ast.Pass)


def read(file: File, project: str, others: frozenset[str]) -> list[Candidate]:
    """The file, followed by any Python files that it writes."""
    sha256 = ""
    try:
        data = file.read()
        sha256 = hashlib.sha256(data).hexdigest()
        found = from_bytes(file.name, data, project, others)
    except Unreadable as problem:
        return [Candidate(file.name, file.name, sha256, problem=str(problem))]
    found.sha256 = sha256
    return [found] + [
        Candidate(file.name, found.folder + name, sha256, code, written=found.written)
        for name, code in found.written.items()
        if name.endswith(".py")
    ]


def from_bytes(name: str, data: bytes, project: str, others: frozenset[str]) -> Candidate:
    for start, kind in _DOCUMENTS.items():
        if data.startswith(start):
            raise Unreadable(f"is {kind}, not code")
    is_jupyter = name.lower().endswith(".ipynb") or _JUPYTER.match(data)
    if notebook := read_jupyter(data, project, others) if is_jupyter else read_marimo(data):
        return Candidate(name, name, code=notebook.code, cells=notebook.cells, written=notebook.written)
    return Candidate(name, name, code=data)
