import json
import os
import re
from pathlib import Path

import pytest

from im_pytest.projects import REPORT_MARK
from im_pytest.render.site import OutputRefused, claim, replacing, write_solutions
from im_pytest.report import Excerpt, Failure, Report, Result, Status

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links and permission bits")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "report"


def publish(out, page="old.html"):
    with replacing(out) as folder:
        (folder / "pages").mkdir()
        (folder / "pages" / page).write_text("page")


def pages(out):
    return os.listdir(out / "pages")


def passing(project):
    return Report(project, tests=[Result("test_a.py::test_a", "a", Status.PASSED)], finished=True)


def test_a_report_is_replaced_whole(out):
    publish(out)
    (out / ".DS_Store").touch()
    with replacing(out) as folder:
        assert folder.name.startswith(".") and (folder / REPORT_MARK).exists()
        assert pages(out) == ["old.html"]
        (folder / "index.html").touch()
    assert sorted(os.listdir(out)) == [REPORT_MARK, "index.html"]
    assert os.listdir(out.parent) == ["report"]


def test_an_empty_folder_or_a_new_path_will_do(out):
    out.mkdir()
    for place in (out, out.parent / "a" / "b" / "c"):
        publish(place)
        assert pages(place) == ["old.html"]


def test_a_file_is_refused(out):
    out.write_text("mine")
    for place in (out, out / "below" / "that"):
        with pytest.raises(OutputRefused, match="is a file"):
            claim(place)


def test_someone_elses_folder_is_refused(out):
    out.mkdir()
    (out / "index.html").write_text("mine")
    with pytest.raises(OutputRefused, match="did not make"):
        publish(out)
    assert os.listdir(out) == ["index.html"]


def test_a_file_added_to_a_report_is_not_lost(out):
    publish(out)
    (out / "pages" / "notes.txt").touch()
    with pytest.raises(OutputRefused, match="pages/notes.txt"):
        claim(out)


def test_marks_typed_into_a_report_are_not_lost(out):
    with replacing(out) as folder:
        (folder / "grades.csv").write_text("Ada,")
    claim(out)
    (out / "grades.csv").write_text("Ada,7")
    with pytest.raises(OutputRefused, match="your changes to grades.csv"):
        claim(out)


def test_a_file_added_during_the_sweep_is_not_lost(out):
    publish(out)
    with pytest.raises(OutputRefused, match="notes.txt"), replacing(out):
        (out / "notes.txt").touch()
    assert (out / "notes.txt").exists()
    assert os.listdir(out.parent) == ["report"]


@pytest.mark.parametrize("mark", ["", "[]", "{}"])
def test_a_damaged_mark_is_no_licence_to_delete(out, mark):
    publish(out)
    (out / REPORT_MARK).write_text(mark)
    with pytest.raises(OutputRefused):
        claim(out)


@pytest.mark.parametrize("inside", [".", "pages"])
def test_the_working_folder_is_refused(out, monkeypatch, inside):
    publish(out)
    monkeypatch.chdir(out / inside)
    with pytest.raises(OutputRefused, match="working in"):
        claim(out)


def test_an_interrupted_sweep_keeps_the_earlier_report(out):
    publish(out)
    with pytest.raises(KeyboardInterrupt), replacing(out) as folder:
        (folder / "half.html").touch()
        raise KeyboardInterrupt
    assert pages(out) == ["old.html"]
    assert os.listdir(out.parent) == ["report"]


@pytest.mark.parametrize(("renames", "kept"), [(1, "old.html"), (2, "new.html")])
def test_an_interrupted_swap_leaves_one_whole_report(out, monkeypatch, renames, kept):
    publish(out)
    rename, done = Path.rename, []

    def interrupted(source, target):
        done.append(rename(source, target))
        if len(done) == renames:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        publish(out, "new.html")
    assert pages(out) == [kept]
    assert os.listdir(out.parent) == ["report"]


@posix_only
def test_a_link_stays_a_link(out, tmp_path):
    (tmp_path / "www").mkdir()
    out.symlink_to(tmp_path / "www")
    publish(out)
    publish(out, "new.html")
    assert out.is_symlink()
    assert pages(tmp_path / "www") == ["new.html"]


@posix_only
def test_permissions_are_ordinary_until_someone_changes_them(out, tmp_path):
    (tmp_path / "ordinary").mkdir()
    publish(out)
    assert out.stat().st_mode == (tmp_path / "ordinary").stat().st_mode
    out.chmod(0o700)
    publish(out)
    assert out.stat().st_mode & 0o777 == 0o700


def test_every_solution_gets_its_own_page_whatever_its_name(tmp_path):
    names = ["index", "dna", "DNA", "dna-2", "a/dna", "../up", "con", "æ", "ø", "<b>#?", "\udc80", "x" * 300]
    write_solutions(tmp_path, {name: passing(f"project{n}.") for n, name in enumerate(names)}, [])
    index = (tmp_path / "index.html").read_text("utf-8")
    links = re.findall(r'href="([^"]*)"', index)
    assert "All 12 solutions pass." in index and "<b>" not in index
    assert len({link.lower() for link in links}) == len(names)
    assert sorted(os.listdir(tmp_path)) == sorted([*links, "index.html", "results.json"])
    for n, link in enumerate(links):
        assert f"project{n}." in (tmp_path / link).read_text("utf-8")


def test_the_index_and_the_results_tell_what_happened_without_the_source(tmp_path):
    failure = Failure("It stops.", line=3, source=Excerpt("SECRET"), variables={"x": "SECRET"})
    reports = {
        "good": passing("good"),
        "bad": Report("bad", tests=[Result("t::a", "a", Status.ERROR, failure)], raw="SECRET"),
        "unreadable": Report("unreadable", problem=failure),
        "empty": Report("empty", finished=True),
    }
    write_solutions(tmp_path, reports, ["test_other.py"])

    index = (tmp_path / "index.html").read_text("utf-8")
    assert re.findall(r'class="status \w+">. ([^<]*)', index) == [
        "Passes",
        "Fails",
        "Cannot run",
        "Not checked",
    ]
    assert "3 of 4 solutions did not pass" in index and "test_other.py" in index
    results = json.loads((tmp_path / "results.json").read_text("utf-8"))
    assert (results["format"], results["not_run"]) == (1, ["test_other.py"])
    assert {p["name"]: p["ok"] for p in results["projects"]} == {name: name == "good" for name in reports}
    assert not any(b"SECRET" in path.read_bytes() for path in tmp_path.iterdir())
    assert failure.source and failure.variables
