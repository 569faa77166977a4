"""A metric, written once: a tally, a formula over its totals, a direction and a range."""

import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from importlib import import_module
from typing import Any, Literal, SupportsIndex

from foldwise.core.arrays import Array, Column, Label
from foldwise.core.direction import Better
from foldwise.core.errors import InputError, quoted, unknown
from foldwise.core.estimate import Undefined, UndefinedWarning
from foldwise.core.inputs import is_plain_series, stacked
from foldwise.core.outputs import ReadOptions, as_predictions
from foldwise.core.predictions import Output, Predictions
from foldwise.core.tables import is_table
from foldwise.metrics.documentation import Documentation
from foldwise.metrics.inputs import CLASSES, NUMBERS, Input
from foldwise.metrics.sums import mean
from foldwise.metrics.tally import Resampler, Share, Tally

# How a metric varies from sample to sample, which decides its interval and its test:
#   proportion, mean:  as one over rows does, or a smooth function of one, such as RMSE
#   auc:               as DeLong's placements do; where lower is better, it is 1 − AUC
#   median:            as the share of rows below it does; for any quantile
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
    summary: str = ""
    example: Any = None


def _no_value(_rows: Predictions) -> str:
    """The reason given when a metric has none of its own."""
    return "its formula has no value for these rows"


def no_remarks(_rows: Predictions) -> Sequence[str]:
    """Most metrics have nothing to add."""
    return ()


