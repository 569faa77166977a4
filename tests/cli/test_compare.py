"""The shapes of file that `foldwise compare` takes, and its exit status."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest

rng = np.random.default_rng(0)
ROWS = 200
TRUTH = rng.integers(2, size=ROWS)
WIDE = pl.DataFrame(
    {
        "id": [f"r{row}" for row in range(ROWS)],
        "y": TRUTH,
        "a": 2 * TRUTH + rng.normal(size=ROWS),
        "b": rng.normal(size=ROWS),
    }
)
LONG = WIDE.unpivot(["a", "b"], index=["id", "y"], variable_name="model")
OF_LONG = ["--id", "id", "--model-column", "model", "--value", "value"]


@pytest.fixture
def saved(tmp_path):
    def save(table, name="table"):
        path = tmp_path / f"{name}.csv"
        path.write_text(table, encoding="utf-8") if isinstance(table, str) else table.write_csv(path)
        return path

    return save


def shuffled(table):
    return table.sample(fraction=1, shuffle=True, seed=1)


def test_long_files_and_a_file_per_model_are_paired_by_id(cli, saved):
    def p_of(*arguments):
        result = cli("compare", *arguments, "--truth", "y", "--metric", "roc_auc", "--json").json()
        return result["best"], pytest.approx(result["pairs"][0]["p"], rel=1e-6)

    wide = p_of(saved(WIDE), "--models", "a,b")
    assert p_of(saved(shuffled(LONG)), *OF_LONG) == (wide[0], wide[1].expected)
    files = [
        saved(shuffled(WIDE["id", "a"]), "a"),
        saved(WIDE["id", "y"], "truth"),
        saved(WIDE["b", "id", "y"].reverse(), "b"),
    ]
    assert p_of(*files, "--id", "id") == (wide[0], wide[1].expected)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pl.concat([LONG, LONG[3]]), "'r3' of column 'id' occurs twice"),
        (LONG[:-1], "'r199' of column 'id' is in the rows of model 'a' but not in the rows of model 'b'"),
        (LONG.with_columns(LONG["y"].clone().scatter(0, 7)), "Column 'y' differs for the id 'r0'"),
    ],
)
def test_ids_that_do_not_pair_are_refused(cli, saved, table, message):
    run = cli("compare", saved(table), *OF_LONG, "--truth", "y")
    assert (run.status, run.out) == (2, "")
    assert message in run.err


def test_probability_columns_of_several_models(cli, saved):
    file = saved(
        "y,a_cat,a_dog,a_owl,b.owl,b.dog,b.cat\ncat,.8,.1,.1,.2,.3,.5\ndog,.1,.8,.1,.25,.5,.25\nowl,.1,.1,.8,.5,.4,.1\n"
    )
    models = cli("compare", file, "--truth", "y", "--models", "a,b", "--metric", "log_loss", "--json").json()[
        "models"
    ]
    assert [row["log_loss"]["value"] for row in models.values()] == pytest.approx(-np.log([0.8, 0.5]))


@pytest.mark.parametrize(
    ("rows", "accuracy"),
    [
        ("NA,NA\n01,1\n1,1\n1.10,1.1\n", 0.5),
        ("1.1,1.10\n1.10,1.10\n" * 3, 0.5),
        ("1,1.0\n0,0.0\n1,0.0\n0,0.0\n", 0.75),
    ],
)
def test_labels_keep_their_spelling_but_whole_numbers_match(cli, saved, rows, accuracy):
    result = cli(
        "compare", saved(f"y,a\n{rows}"), "--truth", "y", "--models", "a", "--metric", "accuracy", "--json"
    ).json()
    assert result["models"]["a"]["accuracy"]["value"] == accuracy


def test_the_gate_sets_the_exit_status(cli, saved):
    options = [saved(WIDE), "--truth", "y", "--models", "a,b", "--margin", 0.02, "--gate"]
    assert [cli("compare", *options, "--baseline", name).status for name in "ba"] == [0, 1]
    assert cli("compare", *options).status == 2


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("fraud,0.9\nok,0.1\n", [], "The labels are 'fraud' and 'ok'"),
        ("1,0.9\n0,\n", [], "Column 'a' has a missing value in row 2"),
        ("1,0.9\n0,0.2\n0,high\n", [], "'high', which is not a number, in row 3"),
        ("1,3\n0,-2\n", ["--metric", "f1", "--threshold", "x"], "a number or a goal"),
        ("1,3.5\n0,-2\n", ["--metric", "f1"], "--threshold"),
        ("1,0.9\n0,0.1\n", ["--group", "why"], "'why'"),
    ],
)
def test_bad_input_gets_one_message(cli, saved, rows, options, message):
    run = cli("compare", saved(f"y,a\n{rows}"), "--truth", "y", "--models", "a", *options)
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert message in run.err


def test_a_small_file_is_compared_without_numba_and_gives_the_same_result(cli, saved):
    arguments = [
        "compare",
        str(saved(WIDE)),
        "--truth",
        "y",
        "--models",
        "a,b",
        "--metric",
        "roc_auc",
        "--json",
    ]
    code = "import sys; sys.modules['numba'] = sys.modules['sklearn'] = None; from foldwise.cli.app import main; main()"
    alone = subprocess.run(
        [sys.executable, "-c", code, *arguments], capture_output=True, text=True, check=True
    )
    assert alone.stdout == cli(*arguments).out


def test_columns_named_like_classes_are_one_model_only_if_they_sum_to_one(cli, saved):
    def models(rows):
        options = ["--truth", "y", "--models", "pred_1,pred_2", "--positive", 2, "--json"]
        return list(cli("compare", saved(f"y,pred_1,pred_2\n{rows}"), *options).json()["models"])

    assert models("1,.8,.2\n2,.3,.7\n") == ["model"]
    assert models("1,.2,.1\n2,.9,.7\n") == ["pred_1", "pred_2"]


def test_many_classes_are_read_alike_in_parts(cli, saved):
    truth = np.arange(5000) % 200
    file = saved(pl.DataFrame({"y": truth, "a": np.where(np.arange(5000) % 4, truth, 0)}))
    whole, streamed = (
        cli("compare", file, "--truth", "y", "--models", "a", "--json", *more).json()
        for more in ([], ["--stream"])
    )
    assert (whole["metric"], whole["models"]) == ("accuracy", streamed["models"])
