import json

import pytest
from handin_files import GOOD, OTHER, notebook

from im_pytest.sweep.files import Unreadable
from im_pytest.sweep.marimo_files import read_marimo
from im_pytest.sweep.notebook_files import read_jupyter


def run(found):
    """Cell by cell, as the worker does. Gives the names defined and the cells that failed."""
    names, failed = {}, []
    lines = found.code.decode().split("\n")
    for first, last, label in found.cells:
        try:
            exec("\n".join(lines[first - 1 : last]), names)
        except Exception:
            failed.append(label)
    return names, failed


def jupyter(*cells):
    return read_jupyter(notebook(*cells).encode(), "dna", {"orf"})


@pytest.mark.parametrize(
    ("cell", "x"),
    [
        ("!pip install it's\n%matplotlib inline\nx = 1", 1),
        ("if True:\n    !ls\nelse:\n    %time f()\nx = 1", 1),
        ("x = 1\nfiles = !ls\nt = %timeit -o f()\nlen?\n?len", 1),
        ("!echo a \\\n    b (\nx = 1", 1),
        ("x = (7\n% 4)", 3),
        ("x = 7 \\\n  % 4", 3),
        ("x = (1\n     != 2)", True),
        ("x = '''a\n!b\n%c\nwhy?\n'''\n!ls", "a\n!b\n%c\nwhy?\n"),
        ("x = '(#\\''  # it's (\n!ls", "(#'"),
        ("x = 1  # why?", 1),
        ("x = 'a\x0cb\u2028c'", "a\x0cb\u2028c"),
        ("x = 1\r\n!ls\r\n", 1),
        ("  x = 1\n  x += 1", 2),
        ("# coding: latin-1\nx = 'ø'", "ø"),
        ("%%test dna --all\nx = 1", 1),
        ("\n%%time\nx = 1", 1),
        ("%%capture out\n%%time\n!ls\nx = 1", 1),
        ("%%capture\n%%bash\nx=1", None),
        ("%%bash\nx=1", None),
        ("%%timeit\nx = 1", None),
        ("pip install pandas", None),
        ("cat , x = 1, 2", 2),
    ],
)
def test_only_python_is_run(cell, x):
    names, failed = run(jupyter(cell))
    assert (names.get("x"), failed) == (x, [])


def test_cells_keep_their_numbers_and_their_lines():
    cells = json.loads(notebook("x = '''", "", "\n%%test dna\n!ls\n" + GOOD))
    cells["cells"].insert(0, {"cell_type": "markdown", "source": "# Title"})
    found = read_jupyter(b"\xef\xbb\xbf" + json.dumps(cells).encode(), "dna")
    names, failed = run(found)
    assert (names["reverse"]("AT"), failed) == ("TA", ["cell 2"])
    first, _, label = found.cells[-1]
    assert (label, found.code.decode().split("\n")[first - 1 + 3]) == ("cell 4", "def reverse(dna):")


def test_a_later_projects_cell_does_not_replace_this_ones_function():
    names, _ = run(jupyter("%%test orf\nx = 1", "%%test dna\n" + GOOD, "%%test orf\n" + OTHER))
    assert (names["x"], names["reverse"]("AT")) == (1, "TA")


@pytest.mark.parametrize(
    "data",
    [b"{", b"[]", b"{}", b'{"cells": [1]}', b'{"cells": [{"cell_type": "code", "source": [1]}]}', b"\xf8"],
)
def test_a_damaged_notebook(data):
    with pytest.raises(Unreadable):
        read_jupyter(data, "dna")


MARIMO = '''
import marimo

__generated_with = "0.14.0"
app = marimo.App(width="medium")

with app.setup(hide_code=True):
    import functools


@app.cell
def _(
    first,
    second,
):
    # uses cells further down
    both = first() + second() + Base().size + double(1)
    text = """a
      b"""
    return (
        both,
        text,
    )


@app.cell(hide_code=True)
def _():
    _n = 1

    def first():
        return _n
    return (first,)


@app.cell
def named():
    _n = 10

    class _Box:
        _n = 0

    second = lambda: _n + _Box._n
    return (second,)


@app.function(hide_code=True)
@functools.cache
def double(both):
    return both * 200


@app.class_definition
class Base:
    size = 1000


@app.cell(disabled=True)
def _():
    off = 1
    return


@app.cell
def _():
    return


@app.cell
def _():
    1 / 0
    return


app._unparsable_cell(
    r"""
    def broken(
    """,
    name="_"
)


if __name__ == "__main__":
    app.run()
'''


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_marimo_notebook(newline):
    found = read_marimo(MARIMO.replace("\n", newline).encode())
    names, failed = run(found)
    assert (names["both"], names["text"], failed) == (1211, "a\n  b", ["cell 9", "cell 10"])
    assert not {"off", "app", "marimo"} & set(names)
    assert b"# uses cells further down" in found.code


def test_marimo_cells_that_need_each_other():
    cells = "@app.cell\ndef _(b): a = b; return a\n@app.cell\ndef _(a):\n    b = a\n"
    _, failed = run(read_marimo(f"import marimo\napp = marimo.App()\n{cells}".encode()))
    assert sorted(failed) == ["cell 1", "cell 2"]


@pytest.mark.parametrize(
    "code", ["import marimo as mo\n" + GOOD, MARIMO + "def broken("], ids=["plain", "broken"]
)
def test_other_python_files_are_left_alone(code):
    assert read_marimo(code.encode()) is None
