import re

import pytest
from harness import COURSE_PROJECTS

from im_pytest.strength import measure

CODE = "def is_long(length):\n    return length > 10\n"
WEAK = "def test_is_long(module):\n    assert module.is_long(50)\n    assert not module.is_long(2)\n"


def strength_of(project, code, tests, **options):
    report = project.dna(code, tests).check(strength=True, **options)
    assert not report.strength.cut_short
    return report.strength


def calls(strength):
    return [gap.call for gap in strength.gaps]


def test_the_command_shows_a_gap_in_a_file_from_windows(project):
    project.dna(tests=WEAK)
    code = "\ufeffdef is_long(length):\r\n    return 'æø' != '' and (length\r\n        > 10)"
    (project.path / "dna.py").write_bytes(code.encode())
    ran = project.command("dna", "--strength", "--html", "page.html")
    assert ran.code == 1
    assert "length >= 10" in ran.output
    assert "is_long(10): False now, True with the change" in ran.output
    assert "is_long(10)" in (project.path / "page.html").read_text(encoding="utf-8")


def test_a_sweep_has_a_column_for_it(project):
    project.write("dna/dna_solution.py", CODE)
    project.write("dna/test_dna.py", WEAK)
    assert project.command("--sweep", ".", "--strength").code == 1
    assert "Strength of the tests" in (project.path / "sweep-report/index.html").read_text(encoding="utf-8")


def test_defaults_generators_decorators_and_objects(project):
    code = """
        from dataclasses import dataclass

        def logged(function):
            return lambda *args, **named: function(*args, **named)

        @logged
        def clip(text, *, width=5):
            return text[:width]

        def evens(top):
            yield from (n for n in range(top) if n % 2 == 0 and n != 6)

        @dataclass
        class Read:
            size: int

            @property
            def is_long(self):
                return self.size > 10

            @staticmethod
            def is_fair(score): return score >= 30
    """
    tests = """
        def test_all(module):
            assert module.clip("ab") == "ab"
            assert list(module.evens(3)) == [0, 2]
            assert module.Read(50).is_long and not module.Read(2).is_long
            assert module.Read.is_fair(50) and not module.Read.is_fair(2)
    """
    shown = " ".join(calls(strength_of(project, code, tests)))
    for call in (r"clip\('\w+'\)", r"evens\(\d+\)", r"Read\(size=10\)\.is_long", r"Read\.is_fair\(30\)"):
        assert re.search(call, shown)


def test_a_test_counts_though_it_gets_a_cached_result(project):
    code = "from functools import cache\n\n@cache\ndef size():\n    return 3\n"
    tests = "def test_a(module):\n    module.size()\n\ndef test_b(module):\n    assert module.size() == 3\n"
    assert strength_of(project, code, tests).gaps == []


def test_chance_is_not_shown_as_a_difference(project):
    project.write("coins.py", "import secrets\n\ndef flip():\n    return secrets.choice('HT')\n")
    code = "from coins import flip\n\ndef toss(n):\n    spare = n + 1 + 2 + 3 + 4\n    return flip()\n"
    strength = strength_of(project, code, "def test_toss(module):\n    assert module.toss(3) in 'HT'\n")
    assert strength.gaps == []
    assert strength.unproven


@pytest.mark.parametrize(
    ("code", "test", "call"),
    [
        ("def f(total): return total >= 49.99", "f(100) and not f(10)", "f(49.99)"),
        ("MOST = 64\ndef f(text): return len(text) > MOST", "not f('a')", f"f({'a' * 64!r})"),
        ("def f(name): return f'Hi {name.title()}'", "f('Bo') == 'Hi Bo'", "f('bo')"),
        ("def f(dna): return dna.upper().count('G')", "f('G' * 999) == 999", f"f({'g' * 300!r})"),
        (f"OTHERS = {[*range(100, 130)]}\n\n\ndef f(n): return n > 7", "f(50) and not f(1)", "f(7)"),
        (
            "class Item:\n    def __init__(self, n): self.n = n\ndef f(items): return items[0].n > 9",
            "f([Item(50)])",
            "f([Item(9)])",
        ),
        (
            "class Jar:\n    def __init__(self): self.n = 0\n    def add(self, n): self.n += max(n, 5)\n"
            "    def run(self):\n        while self: pass",
            "(jar := Jar()).add(50) is None and jar.n == 50",
            "x = Jar(); x.add(5); x.n",
        ),
        (
            "class Jar:\n    def __init__(self, n): self._n = n\n    def is_full(self): return self._n > 9",
            "Jar(1)",
            "Jar(9).is_full()",
        ),
    ],
    ids=["fraction", "size", "f-string", "long", "far", "object", "attribute", "method"],
)
def test_an_input_is_found(project, code, test, call):
    tests = f"from dna import *\n\ndef test_it():\n    assert {test}\n"
    assert call in calls(strength_of(project, code + "\n", tests))


