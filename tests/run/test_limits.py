"""Code that misbehaves fails its own test, is pointed at, and costs the other tests nothing."""

import pytest
from harness import RIGHT, posix_only, statuses

from im_pytest.job import OUTPUT_BYTES
from im_pytest.report import Blame

TESTS = """
    import pytest

    def test_before(module): assert module.complement("A") == "T"

    @pytest.mark.timeout({seconds})
    def test_splice(module): assert module.splice("AT") == "A"

    def test_after(module): assert module.transcribe("T") == "U"
"""


def splicing(project, body, seconds=30):
    """`body` is line 3 of the code."""
    code = f"import ctypes, itertools, os, sys, threading, time\ndef splice(dna):\n    {body}\n{RIGHT}"
    return project.dna(code, TESTS.format(seconds=seconds))


def only_failure(report, status):
    assert statuses(report) == {"test_before": "passed", "test_splice": status, "test_after": "passed"}
    assert (report.ok, report.exit_status) == (False, 1)
    assert report.tests[1].function == "splice"
    assert report.tests[1].failure.blame is Blame.CODE
    return report.tests[1].failure


@pytest.mark.parametrize(
    "body",
    [
        pytest.param("while True: pass", id="loop"),
        pytest.param("sum(itertools.repeat(0))", id="loop-in-c"),
        pytest.param("time.sleep(600)", id="sleep"),
    ],
)
def test_code_that_never_ends(project, either_worker, body):
    failure = only_failure(splicing(project, body, 0.3).check(), "timeout")
    assert "splice" in failure.message
    assert "0.3 s" in failure.message
    if not (either_worker == "spawn" and "repeat" in body):  # only a signal gets a word out of C code
        assert failure.place == "line 3 of dna.py"


def test_a_loop_that_swallows_every_exception(project, either_worker):
    body = "while True:\n        try: int(input())\n        except BaseException: pass"
    assert only_failure(splicing(project, body, 0.3).check(), "timeout").line in (3, 4, 5)


def test_endless_printing_keeps_its_start_and_its_end(project, either_worker):
    report = splicing(project, "for n in itertools.count(): print('row', n, '.' * 500)", 0.3).check()
    only_failure(report, "timeout")
    output = report.tests[1].output
    assert output.startswith("row 0 ")
    assert "row" in output.partition("left out")[2]
    assert len(output) < OUTPUT_BYTES + 100


def test_runaway_memory(project, either_worker, monkeypatch):
    monkeypatch.setattr("im_pytest.run.clock.MEMORY_BYTES", 200 << 20)
    body = "kept = [dna * 2**20 for _ in range(120)]; time.sleep(600)"
    failure = only_failure(splicing(project, body).check(), "error")
    assert "memory" in failure.message
    assert failure.line == 3


@pytest.mark.parametrize(
    ("body", "status", "word"),
    [
        ("input('Sequence: ')", "failed", "input"),
        ("breakpoint()", "error", "breakpoint"),
        ("exit()", "error", "exit"),
        ("os._exit(0)", "error", "splice"),
        ("raise KeyboardInterrupt", "error", "splice"),
        pytest.param("ctypes.string_at(0)", "error", "crashed", marks=posix_only),
    ],
)
def test_code_that_asks_or_leaves(project, either_worker, body, status, word):
    failure = only_failure(splicing(project, body).check(), status)
    assert word in failure.message
    assert failure.place == "line 3 of dna.py"


def test_a_leftover_thread_is_noted(project, either_worker):
    report = splicing(project, "threading.Thread(target=lambda: time.sleep(600)).start(); return 'A'").check()
    assert set(statuses(report).values()) == {"passed"}
    assert "splice left a thread" in report.notes[0]


def test_a_loop_while_loading(project, either_worker):
    report = project.dna("print('starting')\nwhile True: pass").check(timeout=0.3)
    assert (report.exit_status, report.problem.place) == (1, "line 2 of dna.py")
    assert report.output == "starting\n"


@pytest.mark.parametrize("line", ["input()", "exit()", "breakpoint()", "import os; os._exit(0)", "def f(:"])
def test_code_that_cannot_be_loaded(project, line):
    report = project.dna(f"{RIGHT}{line}\n").check()
    assert (report.exit_status, report.problem.place) == (1, "line 6 of dna.py")
    assert "passed" not in statuses(report).values()


def test_an_interrupt_raised_under_a_fixture_is_explained_and_the_rest_go_on(project):
    tests = """
        import pytest

        @pytest.fixture
        def exons(module): return module.splice("AT")

        def test_exons(exons): pass
        def test_after(): pass
    """
    report = project.dna("def splice(dna): raise KeyboardInterrupt", tests).check()
    assert statuses(report) == {"test_exons": "error", "test_after": "passed"}


def test_a_repr_that_never_ends_leaves_the_verdict(project, monkeypatch):
    monkeypatch.setattr("im_pytest.run.tally.EXPLAIN_SECONDS", 0.3)
    body = "return type('Slow', (), {'__repr__': lambda self: time.sleep(600)})()"
    only_failure(splicing(project, body).check(), "failed")


def test_a_marker_gives_more_time_than_the_option(project):
    assert splicing(project, "time.sleep(0.6); return 'A'").check(timeout=0.3).ok


def test_raw_shows_one_whole_run_after_a_kill(project, either_worker):
    report = splicing(project, "while True: pass", 0.3).check(raw=True)
    only_failure(report, "timeout")
    assert report.raw.count("test session starts") == 1
    assert all(words in report.raw for words in ("1 failed", "2 passed", "test_before", "line 3", "\x1b["))


def test_raw_shows_none_of_the_machinery_behind_input(project):
    assert "console.py" not in splicing(project, "input()").check(raw=True).raw


@pytest.mark.parametrize(("body", "status"), [("return None", "failed"), ("os._exit(0)", "error")])
def test_failfast_leaves_the_rest_not_run(project, body, status):
    report = splicing(project, body).check(failfast=True)
    assert list(statuses(report).values()) == ["passed", status, "not_run"]
