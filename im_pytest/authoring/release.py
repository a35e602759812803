"""`pytest-check --release DIR --out DIR`: the copies that students get."""

import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from im_pytest.options import WrongCall
from im_pytest.projects import (
    RELEASE_MARK,
    Project,
    absolute,
    file_names,
    is_hidden_test,
    shown,
    solution_suffix,
)
from im_pytest.run.layout import is_for_teachers, layout_of, path_parts
from im_pytest.run.setup import read_text
from im_pytest.sweep.candidates import Candidate
from im_pytest.sweep.discovery import find_projects, without_copies
from im_pytest.words import count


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
    found = list(find_projects(root, suffix)[0].values())
    if not found:
        raise WrongCall(f"There is no test_<project>.py in {root} or below it.")
    projects = [one for one in without_copies(found) if not _is_secret(one, root)]
    files = {path: project for project in projects for path in _for_students(project, out)}
    left_out = {one.tests[0]: "it is a copy, or for teachers" for one in found if one not in projects}
    left_out |= dict.fromkeys(_only_for_hidden_tests(files, projects), "only the hidden tests name it")
    left_out |= {path: f"it is outside {source}" for path in files if not path.is_relative_to(root)}
    chosen = sorted(
        path
        for path, project in files.items()
        if not (path in left_out or path.stem.endswith(suffix) or _has_hidden(_parts(path, project), project))
    )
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
    lines += [f"Left out, since {why}: {shown(path)}" for path, why in sorted(left_out.items())]
    return "\n".join(
        [*lines, f"Wrote {count(len(chosen), 'file')} of {count(len(projects), 'project')} to {destination}."]
    )


def _for_students(project: Project, out: Path) -> list[Path]:
    stub = project.folder / f"{project.name}.py"
    visible = project.without_hidden_tests().tests
    if not visible:
        return [stub]
    return [stub, *layout_of(project._replace(code=stub, tests=visible), [out, project.code]).files.values()]


def _is_secret(project: Project, root: Path) -> bool:
    folders = project.tests_folder.relative_to(root).parts
    return any(is_for_teachers(name, project) for name in folders) or _has_hidden(folders, project)


def _has_hidden(names: Iterable[str], project: Project) -> bool:
    """The project's own name does not count, in a course on hidden Markov models."""
    own = project.name if "hidden" in project.name.lower() else ""
    return any("hidden" in name.replace(own, "").lower() for name in names)


def _parts(path: Path, project: Project) -> tuple[str, ...]:
    """The names that a test would use to get there."""
    return path.relative_to(os.path.commonpath([path, project.tests_folder])).parts


def _only_for_hidden_tests(files: dict[Path, Project], projects: list[Project]) -> Iterator[Path]:
    """Data whose name or folder the hidden tests give more exactly than all else does."""
    for project in projects:
        hidden = path_parts("\n".join(map(read_text, filter(is_hidden_test, project.tests))))
        near = {path for path in files if files[path].tests_folder == project.tests_folder}
        code = {path for path in near if path.suffix == ".py"}
        briefs = {path for path in near if path.stem.lower() == "readme"}
        visible = path_parts("\n".join(map(read_text, [*code, project.code])))
        visible.update(re.findall(r"[\w-]+(?:\.\w+)+", "\n".join(map(read_text, briefs))))
        by_hidden, by_visible = _exactness(hidden), _exactness(visible)
        for path in near - code - briefs:
            if any(by_hidden(part) > by_visible(part) for part in _parts(path, project)):
                yield path


def _exactness(strings: set[str]) -> Callable[[str], int]:
    """2 for a name that is among these, 1 for one that fits a pattern. A lone star is no pattern."""
    patterns = [text for text in strings if "*" in text and re.search(r"\w\w", text)]
    # With exam*.in goes exam1.out.
    patterns += [stem for text in patterns if re.search(r"\w\w", stem := text.partition(".")[0])]
    fits = re.compile("|".join(re.escape(text).replace(r"\*", ".*") for text in patterns)).fullmatch
    return lambda name: 2 if {name, name.partition(".")[0]} & strings else bool(fits(name))


def _refuse_copies_of_solutions(chosen: list[Path], projects: list[Project]) -> None:
    def meaning(path: Path) -> object:
        return Candidate("", "", code=read_text(path).encode()).meaning

    solutions = {meaning(project.code): project.code for project in projects}
    solutions.pop((), None)
    for path in chosen:
        if path.suffix == ".py" and (solution := solutions.get(meaning(path))):
            raise WrongCall(
                f"{path} is the same as {solution.name}. Make it a stub first. Nothing was written."
            )