def test_files_are_varied_and_no_trial_meets_those_of_another(project):
    code = """
        def read(name):
            return open(name).read().upper()

        def log(text):
            with open("log.txt", "a") as file:
                file.write(text.strip())
            return len(open("log.txt").read()) > 30
    """
    tests = """
        def test_all(module, tmp_path, monkeypatch):
            monkeypatch.chdir(tmp_path)
            (tmp_path / "a.fa").write_text("AT")
            assert module.read(str(tmp_path / "a.fa")) == "AT"
            assert not module.log("a")
    """
    found = {gap.after: gap[4:] for gap in strength_of(project, code, tests).gaps}
    assert found["open(name).read()"] == ("read('a.fa') when a.fa holds 'at'", "'AT'", "'at'")
    assert found["text"] == ("log(' a ')", "leaves log.txt holding 'a'", "holding ' a '")
    assert found["len(open('log.txt').read()) >= 30"] == (f"log({'a' * 30!r})", "False", "True")


def test_a_test_that_runs_the_file_as_a_script_meets_the_change(project):
    tests = """
        import subprocess, sys

        def test_script():
            assert subprocess.check_output([sys.executable, "dna.py"]).split() == [b"False", b"True"]
    """
    strength = strength_of(project, CODE + "print(is_long(10), is_long(11))\n", tests)
    assert (strength.tried, strength.gaps, strength.remarks) == (4, [], [])


def test_what_counts_as_reached(project):
    code = """
        from concurrent.futures import ThreadPoolExecutor

        def in_thread(n): return n
        def start(n): return ThreadPoolExecutor().submit(in_thread, n).result()
        def build(): return 3
        def shown(n): return n + 1

        SIZE = build()
        print(shown(1))
    """
    strength = strength_of(
        project, code, "def test_all(module):\n    assert module.start(3) == module.SIZE\n"
    )
    assert strength.remarks == ["No test reaches shown."]
    assert "shown(2)" in calls(strength)


def test_changes_that_loop_or_delete_do_no_harm(project):
    precious = project.write("precious.txt", "keep")
    project.write("data.txt", "AT")
    code = f"""
        import os

        def size(name):
            if name == "":
                os.remove({str(precious)!r})
                os.remove("data.txt")
            left, letters = len(open(name).read()), []
            while left > 0:
                letters.append("x" * 1000)
                left -= 1
            return len(letters)
    """
    project.dna(code, "def test_size(module):\n    assert module.size('data.txt') == 2\n")
    before = project.files()
    assert project.check(strength=True).strength.tried > 5
    assert project.files() == before


def test_remarks_with_tests_from_a_shared_folder(project):
    project.write("dna.py", "def used(n):\n    if n:\n        print(n)\n\ndef unused(): return 1\n")
    project.write(
        "project_tests/test_dna.py", "def test_used(module):\n    module.used(0)\n    assert 1 == 1\n"
    )
    assert project.check(strength=True).strength.remarks == [
        "No test reaches line 3 of used.",
        "No test reaches unused.",
        "Would pass even if used did nothing: test_used.",
        "Line 3 of test_dna.py asserts only constants, so it says nothing about the code.",
    ]


@pytest.mark.parametrize(("limit", "value"), [("MOST_CHANGES", 2), ("MOST_SECONDS", 0)])
def test_a_run_that_is_cut_short_says_so(project, monkeypatch, limit, value):
    monkeypatch.setattr(measure, limit, value)
    report = project.dna(CODE, WEAK).check(strength=True)
    assert report.strength.cut_short.startswith("Cut short")
    assert not report.ok


def test_results_are_repeatable(project):
    code = "def bases(dna):\n    return set(dna.upper()) - {'N', 'X'}\n"
    tests = "def test_bases(module):\n    assert module.bases('ACGT') == set('ACGT')\n"
    first = strength_of(project, code, tests)
    assert first.gaps
    assert strength_of(project, code, tests).to_dict() == first.to_dict()


def in_ipython(project, *cells):
    return project.python(f"""
        from IPython.core.interactiveshell import InteractiveShell
        shell = InteractiveShell.instance()
        for cell in ["%load_ext im_pytest", *{cells!r}]:
            shell.run_cell(cell, store_history=True)
    """).output


def test_a_class_in_a_cell_with_its_own_tests(project):
    output = in_ipython(
        project,
        "%%test --strength\n"
        "class Read:\n    def __init__(self, size):\n        self.size = size\n"
        "    @property\n    def is_long(self):\n        return self.size > 10\n"
        "def test_read():\n    assert Read(50).is_long and not Read(2).is_long\n",
    )
    assert "Read(10).is_long" in output


def test_what_a_cell_has_worked_out_is_no_gap(project):
    output = in_ipython(
        project,
        "%%test --strength\n"
        "def step(n): return n + 1\ndef twice(n): return step(n) * 2\nresult = twice(3)\n"
        "def test_twice():\n    assert result == 8 and twice(0) > 0\n",
    )
    assert "still pass" not in output
    assert "the cell itself calls them: step, twice." in output


def test_the_code_may_be_in_earlier_cells(project):
    output = in_ipython(
        project,
        "def is_long(length): return length > 10\ndef same(n): return n",
        "def is_long(length): return same(length) > 20",
        "%%test --strength\n" + WEAK.replace("module.", "").replace("module", ""),
    )
    assert "is_long(20): False now" in output


@pytest.mark.parametrize("name", ["translationproject", "orfproject", "codonbiasproject", "libraryproject"])
def test_a_course_project_shows_no_gap(project, name):
    report = project.check(COURSE_PROJECTS / name, solution=True, strength=True)
    assert report.strength.gaps == []
    assert report.ok
