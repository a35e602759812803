"""Run by run.py with one side's Python, in a project's folder: times checks that follow each other.

in_a_session.py check|magic TIMES PAUSE

With no TIMES, it is the import and the first check that are timed, less the pause between them.
"""

import io
import statistics
import sys
import time
from contextlib import redirect_stdout
from pathlib import Path

import psutil

interface, times, pause = sys.argv[1], int(sys.argv[2]), float(sys.argv[3])
source = Path("sums.py").read_text(encoding="utf-8")

if interface == "magic":
    from IPython.core.interactiveshell import InteractiveShell

    shell = InteractiveShell.instance()
    began = time.perf_counter()
    shell.run_cell("import im_pytest")

    def check(edited: str) -> None:
        shell.run_cell(f"%%test sums\n{edited}").raise_error()

else:
    began = time.perf_counter()
    import im_pytest

    def check(edited: str) -> None:
        im_pytest.check("sums")


def footprint() -> str:
    this = psutil.Process()
    family = [this, *this.children(recursive=True)]
    alive = [process for process in family if process.status() != psutil.STATUS_ZOMBIE]
    return f"{this.memory_info().rss >> 20} MB, {len(alive)} processes, {this.num_fds()} descriptors"


importing, taken = time.perf_counter() - began, []
for number in range(times + 2):
    edited = f"{source}\nEDIT = {number}\n"
    Path("sums.py").write_text(edited, encoding="utf-8")
    time.sleep(pause)
    start = time.perf_counter()
    with redirect_stdout(io.StringIO()):
        check(edited)
    taken.append(time.perf_counter() - start)
    if times >= 1000 and number in (50, times):
        time.sleep(0.2)
        print(f"after {number} checks: {footprint()}")
Path("sums.py").write_text(source, encoding="utf-8")
print(statistics.median(taken[2:]) if times else importing + taken[0])
