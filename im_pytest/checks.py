"""A check as the user asked for it, with the tests' strength if that was asked for too."""

from argparse import Namespace
from contextlib import closing
from pathlib import Path

from im_pytest.job import Cell, Job
from im_pytest.projects import Project, ProjectError, find_project, is_hidden_test, solution_suffix
from im_pytest.report import Blame, Failure, Report
from im_pytest.run.pool import Pool
from im_pytest.run.setup import collected_files
from im_pytest.run.static_tests import collects_the_same
from im_pytest.run.supervisor import Watcher, run

_LAST_SEEN: dict[tuple[Path, ...], int] = {}


def job_for(project: Project, options: Namespace, cell: Cell | None = None) -> Job:
    return Job(
        project,
        options.nice,
        options.raw,
        options.failfast,
        options.timeout,
        cell,
        flags=tuple(options.flags),
    )


def not_started(name: str, reason: Exception | str) -> Report:
    return Report(name, problem=Failure(str(reason), Blame.SETUP))


def check_project(options: Namespace, pool: Pool, watcher: Watcher | None = None) -> Report:
    try:
        project = find_project(options.target, options.tests, solution_suffix(options.solution))
    except ProjectError as error:
        return not_started(str(options.target), error)
    return check_job(job_for(project, options), options, pool, watcher)


def check_job(job: Job, options: Namespace, pool: Pool, watcher: Watcher | None = None) -> Report:
    """For whoever wrote the code. Hidden tests are shown in full for a solution, or if asked for alone."""
    is_for_teacher = job.project.solution or all(map(is_hidden_test, job.project.tests))
    if not options.strength:
        report = run(job._replace(same_tests=pool.spares > 0 and _tests_stay_the_same(job)), pool, watcher)
    else:
        from im_pytest.strength.measure import add_strength, contained_pool

        with closing(contained_pool()) as contained:
            job = job._replace(raw=False, flags=job.gate_flags)
            report = run(job, pool, watcher)
            add_strength(report, job, contained, watcher, hide=not is_for_teacher)
    return report if is_for_teacher else report.for_students()


def _tests_stay_the_same(job: Job) -> bool:
    """Whether to collect them ahead of the next check. Not while they are being edited."""
    files = collected_files(job.project.tests)
    is_unchanged = _LAST_SEEN.get(job.project.tests, hash(files)) == hash(files)
    _LAST_SEEN[job.project.tests] = hash(files)
    return is_unchanged and collects_the_same(job, files)
