"""The pytest plugin: the `module` fixture, `requires`, solution mode and the not-defined banner.

Every pytest run on the machine imports this file, so it imports little and leaves other suites alone.
"""

from __future__ import annotations

import gc
import inspect
import sys
from collections.abc import Generator, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from traceback import walk_tb
from types import ModuleType

import pytest

from im_pytest import _import, gates
from im_pytest.notices import Notice, notify, sentences
from im_pytest.plugin import flags
from im_pytest.plugin.alarm import Alarm
from im_pytest.plugin.course import COURSE, Course
from im_pytest.plugin.eval_fixtures import mock_docker_sandbox, set_model_roles  # noqa: F401
from im_pytest.plugin.markers import marked_names, marked_number
from im_pytest.projects import missing_code, solution_suffix

MARKERS = (
    "requires(*names): wait until the student's code defines these names",
    "timeout(seconds): stop the test after this long",
    "hint(text): shown to the student when the test fails",
    "forbids(*names): fail if the code under test uses one of these names",
    "cases: added by @cases",
    *gates.MARKERS,
    "points(n): what the test is worth in a class sweep",
)
SWITCHES = {
    "--solution": "test <project>_solution.py in place of <project>.py",
    "--accept-cases": "write the output of cases that have no expectation yet",
    "--rewrite-cases": "also replace the expectations that differ",
    **{gate.flag: f"run the {gate.what}" for gate in gates.GATES},
}
FLAGS = [*SWITCHES, "--solution-suffix"]
ALARM = pytest.StashKey[Alarm]()
MODULE_IS_TAKEN = pytest.StashKey[bool]()
MISSING = pytest.StashKey[list[str]]()
_AS_IT_IS = nullcontext()


def pytest_addoption(parser: pytest.Parser) -> None:
    for flag, help in SWITCHES.items():
        flags.add(parser, flag, help, action="store_true")
    for gate in gates.GATES:
        parser.addini(gate.setting, f"run the {gate.what} by default", type="bool", default=False)
    flags.add(parser, "--solution-suffix", "test <project>SUFFIX.py in its place", metavar="SUFFIX")


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> Generator[None]:
    early = flags.claim(parser, args, FLAGS)
    if COURSE not in early_config.stash:
        _open_course(early_config, parser, early)
    yield
    args[:] = flags.claim(parser, args, FLAGS)
    if args != early and not early_config.stash[COURSE].only:  # a conftest.py has that flag too
        early_config.stash[COURSE].close()
        _open_course(early_config, parser, args)


def _open_course(config: pytest.Config, parser: pytest.Parser, args: list[str]) -> None:
    asked = any(arg.startswith("--im-solution") for arg in args)
    options = parser.parse_known_args(args) if asked else config.known_args_namespace
    suffix = options.im_solution_suffix or solution_suffix(options.im_solution)
    course = config.stash[COURSE] = Course(config.invocation_params.dir, suffix)
    config.add_cleanup(course.close)
    if suffix:
        patch = pytest.MonkeyPatch()
        patch.setattr(sys, "dont_write_bytecode", True)
        config.add_cleanup(patch.undo)


@pytest.hookimpl(trylast=True)
def pytest_configure(config: pytest.Config) -> None:
    for marker in MARKERS:
        config.addinivalue_line("markers", marker)
    flags.publish(config, SWITCHES)
    # Not there yet when a conftest.py names this plugin in pytest_plugins.
    course = config.stash.setdefault(COURSE, Course(config.invocation_params.dir, solution_suffix()))
    wants_cache = any(config.getoption(name, False) for name in ("lf", "failedfirst", "newfirst"))
    if course.suffix and not wants_cache:
        stop_caching(config)


def stop_caching(config: pytest.Config) -> None:
    for name in ("lfplugin", "nfplugin"):  # these write .pytest_cache
        if config.pluginmanager.has_plugin(name):
            config.pluginmanager.unregister(name=name)


def pytest_plugin_registered(plugin: object, manager: pytest.PytestPluginManager) -> None:
    if isinstance(plugin, ModuleType) and vars(plugin).get("module", module) is not module:
        config = manager.get_plugin("pytestconfig")
        if isinstance(config, pytest.Config):
            config.stash[MODULE_IS_TAKEN] = True


def pytest_ignore_collect(collection_path: Path, config: pytest.Config) -> bool | None:
    """With --doctest-modules, pytest would import the stub."""
    suffix = config.stash[COURSE].suffix
    if suffix and collection_path.suffix == ".py" and not collection_path.name.startswith("test_"):
        return collection_path.with_stem(collection_path.stem + suffix).is_file() or None
    return None


def pytest_collectstart(collector: pytest.Collector) -> None:
    if isinstance(collector, pytest.Module):
        course = collector.config.stash[COURSE]
        course.module_is_taken = MODULE_IS_TAKEN in collector.config.stash
        if course.is_project(collector.path):
            course.enter(collector.path)
            course.vet_if_suspect(collector.path)
            if not gc.get_freeze_count() and "pytest" in " ".join(sys.argv[:1]):
                gc.freeze()  # or pytest ends by searching its own objects for garbage: a tenth of a short run
        else:
            course.leave()


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    gates.apply_gates(config, items)


@pytest.fixture(scope="module")
def module(request: pytest.FixtureRequest) -> ModuleType:
    """The code under test: <project>.py for the tests in test_<project>.py."""
    __tracebackhide__ = True
    return _load(request.config.stash[COURSE], request.node)


def _load(course: Course, node: pytest.Item | pytest.Collector) -> ModuleType:
    __tracebackhide__ = True
    code = course.enter(node.path)
    if not course.only and not code.path.is_file():
        pytest.fail(missing_code(code.path), pytrace=False)
    return code.load()


