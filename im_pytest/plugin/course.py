"""Which code each test file is about, and whether it is a course's test file at all."""

import os
import sys
from pathlib import Path

import pytest

from im_pytest.plugin.code import Code, FreshFinder
from im_pytest.projects import code_file, file_names, project_name

COURSE = pytest.StashKey["Course"]()


class Course:
    """The projects of one pytest run. It touches nothing until a test file turns out to be a project's."""

    def __init__(self, folder: Path, suffix: str = "", only: Code | None = None) -> None:
        self.folder = folder
        self.suffix = suffix
        self.only = only  # in a worker, the code is settled before pytest starts
        self._by_test_file: dict[Path, Code] = {}
        self._by_code_file: dict[Path, Code] = {}
        self._declared: dict[Path, bool] = {}
        self._finders: dict[Path, FreshFinder] = {}
        self._entered: Path | None = None
        self._patch = pytest.MonkeyPatch()

    def code_for(self, test_file: Path) -> Code:
        if self.only:
            return self.only
        if test_file not in self._by_test_file:
            folders = [self.folder, test_file.parent]
            name = project_name(test_file, folders, self.suffix)
            path = code_file(name, folders, self.suffix)
            code = self._by_code_file.setdefault(path, Code(name, path, bool(self.suffix)))
            self._by_test_file[test_file] = code
        return self._by_test_file[test_file]

    def is_project(self, test_file: Path) -> bool:
        """True of a file that has a solution to run, or has a code file and names this library."""
        if self.only:
            return True
        if test_file not in self._declared:
            self._declared[test_file] = self._looks_like_project(test_file)
        return self._declared[test_file]

    def _looks_like_project(self, test_file: Path) -> bool:
        if test_file.suffix != ".py" or not test_file.name.startswith("test_") or not test_file.is_file():
            return False
        if self.suffix:
            # With only the stub there, a plain import must fail for want of the solution, not read the stub.
            code = self.code_for(test_file)
            return code.path.is_file() or code_file(code.name, [self.folder, test_file.parent]).is_file()
        return b"im_pytest" in test_file.read_bytes() and self.code_for(test_file).path.is_file()

    def enter(self, test_file: Path) -> Code:
        """Get imports and data files ready for the tests of one file."""
        code = self.code_for(test_file)
        if test_file != self._entered:
            self.leave()
            self._entered = test_file
            code.activate()
            if not self.only and (home := code.path.parent) not in self._finders:
                self._finders[home] = FreshFinder(under=os.path.join(home, ""))
                self._finders[home].install()
            if test_file.parent != self.folder:
                from im_pytest.plugin.shared_data import read_also_from

                read_also_from(test_file.parent, self._patch)
        return code

    def enter_early(self, args: list[str]) -> None:
        """Before conftest.py is loaded, since that may import a project too."""
        for arg in args or ["."]:
            path = Path(os.path.abspath(self.folder / arg.partition("::")[0]))
            for test_file in [path / name for name in file_names(path)] or [path]:
                if self.is_project(test_file):
                    self.code_for(test_file).activate()

    def leave(self) -> None:
        self._entered = None
        self._patch.undo()

    def close(self) -> None:
        self.leave()
        for code in self._by_code_file.values():
            code.deactivate()
            if code.module is not None and sys.modules.get(code.name) is code.module:
                del sys.modules[code.name]
        for finder in self._finders.values():
            if finder in sys.meta_path:
                sys.meta_path.remove(finder)
