"""From a learner's scores to its decisions."""

from dataclasses import replace

import numpy as np

from foldwise.core.arrays import Floats
from foldwise.core.inputs import frozen
from foldwise.core.predictions import Predictions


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


def mean_squared_error(rows: Predictions) -> float:
    return float(np.average(squared_errors(rows), weights=rows.weights))


def class_probabilities(rows: Predictions) -> Floats:
    """A column for every class, with two classes too."""
    shares = rows.output("probabilities")
    if shares.ndim == 2:
        return shares
    return np.column_stack([1 - shares, shares] if rows.positive == 1 else [shares, 1 - shares])
