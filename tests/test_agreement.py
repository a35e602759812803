"""One artifact, one verdict: check() and raw pytest agree on each test."""

import random
import re

import pytest
from harness import RIGHT, TESTS

BODIES = [
    "return x",
    "return x",
    "print(x); return x",
    "return x + 1",
    "print(x)",
    "return 1 / 0",
    "return input()",
    "exit()",
    "return {name}(x)",
    "pytest.skip()",
    None,  # not written yet
]
MARKS = ["", "", "", "@pytest.mark.skip", "@pytest.mark.xfail", "@pytest.mark.xfail(strict=True)"]
SHAPES = [
    "def test_{n}(module): assert {call}(1) == 1",
    "def test_{n}(module): assert 0 < {call}(1) < 2 and not {call}(0), 'out of range'",
    "def test_{n}(module, capsys): {call}(1); assert capsys.readouterr().out == '1\\n'",
    "def test_{n}(module, untidy): assert {call}(1) == 1",
    "def test_{n}(module, broken): assert {call}(1) == 1",
    "def test_{n}(module):\n    with pytest.raises(ZeroDivisionError): {call}(1)",
    "def test_{n}(module): assert all((y := {call}(x)) == pytest.approx(x) for x in (1, 2))",
    "@pytest.mark.parametrize('x', [0, 1])\ndef test_{n}(module, x): assert [{call}(x)] == [1]",
    "class Test{n}(unittest.TestCase):\n    def test_same(self): self.assertEqual(dna.{name}(1), 1)",
]
HEAD = """
import unittest, pytest, dna
from im_pytest import requires

@pytest.fixture
def broken(): raise OSError

@pytest.fixture
def untidy():
    yield
    raise OSError
"""
AS_PYTEST_SAYS = {"error": "failed", "timeout": "failed", "undefined": "skipped"}
WORDS = {"PASSED": "passed", "XPASS": "passed", "SKIPPED": "skipped", "XFAIL": "skipped"}


def raw_verdicts(project, *args):
    verdicts = {}
    for test, word in re.findall(
        r"^(\S+::\S+) ([A-Z]+)", project.pytest("-v", "--tb=no", *args).output, re.M
    ):
        if verdicts.get(test) != "failed":
            verdicts[test] = WORDS.get(word, "failed")
    return verdicts


def verdicts_of(report):
    return {test.id: AS_PYTEST_SAYS.get(test.status, test.status.value) for test in report.tests}


@pytest.mark.parametrize("seed", range(4))
def test_random_projects(project, seed):
    pick = random.Random(seed).choice
    code, tests = ["import pytest"], [HEAD]
    for n in range(60):
        name = f"step_{n}"
        if body := pick(BODIES):
            code.append(f"def {name}(x): {body.format(name=name)}")
        tests += [
            pick(MARKS),
            f"@requires.{name}",
            pick(SHAPES).format(n=n, name=name, call=f"module.{name}"),
        ]
    project.dna("\n".join(code), "\n".join(tests)).write("dna_solution.py", "\n".join(code))
    solution = seed == 3
    wanted = raw_verdicts(project, *["--solution"] * solution)
    assert len(wanted) >= 60
    for options in ({}, {"nice": False}):
        assert verdicts_of(project.check(solution=solution, **options)) == wanted


@pytest.mark.parametrize(
    "habit",
    [
        "if len(sys.argv) > 1: print(open(sys.argv[1]).read())",
        "sys.stdout = io.TextIOWrapper(sys.stdout.detach(), encoding='utf-8')",
        "sys.stdout = io.TextIOWrapper(sys.stdout.buffer, encoding='utf-8')",
    ],
    ids=["argv", "detach", "rewrap"],
)
def test_habits_of_scripts(project, habit):
    project.dna(f"import io, sys\n{habit}\n{RIGHT}")
    assert verdicts_of(project.check()) == raw_verdicts(project)


def test_a_timeout_marker_without_pytest_timeout(project):
    project.dna(
        "import time\n" + RIGHT.replace("return dna.replace", "time.sleep(1); return dna.replace"),
        "import pytest\n" + TESTS.replace("@requires.transcribe", "@pytest.mark.timeout(0.3)"),
    )
    assert verdicts_of(project.check()) == raw_verdicts(project)


def test_recording_the_tests_does_not_change_what_they_mean(project):
    tests = """
        import collections, doctest, gc, importlib, inspect, os, pickle, runpy, weakref
        import im_pytest

        Pair = collections.namedtuple("Pair", "a b")

        class Base:
            def size(self): return 1

        class Derived(Base):
            def size(self): return super().size()

        def test_super(): assert Derived().size() == 1
        def test_frames(module): assert eval("module") is locals()["module"] and "Pair" in globals()
        def test_pickle(): assert pickle.loads(pickle.dumps(Pair(1, 2))) == (1, 2)
        def test_generator(module): assert list(module.same(x for x in "ab")) == ["a", "b"]
        def test_source(module): assert "def same" in inspect.getsource(module)
        def test_doctest(module): assert doctest.testmod(module) == (0, 1)
        def test_reload(module): assert importlib.reload(module) is module

        def test_script(capsys):
            runpy.run_module("dna", run_name="__main__")
            assert capsys.readouterr().out == "main\\n"

        def test_descriptors(capfd):
            os.write(1, b"low")
            assert capfd.readouterr().out == "low"

        def test_references(module):
            kept = Base()
            gone = weakref.ref(kept)
            assert module.same(kept) is kept
            del kept
            gc.collect()
            assert gone() is None
    """
    code = "def same(x):\n    '>>> same(1)\\n1'\n    return x\nif __name__ == '__main__': print('main')"
    wanted = raw_verdicts(project.dna(code, tests))
    assert set(wanted.values()) == {"passed"}
    assert verdicts_of(project.check()) == wanted


def test_a_solution_that_imports_an_earlier_project(project):
    project.dna(code="").write("dna_solution.py", RIGHT)
    project.write("rna_solution.py", "from dna import *")
    project.write("test_rna.py", TESTS)
    together = {
        test: verdict for test, verdict in raw_verdicts(project, "--solution").items() if "rna" in test
    }
    assert verdicts_of(project.check("rna", solution=True)) == together


def test_a_plain_import_in_project_tests(project):
    project.write("dna.py", RIGHT)
    project.write(
        "project_tests/test_dna.py", "import dna\ndef test_rna(): assert dna.transcribe('T') == 'U'"
    )
    assert verdicts_of(project.check()) == raw_verdicts(project)
