import os
import sys

import pytest
from harness import HALF, RIGHT, TESTS, WRONG

from im_pytest import ordered, requires

FORMS = """
    import pytest
    from im_pytest import requires

    @requires.complement
    def test_written(module): pass

    @requires.transcribe
    def test_attribute(module): assert False

    @requires("complement", "transcribe")
    def test_call(module): assert False

    @requires.splice
    @requires.complement
    def test_stacked(module): assert False

    @pytest.mark.requires("fold")
    def test_marker(): assert False

    @requires.Gene
    class TestGene:
        def test_on_a_class(self, module): assert False
"""
WITHOUT_THE_FIXTURE = """
    import unittest
    import dna
    from dna import transcribe

    def test_plain_import():
        assert transcribe("T") == "U"

    def test_one_object(module):
        assert module is dna and module.__name__ == "dna"

    class Transcribe(unittest.TestCase):
        def test_unittest(self):
            self.assertEqual(dna.transcribe("T"), "U")
"""


@pytest.mark.parametrize("flags", [[], ["-n", "1"]], ids=["alone", "xdist"])
def test_every_form_of_requires_skips_and_is_named_in_the_banner(project, flags):
    code, output = project.dna(HALF, FORMS).pytest("--strict-markers", *flags)
    assert code == 0
    assert "1 passed, 5 skipped" in output
    assert "dna.py: transcribe, splice, fold, Gene" in output.partition("not defined yet")[2]


@pytest.mark.parametrize("names", [(), (len,), (["a", "b"],)])
def test_requires_refuses_what_is_not_a_name(names):
    with pytest.raises(TypeError, match="needs names"):
        requires(*names)


@pytest.mark.parametrize(
    ("given", "wanted"), [([2, 1], [1, 2]), ((2, 1), (1, 2)), ({2, 1}, [1, 2]), ("ba", ["a", "b"]), ([], [])]
)
def test_ordered_sorts_by_type(given, wanted):
    assert ordered(given) == wanted


def test_ordered_sorts_a_dict_by_its_values_and_leaves_the_original():
    counts = {"a": 3, "b": 1, "c": 2}
    assert list(ordered(counts).items()) == [("b", 1), ("c", 2), ("a", 3)]
    assert list(counts) == ["a", "b", "c"]


def test_the_code_is_loaded_once_and_quietly(project):
    project.dna(RIGHT + "print('my own trial')\nprint(end='.', file=open('loads', 'a'), flush=True)")
    project.write("test_dna_more.py", TESTS)
    code, output = project.pytest("-s")
    assert (code, (project.path / "loads").read_text()) == (0, ".")
    assert "4 passed" in output
    assert "my own trial" not in output
    assert "not defined" not in output


def test_each_project_gets_its_own_code(project):
    project.dna()
    project.write("rna/rna.py", "NAME = 'rna'")
    project.write("rna/test_rna.py", "def test_name(module): assert module.NAME == 'rna'")
    assert "3 passed" in project.pytest().output


def test_missing_code_is_not_replaced_by_an_installed_module(project):
    project.write("test_calendar.py", "def test_leap(module): assert module.isleap(2000)")
    code, output = project.pytest()
    assert code == 1
    assert "no calendar.py" in output


def test_exit_while_loading_is_a_failure(project):
    assert project.dna(RIGHT + "exit(0)").pytest().code == 1


def test_a_syntax_error_shows_none_of_the_plugin(project):
    code, output = project.dna("def complement(dna)\n    pass").pytest()
    assert code == 1
    assert "SyntaxError" in output
    assert f"im_pytest{os.sep}" not in output


@pytest.mark.parametrize("tests", [TESTS, WITHOUT_THE_FIXTURE], ids=["fixture", "fixture-and-import"])
def test_stale_bytecode_does_not_hide_an_edit(project, tests):
    project.dna(tests=tests).python("import dna")
    before = os.stat("dna.py")
    os.utime(project.write("dna.py", WRONG), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert project.pytest().code == 1


def test_pdb_stops_in_the_students_code(project):
    project.dna(HALF + "def transcribe(dna):\n    return 1 / 0")
    assert "'TATTAT'" in project.pytest("--pdb", input="p dna * 2\ncontinue\n").output


def test_coverage_measures_the_students_code(project):
    project.dna().run(sys.executable, "-m", "coverage", "run", "--include=dna.py", "-m", "pytest")
    assert project.run(sys.executable, "-m", "coverage", "report", "--format=total").output.strip() == "100"


@pytest.mark.parametrize(
    ("flags", "env"),
    [
        (["--solution"], {}),
        (["test_dna.py", "--solution", "-n", "1"], {}),
        (["--solution-suffix", "_solution"], {}),
        ([], {"IM_SOLUTION_SUFFIX": "_solution"}),
    ],
    ids=["flag", "xdist", "suffix", "environment"],
)
def test_solution_mode_neither_reads_the_stub_nor_writes(project, flags, env):
    project.dna("raise SystemExit('the stub')", WITHOUT_THE_FIXTURE)
    project.write("dna_solution.py", RIGHT)
    project.write("conftest.py", "import dna")
    before = project.files()
    code, output = project.pytest(*flags, env=env)
    assert code == 0, output
    assert "3 passed" in output
    assert project.files() == before


def test_a_name_that_the_solution_lacks_fails(project):
    project.dna(RIGHT, FORMS).write("dna_v2.py", HALF)
    code, output = project.pytest("--solution-suffix=_v2")
    assert code == 1
    assert "5 failed, 1 passed" in output
    assert "dna_v2.py does not define fold" in output


def test_a_missing_solution_is_not_replaced_by_the_stub(project):
    code, output = project.dna(tests=WITHOUT_THE_FIXTURE).pytest("--solution")
    assert code != 0
    assert "dna_solution.py" in output


def test_conftest_gets_the_solution_when_the_tests_are_in_a_subfolder(project):
    project.write("dna.py", RIGHT)
    project.write("dna_solution.py", WRONG)
    project.write(
        "conftest.py",
        """
        import pytest
        from dna import transcribe

        @pytest.fixture
        def rna():
            return transcribe("T")
        """,
    )
    project.write("tests/test_dna.py", "def test_rna(rna): assert rna == 'U'")
    assert "1 failed" in project.pytest("--solution").output


def test_doctests_leave_the_stub_unread_in_solution_mode(project):
    project.dna("not python").write("dna_solution.py", f'"""\n>>> transcribe("T")\n\'U\'\n"""\n{RIGHT}')
    assert "3 passed" in project.pytest("--solution", "--doctest-modules").output
