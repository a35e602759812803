import csv
import html
import json
import re
from dataclasses import replace

import pytest
from made_up_class import DNA, RNA, TESTS, checked, report, unchecked, write_site

from im_pytest.marks import Scheme, State
from im_pytest.render.highlight import listing
from im_pytest.render.mistakes import Mistakes
from im_pytest.report import Blame, Excerpt, Failure, Result, Status

MARKUP = "</script><img src=x onerror=alert(1)>"


def read(path):
    return path.read_text(encoding="utf-8")


def words(page):
    return " ".join(html.unescape(re.sub(r"(?s)<(script|style).*?</\1>|<[^>]*>", "", page)).split())


def results(folder):
    return json.loads(read(folder / "results.json"))


def grades(folder):
    with open(folder / "grades.csv", encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def groups(*hand_ins):
    mistakes = Mistakes()
    for place, hand_in in enumerate(hand_ins):
        mistakes.add(hand_in, place, "")
    return mistakes.largest()


def test_results_hold_every_test_even_when_nothing_ran(tmp_path):
    write_site(tmp_path, [checked("ada", one="wrong"), unchecked("bo")])
    found = results(tmp_path)
    ada, bo = found["handins"]
    assert (found["format"], found["projects"][0]["name"]) == (1, "dna")
    assert [ada[key] for key in ("student", "state", "points", "max_points")] == ["ada", "checked", 2.5, 3]
    assert ada["tests"][1] == {
        "id": TESTS["one"],
        "function": "count",
        "status": "failed",
        "message": "wrong",
    }
    assert [test["status"] for test in bo["tests"]] == ["not_run"] * 4


def test_grades_keep_fractions_and_tell_a_blank_from_a_zero(tmp_path):
    lines = write_site(tmp_path, [checked("Søren", one="x"), unchecked("bo"), unchecked("cy", State.EMPTY)])
    assert (tmp_path / "grades.csv").read_bytes().startswith(b"\xef\xbb\xbfStudent,")
    assert grades(tmp_path) == [
        ["Student", "ID", "State", "reverse", "count", "Total", "Maximum", "Needs a person"],
        ["Søren", "", "checked", "1", "1.5", "2.5", "3", ""],
        ["bo", "", "missing", "", "", "", "3", "Why it is missing."],
        ["cy", "", "empty", "0", "0", "0", "3", ""],
    ]
    assert lines == [
        "3 students: 1 checked, 1 empty, 1 missing.",
        "dna: mean 1.25 of 3, 0 with full marks.",
        "Needs a person: bo.",
    ]


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "a;=1", "\r=1", "\n=1"])
def test_grades_hold_no_formula(tmp_path, name):
    write_site(tmp_path, [checked(name)])
    assert not any(part.strip().startswith(tuple("=+-@")) for part in grades(tmp_path)[1][0].split(";"))


def test_a_failure_that_is_not_the_students_needs_a_person(tmp_path):
    write_site(tmp_path, [checked("ada", one=Failure("The disk is full.", Blame.SETUP))])
    assert "1 hand-in needs a person" in words(read(tmp_path / "index.html"))
    assert grades(tmp_path)[1][5] == ""


def test_code_that_cannot_run_shows_its_line(tmp_path):
    hand_in = replace(unchecked("ada", State.CANNOT_RUN), source="x = 1\ndef broken(", file="dna.py")
    hand_in.report = replace(report(), problem=Failure("A bracket is open.", file="dna.py", line=2), tests=[])
    write_site(tmp_path, [hand_in])
    for page in tmp_path.glob("*/*.html"):
        assert "A bracket is open." in read(page)
        assert 'data-line="2" class="failing"' in read(page)


def test_feedback_hides_hidden_tests_and_other_students(tmp_path):
    secret = Failure("count('GATTACA') should return 7", call="count('GATTACA')", file="dna.py", line=5)
    write_site(tmp_path, [checked("ada", secret=secret, one="An open failure."), checked("Bartholomew")])
    teacher, feedback = (
        read(tmp_path / results(tmp_path)["handins"][0][key]) for key in ("page", "feedback")
    )
    for private in ("GATTACA", 'class="failing"', "href="):
        assert private in teacher
        assert private not in feedback
    assert "Bartholomew" not in feedback
    for shared in ("An open failure.", "5ca1ab1e", "1.5 of 3 points"):
        assert shared in teacher and shared in feedback


def test_a_line_of_a_helper_module_is_not_marked_in_the_code(tmp_path):
    write_site(tmp_path, [checked("ada", one=Failure("Oops.", file="helper.py", line=2))])
    page = read(tmp_path / "handins/ada-dna.html")
    assert "line 2 of helper.py" in page and 'class="failing"' not in page


