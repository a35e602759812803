"""Where two values differ, however large or ill-behaved they are."""

import copy
import json
import random

import pytest
from explain_tables import as_test_file, checked, said

CODE = """
import time

def give(value): return value

def cyclic():
    items = [1]
    items.append(items)
    return items

class Raises:
    def __repr__(self): raise ValueError

class Spins:
    def __repr__(self):
        while True: pass

class Sleeps:
    def __repr__(self): time.sleep(60)

class Slippery:
    def __getattribute__(self, name): raise RuntimeError

class Tires:
    compared = False
    def __eq__(self, other):
        while self.compared: pass
        self.compared = True
        return False

class Mute(Exception):
    def __str__(self): raise SystemExit

class Vague:
    def __init__(self, size): self.size = size
    def __repr__(self): return "Vague"

def throw(): raise Mute
"""

# name: what the code gives, what it should give, and words that must be said.
TABLE = {
    "nested": ("{'a': [1, {'k': 2}]}", "{'a': [1, {'k': 3}]}", "At ['a'][1]['k'] it should be 3 but is 2."),
    "missing": ("[1, 3]", "[1, 2, 3]", "Missing item: 2."),
    "repeated": ("[1, 1, 2]", "[1, 2]", "There too often: 1."),
    "keys": ("{'1': 0}", "{1: 0}", "Missing key: 1. Extra key: '1'."),
    "order": ("[1, 3, 2]", "[1, 2, 3]", "in the wrong order from index 1 on"),
    "space": ("'a '", "'a'", "should not have a space at the end"),
    "no_break_space": (r"'a\xa0b'", "'a b'", "no-break space"),
    "look_alike": (r"'\u0410'", "'A'", "cyrillic capital letter a"),
    "two_encodings": (r"'e\u0301'", r"'\xe9'", r"'\xe9' but returns 'e\u0301'"),
    "kind": ("(1, 2)", "[1, 2]", "it is a tuple, and should be a list"),
    "rounding_error": ("0.1 + 0.2", "0.3", "tiny rounding error"),
    "rounded": ("0.333", "1 / 3", "to 3 decimals they are the same"),
    "long_number": ("10**200 + 10**20", "10**200", "They differ by 100000000000000000000."),
    "long_key": ("{'a' * 200 + 'x'}", "{'a' * 200 + 'y'}", "index 200"),
    "five_million": ("[0] * 5_000_000", "[0] * 4_999_999 + [1]", "At [4999999] it should be 1 but is 0."),
    "cyclic": ("module.cyclic()", "[1, [2]]", "[1, [...]]"),
    "repr_raises": ("module.Raises()", "1", "whose __repr__ raises ValueError"),
    "repr_spins": ("module.Spins()", "1", "whose __repr__ does not finish"),
    "repr_sleeps": ("module.Sleeps()", "1", "whose __repr__ does not finish"),
    "repr_says_little": ("module.Vague(1)", "module.Vague(2)", "Its size should be 2 but is 1."),
    "no_attributes": ("module.Slippery()", "1", "returns <a Slippery>"),
    "eq_spins": ("[module.Tires()]", "[1]", "returns [<Tires"),
    "str_exits": ("module.throw()", "1", "throw() stops with Mute"),
}
NOT_ROUNDING = {"zero": ("0.04", "0"), "small": ("1e-15", "5e-13"), "large": ("1e10 + 1", "1e10")}
ARRAYS = {
    "array": ("np.testing.assert_array_equal(module.give(np.eye(2)), np.ones((2, 2)))", "At [0, 1]"),
    "shape": (
        "assert np.array_equal(module.give(np.zeros(2)), np.zeros(3))",
        "shape should be (3,) but is (2,)",
    ),
    "frame": (
        "assert module.give(pd.DataFrame({'a': [1]})).equals(pd.DataFrame({'a': [2]}))",
        "row 0, column 'a'",
    ),
}


def comparisons(rows):
    return as_test_file(
        {name: f"assert module.give({got}) == {wanted}" for name, (got, wanted, *_) in rows.items()}
    )


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return checked(tmp_path_factory.mktemp("values"), CODE, comparisons(TABLE | NOT_ROUNDING))


@pytest.mark.parametrize("name", TABLE)
def test_the_difference_is_named_briefly(results, name):
    assert results[name].status == "failed"
    assert TABLE[name][2] in " ".join(said(results[name]))
    assert len(json.dumps(results[name].to_dict())) < 2000


@pytest.mark.parametrize("name", NOT_ROUNDING)
def test_rounding_is_not_blamed_for_a_real_difference(results, name):
    assert results[name].failure.notes == []


def test_arrays_and_frames(tmp_path):
    pytest.importorskip("pandas")
    tests = as_test_file({name: row[0] for name, row in ARRAYS.items()}, "import numpy as np, pandas as pd")
    results = checked(tmp_path, CODE, tests)
    for name, (_, words) in ARRAYS.items():
        assert words in " ".join(said(results[name]))


def any_text(rng):
    return "".join(rng.choices("ab \n\t'\"\\é\0…", k=rng.choice([0, 1, 5, 300])))


def any_value(rng, depth):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice([None, True, rng.randrange(9), rng.random(), any_text(rng), any_text(rng).encode()])
    items = [any_value(rng, depth - 1) for _ in range(rng.choice([0, 1, 3, 40 if depth == 1 else 4]))]
    keys = [f"{index}{any_text(rng)[:9]}" for index in range(len(items))]
    return rng.choice([items, tuple(items), dict(zip(keys, items, strict=True)), set(range(len(items)))])


def slightly_changed(rng, value):
    if not value or not isinstance(value, list | tuple | dict | set | str | bytes):
        return any_value(rng, 0)
    at, drops = rng.randrange(len(value)), rng.random() < 0.3
    if isinstance(value, str | bytes):
        return value[:at] + value[at : at + 1] * (0 if drops else 2) + value[at + 1 :]
    if isinstance(value, set):
        return value - {at}
    twin = copy.copy(value) if isinstance(value, dict) else list(value)
    key = list(value)[at] if isinstance(value, dict) else at
    if drops:
        del twin[key]
    else:
        twin[key] = slightly_changed(rng, twin[key])
    return type(value)(twin)


@pytest.mark.parametrize("seed", [1, 2])
def test_different_values_never_print_alike(tmp_path, seed):
    rng, pairs = random.Random(seed), {}
    while len(pairs) < 150:
        value = any_value(rng, 3)
        if (other := slightly_changed(rng, value)) != value:
            pairs[f"pair{len(pairs)}"] = rng.sample([value, other], 2)
    bodies = {name: f"assert module.give(PAIRS[{name!r}][0]) == PAIRS[{name!r}][1]" for name in pairs}
    for name, result in checked(tmp_path, CODE, as_test_file(bodies, f"PAIRS = {pairs!r}")).items():
        wanted, got = result.message.partition(" should return ")[2].split(" but returns ")
        assert wanted != got and "a different one" not in got, pairs[name]
        assert len(result.message) < 1000
        for excerpt in filter(None, [result.failure.expected, result.failure.actual]):
            assert 0 <= excerpt.start <= excerpt.end <= len(excerpt.text)
            assert excerpt.text in result.message
