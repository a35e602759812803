"""A cause is named when the evidence shows it, and only then."""

import re
import sys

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
    "returns_print": ("def f(): return print(1)", "assert f() == 1", r"^print\(\) shows a value"),
    "silent_helper": (
        "def mute(): print(1)\ndef f(): return mute()",
        "assert f() == 1",
        "mute has no return",
    ),
    "none_operand": ("def hush(): pass\ndef f(): return hush() + 1", "f()", "hush has no return"),
    "append_kept": (
        "def f():\n    xs = []\n    for x in 'ab': xs = xs.append(x)",
        "f()",
        r"append\(\) on line \d+ .* gives None",
    ),
    "stub_above": ("def f():\n    return None\n    return 1", "assert f() == 1", "never reached"),
    "stub_below": ("def f(x):\n    return x + 1\n    return None", "assert f(1) == 1", ""),
    "leftovers": (
        "kept = []\ndef f(x):\n    kept.append(x)\n    return kept",
        "f(1)\nassert f(2) == [2]",
        "kept is made outside the function",
    ),
    "wrapped_later": ("def f(): return 1\nf = __import__('functools').cache(f)", "assert f() == 2", ""),
    "reused_in_main": ("def f(): return 1\nif __name__ == '__main__': f = f()", "assert f() == 2", ""),
    "in_quotes": ('"""\ndef quoted(): pass\n"""', "module.quoted()", "inside triple quotes"),
    "own_max": ("def max(xs): return max(xs)\ndef f(): return max([1])", "f()", "hides Python's built-in"),
    "others_variable": ("def maker(): stock = 1\ndef f(): return stock", "f()", "variable of maker"),
    "unquoted": ("def f(s): return s == ATG", "f('a')", "write 'ATG', in quotes"),
    "no_numpy": ("def f(): return np.pi", "f()", "import numpy as np"),
    "method_as_function": ("def f(s): return upper(s)", "f('a')", r"Did you mean s\.upper\(\)"),
    "from_a_module": ("import cmath\ndef f(): return sqrt(4)", "f()", r"cmath\.sqrt"),
    "length": ("def f(s): return s.length", "f('a')", r"write len\(s\)"),
    "not_appended": ("def f():\n    xs = []\n    xs[0] = 1", "f()", r"xs\.append"),
    "not_started": ("def f(d): d['a'] += 1", "f({})", "starting value"),
    "comma_slice": ("def f(s): return s[0, 1]", "f('a')", "takes no comma"),
    "closed": ("def f():\n    with open(__file__) as h: pass\n    h.read()", "f()", "has been closed"),
    "local_attribute": ("class Pot:\n    def __init__(self): mass = 1", "module.Pot().mass", r"self\.mass"),
    "init_misspelled": ("class Pan:\n    def _init_(self): self.lid = 1", "module.Pan().lid", "wrote _init_"),
    "asks_twice": (
        "def f(): return input(), input()",
        "answers = iter('1')\nmonkeypatch.setattr('builtins.input', lambda: next(answers))\nf()",
        "more often than the test has answers",
    ),
    "another_error": (
        "def f(): raise TypeError",
        "import pytest\nwith pytest.raises(ValueError): f()",
        "",
    ),
    "false_as_text": ("def f(): return 'False'", "assert not f()", "only empty text counts as false"),
    "numpy_number": ("def f(): return __import__('numpy').int64(6)", "assert f() == 7", ""),
    "keys": ("def f(): return {1: 0, 2: 0}", "assert f().keys() == {1}", "^Extra item: 2"),
    "file_written": (
        "def f(name): open(name, 'w').close()",
        "f('out.txt')\nassert open('out.txt').read() == 'a'",
        r"the test ran: f_file_written\('out.txt'\)",
    ),
    "slip_in_the_test": ("def f(): return 1", "assert f() == json.loads('2')", "Put import json"),
    "own_total": ("tally = 0\ndef f(): tally += 1", "f()", "a variable of its own"),
    "debug_print": (
        "def f(x):\n    if x:\n        print(3)\n        return 3",
        "f(1)\nassert f(0) == 3",
        "^With this input it reaches its end",
    ),
    "wrapper": (
        "def timed(g):\n    def wrapper(): g()\n    return wrapper\n@timed\ndef f(): return 1",
        "assert f() == 1",
        "^wrapper has no return",
    ),
    "hidden_method": (
        "class Jar:\n    def __init__(self): self.size = 0\n    def size(self): pass",
        "module.Jar().size()",
        "hides the method size",
    ),
    "numbered": ("def question_1(): pass", "module.question_2()", ""),
    "set_in_main": ("if __name__ == '__main__': answer = 1", "module.answer", "not run during a check"),
    "from_a_library": ("def f(): return __import__('math').sqrt(-1)", "f()", "cannot work with"),
    "in_a_generator": ("def f(): return sum(1 / n for n in [0])", "f()", "divides by is 0"),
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
    assert results["in_a_generator"].failure.variables == {"n": "0"}


def test_a_comprehensions_variable_is_not_confused_with_an_outer_one(results):
    assert results["shadowed"].failure.variables.get("x", "0") == "0"


def test_parameters_are_counted_only_where_their_number_is_wrong(results):
    assert "has no parameters, and the test gives it 1 argument" in results["too_few"].message
    assert "keyword-only argument: 'b'" in results["keyword_only"].message


def test_a_variable_without_a_value_is_not_shown_with_the_outer_ones(results):
    assert results["own_total"].failure.variables == {}


def test_a_call_above_its_def(project):
    assert (
        "def of late on line 2 has not been run"
        in project.dna("late()\ndef late(): pass").check().problem.notes[0]
    )


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="Python itself refuses such a file")
def test_comments_that_are_not_utf8_do_not_hide_the_cause(project):
    project.dna(tests="def test_it(module): assert module.one() == 1")
    (project.path / "dna.py").write_bytes("def one():\r\n    print(1)  # Søren\r\n".encode("cp1252"))
    assert "Use return in place of print on line 2" in project.check().tests[0].failure.notes[0]


def test_a_variable_with_a_functions_name_is_no_call_of_it(project):
    code = "def complement(dna): pass\ndef transcribe(dna):\n    complement = dna\n    return complement"
    assert project.dna(code).check().tests[1].uses == []


def test_an_endless_generator_is_named_by_its_call(project):
    project.dna("def ones(n):\n    while True: yield n", "def test_it(module): assert sum(module.ones(1))")
    assert project.check(timeout=0.5).tests[0].message.startswith("ones(1) was still running")
