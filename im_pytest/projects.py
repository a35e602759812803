"""From a name or a path to a project's code file and test files."""

import os
import re
import sys
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

SOLUTION_SUFFIX = "_solution"
REPORT_MARK = ".im-pytest-report"
RELEASE_MARK = ".im-pytest-release"
NOT_COURSE_MARKS = {
    REPORT_MARK,
    RELEASE_MARK,
    "pyvenv.cfg",
    "conda-meta",
}  # the last two: Python environments

_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
_STANDARD_EXTENSIONS = os.path.join(sys.base_exec_prefix, "DLLs", "")  # apart from the rest, on Windows
_THIS_PACKAGE = os.path.dirname(__file__) + os.sep


class ProjectError(Exception):
    """A file that a check needs is not there. The message holds the likely fix."""


class Project(NamedTuple):
    name: str
    code: Path  # the file that `module` stands for
    tests: tuple[Path, ...]
    folder: Path  # the working folder of a run
    solution: bool = False

    @property
    def tests_folder(self) -> Path:
        return Path(os.path.commonpath([test.parent for test in self.tests]))

    def without_hidden_tests(self) -> "Project":
        return self._replace(tests=tuple(test for test in self.tests if not is_hidden_test(test)))


def is_installed(path: str) -> bool:
    """Whether a file belongs to Python or a library, and so is nobody's work in progress."""
    return (
        path.startswith((_STANDARD_LIBRARY, _STANDARD_EXTENSIONS, _THIS_PACKAGE, "<frozen "))
        or f"{os.sep}site-packages" in path
        or f"{os.sep}dist-packages" in path
    )


def solution_suffix(asked: bool = False) -> str:
    """What follows the project's name in the file to test: nothing, for a student's."""
    return os.environ.get("IM_SOLUTION_SUFFIX", "").strip() or (SOLUTION_SUFFIX if asked else "")


def project_name(test_file: Path, folders: Sequence[Path], suffix: str = "") -> str:
    """test_dna_extra.py belongs to dna, unless there is a code file called dna_extra."""
    words = test_file.stem.removeprefix("test_").split("_")
    names = ["_".join(words[:length]) for length in range(len(words), 0, -1)]
    for name in names:
        if _has_code(name, folders, suffix):
            return name
    return next(
        (name for name in reversed(names) if os.path.isfile(test_file.with_name(f"test_{name}.py"))), names[0]
    )


def _has_code(name: str, folders: Sequence[Path], suffix: str) -> bool:
    endings = ("", suffix or SOLUTION_SUFFIX)
    return any(os.path.isfile(folder / f"{name}{ending}.py") for folder in folders for ending in endings)


def code_file(name: str, folders: Sequence[Path], suffix: str = "") -> Path:
    """The first that exists, or else where it should have been."""
    paths = [folder / f"{name}{suffix}.py" for folder in folders]
    return next((path for path in paths if os.path.isfile(path)), paths[0])


def test_files(name: str, folder: Path, code_folder: Path, suffix: str = "") -> tuple[Path, ...]:
    """A project's test files in one folder, the main one first."""
    main = f"test_{name}.py"
    found = [folder / main] if os.path.isfile(folder / main) else []
    for file in file_names(folder):
        # "test_dna_extra (1).py" is a second download, not a further file.
        if file.startswith(f"test_{name}_") and file.endswith(".py") and " " not in file[len(main) :]:
            owner = project_name(folder / file, [code_folder, folder], suffix)
            if len(owner) <= len(name) or not _has_code(owner, [code_folder, folder], suffix):
                found.append(folder / file)
    # Hidden tests come last, so that the code cannot carry their inputs into a test that is shown.
    return tuple(sorted(found, key=is_hidden_test))


def is_hidden_test(test_file: Path) -> bool:
    """test_dna_hidden.py or test_dna_hidden_more.py, but not the tests of a project fit_hidden_markov."""
    found = re.fullmatch(r"(?:test_)?(.+)_hidden(.*)\.py", test_file.name, re.IGNORECASE)
    if found is None:
        return False
    name, rest = found.groups()
    is_project = _has_code(name, [test_file.parent], "") or test_file.with_name(f"test_{name}.py").is_file()
    return is_project or not rest.strip("_0123456789")


