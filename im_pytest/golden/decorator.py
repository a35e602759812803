"""`@cases`: one test for each file that matches a pattern."""

import glob
import inspect
import os
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import pytest

from im_pytest.golden.case import Case
from im_pytest.golden.comparing import Normaliser
from im_pytest.golden.files import CaseFiles

Test = TypeVar("Test", bound=Callable[..., Any])

# What editors and file managers leave behind. glob itself passes over names that start with a dot.
_LITTER = re.compile(r"~\$.*|#.*#|.*(~|\.bak|\.orig)|thumbs\.db|desktop\.ini", re.IGNORECASE)


def cases(
    pattern: str | os.PathLike[str], *, expected: str | None = None, normalise: Normaliser | None = None
) -> Callable[[Test], Test]:
    """Run a test once for each case file.

        @cases("references/*.txt")
        def test_mark_references(module, case):
            case.check(module.mark_references(case.input))

    A file holds the input, a blank line and the expected output. With `expected=".xml"` it holds only
    the input, and the output is in the .xml file beside it. `normalise` is a function from text to
    text, which both outputs go through before they are compared.
    """
    __tracebackhide__ = True
    if not isinstance(pattern, str | os.PathLike):
        raise pytest.UsageError('cases needs a pattern: write @cases("cases/*.txt").')
    if expected is not None and not (isinstance(expected, str) and re.fullmatch(r"[\w.-]*\.\w+", expected)):
        raise pytest.UsageError(f'expected= is the ending of a file name, such as ".xml", not {expected!r}.')
    if normalise is not None and not callable(normalise):
        raise pytest.UsageError(f"normalise= needs a function, such as str.lower, not {normalise!r}.")

    def decorate(test: Test) -> Test:
        __tracebackhide__ = True
        folder = _folder_of(test)
        names = _matches(os.fspath(pattern), folder, expected)
        found = [Case(CaseFiles(folder, name, expected), normalise) for name in names]
        pytest.mark.parametrize("case", found, ids=_ids(names))(test)
        pytest.mark.cases(test)
        return test

    return decorate


def _folder_of(test: Callable[..., Any]) -> str:
    __tracebackhide__ = True
    home = getattr(inspect.unwrap(test), "__globals__", None)
    if home is None:
        raise pytest.UsageError("@cases goes above a test function.")
    in_notebook = home.get("__name__") == "__main__" or not home.get("__file__")
    return "" if in_notebook else os.path.dirname(os.path.abspath(home["__file__"]))


def _matches(pattern: str, folder: str, expected: str | None) -> list[str]:
    __tracebackhide__ = True
    found = {
        name.replace(os.sep, "/")
        for name in glob.iglob(pattern, root_dir=folder or None, recursive=True)
        if not _LITTER.fullmatch(os.path.basename(name)) and not os.path.isdir(os.path.join(folder, name))
    }
    if not found:
        raise pytest.UsageError(f"No case file matches {pattern} in {os.path.abspath(folder)}.")
    inputs = [name for name in found if not (expected and name.lower().endswith(expected.lower()))]
    if not inputs:
        raise pytest.UsageError(
            f"Every file that matches {pattern} ends in {expected}, so none of them is an input. "
            f'Give the expected files an ending of their own, such as ".out{expected}".'
        )
    return sorted(inputs)


def _ids(names: list[str]) -> list[str]:
    """The stem, or where two files share it, what tells them apart."""
    stems = [os.path.splitext(os.path.basename(name))[0] for name in names]
    times = Counter(stems)
    if len(times) == len(names):
        return stems
    shared = os.path.commonpath([os.path.dirname(name) for name in names])
    paths = [Path(name).relative_to(shared) for name in names]
    bare = Counter(path.with_suffix("") for path in paths)
    longer = [path if bare[path.with_suffix("")] > 1 else path.with_suffix("") for path in paths]
    return [stem if times[stem] == 1 else path.as_posix() for stem, path in zip(stems, longer, strict=True)]
