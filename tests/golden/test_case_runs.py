"""Whole runs: the verdicts, and what is and is not written."""

import json
import os

import pytest
from harness import posix_only, statuses

CODE = "def shout(text):\n    return text.upper()\n"
HEAD = "import pytest\nfrom im_pytest import cases\n\n"


def case_test(body="case.check(module.shout(case.input))", name="shout", given='"c/*.txt"', more=""):
    return f"@cases({given})\ndef test_{name}(module, case{more}):\n    {body}\n\n"


def build(project, *tests, **files):
    project.dna(CODE, HEAD + "".join(tests or [case_test()]))
    for stem, data in files.items():
        project.write(f"c/{stem}.txt").write_bytes(data)


def saved(project):
    return {path.name: path.read_bytes() for path in (project.path / "c").iterdir()}


def test_every_mode_shows_the_same_diff(project):
    build(project, a=b"red boat\n\nROD BOAT\n")
    marked = project.check().tests[0].failure.detail.splitlines()
    assert marked == ["- ROD BOAT", "?  ^", "+ RED BOAT", "?  ^"]
    for code, output in (project.command("dna"), project.pytest(str(project.path), cwd="..")):
        assert code == 1
        assert all(line in output for line in marked)
        assert "golden" not in output


def test_accepting_fills_in_and_rewriting_replaces(project):
    files = {"new": b"\xef\xbb\xbf a\r\nb \r\n", "old": b"c\n \nwrong\n\nagain", "right": b"d\n\n\nD  "}
    build(project, **files)
    report = project.check()
    assert "--accept-cases" in report.tests[0].failure.notes[0]
    assert report.tests[0].failure.detail == "A\nB"

    report = project.check(accept_cases=True)
    assert list(statuses(report).values()) == ["passed", "failed", "passed"]
    assert report.notes == ["1 case file filled in: c/new.txt"]
    assert saved(project)["old.txt"] == files["old"]

    code, output = project.command("dna", "--rewrite-cases")
    assert code == 0
    assert "1 case file rewritten: c/old.txt" in output
    assert saved(project) == {
        "new.txt": files["new"] + b"\r\nA\r\nB\r\n",
        "old.txt": b"c\n\nC\n",
        "right.txt": files["right"],
    }
    assert project.check().ok


def test_raw_pytest_writes_pairs_and_leaves_deselected_cases(project):
    build(project, case_test(given='"c/*.txt", expected=".xml"'), one=b"<a/>\r\n", two=b"<b/>", bad=b"<c>")
    code, output = project.pytest("--accept-cases", "-k", "not two")
    assert code == 1
    assert "1 case file filled in: c/one.xml" in output
    assert [(name, data) for name, data in saved(project).items() if ".txt" not in name] == [
        ("one.xml", b"<A/>\r\n")
    ]


def test_a_test_that_does_not_pass_writes_nothing(project):
    bodies = {
        "fails": "case.check('x'); assert False",
        "skips": "case.check('x'); pytest.skip()",
        "twice": "case.check('x'); case.check('y')",
        "surrogate": "case.check('\\ud800')",
        "toothless": "case.check('x'); case.input == 'b'",
        "teardown": "case.check('x'); request.addfinalizer(lambda: 1 / 0)",
        "known_bug": "request.applymarker(pytest.mark.xfail); case.check('x'); assert False",
        "edited": "case.check('x'); case.path.write_bytes(b'edited')",
    }
    tests = [case_test(body, name, f'"c/{name}.txt"', ", request") for name, body in bodies.items()]
    tests.append("@pytest.mark.xfail\n" + case_test(name="xfail", given='"c/xfail.txt"'))
    build(project, *tests, **dict.fromkeys([*bodies, "xfail"], b"a"))
    before = saved(project)
    report = project.check(rewrite_cases=True)
    assert "passed" not in statuses(report).values()
    assert "cannot be saved" in report.tests[3].message
    assert saved(project) == before | {"edited.txt": b"edited"}


