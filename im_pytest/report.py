"""The result of a check as plain data, and the verdict on it."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from typing import Any

from im_pytest.gaps import Strength
from im_pytest.words import count

FORMAT = 1


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    ERROR = "error"
    TIMEOUT = "timeout"
    UNDEFINED = "undefined"
    SKIPPED = "skipped"
    NOT_RUN = "not_run"


class Blame(StrEnum):
    """Whose problem a failure is."""

    CODE = "code"
    TESTS = "tests"
    SETUP = "setup"


BROKEN = (Status.FAILED, Status.ERROR, Status.TIMEOUT)
_HIDDEN_WORDS = {
    Status.FAILED: "does not pass",
    Status.ERROR: "stops with an error",
    Status.TIMEOUT: "runs out of time",
    Status.SKIPPED: "was skipped",
}


@dataclass
class Excerpt:
    """Text of which `text[start:end]` deserves the reader's eye."""

    text: str
    start: int = 0
    end: int = 0

    @property
    def parts(self) -> tuple[str, str, str]:
        return self.text[: self.start], self.text[self.start : self.end], self.text[self.end :]


@dataclass
class Failure:
    """Why a test did not pass: the fact, then the place, then the next step."""

    message: str
    blame: Blame = Blame.CODE
    call: str = ""  # as the student could type it: reverse('ATG')
    expected: Excerpt | None = None  # given together with `actual`, to be lined up
    actual: Excerpt | None = None
    file: str = ""  # a file's name, or "the cell"
    line: int = 0
    source: Excerpt | None = None  # that line
    variables: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # where values differ, the cause, the next step
    hints: list[str] = field(default_factory=list)  # the teacher's own words
    detail: str = ""  # lines to show as they are, such as pytest's explanation

    @property
    def place(self) -> str:
        return f"line {self.line} of {self.file}" if self.line else ""

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Failure:
        excerpts = {
            name: Excerpt(**data[name]) for name in ("expected", "actual", "source") if data.get(name)
        }
        return cls(**{**data, **excerpts, "blame": Blame(data["blame"])})


@dataclass
class Result:
    """What became of one test."""

    id: str
    function: str
    status: Status = Status.NOT_RUN
    failure: Failure | None = None  # for a skipped or undefined test, the reason
    output: str = ""
    undefined: list[str] = field(default_factory=list)
    points: float = 1  # of the test function, which its parameter sets share
    hidden: bool = False  # from test_<project>_hidden.py
    uses: list[str] = field(default_factory=list)  # if it failed: the other functions that its function calls

    @property
    def name(self) -> str:
        return self.id.partition("::")[2]

    @property
    def message(self) -> str:
        return self.failure.message if self.failure else ""

    def to_dict(self) -> dict[str, Any]:
        failure = asdict(self.failure) if self.failure else None
        return {**vars(self), "message": self.message, "failure": failure}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Result:
        fields = {name: value for name, value in data.items() if name != "message"}
        failure = Failure.from_dict(data["failure"]) if data.get("failure") else None
        return cls(**{**fields, "status": Status(data["status"]), "failure": failure})


@dataclass
class Group:
    """The tests of one function."""

    name: str
    tests: list[Result]

    @property
    def status(self) -> Status:
        found = {test.status for test in self.tests}
        worst_first = (*BROKEN, Status.UNDEFINED, Status.NOT_RUN, Status.PASSED, Status.SKIPPED)
        return next(status for status in worst_first if status in found)

    @property
    def broken(self) -> list[Result]:
        return [test for test in self.tests if test.status in BROKEN]

    @property
    def passed(self) -> int:
        return sum(test.status is Status.PASSED for test in self.tests)


