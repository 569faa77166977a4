"""Do probabilities mean what they say? The calibration curve, and its slope and intercept."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from foldwise.core.arrays import Column, Floats
from foldwise.core.estimate import Undefined, plain
from foldwise.core.inputs import check_count
from foldwise.core.predictions import Predictions
from foldwise.core.threads import blocks, thread_map
from foldwise.metrics.curves import Curve, Points, binary_rows, points_of
from foldwise.metrics.probability import CLIP
from foldwise.metrics.ranks import binary_contest
from foldwise.metrics.tally import BLOCK_ROWS


@dataclass(frozen=True)
class Calibration(Curve):
    """x is the mean probability in each bin, y the share of positives there, and `thresholds` its lowest probability."""

    _rows: Predictions = field(kw_only=True, repr=False, compare=False)

    @classmethod
    def of(cls, rows: Predictions, bins: int, points: Points | None = None) -> "Calibration":
        """The bins hold about equal weight, and never split tied probabilities. Pass `points` if they are known."""
        points = points or points_of(rows)
        flagged = points.tp + points.fp
        ends = np.searchsorted(flagged, flagged[-1] * np.arange(1, bins) / bins * (1 - 1e-12))
        ends = np.unique(np.concatenate([[0], ends, [len(flagged) - 1]]))
        said = [np.diff(flagged[a : b + 1]) @ points.thresholds[a + 1 : b + 1] for a, b in pairwise(ends)]
        total, seen = np.diff(flagged[ends]), np.diff(points.tp[ends])
        x, y = (said / total)[::-1], (seen / total)[::-1]
        return cls(x, y, points.thresholds[ends[:0:-1]], kind="calibration", points=points, _rows=rows)

    @cached_property
    def slope(self) -> float:
        """Below 1, the probabilities are over-confident."""
        return Recalibration(self._rows, slope=True).value

    @cached_property
    def intercept(self) -> float:
        """Fitted with the slope held at 1. Below 0, the probabilities are too high."""
        return Recalibration(self._rows, slope=False).value

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | plain({"slope": self.slope, "intercept": self.intercept})


class Recalibration:
    """Cox's (1958) logistic regression of the truth on the log odds. Without `slope`, that is held at 1.

    Probabilities of 0 and 1 have no log odds, so they are left out, as R's `val.prob` does.
    """

    def __init__(self, rows: Predictions, slope: bool) -> None:
        probabilities = binary_contest(rows).scores
        self.counted = (probabilities > 0) & (probabilities < 1)
        clipped = probabilities.clip(CLIP, 1 - CLIP)
        self._odds = np.log(clipped / (1 - clipped))
        self._truth = rows.is_positive
        self._weights = self.counted * (1.0 if rows.weights is None else rows.weights)
        self._free = 2 if slope else 1
        self._coefficients = np.array([0.0, 1.0])
        self.value = self._fit()

    def _residuals(self, part: slice, coefficients: Floats) -> tuple[Floats, Floats]:
        fitted = 0.5 + 0.5 * np.tanh((coefficients[0] + coefficients[1] * self._odds[part]) / 2)
        return self._weights[part] * (self._truth[part] - fitted), self._weights[part] * fitted * (1 - fitted)

    def _derivatives(self, coefficients: Floats) -> tuple[Floats, Floats]:
        def of(part: slice) -> list[float]:
            residuals, curvature = self._residuals(part, coefficients)
            odds = self._odds[part]
            bent = curvature * odds
            return [
                residuals.sum(),
                (residuals * odds).sum(),
                curvature.sum(),
                bent.sum(),
                (bent * odds).sum(),
            ]

        sums = np.sum(thread_map(of, blocks(len(self._odds), BLOCK_ROWS), len(self._odds)), axis=0)
        return sums[: self._free], sums[[[2, 3], [3, 4]]][: self._free, : self._free]

    def _fit(self) -> float:
        positives = self._odds[self._truth & self.counted]
        negatives = self._odds[~self._truth & self.counted]
        if not len(positives) or not len(negatives):
            return Undefined("all the probabilities of one class are 0 or 1")
        if self._free == 2:
            if positives.min() >= negatives.max() or positives.max() <= negatives.min():
                return Undefined("the probabilities are constant, or separate the classes completely")
            self._coefficients[1] = 0.0  # From a flat start, Newton's steps do not overshoot.
        for _ in range(200):
            gradient, information = self._derivatives(self._coefficients)
            step = np.linalg.lstsq(information, gradient)[0]
            self._coefficients[: self._free] += step / max(1.0, abs(step[0]) / 3)
            if np.abs(step).max() < 1e-9:
                return float(self._coefficients[self._free - 1])
        return Undefined("the logistic fit did not converge")

    def influence(self) -> Floats:
        """Each row's pull on the value; the squares sum to its sandwich variance."""
        weights = np.linalg.pinv(self._derivatives(self._coefficients)[1])[-1]
        residuals, _ = self._residuals(slice(None), self._coefficients)
        return residuals * (weights[0] + (weights[1] * self._odds if self._free == 2 else 0.0))


def calibration_curve(
    truth: Column,
    probabilities: Column,
    *,
    bins: int = 10,
    positive: object = None,
    weights: Column | None = None,
) -> Calibration:
    """The calibration curve: `x` is a bin's mean probability, and `y` its share of positives.

    It also has the `slope` of a logistic fit on the log odds, and the `intercept` with that slope held at 1.

    Args:
        truth: The true labels.
        probabilities: Of the positive class.
        bins: How many bins, of about equal weight.
        positive: The positive class, unless the labels are a pair such as 0/1 or no/yes.
        weights: Sampling weights.

    >>> curve = fw.metrics.calibration_curve([0, 0, 1, 1], [0.1, 0.3, 0.7, 0.9], bins=2)
    >>> curve.x.round(2).tolist(), curve.y.tolist()
    ([0.2, 0.8], [0.0, 1.0])
    """
    rows = binary_rows(truth, probabilities, "probabilities", positive, weights)
    return Calibration.of(rows, min(check_count(bins, "bins"), len(rows)))
