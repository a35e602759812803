"""A sweep's report as a folder of static pages, which is replaced whole or not at all."""

from __future__ import annotations

import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from im_pytest.projects import REPORT_MARK
from im_pytest.render.html import render
from im_pytest.report import FORMAT, Failure, Report

# File managers leave these in any folder that someone looks at.
CLUTTER = {".DS_Store", "Thumbs.db", "desktop.ini"}


class OutputRefused(ValueError):
    """The report cannot go there, or putting it there would destroy something."""


def claim(out: Path) -> None:
    """Raise `OutputRefused` unless `out` is new, empty, or an earlier report and nothing more."""
    try:
        objection = _objection(Path(os.path.realpath(out)))
    except OSError as error:
        objection = f"it cannot be read ({error.strerror})"
    if objection:
        raise _refusal(out, objection)


@contextmanager
def replacing(out: Path) -> Iterator[Path]:
    """Yield a fresh folder to write in, which takes the place of `out` if the block ends well."""
    claim(out)
    target = Path(os.path.realpath(out))  # a link stays, and the folder it leads to is replaced
    # Not mkdtemp: its folder is private, and a web server could not read the report.
    staging = target.with_name(f".im-pytest-{os.urandom(6).hex()}")
    try:
        try:
            staging.mkdir(parents=True)
        except OSError as error:
            raise _refusal(out, f"no folder can be made there ({error.strerror})") from error
        _mark(staging)
        yield staging
        _mark(staging)
        claim(out)  # a sweep takes time, and someone may have saved a file there meanwhile
        _swap(staging, target)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def write_solutions(folder: Path, reports: dict[str, Report], left_out: list[str]) -> None:
    """Write index.html, a page for each solution, and results.json. `left_out` are test files not run."""
    reports = {name: without_source(report) for name, report in reports.items()}
    pages = page_names(reports, prefix="solution")
    for name, report in reports.items():
        write(folder / pages[name], render("solution.html", name=name, report=report))
    write(folder / "index.html", render("solutions.html", reports=reports, pages=pages, left_out=left_out))
    projects = [{"name": name, **report.to_dict()} for name, report in reports.items()]
    results = {"format": FORMAT, "projects": projects, "not_run": left_out}
    write(folder / "results.json", json.dumps(results, indent=1))


def page_names(names: Iterable[str], prefix: str) -> dict[str, str]:
    """A file name for each name, safe in a link and distinct on disks that ignore case."""
    pages: dict[str, str] = {}
    taken: set[str] = set()
    for name in names:
        # The prefix keeps clear of index.html and of the names Windows reserves, such as con.
        stem = "-".join([prefix, *re.findall(r"[a-z0-9_]+", name.lower())])[:80]
        page, number = f"{stem}.html", 1
        while page in taken:
            number += 1
            page = f"{stem}-{number}.html"
        taken.add(page)
        pages[name] = page
    return pages


def without_source(report: Report) -> Report:
    """A copy that does not give the solution away. pytest's raw output quotes code, so it goes too."""

    def bare(failure: Failure | None) -> Failure | None:
        return replace(failure, source=None, variables={}) if failure else None

    tests = [replace(test, failure=bare(test.failure)) for test in report.tests]
    return replace(report, tests=tests, problem=bare(report.problem), raw="")


def _refusal(out: Path, objection: str) -> OutputRefused:
    return OutputRefused(f"The report cannot go in {out}: {objection}. Name another folder with --out.")


def _objection(folder: Path) -> str:
    if not folder.exists():
        nearest = next((parent for parent in folder.parents if parent.exists()), None)
        return f"{nearest} is a file, not a folder" if nearest and not nearest.is_dir() else ""
    if not folder.is_dir():
        return "that is a file, not a folder"
    here = Path.cwd()
    if any(folder.samefile(place) for place in (here, *here.parents)):
        return "the report replaces its folder whole, and you are working in that folder"
    if not (folder / REPORT_MARK).is_file():
        empty = all(path.name in CLUTTER for path in folder.iterdir())
        return "" if empty else "that folder is not empty, and pytest-check did not make it"
    files, sheets = _marked(folder)
    if added := sorted(_files(folder) - files):
        names = ", ".join(added[:3]) + (f" and {len(added) - 3:,} more" if len(added) > 3 else "")
        return f"replacing the report there would delete {names}, which pytest-check did not write"
    if edited := [name for name, digest in _sheets(folder).items() if sheets.get(name) != digest]:
        return f"replacing the report there would undo your changes to {edited[0]}"
    return ""


def _sheets(folder: Path) -> dict[str, str]:
    """The files in which a teacher fills in the blanks, each with a hash of what it holds."""
    sheets = (path for path in folder.iterdir() if path.suffix in (".csv", ".tsv", ".txt"))
    return {path.name: sha256(path.read_bytes()).hexdigest() for path in sheets}


def _files(folder: Path) -> set[str]:
    files = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return {path.relative_to(folder).as_posix() for path in files if path.name not in CLUTTER} - {REPORT_MARK}


def _mark(folder: Path) -> None:
    write(folder / REPORT_MARK, json.dumps({"files": sorted(_files(folder)), "sheets": _sheets(folder)}))


def _marked(folder: Path) -> tuple[set[str], dict[str, str]]:
    try:
        mark = json.loads((folder / REPORT_MARK).read_bytes())
        return set(mark["files"]), dict(mark["sheets"])
    except (ValueError, KeyError, TypeError):
        return set(), {}  # a damaged mark vouches for nothing


def _swap(staging: Path, target: Path) -> None:
    # No portable call exchanges two folders, so the earlier one steps aside until the new one is in.
    earlier = staging.with_name(f"{staging.name}-earlier")
    try:
        if target.exists():
            shutil.copymode(target, staging)  # a folder that was made private stays private
            target.rename(earlier)
        staging.rename(target)
    finally:
        if not staging.exists():
            shutil.rmtree(earlier, ignore_errors=True)
        elif earlier.exists():
            earlier.rename(target)


def write(path: Path, text: str) -> None:
    path.write_text(text + "\n", encoding="utf-8", newline="\n")
