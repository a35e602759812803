"""Whole runs with the extras installed: retries, gated datasets, the course project and what is imported."""

import pytest
from harness import COURSE_PROJECTS, RIGHT, WRONG, statuses

# Fails on its first `bad` tries, and after that tests the code.
TESTS = """
import pathlib, pytest

@pytest.mark.huggingface
def test_transcribe(module):
    with open({tries!r}, "a") as file:
        file.write("x")
    if len(pathlib.Path({tries!r}).read_text()) <= {bad}:
        raise ConnectionError("the hub is busy")
    assert module.transcribe("TAT") == "UAU"
"""


@pytest.fixture
def tries(project, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_madeUp")
    wait(project, 0)
    return tmp_path / "tries"


def wait(project, seconds):
    project.write("conftest.py", f"import im_pytest.gates\nim_pytest.gates.RETRY_SECONDS = {seconds}")


def test_two_retries_a_minute_apart(project):
    project.write(
        "test_a.py",
        """
        import pytest
        pytestmark = pytest.mark.huggingface

        def test_default(request):
            assert request.node.get_closest_marker("flaky").kwargs == {"reruns": 2, "reruns_delay": 60}

        @pytest.mark.flaky(reruns=0)
        def test_own(request):
            assert len(list(request.node.iter_markers("flaky"))) == 1
        """,
    )
    assert "2 passed" in project.pytest("--strict-markers", env={"HF_TOKEN": "hf_madeUp"}).output


@pytest.mark.parametrize("bad, says", [(2, "1 passed, 2 rerun"), (3, "1 failed, 2 rerun")])
def test_raw_pytest_retries(project, tries, bad, says):
    project.dna(RIGHT, TESTS.format(tries=str(tries), bad=bad))
    assert says in project.pytest().output


def test_pdb_can_still_be_used(project, tries):
    project.dna(RIGHT, TESTS.format(tries=str(tries), bad=0))
    assert project.pytest("--pdb").code == 0


@pytest.mark.parametrize("raw", [False, True])
def test_the_wait_is_not_a_time_out(project, tries, raw):
    wait(project, 2.5)
    project.dna(RIGHT, TESTS.format(tries=str(tries), bad=1))
    report = project.check(timeout=1, raw=raw)
    assert report.ok
    assert tries.read_text() == "xx"


@pytest.mark.parametrize("failfast", [False, True])
def test_the_last_failure_is_explained(project, tries, either_worker, failfast):
    project.dna(WRONG, TESTS.format(tries=str(tries), bad=2))
    report = project.check(failfast=failfast)
    assert statuses(report) == {"test_transcribe": "failed"}
    assert "transcribe('TAT') should return 'UAU' but returns 'XAX'" in report.tests[0].message
    assert tries.read_text() == "xxx"


def test_a_retry_has_its_time_limit(project, tries):
    project.dna("def transcribe(dna):\n    while True: pass", TESTS.format(tries=str(tries), bad=1))
    assert statuses(project.check(timeout=0.5)) == {"test_transcribe": "timeout"}


def test_a_gated_dataset_is_skipped_without_a_retry(project, tries):
    project.dna(
        tests=f"""
        import pytest

        class GatedRepoError(OSError): pass

        @pytest.mark.huggingface
        def test_data(module):
            with open({str(tries)!r}, "a") as file:
                file.write("x")
            raise GatedRepoError
        """
    )
    assert "1 skipped in" in project.pytest().output
    report = project.check()
    assert statuses(report) == {"test_data": "skipped"}
    assert "their dataset is gated" in report.notes[0]
    assert tries.read_text() == "xx"


def test_the_scorer_project_with_its_gate_open(project, monkeypatch):
    monkeypatch.setenv("RUN_SLOW_TESTS", "1")
    folder = COURSE_PROJECTS / "scorerproject"
    assert set(statuses(project.check(folder, solution=True)).values()) == {"passed"}
    assert project.check(folder).undefined == ["extract_answer", "is_correct", "answer_scorer"]


def test_an_unused_extra_is_not_imported(project):
    project.write(
        "test_a.py",
        """
        import sys

        def test_imports():
            assert [name for name in sys.modules if name.startswith(("inspect_ai", "im_pytest.evals"))] == []
        """,
    )
    code, output = project.pytest()
    assert code == 0, output
