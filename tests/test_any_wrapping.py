"""One table gives one result in every format, layout, column order and chunking."""

import csv
import json
from importlib import import_module

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import foldwise as fw
from foldwise.files import signatures
from foldwise.files.parts import list_parts
from foldwise.files.table import read_table


def generated(rows=240):
    """Sorted by site and then by class, so that neither the first rows nor any part is like the whole."""
    rng = np.random.default_rng(13)
    x = rng.normal(size=rows).round(3)
    is_sick = x + rng.normal(size=rows) > 0
    frame = pd.DataFrame(
        {
            "truth": np.where(is_sick, "sick", "well"),
            "old": (1 / (1 + np.exp(-x - 2 * rng.normal(size=rows)))).round(4),
            "new": (1 / (1 + np.exp(-x))).round(4),
            "dose": np.where(rng.random(rows) < 0.15, np.nan, x),
            "smokes": is_sick ^ (rng.random(rows) < 0.3),
            "ward": rng.choice(["01", "1", "café, east"], rows),
            "site": rng.choice(["north", "south"], rows),
        }
    )
    return frame.sort_values(["site", "truth"], ignore_index=True)


def as_csv(**options):
    return lambda frame, path: frame.to_csv(path, **{"index": False} | options)


def as_json(orient, **options):
    return lambda frame, path: frame.to_json(path, orient=orient, **options)


def shuffled_index(frame):
    return frame.set_axis(np.random.default_rng(0).permutation(5 * len(frame))[: len(frame)])


def zstd(frame, path):
    path.write_bytes(import_module(signatures._MODULES["zstd"]).compress(frame.to_csv(index=False).encode()))


def write_table(separator):
    def write(frame, path):
        frame.set_axis([str(row + 1) for row in range(len(frame))]).to_csv(
            path, sep=separator, index_label=False, na_rep="NA", quoting=csv.QUOTE_NONNUMERIC
        )

    return write


def joined_by_cat(frame, path):
    path.write_text(frame[:99].to_csv(index=False) + frame[99:].to_csv(index=False), encoding="utf-8")


def in_parts(*writers):
    """Each part has its columns in another order."""

    def write(frame, path):
        path.mkdir()
        (path / "README.md").write_text("# The trial\n")
        for number, start in enumerate(range(0, len(frame), 20)):
            part = (
                frame[start : start + 20].sample(frac=1, axis=1, random_state=number)
                if number
                else frame[:20]
            )
            writers[number % len(writers)](part, path / f"part-{number}")

    return write


def within_an_object(frame, path):
    path.write_text(json.dumps({"version": 2, "results": {"rows": frame.to_dict("records")}}))


WRAPPINGS = {
    "semicolons": as_csv(sep=";", decimal=","),
    "tabs in UTF-16": as_csv(sep="\t", encoding="utf-16"),
    "quoted, Windows": as_csv(quoting=csv.QUOTE_ALL, lineterminator="\r\n", encoding="utf-8-sig"),
    "gaps as \\N": as_csv(na_rep="\\N"),
    "with an index": lambda frame, path: shuffled_index(frame).to_csv(path),
    **{kind: as_csv(compression=kind) for kind in ("gzip", "zip", "xz", "bz2")},
    "zstd": zstd,
    "write.table": write_table(" "),
    "write.table with tabs": write_table("\t"),
    "joined by cat": joined_by_cat,
    "Parquet with an index": lambda frame, path: shuffled_index(frame).to_parquet(path),
    "Feather": pd.DataFrame.to_feather,
    "Arrow stream": lambda frame, path: pl.from_pandas(frame).write_ipc_stream(path),
    "workbook": lambda frame, path: frame.to_excel(path, engine="xlsxwriter"),
    "JSON Lines": as_json("records", lines=True),
    **{f"JSON {orient}": as_json(orient) for orient in ("records", "columns", "index", "split", "table")},
    "JSON within an object": within_an_object,
    "JSON of lists": lambda frame, path: path.write_text(json.dumps(frame.to_dict("list"))),
    "JSON Lines in parts": in_parts(as_json("records", lines=True)),
    "CSV and Parquet in parts": in_parts(as_csv(), pd.DataFrame.to_parquet, as_csv(sep="\t")),
    "Hive": lambda frame, path: frame.to_parquet(path, partition_cols=["site"]),
}
FRAMES = {
    "pandas": pd.DataFrame,
    "Polars": pl.from_pandas,
    "Arrow": pa.table,
    "dict": lambda f: f.to_dict("list"),
}
FRAME = generated()
COMPARE = ["--truth", "truth", "--models", "old,new", "--positive", "sick", "--metric", "roc_auc", "--json"]
SELECT = [
    "--target",
    "truth",
    "--learners",
    "logistic",
    "--splits",
    "kfold:2",
    "--trials",
    "1",
    "--jobs",
    "1",
]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wrappings")

    def save(wrapping, frame=FRAME, name="trial"):
        path = folder / f"{name} {list(WRAPPINGS).index(wrapping) if wrapping else 'clean'}"
        if not path.exists():
            WRAPPINGS.get(wrapping, as_csv())(frame, path)
        return path

    return save


