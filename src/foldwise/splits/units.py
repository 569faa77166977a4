"""Strata and groups, applied once for every scheme: a scheme deals out units, which are rows or groups."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from foldwise.core.arrays import Array, Codes, Indices
from foldwise.core.labels import Labels
from foldwise.splits.repeats import part_type

# The largest groups are placed one by one; dealing the rest in order of size is as even, and far quicker.
_PLACED_SINGLY = 200


@dataclass(frozen=True, eq=False)
class SplitUnits:
    """The things that must stay whole. Methods give one value per unit, and `to_rows` spreads it."""

    rows: int
    strata: Labels | None = None
    groups: Labels | None = None
    stamps: Codes | None = None

    @property
    def count(self) -> int:
        return self.rows if self.groups is None else len(self.groups.classes)

    @property
    def noun(self) -> str:
        return "row" if self.groups is None else "group"

    def to_rows(self, values: Array) -> Array:
        return values if self.groups is None else values.take(self.groups.codes)

    @cached_property
    def stratum(self) -> Array:
        """Each unit's stratum. A group counts for the rarest class that it holds."""
        if self.strata is None:
            return np.zeros(self.count, np.int8)
        if self.groups is None:
            return self.strata.codes.astype(part_type(len(self.strata.classes)))
        by_rarity = np.argsort(self.strata.counts(), kind="stable")
        rarest = np.full(self.count, len(by_rarity) - 1)
        np.minimum.at(rarest, self.groups.codes, np.argsort(by_rarity)[self.strata.codes])
        stratum = by_rarity[rarest]
        # A group alone in its stratum would never be held out, for no gain if other groups hold its class.
        sizes = np.bincount(stratum)
        for code in np.flatnonzero(sizes == 1) if sizes.max() > 1 else ():
            if np.ptp(self.groups.codes[self.strata.codes == code]):
                stratum[stratum == code] = sizes.argmax()
        return stratum

    @cached_property
    def members(self) -> list[Indices]:
        """The units of each stratum that has any."""
        if self.strata is None:
            return [np.arange(self.count)]
        order = np.argsort(self.stratum, kind="stable")
        edges = [0, *((np.diff(self.stratum[order]) != 0).nonzero()[0] + 1).tolist(), self.count]
        return [order[start:stop] for start, stop in pairwise(edges)]

    def into_folds(self, folds: int, rng: Generator) -> Array:
        """Folds that are as alike in size and in classes as the units allow. None is empty."""
        if self.groups is not None:
            return self._groups_into_folds(self.groups, folds, rng)
        part = np.empty(self.count, part_type(folds))
        part[np.concatenate([rng.permutation(units) for units in self.members])] = _cycle(folds, self.count)
        return part

    def _groups_into_folds(self, groups: Labels, folds: int, rng: Generator) -> Array:
        # Largest first packs best; the noise keeps repeats from all finding the same partition.
        order = np.argsort(-groups.counts() * rng.lognormal(0, 0.3, self.count))
        large = order[: max(_PLACED_SINGLY, folds)]
        small = order[len(large) :]
        part = np.empty(self.count, np.intp)
        part[small[np.argsort(self.stratum[small], kind="stable")]] = _cycle(folds, len(small))
        part[large] = folds + np.arange(len(large))
        classes = 1 if self.strata is None else len(self.strata.classes)
        cells = part[groups.codes] * classes + (0 if self.strata is None else self.strata.codes)
        held = np.bincount(cells, minlength=(folds + len(large)) * classes).reshape(-1, classes)
        # The column of totals evens out sizes, and makes an empty fold the cheapest for any group.
        held = np.column_stack([held, held.sum(axis=1)])
        held = held / np.sqrt(held.sum(axis=0))
        filled = held[:folds]
        for group, content in zip(large.tolist(), held[folds:], strict=True):
            part[group] = fold = np.add.reduce(filled * content, 1).argmin()
            held[fold] += content
        return rng.permutation(folds).astype(part_type(folds))[part]

    def sample(self, count: int, rng: Generator, among: Array | None = None, keep: int = 1) -> Indices:
        """`count` units in proportion to the strata, out of a mask of units.

        Where it can, each stratum gives one unit or more, and keeps `keep`.
        """
        pools = self.members if among is None else [units[among[units]] for units in self.members]
        taken = _apportion(count, [len(pool) for pool in pools], keep, rng)
        drawn = [
            pool[rng.choice(len(pool), n, replace=False, shuffle=False)]
            for pool, n in zip(pools, taken, strict=True)
        ]
        return np.concatenate(drawn)

    def resample(self, rng: Generator) -> Array:
        """How often each unit is drawn, with replacement, within its stratum."""
        counts = np.empty(self.count, np.uint8)  # The chance of a count above 255 is below 1e-500.
        for units in self.members:
            counts[units] = np.bincount(rng.integers(len(units), size=len(units)), minlength=len(units))
        return counts


def _cycle(folds: int, length: int) -> Array:
    return np.arange(folds, dtype=part_type(folds))[None].repeat(length // folds + 1, axis=0).ravel()[:length]


def _apportion(count: int, pools: Sequence[int], keep: int, rng: Generator) -> Sequence[int]:
    """Whole numbers that sum to `count`, each near its pool's share; ties are broken at random."""
    if len(pools) == 1:
        return [count]
    sizes = np.array(pools)
    most = np.maximum(sizes - keep, np.minimum(sizes, 2) // 2)
    most = most if most.sum() >= count else sizes
    least = np.minimum(most, 1) if np.count_nonzero(most) <= count else np.zeros_like(most)
    ideal = count * sizes / sum(pools)
    taken = np.minimum(np.maximum(ideal.astype(np.intp), least), most)
    while missing := count - int(taken.sum()):
        step = 1 if missing > 0 else -1
        free = rng.permutation((taken < most if step > 0 else taken > least).nonzero()[0])
        taken[free[np.argsort(step * (taken - ideal)[free], kind="stable")[: abs(missing)]]] += step
    return taken.tolist()
