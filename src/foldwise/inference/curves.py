"""One model's curves with pointwise bands, thinned for drawing, and its calibration with intervals."""

import math
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from foldwise.core.arrays import Array, Codes, Floats
from foldwise.core.errors import InputError, check_choice, counted
from foldwise.core.estimate import Estimate
from foldwise.core.inputs import frozen
from foldwise.core.predictions import Predictions
from foldwise.inference.fixed_models import on_rows
from foldwise.inference.options import InferenceOptions
from foldwise.inference.passes import Design, run_on
from foldwise.inference.resampling import drawn_sizes
from foldwise.inference.unit_counts import count_units
from foldwise.inference.units import Units
from foldwise.metrics import METRICS
from foldwise.metrics.calibration import Calibration, Recalibration
from foldwise.metrics.curves import AXIS_LABELS, DECISION_THRESHOLDS, Curve, Points, points_of
from foldwise.metrics.order import Steps
from foldwise.metrics.ranks import binary_contest
from foldwise.stats.intervals import exact_ends

_DRAWN_POINTS = 400
_BAND_REPLICATES = 500
_COSTS = np.linspace(0, 1, 101)
# A band bends close to the ends of a run of tied scores, if that spans this much of the ROC curve's two axes.
_LONG_TIE = 0.1
_ALONG_A_TIE = np.array([0.02, 0.08, 0.2, 0.5, 0.8, 0.92, 0.98])


