"""From a folder or a course platform's zip to each student's files."""

import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from im_pytest.marks import Student
from im_pytest.options import WrongCall
from im_pytest.sweep import naming, platforms
from im_pytest.sweep.files import (
    DOWNLOAD_BYTES,
    DOWNLOAD_FILES,
    ZIP_ERRORS,
    File,
    climbs,
    in_folder,
    in_zip,
    is_archive,
)
from im_pytest.sweep.platforms import Upload

_CLASS_WORDS = re.compile(r"(submissions?|hand[ _-]?ins?|students|class|downloads?)(?![a-z])", re.IGNORECASE)
_MOST_WRAPPERS = 8


@dataclass(frozen=True, slots=True)
class Bundle:
    """All that one student handed in. Its files can be read, from any thread, while the download is open."""

    student: Student
    files: tuple[File, ...]
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Download:
    bundles: list[Bundle]  # by label
    unmatched: list[str]  # files that belong to no student


@contextmanager
def open_download(path: Path, projects: Sequence[str]) -> Iterator[Download]:
    with ExitStack() as stack:
        files = _listed(path, stack)
        if path.is_dir() and len(files) == 1:  # a folder around the platform's zip
            with suppress(WrongCall):
                if _Level(inside := _listed(path / files[0].name, stack)).is_download():
                    path, files = path / files[0].name, inside
        download = _Class(path, projects).read(files)
        if not download.bundles:
            held = f", only {', '.join(download.unmatched[:3])}" if download.unmatched else ""
            raise WrongCall(
                f"There are no hand-ins in {path}{held}. "
                "It should hold a folder or a file for each student, or be a course platform's download."
            )
        yield download


def _listed(path: Path, stack: ExitStack) -> list[File]:
    if not path.exists():
        raise WrongCall(f"There is no {path}. Give --handins the folder or the zip that holds the hand-ins.")
    try:
        if path.is_dir():
            return _within_limits(in_folder(path), path)
        if not path.is_file():
            raise zipfile.BadZipFile
        archive = stack.enter_context(zipfile.ZipFile(path))
        _within_limits((File(info.filename, info.file_size) for info in archive.infolist()), path)
        files = in_zip(archive)
    except WrongCall:
        raise
    except PermissionError:
        raise WrongCall(f"There is no permission to read {path}.") from None
    except ZIP_ERRORS:
        raise WrongCall(
            f"{path} is not a folder or a complete zip. Download it again, or unpack it and give the folder."
        ) from None
    problems = {file.problem for file in files if file.size}
    if len(problems) == 1 and (problem := problems.pop()):
        raise WrongCall(f"Everything in {path} {problem}. Unpack it and give the folder.")
    return files


def _within_limits(listing: Iterable[File], path: Path) -> list[File]:
    files, size, count = [], 0, 0
    for file in listing:
        files.append(file)
        size, count = size + file.size, count + (not file.is_folder)
        if size > DOWNLOAD_BYTES:
            raise WrongCall(f"{path} holds more than {DOWNLOAD_BYTES >> 30} GB. Sweep it in parts.")
        if max(count, len(files) - count) > DOWNLOAD_FILES:
            raise WrongCall(f"{path} holds more than {DOWNLOAD_FILES:,} files. Sweep it in parts.")
    return files


class _Level:
    """What lies directly in a folder."""

    def __init__(self, files: Iterable[File]) -> None:
        self.files: list[File] = []
        self.folders: dict[str, list[File]] = {}
        for file in files:
            first, slash, rest = file.name.partition("/")
            if slash:
                self.folders.setdefault(first, []).append(file.called(rest))
            elif first:
                self.files.append(file)
        self.platform = platforms.recognise([file.name for file in self.files], list(self.folders))
        self.work = [file.name for file in self.files if _may_be_work(file.name)]

    def is_download(self) -> bool:
        """Whether a platform named these, for several students. Anyone may have a dna_2025_03_old.py."""
        uploads = map(self.platform, [*self.work, *self.folders]) if self.platform else ()
        return len({upload.id for upload in uploads if upload}) > 1

    def has_sections(self) -> bool:
        """Whether each folder is the download for a part of the class."""
        return all(_Level(files).platform for files in self.folders.values()) and any(
            _Level(files).is_download() for files in self.folders.values()
        )

    def lone_folder(self) -> str | None:
        return (
            next(iter(self.folders)) if len(self.folders) == 1 and not (self.platform or self.work) else None
        )


def _may_be_work(name: str) -> bool:
    return is_archive(name) or (naming.is_code(name) and not naming.is_for_pytest(name))


