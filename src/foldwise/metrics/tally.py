"""A tally is what rows add to some totals; a metric is a formula over those totals."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any, Protocol

import numpy as np

from foldwise.core.arrays import Array, Floats
from foldwise.core.predictions import Predictions
from foldwise.core.threads import blocks, thread_map

Formula = Callable[..., Any]
Options = Mapping[str, Any]

# Rows whose temporaries, or whose draws for one batch of replicates, stay in the processor's cache.
BLOCK_ROWS = 1 << 16
TILE_ROWS = 512


class Batch(Protocol):
    """Some bootstrap replicates, side by side."""

    @property
    def width(self) -> int: ...

    def counts(self, units: Array) -> Array:
        """How often each of these units is drawn in each replicate: float32, units by replicates."""


Resampler = Callable[[Batch], Floats]


class Tally(ABC):
    # Whether it widens numbers to 64 bits itself, and any that is not finite makes the metric undefined.
    checks_as_it_adds = False

    @abstractmethod
    def value(self, rows: Predictions, formula: Any, options: Options) -> float:
        """The metric of these rows, or NaN."""

    @abstractmethod
    def resampler(self, rows: Predictions, units: Array, formula: Any, options: Options) -> Resampler:
        """A function that gives the metric in each replicate of a batch. Row i is drawn with `units[i]`."""


class Additive(Tally):
    """Totals of fixed size that add up over rows, so that parts of a data set merge.

    Its formulas take leading axes of replicates, and complex numbers, which is how they are differentiated.
    """

    # Kernels make no temporaries, so they can take larger blocks.
    block_rows = BLOCK_ROWS

    @abstractmethod
    def _block_totals(self, rows: Predictions, options: Options) -> Floats: ...

    @abstractmethod
    def drawn_totals(self, rows: Predictions, units: Array, options: Options) -> Callable[[Batch], Floats]:
        """A function that gives the totals of each replicate of a batch: replicates by totals."""

    @abstractmethod
    def per_row(self, rows: Predictions, coefficients: Floats, options: Options) -> Floats:
        """What each row, at weight 1, adds to `totals @ coefficients`."""

    @abstractmethod
    def _arguments(self, totals: Array, rows: Predictions) -> tuple[Any, ...]:
        """The totals as the formulas take them."""

    def _shared(self, rows: Predictions) -> Predictions:
        """The rows, with whatever their blocks must agree on."""
        return rows

    def totals(self, rows: Predictions, options: Options) -> Floats:
        rows = self._shared(rows)
        if len(rows) <= self.block_rows:
            return self._block_totals(rows, options)
        parts = blocks(len(rows), self.block_rows)
        totals = thread_map(lambda part: self._block_totals(rows.take(part), options), parts, len(rows) // 2)
        return reduce(np.add, totals)

    @np.errstate(all="ignore")
    def apply(self, formula: Formula, totals: Array, rows: Predictions, options: Options) -> Array:
        """The formula's value. Of `rows`, only the classes matter."""
        return formula(*self._arguments(totals, rows), **self._formula_options(options))

    def _formula_options(self, options: Options) -> Options:
        return options

    @np.errstate(all="ignore")
    def gradient(self, formula: Formula, totals: Floats, rows: Predictions, options: Options) -> Floats:
        """By complex steps (Squire and Trapp, 1998), which are exact to rounding."""
        if not np.isfinite(totals).all():
            return np.full(len(totals), np.nan)
        sizes = np.abs(totals)
        steps = 1e-30 * np.where(sizes, sizes, sizes.max() or 1.0)
        slopes = np.empty(len(totals))
        for part in blocks(len(totals), 128):
            nudged = totals + np.eye(part.stop - part.start, len(totals), part.start) * (1j * steps)
            slopes[part] = self.apply(formula, nudged, rows, options).imag / steps[part]
        return slopes

    def value(self, rows: Predictions, formula: Formula, options: Options) -> float:
        return float(self.apply(formula, self.totals(rows, options), rows, options))

    def resampler(self, rows: Predictions, units: Array, formula: Formula, options: Options) -> Resampler:
        totals_of = self.drawn_totals(rows, units, options)
        return lambda batch: self.apply(formula, totals_of(batch), rows, options)


class Share:
    """The formula of a proportion: each row adds 0 or 1 to `whole`, and to `part` if it succeeds.

    With `same_rows`, which rows count does not depend on the model, so two models can be paired on them.
    """

    def __init__(self, part: Formula, whole: Formula, *, same_rows: bool = True) -> None:
        self.part, self.whole, self.same_rows = part, whole, same_rows

    def __call__(self, *totals: Any) -> Array:
        return self.part(*totals) / self.whole(*totals)
