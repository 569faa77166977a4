"""What a report adds to a run, and its size.

`python -m benchmarks.speed.report` checks the targets: under 1.5 MB, and no more time than three imports of
matplotlib.pyplot and two seconds.
"""

import subprocess
import sys
from functools import partial

import numpy as np

import foldwise as fw
from benchmarks.speed import Case

MOST_BYTES = 1_500_000
_ADDED = """
import sys, time
from benchmarks.speed.report import compared
result = compared(int(sys.argv[1]))
repr(result)
start = time.perf_counter(), time.process_time()
size = len(result.to_html().encode())
print(time.perf_counter() - start[0], time.process_time() - start[1], size)
"""
_PYPLOT = """
import time
start = time.perf_counter(), time.process_time()
import matplotlib.pyplot
print(time.perf_counter() - start[0], time.process_time() - start[1])
"""


def compared(rows):
    rng = np.random.default_rng(0)
    truth = rng.random(rows) < 0.2
    gaps = {"a": 1.5, "b": 1.2}
    return fw.compare(
        truth, {n: 1 / (1 + np.exp(1 - gap * truth - rng.normal(size=rows))) for n, gap in gaps.items()}
    )


def ranked(datasets, models):
    rng = np.random.default_rng(0)
    return fw.rank({f"m{n}": rng.normal(n / 10, size=datasets) for n in range(models)}, better="higher")


def build(make, show):
    return {"foldwise": partial(show, make())}


def cases():
    for rows in (100, 1_000_000, 10_000_000):
        page = partial(build, partial(compared, rows), lambda result: result.to_html())
        yield Case(f"report of compare, {rows:,} rows", page, warm_up=False)
    for name, show in {
        "report": lambda result: result.to_html(),
        "terminal text": repr,
        "LaTeX table": lambda result: result.to_latex(),
        "notebook view": lambda result: result._repr_html_(),
    }.items():
        yield Case(f"{name} of rank, 128 data sets by 40", partial(build, partial(ranked, 128, 40), show))


def _measured(code, *arguments):
    return [float(word) for word in subprocess.check_output([sys.executable, "-c", code, *arguments]).split()]


def main():
    """python -m benchmarks.speed.report: the two targets, in new processes so that imports count."""
    wall, cpu = min(_measured(_PYPLOT) for _ in range(3))
    budget = 3 * wall + 2
    print(f"Budget: {budget:.2f} s ({3 * cpu + 2:.2f} s of CPU) and {MOST_BYTES:,} bytes.\n")
    print("| Rows | A report adds | CPU | Size |\n|---|---|---|---|")
    met = True
    for rows in (100, 100_000, 10_000_000):
        wall, cpu, size = _measured(_ADDED, str(rows))
        print(f"| {rows:,} | {wall:.2f} s | {cpu:.2f} s | {size / 1000:,.0f} kB |", flush=True)
        met &= wall <= budget and size <= MOST_BYTES
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