def test_several_projects_share_one_feedback_page(tmp_path):
    hand_ins = [
        checked("ada"),
        checked("bo"),
        checked("ada", scheme=RNA, one="x"),
        unchecked("bo", scheme=RNA),
    ]
    write_site(tmp_path, hand_ins, [DNA, RNA])
    assert len(list((tmp_path / "feedback").iterdir())) == 2
    assert re.search("dna ✓ 3 of 3 .* rna 2.5 of 3 ", words(read(tmp_path / "feedback/ada-feedback.html")))
    header, ada, bo = grades(tmp_path)
    assert (ada[header.index("Total")], bo[header.index("Total")]) == ("5.5", "")
    assert bo[header.index("dna: Points")] == "3"


def test_every_student_gets_pages_of_their_own(tmp_path):
    names = ["Ada", "ada", "ada 2", "../ada", "李明", "é", "e\u0301", "", "?", "𠮷" * 300, "\udc80"]
    write_site(tmp_path, map(checked, names))
    for folder in ("handins", "feedback"):
        assert len({page.name.casefold() for page in (tmp_path / folder).iterdir()}) == len(names)


def test_text_stays_text(tmp_path):
    text = Excerpt(MARKUP + "!")
    failure = Failure(MARKUP, call=MARKUP + "?", expected=text, actual=text, notes=[MARKUP], detail=MARKUP)
    source = f"def count(dna):\n    return '{MARKUP}' {MARKUP} # {MARKUP}"
    hand_ins = [checked(MARKUP, id, source=source, one=failure) for id in (MARKUP, "2")]
    hand_ins.append(replace(unchecked("bo"), notes=[MARKUP], file=MARKUP))
    write_site(tmp_path, hand_ins, unmatched=[MARKUP], notes=[MARKUP])
    for page in tmp_path.rglob("*.html"):
        assert "<img" not in read(page)
        assert MARKUP in words(read(page))


def test_the_overview_says_how_it_was_marked(tmp_path):
    reference = report()
    reference.tests.append(Result("test_dna.py::test_slow", "count", Status.SKIPPED, Failure("too slow")))
    scheme = Scheme(reference)
    write_site(tmp_path, [checked("ada", scheme=scheme)], [scheme], ["stray.py"], ["Two attempts."])
    page = words(read(tmp_path / "index.html"))
    for said in ("Audit hooks", "stray.py", "Two attempts.", "test_slow: too slow", "out of 3"):
        assert said in page


def test_a_class_with_nothing_to_mark(tmp_path):
    assert write_site(tmp_path, []) == ["0 students: nothing to mark."]
    assert results(tmp_path)["handins"] == []


def test_tests_that_are_worth_nothing(tmp_path):
    scheme = Scheme(replace(report(), tests=[replace(test, points=0) for test in report().tests]))
    assert "mean 0 of 0" in write_site(tmp_path, [checked("ada", scheme=scheme, one="x")], [scheme])[1]


def test_mistakes_are_grouped_by_the_first_wrong_answer():
    found = groups(
        checked("ada", one="returns 0"),
        checked("bo", one="returns None", two="returns 5"),
        checked("cy", one="returns None", two="returns 6"),
        checked("di", one="returns None"),
        checked("ed"),
    )
    assert [(group.title, group.who) for group in found] == [("returns None", [1, 2, 3]), ("returns 0", [0])]
    example = found[0].usual.example
    assert (example.student, example.first, example.code) == ("di", 4, "def count(dna):\n    return len(dna)")


def test_names_and_line_numbers_do_not_split_a_group():
    def failure(name, line):
        message = f"count('A') stops with NameError: name '{name}' is not defined"
        return Failure(message, notes=[f"{name} is first used on line {line}."])

    (group,) = groups(checked("ada", one=failure("n", 2)), checked("bo", one=failure("size", 5)))
    assert group.usual.size == 2


def test_a_function_that_calls_a_wrong_one_is_no_second_mistake():
    hand_in = checked("ada", reverse="the cause", one="the effect")
    hand_in.report.tests[1].uses = ["reverse"]
    assert [group.title for group in groups(hand_in)] == ["the cause"]


@pytest.mark.parametrize(
    "source",
    ['x = """a\nif <b>\n"""\ny', "'''never closed\n\\", "a = 'b\\\nc' # &amp;\n\n\tif 1 < 2: 'open\nz"],
)
def test_highlighting_keeps_every_line_as_it_is(source):
    lines = re.findall(r"<span[^>]*>(.*)\n</span>", listing(source))
    assert [html.unescape(re.sub("<[^>]*>", "", line)) for line in lines] == source.split("\n")
    assert all(line.count("<i ") == line.count("</i>") for line in lines)
