"""JSON by value: sorted keys, one spelling for each number, one value a line."""

import json
import math
from collections import Counter
from decimal import Decimal
from typing import Any, NoReturn


def canonical(text: str) -> str:
    """Raises ValueError for anything but strict JSON."""
    try:
        value = json.loads(text, object_pairs_hook=_object, parse_float=_number, parse_constant=_constant)
        return json.dumps(value, indent=2, sort_keys=True, ensure_ascii=False)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def as_text(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):  # a dict would keep the last and hide the others
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {key[:60]!r} comes more than once in one object")
    return found


def _number(text: str) -> float:
    number = float(text)
    if math.isinf(number):
        raise ValueError(f"the number {text[:60]} is too large")
    if not number.is_integer():
        return number
    # From here on a float skips whole numbers, and 1e23 would differ from the same number written out.
    return int(number) if abs(number) < 2**53 else round(Decimal(text))


def _constant(name: str) -> NoReturn:
    raise ValueError(f"JSON has no {name}")
