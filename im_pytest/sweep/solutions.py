"""Checks every project's reference solution."""

import sys
from argparse import Namespace
from collections.abc import Iterable
from contextlib import ExitStack, closing
from pathlib import Path

from im_pytest.checks import job_for, not_started
from im_pytest.projects import Project, missing_code, shown
from im_pytest.render.progress import status_line, when_slow
from im_pytest.render.text import Pen, has_colour, printable, write
from im_pytest.report import Report
from im_pytest.run.parallel import in_parallel
from im_pytest.run.pool import Pool
from im_pytest.run.supervisor import run
from im_pytest.words import count


def sweep_solutions(
    projects: dict[str, Project], left_out: list[str], out: Path, options: Namespace, pool: Pool
) -> int:
    from im_pytest.render import site

    def check(project: Project) -> Report:
        if not project.code.is_file():
            return not_started(project.name, missing_code(project.code))
        return run(jobs[project], pool)

    jobs = {project: job_for(project, options) for project in projects.values()}
    if options.strength:
        jobs = {project: job._replace(flags=job.gate_flags) for project, job in jobs.items()}
    reports = {}
    with site.replacing(out) as folder, ExitStack() as stack:
        checked: Iterable[Report] = in_parallel(check, projects.values(), options.jobs, pool)
        if options.strength:
            from im_pytest.strength.measure import add_strength, contained_pool

            contained, checked = stack.enter_context(closing(contained_pool())), list(checked)
        for (name, project), report in zip(projects.items(), checked, strict=True):
            if options.strength:
                with status_line() as update:
                    add_strength(report, jobs[project], contained, when_slow(update), options.jobs)
            if report.interrupted:
                raise KeyboardInterrupt
            reports[name] = report
            write(one_line(name, report, max(map(len, projects))))
        site.write_solutions(folder, reports, left_out)
    for file in left_out:
        write(printable(f"– {file} was not run: it belongs to no project."))
    good = sum(report.passes for report in reports.values())
    said = f"{good} of {count(len(reports), 'solution')} passed"
    if weak := good - sum(report.ok for report in reports.values()):
        said += f", but the tests of {weak} need a look"
    write(printable(f"\n{said}. Report: {shown(out / 'index.html')}"))
    return 0 if all(report.ok for report in reports.values()) else 1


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
    said = printable("  ".join([said.strip(), *report.notes]))
    return f"{sign} {printable(name).ljust(width)}  {said}".replace("\n", " ")
