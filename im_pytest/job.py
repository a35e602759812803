"""What a worker is asked to do, and the limits it works under."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from im_pytest.projects import Project

TEST_SECONDS = 5.0
LOAD_SECONDS = 20.0
MEMORY_BYTES = 2 << 30
OUTPUT_BYTES = 16 << 10
TICK_SECONDS = 0.05  # how often time and memory are looked at

Send = Callable[..., None]  # send(kind, *values): one event, all of it JSON


class Job(NamedTuple):
    project: Project
    nice: bool = True
    raw: bool = False
    failfast: bool = False
    timeout: float | None = None
    # After a kill: the tests not to run again, each with the pytest reports that --raw replays.
    done: Mapping[str, list[dict[str, Any]]] = {}

    @property
    def pytest_explains(self) -> bool:
        return self.raw or not self.nice

    @property
    def load_seconds(self) -> float:
        return self.timeout or LOAD_SECONDS

    @property
    def test_seconds(self) -> float:
        return self.timeout or TEST_SECONDS