def flat(result):
    """Sums over parts may differ in their last digits."""
    cells = pd.json_normalize({key: result[key] for key in ("rows", "models")}).iloc[0]
    return {key: round(value, 9) if isinstance(value, float) else value for key, value in cells.items()}


def figures(run):
    assert run.status == 0, run.err
    return flat(run.json())


@pytest.mark.parametrize("wrapping", [*WRAPPINGS, *FRAMES])
def test_the_same_cells(saved, either_route, wrapping):
    source = FRAMES[wrapping](FRAME) if wrapping in FRAMES else saved(wrapping)
    for columns in ([], ["new", "site", "old"]):
        tables = [read_table(source, columns=columns)]
        assert sorted(tables[0].features().columns) == sorted(FRAME.columns)
        if columns and wrapping in WRAPPINGS:
            tables = [part.read() for part in list_parts(source, columns, rows=70)]
        for name in ("old", "new", "dose", "smokes"):
            numbers = np.concatenate([table.numbers(name, missing_ok=True) for table in tables])
            np.testing.assert_array_equal(numbers, FRAME[name].astype(float))
        for name in ("truth", "ward", "site"):
            assert [label for table in tables for label in table.labels(name)] == FRAME[name].tolist()


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_the_same_comparison(saved, cli, wrapping):
    expected = figures(cli("compare", saved(None), *COMPARE))
    for options in ([], ["--stream"]):
        assert figures(cli("compare", saved(wrapping), *COMPARE, *options)) == expected


@pytest.mark.parametrize("wrapping", [*FRAMES, "JSON Lines in parts", "write.table"])
def test_the_same_comparison_in_python(saved, cli, wrapping):
    data = FRAMES[wrapping](FRAME) if wrapping in FRAMES else saved(wrapping)
    result = fw.compare("truth", ["old", "new"], data=data, positive="sick", metric="roc_auc")
    assert flat(result.to_dict()) == figures(cli("compare", saved(None), *COMPARE))


@pytest.mark.parametrize("wrapping", [name for name in WRAPPINGS if name != "Hive"])
def test_the_same_ranking(saved, cli, wrapping):
    scores = np.random.default_rng(1).random((110, 3)).round(3)
    frame = pd.DataFrame(scores, columns=["a", "b", "c"]).assign(dataset=[f"set {n}x" for n in range(110)])
    runs = [
        cli("rank", saved(way, frame, "scores"), "--better", "higher", "--json") for way in (None, wrapping)
    ]
    assert figures(runs[1]) == figures(runs[0])


def test_the_same_model_and_predictions(saved, cli, tmp_path):
    expected = figures(cli("select", saved(None), *SELECT, "--out", tmp_path / "run", "--json"))
    for wrapping in ("with an index", "Parquet with an index", "gaps as \\N", "JSON columns", "Hive"):
        assert figures(cli("select", saved(wrapping), *SELECT, "--json")) == expected, wrapping
    indexed = shuffled_index(FRAME).rename_axis("Unnamed: 0").reset_index()
    options = {"learners": ["logistic"], "splits": "kfold:2", "trials": 1, "jobs": 1}
    assert flat(fw.select(data=indexed, y="truth", **options).to_dict()) == expected
    assert flat(fw.select(indexed.drop(columns="truth"), indexed.truth, **options).to_dict()) == expected
    predictions = cli("predict", tmp_path / "run", saved(None)).out
    assert predictions.count("\n") == len(FRAME) + 1
    FRAME.reindex([0, -1, 1]).to_csv(tmp_path / "gap.csv", index=False)
    assert len(cli("predict", tmp_path / "run", tmp_path / "gap.csv").out.splitlines()) == 4
    for wrapping in WRAPPINGS:
        assert cli("predict", tmp_path / "run", saved(wrapping)).out == predictions, wrapping
