"""`pytest-check --sweep DIR --handins ...`: from a download to marks."""

import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

from im_pytest import contain
from im_pytest.marks import HandIn
from im_pytest.options import WrongCall
from im_pytest.projects import Project, absolute, shown
from im_pytest.render import site
from im_pytest.render.class_site import ClassSite
from im_pytest.render.gradebook import Gradebook
from im_pytest.render.text import printable, show, write
from im_pytest.run.parallel import in_parallel
from im_pytest.run.pool import Pool
from im_pytest.sweep.discovery import without_copies
from im_pytest.sweep.download import open_download
from im_pytest.sweep.marking import Marker
from im_pytest.sweep.solutions import one_line


def sweep_class(
    found: dict[str, Project], left_out: list[str], out: Path, options: Namespace, pool: Pool
) -> int:
    projects = without_copies(found.values())
    names = [project.name for project in projects]
    if twice := [name for name, uses in Counter(names).items() if uses > 1]:
        raise WrongCall(
            f"There is more than one project called {twice[0]}. Give --sweep the folder of the one to mark."
        )
    download_path = absolute(options.handins)
    if out.is_relative_to(download_path) or download_path.is_relative_to(out):
        raise WrongCall(
            "The report and the hand-ins must be in separate folders. Name another folder with --out."
        )
    sheet = [absolute(options.gradebook)] if options.gradebook else []
    gradebook = Gradebook(sheet[0], options.gradebook_column) if sheet else None
    site.claim(out)
    leave_out = [download_path, out, *sheet]
    private = [*leave_out, absolute(options.sweep), Path.cwd(), Path.home()]
    with ExitStack() as stack:
        download = stack.enter_context(open_download(download_path, names))
        markers = [Marker(project, options, pool, private, leave_out) for project in projects]
        for marker in markers:
            stack.callback(marker.scratches.close)
        stack.callback(pool.close)  # first, so that nothing is at work in the scratch folders
        references = list(in_parallel(Marker.reference, markers, options.jobs, pool))
        for name, report in zip(names, references, strict=True):
            write(one_line(f"{name} (solution)", report, 0))
        if failed := [report for report in references if not report.ok]:
            write("")
            show(failed[0])
            write("\nNo marks were written: a reference solution must pass its own tests first.")
            write("It runs as a hand-in does: with the project's data, but no solution file and no network.")
            return 1
        schemes = [marker.adopt(report, names) for marker, report in zip(markers, references, strict=True)]
        tasks = [(marker, bundle) for bundle in download.bundles for marker in markers]
        pool.size = 2 * options.jobs * len(markers)
        with site.replacing(out) as folder:
            pages = ClassSite(folder, schemes, contain.guards())
            marked = in_parallel(lambda task: task[0].mark(task[1]), tasks, options.jobs, pool)
            for hand_in in _with_progress(marked, len(tasks)):
                pages.add(hand_in)
            notes = [f"{file} was not run: it belongs to no project." for file in left_out]
            notes += [f"{report.project}: {note}" for report in references for note in report.notes]
            lines = pages.finish(download.unmatched, notes, gradebook)
    write(printable("\n".join(["", *lines, f"Report: {shown(out / 'index.html')}"])))
    return 0


def _with_progress(hand_ins: Iterable[HandIn], total: int) -> Iterator[HandIn]:
    if not sys.stderr.isatty():
        return iter(hand_ins)
    from tqdm import tqdm

    return iter(tqdm(hand_ins, total=total, unit=" hand-ins", leave=False, dynamic_ncols=True))
