"""Whatever a test looks like, the message names the right call, or none."""

import pytest
from explain_tables import results_of, said

CODE = """
import dataclasses, functools

total = 0
_kept = []

def same(x): return x
def double(x): return x * 2
def items(): return [3, 1, 2]
def scaled(x, by=1): return x * by
def hello(name): print("hi", name)
def quiet(): pass
def adder(n): return lambda x: x + n + 1
def boom(x): raise ValueError(f"bad {x}")
def upto(n): yield from range(n)
async def fetch(x): return x

@functools.cache
def cached(x): return x

def drain(things):
    things.clear()
    return 0

def keep(x):
    _kept.append(x)
    return _kept

def bump():
    global total
    total += 2

@dataclasses.dataclass
class Point:
    x: int
    def __len__(self): return 7

def shift(point):
    point.x += 5
    return point.x

class Stack:
    def __init__(self): self.items = []
    def push(self, x): self.items.append(x)
    def pop(self): return self.items.pop(0)
"""

HEAD = """
import asyncio, collections, contextlib, io, math, unittest
import pytest
import dna
from dna import cached as remembered

case = unittest.TestCase()

def run(module, x):
    result = module.double(x)
    return result

def is_nine(found):
    assert found == 9

@pytest.fixture
def filled(module):
    return module.items()
"""

TWO = "double(2) should return 5 but returns 4"

