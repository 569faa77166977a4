"""python -m benchmarks.large: the time and peak memory of compare on more rows than are kept in memory."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl

PART_ROWS = 5_000_000
RUNS = {
    "accuracy, precision, recall, F1": ["--truth", "y", "--threshold", "0.5"],
    "log loss, Brier": ["--truth", "y", "--metric", "log_loss", "--metric", "brier"],
    "RMSE, MAE, R²": ["--truth", "number"],
    "AUC with DeLong's test": ["--truth", "y", "--metric", "roc_auc"],
}


def write(folder, rows, ending):
    from benchmarks.speed._inputs import binary

    for number in range(rows // PART_ROWS):
        truth, a, b = binary(PART_ROWS, 0.3, seed=number)
        table = pl.DataFrame({"y": truth, "a": a, "b": b, "number": (a + truth) / 2})
        getattr(table, f"write_{ending}")(folder / f"part{number}.{ending}")


def measured(folder, options):
    """Seconds, peak bytes, and the rows that the result counts."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "foldwise", "compare", folder, "--models", "a,b", "--json", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        result = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    return time.perf_counter() - start, usage.ru_maxrss * 1024, result["rows"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000_000)
    parser.add_argument("--format", choices=["parquet", "csv"], default="parquet")
    parser.add_argument("--write-to", type=Path, help="only write the data, to this folder")
    options = parser.parse_args()
    if options.write_to:
        write(options.write_to, options.rows, options.format)
        return
    with tempfile.TemporaryDirectory() as folder:
        # In a process of its own, because a child starts with its parent's peak memory.
        subprocess.run([sys.executable, "-m", __spec__.name, *sys.argv[1:], "--write-to", folder], check=True)
        print("| Metrics of two models | Time | Rows a second | Peak memory | Bytes per row and model |")
        print("|---|---|---|---|---|")
        for name, run in RUNS.items():
            seconds, peak, rows = measured(folder, run)
            print(
                f"| {name} | {seconds:.1f} s | {rows / seconds / 1e6:.1f}M | {peak / 1e9:.2f} GB | {peak / rows / 2:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
