"""Sums of squares over independent units, which merge across the parts of a data set."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from foldwise.core.arrays import Array, Floats
from foldwise.stats.tails import Question, crossing

# With fewer units than this, in effect, their unequal sizes and the noise in a variance both matter.
SMALL_SAMPLE = 30
# No more units than this say nothing about the shape of their distribution.
FEW_UNITS = 10


class Spread(NamedTuple):
    """An estimate's variance, and the degrees of freedom of that."""

    variance: float
    df: float


def combined_spread(parts: Sequence[Spread], confidence: float) -> Spread:
    """The sum, on the degrees of freedom at which Student's t gives Banerjee's (1961) interval.

    Satterthwaite's are too many when a variance from two or three runs comes out small by chance.
    """
    question = Question(confidence=confidence)
    variance = sum(part.variance for part in parts)
    least = min(part.df for part in parts)
    most = max(part.df for part in parts)
    if not variance > 0 or least <= 0:
        return Spread(variance, least)
    critical = (sum(part.variance * question.quantile(part.df) ** 2 for part in parts) / variance) ** 0.5
    inverse = crossing(lambda inverse: question.quantile(1 / inverse) - critical, 1 / most, 1 / least)
    return Spread(variance, 1 / inverse)


@dataclass(frozen=True)
class Moments:
    """Of several columns with an entry per unit. `gaps[a, b]` is the sum of squares of a − b."""

    nonzero: Array
    sums: Floats
    squares: Floats
    least: Floats
    most: Floats
    gaps: Floats

    @classmethod
    def of(cls, columns: Floats, repeats: Floats | None = None) -> "Moments":
        """From an array of columns by units; each unit may stand for several identical ones."""
        return Moments._with_range(columns, repeats, columns.min(1, initial=0), columns.max(1, initial=0))

    @staticmethod
    def _with_range(columns: Floats, repeats: Floats | None, least: Floats, most: Floats) -> "Moments":
        repeated = columns if repeats is None else columns * repeats
        products = _products(repeated, columns)
        squares = products.diagonal()
        gaps = squares[:, None] + squares - 2 * products
        for a, b in _nearly_equal(squares, gaps):
            gap = columns[a] - columns[b]
            gaps[a, b] = gaps[b, a] = gap @ (gap if repeats is None else gap * repeats)
        present = columns != 0
        nonzero = np.array(list(map(np.count_nonzero, present))) if repeats is None else present @ repeats
        return Moments(nonzero, repeated.sum(1), squares, least, most, gaps)

    def __add__(self, other: Self) -> "Moments":
        return Moments(
            self.nonzero + other.nonzero,
            self.sums + other.sums,
            self.squares + other.squares,
            np.minimum(self.least, other.least),
            np.maximum(self.most, other.most),
            self.gaps + other.gaps,
        )

    def square(self, a: int, b: int | None = None) -> float:
        """The sum of squares of column a, or of a − b."""
        return float(self.squares[a] if b is None else self.gaps[a, b])

    def kish(self) -> Floats:
        """For columns of weights: how many equal units would be as informative (Kish, 1965)."""
        return np.round(self.sums**2 / np.where(self.squares > 0, self.squares, 1.0), 9)


def _products(left: Floats, right: Floats) -> Floats:
    """left @ right.T, which for a few long rows BLAS does twice as fast one row at a time."""
    return np.array([right @ row for row in left]) if len(left) <= 3 else left @ right.T


def _nearly_equal(squares: Floats, gaps: Floats) -> list[tuple[int, int]]:
    """The pairs of columns whose differences are lost when their products cancel."""
    firsts, seconds = np.nonzero(gaps < 1e-5 * (squares[:, None] + squares))
    return [(a, b) for a, b in zip(firsts.tolist(), seconds.tolist(), strict=True) if a < b]


@dataclass(frozen=True)
class SkewedMoments(Moments):
    """`cubes[a, b]` is the sum of cubes of a − b. `extremes[0 or 1, a]` is the unit where a is least or most."""

    cubes: Floats
    extremes: Floats

    @classmethod
    def of(cls, columns: Floats, repeats: Floats | None = None) -> "SkewedMoments":
        extremes = columns.T[[columns.argmin(1), columns.argmax(1)], :]
        least, most = extremes.diagonal(axis1=1, axis2=2)
        moments = cls._with_range(columns, repeats, np.minimum(least, 0), np.maximum(most, 0))
        counts = 1.0 if repeats is None else repeats
        with np.errstate(all="ignore"):
            products = _products(np.square(columns), columns if repeats is None else columns * repeats)
            cubes = products.diagonal()[:, None] - products.diagonal() - 3 * (products - products.T)
            for a, b in _nearly_equal(moments.squares, moments.gaps):
                gap = columns[a] - columns[b]
                cubes[a, b] = np.square(gap) @ (gap * counts)
                cubes[b, a] = -cubes[a, b]
        return cls(**vars(moments), cubes=cubes, extremes=extremes)

    def __add__(self, other: Self) -> "SkewedMoments":
        ours, theirs = (each.extremes.diagonal(axis1=1, axis2=2) * [[-1], [1]] for each in (self, other))
        extremes = np.where((theirs > ours)[:, :, None], other.extremes, self.extremes)
        return SkewedMoments(
            **vars(super().__add__(other)), cubes=self.cubes + other.cubes, extremes=extremes
        )

    def skew_size(self, a: int, b: int, units: int) -> float:
        """The third central moment of a − b over the second."""
        mean = (self.sums[a] - self.sums[b]) / units
        second = self.gaps[a, b] - units * mean**2
        third = self.cubes[a, b] - 3 * mean * self.gaps[a, b] + 2 * units * mean**3
        return float(third / second) if second > 1e-9 * self.gaps[a, b] else 0.0

    def extreme_gaps(self, a: int, b: int) -> Floats:
        """a − b at the units where a and b are least (the first row) and most (the second)."""
        units = self.extremes[:, [a, b]]
        return units[..., a] - units[..., b]


def jackknife_factors(shares: Floats, units: Array | int) -> Floats:
    """What makes the squares of units' influence sum to the jackknife's variance (MacKinnon and White, 1985).

    A large group pulls the estimate towards itself, which hides its share of its own deviation.
    """
    return np.sqrt(1 - 1 / np.maximum(units, 1)) / np.maximum(1 - shares, 1e-9)


def satterthwaite_units(units: Floats) -> float:
    """How many units a variance rests on, if it adds an equally spread mean from each class of these sizes."""
    inverse = 1 / units
    return float(inverse.sum() ** 2 / (inverse**3).sum())


def by_group(columns: Floats, groups: Array, count: int) -> Floats:
    """Columns by rows, summed to columns by groups."""
    return np.array([np.bincount(groups, column, count) for column in columns])
