"""A scratch copy of a project, where code runs contained and which is put right before each run."""

import os
import shutil
import stat
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from im_pytest.job import Job, Sandbox
from im_pytest.projects import Project, is_hidden_test
from im_pytest.run.layout import Layout
from im_pytest.run.setup import settings_for

HOME = ".home"


class Scratch:
    def __init__(self, folder: Path, project: Project, layout: Layout, private: Sequence[str]) -> None:
        self.folder = folder
        self.layout = layout
        self.sandbox = Sandbox(str(folder), tuple(private))
        work = folder / project.folder.relative_to(layout.root)
        tests = tuple(folder / test.relative_to(layout.root) for test in project.tests)
        self.project = Project(project.name, work / f"{project.name}.py", tests, work)
        # The worker gets these from memory, and the code finds only empty files in their place.
        self.hidden = {
            str(copy): test.read_bytes()
            for copy, test in zip(tests, project.tests, strict=True)
            if is_hidden_test(test)
        }
        self._wanted = {
            os.path.join(folder, *name.split("/")): source for name, source in layout.files.items()
        }
        self._folders = {
            str(parent)
            for path in [*map(Path, self._wanted), self.project.code, folder / HOME / "any"]
            for parent in path.parents
        }
        self._copied: dict[str, tuple[int, ...]] = {}

    def job(self, template: Job, code: bytes, extras: Mapping[str, bytes] | None = None) -> Job:
        """Get the folder ready for `code` and the files that come with it."""
        self._clear(str(self.folder))
        for wanted in self._wanted.keys() - self._copied.keys():
            self._copy(wanted)
        (self.folder / HOME).mkdir(exist_ok=True)
        self.project.folder.mkdir(parents=True, exist_ok=True)
        for name, data in (extras or {}).items():
            path = self.project.folder / name
            if not self._is_fixed(path):
                with suppress(OSError):  # a file where the teacher has a folder, or a name the disk refuses
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(data)
        self.project.code.write_bytes(code)
        return template._replace(project=self.project, sandbox=self.sandbox, hidden=self.hidden)

    def changed(self) -> set[str]:
        """The teacher's files that the last run wrote or removed."""
        return {
            Path(path).relative_to(self.folder).as_posix()
            for path, before in self._copied.items()
            if not os.path.lexists(path) or _fingerprint(os.lstat(path)) != before
        }

    def _is_fixed(self, path: Path) -> bool:
        is_respelled = path.exists() and str(path) not in self._wanted  # on a disk that ignores case
        return is_respelled or path.relative_to(self.folder).as_posix() in self.layout.for_tests

    def _copy(self, path: str) -> None:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        if path in self.hidden:
            Path(path).touch()
        else:
            shutil.copyfile(self._wanted[path], path)
        os.utime(path, (1e9, 1e9))  # or a write in the same tick of the disk's clock would not show
        self._copied[path] = _fingerprint(os.stat(path))

    def _clear(self, folder: str, intact: set[str] | None = None) -> None:
        """Remove all but the untouched copies. Big data files are thus copied once, not once per run."""
        is_top, intact = intact is None, set() if intact is None else intact
        os.chmod(folder, stat.S_IRWXU)
        for entry in list(os.scandir(folder)):
            if is_folder(entry):
                if entry.path in self._folders:
                    self._clear(entry.path, intact)
                else:
                    remove(entry.path)
            elif self._copied.get(entry.path) == _fingerprint(os.lstat(entry.path)):
                intact.add(entry.path)
            else:
                _unlink(entry.path)
        if is_top:
            self._copied = {path: self._copied[path] for path in intact}


def _fingerprint(status: os.stat_result) -> tuple[int, ...]:
    return status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def is_folder(entry: os.DirEntry[str]) -> bool:
    """Not a link to one, such as a junction on Windows. DirEntry.is_junction() came with Python 3.12."""
    tag = getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", 0) if os.name == "nt" else 0
    return entry.is_dir(follow_symlinks=False) and tag != 0xA0000003


def _unlink(path: str) -> None:
    try:
        os.unlink(path)
    except PermissionError:  # read-only, on Windows
        os.chmod(path, stat.S_IWRITE)
        os.unlink(path)


def remove(folder: str) -> None:
    """Whatever the code has done to its permissions, and however deep it goes."""
    waiting = [folder]
    while waiting:
        os.chmod(here := waiting[-1], stat.S_IRWXU)
        inner = []
        for entry in list(os.scandir(here)):
            if is_folder(entry):
                inner.append(entry.path)
            else:
                _unlink(entry.path)
        waiting += inner
        if not inner:
            os.rmdir(waiting.pop())


class Scratches:
    """As many scratch copies of one project as are in use at once."""

    def __init__(self, project: Project, layout: Layout, private: Sequence[Path]) -> None:
        self.project = project
        self.home = Path(os.path.realpath(tempfile.mkdtemp(prefix="im-pytest-")))
        self.private = [os.path.realpath(path) for path in private]
        self._lock = threading.Lock()
        self.use(layout)

    def use(self, layout: Layout) -> None:
        self.layout = layout
        self._free: list[Scratch] = []
        if settings_for((self.home,)):
            # pytest would look upwards until it found those. Of its files, this one gives way to all others.
            (fence := self.home / "setup.cfg").write_text("[tool:pytest]\n", encoding="utf-8")
            self.layout = layout._replace(files={fence.name: fence, **layout.files})

    @contextmanager
    def borrow(self) -> Iterator[Scratch]:
        """One in which something went wrong is not used again."""
        with self._lock:
            scratch = self._free.pop() if self._free else None
        scratch = scratch or Scratch(
            Path(tempfile.mkdtemp(dir=self.home)), self.project, self.layout, self.private
        )
        yield scratch
        with self._lock:
            self._free.append(scratch)

    def close(self) -> None:
        with suppress(OSError):
            remove(str(self.home))
