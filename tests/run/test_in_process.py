"""A check that has to run in the caller's own process gives the same verdicts, and leaves no mark on it."""

import builtins
import os
import signal
import sqlite3
import sys
import threading
import time
from concurrent.futures import Future

import pytest
from harness import HALF, PATIENCE, RIGHT, WRONG, posix_only, statuses

TESTS = """
    import os, pytest
    from unittest import mock

    def test_before(module): assert module.complement("A") == "T"

    @pytest.mark.timeout({seconds})
    def test_splice(module, monkeypatch):
        monkeypatch.setattr(os, "getlogin", None)
        with mock.patch("os.cpu_count"):
            assert module.splice("AT") == "A"

    def test_after(module): assert module.transcribe("T") == "U"
"""
STUBBORN = """while True:
        try:
            while True:
                try: print("row"); time.sleep(600)
                except BaseException: pass
        except BaseException: pass"""
ENDLESS = {
    "loop": "while True: pass",
    "sleep": "time.sleep(600)",
    "recursion": "f = lambda n: n and f(n - 1) + f(n - 1); f(99)",
    "in-a-library": "statistics.mean(itertools.repeat(1))",
    "stubborn": STUBBORN,
    "right-but-late": "try: time.sleep(600)\n    except BaseException: return 'A'",
}


def splicing(project, body, seconds=30):
    """`body` is line 3 of the code."""
    code = f"import itertools, os, signal, statistics, sys, time\ndef splice(dna):\n    {body}\n{RIGHT}"
    return project.dna(code, TESTS.format(seconds=seconds))


def only_splice(status):
    return {"test_before": "passed", "test_splice": status, "test_after": "passed"}


def state():
    return {
        "folder": os.getcwd(),
        "environment": dict(os.environ),
        "imports": (list(sys.path), list(sys.meta_path)),
        "modules": [sys.modules.get(name) for name in ("dna", "test_dna", "conftest", "helper", "harness")],
        "streams": (sys.stdin, sys.stdout, sys.stderr),
        "handlers": [signal.getsignal(number) for number in signal.valid_signals()],
        "tracing": (sys.gettrace(), sys.breakpointhook, sys.getrecursionlimit()),
        "functions": (builtins.open, builtins.input, time.sleep, os._exit, os.getlogin, os.cpu_count),
    }


@pytest.fixture
def check_here(project, monkeypatch):
    """check() as on a system without processes. It fails the test if it leaves anything changed."""
    monkeypatch.setattr("im_pytest.run.supervisor.has_processes", lambda: False)
    # The next three are only for speed.
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setattr("im_pytest.plugin.alarm.GRACE_SECONDS", 0.05)
    monkeypatch.setattr("gc.collect", lambda: 0)  # pytest would go through this whole suite's objects

    def check(*args, **options):
        before = state()
        try:
            return project.check("dna", *args, **options)
        finally:
            assert state() == before

    return check


@pytest.fixture(params=["main-thread", "other-thread"])
def check(request, check_here):
    def in_a_thread(*args, **options):
        outcome = Future()

        def work():
            try:
                outcome.set_result(check_here(*args, **options))
            except BaseException as error:
                outcome.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        return outcome.result(PATIENCE)

    return check_here if request.param == "main-thread" else in_a_thread


def test_verdicts_follow_the_edits(project, check):
    for code, status in [(WRONG, "failed"), (RIGHT, "passed"), (HALF, "undefined")]:
        project.dna(code)
        report = check()
        assert statuses(report) == {"test_complement": "passed", "test_transcribe": status}
        assert report.ok == (code is RIGHT)
    assert project.files() == ["dna.py", "test_dna.py"]


@pytest.mark.parametrize("name", ENDLESS)
def test_code_that_never_ends(project, check, name):
    splicing(project, ENDLESS[name], 0.1)
    report = check()
    assert statuses(report) == only_splice("timeout")
    assert report.tests[1].failure.file == "dna.py"


def test_a_loop_at_the_top_level(project, check):
    project.dna(RIGHT + "while True: pass\n")
    report = check(timeout=0.3)
    assert not report.ok
    assert report.problem.place == "line 6 of dna.py"


@pytest.mark.parametrize("body", ["input()", "exit()", "os._exit(0)", "breakpoint()"])
def test_code_that_asks_or_leaves(project, check, body):
    splicing(project, body)
    report = check()
    assert [test.status.value == "passed" for test in report.tests] == [True, False, True]
    assert report.tests[1].failure.place == "line 3 of dna.py"