def test_a_case_must_be_checked_and_its_failure_cannot_be_caught(project):
    catches = "with pytest.raises(AssertionError): case.check('no')"
    build(project, case_test("module.shout(case.input)"), case_test(catches, "catches"), a=b"a\n\nA")
    forgets, caught = project.check().tests
    assert "never checks" in forgets.message
    assert forgets.failure.blame == "tests"
    assert "differs" in caught.message


def test_tests_that_share_a_file_must_agree(project):
    build(project, case_test(), case_test(name="same"), case_test("case.check('x')", "other"), a=b"a")
    report = project.check(rewrite_cases=True)
    assert list(statuses(report).values()) == ["passed", "passed", "failed"]
    assert "share c/a.txt" in report.tests[2].message
    assert saved(project) == {"a.txt": b"a\n\nA\n"}


def test_xdist_writes_only_files_that_one_test_uses(project):
    pytest.importorskip("xdist")
    build(project, case_test(), case_test(name="again", given='"c/b.txt"'), a=b"a", b=b"b")
    _, output = project.pytest("-n", "2", "--accept-cases")
    assert "filled in: c/a.txt" in output
    assert "without -n" in output
    assert saved(project) == {"a.txt": b"a\n\nA\n", "b.txt": b"b"}


@posix_only
def test_writing_keeps_permissions_and_links(project):
    build(project)
    target = project.write("elsewhere/a.txt", "a")
    target.chmod(0o640)
    (project.path / "c").mkdir()
    (project.path / "c/a.txt").symlink_to(target)
    assert project.check(accept_cases=True).ok
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("a\n\nA\n", 0o640)
    assert os.listdir(target.parent) == ["a.txt"]


def test_a_write_that_fails_leaves_the_file_whole(project):
    build(project, a=b"a")
    project.write(
        "conftest.py",
        """
        import os

        def full(descriptor):
            raise OSError(28, "No space left on device")

        os.fsync = full
        """,
    )
    [test] = project.check(accept_cases=True).tests
    assert (test.status, test.failure.blame) == ("error", "setup")
    assert saved(project) == {"a.txt": b"a"}


def test_a_pattern_that_matches_nothing_is_the_tests_problem(project):
    build(project)
    report = project.check()
    assert report.exit_status == 2
    assert "No case file matches c/*.txt" in report.problem.message


def test_a_class_sweep_never_writes_whatever_the_settings(project):
    project.write("dna/dna_solution.py", CODE)
    project.write("dna/test_dna.py", HEAD + case_test())
    project.write("dna/pytest.ini", "[pytest]\naddopts = --rewrite-cases\n")
    case = project.write("dna/c/a.txt", "a\n\nA\n")
    project.write("handins/Ada/dna.py", CODE)
    project.write("handins/Bo/dna.py", CODE.replace("upper", "lower"))
    project.command("--sweep", "dna", "--handins", "handins")
    results = json.loads((project.path / "sweep-report/results.json").read_text(encoding="utf-8"))
    assert {one["student"]: one["points"] for one in results["handins"]} == {"Ada": 1, "Bo": 0}
    assert case.read_text() == "a\n\nA\n"


def test_a_strength_run_never_writes_whatever_the_settings(project):
    build(project, a=b"a\n\nA\n")
    project.write("pytest.ini", "[pytest]\naddopts = --rewrite-cases\n")
    report = project.check(strength=True)
    assert report.ok
    assert report.strength.tried
    assert saved(project) == {"a.txt": b"a\n\nA\n"}


def test_tests_in_a_cell_look_in_the_working_folder(project):
    pytest.importorskip("IPython")
    project.write("c/a.txt", "a")
    cell = f"%%test --accept-cases\n{HEAD}{CODE}\n@cases('c/*.txt')\ndef test_shout(case):\n"
    cell += "    case.check(shout(case.input))\n"
    _, output = project.python(
        f"""
        from IPython import InteractiveShell
        shell = InteractiveShell.instance()
        shell.run_cell("%load_ext im_pytest")
        shell.run_cell({cell!r})
        shell.run_cell({cell.replace("--accept-cases", "--strength")!r})
        """
    )
    assert saved(project) == {"a.txt": b"a\n\nA\n"}, output
    assert "No gap was found" in output
