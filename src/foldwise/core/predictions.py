"""What one model said about some rows, beside the truth. Every metric reads this and nothing else."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Literal

import numpy as np

from foldwise.core.arrays import Array, Codes, Floats, Label, Mask
from foldwise.core.inputs import frozen
from foldwise.core.sentences import Sentences, joined_sentences

# What a metric needs from a model; each names a field of Predictions.
Output = Literal["labels", "scores", "probabilities", "values", "tags"]
_PER_ROW = ("truth", "labels", "scores", "probabilities", "values", "tags", "logits", "weights")


@dataclass(slots=True)
class Predictions:
    """Checked arrays with one entry per row. Nothing here checks them again, or changes them.

    truth:          int32 codes into `classes`, float64 numbers, `Sentences`, or no column at all
    positive:       the positive class's code, where there is one
    negative:       the other true class's code, where any further classes are only wrong answers
    labels:         int32 codes of the predicted classes
    scores:         shape (rows,), higher for the positive class; or (rows, classes)
    probabilities:  shaped as `scores`. Give the same array as both, to rank by probability
    logits:         a table of scores as the model gave it, where `scores` are the log odds made from it
    values:         predicted numbers, or whatever a metric adds up per row
    tags:           predicted tags, where a row is a sentence
    label_names:    the columns of `truth` and `values`, where each row has a set of labels
    origin:         a true value that parts of one data set share, so that their sums of squares merge
    """

    truth: Any
    classes: tuple[Label, ...] = ()
    positive: int | None = None
    labels: Codes | None = None
    scores: Floats | None = None
    probabilities: Floats | None = None
    values: Array | None = None
    weights: Floats | None = None
    origin: float | None = None
    tags: Sentences | None = None
    negative: int | None = None
    logits: Array | None = None
    label_names: tuple[Label, ...] = ()

    @classmethod
    def of_items(cls, scores: Floats, weights: Floats | None = None) -> "Predictions":
        """Scores or statistics that were made elsewhere, so that there is no truth."""
        return cls(np.empty((len(scores), 0)), values=scores, weights=weights)

    def __len__(self) -> int:
        return len(self.truth)

    def has(self, output: Output) -> bool:
        return getattr(self, output) is not None

    def output(self, output: Output) -> Array:
        return getattr(self, output)

    @property
    def is_positive(self) -> Mask:
        return self.truth == self.positive

    def informative(self) -> Mask | None:
        """Which rows are evidence, unless all are. One of weight 0 is not, nor is a sentence without tokens."""
        kept = None if self.weights is None or self.weights.all() else self.weights > 0
        if self.tags is not None and not (lengths := self.tags.lengths).all():
            return lengths > 0 if kept is None else kept & (lengths > 0)
        return kept

    def take(self, rows: Array | slice) -> "Predictions":
        """The same predictions for some of the rows."""
        arrays = {name: getattr(self, name) for name in _PER_ROW}
        taken: dict[str, Any] = {
            name: array.take(rows) if isinstance(array, Sentences) else frozen(array[rows])
            for name, array in arrays.items()
            if array is not None
        }
        return replace(self, **taken)

    def parts(self, spans: Iterable[tuple[int, int]]) -> list["Predictions"]:
        """As `take` from each start to its stop, but quick enough for thousands of them."""
        if self.tags is not None:
            return [self.take(slice(*span)) for span in spans]
        arrays = {name: array for name in _PER_ROW if (array := getattr(self, name)) is not None}
        shared = {each.name: getattr(self, each.name) for each in fields(self) if each.name not in _PER_ROW}
        return [
            type(self)(**shared, **{name: array[start:stop] for name, array in arrays.items()})
            for start, stop in spans
        ]


def joined(parts: Sequence[Predictions]) -> Predictions:
    """The rows of several parts that have the same classes, one after another."""
    arrays: dict[str, Any] = {}
    for name in _PER_ROW:
        pieces = [getattr(part, name) for part in parts]
        if pieces[0] is None:
            continue
        if name == "probabilities" and all(part.probabilities is part.scores for part in parts):
            arrays[name] = arrays["scores"]
        elif isinstance(pieces[0], Sentences):
            arrays[name] = joined_sentences(pieces)
        else:
            arrays[name] = frozen(np.concatenate(pieces))
    return replace(parts[0], **arrays)
