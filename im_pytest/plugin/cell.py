"""A notebook cell as the code under test, and as the home of its own tests."""

import ast
import builtins
import inspect
import io
import linecache
import pickle
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from pathlib import Path
from traceback import walk_tb
from types import CodeType, FunctionType, ModuleType
from typing import Any

import pytest

from im_pytest.explain.recorder import Recorder
from im_pytest.explain.scene import Scene
from im_pytest.explain.testfile import RECORDER, FunctionNode, TestFile, span
from im_pytest.job import CANNOT_UNPACK, Job, Variant
from im_pytest.plugin.code import nested_code
from im_pytest.plugin.loading import WatchedCode, compile_tests
from im_pytest.projects import ProjectError, is_installed

_MARIMO_PRIVATE = re.compile(r"_cell_[^_]+(_\w+)")  # how marimo renames a cell's _private names


class CellCode(WatchedCode):
    def __init__(
        self,
        job: Job,
        scene: Scene,
        watch: Callable[..., AbstractContextManager[None]],
        patch: pytest.MonkeyPatch,
    ) -> None:
        super().__init__(job, scene, watch)
        self.patch = patch
        self.namespace: dict[str, Any] = {}

    def take(self, job: Job) -> None:
        assert job.cell
        self.job, self.cell, scene = job, job.cell, self.scene
        scene.main_file = self.cell.file
        scene.calls.modules.update(self.cell.homes)
        scene.code_files.update(self.cell.sources)
        for file, (label, text) in self.cell.sources.items():
            scene.labels[file] = label
            if text:
                linecache.cache.setdefault(file, (len(text), None, text.splitlines(keepends=True), file))

    def fill(self, module: ModuleType) -> None:
        if isinstance(self.cell.namespace, dict):
            self.namespace = self.cell.namespace
        else:
            self.namespace = self.version(self.job.variant, is_changed=True)
        names = [self._as_written(name, self.namespace) for name in self.cell.names if name in self.namespace]
        module.__class__ = _window_on(self.namespace, names)

    def version(self, variant: Variant | None, is_changed: bool) -> dict[str, Any]:
        """A change goes into the functions' code objects, since the cell's top level must not run again."""
        assert isinstance(self.cell.namespace, bytes)
        # Private, but otherwise cloudpickle gives every version the very same classes.
        getattr(sys.modules.get("cloudpickle.cloudpickle"), "_DYNAMIC_CLASS_TRACKER_BY_ID", {}).clear()
        namespace = self._unpack(self.cell.namespace)
        for name in [*namespace, *filter(namespace.__contains__, self.cell.names)] if variant else ():
            self._as_written(name, namespace)  # as the changed source has them
        if variant and is_changed:
            changed = compile(variant.source, variant.file, "exec", dont_inherit=True)
            for function in _functions_behind(namespace.values(), variant.file):
                function.__code__ = _twin(function.__code__, changed) or function.__code__
        return namespace

    def _as_written(self, name: str, namespace: dict[str, Any]) -> str:
        """Make a name that marimo has changed available, and printed, as the student wrote it."""
        if not (private := _MARIMO_PRIVATE.fullmatch(name)):
            return name
        value = namespace[name]
        self.patch.setitem(namespace, private[1], value)
        if isinstance(value, FunctionType) and value.__name__ == name:
            self.patch.setattr(value, "__name__", private[1])
            self.patch.setattr(value, "__qualname__", private[1])
            self.patch.setattr(
                value, "__code__", value.__code__.replace(co_name=private[1], co_qualname=private[1])
            )
        return private[1]

    def _unpack(self, pickled: bytes) -> dict[str, Any]:
        sys.setrecursionlimit(self.cell.recursion_limit)
        vars(builtins)["display"] = print  # a built-in in IPython
        # The cell may itself have imported the project's file.
        self.deactivate()
        sys.modules.pop(self.name, None)
        try:
            namespace, values = _Unpickler(io.BytesIO(pickled)).load()
        except ProjectError:
            raise
        except Exception as error:
            # A helper file that has been broken since the notebook imported it is the student's to fix.
            files = [frame.f_code.co_filename for frame, _ in walk_tb(error.__traceback__)]
            if isinstance(error, SyntaxError) or any(
                Path(file).is_file() and not is_installed(file) for file in files
            ):
                raise
            raise ProjectError(CANNOT_UNPACK) from error
        finally:
            self.activate()
        for name in namespace.keys() & vars(builtins).keys():  # where the host had a version of its own
            if namespace[name] is vars(builtins)[name]:
                del namespace[name]
        namespace.update(values)
        # Where pickle and mock.patch() look for the notebook's names.
        sys.modules["__main__"] = _window_on(namespace, list(namespace))("__main__")
        return namespace  # type: ignore[no-any-return]

    def collector(self, folder: Path, parent: pytest.Collector) -> pytest.Collector | None:
        if self.cell.own_tests is None or folder != self.job.project.folder:
            return None
        code = self

        class Tests(pytest.Module):
            def _getobj(self) -> ModuleType:  # the way that pytest's own subclasses supply theirs
                return code.tests()

        class Folder(pytest.Directory):
            def collect(self) -> Iterable[pytest.Collector]:
                return [Tests.from_parent(self, path=code.job.project.tests[0])]

        return Folder.from_parent(parent, path=folder)

    def tests(self) -> ModuleType:
        """The cell's tests, given code that explains its asserts. Nothing of the cell is run again."""
        self.load()
        tests = ModuleType("cell")
        vars(tests).update(
            (name, self.namespace[name]) for name in self.cell.own_tests or () if name in self.namespace
        )
        file = TestFile(self.cell.file, self.cell.sources[self.cell.file][1].encode())
        self.scene.recorders[file.path] = Recorder(file, self.scene.calls)
        test_side = set()
        with suppress(SyntaxError):  # a host's own syntax: the tests still run, with plainer messages
            for name, value in vars(tests).items():
                for function in _functions_in(value):
                    node = file.functions.get(function.__code__.co_firstlineno)
                    if (
                        function.__code__.co_filename == file.path
                        and node
                        and _is_test_side(name, value, node)
                    ):
                        test_side.add(name)
                        self._instrument(function, node, file)
        own = self.cell.homes
        self.plain_names = frozenset(
            name
            for name, value in self.namespace.items()
            if callable(value) and getattr(value, "__module__", None) in own and name not in test_side
        )
        return tests

    def _instrument(self, function: FunctionType, node: FunctionNode, file: TestFile) -> None:
        old = function.__code__
        self.scene.test_lines.update(
            (file.path, line) for line in range(old.co_firstlineno, (node.end_lineno or 0) + 1)
        )
        self.patch.setattr(function, "__module__", "cell")
        compiled = compile_tests(file, self.job.pytest_explains)
        if not (twin := _twin(old, compiled)):
            return
        self.patch.setattr(function, "__code__", twin)
        home = function.__globals__  # not the cell's own, for a `with` block inside a function
        self.patch.setitem(home, RECORDER, self.scene.recorders[file.path])
        for name in {name for code in nested_code(old) for name in code.co_names} & self.namespace.keys():
            self._as_written(name, self.namespace)
        if self.job.pytest_explains:  # what pytest's rewriting imports at the top of a file
            self.patch.setitem(home, "@py_builtins", builtins)
            self.patch.setitem(home, "@pytest_ar", sys.modules["_pytest.assertion.rewrite"])


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        try:
            return super().find_class(module, name)
        except AttributeError:
            file = getattr(sys.modules.get(module), "__file__", None)
            if not file or is_installed(file):
                raise
        raise ProjectError(
            f"{Path(file).name} no longer defines {name}, which the notebook imported from it. "
            "Restart the notebook and run its cells again."
        )


