"""ROC, precision-recall, cost and decision curves, all read from the operating points of a score."""

from collections.abc import Iterable, Iterator
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from foldwise.core.arrays import Column, Floats
from foldwise.core.errors import InputError
from foldwise.core.estimate import plain
from foldwise.core.inputs import as_numbers
from foldwise.core.jit import kernel
from foldwise.core.outputs import ReadOptions, as_predictions
from foldwise.core.predictions import Output, Predictions
from foldwise.core.threads import blocks
from foldwise.metrics.hull import hull_edges
from foldwise.metrics.metric import absent_class
from foldwise.metrics.order import Steps
from foldwise.metrics.ranks import binary_contest
from foldwise.metrics.tally import BLOCK_ROWS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DECISION_THRESHOLDS = np.arange(1, 100) / 100
AXIS_LABELS = {
    "roc": ("false positive rate", "true positive rate"),
    "precision_recall": ("recall", "precision"),
    "cost": ("probability cost of the positive class", "normalised cost"),
    "calibration": ("predicted probability", "share of positives"),
    "decision": ("threshold probability", "net benefit"),
}
_MOST_COST_LINES = 40


@dataclass(frozen=True)
class Curve:
    """`thresholds` are the scores at or above which each point flags; `low` and `high` bound y point by point."""

    x: Floats
    y: Floats
    thresholds: Floats | None = None
    low: Floats | None = None
    high: Floats | None = None
    _: KW_ONLY
    kind: str
    points: "Points" = field(repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        return plain({name: values for name, values in vars(self).items() if isinstance(values, np.ndarray)})

    def references(self) -> dict[str, tuple[Any, Any]]:
        """The x and y of each line that the curve is judged against."""
        prior, at = self.points.prior, DECISION_THRESHOLDS
        by_kind: dict[str, dict[str, tuple[Any, Any]]] = {
            "roc": {"chance": ((0, 1), (0, 1))},
            "precision_recall": {"chance": ((0, 1), (prior, prior))},
            "cost": {"trivial rules": ((0, 0.5, 1), (0, 0.5, 0))},
            "calibration": {"perfect": ((0, 1), (0, 1))},
            "decision": {
                "always positive": (at, prior - (1 - prior) * at / (1 - at)),
                "always negative": ((0, 1), (0, 0)),
            },
        }
        return by_kind[self.kind]

    def y_limits(self) -> tuple[float, float]:
        """The range of y that matters. Net benefit has no floor, so most of what is below zero is cut."""
        prior = self.points.prior
        return {"cost": (0, 0.5), "decision": (-0.15 * prior, 1.1 * prior)}.get(self.kind, (0, 1))

    def plot(self, ax: "Axes | None" = None, **style: Any) -> "Axes":
        """Draw the curve with its band and reference lines, and return the Matplotlib axes.

        A cost curve is drawn as the lower envelope of a line for each threshold, with its area shaded.

        Args:
            ax: The axes to draw on, which may hold other curves; by default those of a new pyplot figure.
            style: Passed to `Axes.plot`, such as `label` and `color`.

        >>> fw.metrics.roc_curve([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).plot(label="model").get_xlabel()
        'false positive rate'
        """
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.figure().add_subplot()
        colour = ax.plot(self.x, self.y, **style)[0].get_color()
        if self.low is not None and self.high is not None:
            ax.fill_between(self.x, self.low, self.high, color=colour, alpha=0.15, linewidth=0)
        elif self.kind == "cost":
            ax.fill_between(self.x, self.y, color=colour, alpha=0.15, linewidth=0)
        if self.kind == "cost":
            ax.plot(*self.points.cost_lines(), color=colour, alpha=0.4, linewidth=0.6, zorder=1)
        drawn = {line.get_label() for line in ax.lines}
        for (label, line), dashes in zip(self.references().items(), ("--", ":"), strict=False):
            if label not in drawn:
                ax.plot(*line, dashes, color="grey", linewidth=1, label=label)
        x_label, y_label = AXIS_LABELS[self.kind]
        low, high = self.y_limits()
        ax.set(xlabel=x_label, ylabel=y_label, ylim=(low, 1.02 * high))
        ax.legend()
        return ax


@kernel(interpretable=True)
def _add_points(scores: Floats, positives: Floats, negatives: Floats, table: Floats, start: int) -> None:
    tp = fp = 0.0
    for step in range(len(scores)):
        tp += positives[step]
        fp += negatives[step]
        table[0, start + step] = scores[step]
        table[1, start + step] = table[1, start - 1] + tp
        table[2, start + step] = table[2, start - 1] + fp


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
            _add_points(*tile, table, end)
            end += len(tile.scores)
        return cls(table[0, :end], table[1, :end], table[2, :end])

    def tiles(self) -> Iterator[Steps]:
        """The steps between the points."""
        for part in blocks(len(self.tp) - 1, BLOCK_ROWS):
            ends = self.take(slice(part.start, part.stop + 1))
            yield Steps(ends.thresholds[1:], np.diff(ends.tp), np.diff(ends.fp))

    def take(self, places: Any) -> "Points":
        return Points(self.thresholds[places], self.tp[places], self.fp[places])

    @property
    def prior(self) -> float:
        """The share of positives."""
        return float(self.tp[-1] / (self.tp[-1] + self.fp[-1]))

    def roc(self) -> Curve:
        return Curve(self.fp / self.fp[-1], self.tp / self.tp[-1], self.thresholds, kind="roc", points=self)

    def precision_recall(self) -> Curve:
        """Recall is x. Flagging nothing has no precision, so that point is left out."""
        tp, fp = self.tp[1:], self.fp[1:]
        return Curve(tp / tp[-1], tp / (tp + fp), self.thresholds[1:], kind="precision_recall", points=self)

    def hull(self) -> "Points":
        """The corners of the ROC convex hull: the points that are best for some costs."""
        ups, rights = hull_edges(self.tiles())
        flagged = self.tp + self.fp
        corners = np.append(0, np.cumsum(ups[0] + rights[0]))
        # The nearest point, since sums in another order round differently.
        after = np.searchsorted(flagged, corners).clip(1, len(flagged) - 1)
        return self.take(np.unique(after - (corners - flagged[after - 1] < flagged[after] - corners)))

    def costs(self, x: Floats) -> Floats:
        """The least normalised cost among the points at each probability cost x."""
        miss, alarm = 1 - self.tp / self.tp[-1], self.fp / self.fp[-1]
        return (np.column_stack([x, 1 - x]) @ np.stack([miss, alarm])).min(axis=1)

    def cost_corners(self) -> Floats:
        """For a hull: the x at which the best point changes, from 0 to 1."""
        ups = np.diff(self.tp) / self.tp[-1]
        rights = np.diff(self.fp) / self.fp[-1]
        return np.unique(np.concatenate([[0.0, 1.0], rights / (ups + rights)]))

    def cost(self) -> Curve:
        hull = self.hull()
        x = hull.cost_corners()
        return Curve(x, hull.costs(x), kind="cost", points=self)

    def cost_lines(self) -> tuple[Floats, Floats]:
        """The x and y of each point's line from (0, FPR) to (1, FNR), with NaN between two lines.

        Of many points, only some of those that touch the envelope.
        """
        shown = self if len(self.tp) <= _MOST_COST_LINES else self.hull()
        step = -(-len(shown.tp) // _MOST_COST_LINES)
        alarm = shown.fp[::step] / self.fp[-1]
        miss = 1 - shown.tp[::step] / self.tp[-1]
        ends = np.column_stack([alarm, miss, np.full(len(miss), np.nan)])
        return np.tile([0, 1, np.nan], len(ends)), ends.ravel()

    def places_of(self, thresholds: Floats) -> Any:
        """The point that flags the scores at or above each threshold."""
        return len(self.thresholds) - 1 - np.searchsorted(self.thresholds[::-1], thresholds)

    def decision(self, thresholds: Floats = DECISION_THRESHOLDS) -> Curve:
        """Net benefit (Vickers and Elkin, 2006) of acting at each probability threshold."""
        at = self.take(self.places_of(thresholds))
        benefit = (at.tp - at.fp * thresholds / (1 - thresholds)) / (self.tp[-1] + self.fp[-1])
        return Curve(thresholds, benefit, kind="decision", points=self)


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
