"""Metrics of predicted numbers."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from foldwise.core.arrays import Array, Floats
from foldwise.core.inputs import check_fraction
from foldwise.core.jit import helper, kernel
from foldwise.core.predictions import Predictions
from foldwise.metrics.metric import Metric, Option
from foldwise.metrics.quantiles import QUANTILE, Quantiles
from foldwise.metrics.sums import Sums, mean
from foldwise.metrics.tally import BLOCK_ROWS, Formula, Options, Tally

_TOO_LARGE = "the errors are too large to square in 64 bits"


# Each gives up to four terms, from single numbers or from whole arrays.
@helper
def _squared(truth: Any, value: Any, _origin: float) -> tuple[Any, ...]:
    return ((value - truth) ** 2,)


@helper
def _absolute(truth: Any, value: Any, _origin: float) -> tuple[Any, ...]:
    return (abs(value - truth),)


@helper
def _relative(truth: Any, value: Any, _origin: float) -> tuple[Any, ...]:
    return (abs((value - truth) / truth),)


@helper
def _r2_terms(truth: Any, value: Any, origin: float) -> tuple[Any, ...]:
    # About one of the true values: sums of raw squares would cancel, and a constant truth gives exact zeros.
    return (value - truth) ** 2, truth - origin, (truth - origin) ** 2


@helper
def _variance_terms(truth: Any, value: Any, origin: float) -> tuple[Any, ...]:
    return _r2_terms(truth, value, origin) + (value - truth,)  # noqa: RUF005


@helper
def _pinball(truth: Any, value: Any, q: float) -> tuple[Any, ...]:
    return ((q - (value > truth)) * (truth - value),)


class _Errors(Sums):
    """Sums whose terms are added in one pass, without temporaries. Terms take the metric's option, or the origin."""

    checks_as_it_adds = True
    block_rows = 4 * BLOCK_ROWS

    def __init__(self, terms: Callable[[Any, Any, float], tuple[Any, ...]]) -> None:
        self._count = len(terms(1.0, 1.0, 1.0))
        super().__init__(
            lambda rows, **options: terms(rows.truth, rows.values, _constant(rows, options)),
            centred=self._count > 1,
        )

        def add(truth: Array, values: Array, weights: Floats | None, constant: float) -> tuple[float, ...]:
            total = first = second = third = fourth = 0.0
            for row in range(len(truth)):
                weight = 1.0 if weights is None else weights[row]
                found = terms(np.float64(truth[row]), np.float64(values[row]), constant) + (0.0, 0.0, 0.0)  # noqa: RUF005
                total += weight
                first += weight * found[0]
                second += weight * found[1]
                third += weight * found[2]
                fourth += weight * found[3]
            return total, first, second, third, fourth

        add.__qualname__ = f"add{terms.__name__}"  # Numba names its cache files by this.
        self._add = kernel(interpretable=True, reorder=True)(add)

    def _block_totals(self, rows: Predictions, options: Options) -> Floats:
        sums = self._add(rows.truth, rows.output("values"), rows.weights, _constant(rows, options))
        return np.array(sums[: self._count + 1])


def _constant(rows: Predictions, options: Options) -> float:
    return options.get("q") or rows.origin or 0.0


class _Logarithms(Sums):
    """NumPy's logarithm is vectorised and Numba's is not, so a kernel only prepares its argument."""

    checks_as_it_adds = True


@kernel(interpretable=True)
def _shifted_ratios(truth: Array, values: Array) -> Floats:
    ratios = np.empty(len(truth))
    for row in range(len(truth)):
        true, said = 1 + np.float64(truth[row]), 1 + np.float64(values[row])
        ratios[row] = said / true if true > 0 else np.nan
    return ratios


def _squared_logs(rows: Predictions) -> tuple[Array]:
    gaps = _shifted_ratios(rows.truth, rows.output("values"))
    return (np.square(np.log(gaps, out=gaps), out=gaps),)


@kernel(interpretable=True)
def _count_ratios(truth: Array, values: Array) -> Floats:
    """A true 0 multiplies its logarithm away, so 1 stands in for it."""
    ratios = np.empty(len(truth))
    for row in range(len(truth)):
        true = np.float64(truth[row])
        ratios[row] = (true + (true == 0)) / values[row] if true >= 0 else np.nan
    return ratios


