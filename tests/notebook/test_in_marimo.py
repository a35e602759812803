"""One notebook, run once by marimo's own kernel. Each test looks at a cell of it."""

from textwrap import indent

import pytest
from harness import RIGHT, WRONG, Project
from notebook_harness import isolate, marimo_notebook, run_marimo

PLACES = {
    "check('dna')": 1,
    "_report = check('dna')": 1,
    "check('dna')\ncheck('dna')": 2,
    "check('dna')\nmo.md('after')": 1,
    "_report = check('dna')\ncheck('dna')\n_report": 2,
    "for _ in range(3):\n    check('dna')": 3,
    "mo.vstack([mo.md('before'), check('dna')])": 1,
    "mo.accordion({'Check': check('dna')})": 1,
    "[check('dna'), check('dna')]": 2,
    "mo.output.append(check('dna'))": 1,
    "mo.stop(check('dna'), mo.md('stopped'))": 1,
    "kept = check('dna')": 1,
    "kept": 1,
    "check(watched, tests=watched_tests)": 1,
}
CELLS = {
    "imports": "import marimo as mo\nimport pytest\nfrom im_pytest import check, checking",
    "watch": "watched = mo.watch.file('dna.py')\nwatched_tests = mo.watch.file('test_dna.py')",
    **{source: source for source in PLACES},
    "block": "with checking('dna'):\n" + indent(WRONG, "    "),
    "functions": "check('dna', complement)",
    "raw": "check('dna', complement, transcribe, raw=True)",
    "error": "assert check('dna', transcribe)",
    "own tests": """
        with checking():
            _STEP = 2

            def _double(n):
                return n + _STEP

            def first(text):
                return text[0]

            @pytest.fixture
            def three():
                return 3

            def test_double(three):
                assert _double(three) == 6

            def test_first():
                assert first("") == ""
    """,
    "input": """
        with checking():
            def ask():
                return input("Name? ")

            def test_answered(monkeypatch):
                monkeypatch.setattr("builtins.input", lambda prompt: "Ada")
                assert ask() == "Ada"

            def test_unanswered():
                assert ask() == "Ada"
    """,
}


@pytest.fixture(scope="module")
def cells(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("marimo")).dna(RIGHT)
    project.write("lesson.py", marimo_notebook(CELLS.values()))
    with pytest.MonkeyPatch.context() as patch:
        isolate(patch, tmp_path_factory.mktemp("home"))
        return dict(zip(CELLS, run_marimo(project, "lesson.py"), strict=True))


@pytest.mark.parametrize("source", PLACES)
def test_each_check_shows_one_panel(cells, source):
    assert cells[source].panels == PLACES[source]
    assert "All 2 tests passed" in cells[source].html


def test_the_last_value_keeps_its_place(cells):
    assert cells["check('dna')\nmo.md('after')"].text.strip().endswith("after")
    assert cells["mo.vstack([mo.md('before'), check('dna')])"].text.strip().startswith("before")


def test_a_block(cells):
    assert "transcribe('TAT') should return 'UAU' but returns 'XAX'" in cells["block"].text


def test_functions_from_another_cell(cells):
    assert "transcribe is not defined" in cells["functions"].text


def test_raw_shows_pytests_colours(cells):
    assert '">FAILED</span>' in cells["raw"].html


def test_the_result_outlives_an_error_in_its_cell(cells):
    assert "should return 'UAU'" in cells["error"].printed


def test_own_tests_with_private_names(cells):
    text = cells["own tests"].text
    assert "_double(3) should return 6 but returns 5" in text
    assert "line 8 of the cell" in text
    assert "_cell_" not in text


def test_input_is_pythons_and_not_marimos(cells):
    assert "1 test passed, 1 failed" in cells["input"].text
    assert "ask() waits for input()" in cells["input"].text


def test_pytest_still_runs_marimos_own_test_cells(project, monkeypatch):
    isolate(monkeypatch, project.path.parent)
    own = [
        "def one():\n    return 1",
        "def test_good():\n    assert one() == 1\ndef test_bad():\n    assert one() == 2",
    ]
    project.write(
        "lesson.py", marimo_notebook(own).replace("def _():\n    def test", "def _(one):\n    def test")
    )
    assert "1 failed, 1 passed" in project.pytest("lesson.py").output
