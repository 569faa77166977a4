from typing import ClassVar

import numpy as np
import polars as pl
import pytest
from sklearn.base import BaseEstimator
from sklearn.datasets import make_moons
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

import foldwise as fw
from foldwise.learners.few_labels import STRATEGIES, BuysLabels

X, Y = make_moons(200, noise=0.06, random_state=0)


class Spy(BaseEstimator):
    """Records the rows that it sees, whose number is their only feature, and those that have a label."""

    seen: ClassVar[list] = []

    def fit(self, X, y):
        self.seen.append((set(X[:, 0]), set(X[y >= 0, 0]), set(y[y >= 0])))
        return self

    def predict(self, X):
        assert not self.seen[-1][0] & set(X[:, 0])
        return np.zeros(len(X), int)


def test_labels_are_hidden_inside_the_training_folds():
    Spy.seen.clear()
    rare = np.arange(100) < 8
    result = fw.semisupervised(
        np.arange(100.0)[:, None], rare, Spy(), base=Spy(), shares=[0.001, 0.5], splits=2, jobs=1
    )
    assert result.fields["labels"] == [2, 25]
    semi, supervised = Spy.seen[: len(Spy.seen) // 2], Spy.seen[len(Spy.seen) // 2 :]
    assert all(len(rows) == 50 and classes == {0, 1} for rows, _, classes in semi)
    assert [labelled for _, labelled, _ in semi] == [rows for rows, _, _ in supervised]
    assert all(few[1] < more[1] for few, more in zip(semi[::2], semi[1::2], strict=True))


def test_spreading_follows_the_moons(cli, tmp_path):
    pl.DataFrame({"a": X[:, 0], "b": X[:, 1], "moon": np.array(["up", "down"])[Y]}).write_csv(
        tmp_path / "a.csv"
    )
    options = [
        "--target",
        "moon",
        "--shares",
        "0.1",
        "--metric",
        "accuracy",
        "--metric",
        "roc_auc",
        "--jobs",
        1,
        "--json",
    ]
    result = cli("semisupervised", tmp_path / "a.csv", *options).json()
    assert result["tied"] == ["label_spreading"] and result["gains"]["label_spreading"][0]["low"] > 0
    assert list(result["models"]) == ["self_training", "label_spreading", "supervised_only"]


@pytest.mark.parametrize("model", [LogisticRegression(), LinearSVC()])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_uncertainty_buys_the_rows_nearest_the_boundary(strategy, model):
    x = np.array([-5.0, 5, 4, -0.2, -3, 0.5, 2])[:, None]
    bought = BuysLabels(model, [2, 4], STRATEGIES[strategy]).fit(x, x[:, 0] > 0).models_[1]
    direct = type(model)().fit(x[[0, 1, 3, 5]], [False, True, False, True])
    assert bought.decision_function(x) == pytest.approx(direct.decision_function(x), abs=1e-3)


def test_choosing_beats_random_picking_and_a_tie_is_random_picking():
    rows = np.random.default_rng(0).normal(size=(1_000, 5))
    strategies = {"margin": "margin", "indifferent": lambda model, pool: np.zeros(len(pool))}
    options = {"learner": LogisticRegression(C=100), "budget": 55, "batch": 10, "draws": 3, "jobs": 1}
    result = fw.active(rows, rows.sum(1) > 0, strategies, **options)
    assert result.best == "margin" and result.fields["gains"]["margin"][-1].value > 0.02
    assert result.fields["labels"] == [10, 20, 30, 40, 50, 55]
    assert [gain.value for gain in result.fields["gains"]["indifferent"]] == [0] * 6
    assert result.plot("gains").axes


def test_active_from_a_file(cli, tmp_path):
    pl.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": Y}).write_csv(tmp_path / "a.csv")
    result = cli(
        "active",
        tmp_path / "a.csv",
        "--target",
        "y",
        "--budget",
        15,
        "--batch",
        5,
        "--splits",
        "kfold:2",
        "--json",
    )
    wanted = fw.active(X, Y, budget=15, batch=5, splits=2, jobs=1).to_dict()
    assert result.json()["curves"] == wanted["curves"]


@pytest.mark.parametrize(
    ("study", "y", "options", "message"),
    [
        ("semisupervised", Y, {"learners": LogisticRegression()}, "not semi-supervised"),
        ("semisupervised", np.where(np.arange(200) < 50, Y, -1), {}, "hides labels itself"),
        ("semisupervised", Y, {"shares": [10]}, "at most 1; got 10"),
        ("semisupervised", Y, {"base": "linear_svm"}, "gives probabilities"),
        ("active", Y, {"budget": 500}, "exceeds the 160 rows"),
        ("active", Y, {"learner": "linear_svm", "metric": "log_loss"}, "gives no probabilities"),
        ("active", Y, {"strategies": "random"}, "always added"),
        ("active", Y, {"learner": fw.Learner(LinearSVC(), {"C": [1, 2]})}, "does not tune"),
        ("active", X[:, 0], {}, "do not look like classes"),
    ],
)
def test_refusals(study, y, options, message):
    with pytest.raises(fw.InputError, match=message):
        getattr(fw, study)(X, y, jobs=1, **options)


@pytest.mark.parametrize("command", ["active", "semisupervised"])
def test_amounts_are_not_taken_for_classes(command, cli, tmp_path):
    (tmp_path / "a.csv").write_text("x,fare\n" + "".join(f"{n % 7},{n // 3}.25\n" for n in range(90)))
    with pytest.raises(fw.InputError, match="looks like a regression target: it has 30"):
        getattr(fw, command)(np.arange(90.0)[:, None] % 7, np.arange(90) // 3)
    assert "looks like a regression target" in cli(command, tmp_path / "a.csv", "--target", "fare").err
