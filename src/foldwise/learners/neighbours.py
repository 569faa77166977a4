"""Predictions for every k from one neighbour query."""

from copy import copy
from typing import Any

import numpy as np

from foldwise.core.arrays import Array, Floats, Mask


class Neighbourhood:
    """A fitted k-NN model whose query, at its own k, answers for every smaller k too."""

    def __init__(self, estimator: Any, X: Any, y: Array) -> None:
        self.unfitted = estimator
        self.X = X
        self.y = y
        self.model = copy(estimator).fit(X, y)
        self.classifies = hasattr(self.model, "classes_")
        self.targets = np.searchsorted(self.model.classes_, y) if self.classifies else y.astype(np.float64)
        self._queries: dict[int, tuple[Any, Floats, Array]] = {}

    def query(self, X: Any) -> tuple[Floats, Array]:
        """Distances and targets of each row's neighbours. None asks for the training rows, each left out."""
        if id(X) not in self._queries:
            distances, rows = self.model.kneighbors(X)
            self._queries[id(X)] = X, distances, self.targets[rows]
        return self._queries[id(X)][1:]

    def unsettled(self, X: Any, k: int) -> Mask:
        """Rows where it matters which of some equally distant neighbours is the k-th."""
        distances, targets = self.query(X)
        if k == distances.shape[1]:
            return np.zeros(len(distances), np.bool_)
        kth = distances[:, k - 1 : k]
        # Distances from dot products are good to about the root of the precision.
        level = np.abs(distances - kth) <= 1e-7 * (kth + distances[:, -1:])
        return level[:, k] & (level[:, -1] | (level & (targets != targets[:, k - 1 : k])).any(axis=1))

    def vote(self, X: Any, k: int) -> Floats:
        """Class shares, or the mean target."""
        distances, targets = (part[:, :k] for part in self.query(X))
        weights = np.ones(distances.shape)
        if self.model.weights == "distance":
            exact = distances == 0
            weights = np.where(exact.any(axis=1, keepdims=True), exact, 1 / np.where(exact, 1, distances))
        if not self.classifies:
            return (targets * weights).sum(axis=1) / weights.sum(axis=1)
        rows, classes = len(targets), len(self.model.classes_)
        cells = targets + classes * np.arange(rows)[:, None]
        votes = np.bincount(cells.ravel(), weights.ravel(), rows * classes).reshape(rows, classes)
        return votes / votes.sum(axis=1, keepdims=True)


class NearestMean:
    """Stands in for a fitted KNeighborsRegressor with this k."""

    def __init__(self, neighbourhood: Neighbourhood, k: int) -> None:
        self.neighbourhood = neighbourhood
        self.n_neighbors = k

    def _vote(self, X: Any) -> Floats:
        shared, k = self.neighbourhood, self.n_neighbors
        votes = shared.vote(X, k)
        if len(rows := np.flatnonzero(shared.unsettled(X, k))):
            # Only scikit-learn's own query at this k breaks the ties as a plain fit would.
            plain = copy(shared.unfitted).set_params(n_neighbors=k).fit(shared.X, shared.y)
            tied = X.iloc[rows] if hasattr(X, "iloc") else X[rows]
            votes[rows] = plain.predict_proba(tied) if shared.classifies else plain.predict(tied)
        return votes

    def predict(self, X: Any) -> Array:
        return self._vote(X)


class NearestVote(NearestMean):
    """Stands in for a fitted KNeighborsClassifier with this k."""

    @property
    def classes_(self) -> Array:
        return self.neighbourhood.model.classes_

    def predict_proba(self, X: Any) -> Floats:
        return self._vote(X)

    def predict(self, X: Any) -> Array:
        return self.classes_[self._vote(X).argmax(axis=1)]
