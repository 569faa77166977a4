"""Forward-in-time validation: train on the past, test on what follows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.random import Generator

from foldwise.core.arrays import Array, Floats
from foldwise.core.errors import InputError, counted
from foldwise.core.inputs import check_count
from foldwise.splits.repeats import Ranges, Repeat, Timeline
from foldwise.splits.scheme import Scheme
from foldwise.splits.units import SplitUnits


@dataclass(frozen=True)
class ForwardInTime(Scheme):
    """Trains on the past and tests on what follows.

    Time is cut into `folds` + 1 periods with about equal rows, and each but the first is tested. A time
    stamp is never on both sides. Without a time column, the order of the rows is time. A group is tested
    in the period in which it first appears, so a tested group is always new.

    Args:
        folds: The number of periods to test.
        gap: The time stamps to skip between training and test.
        window: The most time stamps to train on; by default all of the past.

    >>> fw.splits.ForwardInTime(2).make(6)[1]
    (array([0, 1, 2, 3]), array([4, 5]))
    """

    folds: int = 5
    gap: int = 0
    window: int | None = None

    kind = "time"
    is_random = False

    def __post_init__(self) -> None:
        check_count(self.folds, "folds")
        check_count(self.gap, "gap", least=0)
        if self.window is not None:
            check_count(self.window, "window")

    @property
    def name(self) -> str:
        if self.window:
            return f"time:{self.folds},{self.gap},{self.window}"
        return f"time:{self.folds},{self.gap}" if self.gap else f"time:{self.folds}"

    @property
    def follows_time(self) -> bool:
        return True

    def shape(self) -> tuple[int, int]:
        return 1, self.folds

    def _words(self, _units: SplitUnits) -> str:
        gap = f", a gap of {counted(self.gap, 'time stamp')}" if self.gap else ""
        window = f", a window of {counted(self.window, 'time stamp')}" if self.window else ""
        return f"{counted(self.folds, 'forward-in-time fold')}{gap}{window}"

    def _adapted(self, units: SplitUnits) -> tuple[Self, list[str]]:
        by_row = units.stamps is None and units.groups is None
        moments = (
            units.rows if by_row else int(np.count_nonzero(np.bincount(entry_stamps(units, _stamps(units)))))
        )
        notes = _crowded_start(units)
        if moments > self.folds or moments < 2:
            return self, notes
        note = f"There are only {_moments(units, moments)}, so {self.folds} folds became {moments - 1}."
        return replace(self, folds=moments - 1), [note, *notes]

    def _draw(self, units: SplitUnits, _rng: Generator) -> Sequence[Repeat]:
        if units.stamps is None and units.groups is None:
            cuts = [period * units.rows // (self.folds + 1) for period in range(1, self.folds + 2)]
            return [Ranges(cuts, self._spans(cuts), self.folds)]
        stamps = _stamps(units)
        entry = entry_stamps(units, stamps)
        cuts = [
            *cut_points(units, entry, np.arange(1, self.folds + 1) / (self.folds + 1)).tolist(),
            units.rows,
        ]
        return [Timeline(stamps, entry, np.array(cuts), np.array(self._spans(cuts)), self.folds)]

    def _spans(self, cuts: Sequence[int]) -> list[tuple[int, int]]:
        """The first time stamp of each training set, and the one after its last."""
        stops = [cut - self.gap for cut in cuts[:-1]]
        if stops[0] < 1:
            first = counted(cuts[0], "time stamp")
            raise InputError(
                f"A gap of {self.gap:,} leaves nothing to train on: the first period has {first}."
            )
        return [(max(stop - (self.window or stop), 0), stop) for stop in stops]


def _stamps(units: SplitUnits) -> Array:
    return np.arange(units.rows, dtype=np.int32) if units.stamps is None else units.stamps


def _crowded_start(units: SplitUnits) -> list[str]:
    if units.groups is None:
        return []
    stamps = _stamps(units)
    earlier = int(np.count_nonzero(stamps < entry_stamps(units, stamps).max()))
    if earlier >= units.rows / 4:
        return []
    return [
        f"Every group has appeared after the first {earlier:,} of {units.rows:,} rows, and a tested group must be new, "
        "so no split trains on more than those. To forecast for groups that are known, split by time alone."
    ]


def _moments(units: SplitUnits, count: int) -> str:
    stamps = counted(count, "distinct time stamp")
    return stamps if units.groups is None else f"{stamps} at which a group first appears"


def entry_stamps(units: SplitUnits, stamps: Array) -> Array:
    """For each row, when its unit first appears."""
    if units.groups is None:
        return stamps
    first = np.full(units.count, units.rows, stamps.dtype)
    np.minimum.at(first, units.groups.codes, stamps)
    return units.to_rows(first)


def cut_points(units: SplitUnits, entry: Array, shares: Floats) -> Array:
    """The time stamps at which new periods start, with about `shares` of the rows before them."""
    counts = np.bincount(entry)
    moments = counts.nonzero()[0]
    if len(moments) <= len(shares):
        advice = " Split by group or by time, not by both." if units.groups is not None else ""
        raise InputError(
            f"{len(shares) + 1} periods of time cannot be made from {_moments(units, len(moments))}.{advice}"
        )
    middles = np.cumsum(counts[moments]) - counts[moments] / 2
    places = np.searchsorted(middles, shares * units.rows)
    steps = np.arange(len(shares))
    # Crowded time stamps can send two cuts to one place; no period may be empty.
    places = np.maximum.accumulate((places - steps).clip(1, len(moments) - len(shares))) + steps
    return moments[places]
