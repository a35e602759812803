import os
import random
import unicodedata
import zipfile
from concurrent.futures import ThreadPoolExecutor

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
from harness import posix_only

from im_pytest.marks import State, Student
from im_pytest.options import WrongCall
from im_pytest.sweep import download as downloads
from im_pytest.sweep.choosing import choose
from im_pytest.sweep.download import open_download

either_form = pytest.mark.parametrize("pack", [folder, zipped])


def listing(path):
    with open_download(path, ["dna", "orf"]) as download:
        files = {each.student.label: [file.name for file in each.files] for each in download.bundles}
        assert list(files) == sorted(files)
        return files, download.unmatched


def named(names):
    return {name: "" if name.endswith("/") else GOOD for name in names}


LAYOUTS = {
    "folders": (
        [
            "ada/dna.py",
            "=1+1/x/dna.py",
            "bo/",
            "cy/.DS_Store",
            "d/dna.py",
            "notes.txt",
            "dna.py",
            "test_dna.py",
        ],
        {"=1+1": ["x/dna.py"], "ada": ["dna.py"], "bo": [], "cy": [], "d": ["dna.py"]},
        ["dna.py", "notes.txt", "test_dna.py"],
    ),
    "files": (
        ["ada_dna.py", "ada_orf.py", "ada.pdf", "DNA - Bo.ipynb", "edna.py", "7_dna.zip", "rubric.pdf"],
        {
            "7": ["7_dna.zip"],
            "Bo": ["DNA - Bo.ipynb"],
            "ada": ["ada.pdf", "ada_dna.py", "ada_orf.py"],
            "edna": ["edna.py"],
        },
        ["rubric.pdf"],
    ),
    "projects first": (
        ["dna/ada.py", "orf/ada.py", "orf/bo/orf.py", "orf/cy/orf.py"],
        {"ada": ["dna/ada.py", "orf/ada.py"], "bo": ["orf/orf.py"], "cy": ["orf/orf.py"]},
        [],
    ),
    "a download per project": (
        ["dna/ada_1_71_main.py", "dna/bo_2_72_dna.py", "orf/ada_1_73_main.py", "orf/bo_LATE_2_74_orf.py"],
        {"ada": ["dna/main.py", "orf/main.py"], "bo": ["dna/dna.py", "orf/orf.py"]},
        [],
    ),
    "a download per section": (
        ["A/ada_1_71_dna.py", "A/bo_2_72_dna.py", "B/cy_3_73_dna.py"],
        {"ada": ["dna.py"], "bo": ["dna.py"], "cy": ["dna.py"]},
        [],
    ),
    "not sections": (
        ["ada/dna_2025_03_a.py", "ada/orf_2025_03_a.py", "bo/dna_2025_03_a.py"],
        {"ada": ["dna_2025_03_a.py", "orf_2025_03_a.py"], "bo": ["dna_2025_03_a.py"]},
        [],
    ),
    "a file sent twice": (
        ["ada_dna.py", "ada_dna (1).py", "bo.py", "bo (2).py"],
        {"ada": ["ada_dna (1).py", "ada_dna.py"], "bo": ["bo.py"], "bo (2)": ["bo (2).py"]},
        [],
    ),
    "canvas": (
        ["ada_1_71_dna.py", "ada_1_72_1_2_x.txt", "bo_LATE_2_73_dna.py", "bo_3_text.html", "stray.py"],
        {"ada": ["1_2_x.txt", "dna.py"], "bo (2)": ["dna.py"], "bo (3)": ["text.html"]},
        ["stray.py"],
    ),
    "anonymous canvas": (
        ["anon_x7Yq_71_dna.py", "LATE_anon_12_72_dna.py", "_LATE_13_73_dna.py"],
        {"anon (12)": ["dna.py"], "anon (13)": ["dna.py"], "anon (x7Yq)": ["dna.py"]},
        [],
    ),
    "not canvas": (
        ["ada_2025_03_dna.py", "bo.py", "cy.py"],
        {"ada_2025_03": ["ada_2025_03_dna.py"], "bo": ["bo.py"], "cy": ["cy.py"]},
        [],
    ),
    "moodle": (
        [
            "Søren_1_assignsubmission_file/dna.py",
            "Søren_1_assignsubmission_onlinetext/onlinetext.html",
            "Søren_2_assignsubmission_file_/a/dna.py",
            "Bo_3_assignsubmission_file_my_dna.py",
            "Cy_4_assignsubmission_file/",
            "added/dna.py",
            "feedback/all.txt",
        ],
        {
            "Bo": ["my_dna.py"],
            "Cy": [],
            "Søren (1)": ["dna.py", "onlinetext.html"],
            "Søren (2)": ["a/dna.py"],
            "added": ["dna.py"],
        },
        ["feedback/all.txt"],
    ),
    "brightspace": (
        [
            "1-9 - Ada Byron-King - Mar 29, 2018 1205 PM - dna - Copy.py",
            "2-9 - Bo - Mar 29, 2018 905 AM/dna.py",
            "index.html",
        ],
        {"Ada Byron-King": ["dna - Copy.py"], "Bo": ["dna.py"]},
        [],
    ),
}


