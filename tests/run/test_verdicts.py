"""Green is earned, the blame goes to the right file, and the project's own pytest set-up applies."""

import pytest
from harness import HALF, RIGHT, TESTS, WRONG, statuses

from im_pytest.report import Blame


def test_results_are_grouped_by_function_in_the_test_files_order(project):
    tests = """
        def test_one(module): assert module.transcribe("T") == "U"
        def test_two(module): assert module.complement("T") == "A"
        def test_three(module): assert module.transcribe("A") == "A"
    """
    report = project.dna(WRONG, tests).check()
    found = [(group.name, group.status, len(group.tests)) for group in report.groups]
    assert found == [("transcribe", "failed", 2), ("complement", "passed", 1)]
    assert report.tests[0].message == "transcribe('T') should return 'U' but returns 'X'"


def test_prints_are_kept_beside_their_failure_only(project):
    report = project.dna("print('top')\n" + WRONG.replace("return", "print(dna); return")).check()
    assert [test.output for test in report.tests] == ["", "TAT\n"]


@pytest.mark.parametrize("tests", [TESTS, TESTS.replace("@", "#")], ids=["required", "just-used"])
def test_an_unwritten_function_is_undefined(project, tests):
    report = project.dna(HALF, tests).check()
    assert statuses(report) == {"test_complement": "passed", "test_transcribe": "undefined"}
    assert (report.ok, report.undefined) == (False, ["transcribe"])


def test_the_solution_may_not_leave_a_function_out(project):
    project.dna().write("dna_solution.py", HALF)
    report = project.check(solution=True)
    assert (report.file, statuses(report)["test_transcribe"]) == ("dna_solution.py", "failed")


@pytest.mark.parametrize(
    ("tests", "wanted", "ok"),
    [
        ("def test_a(): pytest.skip()", ["skipped"], False),
        ("def test_a(): pytest.skip()\ndef test_b(): pass", ["skipped", "passed"], True),
        ("pytest.skip(allow_module_level=True)", ["skipped"], False),
        ("@pytest.mark.xfail\ndef test_a(): assert False", ["skipped"], False),
        ("@pytest.mark.xfail(strict=True)\ndef test_a(): pass", ["failed"], False),
        ("def test_a(request): request.addfinalizer(lambda: 1 / 0)", ["error"], False),
        ("def test_a(): pass\ndef test_b(): pytest.exit('', 0)", ["passed", "error"], False),
        (
            "def test_a(request): request.session.shouldstop = 'x'\ndef test_b(): 0",
            ["passed", "not_run"],
            False,
        ),
        (
            "class TestA:\n def test_x(self): assert False\nclass TestB:\n def test_x(self): pass",
            ["failed", "passed"],
            False,
        ),
        (
            "class T(unittest.TestCase):\n def test_x(self):\n  with self.subTest(): self.fail()",
            ["failed"],
            False,
        ),
    ],
)
def test_what_counts_as_green(project, tests, wanted, ok):
    report = project.dna(tests=f"import pytest, unittest\n{tests}").check()
    assert ([test.status for test in report.tests], report.ok) == (wanted, ok)


@pytest.mark.parametrize("escape", ["pytest.skip()", "pytest.xfail()", "raise unittest.SkipTest"])
def test_the_code_cannot_skip_its_own_test(project, escape):
    report = project.dna(f"import pytest, unittest\n{HALF}def transcribe(dna): {escape}").check()
    assert statuses(report)["test_transcribe"] in ("failed", "error")


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("test_dna.py", "def test_a(:"),
        ("test_dna.py", "import not_installed_anywhere"),
        ("test_dna.py", "def check_a(): pass"),
        ("conftest.py", "import not_installed_anywhere"),
    ],
)
def test_broken_tests_are_blamed_by_name(project, capsys, file, text):
    project.dna().write(file, text)
    report = project.check()
    assert (report.exit_status, report.problem.blame) == (2, Blame.TESTS)
    assert file in capsys.readouterr().out


