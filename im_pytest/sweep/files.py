"""The files of a folder or a zip, listed without litter and read on demand. Nothing is unpacked to disk."""

import io
import os
import re
import stat
import threading
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from im_pytest.run.scratch import is_folder

HAND_IN_BYTES = 50 * 2**20
DOWNLOAD_BYTES = 5 * 2**30
DOWNLOAD_FILES = 200_000
ZIP_DEPTH = 3

ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError, OverflowError)
_TOO_LARGE = f"takes the hand-in past {HAND_IN_BYTES >> 20} MB unpacked"
_LINK = "is a link or a device, not a file"
_OTHER_ARCHIVES = (".7z", ".rar", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
_LITTER = re.compile(
    r"\.(?!\.$).*|~\$.*|.*(~|\.pyc|zone\.identifier)|thumbs\.db|desktop\.ini|icon\r"
    r"|__macosx|__pycache__|__marimo__|venv|site-packages|node_modules",
    re.IGNORECASE | re.DOTALL,
)
# Only these parts of an environment go: some students make theirs in the folder that holds their code.
_ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}
_ENVIRONMENT = _ENVIRONMENT_MARKS | {"bin", "etc", "include", "lib", "lib64", "library", "scripts", "share"}


class Unreadable(Exception):
    """The message follows the file's name in a sentence: "is damaged"."""


class Member(NamedTuple):
    archive: zipfile.ZipFile
    info: zipfile.ZipInfo
    lock: threading.Lock  # ZipFile counts its open members without one


class File(NamedTuple):
    name: str  # relative, with forward slashes; a folder's ends in one, so that an empty folder is seen
    size: int = 0
    source: str | Member = ""  # a path on disk, or a place in a zip
    problem: str = ""  # why it cannot be read, if the listing shows that

    def called(self, name: str) -> "File":
        return File(name, self.size, self.source, self.problem)

    @property
    def is_folder(self) -> bool:
        return not self.name or self.name.endswith("/")

    def read(self) -> bytes:
        """Never more than the listed size, which is what the limits were held against."""
        if self.problem:
            raise Unreadable(self.problem)
        try:
            if isinstance(self.source, str):
                with open(self.source, "rb", opener=_open_plain_file) as file:
                    data = file.read(self.size + 1)
            else:
                with self.source.lock, self.source.archive.open(self.source.info) as member:
                    data = member.read(self.size + 1)
        except PermissionError:
            raise Unreadable("may not be read") from None
        except ZIP_ERRORS:
            raise Unreadable("is damaged") from None
        if len(data) != self.size:
            raise Unreadable("does not have the size that it was listed with")
        return data


def _open_plain_file(path: str, flags: int) -> int:
    return os.open(path, flags | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0))


def in_folder(root: Path) -> Iterator[File]:
    waiting = [(str(root), "")]
    while waiting:
        path, prefix = waiting.pop()
        try:
            with os.scandir(path) as listing:
                entries = list(listing)
        except OSError:
            if not prefix:
                raise
            yield File(f"{prefix}*", problem="is in a folder that may not be read")
            continue
        environment = any(entry.name in _ENVIRONMENT_MARKS for entry in entries)
        for entry in entries:
            if _LITTER.fullmatch(entry.name) or (environment and entry.name.lower() in _ENVIRONMENT):
                continue
            name = prefix + _text(os.fsencode(entry.name), "latin-1")
            if is_folder(entry):
                waiting.append((entry.path, f"{name}/"))
                yield File(f"{name}/")
            elif entry.is_file(follow_symlinks=False):
                yield File(name, entry.stat(follow_symlinks=False).st_size, entry.path)
            else:
                yield File(name, problem=_LINK)


def in_zip(archive: zipfile.ZipFile) -> list[File]:
    """A name may still hold `..` or start at the root: see `climbs`."""
    lock = threading.Lock()
    named = [(_parts(info), info) for info in archive.infolist()]
    environments = {
        tuple(parts[: parts.index(mark)])
        for parts, _ in named
        for mark in _ENVIRONMENT_MARKS
        if mark in parts
    }
    files = []
    for parts, info in named:
        for depth, part in enumerate(parts):
            if _LITTER.fullmatch(part) or (
                environments and part.lower() in _ENVIRONMENT and tuple(parts[:depth]) in environments
            ):
                parts = [*parts[:depth], ""]  # its folder may be all that shows a student
                break
        name = "/".join(parts)
        if parts[-1]:
            files.append(File(name, info.file_size, Member(archive, info, lock), _problem(info)))
        elif name.strip("/"):
            files.append(File(name))
    return files


def climbs(name: str) -> bool:
    return bool(re.match(r"/|[A-Za-z]:/", name)) or ".." in name.split("/")


def _parts(info: zipfile.ZipInfo) -> list[str]:
    name = info.filename
    if not name.isascii():
        # macOS and Moodle write UTF-8 without the flag that says so, and zipfile then assumes cp437.
        try:
            name = _text(name.encode("utf-8" if info.flag_bits & 0x800 else "cp437"), "cp437")
        except UnicodeEncodeError:
            name = unicodedata.normalize("NFC", name)
    return [part for part in re.split(r"[/\\]+", name) if part != "."] or [""]


def _text(name: bytes, otherwise: str) -> str:
    try:
        return unicodedata.normalize("NFC", name.decode())
    except UnicodeDecodeError:
        return name.decode(otherwise)


def _problem(info: zipfile.ZipInfo) -> str:
    if stat.S_ISLNK(info.external_attr >> 16):
        return _LINK
    if info.flag_bits & 1:
        return "is protected by a password"
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "is not packed as an ordinary zip"  # zipfile cannot bound what the other methods unpack
    return ""


def unpacked(files: Sequence[File]) -> list[File]:
    """One hand-in's files, each zip replaced by what it holds: work.zip/dna.py."""
    if sum(file.size for file in files) > HAND_IN_BYTES:
        raise Unreadable(f"is larger than {HAND_IN_BYTES >> 20} MB")
    room = HAND_IN_BYTES - sum(file.size for file in files if not _is_zip(file))
    found, waiting = [], [(file, 0) for file in files]
    while waiting:
        file, depth = waiting.pop()
        try:
            if file.name.lower().endswith(_OTHER_ARCHIVES):
                raise Unreadable("is not a zip, the one kind of archive that is opened")
            if not _is_zip(file):
                found.append(file)
                continue
            if depth == ZIP_DEPTH:
                raise Unreadable("is inside too many other zips")
            inside = list(_inside(file))
            size = sum(max(each.size, 1024) for each in inside)  # a flood of empty files counts too
            if size > room:
                raise Unreadable(_TOO_LARGE)
            room -= size
            waiting += [(each, depth + 1) for each in inside]
        except Unreadable as problem:
            found.append(File(file.name, problem=str(problem)))
    return sorted(found, key=lambda file: file.name)


def _is_zip(file: File) -> bool:
    return file.name.lower().endswith(".zip")


def is_archive(name: str) -> bool:
    return name.lower().endswith((".zip", *_OTHER_ARCHIVES))


def _inside(file: File) -> Iterable[File]:
    data = file.read()
    if data.count(b"PK\x01\x02") > DOWNLOAD_FILES:  # each entry of the directory starts so
        raise Unreadable("holds too many files")
    try:
        members = in_zip(zipfile.ZipFile(io.BytesIO(data)))
    except ZIP_ERRORS:
        raise Unreadable("is damaged, or not a zip") from None
    for member in members:
        if not member.is_folder:
            parts = [part for part in member.name.split("/") if part not in ("", "..")]
            yield member.called("/".join([file.name, *parts]))
