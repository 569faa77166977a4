"""select, predict, learners and demo, as a user runs them."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import foldwise as fw

QUICK = ("--splits", "3", "--inner", "2", "--jobs", "1")


@pytest.fixture
def table(tmp_path):
    random, lines = np.random.default_rng(0), ["id,code,size,day,site,label,price"]
    for row in range(90):
        code, size = ("01", "1", "x")[row % 3], random.normal()
        label = "=HYPERLINK(1)" if code == "01" else "plain"
        gap = "?" if row % 11 == 0 else f"{size:.3f}"
        lines.append(
            f"{row + 1},{code},{gap},2024-{1 + row // 9:02}-{1 + row % 9:02},s{row // 6},{label},{10 * size:.2f}"
        )
    (tmp_path / "rows.csv").write_text("\n".join(lines))
    return tmp_path / "rows.csv"


def rows_of(output):
    return list(csv.DictReader(io.StringIO(output.out)))


def test_from_a_raw_file_to_predictions(cli, table, tmp_path, caplog):
    run, new = tmp_path / "run", tmp_path / "new.csv"
    found = cli(
        "select",
        table,
        "--target",
        "label",
        "--learners",
        "tree,knn",
        "--drop",
        "price",
        "--out",
        run,
        *QUICK,
    )
    assert found.status == 0 and "Left out as id-like: 'id'" in found.out and "Saved tree" in caplog.text
    # Alone, these codes would be read as numbers, and 01 would be 1.
    new.write_text("site,day,size,code,id\nnew,2025-01-01,,01,007\ns1,,0.5,1,@a\ns1,2024-01-01,1,2,-3\n")
    predicted = rows_of(cli("predict", run, new, "--keep", "id"))
    assert [(row["id"], row["prediction"]) for row in predicted] == [
        ("007", "'=HYPERLINK(1)"),
        ("'@a", "plain"),
        ("-3", "plain"),
    ]
    assert float(predicted[1]["p_plain"]) == 1
    for content, message in (
        ("site,day,size\ns1,2024-01-01,1", "'code'"),
        ("site,day,size,code\ns1,2024-01-01,big,1", "'big', which is not a number"),
        ("site,day,size,code\ns1,soon,1,1", "'soon', which is not a date"),
    ):
        new.write_text(content)
        refused = cli("predict", run, new)
        assert (refused.status, refused.out) == (2, "") and message in refused.err


@pytest.mark.parametrize(
    ("options", "kind", "words"),
    [
        ("--splits holdout:0.3", "holdout", "30%"),
        ("--splits 4xholdout --stratify", "holdout", "stratified"),
        ("--splits three-way", "three-way", "validation"),
        ("--splits 2x3 --group site", "kfold", "groups kept whole"),
        ("--test 5x2cv_f", "5x2", "5×2"),
        ("--splits loo --group site", "loo", "leave-one-group-out"),
        ("--splits bootstrap:5", "bootstrap", "out of bag"),
        ("--time day", "time", "forward-in-time"),
    ],
)
def test_every_scheme_is_on_the_command_line(cli, table, options, kind, words):
    line = ("select", table, "--target", "price", "--learners", "linear,ridge", "--jobs", "1", "--json")
    found = cli(*line, *options.split()).json()
    assert found["splits"]["kind"] == kind and words in found["splits"]["description"]
    assert found["models"]["ridge"]["r2"]["value"] > 0.5 and 0 <= found["pairs"][0]["p"] <= 1
    assert ("bootstrap" in found) == (kind == "bootstrap")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "--target"),
        ("--target lable", "Did you mean 'label'"),
        ("--target size", "missing value, '?', in row 1"),
        ("--target label --group label", "cannot also be"),
        ("--target label --task regression", "not a number"),
        ("--target price --cost fn=2", "do not look like classes"),
        ("--target label --time day --splits kfold:5", "later than those they test"),
        ("--target label --splits often", "not understood"),
    ],
)
def test_bad_input_gets_one_message(cli, table, options, message):
    refused = cli("select", table, *options.split())
    assert (refused.status, refused.out) == (2, "") and message in refused.err


@pytest.mark.parametrize(
    "learner", ["linear", make_pipeline(OneHotEncoder(handle_unknown="ignore"), LinearRegression())]
)
def test_a_model_from_python_reads_a_file_as_it_saw_the_frame(cli, tmp_path, learner):
    frame = pd.DataFrame({"country": ["NA", " DE", "?"] * 8, "floor": pd.Categorical([1, 2] * 12)})
    y = np.array([1.0, 2.0, 4.0] * 8) + np.array([0, 10] * 12)
    fw.select(frame, y, {"own": learner}, splits=2, out=tmp_path / "run")
    frame.to_csv(tmp_path / "new.csv", index=False)
    predicted = rows_of(cli("predict", tmp_path / "run", tmp_path / "new.csv"))
    assert [float(row["prediction"]) for row in predicted] == pytest.approx(y, abs=1e-3)


EXPERIMENT = """
metric = "mae"
splits = 3
inner = 2
jobs = 1
[learners.linear]
[learners.shallow]
estimator = "tree"
params = {min_samples_leaf = 2}
grid = {max_depth = [1, "None"]}
[learners.lgbm]
estimator = "lightgbm.LGBMRegressor"
params = {verbose = -1, n_estimators = 5}
grid = {learning_rate = {loguniform = [0.01, 0.1]}}
trials = 2
"""
DATA_SET = '[datasets.{}]\nfile = "rows.csv"\ntarget = "price"\ndrop = ["{}"]\n'


def test_an_experiment_on_several_data_sets_ends_in_ranks(cli, table, tmp_path):
    file = tmp_path / "study.toml"
    file.write_text(
        EXPERIMENT + "".join(DATA_SET.format(f"no_{name}", name) for name in ("day", "site", "code"))
    )
    found = cli(
        "select", file, "--json", "--out", tmp_path / "runs", "--seed", "4", "--report", tmp_path / "r.html"
    ).json()
    assert found["models"]["lgbm"]["mean_rank"]["value"] == 3 and "critical_difference" in found
    own = found["selections"]["no_site"]
    assert own["seed"] == 4 and own["metric"] == "mae"
    assert [tried["setting"] for tried in own["tuning"]["shallow"]["settings"]] == [
        {"model__max_depth": d} for d in (1, None)
    ]
    assert len(rows_of(cli("predict", tmp_path / "runs" / "no_day", table))) == 90


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("metric = ", "not valid TOML"),
        ("metrics = 'mae'", "Did you mean 'metric'"),
        ("seed = 'x'", "seed in the experiment must be of type int"),
        ("seed = 1", "no data set"),
        ("[datasets.a]\nfile = 'rows.csv'", "needs both file and target"),
        ("[datasets.a]\nfile = 'none.csv'\ntarget = 'y'", "does not exist"),
        ("learners = [1]\n" + DATA_SET.format("a", "id"), "Expected an estimator"),
        (DATA_SET.format("a", "id") + "[learners.ridge]\ngrid = {alfa = [1]}", "Did you mean 'alpha'"),
        (
            DATA_SET.format("a", "id") + "[learners.ridge]\ngrid = {alpha = {uniform = [2]}}",
            "needs [low, high]",
        ),
        ("out = 'runs'\n" + DATA_SET.format("a", "id") + DATA_SET.format('"../b"', "id"), "names a folder"),
    ],
)
def test_a_bad_experiment_is_refused(cli, table, tmp_path, text, message):
    (tmp_path / "study.toml").write_text(text)
    refused = cli("select", tmp_path / "study.toml")
    assert refused.status == 2 and message in refused.err


def test_learners_are_listed_with_their_kind(cli):
    listing = cli("learners", "--json").json()["learners"]
    assert (
        listing["naive_bayes"]["kind"],
        listing["perceptron"]["online"],
        listing["knn"]["parametric"],
    ) == ("generative", True, False)
    assert "classification*: discriminative, probabilistic, linear" in cli("learners").out


def test_the_demo_writes_its_page_and_says_where(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ran = cli("demo", "--json", "--jobs", "1")
    advice = ran.json()["recommendation"]
    assert advice["model"] == "logistic"
    assert {"tree", "naive_bayes"} <= set(advice["ruled_out"])
    assert (
        str(tmp_path / "foldwise-demo.html") in ran.err
        and "ROC curve" in (tmp_path / "foldwise-demo.html").read_text()
    )


@pytest.mark.parametrize(
    ("file", "options", "least", "note"),
    [
        ("titanic.csv", "--target Survived", 0.84, "'PassengerId'"),
        ("watermelon_3_0.csv", "--target 好瓜", 0.5, "'编号'"),
        ("german_credit.csv", "--target class", 0.75, "positive class is 2"),
        ("bacteria.csv", "--target y --group ID", 0.5, ""),
    ],
)
def test_real_tables(cli, data, file, options, least, note):
    found = cli("select", data / file, *options.split(), "--learners", "logistic", "--json", *QUICK).json()
    assert least < found["models"]["logistic"]["roc_auc"]["value"] < 0.95 and note in " ".join(found["notes"])


def test_the_report_may_go_in_the_new_run_folder_and_names_the_command(cli, table, tmp_path):
    run = tmp_path / "new" / "run"
    line = ("select", table, "--target", "price", "--learners", "linear", *QUICK, "--out", run)
    for refused in (run / "run.json", run / "deeper" / "x.html"):
        assert cli(*line, "--report", refused).status == 2 and not run.exists()
    assert cli(*line, "--report", run / "x.html").status == 0
    assert cli("report", run).status == 0
    for page in ("x.html", "report.html"):
        assert f"foldwise select {table} --target price" in (run / page).read_text("utf-8")
    fw.select([[1], [2], [4], [3]], [1.5, 2, 4, 3], ["linear"], splits=2, jobs=1, out=run)
    assert cli("report", run).status == 0
    assert "--target" not in (run / "report.html").read_text("utf-8")


def test_cluster_writes_each_rows_cluster(cli, tmp_path):
    points = np.random.default_rng(0).normal(size=(60, 2)) + 20 * (np.arange(60) % 2)[:, None]
    pd.DataFrame(points, columns=["a", "b"]).to_csv(tmp_path / "points.csv", index=False)
    options = ("--learners", "kmeans", "--clusters", "2,3", "--splits", "3", "--jobs", "1")
    cli("cluster", tmp_path / "points.csv", *options, "--out", tmp_path / "clusters.csv")
    assert pd.read_csv(tmp_path / "clusters.csv")["cluster"].tolist() in ([0, 1] * 30, [1, 0] * 30)
