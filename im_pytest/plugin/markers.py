"""What a test file imports: `requires` and `ordered`."""

from collections.abc import Iterable, Mapping
from typing import Any

import pytest


class _Requires:
    """Marks a test with the names it needs, so that it waits until the student has written them.

    @requires.translate_codon
    @requires("translate_codon", "split_codons")
    """

    def __call__(self, *names: str) -> pytest.MarkDecorator:
        if not names or not all(isinstance(name, str) for name in names):
            raise TypeError('requires needs names: write @requires.reverse or @requires("reverse").')
        return pytest.mark.requires(*names)

    def __getattr__(self, name: str) -> pytest.MarkDecorator:
        # pytest and inspect probe every object in a test file for attributes like these.
        if name.startswith(("__", "_pytest")) or name == "pytestmark":
            raise AttributeError(name)
        return self(name)


requires = _Requires()


def ordered(value: Iterable[Any], *, reverse: bool = False) -> Any:
    """A sorted copy: a dict by its values, a tuple as a tuple, anything else as a list.

    assert list(module.codon_bias(dna).items()) == list(ordered(expected).items())
    """
    if isinstance(value, Mapping):
        return dict(sorted(value.items(), key=lambda item: item[1], reverse=reverse))
    items = sorted(value, reverse=reverse)
    return tuple(items) if isinstance(value, tuple) else items


def marked_names(item: pytest.Item, marker: str) -> list[str]:
    """The arguments of every such marker on a test, from the top down."""
    marks = reversed(list(item.iter_markers(marker)))
    given = [arg if isinstance(arg, list | tuple) else [arg] for mark in marks for arg in mark.args]
    return list(dict.fromkeys(str(name) for names in given for name in names))


def marked_number(item: pytest.Item, marker: str) -> float | None:
    """The number in `timeout(2)` or `timeout(timeout=2)`."""
    mark = item.get_closest_marker(marker)
    given = mark and (mark.args[0] if mark.args else mark.kwargs.get(marker))
    if given is None:
        return None
    try:
        if 0 <= (number := float(given)) < float("inf"):
            return number
    except (TypeError, ValueError):
        pass
    raise pytest.UsageError(f"{item.nodeid}: {marker}() needs a number, zero or more, not {given!r}.")
