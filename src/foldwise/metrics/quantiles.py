"""The tally of a quantile of some number in each row: the weight at each distinct value."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from foldwise.core.arrays import Floats
from foldwise.core.jit import helper
from foldwise.core.predictions import Predictions
from foldwise.metrics.ranking import StepSum
from foldwise.metrics.ranks import Contest, Ranks
from foldwise.metrics.tally import Options


@helper
def _score_at_goal(tp: float, _fp: float, up: float, _right: float, score: float, goal: float) -> float:
    # Half for holding each side of the goal, so that a goal between two scores gives their mean.
    below, above = goal * (1 - 1e-12), goal * (1 + 1e-12)
    return score * (0.5 * (tp < below <= tp + up) + 0.5 * (tp < above <= tp + up))


QUANTILE = StepSum(
    _score_at_goal,
    lambda score, weight, _none, **_options: score * (weight / weight),
    lambda weight, _none, q=0.5: weight * (1 - q),
)


class Quantiles(Ranks):
    """Of `numbers(rows)`, a new array. The option `q` says which quantile; without it, the median."""

    def __init__(self, numbers: Callable[[Predictions], Floats]) -> None:
        super().__init__(lambda rows: [Contest(np.ones(len(rows), np.bool_), numbers(rows), rows.weights)])
        self.numbers = numbers

    def value(self, rows: Predictions, formula: Any, options: Options) -> float:
        if rows.weights is not None:
            return super().value(rows, formula, options)
        # Without weights, a selection finds it several times faster than a sort.
        numbers = self.numbers(rows)
        position = options.get("q", 0.5) * len(rows)
        place = min(math.floor(position * (1 + 1e-12)), len(rows) - 1)
        numbers.partition(place)
        between_two = math.isclose(position, place, rel_tol=1e-12)
        return float((numbers[:place].max() + numbers[place]) / 2 if between_two else numbers[place])
