"""Where NumPy arrays and pandas tables differ. Neither library is imported unless the values are theirs."""

import sys
from collections.abc import Callable
from typing import Any

from im_pytest.explain.values import show
from im_pytest.words import count


def table_difference(wanted: Any, got: Any, same: Callable[[Any, Any], bool]) -> str | None:
    numpy = sys.modules["numpy"]
    if not all(isinstance(value, list | tuple) or getattr(value, "ndim", 0) for value in (wanted, got)):
        return None
    labelled = hasattr(wanted, "iloc"), hasattr(got, "iloc")
    if any(labelled) and type(wanted) is not type(got):
        return None
    if hasattr(wanted, "columns") and list(wanted.columns) != list(got.columns):
        return f"Its columns should be {show(list(wanted.columns))} but are {show(list(got.columns))}."
    ours, theirs = numpy.asarray(wanted), numpy.asarray(got)
    if ours.shape != theirs.shape:
        return f"Its shape should be {ours.shape} but is {theirs.shape}."
    if all(labelled) and not wanted.index.equals(got.index):
        return (
            f"Its row labels should be {show(list(wanted.index[:50]), 50)} "
            f"but are {show(list(got.index[:50]), 50)}."
        )
    unequal = numpy.argwhere((ours != theirs) & ((ours == ours) | (theirs == theirs)))  # nan matches nan here
    for index in map(tuple, _clearest_first(ours, theirs, unequal)[:1000].tolist()):
        one, other = ours.item(index), theirs.item(index)
        if not same(one, other):
            place = f"[{', '.join(map(str, index))}]"
            if all(labelled):
                labels = [show(axis.tolist()[at]) for axis, at in zip(got.axes, index, strict=True)]
                place = ", column ".join([f"row {labels[0]}", *labels[1:]])
            others = f" In all, {count(len(unequal), 'value')} differ." if len(unequal) > 1 else ""
            return f"At {place} it should be {show(one)} but is {show(other)}.{others}"
    kinds = [
        str(dict(value.dtypes.astype(str)) if hasattr(value, "columns") else getattr(value, "dtype", ""))
        for value in (wanted, got)
    ]
    return f"Its dtype should be {kinds[0]} but is {kinds[1]}." if kinds[0] != kinds[1] and all(kinds) else ""


def _clearest_first(ours: Any, theirs: Any, unequal: Any) -> Any:
    """Leaves out rounding errors if there is anything else, since the test may have allowed for them."""
    if ours.dtype.kind in "fiu" and theirs.dtype.kind in "fiu" and len(unequal):
        numpy = sys.modules["numpy"]
        clear = numpy.argwhere(~numpy.isclose(ours, theirs, equal_nan=True))
        return clear if len(clear) else unequal
    return unequal
