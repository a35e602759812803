"""Changes tried per second, beside mutmut, on the same course project.

python benchmarks/against_mutmut.py VENV_WITH_IM_PYTEST VENV_WITH_MUTMUT [--project NAME]

Each command is timed whole and from a clean folder. The two make different changes, so rates are compared.
"""

import argparse
import json
import re
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from measure import Side, write

COURSE_PROJECTS = Path(__file__).parent.parent / "course_projects"


def lay_out(name: str, folder: Path) -> None:
    """The solution as the code, and its tests in plain pytest, which both sides can run."""
    source = COURSE_PROJECTS / name
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("*.py", "__pycache__", ".*"))
    data = [path.name for path in folder.iterdir()]
    tests = (source / f"test_{name}.py").read_text(encoding="utf-8")
    tests = re.sub(r"(?m)^(from im_pytest |@requires|@pytest\.mark\.(hint|points|timeout)).*\n", "", tests)
    tests += f"\nimport pytest\n@pytest.fixture\ndef module():\n    import {name}\n    return {name}\n"
    settings = f"[tool.mutmut]\nsource_paths = ['{name}.py']\nalso_copy = {[*data, f'test_{name}.py']}\n"
    code = (source / f"{name}_solution.py").read_text(encoding="utf-8")
    write(folder, {f"{name}.py": code, f"test_{name}.py": tests, "pyproject.toml": settings})


def ours(side: Side, name: str, folder: Path) -> int:
    report = side.run(folder, "pytest-check", name, "--strength", "--json", exits=(0, 1))
    return int(json.loads(report)["strength"]["tried"])


def mutmut(side: Side, name: str, folder: Path) -> int:
    output = side.run(folder, "mutmut", "run")
    return int(re.findall(r"(\d+)/\d+ +🎉", output)[-1])


def rate(run: Callable[[Side, str, Path], int], side: Side, name: str, times: int) -> float:
    taken = []
    for _ in range(times):
        with tempfile.TemporaryDirectory() as home:
            folder = Path(home, name)
            lay_out(name, folder)
            start = time.perf_counter()
            tried = run(side, name, folder)
            taken.append(time.perf_counter() - start)
    seconds = statistics.median(taken)
    print(f"{run.__name__:8}{tried:5} changes in {seconds:5.2f} s: {tried / seconds:5.1f} a second")
    return tried / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ours", type=Path)
    parser.add_argument("mutmut", type=Path)
    parser.add_argument("--project", default="orfproject")
    parser.add_argument("--times", type=int, default=3)
    options = parser.parse_args()
    our_rate = rate(ours, Side(options.ours.absolute(), is_peer=False), options.project, options.times)
    their_rate = rate(mutmut, Side(options.mutmut.absolute(), is_peer=True), options.project, options.times)
    print(f"{our_rate / their_rate:.1f} times mutmut's rate")


if __name__ == "__main__":
    main()
