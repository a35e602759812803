import io

from im_pytest.render.text import text, write
from im_pytest.report import Blame, Excerpt, Failure, Report, Result, Status


def result(function, status, message="", output="", **facts):
    failure = Failure(message, **facts) if message else None
    undefined = [function] if status is Status.UNDEFINED else []
    return Result(f"test_dna.py::test_{function}", function, status, failure, output, undefined)


def shown(*tests, colour=False):
    return text(Report("dna", "dna.py", list(tests), finished=True), colour)


def test_a_line_per_function_then_the_progress():
    assert shown(
        result("count", Status.PASSED),
        result("splice", Status.FAILED, "splice('A') is wrong", notes=["Look again."]),
        result("fold", Status.UNDEFINED, "fold is not defined yet."),
        result("later", Status.SKIPPED, "next week"),
    ).splitlines() == [
        "Checking dna.py",
        "",
        "✓ count",
        "✗ splice",
        "    splice('A') is wrong",
        "      Look again.",
        "○ fold is not defined yet.",
        "– later was skipped: next week",
        "",
        "1 of 3 functions done.",
    ]


def test_long_values_are_lined_up_and_the_difference_marked():
    expected, actual = Excerpt("A" * 20 + "T", 20, 21), Excerpt("A" * 20 + "G", 20, 21)
    lines = shown(result("splice", Status.FAILED, "wrong", expected=expected, actual=actual)).splitlines()
    assert lines[4].index("T") == lines[5].index("G") == lines[6].index("^")


def test_many_failures_and_much_printing_stay_short():
    printed = "".join(f"row {n}\n" for n in range(500))
    output = shown(*(result("splice", Status.FAILED, f"case {n}", printed) for n in range(100)))
    assert len(output.splitlines()) < 40
    assert all(words in output for words in ("row 0", "row 499", "97 more failures"))


def test_a_fault_in_the_tests_says_so():
    assert "not in your code" in shown(result("splice", Status.ERROR, "no fixture", blame=Blame.TESTS))


def test_the_students_text_cannot_steer_the_terminal():
    output = shown(result("splice", Status.FAILED, "\x1b[2J\ud800", "\x07\x1b[H"))
    assert all(line.isprintable() for line in output.splitlines())
    assert text(Report("dna", raw="\x1b[31mFAILED\x1b[2J")) == "\x1b[31mFAILED\\x1b[2J"


def test_colour_is_never_the_only_sign():
    assert "\x1b[32m✓\x1b[0m count" in shown(result("count", Status.PASSED), colour=True)


def test_a_legacy_console_gets_plain_signs():
    console = io.TextIOWrapper(io.BytesIO(), "ascii", newline="\n")
    write("✓ ✗ ø", console)
    assert console.buffer.getvalue() == b"+ x \\xf8\n"


def test_a_line_that_fails_again_is_not_shown_again(project):
    tests = "def test_one(module): module.first('')\ndef test_two(module): module.first([])"
    shown = text(project.dna("def first(items): return items[0]", tests).check())
    assert shown.count("return items[0]") == 1
    assert "first([]) stops with IndexError: list index out of range\n      at line 1 of dna.py" in shown
