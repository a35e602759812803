"""`pytest-check --sweep`."""

import signal
from argparse import Namespace

from im_pytest import contain
from im_pytest.options import WrongCall
from im_pytest.projects import absolute, solution_suffix
from im_pytest.run.parallel import processors
from im_pytest.run.pool import Pool
from im_pytest.sweep.discovery import find_projects
from im_pytest.sweep.solutions import sweep_solutions

ONE_PROJECT_ONLY = ("target", "tests", "raw", "json", "html")


def sweep(options: Namespace, pool: Pool) -> int:
    for name in ONE_PROJECT_ONLY:
        if getattr(options, name):
            raise WrongCall(
                f"--sweep does not go with {options.target if name == 'target' else '--' + name}."
            )
    if options.strength and options.handins is not None:
        raise WrongCall("--strength is for the reference solutions. Run it without --handins.")
    if options.gradebook_column and not options.gradebook:
        raise WrongCall("--gradebook-column goes with --gradebook.")
    if options.gradebook and options.handins is None:
        raise WrongCall("--gradebook goes with --handins.")
    root, out = absolute(options.sweep), absolute(options.out or "sweep-report")
    if not root.is_dir():
        raise WrongCall(f"{options.sweep} is not a folder. Give --sweep the folder that holds the projects.")
    # One more for a class, to work while this process writes the pages.
    options.jobs = options.jobs or processors() + (options.handins is not None)
    skip = [] if options.handins is None else [absolute(options.handins)]
    if skip and root.is_relative_to(skip[0]):
        raise WrongCall(
            "The projects must not be inside the hand-ins. Put the hand-ins in a folder of their own."
        )
    projects, left_out = find_projects(root, solution_suffix(asked=True), skip)
    if not projects:
        raise WrongCall(f"There is no test_<project>.py in {root} or below it.")
    # These too must clear away the scratch folders and the half-written report.
    for ending in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(ending) is signal.SIG_DFL:
            signal.signal(ending, signal.default_int_handler)
    pool.spares, pool.reuses = 0, bool(skip)
    if skip:
        pool.environment = contain.environment(None)
        pool.warm_up()
    # Imported only now, while the helper is busy importing pytest.
    from im_pytest.render.site import OutputRefused

    try:
        if skip:
            from im_pytest.sweep.classes import sweep_class

            return sweep_class(projects, left_out, out, options, pool)
        return sweep_solutions(projects, left_out, out, options, pool)
    except OutputRefused as refusal:
        raise WrongCall(str(refusal)) from refusal
    except BrokenPipeError:
        raise
    except OSError as error:
        raise WrongCall(f"The sweep stopped, and no report was written: {error}") from error
