"""Which files a name stands for, and what is said when they are not there."""

import pytest
from harness import RIGHT, TESTS, WRONG


@pytest.mark.parametrize("target", ["dna", "dna.py", "test_dna.py", "./dna.py"])
def test_ways_to_name_a_project(project, target):
    report = project.dna().check(target)
    assert (report.ok, report.project, report.file) == (True, "dna", "dna.py")


@pytest.mark.parametrize("name", ["my_solution", "test_tube"])
def test_a_project_whose_name_looks_like_another_kind_of_file(project, name):
    project.write(f"{name}.py", RIGHT)
    project.write(f"test_{name}.py", TESTS)
    assert project.check(name).ok


def test_a_folder_or_a_path_is_what_gets_tested(project):
    project.dna().write("week [2]/dna/dna.py", WRONG)
    for target in ("week [2]/dna", project.path / "week [2]/dna/dna.py"):
        report = project.check(target)
        assert report.tests[1].status == "failed"
        assert "week [2]" in report.file


def test_the_order_in_which_tests_are_looked_for(project, monkeypatch):
    project.write("code/dna.py", RIGHT)
    monkeypatch.setenv("IM_PROJECT_TESTS", str(project.path / "shared"))
    places = ["given", "shared", "code", ".", "project_tests"]
    files = [project.write(f"{place}/test_dna.py", f"def test_{n}(): pass") for n, place in enumerate(places)]
    for n, file in enumerate(files):
        report = project.check("code/dna.py", tests=None if n else "given")
        assert [test.name for test in report.tests] == [f"test_{n}"]
        file.unlink()


def test_further_test_files_belong_unless_they_have_code_of_their_own(project):
    for name in ("test_dna_more.py", "test_dna_tools.py", "dna_tools.py", "test_dnase.py"):
        project.write(name, "def test_it(): pass")
    files = {test.id.partition("::")[0] for test in project.dna().check().tests}
    assert files == {"test_dna.py", "test_dna_more.py"}


def test_shared_tests_read_both_folders_and_write_only_the_students(project):
    project.write("dna.py", RIGHT)
    project.write("mine.txt", "A")
    project.write("shared/dna.py", WRONG)
    project.write("shared/theirs.txt", "T")
    project.write(
        "shared/test_dna.py",
        """
        from pathlib import Path

        def test_data(module):
            assert module.transcribe(Path("mine.txt").read_text() + Path("theirs.txt").read_text()) == "AU"
            Path("theirs.txt").write_text("changed")
        """,
    )
    before = project.files()
    assert project.check(tests="shared").ok
    assert project.files() == sorted([*before, "theirs.txt"])
    assert (project.path / "shared/theirs.txt").read_text() == "T"


def test_the_students_helper_is_not_replaced_by_one_in_the_shared_folder(project):
    project.write("dna.py", "from bases import URACIL\n" + RIGHT.replace('"U"', "URACIL"))
    project.write("bases.py", "URACIL = 'X'")
    project.write("shared/bases.py", "URACIL = 'U'")
    project.write("shared/test_dna.py", TESTS)
    assert (project.check(tests="shared").ok, project.pytest("shared").code) == (False, 1)


@pytest.mark.parametrize(
    ("files", "target", "advice"),
    [
        (["test_dna.py"], "dna", "no dna.py"),
        (["test_dna.py", "dna (1).py"], "dna", "dna (1).py is the one"),
        (["test_dna.py", "dna.py.txt"], "dna", "dna.py.txt is the one"),
        (["test_dna.py", "dna.ipynb"], "dna", "%%test dna"),
        (["test_dna.py", "dna.ipynb"], "dna.ipynb", "%%test dna"),
        (["dna.py"], "dna", "no test_dna.py"),
        (["dna.py", "test_dna (1).py"], "dna", "rename it to test_dna.py"),
        (["genome.py", "test_genome.py"], "gnome", "Did you mean genome?"),
        (["test_ex1.py", "ex1.py", "test_ex2.py"], "ex2", "Save the code there"),
        (["test_ex1.py", "ex1.py", "ex2.py"], "ex2", "put its test file beside the code"),
        (["test_dna.py", "dna (1).py"], "dna (1).py", "rename it to dna.py"),
        (["dna.py", "dna_test.py"], "dna", "dna_test.py is the one"),
        (["week 1/dna/dna.py", "week 1/dna/test_dna.py"], "dna", "Go to that folder"),
        (["dna.py", "tests/test_dna.py"], "dna", "Move it beside dna.py"),
        (["test_calendar.py"], "calendar", "no calendar.py"),
        (["test_dna.py", "dna.py"], "dna_solution.py", "no dna_solution.py"),
    ],
)
def test_a_missing_file_gets_the_likely_fix(project, files, target, advice):
    for name in files:
        project.write(name)
    report = project.check(target)
    assert report.exit_status == 2
    assert advice in report.problem.message


def test_the_working_folder_as_target_names_the_project_in_it(project):
    report = project.dna().check(".")
    assert report.ok or "dna" in report.problem.message.replace(str(project.path), "")


def test_shared_tests_find_their_data_by_pattern(project):
    project.write("dna.py", WRONG)
    project.write("shared/case_1.txt", "T")
    project.write(
        "shared/test_dna.py",
        """
        import glob

        def test_cases(module):
            for name in glob.glob("case_*.txt"):
                assert module.transcribe(open(name).read()) == "U"
        """,
    )
    assert not project.check(tests="shared").ok


def test_tests_that_were_installed_with_a_package_are_explained_like_any_other(project):
    project.write("dna.py", WRONG)
    project.write("site-packages/course/test_dna.py", TESTS)
    before = project.files()
    assert "should return 'UAU'" in project.check(tests="site-packages/course").tests[1].message
    assert project.files() == before


@pytest.mark.parametrize("ending", ["hidden", "hidden_2", "Hidden2", "hidden_more"])
def test_every_file_of_hidden_tests_keeps_its_inputs(project, ending):
    project.dna().write(f"test_dna_{ending}.py", "def test_a(module): assert module.transcribe('GAGA') == ''")
    report = project.check()
    assert report.tests[-1].status == "failed"
    assert "GAGA" not in str(report.to_dict())


def test_a_project_may_be_about_something_hidden(project):
    project.write("fit_hidden_markov.py", WRONG)
    project.write("test_fit_hidden_markov.py", TESTS)
    assert [test.hidden for test in project.check("fit_hidden_markov").tests] == [False, False]
