"""Criteria of fitted scikit-learn models. They are recognised by name, so scikit-learn is not imported."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from foldwise.core.arrays import Column, Floats
from foldwise.core.errors import InputError, quoted
from foldwise.core.estimate import Undefined
from foldwise.core.inputs import as_numbers, check_aligned
from foldwise.core.labels import as_classes
from foldwise.core.limits import check_limit
from foldwise.theory import linear
from foldwise.theory.information import Criteria

_MOST_CELLS = 500_000_000


def _setting(model: Any, name: str) -> float:
    """The value that a model chose for itself, or else the one that it was given."""
    value = getattr(model, f"{name}_", getattr(model, name, 0.0))
    return float(np.ravel(value)[0] or 0.0)


def _elastic_net(model: Any, rows: int) -> tuple[float, bool]:
    strength, share = _setting(model, "alpha"), _setting(model, "l1_ratio")
    return rows * strength * (1 - share), strength * share > 0


# For each kind of least squares: its L2 strength, and whether it sets coefficients to zero.
_PENALTIES: dict[str, Callable[[Any, int], tuple[float, bool]]] = {
    "LinearRegression": lambda _model, _rows: (0.0, False),
    "BayesianRidge": lambda model, _rows: (model.lambda_ / model.alpha_, False),
    "ElasticNet": _elastic_net,
    "ElasticNetCV": _elastic_net,
    **dict.fromkeys(("Ridge", "RidgeCV"), lambda model, _rows: (_setting(model, "alpha"), False)),
    **dict.fromkeys(("LassoCV", "Lars"), lambda _model, _rows: (0.0, True)),
}
_KINDS = (*_PENALTIES, "LogisticRegression", "GaussianMixture")


def _last_step(model: Any) -> Any:
    return _last_step(model.steps[-1][1]) if hasattr(model, "steps") else model


def likelihood_kind(model: Any) -> str:
    """The known class that a model, or a pipeline's last step, belongs to. Any other model is refused."""
    model = _last_step(model)
    kind = next((base.__name__ for base in type(model).__mro__ if base.__name__ in _KINDS), None)
    if kind is None:
        raise InputError(
            f"{type(model).__name__} has no likelihood with a countable number of parameters, so no criterion "
            "applies. Criteria take linear, logistic and Gaussian mixture models; use cross-validation for others."
        )
    return kind


def criteria(model: Any, X: Any, y: Column | None = None) -> Criteria:
    """AIC, AICc, BIC, description length and evidence of a fitted scikit-learn model.

    Args:
        model: A linear, logistic or Gaussian mixture model, or a pipeline that ends in one.
        X: The features that it was fitted to.
        y: The target that it was fitted to; none for a mixture.

    >>> from sklearn.linear_model import LinearRegression
    >>> X, y = [[1], [2], [3], [4], [5]], [1.1, 1.9, 3.2, 3.9, 5.1]
    >>> round(fw.theory.criteria(LinearRegression().fit(X, y), X, y).aic, 2)
    -1.01
    """
    kind = likelihood_kind(model)
    last = _last_step(model)
    if not hasattr(last, "means_" if kind == "GaussianMixture" else "coef_"):
        raise InputError(f"This {type(last).__name__} is not fitted. Fit it to these rows first.")
    check_aligned({"the features": X, "the target": y})
    while hasattr(model, "steps"):
        if len(model.steps) > 1:
            X = model[:-1].transform(X)
        model = model.steps[-1][1]
    if kind == "GaussianMixture":
        return _mixture(model, X)
    if y is None:
        raise InputError(f"The likelihood of a {type(model).__name__} needs the target, y.")
    if kind == "LogisticRegression":
        return _logistic(model, X, y)
    target = as_numbers(y, "the target")
    l2, sparse = _PENALTIES[kind](model, len(target))
    fit = _linear_fit(model, X, l2, sparse or getattr(model, "positive", False))
    return linear.gaussian(
        fit, target, fit.design @ fit.coefficients[0] + model.intercept_, getattr(model, "rank_", None)
    )


def _linear_fit(model: Any, X: Any, l2: float, sparse: bool) -> linear.LinearFit:
    if hasattr(type(X), "toarray"):
        check_limit(math.prod(X.shape), _MOST_CELLS, "cells in the features", "Use cross-validation.")
        X = X.toarray()
    design: Floats = np.asarray(X, dtype=np.float64)
    names = getattr(model, "feature_names_in_", None)
    reordered = names is not None and hasattr(X, "columns") and list(X.columns) != list(names)
    if reordered or design.shape[1:] != (model.n_features_in_,):
        raise InputError("These are not the columns, in order, to which the model was fitted.")
    return linear.LinearFit(
        design, np.atleast_2d(model.coef_).astype(np.float64), model.fit_intercept, l2, sparse
    )


def _logistic(model: Any, X: Any, y: Column) -> Criteria:
    if model.class_weight is not None:
        raise InputError(
            "A logistic model with class weights does not maximise the likelihood of these rows."
        )
    labels = as_classes(y, "the target")
    column_of = {c: i for i, c in enumerate(model.classes_.tolist())}
    for label in labels.classes:
        if label not in column_of:
            raise InputError(f"The model was not fitted to the class {quoted(label)}.")
    penalty = getattr(model, "penalty", "deprecated")
    # From scikit-learn 1.10, a model whose C is not set takes its inverse, alpha.
    strength = (
        _setting(model, "alpha") if isinstance(getattr(model, "C", None), str) else 1 / _setting(model, "C")
    )
    strength = 0.0 if penalty is None else strength
    share = {"l1": 1.0, "l2": 0.0}.get(penalty, _setting(model, "l1_ratio"))
    codes = np.array([column_of[label] for label in labels.classes])[labels.codes]
    fit = _linear_fit(model, X, strength * (1 - share), strength * share > 0)
    return linear.logistic(fit, codes, model.predict_proba(X).astype(np.float64))


def _mixture(model: Any, X: Any) -> Criteria:
    components, width = model.means_.shape
    matrix = width * (width + 1) // 2
    spreads = {
        "full": components * matrix,
        "tied": matrix,
        "diag": components * width,
        "spherical": components,
    }
    parameters = components - 1 + components * width + spreads[model.covariance_type]
    densities = model.score_samples(X)
    evidence = Undefined("a mixture's evidence has no closed form; BIC approximates it")
    return Criteria(
        float(densities.sum(dtype=np.float64)), parameters, len(densities), evidence, "the features"
    )
