import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from foldwise.learners.resampled import shortcut_for
from foldwise.splits import Bootstrap

rng = np.random.default_rng(0)
X = rng.normal(size=(400, 3)) + [0, 1e3, 0]  # noqa: RUF005
Y = np.round(4 * X[:, 0] + X[:, 1] + rng.normal(size=400))  # Whole numbers add up exactly in any order.


@pytest.mark.parametrize(
    "model",
    [
        DecisionTreeClassifier(random_state=1),
        DecisionTreeClassifier(random_state=1, criterion="entropy", max_features=2, class_weight="balanced"),
        DecisionTreeRegressor(random_state=1),
        DecisionTreeRegressor(random_state=1, min_samples_leaf=5),
        LinearRegression(),
        Ridge(30),
    ],
    ids=repr,
)
def test_a_shortcut_predicts_as_a_plain_fit_does(model):
    y = np.digitize(Y, [998, 1002]) if is_classifier(model) else Y
    shortcut = shortcut_for(model, X, y)
    for train, test in Bootstrap(4).make(X):
        assert shortcut(train, test) == pytest.approx(
            clone(model).fit(X[train], y[train]).predict(X[test]), rel=1e-11
        )


def test_what_it_cannot_match_is_left_to_a_plain_fit():
    assert shortcut_for(LinearRegression(), X[:, [0, 0, 1]], Y)(np.arange(200), np.arange(5)) is None
    assert shortcut_for(LinearRegression(positive=True), X, Y) is None
    assert shortcut_for(DecisionTreeRegressor(random_state=0), np.where(X > 1, np.nan, X), Y) is None


def test_a_hyperparameter_that_the_shortcut_does_not_know_leads_to_plain_fits():
    tree = DecisionTreeRegressor(random_state=0)
    # From scikit-learn 1.10, a tree encodes the columns that are named as categorical.
    unknown = (
        {"categorical_features": [0]}
        if hasattr(tree, "categorical_features")
        else {"monotonic_cst": [1, 0, 0]}
    )
    assert shortcut_for(tree, X, Y) is not None
    assert shortcut_for(tree.set_params(**unknown), X, Y) is None
