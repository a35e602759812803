"""What counts as the same output, and what a difference looks like."""

import pytest

from im_pytest.explain.signals import Explained
from im_pytest.golden import json_form, xml_form
from im_pytest.golden.case import Case
from im_pytest.golden.diffs import diff
from im_pytest.golden.files import CaseFiles


def failure_of(folder, ending, expected, output, normalise=None):
    (folder / "a.in").write_text("x")
    (folder / f"a{ending}").write_text(expected, encoding="utf-8")
    try:
        Case(CaseFiles(str(folder), "a.in", ending), normalise).check(output)
    except Explained as error:
        return error.failure
    return None


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ('<a x="1" y="2"><b></b></a>', "<a y='2' x='1'>\n\t<b/>\n</a>"),
        ("<a> <b/> </a>", "<a><b/></a>"),
        ("<a>\n</a>", "<a/>"),
        ('<n:a xmlns:n="u" n:x="1"><n:b/></n:a>', '<a xmlns="u" xmlns:m="u" m:x="1"><b/></a>'),
        ("<a><![CDATA[1 < 2]]> &#229;</a>", "<a>1 &lt; 2 å</a>"),
        ("<a>x<!-- c -->y</a>", "<!-- d --><a>xy</a>"),
        ("<a>\n  <b/> <!-- c -->\n  <b/>\n</a>", "<a><b/><b/></a>"),
        ('<?xml version="1.0" encoding="ISO-8859-1"?><a>å</a>', "<a>å</a>"),
        ('<?xml version="1.0" encoding="UTF-16"?><a>å</a>', "<a>å</a>"),
        ('<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>', '<!DOCTYPE a SYSTEM "absent.dtd"><a>x</a>'),
        ("<a>Items<l>\n  <i/>\n</l></a>", "<a>Items<l><i/></l></a>"),
    ],
)
def test_xml_that_means_the_same(one, other):
    assert xml_form.canonical(one) == xml_form.canonical(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("<p>see <b>3</b></p>", "<p>see<b>3</b></p>"),
        ("<p>a  b</p>", "<p>a b</p>"),
        ("<p><b>a</b> <i>b</i></p>", "<p><b>a</b><i>b</i></p>"),
        ("<p>x<b>a</b>\n<i>b</i></p>", "<p>x<b>a</b><i>b</i></p>"),
        ("<p>x<b> <i>a</i></b></p>", "<p>x<b><i>a</i></b></p>"),
        ("<p>\n\xa0</p>", "<p/>"),
        ('<a xml:space="preserve"><b>\n<c/></b></a>', '<a xml:space="preserve"><b><c/></b></a>'),
        ('<a xmlns="u"/>', '<a xmlns="v"/>'),
        ('<a xmlns="u"><b xmlns=""/></a>', '<a xmlns="u"><b/></a>'),
        ("<a>x&lt;b/&gt;</a>", "<a>x<b/></a>"),
        ("<a x='1\" y=\"2'/>", '<a x="1" y="2"/>'),
        ("<a><b/><c/></a>", "<a><c/><b/></a>"),
        ("<?style red?><a/>", "<a/>"),
    ],
)
def test_xml_that_does_not(one, other):
    assert xml_form.canonical(one) != xml_form.canonical(other)


def test_an_external_entity_is_not_read(tmp_path):
    (tmp_path / "other.txt").write_text("x")
    output = f'<!DOCTYPE a [<!ENTITY e SYSTEM "{(tmp_path / "other.txt").as_uri()}">]><a>&e;</a>'
    for expected in ("<a>x</a>", "<a/>"):
        assert "another file" in failure_of(tmp_path, ".xml", expected, output).message


@pytest.mark.parametrize("use", ["<a>&e9;</a>", '<a x="&e9;"/>'])
def test_entities_cannot_fill_the_memory(use):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    with pytest.raises(ValueError, match="entities"):
        xml_form.canonical(f'<!DOCTYPE a [<!ENTITY e0 "ha ha ha ha">{entities}]>{use}')


def test_deep_nesting():
    assert len(xml_form.canonical("<a>" * 20_000 + "</a>" * 20_000)) < 2_000_000
    with pytest.raises(ValueError, match="too deeply"):
        json_form.canonical("[" * 200_000 + "]" * 200_000)


