"""`pytest-check --sweep`."""

from argparse import Namespace

from im_pytest.options import WrongCall
from im_pytest.projects import absolute, shown, solution_suffix
from im_pytest.render.text import printable, write
from im_pytest.report import count
from im_pytest.run.pool import Pool
from im_pytest.sweep.discovery import find_projects
from im_pytest.sweep.parallel import processors
from im_pytest.sweep.solutions import check_solutions, one_line

ONE_PROJECT_ONLY = ("target", "tests", "raw", "json", "html")


def sweep(options: Namespace, pool: Pool) -> int:
    # Imported now, while the helper is still busy importing pytest.
    from im_pytest.render import site

    for name in ONE_PROJECT_ONLY:
        if getattr(options, name):
            raise WrongCall(
                f"--sweep does not go with {options.target if name == 'target' else '--' + name}."
            )
    root, out = absolute(options.sweep), absolute(options.out or "sweep-report")
    if not root.is_dir():
        raise WrongCall(f"{options.sweep} is not a folder. Give --sweep the folder that holds the projects.")
    options.jobs = options.jobs or processors()
    projects, left_out = find_projects(root, solution_suffix(asked=True))
    if not projects:
        raise WrongCall(f"There is no test_<project>.py in {root} or below it.")
    pool.spares, pool.reuses = 0, False
    try:
        with site.replacing(out) as folder:
            reports = {}
            for name, report in check_solutions(projects, options, pool):
                reports[name] = report
                write(one_line(name, report, max(map(len, projects))))
            site.write_solutions(folder, reports, left_out)
    except site.OutputRefused as refusal:
        raise WrongCall(str(refusal)) from refusal
    except OSError as error:
        raise WrongCall(f"Cannot write the report to {out}: {error.strerror}.") from error
    for file in left_out:
        write(printable(f"– {file} was not run: it belongs to no project."))
    good = sum(report.ok for report in reports.values())
    write(
        printable(
            f"\n{good} of {count(len(reports), 'solution')} passed. Report: {shown(out / 'index.html')}"
        )
    )
    return 0 if good == len(reports) else 1
