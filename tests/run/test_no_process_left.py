import os
import signal
import sys
from contextlib import suppress

import psutil
import pytest
from harness import COMMAND, HALF, PATIENCE, eventually, posix_only

pytestmark = posix_only

STUCK = """
def transcribe(dna):
    import itertools, subprocess, sys
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    open("stuck", "w").close()
    {}
"""
CALLERS = {
    "command": [COMMAND, "dna", "--timeout", "600"],
    "check": [
        sys.executable,
        "-c",
        "import im_pytest; im_pytest.check('dna', timeout=600); print('went on')",
    ],
    "sweep": [COMMAND, "--sweep", ".", "--timeout", "600"],
}


def alive(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def end_while_stuck(project, caller, word, loop):
    project.dna(HALF + STUCK.format(loop)).write("dna_solution.py", HALF + STUCK.format(loop))
    with project.started(*CALLERS[caller]) as parent:
        assert eventually((project.path / "stuck").exists)
        family = psutil.Process(parent.pid).children(recursive=True)
        try:
            os.killpg(parent.pid, word)
            output = "".join(parent.communicate(timeout=PATIENCE))
            assert len(family) >= 2
            assert eventually(lambda: not alive(family), seconds=5), alive(family)
        finally:
            for process in alive(family):
                process.kill()
    return parent.returncode, output


@pytest.mark.parametrize("caller", CALLERS)
def test_ctrl_c(project, either_worker, caller):
    code, output = end_while_stuck(project, caller, signal.SIGINT, "while True: pass")
    assert code == (-signal.SIGINT if caller == "check" else 130)
    assert "passed" not in output
    assert "went on" not in output.splitlines()
    assert caller == "check" or "Traceback" not in output


@pytest.mark.parametrize("loop", ["while True: pass", "sum(itertools.repeat(0))"], ids=["python", "c"])
def test_the_parent_is_killed(project, either_worker, loop):
    end_while_stuck(project, "command", signal.SIGKILL, loop)


def test_a_killed_notebook_takes_its_waiting_workers_along(project):
    end_while_stuck(project, "check", signal.SIGKILL, "sum(itertools.repeat(0))")


def test_a_child_of_the_students_code_ends_with_the_check(project, either_worker):
    code = """
        import subprocess, sys
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
        with open("pid", "w") as file: file.write(str(child.pid))
    """
    assert project.dna(code, "def test_loads(module): pass").check().ok
    with suppress(psutil.NoSuchProcess):
        child = psutil.Process(int((project.path / "pid").read_text()))
        assert eventually(lambda: not alive([child]))
