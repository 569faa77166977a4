"""What a learner predicted on some of the splits: the unit that jobs return and run folders hold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from foldwise.core.out_of_fold import OutOfFold
from foldwise.core.predictions import joined
from foldwise.experiment.outputs import OUTPUTS
from foldwise.experiment.tuning import Choice


@dataclass(frozen=True)
class Fits(OutOfFold):
    """`choices` holds, by split, a `Choice`'s fields where anything was tuned or remarked."""

    choices: dict[int, dict[str, Any]]

    def choice(self, split: int) -> Choice:
        return Choice(**self.choices.get(split, {}))

    def between(self, first: int, stop: int) -> Self:
        choices = {split: choice for split, choice in self.choices.items() if first <= split < stop}
        return replace(super().between(first, stop), choices=choices)


def merged(parts: Sequence[Fits]) -> Fits:
    """Parts that share no split, as one."""
    if len(parts) == 1:
        return parts[0]
    parts = sorted(parts, key=lambda part: part.split[0])
    split = np.concatenate([part.split for part in parts])
    row = np.concatenate([part.row for part in parts])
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
