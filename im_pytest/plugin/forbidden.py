"""Finds uses of the names that `@pytest.mark.forbids` rules out.

It reads the bytecode of the functions that a test can reach, so comments, strings and the student's own
variables do not count, and an alias such as `order = sorted` does.
"""

import dis
import functools
from collections.abc import Iterable, Iterator
from datetime import date
from inspect import getattr_static
from types import FunctionType, MemberDescriptorType, ModuleType
from typing import Any, NamedTuple

from im_pytest.explain.places import source_lines
from im_pytest.plugin.code import nested_code
from im_pytest.projects import is_installed

_BY_NAME = {
    "getattr",
    "eval",
    "exec",
    "__import__",
    "import_module",
    "methodcaller",
    "attrgetter",
    "__builtins__",
}


class Use(NamedTuple):
    name: str
    function: str
    file: str
    line: int


def find_use(
    forbidden: Iterable[str], test: FunctionType, required: list[str], module: ModuleType
) -> Use | None:
    named = {name for code in nested_code(test.__code__) for name in code.co_names} | {
        name.partition(".")[0] for name in required
    }
    search = _Search({name.rpartition(".")[2] for name in forbidden}, test.__module__)
    starts = [vars(module)[name] for name in sorted(named & vars(module).keys())]
    starts += [test.__globals__[name] for name in sorted(named & test.__globals__.keys())]
    # A test that reaches the code only through fixtures or helpers is about all of it.
    for start in starts if any(map(search.is_students, starts)) else vars(module).values():
        search.visit(start)
    # smallest = min leaves no function to read.
    file = vars(module).get("__file__") or ""
    for line, text in enumerate(source_lines(file), 1):
        if (name := text.partition("=")[0].rstrip()) in named and (
            alias := search.alias_of(vars(module).get(name))
        ):
            search.uses.append(Use(alias, name, file, line))
    return search.first_use()


def _held(value: Any) -> list[Any]:
    """The value itself, or the functions in a table of them."""
    if type(value) in (dict, list, tuple):
        return list(filter(callable, value.values() if type(value) is dict else value))
    return [value]


def _is_constant(value: Any) -> bool:
    """Such as sys.float_info.max, which is no use of max."""
    return isinstance(value, int | float | date | MemberDescriptorType)


class _Search:
    def __init__(self, forbidden: set[str], tests_module: str) -> None:
        self.forbidden = forbidden
        self.tests_module = tests_module
        self.seen: set[int] = set()
        self.uses: list[Use] = []
        self.attribute_uses: list[Use] = []
        self.own_attributes: set[str] = set()

    def first_use(self) -> Use | None:
        """`bag.sort()` is no use of sort if the student's own class has a sort."""
        uses = self.uses + [use for use in self.attribute_uses if use.name not in self.own_attributes]
        return min(uses, key=lambda use: use.line, default=None)

    def is_students(self, value: Any) -> bool:
        return any(self._is_own(function) for function in self._functions_in(value))

    def _is_own(self, function: FunctionType) -> bool:
        return function.__module__ != self.tests_module and not is_installed(function.__code__.co_filename)

    def _functions_in(self, value: Any) -> Iterator[FunctionType]:
        kind = type(value)
        if kind is FunctionType:
            yield value
        if issubclass(kind, type):
            for member in (member for base in value.__mro__[:-1] for member in vars(base).values()):
                if not isinstance(member, type):
                    yield from self._functions_in(member)
        elif kind in (property, functools.partial, functools.cached_property):
            yield from self._functions_in(value.fget if kind is property else value.func)
        elif callable(value) or kind is classmethod:
            wrapped = (
                value.__func__
                if kind in (classmethod, staticmethod)
                else getattr(value, "__dict__", {}).get("__wrapped__")
            )
            yield from self._functions_in(wrapped) if wrapped is not None and wrapped is not value else ()

    def visit(self, value: Any) -> None:
        for held in _held(value):
            kind = held if isinstance(held, type) else type(held)
            if id(kind) not in self.seen and self.is_students(kind):
                self.seen.add(id(kind))
                self.own_attributes.update(vars(kind))
                self.visit(kind)
            for function in self._functions_in(held):
                if id(function) not in self.seen and self._is_own(function):
                    self.seen.add(id(function))
                    self._read(function)

    def alias_of(self, value: Any) -> str | None:
        """The forbidden name that this value really goes by."""
        value = value.func if type(value) is functools.partial else value
        if isinstance(value, ModuleType):
            names = (
                value.__name__.split(".")
                if is_installed(getattr(value, "__file__", None) or "<frozen ")
                else []
            )
        elif callable(value) and not self.is_students(value):
            names = [
                getattr(value, "__name__", ""),
                *str(getattr(value, "__module__", "")).lstrip("_").split("."),
            ]
        else:
            names = []
        return next((name for name in names if name in self.forbidden), None)

    def _read(self, function: FunctionType) -> None:
        top, space = function.__code__, function.__globals__
        cells = [cell.cell_contents for cell in function.__closure__ or () if "empty" not in repr(cell)]
        for value in [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values(), *cells]:
            if name := self.alias_of(value):
                self.uses.append(Use(name, top.co_name, top.co_filename, top.co_firstlineno))
            self.visit(value)
        # After `global total`, it is the student's own variable even before it has a value.
        assigned = {step.argval for step in dis.get_instructions(top) if step.opname == "STORE_GLOBAL"}
        for code in nested_code(top):
            goes_by_name = not _BY_NAME.isdisjoint(code.co_names)
            modules = [space[name] for name in code.co_names if isinstance(space.get(name), ModuleType)]
            loaded = None  # what a dotted name stands for so far, where that is known
            for step in dis.get_instructions(code):
                word = step.argval if isinstance(step.argval, str) else ""
                is_attribute = step.opname in ("LOAD_ATTR", "LOAD_METHOD")
                if is_attribute:
                    loaded = getattr_static(loaded, word, None)
                else:
                    loaded = space.get(word) if step.opname == "LOAD_GLOBAL" else None
                use = Use(
                    word, top.co_name, code.co_filename, (step.positions and step.positions.lineno) or 0
                )
                if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                    names = map(self.alias_of, _held(space[word])) if word in space else [word]
                    self.uses += [
                        use._replace(name=name)
                        for name in names
                        if name in self.forbidden - assigned and name
                    ]
                    self.visit(space.get(word))
                elif is_attribute and not _is_constant(loaded):
                    own = [
                        vars(module).get(word)
                        for module in modules
                        if self.is_students(vars(module).get(word))
                    ]
                    for helper in own:
                        self.visit(helper)
                    self.attribute_uses += [use] if word in self.forbidden and not own else []
                elif step.opname == "STORE_ATTR":
                    self.own_attributes.add(word)
                elif step.opname.startswith("IMPORT_") or (step.opname == "LOAD_CONST" and goes_by_name):
                    words = word.replace("(", ".").split(".")
                    self.uses += [use._replace(name=name) for name in words if name in self.forbidden]