@either_form
@pytest.mark.parametrize("wrapper", ["", "Autumn 25/", "a/b/"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(tmp_path, pack, wrapper, layout):
    names, students, unmatched = LAYOUTS[layout]
    path = pack(tmp_path / "in", named([wrapper + name for name in names] + ["__MACOSX/._x"]))
    assert listing(path) == (students, [wrapper + name for name in unmatched])


@either_form
@pytest.mark.parametrize(
    "names",
    [
        ["dna.py", "helpers.py", "more.py"],
        ["week 3/DNA (1).py"],
        ["dna/main.py", "orf/main.py"],
        ["dna.py", "old/dna.py", "older/dna.py"],
        ["main.py", "data/a.txt"],
        ["work.zip"],
        ["essay.txt"],
    ],
)
def test_a_class_of_one_is_no_wrapper(tmp_path, pack, names):
    path = pack(tmp_path / "in", named(f"ada/{name}" for name in names))
    assert listing(path) == ({"ada": sorted(names)}, [])


@either_form
@pytest.mark.parametrize("wrapper", ["in", "submissions", "dna"])
def test_a_class_of_one_in_a_wrapper(tmp_path, pack, wrapper):
    assert listing(pack(tmp_path / "in", {f"{wrapper}/ada/dna.py": GOOD}))[0] == {"ada": ["dna.py"]}


@either_form
def test_litter(tmp_path, pack):
    litter = [
        "._dna.py",
        ".git/HEAD",
        ".ipynb_checkpoints/dna-checkpoint.py",
        "Thumbs.db",
        "dna.py~",
        "~$a.doc",
    ]
    litter += ["__pycache__/dna.pyc", "env/pyvenv.cfg", "env/bin/activate_this.py", "pyvenv.cfg", "Lib/os.py"]
    path = pack(tmp_path / "in", named(f"ada/{name}" for name in [*litter, "dna.py", "data/lib/a.txt"]))
    assert listing(path) == ({"ada": ["data/lib/a.txt", "dna.py"]}, [])


def test_a_folder_around_a_platforms_zip(tmp_path):
    files = {"submissions.zip": zip_bytes(named(["ada_1_71_dna.py", "bo_2_72_dna.py"]))}
    assert listing(folder(tmp_path / "in", files)) == ({"ada": ["dna.py"], "bo": ["dna.py"]}, [])


def test_the_latest_attempt_is_taken_whole(tmp_path):
    files = {
        "1-9 - Ada - Dec 31, 2024 1159 PM/dna.py": OTHER,
        "1-9 - Ada - Jan 2, 2025 1205 AM/helpers.py": "",
        "1-9 - Ada - Jan 2, 2025 905 AM/dna.py": GOOD,
        "2-9 - Bo - 2 maj 2025 1405 - dna.py": GOOD,
        "2-9 - Bo - 3 maj 2025 1405 - dna.py": OTHER,
    }
    ada, bo = works(zipped(tmp_path / "in", files)).values()
    assert (ada.code, ada.extras) == (GOOD.encode(), {})
    assert ada.notes == ["Of 3 attempts, the latest was taken (Jan 2, 2025 905 AM)."]
    assert bo.state is State.AMBIGUOUS


def test_canvas_attempts(tmp_path):
    files = {
        "ada_1_99_dna.py": OTHER,
        "ada_1_100_dna-1.py": "import helpers\n" + GOOD,
        "ada_1_101_helpers-1.py": "x = 1",
        "bo_2_70_dna.py": OTHER,
        "bo_2_71_helpers.py": "",
        "bo_LATE_2_72_dna-1.py": GOOD,
        "cy_3_73_part-1.py": GOOD,
        "cy_3_74_part-2.py": OTHER,
    }
    ada, bo, cy = works(zipped(tmp_path / "in", files)).values()
    assert (ada.file, ada.extras["helpers.py"]) == ("dna-1.py", b"x = 1")
    assert "Of 2 attempts at dna.py, the latest was taken (dna-1.py)." in ada.notes
    assert (bo.code, bo.extras) == (GOOD.encode(), {})
    assert "Handed in LATE." in bo.notes
    assert cy.state is State.AMBIGUOUS


def test_names_as_other_systems_zip_them(tmp_path):
    data = zip_bytes(
        {"S##ren/dna.py": GOOD, unicodedata.normalize("NFD", "Åse\\dna.py"): GOOD, "./bo/dna.py": ""}
    )
    path = zipped(tmp_path / "in", data.replace(b"S##ren", "Søren".encode()))
    assert listing(path) == (dict.fromkeys(["Søren", "bo", "Åse"], ["dna.py"]), [])


def test_a_name_that_leaves_its_folder_is_nobodys(tmp_path):
    strays = ["../cy.py", "/di/dna.py", "C:/ed/dna.py", "bo/../ada/dna.py"]
    assert listing(zipped(tmp_path / "in", named(["ada/dna.py", *strays]))) == ({"ada": ["dna.py"]}, strays)
    assert os.listdir(tmp_path) == ["in.zip"]


@posix_only
def test_links_and_pipes_are_not_read(tmp_path):
    path = folder(tmp_path / "in", {"ada/dna.py": GOOD, "bo/": "", "cy/": "", "di/dna.py": OTHER})
    (path / "bo/dna.py").symlink_to(path / "ada/dna.py")
    os.mkfifo(path / "cy/dna.py")
    (path / "di/borrowed").symlink_to(path / "ada")
    (path / "ed").symlink_to(path / "ada")
    _, bo, cy, di = works(path).values()
    assert (bo.state, cy.state, di.state, di.extras) == (
        State.UNREADABLE,
        State.UNREADABLE,
        State.CHECKED,
        {},
    )
    assert listing(path)[1] == ["ed"]


def test_a_file_that_grew_since_the_listing_is_not_read(tmp_path):
    path = folder(tmp_path / "in", {"ada/dna.py": GOOD})
    with open_download(path, ["dna"]) as download:
        (path / "ada/dna.py").write_text(GOOD * 9)
        assert choose(download.bundles[0], DNA).state is State.UNREADABLE


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (None, "There is no"),
        (b"<html>Please log in", "not a folder or a complete zip"),
        (zip_bytes({"ada/dna.py": GOOD})[:-30], "not a folder or a complete zip"),
        (zip_bytes({}), "no hand-ins"),
        (zip_bytes({"dna.py": GOOD}), "no hand-ins .* only dna.py"),
        (with_directory_field(zip_bytes({"ada/dna.py": GOOD}), 8, b"\x01"), "password"),
        (zip_bytes({"ada/dna.py": GOOD}, zipfile.ZIP_BZIP2), "Unpack it"),
    ],
    ids=["absent", "a web page", "cut short", "empty", "no student", "encrypted", "bzip2"],
)
def test_a_download_that_cannot_be_used(tmp_path, content, says):
    with pytest.raises(WrongCall, match=says):
        listing(zipped(tmp_path / "in", content) if content else tmp_path / "in")


