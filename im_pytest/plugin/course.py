"""Which code each test file is about, and whether it is a course's test file at all."""

import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from im_pytest.plugin.code import Code, FreshFinder
from im_pytest.projects import code_file, project_name

if TYPE_CHECKING:
    from im_pytest.explain.vetting import Vet

_IMPORTS_US = re.compile(rb"im_pytest(?!\.(gates|evals))")
_TAKES_MODULE = re.compile(rb"def test\w*\([^)]*\bmodule\s*[,)]")
_HAS_OWN_MODULE = re.compile(rb"def module\(|[\"'][\w, ]*\bmodule[\"',]")  # a fixture or a parameter

COURSE = pytest.StashKey["Course"]()


class Course:
    """The projects of one pytest run. It touches nothing until a test file turns out to be a project's."""

    def __init__(self, folder: Path, suffix: str = "", only: Code | None = None) -> None:
        self.folder = folder
        self.suffix = suffix
        self.only = only  # in a worker, the code is settled before pytest starts
        self.module_is_taken = False  # by another fixture of that name
        self.vet: Vet | None = None
        self._lasting = pytest.MonkeyPatch()
        self._by_test_file: dict[Path, Code] = {}
        self._by_code_file: dict[Path, Code] = {}
        self._declared: dict[Path, bool] = {}
        self._finder = FreshFinder()
        self._finders: list[Any] = [self._finder]
        self._finder.folders, self._finder.suffix = set(), suffix
        if suffix:  # at once, since a conftest.py may import a project too
            self._finder.install()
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
        """True of a file that has a solution to run, or has a code file and uses this library."""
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
        text = test_file.read_bytes()
        takes_ours = (
            not self.module_is_taken and _TAKES_MODULE.search(text) and not _HAS_OWN_MODULE.search(text)
        )
        is_declared = takes_ours or _IMPORTS_US.search(text) or test_file.parent.name == "project_tests"
        return bool(is_declared) and self.code_for(test_file).path.is_file()

    def enter(self, test_file: Path) -> Code:
        """Get imports and data files ready for the tests of one file."""
        code = self.code_for(test_file)
        if test_file != self._entered:
            self.leave()
            self._entered = test_file
            code.activate()
            if not self.only and self._finder.folders is not None:
                self._finder.folders.add(os.path.join(code.path.parent, ""))
                self._finder.install()
            if test_file.parent != self.folder:
                from im_pytest.plugin.shared_data import read_also_from

                read_also_from(test_file.parent, self._patch)
        return code

    def vet_if_suspect(self, test_file: Path) -> None:
        """Under raw pytest, the test file is left to pytest unless the code could cheat at `==`."""
        code = self.code_for(test_file)
        if self.only or not code.path.is_file() or not re.search(rb"__eq__|\bANY\b", code.path.read_bytes()):
            return
        from im_pytest.plugin.rules import VettingFinder, start_vetting

        self.vet = self.vet or start_vetting(set(), self._lasting)
        self.vet.modules.add(code.name)
        self.vet.tests_use_any |= b"ANY" in test_file.read_bytes()
        sys.meta_path.insert(0, finder := VettingFinder(test_file))
        self._finders.append(finder)

    def leave(self) -> None:
        self._entered = None
        self._patch.undo()

    def close(self) -> None:
        self.leave()
        for code in self._by_code_file.values():
            code.deactivate()
            if code.module is not None and sys.modules.get(code.name) is code.module:
                del sys.modules[code.name]
        sys.meta_path[:] = [finder for finder in sys.meta_path if finder not in self._finders]
        self._lasting.undo()
