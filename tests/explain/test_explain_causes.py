"""A cause is named when the evidence shows it, and only then."""

import re

import pytest
from explain_tables import as_test_file, checked, said

# name: the student's code, the test, and a pattern for all the notes together ("" for none).
TABLE = {
    "stub": ("def f(): pass", "assert f() == 1", "has no code in it yet"),
    "prints": (
        "def f(): print([1])",
        "assert f() == [1]",
        r"It prints that list\. Use return in place of print",
    ),
    "prints_lines": (r"def f(): print('a\nb')", r"assert f() == 'a\nb'", "It prints that string"),
    "prints_other": ("def f(): print(11)", "assert f() == 1", "never returns a value"),
    "falls_through": ("def f(x):\n    if x: return 1", "assert f(0) == 2", "without meeting a return"),
    "none_from_a_lookup": ("def f(d): return d.get(1)", "assert f({}) == 2", ""),
    "sort": ("def f(): return [2, 1].sort()", "assert f() == [1]", r"sort\(\) on line \d+ .* gives None"),
    "own_method": ("class Bag:\n    def add(self): pass\ndef f(): return Bag().add()", "assert f() == 1", ""),
    "lost_recursion": (
        "def f(n):\n    if n == 0: return 1\n    f(n - 1)",
        "assert f(1) == 1",
        "does not return what",
    ),
    "early_return": (
        "def f(xs):\n    for x in xs:\n        return x",
        "assert f([1, 2]) == 3",
        "never gets to a second round",
    ),
    "one_round_is_all": ("def f(xs):\n    for x in xs: return x", "assert f([1]) == 3", ""),
    "twice": ("def f(): return 1\ndef f(): return 2", "assert f() == 1", "defined twice"),
    "overwritten": ("def f(): pass\nf = 3", "f()", "replaces the function"),
    "misspelled": ("def splitCodons(): pass", "module.split_codons()", "You wrote splitCodons"),
    "indented": ("def f():\n    def inner_one(): pass", "module.inner_one()", "puts it inside"),
    "default": (
        "def f(x, out=[]):\n    out += [x]\n    return out",
        "f(1)\nassert f(2) == [2]",
        "made only once",
    ),
    "cache": ("def f(x, seen={}):\n    seen[x] = x\n    return x", "f(1)\nassert f(2) == 3", ""),
    "tripped": ("def f(xs): return xs.pop()", "xs = [1, 2]\nf(xs)\nassert f(xs) == 2", "An earlier call"),
    "meant_to_change": ("def f(xs): xs.append(1)", "xs = []\nf(xs); f(xs)\nassert len(xs) == 3", ""),
    "new_list": (
        "def f(xs): return sorted(xs)",
        "xs = [2, 1]\nf(xs)\nassert xs == [1, 2]",
        "returns a new list",
    ),
    "no_self": ("class Own:\n    def go(n): pass", "module.Own().go(1)", "needs self"),
    "builtin": ("def f(xs):\n    sum = 0\n    return sum(xs)", "f([])", r"hides Python's built-in sum\(\)"),
    "endless": ("def f(n): return f(n + 1)", "f(1)", "needs a case where it returns"),
    "index": ("def f(m): return m[0][5]", "f([[1]])", r"m\[0\] has 1 item.* index 5"),
    "any_index": ("def f(): return [][1]", "f()", "past the end"),
    "not_an_index": ("def f(): return '{} {}'.format(1)", "f()", ""),
    "key": ("def f(d): return d['a']", "f({'A': 1})", "no key 'a', but it has 'A'"),
    "empty_set": ("def f(): return set().pop()", "f()", "already empty"),
    "own_raise": ("def f(): raise TypeError('no')", "f()", "^The raise on this line"),
    "typo": ("def f(values): return valeus", "f(1)", r"Did you mean values\?"),
    "no_import": ("def f(): return math.pi", "f()", "Put import math"),
    "unset": ("def f(x):\n    if x: y = 1\n    return y", "f(0)", "has not been run"),
    "method_typo": ("def f(s): return (s\n    .uper())", "f('a')", r"s is a string.*Did you mean \.upper"),
    "kinds": ("def f(n): return 'a' + n", "f(1)", "not to a whole number"),
    "variables": ("def f(a, b):\n    return 1 + (a /\n        b)", "f(1, 0)", "divides by is 0"),
    "shadowed": ("def f(xs):\n    x = 9\n    return [1 / x for x in xs]", "f([0])", "divides by is 0"),
    "too_few": ("def f(): pass", "f(1)", ""),
    "keyword_only": ("def f(a, *, b): pass", "f(1)", ""),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Each row's f gets a name of its own."""
    code = "\n".join(re.sub(r"\bf\b", f"f_{name}", row[0]) for name, row in TABLE.items())
    tests = {name: re.sub(r"\bf\b", f"module.f_{name}", row[1]) for name, row in TABLE.items()}
    return checked(tmp_path_factory.mktemp("causes"), code, as_test_file(tests))


@pytest.mark.parametrize("name", TABLE)
def test_the_notes(results, name):
    message, *notes = said(results[name])
    assert not re.search("does not pass|does not accept|the test stops", message)
    if pattern := TABLE[name][2]:
        assert re.search(pattern, " ".join(notes))
    else:
        assert notes == []


def test_an_error_shows_the_line_and_its_variables(results):
    assert results["index"].failure.source.parts[1] == "m[0][5]"
    assert results["variables"].failure.variables == {"a": "1", "b": "0"}


def test_a_comprehensions_variable_is_not_confused_with_an_outer_one(results):
    assert results["shadowed"].failure.variables.get("x", "0") == "0"


def test_parameters_are_counted_only_where_their_number_is_wrong(results):
    assert "has no parameters, and the test gives it 1 argument" in results["too_few"].message
    assert "keyword-only argument: 'b'" in results["keyword_only"].message
