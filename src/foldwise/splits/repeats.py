"""How one repeat is stored: a small number per row, from which its splits are made on demand."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from foldwise.core.arrays import Array, Indices
from foldwise.core.inputs import frozen

# From this many folds, sorting the rows once beats a scan of them for each test set.
_THIN_FOLDS = 8
# With more than this, that order is worth the memory to keep it.
_MANY_FOLDS = 32


class Repeat(ABC):
    """The splits of one repeat. Their test sets do not overlap."""

    folds: int

    @abstractmethod
    def train(self, fold: int) -> Indices: ...

    @abstractmethod
    def test(self, fold: int) -> Indices: ...

    @abstractmethod
    def identity(self) -> Sequence[Array]:
        """Arrays that determine the splits."""

    def tests_in_turn(self) -> Iterator[Indices]:
        return map(self.test, range(self.folds))

    def validation(self) -> Indices | None:
        """The training rows that are set aside for tuning, if any are."""
        return None

    def sizes(self) -> tuple[Array, Array]:
        """The numbers of distinct training rows and of test rows in each fold."""
        folds = range(self.folds)
        trained = [np.count_nonzero(np.bincount(self.train(fold))) for fold in folds]
        return np.array(trained), np.array([len(self.test(fold)) for fold in folds])


@dataclass(frozen=True, eq=False)
class Partition(Repeat):
    """Row i is tested in fold `part[i]` and trains in the others.

    Parts from `folds` up are never tested; `folds + 1` marks validation rows, and −1 rows that are not used.
    """

    part: Array
    folds: int

    @cached_property
    def _complete(self) -> bool:
        return bool(self.part.min() >= 0)

    def _sorted(self) -> tuple[Indices, list[int]]:
        order = self.part.argsort(kind="stable")
        return order, self.part.searchsorted(
            np.arange(self.folds + 1, dtype=self.part.dtype), sorter=order
        ).tolist()

    _by_part = cached_property(_sorted)

    def tests_in_turn(self) -> Iterator[Indices]:
        if self.folds < _THIN_FOLDS:
            return super().tests_in_turn()
        order, starts = self._sorted()
        return (order[start:stop].copy() for start, stop in pairwise(starts))

    def train(self, fold: int) -> Indices:
        used = self.part != fold
        return (used if self._complete else used & (self.part >= 0)).nonzero()[0]

    def test(self, fold: int) -> Indices:
        if self.folds <= _MANY_FOLDS:
            return (self.part == fold).nonzero()[0]
        order, starts = self._by_part
        return order[starts[fold] : starts[fold + 1]].copy()

    def validation(self) -> Indices | None:
        rows = (self.part > self.folds).nonzero()[0]
        return rows if len(rows) else None

    def sizes(self) -> tuple[Array, Array]:
        counts = np.bincount(self.part if self._complete else self.part[self.part >= 0], minlength=self.folds)
        return counts.sum() - counts[: self.folds], counts[: self.folds]

    def identity(self) -> Sequence[Array]:
        return [self.part]


@dataclass(frozen=True, eq=False)
class Resample(Repeat):
    """Row i trains `counts[i]` times, and is tested if that is never."""

    counts: Array
    folds: int = 1

    def train(self, fold: int) -> Indices:  # noqa: ARG002
        return np.arange(len(self.counts)).repeat(self.counts)

    def test(self, fold: int) -> Indices:  # noqa: ARG002
        return (self.counts == 0).nonzero()[0]

    def sizes(self) -> tuple[Array, Array]:
        drawn = np.count_nonzero(self.counts)
        return np.array([drawn]), np.array([len(self.counts) - drawn])

    def identity(self) -> Sequence[Array]:
        return [self.counts]


@dataclass(frozen=True, eq=False)
class Timeline(Repeat):
    """Fold f tests the rows whose `entry` is in [cuts[f], cuts[f + 1]), and trains on the `stamp`s in spans[f]."""

    stamp: Array
    entry: Array
    cuts: Array
    spans: Array
    folds: int

    def train(self, fold: int) -> Indices:
        first, stop = self.spans[fold].tolist()
        before = self.stamp < stop
        return (before & (self.stamp >= first) if first > 0 else before).nonzero()[0]

    def test(self, fold: int) -> Indices:
        first, stop = self.cuts[fold : fold + 2].tolist()
        return ((self.entry >= first) & (self.entry < stop)).nonzero()[0]

    def identity(self) -> Sequence[Array]:
        return [self.stamp, self.entry, self.cuts, self.spans]


@dataclass(frozen=True, eq=False)
class Ranges(Repeat):
    """A timeline whose time is the row number. Its splits are read-only views of one range."""

    cuts: Sequence[int]
    spans: Sequence[tuple[int, int]]
    folds: int

    @cached_property
    def _rows(self) -> Indices:
        return frozen(np.arange(self.cuts[-1]))

    def train(self, fold: int) -> Indices:
        return self._rows[slice(*self.spans[fold])]

    def test(self, fold: int) -> Indices:
        return self._rows[self.cuts[fold] : self.cuts[fold + 1]]

    def identity(self) -> Sequence[Array]:
        return [np.array(self.cuts, np.int64), np.array(self.spans, np.int64)]


@dataclass(frozen=True, eq=False)
class Listed(Repeat):
    """Splits that a user made. A training set of None is every row outside the test set."""

    rows: int
    trains: Sequence[Indices | None]
    tests: Sequence[Indices]
    folds: int

    def train(self, fold: int) -> Indices:
        rows = self.trains[fold]
        if rows is not None:
            return rows.copy()
        trains = np.ones(self.rows, np.bool_)
        trains[self.tests[fold]] = False
        return trains.nonzero()[0]

    def sizes(self) -> tuple[Array, Array]:
        if any(rows is not None for rows in self.trains):
            return super().sizes()
        tested = np.array([len(test) for test in self.tests])
        return self.rows - tested, tested

    def test(self, fold: int) -> Indices:
        return self.tests[fold].copy()

    def identity(self) -> Sequence[Array]:
        return [*(np.empty(0, np.intp) if rows is None else rows for rows in self.trains), *self.tests]


def part_type(parts: int) -> np.dtype[np.signedinteger]:
    """The smallest type that holds −1 and the numbers up to `parts`."""
    return np.min_scalar_type(-parts - 2)
