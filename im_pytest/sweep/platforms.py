"""The names that Canvas, Moodle and Brightspace give to what a student uploads."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from im_pytest.sweep import naming
from im_pytest.sweep.files import File


class Upload(NamedTuple):
    """What the name of one file or folder at the top of a download says."""

    name: str
    id: str = ""
    file: str = ""  # the student's own name for it
    attempt: str = ""  # as the platform writes it
    time: tuple[int, ...] | None = ()  # puts attempts in order; None if the date could not be read
    number: int = 0  # Canvas counts its uploads
    late: bool = False


Platform = Callable[[str], Upload | None]

_CANVAS = re.compile(
    r"(?:(?P<late_anon>LATE_)?anon_(?P<anon>[^_]+)|(?P<name>.*?)(?P<late>_LATE|_late)?_(?P<id>\d+))"
    r"_(?:(?P<number>\d{1,20})_(?P<file>.+)|(?P<entry>(?:text|link)\.html))"
)
_MOODLE = re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_[a-z]+_?(?P<file>.*)")
_BRIGHTSPACE = re.compile(
    r"(?P<id>\d+)-\d+ - (?P<name>.+?) - (?P<date>(?:(?! - ).)*\d{4}.*?)(?: ?- (?P<file>.+))?"
)
_DATE = re.compile(
    r"(?:(?P<day_first>\d\d?) )?(?P<month>[a-z]{3})[a-z]*\.?(?: (?P<day>\d\d?))?,? (?P<year>\d{4}),?"
    r" (?P<hour>\d\d?)[:_.]?(?P<minute>\d\d)\s?(?P<half>am|pm)?"
)
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]


def canvas(entry: str) -> Upload | None:
    if not (match := _CANVAS.fullmatch(entry)):
        return None
    late = bool(match["late"] or match["late_anon"])
    return Upload(
        name=match["name"] or "anon",  # also if Canvas could spell none of its letters
        id=match["id"] or match["anon"],
        file=match["file"] or match["entry"],
        attempt="after the deadline" if late else "",
        time=(late,),
        number=int(match["number"] or 0),
        late=late,
    )


def moodle(entry: str) -> Upload | None:
    match = _MOODLE.fullmatch(entry)
    return Upload(match["name"], match["id"], match["file"]) if match else None


def brightspace(entry: str) -> Upload | None:
    if not (match := _BRIGHTSPACE.fullmatch(entry)):
        return None
    return Upload(match["name"], match["id"], match["file"] or "", match["date"], _time(match["date"]))


def _time(date: str) -> tuple[int, ...] | None:
    match = _DATE.fullmatch(date.lower().strip())
    if not match or match["month"] not in _MONTHS or not (day := match["day"] or match["day_first"]):
        return None
    hour = int(match["hour"])
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"] == "pm")
    return int(match["year"]), _MONTHS.index(match["month"]), int(day), hour, int(match["minute"])


def recognise(files: Sequence[str], folders: Sequence[str]) -> Platform | None:
    """The platform that wrote these names."""
    for platform in (moodle, brightspace):
        if any(map(platform, [*files, *folders])):
            return platform
    # Anyone might call a file ada_2025_03_dna.py, so one such name among others proves nothing.
    uploads = sum(1 for name in files if canvas(name))
    others = sum(1 for name in [*filter(naming.is_code, files), *folders] if not canvas(name))
    return canvas if uploads and uploads >= others else None


def latest(uploads: Sequence[tuple[Upload, File]], projects: Sequence[str]) -> tuple[list[File], list[str]]:
    """The files of one student's last attempt, and notes on that."""
    notes = []
    attempts = {upload.attempt: upload.time for upload, _ in uploads}
    if len(attempts) > 1:
        if None in attempts.values():
            files = [file.called(f"{upload.attempt}/{file.name}") for upload, file in uploads]
            return files, [f"There are {len(attempts)} attempts, and their dates do not show the latest."]
        last = max(attempts, key=lambda attempt: attempts[attempt] or ())
        uploads = [(upload, file) for upload, file in uploads if upload.time == attempts[last]]
        notes.append(f"Of {len(attempts)} attempts, the latest was taken ({last}).")
    if any(upload.late for upload, _ in uploads):
        notes.append("Handed in LATE.")
    if len(uploads) > 1 and any(upload.number for upload, _ in uploads):
        uploads = _newest_uploads(uploads, projects, notes)
    return [file for _, file in uploads], notes


def _newest_uploads(
    uploads: Sequence[tuple[Upload, File]], projects: Sequence[str], notes: list[str]
) -> list[tuple[Upload, File]]:
    """Canvas does not show where an attempt begins, only that dna-1.py was uploaded after dna.py."""
    names = {upload.file for upload, _ in uploads}
    versions: dict[str, set[Upload]] = {}
    for upload, _ in uploads:
        first = naming.original(upload.file)
        is_copy = first in names or naming.stem(first) in projects  # part-1.py and part-2.py are two files
        versions.setdefault(first if is_copy else upload.file, set()).add(upload)
    kept = set()
    for name, same in sorted(versions.items()):
        kept.add(newest := max(same, key=lambda upload: (upload.number, upload.file)))
        if len(same) > 1:
            notes.append(f"Of {len(same)} attempts at {name}, the latest was taken ({newest.file}).")
    return [(upload, file) for upload, file in uploads if upload in kept]
