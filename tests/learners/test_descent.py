import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import ElasticNet, LogisticRegression, Ridge
from sklearn.utils.estimator_checks import check_estimator

from foldwise.core.errors import InputError
from foldwise.learners.descent import DescentClassifier, DescentRegressor

rng = np.random.default_rng(0)
X = rng.normal(size=(200, 5))
Y = X @ [2, -1, 0.5, 0, 0] + 3 + rng.normal(size=200)


@pytest.mark.parametrize("estimator", [DescentRegressor(epochs=20), DescentClassifier(epochs=20)])
def test_follows_scikit_learns_rules(estimator):
    results = check_estimator(estimator, on_skip=None, on_fail=None)
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []


@pytest.mark.parametrize(("batch", "tolerance"), [(None, 1e-8), (32, 0.01), (1, 0.01)])
def test_every_batch_size_reaches_the_ridge_solution(batch, tolerance):
    schedule = "inverse" if batch else "constant"
    model = DescentRegressor(batch_size=batch, epochs=400, schedule=schedule, l2=0.1, random_state=0).fit(
        X, Y
    )
    ridge = Ridge(alpha=0.1 * len(Y)).fit(X, Y)
    assert model.coef_ == pytest.approx(ridge.coef_, abs=tolerance)
    assert model.intercept_ == pytest.approx(ridge.intercept_, abs=tolerance)


def test_full_batch_reaches_the_elastic_net_with_exact_zeros():
    model = DescentRegressor(batch_size=None, epochs=300, schedule="constant", l1=0.2, l2=0.2).fit(X, Y)
    assert model.coef_ == pytest.approx(
        ElasticNet(alpha=0.4, l1_ratio=0.5, tol=1e-12).fit(X, Y).coef_, abs=1e-8
    )
    assert (model.coef_[3:] == 0).all()


@pytest.mark.parametrize("cuts", [[3], [2, 4]])
def test_the_classifier_reaches_logistic_regression(cuts):
    labels = np.array(["a", "b", "c"])[np.digitize(Y, cuts)]
    model = DescentClassifier(batch_size=None, epochs=2000, schedule="constant", l2=0.05).fit(X, labels)
    peer = LogisticRegression(C=1 / (0.05 * len(Y)), tol=1e-10).fit(X, labels)
    assert model.predict_proba(X) == pytest.approx(peer.predict_proba(X), abs=1e-5)


@pytest.mark.parametrize(
    ("schedule", "factors"),
    [
        ("constant", [1, 1, 1]),
        ("inverse", [1, 2 / 3, 1 / 2]),
        ("inverse_sqrt", [1, (2 / 3) ** 0.5, 0.5**0.5]),
        ("exponential", [1, np.exp(-0.5), np.exp(-1)]),
        ("step", [1, 1, 0.5]),
    ],
)
def test_schedules_step_as_written(schedule, factors):
    model = DescentRegressor(batch_size=None, epochs=3, learning_rate=0.1, schedule=schedule, decay=0.5, l2=0)
    weights, intercept = np.zeros(5), Y.mean()
    for factor in factors:
        errors = X @ weights + intercept - Y
        weights, intercept = (
            weights - 0.1 * factor * errors @ X / len(Y),
            intercept - 0.1 * factor * errors.mean(),
        )
    assert model.fit(X, Y).predict(X) == pytest.approx(X @ weights + intercept)


def test_a_stage_is_a_shorter_run_and_sparse_input_changes_nothing():
    stages = list(DescentRegressor(epochs=9, random_state=1).fit(X, Y).staged_predict(X))
    short = DescentRegressor(epochs=4, random_state=1).fit(sparse.csc_matrix(X), Y)
    assert stages[3] == pytest.approx(short.predict(X))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"learning_rate": 50.0}, "diverged"),
        ({"schedule": "cosine"}, "no schedule 'cosine'"),
        ({"batch_size": 0}, "batch_size"),
        ({"l2": -1}, "l2 must be"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        DescentRegressor(**settings).fit(X, Y)
