"""The kinds of input that metrics read. A family with a new kind declares it in its own file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from foldwise.core.arrays import Column
from foldwise.core.errors import InputError, listed
from foldwise.core.inputs import as_numbers, as_weights
from foldwise.core.outputs import Reading, as_predictions
from foldwise.core.predictions import Predictions


@dataclass(frozen=True, eq=False)
class Input:
    """How users' columns become `Predictions`. Metrics that are used together share their input.

    name:             what the rows hold, for messages
    read:             from the truth, each model's output by its role, how to read them, and the weights
    unit:             what one row is called
    recognises:       whether a truth's shape alone shows this kind. Classes and numbers look alike, so do not
    default_metrics:  their names, given a truth that it recognises
    """

    name: str
    read: Callable[[Column, Mapping[str, Column], Reading, Column | None], list[Predictions]]
    unit: str = "row"
    recognises: Callable[[Column], bool] | None = None
    default_metrics: Callable[[Column], Sequence[str]] | None = None

    def refuse(self, **options: Any) -> None:
        """For options that mean nothing for this input."""
        if given := [name for name, value in options.items() if value is not None]:
            raise InputError(f"{self.name.capitalize()} take no {listed(given)}.")


def _read_items(
    _truth: None, outputs: Mapping[str, Column], _reading: Reading, weights: Column | None
) -> list[Predictions]:
    checked = as_weights(weights)
    return [Predictions.of_items(as_numbers(scores, role), checked) for role, scores in outputs.items()]


CLASSES = Input("classes", as_predictions)
NUMBERS = Input("numbers", as_predictions)
ITEMS = Input("scores per item", _read_items)
