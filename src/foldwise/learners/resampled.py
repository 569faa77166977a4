"""Predictions from many bootstrap samples of one matrix, for models that can take a sample as row weights.

A bootstrap sample has only 63% distinct rows, and the matrix needs checking and converting only once.
"""

import threading
from collections.abc import Callable
from copy import copy
from typing import Any

import numpy as np
from sklearn import config_context

from foldwise.core.arrays import Array, Floats, Indices
from foldwise.learners.paths import class_name

# From a sample's rows and the rows to predict, to predictions; None where only a plain fit will do.
Shortcut = Callable[[Indices, Indices], Array | None]

_WELL_CONDITIONED = 1e4
_MOST_COLUMNS = 500
_CELLS_WORTH_WEIGHTS = 1_000


def _tree(model: Any, X: Floats, y: Array) -> Shortcut | None:
    additive = model.criterion in ("gini", "entropy", "log_loss", "squared_error")
    if not additive or not isinstance(model.random_state, int):
        return None
    # A tree counts distinct rows against its limits on leaves and splits, so those need the copies themselves.
    by_weight = (model.min_samples_leaf, model.min_samples_split, getattr(model, "class_weight", None)) == (
        1,
        2,
        None,
    )
    by_weight = by_weight and X.size >= _CELLS_WORTH_WEIGHTS
    matrix, per_thread = np.ascontiguousarray(X, dtype=np.float32), threading.local()

    def predict(train: Indices, test: Indices) -> Array:
        counts = np.bincount(train).astype(np.float64)
        rows, tree = counts.nonzero()[0] if by_weight else train, copy(model)
        # Seeding a generator again is far quicker than making one, which takes as long as a small tree.
        if not hasattr(per_thread, "generator"):
            per_thread.generator = np.random.RandomState()
        per_thread.generator.seed(model.random_state)
        tree.random_state = per_thread.generator
        with config_context(skip_parameter_validation=True, assume_finite=True):
            tree.fit(matrix[rows], y[rows], counts[rows] if by_weight else None, check_input=False)
        leaves = tree.tree_.predict(matrix[test])
        return tree.classes_[leaves.argmax(axis=1)] if hasattr(tree, "classes_") else leaves[:, 0]

    return predict


def _least_squares(model: Any, X: Floats, y: Array) -> Shortcut | None:
    penalty = getattr(model, "alpha", 0.0)
    exact = getattr(model, "solver", "auto") in ("auto", "cholesky", "svd") and not model.positive
    if not exact or not model.fit_intercept or np.ndim(penalty) or X.shape[1] > _MOST_COLUMNS:
        return None
    design, level = np.column_stack([X - X.mean(axis=0), y - y.mean()]), y.mean()
    # Least squares drops the directions below `tol`; near those, only its own solver gives its answer.
    limit = min(_WELL_CONDITIONED, 0.1 / (model.tol or 1e-16) if not hasattr(model, "alpha") else np.inf) ** 2

    def predict(train: Indices, test: Indices) -> Array | None:
        counts = np.bincount(train, minlength=len(design)).astype(np.float64)
        centre = counts @ design / len(train)
        moments = (design.T * counts) @ design - len(train) * np.outer(centre, centre)
        values, vectors = np.linalg.eigh(moments[:-1, :-1])
        if (values[0] + penalty) * limit <= max(values[-1], centre[:-1] @ centre[:-1] * len(train)) + penalty:
            return None
        weights = vectors @ (moments[:-1, -1] @ vectors / (values + penalty))
        return (design[test, :-1] - centre[:-1]) @ weights + centre[-1] + level

    return predict


_SHORTCUTS = {
    "sklearn.DecisionTreeClassifier": _tree,
    "sklearn.DecisionTreeRegressor": _tree,
    "sklearn.LinearRegression": _least_squares,
    "sklearn.Ridge": _least_squares,
}


def shortcut_for(model: Any, X: Any, y: Array) -> Shortcut | None:
    """For a bare model that is known to fit, on a table of finite numbers. Classes come as codes."""
    make = _SHORTCUTS.get(class_name(model))
    if make is None or hasattr(X, "tocsr") or isinstance(getattr(model, "class_weight", None), dict):
        return None
    matrix = np.asarray(X)
    usable = matrix.ndim == 2 and matrix.dtype.kind in "fiub" and np.abs(matrix).max() < 1e38
    return make(copy(model), matrix.astype(np.float64, copy=False), y) if usable else None
