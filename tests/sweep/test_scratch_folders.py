"""What a hand-in finds around it in a class sweep."""

import pytest
from handin_files import hand_in, marks, sweep
from harness import HALF, RIGHT, TESTS, WRONG

BOTH = {"right": ("checked", 1), "wrong": ("checked", 0)}


@pytest.fixture
def course(project):
    project.write("dna_solution.py", RIGHT)
    project.write("test_dna.py", TESTS)
    return project


def test_each_hand_in_finds_the_data_and_nothing_else(course):
    course.write("data/sample.txt", "ACGT")
    course.write("bases.py", "URACIL = 'U'")
    course.write("dna.py", "from bases import URACIL")
    for name in ("walkthrough.md", "solutions/other.txt", "last_year/ann/dna.py", "last_year/bob.py", ".env"):
        course.write(name, "secret")
    spoils = "import os\nopen('data/sample.txt', 'w').write('AAAA')\nopen('left.txt', 'w')\nos.mkdir('x')\n"
    looks = """
import os, pathlib
found = {p.as_posix() for p in pathlib.Path().rglob('*') if p.is_file()}
assert found == {'data/sample.txt', 'bases.py', 'dna.py', 'test_dna.py'}, found
assert open('data/sample.txt').read() == 'ACGT' and 'COURSE_TOKEN' not in os.environ
"""
    hand_in(course, a=spoils + RIGHT, b=looks + RIGHT)
    rows = sweep(course, "--jobs", "1", env={"COURSE_TOKEN": "made-up"})
    assert marks(rows) == {"a": ("checked", 2), "b": ("checked", 2)}


def test_a_students_helper_is_theirs_alone(course):
    hand_in(course, a="from mine import *", b="from mine import *")
    course.write("in/a/mine.py", RIGHT)
    assert marks(sweep(course, "--jobs", "1")) == {"a": ("checked", 2), "b": ("cannot_run", 0)}


def test_settings_and_conftest_above_the_project_apply(project):
    project.write("pytest.ini", "[pytest]\npython_functions = check_*")
    project.write("conftest.py", "import pytest\n@pytest.fixture\ndef base(): return 'T'")
    project.write("dna/dna_solution.py", RIGHT)
    project.write("dna/test_dna.py", "def check_it(module, base): assert module.transcribe(base) == 'U'")
    hand_in(project, right=RIGHT, wrong=WRONG)
    assert marks(sweep(project)) == {"right": ("checked", 1), "wrong": ("checked", 0)}


@pytest.mark.parametrize(
    "top",
    [
        "SAMPLE = open('sample.txt')\ndef given(): return SAMPLE.read()",
        "open('made.txt', 'w').write('T')\ndef given(): return open('made.txt').read()",
        "LEFT = ['T']\ndef given(): return LEFT.pop()",
        "import dna\ndef given(): return dna.complement('A')",
    ],
    ids=["open file", "made file", "used up", "plain import"],
)
def test_what_the_tests_set_up_is_fresh_for_each_hand_in(course, top):
    course.write("sample.txt", "T")
    course.write("test_dna.py", top + "\ndef test_it(module): assert module.transcribe(given()) == 'U'")
    hand_in(course, a=RIGHT, b=WRONG, c=RIGHT)
    assert [row["points"] for row in sweep(course, "--jobs", "1").values()] == [1, 0, 1]


def test_no_test_is_lost_on_the_way_to_the_scratch_folder(course):
    tests = """
        import glob, pytest

        @pytest.mark.parametrize("file", sorted(glob.glob("given/*")))
        def test_it(module, file):
            assert module.transcribe(open(file).read()) == "U"
        """
    course.write("test_dna.py", tests)
    course.write("given/solution.txt", "T")
    hand_in(course, right=RIGHT)
    assert marks(sweep(course)) == {"right": ("checked", 1)}
    course.write("given/more.zip", "T")
    code, output = course.command("--sweep", ".", "--handins", "in")
    assert code == 1
    assert "more.zip" in output


