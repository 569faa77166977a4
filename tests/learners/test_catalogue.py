import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.dummy import DummyClassifier

import foldwise as fw
from foldwise.learners import catalogue, tabular
from foldwise.learners.catalogue import Problem, learner_of

RANDOM = np.random.default_rng(0)
X = pl.DataFrame(
    {
        "x": RANDOM.normal(size=90),
        "gappy": [None, *RANDOM.normal(size=89)],
        "c": RANDOM.choice(list("ab"), 90),
    }
)
SIGNAL = X["x"].to_numpy() + 2 * (X["c"] == "a").to_numpy()
TARGETS = {"classification": np.where(SIGNAL > 1, "high", "low"), "regression": 5e4 * SIGNAL + 2e5}


@pytest.mark.parametrize(
    ("name", "task"), [(entry.name, task) for entry in tabular.ENTRIES for task in entry.makers]
)
def test_every_learner_learns_is_saved_and_predicts(name, task, tmp_path):
    metric = "accuracy" if task == "classification" else "r2"
    quick = dict.fromkeys(["n_estimators"] * (name in ("forest", "bagging", "adaboost")), 10)
    learner = catalogue.retuned(name, quick, None, None)
    result = fw.select(
        X,
        TARGETS[task],
        {name: learner},
        metric=metric,
        splits="holdout:0.3",
        inner="holdout:0.3",
        out=tmp_path,
        jobs=1,
    )
    assert result.standings.value(name) > 0.7
    assert not [note for note in result.remarks() if "failed" in note]
    np.testing.assert_array_equal(fw.predict(tmp_path, X), result.predict(X))


def test_wrappers_import_paths_and_sparse_input():
    y = np.digitize(SIGNAL, [0, 2])
    names = ["ovo:linear_svm", "ovr:logistic", "naive_bayes", "tree", "lightgbm.LGBMClassifier"]
    matrix = sparse.csr_matrix(np.eye(3)[y] * RANDOM.uniform(1, 2, (90, 1)))
    result = fw.select(matrix, y, names, splits=3, inner=2, jobs=1)
    assert min(result.standings.value(name) for name in names[:-1]) > 0.95
    assert not result.failed


def test_another_module_can_add_a_learner(monkeypatch):
    monkeypatch.setattr(catalogue, "_registered", {})
    catalogue.register(
        catalogue.Entry("guess", "", {"classification": lambda p: tabular.on_table(p, DummyClassifier())})
    )
    assert fw.select(X, TARGETS["classification"], ["guess"], splits=3).standings.value("guess") == 0.5


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("forrest", "Did you mean 'forest'"),
        ("ridge", "not a learner for classification"),
        ("ova:svm", "no wrapper 'ova'"),
        ("no_such_module.Model", "Cannot import"),
        ("collections.Counter", "not an estimator class"),
    ],
)
def test_unknown_learners_are_refused(name, message):
    with pytest.raises(fw.InputError, match=message):
        fw.select(X, TARGETS["classification"], [name])


def test_one_gap_does_not_ruin_gaussian_naive_bayes():
    X = np.random.default_rng(0).normal(size=(200, 3))
    y = X[:, 0] > 0
    X[3, 1] = np.nan
    model = learner_of("naive_bayes", Problem(X, y, "classification")).estimator
    assert model.fit(X, y).score(X, y) > 0.95
