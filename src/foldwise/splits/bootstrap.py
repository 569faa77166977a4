"""The bootstrap, tested out of bag."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from foldwise.core.errors import InputError, counted
from foldwise.core.inputs import check_count
from foldwise.splits.repeats import Repeat, Resample
from foldwise.splits.scheme import Scheme
from foldwise.splits.units import SplitUnits


@dataclass(frozen=True)
class Bootstrap(Scheme):
    """Trains on n rows drawn with replacement, and tests on those never drawn: 36.8% on average.

    Args:
        repeats: The number of bootstrap samples.
        stratify, seed: See `Scheme`.

    >>> train, test = fw.splits.Bootstrap(20).make(100)[0]
    >>> len(train), len(set(train)) + len(test)
    (100, 100)
    """

    repeats: int = 200

    kind = "bootstrap"

    def __post_init__(self) -> None:
        check_count(self.repeats, "repeats")

    @property
    def name(self) -> str:
        return f"bootstrap:{self.repeats}"

    def shape(self) -> tuple[int, int]:
        return self.repeats, 1

    def _words(self, _units: SplitUnits) -> str:
        return f"{counted(self.repeats, 'bootstrap sample')}, tested out of bag"

    def _draw(self, units: SplitUnits, rng: Generator) -> Sequence[Repeat]:
        if len(units.members) == units.count:
            raise InputError(
                f"Each class has one {units.noun}, so a stratified bootstrap leaves nothing out to test on."
            )
        while np.count_nonzero(counts := units.resample(rng)) == units.count:
            continue  # A draw that leaves nothing out cannot be tested.
        return [Resample(units.to_rows(counts))]