def test_what_the_code_changes_is_put_back(project, check_here):
    changes = "os.chdir('..'); os.environ['DNA'] = '1'; sys.path.append('x'); sys.setrecursionlimit(5000)"
    splicing(project, f"{changes}; signal.signal(signal.SIGTERM, print); sys.stdout = None; return 'A'")
    assert check_here().ok


def test_raw_shows_one_whole_run(project, check):
    splicing(project, ENDLESS["loop"], 0.05)
    report = check(raw=True)
    assert statuses(report) == only_splice("timeout")
    assert "1 failed" in report.raw
    assert "2 passed" in report.raw


def test_failfast(project, check_here):
    splicing(project, ENDLESS["loop"], 0.05)
    assert statuses(check_here(failfast=True)) == {**only_splice("timeout"), "test_after": "not_run"}


@posix_only
@pytest.mark.parametrize(
    "then", ["raise", "return 'A'", f"pass\n    {STUBBORN}"], ids=["raised", "hidden", "loop"]
)
def test_ctrl_c_is_never_green(project, check_here, capsys, then):
    splicing(project, f"try: signal.raise_signal(signal.SIGINT)\n    except BaseException: {then}")
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    try:
        with pytest.raises(KeyboardInterrupt):
            check_here()
    finally:
        signal.signal(signal.SIGINT, handler)
    assert "✓ transcribe" not in capsys.readouterr().out


@pytest.mark.parametrize("helper", ["helper", "parts.helper"])
def test_edited_helpers_and_tests_are_seen(project, check_here, helper):
    code = "from parts import helper" if "." in helper else "import helper"
    for given, wanted in [(1, 1), (2, 1), (2, 2)]:
        project.write(f"{helper.replace('.', '/')}.py", f"N = {given}")
        project.dna(code, f"def test_n(module): assert module.helper.N == {wanted}")
        assert check_here().ok == (given == wanted)


def test_an_edited_line_is_the_one_shown(project, check_here):
    for body in ("return 1 / 0", "return 2 / 0"):
        splicing(project, body)
        assert check_here().tests[1].failure.source.text.strip() == body


def test_data_beside_shared_tests(project, check_here):
    project.write("dna.py", "def read():\n    assert open('data.txt').read()\n    while True: pass")
    project.write("shared/data.txt", "ATG")
    project.write("shared/test_dna.py", "def test_read(module): module.read()")
    assert statuses(check_here(tests="shared", timeout=0.3)) == {"test_read": "timeout"}


def test_a_function_that_holds_a_connection(project, check, monkeypatch):
    monkeypatch.setattr("im_pytest.run.supervisor.has_processes", lambda: True)
    db = sqlite3.connect(":memory:", check_same_thread=False)

    def count():
        return db.execute("select 2").fetchone()[0]

    project.write("test_dna.py", "def test_count(module): assert module.count() == 2")
    assert check(count).ok
    db.close()


def test_a_cell_is_left_as_it_was(project):
    project.write("helper.py", "class Gene: pass")
    project.write(
        "cell.txt",
        """
        %%test
        import sqlite3, pytest
        from helper import Gene
        from time import sleep
        db = sqlite3.connect(":memory:")
        def two(): return db.execute("select 2").fetchone()[0]
        def test_two(): assert two() == 2
        def test_same_class(): assert __import__("helper").Gene is Gene
        def test_exit(): exit()
        @pytest.mark.timeout(0.05)
        def test_sleep(monkeypatch):
            monkeypatch.setitem(globals(), "two", None)
            sleep(600)
        before = dict(globals()), test_two.__code__, test_two.__module__
        """,
    )
    ran = project.python(
        """
        import threading
        from IPython.core.interactiveshell import InteractiveShell
        shell = InteractiveShell.instance()
        shell.ask_exit = lambda: print("the kernel ends")
        shell.run_line_magic("load_ext", "im_pytest")
        from im_pytest.notebook.hosts import Jupyter
        Jupyter.show = lambda _, report: print(*(test.status for test in report.tests))
        thread = threading.Thread(target=shell.run_cell, args=[open("cell.txt").read()])
        thread.start(); thread.join()
        now = shell.user_ns
        names, code, home = now.pop("before")
        print("changed:", [name for name in {*names, *now} if names.get(name) is not now.get(name)])
        print(now["test_two"].__code__ is code, now["test_two"].__module__ == home)
        """,
        env={"IPYTHONDIR": str(project.path.parent)},
    )
    assert ran.output.splitlines() == ["passed passed error timeout", "changed: []", "True True"]
