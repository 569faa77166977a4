"""Reading three of five columns, ready to score. Only foldwise also checks the width of every row."""

import atexit
import json
import shutil
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from benchmarks.speed import Case
from foldwise.files.parts import list_parts
from foldwise.files.table import read_table

COLUMNS = ["truth", "a", "b"]
# How each form is written, then read by pandas and by Polars.
FORMS = {
    "CSV": (
        pl.DataFrame.write_csv,
        partial(pd.read_csv, usecols=COLUMNS),
        partial(pl.read_csv, columns=COLUMNS),
    ),
    "quoted CSV": (
        partial(pl.DataFrame.write_csv, quote_style="non_numeric"),
        partial(pd.read_csv, usecols=COLUMNS),
        partial(pl.read_csv, columns=COLUMNS),
    ),
    "CSV with Windows line ends": (
        partial(pl.DataFrame.write_csv, line_terminator="\r\n"),
        partial(pd.read_csv, usecols=COLUMNS),
        partial(pl.read_csv, columns=COLUMNS),
    ),
    "CSV with decimal commas": (
        partial(pl.DataFrame.write_csv, separator=";", decimal_comma=True),
        partial(pd.read_csv, usecols=COLUMNS, sep=";", decimal=","),
        partial(pl.read_csv, columns=COLUMNS, separator=";", decimal_comma=True),
    ),
    "Parquet": (
        pl.DataFrame.write_parquet,
        partial(pd.read_parquet, columns=COLUMNS),
        partial(pl.read_parquet, columns=COLUMNS),
    ),
    "JSON Lines": (pl.DataFrame.write_ndjson, partial(pd.read_json, lines=True), pl.read_ndjson),
}


@cache
def folder():
    path = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, path)
    return path


def total(table):
    return (table.labels("truth") == "yes").sum() + table.numbers("a").sum() + table.numbers("b").sum()


def build(form, rows, in_parts=False):
    rng, path = np.random.default_rng(0), folder() / "table"
    write, *readers = FORMS[form]
    truth = np.where(rng.random(rows) < 0.3, "yes", "no")
    write(
        pl.DataFrame(
            {"id": np.arange(rows), "truth": truth, **{n: rng.random(rows).round(6) for n in "abc"}}
        ),
        path,
    )

    def ours():
        if in_parts:
            return sum(total(part.read()) for part in list_parts(path, COLUMNS, rows=rows // 4))
        return total(read_table(path, columns=COLUMNS))

    def theirs(read):
        frame = read(path)
        return (frame["truth"] == "yes").sum() + frame["a"].sum() + frame["b"].sum()

    peers = zip(("pandas", "Polars, unchecked"), readers, strict=True)
    return {"foldwise": ours, **{name: partial(theirs, read) for name, read in peers}}


def build_long_prompts(items):
    """Two runs of a language model, of which only an id and a nested grade are needed."""
    paths = [folder() / f"{name}.jsonl" for name in ("old", "new")]
    for seed, path in enumerate(paths):
        grades = np.random.default_rng(seed).random(items) < 0.6
        rows = (
            {
                "id": item,
                "prompt": f'Question {item}: "why?"\n' * 150,
                "grade": {"ok": bool(ok), "why": "é" * 40},
            }
            for item, ok in enumerate(grades)
        )
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))

    def ours():
        return sum(read_table(path, columns=["id", "grade.ok"]).numbers("grade.ok").sum() for path in paths)

    def loads(path):
        with path.open() as lines:
            return sum(json.loads(line)["grade"]["ok"] for line in lines)

    return {"foldwise": ours, "json.loads": lambda: sum(map(loads, paths))}


def cases():
    yield Case("read nested JSON Lines, 2 × 15,000 long prompts", partial(build_long_prompts, 15_000))
    for rows in (100, 200_000, 2_000_000):
        yield Case(f"read CSV, {rows:,} rows", partial(build, "CSV", rows))
    for form in list(FORMS)[1:]:
        yield Case(f"read {form}, 500,000 rows", partial(build, form, 500_000))
    for form in ("CSV", "Parquet"):
        yield Case(f"read {form} in parts, 2,000,000 rows", partial(build, form, 2_000_000, in_parts=True))
