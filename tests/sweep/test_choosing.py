import hashlib
import random
import warnings
from dataclasses import replace
from pathlib import PureWindowsPath

import pytest
from handin_files import (
    DNA,
    GOOD,
    OTHER,
    STUB,
    folder,
    notebook,
    with_directory_field,
    works,
    zip_bytes,
    zipped,
)

from im_pytest.marks import State
from im_pytest.sweep import files as listing

COUNT = "def gc_count(dna):\n    return 0\n"
LOCKED = with_directory_field(zip_bytes({"dna.py": GOOD}), 8, b"\x01")


@pytest.fixture
def work(tmp_path):
    def of(files, wanted=DNA):
        own = {f"ada/{name}": content for name, content in files.items()}
        return works(zipped(tmp_path / "in", {**own, "bo/dna.py": GOOD}), wanted)["ada"]

    return of


@pytest.mark.parametrize(
    ("files", "chosen"),
    [
        ({"week 3/DNA (1).py": GOOD}, "week 3/DNA (1).py"),
        ({"dna.py.txt": GOOD}, "dna.py.txt"),
        ({"dna": GOOD}, "dna"),
        ({"dna.txt": "ATG", "main.py": GOOD}, "main.py"),
        ({"dna.py": OTHER, "dna_final.py": GOOD}, "dna.py"),
        ({"dna.py": "def broken(", "old.py": GOOD}, "dna.py"),
        ({"dna.py": STUB, "mine.py": GOOD}, "mine.py"),
        ({"dna.py": "", "mine.py": GOOD}, "mine.py"),
        ({"dna.py": STUB, "mine/dna.py": GOOD}, "mine/dna.py"),
        ({"dna.py": STUB, "dna.ipynb": notebook(GOOD)}, "dna.ipynb"),
        ({"dna.py": GOOD, "dna.ipynb": notebook("check('dna')")}, "dna.py"),
        ({"dna.py": GOOD, "dna.ipynb": notebook("%%test dna\n" + GOOD)}, "dna.py"),
        ({"a.py": GOOD, "b.py": "# again\r\n" + GOOD.replace("\n", "\r\n")}, "a.py"),
        ({"dna.py": GOOD, "all.zip": zip_bytes({"dna.py": GOOD})}, "dna.py"),
        ({"main.py": "from tools import gc_count\n" + GOOD, "tools.py": COUNT}, "main.py"),
        ({"main.py": "from mine import reverse\nreverse(input())", "mine.py": GOOD}, "mine.py"),
        ({"my_dna.py": "from a import *\nfrom b import *", "a.py": GOOD, "b.py": COUNT}, "my_dna.py"),
        ({"mine.py": GOOD, "test_mine.py": OTHER, "dna_solution.py": OTHER}, "mine.py"),
        ({"mine.py": "def Reverse(dna): ..."}, "mine.py"),
        ({"mine.py": "def broken("}, "mine.py"),
        ({"ada.py": "x = 1"}, "ada.py"),
        ({"a.zip": zip_bytes({"b.zip": zip_bytes({"../dna.py": GOOD})})}, "a.zip/b.zip/dna.py"),
        ({"dna.py": GOOD, "data.zip": b"PK"}, "dna.py"),
    ],
)
def test_the_file_to_mark(work, files, chosen):
    found = work(files)
    assert (found.state, found.file) == (State.CHECKED, chosen)


