"""Checks every project's reference solution."""

import sys
from argparse import Namespace
from collections.abc import Iterator

from im_pytest.projects import Project, missing_code
from im_pytest.render.text import Pen, has_colour, printable
from im_pytest.report import Report
from im_pytest.run.checks import job_for, not_started
from im_pytest.run.pool import Pool
from im_pytest.run.supervisor import run
from im_pytest.sweep.parallel import in_parallel


def check_solutions(
    projects: dict[str, Project], options: Namespace, pool: Pool
) -> Iterator[tuple[str, Report]]:
    def check(project: Project) -> Report:
        if not project.code.is_file():
            return not_started(project.name, missing_code(project.code))
        return run(job_for(project, options), pool)

    return zip(projects, in_parallel(check, projects.values(), options.jobs, pool), strict=True)


def one_line(name: str, report: Report, width: int) -> str:
    pen = Pen(has_colour(sys.stdout))
    sign = pen.paint("✓", "green") if report.ok else pen.paint("✗", "red")
    said = report.summary
    if report.problem:
        said = f"{report.problem.message} {report.problem.place}"
    elif broken := [test for group in report.groups for test in group.broken]:
        first = broken[0]
        said += (
            f" {first.message}" if first.function in first.message else f" {first.function}: {first.message}"
        )
    return f"{sign} {printable(name).ljust(width)}  {printable(' '.join([said, *report.notes]))}".replace(
        "\n", " "
    ).rstrip()
