"""What a cell defines reaches the worker whole, and so do its own tests."""

from textwrap import indent

import pytest
from harness import HALF, RIGHT, WRONG

from im_pytest import check, checking

IN_WORKER = "\nimport os\ndef test_in_worker():\n    assert 'IM_PYTEST_WORKER' in os.environ\n"
LEANING = "def complement(dna): return dna\ndef transcribe(dna): return complement(dna)"

CELLS = {
    "fixtures": """
import pytest

@pytest.fixture(params=[1, 2])
def number(request):
    yield request.param

@pytest.mark.parametrize("factor", [2, pytest.param(2.0, id="float")])
def test_it(number, factor, tmp_path, capsys):
    print(number * factor)
    assert float(capsys.readouterr().out) == pytest.approx(number + number)
""",
    "classes": """
import unittest
from im_pytest import requires

def one():
    return 1

class TestPlain:
    def setup_method(self):
        self.wanted = 1

    @requires.one
    def test_it(self, module):
        assert module.one() == self.wanted

class Old(unittest.TestCase):
    def test_it(self):
        self.assertEqual(one(), 1)
""",
    "dataclasses": """
import enum, pickle
from dataclasses import dataclass, field, replace
from functools import cached_property

class Strand(enum.Enum):
    PLUS = 1

@dataclass(order=True)
class Gene:
    name: str
    parts: list = field(default_factory=list)
    strand: Strand = Strand.PLUS

    @cached_property
    def size(self):
        return len(self.name)

def test_it():
    assert replace(Gene("a"), name="bc").size == 2
    assert pickle.loads(pickle.dumps(Gene("a"))) == Gene("a")
""",
    "decorators": """
from functools import cache, lru_cache, wraps

def logged(function):
    @wraps(function)
    def wrapper(*args):
        return function(*args)
    return wrapper

@cache
def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)

@logged
@lru_cache(maxsize=3)
def square(n):
    return n * n

def test_it():
    assert fib(80) > square(9)
    assert fib.cache_info().currsize == 81
    assert square.__wrapped__.cache_info().maxsize == 3
""",
    "globals": """
from unittest.mock import patch

count, STEP = 0, 1

def bump():
    global count
    count += STEP

def test_it(module, monkeypatch):
    bump()
    monkeypatch.setattr(module, "STEP", 10)
    bump()
    with patch("__main__.STEP", 100):
        bump()
    assert module.count == count == 111
""",
    "random": """
import random
from random import choice, random as uniform

def test_it():
    random.seed(1)
    first = choice(range(10**9)), uniform()
    random.seed(1)
    assert (choice(range(10**9)), uniform()) == first
""",
    "closed file": """
with open("dna.py") as file:
    TEXT = file.read()

def test_it():
    assert "complement" in TEXT
""",
    "pandas": """
import pandas as pd

TABLE = pd.DataFrame({"length": [3, 6]})

def test_it():
    assert TABLE.length.sum() == pd.Series([9])[0]
""",
}


@pytest.mark.parametrize("name", CELLS)
def test_it_passes_in_the_worker(kernel, name):
    cell = kernel.run(f"%%test{CELLS[name]}{IN_WORKER}")
    assert cell.is_green, cell.text
    assert "All" in cell.text


def test_every_kind_of_test_can_fail(kernel):
    cell = kernel.run("""
        %%test
        import functools, unittest, pytest

        def double(n):
            return n + 2

        def triple(n):
            return n + 3

        def half(n):
            return n

        @pytest.mark.parametrize("n", [5])
        def test_double(n):
            assert double(n) == 2 * n

        class TestTriple:
            def test_it(self):
                assert triple(1) == 3

        class Half(unittest.TestCase):
            def test_it(self):
                self.assertEqual(half(2), 1)

        test_wrapped = functools.partial(test_double, 7)
    """)
    assert "double(5) should return 10 but returns 7" in cell.text
    assert "triple(1) should return 3 but returns 4" in cell.text
    assert "✗ half" in cell.text
    assert "double(7)" in cell.text


@pytest.mark.parametrize("option, says", [("--no-nice", "assert 5 == 6"), ("--raw", "assert double(3) == 6")])
def test_pytest_explains_the_cells_own_tests(kernel, option, says):
    source = "def double(n):\n    return n + 2\ndef test_it():\n    assert double(3) == 6"
    assert says in kernel.run(f"%%test {option}\n{source}").text


