"""The tally of metrics that are a function of confusion counts."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.core.arrays import Array, Codes, Floats
from foldwise.core.jit import kernel
from foldwise.core.predictions import Predictions
from foldwise.core.threads import blocks
from foldwise.metrics.tally import BLOCK_ROWS, TILE_ROWS, Additive, Batch, Options

# Up to this many classes, counting the cells of the whole matrix is the quickest way to its margins.
_FEW_CLASSES = 128


@dataclass(slots=True)
class Counts:
    """True positives, false negatives and false positives of each class against the rest, in the last axis.

    With `negative`, only that class is a right answer on a negative row. `[()]` turns a lone count into
    a scalar, whose arithmetic is several times quicker than an array's.
    """

    hits: Array
    misses: Array
    alarms: Array
    positive: int | None = None
    negative: int | None = None

    @classmethod
    def of_matrix(cls, matrix: Array, positive: int | None = None) -> "Counts":
        """From confusion matrices in the last two axes, with the truth in rows."""
        hits = np.diagonal(matrix, axis1=-2, axis2=-1)
        errors = matrix * (1 - np.eye(matrix.shape[-1]))
        return cls(hits, errors.sum(-1), errors.sum(-2), positive)

    @property
    def actual(self) -> Array:
        return self.hits + self.misses

    @property
    def predicted(self) -> Array:
        return self.hits + self.alarms

    @property
    def total(self) -> Array:
        return np.add.reduce(self.actual, -1)

    @property
    def tp(self) -> Array:
        return self.hits[..., self.positive][()]

    @property
    def fn(self) -> Array:
        return self.misses[..., self.positive][()]

    @property
    def fp(self) -> Array:
        return self.alarms[..., self.positive][()]

    @property
    def tn(self) -> Array:
        if self.negative is not None:
            return self.hits[..., self.negative]
        if self.hits.shape[-1] == 2 and self.positive is not None:
            return self.hits[..., 1 - self.positive][()]
        # Summed without the positive class, because subtracting it from the total leaves rounding noise.
        others = np.arange(self.hits.shape[-1]) != self.positive
        return self.hits[..., others].sum(-1) + (self.misses[..., others].sum(-1) - self.fp)

    @property
    def wrong_negatives(self) -> Array:
        """The false positives, and any stray answers on negative rows."""
        return self.fp if self.negative is None else self.misses[..., self.negative]


@kernel(interpretable=True)
def _count_cells(truth: Codes, labels: Codes, weights: Floats | None, height: int, classes: int) -> Floats:
    if weights is None and height == classes == 2 and len(truth) < 2**31:
        # Sums take many rows at a step, and cells do not.
        actual = flagged = tp = np.int32(0)
        for row in range(len(truth)):
            actual = np.int32(actual + truth[row])
            flagged = np.int32(flagged + labels[row])
            tp = np.int32(tp + (truth[row] & labels[row]))
        return np.array([[len(truth) - actual - flagged + tp, flagged - tp], [actual - tp, tp]]) * 1.0
    # Four copies of the matrix, so that runs of one cell do not wait on each other.
    cells = np.zeros((4, height * classes))
    for row in range(len(truth)):
        weight = 1.0 if weights is None else weights[row]
        cells[row & 3, np.uint32(truth[row] * classes + labels[row])] += weight
    return (cells[0] + cells[1] + cells[2] + cells[3]).reshape(height, classes)


@kernel(interpretable=True)
def _margins_of(matrix: Floats) -> Floats:
    classes = len(matrix)
    totals = np.zeros(3 * classes)
    for true in range(classes):
        for said in range(classes):
            wrong = int(true != said)
            totals[wrong * classes + true] += matrix[true, said]
            totals[2 * classes + said] += matrix[true, said] * wrong
    return totals


@kernel(interpretable=True)
def _count_margins(truth: Codes, labels: Codes, weights: Floats | None, classes: int) -> Floats:
    totals = np.zeros(3 * classes)
    for row in range(len(truth)):
        weight = 1.0 if weights is None else weights[row]
        wrong = int(truth[row] != labels[row])
        totals[wrong * classes + truth[row]] += weight
        totals[2 * classes + labels[row]] += weight * wrong
    return totals


@kernel
def _add_drawn(truth: Codes, labels: Codes, weights: Floats | None, counts: Array, totals: Floats) -> None:
    classes = len(totals) // 3
    for row in range(len(counts)):
        weight = 1.0 if weights is None else weights[row]
        wrong = truth[row] != labels[row]
        for place in (truth[row] + classes * wrong, labels[row] + 2 * classes):
            for lane in range(counts.shape[1]):
                totals[place, lane] += weight * counts[row, lane]
            if not wrong:
                break


def cell_sizes(first: Codes, second: Codes, weights: Floats | None, shape: tuple[int, int]) -> Floats:
    """The weight of each pair of codes."""
    return _count_cells(first, second, weights, *shape)


def matrix_of(rows: Predictions) -> Floats:
    """The confusion matrix, with the truth in rows."""
    return cell_sizes(rows.truth, rows.output("labels"), rows.weights, (len(rows.classes), len(rows.classes)))


class Confusion(Additive):
    """Its formulas take `Counts`."""

    block_rows = 4 * BLOCK_ROWS

    def _block_totals(self, rows: Predictions, _options: Options) -> Floats:
        if len(rows.classes) > _FEW_CLASSES or len(rows) < 10_000:
            return _count_margins(rows.truth, rows.output("labels"), rows.weights, len(rows.classes))
        return _margins_of(matrix_of(rows))

    def drawn_totals(self, rows: Predictions, units: Array, _options: Options) -> Callable[[Batch], Floats]:
        labels, weights = rows.output("labels"), rows.weights

        def totals_of(batch: Batch) -> Floats:
            totals = np.zeros((3 * len(rows.classes), batch.width))
            for part in blocks(len(rows), TILE_ROWS):
                some_weights = None if weights is None else weights[part]
                _add_drawn(rows.truth[part], labels[part], some_weights, batch.counts(units[part]), totals)
            return totals.T

        return totals_of

    def per_row(self, rows: Predictions, coefficients: Floats, _options: Options) -> Floats:
        hit, miss, alarm = coefficients.reshape(3, -1)
        by_cell = miss[:, None] + alarm
        np.fill_diagonal(by_cell, hit)
        return by_cell.ravel().take(rows.truth * len(hit) + rows.output("labels"))

    def _arguments(self, totals: Array, rows: Predictions) -> tuple[Any, ...]:
        classes = len(rows.classes)
        hits, misses, alarms = totals[..., :classes], totals[..., classes:-classes], totals[..., -classes:]
        return (Counts(hits, misses, alarms, rows.positive, rows.negative),)


CONFUSION = Confusion()
