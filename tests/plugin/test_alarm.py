"""The `timeout` marker under raw pytest, without pytest-timeout."""

import json
import signal
import sys
import time

import pytest
from harness import posix_only

from im_pytest.plugin.alarm import Alarm

CODE = """
    import time

    def spin():
        while True: pass

    def stubborn():
        while True:
            try:
                while True:
                    try: time.sleep(600)
                    except BaseException: pass
            except BaseException: pass

    def late():
        try: time.sleep(600)
        except BaseException: pass

    def quick():
        return 1
"""
TESTS = """
    import pytest

    @pytest.mark.timeout(0.05)
    @pytest.mark.parametrize("name", ["spin", "stubborn", "late"])
    def test_endless(module, name):
        getattr(module, name)()

    @pytest.mark.timeout(60)
    def test_quick(module):
        assert module.quick() == 1
"""
LIKE_WINDOWS = "import signal\nvars(signal).pop('setitimer', None)"


def run(project, *args, before=(), **how):
    argv = [*before, "-m", "pytest", "-p", "im_pytest.plugin.hooks", *args]
    return project.run(sys.executable, *argv, env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}, **how).output


def assert_only_the_endless_fail(output):
    assert "3 failed, 1 passed in" in output
    assert output.count("\nE   ") == output.count("Failed: Timeout: still running after 0.05 s\n\n") == 3


@pytest.fixture(params=["", LIKE_WINDOWS], ids=["signal", "no-signal"])
def either_clock(request, project):
    project.write("conftest.py", request.param)


def test_a_marked_loop_fails_and_the_next_test_runs(project, either_clock):
    assert_only_the_endless_fail(run(project.dna(CODE, TESTS)))


def test_under_xdist(project):
    assert_only_the_endless_fail(run(project.dna(CODE, TESTS), "-p", "xdist.plugin", "-n1"))


@posix_only
def test_coverage_goes_on_measuring(project):
    assert_only_the_endless_fail(run(project.dna(CODE, TESTS), before=["-m", "coverage", "run"]))
    project.run(sys.executable, "-m", "coverage", "json", "--include=dna.py")
    measured = json.loads((project.path / "coverage.json").read_text())["files"]["dna.py"]
    assert {4, 19} <= set(measured["executed_lines"])


def test_the_debugger_is_not_interrupted(project, either_clock):
    tests = "import pytest\n@pytest.mark.timeout(0.3)\ndef test_look(module):\n    breakpoint()\n    pass"
    output = run(project.dna(CODE, tests), input="module.time.sleep(0.4)\ncontinue\n")
    assert "1 passed" in output
    assert "Timeout" not in output


@posix_only
def test_someone_elses_timer_is_given_back():
    before = signal.setitimer(signal.ITIMER_REAL, 600)
    with pytest.raises(TimeoutError), Alarm(lambda _: TimeoutError()) as alarm:
        alarm.set(0.01)
        (lambda: time.sleep(600))()
    assert signal.setitimer(signal.ITIMER_REAL, *before)[0] > 0
