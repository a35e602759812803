import json
from pathlib import Path

import pytest
from harness import COURSE_PROJECTS, HALF, RIGHT, TESTS, WRONG


def sweep(project, *args, **how):
    code, output = project.command("--sweep", ".", "--handins", "in", *args, **how)
    assert code == 0, output
    results = json.loads((project.path / "sweep-report/results.json").read_text(encoding="utf-8"))
    return {row["student"]: row for row in results["handins"]}


def marks(rows):
    return {student: (row["state"], row["points"]) for student, row in rows.items()}


@pytest.fixture
def course(project):
    project.write("dna_solution.py", RIGHT)
    project.write("test_dna.py", TESTS)
    return project


def hand_in(project, **programs):
    for student, code in programs.items():
        project.write(f"in/{student}/dna.py", code)


def test_only_a_pass_earns_points(course, either_worker):
    hand_in(
        course,
        right=RIGHT,
        wrong=WRONG,
        half=HALF,
        blank="# later",
        broken="def complement(",
        skips=HALF + "def transcribe(dna):\n    import pytest; pytest.skip('no')",
        dies=HALF + "def transcribe(dna):\n    import os; os._exit(0)",
        loops=HALF + "def transcribe(dna):\n    while True: pass",
    )
    before = {path: path.read_bytes() for path in Path("in").rglob("*.py")}
    assert marks(sweep(course, "--timeout", "0.5")) == {
        "right": ("checked", 2),
        **dict.fromkeys(["wrong", "half", "skips", "dies", "loops"], ("checked", 1)),
        "blank": ("empty", 0),
        "broken": ("cannot_run", 0),
    }
    assert {path: path.read_bytes() for path in Path("in").rglob("*") if path.is_file()} == before


def test_parameter_sets_share_their_points(course):
    course.write(
        "test_dna.py",
        """
        import pytest

        @pytest.mark.points(2)
        @pytest.mark.parametrize("dna", ["A", "C", "T", pytest.param("G", marks=pytest.mark.skip)])
        def test_transcribe(module, dna):
            assert module.transcribe(dna) == dna.replace("T", "U")
        """,
    )
    hand_in(course, right=RIGHT, wrong=WRONG)
    rows = sweep(course)
    assert (rows["right"]["points"], rows["right"]["max_points"]) == (2, 2)
    assert rows["wrong"]["points"] == pytest.approx(4 / 3, abs=0.005)


def test_a_test_that_the_code_gets_skipped_earns_nothing(course):
    course.write(
        "test_dna_more.py",
        """
        import pytest

        def test_later(module):
            if hasattr(module, "NOT_YET"):
                pytest.skip("not yet")
        """,
    )
    hand_in(course, sly=RIGHT + "NOT_YET = True")
    row = sweep(course)["sly"]
    assert (row["points"], row["max_points"]) == (2, 3)


def test_hidden_tests_count_and_stay_hidden(course):
    course.write(
        "test_dna_hidden.py",
        """
        import pytest

        @pytest.mark.parametrize("dna", ["TTTCAGACT"])
        def test_transcribe(module, dna):
            assert module.transcribe(dna) == "UUUCAGACU"
        """,
    )
    peeks = HALF + "def transcribe(dna):\n    print(dna, open('test_dna_hidden.py').read())"
    hand_in(course, right=RIGHT, peeks=peeks)
    assert marks(sweep(course)) == {"right": ("checked", 3), "peeks": ("checked", 1)}
    feedback = [page.read_text(encoding="utf-8") for page in Path("sweep-report/feedback").rglob("*.html")]
    assert len(feedback) == 2
    assert not any("CAGAC" in page for page in feedback)

    course.write("dna.py", WRONG)
    report = course.check()
    assert [test.status for test in report.tests] == ["passed", "failed", "failed"]
    assert "CAGAC" not in json.dumps(report.to_dict())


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


def test_a_notebook_keeps_the_cells_that_run(course):
    sources = [HALF, "input()", "while True: pass", "def broken(", "exit()", RIGHT[len(HALF) :]]
    cells = [{"cell_type": "code", "source": source} for source in sources]
    course.write("in/ada/dna.ipynb", json.dumps({"nbformat": 4, "cells": cells}))
    assert marks(sweep(course, "--timeout", "0.5")) == {"ada": ("checked", 2)}
    [page] = Path("sweep-report/feedback").rglob("*.html")
    assert all(f"Cell {number}" in page.read_text(encoding="utf-8") for number in (2, 3, 4, 5))


def test_marks_do_not_depend_on_the_number_of_jobs(course):
    hand_in(course, **{f"s{n}": f"# {n}\n" + RIGHT + "assert hash('dna') % 2" for n in range(6)})
    found = [marks(sweep(course, "--jobs", jobs)) for jobs in ("1", "3")]
    assert found[0] == found[1]
    assert len(set(found[0].values())) == 1


def test_no_marks_if_the_solution_fails(course):
    course.write("dna_solution.py", WRONG)
    hand_in(course, right=RIGHT)
    code, output = course.command("--sweep", ".", "--handins", "in")
    assert code == 1
    assert "transcribe('TAT') should return 'UAU'" in output
    assert not Path("sweep-report").exists()


def test_the_demo_class(project):
    demo = COURSE_PROJECTS.parent / "examples/demo_class"
    code, output = project.command("--sweep", str(COURSE_PROJECTS / "orfproject"), "--handins", str(demo))
    assert code == 0, output
    rows = json.loads(Path("sweep-report/results.json").read_text(encoding="utf-8"))["handins"]
    assert [row["state"] for row in rows] == [*["checked"] * 5, "cannot_run", "missing"]
    assert [row["points"] == row["max_points"] for row in rows] == [True, *[False] * 6]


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
