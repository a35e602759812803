"""What the library costs where the peer is no yardstick. Needs psutil, and a Unix.

costs.py VENV     a virtual environment with im-pytest and no other pytest plugin
"""

import re
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from subprocess import DEVNULL

import inputs
import psutil
from measure import ENVIRONMENT, Side, seconds, write

OWN_FIXTURE = """
    import pytest, sums

    def pytest_configure(config):
        config.addinivalue_line("markers", "requires")

    @pytest.fixture(scope="module")
    def module():
        return sums
"""
WORK = """
    def fibonacci(n):
        return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

    def loop(n):
        total = 0
        for number in range(n):
            total += number
        return total
"""
TIMED_TEST = """
    import time

    def test_it(module):
        start = time.perf_counter()
        {}
        open("taken.txt", "w").write(str(time.perf_counter() - start))
"""


def compare(name: str, ours: Callable[[], float], plain: Callable[[], float]) -> None:
    """In turns, and the least of each, since the differences are smaller than the noise."""
    pairs = [(ours(), plain()) for _ in range(15)]
    with_ours, without = map(min, zip(*pairs, strict=True))
    print(
        f"| {name} | {with_ours * 1000:.0f} ms | {without * 1000:.0f} ms | {with_ours / without - 1:+.0%} |"
    )


def plugin(side: Side, home: Path, functions: int) -> None:
    files = inputs.project(functions, 5)
    course = write(home / f"course{functions}", files)
    tests = re.sub(r"@requires\.(\w+)", r"@pytest.mark.requires('\1')", files["test_sums.py"])
    files |= {"test_sums.py": tests.replace("from im_pytest import requires", ""), "conftest.py": OWN_FIXTURE}
    other = write(home / f"other{functions}", files)

    def pytest(folder: Path, *args: str) -> Callable[[], float]:
        return lambda: seconds(lambda: side.run(folder, "pytest", "-q", *args))

    for kind, folder in (("an unrelated suite", other), ("a project", course)):
        compare(
            f"raw pytest, {kind} of {functions * 5} tests",
            pytest(folder),
            pytest(other, "-p", "no:im_pytest"),
        )


def explaining(side: Side, home: Path, name: str, line: str) -> None:
    folder = write(home / name, {"sums.py": WORK, "test_sums.py": TIMED_TEST.format(line)})

    def taken(*command: str) -> float:
        side.run(folder, *command)
        return float((folder / "taken.txt").read_text(encoding="utf-8"))

    compare(
        f"check against raw pytest, {name}", lambda: taken("pytest-check", "sums"), lambda: taken("pytest")
    )


def big_class(side: Side, home: Path, students: int) -> None:
    folder = write(home / f"class{students}", inputs.project(2, 5) | inputs.hand_ins(students))
    command = [side.venv / "bin/pytest-check", "--sweep", ".", "--handins", "in"]
    start, most = time.perf_counter(), 0
    sweep = psutil.Popen(command, cwd=folder, env=ENVIRONMENT, stdout=DEVNULL)
    while sweep.poll() is None:
        most = max(most, sweep.memory_info().rss)
        time.sleep(0.1)
    assert sweep.returncode == 0
    print(f"{students:,} hand-ins: {time.perf_counter() - start:.0f} s, main process {most >> 20} MB")


def main() -> None:
    side = Side(Path(sys.argv[1]).absolute(), is_peer=False)
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        print("| Case | With | Without | Cost |\n|---|--:|--:|--:|")
        for functions in (6, 100):
            plugin(side, home, functions)
        explaining(side, home, "recursive Fibonacci", "assert module.fibonacci(30)")
        explaining(side, home, "a tight loop", "assert module.loop(5_000_000)")
        explaining(
            side, home, "200,000 tiny calls by the test", "for _ in range(200_000): assert module.loop(2)"
        )
        for students in (1_300, 13_000):
            big_class(side, home, students)


if __name__ == "__main__":
    main()