TABLE = {
    # How the result reaches the assert
    "plain": ("assert module.double(2) == 5", TWO),
    "on_the_right": ("assert 5 == dna.double(2)", TWO),
    "loop": ("for x, y in [(1, 2), (2, 5), (3, 6)]: assert module.double(x) == y", TWO),
    "variable": ("a = module.double(2); b = module.same(4)\nassert a == 5", TWO),
    "walrus": ("assert (a := module.double(2)) == 5", TWO),
    "either_way": ("assert (module.double(1) if math.pi < 3 else module.double(2)) == 5", TWO),
    "comprehension": ("assert [module.double(x) for x in (1, 2, 3)] == [2, 5, 6]", TWO),
    "appended": ("got = []\nfor x in (1, 2, 3): got.append(module.double(x))\nassert got == [2, 5, 6]", TWO),
    "zipped": ("got = [module.double(x) for x in (2, 3)]\nfor a, b in zip(got, [5, 6]): assert a == b", TWO),
    "all": ("assert all([module.double(x) == y for x, y in [(2, 5), (3, 6)]])", TWO),
    "and": ("assert module.double(1) == 2 and module.double(2) == 5", TWO),
    "from_a_helper": ("assert run(module, 2) == 5", TWO),
    "to_a_helper": ("is_nine(module.double(2))", "double(2) should return 9 but returns 4"),
    "unittest": ("case.assertEqual(first=module.double(2), second=5)", TWO),
    "fixture": ("assert filled[0] == 1", "items()[0] should be 1 but is 3"),
    "awaited": (
        "async def go(): assert await module.fetch(1) == 2\nasyncio.run(go())",
        "fetch(1) should return 2 but returns 1",
    ),
    "alias": ("assert remembered(1) == 2", "cached(1) should return 2 but returns 1"),
    "closure": ("add = module.adder(1)\nassert add(2) == 3", "adder(1)(2) should return 3 but returns 4"),
    "generator": ("assert list(module.upto(1)) == []", "list(upto(1)) should be [] but is [0]"),
    "module_variable": (
        "module.bump()\nassert module.total == 1",
        "After bump(), total should be 1 but is 2",
    ),
    "late_in_a_long_loop": (
        "for x in range(9000): assert module.same(x) < 8000",
        "same(8000) should be less than 8000 but is 8000",
    ),
    # No call is guessed
    "earlier_use_of_a_helper": (
        "a = run(module, 1); run(module, 2)\nassert a == 9",
        "a should be 9 but is 2",
    ),
    "changed_by_the_test": (
        "got = module.items(); got.pop()\nassert got == []",
        "got should be [] but is [3, 1]",
    ),
    "changed_by_a_later_call": (
        "a = module.keep(1); module.keep(2)\nassert a == [1]",
        "a should be [1] but is [1, 2]",
    ),
    "added_to": ("a = module.double(2); a += 2\nassert a == 5", "a should be 5 but is 6"),
    "set_again": ("a = module.items()[0]\na, *b = 7, 8\nassert a == 9", "a should be 9 but is 7"),
    "from_an_earlier_round": (
        "for x in (1, 2):\n    got = module.same([x])[0]\n    if x == 1: first = got\nassert first == 5",
        "first should be 5 but is 1",
    ),
    "partly_used_up": (
        "g = module.upto(3); next(g)\nassert next(g) == 5",
        "With g = upto(3), next(g) should be 5 but is 1",
    ),
    "object_set_up_by_the_test": (
        "s = module.Stack(); s.items = [1, 2]\nassert s.pop() == 2",
        "s.pop() should return 2 but returns 1",
    ),
    "another_buffer": (
        "module.hello(1)\nassert io.StringIO('a').getvalue() == 'b'",
        "io.StringIO('a').getvalue() should be 'b' but is 'a'",
    ),
    # Arguments as they were passed
    "keywords": (
        "assert module.scaled(*[1], **{'by': 2}) == 3",
        "scaled(1, by=2) should return 3 but returns 2",
    ),
    "list": ("assert module.drain([[1], 2]) == 1", "drain([[1], 2]) should return 1 but returns 0"),
    "counter": (
        "assert module.drain(collections.Counter('a')) == 1",
        "drain(Counter({'a': 1})) should return 1 but returns 0",
    ),
    "deque": (
        "assert module.drain(collections.deque([1])) == 1",
        "drain(deque([1])) should return 1 but returns 0",
    ),
    "object": (
        "p = module.Point(1)\nassert module.shift(p) == 2",
        "shift(Point(1)) should return 2 but returns 6",
    ),
    "huge": (
        "genome = ['A'] * 5000\nassert module.drain(genome) == 1",
        "drain(genome) should return 1 but returns 0",
    ),
    "text_like_code": (
        "assert len(module.same('module.x')) == 1",
        "same('module.x') should return 1 character but returns 8 characters: 'module.x'",
    ),
    "in_place": (
        "p = module.Point(1); module.shift(p)\nassert p.x == 2",
        "After shift(Point(1)), p.x should be 2 but is 6",
    ),
    "copy_made_before": (
        "xs = [1]; old = list(xs); module.drain(xs)\nassert old == xs",
        "After drain([1]), xs should be [1] but is []",
    ),
    # Shapes of assert
    "approx": (
        "assert pytest.approx(0.6) == module.same(0.9)",
        "same(0.9) should return about 0.6 but returns 0.9",
    ),
    "not_equal": (
        "assert module.same(1) != 1 != 2",
        "same(1) should return something other than 1 but returns 1",
    ),
    "between": ("assert 0 <= module.double(3) <= 1", "double(3) should return at most 1 but returns 6"),
    "not_between": (
        "assert not 0 <= module.double(3) <= 9",
        "0 <= double(3) <= 9 should be False but is True",
    ),
    "or": ("assert not module or module.double(2) == 5", TWO),
    "in": ("assert module.same('z') in 'ab'", "same('z') should return a part of 'ab' but returns 'z'"),
    "isinstance": (
        "assert isinstance(module.same('a'), list)",
        "same('a') should return a list but returns 'a', which is a string",
    ),
    "own_len": ("assert len(module.Point(1)) == 2", "len(Point(1)) should be 2 but is 7"),
    "endswith": (
        "assert module.same('a').endswith('b')",
        "same('a') should return text that ends with 'b' but returns 'a'",
    ),
    "truth": ("assert module.same([])", "same([]) should return a list that is not empty but returns []"),
    "fail": ("module.double(1)\npytest.fail('no')", "double(1) returns 2, which the test does not accept."),
    # Exceptions and printing
    "raises": ("with pytest.raises(KeyError): module.same(1)", "same(1) should raise KeyError but returns 1"),
    "raises_later": (
        "with pytest.raises(KeyError):\n    xs = module.items()\n    xs[0]",
        "items()[0] should raise KeyError but raises nothing",
    ),
    "raises_another": (
        "case.assertRaises(KeyError, module.boom, 1)",
        "boom(1) should raise KeyError but stops with ValueError: bad 1",
    ),
    "raises_other_words": (
        "with pytest.raises(ValueError, match='x'): module.boom(1)",
        "boom(1) should raise ValueError with a message that matches 'x' but its message is 'bad 1'",
    ),
    "warns": (
        "with pytest.warns(UserWarning): module.same(1)",
        "same(1) should warn with UserWarning but does not",
    ),
    "prints": (
        "module.quiet(); module.hello(1)\nassert capsys.readouterr().out == ''",
        r"hello(1) should print nothing but prints 'hi 1\n'",
    ),
    "prints_an_error": (
        "module.hello(1)\nout, err = capsys.readouterr()\nassert err == 'x'",
        "After hello(1), the error output should be 'x' but is ''",
    ),
    "redirected": (
        "with contextlib.redirect_stdout(io.StringIO()) as out: module.quiet()\nassert out.getvalue() == 'x'",
        "quiet() should print 'x' but prints nothing",
    ),
    "teachers_words": ("assert module.double(2) == 5, 'count again'", TWO),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return results_of(tmp_path_factory.mktemp("calls"), CODE, TABLE, HEAD)


@pytest.mark.parametrize("name", TABLE)
def test_the_message(results, name):
    assert said(results[name])[0] == TABLE[name][1]


def test_the_teachers_words_are_a_hint(results):
    assert results["teachers_words"].failure.hints == ["count again"]
    assert results["fail"].failure.hints == ["no"]
