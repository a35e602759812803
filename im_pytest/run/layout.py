"""Which of a project's files go into a scratch folder, and where."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from im_pytest.projects import NOT_COURSE_MARKS, Project
from im_pytest.run.setup import read_text, settings_for

_FOR_TEACHERS = re.compile(r"(?<![a-z])solution|walk.?through", re.IGNORECASE)
_CODE_AND_ARCHIVES = (".py", ".pyc", ".ipynb", ".zip")
_MAY_HOLD_MARKS = re.compile(r"(grade|mark|submission|hand.?in).*\.(csv|tsv|xlsx?|ods)$", re.IGNORECASE)


class Layout(NamedTuple):
    """Paths are relative to `root`, so that a copy has the same settings, conftest.py files and test ids."""

    root: Path
    files: dict[str, Path]
    for_tests: frozenset[str]  # those that a hand-in's own file of the same name must not replace


def earlier_solutions(project: Project) -> dict[str, bytes]:
    """An earlier project that a solution imports is that project's solution."""
    suffix = project.code.stem.removeprefix(project.name) if project.solution else ""
    names = (
        set(re.findall(r"(?:import|from) +(\w+)", read_text(project.code))) - {project.name}
        if suffix
        else set()
    )
    paths = {f"{name}.py": project.code.with_name(f"{name}{suffix}.py") for name in names}
    return {name: path.read_bytes() for name, path in paths.items() if path.is_file()}


def layout_of(
    project: Project, leave_out: Collection[Path] = (), texts: Sequence[str] = (), only_named: bool = False
) -> Layout:
    """The tests with their settings and data, and the helper modules. No code file and no solution.

    `texts` are further code that may name files. With `only_named`, data that nothing names is left out.
    """
    settings = [
        Path(file) for file, text in settings_for(project.tests) if "pytest" in text + os.path.basename(file)
    ][:1]
    homes = list(dict.fromkeys([project.folder, project.tests_folder]))
    root = Path(os.path.commonpath([*homes, *(file.parent for file in settings)]))
    above = dict.fromkeys(
        folder for test in project.tests for folder in test.parents if folder.is_relative_to(root)
    )
    machinery = [
        *filter(Path.is_file, project.tests),
        *settings,
        *filter(Path.is_file, (folder / "conftest.py" for folder in above)),
    ]

    skip = {os.path.realpath(path) for path in leave_out}
    own = {project.code, project.folder / f"{project.name}.py"}
    asked = "\n".join(map(read_text, machinery))
    said = "\n".join([*texts, asked, *map(read_text, own)])
    if only_named:
        unnamed = (
            path
            for home in homes
            for path in home.iterdir()
            if path.suffix != ".py" and path.name not in said
        )
        skip |= {
            os.path.realpath(path) for path in unnamed if not any(home.is_relative_to(path) for home in homes)
        }
    found = [path for home in homes for path in _walk(home, project, skip, asked) if path not in own]
    found += [path for folder in above if folder not in homes for path in folder.glob("*.py")]
    for_tests = _named_by([*map(read_text, machinery)], found, project)
    briefs = [path for path in found if path.parent in homes and path.stem.lower() == "readme"]
    named = for_tests | _named_by([*texts, *map(read_text, [*own, *briefs])], found, project)
    # Loose code, archives and sheets of marks may be other people's work, so they must be asked for by name.
    data = [
        path
        for path in found
        if path.suffix.lower() not in _CODE_AND_ARCHIVES and not _MAY_HOLD_MARKS.search(path.name)
    ]
    files = {path.relative_to(root).as_posix(): path for path in [*data, *sorted(named), *machinery]}
    fixed = {*machinery, *for_tests, *data}
    return Layout(root, files, frozenset(name for name, path in files.items() if path in fixed))


def _walk(home: Path, project: Project, skip: set[str], asked: str) -> Iterator[Path]:
    for here, folders, files in os.walk(home, followlinks=True):
        real = os.path.realpath(here)
        # Another project, or someone's copy of this one.
        is_other = any(
            name == f"{project.name}.py" or name == f"test_{os.path.basename(here)}.py" for name in files
        )
        if real in skip or (Path(here) != home and (is_other or NOT_COURSE_MARKS & {*files, *folders})):
            folders.clear()
            continue
        skip.add(real)
        folders[:] = [name for name in folders if _may_be_copied(name, project)]
        for name in files:
            path = Path(here, name)
            # The tests may ask for data, such as sudoku_solution.txt, whatever it is called.
            is_data = path.suffix.lower() not in _CODE_AND_ARCHIVES and not name.startswith(".")
            is_asked_for = is_data and (
                name in asked or (path.parent != home and f"{path.parent.name}/" in asked)
            )
            if (
                (is_asked_for or _may_be_copied(name, project))
                and os.path.realpath(path) not in skip
                and path.is_file()
            ):
                yield path


def _may_be_copied(name: str, project: Project) -> bool:
    is_litter = name.startswith(".") or name in ("__pycache__", "__MACOSX", "node_modules")
    return not is_litter and not _FOR_TEACHERS.search(name.replace(project.name, ""))


def _named_by(texts: list[str], candidates: list[Path], project: Project) -> set[Path]:
    """The files that these import or mention, and the ones that those do in turn."""
    found: set[Path] = set()
    waiting = list(texts)
    rest = [
        path
        for path in candidates
        if not path.name.startswith(("test_", "conftest.")) and _may_be_copied(path.name, project)
    ]
    while waiting:
        text = waiting.pop()
        imported = set(
            re.findall(r"\w+", " ".join(re.findall(r"\b(?:import|from|pytest_plugins|-p)\b.*", text)))
        )
        for path in rest:
            is_imported = (
                path.suffix == ".py"
                and (path.stem if path.stem != "__init__" else path.parent.name) in imported
            )
            if path not in found and path.stem != project.name and (is_imported or path.name in text):
                found.add(path)
                waiting += [read_text(path)] if path.suffix == ".py" else []
    return found
