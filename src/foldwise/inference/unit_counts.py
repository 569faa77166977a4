"""How many independent units there are, in all and in each class."""

from dataclasses import dataclass

import numpy as np

from foldwise.core.arrays import Floats
from foldwise.inference.passes import Chunk, Design, Plan, moments_of, together
from foldwise.metrics.metric import Metric
from foldwise.stats.moments import satterthwaite_units


@dataclass(frozen=True)
class UnitCounts:
    """`sides` are the effective units of the negative and the positive class, where the rows fall into two.

    `usual_weight` is the weight of the row that a random unit of weight belongs to.
    """

    class_weights: Floats
    usual_weight: float
    units: float
    sides: tuple[float, float] | None

    def rarest(self, metric: Metric, classes: int) -> float:
        """The effective units of the rarer class, if the metric sets two against each other; else all."""
        two_sided = metric.needs_positive or classes == 2 or metric.needs == "scores"
        return min(self.sides) if self.sides and two_sided else self.units

    def scarce(self, metric: Metric, classes: int) -> float:
        """The units that a variance rests on: from those of the rarer class to twice as many (Satterthwaite)."""
        rarest = self.rarest(metric, classes)
        if self.sides is None or rarest in (0, self.units):
            return rarest
        return min(satterthwaite_units(np.array(self.sides)), self.units)


def _weights(chunk: Chunk) -> tuple[Floats, Floats]:
    """The weight of each class; and the sums of the weights and of their squares."""
    rows = chunk.counted()[0]
    weights = rows.weights
    total = len(rows) if weights is None else weights.sum()
    squares = total if chunk.models[0].weights is None else np.einsum("i,i", weights, weights)  # type: ignore[arg-type]
    by_class = np.zeros(0)
    if len(rows.classes) == 2 and weights is None:
        second = np.count_nonzero(rows.truth)
        by_class = np.array([total - second, second], np.float64)
    elif rows.classes:
        by_class = np.bincount(rows.truth, weights, len(rows.classes)).astype(np.float64)
    return by_class, np.array([total, squares])


def _summed_weights() -> Plan[tuple[Floats, Floats]]:
    return (yield _weights)


def count_units(design: Design) -> Plan[UnitCounts]:
    sample = design.sample.models[0]
    positive = 1 if sample.positive is None and len(sample.classes) == 2 else sample.positive

    def sides(chunk: Chunk) -> list[Floats]:
        is_positive = (
            chunk.models[0].truth == positive if positive is not None else np.zeros(len(chunk), np.bool_)
        )
        return [np.ones(len(chunk)), ~is_positive, is_positive]  # type: ignore[list-item]

    plans: list[Plan[object]] = [_summed_weights(), *([] if design.plain else [moments_of(design, sides)])]
    (by_class, (total, squares)), *moments = yield from together(plans)
    positives = 0.0 if positive is None else float(by_class[positive])
    units = moments[0].units().tolist() if moments else [design.rows, design.rows - positives, positives]
    return UnitCounts(by_class, squares / total, units[0], None if positive is None else (units[1], units[2]))
