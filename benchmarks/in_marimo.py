"""A marimo notebook that run.py has marimo's own kernel execute: times checks, and writes the median."""

import marimo

app = marimo.App()


@app.cell
def _():
    import statistics
    import time
    from pathlib import Path

    from im_pytest import check

    source, taken = Path("sums.py").read_text(encoding="utf-8"), []
    for number in range(32):
        Path("sums.py").write_text(f"{source}\nEDIT = {number}\n", encoding="utf-8")
        start = time.perf_counter()
        check("sums")
        taken.append(time.perf_counter() - start)
    Path("median.txt").write_text(str(statistics.median(taken[2:])), encoding="utf-8")
