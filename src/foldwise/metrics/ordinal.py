"""Metrics of ordered classes, such as grades, where a near miss counts for less than a far one."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from foldwise.core import limits
from foldwise.core.arrays import Array, Floats
from foldwise.core.inputs import frozen
from foldwise.core.predictions import Predictions
from foldwise.metrics.counts import CONFUSION, matrix_of
from foldwise.metrics.metric import Metric
from foldwise.metrics.tally import BLOCK_ROWS, Additive, Batch, Options

_MOST_CLASSES = 120


def _cells(rows: Predictions) -> Array:
    return frozen(rows.truth * len(rows.classes) + rows.output("labels"))


class _Cells(Additive):
    """The whole confusion matrix. Formulas take it, and the number of steps between each pair of classes."""

    block_rows = 4 * BLOCK_ROWS

    def _block_totals(self, rows: Predictions, _options: Options) -> Floats:
        limits.check_limit(len(rows.classes), _MOST_CLASSES, "ordered classes", "Use a metric such as mae.")
        return matrix_of(rows).ravel()

    def drawn_totals(self, rows: Predictions, units: Array, options: Options) -> Callable[[Batch], Floats]:
        # Rows whose label is their cell make each cell's weight its count of hits.
        cells = _cells(rows)
        count = len(rows.classes) ** 2
        as_hits = replace(rows, truth=cells, labels=cells, classes=tuple(range(count)))
        drawn = CONFUSION.drawn_totals(as_hits, units, options)
        return lambda batch: drawn(batch)[:, :count]

    def per_row(self, rows: Predictions, coefficients: Floats, _options: Options) -> Floats:
        return coefficients.take(_cells(rows))

    def _arguments(self, totals: Array, rows: Predictions) -> tuple[Any, ...]:
        count = len(rows.classes)
        # Numbers have their own order, and text is in the order that the user gave.
        as_given = any(isinstance(label, str) for label in rows.classes)
        ranks = np.arange(count) if as_given else np.argsort(np.argsort(rows.classes))
        return totals.reshape(*totals.shape[:-1], count, count), np.abs(ranks[:, None] - ranks)


def _kappa(name: str, power: int, penalty: str) -> Metric:
    def formula(matrix: Array, steps: Array) -> Array:
        shares = matrix / matrix.sum((-2, -1), keepdims=True)
        by_chance = (shares.sum(-1) @ steps**power * shares.sum(-2)).sum(-1)
        return 1 - (shares * steps**power).sum((-2, -1)) / by_chance

    return Metric(
        name,
        f"Cohen's kappa for ordered classes; an error counts as {penalty}",
        _Cells(),
        formula,
        needs="labels",
        needs_order=True,
        bounds=(-1.0, 1.0),
        why_undefined=lambda _rows: "the truth and the predictions are all of one class",
    )


METRICS = (
    _kappa("linear_kappa", 1, "the steps between them"),
    _kappa("quadratic_kappa", 2, "the square of the steps between them"),
)