@pytest.mark.parametrize(
    ("ending", "expected", "output", "blame", "words"),
    [
        (".json", '{"a": 1.0, "b": ["\\u00e5", 1e23]}', f'{{"b":["å",{10**23}],"a":1}}', None, ""),
        (".json", '{"a": [1, null]}', {"a": (1, None)}, None, ""),
        (".json", "[1]", [True], "code", "differs"),
        (".json", "[1, 2]", "[2, 1]", "code", "differs"),
        (".json", '{"a": 2}', '{"a": 1, "a": 2}', "code", "'a' comes more than once"),
        (".json", '{"1": 2}', {1: 1, "1": 2}, "code", "more than once"),
        (".json", "[NaN]", "[NaN]", "tests", "no NaN"),
        (".json", "[1]", [float("nan")], "code", "cannot be written as JSON"),
        (".json", "[1]", {1}, "code", "cannot be written as JSON"),
        (".json", "null", None, "code", "is None"),
        (".xml", "<a/>", "<a><b></a>", "code", "</b> has to come first"),
        (".xml", "<a/>", "<a>", "code", "<a> is never closed"),
        (".xml", "<a/>", "", "code", "not valid XML"),
        (".xml", "<a/>", "<a>\ud800</a>", "code", "not valid XML"),
        (".XML", "<a>", "<a>", "tests", "a.XML is not valid XML"),
        (".xml", "", "<a/>", "tests", "no expected output"),
        (".txt", "", "", None, ""),
        (".txt", "", "x", "code", "differs"),
        (".txt", "1", 1, "code", "a string, not int"),
        (".txt", "a\nb\nc", "a\r\nb\r\nd\r\n", "code", "line 3"),
    ],
)
def test_verdict_and_blame(tmp_path, ending, expected, output, blame, words):
    failure = failure_of(tmp_path, ending, expected, output)
    assert (failure and failure.blame) == blame
    assert not failure or words in failure.message


def test_a_string_that_claims_to_equal_anything(tmp_path):
    class Agreeable(str):
        def __eq__(self, other):
            return True

        def replace(self, *_):
            return self

        strip = replace

    assert failure_of(tmp_path, ".txt", "right", Agreeable("wrong"))


def test_a_normaliser_sees_both_sides_before_they_are_parsed(tmp_path):
    assert failure_of(tmp_path, ".xml", "<A>x</a>", "<a>X</A>", str.lower) is None
    assert failure_of(tmp_path, ".txt", "a", "b", lambda text: None).blame == "tests"
    assert failure_of(tmp_path, ".txt", "1", "b", lambda text: str(int(text))).blame == "code"


def test_the_diff_points_into_the_line():
    found = diff("1\n2\n3\n4\nthe red boat\n6", "1\n2\n3\n4\nthe rod boat\n6")
    assert found.line == 5
    assert found.text.splitlines() == [
        *("  …", "  3", "  4"),
        *("- the red boat", "?      ^", "+ the rod boat", "?      ^"),
        "  6",
    ]


@pytest.mark.parametrize(
    ("expected", "actual", "shown"),
    [("a b", "a\xa0b", "\\xa0"), ("a \nb", "a\nb", "?  -"), ("caf\xe9", "cafe\u0301", "\\u0301")],
)
def test_a_difference_that_cannot_be_seen_is_spelt_out(expected, actual, shown):
    assert shown in diff(expected, actual).text


def test_the_diff_of_huge_texts_is_short():
    lines = [f"line {number}" for number in range(300_000)]
    text = "\n".join(lines)
    assert len(diff(text, text.upper()).text) < 1000
    assert len(diff(text, text.replace("0\n", "o\n")).text) < 1000
    assert diff(text, "\n".join(lines[1:])).text == "- line 0\n  line 1\n  line 2\n  …"
    assert diff(text, f"first\n{text}!").text.endswith("(more differences follow)")
    long = diff("ab" * 10**6 + "X" + "cd" * 10**6, "ab" * 10**6 + "Y" + "cd" * 10**6).text
    assert len(long) < 400
    assert long.count("^") == 2
