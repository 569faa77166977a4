"""A user's plain function as a metric. It is called once per replicate, so it is slower than the built-in ones."""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from foldwise.core.arrays import Array, Floats
from foldwise.core.direction import Better, check_direction
from foldwise.core.errors import InputError, check_choice
from foldwise.core.labels import positive_class
from foldwise.core.predictions import Output, Predictions
from foldwise.core.process_state import recorded_warnings
from foldwise.metrics.any_rows import ANY_ROWS, GivenRows
from foldwise.metrics.metric import Metric
from foldwise.metrics.tally import Batch, Formula, Options, Resampler, Tally

Needs = Literal["labels", "scores", "probabilities", "values", "rows"]

# scikit-learn's rule for naming its metrics.
_BETTER_BY_ENDING = {
    **dict.fromkeys(("score", "corrcoef"), "higher"),
    **dict.fromkeys(("loss", "error", "deviance"), "lower"),
}
# What scikit-learn's functions take, by their name or else their module.
_SKLEARN_NEEDS: dict[str, Needs] = {
    **dict.fromkeys(("log_loss", "d2_log_loss_score", "brier_score_loss", "d2_brier_score"), "probabilities"),
    "hinge_loss": "scores",
    "sklearn.metrics._classification": "labels",
    "sklearn.metrics._ranking": "scores",
    "sklearn.metrics._regression": "values",
}


class Calls(Tally):
    """Calls the function on the rows themselves. `needs` is None if it takes whatever the models gave."""

    def __init__(self, needs: Output | None) -> None:
        self.needs = needs

    def _bound(self, function: Formula, rows: Predictions) -> Callable[[Array], float]:
        """The function of some of the rows, given their places."""
        keyword = next((name for name in ("sample_weight", "weights") if name in _parameters(function)), None)
        if rows.weights is not None and keyword is None:
            raise InputError("To be used with weights, the function must take weights= or sample_weight=.")
        columns: Callable[[Array], tuple[Any, Any]]
        if isinstance(rows, GivenRows):
            columns = rows.columns_at
        else:
            needs = self.needs or next(need for need in ("values", "labels", "scores") if rows.has(need))
            function, truth, output = _arguments(function, rows, needs)
            columns = lambda places: (truth[places], output[places])  # noqa: E731

        def of_rows(places: Array) -> float:
            weights = {} if rows.weights is None else {str(keyword): rows.weights[places]}
            return float(function(*columns(places), **weights))

        return of_rows

    def value(self, rows: Predictions, formula: Formula, _options: Options) -> float:
        of_rows = self._bound(formula, rows)
        try:
            return of_rows(np.arange(len(rows)))
        except ValueError as error:
            raise InputError(f"The function {_name_of(formula)} refused these rows: {error}") from error

    def resampler(self, rows: Predictions, units: Array, formula: Formula, _options: Options) -> Resampler:
        of_rows = self._bound(formula, rows)
        places = np.arange(len(rows))

        def replicate(counts: Array) -> float:
            try:
                return of_rows(np.repeat(places, counts.astype(np.intp)))
            except (ValueError, ArithmeticError):
                return math.nan  # As for a resample with one class; it is counted as undefined.

        def replicates(batch: Batch) -> Floats:
            with recorded_warnings():
                return np.array([replicate(counts) for counts in batch.counts(units).T])

        return replicates


def _arguments(function: Formula, rows: Predictions, needs: Output) -> tuple[Formula, Array, Array]:
    """The function, told the positive class if it asks for one, and the truth and the output to give it."""
    output = rows.output(needs)
    if not rows.classes:
        return function, rows.truth, output
    classes = np.array(rows.classes)
    if output.ndim == 2:
        table = output if rows.logits is None else rows.logits
        if not _module_of(function).startswith("sklearn."):
            return function, classes[rows.truth], table
        # scikit-learn takes the columns in sorted order, and of two only the positive class's.
        if table.shape[1] > 2 or rows.positive is None:
            return function, classes[rows.truth], table[:, np.argsort(classes)]
        output = output[:, rows.positive]
    # Left alone, scikit-learn's functions would take 1 as positive.
    if "pos_label" in getattr(function, "keywords", ()):
        return function, classes[rows.truth], classes[output] if needs == "labels" else output
    if needs != "labels":
        return function, rows.is_positive.astype(int), output
    positive = positive_class(rows.classes) if rows.positive is None else rows.classes[rows.positive]
    averages = getattr(function, "keywords", {}).get("average", "binary") != "binary"
    if positive is not None and "pos_label" in _parameters(function) and not averages:
        function = partial(function, pos_label=positive)
    return function, classes[rows.truth], classes[output]


