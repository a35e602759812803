"""A test file that records its calls behaves as the plain one does."""

import random
import re

import pytest
from explain_tables import as_test_file, checked
from harness import Project

CODE = """
import sys, warnings

freed = []
touched = []

def same(x): return x
def gather(*args, **kwargs): return args, kwargs
def flip(items): items.reverse()
def caller(): return sys._getframe(1).f_code.co_name, sys._getframe(1).f_globals["__name__"]
def old(): warnings.warn("old", DeprecationWarning, stacklevel=2)
def finish(): raise StopIteration
def keeper(x): return lambda: x and None
def divide(a, b): return a // b
async def fetch(x): return x

class Mortal:
    def __del__(self): freed.append(1)
    def __call__(self): pass

class Slotted:
    __slots__ = ()
    def __del__(self): freed.append(1)

class Watched:
    __slots__ = ()
    def __eq__(self, other): touched.append("eq")
    def __hash__(self): return touched.append("hash") or id(self)
    def __getattribute__(self, name): touched.append(name)
    def __call__(self): pass

class Base:
    def name(self): return "base"
"""

HEAD = """
from __future__ import annotations
import asyncio, builtins, pickle, sys, threading, warnings
from unittest import mock
import cloudpickle, pytest
from dna import same

def helper(x):
    assert same(x) == x
    return len([x])
"""

TABLE = {
    "order": (
        "seen = []\nmodule.gather(seen.append(1), *[seen.append(2)], "
        "k=seen.append(3))\nassert seen == [1, 2, 3]"
    ),
    "arguments": (
        "assert module.gather(*[1], span=2, self=3, **{'function': 4})[1] == dict(span=2, self=3, function=4)"
    ),
    "identity": "xs = [1]\nassert module.same(xs) is xs and module.same is same",
    "walrus": "assert [y := same(x) for x in (1, 2)] and (z := y) == 2\nassert z == 2",
    "locals": "x = 1\nassert same(x)\nassert sorted(locals()) == ['module', 'x'] and eval('x') == 1",
    "async": "async def go(): assert await module.fetch(1) == 1\nasyncio.run(go())",
    "yield": (
        "def gen(): assert same((yield 1)) == 2\ng = gen(); "
        "next(g)\nwith pytest.raises(StopIteration): g.send(2)"
    ),
    "stop_iteration": "with pytest.raises(StopIteration): module.finish()",
    "super": (
        "class Sub(module.Base):\n    def name(self): "
        "return super().name() + '!'\nassert Sub().name() == 'base!'"
    ),
    "class_body": (
        "class C:\n    x = same(1)\n    assert x == 1\nassert [n for n in vars(C) if n[0] != '_'] == ['x']"
    ),
    "annotations": (
        "class C:\n    a: len(x)\ndef f(a: len(x)) -> len(x): pass\n"
        "assert {*C.__annotations__.values(), *f.__annotations__.values()} == {'len(x)'}"
    ),
    "match": "match same([1, 2]):\n    case [a, *_] if same(a): pass\n    case _: assert False",
    "f_string": "x = 1\nassert f'{same(x)=} {x:>{same(2)}}' == 'same(x)=1  1'",
    "slices_and_lambdas": "assert sorted([1, 2], key=lambda x: -same(x))[::same(-1)] == [*(1, 2)]",
    "long_sum": f"x = 1\nassert {' + '.join(['x'] * 100)} == 100",
    "stack_level": (
        "with pytest.warns(DeprecationWarning) as caught:\n "
        "   line = sys._getframe().f_lineno; module.old()\n"
        "assert (caught[0].filename, caught[0].lineno) == (__file__, line)"
    ),
    "caller": "assert module.caller() == ('test_caller', __name__)",
    "pickling": (
        "assert pickle.loads(pickle.dumps(helper)) is helper\nassert "
        "pickle.loads(cloudpickle.dumps(lambda: helper(1)))() == 1"
    ),
    "mock": (
        "with mock.patch.object(module, 'same') as fake: "
        "module.same(1, k=2)\nassert fake.mock_calls == [mock.call(1, k=2)]"
    ),
    "built_ins_taken_away": (
        "with mock.patch.multiple(builtins, min=None, map=None, any=None, enumerate=None, zip=None):\n"
        "    assert module.same([[1], {2: 3}])"
    ),
    "threads": (
        "errors = []\n"
        "def work():\n    try:\n        for x in range(300): "
        "helper([x])\n    except Exception as e: errors.append(e)\n"
        "threads = [threading.Thread(target=work) for _ in range(4)]\nsys.setswitchinterval(1e-6)\n"
        "for thread in threads: thread.start()\nwork()\nfor thread in threads: thread.join()\n"
        "sys.setswitchinterval(0.005)\nassert not errors"
    ),
    "no_method_is_run": (
        "a, b = module.Watched(), module.Watched()\ntable = {a: [1]}\nmodule.touched.clear()\n"
        "module.flip([a, b]); module.same(table); a()\nassert module.touched == []"
    ),
    "freed": (
        "module.freed.clear()\nx = module.Mortal()\nassert module.same(x) is x\nx = None\nassert module.freed"
    ),
}