@either_form
@pytest.mark.parametrize("limit", ["DOWNLOAD_FILES", "DOWNLOAD_BYTES"])
def test_a_download_past_a_limit(tmp_path, monkeypatch, pack, limit):
    monkeypatch.setattr(downloads, limit, 2)
    with pytest.raises(WrongCall, match="holds more than"):
        listing(pack(tmp_path / "in", named(["a.py", "b.py", "c.py"])))


def test_threads_share_a_zip(tmp_path):
    path = zipped(tmp_path / "in", {f"s{n:03}_{n}_1_dna.py": f"{GOOD}n = {n}" for n in range(200)})
    with open_download(path, ["dna"]) as download, ThreadPoolExecutor(8) as pool:
        assert download.bundles[7].student == Student("s007", "s007", "7")
        found = list(pool.map(lambda bundle: choose(bundle, DNA).code, download.bundles))
    assert found == [f"{GOOD}n = {n}".encode() for n in range(200)]


@pytest.mark.parametrize("seed", range(5))
def test_the_same_class_in_every_layout(tmp_path, seed):
    chance = random.Random(seed)
    names = ["dna.py", "DNA (1).py", "main.py", "helpers.py", "test_dna.py", "work.ipynb", "reads.txt"]
    texts = [GOOD, OTHER, STUB, "", "def reverse(", "import helpers\n" + GOOD, notebook(GOOD), "%PDF-1.4"]
    students = {
        student: {name: chance.choice(texts) for name in chance.sample(names, chance.randint(1, 4))}
        for student in ["ada", "bo", "søren", "o'neil", "van dyke", "li-na"]
    }
    layouts = [
        "{name}/{file}",
        "{name}_{id}_7_{file}",
        "{name}_{id}_assignsubmission_file/{file}",
        "{name}_{id}_assignsubmission_file_{file}",
        "{id}-9 - {name} - Mar 29, 2018 1205 PM - {file}",
        "{id}-9 - {name} - Mar 29, 2018 1205 PM/{file}",
    ]
    results = []
    for number, layout in enumerate(layouts):
        wrapper = chance.choice(["", "week 3/"])
        files = {
            wrapper + layout.format(name=name, id=id, file=file): text
            for id, (name, own) in enumerate(students.items())
            for file, text in own.items()
        }
        results += [works(pack(tmp_path / f"in{number}", files)) for pack in (folder, zipped)]
    assert set(results[0]) == set(students)
    assert all(result == results[0] for result in results)
