"""Ranks within each row of a table, and tables of several models' scores."""

from typing import Any

import numpy as np

from foldwise.core import limits
from foldwise.core.arrays import Array, Floats
from foldwise.core.direction import Better, check_direction
from foldwise.core.errors import InputError, quoted
from foldwise.core.inputs import check_aligned, frozen, named_columns
from foldwise.core.jit import kernel
from foldwise.core.ties import TOLERANCE
from foldwise.stats.differences import as_scores


@kernel(interpretable=True)
def _rank_in_order(values: Floats, noise: Floats, orders: Array) -> Floats:
    ranks = np.empty(values.shape)
    for row in range(len(values)):
        order = orders[row]
        start = 0
        for stop in range(1, len(order) + 1):
            if stop < len(order):
                last, following = order[stop - 1], order[stop]
                if values[row, following] - values[row, last] <= max(noise[row, last], noise[row, following]):
                    continue
            for place in range(start, stop):
                ranks[row, order[place]] = (start + stop + 1) / 2
            start = stop
    return ranks


def midranks(values: Floats, noise: Floats) -> Floats:
    """1 for each row's smallest value. Values that lie within their noise of each other share the mean rank."""
    values = frozen(values)
    return _rank_in_order(values, frozen(noise), values.argsort(axis=1))


def ranks_of(scores: Floats, better: Better) -> Floats:
    """Each model's rank on each data set; 1 is best."""
    check_direction(better)
    return midranks(-scores if better == "higher" else scores, TOLERANCE * np.abs(scores))


def check_models(count: int) -> None:
    if count < 2:
        raise InputError(f"A comparison needs at least two models; got {count}.")
    limits.check_limit(count, limits.MODELS, "models")


def matrix_columns(matrix: Any) -> dict[str, Floats]:
    """A matrix has no names, so its models are "0", "1" and so on."""
    scores = as_scores(matrix, "the scores", dimensions=(2,), missing_ok=True)
    check_models(scores.shape[1])
    return {str(place): column for place, column in enumerate(scores.T)}


def score_table(table: Any) -> tuple[list[str], Floats]:
    """Names and scores from a dict, a data frame or a matrix with one column for each model."""
    if isinstance(table, np.ndarray | list | tuple):
        scores = as_scores(table, "the scores", dimensions=(2,), missing_ok=True)
        columns = matrix_columns(scores)
        if np.isfinite(scores).all():
            return list(columns), scores
    else:
        columns = named_columns(table, "the scores")
    check_models(len(columns))
    titled = {f"the scores of {quoted(name, whole=True)}": column for name, column in columns.items()}
    check_aligned(titled)
    return list(columns), np.column_stack([as_scores(column, title) for title, column in titled.items()])


def mean_ranks(table: Any, *, better: Better) -> dict[str, float]:
    """Each model's mean rank over the data sets. The best rank is 1, and tied models share their ranks.

    Args:
        table: Scores, with a row for each data set and a column for each model: a dict, frame or matrix.
        better: "higher" or "lower": which scores are good.

    >>> fw.stats.mean_ranks({"A": [0.9, 0.8], "B": [0.7, 0.8]}, better="higher")
    {'A': 1.25, 'B': 1.75}
    """
    names, scores = score_table(table)
    return dict(zip(names, ranks_of(scores, better).mean(axis=0).tolist(), strict=True))
