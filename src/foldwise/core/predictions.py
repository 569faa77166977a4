"""What one model said about some rows, beside the truth. Every metric reads this and nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from foldwise.core.arrays import Array, Codes, Floats, Label, Mask
from foldwise.core.inputs import frozen

# What a metric needs from a model; each names a field of Predictions.
Output = Literal["labels", "scores", "probabilities", "values"]
_PER_ROW = ("truth", "labels", "scores", "probabilities", "values", "weights")


@dataclass(slots=True)
class Predictions:
    """Checked arrays with one entry per row. Nothing here checks them again, or changes them.

    truth:          int32 codes into `classes`, or float64 numbers when there are no classes
    positive:       the positive class's code, where there is one
    labels:         int32 codes of the predicted classes
    scores:         shape (rows,), higher for the positive class; or (rows, classes)
    probabilities:  shaped as `scores`. Give the same array as both, to rank by probability
    values:         predicted numbers, or whatever a metric adds up per row
    origin:         a true value that parts of one data set share, so that their sums of squares merge
    """

    truth: Array
    classes: tuple[Label, ...] = ()
    positive: int | None = None
    labels: Codes | None = None
    scores: Floats | None = None
    probabilities: Floats | None = None
    values: Floats | None = None
    weights: Floats | None = None
    origin: float | None = None

    def __len__(self) -> int:
        return len(self.truth)

    def has(self, output: Output) -> bool:
        return getattr(self, output) is not None

    def output(self, output: Output) -> Array:
        return getattr(self, output)

    @property
    def is_positive(self) -> Mask:
        return self.truth == self.positive

    def take(self, rows: Array | slice) -> "Predictions":
        """The same predictions for some of the rows."""
        arrays = {name: getattr(self, name) for name in _PER_ROW}
        taken = {name: frozen(array[rows]) for name, array in arrays.items() if array is not None}
        return replace(self, **taken)  # type: ignore[arg-type]


def joined(parts: Sequence[Predictions]) -> Predictions:
    """The rows of several parts that have the same classes, one after another."""
    names = [name for name in _PER_ROW if getattr(parts[0], name) is not None]
    arrays: dict[str, Array] = {}
    for name in names:
        ranks_by_it = name == "probabilities" and all(part.probabilities is part.scores for part in parts)
        arrays[name] = (
            arrays["scores"]
            if ranks_by_it
            else frozen(np.concatenate([getattr(part, name) for part in parts]))
        )
    return replace(parts[0], **arrays)  # type: ignore[arg-type]
