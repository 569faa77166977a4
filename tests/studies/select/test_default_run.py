"""The blend, shared inner folds, weights, importance and time stamps."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold

import foldwise as fw
from foldwise.learners.catalogue import Problem, learner_of

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(120, 3))
Y = 2 * X[:, 0] + np.abs(X[:, 1]) + RANDOM.normal(0, 0.5, 120)
WEIGHTS = RANDOM.integers(1, 9, size=120)
FOLDS = fw.splits.KFold(5).make(120)
MEMBERS = ["ridge", "forest", "boosting"]


def select(X, y, learners, **options):
    return fw.select(X, y, learners, **{"splits": FOLDS, "jobs": 1} | options)


@pytest.fixture(scope="module")
def blend():
    return select(X, Y, [*MEMBERS, "blend"])


def test_no_test_row_influences_its_own_prediction_or_the_weights(blend):
    changed = Y.copy()
    changed[FOLDS.test(2)] = RANDOM.normal(0, 9, 24)
    result = select(X, changed, ["blend"])
    assert list(result.models) == ["blend"]
    before, after = (one.out_of_fold().filter(model="blend") for one in (blend, result))
    same = (before["prediction"] == after["prediction"]).to_numpy()
    assert (same == (before["split"] == 2).to_numpy()).all()


def test_the_blend_is_a_weighted_mean_of_its_members(blend):
    said = {name: rows.values[:24] for name, rows in blend.predictions.items()}
    weights, residual, *_ = np.linalg.lstsq(np.column_stack([said[name] for name in MEMBERS]), said["blend"])
    assert residual < 1e-20 and weights.min() > 0 and weights.sum() == pytest.approx(1)


def test_a_saved_blend_loads_without_trust_and_holds_its_members_settings(tmp_path):
    table = pl.DataFrame({"a": X[:, 0], "b": np.where(X[:, 1] > 0, "up", "down")})
    classes = np.array(["low", "mid", "high"])[np.digitize(Y, [0, 1.5])]
    model = select(table, classes, ["blend"], splits="holdout:0.3", out=tmp_path / "run").model
    assert list(model.setting) == ["logistic", "forest", "boosting"]
    assert sum(setting["weight"] for setting in model.setting.values()) == pytest.approx(1)
    assert (fw.predict(tmp_path / "run", table) == model.predict(table)).all()
    assert np.mean(model.predict(table) == classes) > 0.7


def test_shared_inner_folds_give_a_nested_grid_search_on_the_other_folds():
    ridge = learner_of("ridge", Problem(X, Y, "regression"))
    expected = []
    for split, (train, test) in enumerate(FOLDS):
        others = [np.isin(train, FOLDS.test(other)) for other in range(5) if other != split]
        inner = [(np.flatnonzero(~held), np.flatnonzero(held)) for held in others]
        search = GridSearchCV(ridge.estimator, ridge.grid, scoring="neg_root_mean_squared_error", cv=inner)
        expected.append(-search.fit(X[train], Y[train]).score(X[test], Y[test]))
    assert select(X, Y, ["ridge"], race=False).fold_scores()["ridge"] == pytest.approx(expected)


def test_weights_serve_fitting_tuning_and_scoring(tmp_path):
    scaled = WEIGHTS / WEIGHTS.mean()
    alphas = [0.1, 3, 10, 30]

    def error(alpha, train, test):
        said = Ridge(alpha).fit(X[train], Y[train], scaled[train]).predict(X[test])
        return np.average(np.abs(said - Y[test]), weights=scaled[test])

    expected = []
    for train, test in FOLDS:
        inner = list(KFold(3).split(train))
        best = min(alphas, key=lambda alpha: sum(error(alpha, train[a], train[b]) for a, b in inner))
        expected.append(error(best, train, test))
    learners = {"ridge": fw.Learner(Ridge(), {"alpha": alphas}), "knn": "knn"}
    options = {"metric": "mae", "inner": KFold(3), "race": False, "out": tmp_path / "run"}
    select(X, Y, learners, **options)  # Its fits must not be reused.
    result = select(X, Y, learners, weights=WEIGHTS * 7, **options)
    assert result.fold_scores()["ridge"] == pytest.approx(expected)
    assert any("cannot use weights for knn" in note for note in result.notes)
    assert fw.load(tmp_path / "run").fold_scores() == result.fold_scores()


@pytest.mark.parametrize("learner", ["logistic", "boosting"])
def test_rows_of_no_weight_teach_nothing(learner):
    misleading = np.arange(120) % 3 > 0
    y = (X[:, 0] > 0) ^ misleading
    result = select(X, y, [learner], weights=np.where(misleading, 0, 1))
    assert result.models[learner]["roc_auc"].value > 0.9


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame, pl.DataFrame])
def test_importance_is_what_theory_gives(container):
    """Shuffling a column of variance 1 and coefficient b adds 2b² to the squared error."""
    random = np.random.default_rng(1)
    X = random.normal(size=(2_000, 3))
    y = X @ [1, 2, 0] + random.normal(size=2_000)
    result = select(container(X), y, [LinearRegression()], splits=5, metric="mse", importance=True)
    for loss, expected in zip(result.to_dict()["importance"].values(), [8, 2, 0], strict=True):
        assert loss["low"] - 0.01 < expected < loss["high"] + 0.01
        assert loss["high"] - loss["low"] < 0.02 + expected / 3


def test_importance_is_by_original_column_and_is_stored(tmp_path):
    table = pl.DataFrame({"id": range(120), "noise": X[:, 2], "level": np.where(X[:, 0] > 0, "up", "down")})
    result = select(table, Y > 1, ["logistic"], importance=True, out=tmp_path / "run")
    assert list(result.importance) == ["level", "noise"] and result.importance["level"].low > 0.1
    assert "Importance for logistic" in str(result) and result.plot("importance")
    assert fw.load(tmp_path / "run").importance == result.importance
    assert not fw.load(tmp_path / "run", confidence=0.5).importance
    assert "importance" not in select(table, Y > 1, ["logistic"]).to_dict()


def test_a_time_stamp_is_a_feature_and_the_neighbours_fit_the_first_period():
    stamps = pd.date_range("2024-01-01", periods=480, freq="h")
    table = pd.DataFrame({"at": stamps, "wind": RANDOM.normal(size=480), "rides": 9.5 * (stamps.hour > 11)})
    result = fw.select(data=table, y="rides", time="at", learners=["tree", "knn"], task="regression", jobs=1)
    assert result.models["tree"]["rmse"].value < 0.1
    assert not any("failed" in note for note in result.notes)


def test_a_year_that_counts_up_is_a_feature():
    table = pl.DataFrame({"year": range(1900, 2020), "row": range(120)})
    assert Problem(table, Y, "regression").schema.left_out == {"row": "id-like"}


def test_the_blend_wins_a_tie_but_not_against_a_learner_that_is_clearly_ahead(tmp_path):
    line = X[:, 0] + np.random.default_rng(3).normal(size=120)
    options = {"splits": 3, "inner": "holdout:0.3"}
    tie = select(X, line, ["linear", "ridge", "blend"], out=tmp_path / "run", **options)
    assert tie.models["linear"]["rmse"].value < tie.models["blend"]["rmse"].value
    assert tie.best == tie.model.learner == fw.load(tmp_path / "run").best == "blend"
    assert select(X, X[:, 0] * X[:, 1], ["polynomial", "tree", "blend"], **options).best == "polynomial"
