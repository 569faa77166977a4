"""Bias and variance, curves, criteria and descent, beside mlxtend and scikit-learn on the same work."""

from functools import partial

import numpy as np
from sklearn import linear_model, model_selection
from sklearn.ensemble import GradientBoostingRegressor, HistGradientBoostingRegressor
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import foldwise as fw
from benchmarks.speed import Case
from foldwise.learners.descent import DescentRegressor

FOLDS = model_selection.KFold(5)
SCORING = {"cv": FOLDS, "scoring": "neg_mean_squared_error"}


def table(rows, columns=10):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns))
    return X, X[:, 0] + np.sin(2 * X[:, 1]) + rng.normal(0, 0.5, rows)


def roughly(ours, theirs):
    """For answers that rest on different random draws."""
    return bool(np.allclose(ours, theirs, rtol=0.15))


def validation(result):
    return [estimate.value for estimate in result.validation]


def bias_variance(model, rows, rounds):
    from mlxtend.evaluate import bias_variance_decomp

    X, y = table(rows)
    classifies, cut = isinstance(model, DecisionTreeClassifier), rows * 7 // 10
    y, loss = ((y > 0).astype(int), "0-1_loss") if classifies else (y, "mse")

    def ours():
        found = fw.bias_variance(X, y, model, rounds=rounds, test=np.arange(cut, rows))
        return found.loss, found.bias, found.variance

    peer = partial(bias_variance_decomp, model, X[:cut], y[:cut], X[cut:], y[cut:], loss, rounds, 0)
    return {"foldwise": ours, "mlxtend": peer}


def complexity(model, parameter, values, rows):
    X, y = table(rows)
    peer = partial(
        model_selection.validation_curve, model, X, y, param_name=parameter, param_range=values, **SCORING
    )
    return {
        "foldwise": lambda: validation(fw.complexity_curve(X, y, model, parameter, values, splits=FOLDS)),
        "scikit-learn": lambda: -peer()[1].mean(axis=1),
    }


def learning(rows):
    X, y = table(rows)
    model, sizes = linear_model.Ridge(), [0.25, 0.5, 0.75, 1.0]
    peer = partial(model_selection.learning_curve, model, X, y, train_sizes=sizes, **SCORING)
    return {
        "foldwise": lambda: validation(fw.learning_curve(X, y, model, sizes=sizes, splits=FOLDS))[-1],
        "scikit-learn": lambda: -peer()[2][-1].mean(),
    }


def lasso_path(rows):
    X, y = table(rows)
    model, values = make_pipeline(StandardScaler(), linear_model.Lasso()), np.geomspace(1e-3, 1, 16)
    peer = partial(
        model_selection.validation_curve, model, X, y, param_name="lasso__alpha", param_range=values
    )
    return {
        "foldwise": lambda: validation(fw.regularisation_path(X, y, model[-1], values=values, splits=FOLDS)),
        "scikit-learn": lambda: -peer(**SCORING)[1].mean(axis=1),
    }


def descent(rows):
    X, y = table(rows)
    ours, peer = DescentRegressor(batch_size=1, epochs=20), linear_model.SGDRegressor(max_iter=20, tol=None)
    return {
        "foldwise": lambda: ours.fit(X, y).score(X, y),
        "scikit-learn": lambda: peer.fit(X, y).score(X, y),
    }


def criteria(rows):
    import statsmodels.api as sm

    X, y = table(rows)
    model = linear_model.LinearRegression().fit(X, y)
    return {
        "foldwise": lambda: fw.theory.criteria(model, X, y).aic,
        "statsmodels": lambda: sm.OLS(y, sm.add_constant(X)).fit().aic + 2,
    }


def decompose(rows):
    predictions = np.random.default_rng(0).normal(size=(100, rows))
    return {"foldwise": lambda: fw.theory.decompose(predictions[0], predictions)}


def alone(call, rows, *arguments):
    X, y = table(rows)
    return {"foldwise": lambda: call(X, y, *arguments)}


def cases():
    for name, model, rows, rounds in [
        ("tree, 0-1 loss", DecisionTreeClassifier(random_state=0), 150, 200),
        ("tree, 0-1 loss", DecisionTreeClassifier(random_state=0), 2_000, 200),
        ("tree, squared loss", DecisionTreeRegressor(random_state=0), 2_000, 200),
        ("tree, squared loss", DecisionTreeRegressor(random_state=0), 20_000, 20),
        ("least squares", linear_model.LinearRegression(), 2_000, 200),
    ]:
        build = partial(bias_variance, model, rows, rounds)
        yield Case(f"bias_variance, {name}, {rows:,} rows, {rounds} rounds", build, {"mlxtend": 2}, roughly)
    penalties, stages = np.geomspace(1e-3, 1e4, 20), range(10, 101, 10)
    for name, model, parameter, values, sizes in [
        ("20 values of k", KNeighborsRegressor(), "n_neighbors", range(1, 41, 2), (100, 2_000)),
        ("20 ridge penalties", linear_model.Ridge(), "alpha", penalties, (100, 2_000, 20_000)),
        ("10 boosting lengths", GradientBoostingRegressor(random_state=0), "n_estimators", stages, (500,)),
        (
            "20 histogram boosting lengths",
            HistGradientBoostingRegressor(),
            "max_iter",
            range(5, 101, 5),
            (1_000,),
        ),
    ]:
        for rows in sizes:
            build = partial(complexity, model, parameter, list(values), rows)
            yield Case(f"complexity_curve, {name}, {rows:,} rows", build, {"scikit-learn": 5})
    for rows in (100, 2_000, 20_000):
        yield Case(f"learning_curve, ridge, {rows:,} rows", partial(learning, rows))
        yield Case(f"regularisation_path, lasso, {rows:,} rows", partial(lasso_path, rows), agree=roughly)
        yield Case(f"one-row descent, 20 epochs, {rows:,} rows", partial(descent, rows), agree=roughly)
        yield Case(
            f"AIC of a scikit-learn model (statsmodels must refit), {rows:,} rows", partial(criteria, rows)
        )
        yield Case(f"theory.decompose, 100 rounds, {rows:,} rows", partial(decompose, rows))
        yield Case(f"epoch_curve, descent, {rows:,} rows", partial(alone, fw.epoch_curve, rows, "descent"))
        yield Case(f"convergence, {rows:,} rows", partial(alone, fw.convergence, rows))
        yield Case(
            f"select_by_criteria, ridge, {rows:,} rows", partial(alone, fw.select_by_criteria, rows, "ridge")
        )
        yield Case(
            f"diagnose, least squares, {rows:,} rows",
            partial(alone, fw.diagnose, rows, "linear"),
            warm_up=False,
        )
