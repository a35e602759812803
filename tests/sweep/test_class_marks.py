import json
from pathlib import Path

import pytest
from handin_files import hand_in, marks, notebook, sweep
from harness import COMMAND, COURSE_PROJECTS, HALF, PATIENCE, RIGHT, TESTS, WRONG, eventually, posix_only


@pytest.fixture
def course(project):
    project.write("dna_solution.py", RIGHT)
    project.write("test_dna.py", TESTS)
    return project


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


def test_a_forbidden_name_by_a_roundabout_way(course):
    own = "def low(xs):\n    global min\n    min = sorted(xs)[0]\n    return min"
    course.write("dna_solution.py", own)
    course.write(
        "test_dna.py",
        "import pytest\n@pytest.mark.forbids('min')\ndef test_low(module): assert module.low([3, 1]) == 1",
    )
    cheats = {
        "alias": "low = min",
        "table": "WAYS = {'low': min}\ndef low(xs): return WAYS['low'](xs)",
        "instance": "class A:\n    def go(self, xs): return min(xs)\na = A()\ndef low(xs): return a.go(xs)",
    }
    hand_in(course, own=own, **cheats)
    assert marks(sweep(course)) == {"own": ("checked", 1), **dict.fromkeys(cheats, ("checked", 0))}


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


def test_a_function_that_is_not_defined_is_said_once(course):
    course.write("test_dna_more.py", TESTS.replace("test_transcribe", "test_transcribe_again"))
    hand_in(course, ada=HALF)
    sweep(course)
    page = Path("sweep-report/handins/ada-dna.html").read_text(encoding="utf-8")
    assert page.count("transcribe is not defined yet") == 1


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


def test_a_notebook_keeps_the_cells_that_run(course):
    sources = [HALF, "input()", "while True: pass", "def broken(", "exit()", RIGHT[len(HALF) :]]
    cells = [{"cell_type": "code", "source": source} for source in sources]
    course.write("in/ada/dna.ipynb", json.dumps({"nbformat": 4, "cells": cells}))
    assert marks(sweep(course, "--timeout", "0.5")) == {"ada": ("checked", 2)}
    [page] = Path("sweep-report/feedback").rglob("*.html")
    assert all(f"Cell {number}" in page.read_text(encoding="utf-8") for number in (2, 3, 4, 5))


def test_points_that_may_be_lost_unfairly_need_a_person(course):
    course.write("in/colab/dna.ipynb", notebook("import not_installed\n" + RIGHT))
    course.write("in/half/dna.ipynb", notebook(HALF, "import not_installed"))
    course.write("in/jupyter/dna.ipynb", notebook("get_ipython().system('ls')\ndisplay(1)\n" + RIGHT))
    hand_in(course, second_try=WRONG, draft=RIGHT, library=HALF + "def transcribe(dna): import not_installed")
    course.write("in/second_try/dna (1).py", RIGHT)
    course.write("in/draft/old.py", WRONG)
    assert {name: (row["points"], row["needs_a_person"]) for name, row in sweep(course).items()} == {
        "colab": (0, True),
        "half": (1, False),
        "jupyter": (2, False),
        "second_try": (1, True),
        "draft": (2, False),
        "library": (1, True),
    }


def test_a_hidden_file_that_calls_the_code_as_it_loads(course):
    course.write("test_dna_hidden.py", "import dna\nGOT = dna.transcribe('CAGAC')\ndef test_it(): assert GOT")
    hand_in(course, ada=HALF + "def transcribe(dna): return {'TAT': 'UAU'}[dna]")
    assert marks(sweep(course)) == {"ada": ("checked", 2)}
    assert "CAGAC" not in Path("sweep-report/feedback/ada-feedback.html").read_text(encoding="utf-8")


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


@posix_only
def test_a_sweep_that_is_told_to_end_leaves_nothing(course, tmp_path):
    hand_in(course, waits="import time; time.sleep(100)")
    (temporary := tmp_path / "tmp").mkdir()
    before = course.files()
    argv = COMMAND, "--sweep", ".", "--handins", "in", "--timeout", "100"
    with course.started(*argv, env={"TMPDIR": str(temporary)}) as process:
        assert eventually(lambda: any(course.path.glob(".im-pytest-*/results.json")))
        process.terminate()
        assert process.wait(PATIENCE) == 130
    assert (course.files(), list(temporary.iterdir())) == (before, [])


def test_the_demo_class(project):
    demo = COURSE_PROJECTS.parent / "examples/demo_class"
    code, output = project.command("--sweep", str(COURSE_PROJECTS / "orfproject"), "--handins", str(demo))
    assert code == 0, output
    rows = json.loads(Path("sweep-report/results.json").read_text(encoding="utf-8"))["handins"]
    assert [row["state"] for row in rows] == [*["checked"] * 5, "cannot_run", "missing"]
    assert [row["points"] == row["max_points"] for row in rows] == [True, *[False] * 6]