class ModelCurves:
    """Of a binary problem in which both classes occur."""

    def __init__(self, rows: Predictions, units: Units, options: InferenceOptions) -> None:
        self._rows = rows
        self._units = units
        self._options = options
        self.has_probabilities = rows.has("probabilities")
        self.points = points_of(rows)
        self.hull = self.points.hull()
        self.thinned = self._thinned()

    def _thinned(self) -> Points:
        """Points evenly along both axes of the ROC curve, the hull's corners and the decision curve's thresholds."""
        points = self.points
        if len(points.tp) <= _DRAWN_POINTS:
            return points
        evenly = np.linspace(0, 1, _DRAWN_POINTS // 2)
        kept: list[Any] = [np.searchsorted(side, evenly * side[-1]) for side in (points.tp, points.fp)]
        kept += [[len(points.tp) - 1], points.places_of(self.hull.thresholds)]
        kept += [points.places_of(DECISION_THRESHOLDS)] if self.has_probabilities else []
        return points.take(np.unique(np.concatenate(kept)))

    @property
    def break_even(self) -> float:
        totals = float(self.points.tp[-1]), float(self.points.fp[-1])
        return float(METRICS["break_even"].formula.over(self.points.tiles(), *totals, {}))

    def _cells(self, points: Points) -> Codes:
        """For each row, twice the step between `points` that it falls in, plus one if it is positive."""
        if self._rows.weights is None and not self._units.clustered:  # The rows' order is of no account.
            sizes = np.diff(np.column_stack([points.fp, points.tp]), axis=0).ravel().astype(np.intp)
            return np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        contest = binary_contest(self._rows)
        steps = len(points.tp) - 1 - np.searchsorted(points.thresholds[:0:-1], contest.scores, "right")
        return (2 * steps + contest.positive).astype(np.int32)

    @cached_property
    def _replicates(self) -> list[Points]:
        """The counts at the thinned thresholds in each replicate that holds both classes."""
        thinned, weights = self.thinned, self._rows.weights
        steps = len(thinned.tp) - 1
        options = replace(self._options, resamples=min(self._options.resamples, _BAND_REPLICATES))
        drawn = drawn_sizes(self._cells(thinned), 2 * steps, weights, self._units, options)
        replicates = (
            Points.of([Steps(thinned.thresholds[1:], sizes[1::2], sizes[::2])], steps) for sizes in drawn
        )
        return [points for points in replicates if points.tp[-1] and points.fp[-1]]

    def curve(self, kind: str, band: bool = True) -> Curve:
        check_choice("curve", kind, AXIS_LABELS)
        if kind in ("calibration", "decision") and not self.has_probabilities:
            raise InputError(f"The {kind} curve needs probabilities, and this model gave other scores.")
        if kind == "calibration":
            return self._calibration_curve(band)
        if kind == "cost":
            x = np.union1d(_COSTS, self.hull.cost_corners())
            curve = Curve(x, self.hull.costs(x), kind=kind, points=self.thinned)
        elif kind == "decision":
            curve = self.thinned.decision()
        else:
            curve = getattr(_filled(self.thinned), kind)()
        if not band or not self._replicates:
            return curve
        with np.errstate(all="ignore"):
            heights = [_height(kind, replicate, curve.x) for replicate in self._replicates]
        tail = self._options.question.tail
        low, high = np.quantile(heights, [tail, 1 - tail], axis=0)
        if kind in ("roc", "precision_recall"):
            # Near its edges a curve rests on a few rows, which the replicates cannot move past.
            exact = self._exact_heights(kind, curve)
            low = np.min([low, *exact], axis=0)
            high = np.max([high, *exact], axis=0)
        return replace(curve, low=np.minimum(low, curve.y), high=np.maximum(high, curve.y))

    def _exact_heights(self, kind: str, curve: Curve) -> list[Floats]:
        """The curve with each point moved around the ellipse of Clopper and Pearson's intervals for its x and y."""
        design = Design.of([self._rows], self._units)
        points = curve.points
        counts = run_on(count_units(design), design.sample)
        tail = self._options.question.tail
        assert counts.sides is not None
        negatives, positives = counts.sides
        if kind == "roc":
            rows = np.full(len(curve.y), points.tp[-1] / counts.usual_weights[self._rows.positive])
            y_units = np.full(len(curve.y), positives)
            x_units = negatives
        else:
            rows = (points.tp + points.fp)[1:] / counts.usual_weights.max()
            y_units = np.maximum(positives * curve.x, 1)
            x_units = positives
        # At 0 or 1 there is no spread to measure, so a group counts once.
        trials = np.where((curve.y > 0) & (curve.y < 1), rows, np.minimum(rows, y_units))
        across = x_units * np.where((curve.x > 0) & (curve.x < 1), len(self._rows) / self._units.count, 1)
        x_ends = exact_ends(curve.x * across, across, tail)
        y_ends = exact_ends(curve.y * trials, trials, tail)
        # Unseen positives may outrank every row.
        before = 1.0 if kind == "precision_recall" else None
        heights = list(y_ends)
        for x_end, y_end, angle in product(x_ends, y_ends, (0, math.pi / 4)):
            x = curve.x + math.cos(angle) * (x_end - curve.x)
            y = curve.y + math.sin(angle) * (y_end - curve.y)
            heights.append(np.interp(curve.x, np.sort(x), y, left=before))
        return heights

    def _calibration_curve(self, band: bool) -> Curve:
        """Each bin's share of positives is the accuracy of flagging all its rows, with that interval."""
        rows = self._rows
        binned = Calibration.of(rows, min(10, max(len(rows) // 20, 2)), self.points)
        said = binned.x
        curve = Curve(said, binned.y, kind="calibration", points=self.thinned)
        if not band:
            return curve
        edges = np.append(np.inf, np.flip(np.asarray(binned.thresholds)))
        cells = self._cells(self.points.take(self.points.places_of(edges)))
        bins = len(said) - 1 - (cells >> 1)
        truth = frozen(cells & 1)
        flagged = Predictions(truth, (0, 1), 1, frozen(np.ones(len(rows), np.int32)), weights=rows.weights)
        options = InferenceOptions(confidence=self._options.confidence)
        shares = []
        for number in range(len(said)):
            members = np.flatnonzero(bins == number)
            standings = on_rows(
                {"": flagged.take(members)}, [METRICS["accuracy"]], self._units.subset(members), options
            )
            shares.append(standings.models[""]["accuracy"])
        return replace(curve, low=np.array([s.low for s in shares]), high=np.array([s.high for s in shares]))

    @cached_property
    def calibration(self) -> dict[str, Estimate]:
        return {"slope": self._coefficient(slope=True), "intercept": self._coefficient(slope=False)}

    def _coefficient(self, slope: bool) -> Estimate:
        fit = Recalibration(self._rows, slope)
        if math.isnan(fit.value):
            return Estimate(fit.value)
        codes = self._units.codes
        pulls: Array = fit.influence()[fit.counted]
        if codes is not None:
            pulls = np.bincount(np.unique_inverse(codes[fit.counted]).inverse_indices, pulls)
        if len(pulls) < 3:
            return Estimate(fit.value, note="no interval: there are fewer than 3 independent units")
        error = math.sqrt(pulls @ pulls * len(pulls) / (len(pulls) - 1 - slope))
        reach = self._options.question.quantile(len(pulls) - 1 - slope) * error
        certain = len(fit.counted) - int(fit.counted.sum())
        note = f"without {counted(certain, 'row')} at a probability of 0 or 1" if certain else None
        return Estimate(fit.value, fit.value - reach, fit.value + reach, "sandwich_t", note)


def _filled(points: Points) -> Points:
    """With points that flag a random share of each long run of tied scores, and so have no threshold."""
    ups = np.diff(points.tp) / points.tp[-1]
    rights = np.diff(points.fp) / points.fp[-1]
    ties = np.flatnonzero((ups > 0) & (rights > 0) & (ups + rights > _LONG_TIE))
    own = np.arange(len(points.tp))
    places = np.union1d(own, ties[:, None] + _ALONG_A_TIE)
    thresholds = np.where(places % 1 == 0, points.thresholds[places.astype(int)], np.nan)
    return Points(thresholds, np.interp(places, own, points.tp), np.interp(places, own, points.fp))


def _height(kind: str, points: Points, x: Floats) -> Array:
    if kind == "cost":
        return points.costs(x)
    if kind == "decision":
        return points.decision(x).y
    if kind == "roc":
        return np.interp(x, points.fp / points.fp[-1], points.tp / points.tp[-1])
    # The precision where each recall is first reached.
    tp = points.tp[-1] * np.maximum(x, 1e-12) * (1 - 1e-12)
    return tp / (tp + np.interp(tp, points.tp, points.fp))
