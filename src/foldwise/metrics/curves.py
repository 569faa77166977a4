"""ROC, precision-recall, cost and decision curves, all read from the operating points of a score."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from foldwise.core.arrays import Column, Floats
from foldwise.core.errors import InputError
from foldwise.core.estimate import plain
from foldwise.core.inputs import as_numbers
from foldwise.core.outputs import ReadOptions, as_predictions
from foldwise.core.predictions import Output, Predictions
from foldwise.core.threads import blocks
from foldwise.metrics.hull import hull_edges
from foldwise.metrics.metric import absent_class
from foldwise.metrics.order import Steps
from foldwise.metrics.ranks import binary_contest
from foldwise.metrics.tally import BLOCK_ROWS

DECISION_THRESHOLDS = np.arange(1, 100) / 100


@dataclass(frozen=True)
class Curve:
    """`thresholds` are the scores at or above which each point flags; `low` and `high` bound y point by point."""

    x: Floats
    y: Floats
    thresholds: Floats | None = None
    low: Floats | None = None
    high: Floats | None = None

    def to_dict(self) -> dict[str, Any]:
        return plain({name: values for name, values in vars(self).items() if values is not None})


@dataclass(frozen=True)
class Points:
    """The weights of true and false positives at each threshold, from always negative (infinity) to always positive."""

    thresholds: Floats
    tp: Floats
    fp: Floats

    @classmethod
    def of(cls, tiles: Iterable[Steps], most: int) -> "Points":
        """From at most this many steps. Each tile is summed while it is still in the cache."""
        table, end = np.empty((3, most + 1)), 1
        table[:, 0] = np.inf, 0, 0
        for tile in tiles:
            start, end = end, end + len(tile.scores)
            table[0, start:end] = tile.scores
            for side in (1, 2):
                np.add(np.cumsum(tile[side]), table[side, start - 1], out=table[side, start:end])
        return cls(*table[:, :end])

    def tiles(self) -> Iterator[Steps]:
        """The steps between the points."""
        for part in blocks(len(self.tp) - 1, BLOCK_ROWS):
            ends = self.take(slice(part.start, part.stop + 1))
            yield Steps(ends.thresholds[1:], np.diff(ends.tp), np.diff(ends.fp))

    def take(self, places: Any) -> "Points":
        return Points(self.thresholds[places], self.tp[places], self.fp[places])

    def roc(self) -> Curve:
        return Curve(self.fp / self.fp[-1], self.tp / self.tp[-1], self.thresholds)

    def precision_recall(self) -> Curve:
        """Recall is x. Flagging nothing has no precision, so that point is left out."""
        tp, fp = self.tp[1:], self.fp[1:]
        return Curve(tp / tp[-1], tp / (tp + fp), self.thresholds[1:])

    def hull(self) -> "Points":
        """The corners of the ROC convex hull: the points that are best for some costs."""
        ups, rights = hull_edges(self.tiles())
        flagged, corners = self.tp + self.fp, np.append(0, np.cumsum(ups[0] + rights[0]))
        # The nearest point, since sums in another order round differently.
        after = np.searchsorted(flagged, corners).clip(1, len(flagged) - 1)
        return self.take(np.unique(after - (corners - flagged[after - 1] < flagged[after] - corners)))

    def costs(self, x: Floats) -> Floats:
        """The least normalised cost among the points at each probability cost x."""
        miss, alarm = 1 - self.tp / self.tp[-1], self.fp / self.fp[-1]
        return (np.column_stack([x, 1 - x]) @ np.stack([miss, alarm])).min(axis=1)

    def cost_corners(self) -> Floats:
        """For a hull: the x at which the best point changes, from 0 to 1."""
        ups, rights = np.diff(self.tp) / self.tp[-1], np.diff(self.fp) / self.fp[-1]
        return np.unique(np.concatenate([[0.0, 1.0], rights / (ups + rights)]))

    def cost(self) -> Curve:
        hull = self.hull()
        return Curve(x := hull.cost_corners(), hull.costs(x))

    def places_of(self, thresholds: Floats) -> Any:
        """The point that flags the scores at or above each threshold."""
        return len(self.thresholds) - 1 - np.searchsorted(self.thresholds[::-1], thresholds)

    def decision(self, thresholds: Floats = DECISION_THRESHOLDS) -> Curve:
        """Net benefit (Vickers and Elkin, 2006) of acting at each probability threshold."""
        at = self.take(self.places_of(thresholds))
        return Curve(
            thresholds, (at.tp - at.fp * thresholds / (1 - thresholds)) / (self.tp[-1] + self.fp[-1])
        )


def binary_rows(
    truth: Column, scores: Column, needs: Output, positive: object, weights: Column | None
) -> Predictions:
    """Users' columns for a curve, which needs rows of both sides."""
    (rows,) = as_predictions(
        truth, {"the scores": scores}, ReadOptions((needs,), needs_positive=True, positive=positive), weights
    )
    if rows.weights is not None:
        rows = rows.take(rows.weights > 0)
    if not has_both_sides(rows):
        raise InputError(f"The curve is undefined: {absent_class(rows)}.")
    return rows


