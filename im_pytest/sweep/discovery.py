"""Finds the projects in a folder and below."""

import os
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from im_pytest.projects import NOT_COURSE_MARKS, Project, code_file, project_name, test_files

_NOT_COURSE = {"__pycache__", "__MACOSX", "node_modules", "site-packages"}


def find_projects(
    root: Path, suffix: str, skip: Collection[Path] = ()
) -> tuple[dict[str, Project], list[str]]:
    """Each project's solution under a name of its own, and the files that belong to none."""
    projects: list[Project] = []
    left_out: list[str] = []
    solutions: list[Path] = []
    visited = {os.path.realpath(path) for path in skip}
    for here, folders, files in os.walk(root, followlinks=True):
        folder, real = Path(here), os.path.realpath(here)
        if real in visited or (folder != root and NOT_COURSE_MARKS & {*files, *folders}):
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _NOT_COURSE)
        tests = sorted(folder / name for name in files if name.startswith("test_") and name.endswith(".py"))
        solutions += sorted(
            folder / name for name in files if name.endswith(f"{suffix}.py") and not name.startswith("test_")
        )
        # Tests kept in project_tests/ are about the code one folder up, unless it is beside them.
        homes = [folder, folder.parent] if folder.name == "project_tests" else [folder]
        if f"test_{folder.name}.py" in files:
            names = [folder.name]
        else:
            names = list(dict.fromkeys(project_name(test, homes, suffix) for test in tests))
        used: set[Path] = set()
        for name in names:
            code = code_file(name, homes, suffix)
            own = test_files(name, folder, code.parent, suffix)
            projects.append(Project(name, code, own, code.parent, solution=True))
            used.update(own)
        left_out += [test.relative_to(root).as_posix() for test in tests if test not in used]
    tested = {project.code for project in projects}
    left_out += [path.relative_to(root).as_posix() for path in solutions if path not in tested]
    return _named(projects, root), left_out


def without_copies(projects: Collection[Project]) -> list[Project]:
    """A folder with a project's tests but not its solution is someone's copy, such as an old hand-in."""
    solved = {project.name for project in projects if project.code.is_file()}
    return [project for project in projects if project.code.is_file() or project.name not in solved]


def _named(projects: list[Project], root: Path) -> dict[str, Project]:
    uses = Counter(project.name for project in projects)
    named = {}
    for project in projects:
        home = project.tests_folder.relative_to(root)
        path = home if home.name == project.name else home / project.name
        name = project.name if uses[project.name] == 1 else path.as_posix()
        named[name + "/" if name in named else name] = project
    return named
