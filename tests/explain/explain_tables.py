"""Runs a whole table of cases as one miniature project, through check()."""

import json
import re
from contextlib import chdir
from textwrap import dedent, indent

from harness import Project

MACHINERY = re.compile(r"_pytest|pluggy|site-packages| at 0x|Traceback|@recorder|Unknown|<relay>|<locals>")
FIXTURES = ("capsys", "capfd", "monkeypatch", "tmp_path", "filled")


def as_test_file(bodies, head=""):
    """Each body becomes a test of its name."""
    tests = [dedent(head)]
    for name, body in bodies.items():
        fixtures = ["module", *(fixture for fixture in FIXTURES if fixture in body)]
        tests.append(f"def test_{name}({', '.join(fixtures)}):\n{indent(dedent(body), '    ')}")
    return "\n\n".join(tests) + "\n"


def checked(folder, code, tests):
    """Each test's Result, by its name without test_."""
    with chdir(folder):
        report = Project(folder).dna(code, tests).check()
    assert report.problem is None
    return {test.name.rpartition("test_")[2]: test for test in report.tests}


def results_of(folder, code, table, head=""):
    """For a table of name: (the body of a test, what should be said)."""
    return checked(folder, code, as_test_file({name: row[0] for name, row in table.items()}, head))


def said(result):
    """The message, and then each note."""
    assert not MACHINERY.search(json.dumps(result.to_dict()["failure"]))
    return [result.message, *result.failure.notes]
