import os
import sys

import pytest
from harness import RIGHT, TESTS, WRONG, posix_only

SAYS_WRONG = "transcribe('TAT') should return 'UAU' but returns 'XAX'"
ENDLESS = "def complement(dna):\n    while True: pass\n"


@pytest.mark.parametrize(
    "source, panels",
    [
        ("check('dna')", 1),
        ("report = check('dna')", 1),
        ("report = check('dna')\nreport", 1),
        ("check('dna')\n1 + 1", 1),
        ("display(check('dna'))", 1),
        ("check('dna')\ncheck('dna')", 2),
        ("for _ in range(3):\n    check('dna')", 3),
        ("def go():\n    return check('dna')\ngo()", 1),
        ("%time check('dna')", 1),
    ],
)
def test_each_check_shows_one_panel(kernel, source, panels):
    cell = kernel.run(source)
    assert cell.ok
    assert len(cell.panels) == panels
    assert "<Report" not in cell.text


def test_a_later_cell_can_show_the_report_again(kernel):
    kernel.run("report = check('dna')")
    assert kernel.run("report").is_green
    assert kernel.run("import pickle; pickle.loads(pickle.dumps(report))").is_green


@posix_only
def test_a_slow_check_says_what_it_is_running_and_can_be_stopped(kernel, project):
    project.dna(ENDLESS)
    cell = kernel.run("check('dna', timeout=100)\nprint('went on')", stop_at="Checking complement")
    assert not cell.ok
    assert len(cell.panels) == 1
    assert "stopped" in cell.text
    assert not any(word in cell.text for word in ("Checking complement", "went on", "Traceback"))
    project.dna()
    assert kernel.run("check('dna')").is_green


def test_edits_to_a_helper_and_to_the_tests_are_seen(kernel, project):
    project.dna("from bases import *")
    project.write("bases.py", WRONG)
    assert SAYS_WRONG in kernel.run("check('dna')").text
    project.write("bases.py", RIGHT)
    assert kernel.run("check('dna')").is_green
    project.write("test_dna.py", TESTS.replace("UAU", "UUU"))
    assert "should return 'UUU'" in kernel.run("check('dna')").text


def test_a_change_of_folder_is_seen(kernel, project):
    project.write("other/dna.py", WRONG)
    project.write("other/test_dna.py", TESTS)
    assert kernel.run("check('dna')").is_green
    assert SAYS_WRONG in kernel.run("%cd -q other\ncheck('dna')").text


def test_a_package_installed_or_upgraded_meanwhile_is_seen(kernel, project):
    packages = project.path.parent / "site-packages"
    packages.mkdir()
    kernel.run(f"import sys; sys.path.append({str(packages)!r})")
    project.dna("from seqtools import *")
    assert "seqtools" in kernel.run("check('dna')").text
    (packages / "seqtools.py").write_text(WRONG)
    assert SAYS_WRONG in kernel.run("check('dna')").text
    (packages / "new").write_text(RIGHT + "\n")
    os.replace(packages / "new", packages / "seqtools.py")
    assert kernel.run("check('dna')").is_green
    kernel.run("sys.path.pop()")


def test_functions_from_other_cells(kernel):
    kernel.run("LETTER = 'X'")
    kernel.run(RIGHT.replace('"U"', "LETTER"))
    assert SAYS_WRONG in kernel.run("check('dna', complement, transcribe)").text
    assert kernel.run("LETTER = 'U'\ncheck('dna', complement, transcribe)").is_green
    assert "transcribe is not defined" in kernel.run("check('dna', complement)").text
    assert "without quotes" in kernel.run("check('dna', complement('A'))").text


def test_a_block_is_checked_without_what_was_defined_before_it(kernel):
    kernel.run(RIGHT)
    cell = kernel.run("""
        with checking("dna") as block:
            def complement(dna):
                return "TTG"
        print(block.report.ok, block.report.undefined)
    """)
    assert len(cell.panels) == 1
    assert "False ['transcribe']" in cell.text


def test_a_block_that_raises_is_not_checked(kernel):
    cell = kernel.run("with checking('dna'):\n    1 / 0")
    assert "ZeroDivisionError" in cell.text
    assert not cell.panels


BLOCK_IN_A_FUNCTION = """
from im_pytest import checking

def lesson(step):
    with checking():
        def double(n):
            return n + step

        def test_double():
            assert double(3) == 6

lesson(2)
"""


def test_a_block_inside_a_function(kernel):
    assert "double(3) should return 6 but returns 5" in kernel.run(BLOCK_IN_A_FUNCTION).text


def test_a_script_gets_text(project):
    project.write("lesson.py", BLOCK_IN_A_FUNCTION)
    ran = project.run(sys.executable, "lesson.py")
    assert ran.output.count("double(3) should return 6 but returns 5") == 1
    assert "<div" not in ran.output


def test_load_ext_registers_the_magic_in_a_shell_made_after_the_import(project):
    ran = project.dna().python(f"""
        import im_pytest
        from IPython.core.interactiveshell import InteractiveShell
        shell = InteractiveShell.instance()
        shell.run_cell("%load_ext im_pytest")
        shell.run_cell_magic("test", "dna", {WRONG!r})
    """)
    assert ran.output.count(SAYS_WRONG) == 1
