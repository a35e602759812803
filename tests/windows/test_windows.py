"""After each test, the `windows` fixture also asserts that no process and no scratch folder is left."""

import json
import shutil
from pathlib import Path

import pytest
from harness import COURSE_PROJECTS, HALF, RIGHT, TESTS, WRONG

MISDEEDS = {  # the body of a function, its test's status, and a word of the message
    "loop": ("while True: pass", "timeout", "still running"),
    "loop_in_c": ("sum(itertools.repeat(0))", "timeout", "still running"),
    "sleep": ("time.sleep(600)", "timeout", "still running"),
    "printing": ("while True: print('α' * 500)", "timeout", "still running"),
    "memory": ("kept = [b'A' * 2**21 for _ in range(150)]; time.sleep(600)", "error", "memory"),
    "asking": ("input('Sequence: ')", "failed", "input"),
    "leaving": ("exit()", "error", "exit"),
    "dying": ("os._exit(0)", "error", "ended the Python process"),
    "crashing": ("faulthandler._sigsegv()", "error", "crashed"),
}
WITH_A_CHILD = """
def transcribe(dna):
    import itertools, subprocess, sys
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    open("started", "w").close()
    {}
"""


def test_it_is_windows(windows):
    script = "import locale, sys; result = [sys.platform, sys.stdout.encoding, sys.prefix != sys.base_prefix]"
    assert windows.python(script) == ["win32", "cp1252", True]


@pytest.mark.parametrize(
    ("code", "status"), [(RIGHT, 0), (WRONG, 1), (HALF, 1)], ids=["right", "wrong", "half"]
)
def test_the_command_and_pytest(project, windows, code, status):
    project.dna(code)
    ran = windows.command("dna")
    assert ran.code == status, ran.output
    assert "transcribe" in ran.output
    assert "Traceback" not in ran.output
    assert ("1 failed" in windows.pytest().output) == (code == WRONG)


@pytest.mark.parametrize("mode", ["--nice", "--no-nice", "--raw", "--json"])
def test_text_that_the_console_cannot_show(project, windows, mode):
    project.dna(HALF + "def transcribe(dna):\n    print('α → 🧬')\n    return 'é漢'")
    code, output = windows.command("dna", mode, "--html", "report.html")
    assert code == 1, output
    assert "UnicodeEncodeError" not in output
    assert "u00e9" in output if mode == "--json" else "é" in output
    assert "é漢" in Path("report.html").read_text(encoding="utf-8")


def test_repeated_checks_see_each_edit_and_leave_the_folder_free(project, windows):
    project.write("week/test_dna.py", TESTS)
    result = windows.python(f"""
        import im_pytest, os, pathlib, psutil, time
        result = []
        for code in {[RIGHT, WRONG, RIGHT, HALF, RIGHT]!r}:
            pathlib.Path("week/dna.py").write_text(code)
            result.append(im_pytest.check("week/dna.py").ok)
        result.append(len(psutil.Process().children()) > 0)
        for _ in range(300):  # until the spares have finished starting
            try:
                os.rename("week", "done")
                break
            except OSError:
                time.sleep(0.1)
    """)
    assert result == [True, False, True, False, True, True]
    assert Path("done").is_dir()


def test_each_limit(project, windows):
    code = "import faulthandler, itertools, os, time\n"
    tests = "import pytest\n"
    for name, (body, status, _) in MISDEEDS.items():
        code += f"def {name}():\n    {body}\n"
        tests += f"@pytest.mark.timeout({0.5 if status == 'timeout' else 30})\n"
        tests += f"def test_{name}(module): module.{name}()\n"
    project.dna(code, tests + "def test_after(module): pass")
    *stopped, after = windows.python("""
        import im_pytest, im_pytest.run.clock
        im_pytest.run.clock.MEMORY_BYTES = 200 << 20
        tests = im_pytest.check("dna").tests
        result = [[t.status.value, t.failure and t.failure.place, t.message, len(t.output)] for t in tests]
    """)
    assert after[0] == "passed"
    assert [test[:2] for test in stopped] == [
        [status, f"line {3 + 2 * number} of dna.py"]
        for number, (_, status, _) in enumerate(MISDEEDS.values())
    ]
    for (_, _, message, printed), (_, _, word) in zip(stopped, MISDEEDS.values(), strict=True):
        assert word in message
        assert printed < 17_000


