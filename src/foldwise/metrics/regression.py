"""Metrics of predicted numbers."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from foldwise.core.arrays import Array, Floats
from foldwise.core.jit import helper, kernel
from foldwise.core.predictions import Predictions
from foldwise.metrics.median import MEDIAN_ERROR
from foldwise.metrics.metric import Metric
from foldwise.metrics.ranking import MEDIAN
from foldwise.metrics.sums import Sums, mean
from foldwise.metrics.tally import BLOCK_ROWS, Formula, Options, Tally

_TOO_LARGE = "the errors are too large to square in 64 bits"


# Each gives one or three terms, from single numbers or from whole arrays.
@helper
def _squared(truth: Any, value: Any, _origin: float) -> tuple[Any, ...]:
    return ((value - truth) * (value - truth),)


@helper
def _absolute(truth: Any, value: Any, _origin: float) -> tuple[Any, ...]:
    return (abs(value - truth),)


@helper
def _relative(truth: Any, value: Any, _origin: float) -> tuple[Any, ...]:
    return (abs((value - truth) / truth),)


@helper
def _r2_terms(truth: Any, value: Any, origin: float) -> tuple[Any, ...]:
    # About one of the true values: sums of raw squares would cancel, and a constant truth gives exact zeros.
    return (value - truth) * (value - truth), truth - origin, (truth - origin) * (truth - origin)


class _Errors(Sums):
    """Sums whose terms are added in one pass, without temporaries."""

    checks_as_it_adds = True
    block_rows = 4 * BLOCK_ROWS

    def __init__(self, terms: Callable[[Any, Any, float], tuple[Any, ...]]) -> None:
        self._count = len(terms(1.0, 1.0, 1.0))
        super().__init__(
            lambda rows: terms(rows.truth, rows.values, rows.origin or 0.0), centred=self._count > 1
        )

        def add(truth: Array, values: Array, weights: Floats | None, origin: float) -> tuple[float, ...]:
            total = first = second = third = 0.0
            for row in range(len(truth)):
                weight = 1.0 if weights is None else weights[row]
                found = terms(np.float64(truth[row]), np.float64(values[row]), origin) + (0.0, 0.0)  # noqa: RUF005
                total, first = total + weight, first + weight * found[0]
                second, third = second + weight * found[1], third + weight * found[2]
            return total, first, second, third

        add.__qualname__ = f"add{terms.__name__}"  # Numba names its cache files by this.
        self._add = kernel(interpretable=True, reorder=True)(add)

    def _block_totals(self, rows: Predictions, _options: Options) -> Floats:
        return np.array(
            self._add(rows.truth, rows.output("values"), rows.weights, rows.origin or 0.0)[: self._count + 1]
        )


def _r2(weight: Array, errors: Array, deviations: Array, squares: Array) -> Array:
    spread = squares - deviations * (deviations / weight)
    return np.where(spread.real > 1e-13 * squares.real, 1 - errors / spread, np.nan)


def _why_no_r2(rows: Predictions) -> str:
    constant = rows.truth.min() == rows.truth.max()
    return f"the truth is constant at {rows.truth[0]:g}" if constant else _TOO_LARGE


def _why_no_mape(rows: Predictions) -> str:
    return "a true value is 0" if (rows.truth == 0).any() else "a relative error is too large for 64 bits"


def _loss(name: str, summary: str, tally: Tally, formula: Formula | object = mean, **more: Any) -> Metric:
    usual: dict[str, Any] = {"varies_as": "mean", "why_undefined": lambda _rows: _TOO_LARGE}
    return Metric(
        name,
        summary,
        tally,
        formula,
        needs="values",
        better="lower",
        bounds=(0.0, math.inf),
        **usual | more,
    )


_SQUARED = _Errors(_squared)

METRICS = (
    _loss("mse", "mean squared error", _SQUARED),
    _loss("rmse", "root mean squared error", _SQUARED, lambda weight, total: np.sqrt(total / weight)),
    _loss("mae", "mean absolute error", _Errors(_absolute), best_constant="median"),
    _loss("mape", "mean of |error| / |truth|, as a fraction", _Errors(_relative), why_undefined=_why_no_mape),
    _loss(
        "median_absolute_error",
        "median absolute error",
        MEDIAN_ERROR,
        MEDIAN,
        varies_as="median",
        best_constant="median",
    ),
    Metric(
        "r2",
        "1 − squared error / variance of the truth",
        _Errors(_r2_terms),
        _r2,
        needs="values",
        bounds=(-math.inf, 1.0),
        varies_as="mean",
        why_undefined=_why_no_r2,
    ),
)