def test_the_solutions_own_module_is_not_lent_or_forced_on_anyone(course):
    course.write("dna_solution.py", "from core import *\nfrom bases import URACIL")
    course.write("core.py", RIGHT)
    course.write("bases.py", "URACIL = 'U'")
    hand_in(course, borrows="from core import *", own="from bases import *", uses="import bases\n" + RIGHT)
    course.write("in/own/bases.py", RIGHT)
    assert marks(sweep(course)) == {
        "borrows": ("cannot_run", 0),
        "own": ("checked", 2),
        "uses": ("checked", 2),
    }


def test_a_project_builds_on_the_students_earlier_one(course):
    course.write("dna.py", "# Write it here.")
    course.write("rna.py", "import dna")
    for folder, name in [(".", "rna_solution.py"), ("in/right", "rna.py"), ("in/wrong", "rna.py")]:
        course.write(f"{folder}/{name}", "import dna\ndef uracil(): return dna.transcribe('T')")
    course.write("test_rna.py", "def test_it(module): assert module.uracil() == 'U'")
    hand_in(course, right=RIGHT, wrong=WRONG)
    assert marks(sweep(course)) == BOTH


def test_output_left_by_the_solution_earns_nobody_a_point(course):
    saves = "def save():\n    open('log.txt', 'r+').write('x')\n    open('out.txt', 'w').write('42')"
    course.write("dna_solution.py", saves)
    course.write("test_dna.py", "def test_it(module): module.save(); assert open('out.txt').read() == '42'")
    course.write("out.txt", "42")
    log = course.write("log.txt", "mine")
    hand_in(course, right=saves, wrong="def save(): return 42")
    assert marks(sweep(course)) == BOTH
    assert log.read_text() == "mine"


@pytest.mark.parametrize(
    ("top", "settings"),
    [
        ("BASE = open('../data/base.txt').read()", ""),
        ("BASE = (Path(__file__).parent.parent / 'data' / 'base.txt').read_text()", ""),
        ("from bases import BASE", "[pytest]\npythonpath = lib"),
    ],
)
def test_what_projects_share_in_the_folder_above(project, top, settings):
    project.write("data/base.txt", "T")
    project.write("lib/bases.py", "BASE = 'T'")
    project.write("exam.txt")
    project.write("tox.ini", settings)
    project.write("dna/dna_solution.py", RIGHT)
    test = "def test_it(module): assert module.transcribe(BASE) == 'U' and not [*Path('..').glob('exam*')]"
    project.write("dna/test_dna.py", f"from pathlib import Path\n{top}\n{test}")
    hand_in(project, right=RIGHT, wrong=WRONG)
    assert marks(sweep(project)) == BOTH


def test_parameters_that_are_full_paths(course):
    tests = """
        import pathlib, pytest

        @pytest.mark.parametrize("file", [str(pathlib.Path(__file__).with_name("base.txt"))])
        def test_it(module, file):
            assert module.transcribe(open(file).read()) == "U"
        """
    course.write("test_dna.py", tests)
    course.write("base.txt", "T")
    hand_in(course, right=RIGHT, wrong=WRONG)
    assert marks(sweep(course)) == BOTH


def test_settings_above_the_temporary_folder_do_not_apply(course, tmp_path):
    course.write("../other/pytest.ini", "[pytest]\npython_functions = none")
    (temporary := tmp_path / "other/tmp").mkdir()
    hand_in(course, half=HALF)
    variables = dict.fromkeys(["TMPDIR", "TEMP"], str(temporary))
    assert marks(sweep(course, env=variables)) == {"half": ("checked", 1)}


def test_old_hand_ins_in_the_course_folder_are_no_projects(course):
    course.write("last_week/ada/dna.py", RIGHT)
    course.write("last_week/ada/test_dna.py", TESTS)
    hand_in(course, half=HALF)
    assert marks(sweep(course)) == {"half": ("checked", 1)}