def test_a_loop_in_a_folder_with_an_odd_name(project, windows, monkeypatch):
    folder = "Søren 漢字 [uge 1]"
    project.write(f"{folder}/dna.py", HALF + "def transcribe(dna):\n    sum(iter(int, 1))")
    project.write(f"{folder}/test_dna.py", TESTS)
    from_outside = windows.command(f"{folder}\\dna.py", "--timeout", "1", "--json").output
    assert [test["status"] for test in json.loads(from_outside)["tests"]] == ["passed", "timeout"]
    monkeypatch.chdir(folder)
    assert "line 4 of dna.py" in windows.command("dna", "--timeout", "1").output


def test_a_child_of_the_code_ends_with_the_check(project, windows):
    project.dna(HALF + WITH_A_CHILD.format("return 'UAU'"))
    assert windows.command("dna").code == 0


def test_a_killed_checker_takes_everything_along(project, windows):
    project.dna(HALF + WITH_A_CHILD.format("sum(itertools.repeat(0))"))
    windows.python("""
        import im_pytest, os, subprocess, sys, time
        script = "import im_pytest, os; open('pid', 'w').write(str(os.getpid()))"
        script += "; im_pytest.check('dna', timeout=600)"
        checker = subprocess.Popen([sys.executable, "-c", script])
        while not os.path.exists("started") and checker.poll() is None:
            time.sleep(0.05)
        os.kill(int(open("pid").read()), 9)
        result = checker.wait()
    """)
    assert Path("started").exists()


def test_a_sweep_of_the_course(project, windows):
    shutil.copytree(COURSE_PROJECTS, "Kursus å [1]")
    code, output = windows.command("--sweep", "Kursus å [1]")
    assert code == 0, output
    assert Path("sweep-report/index.html").is_file()


def test_a_class(project, windows):
    project.write("course/dna_solution.py", RIGHT)
    project.write("course/test_dna.py", TESTS)
    project.write("course/test_dna_hidden.py", "def test_empty(module): assert module.complement('') == ''")
    solution = f"Z:{project.path}/course/dna_solution.py"
    programs = {
        "Åse 漢": (RIGHT, 3),
        "wrong": (WRONG, 2),
        "loops": (HALF + "def transcribe(dna):\n    file = open('held', 'w')\n    while True: pass", 2),
        "litters": (RIGHT + "import os; os.mkdir('d'); os.chdir('d'); open('f', 'w'); os.chmod('f', 0)", 3),
        "copies": (f"exec(open({solution!r}).read())", 0),
        "awaits": (RIGHT + "import asyncio; asyncio.run(asyncio.sleep(0))", 3),
    }
    for student, (code, _) in programs.items():
        project.write(f"in/{student}/dna.py", code)
    shutil.make_archive("download", "zip", "in")
    code, output = windows.command("--sweep", "course", "--handins", "download.zip", "--timeout", "2")
    assert code == 0, output
    rows = json.loads(Path("sweep-report/results.json").read_text(encoding="utf-8"))["handins"]
    assert {row["student"]: row["points"] for row in rows} == {
        student: points for student, (_, points) in programs.items()
    }
    assert "Åse 漢" in Path("sweep-report/grades.csv").read_text(encoding="utf-8")


def test_strength(project, windows):
    project.dna("def is_long(n):\n    return n > 3", "def test_is_long(module): assert module.is_long(9)")
    output = windows.command("dna", "--strength").output
    assert "n >= 3" in output, output


def test_cases_are_accepted_and_then_pass(project, windows):
    tests = """
        from im_pytest import cases

        @cases("cases/*.txt")
        def test_shout(module, case):
            case.check(module.shout(case.input))
    """
    project.dna("def shout(text): return text.upper()", tests)
    project.write("cases/old.txt").write_bytes("é\r\nα\r\n\r\nÉ\r\nΑ\r\n".encode("utf-8-sig"))
    new = project.write("cases/ny å.txt", "ω\n")
    assert windows.command("dna").code == 1
    windows.command("dna", "--accept-cases")
    assert "Ω" in new.read_text(encoding="utf-8")
    code, output = windows.command("dna")
    assert code == 0, output
