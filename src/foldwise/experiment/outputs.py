"""How predictions are read from a fitted classifier or regressor."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from foldwise.core.arrays import Array, Codes, Label
from foldwise.core.inputs import frozen
from foldwise.core.predictions import Predictions
from foldwise.core.sentences import as_sentences, check_same_tokens
from foldwise.learners.known_parameters import class_name

# From a fitted model, some rows and their target (None without one) to whatever the caller keeps.
Reader = Callable[[Any, Any, Any], Any]
OUTPUTS = ("labels", "scores", "probabilities", "values", "tags")
_LINEAR = ("sklearn.Ridge", "sklearn.Lasso", "sklearn.ElasticNet")


@dataclass(frozen=True)
class ReadPredictions:
    """The usual Reader; without `classes` or `tags`, for regression. Of `wanted`, it reads what the model offers."""

    classes: tuple[Label, ...] = ()
    positive: int | None = None
    wanted: Collection[str] = OUTPUTS
    tags: tuple[str, ...] = ()

    @cached_property
    def labels(self) -> Array:
        """The classes as an array: `labels[codes]` is the y that estimators are given."""
        return np.array(self.classes)

    def codes(self, labels: Any) -> Codes:
        codes = self.labels.searchsorted(labels)
        if np.count_nonzero(self.labels.take(codes, mode="clip") != labels):
            raise ValueError("it predicts values that are not among the classes; is it a regressor?")
        codes = codes.astype(np.int32)
        codes.setflags(write=False)
        return codes

    def __call__(self, model: Any, X: Any, y: Any) -> Predictions:
        if self.tags:
            truth = as_sentences(y, "the truth", self.tags)
            tags = as_sentences(model.predict(X), "its tags")
            check_same_tokens(truth, tags.bounds, tags.title)
            return Predictions(truth, tags=tags)
        if not self.classes:
            return Predictions(frozen(y), values=_finite(_values(model, X), len(y)).reshape(len(y)))
        return self.outputs(model, X, Predictions(self.codes(y), self.classes, self.positive))

    def outputs(self, model: Any, X: Any, found: Predictions) -> Predictions:
        """Fills in `found`, which has the right number of rows."""
        wanted = self.wanted
        rows = len(found)
        if "labels" in wanted:
            found.labels = self.codes(np.asarray(model.predict(X)).reshape(rows))
        # As scikit-learn's scorers do: two classes are ranked by the margin, more by probability.
        has_margin = "scores" in wanted and hasattr(model, "decision_function")
        by_margin = has_margin and (len(self.classes) == 2 or not hasattr(model, "predict_proba"))
        needs_shares = "probabilities" in wanted or ("scores" in wanted and not by_margin)
        if needs_shares and hasattr(model, "predict_proba"):
            found.scores = found.probabilities = self._by_class(
                model, _finite(model.predict_proba(X), rows), 0.0
            )
        if by_margin:
            margins = _finite(model.decision_function(X), rows)
            if margins.size > rows and _scores_pairs(model):
                margins = _votes(margins, len(model.classes_))
            if margins.size == rows:
                margins = margins.reshape(rows, 1) * [-1.0, 1.0]
            found.scores = self._by_class(model, margins, margins.min() - 1)
        return found

    def _by_class(self, model: Any, columns: Array, absent: float) -> Array:
        """Columns in the order of `classes`, of which training may have lacked some; or the positive's."""
        seen = np.asarray(getattr(model, "classes_", self.labels))
        if seen.tolist() != list(self.classes) or columns.shape[1] != len(seen):
            spread = np.full((len(columns), len(self.classes)), absent)
            spread[:, self.codes(seen)] = columns[:, : len(seen)]
            columns = spread
        binary = len(self.classes) == 2 and self.positive is not None
        return frozen(columns[:, self.positive] if binary else columns)


def _scores_pairs(model: Any) -> bool:
    """Whether its margins are those of a support vector machine with a column for each pair of classes."""
    for attribute in ("best_estimator_", "_final_estimator", "final_estimator_", "estimator_"):
        if hasattr(model, attribute):
            return _scores_pairs(getattr(model, attribute))
    return getattr(model, "decision_function_shape", None) == "ovo"


def _votes(margins: Array, classes: int) -> Array:
    """Each class's wins over the others, with ties broken by the margins, as scikit-learn's "ovr" shape gives."""
    first, second = (np.eye(classes)[side] for side in np.triu_indices(classes, 1))
    wins = (margins >= 0) @ first + (margins < 0) @ second
    total = margins @ (first - second)
    return wins + total / (3 * (np.abs(total) + 1))


def _values(model: Any, X: Any) -> Any:
    """Along a path of linear models, scikit-learn's checks take far longer than the product."""
    is_plain = type(X) is np.ndarray and X.dtype == np.float64 and class_name(model) in _LINEAR
    return X @ model.coef_.T + model.intercept_ if is_plain else model.predict(X)


def _finite(output: Any, rows: int) -> Array:
    numbers = frozen(np.asarray(output, dtype=np.float64))
    if len(numbers) != rows:
        raise ValueError(f"it gave {len(numbers):,} predictions for {rows:,} rows")
    if not np.isfinite(numbers).all():
        raise ValueError("it predicted NaN or infinity")
    return numbers
