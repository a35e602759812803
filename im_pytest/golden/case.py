"""The `case` that a test receives."""

from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from im_pytest.explain.signals import Explained
from im_pytest.golden.comparing import Comparison, Normaliser
from im_pytest.golden.files import CaseFiles, Contents
from im_pytest.report import Blame, Failure


class Mode(IntEnum):
    COMPARE = 0
    ACCEPT = 1  # an output may fill in an expectation
    REWRITE = 2  # or replace one


@dataclass
class Attempt:
    """What one run of one test has done with its case."""

    mode: Mode = Mode.COMPARE
    contents: Contents | None = None
    is_checked: bool = False
    failure: Explained | None = None
    accepted: str | None = None  # an output to write, if the test goes on to pass


class Case:
    """Give `case.input` to the code, and its result to `case.check`."""

    def __init__(self, files: CaseFiles, normalise: Normaliser | None) -> None:
        self.files = files
        self.normalise = normalise
        self.attempt = Attempt()

    def __repr__(self) -> str:
        return f"<case {self.files.name}>"

    @property
    def path(self) -> Path:
        return Path(self.files.folder, self.files.name)

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def input(self) -> str:
        __tracebackhide__ = True
        return self._contents().input

    def check(self, output: object) -> bool:
        """Fail the test unless this is the expected output. Returns True, so that an `assert` holds."""
        __tracebackhide__ = True
        self.attempt.is_checked = True
        try:
            self._check(output)
        except Explained as failure:
            self.attempt.failure = self.attempt.failure or failure
            raise
        return True

    def _contents(self) -> Contents:
        __tracebackhide__ = True
        if self.attempt.contents is None:
            self.attempt.contents = self.files.read()
        return self.attempt.contents

    def _check(self, output: object) -> None:
        __tracebackhide__ = True
        attempt, files = self.attempt, self.files
        comparison = Comparison.for_file(files.expected_name, self.normalise)
        expected = self._contents().expected if attempt.accepted is None else attempt.accepted
        if not expected and comparison.kind != "text":
            expected = None  # an empty file is no document, so it can only be waiting for one
        wanted = None
        if expected is not None:
            try:
                wanted = comparison.form(expected, f"The expectation in {files.expected_name}", Blame.TESTS)
            except Explained:
                if attempt.mode < Mode.REWRITE:
                    raise
        subject = f"The output for {files.name}"
        text = comparison.text_of(output, subject)
        found = wanted if wanted and text == expected else comparison.form(text, subject, Blame.CODE)
        if found == wanted:
            attempt.mode = Mode.COMPARE  # a second check must not undo this one
        elif attempt.mode >= (Mode.ACCEPT if expected is None else Mode.REWRITE):
            _refuse_surrogates(text, subject)
            attempt.accepted, attempt.mode = text, Mode.COMPARE
        elif wanted is None:
            raise Explained(_nothing_expected(files, text))
        else:
            raise Explained(_differs(files, comparison, wanted, found))


def case_of(item: object) -> Case | None:
    """The case among a test's parameters."""
    case = item.callspec.params.get("case") if hasattr(item, "callspec") else None
    return case if isinstance(case, Case) else None


def _refuse_surrogates(text: str, subject: str) -> None:
    __tracebackhide__ = True
    try:
        text.encode("utf-8")
    except UnicodeEncodeError as error:
        said = f"it holds {text[error.start]!a}, a surrogate, which UTF-8 cannot store"
        raise Explained(Failure(f"{subject} cannot be saved: {said}.")) from None


def _nothing_expected(files: CaseFiles, text: str) -> Failure:
    from im_pytest.golden.diffs import opening

    return Failure(
        f"{files.name} has no expected output yet. The output is {'shown below' if text else 'empty'}.",
        Blame.TESTS,
        detail=opening(text),
        notes=[f"If that is right, run again with --accept-cases to save it in {files.expected_name}."],
    )


def _differs(files: CaseFiles, comparison: Comparison, wanted: str, found: str) -> Failure:
    from im_pytest.golden.diffs import diff

    line, detail = diff(wanted, found)
    source = f"the one in {files.expected_name}" if files.ending else "the expected one"
    notes = ["Lines with - are expected, and lines with + are what the code gave."]
    place = ""
    if comparison.normalise:
        notes.append("Both are shown as they are after the test has normalised them.")
    elif comparison.kind != "text":
        notes.append(f"The layout of the {comparison.kind} does not count, so both are shown laid out alike.")
    elif line > 1:
        place = f", first on its line {line:,}"
    return Failure(f"The output for {files.name} differs from {source}{place}.", detail=detail, notes=notes)
