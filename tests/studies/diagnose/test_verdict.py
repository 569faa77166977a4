import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.tree import DecisionTreeClassifier

import foldwise as fw
from benchmarks import diagnosis as simulation
from foldwise.splits import ForwardInTime, KFold
from foldwise.studies.diagnose.remedies import chosen_elsewhere

QUICK = {"splits": 5, "rounds": 5, "jobs": 1}
X, Y = simulation.linear(np.random.default_rng(0), 120)
WAVE = simulation.sine_wave(np.random.default_rng(0), 200)


@pytest.mark.parametrize("scenario", list(simulation.SCENARIOS)[1:4])
def test_the_verdict_is_right_and_its_first_remedy_helps_on_fresh_rows(scenario):
    said, helped = simulation.verdict(scenario, seed=0)
    assert said == simulation.SCENARIOS[scenario][-1]
    assert helped or said == "neither"


@pytest.mark.parametrize(
    ("data", "learner", "diagnosis", "remedy"),
    [
        (WAVE, KNeighborsRegressor(1), "over-fit", "less capacity"),
        (WAVE, KNeighborsRegressor(120), "under-fit", "more capacity"),
        (WAVE, make_pipeline(PolynomialFeatures(1), LinearRegression()), "under-fit", "more capacity"),
        ((X, Y), Ridge(1e4), "under-fit", "more capacity"),
        (
            (np.hstack([X, np.random.default_rng(1).normal(size=(120, 70))]), Y),
            "linear",
            "over-fit",
            "L1 penalty",
        ),
        (WAVE, GradientBoostingRegressor(learning_rate=0.7, n_estimators=48), "over-fit", "early stopping"),
    ],
)
def test_each_fault_gets_its_cure(data, learner, diagnosis, remedy):
    result = fw.diagnose(*data, learner, remedies=[remedy], **QUICK)
    assert (result.diagnosis, result.remedies[0].name) == (diagnosis, remedy)
    assert result.remedies[0].gain.effect > 0.15 * result.validation.value


def test_the_result_is_complete_and_repeatable_and_leaves_the_learner_alone():
    learner, labels = DecisionTreeClassifier(), np.where(Y > 0, "<b>up</b>", "down")
    result = fw.diagnose(X, labels, learner, **QUICK)
    found = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    parts = found["bias_variance"]
    assert parts["loss"] == pytest.approx(
        parts["bias"] + parts["unbiased_variance"] - parts["biased_variance"]
    )
    assert {"less capacity", "bagging", "augmentation"} <= {remedy["name"] for remedy in found["remedies"]}
    assert found["diagnosis"] in found["verdict"] and found["training"]["value"] == 0
    assert found == fw.diagnose(X, labels, learner, **QUICK).to_dict()
    assert not hasattr(learner, "tree_") and learner.random_state is None
    assert len(result.to_frame()) == len(result.remedies) and "Learning curve" in result.to_html()


def test_a_higher_is_better_measure_gives_the_same_verdict():
    result = fw.diagnose(*WAVE, LinearRegression(), metric="r2", remedies="more capacity", **QUICK)
    assert result.diagnosis == "under-fit" and result.remedies[0].score.value > result.validation.value + 0.1
    assert result.helped == ["more capacity"] and result.gap.value > 0


class Spy(RegressorMixin, BaseEstimator):
    """Its first column is a group or a time, which it checks at every prediction."""

    def __init__(self, in_time=False):
        self.in_time = in_time

    def fit(self, X, y):
        self.seen_ = X[:, 0]
        return self

    def predict(self, X):
        own_rows = np.isin(X[:, 0], self.seen_).all() and len(X) == len(self.seen_)
        leaks = X[:, 0].min() <= self.seen_.max() if self.in_time else np.isin(X[:, 0], self.seen_).any()
        assert own_rows or not leaks
        return np.zeros(len(X))


@pytest.mark.parametrize("role", ["groups", "time"])
def test_no_part_leaks_a_group_or_the_future(role):
    column = np.random.default_rng(0).permutation(120) // 4
    result = fw.diagnose(np.c_[column, X], Y, Spy(role == "time"), remedies=[], **{role: column}, jobs=1)
    assert len(result.learning_curve.sizes) >= 4 and not any("failed" in note for note in result.notes)


