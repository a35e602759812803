"""Checks code that a notebook has defined, against the tests that a target names."""

import os
from argparse import Namespace
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from im_pytest.checks import check_job, check_project, job_for, not_started
from im_pytest.job import CANNOT_UNPACK
from im_pytest.notebook.defined import written_in
from im_pytest.notebook.packing import live_cell, packed
from im_pytest.projects import Project, ProjectError, absolute, code_file, find_tests, project_name
from im_pytest.report import Report
from im_pytest.run.pool import Pool
from im_pytest.run.processes import has_processes
from im_pytest.run.setup import read_text
from im_pytest.run.supervisor import Watcher

OWN_TESTS = "own tests"  # a project's name that no import can clash with
NO_CELL = "<check>"  # in place of a cell's file, for functions that were given to check()


class Definitions:
    """What a cell, a `with` block or a call of check() puts up for testing."""

    def __init__(self, namespace: dict[str, Any], names: list[str], file: str, label: str) -> None:
        self.namespace = namespace
        self.names = names
        self.file = file
        self.label = label

    def check(self, options: Namespace, pool: Pool, watcher: Watcher | None) -> Report:
        if options.solution and options.target:
            return check_project(options, pool, watcher)
        try:
            project = tests_for_cell(options.target, options.tests)
        except ProjectError as error:
            return not_started(str(options.target or options.tests), error)
        own_tests = not (options.target or options.tests)
        cell = live_cell(self.namespace, self.names, self.file, self.label, own_tests)
        copy = cell
        if has_processes():
            files = [*project.tests, project.tests_folder / "conftest.py"]
            copy = packed(cell, "\n".join(map(read_text, files)))
        report = check_job(job_for(project, options, copy), options, pool, watcher)
        if report.problem and report.problem.message == CANNOT_UNPACK:
            report = check_job(job_for(project, options, cell), options, pool, watcher)
        report.notes += self._left_out(report, own_tests)
        return report

    def _left_out(self, report: Report, own_tests: bool) -> Iterator[str]:
        """What the student may well think has been checked."""
        for name in written_in(self.namespace, report.undefined)[:1]:
            yield (
                f"The notebook has a {name} from another cell or an earlier run. "
                + ("Give it to check() too." if self.file == NO_CELL else "Only this cell's code is checked.")
            )
        tests = written_in(self.namespace, (name for name in self.names if name.startswith("test_")))
        if tests and report.tests and not own_tests:
            yield f"{tests[0]} was not run. For a cell's own tests, use %%test or checking() with no name."


def tests_for_cell(target: str | os.PathLike[str] | None, tests: str | None) -> Project:
    """`target` is a project, a test file, a folder of them, or nothing for the tests in the cell."""
    here = Path.cwd()
    if not target and not tests:
        return Project(OWN_TESTS, here / "the cell", (here / "cell",), here)
    given = os.fspath(target or tests or "")
    path = absolute(given)
    name = path.name.removesuffix(".py")
    files: tuple[Path, ...] = ()
    if not target or name.startswith("test_") or (path.is_dir() and given != name):  # plainly no project
        files = _tests_at(path)
        if not files:
            raise ProjectError(f"There is no {given} in {here}. Check how its path is spelled.")
    else:
        try:
            return Project(name, here / "the cell", find_tests(name, path.parent, tests), here)
        except ProjectError:
            if not tests and (path.is_dir() or "def test" in read_text(path)):
                files = _tests_at(path)
            if not files:
                raise
    return Project(_import_name(files, here), here / "the cell", files, here)


def _tests_at(path: Path) -> tuple[Path, ...]:
    if path.is_dir():
        return _tests_below(path)
    return next(((file,) for file in (path, Path(f"{path}.py")) if file.is_file()), ())


def _tests_below(folder: Path) -> tuple[Path, ...]:
    found = []
    for here, folders, files in os.walk(folder):
        # Jupyter keeps old copies of test files in .ipynb_checkpoints.
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "site-packages")
        found += [
            Path(here, name) for name in sorted(files) if name.startswith("test_") and name.endswith(".py")
        ]
    if not found:
        raise ProjectError(f"There is no test_*.py in {folder} or below it.")
    return tuple(found)


def _import_name(files: tuple[Path, ...], here: Path) -> str:
    """The name under which these tests can import the cell. test_json.py must not lose the real json."""
    names = list(dict.fromkeys(project_name(file, [here, file.parent]) for file in files))
    with_code = [name for name in names if (code := code_file(name, [here])).is_file() and code not in files]
    free = (name for name in names if name.isidentifier() and not _is_importable(name))
    return with_code[0] if with_code else next(free, "the tests")


def _is_importable(name: str) -> bool:
    try:
        return find_spec(name) is not None
    except ValueError:  # imported, but from no file
        return True


def unfinished(target: str, error: BaseException, file: str) -> Report:
    """For a cell whose own run ended in an error, so that there is nothing to test."""
    from im_pytest.explain.failures import explain_load
    from im_pytest.explain.scene import Scene

    scene = Scene(Project(target, Path("the cell"), (), Path.cwd()))
    scene.code_files.add(file)
    scene.labels[file] = "the cell"
    return Report(target or OWN_TESTS, "the cell", problem=explain_load(error, scene))
