"""Scores of stored predictions, split by split, or pooled where a split is too small to score."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from foldwise.core.arrays import Array, Floats
from foldwise.core.inputs import frozen
from foldwise.core.predictions import Predictions
from foldwise.metrics import Metric

# The mean of these over splits is sound however few rows a split has.
_ROW_MEANS = ("accuracy", "error", "mse", "mae", "mape", "cost_error")
_FEW_ROWS = 5
BLOCKS = 20


def needed_output(metric: Metric, classifies: bool) -> str:
    """A user's function that does not say what it needs takes numbers from a regressor."""
    return metric.needs if classifies else "values"


def too_small(metric: Metric, test_sizes: Array) -> bool:
    """Whether a score of one split would be another metric: the RMSE of one row is its absolute error."""
    is_ratio = metric.needs in ("labels", "values") and metric.name not in _ROW_MEANS
    return bool(test_sizes.max() == 1 or (is_ratio and test_sizes.mean() < _FEW_ROWS))


def pooled_scores(metric: Metric, rows: Predictions, block: Array) -> tuple[float, Floats]:
    """The score of all the rows, and a jackknife pseudo-value for each block of them.

    Pseudo-values stand in for the blocks' own scores, which they equal for a mean over rows. They are shifted
    to average to the pooled score.
    """
    value, count = metric.score(rows), int(block.max()) + 1
    without = np.array([metric.score(rows.take(np.flatnonzero(block != one))) for one in range(count)])
    return value, value + (count - 1) * (without.mean() - without)


def blocks_of(test_sizes: Sequence[int] | Array) -> Array:
    """Each row's split; with more splits than BLOCKS, they are dealt into that many."""
    return np.repeat(np.arange(len(test_sizes)) % BLOCKS, test_sizes)


def by_probability(rows: Predictions) -> Predictions:
    """With probabilities as the scores where there are any, since people can read a threshold on those."""
    return rows if rows.probabilities is None else replace(rows, scores=rows.probabilities)


def with_decisions(rows: Predictions, threshold: float | None, costs: Floats | None) -> Predictions:
    """Labels by a threshold on the scores; without one, of least expected cost where there are probabilities."""
    if threshold is not None and rows.positive is not None:
        labels = np.where(
            by_probability(rows).output("scores") >= threshold, rows.positive, 1 - rows.positive
        )
    elif costs is not None and rows.probabilities is not None:
        labels = (class_probabilities(rows) @ costs).argmin(axis=1)
    else:
        return rows
    return replace(rows, labels=frozen(labels.astype(np.int32)))


def squared_errors(rows: Predictions) -> Floats:
    """Each row's squared error; for classes, its Brier score."""
    if not rows.classes:
        return (rows.output("values") - rows.truth) ** 2
    shares = class_probabilities(rows)
    return (shares**2).sum(axis=1) - 2 * shares[np.arange(len(rows)), rows.truth] + 1


def class_probabilities(rows: Predictions) -> Floats:
    """A column for every class, with two classes too."""
    shares = rows.output("probabilities")
    if shares.ndim == 2:
        return shares
    return np.column_stack([1 - shares, shares] if rows.positive == 1 else [shares, 1 - shares])
