"""Parts of a file, and partitions of a Dask frame, give the result of the whole in memory."""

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
        *(pair[key] for pair in result["pairs"] for key in ("low", "high", "p")),
    ]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    for number, (start, length) in enumerate([(0, 1000), (1000, 0), (1000, 2500), (3500, 500)]):
        TABLE.slice(start, length).write_parquet(folder / f"part{number}.parquet")
    return folder


@pytest.mark.parametrize(
    "design", [[], ["--weight", "w"], ["--group", "g"], ["--weight", "w", "--group", "g"]]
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
    local = figures(fw.compare(TABLE["y"], TABLE["a", "b"], metric=metrics).to_dict())
    with LocalCluster(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as cluster:
        address = cluster.scheduler_address
        on_frame = fw.compare(frame["y"], frame[["a", "b"]], metric=metrics, scheduler=address).to_dict()
        options = ["--truth", "y", "--models", "a,b", "--metric=roc_auc", "--metric=f1", "--json"]
        on_files = cli("compare", folder, *options, "--scheduler", address).json()
    unscheduled = fw.compare(frame["y"], {"a": frame["a"], "b": frame["b"]}, metric=metrics).to_dict()
    for result in (on_frame, on_files, unscheduled):
        assert figures(result) == pytest.approx(local, rel=1e-9)
