"""What a learner predicted on some of the splits: the unit that jobs return and run folders hold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from foldwise.core.arrays import Indices
from foldwise.core.predictions import Predictions, joined
from foldwise.experiment.outputs import OUTPUTS
from foldwise.experiment.tuning import Choice


@dataclass(frozen=True)
class Fits:
    """One entry for each tested row of each split, in the order of the splits.

    `choices` holds, by split, a `Choice`'s fields where anything was tuned or remarked.
    """

    split: Indices
    row: Indices
    predictions: Predictions
    choices: dict[int, dict[str, Any]]

    @cached_property
    def edges(self) -> Indices:
        """Where each split starts, and where the last ends."""
        return np.concatenate([[0], np.flatnonzero(np.diff(self.split)) + 1, [len(self.split)]])

    @property
    def splits(self) -> list[int]:
        return self.split[self.edges[:-1]].tolist()

    def choice(self, split: int) -> Choice:
        return Choice(**self.choices.get(split, {}))

    def between(self, first: int, stop: int) -> "Fits":
        """The splits from `first` up to, but not including, `stop`."""
        part = slice(*np.searchsorted(self.split, [first, stop]).tolist())
        choices = {split: choice for split, choice in self.choices.items() if first <= split < stop}
        return Fits(self.split[part], self.row[part], self.predictions.take(part), choices)

    def each(self) -> list[Predictions]:
        """Each split's predictions, as views."""
        whole = self.predictions
        arrays = {name: array for name in ("truth", *OUTPUTS) if (array := getattr(whole, name)) is not None}
        return [
            Predictions(
                classes=whole.classes,
                positive=whole.positive,
                **{n: a[start:stop] for n, a in arrays.items()},
            )
            for start, stop in pairwise(self.edges.tolist())
        ]


def merged(parts: Sequence[Fits]) -> Fits:
    """Parts that share no split, as one."""
    if len(parts) == 1:
        return parts[0]
    parts = sorted(parts, key=lambda part: part.split[0])
    split, row = np.concatenate([part.split for part in parts]), np.concatenate([part.row for part in parts])
    # Splits may have chosen different estimators, so only the outputs that all of them gave are kept.
    partial: dict[str, Any] = {
        n: None for n in OUTPUTS if any(getattr(p.predictions, n) is None for p in parts)
    }
    predictions = joined(
        [replace(parts[0].predictions, **partial), *(part.predictions for part in parts[1:])]
    )
    choices = dict(sorted(item for part in parts for item in part.choices.items()))
    if (np.diff(split) < 0).any():
        order = np.argsort(split, kind="stable")
        return Fits(split[order], row[order], predictions.take(order), choices)
    return Fits(split, row, predictions, choices)
