"""The code in a saved Jupyter notebook, found without Jupyter and without running any of it."""

import ast
import json
import re
import threading
import warnings
from collections.abc import Collection, Iterable
from typing import NamedTuple

from im_pytest.sweep.files import Unreadable

Cells = tuple[tuple[int, int, str], ...]  # first line, last line, label

_LARGEST_PARSED = 500_000  # a syntax tree takes a few hundred times the memory of its text
_PARSING = threading.Lock()  # neither catch_warnings nor Python 3.11's ast.parse is safe in threads

_PYTHON_CELLS = {"test", "time", "capture", "prun", "ipytest"}
_MAGIC_LINE = re.compile(r"[!%?]|get_ipython\(\)\..*\)\s*$|[\w.,()\[\] ]+=\s*(!|%[a-zA-Z])|[\w.*]+\?\??\s*$")
_WITHOUT_PERCENT = re.compile(r"\s*(pip|conda|cd|ls|cat|mkdir|run|matplotlib|load_ext) [^\n=(]*\s*")
_QUOTES_AND_BRACKETS = re.compile(r"""\\.?|'''|\"\"\"|['"#()\[\]{}]""")


class Notebook(NamedTuple):
    code: bytes
    cells: Cells
    written: dict[str, bytes]  # what its %%writefile cells save, by file name


def parsed(code: str | bytes) -> ast.Module | None:
    """None for code with a syntax error, which is the worker's to explain."""
    if len(code) > _LARGEST_PARSED:
        return None
    with _PARSING, warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(code)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None


def joined(cells: Iterable[tuple[str, str]]) -> tuple[bytes, Cells]:
    """One file from labels and sources, and where in it each cell lies."""
    lines = ["# The code in the notebook"]  # also keeps a cell's "coding:" comment from counting
    places = []
    for label, source in cells:
        if source.strip():
            body = source.rstrip().split("\n")
            lines += ["", f"# {label}"]
            places.append((len(lines) + 1, len(lines) + len(body), label))
            lines += body
    return "\n".join([*lines, ""]).encode(errors="replace"), tuple(places)


def read_jupyter(data: bytes, project: str, others: Collection[str] = ()) -> Notebook:
    cells: list[tuple[str, str, str]] = []
    written: dict[str, bytes] = {}
    for number, source in _code_cells(data):
        magic, words, body = _cell_magic(source)
        if magic in ("writefile", "file"):
            name = " ".join(word for word in words if word not in ("-a", "--append")).strip("'\"")
            name = name.removeprefix("./")
            before = written.get(name, b"") if {"-a", "--append"} & set(words) else b""
            written[name] = before + body.removesuffix("\n").encode(errors="replace") + b"\n"
        elif not magic or magic in _PYTHON_CELLS:
            tested = next((word for word in words if word == project or word in others), "")
            cells.append((f"cell {number}", _python(source), tested if magic == "test" else ""))
    # Two projects may ask for functions of the same name, and the later one's must not replace this one's.
    end = max((index for index, cell in enumerate(cells) if cell[2] == project), default=len(cells))
    kept = [(label, code) for index, (label, code, tested) in enumerate(cells) if index <= end or not tested]
    if any(re.search(r"(?<![\w.])display\(", code) for _, code in kept):
        kept.insert(0, ("what Jupyter provides", "def display(*values, **options): print(*values)"))
    return Notebook(*joined(kept), written)


def _code_cells(data: bytes) -> list[tuple[int, str]]:
    """Numbered as in the editor, where text cells count too."""
    if not data.strip():
        return []
    try:
        return [
            (number, re.sub(r"\r\n?", "\n", "".join(cell.get("source") or "")))
            for number, cell in enumerate(json.loads(data)["cells"], 1)
            if cell["cell_type"] == "code"
        ]
    except UnicodeDecodeError:
        raise Unreadable("is not saved as UTF-8, as a notebook must be") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Unreadable("is damaged, or not a notebook") from None


def _cell_magic(source: str) -> tuple[str, list[str], str]:
    first, _, body = source.lstrip().partition("\n")
    if not first.startswith("%%") or not (words := first[2:].split()):
        return "", [], source
    if words[0] in _PYTHON_CELLS and (inner := _cell_magic(body.lstrip()[:1000]))[0] not in (
        "",
        *_PYTHON_CELLS,
    ):
        return inner[0], inner[1], body.lstrip().partition("\n")[2]  # %%capture above %%bash
    return words[0], words[1:], body


def _python(source: str) -> str:
    """The cell with IPython's own lines made comments. Every line keeps its number."""
    if _WITHOUT_PERCENT.fullmatch(source) and not parsed(source.strip()):
        source = source.replace(source.strip(), f"%{source.strip()}")
    lines = []
    scanner, in_magic = _Scanner(), False
    margin = None  # IPython allows a whole cell to be indented
    for line in source.split("\n"):
        if margin is None and line.strip() and not line.lstrip().startswith("%%"):
            margin = line[: len(line) - len(line.lstrip())]
        line = line.removeprefix(margin or "")
        text = line.lstrip()
        if in_magic or (scanner.between_statements and _MAGIC_LINE.match(text)):
            indent = "" if in_magic or margin is None else line[: len(line) - len(text)]
            lines.append(f"{indent}pass  # {text}" if indent else f"# {text}")
            in_magic = line.endswith("\\")
        else:
            scanner.read(line)
            lines.append(line)
    return "\n".join(lines)


class _Scanner:
    """Follows strings and brackets, inside which a line may start with % or !=. tokenize stops at errors."""

    def __init__(self) -> None:
        self.quote, self.depth, self.continued = "", 0, False

    @property
    def between_statements(self) -> bool:
        return not (self.quote or self.depth or self.continued)

    def read(self, line: str) -> None:
        self.continued, position = False, 0
        while match := _QUOTES_AND_BRACKETS.search(line, position):
            token, position = match[0], match.end()
            if token[0] == "\\":
                self.continued = token == "\\"
            elif self.quote:
                if token.startswith(self.quote):
                    position, self.quote = match.start() + len(self.quote), ""
            elif token == "#":
                break
            elif token[0] in "'\"":
                self.quote = token
            else:
                self.depth = max(0, self.depth + (1 if token in "([{" else -1))
        if len(self.quote) == 1 and not self.continued:
            self.quote = ""