def test_only_this_cells_tests_run_and_they_can_use_earlier_fixtures(kernel):
    kernel.run("import pytest\n@pytest.fixture\ndef three():\n    return 3")
    kernel.run("%%test\ndef test_old():\n    assert False")
    assert kernel.run("%%test\ndef test_new(three):\n    assert three == 3").is_green


def test_the_tests_do_not_change_the_notebook(kernel):
    kernel.run("%%test\nseen = []\ndef test_it():\n    seen.append(1)")
    assert kernel.run("seen").text == "[]"


def test_what_cannot_be_copied_is_tested_in_the_kernel(kernel):
    kernel.run("import sqlite3\ndb = sqlite3.connect(':memory:')")
    cell = kernel.run("""
        %%test
        def two():
            return db.execute("select 3").fetchone()[0]

        def test_two():
            assert two() == 2
    """)
    assert "two() should return 2 but returns 3" in cell.text
    assert "AssertionError" in kernel.run("test_two()").text


@pytest.mark.parametrize(
    "name, edited, says",
    [
        ("wronged", WRONG, "should return"),
        ("broken", RIGHT + "def (", "broken.py"),
        ("raising", RIGHT + "1 / 0", "ZeroDivisionError"),
        ("emptied", "", "no longer defines"),
    ],
    ids=lambda value: value[:7],
)
def test_the_kernels_old_copy_of_a_helper_is_not_what_is_tested(kernel, project, name, edited, says):
    project.write(f"{name}.py", RIGHT)
    source = f"%%test dna\nfrom {name} import complement, transcribe"
    assert kernel.run(source).is_green
    project.write(f"{name}.py", edited)
    cell = kernel.run(source)
    assert not cell.is_green
    assert says in cell.text


def test_a_patch_of_a_builtin_reaches_the_cell(kernel):
    assert kernel.run("""
        %%test
        from unittest import mock

        def first_line(path):
            return open(path).readline()

        def test_it():
            with mock.patch("builtins.open", mock.mock_open(read_data="ATG")):
                assert first_line("no such file") == "ATG"
    """).is_green


def test_code_that_guards_itself_with_an_assert_is_no_test_helper(kernel):
    cell = kernel.run("""
        %%test
        def push(items, item):
            assert item
            items.append(item)

        def test_it():
            push([], 0)
    """)
    assert "push([], 0) stops with AssertionError" in cell.text


def test_a_cell_that_is_indented_as_a_whole(kernel):
    assert kernel.run(f"%%test dna\n{indent(RIGHT, '  ')}").is_green


@pytest.mark.parametrize(
    ("source", "note"),
    [
        ("check('dna')", 'write check("dna", transcribe)'),
        ("check('dna', complement)", "has a transcribe from another cell or an earlier run. Give it to"),
        (f"%%test dna\n{HALF}", "Only this cell's code is checked"),
        (f"%%test dna\n{RIGHT}def test_mine():\n    assert False", "test_mine was not run"),
    ],
    ids=["file", "functions", "cell", "own test"],
)
def test_a_note_says_what_was_not_checked(kernel, project, source, note):
    project.dna(WRONG)
    kernel.run(RIGHT)
    assert note in kernel.run(source).text


def test_a_function_imported_from_the_file_gets_no_such_note(kernel, project):
    project.dna(WRONG)
    assert "notebook" not in kernel.run("from dna import transcribe\ncheck('dna')").text.partition("✗")[2]


def test_check_and_checking_take_the_same_keywords():
    assert check.__kwdefaults__ == checking.__init__.__kwdefaults__


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["with checking('dna'):\n    def Complement(dna): pass"], "You wrote Complement on line 2"),
        (["def Complement(dna): pass", "check('dna', Complement)"], "You wrote Complement: did you mean"),
        (["with checking('dna'):\n" + "    def complement(dna): pass\n" * 2], "twice, on lines 2 and 3"),
        ([f"with checking('dna'):\n{indent(LEANING, '    ')}"], "Fix complement first"),
        ([LEANING, "check('dna', complement, transcribe)"], "Fix complement first"),
        (["list = [1]", "%%test dna\ndef complement(dna): return list(dna)"], "then run: del list"),
    ],
    ids=["block", "given", "twice", "block uses", "given uses", "built-in"],
)
def test_causes_are_found_however_the_code_is_given(kernel, cells, cause):
    *_, last = map(kernel.run, cells)
    assert cause in last.text
