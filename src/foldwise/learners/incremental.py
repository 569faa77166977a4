"""Lets the fit loop start a learner on a stream."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import SGDRegressor
from sklearn.naive_bayes import GaussianNB
from sklearn.utils.extmath import row_norms

from foldwise.core.arrays import Array


class SteadyRegressor(SGDRegressor):
    """No step overshoots its own row. Plain steps diverge once a feature drifts far from its first scale."""

    def partial_fit(self, X: Any, y: Array) -> Self:
        step = self.eta0 / getattr(self, "t_", 1.0) ** self.power_t
        reach = step * (row_norms(X, squared=True) + 1)
        return super().partial_fit(X, y, sample_weight=1 / np.maximum(reach, 1))


class Incremental(BaseEstimator):
    """`fit` is one `partial_fit`, which is told all the classes that the stream will bring."""

    def __init__(self, estimator: Any, classes: Array | None = None) -> None:
        self.estimator = estimator
        self.classes = classes

    def fit(self, X: Any, y: Array) -> Self:
        self.model_ = clone(self.estimator, safe=False)
        self.model_.partial_fit(X, y, **({} if self.classes is None else {"classes": self.classes}))
        self._least_variance = self.model_.epsilon_ if isinstance(self.model_, GaussianNB) else None
        return self

    def learn(self, X: Any, y: Array) -> None:
        self.model_.partial_fit(X, y)
        if self._least_variance is not None:
            # GaussianNB smooths by the variance of the latest rows, which for one row is none; NaN would follow.
            self.model_.var_ = self.model_.var_.clip(self._least_variance)