def has_both_sides(rows: Predictions) -> bool:
    return 0 < int(np.count_nonzero(rows.is_positive)) < len(rows)


def points_of(rows: Predictions) -> Points:
    return Points.of(binary_contest(rows).tiles()[0], len(rows))


def operating_points(
    truth: Column, scores: Column, *, positive: object = None, weights: Column | None = None
) -> Points:
    """The true and false positives, `tp` and `fp`, at every distinct score in `thresholds`.

    Args:
        truth: The true labels.
        scores: Higher for the positive class.
        positive: The positive class, unless the labels are a pair such as 0/1 or no/yes.
        weights: Sampling weights.

    >>> points = fw.metrics.operating_points([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    >>> points.tp.tolist(), points.fp.tolist()
    ([0.0, 1.0, 1.0, 2.0, 2.0], [0.0, 0.0, 1.0, 1.0, 2.0])
    """
    return points_of(binary_rows(truth, scores, "scores", positive, weights))


def roc_curve(
    truth: Column, scores: Column, *, positive: object = None, weights: Column | None = None
) -> Curve:
    """The ROC curve: `x` is the false positive rate and `y` the true positive rate, at `thresholds`.

    Args:
        truth: The true labels.
        scores: Higher for the positive class.
        positive: The positive class, unless the labels are a pair such as 0/1 or no/yes.
        weights: Sampling weights.

    >>> curve = fw.metrics.roc_curve([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    >>> curve.x.tolist(), curve.y.tolist()
    ([0.0, 0.0, 0.5, 0.5, 1.0], [0.0, 0.5, 0.5, 1.0, 1.0])
    """
    return operating_points(truth, scores, positive=positive, weights=weights).roc()


def pr_curve(
    truth: Column, scores: Column, *, positive: object = None, weights: Column | None = None
) -> Curve:
    """The precision-recall curve: `x` is recall and `y` precision, at `thresholds`.

    Args:
        truth: The true labels.
        scores: Higher for the positive class.
        positive: The positive class, unless the labels are a pair such as 0/1 or no/yes.
        weights: Sampling weights.

    >>> fw.metrics.pr_curve([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).y.round(2).tolist()
    [1.0, 0.5, 0.67, 0.5]
    """
    return operating_points(truth, scores, positive=positive, weights=weights).precision_recall()


def cost_curve(
    truth: Column, scores: Column, *, positive: object = None, weights: Column | None = None
) -> Curve:
    """The cost curve, which is straight between its points.

    `x` is p·c_fn / (p·c_fn + (1 − p)·c_fp), for a class prior p, and `y` the least normalised cost there.

    Args:
        truth: The true labels.
        scores: Higher for the positive class.
        positive: The positive class, unless the labels are a pair such as 0/1 or no/yes.
        weights: Sampling weights.

    >>> curve = fw.metrics.cost_curve([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    >>> curve.x.tolist(), curve.y.tolist()
    ([0.0, 0.5, 1.0], [0.0, 0.25, 0.0])
    """
    return operating_points(truth, scores, positive=positive, weights=weights).cost()


def decision_curve(
    truth: Column,
    probabilities: Column,
    *,
    thresholds: Column = DECISION_THRESHOLDS,
    positive: object = None,
    weights: Column | None = None,
) -> Curve:
    """The decision curve: `x` is the probability at which one acts, and `y` the net benefit.

    Args:
        truth: The true labels.
        probabilities: Of the positive class.
        thresholds: The values of x; by default 0.01 to 0.99.
        positive: The positive class, unless the labels are a pair such as 0/1 or no/yes.
        weights: Sampling weights.

    >>> fw.metrics.decision_curve([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], thresholds=[0.2, 0.5]).y.tolist()
    [0.4375, 0.25]
    """
    at = as_numbers(thresholds, "the thresholds")
    if at.min() < 0 or at.max() >= 1:
        raise InputError("The thresholds of a decision curve must be at least 0 and below 1.")
    curve = points_of(binary_rows(truth, probabilities, "probabilities", positive, weights)).decision(at)
    return replace(curve, thresholds=at)
