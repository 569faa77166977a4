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
from foldwise.learners.known_parameters import shortcut_family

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
    has_limits = model.min_samples_leaf != 1 or model.min_samples_split != 2
    weighs_classes = getattr(model, "class_weight", None) is not None
    by_weight = not has_limits and not weighs_classes and X.size >= _CELLS_WORTH_WEIGHTS
    matrix = np.ascontiguousarray(X, dtype=np.float32)
    per_thread = threading.local()

    def predict(train: Indices, test: Indices) -> Array:
        counts = np.bincount(train).astype(np.float64)
        rows = counts.nonzero()[0] if by_weight else train
        tree = copy(model)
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
    exact = getattr(model, "solver", "auto") in ("auto", "cholesky", "svd")
    if not exact or not model.fit_intercept or np.ndim(penalty) or X.shape[1] > _MOST_COLUMNS:
        return None
    level = y.mean()
    design = np.column_stack([X - X.mean(axis=0), y - level])
    # Least squares drops the directions below `tol`; near those, only its own solver gives its answer.
    cutoff = np.inf if hasattr(model, "alpha") else 0.1 / (model.tol or 1e-16)
    limit = min(_WELL_CONDITIONED, cutoff) ** 2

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
    "sklearn.DecisionTree": _tree,
    "sklearn.LinearRegression": _least_squares,
    "sklearn.Ridge": _least_squares,
}


def shortcut_for(model: Any, X: Any, y: Array) -> Shortcut | None:
    """For a bare model that is known to fit, on a table of finite numbers. Classes come as codes."""
    make = _SHORTCUTS.get(shortcut_family(model) or "")
    if make is None or hasattr(type(X), "tocsr") or isinstance(getattr(model, "class_weight", None), dict):
        return None
    matrix = np.asarray(X)
    usable = matrix.ndim == 2 and matrix.dtype.kind in "fiub" and np.abs(matrix).max() < 1e38
    return make(copy(model), matrix.astype(np.float64, copy=False), y) if usable else None
