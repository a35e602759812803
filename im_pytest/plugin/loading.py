"""How a worker loads the files that people write: from source, and telling the supervisor."""

import ast
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import pytest

from im_pytest.explain.recorder import Recorder
from im_pytest.explain.scene import Scene
from im_pytest.explain.signals import HitBreakpoint
from im_pytest.explain.testfile import RECORDER, TestFile, test_file
from im_pytest.explain.vetting import with_vetting
from im_pytest.job import Job, Variant
from im_pytest.plugin.code import Code, FreshLoader
from im_pytest.plugin.grouping import names_used
from im_pytest.plugin.toothless import faults_in
from im_pytest.plugin.unrun import Fault
from im_pytest.projects import is_installed

Watch = Callable[[str], AbstractContextManager[None]]  # takes the label of a hand-in's cell, or nothing


@lru_cache(maxsize=64)
def _rewritten(file: TestFile) -> CodeType:
    # Private, but pytest's import hook, the only public way in, would read and write bytecode.
    from _pytest.assertion.rewrite import rewrite_asserts

    tree = ast.parse(file.source, file.path)
    rewrite_asserts(tree, file.source, file.path)
    return compile(with_vetting(tree), file.path, "exec", dont_inherit=True, optimize=0)


_faults = lru_cache(maxsize=64)(faults_in)


def compile_tests(file: TestFile, pytest_explains: bool) -> CodeType:
    return _rewritten(file) if pytest_explains else file.recording


def prepare(
    project: str, tests: tuple[Path, ...], hidden: dict[str, bytes], pytest_explains: bool, at_leisure: bool
) -> None:
    """Fill the caches that workers inherit. Nothing is run, and a worker reports whatever is wrong."""
    for path in tests:
        with suppress(OSError, SyntaxError, ValueError, RecursionError):
            file = test_file(str(path), hidden.get(str(path)) or path.read_bytes())
            _faults(file)
            compile_tests(file, pytest_explains)
            if at_leisure:  # many a run never asks for it
                names_used(file, project, frozenset())


class TestLoader(FreshLoader):
    """Loads a test file or conftest.py so that a failed assert can be explained."""

    __test__ = False

    def __init__(self, name: str, path: str, job: Job, scene: Scene) -> None:
        super().__init__(name, path)
        self.job = job
        self.scene = scene

    def exec_module(self, module: ModuleType) -> None:
        file = test_file(self.path, self.job.hidden.get(self.path) or self.get_data(self.path))
        vars(module)[RECORDER] = self.scene.recorders[self.path] = Recorder(file, self.scene.calls)
        exec(compile_tests(file, self.job.pytest_explains), vars(module))


class WatchedCode(Code):
    """The code under test, loaded inside `watch`, which times it and reports what goes wrong."""

    may_adopt = False
    plain_names: frozenset[str] = frozenset()  # what tests can call without importing it

    def __init__(self, job: Job, scene: Scene, watch: Watch) -> None:
        super().__init__(job.project.name, job.project.code, job.project.solution)
        self.scene = scene
        self.watch = watch
        self.before_loading: Callable[[], None] = lambda: None
        self.take(job)

    def take(self, job: Job) -> None:
        """Called again with the real job, if the first was a rehearsal."""
        self.job = job

    def execute(self, module: ModuleType) -> None:
        __tracebackhide__ = True
        self.before_loading()
        self.scene.module = module
        before = set(sys.modules)
        if self.job.cells:
            self._run_cells(module)
        else:
            with self.watch(""):
                self.fill(module)
        for name in sys.modules.keys() - before:
            file = getattr(sys.modules[name], "__file__", None)
            if isinstance(file, str) and not is_installed(file):
                self.scene.add_helper(name, file)

    def fill(self, module: ModuleType) -> None:
        __tracebackhide__ = True
        exec(self.compiled(), vars(module))

    def version(self, variant: Variant, is_changed: bool) -> dict[str, Any]:
        """The names that a fresh load of the code gives, as it was or changed."""
        names: dict[str, Any] = {"__name__": self.name, "__file__": str(self.path)}
        source = variant.source if is_changed else variant.original
        exec(compile(source, str(self.path), "exec", dont_inherit=True), names)
        return names

    def faults(self, file: str) -> dict[int, Fault]:
        recorder = self.scene.recorders.get(file)
        return _faults(recorder.file) if recorder else super().faults(file)

    def _run_cells(self, module: ModuleType) -> None:
        """A notebook that was handed in. As in the notebook, one cell's error does not stop the next."""
        lines = self.path.read_bytes().splitlines(keepends=True)
        for first, last, label in self.job.cells:
            with suppress(Exception, SystemExit, HitBreakpoint, pytest.skip.Exception), self.watch(label):
                source = b"\n" * (first - 1) + b"".join(lines[first - 1 : last])
                code = compile(
                    source, str(self.path), "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True
                )
                if awaiting := eval(code, vars(module)):
                    import_module("asyncio").run(awaiting)

    def label(self, file: str) -> str:
        return self.scene.label(file)

    def collector(self, folder: Path, parent: pytest.Collector) -> pytest.Collector | None:
        """For code that brings its own tests."""
        return None
