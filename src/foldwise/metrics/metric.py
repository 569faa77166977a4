"""A metric, written once: a tally, a formula over its totals, a direction and a range."""

import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from importlib import import_module
from typing import Any, Literal, SupportsIndex

from foldwise.core.arrays import Array, Column, Label
from foldwise.core.errors import InputError, quoted, unknown
from foldwise.core.estimate import Undefined, UndefinedWarning
from foldwise.core.outputs import Reading, as_predictions
from foldwise.core.predictions import Output, Predictions
from foldwise.metrics.inputs import CLASSES, NUMBERS, Input
from foldwise.metrics.sums import mean
from foldwise.metrics.tally import Resampler, Share, Tally

# How a metric varies from sample to sample, which decides its interval and its test:
#   proportion, mean:  as one over rows does, or a smooth function of one, such as RMSE
#   auc:               as DeLong's placements do; where lower is better, it is 1 − AUC
#   median:            as the share of absolute errors below it does
#   smooth:            roughly normally, by an amount that the bootstrap finds
#   envelope:          likewise, but as the least of many lines it is optimistic
#   unknown:           in a way that only the bootstrap's quantiles can show
Variation = Literal["proportion", "mean", "auc", "median", "smooth", "envelope", "unknown"]
_ROUNDING = 1e-14


@dataclass(frozen=True)
class Option:
    """A metric's parameter. `check` returns the value to use, or raises InputError."""

    default: Any
    check: Callable[[Any], Any]


