"""k-fold cross-validation, once or repeated."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from numpy.random import Generator

from foldwise.core.errors import counted
from foldwise.core.inputs import check_count
from foldwise.splits.repeats import Partition, Repeat
from foldwise.splits.scheme import Scheme
from foldwise.splits.units import SplitUnits


@dataclass(frozen=True)
class KFold(Scheme):
    """k-fold cross-validation: shuffles the rows into parts, and tests on each part in turn.

    Args:
        folds: The number of parts.
        repeats: How often to shuffle afresh.
        stratify, seed: See `Scheme`.

    >>> [len(test) for _, test in fw.splits.KFold(3).make(10)]
    [4, 3, 3]
    """

    folds: int = 10
    repeats: int = 1

    kind = "kfold"

    def __post_init__(self) -> None:
        check_count(self.folds, "folds", least=2)
        check_count(self.repeats, "repeats")

    @property
    def name(self) -> str:
        return f"kfold:{self.folds}" if self.repeats == 1 else f"{self.repeats}x{self.folds}"

    def shape(self) -> tuple[int, int]:
        return self.repeats, self.folds

    def _words(self, _units: SplitUnits) -> str:
        words = f"{self.folds}-fold cross-validation"
        return words if self.repeats == 1 else f"{self.repeats} repeats of {words}"

    def _adapted(self, units: SplitUnits) -> tuple[Self, list[str]]:
        if units.count > self.folds or (units.count, self.repeats) == (self.folds, 1):
            return self, []
        # With one unit to a fold there is only one partition, and a repeat would count it twice.
        note = (
            f"There are only {counted(units.count, units.noun)}, so each is left out once, "
            f"in place of {self._words(units)}."
        )
        return replace(self, folds=units.count, repeats=1), [note]

    def _draw(self, units: SplitUnits, rng: Generator) -> Sequence[Repeat]:
        return [Partition(units.to_rows(units.into_folds(self.folds, rng)), self.folds)]


@dataclass(frozen=True)
class RepeatedKFold(KFold):
    """`KFold` with ten repeats by default.

    >>> len(fw.splits.RepeatedKFold(folds=5).make(100))
    50
    """

    repeats: int = 10
