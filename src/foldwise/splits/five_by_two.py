"""Dietterich's 5×2 cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass

from numpy.random import Generator

from foldwise.splits.kfold import KFold
from foldwise.splits.repeats import Repeat
from foldwise.splits.scheme import Scheme
from foldwise.splits.units import SplitUnits


@dataclass(frozen=True)
class FiveByTwo(Scheme):
    """Five repeats of 2-fold cross-validation: the design of the 5×2cv t and F tests.

    Args:
        stratify, seed: See `Scheme`.

    >>> splits = fw.splits.FiveByTwo().make(100)
    >>> splits.repeats, splits.folds
    (5, 2)
    """

    kind = "5x2"

    @property
    def name(self) -> str:
        return "5x2"

    def shape(self) -> tuple[int, int]:
        return 5, 2

    def _words(self, _units: SplitUnits) -> str:
        return "5×2 cross-validation"

    def _draw(self, units: SplitUnits, rng: Generator) -> Sequence[Repeat]:
        return KFold(2)._draw(units, rng)
