"""%%test: its targets and options, and how its cell runs."""

import json

import pytest
from harness import HALF, RIGHT, TESTS, WRONG, posix_only

SAYS_WRONG = "transcribe('TAT') should return 'UAU' but returns 'XAX'"
EXTRA = "def test_extra(module):\n    assert module.transcribe('T') == 'U'\n"


@pytest.mark.parametrize(
    "line, tests",
    [
        ("dna", 2),
        ("dna.py  # a comment", 2),
        ("test_dna", 2),
        ("week2/rna", 2),
        ("'my tests/test_a.py'", 1),
        ('"my tests"', 2),
        ("--tests 'my tests'", 2),
        ("dna --tests 'my tests/test_a.py'", 1),
        ("week2", 2),
        ("dna/", 1),
        ("more.py", 1),
    ],
)
def test_targets(kernel, project, line, tests):
    for file in ("my tests/test_a.py", "my tests/deep/test_a.py", "dna/test_other.py", "more.py"):
        project.write(file, EXTRA)
    project.write("my tests/.ipynb_checkpoints/test_a-checkpoint.py", EXTRA)
    project.write("week2/test_rna.py", TESTS)
    report = json.loads(kernel.run(f"%%test --json {line}\n{WRONG}").text)
    assert len(report["tests"]) == tests
    assert "should return" in report["tests"][-1]["message"]


@pytest.mark.parametrize(
    "line, says",
    [
        ("dan", "Did you mean dna?"),
        ("tests/test_none.py", "There is no tests/test_none.py"),
        ("empty", "There is no test_*.py"),
        ("notes.py", "There is no test_notes.py"),
        ("dna --soluton", "Did you mean --solution?"),
        ("'dna", "quote is not closed"),
        ("--help", "--no-nice"),
        ("", "no tests"),
    ],
)
def test_a_wrong_call_is_explained(kernel, project, line, says):
    project.write("empty/readme.txt")
    project.write("notes.py")
    cell = kernel.run(f"%%test {line}\n{RIGHT}")
    assert says in cell.text
    assert "Traceback" not in cell.text
    assert not cell.is_green


def test_options(kernel, project):
    project.write("dna_solution.py", RIGHT)
    assert "assert 'XAX' == 'UAU'" in kernel.run(f"%%test dna --no-nice\n{WRONG}").text
    assert "dna_solution.py" in kernel.run(f"%%test dna --solution\n{WRONG}").panels[0]
    both_wrong = WRONG.replace("TGCA", "AAAA")
    assert SAYS_WRONG not in kernel.run(f"%%test dna -x --html out.html\n{both_wrong}").text
    assert "complement" in (project.path / "out.html").read_text(encoding="utf-8")


def test_raw_shows_pytests_colours(kernel):
    (html,) = kernel.run(f"%%test dna --raw\n{WRONG}").panels
    assert '">PASSED</span>' in html
    assert '">FAILED</span>' in html


def test_the_cell_runs_once_and_its_output_comes_first(kernel):
    kernel.run("runs = []")
    cell = kernel.run(f"%%test dna\nruns.append(1)\nprint('top')\n{RIGHT}\ntranscribe('TT')")
    assert cell.is_green
    assert [output["text/plain"].strip() for output in cell.outputs[:2]] == ["top", "'UU'"]
    assert kernel.run("runs, complement('A')").text == "([1], 'T')"


def test_a_semicolon_hides_the_last_value(kernel):
    assert "'UU'" not in kernel.run(f"%%test dna\n{RIGHT}\ntranscribe('TT');").text


def test_ipython_syntax_works_in_the_cell(kernel):
    assert kernel.run(f"%%test dna\nhere = %pwd\n{RIGHT}").is_green


def test_await_is_turned_down(kernel):
    assert "another cell" in kernel.run("%%test dna\nimport asyncio\nawait asyncio.sleep(0)").text


@pytest.mark.parametrize(
    "mistake, error",
    [("1 / 0", "ZeroDivisionError"), ("def f(:", "SyntaxError"), ("return 1", "SyntaxError")],
)
def test_an_error_looks_native_and_is_never_green(kernel, mistake, error):
    kernel.run(f"%%test dna\n{RIGHT}")
    cell = kernel.run(f"%%test dna\n{RIGHT}{mistake}")
    assert not cell.ok
    assert f"Cell In[{cell.number}], line 7" in cell.text
    assert error in cell.text
    assert "line 7 of the cell" in cell.text
    assert "im_pytest" not in cell.text
    assert "passed" not in cell.text


@pytest.mark.parametrize("blank_lines", [0, 2])
def test_line_numbers_are_the_editors(kernel, blank_lines):
    cell = kernel.run("\n" * (blank_lines + 1) + "%%test dna\n\ndef complement(dna):\n    return dna[9]")
    assert f"line {4 + blank_lines} of the cell" in cell.text


def test_an_error_in_an_earlier_cells_function_is_placed_there(kernel):
    kernel.run("def pair(base):\n    return {}[base]")
    cell = kernel.run("%%test dna\ndef complement(dna):\n    return pair(dna)")
    assert "line 2 of the cell that defines pair" in cell.text


def test_a_deleted_function_is_gone(kernel):
    assert kernel.run(f"%%test dna\n{RIGHT}").is_green
    assert "transcribe is not defined" in kernel.run(f"%%test dna\n{HALF}").text


def test_a_plain_import_gets_the_cell_and_not_the_file(kernel, project):
    project.write("test_dna.py", "from dna import *\ndef test_it():\n    assert transcribe('TAT') == 'UAU'")
    assert SAYS_WRONG in kernel.run(f"%%test dna\n{WRONG}").text


def test_an_endless_loop_is_stopped(kernel):
    cell = kernel.run(f"%%test dna --timeout 0.3\n{RIGHT}def complement(dna):\n    while True: pass")
    assert "line 8" in cell.text
    assert "✓ transcribe" in cell.text


@posix_only
def test_stop_during_the_cells_own_run_checks_nothing(kernel):
    cell = kernel.run(f"%%test dna\n{RIGHT}print('now', flush=True)\nwhile True: pass", stop_at="now")
    assert not cell.ok
    assert not cell.panels


def test_tests_that_were_collected_ahead_meet_each_new_cell(kernel):
    for line in range(3, 7):
        assert kernel.run(f"%%test dna\n{RIGHT}").is_green
        broken = "%%test dna\ndef complement(dna):\n" + "    pass\n" * (line - 3) + "    return dna[9]"
        assert f"line {line} of the cell" in kernel.run(broken).text
