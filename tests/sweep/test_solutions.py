import json
import os
import signal

import pytest
from harness import COMMAND, HALF, PATIENCE, RIGHT, TESTS, WRONG, eventually, posix_only


def add(project, name, solution=RIGHT, tests=TESTS, under="course"):
    project.write(f"{under}/{name}/{name}.py", "raise SystemExit('the stub')")
    project.write(f"{under}/{name}/test_{name}.py", tests)
    if solution is not None:
        project.write(f"{under}/{name}/{name}_solution.py", solution)


def verdicts(project, out="sweep-report"):
    results = json.loads((project.path / out / "results.json").read_text(encoding="utf-8"))
    return {entry["name"]: entry["ok"] for entry in results["projects"]}


def test_one_line_each_whatever_goes_wrong(project, either_worker):
    add(project, "good")
    add(project, "wrong", WRONG)
    add(project, "partial", HALF)
    add(project, "absent", None)
    add(project, "endless", "while True: 'the secret'")
    code, output = project.command("--sweep", "course", "--timeout", "0.3")
    assert code == 1
    lines = [" ".join(line.split()[:2]) for line in output.splitlines()[:5]]
    assert lines == ["✗ absent", "✗ endless", "✓ good", "✗ partial", "✗ wrong"]
    assert [name for name, ok in verdicts(project).items() if ok] == ["good"]
    pages = [file.read_text(encoding="utf-8") for file in (project.path / "sweep-report").iterdir()]
    assert not any("the secret" in page for page in pages)


def test_each_project_runs_in_its_own_folder_and_nothing_is_written_there(project):
    for week in ("one", "two"):
        tests = f"def test_week(module): assert module.WEEK == open('week.txt').read() == {week!r}"
        add(project, "dna", "from helper import WEEK", tests, under=f"course/{week}")
        project.write(f"course/{week}/dna/helper.py", f"WEEK = {week!r}")
        project.write(f"course/{week}/dna/week.txt", week)
    before = project.files()
    assert project.command("--sweep", "course", "--jobs", "1", "--out", "../site").code == 0
    assert verdicts(project, "../site") == {"one/dna": True, "two/dna": True}
    assert project.files() == before


def test_the_folder_may_be_a_project_and_strays_are_listed(project):
    add(project, "dna")
    project.write("course/dna/test_scratch.py", "def test_it(): assert False")
    code, output = project.command("--sweep", ".", cwd="course/dna")
    assert code == 0
    assert "test_scratch.py was not run" in output


def test_a_flat_folder_holds_a_project_per_test_file(project):
    for name in ("dna", "rna"):
        project.write(f"test_{name}.py", TESTS)
        project.write(f"{name}_solution.py", RIGHT)
    project.write("test_rna_more.py", "def test_it(): assert False")
    assert project.command("--sweep", ".").code == 1
    assert verdicts(project) == {"dna": True, "rna": False}


def test_a_report_is_replaced_whole(project):
    add(project, "old", under="spring")
    add(project, "new", under="autumn")
    for course in ("spring", "autumn"):
        assert project.command("--sweep", course).code == 0
    assert not [name for name in os.listdir("sweep-report") if "old" in name]


@pytest.mark.parametrize(
    "args", [["course", "--out", "notes"], ["notes"]], ids=["foreign-out", "no-projects"]
)
def test_refusals_change_nothing(project, args):
    add(project, "dna")
    project.write("notes/index.html", "mine")
    before = project.files()
    assert project.command("--sweep", *args).code == 2
    assert project.files() == before


@posix_only
def test_an_interrupted_sweep_keeps_the_earlier_report(project):
    add(project, "dna")
    project.command("--sweep", "course")
    add(project, "dna", "open('stuck', 'w').close()\nwhile True: pass")
    with project.started(COMMAND, "--sweep", "course") as sweep:
        assert eventually((project.path / "course/dna/stuck").exists)
        sweep.send_signal(signal.SIGINT)
        assert sweep.wait(PATIENCE) == 130
    assert verdicts(project) == {"dna": True}
    assert sorted(os.listdir()) == ["course", "sweep-report"]