@dataclass(frozen=True, eq=False, repr=False)
class Metric:
    """A metric. Call it on a truth and predictions for a float, or pass it as `metric=` for an interval and a test.

    Attributes:
        name, summary: Its name, with any options, and its definition in a line.
        better, bounds: Whether "higher" or "lower" is better, and the least and the greatest value.
        tally, formula: What rows add up to, and how the value follows from those totals.
        needs: The output of a model that it scores: "labels", "scores", "probabilities", "values" or "tags".
        reads: Its kind of input, if that is neither classes nor numbers.
        variants: Its forms for other kinds of input.
        needs_positive: It is about one class, which must be known.
        needs_order: The classes are a scale.
        narrower_bounds: The range, where the classes or the options narrow it: f(rows, **options).
        within_classes: It does not depend on the class prior, so resamples keep that fixed.
        varies_as: Its `Variation`, where the formula does not show it.
        influence: For a metric of ranks: each row's derivative by the logarithm of its weight, in one contest.
        best_constant: The constant prediction of numbers that scores best; the quantile is the option `q`, or 0.5.
        on_all_pairings: Its value when each truth meets each prediction, where a formula gives that.
        graded: Rows take few values, as labels do, so a small sample may lack the rare ones.
        why_undefined, remarks: Given the rows: why the formula gives NaN, and what a reader should be told.
        parameters, options: Its parameters, and their values.

    >>> fw.metrics.mae.better, fw.metrics.mae([1.0, 2.0], [1.5, 2.0])
    ('lower', 0.25)
    """

    name: str
    summary: str
    tally: Tally
    formula: Any
    _: KW_ONLY
    needs: Output
    reads: Input | None = None
    better: Better = "higher"
    bounds: tuple[float, float] = (0.0, 1.0)
    needs_positive: bool = False
    needs_order: bool = False
    narrower_bounds: Callable[..., tuple[float, float]] | None = None
    within_classes: bool = False
    varies_as: Variation | None = None
    influence: Callable[[Any], Array] | None = None
    best_constant: Literal["mean", "quantile"] = "mean"
    on_all_pairings: Callable[[Predictions], float] | None = None
    graded: bool = False
    why_undefined: Callable[[Predictions], str] = _no_value
    remarks: Callable[[Predictions], Sequence[str]] = no_remarks
    parameters: Mapping[str, Option] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)
    variants: Sequence["Metric"] = ()

    def __post_init__(self) -> None:
        defaults = {name: option.default for name, option in self.parameters.items()}
        object.__setattr__(self, "options", defaults | dict(self.options))
        object.__setattr__(self, "__name__", self.name)  # scikit-learn's scorers print it.

    @property
    def input(self) -> Input:
        """How users' columns are read for it."""
        return self.reads or (NUMBERS if self.needs == "values" else CLASSES)

    @property
    def variation(self) -> Variation:
        """How it varies from sample to sample, which decides its interval and its test."""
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

    @property
    def is_built_in(self) -> bool:
        """Whether it is one of `METRICS`, with its default options."""
        return import_module("foldwise.metrics").METRICS.get(self.name) is self

    def form_for(self, kind: Input | None) -> "Metric | None":
        """Itself or a variant, whichever reads this special input; None stands for classes and numbers."""
        return next((form for form in (self, *self.variants) if form.reads is kind), None)

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        """A built-in metric travels to other processes by name."""
        name = self.name.partition("(")[0]
        built_in = import_module("foldwise.metrics").METRICS.get(name)
        for place, form in enumerate([built_in, *built_in.variants] if built_in else []):
            if form.formula is self.formula and form.tally is self.tally:
                changed = {key: value for key, value in self.options.items() if value != form.options[key]}
                return _built_in, (name, place, changed)
        return super().__reduce_ex__(protocol)

    def with_options(self, **options: Any) -> "Metric":
        """The same metric with other parameters, which show in its name.

        >>> fw.metrics.fbeta.with_options(beta=2).name
        'fbeta(beta=2)'
        """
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
        name = self.name.partition("(")[0] + (f"({shown})" if shown else "")
        variants = [variant.with_options(**options) for variant in self.variants]
        needs_positive = chosen["cost"].needs_positive if "cost" in options else self.needs_positive
        return replace(self, name=name, options=chosen, variants=variants, needs_positive=needs_positive)

    def score(self, rows: Predictions) -> float:
        """The value, or an `Undefined` that says why there is none."""
        if not len(rows.truth):
            return Undefined("there are no rows")
        return self.explained(self.tally.value(rows, self.formula, self.options), rows)

    def explained(self, value: float, rows: Predictions) -> float:
        """A formula's value, kept from leaving the range by rounding, or the reason why it is none."""
        low, high = self.bounds
        if low < 0 and high == 1 and abs(value) < _ROUNDING:
            return 0.0  # It is 1 less a ratio, as R² is, and the ratio is 1.
        if math.isfinite(value):
            return low if value < low else high if value > high else value
        return Undefined(self.why_undefined(rows))

    def range_on(self, rows: Predictions) -> tuple[float, float]:
        """Its bounds, given these rows' classes and its options."""
        return self.bounds if self.narrower_bounds is None else self.narrower_bounds(rows, **self.options)

    def resampler(self, rows: Predictions, units: Array) -> Resampler:
        """A function that gives its value in bootstrap replicates. Row i is drawn with `units[i]`."""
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
        options = ReadOptions(
            (self.needs,),
            self.needs_positive,
            positive,
            classes,
            threshold,
            keep_float32=self.needs == "scores",  # Scores are only compared, so 32 bits lose nothing.
            needs_order=self.needs_order,
        )
        return self.input.read(truth, {"the predictions": prediction}, options, weights)[0]

    def __call__(
        self,
        truth: Column,
        prediction: Column,
        *,
        positive: object = None,
        weights: Column | None = None,
        classes: Sequence[Label] | None = None,
        threshold: float | None = None,
        pos_label: object = None,
        sample_weight: Column | None = None,
        **options: Any,
    ) -> float:
        """The value. Where there is none, the result is a NaN with a `reason`, and a warning is given.

        `pos_label` and `sample_weight` are scikit-learn's names for `positive` and `weights`.
        """
        positive = pos_label if positive is None else positive
        weights = sample_weight if weights is None else weights
        if threshold is not None and "threshold" in self.parameters:
            options["threshold"] = threshold
            threshold = None
        metric = self.with_options(**options) if options else self
        if self.variants and not (self.reads is None and is_plain_series(truth)):
            kinds = [form.reads for form in (self, *self.variants) if form.reads]
            metric = metric.form_for(input_among(kinds, [self], truth, [prediction])) or metric
        if metric.tally.checks_as_it_adds:
            hasty = ReadOptions((self.needs,), keep_float32=True, unchecked=True)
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


Metric.__doc__ = Documentation(Metric.__doc__)  # type: ignore[assignment]


def _built_in(name: str, form: int, options: Mapping[str, Any]) -> Metric:
    metric: Metric = import_module("foldwise.metrics").METRICS[name]
    metric = (metric, *metric.variants)[form]
    return metric.with_options(**options) if options else metric


def input_among(
    kinds: Sequence[Input], metrics: Sequence[Metric], truth: Column, outputs: Sequence[Column]
) -> Input | None:
    """The special input that a metric declares, or else the first of `kinds` that the columns show."""
    truth = stacked(truth)
    for metric in metrics:
        if metric.reads and (metric.form_for(None) is None or is_table(truth)):
            return metric.reads
    if is_plain_series(truth):
        return None
    return next((kind for kind in kinds if kind.recognises and kind.recognises(truth, outputs)), None)


def absent_class(rows: Predictions) -> str:
    """The reason why a metric that sets one class against the others has no value."""
    if rows.positive is None:
        return f"the truth holds only the class {quoted(rows.classes[rows.truth[0]])}"
    positive = quoted(rows.classes[rows.positive])
    if rows.is_positive.any():
        return f"every row is of the positive class {positive}"
    return f"no row is of the positive class {positive}"
