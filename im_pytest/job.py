"""What a worker is asked to do, and the limits it works under."""

from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple

from im_pytest.projects import Project

TEST_SECONDS = 5.0
LOAD_SECONDS = 20.0
MEMORY_BYTES = 2 << 30
OUTPUT_BYTES = 16 << 10
TICK_SECONDS = 0.05  # how often time and memory are looked at

CANNOT_UNPACK = "The cell's objects could not be rebuilt in another process."

Send = Callable[..., None]  # send(kind, *values): one event, all of it JSON


# True while code under test is loaded in the caller's own process, where a check() in it must do nothing.
IS_LOADING = ContextVar("is_loading", default=False)


class Cell(NamedTuple):
    """Code under test that a notebook has run already."""

    file: str  # the name that the host compiled the cell under
    names: tuple[str, ...]  # what `module` holds
    sources: dict[str, tuple[str, str]]  # by file: what to call that cell, and its text
    homes: tuple[str, ...]  # the `__module__` of the notebook's functions
    namespace: bytes | dict[str, Any]  # pickled for another process, or the notebook's own
    libraries: tuple[str, ...] = ()
    own_tests: tuple[str, ...] | None = None  # if the tests are in the cell: the names to collect
    recursion_limit: int = 1000


class Sandbox(NamedTuple):
    """Where code that is not the user's own may go."""

    folder: str  # the one place it can write
    private: tuple[str, ...]  # never to be read, even inside a folder that Python needs


class Variant(NamedTuple):
    """A changed version of the code, to test in its place."""

    file: str  # a cell's, or empty for the code file
    original: str
    source: str
    function: str = ""
    seeds: Sequence[Any] = ()  # calls that the tests make
    probe: bool = False  # if the tests pass, look for an input that shows the change


class Job(NamedTuple):
    project: Project
    nice: bool = True
    raw: bool = False
    failfast: bool = False
    timeout: float | None = None
    cell: Cell | None = None
    flags: tuple[str, ...] = ()  # for our plugin: gates to open, and what to do about case files
    survey: bool = False  # also report what each test reaches and calls
    variant: Variant | None = None
    test_limit: float | None = None  # for every test, whatever its marker says
    sandbox: Sandbox | None = None
    same_tests: bool = False  # one collection of the tests may serve many jobs
    hidden: Mapping[str, bytes] = {}  # by path: the text of test files that the code must not read
    cells: tuple[
        tuple[int, int, str], ...
    ] = ()  # if the code file was a notebook: first line, last line, label
    # After a kill: the tests not to run again, each with the pytest reports that --raw replays.
    done: Mapping[str, list[dict[str, Any]]] = {}

    @property
    def pytest_explains(self) -> bool:
        return self.raw or not self.nice

    @property
    def has_tests_in_cell(self) -> bool:
        return self.cell is not None and self.cell.own_tests is not None

    @property
    def gate_flags(self) -> tuple[str, ...]:
        """The flags for a run that must not write case files."""
        return tuple(flag for flag in self.flags if not flag.endswith("-cases"))

    @property
    def load_seconds(self) -> float:
        return self.timeout or LOAD_SECONDS

    @property
    def test_seconds(self) -> float:
        return self.timeout or TEST_SECONDS
