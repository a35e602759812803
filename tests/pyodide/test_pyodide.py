"""The installed package in a browser's Python, which has no processes, threads or alarm."""

from harness import HALF, RIGHT, WRONG

ENDLESS = """
    import statistics, itertools, time

    def one_line():
        while True: pass

    def stubborn():
        while True:
            try:
                while True:
                    try: time.sleep(600)
                    except BaseException: pass
            except BaseException: pass

    def recursion(n=99):
        return n and recursion(n - 1) + recursion(n - 1)

    def in_a_library():
        statistics.mean(itertools.repeat(1))

    def asleep():
        time.sleep(600)

    def asking():
        input()

    def leaving():
        exit()

    def right():
        pass
"""


def test_the_requirements_can_be_met(pyodide):
    needed = pyodide("""
        from importlib.metadata import requires, version
        from packaging.requirements import Requirement

        result = ["im-pytest"]
        for name in result:
            for wanted in map(Requirement, requires(name) or []):
                if not wanted.marker or wanted.marker.evaluate({"extra": ""}):
                    assert version(wanted.name) in wanted.specifier
                    result.append(wanted.name.lower())
    """)
    assert "pytest" in needed
    assert "psutil" not in needed


def test_verdicts_follow_the_edits(project, pyodide):
    project.dna()
    wrong, right, half = pyodide(f"""
        from pathlib import Path
        from im_pytest import check

        result = []
        for code in {[WRONG, RIGHT, HALF]!r}:
            Path("dna.py").write_text(code)
            report = check("dna")
            result.append([report.ok, [test.status for test in report.tests], report._repr_html_()])
    """)
    assert wrong[:2] == [False, ["passed", "failed"]]
    assert right[:2] == [True, ["passed", "passed"]]
    assert half[:2] == [False, ["passed", "undefined"]]
    assert "<div" in wrong[2]
    assert "should return" in wrong[2]
    assert project.files() == ["dna.py", "test_dna.py"]


def test_edited_helpers_and_tests_are_seen(pyodide):
    assert pyodide("""
        from pathlib import Path
        from im_pytest import check

        Path("dna.py").write_text("from helper import N")
        result = []
        for given, wanted in [(1, 1), (2, 1), (2, 2)]:
            Path("helper.py").write_text(f"N = {given}")
            Path("test_dna.py").write_text(f"def test_n(module): assert module.N == {wanted}")
            result.append(check("dna").ok)
    """) == [True, False, True]


def test_code_in_a_cell(project, pyodide):
    project.dna()
    against_project, own, raw = pyodide("""
        from time import sleep
        import pytest
        from im_pytest import check, checking

        with checking("dna") as against_project:
            def complement(dna): return "TTG"
            def transcribe(dna): return dna

        with checking() as own:
            def double(n): return n + n
            @pytest.mark.timeout(0.3)
            def test_asleep(): sleep(600)
            def test_double(): assert double(2) == 4

        raw = check("dna", complement, transcribe, raw=True)
        result = [[test.status for test in it.report.tests] for it in (against_project, own)] + [raw.raw]
    """)
    assert against_project == ["passed", "failed"]
    assert own == ["timeout", "passed"]
    assert "1 failed" in raw


def test_endless_code_is_stopped_and_the_other_tests_run(project, pyodide):
    expected = dict.fromkeys(["one_line", "stubborn", "recursion", "in_a_library", "asleep"], "timeout")
    expected |= {"asking": "failed", "leaving": "error", "right": "passed"}
    limits = {"timeout": 0.3}
    tests = [
        f"@pytest.mark.timeout({limits.get(status, 60)})\ndef test_{name}(module): module.{name}()"
        for name, status in expected.items()
    ]
    project.dna(ENDLESS, "\n".join(["import pytest", *tests]))
    statuses, place = pyodide("""
        from im_pytest import check

        tests = check("dna").tests
        result = {test.function: test.status for test in tests}, tests[0].failure.place
    """)
    assert statuses == expected
    assert place == "line 4 of dna.py"


def test_a_loop_at_the_top_level(project, pyodide):
    project.dna(RIGHT + "while True: pass\n")
    assert pyodide("""
        from im_pytest import check

        report = check("dna", timeout=3)
        result = report.ok, report.problem.place
    """) == [False, "line 6 of dna.py"]
