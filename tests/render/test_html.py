import os
import re
from html.parser import HTMLParser

import pytest

from im_pytest.render import ansi, html
from im_pytest.report import Blame, Excerpt, Failure, Report, Result, Status


class Seen(HTMLParser):
    """What a reader gets from some HTML: all its text, the text outside folds, and its tags."""

    def __init__(self, markup):
        super().__init__()
        self.text = self.unfolded = ""
        self.tags = set()
        self.open = []
        self.feed(markup)
        assert not self.open

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        if tag != "meta":
            self.open.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        self.text += data
        if self.open.count("details") == self.open.count("summary"):
            self.unfolded += data

    @property
    def words(self):
        return " ".join(self.text.split())


def result(function, status=Status.PASSED, message=None, output="", undefined=(), **facts):
    failure = None if message is None else Failure(message, **facts)
    return Result(f"test_dna.py::test_{function}", function, status, failure, output, list(undefined))


def report(*tests, **fields):
    return Report("dna", "dna.py", list(tests), finished=True, **fields)


def everywhere(text):
    """A report with this text in every field that a user can fill."""
    part = Excerpt(text * 3, len(text), 2 * len(text))
    failure = Failure(
        text, Blame.CODE, text + "()", part, part, text, 3, part, {text: text}, [text], [text], text
    )
    tests = [Result(f"a::{text}", text + status, status, failure, text, [text]) for status in Status]
    return Report(text, text, tests, undefined=[text * 2], notes=[text])


def test_functions_are_listed_in_order_each_with_a_sign_and_words():
    checked = report(
        result("gc"),
        result("split", Status.FAILED, "Wrong."),
        result("reverse", Status.UNDEFINED, "reverse is not defined yet.", notes=["You wrote Reverse."]),
        result("plot", Status.SKIPPED, "needs matplotlib"),
        result("last", Status.NOT_RUN),
    )
    words = Seen(html.panel(checked)).words
    pieces = [
        "1 of 4 functions done.",
        "dna.py",
        "Next: fix split",
        "✓ gc 1 test passed",
        "✗ split 1 test failed Wrong.",
        "○ reverse is not defined yet. You wrote Reverse.",
        "– plot 1 test skipped needs matplotlib",
        "? last 1 test not run",
    ]
    assert re.search(".*".join(map(re.escape, pieces)), words), words


def test_only_the_first_failure_is_open_and_prints_are_folded():
    seen = Seen(
        html.panel(
            report(
                result("a", Status.FAILED, "First.", output="chatter", notes=["near"], hints=["Think."]),
                result("b", Status.TIMEOUT, "Second.", notes=["far"]),
            )
        )
    )
    assert all(text in seen.unfolded for text in ("First.", "near", "Think.", "Second."))
    assert all(text in seen.text and text not in seen.unfolded for text in ("chatter", "far"))


def test_values_keep_their_spaces_and_their_mark():
    wrong = result("a", Status.FAILED, "No.", expected=Excerpt("'a  b'", 2, 4), actual=Excerpt("'ab'", 2, 2))
    panel = html.panel(report(wrong))
    assert "Expected 'a  b'\n" in Seen(panel).text
    assert "Got 'ab'\n" in Seen(panel).text
    assert re.findall(r'class="im-mark"[^>]*>([^<]*)<', panel) == ["  ", ""]


def test_the_place_its_variables_and_the_detail_are_shown_as_they_are():
    detail = "assert 1 == 2\n\n  - 2\n  + 1"
    place = {"file": "dna.py", "line": 8, "source": Excerpt("x = s[9]", 4, 8), "variables": {"s": "'AT'"}}
    text = Seen(html.panel(report(result("a", Status.ERROR, "No.", detail=detail, **place)))).text
    assert all(piece in text for piece in ("line 8 of dna.py", "x = s[9]", "s = 'AT'", detail))


def test_the_next_thing_to_write_is_the_name_that_is_missing():
    waiting = result("orf", Status.UNDEFINED, "codon is not defined yet.", undefined=["codon"])
    words = Seen(html.panel(report(waiting, undefined=["codon", "extra"]))).words
    assert "Next: write codon ○ orf codon is not defined yet." in words
    assert "Not defined yet: extra" in words


def test_a_skipped_test_is_listed_beside_those_that_passed():
    words = Seen(html.panel(report(result("a"), result("a", Status.SKIPPED, "slow")))).words
    assert "1 test passed, 1 skipped Skipped: slow" in words


@pytest.mark.parametrize(("blame", "said"), [(Blame.TESTS, "in the tests"), (Blame.SETUP, "with the set-up")])
def test_a_failure_that_is_not_the_students_says_so(blame, said):
    tests = [result(name, Status.ERROR, "No data.", blame=blame) for name in "ab"]
    text = Seen(html.panel(report(*tests))).unfolded
    assert text.count(said) == 2
    assert "Next: fix" not in text


def test_what_the_student_can_fix_comes_first():
    tests = [result("a", Status.ERROR, "No data.", blame=Blame.TESTS), result("b", Status.FAILED, "No.")]
    assert "Next: fix b" in Seen(html.panel(report(*tests))).words


