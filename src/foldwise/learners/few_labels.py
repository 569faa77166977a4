"""Classifiers that may see only some of their training labels. Each fits one model per budget, into `models_`.

The rows come in the order in which a learner without a strategy would have them labelled.
"""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from scipy.special import entr
from sklearn.base import BaseEstimator
from sklearn.semi_supervised import LabelSpreading
from sklearn.utils import _safe_indexing

from foldwise.core.arrays import Array, Floats
from foldwise.learners.boosters import unfitted

UNLABELLED = -1
# From a fitted classifier and the pool's features to how much each row is wanted.
Strategy = Callable[[Any, Any], Floats]


def _by_class(model: Any, pool: Any) -> Floats:
    """Probabilities; or, from a classifier without them, the softmax of its margins."""
    if hasattr(model, "predict_proba"):
        return model.predict_proba(pool)
    margins = model.decision_function(pool)
    margins = margins if margins.ndim == 2 else np.column_stack([np.zeros(len(margins)), margins])
    shares = np.exp(margins - margins.max(1, keepdims=True))
    return shares / shares.sum(1, keepdims=True)


def _margin(model: Any, pool: Any) -> Floats:
    second, first = np.sort(_by_class(model, pool))[:, -2:].T
    return second - first


def _least_confident(model: Any, pool: Any) -> Floats:
    return -_by_class(model, pool).max(1)


def _entropy(model: Any, pool: Any) -> Floats:
    return entr(_by_class(model, pool)).sum(1)


STRATEGIES: dict[str, Strategy] = {
    "margin": _margin,
    "least_confident": _least_confident,
    "entropy": _entropy,
}


class BuysLabels(BaseEstimator):
    """Trains on labelled rows alone. After the first budget, `strategy` picks the next ones from the pool."""

    def __init__(self, estimator: Any, budgets: Sequence[int], strategy: Strategy | None = None) -> None:
        self.estimator, self.budgets, self.strategy = estimator, budgets, strategy

    def fit(self, X: Any, y: Array) -> Self:
        order, bought = np.arange(len(y)), 0
        self.models_: list[Any] = []
        for budget in self.budgets:
            if self.strategy is not None and self.models_:
                pool = order[bought:]
                wanted = np.asarray(self.strategy(self.models_[-1], _safe_indexing(X, pool)), np.float64)
                if wanted.shape != pool.shape:
                    raise ValueError(
                        f"a strategy gives one number for each row of the pool; got shape {wanted.shape}"
                    )
                # Sorted by position first, so that ties fall in the random order that the rows came in.
                order[bought:] = pool[np.lexsort((pool, -wanted))]
            labelled, bought = order[:budget], budget
            self.models_.append(unfitted(self.estimator).fit(_safe_indexing(X, labelled), y[labelled]))
        return self


class HidesLabels(BaseEstimator):
    """Trains a semi-supervised estimator on all rows, with the labels beyond the budget set to −1."""

    def __init__(self, estimator: Any, budgets: Sequence[int]) -> None:
        self.estimator, self.budgets = estimator, budgets

    def fit(self, X: Any, y: Array) -> Self:
        places = np.arange(len(y))
        self.models_ = [
            unfitted(self.estimator).fit(X, np.where(places < n, y, UNLABELLED)) for n in self.budgets
        ]
        if any(UNLABELLED in getattr(model, "classes_", ()) for model in self.models_):
            raise ValueError(
                "it takes the unlabelled rows, marked −1, for a class, so it is not semi-supervised"
            )
        return self


class Spreading(LabelSpreading):
    """Label spreading in which a row that no label reaches gets even odds, where scikit-learn gives NaN."""

    def predict_proba(self, X: Any) -> Floats:
        with np.errstate(invalid="ignore"):
            return np.nan_to_num(super().predict_proba(X), nan=1 / len(self.classes_))
