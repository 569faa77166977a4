"""The design of Nadeau and Bengio's conservative Z test."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from foldwise.core.arrays import Array, Floats
from foldwise.core.errors import InputError, counted
from foldwise.core.inputs import check_count, check_fraction
from foldwise.splits.holdout import TEST, TRAIN, UNUSED
from foldwise.splits.repeats import Partition, Repeat
from foldwise.splits.scheme import Scheme
from foldwise.splits.units import SplitUnits


@dataclass(frozen=True)
class HalfSplits(Scheme):
    """The splits for `fw.stats.conservative_z`: hold-outs of all the rows, then of disjoint halves.

    Two halves give independent estimates, whose gap measures the variance.

    Args:
        halvings: How often the rows are cut in two.
        repeats: The hold-outs of all the rows, and of each half.
        test: The size of every test set, as a share of all the rows.
        stratify, seed: See `Scheme`.

    >>> scheme = fw.splits.HalfSplits(halvings=3, repeats=2)
    >>> whole, halves = scheme.arrange(np.ones(len(scheme.make(100))))
    >>> whole.shape, halves.shape
    ((2,), (3, 2))
    """

    halvings: int = 10
    repeats: int = 15
    test: float = 0.1

    kind = "halves"

    def __post_init__(self) -> None:
        check_count(self.halvings, "halvings")
        check_count(self.repeats, "repeats")
        if check_fraction(self.test, "The test share") >= 0.5:
            raise InputError(f"A test share of {self.test:g} leaves a half no rows to train on.")

    @property
    def name(self) -> str:
        return f"halves:{self.halvings},{self.repeats},{self.test:g}"

    def shape(self) -> tuple[int, int]:
        return self.repeats * (1 + 2 * self.halvings), 1

    def arrange(self, scores: ArrayLike) -> tuple[Floats, Floats]:
        """From a score per split: those on all rows, and each half's mean, with shape (halvings, 2)."""
        values = np.asarray(scores, dtype=np.float64)
        if values.shape != self.shape()[:1]:
            raise InputError(f"Expected {self.shape()[0]:,} scores, one per split; got shape {values.shape}.")
        return values[: self.repeats], values[self.repeats :].reshape(self.halvings, 2, -1).mean(axis=2)

    def _words(self, units: SplitUnits) -> str:
        halvings = counted(self.halvings, "halving")
        return f"{counted(self.repeats, 'hold-out')} of all {units.noun}s, and of each half in {halvings}"

    def _draw_all(self, units: SplitUnits, rng: Generator) -> list[Repeat]:
        if units.count < 4:
            raise InputError(f"Halving needs at least 4 {units.noun}s; got {units.count}.")
        whole = self._hold_outs(units, np.ones(units.count, np.bool_), rng)
        return whole + [repeat for _ in range(self.halvings) for repeat in self._draw(units, rng)]

    def _draw(self, units: SplitUnits, rng: Generator) -> Sequence[Repeat]:
        first = np.zeros(units.count, np.bool_)
        first[units.sample(units.count // 2, rng)] = True
        return self._hold_outs(units, first, rng) + self._hold_outs(units, ~first, rng)

    def _hold_outs(self, units: SplitUnits, among: Array, rng: Generator) -> list[Repeat]:
        tested = min(max(round(self.test * units.count), 1), units.count // 2 - 1)
        drawn: list[Repeat] = []
        for _ in range(self.repeats):
            part = np.where(among, np.int8(TRAIN), np.int8(UNUSED))
            part[units.sample(tested, rng, among)] = TEST
            drawn.append(Partition(units.to_rows(part), 1))
        return drawn
