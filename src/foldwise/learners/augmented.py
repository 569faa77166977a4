"""Data augmentation as a learner, so that it happens inside each training set and nowhere else."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from foldwise.core.arrays import Array, Mask
from foldwise.learners.boosters import unfitted

Augment = Callable[[Any, Any, np.random.Generator], tuple[Any, Any]]


def continuous_columns(X: Array) -> Mask:
    """The columns with more than two values; the others are indicators."""
    return ((np.nanmin(X, axis=0) < X) & (np.nanmax(X, axis=0) > X)).any(axis=0)


@dataclass(frozen=True)
class Jitter:
    """Adds `copies` of each row with Gaussian noise, `noise` times a column's spread. Indicators stay as they are."""

    noise: float = 0.2
    copies: int = 3

    def __call__(self, X: Any, y: Any, rng: np.random.Generator) -> tuple[Array, Array]:
        matrix = np.asarray(X, dtype=np.float64)
        spread = self.noise * np.nanstd(matrix, axis=0) * continuous_columns(matrix)
        noisy = [matrix + spread * rng.standard_normal(matrix.shape) for _ in range(self.copies)]
        return np.vstack([matrix, *noisy]), np.tile(y, self.copies + 1)


def offered(method: str) -> Any:
    """The wrapped estimator's method, on a wrapper that has it only if the estimator does."""

    def call(self: Any, X: Any, *arguments: Any, **options: Any) -> Any:
        check_is_fitted(self)
        return getattr(self.estimator_, method)(X, *arguments, **options)

    call.__name__ = method
    return available_if(lambda self: hasattr(self.estimator, method))(call)


class Wrapper(MetaEstimatorMixin, BaseEstimator):
    """Trains `estimator` in its own way, as `estimator_`, and predicts as that does."""

    estimator: Any
    estimator_: Any
    predict = offered("predict")
    predict_proba = offered("predict_proba")
    decision_function = offered("decision_function")
    score = offered("score")

    @property
    def classes_(self) -> Array:
        return self.estimator_.classes_

    def __getattr__(self, name: str) -> Any:
        """What the estimator has learnt, such as `coef_` and `feature_names_in_`."""
        if name.endswith("_") and not name.startswith("_") and "estimator_" in vars(self):
            return getattr(self.estimator_, name)
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.estimator)


class Augmented(Wrapper):
    """`augment(X, y, rng)` returns the whole enlarged training set. Rows to be predicted are left alone."""

    def __init__(self, estimator: Any, augment: Augment = Jitter(), random_state: int | None = None) -> None:
        self.estimator = estimator
        self.augment = augment
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        rows, targets = self.augment(X, y, np.random.default_rng(self.random_state))
        if hasattr(X, "iloc") and isinstance(rows, np.ndarray) and rows.shape[1:] == X.shape[1:]:
            rows = type(X)(rows, columns=X.columns)  # Prediction will bring the columns' names.
        self.estimator_ = unfitted(self.estimator).fit(rows, targets)
        return self
