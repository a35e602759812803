"""Marks as plain data: what each test is worth, and what each hand-in earned."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from fractions import Fraction
from functools import cached_property

from im_pytest.report import Report, Result, Status


class State(StrEnum):
    CHECKED = "checked"
    CANNOT_RUN = "cannot_run"
    EMPTY = "empty"
    MISSING = "missing"
    AMBIGUOUS = "ambiguous"
    UNREADABLE = "unreadable"


@dataclass(frozen=True)
class Student:
    label: str  # unique in the class: the name, with the id where two people share one
    name: str  # as the platform or the folder gives it
    id: str = ""  # the platform's, if the download has one


@dataclass
class Scheme:
    """A project's marking scheme: the tests that the reference solution passed."""

    reference: Report

    @property
    def project(self) -> str:
        return self.reference.project

    @cached_property
    def tests(self) -> dict[str, Result]:
        return {test.id: test for test in self.reference.tests if test.status is Status.PASSED}

    @cached_property
    def worth(self) -> dict[str, Fraction]:
        """By test id. Exact, so that three thirds of a point are a point."""
        sets = Counter(_without_parameters(test) for test in self.tests)
        return {
            name: Fraction(str(test.points)) / sets[_without_parameters(name)]
            for name, test in self.tests.items()
        }

    @cached_property
    def maximum(self) -> dict[str, Fraction]:
        """By function, in the order of the test file."""
        return self.earned(self.reference)

    def earned(self, report: Report | None) -> dict[str, Fraction]:
        """By function. Only a pass earns points."""
        passed = (
            {test.id for test in report.tests if test.status is Status.PASSED}
            if report is not None
            else set()
        )
        points = {test.function: Fraction() for test in self.tests.values()}
        for name in passed & self.worth.keys():
            points[self.tests[name].function] += self.worth[name]
        return points


def _without_parameters(test_id: str) -> str:
    file, _, name = test_id.partition("::")
    return f"{file}::{name.partition('[')[0]}"


@dataclass
class HandIn:
    """One student's work on one project, marked."""

    student: Student
    scheme: Scheme
    state: State
    points: dict[str, Fraction]  # by function
    report: Report | None = None  # if the code was run; holds every test of the scheme, hidden ones in full
    file: str = ""  # as it is called in the student's hand-in
    sha256: str = ""  # of that file
    source: str = ""  # the code that was run, which the report's line numbers count
    notes: list[str] = field(default_factory=list)  # on this student alone; the first explains the state
    doubt: str = ""  # why a person should look at it although it was checked

    @property
    def total(self) -> Fraction:
        return sum(self.points.values(), Fraction())

    @property
    def maximum(self) -> Fraction:
        return sum(self.scheme.maximum.values(), Fraction())