def _parameters(function: Formula) -> Mapping[str, Any]:
    try:
        return inspect.signature(function).parameters
    except ValueError:  # Compiled functions have no signature.
        return {}


def _name_of(function: Formula) -> str:
    return str(getattr(getattr(function, "func", function), "__name__", "custom")).strip("<>")


def _module_of(function: Formula) -> str:
    return getattr(getattr(function, "func", function), "__module__", None) or ""


def _needs_of(function: Formula) -> Needs | None:
    if (module := _module_of(function)).startswith("sklearn."):
        return _SKLEARN_NEEDS.get(_name_of(function)) or _SKLEARN_NEEDS.get(module)
    second = "".join(list(_parameters(function))[1:2])
    return "probabilities" if "prob" in second else "scores" if "score" in second else None


def _no_number(_rows: Predictions) -> str:
    return "the function gave no finite number"


def custom(
    function: Callable[..., float],
    *,
    better: Better | None = None,
    needs: Needs | None = None,
    name: str | None = None,
    bounds: tuple[float, float] = (-math.inf, math.inf),
) -> Metric:
    """Make a metric of `function(truth, prediction)`. It gets a bootstrap interval and a paired test.

    Args:
        function: Gives one number. To take weights, it needs a `weights=` or `sample_weight=` parameter.
        better: "higher" or "lower". It may be left out for a name that ends in _score, _loss or _error.
        needs: "labels", "scores", "probabilities" or "values"; beside one column of scores, the truth comes as
            0 and 1. With "rows", both columns come as they were given. By default, whatever the models gave.
        name: Its name in results; by default, the function's.
        bounds: The least and the greatest value that it can take.

    >>> worst = fw.metrics.custom(lambda y, said: np.abs(y - said).max(), better="lower", needs="values")
    >>> worst([1.0, 2.0, 3.0], [1.5, 2.0, 2.0])
    1.0
    """
    name = name or _name_of(function)
    direction: Any = better or _BETTER_BY_ENDING.get(name.rpartition("_")[2])
    if direction is None:
        raise InputError(
            f"Is a higher or a lower {name} better? "
            'Pass foldwise.metrics.custom(function, better="higher") or "lower".'
        )
    check_direction(direction)
    metric = Metric(
        name,
        "a user's function",
        Calls(None),
        function,
        needs="labels",
        better=direction,
        bounds=bounds,
        varies_as="unknown",
        why_undefined=_no_number,
    )
    if known := needs or _needs_of(function):
        check_choice("kind of prediction", known, ("labels", "scores", "probabilities", "values", "rows"))
        metric = given(metric, known)
    return metric


def of_scorer(scorer: Any, name: str | None = None) -> Metric:
    """The metric inside a scikit-learn scorer, with its own sign. Scorers have no public way to show it."""
    function, keywords = scorer._score_func, scorer._kwargs
    if isinstance(function, Metric):
        return function.with_options(**keywords) if keywords else function
    methods = scorer._response_method
    needs = _needs_of(function)
    if needs is None and methods != "predict":
        needs = "probabilities" if methods == "predict_proba" else "scores"
    better: Any = "higher" if scorer._sign > 0 else "lower"
    return custom(partial(function, **keywords), better=better, needs=needs, name=name)


def is_function(metric: Metric) -> bool:
    return isinstance(metric.tally, Calls)


def takes_anything(metric: Metric) -> bool:
    """Whether it is a user's function that does not say what it needs."""
    return isinstance(metric.tally, Calls) and metric.tally.needs is None


def compares_partitions(metric: Metric) -> bool:
    """Whether it scores clusters, whose numbers need not match the truth's."""
    return takes_anything(metric) and _module_of(metric.formula).startswith("sklearn.metrics.cluster")


def given(metric: Metric, needs: Output | Needs) -> Metric:
    """A user's function, set to take this kind of output."""
    if needs == "rows":
        return replace(metric, needs="values", tally=Calls("values"), reads=ANY_ROWS)
    return replace(metric, needs=needs, tally=Calls(needs))
