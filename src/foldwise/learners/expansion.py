"""Extra columns that let a linear model bend."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from foldwise.core.arrays import Floats
from foldwise.learners.augmented import continuous_columns


class Bends(TransformerMixin, BaseEstimator):
    """Adds a linear spline, with `knots` at quantiles, of each column that is not an indicator."""

    def __init__(self, knots: int = 4) -> None:
        self.knots = knots

    def fit(self, X: Any, y: Any = None) -> Self:  # noqa: ARG002
        matrix = np.asarray(X, dtype=np.float64)
        shares = np.linspace(0, 1, self.knots + 2)
        columns = continuous_columns(matrix).nonzero()[0].tolist()
        self.knots_ = {column: np.unique(np.quantile(matrix[:, column], shares)) for column in columns}
        return self

    def transform(self, X: Any) -> Floats:
        matrix = np.asarray(X, dtype=np.float64)
        # Each tent is 1 at its own knot and 0 at the others, which keeps the columns well conditioned.
        tents = [
            np.interp(matrix[:, column], knots, peak)
            for column, knots in self.knots_.items()
            for peak in np.eye(len(knots))[1:-1]
        ]
        return np.column_stack([matrix, *tents])