@pytest.mark.parametrize(
    ("files", "state", "says"),
    [
        ({"first.py": GOOD, "second.py": OTHER}, "ambiguous", "first.py or second.py"),
        ({"dna.py": GOOD, "old/dna.py": OTHER}, "ambiguous", "dna.py or old/dna.py"),
        ({"dna.py": GOOD, "dna.ipynb": notebook(OTHER)}, "ambiguous", "dna.py or dna.ipynb"),
        ({"dna (1).py": GOOD, "dna (2).py": "def reverse("}, "ambiguous", "dna (2).py"),
        ({"dna (1).py": GOOD, "dna (2).ipynb": "{"}, "ambiguous", "dna (2).ipynb"),
        ({"dna.py": STUB, "dna_solution.py": GOOD}, "ambiguous", "reference solution"),
        ({"dna.py": ""}, "empty", "holds no code"),
        ({"dna.py": '"""Soon."""\n# really\n'}, "empty", "holds no code"),
        ({"dna.py": STUB.replace("\n", "\r\n") + "# Ada", "tools.py": "x = 1"}, "empty", "stub"),
        ({"dna.py": STUB, "dna.ipynb": notebook("check('dna')")}, "empty", "stub"),
        ({"dna.ipynb": notebook("!ls", "")}, "empty", "holds no code"),
        ({"": ""}, "missing", "no files"),
        ({"essay.txt": "I ran out of time"}, "missing", "essay.txt"),
        ({"test_dna.py": GOOD, "conftest.py": GOOD}, "missing", "test_dna.py"),
        ({"helpers.py": "def tidy(text): ..."}, "missing", "helpers.py"),
        ({"essay.txt": "", "package/__init__.py": ""}, "missing", "essay.txt"),
        ({"dna.py": "%PDF-1.7"}, "unreadable", "PDF"),
        ({"dna.py": zip_bytes({"word/document.xml": ""})}, "unreadable", "Word"),
        ({"dna.py": STUB, "mine.ipynb": notebook(GOOD)[:-9]}, "unreadable", "mine.ipynb is damaged"),
        ({"work.zip": b"PK"}, "unreadable", "work.zip is damaged"),
        ({"work.zip": LOCKED}, "unreadable", "password"),
        ({"work.rar": b"Rar!"}, "unreadable", "not a zip"),
    ],
)
def test_nothing_to_run(work, files, state, says):
    found = work(files)
    assert found.state == state
    assert says in found.notes[0]


def test_a_python_file_is_passed_on_byte_for_byte_and_quietly(work):
    code = b"# coding: latin-1\r\nx = '\xf8\\d'\r\n"
    with warnings.catch_warnings(record=True, action="always") as caught:
        found = work({"dna.py": code})
    assert (found.code, found.sha256) == (code, hashlib.sha256(code).hexdigest())
    assert (found.cells, found.notes, caught) == ((), [], [])


def test_what_was_passed_over_is_noted(work):
    assert work({"dna.py": OTHER, "final.py": GOOD}).notes == ["Did not mark final.py."]


@pytest.mark.parametrize(
    ("files", "chosen"),
    [
        ({"ada_dna.py": GOOD, "ada_dna_extra.py": OTHER, "ada_orf.py": OTHER}, "ada_dna.py"),
        ({"dna/main.py": GOOD, "orf/main.py": OTHER}, "dna/main.py"),
        ({"dna/dna.py": GOOD, "orf/dna.py": OTHER}, "dna/dna.py"),
        ({"everything.py": GOOD}, "everything.py"),
        ({"orf.py": GOOD}, ""),
        ({"ada.py": "def find_orfs(dna): ..."}, ""),
    ],
)
def test_several_projects(work, files, chosen):
    assert work(files, replace(DNA, others=frozenset({"orf", "dna_extra"}))).file == chosen


def test_the_teachers_own_module_is_no_candidate(work):
    found = work({"mine.py": GOOD, "tools.py": COUNT}, replace(DNA, given=frozenset({"tools.py", "dna.py"})))
    assert (found.file, found.extras) == ("mine.py", {})


def test_the_teachers_notebook_may_have_been_filled_in(work):
    wanted = replace(DNA, given=frozenset({"week3.ipynb"}))
    assert work({"week3.ipynb": notebook(GOOD)}, wanted).state is State.CHECKED


