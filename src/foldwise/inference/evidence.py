"""What the rows say about one metric of every model: its values, and how much they would vary."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.core.arrays import Floats
from foldwise.core.predictions import Predictions
from foldwise.core.ties import difference
from foldwise.inference.passes import (
    Design,
)
from foldwise.metrics.metric import Metric, Variation
from foldwise.metrics.tally import Share
from foldwise.stats.moments import Moments, Spread

BOOTSTRAPPED = ("smooth", "envelope", "unknown")


@dataclass
class Evidence:
    """Arrays have an entry, or a row, per model.

    units:       the effective independent units behind each variance; degrees of freedom are one fewer
    rarest:      the effective units of the rarer class
    influence:   moments of the units' influence on the values
    jackknifed:  the same, scaled so that its squares are the jackknife's variances
    totals:      what the rows add up to, where they do
    slopes:      for a curved function of one mean, such as RMSE, its slope at each model's mean
    present:     the units that have any influence, from which textbooks count degrees of freedom
    drop, rise:  how far one more unit, of the worst kind, would move the value each way
    hidden:      the variance that resampling cannot see in classes of very few rows, where there are such
    wholes:      for a proportion, the effective rows in its denominator, were they independent
    whole_units: and the effective units there, however many
    replicates, jackknife: the values in the bootstrap's replicates, and without each unit
    seldom_differ: the pairs of models that differ on only a few units
    swaps:       moments of the units' scores; `gaps` are the variances were two models' answers swapped at random
    """

    metric: Metric
    design: Design
    values: list[float]
    units: Floats
    rarest: float
    drop: Floats
    rise: Floats
    influence: Moments | None = None
    jackknifed: Moments | None = None
    totals: Any = None
    slopes: Any = None
    present: Any = None
    hidden: Any = None
    wholes: Any = None
    whole_units: Any = None
    replicates: Any = None
    jackknife: Any = None
    errors: Sequence[Predictions] = ()
    seldom_differ: Collection[tuple[int, int]] = ()
    swaps: Moments | None = None

    @property
    def variation(self) -> Variation:
        return self.design.units.variation_of(self.metric)

    @property
    def bounds(self) -> tuple[float, float]:
        return self.metric.range_on(self.design.sample.models[0])

    @property
    def is_graded(self) -> bool:
        return self.metric.needs == "labels" or self.metric.graded

    @property
    def is_paired(self) -> bool:
        """False for a proportion whose rows depend on the model, as those of precision do."""
        return not isinstance(self.metric.formula, Share) or self.metric.formula.same_rows

    def spread(self, a: int, b: int | None = None, drawn: bool = False) -> Spread:
        """Of model a's value, or of a − b: from the units' influence, or if `drawn` from the replicates."""
        units = float(self.units[a] if b is None else min(self.units[a], self.units[b]))
        if drawn:
            variance = self._drawn_variance(a, b, units)
        elif self.jackknifed is not None:
            variance = self.jackknifed.square(a, b)
        else:
            variance = self._of_influence(a, b, units).variance
        return Spread(variance * self.design.units.inflation, units - 1)

    def _drawn_variance(self, a: int, b: int | None, units: float) -> float:
        def of(values: Floats) -> Floats:
            own = values[a] if b is None else difference(values[a], values[b])
            return own[~np.isnan(own)]

        variance = float(of(self.replicates).var(ddof=1)) * (bessel_factor(units) if units > 1 else 1.0)
        if self.jackknife is not None and len(left_out := of(self.jackknife)):
            return max(variance, float(left_out.var()) * (len(left_out) - 1))
        return variance

    def factor_if_equal(self, a: int, b: int) -> float:
        """On the variance of a − b, were the slope the same for both, as it is between equal models."""
        if self.slopes is None or self.influence is None or not self.slopes[[a, b]].all():
            return 1.0
        of_a, of_b = 2 * self.slopes[[b, a]] / self.slopes[[a, b]].sum()
        squares = self.influence.squares
        return (
            of_a * of_b + (of_a - of_b) * (of_a * squares[a] - of_b * squares[b]) / self.influence.gaps[a, b]
        )

    def textbook_spread(self, a: int, b: int | None = None) -> Spread:
        """Of a method that was asked for by name, which takes no heed of the units' sizes."""
        return self._of_influence(a, b, float(self.present[a]))

    def _of_influence(self, a: int, b: int | None, units: float) -> Spread:
        assert self.influence is not None
        # Placements are already scaled.
        correction = 1.0 if self.variation == "auc" else bessel_factor(units)
        return Spread(self.influence.square(a, b) * correction, units - 1)


def bessel_factor(units: float) -> float:
    """The factor that makes a sum of squared deviations an unbiased variance."""
    return units / (units - 1) if units > 1 else np.nan
