"""How often each unit is drawn in each replicate. A seed decides it, so paired models share their draws."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Protocol

import numpy as np

from foldwise.core.arrays import Array, Codes, Floats
from foldwise.core.jit import helper, kernel
from foldwise.core.seeds import generator
from foldwise.core.threads import blocks, thread_map
from foldwise.metrics.tally import Batch

WIDTH = 128
_CELL_WIDTH = 2048
# Up to this many units are drawn exactly; beyond, Poisson counts differ from those by O(1/units).
EXACT_UNITS = 1_000
_RARE_CLASS = 200
_JACKKNIFE_BLOCKS = 512
# P(X ≤ k) for a Poisson variable of mean 1, in units of 2⁻³¹.
_POISSON_STEPS = tuple(int(2**31 * p) for p in np.cumsum(np.exp(-1) / np.cumprod([1, 1, 2, 3, 4, 5, 6, 7])))


@helper
def _mixed(key: np.uint64) -> np.uint64:
    """The finaliser of SplitMix64."""
    key = (key ^ (key >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    key = (key ^ (key >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return key ^ (key >> np.uint64(31))


@kernel
def _count(units: Array, exact: Array, lane_keys: Array, counts: Array) -> None:
    """The first units have a row in `exact`; the others get Poisson counts from a hash of (unit, replicate)."""
    for row in range(len(units)):
        if units[row] < len(exact):
            for lane in range(len(lane_keys)):
                counts[row, lane] = exact[units[row], lane]
            continue
        key = _mixed(np.uint64(units[row]) * np.uint64(0x9E3779B97F4A7C15))
        first, second = np.uint32(key), np.uint32(key >> np.uint64(32))
        # Numba widens every result, and only 32-bit arithmetic vectorises well, so each step is narrowed again.
        for lane in range(len(lane_keys)):
            x = np.uint32(np.uint32(first ^ lane_keys[lane]) * np.uint32(0x7FEB352D))
            x = np.uint32(np.uint32(x ^ np.uint32(x >> np.uint32(15))) + second)
            x = np.uint32(x * np.uint32(0x846CA68B))
            x = np.uint32(np.uint32(x ^ np.uint32(x >> np.uint32(16))) * np.uint32(0x9E3779B1))
            uniform, count = np.int32(x >> np.uint32(1)), np.int32(0)
            for place in range(len(_POISSON_STEPS)):
                count = np.int32(count + np.int32(uniform >= np.int32(_POISSON_STEPS[place])))
            counts[row, lane] = count


class _Hashed:
    def __init__(self, exact: Array, lane_keys: Array) -> None:
        self._exact = exact
        self._lane_keys = lane_keys
        self.width = len(lane_keys)
        self._room = np.empty((0, self.width), np.float32)

    def counts(self, units: Array) -> Array:
        if len(units) > len(self._room):
            self._room = np.empty((len(units), self.width), np.float32)
        _count(units, self._exact, self._lane_keys, self._room)
        return self._room[: len(units)]


@dataclass(frozen=True)
class _Listed:
    width: int
    counts_of: Callable[[Array], Array]

    def counts(self, units: Array) -> Array:
        return self.counts_of(units)


class Draws(Protocol):
    @property
    def resamples(self) -> int: ...

    def batches(self) -> Sequence[Callable[[], Batch]]:
        """Each batch is made when it is called for, on the thread that uses it."""


@dataclass(frozen=True)
class UnitDraws:
    """Units are numbered from 0. The first ones, in `strata` of these sizes, keep their stratum's size."""

    resamples: int
    seed: int
    strata: Sequence[int]

    @classmethod
    def of(cls, units: int, resamples: int, seed: int) -> "UnitDraws":
        return cls(resamples, seed, [units] if units <= EXACT_UNITS else [])

    @classmethod
    def within_classes(cls, truth: Codes, resamples: int, seed: int) -> tuple["UnitDraws", Array]:
        """Exact draws within each class of a small sample, or each rare class; and the unit of each row."""
        sizes = np.bincount(truth)
        exact = (sizes > 0) & (sizes <= (EXACT_UNITS if len(truth) <= EXACT_UNITS else _RARE_CLASS))
        units = np.arange(len(truth)) + sizes[exact].sum()
        if exact.any():
            rows = np.flatnonzero(exact[truth])
            units[rows[np.argsort(truth[rows], kind="stable")]] = np.arange(len(rows))
        return cls(resamples, seed, sizes[exact].tolist()), units

    def _batch(self, lanes: slice) -> Batch:
        random = generator(self.seed, "bootstrap", lanes.start)
        width = lanes.stop - lanes.start
        lane_keys = random.integers(2**32, size=width, dtype=np.uint32)
        exact: list[Array] = [np.empty(0)]
        for size in self.strata:
            cells = random.integers(size, size=(size, width), dtype=np.int32) * width + np.arange(width)
            exact.append(np.bincount(cells.ravel(), minlength=size * width))
        return _Hashed(np.concatenate(exact, dtype=np.float32).reshape(-1, width), lane_keys)

    def batches(self) -> Sequence[Callable[[], Batch]]:
        return [partial(self._batch, lanes) for lanes in blocks(self.resamples, WIDTH)]


