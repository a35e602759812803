"""`pytest-check --release DIR --out DIR`: the copies that students get."""

import os
import re
import shutil
from fnmatch import fnmatch
from pathlib import Path

from im_pytest.options import WrongCall
from im_pytest.projects import RELEASE_MARK, Project, absolute, file_names, is_hidden_test, solution_suffix
from im_pytest.report import count
from im_pytest.run.layout import layout_of
from im_pytest.run.setup import read_text
from im_pytest.sweep.discovery import find_projects


def release(source: str, destination: str) -> str:
    """Returns what to tell the teacher."""
    root, out = absolute(source), absolute(destination)
    if not root.is_dir():
        raise WrongCall(f"{source} is not a folder. Give --release the folder that holds the projects.")
    if out.is_file() or file_names(out):
        raise WrongCall(
            f"{destination} is not empty. Name a new folder with --out, or remove that one first."
        )
    suffix = solution_suffix(asked=True)
    projects = list(find_projects(root, suffix)[0].values())
    if not projects:
        raise WrongCall(f"There is no test_<project>.py in {root} or below it.")
    files = {path for project in projects for path in _for_students(project, out)}
    withheld = _only_for_hidden_tests(files, projects) | {
        path for path in files if path.stem.endswith(suffix)
    }
    outside = sorted(path for path in files if not path.is_relative_to(root) and path.suffix == ".py")
    chosen = sorted(path for path in files - withheld if path.is_relative_to(root))
    _refuse_copies_of_solutions(chosen, projects)

    staging = out.with_name(f".im-pytest-{os.urandom(6).hex()}")
    try:
        for path in chosen:
            copy = staging / path.relative_to(root)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(path.read_bytes() if path.exists() else b'"""Write your code here."""\n')
        staging.mkdir(parents=True, exist_ok=True)
        (staging / RELEASE_MARK).touch()  # so that a sweep does not take these for more projects
        if out.is_dir():
            out.rmdir()
        staging.rename(out)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    lines = [path.relative_to(root).as_posix() for path in chosen]
    lines += [f"Left out, since it is outside {source}: {path}" for path in outside]
    return "\n".join(
        [*lines, f"Wrote {count(len(chosen), 'file')} of {count(len(projects), 'project')} to {destination}."]
    )


def _for_students(project: Project, out: Path) -> list[Path]:
    stub = project.folder / f"{project.name}.py"
    visible = tuple(test for test in project.tests if not is_hidden_test(test))
    if not visible:
        return [stub]
    return [stub, *layout_of(project._replace(code=stub, tests=visible), [out, project.code]).files.values()]


def _only_for_hidden_tests(files: set[Path], projects: list[Project]) -> set[Path]:
    """Files with "hidden" in their path, and data that the hidden tests name and the visible ones do not."""
    named: dict[bool, set[Path]] = {True: set(), False: set()}
    found = set()
    for project in projects:
        for test in project.tests:
            # Each string in a test may be a file's name, a folder's, or a pattern.
            strings = set(re.findall(r"""["']([\w./*?\- ]+)["']""", read_text(test)))
            for path in (path for path in files if path.is_relative_to(test.parent)):
                relative = path.relative_to(test.parent)
                spellings = [
                    path.name,
                    *(one.as_posix() for one in [relative.with_suffix(""), relative, *relative.parents[:-1]]),
                ]
                patterns = {
                    *strings,
                    *(os.path.splitext(text)[0] for text in strings if "*" in text and "/" in text),
                }
                if any(fnmatch(spelling, pattern) for spelling in spellings for pattern in patterns):
                    named[is_hidden_test(test)].add(path)
                if "hidden" in relative.as_posix().replace(project.name, "").lower():
                    found.add(path)
    own = {path for path in files if path.suffix == ".py" or path.stem.lower() == "readme"}
    return found | (named[True] - named[False] - own)


def _refuse_copies_of_solutions(chosen: list[Path], projects: list[Project]) -> None:
    solutions = {"".join(read_text(project.code).split()): project.code for project in projects}
    solutions.pop("", None)
    for path in chosen:
        if path.suffix == ".py" and (solution := solutions.get("".join(read_text(path).split()))):
            raise WrongCall(
                f"{path} is the same as {solution.name}. Make it a stub first. Nothing was written."
            )
