"""Turns what a notebook has defined into a Cell that a worker can take."""

import builtins
import inspect
import io
import linecache
import marshal
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from types import BuiltinMethodType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import cloudpickle

from im_pytest.job import Cell
from im_pytest.projects import is_installed

_PLAIN = (int, float, str, bytes, bool, type(None), list, tuple, dict, set, frozenset)
_UNASKED_BYTES = 1 << 20
_CACHED = type(lru_cache(len))
_INDENTED_IMPORT = re.compile(r"^[ \t]+(?:from|import) +([\w.]+)", re.MULTILINE)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.libraries = {"cloudpickle"}
        self.stand_ins: dict[int, str] = {}

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, CodeType):  # cloudpickle would change its file name, and lose the source lines
            return marshal.loads, (marshal.dumps(thing),)
        if id(thing) in self.stand_ins:
            return getattr, (builtins, self.stand_ins[id(thing)])
        if isinstance(thing, _CACHED) and thing.__module__ == "__main__":  # it would be sent by name alone
            settings = thing.cache_parameters()
            return lambda function: lru_cache(**settings)(function), (thing.__wrapped__,)
        if type(thing) is cached_property:  # holds a lock in Python 3.11
            return cached_property, (thing.func,), {"attrname": thing.attrname}
        if isinstance(thing, MethodType | BuiltinMethodType):
            # `from random import choice` gives a method. A copy of it would ignore a test's random.seed().
            name = getattr(thing, "__name__", "")
            for home in map(sys.modules.get, ("random", "numpy.random")):
                if getattr(home, name, None) is thing:
                    return getattr, (home, name)
        if isinstance(thing, ModuleType):
            self.libraries.add(thing.__name__)
        elif isinstance(thing, type | FunctionType) and isinstance(thing.__module__, str):
            self.libraries.add(thing.__module__)
        return super().reducer_override(thing)


def _stand_ins(notebook: dict[str, Any]) -> dict[int, str]:
    """By id: a host's own versions of built-ins, which would ignore a test's patch of the real ones."""
    found = {}
    for name in notebook.keys() & {"input", "open", "print", "exit", "quit"}:
        value = notebook[name]
        home = value.__globals__.get("__name__") if type(value) is FunctionType else type(value).__module__
        if str(home).startswith(("IPython.", "marimo.")):
            found[id(value)] = name
    return found


class _Small(io.BytesIO):
    def write(self, data: Any) -> int:
        if self.tell() + len(data) > _UNASKED_BYTES:
            raise OverflowError
        return super().write(data)


def live_cell(
    namespace: dict[str, Any], names: Sequence[str], file: str, label: str, own_tests: bool
) -> Cell:
    """The cell as it stands in the notebook, which only this process can test."""
    functions = [function for name in names for function in _functions_of(namespace[name])]
    homes = {
        namespace.get("__name__", "__main__"),
        *(f.__module__ for f in functions if f.__globals__ is namespace),
    }
    labels: dict[str, str] = {}
    for name, value in list(namespace.items()):
        for function in _functions_of(value):
            if function.__module__ in homes or name in names:
                labels.setdefault(function.__code__.co_filename, name)
    sources = {
        # The worker reads a saved file itself, since it may have been edited.
        path: (Path(path).name, "")
        if _is_saved_file(path)
        else (f"the cell that defines {name}", _text(path))
        for path, name in labels.items()
        if not is_installed(path)
    }
    sources[file] = label, _text(file)
    to_collect = None
    if own_tests:
        words = set(re.findall(r"\w+", sources[file][1]))
        fixtures = [name for name in words if type(namespace.get(name)).__module__ == "_pytest.fixtures"]
        to_collect = (*names, *sorted(set(fixtures) - set(names)))
    return Cell(file, tuple(names), sources, tuple(homes), namespace, (), to_collect, sys.getrecursionlimit())


def _text(path: str) -> str:
    return "".join(linecache.getlines(path))


def _is_saved_file(path: str) -> bool:
    entry = linecache.cache.get(path)
    is_from_host = entry is not None and len(entry) == 4 and entry[1] is None
    return not is_from_host and Path(path).is_file()


def _functions_of(value: Any) -> Iterator[FunctionType]:
    if issubclass(type(value), type):
        yield from (member for member in vars(value).values() if type(member) is FunctionType)
    elif type(value) is FunctionType or type(value) is _CACHED:
        yield from (function for function in [inspect.unwrap(value)] if type(function) is FunctionType)


def packed(cell: Cell, test_sources: str) -> Cell:
    """A copy for another process, or the same cell if something that the tests need cannot be pickled."""
    namespace = cell.namespace
    assert isinstance(namespace, dict)
    # A cell also leaves closed files and big tables behind, which matter only if a test names them.
    imports = " ".join(re.findall(r"\bimport\b(?:\s*\([^)]*|.*)", test_sources))
    asked = set(re.findall(r"[.\"'](\w+)", test_sources)) | set(
        re.findall(r"\w+", test_sources if "*" in imports else imports)
    )
    values = {
        name: namespace[name]
        for name in cell.own_tests or cell.names
        if _is_definition(name, namespace[name]) or name in asked or _is_small(namespace[name])
    }
    stream = io.BytesIO()
    pickler = _Pickler(stream)
    pickler.stand_ins = _stand_ins(namespace)
    # cloudpickle gives functions that share their globals one new dict. This makes it one that we can find.
    shared = pickler.globals_ref[id(namespace)] = {"__name__": namespace.get("__name__", "__main__")}
    try:
        pickler.dump((shared, values))
    except Exception:
        return cell
    # A function that imports a library when it is called would pay for that at every check.
    libraries = pickler.libraries | set(_INDENTED_IMPORT.findall(cell.sources[cell.file][1]))
    return cell._replace(namespace=stream.getvalue(), libraries=tuple(sorted(libraries)))


def _is_definition(name: str, value: Any) -> bool:
    if name == "pytestmark" or type(value).__module__.startswith("_pytest"):
        return True
    if name.lower().startswith("test") and callable(value):  # however it is wrapped, it must not go missing
        return True
    return any(not is_installed(function.__code__.co_filename) for function in _functions_of(value)) or (
        isinstance(value, type) and value.__module__ == "__main__"
    )


def _is_small(value: Any) -> bool:
    if type(value) in _PLAIN:
        with suppress(Exception):
            _Pickler(_Small()).dump(value)
            return True
    return False
