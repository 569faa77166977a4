"""Models for many values of one parameter, from about one fit.

A path takes an unfitted estimator that it may use up, the values, X and y. It yields (value, model) for the
values that it can serve; the fit loop fits the others plainly. Staged and neighbour models are stand-ins
that only predict; the others are real estimators. A path without `**options` serves no fit with weights.
"""

from collections.abc import Callable, Iterator, Sequence
from copy import copy, deepcopy
from dataclasses import dataclass
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np

from foldwise.core.arrays import Array
from foldwise.learners.known_parameters import shortcut_family
from foldwise.learners.learner import FLEXIBILITY
from foldwise.learners.neighbours import NearestMean, NearestVote, Neighbourhood

Models = Iterator[tuple[Any, Any]]
_PREDICTING = ("predict", "predict_proba", "decision_function")


@dataclass(frozen=True)
class Path:
    """The models along one hyperparameter."""

    parameter: str
    models: Callable[..., Models]
    pays_for_one_value: bool = False


def _counts(values: Sequence[Any]) -> list[int]:
    return sorted({int(value) for value in values if isinstance(value, Integral) and int(value) >= 1})


def _positive(values: Sequence[Any]) -> list[float]:
    return sorted({float(value) for value in values if isinstance(value, Real) and 0 < float(value) < np.inf})


def _neighbours(estimator: Any, values: Sequence[Any], X: Any, y: Any) -> Models:
    counts = [k for k in _counts(values) if k <= len(y)]
    if counts and estimator.weights in ("uniform", "distance") and np.ndim(y) == 1 and hasattr(X, "shape"):
        shared = Neighbourhood(estimator.set_params(n_neighbors=counts[-1]), X, np.asarray(y))
        stand_in = NearestVote if shared.classifies else NearestMean
        for k in counts:
            yield k, stand_in(shared, k)


class _Stages:
    """One pass over a boosted model's stages, keeping the wanted ones."""

    def __init__(self, model: Any, lengths: list[int]) -> None:
        self.model = model
        self.lengths = lengths
        self._passes: dict[tuple[str, int], tuple[Any, dict[int, Array]]] = {}

    def output(self, method: str, length: int, X: Any) -> Array:
        if not hasattr(self.model, f"staged_{method}"):
            return getattr(self.model, method)(X, num_iteration=length)
        if (method, id(X)) not in self._passes:
            kept = {}
            for stage, output in enumerate(getattr(self.model, f"staged_{method}")(X), start=1):
                if stage in self.lengths:
                    kept[stage] = np.array(output)
            # A model that stopped early is its own last stage.
            self._passes[method, id(X)] = X, dict.fromkeys(self.lengths, output) | kept
        output = self._passes[method, id(X)][1][length]
        return output[:, 0] if output.ndim == 2 and output.shape[1] == 1 else output


class _Stage:
    def __init__(self, stages: _Stages, length: int) -> None:
        for method in _PREDICTING:
            if hasattr(stages.model, method):
                setattr(self, method, partial(stages.output, method, length))
        if hasattr(stages.model, "classes_"):
            self.classes_ = stages.model.classes_


def _stages(parameter: str, estimator: Any, values: Sequence[Any], X: Any, y: Any, **options: Any) -> Models:
    if lengths := _counts(values):
        stages = _Stages(estimator.set_params(**{parameter: lengths[-1]}).fit(X, y, **options), lengths)
        yield from ((length, _Stage(stages, length)) for length in lengths)


def _staged(parameter: str) -> Path:
    return Path(parameter, partial(_stages, parameter))


def _first_members(estimator: Any, values: Sequence[Any], X: Any, y: Any) -> Models:
    """Members' seeds are drawn in order, so a smaller ensemble is the start of a larger one."""
    if sizes := _counts(values):
        estimator.set_params(n_estimators=sizes[-1]).fit(X, y)
        for size in sizes:
            smaller = copy(estimator)
            smaller.n_estimators = size
            smaller.estimators_ = estimator.estimators_[:size]
            yield size, smaller


