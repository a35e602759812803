"""Checks every project's reference solution."""

import sys
from argparse import Namespace
from pathlib import Path

from im_pytest.projects import Project, missing_code, shown
from im_pytest.render.text import Pen, has_colour, printable, write
from im_pytest.report import Report, count
from im_pytest.run.checks import job_for, not_started
from im_pytest.run.pool import Pool
from im_pytest.run.supervisor import run
from im_pytest.sweep.parallel import in_parallel


def sweep_solutions(
    projects: dict[str, Project], left_out: list[str], out: Path, options: Namespace, pool: Pool
) -> int:
    from im_pytest.render import site

    def check(project: Project) -> Report:
        if not project.code.is_file():
            return not_started(project.name, missing_code(project.code))
        return run(job_for(project, options), pool)

    reports = {}
    with site.replacing(out) as folder:
        for name, report in zip(
            projects, in_parallel(check, projects.values(), options.jobs, pool), strict=True
        ):
            reports[name] = report
            write(one_line(name, report, max(map(len, projects))))
        site.write_solutions(folder, reports, left_out)
    for file in left_out:
        write(printable(f"– {file} was not run: it belongs to no project."))
    good = sum(report.ok for report in reports.values())
    write(
        printable(
            f"\n{good} of {count(len(reports), 'solution')} passed. Report: {shown(out / 'index.html')}"
        )
    )
    return 0 if good == len(reports) else 1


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
