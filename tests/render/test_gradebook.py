from fractions import Fraction

import pytest
from made_up_class import student

from im_pytest.marks import State
from im_pytest.options import WrongCall
from im_pytest.render.gradebook import KEPT, NO_HAND_IN, NO_ROW, WAITING, Gradebook
from im_pytest.render.grades import Entry, Mark

# What goes in braces is what should be filled in.
CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,DNA (77),Current Score
,,,,,Manual Posting,
    Points Possible,,,,,10.00,(read only)
"Lovelace, Ada",1001,007,al,A,{10},50
"Ørn, Søren",1002,008,so,A,{7.5},
"""
MOODLE = """\
Identifier,Full name,Status,Grade,Maximum Grade,Grade can be changed,Last modified (grade)
Participant 1001,Ada Lovelace,Submitted,{100},100.00,Yes,-
Participant 1002,Søren Ørn,Submitted,{75},100.00,Yes,-
"""
GERMAN_MOODLE = """\
ID;Vollständiger Name;Status;Bewertung;Bestwertung;Bewertung kann geändert werden
Teilnehmer/in1001;Ada Lovelace;Abgegeben;{10};10,00;Ja
Teilnehmer/in1002;Søren Ørn;Abgegeben;{7,5};10,00;Ja
"""
WELSH_MOODLE = """\
Dynodwr,Enw llawn,Statws,Gradd,Gradd uchaf,Modd newid
Cyfranogwr 1001,Ada Lovelace,-,{4},4.00,Oes
Cyfranogwr 1002,Søren Ørn,-,{3},4.00,Oes
"""
BRIGHTSPACE = """\
OrgDefinedId,Last Name,First Name,DNA Points Grade <Numeric MaxPoints:8 Weight:5>,End-of-Line Indicator
#1002,Lovelace,Ada,{8},#
#555,Ørn,Søren,{6},#
"""
PLAIN = "Autumn term\n\nName\tRoom\tGrade\nLOVELACE, Ada\t=A1\t{4}\nSøren  Ørn\t\t{3}\n"
CLASS = [("Ada Lovelace", "1001", 4), ("Søren Ørn", "1002", 3)]


def blank(sheet):
    return "".join(part.rpartition("}")[2] for part in sheet.split("{"))


def expected(sheet):
    return sheet.replace("{", "").replace("}", "")


@pytest.fixture
def fill(tmp_path):
    def run(sheet, people=CLASS, column=None, encoding="utf-8"):
        """The filled copy's text, and the lists. `people` are names, ids and points out of 4."""
        path, before = tmp_path / "export.csv", blank(sheet).encode(encoding)
        path.write_bytes(before)
        entries = []
        for name, id, points in people:
            mark = Mark(State.CHECKED, [], Fraction(points or 0), "", "unclear" if points is None else "")
            entries.append(Entry(student(name, id), "", {"dna": mark}))
        filled = Gradebook(path, column).fill(tmp_path, entries, Fraction(4))
        assert path.read_bytes() == before
        return (tmp_path / filled.file).read_bytes().decode(encoding), filled.lists

    return run


@pytest.mark.parametrize("sheet", [CANVAS, MOODLE, GERMAN_MOODLE, WELSH_MOODLE, BRIGHTSPACE, PLAIN])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_the_grades_change(fill, sheet, encoding, newline):
    sheet = sheet.replace("\n", newline)
    assert fill(sheet, encoding=encoding) == (expected(sheet), {})


def test_a_list_of_names_gets_a_column(fill):
    assert fill("Name\nAda Lovelace\nBo\n", CLASS) == (
        "Name,Points\nAda Lovelace,4\nBo\n",
        {NO_ROW: ["Søren Ørn (1002)"], NO_HAND_IN: ["Bo"]},
    )


def test_logins_are_not_taken_for_moodles_participants(fill):
    sheet = "Login,Name,Grade,Year,Room\nstud1,Ada Lovelace,{4},2026,A\nstud2,Søren Ørn,{3},2026,B\n"
    assert fill(sheet) == (expected(sheet), {})


def test_folders_named_after_a_login_or_canvas_name(fill):
    assert fill(CANVAS, [("lovelaceada", "", 4), ("SO", "", 3)])[0] == expected(CANVAS)


def test_namesakes_are_told_apart_by_id_or_not_at_all(fill):
    sheet = MOODLE.replace("Søren Ørn", "Ada Lovelace")
    assert fill(sheet, [("Ada Lovelace", "1002", 3), ("Ada Lovelace", "1001", 4)])[0] == expected(sheet)
    text, lists = fill(sheet, [("Ada Lovelace", "", 3)])
    assert (text, lists[NO_ROW]) == (blank(sheet), ["Ada Lovelace (2 rows fit)"])
    text, lists = fill(PLAIN, [("Ada Lovelace", "1", 3), ("Ada Lovelace", "2", 4)])
    assert (text, len(lists[NO_ROW])) == (blank(PLAIN), 2)


def test_the_same_name_with_another_id_is_someone_else(fill):
    text, lists = fill(CANVAS, [("lovelaceada", "2002", 4)])
    assert text == blank(CANVAS)
    assert "has the id 1001, not 2002" in lists[NO_ROW][0]


def test_needing_a_person_is_blank_and_a_zero_is_zero(fill):
    text, lists = fill(PLAIN, [("Ada Lovelace", "", None), ("Søren Ørn", "", 0)])
    assert text == blank(PLAIN.replace("{3}", "0"))
    assert lists == {WAITING: ["Ada Lovelace"]}


def test_a_grade_that_is_there_stays(fill):
    sheet = CANVAS.replace("{10}", "EX").replace("{7.5}", "7.50")
    assert fill(sheet) == (sheet, {KEPT: ["Ada Lovelace (1001) (has EX, earned 10)"]})


def test_the_column_is_never_guessed(fill):
    sheet = CANVAS.replace("Current Score", "RNA (78)").replace("(read only)", "5")
    with pytest.raises(WrongCall, match=r"--gradebook-column one of 'DNA \(77\)', 'RNA \(78\)'"):
        fill(sheet)
    with pytest.raises(WrongCall, match="no column for marks is called 'Section'"):
        fill(sheet, column="Section")
    assert fill(sheet, column="dna")[0] == expected(sheet)


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        ("", "no column is headed Name"),
        ("Ada\nBo\n", "no column is headed Name"),
        ("Name,Grade\n", "lists no students"),
        ("Name,Grade,Points\nAda,,\n", "several columns"),
        ('Name,Grade\n"Ada,\nBo,\n', "row 2 is damaged"),
        (CANVAS.replace("10.00", "#REF!"), "should be a number, not '#REF!'"),
        (MOODLE.replace("100.00", "50", 1), "the same maximum grade on every row"),
        ("PK\x03\x04", "Save it as CSV"),
        ("Identifier,Full name,Grade,Scale\nParticipant 1,Ada,,Pass\n", "on a scale"),
    ],
)
def test_a_sheet_that_cannot_be_used(fill, sheet, cause):
    with pytest.raises(WrongCall, match=cause):
        fill(sheet)


def test_a_sheet_that_is_not_there(tmp_path):
    with pytest.raises(WrongCall, match="cannot be read"):
        Gradebook(tmp_path / "nothing.csv")
