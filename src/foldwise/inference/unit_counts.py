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

    `usual_weight` is the weight of the row that a random unit of weight belongs to, and `usual_weights` is
    that within each class.
    """

    class_weights: Floats
    usual_weight: float
    usual_weights: Floats
    units: float
    sides: tuple[float, float] | None

    def rarest(self, metric: Metric, classes: int) -> float:
        """The effective units of the rarer class, if the metric sets two against each other; else all."""
        two_sided = metric.needs_positive or classes == 2 or metric.needs == "scores"
        return min(self.sides) if self.sides and two_sided else self.units

    def heaviest_share(self) -> float:
        """The weight of a row of the class with the heaviest rows, as a share of that and of the lightest class."""
        heaviest = self.usual_weights.max()
        return float(heaviest / (heaviest + self.class_weights[self.class_weights > 0].min()))

    def scarce(self, metric: Metric, classes: int) -> float:
        """The units that a variance rests on: from those of the rarer class to twice as many (Satterthwaite)."""
        rarest = self.rarest(metric, classes)
        if self.sides is None or rarest in (0, self.units):
            return rarest
        return min(satterthwaite_units(np.array(self.sides)), self.units)


def _weights(chunk: Chunk) -> Floats:
    """The sums of the weights and of their squares, in each class; without classes, of all the rows."""
    rows = chunk.counted()[0]
    own = chunk.models[0].weights
    weights, classes = rows.weights, len(rows.classes)
    if not classes:
        return np.full((2, 1), len(rows), np.float64) if own is None else np.array([[own.sum()], [own @ own]])
    if classes == 2 and weights is None:
        second = np.count_nonzero(rows.truth)
        sums = np.array([len(rows) - second, second])
    else:
        sums = np.bincount(rows.truth, weights, classes)
    return np.array([sums, sums if own is None else np.bincount(rows.truth, own * own, classes)], np.float64)


def _summed_weights() -> Plan[Floats]:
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
    (sums, squares), *moments = yield from together(plans)
    positives = 0.0 if positive is None else float(sums[positive])
    units = moments[0].kish().tolist() if moments else [design.rows, design.rows - positives, positives]
    usual = float(squares.sum() / sums.sum())
    return UnitCounts(
        class_weights=sums[: len(sample.classes)],
        usual_weight=usual,
        usual_weights=np.divide(squares, sums, out=np.full(len(sums), usual), where=sums > 0),
        units=units[0],
        sides=None if positive is None else (units[1], units[2]),
    )
