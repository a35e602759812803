"""A report as HTML: a panel for a notebook, or a page of its own.

To change the look, copy a file from `templates/` to a folder of your own, edit it there,
and name that folder in the environment variable IM_PYTEST_TEMPLATES.
"""

from __future__ import annotations

import os
import warnings
from collections import Counter
from dataclasses import dataclass
from functools import cache

from jinja2 import BaseLoader, ChoiceLoader, Environment, FileSystemLoader, PackageLoader, StrictUndefined
from markupsafe import Markup

from im_pytest.render import ansi
from im_pytest.render.text import printable
from im_pytest.report import BROKEN, Blame, Failure, Group, Report, Result, Status
from im_pytest.words import count

# A notebook stores every panel it shows, so a panel stays small however many tests fail.
MAX_FUNCTIONS = 40
MAX_PER_FUNCTION = 4
MAX_FAILURES = 12


@dataclass
class Finding:
    """A failure or a reason for not running, told once for all the tests that share it."""

    test: Result
    failure: Failure
    times: int = 1


@dataclass
class Row:
    """What the panel says about one function."""

    name: str
    status: Status
    tally: Counter[Status]
    failures: list[Finding]
    more: int  # failing tests that `failures` has no room for
    reasons: list[Finding]  # why tests are undefined, skipped or not run
    missing: str  # if undefined, what to write: this function, or another that its tests need


def panel(report: Report) -> str:
    """The fragment shown in Jupyter and marimo: inline styles only, and no script."""
    if report.raw:
        return render("raw.html", runs=ansi.runs(report.raw))
    groups = [group for group in report.groups if not all(_repeats(test, report) for test in group.tests)]
    shown, hidden = _most_urgent(groups)
    rows = _rows(shown, report)
    told = {name for test in report.tests for name in test.undefined}
    return render(
        "panel.html",
        report=report,
        rows=rows,
        hidden=Counter(group.status for group in hidden),
        next_up=None if report.problem else _next_up(rows),
        also_undefined=[name for name in report.undefined if name not in told],
    )


def page(report: Report) -> str:
    """A whole page that opens from disk and needs no network."""
    return render("page.html", report=report)


def render(template_name: str, /, **context: object) -> str:
    """Fill in a template, the teacher's own if there is one. Templates can call `panel(report)`."""
    folder = os.environ.get("IM_PYTEST_TEMPLATES", "")
    environment = _environment(folder and os.path.abspath(os.path.expanduser(folder)))
    return environment.get_template(template_name).render(context)


@cache
def _environment(folder: str) -> Environment:
    loader: BaseLoader = PackageLoader("im_pytest.templates", "")
    if folder:
        if not os.path.isdir(folder):
            warnings.warn(f"IM_PYTEST_TEMPLATES is {folder}, which is not a folder.", stacklevel=1)
        loader = ChoiceLoader([FileSystemLoader(folder), loader])
    environment = Environment(
        loader=loader,
        autoescape=True,
        finalize=_writable,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=bool(folder),  # only a teacher's templates change while we run
    )
    environment.globals.update(count=count, panel=lambda report: Markup(panel(report)))
    return environment


def _writable(value: object) -> object:
    return value if isinstance(value, Markup) else printable(str(value))


def _repeats(test: Result, report: Report) -> bool:
    """Whether this test says nothing that the report's problem does not."""
    if report.problem is None:
        return False
    return test.status is Status.NOT_RUN or test.message == report.problem.message


def _most_urgent(groups: list[Group]) -> tuple[list[Group], list[Group]]:
    """The groups there is room for, still in order, and the rest."""
    if len(groups) <= MAX_FUNCTIONS:
        return groups, []
    urgency = {**dict.fromkeys(BROKEN, 0), Status.UNDEFINED: 1, Status.PASSED: 3}
    ranked = sorted(groups, key=lambda group: urgency.get(group.status, 2))
    kept = {group.name for group in ranked[:MAX_FUNCTIONS]}
    return [group for group in groups if group.name in kept], ranked[MAX_FUNCTIONS:]


def _rows(groups: list[Group], report: Report) -> list[Row]:
    rows = []
    room = MAX_FAILURES
    waiting = sum(bool(group.broken) for group in groups)
    for group in groups:
        tests = [test for test in group.tests if not _repeats(test, report)]
        failures = _findings([test for test in tests if test.status in BROKEN])
        reasons = _findings([test for test in tests if test.failure and test.status not in BROKEN])
        waiting -= bool(group.broken)
        # Leave room for one failure of each later function, as far as that goes.
        share = min(MAX_PER_FUNCTION, room, max(1, room - waiting))
        room -= len(failures[:share])
        rows.append(
            Row(
                name=group.name,
                status=group.status,
                tally=Counter(test.status for test in group.tests),
                failures=failures[:share],
                more=sum(finding.times for finding in failures[share:]),
                reasons=reasons[:MAX_PER_FUNCTION],
                missing=_missing(group),
            )
        )
    return rows


def _missing(group: Group) -> str:
    names = [name for test in group.tests for name in test.undefined]
    return names[0] if names and group.name not in names else group.name


def _findings(tests: list[Result]) -> list[Finding]:
    findings: dict[tuple[str, ...], Finding] = {}
    for test in tests:
        failure = test.failure or Failure(f"{test.name} did not pass.")
        key = (failure.message, failure.place, failure.detail, failure.blame)
        if key in findings:
            findings[key].times += 1
        else:
            findings[key] = Finding(test, failure)
    return list(findings.values())


def _next_up(rows: list[Row]) -> Row | None:
    """The function to work on: a wrong one that the student can fix, before one that is not written."""
    wrong = [row for row in rows if row.failures]
    names = {row.name for row in wrong}
    wrong.sort(
        key=lambda row: (
            row.failures[0].failure.blame is not Blame.CODE,
            bool(names & {*row.failures[0].test.uses}),
        )
    )
    unwritten = [row for row in rows if row.status is Status.UNDEFINED]
    return next(iter(wrong + unwritten), None)
