from textwrap import dedent, indent

import pytest

from im_pytest.explain.testfile import TestFile
from im_pytest.plugin.toothless import faults_in

HELPERS = """
FOR_LATER = []

def same(one, other):
    return one == other

def agree(one, other):
    assert one == other

def is_long(length):
    return length > 10
"""
TOOTHLESS = [
    "module.f(1) == 2",
    "module.f(1) == 2, 'message'",
    "assert module.f(2) == 4\nmodule.f(1) == 3",
    "all(module.f(n) == n for n in (1, 2))",
    "for n in (1, 2):\n    module.f(n) in (1, 2)",
    "with open(__file__):\n    module.f(1) == 3",
    "print(module.f(1) == 2)",
    "print(f'right: {module.f(1) == 2}')",
    "if module.f(1) == 2:\n    print('passed')\nelse:\n    print('failed')",
    "return module.f(1) == 2",
    "right = module.f(1) == 2\nprint(right)",
    "same(module.f(1), 2)",
    "assert (module.f(1) == 3, 'message')",
    "assert (module.f(n) == 0 for n in (1, 2))",
    "assert module.f(1) == 3 or 4",
    "assert [module.f(1) == 3, 'message']",
    "assert 'module.f(1) == 3'",
    "assert [module.f(n) == 0 for n in (1, 2)]",
    "[module.f(n) == 0 for n in (1, 2)]",
    "assert module.f(1), 3",
    "right: bool = module.f(1) == 2",
    "rights = []\nrights.append(module.f(1) == 2)\nprint(rights)",
    "print('{}'.format(module.f(1) == 2))",
    "print('right: ' + str(module.f(1) == 2))",
    "return\nassert module.f(1) == 3",
    "pytest.raises(TypeError)\nmodule.f(1)",
    "try:\n    assert module.f(1) == 3\nexcept AssertionError:\n    print('failed')",
]
HONEST = [
    "module.f(1)",
    "print(module.f(1))",
    "is_long(3)",
    "with pytest.raises(TypeError):\n    module.f(1) < 'a'",
    "expectation = pytest.raises(TypeError)\nwith expectation:\n    module.f(1) < 'a'",
    "try:\n    module.f(1) < 'a'\nexcept TypeError:\n    return\npytest.fail()",
    "module.f(1) == 2 or pytest.fail()",
    "print(module.f(1) == 2)\nagree(module.f(1), 2)",
    "is_big = module.f(1) > 9\nprint(is_big)\nassert module.f(1) == 2",
    "right = module.f(1) == 2\nreturn agree(right, True)",
    "if module.f(1) != 2:\n    raise ValueError",
    "if pytest.__name__ == 'other':\n    return\nmodule.f(1)",
    "def is_even(n):\n    return n % 2 == 0\nassert is_even(module.f(1))",
    "assert (*[module.f(1)],)",
    "assert [n for n in (1, 2) if module.f(n) == 2]",
    "assert module.f(1), 'message'",
    "assert module.f(7), 7",
    "self = type('T', (), {'allclose': agree})\nself.allclose(module.f(1), 2)",
    "pytest.raises(TypeError, module.f, None)",
    "FOR_LATER.append(module.f(1) == 2)",
    "assert (module.f(1), 1) == (2, 1)",
    "try:\n    assert module.f(1) == 3\nexcept AssertionError:\n    pass\nassert module.f(1) == 2",
]


def faults(source):
    return faults_in(TestFile("test_dna.py", source.encode()))


def as_test(body, name="test_f"):
    return f"def {name}(module):\n{indent(body, '    ')}\n"


@pytest.mark.parametrize("body", TOOTHLESS)
def test_a_test_that_cannot_fail_is_found(body):
    assert list(faults(as_test(body) + HELPERS)) == [1]


@pytest.mark.parametrize("body", HONEST)
def test_an_honest_test_is_left_alone(body):
    assert faults(as_test(body) + HELPERS) == {}


@pytest.mark.parametrize(
    ("source", "lines"),
    [
        ("def test_a(): pass\ndef test_a(): pass", [2]),
        ("class TestA:\n  def test_a(self): pass\n  def test_a(self): pass", [3]),
        ("class TestA:\n  def test_a(self): pass\nclass TestA:\n  def test_b(self): pass", [3]),
        ("class TestA:\n  def test_a(self): pass\nclass TestB:\n  def test_a(self): pass", []),
        ("if x:\n  def test_a(): pass\nelse:\n  def test_a(): pass", []),
        ("def test_a():\n  f()\n  def test_b(): assert f()", [3]),
        ("def test_a():\n  def test_b(): assert f()\n  test_b()", []),
        ("def test_a():\n  @run_at_once\n  def test_b(): assert f()", []),
        ("def test_a(): pass\nclass TestB:\n  def __init__(self): pass\n  def test_b(self): pass", [2]),
        ("def test_a(): pass\nclass TestData:\n  def __init__(self): pass", []),
        ("def test_a(): pass\ndef Test_b(module): assert f()", [2]),
        ("def test_a(): pass\ndef f_test(): assert f()", [2]),
        ("def test_a(): f_test()\ndef f_test(): assert f()", []),
        ("def test_a(): pass\ndef t_test(one, other): assert one", []),
        ("def test_a(): pass\ndef _test_off(): assert f()", []),
        ("def test_a(): pass\nclass MyTests:\n  def test_b(self): pass", [2]),
        ("def test_a(): pass\nclass MyTests(TestCase):\n  def test_b(self): pass", []),
        ("class MyTests:\n  def test_b(self): pass\nclass TestA(MyTests): pass", []),
        ("def test_a(): pass\ntest_first = test_a\ndef test_a(): pass", []),
    ],
)
def test_tests_that_never_run(source, lines):
    assert [fault.line for fault in faults(dedent(source)).values()] == lines


def test_a_check_and_raw_pytest_agree(project):
    tests = [as_test(body, f"test_toothless_{number}") for number, body in enumerate(TOOTHLESS)]
    tests += [as_test(body, f"test_honest_{number}") for number, body in enumerate(HONEST)]
    project.dna("def f(n):\n    return 2 * n\n", "import pytest\n" + HELPERS + "\n".join(tests))
    for test in project.check().tests:
        assert (test.status == "passed") == ("honest" in test.name), test.name
        assert "honest" in test.name or test.failure.blame == "tests"
    assert f"{len(TOOTHLESS)} failed, {len(HONEST)} passed" in project.pytest().output


def test_a_project_may_name_its_tests_as_it_likes(project):
    project.dna(tests="def test_a(module): pass\ndef b_test(module): assert module.transcribe")
    assert "b_test, which pytest will never run" in project.check().tests[0].message
    project.write("pytest.ini", "[pytest]\npython_functions = test_* *_test")
    assert project.check().summary == "All 2 tests passed."
