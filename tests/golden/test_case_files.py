"""Finding and reading case files, and that what is saved reads back the same."""

import random

import pytest

from im_pytest import cases
from im_pytest.explain.signals import Explained
from im_pytest.golden.case import Attempt, Case, Mode
from im_pytest.golden.files import CaseFiles

PIECES = [*"ab \t\n\r\0\f\x1c\x85\xa0\u2028\ufeff\ufffe\\å😀", "\r\n", "\n\n", "\n \n", "(empty)", "ï»¿"]


def one_file(folder, data):
    (folder / "a.txt").write_bytes(data)
    return CaseFiles(str(folder), "a.txt", None)


def ids(project, names, *args, **options):
    for name in names:
        project.write(name, "x")
    cell = {"__name__": "__main__"}
    exec("def test(case): pass", cell)
    return cases(*args, **options)(cell["test"]).pytestmark[0].kwargs["ids"]


@pytest.mark.parametrize(
    ("data", "given", "expected"),
    [
        (b"a\nb\n\nc\n\nd\n", "a\nb", "c\n\nd"),
        (b"\xef\xbb\xbf\r\n\r\na\r\n \t\r\nb\r\n\r\n", "a", "b"),
        (b"a\r\rb", "a", "b"),
        (b"a\n\n\n", "a", None),
        (b"a\n\n(empty)\n", "a", ""),
        (b"(empty)\n\n\\(empty)", "", "(empty)"),
        (b"", "", None),
    ],
)
def test_the_parts_of_one_file(tmp_path, data, given, expected):
    assert one_file(tmp_path, data).read()[:2] == (given, expected)


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_another_encoding_is_named(tmp_path, encoding):
    with pytest.raises(Explained, match="a.txt is not UTF-8"):
        one_file(tmp_path, "å\n\nå".encode(encoding)).read()


@pytest.mark.parametrize("ending", [None, ".out"])
def test_any_accepted_text_passes_afterwards(tmp_path, ending):
    chance = random.Random(1)

    def text():
        return "".join(chance.choices(PIECES, k=chance.choice([0, 1, 2, 3, 6, 20])))

    for _ in range(1500):
        files, output = one_file(tmp_path, text().encode())._replace(ending=ending), text()
        case = Case(files, None)
        case.attempt = attempt = Attempt(Mode.REWRITE)
        given = case.input
        case.check(output)
        if attempt.accepted is not None:
            saved = files.filled(attempt.contents, attempt.accepted)
            (tmp_path / files.expected_name).write_bytes(saved.encode())
        again = Case(files, None)
        assert again.input == given
        assert again.check(output)
        with pytest.raises(Explained, match="differs"):
            again.check(output + "!")


def test_ids_grow_only_where_stems_collide(project):
    names = ["c/x/a.txt", "c/y/a.txt", "c/y/b.txt", "c/d.txt", "c/d.md"]
    assert ids(project, names, "c/**/*") == ["d.md", "d.txt", "x/a", "y/a", "b"]


def test_litter_and_expected_files_are_not_cases(project):
    names = ["a.txt", "a.out.txt", "._a.txt", "a.txt~", "~$a.txt", "Thumbs.db", ".ipynb_checkpoints/a.txt"]
    assert ids(project, [f"c/{name}" for name in names], "c/**/*", expected=".out.txt") == ["a"]


@pytest.mark.parametrize(
    ("pattern", "options", "words"),
    [
        ("d/*.txt", {}, "No case file matches d/"),
        ("c/*.txt", {"expected": ".txt"}, "none of them is an input"),
        ("c/*.txt", {"expected": "xml"}, "ending of a file name"),
        ("c/*.txt", {"normalise": "lower"}, "needs a function"),
        (print, {}, "needs a pattern"),
    ],
)
def test_a_wrong_call(project, pattern, options, words):
    with pytest.raises(pytest.UsageError, match=words):
        ids(project, ["c/a.txt"], pattern, **options)
