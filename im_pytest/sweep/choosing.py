"""Which of a student's files is their work on a project. Where that is unclear, a person decides."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from im_pytest.marks import State
from im_pytest.projects import SOLUTION_SUFFIX
from im_pytest.sweep import candidates, extras, naming
from im_pytest.sweep.candidates import Candidate
from im_pytest.sweep.download import Bundle
from im_pytest.sweep.files import File, Unreadable, is_archive, unpacked
from im_pytest.sweep.notebook_files import Cells

_MOST_CODE_FILES = 500


@dataclass(frozen=True)
class Wanted:
    project: str
    names: frozenset[str] = frozenset()  # the functions that the tests are about
    others: frozenset[str] = frozenset()  # the other projects in this sweep
    stub: bytes | None = None
    given: frozenset[str] = frozenset()  # relative names of the teacher's own files in the project

    @cached_property
    def _stub(self) -> Candidate | None:
        try:
            return (
                candidates.from_bytes("stub.py", self.stub, self.project, self.others) if self.stub else None
            )
        except Unreadable:
            return None


@dataclass
class Work:
    state: State  # CHECKED means that there is code to run
    file: str = ""
    sha256: str = ""
    code: bytes = b""  # becomes <project>.py
    cells: Cells = ()  # of a notebook, to be run one by one; lines count from 1, and the last is included
    extras: dict[str, bytes] = field(default_factory=dict)  # by safe relative path
    notes: list[str] = field(default_factory=list)  # the first explains a state other than CHECKED
    rivals: str = ""  # other files that have the project's functions


def choose(bundle: Bundle, wanted: Wanted) -> Work:
    try:
        work = _Choice(unpacked(bundle.files), bundle.student.name, wanted).work()
    except Unreadable as problem:
        work = Work(State.UNREADABLE, notes=[f"The hand-in {problem}."])
    work.notes += bundle.notes
    return work


class _Choice:
    def __init__(self, files: list[File], student: str, wanted: Wanted) -> None:
        self.files, self.student, self.wanted = files, student, wanted
        self.expected = f"{wanted.project}.py"
        code = [file for file in files if self._may_be_code(file)]
        if len(code) > _MOST_CODE_FILES:
            raise Unreadable(f"holds more than {_MOST_CODE_FILES} code files")
        self.all = [each for file in code for each in candidates.read(file, wanted.project, wanted.others)]

    def work(self) -> Work:
        wanted = self.wanted
        ours = [each for each in self.all if self._is_ours(each)]
        solutions = [each for each in ours if naming.stem(each.name) == wanted.project + SOLUTION_SUFFIX]
        blank = [each for each in ours if self._is_blank(each) and each not in solutions]
        written = [each for each in ours if each not in blank and each not in solutions]
        named_blank = [each for each in blank if self._is_named(each.name)]
        if found := self._exact(written) or self._renamed(written, named_blank):
            return self._decide(found, written)
        if broken := [each for each in written if each.problem]:
            return self._unreadable(broken[0])
        if solutions:
            note = f"{solutions[0].shown} is named like the reference solution, and there is no other work."
            return Work(State.AMBIGUOUS, notes=[note])
        if not named_blank and not written:
            named_blank = [each for each in blank if naming.stem(each.name) != "__init__"]
        if named_blank:
            return self._empty(named_blank, written)
        return Work(State.MISSING, notes=[self._missing()])

    def _may_be_code(self, file: File) -> bool:
        name = naming.base(file.name)
        if name == self.expected:
            return True
        if naming.is_for_pytest(name):
            return False
        if name in self.wanted.given and name.endswith(".py"):  # but the teacher's notebook is filled in
            return False
        if file.problem and (is_archive(name) or "." not in name):  # the work may be in there
            return True
        return naming.is_code(name) or (_is_plain_text(name) and self._is_named(name))

    def _projects(self, path: str) -> set[str]:
        """Those that a file is named for, or else the nearest folder that is named for any."""
        projects = self.wanted.others | {self.wanted.project}
        named = (naming.projects_in(part, projects) for part in reversed(path.split("/")))
        return next(filter(None, named), set())

    def _is_named(self, path: str) -> bool:
        return self.wanted.project in self._projects(naming.base(path))

    def _has_exact_name(self, path: str) -> bool:
        return naming.base(path).lower() in (self.expected.lower(), f"{self.wanted.project}.ipynb".lower())

    def _is_ours(self, candidate: Candidate) -> bool:
        if _is_plain_text(candidate.name) and not candidate.problem and not self._defines(candidate):
            return False  # dna.txt is as likely to be data
        return self._not_anothers(candidate.name)

    def _not_anothers(self, path: str) -> bool:
        projects = self._projects(path)
        return not projects or self.wanted.project in projects

    def _is_blank(self, candidate: Candidate) -> bool:
        stub = self.wanted._stub
        return candidate.statements == [] or (stub is not None and candidate.same_as(stub))

    def _defines(self, candidate: Candidate) -> bool:
        return candidate.defines_any(self.wanted.names)

    def _exact(self, written: list[Candidate]) -> list[Candidate]:
        exact = [each for each in written if self._has_exact_name(each.name)]
        if self.wanted.names:  # a notebook that only calls check() does not compete with the file it checks
            exact = [each for each in exact if not each.cells or self._defines(each)]
        return _preferably(exact, lambda each: self._not_anothers(each.folder))

    def _renamed(self, written: list[Candidate], named_blank: list[Candidate]) -> list[Candidate]:
        named = [each for each in written if self._is_named(each.name)]
        if defining := _without_helpers([each for each in written if self._defines(each)]):
            if len(defining) > 1:  # they may be the parts of a file that only imports them
                defining = [each for each in named if all(map(each.imports, defining))] or defining
            return defining + [each for each in named if each.problem and naming.is_code(each.name)]
        if named_blank and self.wanted.names:
            return [each for each in named if each.statements is None]
        if named:
            return _without_helpers(named)
        if self.wanted.others:
            written = [each for each in written if self._projects(each.folder)]
        # With neither the project's name nor its functions, it may be the wrong file altogether.
        likely = [
            each
            for each in _without_helpers(written)
            if not self.wanted.names or each.statements is None or naming.stem(each.name) == self.student
        ]
        return [each for each in likely if not each.problem]

    def _decide(self, found: list[Candidate], written: list[Candidate]) -> Work:
        found.sort(
            key=lambda each: (bool(each.cells), each.file != each.name, each.name.count("/"), each.name)
        )
        chosen = found[0]
        if not all(map(chosen.same_as, found[1:])):
            note = f"It is unclear which file to mark: {_listed((each.shown for each in found), 'or')}."
            return Work(State.AMBIGUOUS, notes=[note])
        if chosen.problem:
            return self._unreadable(chosen)
        notes = []
        if not self._has_exact_name(chosen.file):
            notes.append(f"Marked {chosen.shown} as {self.expected}.")
        others = [each for each in written if each not in found and self._defines(each)]
        unused = [each.shown for each in others if not (chosen.imports(each) or chosen.same_as(each))]
        if rivals := _listed(unused, "or"):
            notes.append(f"Did not mark {rivals}.")
        notes += [f"{each.shown} {each.problem}." for each in written if each.problem][:3]
        beside = self._extras(chosen, notes)
        return Work(
            State.CHECKED, chosen.file, chosen.sha256, chosen.code, chosen.cells, beside, notes, rivals
        )

    def _extras(self, chosen: Candidate, notes: list[str]) -> dict[str, bytes]:
        beside: dict[str, File | bytes] = {
            file.name.removeprefix(chosen.folder): file
            for file in self.files
            if file.name.startswith(chosen.folder) and file.name != chosen.file
        }
        beside.update(chosen.written)  # as running the notebook would
        for name, file in list(beside.items()):
            # Canvas renames a second helpers.py to helpers-1.py, which the code cannot know.
            if (first := naming.original(name)) not in beside and naming.stem(first) in chosen.text:
                beside[first] = file
        found = {}
        code = "\n".join(each.text for each in self.all)
        for name in extras.allowed(beside, self.wanted.project, self.wanted.given, code):
            file = beside[name]
            try:
                found[name] = file if isinstance(file, bytes) else file.read()
            except Unreadable as problem:
                if (note := f"{chosen.folder}{name} {problem}.") not in notes and len(notes) < 8:
                    notes.append(note)
        return found

    def _empty(self, blank: list[Candidate], written: list[Candidate]) -> Work:
        first = min(blank, key=lambda each: naming.base(each.name) != self.expected)
        notes = [f"{first.shown} {'holds no code' if first.statements == [] else 'is the stub, unchanged'}."]
        if others := [each.shown for each in written]:
            notes.append(f"None of the project's functions is in {_listed(others, 'or')}.")
        return Work(State.EMPTY, first.file, first.sha256, first.code, notes=notes)

    def _unreadable(self, broken: Candidate) -> Work:
        return Work(State.UNREADABLE, broken.file, broken.sha256, notes=[f"{broken.shown} {broken.problem}."])

    def _missing(self) -> str:
        if not self.files:
            return "The hand-in holds no files."
        held = _listed((file.name for file in self.files), "and")
        return f"Found no {self.expected} and no file with its functions. The hand-in holds {held}."


def _is_plain_text(name: str) -> bool:
    return not naming.is_code(name) and (name.lower().endswith(".txt") or "." not in naming.base(name))


def _preferably(found: list[Candidate], test: Callable[[Candidate], bool]) -> list[Candidate]:
    return list(filter(test, found)) or found


def _without_helpers(found: list[Candidate]) -> list[Candidate]:
    return _preferably(found, lambda each: not any(other.imports(each) for other in found))


def _listed(names: Iterable[str], word: str) -> str:
    shown: Sequence[str] = list(names)
    if len(shown) > 6:
        shown = [*shown[:5], f"{len(shown) - 5} more"]
    return f"{', '.join(shown[:-1])} {word} {shown[-1]}" if len(shown) > 1 else "".join(shown)
