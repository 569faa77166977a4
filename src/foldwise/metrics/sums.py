"""The tally of metrics that are a function of sums over rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from foldwise.core.arrays import Array, Floats
from foldwise.core.jit import kernel
from foldwise.core.predictions import Predictions
from foldwise.core.threads import blocks
from foldwise.metrics.tally import TILE_ROWS, Additive, Batch, Options, Share

Terms = Callable[..., tuple[Array, ...]]


def mean(weight: Array, total: Array) -> Array:
    return total / weight


# The mean of a term that is 0 or 1.
share = Share(lambda _weight, total: total, lambda weight, _total: weight)


@kernel
def _add_drawn(terms: Floats, counts: Array, totals: Floats) -> None:
    for row in range(len(counts)):
        for place in range(terms.shape[1]):
            term = terms[row, place]
            for lane in range(counts.shape[1]):
                totals[place, lane] += term * counts[row, lane]


class Sums(Additive):
    """`terms(rows, **options)` gives some arrays; the formula takes the total weight, then their weighted sums."""

    def __init__(self, terms: Terms, *, centred: bool = False) -> None:
        self._terms, self._centred = terms, centred

    def _shared(self, rows: Predictions) -> Predictions:
        if not self._centred or rows.origin is not None:
            return rows
        counted = 0 if rows.weights is None or rows.weights[0] else (rows.weights > 0).argmax()
        return Predictions(
            rows.truth, values=rows.values, weights=rows.weights, origin=float(rows.truth[counted])
        )

    @np.errstate(all="ignore")
    def terms(self, rows: Predictions, options: Options) -> tuple[Array, ...]:
        return self._terms(self._shared(rows), **options)

    def _block_totals(self, rows: Predictions, options: Options) -> Floats:
        terms = self.terms(rows, options)
        weights = rows.weights
        if weights is None:
            sums = [
                np.count_nonzero(term) if term.dtype.kind == "b" else np.add.reduce(term) for term in terms
            ]
            return np.array([len(rows), *sums], dtype=np.float64)
        return np.array([weights.sum(), *(np.einsum("i,i", term, weights) for term in terms)])

    def drawn_totals(self, rows: Predictions, units: Array, options: Options) -> Callable[[Batch], Floats]:
        terms = np.column_stack([np.ones(len(rows)), *self.terms(rows, options)])
        if rows.weights is not None:
            terms *= rows.weights[:, None]

        def totals_of(batch: Batch) -> Floats:
            totals = np.zeros((terms.shape[1], batch.width))
            for part in blocks(len(terms), TILE_ROWS):
                _add_drawn(terms[part], batch.counts(units[part]), totals)
            return totals.T

        return totals_of

    def per_row(self, rows: Predictions, coefficients: Floats, options: Options) -> Floats:
        values, *others = map(np.multiply, coefficients[1:], self.terms(rows, options))
        for addend in (coefficients[0], *others):
            values += addend
        return values

    def _arguments(self, totals: Array, _rows: Predictions) -> tuple[Any, ...]:
        return tuple(totals.T)

    def _formula_options(self, _options: Options) -> Options:
        return {}
