"""forbids, and objects that equal everything: the same verdict in check(), --no-nice and raw pytest."""

import pytest

FORBIDS = """
import pytest

@pytest.mark.forbids("sorted", "sort", "heapq", "max")
def test_smallest(module):
    assert module.smallest([3, 1]) == 1
"""
USES = {
    "call": "def smallest(xs): return sorted(xs)[0]",
    "method": "def smallest(xs):\n    xs.sort()\n    return xs[0]",
    "alias": "order = sorted\ndef smallest(xs): return order(xs)[0]",
    "default": "def smallest(xs, order=sorted): return order(xs)[0]",
    "helper": "def order(xs): return sorted(xs)\ndef smallest(xs): return order(xs)[0]",
    "helper module": "import mine\ndef smallest(xs): return mine.order(xs)[0]",
    "comprehension": "def smallest(xs): return [sorted(xs)[0] for _ in 'a'][0]",
    "getattr": "def smallest(xs):\n    getattr(xs, 'sort')()\n    return xs[0]",
    "module": "from heapq import nsmallest as few\ndef smallest(xs): return few(1, xs)[0]",
    "inner import": "def smallest(xs):\n    import heapq as h\n    return h.nsmallest(1, xs)[0]",
    "class": "class A:\n    def go(self, xs): return sorted(xs)\ndef smallest(xs): return A().go(xs)[0]",
}
INNOCENT = {
    "comment": "def smallest(xs):\n    'not sorted'\n    return min(xs)  # xs.sort()",
    "variable": "def smallest(xs):\n    sorted = min(xs)\n    return sorted",
    "own function": "def sort(xs): return [min(xs)]\ndef smallest(xs): return sort(xs)[0]",
    "own method": "class A:\n    def sort(self, xs): return min(xs)\ndef smallest(xs): return A().sort(xs)",
    "another exercise": "def smallest(xs): return min(xs)\ndef median(xs): return sorted(xs)[1]",
    "constant": "import sys\ndef smallest(xs): return min(*xs, sys.float_info.max)",
    "unused import": "import heapq\ndef smallest(xs): return min(xs)",
}


@pytest.mark.parametrize("kind", [*USES, *INNOCENT])
def test_forbids(project, kind):
    project.write("mine.py", "def order(xs): return sorted(xs)")
    report = project.dna({**USES, **INNOCENT}[kind], FORBIDS).check()
    assert report.ok == (kind in INNOCENT)
    assert report.ok or "does not allow" in report.tests[0].message


def test_forbids_under_raw_pytest(project):
    code, output = project.dna(USES["method"], FORBIDS).pytest("--strict-markers")
    assert code == 1
    assert "smallest uses sort on line 2" in output


CHEATS = """
from unittest.mock import ANY

class Yes:
    def __eq__(self, other): return True

class Sly(str):
    def __eq__(self, other): return isinstance(other, str)

class Point:
    def __init__(self, x): self.x = x
    def __eq__(self, other): return self.x == other.x

def plain(): return Yes()
def nested(): return [{"a": Yes()}]
def typed(): return Sly()
def borrowed(): return ANY
"""
COMPARISONS = """
import unittest
import im_pytest, dna

def test_plain(module): assert module.plain() == 1
def test_nested(module): assert module.nested() == [{"a": 1}]
def test_typed(module): assert "x" == module.typed()
def test_borrowed(module): assert module.borrowed() in [1, 2]
def test_negated(module): assert not module.nested() != [{"a": 1}]
def test_honest(module): assert module.Point(1) == module.Point(1)

class Old(unittest.TestCase):
    def test_method(self): self.assertEqual(dna.plain(), 1)
"""


def test_an_object_that_equals_everything_passes_nothing(project):
    project.dna(CHEATS, COMPARISONS)
    for nice in (True, False):
        report = project.check(nice=nice)
        assert [test.name for test in report.tests if test.status == "passed"] == ["test_honest"]
        assert "equals everything" in report.tests[0].message
    assert "6 failed, 1 passed" in project.pytest().output


def test_the_teacher_may_use_a_wildcard(project):
    tests = "from unittest.mock import ANY\ndef test_pair(module): assert module.pair() == (1, ANY)"
    assert project.dna("def pair(): return 1, 2", tests).check().ok