@dataclass(repr=False, eq=False)
class Report:
    """Everything one check found. True in an `if` only when it is `ok`."""

    project: str
    file: str = ""  # what was tested: a path, or "the cell"
    tests: list[Result] = field(default_factory=list)
    problem: Failure | None = None  # what kept the tests from running, such as a syntax error
    output: str = ""  # printed outside any test, kept only beside a problem
    finished: bool = False
    interrupted: bool = False
    undefined: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # about the run as a whole
    raw: str = ""  # pytest's own coloured output, when asked for
    strength: Strength | None = None

    @property
    def ok(self) -> bool:
        is_weak = self.strength is not None and bool(self.strength.gaps or self.strength.cut_short)
        return self.passes and not is_weak

    @property
    def passes(self) -> bool:
        """The verdict on the code, whatever the strength of the tests."""
        found = {test.status for test in self.tests}
        whole = self.finished and not (self.interrupted or self.problem or self.undefined)
        return whole and found - {Status.SKIPPED} == {Status.PASSED}

    @property
    def groups(self) -> list[Group]:
        """In the order of the test file."""
        groups: dict[str, Group] = {}
        for test in self.tests:
            groups.setdefault(test.function, Group(test.function, [])).tests.append(test)
        return list(groups.values())

    @property
    def progress(self) -> tuple[int, int]:
        """Functions done, and functions to do in all."""
        counted = [status for group in self.groups if (status := group.status) is not Status.SKIPPED]
        return counted.count(Status.PASSED), len(counted)

    @property
    def summary(self) -> str:
        passed = sum(test.status is Status.PASSED for test in self.tests)
        done, total = self.progress
        if self.interrupted:
            return "The check was stopped before it finished."
        if self.problem:
            return {
                Blame.CODE: "The code could not be checked.",
                Blame.TESTS: "The problem is in the tests, not in your code.",
                Blame.SETUP: "The check could not start.",
            }[self.problem.blame]
        if self.passes:
            said = f"All {passed} tests passed." if passed > 1 else "The test passed."
            if left_out := len(self.tests) - passed:
                said = f"{count(passed, 'test')} passed, {left_out} skipped."
            return f"{said} {self.strength.summary}" if self.strength else said
        if not total:
            return "Nothing was checked: no test ran."
        if done == total:
            return "The check did not finish."
        return f"{done} of {count(total, 'function')} done."

    @property
    def exit_status(self) -> int:
        if self.interrupted:
            return 130
        if self.problem and self.problem.blame is not Blame.CODE:
            return 2
        return 0 if self.ok else 1

    def for_students(self) -> Report:
        """A copy that says which hidden tests pass, and nothing of their inputs or expected values."""
        tests, numbers = [], Counter[str]()
        for test in self.tests:
            if test.hidden:
                numbers[test.function] += 1
                name = (
                    f"{test.id.partition('::')[0]}::hidden test {numbers[test.function]} of {test.function}"
                )
                failure = test.failure if test.undefined or test.failure == self.problem else None
                if failure is None and test.status in _HIDDEN_WORDS:
                    failure = Failure(f"A hidden test of {test.function} {_HIDDEN_WORDS[test.status]}.")
                test = replace(test, id=name, failure=failure, output="")
            tests.append(test)
        problem = self.problem
        a_hidden_file = rf"(?i)_hidden\.py|test_{re.escape(self.project)}\w*_hidden"
        if problem and re.search(a_hidden_file, f"{problem.message} {problem.file}"):
            problem = Failure("The hidden tests could not be loaded.", problem.blame)
        return replace(self, tests=tests, problem=problem)

    def __bool__(self) -> bool:
        return self.ok

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Report) and self.to_dict() == other.to_dict()

    def __repr__(self) -> str:
        return f"<Report of {self.project}: {self.summary}>"

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "ok": self.ok,
            **{name: getattr(self, name) for name in self.__dataclass_fields__},
            "tests": [test.to_dict() for test in self.tests],
            "problem": asdict(self.problem) if self.problem else None,
            "strength": self.strength.to_dict() if self.strength else None,
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Report:
        fields = {name: data[name] for name in cls.__dataclass_fields__ if name in data}
        fields["tests"] = [Result.from_dict(test) for test in data["tests"]]
        fields["problem"] = Failure.from_dict(data["problem"]) if data.get("problem") else None
        fields["strength"] = Strength.from_dict(data["strength"]) if data.get("strength") else None
        return cls(**fields)