def test_augmentation_sees_only_training_rows():
    seen = []

    def mirrored(rows, targets, rng):
        seen.append(rows.index.tolist())
        return pd.concat([rows, -rows]), np.r_[targets, -targets]

    splits = KFold(5).make(X)
    options = QUICK | {"splits": splits, "remedies": "augmentation", "augment": mirrored}
    result = fw.diagnose(pd.DataFrame(X), Y, KNeighborsRegressor(), **options)
    assert seen == [train.tolist() for train, _ in splits]
    assert result.remedies[0].change == "mirrored" and result.remedies[0].gain.effect > 0
    assert result.remedies[0].estimator.fit(pd.DataFrame(X), Y).score(X, Y) > 0.5


def test_a_fold_has_no_say_in_the_setting_that_it_scores():
    losses = np.array([[-9.0, 1, 1], [0, 0, 0], [5, 5, 5]])
    assert chosen_elsewhere(losses, KFold(3).make(9), False).tolist() == [1, 0, 0]
    assert chosen_elsewhere(losses[:, ::-1], ForwardInTime(3).make(9), True).tolist() == [1, 1, 1]


def test_raw_tables_sparse_matrices_grids_and_single_splits_are_taken():
    table = {
        "id": np.arange(120),
        "size": np.where(X[:, 1] > 1, np.nan, X[:, 0]),
        "kind": ["a", "b", "c"] * 40,
    }
    raw = fw.diagnose(table, Y, "ridge", parameters={"alpha": 1e5}, **QUICK | {"splits": "holdout:0.3"})
    assert raw.diagnosis == "under-fit" and "Left out as id-like: 'id'." in raw.notes
    grid = fw.Learner(LogisticRegression(), {"C": [0.5, 2]})
    thin = fw.diagnose(sparse.csr_array(X), Y > 0, grid, remedies=["your grid", "L1 penalty"], **QUICK)
    assert {remedy.name for remedy in thin.remedies} == {"your grid", "L1 penalty"}


def test_a_failing_remedy_is_noted_and_the_rest_go_on():
    result = fw.diagnose(
        X, Y, Ridge(), augment=lambda *_: 1 / 0, remedies=["augmentation", "L2 penalty"], **QUICK
    )
    assert [remedy.name for remedy in result.remedies] == ["L2 penalty"]
    assert any("ZeroDivisionError" in note for note in result.notes)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((X[:5], Y[:5], "ridge"), {}, "at least 8 rows"),
        ((X, np.ones(120), "ridge"), {}, "nothing to learn"),
        ((X, Y, "rigde"), {}, "Did you mean 'ridge'"),
        ((X, Y, Ridge(alpha=-1)), {}, "The learner failed"),
        ((X, Y, "ridge"), {"parameters": {"depth": 2}}, "no parameter 'depth'"),
        ((X, Y, "ridge"), {"group": Y}, "Did you mean 'groups'"),
        ((X, Y, "ridge"), {"remedies": ["dropout"]}, "no remedy 'dropout'"),
        ((X, Y > 0, "perceptron"), {"metric": "log_loss"}, "gives no probabilities"),
    ],
)
def test_bad_input_names_its_cause(arguments, options, message):
    with pytest.raises(fw.InputError, match=message):
        fw.diagnose(*arguments, **options)


def test_few_groups_widen_the_interval_as_they_do_in_select():
    random = np.random.default_rng(0)
    X, groups = random.normal(size=(120, 2)), np.arange(120) // 20
    y = X[:, 0] + random.normal(size=6)[groups] + random.normal(size=120)
    shared = {"groups": groups, "splits": "20xholdout:0.3", "metric": "mse", "jobs": 1}
    diagnosed = fw.diagnose(X, y, LinearRegression(), remedies=(), rounds=2, **shared).validation
    selected = fw.select(X, y, {"a": LinearRegression()}, **shared).standings.models["a"]["mse"]
    assert (diagnosed.value, diagnosed.high) == pytest.approx((selected.value, selected.high))