class _Class:
    """Sorts a download's files by student."""

    def __init__(self, path: Path, projects: Sequence[str]) -> None:
        self.projects = projects
        self.zipped = not path.is_dir()
        self.name = path.stem if self.zipped else path.absolute().name
        # By name and id, and then by the project's folder, if each has its own download.
        self.uploads: dict[tuple[str, str], dict[str, list[tuple[Upload, File]]]] = {}
        self.unmatched: list[str] = []

    def read(self, files: list[File]) -> Download:
        if self.zipped:
            if all(file.name.startswith("/") for file in files):
                files = [file.called(file.name[1:]) for file in files]
            self._leave("", [file for file in files if climbs(file.name)])
            files = [file for file in files if not climbs(file.name)]
        level, prefix = _Level(files), ""
        while (name := level.lone_folder()) and self._wraps(name, inside := _Level(level.folders[name])):
            self._leave(prefix, level.files)
            level, prefix = inside, f"{prefix}{name}/"
        by_project = all(map(self._is_project, level.folders))
        if level.folders and not level.work and (by_project or level.has_sections()):
            self._leave(prefix, level.files)
            for name, inner in level.folders.items():  # each holds a class
                self._sort(_Level(inner), f"{prefix}{name}/", under=f"{name}/" if by_project else "")
        else:
            self._sort(level, prefix)
        return Download(self._bundles(), sorted(self.unmatched))

    def _is_project(self, name: str) -> bool:
        """Whether it is a project's name and nobody's: dna, or DNA (1)."""
        rest = naming.without_projects(name, self.projects)
        return rest != name and bool(re.fullmatch(r"(\(\d+\)|copy|solution)?", rest, re.IGNORECASE))

    def _wraps(self, name: str, inside: _Level, depth: int = 0) -> bool:
        """Whether a lone folder holds the class, rather than being a class of one."""
        if inside.platform:
            return True
        if any(self._is_project(naming.stem(file)) for file in inside.work):
            return len(inside.folders) > 2 and self._folders_with_project(inside) > 2
        if name == self.name or _CLASS_WORDS.match(name) or self._is_project(name):
            return True
        if (inner := inside.lone_folder()) and depth < _MOST_WRAPPERS and not self._is_project(inner):
            return self._wraps(inner, _Level(inside.folders[inner]), depth + 1)
        if inside.folders and all(map(self._is_project, inside.folders)):
            return any(self._is_class(_Level(files)) for files in inside.folders.values())
        students = {naming.without_projects(naming.stem(file), self.projects) for file in inside.work}
        with_work = sum(any(_may_be_work(file.name) for file in files) for files in inside.folders.values())
        # Zipping a folder wraps it. On disk, two loose files are more likely one student's.
        return (
            with_work > 1
            or len(students) + with_work > (1 if self.zipped else 2)
            or (self.zipped and len(inside.folders) > 1 and with_work > 0 and not inside.work)
        )

    def _is_class(self, level: _Level) -> bool:
        """Whether a project's folder holds many students' work rather than one's."""
        if any(self._is_project(naming.stem(file)) for file in level.work):
            return False
        return bool(level.platform) or len(level.work) > 2 or self._folders_with_project(level) > 1

    def _folders_with_project(self, level: _Level) -> int:
        return sum(
            any(naming.is_code(file.name) and self._is_project(naming.stem(file.name)) for file in files)
            for name, files in level.folders.items()
            if not self._is_project(name)
        )

    def _sort(self, level: _Level, prefix: str, under: str = "") -> None:
        platform = level.platform
        for name, files in level.folders.items():
            if platform and (upload := platform(name)):
                folder = f"{upload.file}/" if upload.file else ""
                self._add(upload, [file.called(folder + file.name) for file in files], under)
            elif platform and not any(_may_be_work(file.name) for file in files):
                self._leave(f"{prefix}{name}/", files)
            else:
                self._add(Upload(name), files, under)
        # Code first: ada.pdf goes to Ada if she is known, but notes.pdf makes no student.
        for file in sorted(level.files, key=lambda file: not _may_be_work(file.name)):
            if platform is platforms.brightspace and file.name == "index.html":
                continue
            if upload := platform(file.name) if platform else self._owner(file.name):
                self._add(upload, [file.called(upload.file or file.name)], under)
            else:
                self._leave(prefix, [file])

    def _owner(self, file: str) -> Upload | None:
        stem = naming.stem(file)
        if self._is_project(stem) or naming.is_for_pytest(file) or stem in ("", "__init__"):
            return None
        name = naming.without_projects(stem, self.projects)
        if name != stem:
            name = re.sub(r"_\(\d\d?\)$", "", name)  # ada_dna (1).py is Ada's too
        is_document = name != stem and file.lower().endswith((".pdf", ".doc", ".docx"))
        return Upload(name) if _may_be_work(file) or is_document or (name, "") in self.uploads else None

    def _add(self, upload: Upload, files: list[File], under: str) -> None:
        folders = self.uploads.setdefault((upload.name, upload.id), {})
        folders.setdefault(under, []).extend((upload, file) for file in files)

    def _leave(self, prefix: str, files: Iterable[File]) -> None:
        self.unmatched += [prefix + file.name for file in files if not file.is_folder]

    def _bundles(self) -> list[Bundle]:
        namesakes = Counter(name for name, _ in self.uploads)
        labels = {name for name, id in self.uploads if not id}
        bundles = []
        for (name, id), folders in sorted(self.uploads.items(), key=lambda item: item[0]):
            label = name
            if id and (namesakes[name] > 1 or name == "anon"):
                label = f"{name} ({id})"
            while id and label in labels:
                label += f" ({id})"
            labels.add(label)
            kept, notes = [], []
            for under, uploads in folders.items():
                files, said = platforms.latest(uploads, self.projects)
                kept += [file.called(under + file.name) for file in files if not file.is_folder]
                notes += [f"{under[:-1]}: {note}" if under else note for note in said]
            kept.sort(key=lambda file: file.name)
            bundles.append(Bundle(Student(label, name, id), tuple(kept), tuple(notes)))
        return sorted(bundles, key=lambda bundle: bundle.student.label)
