"""The kinds of input that metrics read. A family with a new kind declares it in its own file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from foldwise.core.arrays import Column
from foldwise.core.errors import InputError, listed
from foldwise.core.inputs import as_numbers, as_weights, check_aligned
from foldwise.core.outputs import ReadOptions, as_predictions
from foldwise.core.predictions import Predictions


@dataclass(frozen=True, eq=False)
class Input:
    """How users' columns become `Predictions`. Metrics that are used together share their input.

    name:             what the rows hold, for messages
    read:             from the truth, each model's output by its role, how to read them, and the weights
    unit:             what one row is called
    recognises:       whether the shapes of a truth and some outputs show this kind; classes and numbers look alike
    default_metrics:  their names, given a truth that it recognises
    takes:            which of positive, classes and threshold mean something for it
    truth, example:   for metrics' docstrings: what the truth holds, and a truth and a prediction as source text
    """

    name: str
    read: Callable[[Column, Mapping[str, Column], ReadOptions, Column | None], list[Predictions]]
    unit: str = "row"
    recognises: Callable[[Column, Sequence[Column]], bool] | None = None
    default_metrics: Callable[[Column], Sequence[str]] | None = None
    takes: Sequence[str] = ()
    truth: str = "The true values."
    example: tuple[str, str] | None = None

    def refuse(self, **options: Any) -> None:
        """For options that mean nothing for this input."""
        if given := [name for name, value in options.items() if value is not None and name not in self.takes]:
            raise InputError(f"{self.name.capitalize()} take no {listed(given)}.")


def _read_items(
    truth: None, outputs: Mapping[str, Column], _reading: ReadOptions, weights: Column | None
) -> list[Predictions]:
    if truth is not None:
        raise InputError(
            "This metric is of scores per item, which have no truth: pass None, or leave out --truth."
        )
    check_aligned({**outputs, "the weights": weights})
    checked = as_weights(weights)
    return [Predictions.of_items(as_numbers(scores, role), checked) for role, scores in outputs.items()]


CLASSES = Input(
    "classes",
    as_predictions,
    takes=("positive", "classes", "threshold"),
    truth="The true labels, or a one-hot table.",
)
NUMBERS = Input("numbers", as_predictions)
ITEMS = Input("scores per item", _read_items, truth="None.", example=("None", "[12, 15, 11, 40, 13]"))
