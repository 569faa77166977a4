"""Scores of splits that are too small to score one by one."""

from collections.abc import Sequence

import numpy as np

from foldwise.core.arrays import Array, Floats
from foldwise.core.predictions import Predictions
from foldwise.metrics.metric import Metric

_FEW_ROWS = 5
BLOCKS = 20


def too_small(metric: Metric, test_sizes: Array) -> bool:
    """Whether a score of one split would be another metric: the RMSE of one row is its absolute error."""
    is_ratio = metric.needs not in ("scores", "probabilities") and not metric.is_row_mean
    return bool(test_sizes.max() == 1 or (is_ratio and test_sizes.mean() < _FEW_ROWS))


def pooled_scores(metric: Metric, rows: Predictions, block: Array) -> tuple[float, Floats]:
    """The score of all the rows, and a jackknife pseudo-value for each block of them.

    Pseudo-values stand in for the blocks' own scores, which they equal for a mean over rows. They are shifted
    to average to the pooled score.
    """
    value = metric.score(rows)
    count = int(block.max()) + 1
    without = np.array([metric.score(rows.take(np.flatnonzero(block != one))) for one in range(count)])
    return value, value + (count - 1) * (without.mean() - without)


def blocks_of(test_sizes: Sequence[int] | Array) -> Array:
    """Each row's split; with more splits than BLOCKS, they are dealt into that many."""
    return np.repeat(np.arange(len(test_sizes)) % BLOCKS, test_sizes)
