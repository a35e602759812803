"""Made-up functions, each change of them, and plain Python as the judge of every input that is shown."""

import ast
import random

import pytest

from im_pytest.job import Variant
from im_pytest.plugin import probe
from im_pytest.plugin.trials import Step, to_seed
from im_pytest.strength.changes import changes_in


def made_up(chance):
    compare = chance.choice(["<", "<=", ">", ">=", "==", "!="])
    low, high = sorted(chance.sample(range(9), 2))
    return f"""\
def f(text, limit={high}):
    total = {low}
    for index, letter in enumerate(text.{chance.choice(["upper", "lower", "strip"])}()):
        if letter in ("A", "g") {chance.choice(["and", "or"])} (index
                {compare} limit):
            total += index {chance.choice(["+", "-", "*", "//"])} {high}
        elif total > {high + low}:
            {chance.choice(["break", "continue", "raise ValueError(letter)"])}
    return {chance.choice(["total", "[total, text[1:]]", "total > limit", "max(total, limit)"])}
"""


def loaded(source):
    names = {}
    exec(source, names)
    return names


def outcome(source, call):
    try:
        return eval(call, loaded(source))
    except Exception as error:
        return type(error)


@pytest.mark.parametrize("seed", range(8))
def test_every_input_shown_separates_the_two_versions(seed, monkeypatch):
    monkeypatch.setattr(probe, "TRIALS", 100)
    source = made_up(random.Random(seed))
    seeds = [to_seed((Step("f", ("ACgt", 3)),))]
    shown = 0
    for change in changes_in("", source, ast.parse(source).body[0]):
        assert change.source.count("\n") == source.count("\n")
        finder = probe.Probe(lambda: loaded(source), lambda change=change: loaded(change.source))
        if found := finder.search(Variant("", source, change.source, "f", seeds)):
            call, *words = found
            results = [outcome(source, call), outcome(change.source, call)]
            assert results[0] != results[1]
            assert words == [
                f"raises {one.__name__}" if isinstance(one, type) else repr(one) for one in results
            ]
            shown += 1
    assert shown > 5
