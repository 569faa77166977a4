"""A training set, a validation set for tuning, and a test set."""

from collections.abc import Sequence
from dataclasses import dataclass

from numpy.random import Generator

from foldwise.core.errors import InputError
from foldwise.core.inputs import check_count, check_fraction
from foldwise.splits.holdout import TEST, VALIDATION, held_out
from foldwise.splits.repeats import Partition, Repeat
from foldwise.splits.scheme import Scheme
from foldwise.splits.units import SplitUnits


@dataclass(frozen=True)
class TrainValidationTest(Scheme):
    """A training set, a validation set for tuning, and a test set.

    `Splits.three_way` gives the three sets. As a pair, a split trains on the first two together.

    Args:
        validation: The share of the rows to tune on.
        test: The share to test on.
        repeats: The number of independent splits.
        stratify, seed: See `Scheme`.

    >>> [len(rows) for rows in fw.splits.TrainValidationTest(0.2, 0.1).make(100).three_way()]
    [70, 20, 10]
    """

    validation: float = 0.2
    test: float = 0.2
    repeats: int = 1

    kind = "three-way"

    def __post_init__(self) -> None:
        check_count(self.repeats, "repeats")
        validation = check_fraction(self.validation, "The validation share")
        if validation + check_fraction(self.test, "The test share") >= 1:
            raise InputError(f"Shares of {self.validation:g} and {self.test:g} leave no rows to train on.")

    @property
    def name(self) -> str:
        name = f"three-way:{self.validation:g},{self.test:g}"
        return name if self.repeats == 1 else f"{self.repeats}x{name}"

    @property
    def follows_time(self) -> bool:
        return self.repeats == 1

    def shape(self) -> tuple[int, int]:
        return self.repeats, 1

    def _words(self, units: SplitUnits) -> str:
        shares = "/".join(
            f"{100 * s:g}" for s in (1 - self.validation - self.test, self.validation, self.test)
        )
        words = f"a {shares} split into training, validation and test {units.noun}s"
        if units.stamps is not None:
            words += " by time"
        return words if self.repeats == 1 else f"{self.repeats} repeats of {words}"

    def _draw(self, units: SplitUnits, rng: Generator) -> Sequence[Repeat]:
        return [Partition(held_out(units, {TEST: self.test, VALIDATION: self.validation}, rng), 1)]
