"""The tally of the median absolute error: the weight at each distinct size of error."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from foldwise.core.arrays import Floats
from foldwise.core.predictions import Predictions
from foldwise.metrics.ranks import Contest, Ranks
from foldwise.metrics.tally import Options


def absolute_errors(rows: Predictions) -> Floats:
    errors = rows.output("values") - rows.truth
    return np.abs(errors, out=errors)


def _one_side(rows: Predictions) -> Iterator[Contest]:
    yield Contest(np.ones(len(rows), np.bool_), absolute_errors(rows), rows.weights)


class MedianError(Ranks):
    def value(self, rows: Predictions, formula: Any, options: Options) -> float:
        if rows.weights is not None:
            return super().value(rows, formula, options)
        # Without weights, a selection finds the middle several times faster than a sort.
        errors, middle = absolute_errors(rows), len(rows) // 2
        errors.partition(middle)
        return float(errors[middle] if len(rows) % 2 else (errors[:middle].max() + errors[middle]) / 2)


MEDIAN_ERROR = MedianError(_one_side)
