"""Ways for a test to fail although its asserts hold. They apply in every mode."""

import builtins
import inspect
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import CodeType, ModuleType

import pytest

from im_pytest.explain.signals import Explained
from im_pytest.explain.vetting import VET, Vet
from im_pytest.plugin.code import Code, FreshLoader
from im_pytest.plugin.markers import marked_names
from im_pytest.plugin.unrun import Fault
from im_pytest.report import Blame, Failure


def refuse_forbidden(item: pytest.Item, code: Code) -> None:
    from im_pytest.explain.places import place_at
    from im_pytest.plugin.forbidden import find_use

    __tracebackhide__ = True
    test = inspect.unwrap(item.function)  # type: ignore[attr-defined]
    if use := find_use(marked_names(item, "forbids"), test, marked_names(item, "requires"), code.load()):
        failure = Failure(
            f"{use.function} uses {use.name} on line {use.line}, which this exercise does not allow."
        )
        failure.notes.append(f"Write it without {use.name}.")
        place_at(failure, use.file, use.line, code.label(use.file))
        raise Explained(failure)


def refuse_equal_to_everything(vet: Vet) -> None:
    __tracebackhide__ = True
    if kind := vet.equals_everything():
        message = (
            f"The test passes only because an object of the class {kind} says that it equals everything."
        )
        raise Explained(Failure(message, notes=["Return the value itself, or make __eq__ really compare."]))


def refuse_toothless(fault: Fault, label: str, config: pytest.Config) -> None:
    __tracebackhide__ = True
    naming = config.getini("python_functions"), config.getini("python_classes")
    if fault.is_of_a_name and naming != (["test"], ["Test"]):
        return
    raise Explained(Failure(f"Line {fault.line} of {label} {fault.fact}.", Blame.TESTS, notes=[fault.fix]))


def start_vetting(modules: set[str], patch: pytest.MonkeyPatch) -> Vet:
    vet = Vet(modules)
    patch.setitem(vars(builtins), VET, vet.look_at)
    return vet


class VettingFinder:
    """Under raw pytest, loads one test file in place of pytest's own hook, with the same rewriting."""

    def __init__(self, test_file: Path) -> None:
        self.test_file = test_file

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.rpartition(".")[2] == self.test_file.stem else None
        if spec is None or spec.origin != str(self.test_file):
            return None
        spec.loader = _VettingLoader(name, spec.origin)
        return spec


class _VettingLoader(FreshLoader):
    def get_code(self, fullname: str) -> CodeType:
        from im_pytest.explain.testfile import TestFile
        from im_pytest.plugin.loading import compile_tests

        return compile_tests(TestFile(self.path, self.get_data(self.path)), pytest_explains=True)
