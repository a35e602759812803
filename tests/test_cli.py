import json
from importlib.metadata import version

import pytest
from harness import HALF, RIGHT, WRONG

from im_pytest import Report


@pytest.mark.parametrize(
    ("code", "status", "line"),
    [(RIGHT, 0, "✓ transcribe"), (WRONG, 1, "✗ transcribe"), (HALF, 1, "○ transcribe is not defined yet")],
    ids=["right", "wrong", "unwritten"],
)
def test_exit_status_and_sign(project, code, status, line):
    ran = project.dna(code).command("dna")
    assert ran.code == status
    assert all(words in ran.output for words in ("dna.py", "✓ complement", line))
    assert not any(words in ran.output for words in ("assert", "Traceback", "\x1b"))


def test_json_is_all_that_is_printed_and_is_the_report(project):
    project.dna("import os\nos.write(1, b'noise')\nos.write(2, b'noise')\n" + WRONG)
    code, output = project.command("dna", "--json")
    data = json.loads(output)
    assert (code, data["format"], data["project"], data["ok"], data["undefined"]) == (1, 1, "dna", False, [])
    assert [data["tests"][1][key] for key in ("id", "function", "status", "message")] == [
        "test_dna.py::test_transcribe",
        "transcribe",
        "failed",
        "transcribe('TAT') should return 'UAU' but returns 'XAX'",
    ]
    assert Report.from_dict(data) == project.check()


def test_json_for_a_check_that_could_not_start(project):
    code, output = project.command("dna", "--json")
    assert code == 2
    assert Report.from_dict(json.loads(output)) == project.check()


@pytest.mark.parametrize(
    ("flag", "words"), [("--no-nice", "assert 'XAX' == 'UAU'"), ("--raw", "\x1b[31mFAILED")]
)
def test_pytests_own_words(project, flag, words):
    code, output = project.dna(WRONG).command("dna", flag)
    assert code == 1
    assert words in output
    assert "should return" not in output


def test_solution_and_failfast(project):
    project.dna().write("dna_solution.py", RIGHT.replace("TGCA", "NNNN"))
    data = json.loads(project.command("dna", "--solution", "-x", "--json").output)
    assert [test["status"] for test in data["tests"]] == ["failed", "not_run"]


def test_html_is_written_but_never_over_the_code(project):
    assert project.dna(WRONG).command("dna", "--html", "out/page.html").code == 1
    assert "XAX" in (project.path / "out/page.html").read_text(encoding="utf-8")
    assert project.command("dna", "--html", "dna.py").code == 2
    assert (project.path / "dna.py").read_text() == WRONG


@pytest.mark.parametrize(
    ("args", "advice"),
    [
        ([], "which project"),
        (["dna", "--tiemout=1"], "Did you mean --timeout?"),
        (["dna", "--sol"], "Did you mean --solution?"),
        (["dna", "--quiet"], "--help"),
        (["dna", "--timeout", "nan"], "above zero"),
        (["dna", "--jobs", "2"], "--sweep"),
        (["my", "dna.py"], "quote"),
        (["dna", "--sweep", "."], "--sweep"),
        (["--sweep", "nowhere"], "not a folder"),
    ],
    ids=str,
)
def test_a_wrong_call_gets_one_line(project, args, advice):
    code, output = project.dna().command(*args)
    assert (code, len(output.splitlines())) == (2, 1)
    assert advice in output


def test_the_terminal_path_does_without_jinja2(project):
    script = "import sys, im_pytest; assert im_pytest.check('dna'); assert 'jinja2' not in sys.modules"
    assert project.dna().python(script).code == 0


def test_code_that_checks_itself_is_checked_once(project):
    project.dna(RIGHT + "import im_pytest\nim_pytest.check('dna')")
    assert project.python("import dna").output.count("✓ complement") == 1


def test_the_version(project):
    assert project.command("--version") == (0, f"im-pytest {version('im-pytest')}\n")