@kernel(interpretable=True)
def _to_deviances(logs: Floats, truth: Array, values: Array) -> None:
    for row in range(len(logs)):
        logs[row] = 2 * (truth[row] * logs[row] + (np.float64(values[row]) - truth[row]))


def _poisson_deviances(rows: Predictions) -> tuple[Array]:
    terms = _count_ratios(rows.truth, rows.output("values"))
    _to_deviances(np.log(terms, out=terms), rows.truth, rows.output("values"))
    return (terms,)


def _absolute_errors(rows: Predictions) -> Floats:
    errors = rows.output("values") - rows.truth
    return np.abs(errors, out=errors)


def _r2(weight: Array, errors: Array, deviations: Array, squares: Array) -> Array:
    spread = squares - deviations * (deviations / weight)
    return np.where(spread.real > 1e-13 * squares.real, 1 - errors / spread, np.nan)


def _explained_variance(
    weight: Array, errors: Array, deviations: Array, squares: Array, bias: Array
) -> Array:
    return _r2(weight, errors - bias * (bias / weight), deviations, squares)


def _root_mean(weight: Array, total: Array) -> Array:
    return np.sqrt(total / weight)


def _why_no_logs(_rows: Predictions) -> str:
    return "a true or predicted value is −1 or less"


def _why_no_r2(rows: Predictions) -> str:
    constant = rows.truth.min() == rows.truth.max()
    return f"the truth is constant at {rows.truth[0]:g}" if constant else _TOO_LARGE


def _why_no_mape(rows: Predictions) -> str:
    return "a true value is 0" if (rows.truth == 0).any() else "a relative error is too large for 64 bits"


def _squared_error_of_all_pairings(rows: Predictions) -> float:
    both = np.stack([rows.truth, rows.output("values")])
    truth, predicted = np.average(both, axis=1, weights=rows.weights)
    return float(np.cov(both, aweights=rows.weights, ddof=0).trace() + (truth - predicted) ** 2)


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


def _explained(name: str, summary: str, tally: Tally, formula: Formula) -> Metric:
    return Metric(
        name,
        summary,
        tally,
        formula,
        needs="values",
        bounds=(-math.inf, 1.0),
        varies_as="mean",
        why_undefined=_why_no_r2,
    )


_SQUARED = _Errors(_squared)

METRICS = (
    _loss("mse", "mean squared error", _SQUARED, on_all_pairings=_squared_error_of_all_pairings),
    _loss("rmse", "root mean squared error", _SQUARED, _root_mean),
    _loss("mae", "mean absolute error", _Errors(_absolute), best_constant="quantile"),
    _loss("mape", "mean of |error| / |truth|, as a fraction", _Errors(_relative), why_undefined=_why_no_mape),
    _loss(
        "median_absolute_error",
        "median absolute error",
        Quantiles(_absolute_errors),
        QUANTILE,
        varies_as="median",
        best_constant="quantile",
    ),
    _loss(
        "msle", "mean squared error of ln(1 + value)", _Logarithms(_squared_logs), why_undefined=_why_no_logs
    ),
    _loss(
        "rmsle",
        "root mean squared error of ln(1 + value)",
        _Logarithms(_squared_logs),
        _root_mean,
        why_undefined=_why_no_logs,
    ),
    _loss(
        "pinball",
        "loss of a predicted quantile q: the mean of q × shortfall + (1 − q) × excess",
        _Errors(_pinball),
        best_constant="quantile",
        parameters={
            "q": Option(0.5, lambda q: check_fraction(q, "q"), "The quantile that is predicted.", 0.9)
        },
    ),
    _loss(
        "poisson_deviance",
        "mean of 2 (y ln(y / prediction) − y + prediction), for counts",
        _Logarithms(_poisson_deviances),
        why_undefined=lambda _rows: "a true value is negative, or a prediction is not above 0",
    ),
    _explained("r2", "1 − squared error / variance of the truth", _Errors(_r2_terms), _r2),
    _explained(
        "explained_variance",
        "1 − variance of the errors / variance of the truth",
        _Errors(_variance_terms),
        _explained_variance,
    ),
)