def is_plain_ridge(estimator: Any, X: Any, y: Any) -> bool:
    """Whether the fit is the exact solution on a dense matrix of 64-bit numbers."""
    exact = estimator.solver in ("auto", "cholesky", "svd")
    matrix = np.asarray(X) if exact and not hasattr(type(X), "tocsr") else np.empty(0)
    usable = matrix.ndim == 2 and (matrix.dtype == np.float64 or matrix.dtype.kind in "iub")
    return usable and np.ndim(y) == 1 and bool(np.isfinite(matrix).all())


def centred_svd(estimator: Any, X: Any, y: Any) -> tuple[Array, Array, Array, Array, float]:
    """U, s and Vᵀ of X about its centre, and the centres of X and y (zero without an intercept)."""
    matrix = np.asarray(X, dtype=np.float64)
    centre = matrix.mean(axis=0) if estimator.fit_intercept else np.zeros(matrix.shape[1])
    level = float(np.mean(y)) if estimator.fit_intercept else 0.0
    u, s, vt = np.linalg.svd(matrix - centre, full_matrices=False)
    return u, s, vt, centre, level


def _ridge(estimator: Any, values: Sequence[Any], X: Any, y: Any) -> Models:
    if (penalties := _positive(values)) and is_plain_ridge(estimator, X, y):
        u, s, vt, centre, level = centred_svd(estimator, X, y)
        projected = u.T @ (np.asarray(y) - level)
        # A fit on two rows records the columns' names and checks the other parameters.
        estimator.set_params(alpha=1.0).fit(X[:2], y[:2])
        for alpha in penalties:
            model = copy(estimator)
            model.alpha = alpha
            model.coef_ = (s / (s * s + alpha) * projected) @ vt
            model.intercept_ = level - centre @ model.coef_
            yield alpha, model


def _warm_starts(
    parameter: str, estimator: Any, values: Sequence[Any], X: Any, y: Any, **options: Any
) -> Models:
    """A convex problem, from the strongest penalty down, each fit starting at the last one's solution."""
    if getattr(estimator, "solver", "") == "liblinear":
        return
    estimator.warm_start = True
    for value in sorted(_positive(values), reverse=FLEXIBILITY[parameter] < 0):
        setattr(estimator, parameter, value)
        if np.max(estimator.fit(X, y, **options).n_iter_) >= estimator.max_iter:
            return  # Short of the optimum, the answer depends on the start.
        yield value, deepcopy(estimator)


def _warm(parameter: str) -> Path:
    return Path(parameter, partial(_warm_starts, parameter))


_MEMBERS = Path("n_estimators", _first_members)
_PATHS = {
    "sklearn.KNeighbors": Path("n_neighbors", _neighbours, pays_for_one_value=True),
    "sklearn.HistGradientBoosting": _staged("max_iter"),
    "sklearn.GradientBoosting": _staged("n_estimators"),
    "sklearn.AdaBoost": _staged("n_estimators"),
    "sklearn.RandomForest": _MEMBERS,
    "sklearn.ExtraTrees": _MEMBERS,
    "sklearn.Bagging": _MEMBERS,
    "lightgbm.LGBM": _staged("n_estimators"),
    "foldwise.Descent": _staged("epochs"),
    "foldwise.EpochByEpoch": Path("epochs", lambda model, values, X, y: model.along(_counts(values), X, y)),
    "sklearn.Ridge": Path("alpha", _ridge),
    "sklearn.Lasso": _warm("alpha"),
    "sklearn.ElasticNet": _warm("alpha"),
}


def path_of(estimator: Any) -> Path | None:
    family = shortcut_family(estimator)
    if family == "sklearn.LogisticRegression":
        # From scikit-learn 1.10, one whose C is not set takes alpha.
        return _warm("C" if isinstance(getattr(estimator, "C", None), Real) else "alpha")
    return _PATHS.get(family or "")
