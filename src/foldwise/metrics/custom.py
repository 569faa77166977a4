"""A user's plain function as a metric. It is called once per replicate, so it is slower than the built-in ones."""

import inspect
import math
import warnings
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import numpy as np

from foldwise.core.arrays import Array, Floats
from foldwise.core.errors import InputError, check_choice
from foldwise.core.predictions import Output, Predictions
from foldwise.metrics.metric import Metric
from foldwise.metrics.tally import Batch, Formula, Options, Resampler, Tally

# scikit-learn's rule for naming its metrics.
_BETTER_BY_ENDING = {"score": "higher", "loss": "lower", "error": "lower", "deviance": "lower"}


class Rows(Tally):
    """Keeps the rows themselves. `needs` is None when the function takes whatever the models gave."""

    def __init__(self, needs: Output | None) -> None:
        self.needs = needs

    def _arguments(self, rows: Predictions) -> tuple[Array, Array]:
        needs = self.needs or next(need for need in ("values", "labels", "scores") if rows.has(need))
        output = rows.output(needs)
        if not rows.classes:
            return rows.truth, output
        classes = np.array(rows.classes)
        if needs == "labels":
            return classes[rows.truth], classes[output]
        return (rows.is_positive.astype(int) if output.ndim == 1 else classes[rows.truth]), output

    def _told_positive(self, function: Formula, rows: Predictions) -> Formula:
        """scikit-learn's metrics of labels would otherwise take 1 as positive."""
        of_labels = self.needs in (None, "labels") and rows.has("labels")
        if rows.positive is None or not of_labels or "pos_label" not in _parameters(function):
            return function
        return partial(function, pos_label=rows.classes[rows.positive])

    def value(self, rows: Predictions, formula: Formula, _options: Options) -> float:
        return _called(self._told_positive(formula, rows), *self._arguments(rows), rows.weights)

    def resampler(self, rows: Predictions, units: Array, formula: Formula, _options: Options) -> Resampler:
        formula = self._told_positive(formula, rows)
        (truth, output), weights, places = self._arguments(rows), rows.weights, np.arange(len(rows))

        def replicate(counts: Array) -> float:
            drawn = np.repeat(places, counts.astype(np.intp))
            try:
                return _called(
                    formula, truth[drawn], output[drawn], None if weights is None else weights[drawn]
                )
            except (
                ValueError,
                ArithmeticError,
            ):  # As for a resample with one class; it is counted as undefined.
                return math.nan

        def replicates(batch: Batch) -> Floats:
            with warnings.catch_warnings(action="ignore"):
                return np.array([replicate(counts) for counts in batch.counts(units).T])

        return replicates


def _parameters(function: Formula) -> Collection[str]:
    try:
        return inspect.signature(function).parameters
    except ValueError:  # Compiled functions have no signature.
        return ()


def _called(function: Formula, truth: Array, output: Array, weights: Floats | None) -> float:
    if weights is None:
        return float(function(truth, output))
    keyword = next((k for k in ("weights", "sample_weight") if k in _parameters(function)), None)
    if keyword is None:
        raise InputError("To be used with weights, the function must take weights= or sample_weight=.")
    return float(function(truth, output, **{keyword: weights}))


def custom(
    function: Callable[..., float],
    *,
    better: str | None = None,
    needs: Output | None = None,
    name: str | None = None,
    bounds: tuple[float, float] = (-math.inf, math.inf),
) -> Metric:
    """A metric from `function(truth, prediction)`.

    `better` may be left out for names that end in _score, _loss or _error. `needs` is "labels", "scores",
    "probabilities" or "values"; beside a single column of scores, the truth comes as 0 and 1.
    """
    if type(function).__name__.endswith("Scorer"):
        raise InputError(
            "A scikit-learn scorer takes a model; pass its function of (truth, prediction), or a metric's name."
        )
    name = name or getattr(function, "__name__", "custom").strip("<>")
    second = "".join(list(_parameters(function))[1:2])
    needs = needs or ("probabilities" if "prob" in second else "scores" if "score" in second else None)
    direction: Any = better or _BETTER_BY_ENDING.get(name.rpartition("_")[2])
    if direction is None:
        raise InputError(
            f'Is a higher or a lower {name} better? Pass foldwise.metrics.custom(function, better="higher") or "lower".'
        )
    check_choice("direction", direction, ("higher", "lower"))
    check_choice("kind of prediction", needs or "labels", ("labels", "scores", "probabilities", "values"))
    return Metric(
        name,
        "a user's function",
        Rows(needs),
        function,
        needs=needs or "labels",
        better=direction,
        bounds=bounds,
        varies_as="unknown",
        why_undefined=lambda _rows: "the function gave no finite number",
    )
