"""The code under test: loaded from source, once per run, under the project's name."""

import io
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stderr, redirect_stdout
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType, TracebackType
from typing import TYPE_CHECKING

from im_pytest import _import
from im_pytest.job import IS_LOADING
from im_pytest.projects import ProjectError, is_installed, missing_code

if TYPE_CHECKING:
    from im_pytest.plugin.unrun import Fault


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """It, and that of every function, class and comprehension inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


class FreshLoader(SourceFileLoader):
    """Neither reads nor writes bytecode, which can hide an edit made within the same second."""

    def get_code(self, fullname: str) -> CodeType:
        __tracebackhide__ = True
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)


class FreshFinder:
    """Has the files that people edit loaded by `loader`: those below `folders`, or all but libraries."""

    def __init__(self, loader: Callable[[str, str], FreshLoader] = FreshLoader) -> None:
        self.loader = loader
        self.folders: set[str] | None = None
        self.also: set[str] = set()  # files to take even if they are installed
        self.suffix = ""  # with one, `import dna` finds dna_solution.py if there is such a file

    def install(self) -> None:
        if self not in sys.meta_path:
            others = [
                finder for finder in sys.meta_path if finder is PathFinder or isinstance(finder, FreshFinder)
            ]
            sys.meta_path.insert(sys.meta_path.index(others[0]), self)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if self.suffix and path is None:
            for folder in (os.getcwd(), *sys.path):
                file = os.path.abspath(os.path.join(folder, f"{name}{self.suffix}.py"))
                if not is_installed(file) and os.path.isfile(file):
                    return spec_from_file_location(name, file, loader=self.loader(name, file))
        spec = PathFinder.find_spec(name, path, target)
        if not (spec and spec.origin and isinstance(spec.loader, SourceFileLoader)):
            return None
        is_near = self.folders is None or spec.origin.startswith(tuple(self.folders))
        if spec.origin in self.also or (is_near and not is_installed(spec.origin)):
            spec.loader = self.loader(name, spec.origin)
        return spec


class LoadError(Exception):
    """The code tried to end or skip the run while it was being loaded."""


class Code:
    """One project's code file. It is also the finder and loader behind `import <project>`."""

    may_adopt = True  # the module that a conftest.py has imported from this file already

    def __init__(self, name: str, path: Path, solution: bool) -> None:
        self.name = name
        self.path = path
        self.solution = solution
        self._faults: dict[str, dict[int, Fault]] = {}
        self.module: ModuleType | None = None
        self.error: tuple[Exception, TracebackType | None] | None = None

    def activate(self) -> None:
        """Make the project's name mean this file, whatever it meant before."""
        present = sys.modules.pop(self.name, None)
        if self.module is None and self.may_adopt and getattr(present, "__file__", None) == str(self.path):
            self.module = present
        if self.module is not None:
            sys.modules[self.name] = self.module
        self.deactivate()
        sys.meta_path.insert(0, self)
        self._come_first()

    def _come_first(self) -> None:
        """pytest puts the tests' folder first, where a teacher's helper would replace the student's own."""
        folder = str(self.path.parent)
        sys.path[:] = [folder, *(entry for entry in sys.path if entry != folder)]

    def deactivate(self) -> None:
        if self in sys.meta_path:
            sys.meta_path.remove(self)

    def load(self) -> ModuleType:
        __tracebackhide__ = True
        if self.error:
            raise self.error[0].with_traceback(self.error[1])
        if self.module is None:
            spec = self.find_spec(self.name)
            assert spec is not None
            self.module = sys.modules[self.name] = module_from_spec(spec)
            self._come_first()
            token, argv, sys.argv = IS_LOADING.set(True), sys.argv, [str(self.path)]
            try:
                self.execute(self.module)
            except BaseException as error:
                self.module = None
                sys.modules.pop(self.name, None)
                if isinstance(error, KeyboardInterrupt):
                    raise
                if isinstance(error, Exception) and type(error).__name__ not in ("SkipTest", "Exit"):
                    self.error = error, error.__traceback__
                    raise
                stopped = LoadError(f"{self.path.name} raised {error!r} while it was being loaded")
                self.error = stopped, None
                raise stopped from error
            finally:
                IS_LOADING.reset(token)
                sys.argv = argv
        return self.module

    def execute(self, module: ModuleType) -> None:
        __tracebackhide__ = True
        if not self.path.is_file():
            raise ProjectError(missing_code(self.path))
        # Left open: the code may keep a reference, as logging.basicConfig() does.
        void = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", errors="replace")
        with redirect_stdout(void), redirect_stderr(void):
            exec(self.compiled(), vars(module))

    def faults(self, file: str) -> "dict[int, Fault]":
        """Of one of its test files."""
        if file not in self._faults:
            source = Path(file).read_bytes() if os.path.isfile(file) else b""
            self._faults[file] = _import("plugin.toothless").faults_in(
                _import("explain.testfile").TestFile(file, source)
            )
        return self._faults[file]

    def label(self, file: str) -> str:
        return os.path.basename(file)

    def compiled(self) -> CodeType:
        __tracebackhide__ = True
        return FreshLoader(self.name, str(self.path)).get_code(self.name)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != self.name:
            return None
        return spec_from_file_location(name, self.path, loader=_ProjectLoader(self))


class _ProjectLoader(FreshLoader):
    def __init__(self, code: Code) -> None:
        super().__init__(code.name, str(code.path))
        self.code = code

    def exec_module(self, module: ModuleType) -> None:
        __tracebackhide__ = True
        if self.code.module is not None:  # importlib.reload(), or an import after a test has dropped it
            self.code.execute(module)
        else:
            sys.modules[self.name] = self.code.load()