def test_a_problem_is_told_once():
    tests = [result("alpha", Status.ERROR, "No colon."), result("beta", Status.NOT_RUN), result("gamma")]
    text = Seen(html.panel(report(*tests, problem=Failure("No colon."), output="chatter"))).text
    assert text.count("No colon.") == 1
    assert "chatter" in text and "gamma" in text
    assert "alpha" not in text and "beta" not in text


def test_identical_failures_are_told_once():
    words = Seen(html.panel(report(*[result("a", Status.FAILED, "Same.")] * 30))).words
    assert words.count("Same.") == 1
    assert "and 29 other tests" in words


@pytest.mark.parametrize(
    ("functions", "rest"),
    [(1, "and 1,996 more failing tests"), (10, "and 199 more"), (2000, "and 1,960 more functions")],
)
def test_thousands_of_failures_make_a_small_panel(functions, rest):
    tests = [result(f"f{n % functions}", Status.FAILED, f"Wrong {n}.") for n in range(2000)]
    panel = html.panel(report(*tests))
    assert len(panel) < 40_000
    assert panel.count("Wrong") <= html.MAX_FAILURES
    assert rest in Seen(panel).words
    assert all(f"Wrong {n}." in panel for n in range(min(functions, 10)))


def test_a_failure_is_not_crowded_out_by_functions_that_pass():
    tests = [*(result(f"f{n}") for n in range(500)), result("last", Status.FAILED, "Wrong.")]
    assert "Wrong." in Seen(html.panel(report(*tests))).unfolded


def test_a_stopped_check_does_not_look_finished():
    panel = html.panel(report(result("a"), interrupted=True))
    assert Seen(panel).words.startswith("The check was stopped")
    assert "im-progress" not in panel


@pytest.mark.parametrize("text", ['<img src="x"> & {{ 1 }}', "\ud800\x00\x1b[2J"], ids=["markup", "controls"])
def test_any_text_is_shown_as_text(text):
    problem = Report(text, text, problem=Failure(text), output=text)
    for checked in (everywhere(text), problem, Report("dna", raw=text)):
        page = html.page(checked)
        page.encode("utf-8")
        assert "img" not in Seen(page).tags
        assert "\x00" not in page and "\x1b" not in page
        assert "&amp;lt;" not in page


def test_the_panel_needs_nothing_that_a_notebook_strips():
    panel = html.panel(everywhere("x"))
    assert Seen(panel).tags <= {"div", "span", "b", "details", "summary"}
    assert panel.startswith('<div class="im-pytest mathjax_ignore tex2jax_ignore"')


def test_a_page_holds_the_panel_and_loads_nothing():
    checked = everywhere("x")
    page = html.page(checked)
    assert page.startswith("<!DOCTYPE html>")
    assert html.panel(checked) in page
    assert not re.search(r"https?:|src=|<link|<script|url\(|@import", page)


def test_raw_output_takes_the_place_of_the_panel():
    panel = html.panel(report(result("a"), raw="t \x1b[32mPASSED\x1b[0m  <1>\r\n\n  end"))
    assert Seen(panel).text == "t PASSED  <1>\n\n  end"
    assert re.search(r'<span style="color:[^"]+">PASSED</span>', panel)


@pytest.mark.parametrize(
    ("text", "runs"),
    [
        ("\x1b[1m\x1b[31ma\x1b[0mb", [("a", ["bold", "red"]), ("b", [])]),
        ("\x1b[94ma\x1b[39;49;00mb", [("a", ["blue"]), ("b", [])]),
        ("\x1b[01;32ma\x1b[22mb\x1b[mc", [("a", ["bold", "green"]), ("b", ["green"]), ("c", [])]),
        ("\x1b[38;5;31;4ma\x1b[48;2;0;1;31mb", [("a", ["underline"]), ("b", ["underline"])]),
        ("a\x1b[1Kb", [("a", []), ("b", [])]),
    ],
)
def test_colour_codes(text, runs):
    assert list(ansi.runs(text)) == runs


def test_a_teacher_overrides_one_template_and_sees_each_edit(tmp_path, monkeypatch):
    checked = report(result("a"))
    usual = html.page(checked)
    own = tmp_path / "panel.html"
    own.write_text("Flot! {{ report.project }}")
    monkeypatch.setenv("IM_PYTEST_TEMPLATES", str(tmp_path))
    assert "Flot! dna" in html.page(checked)

    own.write_text("Godt!")
    os.utime(own, (1, 1))
    assert html.panel(checked) == "Godt!"

    monkeypatch.delenv("IM_PYTEST_TEMPLATES")
    assert html.page(checked) == usual


def test_a_misspelled_template_folder_warns_and_the_panel_still_shows(tmp_path, monkeypatch):
    monkeypatch.setenv("IM_PYTEST_TEMPLATES", str(tmp_path / "nowhere"))
    with pytest.warns(UserWarning, match="not a folder"):
        assert "The test passed." in html.panel(report(result("a")))
