"""A metric's docstring, written from its definition when someone asks for it."""

import ast
import math
from typing import Any

from foldwise.core.jit import interpret_small_work

_TWO_CLASSES, _THREE_CLASSES = "[0, 0, 0, 1, 1, 1, 1]", "[0, 0, 1, 1, 2, 2]"
_SCORES = "[0.1, 0.2, 0.6, 0.4, 0.7, 0.8, 0.9]"
_TABLE = "[[0.7, 0.2, 0.1], [0.3, 0.5, 0.2], [0.1, 0.6, 0.3]]"
# By what a metric needs: what the prediction holds, and an example of a truth and a prediction.
_OUTPUTS = {
    "labels": ("Labels; or scores, with `threshold` or a column for each class.", _THREE_CLASSES, "[0, 1, 1, 1, 2, 0]"),
    "scores": ("Scores, higher for the positive class; or a column for each class.", _TWO_CLASSES, _SCORES),
    "probabilities": ("Probabilities of the positive class; or a column for each class.", _TWO_CLASSES, _SCORES),
    "values": ("Predicted numbers.", "[3.0, 1.0, 2.0, 7.0]", "[2.5, 1.5, 2.0, 8.0]"),
}  # fmt: skip
_KEYWORDS = {
    "positive": "The positive class, unless the labels are a pair such as 0/1 or no/yes. Also `pos_label`.",
    "classes": "The classes, in the order of the prediction's columns or of a scale; sorted by default.",
    "threshold": "Scores at or above it are predicted as positive.",
    "weights": "Sampling weights. Also `sample_weight`.",
}


class Documentation:
    """As a class's `__doc__`, it gives the class its own text and each metric another."""

    def __init__(self, of_class: str | None) -> None:
        self._of_class = of_class

    def __get__(self, metric: Any, _owner: type) -> str | None:
        return self._of_class if metric is None else _described(metric)


def _described(metric: Any) -> str:
    kind = metric.input
    prediction = f"The model's {kind.name}." if metric.reads else _OUTPUTS[metric.needs][0]
    arguments = {"truth": kind.truth, "prediction": prediction}
    arguments |= {
        name: text
        for name, text in _KEYWORDS.items()
        if name in (*kind.takes, "weights") and (name != "threshold" or metric.needs in ("labels", "values"))
    }
    for name, option in metric.parameters.items():
        arguments[name] = option.summary + (
            "" if option.default is None else f" By default {option.default:g}."
        )
    low, high = (f"{end:g}" if math.isfinite(end) else f"{end:g}inity" for end in metric.bounds)
    lines = [
        f"{metric.name}: {metric.summary}.",
        "",
        f"{metric.better.capitalize()} is better, from {low} to {high}.",
    ]
    lines += [f"It also scores {variant.input.name}." for variant in metric.variants]
    lines += ["", "Args:", *(f"    {name}: {text}" for name, text in arguments.items())]
    lines += ["", "Returns:", "    The value, or an `Undefined` (a NaN with a `reason`) and a warning."]
    return "\n".join(lines + _example(metric)) + "\n"


def _example(metric: Any) -> list[str]:
    if not metric.is_built_in:
        return []
    truth, prediction = metric.input.example or _OUTPUTS[metric.needs][1:]
    if metric.needs == "labels" and metric.needs_positive:
        truth, prediction = _TWO_CLASSES, "[0, 0, 1, 0, 1, 1, 1]"
    if "k" in metric.parameters and metric.needs == "scores":
        truth, prediction = "[0, 2, 1]", _TABLE
    options = {name: option.example for name, option in metric.parameters.items() if option.example}
    interpret_small_work(10_000)  # So that asking for help compiles nothing.
    value = metric(ast.literal_eval(truth), ast.literal_eval(prediction), **options)
    keywords = "".join(f", {name}={example!r}" for name, example in options.items())
    return [
        "",
        f">>> truth = {truth}",
        f">>> prediction = {prediction}",
        f">>> round(fw.metrics.{metric.name}(truth, prediction{keywords}), 4)",
        repr(round(value, 4)),
    ]
