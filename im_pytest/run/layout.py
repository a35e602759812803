"""Which of a project's files go into a scratch folder, and where."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from im_pytest.projects import NOT_COURSE_MARKS, Project, file_names
from im_pytest.run.setup import read_text, settings_for

_FOR_TEACHERS = re.compile(r"(?<!re)(?<!dis)solution|(?-i:Solution)|walk.?through", re.IGNORECASE)
_CODE_AND_ARCHIVES = re.compile(r"\.(pyc?|ipynb|[qr]md|zip|tar|tgz|7z|rar|bak|orig)\b|~$", re.IGNORECASE)
_MAY_HOLD_MARKS = re.compile(r"(grade|mark|submission|hand.?in).*\.(csv|tsv|xlsx?|ods)$", re.IGNORECASE)
_MAY_HOLD_A_CLASS = re.compile(r"(?<![a-z])(submission|hand.?in|grade)s?(?![a-z])", re.IGNORECASE)
_IMPORT = re.compile(
    r"\bfrom +[\w.]+ +(?=import)|\bimport +\([^)]*|\b(?:import(?:_module|orskip)?|pytest_plugins)\b.*|-p .*"
)
_PYTEST_SECTION = re.compile(r"^\[(tool[.:])?pytest", re.MULTILINE)
_LOOKS_UP = re.compile(r"""["'/]\.\.["'/]|\.parent\.parent|\.parents\[|dirname\([\w.]*dirname""")


class Layout(NamedTuple):
    """Paths are relative to `root`, so that a copy has the same settings, conftest.py files and test ids."""

    root: Path
    files: dict[str, Path]
    for_tests: frozenset[str]  # those that a hand-in's own file of the same name must not replace
    for_solution: frozenset[str]  # the modules that nothing but the code file imports

    def without(self, names: Collection[str]) -> "Layout":
        return self._replace(files={name: path for name, path in self.files.items() if name not in names})


def earlier_solutions(project: Project) -> dict[str, bytes]:
    """An earlier project that a solution imports is that project's solution."""
    suffix = project.code.stem.removeprefix(project.name) if project.solution else ""
    names = _imported(read_text(project.code)) - {project.name} if suffix else set()
    paths = {f"{name}.py": project.code.with_name(f"{name}{suffix}.py") for name in names}
    return {name: path.read_bytes() for name, path in paths.items() if path.is_file()}


def layout_of(
    project: Project, leave_out: Collection[Path] = (), texts: Sequence[str] = (), only_named: bool = False
) -> Layout:
    """The tests with their settings and data, and the helper modules. No code file and no solution.

    `texts` are further code that may name files. With `only_named`, data that nothing names is left out.
    """
    settings = _settings(project)
    homes = list(dict.fromkeys([project.folder, project.tests_folder]))
    stub = project.folder / f"{project.name}.py"
    own = {project.code, stub}
    looking_up = [text for text in map(read_text, [*project.tests, *own]) if _LOOKS_UP.search(text)]
    reach = [*homes, *(file.parent for file in settings), *([project.folder.parent] if looking_up else [])]
    root = Path(os.path.commonpath(reach))
    parents = dict.fromkeys(up for test in project.tests for up in test.parents if up.is_relative_to(root))
    conftests = [folder / "conftest.py" for folder in parents]
    machinery = [file for file in [*project.tests, *settings, *conftests] if file.is_file()]
    asked = "\n".join(map(read_text, machinery))
    said = "\n".join([*texts, asked, *map(read_text, own)])

    # All that is in the project's folder, and of the folders above it, what is asked for by name.
    looking_up += [read_text(file) for file in conftests if file.parent not in homes]
    shared = path_parts("\n".join(looking_up))
    on_path = re.findall(r"[\w-]+", " ".join(re.findall("pythonpath.*", asked)))
    skip = {os.path.realpath(path) for path in leave_out}

    def is_wanted(entry: Path) -> bool:
        if entry.parent not in homes:
            return entry.suffix == ".py" or entry.name in shared or entry.name in on_path
        return not only_named or entry.suffix == ".py" or entry.name in said

    entries = [
        entry
        for folder in dict.fromkeys([*homes, *parents])
        for entry in map(folder.joinpath, file_names(folder))
        if is_wanted(entry) and entry not in own and entry not in [*homes, *parents]
    ]
    found = list(_walk(entries, project, skip | {os.path.realpath(home) for home in homes}, asked))
    briefs = [path for path in found if path.parent in homes and path.stem.lower() == "readme"]
    for_tests = _named_by([asked], found, project)
    given = for_tests | _named_by([*texts, *map(read_text, [stub, *briefs])], found, project)
    for_code = _named_by([read_text(project.code)], found, project)
    # Loose code, archives and sheets of marks may be other people's work, so they must be asked for by name.
    data = [path for path in found if _is_data(path) and not _MAY_HOLD_MARKS.search(path.name)]
    # An earlier project's stub only stands in for the student's own file.
    fixed = {*machinery, *data, *(path for path in for_tests if not is_project(path))}

    def names(paths: Iterable[Path]) -> dict[str, Path]:
        return {path.relative_to(root).as_posix(): path for path in paths}

    files = names([*data, *sorted(given | for_code), *machinery])
    for_solution = names(path for path in for_code - given if path.suffix == ".py")
    return Layout(root, files, frozenset(names(fixed)), frozenset(for_solution))


def is_project(module: Path) -> bool:
    return module.suffix == ".py" and module.with_name(f"{module.stem}_solution.py").is_file()


def path_parts(code: str) -> set[str]:
    """Any string may be a path. The blanks of an f-string become stars."""
    strings = re.findall(r"""(?<=["'])[^"'\n]+(?=["'])""", code)
    return {part for text in strings for part in re.split(r"[/\\]", re.sub(r"\{.*?\}", "*", text))}


def is_for_teachers(name: str, project: Project) -> bool:
    """The project's own name does not count, in a course on salt solutions."""
    has_the_word = _FOR_TEACHERS.search(project.name)
    return bool(_FOR_TEACHERS.search(name.replace(project.name, "") if has_the_word else name))


def _settings(project: Project) -> list[Path]:
    """The file that pytest would choose, if there is one."""
    found = [(Path(file), text) for file, text in settings_for(project.tests)]
    chosen = [file for file, text in found if "pytest" in file.name or _PYTEST_SECTION.search(text)]
    return (chosen or [file for file, _ in found if file.name == "pyproject.toml"])[:1]


def _is_data(path: Path) -> bool:
    return not _CODE_AND_ARCHIVES.search(path.name) and not path.name.startswith(".")


def _walk(entries: list[Path], project: Project, skip: set[str], asked: str) -> Iterator[Path]:
    for path in entries:
        if (real := os.path.realpath(path)) in skip:
            continue
        if path.is_file():
            # The tests may ask for data, such as sudoku_solution.txt, whatever it is called.
            is_asked_for = _mentions(asked, path.name) or (
                path.parent not in (project.folder, project.tests_folder) and f"{path.parent.name}/" in asked
            )
            if _may_be_copied(path.name, project) or (is_asked_for and _is_data(path)):
                yield path
        elif path.is_dir() and _may_be_copied(path.name, project):
            names = set(file_names(path))
            # Another project, someone's copy of this one, or a class's work.
            is_other = names & {f"{project.name}.py", f"test_{path.name}.py", *NOT_COURSE_MARKS} or (
                _MAY_HOLD_A_CLASS.search(path.name) and path.name not in path_parts(asked)
            )
            if not is_other:
                skip.add(real)
                yield from _walk([path / name for name in sorted(names)], project, skip, asked)


def _may_be_copied(name: str, project: Project) -> bool:
    is_litter = name.startswith(".") or name in ("__pycache__", "__MACOSX", "node_modules")
    return not is_litter and not is_for_teachers(name, project)


def _mentions(text: str, name: str) -> bool:
    return name in text and bool(re.search(rf"(?<![\w-]){re.escape(name)}(?!\w)", text))


def _imported(text: str) -> set[str]:
    return set(re.findall(r"\w+", " ".join(_IMPORT.findall(text))))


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
        imported = _imported(text := waiting.pop())
        for path in rest:
            module = path.stem if path.stem != "__init__" else path.parent.name
            is_named = (path.suffix == ".py" and module in imported) or _mentions(text, path.name)
            if is_named and path not in found and path.stem != project.name:
                found.add(path)
                waiting += [read_text(path)] if path.suffix == ".py" else []
    return found
