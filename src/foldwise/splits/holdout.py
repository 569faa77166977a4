"""Hold-out, once or repeated."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from foldwise.core.arrays import Array
from foldwise.core.errors import InputError, counted
from foldwise.core.inputs import check_count, check_fraction
from foldwise.splits.forward import cut_points, entry_stamps
from foldwise.splits.repeats import Partition, Repeat
from foldwise.splits.scheme import Scheme
from foldwise.splits.units import SplitUnits

TEST, TRAIN, VALIDATION, UNUSED = 0, 1, 2, -1


@dataclass(frozen=True)
class HoldOut(Scheme):
    """Tests on a random share of the rows, or of the groups. Given a time column, it tests on the latest.

    Args:
        test: The share to test on.
        repeats: The number of independent hold-outs.
        stratify, seed: See `Scheme`.

    >>> train, test = fw.splits.HoldOut(0.2).make(100)[0]
    >>> len(train), len(test)
    (80, 20)
    """

    test: float = 0.2
    repeats: int = 1

    kind = "holdout"

    def __post_init__(self) -> None:
        check_fraction(self.test, "The test share")
        check_count(self.repeats, "repeats")

    @property
    def name(self) -> str:
        name = f"holdout:{self.test:g}"
        return name if self.repeats == 1 else f"{self.repeats}x{name}"

    @property
    def follows_time(self) -> bool:
        return self.repeats == 1

    def shape(self) -> tuple[int, int]:
        return self.repeats, 1

    def _words(self, units: SplitUnits) -> str:
        tested = f"{100 * self.test:g}% of the {units.noun}s"
        if units.stamps is not None:
            tested = f"the latest {tested}"
        return f"a hold-out of {tested}" if self.repeats == 1 else f"{self.repeats} hold-outs of {tested}"

    def _draw(self, units: SplitUnits, rng: Generator) -> Sequence[Repeat]:
        return [Partition(held_out(units, {TEST: self.test}, rng), 1)]


def held_out(units: SplitUnits, shares: dict[int, float], rng: Generator) -> Array:
    """Each row's part. The parts in `shares` are set aside, latest first, and the rest trains."""
    if units.stamps is not None:
        return _latest(units, units.stamps, shares)
    if units.count <= len(shares):
        raise InputError(f"{counted(units.count, units.noun)} cannot be split into {len(shares) + 1} parts.")
    part = np.full(units.count, TRAIN, np.int8)
    left = units.count
    for place, (code, share) in enumerate(shares.items()):
        parts_left = len(shares) - place
        count = min(max(round(share * units.count), 1), left - parts_left)
        part[units.sample(count, rng, part == TRAIN if place else None, keep=parts_left)] = code
        left -= count
    return units.to_rows(part)


def _latest(units: SplitUnits, stamps: Array, shares: dict[int, float]) -> Array:
    entry = entry_stamps(units, stamps)
    cuts = cut_points(units, entry, 1 - np.cumsum(list(shares.values()))[::-1])
    codes = np.array([TRAIN, *reversed(shares)], np.int8)
    period = np.searchsorted(cuts, entry, side="right")
    # A group's rows that run on into a later period would show the model the future.
    return np.where(period == np.searchsorted(cuts, stamps, side="right"), codes[period], np.int8(UNUSED))