@dataclass(frozen=True)
class CellDraws:
    """Each unit stands for `sizes[unit]` identical rows, so drawing the rows is one multinomial draw per stratum."""

    resamples: int
    seed: int
    sizes: Array
    strata: Array

    def _batch(self, lanes: slice) -> Batch:
        random = generator(self.seed, "cells", lanes.start)
        width = lanes.stop - lanes.start
        table = np.empty((len(self.sizes), width), np.float32)
        for stratum in np.unique(self.strata):
            sizes = self.sizes[self.strata == stratum]
            table[self.strata == stratum] = random.multinomial(sizes.sum(), sizes / sizes.sum(), width).T
        return _Listed(width, table.__getitem__)

    @cached_property
    def _first(self) -> Batch:
        """Kept, since it is usually the only one, and every metric of labels asks for it."""
        return self._batch(slice(0, min(self.resamples, _CELL_WIDTH)))

    def batches(self) -> Sequence[Callable[[], Batch]]:
        return [
            lambda: self._first,
            *(partial(self._batch, lanes) for lanes in blocks(self.resamples, _CELL_WIDTH)[1:]),
        ]


@dataclass(frozen=True)
class Jackknife:
    """Leaves out each unit in turn, or each of 512 random blocks of many units, so the work stays linear."""

    units: int

    @property
    def resamples(self) -> int:
        return self.units if self.units <= EXACT_UNITS else _JACKKNIFE_BLOCKS

    def _batch(self, lanes: slice) -> Batch:
        def kept(units: Array) -> Array:
            if self.units > EXACT_UNITS:
                units = (_mixed(units.astype(np.uint64)) % np.uint64(_JACKKNIFE_BLOCKS)).astype(np.int64)  # type: ignore[arg-type, assignment]
            return (units[:, None] != np.arange(lanes.start, lanes.stop)).astype(np.float32)

        return _Listed(lanes.stop - lanes.start, kept)

    def batches(self) -> Sequence[Callable[[], Batch]]:
        return [partial(self._batch, lanes) for lanes in blocks(self.resamples, WIDTH)]


def replicated(functions: Sequence[Callable[[Batch], Floats]], draws: Draws, rows: int) -> Floats:
    """Each function in each replicate: functions by replicates, by whatever a function gives."""

    def of_batch(make: Callable[[], Batch]) -> Floats:
        batch = make()
        return np.array([function(batch) for function in functions])

    batches = draws.batches()
    return np.concatenate(thread_map(of_batch, batches, rows * len(functions) * len(batches)), axis=1)
