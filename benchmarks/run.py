"""Times every feature beside the peer, and prints a Markdown table. `nox -s bench` sets it up.

run.py OURS PEER [WORD ...]     two virtual environments; words pick cases by name
"""

import shutil
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from math import inf
from os import cpu_count
from pathlib import Path
from statistics import median
from subprocess import TimeoutExpired

import inputs
from measure import PATIENCE, Side, seconds, write

Timer = Callable[[Side, Path], float | None]  # None if that side lacks the feature

PANDAS = "import pandas\n"
PLOTS = "import pandas\nimport matplotlib.pyplot\n"


def session(interface: str, times: int = 30, pause: float = 0) -> Timer:
    def timer(side: Side, folder: Path) -> float | None:
        if side.is_peer and times >= 1000:
            return None
        script = str(Path(__file__).with_name("in_a_session.py").absolute())
        *said, taken = side.run(folder, "python", script, interface, str(times), str(pause)).splitlines()
        print(*said, sep="\n", end="\n" if said else "", file=sys.stderr)
        return float(taken)

    return timer


def first_check(interface: str, pause: float = 0) -> Timer:
    once = session(interface, 0, pause)
    return lambda side, folder: median(once(side, folder) or 0 for _ in range(5))


def in_marimo(side: Side, folder: Path) -> float:
    shutil.copy(Path(__file__).with_name("in_marimo.py"), folder)
    side.run(folder, "marimo", "export", "html", "in_marimo.py", "-o", "notebook.html")
    return float((folder / "median.txt").read_text(encoding="utf-8"))


def command(*argv: str, times: int = 9, exits: int = 0, ours_only: bool = False) -> Timer:
    def timer(side: Side, folder: Path) -> float | None:
        if side.is_peer and ours_only:
            return None
        try:
            return seconds(lambda: side.run(folder, *argv, exits=[exits]), times)
        except TimeoutExpired:
            return inf

    return timer


def per_hand_in(side: Side, folder: Path) -> float:
    """The peer has no class sweep, so it runs once per hand-in, on as many processors, for a sample."""
    students = sorted((folder / "in").iterdir())
    if not side.is_peer:
        sweep = ("pytest-check", "--sweep", ".", "--handins", "in")
        return seconds(lambda: side.run(folder, *sweep)) / len(students)

    def check(student: Path) -> None:
        for file in folder.glob("*.*"):
            if not file.name.startswith("sums"):
                shutil.copy(file, student)
        side.run(student, "pytest-check", "sums", exits=[0, 1])

    with ThreadPoolExecutor(cpu_count()) as threads:
        return seconds(lambda: list(threads.map(check, students[:20]))) / 20


def big_data() -> dict[str, str]:
    test = "\ndef test_data(module):\n    assert open('genome.txt').read(4) == 'ACGT'\n"
    files = inputs.project(2, 5) | inputs.hand_ins(500) | {"genome.txt": "ACGT" * 12_500_000}
    return files | {"test_sums.py": files["test_sums.py"] + test}


CHECK = ("pytest-check", "sums")
SWEEP = ("pytest-check", "--sweep", ".")
CASES: list[tuple[str, Callable[[], dict[str, str]], Timer]] = [
    ("check() again, 4 tests", inputs.project, session("check")),
    ("check() again, after a pause", inputs.project, session("check", pause=0.1)),
    ("check() again, all 4 failing", lambda: inputs.project(wrong=True), session("check")),
    ("check() again, 30 tests", lambda: inputs.project(6, 5), session("check", 15)),
    ("check() again, with a conftest.py", lambda: inputs.project() | {"conftest.py": ""}, session("check")),
    ("check() again, pandas", lambda: inputs.project(imports=PANDAS), session("check")),
    ("check() again, pandas and matplotlib", lambda: inputs.project(imports=PLOTS), session("check")),
    ("check() 1,000 times", inputs.project, session("check", 1000)),
    ("import and first check()", inputs.project, first_check("check")),
    ("import and first %%test", inputs.project, first_check("magic")),
    ("import and first %%test, a second apart", inputs.project, first_check("magic", pause=1)),
    ("%%test again, 30 tests", lambda: inputs.project(6, 5), session("magic", 15)),
    ("%%test again", inputs.project, session("magic")),
    ("%%test again, pandas", lambda: inputs.project(imports=PANDAS), session("magic")),
    ("check() again, in marimo", inputs.project, in_marimo),
    ("pytest-check, 4 tests", inputs.project, command(*CHECK)),
    ("pytest-check, pandas and matplotlib", lambda: inputs.project(imports=PLOTS), command(*CHECK, times=3)),
    ("pytest-check, 2,000 tests", lambda: inputs.project(100, 20), command(*CHECK, times=2)),
    (
        "pytest-check --all, 2,000 failing",
        lambda: inputs.project(100, 20, True),
        command(*CHECK, "--all", times=1, exits=1),
    ),
    ("raw pytest, 4 tests", inputs.project, command("pytest", "-q")),
    ("raw pytest, 2,000 tests", lambda: inputs.project(100, 20), command("pytest", "-q", times=2)),
    ("sweep, 8 projects", lambda: inputs.course(8), command(*SWEEP, times=2)),
    ("sweep, 200 projects", lambda: inputs.course(200), command(*SWEEP, times=1)),
    ("class of 500, per hand-in", lambda: inputs.project(2, 5) | inputs.hand_ins(500), per_hand_in),
    ("class of 500 with 50 MB of data, per hand-in", big_data, per_hand_in),
    (
        "strength, 50 lines",
        lambda: inputs.project(8, 2),
        command(*CHECK, "--strength", times=3, exits=1, ours_only=True),
    ),
    ("2,000 file cases", lambda: inputs.file_cases(2000, True), command(*CHECK, times=2, ours_only=True)),
    ("2,000 parametrized tests", lambda: inputs.file_cases(2000, False), command(*CHECK, times=2)),
]


def written(taken: float | None) -> str:
    if taken == inf:
        return f"over {PATIENCE} s"
    return "–" if taken is None else f"{taken:.2f} s" if taken >= 1 else f"{taken * 1000:.3g} ms"


def main() -> None:
    sides = [
        Side(Path(venv).absolute(), is_peer)
        for venv, is_peer in zip(sys.argv[1:3], (False, True), strict=True)
    ]
    print("| Case | Ours | Peer | Times faster |\n|---|--:|--:|--:|")
    for name, files, timer in CASES:
        if sys.argv[3:] and not any(word in name for word in sys.argv[3:]):
            continue
        times = []
        for side in sides:
            with tempfile.TemporaryDirectory() as folder:
                times.append(timer(side, write(Path(folder), files())))
        ours, peer = times
        ratio = "–"
        if ours and peer:
            ratio = f"over {PATIENCE / ours:.0f}" if peer == inf else f"{peer / ours:.2f}"
        print(f"| {name} | {written(ours)} | {written(peer)} | {ratio} |", flush=True)


if __name__ == "__main__":
    main()
