"""All that a waiting process may settle before it knows its job. Equal setups can share one."""

import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from im_pytest.job import Cell, Job, Sandbox
from im_pytest.projects import is_installed

_SETTINGS = (
    "pytest.toml",
    ".pytest.toml",
    "pytest.ini",
    ".pytest.ini",
    "pyproject.toml",
    "tox.ini",
    "setup.cfg",
)
# Plugins of pytest's own that cost time, and do nothing unless an option or a fixture asks.
_FOR_OPTIONS_ONLY = ("junitxml", "pastebin", "stepwise", "setuponly", "setupplan", "faulthandler")
_IMPORT = re.compile(r"^[ \t]*(?:from +([\w.]+) +import +\(?([\w, ]*)|import +([\w., ]+))", re.MULTILINE)
_CHANGES_HOW_IMPORTS_GO = re.compile(r"\benviron\b|\bsys\.path\b")
_NOT_PRELOADED = {*sys.stdlib_module_names, "pytest", "im_pytest"}


class Setup(NamedTuple):
    project: str
    tests: tuple[Path, ...]
    pytest_explains: bool
    args: tuple[str, ...]
    folder: Path  # where pytest starts
    before_conftest: bool  # whether the job must be known before pytest loads conftest.py
    environment: tuple[tuple[str, str], ...]
    path: tuple[str, ...]
    libraries: tuple[str, ...]
    settings: tuple[tuple[str, str], ...]  # pytest's, by file
    installs: tuple[int, ...]  # changes when a package is installed
    sandbox: Sandbox | None
    hidden: dict[str, bytes]
    rehearsal: Job | None  # to collect the tests for, ahead of the real job
    collected: tuple[tuple[str, str], ...]  # the files that this reads


class Use(NamedTuple):
    """What a standby is told of its future."""

    again: bool  # it is likely to get more than one job
    has_idle_time: bool  # its workers are forked well before their jobs
    is_spare: bool  # it is itself started ahead of its job


def _folders_above(tests: tuple[Path, ...]) -> list[str]:
    return list(dict.fromkeys(str(parent) for test in tests for parent in test.parents))


def settings_for(tests: tuple[Path, ...]) -> tuple[tuple[str, str], ...]:
    files = (os.path.join(parent, name) for parent in _folders_above(tests) for name in _SETTINGS)
    return tuple((file, read_text(file)) for file in files if os.access(file, os.R_OK))


def collected_files(tests: tuple[Path, ...]) -> tuple[tuple[str, str], ...]:
    """The test files and the conftest.py files that apply to them, each with its text."""
    conftests = (os.path.join(parent, "conftest.py") for parent in _folders_above(tests))
    return tuple((file, read_text(file)) for file in [*map(str, tests), *filter(os.path.exists, conftests)])


def clean_path() -> list[str]:
    """sys.path without the folder of the script or notebook, where a random.py would break pytest itself."""
    script = getattr(sys.modules.get("__main__"), "__file__", None)
    local = {os.getcwd(), os.path.dirname(os.path.abspath(script or ""))} if script else {os.getcwd()}
    entries = [os.path.abspath(entry) for entry in sys.path if isinstance(entry, str)]
    return [entry for entry in entries if entry not in local or is_installed(entry + os.sep)]


def setup_for(job: Job) -> Setup:
    project = job.project
    folder = project.tests_folder
    targets = [str(test.relative_to(folder)) for test in project.tests]
    # pytest reads a [ in a path as the start of a test's parameters. Events picks the files from a folder.
    has_bracket = any("[" in target for target in targets)
    in_cell = job.has_tests_in_cell
    # Pinned, or pytest lists every folder up to the first with settings, which can hang on a synced home.
    root = project.folder if folder.is_relative_to(project.folder) else folder
    args = [f"--rootdir={os.path.relpath(root, folder)}"]
    args += ["-p", "no:im_pytest", "--assert=plain", "--capture=no"]  # Events does all three its own way
    args += ["-v", "--color=yes"] if job.raw else ["--color=no", "--no-header", "--no-summary"]
    args += [f"--im-{flag.removeprefix('--')}" for flag in job.flags]  # the spelling that is always ours
    stems = {test.stem for test in project.tests}
    if len(stems) < len(project.tests) or "." in "".join(stems):
        args.append("--import-mode=importlib")  # the default cannot import two files of one name, or test_1.2
    args += ["."] if has_bracket or in_cell else targets

    has_conftest = any(
        os.path.exists(os.path.join(parent, "conftest.py")) for parent in _folders_above(project.tests)
    )
    settings, tests = settings_for(project.tests), [*map(read_text, project.tests)]
    is_plain = not (has_conftest or settings or job.raw or in_cell or os.environ.get("PYTEST_ADDOPTS"))
    if is_plain and not any("record_" in text for text in tests):  # junitxml has fixtures of such names
        args[:0] = [word for plugin in _FOR_OPTIONS_ONLY for word in ("-p", f"no:{plugin}")]
    own = {str(project.folder), str(folder)}
    path = [entry for entry in clean_path() if entry not in own]
    installs = [os.stat(entry).st_mtime_ns for entry in path if is_installed(entry) and os.path.exists(entry)]
    code = "\n".join(f"import {name}" for name in job.cell.libraries) if job.cell else read_text(project.code)
    ignored = ("PYTEST_CURRENT_TEST", "IM_SOLUTION_SUFFIX")
    return Setup(
        project.name,
        project.tests,
        job.pytest_explains,
        tuple(args),
        folder,
        has_conftest or has_bracket or job.raw,  # --raw prints the time since pytest started
        tuple(item for item in _environment(job).items() if item[0] not in ignored),
        tuple(path),
        _libraries([code, *tests], own),
        settings,
        tuple(installs),
        job.sandbox,
        dict(job.hidden),
        _rehearsal(job) if job.same_tests else None,
        collected_files(project.tests) if job.same_tests else (),
    )


def _rehearsal(job: Job) -> Job:
    """Without all that changes from one check to the next."""
    blank = job.cell and Cell("", (), {}, (), b"")
    return job._replace(cell=blank, cells=(), done={}, failfast=False, variant=None, test_limit=None)


def _environment(job: Job) -> Mapping[str, str]:
    if job.sandbox is None:
        return os.environ
    from im_pytest import contain

    return contain.environment(job.sandbox.folder)


def read_text(path: str | Path) -> str:
    try:
        with open(path, "rb") as file:
            return file.read().decode("utf-8-sig", "replace")
    except OSError:
        return ""


def _libraries(sources: list[str], folders: set[str]) -> tuple[str, ...]:
    """What these sources and their helper modules import, to be imported ahead of time.

    Going by the text, not by the last run, means that an import which the student deletes is gone.
    """
    libraries: set[str] = set()
    seen: set[str] = set()
    while sources:
        source = sources.pop()
        if _CHANGES_HOW_IMPORTS_GO.search(source):
            continue
        for package, members, modules in _IMPORT.findall(source):
            words = [part.split()[0] for part in (members or modules).split(",") if part.strip()]
            for name in [package, *(f"{package}.{word}" for word in words)] if package else words:
                top = name.partition(".")[0]
                if not top or top in _NOT_PRELOADED or "__" in name or name in seen:
                    continue
                seen.add(name)
                local = [os.path.join(folder, top) for folder in folders]
                if helpers := [f"{stem}.py" for stem in local if os.path.isfile(f"{stem}.py")]:
                    sources.append(read_text(helpers[0]))
                elif not any(map(os.path.isdir, local)):
                    libraries.add(name)
    return tuple(sorted(libraries))
