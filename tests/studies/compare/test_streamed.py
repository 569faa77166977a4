"""Parts of a file, and partitions of a Dask frame, give the result of the whole in memory."""

import re

import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest
from distributed import LocalCluster

import foldwise as fw

rng = np.random.default_rng(0)
ROWS = 4000
TRUTH = np.sort(rng.integers(2, size=ROWS))  # Sorted, so that a part holds one class only.
TABLE = pl.DataFrame(
    {
        "y": np.array(["no", "yes"])[TRUTH],
        "a": (1 / (1 + np.exp(0.5 - TRUTH - rng.normal(size=ROWS)))).round(2).clip(0.01, 0.99),
        "b": 1 / (1 + np.exp(0.5 - TRUTH - rng.normal(size=ROWS))),
        "number": 1e6 + TRUTH + rng.normal(size=ROWS),
        "w": rng.integers(4, size=ROWS),
        "g": rng.integers(300, size=ROWS).astype(str),
        # One site is in the last part alone.
        "site": np.select([np.arange(ROWS) >= 3800, np.arange(ROWS) % 3 == 0], [10, 2], 1),
    }
).with_columns(c=1e6 + pl.col("a"), d=1e6 + pl.col("b"))


def figures(result):
    rows = [
        row for part in ("models", "baselines") for name, row in result[part].items() if "median" not in name
    ]
    estimates = [
        estimate[key] or 0 for row in rows for estimate in row.values() for key in ("value", "low", "high")
    ]
    return [
        result["rows"],
        *estimates,
        *(pair[key] or 0 for pair in result["pairs"] for key in ("low", "high", "p")),
        *(figure for name, own in result.get("by", {}).items() for figure in (int(name), *figures(own))),
    ]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    for number, (start, length) in enumerate([(0, 1000), (1000, 0), (1000, 2500), (3500, 500)]):
        TABLE.slice(start, length).write_parquet(folder / f"part{number}.parquet")
    return folder


@pytest.mark.parametrize(
    "design",
    [
        [],
        ["--weight", "w"],
        ["--group", "g"],
        ["--weight", "w", "--group", "g", "--by", "site"],
        ["--by", "site"],
    ],
)
@pytest.mark.parametrize(
    "metrics", ["accuracy f1 precision log_loss", "roc_auc average_precision", "f1", "r2 mae"]
)
def test_parts_give_the_result_of_the_whole(cli, folder, metrics, design):
    truth, models = ("number", "c,d") if "r2" in metrics else ("y", "a,b")
    options = ["--truth", truth, "--models", models, "--json", "--resamples", 200]
    options += [*(f"--metric={name}" for name in metrics.split()), *design]
    whole, streamed = (cli("compare", folder, *options, *more).json() for more in ([], ["--stream"]))
    assert figures(streamed) == pytest.approx(figures(whole), rel=1e-7)


def test_a_bad_row_is_named_among_all_the_rows(cli, tmp_path):
    spoilt = TABLE.with_columns(TABLE["a"].clone().scatter(3000, 1.5))
    for number in range(2):
        spoilt.slice(2000 * number, 2000).write_csv(tmp_path / f"{number}.csv")
    run = cli("compare", tmp_path, "--truth", "y", "--models", "a", "--metric", "brier", "--stream")
    assert (run.status, "1.5, which is outside 0 to 1, in row 3,001" in run.err) == (2, True)


def test_dask_workers_give_the_local_result(cli, folder):
    frame, metrics = dd.from_pandas(TABLE.to_pandas(), npartitions=3), ["roc_auc", "f1"]
    local = figures(fw.compare(TABLE["y"], TABLE["a", "b"], metric=metrics, by=TABLE["site"]).to_dict())
    with LocalCluster(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as cluster:
        address = cluster.scheduler_address
        on_frame = fw.compare(
            frame["y"], frame[["a", "b"]], metric=metrics, by=frame["site"], scheduler=address
        ).to_dict()
        options = [
            "--truth",
            "y",
            "--models",
            "a,b",
            "--metric=roc_auc",
            "--metric=f1",
            "--by=site",
            "--json",
        ]
        on_files = cli("compare", folder, *options, "--scheduler", address).json()
    unscheduled = fw.compare(
        frame["y"], {"a": frame["a"], "b": frame["b"]}, metric=metrics, by=frame["site"]
    ).to_dict()
    for result in (on_frame, on_files, unscheduled):
        assert figures(result) == pytest.approx(local, rel=1e-9)


BINARY = "0,0,0\n1,1,0\n1,0,1\n0,1,1\n1,1,1\n" * 8
LATER = {
    "a code": (BINARY, "01,1,1\n1,01,1\n"),
    "a truth value": (BINARY, "TRUE,1,1\nFALSE,0,1\n"),
    "a truth value among the predictions": (BINARY, "1,TRUE,1\n"),
    "a class": (BINARY, "2,2,0\n"),
    "a word": (BINARY, "other,1,other\n"),
    "a stray answer": (BINARY, "1,invalid,1\n"),
    "a fraction": (BINARY, "1,0.75,0.5\n0,0.25,0.5\n"),
    "a fraction in the truth": (BINARY, "0.5,1,1\n"),
    "a second spelling": ("1.1,1.1,1.2\n1.2,1.2,1.2\n" * 9, "1.10,1.1,1.10\n"),
    "a gap": (BINARY, "NA,1,1\n1,1,\n"),
    "only gaps": (BINARY, "NA,1,1\nNA,0,1\n"),
    "the other class": ("no,0.2,0.4\nno,0.6,0.1\n" * 9, "yes,0.7,0.3\nyes,0.4,0.9\n" * 9),
    "another coding": ("1,0,1\n" * 12, "2,1,2\n" * 12),
    "a sum that is not 1": ("0,0.9,0.1\n1,0.2,0.8\n" * 9, "1,0.5,0.1\n"),
}


@pytest.mark.parametrize("first_occurs", LATER)
@pytest.mark.parametrize("missing", ["refuse", "drop"])
def test_a_later_part_has_its_say(tmp_path, first_occurs, missing):
    def outcome(data, **options):
        try:
            result = fw.compare(
                "y", ["m0", "m1"], data=data, missing=missing, resamples=50, **options
            ).to_dict()
        except fw.InputError as error:
            return [re.sub(r" in (row|line) .*", "", str(error))]
        return [result["metric"], *result["models"], *figures(result)]

    (tmp_path / "parts").mkdir()
    for number, rows in enumerate(LATER[first_occurs]):
        (tmp_path / "parts" / f"{number}.csv").write_text(f"y,m0,m1\n{rows}")
    (tmp_path / "whole.csv").write_text("y,m0,m1\n" + "".join(LATER[first_occurs]))
    assert outcome(tmp_path / "parts", stream=True) == pytest.approx(outcome(tmp_path / "whole.csv"))


def test_a_long_file_sorted_by_class(tmp_path):
    truth = np.repeat([0, 1, 2], [110_000, 20_000, 20_000])
    table = pl.DataFrame({"y": truth} | {f"a_{c}": np.where(truth == c, 0.5, 0.25) for c in range(3)})
    (tmp_path / "parts").mkdir()
    for number, part in enumerate(table.iter_slices(100_000)):
        part.write_csv(tmp_path / "parts" / f"{number}.csv")
    for models in (["a"], ["a_0", "a_1", "a_2"]):
        for stream in (False, True):
            result = fw.compare("y", models, data=tmp_path / "parts", metric="log_loss", stream=stream)
            assert [row["log_loss"].value for row in result.models.values()] == pytest.approx([np.log(2)])