def test_broken_settings_are_blamed(project, capsys):
    project.dna().write("pytest.ini", "[pytest]\naddopts = --no-such-flag")
    report = project.check()
    assert (report.exit_status, report.problem.blame) == (2, Blame.SETUP)
    assert "--no-such-flag" in capsys.readouterr().out


def test_conftest_hooks_and_settings_apply(project):
    project.write(
        "pyproject.toml", "[tool.pytest.ini_options]\npython_functions='try_*'\nfilterwarnings='error'"
    )
    project.write("conftest.py", "def pytest_generate_tests(metafunc): metafunc.parametrize('n', [0, 1])")
    report = project.dna(tests="import warnings\ndef try_it(n):\n    if n: warnings.warn('old')").check()
    assert statuses(report) == {"try_it[0]": "passed", "try_it[1]": "failed"}


@pytest.mark.parametrize(
    "flags", ["-x", "-n 2", "--pdb", "--co", "--setup-only", "--import-mode=importlib", "-p no:cacheprovider"]
)
def test_settings_that_change_how_pytest_runs_leave_the_verdicts(project, flags):
    project.dna(RIGHT.replace("TGCA", "NNNN")).write("pytest.ini", f"[pytest]\naddopts = {flags}")
    assert statuses(project.check()) == {"test_complement": "failed", "test_transcribe": "passed"}


@pytest.mark.parametrize("conftest", [False, True], ids=["bare", "conftest"])
def test_exercises_named_like_the_standard_library_do_not_disturb(project, conftest):
    for name in ("code", "cmd", "random", "string", "difflib"):
        project.write(f"{name}.py", "name = input('Your name: ')")
    if conftest:
        project.write("conftest.py")
    assert statuses(project.dna(WRONG).check()) == {"test_complement": "passed", "test_transcribe": "failed"}


@pytest.mark.parametrize(
    "place", ["def transcribe", "    return dna.replace"], ids=["on-top", "in-a-function"]
)
def test_a_low_recursion_limit_does_not_stop_pytest(project, place):
    line = "    " * place.startswith(" ") + "import sys; sys.setrecursionlimit(70)\n"
    report = project.dna(WRONG.replace(place, line + place)).check()
    assert report.tests[1].message == "transcribe('TAT') should return 'UAU' but returns 'XAX'"


def test_garbage_is_collected_while_the_code_runs(project, either_worker):
    code = "import gc\nAT_LOAD = gc.isenabled()"
    assert project.dna(code, "import dna, gc\ndef test_a(): assert dna.AT_LOAD and gc.isenabled()").check().ok
    assert project.dna(code, "import gc\ndef test_a(): assert gc.isenabled()").check().ok


def test_a_special_attribute_is_not_taken_for_a_function(project):
    report = project.dna(tests="def test_script(module): assert module.__file__").check()
    assert report.tests[0].function == "test_script"


@pytest.mark.parametrize(
    "tests",
    [
        "async def test_a(module): assert module.transcribe",
        "@pytest.fixture(scope='session')\ndef early(module): pass\ndef test_a(early): pass",
        "@pytest.mark.xfail(strict=True)\ndef test_a(module): module.transcribe('T')",
    ],
    ids=["async", "scope", "xpass"],
)
def test_what_pytest_itself_refuses_is_blamed_on_the_tests(project, tests):
    [test] = project.dna(tests=f"import pytest\n{tests}").check().tests
    assert test.failure.blame is Blame.TESTS


def test_a_fixtures_late_assert_is_not_blamed_on_a_result(project):
    fixture = (
        "import pytest\n@pytest.fixture(autouse=True)\ndef tidy():\n    yield\n    assert 0, 'left over'\n"
    )
    failure = project.dna(tests=fixture + TESTS).check().tests[0].failure
    assert (failure.message, failure.hints) == (
        "A fixture's check fails after the test has ended.",
        ["left over"],
    )


def test_a_project_with_a_dot_in_its_name(project):
    project.write("ex1.2.py", WRONG)
    project.write("test_ex1.2.py", TESTS)
    assert statuses(project.check("ex1.2")) == {"test_complement": "passed", "test_transcribe": "failed"}
