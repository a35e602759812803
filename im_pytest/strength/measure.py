"""Runs the tests on each changed version of the code, contained, and gathers what they miss."""

import ast
import time
from contextlib import closing
from itertools import islice
from pathlib import Path

from im_pytest import contain
from im_pytest.gaps import Gap, Strength
from im_pytest.job import Job, Variant
from im_pytest.projects import is_hidden_test
from im_pytest.report import Report, Status
from im_pytest.run.layout import layout_of
from im_pytest.run.parallel import in_parallel, processors
from im_pytest.run.pool import Pool
from im_pytest.run.processes import has_processes
from im_pytest.run.scratch import Scratches
from im_pytest.run.setup import read_text
from im_pytest.run.supervisor import Watcher
from im_pytest.strength.bench import Bench, Definition, Places, passed_in
from im_pytest.strength.changes import Change, Function, changes_in, emptied, parsed
from im_pytest.strength.remarks import constant_asserts, lines_of, unreached
from im_pytest.words import count

MOST_CHANGES = 2000
MOST_SECONDS = 600


def contained_pool() -> Pool:
    """Started at once, so that it gets ready while the tests have their ordinary run."""
    pool = Pool(environment=contain.environment(None))
    pool.spares = 0
    pool.warm_up()
    return pool


def add_strength(
    report: Report,
    job: Job,
    pool: Pool,
    watcher: Watcher | None = None,
    jobs: int | None = None,
    hide: bool = False,
) -> None:
    """With `hide`, the hidden tests are left out: the inputs that are shown are made from the tests' own."""
    if hide:
        job = job._replace(project=job.project.without_hidden_tests())
    if not report.ok:
        report.notes.append("The tests' strength is measured once they all pass.")
    elif not has_processes() or (job.cell and isinstance(job.cell.namespace, dict)):
        report.notes.append("The tests' strength was not measured: changed code needs a process of its own.")
    else:
        try:
            _measure(report, job, pool, watcher or (lambda _: None), jobs or processors())
        except KeyboardInterrupt:
            report.interrupted = True


def _measure(report: Report, job: Job, pool: Pool, watcher: Watcher, jobs: int) -> None:
    has_hidden = any(map(is_hidden_test, job.project.tests))
    passed = {
        test.id for test in report.tests if test.status is Status.PASSED and (has_hidden or not test.hidden)
    }
    texts = [text for _, text in job.cell.sources.values()] if job.cell else []
    private = [job.project.folder, job.project.tests_folder, Path.home()]
    # A student's folder may be all of Downloads, so at first only the files that are named are copied.
    for only_named in (True, False):
        layout = layout_of(job.project, texts=texts, only_named=only_named)
        with closing(Scratches(job.project, layout, private)) as scratches:
            bench = Bench(job, scratches, pool)
            again = bench.survey(watcher)
            if again.ok and passed == passed_in(again):
                report.strength, noticed = _try_changes(bench, watcher, jobs)
                report.strength.remarks = _remarks(bench, again, noticed, jobs)
                return
    reasons = [again.problem.message] if again.problem else []
    reasons += [test.message for test in again.tests if test.failure]
    said = "Nothing was tried: the tests do not pass in a scratch folder with no network."
    report.strength = Strength(cut_short=" ".join([said, *reasons[:1]]))


def _changes(bench: Bench, definition: Definition) -> list[Change]:
    changes = list(islice(changes_in(*definition), MOST_CHANGES + 1))
    if definition.file:  # a cell is not run again, so its defaults and class attributes cannot change
        functions = [node for node in ast.walk(definition.node) if isinstance(node, Function)]
        inside = {line for function in functions for part in function.body for line in lines_of(part)}
        inside -= {line for _, line in bench.spent & definition.places}
        changes = [change for change in changes if change.line in inside]
    return changes


def _try_changes(bench: Bench, watcher: Watcher, jobs: int) -> tuple[Strength, Places]:
    """Also gives the lines on which a change was noticed."""
    deadline = time.monotonic() + MOST_SECONDS
    definitions = bench.definitions
    quick = list(in_parallel(bench.quick_tests, definitions, jobs, bench.pool))
    tasks = [
        (change, definition, tests)
        for definition, tests in zip(definitions, quick, strict=True)
        for change in _changes(bench, definition)
    ]
    is_complete = len(tasks) <= MOST_CHANGES
    spread = 1 if is_complete else len(tasks) // MOST_CHANGES + 1
    chosen = [task for task in tasks[::spread] if parsed(task[0].source)]

    def attempt(task: tuple[Change, Definition, set[str]]) -> tuple[bool, Gap | None]:
        in_time = time.monotonic() < deadline
        return in_time, bench.judge(*task) if in_time else None

    strength, noticed = Strength(), set()
    results = in_parallel(attempt, chosen, jobs, bench.pool)
    for (was_tried, gap), (change, _, _) in zip(results, chosen, strict=True):
        strength.tried += was_tried
        watcher(f"the tests, on change {strength.tried:,} of {len(chosen):,}")
        if gap:
            (strength.gaps if gap.call else strength.unproven).append(gap)
        elif was_tried:
            noticed.add((change.file, change.line))
    if not is_complete or strength.tried < len(chosen):
        strength.cut_short = (
            f"Cut short: only {strength.tried:,} of {count(len(tasks), 'change')} were tried."
        )
    return strength, noticed


def _remarks(bench: Bench, report: Report, noticed: Places, jobs: int) -> list[str]:
    definitions = bench.definitions
    reached = bench.ever_reached | bench.spent
    remarks = []
    for definition in definitions:
        places = definition.places
        # The tests can depend on it in ways that the survey does not see, as through a table that it builds.
        if places & bench.ever_reached or not places & noticed:
            remarks += unreached(definition.node, {line for _, line in places & reached})
    if names := [getattr(one.node, "name", "") for one in definitions if one.places & bench.spent]:
        remarks.append(f"Not tried in full, since the cell itself calls them: {', '.join(names)}.")
    idle = in_parallel(lambda one: _passing_on_nothing(bench, report, one), definitions, jobs, bench.pool)
    remarks += filter(None, idle)
    cell = bench.job.cell
    if cell and cell.own_tests is not None:
        return remarks + constant_asserts(*cell.sources[cell.file])
    for test in bench.job.project.tests:
        remarks += constant_asserts(test.name, read_text(test))
    return remarks


def _passing_on_nothing(bench: Bench, report: Report, definition: Definition) -> str | None:
    file, source, node = definition
    if not isinstance(node, Function) or definition.places & bench.spent:
        return None
    own = {test.id for test in report.tests if test.function == node.name}
    own &= bench.tests_reaching(definition, bench.shared)
    if not own:
        return None
    result, _ = bench.try_out(Variant(file, source, emptied(source, node)), own, failfast=False)
    names = [test.name for test in result.for_students().tests if test.status is Status.PASSED]
    if not names:
        return None
    more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
    return f"Would pass even if {node.name} did nothing: {', '.join(names[:3])}{more}."