def _window_on(namespace: dict[str, Any], names: list[str]) -> type[ModuleType]:
    """A module that shows only these names, while the functions behind them see the whole notebook's."""

    class Window(ModuleType):
        __all__ = [name for name in names if not name.startswith("_")]

        def __getattr__(self, name: str) -> Any:
            if name in names and name in namespace:
                return namespace[name]
            raise AttributeError(f"the cell does not define {name!r}", name=name, obj=self)

        def __setattr__(self, name: str, value: Any) -> None:
            if name.startswith("__"):
                return super().__setattr__(name, value)
            names.append(name)
            namespace[name] = value
            return None

        def __delattr__(self, name: str) -> None:
            del namespace[name]

        def __dir__(self) -> list[str]:
            return [name for name in dict.fromkeys(names) if name in namespace]

        @property
        def __dict__(self) -> dict[str, Any]:  # type: ignore[override]
            return {name: namespace[name] for name in dir(self)}

    return Window


def _functions_in(value: Any) -> Iterator[FunctionType]:
    for member in vars(value).values() if isinstance(value, type) else [value]:
        function = inspect.unwrap(member) if callable(member) and not isinstance(member, type) else None
        if isinstance(function, FunctionType):
            yield function


def _functions_behind(values: Iterable[Any], file: str) -> set[FunctionType]:
    """The file's functions, also those inside classes, properties and decorators."""
    found: set[FunctionType] = set()
    waiting, seen = list(values), set()
    while waiting:
        value = waiting.pop()
        if id(value) in seen:
            continue
        seen.add(id(value))
        if isinstance(value, type):
            waiting += vars(value).values()
        elif isinstance(value, property):
            waiting += [value.fget, value.fset]
        elif isinstance(value, cached_property):
            waiting.append(value.func)
        elif isinstance(value, FunctionType):
            found.add(value)
            for cell in value.__closure__ or ():
                with suppress(ValueError):  # not filled yet
                    waiting.append(cell.cell_contents)
        if callable(value):
            waiting.append(getattr(value, "__dict__", {}).get("__wrapped__"))
        if isinstance(value, classmethod | staticmethod):
            waiting.append(value.__func__)
    return {function for function in found if function.__code__.co_filename == file}


def _is_test_side(name: str, value: Any, node: FunctionNode) -> bool:
    """A test, a fixture, or a helper that ends in an assert and returns nothing."""
    if isinstance(value, type):
        return name.startswith("Test") or any(base.__name__ == "TestCase" for base in value.__mro__)
    if name.startswith("test") or type(value).__module__.startswith("_pytest"):
        return True
    parts = list(ast.walk(node))
    returns = any(isinstance(part, ast.Return | ast.Yield) and part.value for part in parts)
    last = max((part for part in parts if isinstance(part, ast.stmt)), key=span)
    return not returns and isinstance(last, ast.Assert)


def _twin(old: CodeType, module: CodeType) -> CodeType | None:
    """The same function in another compilation of its cell."""
    same = (old.co_firstlineno, old.co_name, old.co_freevars)
    return next(
        (new for new in nested_code(module) if (new.co_firstlineno, new.co_name, new.co_freevars) == same),
        None,
    )