def test_extras(work):
    kept = ["helpers.py", "my_solution.py", "package/__init__.py", "data/reads.txt", "test_reads.txt"]
    left = """
        conftest.py Conftest.PY conftest/__init__.py package/conftest.py test_dna.py pytest.ini
        .pytest.ini pytest.toml pyproject.toml tox.ini setup.cfg a.pyc a.pth sitecustomize.py
        dna_solution.py __init__.py dna/__init__.py sample.txt SAMPLE.txt/a x.dist-info/entry_points.txt
        aux.txt a:b.txt a. helpers.py/a
    """
    files = dict.fromkeys([f"w/{name}" for name in [*kept, *left.split()]], "x = 1")
    found = work({**files, "w/dna.py": GOOD, "elsewhere.txt": ""})
    assert found.extras == dict.fromkeys(kept, b"x = 1")


def test_only_what_the_code_names_joins_the_teachers_folder(work):
    files = {"dna.py": GOOD + "open('data/table.txt')", "data/table.txt": "", "data/try.txt": ""}
    assert list(work(files, replace(DNA, given=frozenset({"data/a.txt"}))).extras) == ["data/table.txt"]


def test_a_file_named_like_pythons_own_module_comes_only_if_it_is_used(work):
    files = {"dna.py": "import queue\n" + GOOD, "queue.py": "x = 1", "statistics.py": "x = 1"}
    assert list(work(files).extras) == ["queue.py"]


def test_a_notebook_that_writes_its_files(work):
    cells = ["%%writefile dna.py\n" + OTHER, "%%writefile dna.py\n" + GOOD, "%%writefile -a dna.py\n" + COUNT]
    cells += ["%%writefile reads.txt\nATG", "%%writefile ../out.py\nx = 1", "from dna import *"]
    found = work({"dna.py": STUB, "week3.ipynb": notebook(*cells)})
    assert (found.file, found.code, found.cells) == ("week3.ipynb", (GOOD + COUNT).encode(), ())
    assert found.extras == {"reads.txt": b"ATG\n"}


def test_zips_that_would_never_end(work, monkeypatch):
    monkeypatch.setattr(listing, "HAND_IN_BYTES", 100_000)
    deep = zip_bytes({"dna.py": GOOD})
    for _ in range(listing.ZIP_DEPTH):
        deep = zip_bytes({"again.zip": deep})
    bomb = zip_bytes({"dna.py": GOOD + "#" * 200_000})
    part = zip_bytes({"zeros": bytes(60_000)})
    for files in [
        {"a.zip": deep},
        {"a.zip": bomb},
        {"a.zip": with_directory_field(bomb, 24, (9).to_bytes(4, "little"))},
        {"a.zip": part, "b.zip": part},
        {"a.zip": zip_bytes(dict.fromkeys(map(str, range(200)), ""))},
        {"dna.py": GOOD, "film.mp4": bytes(200_000)},
    ]:
        assert work(files).state is State.UNREADABLE


@pytest.mark.parametrize("seed", range(10))
def test_extras_can_always_be_written_inside_a_folder(tmp_path, work, seed):
    chance = random.Random(seed)
    pieces = ["..", ".", "", "/", "/", "\\", "a", "A", "b.txt", "C:", "nul", " ", "ø", "\n", "*", "x" * 99]
    pieces += ["conftest.py", "sample.txt", "dna.py"]
    names = ["".join(chance.choices(pieces, k=chance.randint(1, 5))) for _ in range(300)]
    cells = [f"%%writefile {name}\n" for name in names[:100]]
    inner = {**dict.fromkeys(filter(None, names[100:]), ""), "mine.ipynb": notebook(GOOD, *cells)}
    extras = work({"work.zip": zip_bytes(inner)}).extras
    assert extras
    for name in extras:
        path = PureWindowsPath(name)
        assert path.parts == tuple(name.split("/")) and not path.anchor
        assert not {"..", "nul", "conftest.py"} & set(path.parts)
        assert name.isprintable() and not set(name) & set("*:") and name == name.rstrip(". ")
    assert len({name.lower() for name in extras}) == len(extras)
    scratch = folder(tmp_path / "scratch", {"dna.py": GOOD, "sample.txt": "ATG", **extras})
    assert sum(path.is_file() for path in scratch.rglob("*")) == len(extras) + 2
