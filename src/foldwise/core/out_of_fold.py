"""What one learner predicted for the test rows of some splits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from foldwise.core.arrays import Indices
from foldwise.core.predictions import Predictions, joined


@dataclass(frozen=True)
class OutOfFold:
    """One entry for each tested row of each split, in the order of the splits."""

    split: Indices
    row: Indices
    predictions: Predictions

    @staticmethod
    def of(tests: Sequence[Indices], parts: Sequence[Predictions]) -> "OutOfFold":
        """From each split's test rows, and its predictions for them."""
        split = np.repeat(np.arange(len(tests)), [len(rows) for rows in tests])
        return OutOfFold(split, np.concatenate(tests), joined(parts))

    @cached_property
    def edges(self) -> Indices:
        """Where each split starts, and where the last ends."""
        return np.concatenate([[0], np.flatnonzero(np.diff(self.split)) + 1, [len(self.split)]])

    @property
    def splits(self) -> list[int]:
        return self.split[self.edges[:-1]].tolist()

    def between(self, first: int, stop: int) -> Self:
        """The splits from `first` up to, but not including, `stop`."""
        part = slice(*np.searchsorted(self.split, [first, stop]).tolist())
        return replace(
            self, split=self.split[part], row=self.row[part], predictions=self.predictions.take(part)
        )

    @cached_property
    def by_split(self) -> list[Predictions]:
        return self.predictions.parts(pairwise(self.edges.tolist()))
