"""Every leave-one-out prediction from one fit, for ridge regression and nearest neighbours."""

from copy import copy
from numbers import Integral, Real
from types import SimpleNamespace
from typing import Any

import numpy as np

from foldwise.core.arrays import Mask
from foldwise.learners.known_parameters import class_name, shortcut_family
from foldwise.learners.neighbours import Neighbourhood
from foldwise.learners.paths import centred_svd, is_plain_ridge

# A row whose leverage is this close to 1 loses too many digits in the closed form.
_LEAST_SLACK = 1e-6


def has_closed_form(estimator: Any, X: Any, y: Any) -> bool:
    family = shortcut_family(estimator)
    if family == "sklearn.Ridge":
        is_penalised = isinstance(estimator.alpha, Real) and float(estimator.alpha) > 0
        return is_penalised and is_plain_ridge(estimator, X, y)
    if family != "sklearn.KNeighbors" or estimator.metric == "precomputed":
        return False
    k = estimator.n_neighbors
    has_neighbours = isinstance(k, Integral) and 1 <= int(k) < len(y) - 1
    return has_neighbours and estimator.weights in ("uniform", "distance")


def left_out_models(estimators: list[Any], X: Any, y: Any) -> list[tuple[Any, Mask]]:
    """For estimators that differ only in alpha or k: a stand-in that predicts each row of X as a model fitted
    without it would, and the rows for which that is in doubt and needs a real fit."""
    if class_name(estimators[0]) == "sklearn.Ridge":
        return _ridge(estimators, X, y)
    # One neighbour more than is needed shows whether the last one is tied.
    most = max(estimator.n_neighbors for estimator in estimators) + 1
    shared = Neighbourhood(copy(estimators[0]).set_params(n_neighbors=most), X, np.asarray(y))
    return [(_voting(shared, e.n_neighbors), shared.unsettled(None, e.n_neighbors)) for e in estimators]


def _voting(shared: Neighbourhood, k: int) -> Any:
    votes = shared.vote(None, k)
    if not shared.classifies:
        return SimpleNamespace(predict=lambda _X: votes)
    classes = shared.model.classes_
    return SimpleNamespace(
        classes_=classes, predict=lambda _X: classes[votes.argmax(axis=1)], predict_proba=lambda _X: votes
    )


def _ridge(estimators: list[Any], X: Any, y: Any) -> list[tuple[Any, Mask]]:
    """The left-out residual is the ordinary one over 1 − leverage."""
    u, s, _, _, level = centred_svd(estimators[0], X, y)
    centred = np.asarray(y) - level
    projected = u.T @ centred
    squares = u * u
    models = []
    for estimator in estimators:
        shrinkage = s * s / (s * s + estimator.alpha)
        slack = 1 - squares @ shrinkage - estimator.fit_intercept / len(centred)
        values = y - (centred - u @ (shrinkage * projected)) / np.maximum(slack, _LEAST_SLACK)
        models.append((SimpleNamespace(predict=lambda _X, values=values: values), slack < _LEAST_SLACK))
    return models