@dataclass(frozen=True, eq=False, repr=False)
class Metric:
    """Call it on users' columns for a float; `score` takes Predictions, which are already checked.

    needs:          the output of a model that it scores
    reads:          its kind of input, if that is neither classes nor numbers
    needs_positive: it is about one class, which must be known
    narrower_bounds: the range, where the classes or the options narrow it: f(rows, **options)
    within_classes: it does not depend on the classes' shares, so resamples keep those fixed
    varies_as:      its `Variation`, where the formula does not show it
    best_constant:  the constant prediction of numbers that scores best
    graded:         rows take few values, as labels do, so a small sample may lack the rare ones
    why_undefined:  the reason when the formula gives NaN
    remarks:        what a reader of the value should be told about these rows
    """

    name: str
    summary: str
    tally: Tally
    formula: Any
    _: KW_ONLY
    needs: Output
    reads: Input | None = None
    better: Literal["higher", "lower"] = "higher"
    bounds: tuple[float, float] = (0.0, 1.0)
    needs_positive: bool = False
    narrower_bounds: Callable[..., tuple[float, float]] | None = None
    within_classes: bool = False
    varies_as: Variation | None = None
    best_constant: Literal["mean", "median"] = "mean"
    graded: bool = False
    why_undefined: Callable[[Predictions], str] = lambda _rows: "its formula has no value for these rows"
    remarks: Callable[[Predictions], Sequence[str]] = lambda _rows: ()
    parameters: Mapping[str, Option] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        defaults = {name: option.default for name, option in self.parameters.items()}
        object.__setattr__(self, "options", defaults | dict(self.options))

    @property
    def input(self) -> Input:
        return self.reads or (NUMBERS if self.needs == "values" else CLASSES)

    @property
    def variation(self) -> Variation:
        if self.varies_as is not None:
            return self.varies_as
        if isinstance(self.formula, Share):
            return "proportion"
        return "mean" if self.formula is mean else "smooth"

    @property
    def is_row_mean(self) -> bool:
        """Whether the mean of its values on any equal parts of the rows, however small, is its value on all."""
        over_all_rows = isinstance(self.formula, Share) and not self.needs_positive
        return over_all_rows or self.formula is mean

    def __repr__(self) -> str:
        return f"<Metric {self.name}: {self.summary}>"

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        """A built-in metric travels to other processes by name."""
        name = self.name.partition("(")[0]
        built_in = import_module("foldwise.metrics").METRICS.get(name)
        if built_in is None or built_in.formula is not self.formula:
            return super().__reduce_ex__(protocol)
        return _built_in, (name, {k: v for k, v in self.options.items() if v != built_in.options[k]})

    def with_options(self, **options: Any) -> "Metric":
        """The same metric with other parameters, which show in its name: fbeta(beta=2)."""
        for name in options:
            if not self.parameters:
                raise InputError(f"{self.name} takes no option; got {quoted(name)}.")
            if name not in self.parameters:
                raise unknown(f"option of {self.name} called", name, self.parameters)
        chosen = dict(self.options) | {
            name: self.parameters[name].check(value) for name, value in options.items()
        }
        shown = ", ".join(
            f"{name}={value}" if isinstance(value, str) else f"{name}={value:g}"
            for name, value in chosen.items()
            if isinstance(value, int | float | str)
        )
        return replace(
            self, name=self.name.partition("(")[0] + (f"({shown})" if shown else ""), options=chosen
        )

    def score(self, rows: Predictions) -> float:
        """The value, or an `Undefined` that says why there is none."""
        if not len(rows):
            return Undefined("there are no rows")
        return self.explained(self.tally.value(rows, self.formula, self.options), rows)

    def explained(self, value: float, rows: Predictions) -> float:
        """A formula's value, kept from leaving the range by rounding, or the reason why it is none."""
        if self.bounds[0] < 0 and self.bounds[1] == 1 and abs(value) < _ROUNDING:
            return 0.0  # It is 1 less a ratio, as R² is, and the ratio is 1.
        if math.isfinite(value):
            return min(max(value, self.bounds[0]), self.bounds[1])
        return Undefined(self.why_undefined(rows))

    def range_on(self, rows: Predictions) -> tuple[float, float]:
        return self.bounds if self.narrower_bounds is None else self.narrower_bounds(rows, **self.options)

    def resampler(self, rows: Predictions, units: Array) -> Resampler:
        return self.tally.resampler(rows, units, self.formula, self.options)

    def read(
        self,
        truth: Column,
        prediction: Column,
        *,
        positive: object = None,
        weights: Column | None = None,
        classes: Sequence[Label] | None = None,
        threshold: float | None = None,
    ) -> Predictions:
        """Users' columns, checked and read as this metric needs them."""
        if self.reads is not None:
            self.reads.refuse(positive=positive, classes=classes, threshold=threshold)
        # Scores are only compared, so 32 bits lose nothing.
        reading = Reading(
            (self.needs,), self.needs_positive, positive, classes, threshold, None, self.needs == "scores"
        )
        return self.input.read(truth, {"the predictions": prediction}, reading, weights)[0]

    def __call__(
        self,
        truth: Column,
        prediction: Column,
        *,
        positive: object = None,
        weights: Column | None = None,
        classes: Sequence[Label] | None = None,
        threshold: float | None = None,
        **options: Any,
    ) -> float:
        """The value. Where there is none, the result is a NaN with a `reason`, and a warning is given.

        `classes` orders the columns of a probability matrix; `threshold` flags scores at or above it.
        """
        metric = self.with_options(**options) if options else self
        if metric.tally.checks_as_it_adds:
            hasty = Reading((self.needs,), keep_float32=True, unchecked=True)
            (rows,) = as_predictions(truth, {"the predictions": prediction}, hasty, weights)
            if not isinstance(value := metric.score(rows), Undefined):
                return value
        rows = metric.read(
            truth, prediction, positive=positive, weights=weights, classes=classes, threshold=threshold
        )
        if rows.weights is not None and not rows.weights.min():
            rows = rows.take(rows.weights > 0)
        value = metric.score(rows)
        if isinstance(value, Undefined):
            warnings.warn(f"{metric.name} is undefined: {value.reason}.", UndefinedWarning, stacklevel=2)
        else:
            for remark in metric.remarks(rows):
                warnings.warn(remark, stacklevel=2)
        return value


def _built_in(name: str, options: Mapping[str, Any]) -> Metric:
    metric: Metric = import_module("foldwise.metrics").METRICS[name]
    return metric.with_options(**options) if options else metric


def absent_class(rows: Predictions) -> str:
    """The reason why a metric that sets one class against the others has no value."""
    if rows.positive is None:
        return f"the truth holds only the class {quoted(rows.classes[rows.truth[0]])}"
    positive = quoted(rows.classes[rows.positive])
    if rows.is_positive.any():
        return f"every row is of the positive class {positive}"
    return f"no row is of the positive class {positive}"
