"""Compares a column, as the dataset viewer describes it, with the type that a schema gives."""

from collections.abc import Iterator, Mapping
from typing import Any, get_args, get_origin

_DTYPE_PREFIXES = {
    "str": ("string", "large_string"),
    "string": ("string", "large_string"),
    "int": ("int", "uint"),
    "float": ("float", "double"),
    "bool": ("bool",),
    "bytes": ("binary", "large_binary"),
    "datetime": ("timestamp",),
    "date": ("date",),
}


def mismatches(feature: Any, expected: Any, place: str) -> Iterator[str]:
    kind = _kind(feature)
    if isinstance(expected, Mapping):
        if kind == "dict":
            yield from column_mismatches(feature, expected, f"{place}.")
            return
        if kind == "list" and isinstance(feature, Mapping) and feature["_type"] == "Sequence":
            fields = _element(feature)
            if _kind(fields) == "dict":  # older datasets write a dict of lists this way
                yield from column_mismatches(
                    {key: [one] for key, one in fields.items()}, expected, f"{place}."
                )
                return
        wanted = "dict"
    elif isinstance(expected, list) or get_origin(expected) is list:
        if kind == "list":
            for element in expected if isinstance(expected, list) else get_args(expected):
                yield from mismatches(_element(feature), element, f"{place}[]")
            return
        wanted = "list"
    elif isinstance(expected, str | type):
        wanted = expected if isinstance(expected, str) else expected.__name__
    else:
        raise TypeError(f"The schema for {place} should be a type, a name, a list or a dict: {expected!r}")
    is_label = (kind, wanted) == ("ClassLabel", "int")
    if not (kind == wanted or is_label or kind.startswith(_DTYPE_PREFIXES.get(wanted, ()))):
        yield f"{place} should be {wanted} but is {kind}"


def column_mismatches(
    features: Mapping[str, Any], expected: Mapping[str, Any], prefix: str = ""
) -> Iterator[str]:
    for name, wanted in expected.items():
        if name in features:
            yield from mismatches(features[name], wanted, prefix + name)
        else:
            yield f"{prefix}{name} is not among {list(features)}"


def _kind(feature: Any) -> str:
    """A dtype such as "int64", "list", "dict", or a feature class such as "Image"."""
    if isinstance(feature, list):
        return "list"
    kind = feature.get("_type")
    if not isinstance(kind, str):
        return "dict"
    if kind in ("List", "LargeList", "Sequence"):
        return "list"
    return str(feature["dtype"]) if kind == "Value" else kind


def _element(feature: Any) -> Any:
    return feature[0] if isinstance(feature, list) else feature["feature"]