# A file that deletes a variable is taken to be watching, and nothing of its objects is held.
WATCHING = {
    "in_a_list": "x = [module.Mortal()]\nassert module.same(x)",
    "as_a_key": "x = {module.Mortal(): 1}\nassert module.same(x)",
    "without_weak_references": "x = module.Slotted()\nassert module.same(x)",
    "closure": "x = module.keeper(module.Mortal())\nx()",
    "called": "x = module.Mortal()\nx()",
}


PLAINLY = """
import dna, test_dna
for name, test in list(vars(test_dna).items()):
    if name.startswith("test_"):
        try: test(dna)
        except Exception: print("FAILED", name)
        else: print("PASSED", name)
"""


def plain_verdicts(folder):
    """Without pytest, which changes asserts too."""
    output = Project(folder).python(PLAINLY).output
    return {name: word == "PASSED" for word, name in re.findall(r"(PASSED|FAILED) test_(\w+)", output)}


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unseen")
    return checked(folder, CODE, as_test_file(TABLE, HEAD)), plain_verdicts(folder)


@pytest.mark.parametrize("name", TABLE)
def test_it_passes_either_way(verdicts, name):
    recorded, plain = verdicts
    assert plain[name]
    assert recorded[name].status == "passed", recorded[name].message


def test_objects_are_freed_when_the_test_lets_go(tmp_path):
    bodies = {
        name: f"module.freed.clear()\n{body}\ndel x\nassert module.freed" for name, body in WATCHING.items()
    }
    results = checked(tmp_path, CODE, as_test_file(bodies))
    assert [name for name, result in results.items() if result.status != "passed"] == []


def test_explaining_calls_nothing_again(tmp_path):
    code = "calls = []\ndef f(x):\n    calls.append(x)\n    return [x]"
    tests = {
        "wrong": "assert module.f(1) == [2]",
        "crash": "module.f(2)[5]",
        "count": "assert module.calls == [1, 2]",
    }
    assert checked(tmp_path, code, as_test_file(tests))["count"].status == "passed"


SHAPES = (
    "module.same({})",
    "same({})",
    "module.divide({}, {})",
    "module.gather({}, k={})[0][0]",
    "({} == {})",
    "({} < {} <= {})",
    "({} in [{}, {}])",
    "({} and {})",
    "({} or {})",
    "(not {})",
    "({} if {} else {})",
    "({} + {})",
    "len([{}])",
    "all(same(v) for v in [{}, {}])",
    "any([v != 1 for v in ({}, {})])",
    "(lambda v: same(v))({})",
    "isinstance({}, int)",
)


def any_expression(rng, depth):
    if depth == 0:
        return rng.choice(["0", "1", "2", "a", "b", "a", "b", "None", "xs"])
    shape = rng.choice(SHAPES)
    return shape.format(*(any_expression(rng, rng.randrange(depth)) for _ in range(shape.count("{}"))))


def test_random_asserts_get_the_same_verdicts_and_an_explanation(tmp_path):
    rng = random.Random(7)
    bodies = {
        f"random{number}": (
            f"a = 1; b = 0; xs = []\nb = {any_expression(rng, 1)}\nassert {any_expression(rng, 3)}"
        )
        for number in range(200)
    }
    results = checked(tmp_path, CODE, as_test_file(bodies, "from dna import same"))
    assert {name: result.status == "passed" for name, result in results.items()} == plain_verdicts(tmp_path)
    assert [
        bodies[name] for name, result in results.items() if re.search("not (pass|accept)", result.message)
    ] == []
