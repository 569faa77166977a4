"""Every shortcut against plain refitting."""

import numpy as np
import pytest
from lightgbm import LGBMClassifier
from scipy import sparse
from sklearn import ensemble
from sklearn.base import clone, is_classifier
from sklearn.datasets import make_classification
from sklearn.linear_model import ElasticNet, Lasso, LogisticRegression, Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from foldwise.experiment.data import Data
from foldwise.experiment.loop import Candidates
from foldwise.experiment.outputs import ReadPredictions
from foldwise.experiment.thread_limits import one_thread
from foldwise.learners.learner import Learner
from foldwise.learners.paths import path_of

PATHS = [
    (KNeighborsClassifier(), [1, 2, 4, 9], 0),
    (KNeighborsClassifier(weights="distance", algorithm="brute"), [1, 3, 8], 1e-9),
    (KNeighborsRegressor(), [1, 2, 7], 1e-12),
    (KNeighborsRegressor(weights="distance", p=1), [2, 5], 1e-12),
    (ensemble.HistGradientBoostingClassifier(min_samples_leaf=5), [1, 3, 6], 0),
    (ensemble.HistGradientBoostingRegressor(early_stopping=True, n_iter_no_change=1, tol=0.5), [1, 4, 30], 0),
    (ensemble.GradientBoostingClassifier(subsample=0.7), [1, 4], 1e-12),
    (ensemble.GradientBoostingRegressor(), [2, 5], 1e-12),
    (ensemble.AdaBoostClassifier(), [1, 2, 6], 1e-12),
    (ensemble.AdaBoostRegressor(), [1, 5], 0),
    (ensemble.RandomForestClassifier(), [1, 2, 5], 0),
    (ensemble.ExtraTreesRegressor(), [2, 4], 0),
    (ensemble.BaggingClassifier(max_features=0.7), [2, 5], 0),
    (ensemble.BaggingRegressor(), [2, 5], 0),
    (LGBMClassifier(verbose=-1, min_child_samples=3), [1, 3, 7], 0),
    (Ridge(), [1e-3, 1.0, 50.0], 1e-9),
    (Ridge(fit_intercept=False), [0.1, 10], 1e-9),
    (Lasso(tol=1e-10), [0.01, 0.1, 1.0], 1e-6),
    (ElasticNet(tol=1e-10, max_iter=100_000), [0.01, 1.0], 1e-6),
    (LogisticRegression(tol=1e-9, max_iter=1000), [0.01, 1.0, 10.0], 1e-4),
]


def rows_for(estimator, classes, tied):
    X, y = make_classification(90, 5, n_informative=3, n_classes=classes, random_state=1)
    return X.round() if tied else X, y if is_classifier(estimator) else y + X[:, 0]


@pytest.mark.parametrize(("classes", "tied"), [(2, False), (3, True)])
@pytest.mark.parametrize(("estimator", "values", "tolerance"), PATHS, ids=lambda v: type(v).__name__)
def test_a_path_gives_what_plain_fits_give(estimator, values, tolerance, classes, tied):
    X, y = rows_for(estimator, classes, tied)
    blank, path = Learner(estimator).build(), path_of(estimator)
    with one_thread():
        models = dict(path.models(clone(blank), values, X[:60], y[:60]))
        assert sorted(models) == values
        for value, model in models.items():
            plain = clone(blank).set_params(**{path.parameter: value}).fit(X[:60], y[:60])
            for method in ("predict", "predict_proba", "decision_function"):
                assert hasattr(model, method) == hasattr(plain, method)
                if hasattr(plain, method):
                    np.testing.assert_allclose(
                        getattr(model, method)(X), getattr(plain, method)(X), atol=tolerance + 1e-15
                    )


@pytest.mark.parametrize(
    ("estimator", "values", "X"),
    [
        (Ridge(positive=True), [1.0, 2.0], np.eye(6)),
        (Ridge(), [1.0, 2.0], sparse.eye(6).tocsr()),
        (Ridge(), [0.0], np.eye(6)),
        (KNeighborsRegressor(weights=np.exp), [1, 2], np.eye(6)),
        (KNeighborsRegressor(), [7, 8], np.eye(6)),
        (LGBMClassifier(boosting_type="dart"), [1, 2], np.eye(6)),
        (LGBMClassifier(boosting="dart"), [1, 2], np.eye(6)),
        (LGBMClassifier(num_iterations=5), [1, 2], np.eye(6)),
        (LogisticRegression(max_iter=1), [1.0, 2.0], np.eye(6)),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_a_path_declines_what_it_cannot_do_exactly(estimator, values, X):
    path = path_of(estimator)
    assert path is None or not list(path.models(estimator, values, X, np.arange(6) % 2))


def test_one_lightgbm_fit_serves_a_grid_of_lengths(monkeypatch):
    lengths, fit = [], LGBMClassifier.fit
    monkeypatch.setattr(
        LGBMClassifier, "fit", lambda self, *data: lengths.append(self.n_estimators) or fit(self, *data)
    )
    candidates = Candidates(Learner(LGBMClassifier(), {"n_estimators": [2, 3, 5], "num_leaves": [2, 4]}))
    data = Data(*make_classification(90, random_state=0))
    with one_thread():
        found = candidates.fit(data, np.arange(60), [np.arange(60, 90)], ReadPredictions((0, 1)))
    assert (len(found), lengths) == (6, [5, 5])


def test_a_subclass_takes_no_shortcut():
    assert path_of(type("Ridge", (Ridge,), {"__module__": "mine"})()) is None


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize(
    ("estimator", "grid"),
    [
        (Ridge(), {"alpha": [1e-9, 1.0, 30.0], "fit_intercept": [True, False]}),
        (KNeighborsRegressor(), {"n_neighbors": [1, 4], "weights": ["uniform", "distance"]}),
        (KNeighborsClassifier(), {"n_neighbors": [1, 2, 5]}),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_closed_form_leave_one_out_equals_refitting(estimator, grid, tied):
    X, y = (part[:30] for part in rows_for(estimator, 3, tied))
    X = np.column_stack([X, np.arange(30) == 0])  # Row 0 has a leverage of almost 1.
    candidates, data = Candidates(Learner(estimator, grid)), Data(X, y)
    read = ReadPredictions((0, 1, 2) if is_classifier(estimator) else ())
    assert candidates.can_leave_out(data)
    with one_thread():
        for place, rows in candidates.left_out(data, np.arange(30), read).items():
            plain = cross_val_predict(candidates.estimators[place], X, y, cv=LeaveOneOut())
            np.testing.assert_allclose(rows.labels if read.classes else rows.values, plain, atol=1e-6)
            np.testing.assert_array_equal(rows.truth, y)