def is_project_test(item: pytest.Item) -> bool:
    course = item.config.stash[COURSE]
    if course.is_project(item.path):
        return True
    if "module" not in getattr(item, "fixturenames", ()):
        return False
    # pytest has no public way to ask whose fixture a name stands for.
    definitions = item._fixtureinfo.name2fixturedefs.get("module")  # type: ignore[attr-defined]
    return bool(definitions) and definitions[-1].func.__module__ == __name__


def pytest_runtest_setup(item: pytest.Item) -> None:
    __tracebackhide__ = True
    course = item.config.stash[COURSE]
    if not is_project_test(item):
        course.leave()
        return
    course.enter(item.path)
    if names := marked_names(item, "requires"):
        loaded = _load(course, item)
        if missing := [name for name in names if not _defines(loaded, name)]:
            item.stash[MISSING] = missing
            pytest.skip(f"not defined yet: {', '.join(missing)}")


def _defines(owner: object, name: str) -> bool:
    """The name may be dotted, as in Strand.count."""
    first, _, rest = name.partition(".")
    return hasattr(owner, first) and (not rest or _defines(getattr(owner, first), rest))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None]:
    __tracebackhide__ = True
    course = item.config.stash[COURSE]
    marks = {mark.name for mark in item.iter_markers()}
    is_project = is_project_test(item)
    if course.vet:
        course.vet.suspects.clear()
    if is_project and "forbids" in marks:
        _import("plugin.rules").refuse_forbidden(item, course.code_for(item.path))
    with (
        _time_limit(item) if is_project and "timeout" in marks and not course.only else _AS_IT_IS,
        _import("golden.running").running(item) if "cases" in marks else _AS_IT_IS,
    ):
        yield
    if is_project:
        _refuse_unearned_pass(item, course)


def _refuse_unearned_pass(item: pytest.Item, course: Course) -> None:
    __tracebackhide__ = True
    code = course.code_for(item.path)
    function = inspect.unwrap(item.function) if isinstance(item, pytest.Function) else None
    test = getattr(function, "__code__", None)
    if test and (fault := code.faults(test.co_filename).get(test.co_firstlineno)):
        _import("plugin.rules").refuse_toothless(fault, code.label(test.co_filename), item.config)
    if course.vet and course.vet.suspects:
        _import("plugin.rules").refuse_equal_to_everything(course.vet)


@contextmanager
def _time_limit(item: pytest.Item) -> Iterator[None]:
    """Holds a test to its `timeout` marker under raw pytest, unless a plugin or debugger is in charge."""
    config, seconds = item.config, marked_number(item, "timeout")
    is_debugged = (
        any(config.getoption(name, False) for name in ("usepdb", "trace")) or "pydevd" in sys.modules
    )
    if not seconds or is_debugged or config.pluginmanager.has_plugin("timeout"):
        yield
        return
    with Alarm(lambda _: pytest.fail.Exception(f"Timeout: still running after {seconds:g} s")) as alarm:
        config.stash[ALARM] = alarm
        alarm.set(seconds)
        yield


def pytest_enter_pdb(config: pytest.Config) -> None:
    if ALARM in config.stash:
        config.stash[ALARM].set(0)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    raised = call.excinfo and call.excinfo.value  # unittest's SkipTest is replaced further in
    report = yield
    if report.failed and raised and item.get_closest_marker("huggingface") and gates.is_gated_dataset(raised):
        reason = "the dataset is gated, and this token has no access to it"
        report.outcome, report.longrepr = "skipped", (str(item.path), item.location[1] or 0, reason)
        notify(
            item, Notice("huggingface test", "left out: their dataset is gated. Ask for access on its page.")
        )
    if notices := vars(item).pop("im_notices", None):
        report.im_notices = [list(notice) for notice in notices]  # type: ignore[attr-defined]
    if call.excinfo is None or not is_project_test(item):
        return report
    code = item.config.stash[COURSE].code_for(item.path)
    if call.when == "setup" and MISSING in item.stash:
        names = item.stash[MISSING]
        if code.solution:
            _fail(report, f"{code.path.name} does not define {', '.join(names)}, which this test requires.")
        else:
            report.not_defined = {code.path.name: names}  # type: ignore[attr-defined]  # xdist carries it over
    elif report.skipped and _skipped_by(str(code.path), raised or call.excinfo.value):
        _fail(report, f"{code.path.name} tried to skip this test. Only the test file may do that.")
    return report


def _fail(report: pytest.TestReport, message: str) -> None:
    report.outcome, report.longrepr, report.when = "failed", message, "call"
    vars(report).pop("wasxfail", None)


def _skipped_by(file: str, error: BaseException) -> bool:
    return any(
        frame.f_code.co_filename == file
        for cause in (error, error.__context__)
        if cause is not None and type(cause).__name__ in ("Skipped", "XFailed", "SkipTest")
        for frame, _ in walk_tb(cause.__traceback__)
    )


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    reports = (one for kind, group in terminalreporter.stats.items() if kind != "deselected" for one in group)
    for sentence in sentences(notice for report in reports for notice in getattr(report, "im_notices", ())):
        terminalreporter.line(sentence, yellow=True)
    missing: dict[str, dict[str, None]] = {}
    for report in terminalreporter.stats.get("skipped", []):
        for file, names in getattr(report, "not_defined", {}).items():
            missing.setdefault(file, {}).update(dict.fromkeys(names))
    if missing:
        terminalreporter.section("functions not defined yet", yellow=True)
        for file, names in missing.items():
            terminalreporter.line(f"{file}: {', '.join(names)}")
        terminalreporter.line("Their tests were skipped, and will run once you have written them.")
