import pytest
from harness import COURSE_PROJECTS

FOLDERS = sorted(brief.parent for brief in COURSE_PROJECTS.glob("*/README.md"))
each_project = pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)


def ungated(report):
    return {test.status for test in report.tests if "--runslow" not in test.message}


@each_project
def test_the_solution_passes_every_test(project, folder):
    report = project.check(folder, solution=True)
    assert report.ok
    assert ungated(report) == {"passed"}


@each_project
def test_the_stub_defines_nothing_and_the_brief_names_it_all(project, folder):
    report = project.check(folder)
    assert ungated(report) == {"undefined"}
    brief = (folder / "README.md").read_text(encoding="utf-8")
    assert [name for name in report.undefined if name not in brief] == []


def test_raw_pytest_passes_all_the_solutions_from_another_folder(project):
    code, output = project.pytest(str(COURSE_PROJECTS), "--solution")
    assert len(FOLDERS) >= 4
    assert code == 0, output