def file_names(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def absolute(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.abspath(os.path.expanduser(path)))


def shown(path: Path) -> str:
    """A path as short as it can be from the working folder."""
    return str(path).removeprefix(os.path.join(os.getcwd(), ""))


def find_project(
    target: str | os.PathLike[str], tests: str | os.PathLike[str] | None = None, suffix: str = ""
) -> Project:
    """`target` is a project's name, its code file, its test file or its folder."""
    path = absolute(target)
    name, folder = path.name.removesuffix(".py").removesuffix(".ipynb"), path.parent
    if os.fspath(target) != name and path.is_dir() and not os.path.isfile(path / f"test_{name}.py"):
        name, folder = _only_project_in(path, suffix) or name, path
    # A project may be called test_tube or my_solution.
    is_own_name = all(os.path.isfile(folder / file) for file in (f"test_{name}.py", f"{name}.py"))
    if not is_own_name and name.startswith("test_") and os.path.isfile(folder / f"{name}.py"):
        tests = tests or folder / f"{name}.py"
        name = project_name(folder / f"{name}.py", [Path.cwd(), folder], suffix)
        folder = code_file(name, [Path.cwd(), folder], suffix).parent
    elif not is_own_name and name.endswith(ending := suffix or SOLUTION_SUFFIX):
        name, suffix = name.removesuffix(ending), ending
    elif not os.path.isfile(folder / f"{name}{suffix}.py") and any(
        os.path.isfile(path / file) for file in (f"test_{name}.py", f"{name}{suffix}.py")
    ):
        folder = path
    found = find_tests(name, folder, tests, suffix)
    code = code_file(name, [folder, found[0].parent] if suffix else [folder], suffix)
    if not os.path.isfile(code):
        raise ProjectError(missing_code(code))
    return Project(name, code, found, folder if folder.is_dir() else code.parent, bool(suffix))


def _only_project_in(folder: Path, suffix: str) -> str | None:
    tests = [
        folder / file for file in file_names(folder) if file.startswith("test_") and file.endswith(".py")
    ]
    names = list(dict.fromkeys(project_name(test, [folder], suffix) for test in tests))
    if len(names) > 1:
        raise ProjectError(f"{folder} holds several projects. Name one of them: {', '.join(names[:8])}.")
    return names[0] if names else None


def find_tests(
    name: str, code_folder: Path, tests: str | os.PathLike[str] | None = None, suffix: str = ""
) -> tuple[Path, ...]:
    if tests is not None:
        places = [absolute(tests)]
        if places[0].is_file():
            return (places[0],)
    else:
        shared = os.environ.get("IM_PROJECT_TESTS")
        places = [absolute(shared)] if shared else []
        places += [code_folder, Path.cwd(), code_folder / "project_tests", absolute("project_tests")]
    for place in dict.fromkeys(places):
        for folder in (place, place / name) if place not in (code_folder, Path.cwd()) else (place,):
            if found := test_files(name, folder, code_folder, suffix):
                return found
    raise ProjectError(_missing_tests(name, list(dict.fromkeys(places))))


def missing_code(code: Path) -> str:
    fact = f"There is no {code.name} in {code.parent}."
    files = file_names(code.parent)
    # exercise1.py is no misspelling of exercise2.py if it has tests of its own.
    others = [file for file in files if not file.startswith(("test_", ".")) and f"test_{file}" not in files]
    if code.stem.endswith(SOLUTION_SUFFIX):
        others = [file for file in others if file != code.name.replace(SOLUTION_SUFFIX, "")]
    else:
        others = [file for file in others if SOLUTION_SUFFIX not in file]
    near = _nearest(
        code.stem,
        [file for file in others if ".py" in file.lower() or file in (code.stem, f"{code.stem}.txt")],
    )
    if near and (code.parent / near).is_file():
        return f"{fact} If {near} is the one, rename it to {code.name}."
    if f"{code.stem}.ipynb" in others:
        return f"{fact} For code in a notebook, start its cell with %%test {code.stem}."
    return f"{fact} Save the code there under that name, or go to the folder that holds it."


def _missing_tests(name: str, places: list[Path]) -> str:
    wanted = f"test_{name}.py"
    if not places[0].exists():
        return f"Cannot look for {wanted}: {places[0]} does not exist."
    fact = f"There is no {wanted} in {' or '.join(str(place) for place in places if place.is_dir())}."
    if Path.cwd() in places and (below := _folder_below(Path.cwd(), wanted)):
        if os.path.isfile(f"{name}.py"):
            return f"{fact} There is one in {shown(below)}. Move it beside {name}.py."
        return f"{fact} There is one in {shown(below)}. Go to that folder, or check {shown(below / name)}."
    files = [file for place in places for file in file_names(place) if ".py" in file.lower()]
    tests = {file[5:]: file for file in files if file.lower().startswith("test")}
    if twin := next(
        (code for code in tests if re.fullmatch(rf"{re.escape(code[:-3])}( ?\(\d+\)|\.py)", name)), None
    ):
        return f"{fact} If {name}.py is your code for {tests[twin]}, rename it to {twin}."
    has_code = f"{name}.py" in files
    # With code of this name, the tests of some other code are not what was meant.
    near = _nearest(name, [code for code in tests if not (has_code and code in files)])
    if near is None and f"{name}_test.py" not in files:
        return f"{fact} Check the project's name, or put its test file beside the code."
    file = tests[near] if near else f"{name}_test.py"
    meant = file[5:].removesuffix(".py")
    if file == f"test_{meant}.py" and meant.isidentifier():
        if not (meant.lower() == name.lower() and has_code):
            return f"{fact} Did you mean {meant}?"
        return f"{fact} There is {file}: the letter case of the two files' names must agree."
    return f"{fact} If {file} is the one, rename it to {wanted}."


def _folder_below(folder: Path, file: str) -> Path | None:
    """As after unpacking a download, which often makes a folder inside a folder."""
    level = [folder]
    for _ in range(2):
        inside = (
            parent / name for parent in level for name in file_names(parent) if not name.startswith(".")
        )
        level = list(filter(os.path.isdir, islice(inside, 500)))
        if found := next((place for place in level if os.path.isfile(place / file)), None):
            return found
    return None


def _nearest(stem: str, files: Iterable[str]) -> str | None:
    """The file that is most likely `stem` misspelled, downloaded twice or saved with another ending."""
    from difflib import get_close_matches

    stems = {file.lower().partition(".")[0]: file for file in files}
    copies = [
        other for other in stems if other.startswith(stem.lower()) and not other[len(stem) :][:1].isalpha()
    ]
    near = copies or get_close_matches(stem.lower(), stems, n=1, cutoff=0.65)
    return stems[near[0]] if near else None
