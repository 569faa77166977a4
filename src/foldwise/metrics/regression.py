"""Measures of predicted numbers."""

import math

import numpy as np

from foldwise.core.arrays import Array
from foldwise.core.predictions import Predictions
from foldwise.metrics.median import MEDIAN_ERROR, absolute_errors
from foldwise.metrics.metric import Metric
from foldwise.metrics.ranking import MEDIAN
from foldwise.metrics.sums import Sums, mean, share
from foldwise.metrics.tally import Formula, Tally

_TOO_LARGE = "the errors are too large to square in 64 bits"


def _squared(rows: Predictions) -> tuple[Array]:
    errors = rows.output("values") - rows.truth
    return (np.square(errors, out=errors),)


def _absolute(rows: Predictions) -> tuple[Array]:
    return (absolute_errors(rows),)


def _relative(rows: Predictions) -> tuple[Array]:
    return (absolute_errors(rows) / np.abs(rows.truth),)


def _r2_terms(rows: Predictions) -> tuple[Array, ...]:
    # About one of the true values: sums of raw squares would cancel, and a constant truth gives exact zeros.
    deviations = rows.truth - (rows.origin or 0.0)
    return *_squared(rows), deviations, deviations * deviations


def _r2(weight: Array, errors: Array, deviations: Array, squares: Array) -> Array:
    spread = squares - deviations * (deviations / weight)
    return np.where(spread.real > 1e-13 * squares.real, 1 - errors / spread, np.nan)


def _why_no_r2(rows: Predictions) -> str:
    constant = rows.truth.min() == rows.truth.max()
    return f"the truth is constant at {rows.truth[0]:g}" if constant else _TOO_LARGE


def _why_no_mape(rows: Predictions) -> str:
    return "a true value is 0" if (rows.truth == 0).any() else "a relative error is too large for 64 bits"


def _loss(name: str, summary: str, tally: Tally, formula: Formula | object = mean) -> Metric:
    why = _why_no_mape if name == "mape" else lambda _rows: _TOO_LARGE
    return Metric(
        name,
        summary,
        tally,
        formula,
        needs="values",
        better="lower",
        bounds=(0.0, math.inf),
        like_a_mean=isinstance(tally, Sums),
        why_undefined=why,
    )


MEASURES = (
    _loss("mse", "mean squared error", Sums(_squared)),
    _loss("rmse", "root mean squared error", Sums(_squared), lambda weight, total: np.sqrt(total / weight)),
    _loss("mae", "mean absolute error", Sums(_absolute)),
    _loss("mape", "mean of |error| / |truth|, as a fraction", Sums(_relative)),
    _loss("median_absolute_error", "median absolute error", MEDIAN_ERROR, MEDIAN),
    Metric(
        "r2",
        "1 − squared error / variance of the truth",
        Sums(_r2_terms, centred=True),
        _r2,
        needs="values",
        bounds=(-math.inf, 1.0),
        like_a_mean=True,
        why_undefined=_why_no_r2,
    ),
)


def mean_score(name: str, better: str, low: float, high: float, *, zero_or_one: bool) -> Metric:
    """The mean of scores that users bring for each item, in `values`, known to lie from `low` to `high`."""
    return Metric(
        name,
        "mean score per item",
        Sums(lambda rows: (rows.output("values"),)),
        share if zero_or_one else mean,
        needs="values",
        better="higher" if better == "higher" else "lower",
        bounds=(low, high),
    )
