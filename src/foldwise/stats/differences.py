"""Paired scores as differences, with rounding noise told from real spread."""

from dataclasses import dataclass

import numpy as np

from foldwise.core.arrays import Column, Floats
from foldwise.core.errors import InputError, counted
from foldwise.core.inputs import as_numbers, check_aligned
from foldwise.core.ties import TOLERANCE, difference

_TABLE_CELLS = 10_000


@dataclass(frozen=True, slots=True)
class Differences:
    """`values[i]` is uncertain by `noise[i]`, which follows the size of the two scores that gave it."""

    values: Floats
    noise: Floats

    @classmethod
    def between(cls, a: Floats, b: Floats | float) -> "Differences":
        return cls(difference(a, b), TOLERANCE * np.maximum(np.abs(a), np.abs(b)))

    def __len__(self) -> int:
        return len(self.values)

    @property
    def mean(self) -> float:
        mean = float(self.values.mean())
        # Only the rows that differ carry noise into the mean.
        return 0.0 if abs(mean) * len(self) <= float(self.noise @ (self.values != 0)) else mean

    @property
    def constant(self) -> bool:
        if not self.values.all():
            return not self.values.any()
        return bool((self.values - self.noise).max() <= (self.values + self.noise).min())

    @property
    def deviation(self) -> float:
        """The sample standard deviation, scaled first so that no square overflows or vanishes."""
        centred = self.values - self.values.mean()
        scale = float(np.abs(centred).max()) or 1.0
        centred /= scale
        return scale * float(centred @ centred / (len(self) - 1)) ** 0.5


def as_scores(
    values: Column, role: str, *, dimensions: tuple[int, ...] = (1,), missing_ok: bool = False
) -> Floats:
    """64-bit numbers. A table of 32-bit ones is read as it prints, or its equal differences would not tie."""
    scores = as_numbers(values, role, dimensions=dimensions, missing_ok=missing_ok, keep_float32=True)
    if scores.itemsize == 4 and scores.size <= _TABLE_CELLS:
        return scores.astype(str).astype(np.float64)
    return scores.astype(np.float64, copy=False)


def paired(a: Column, b: Column | None, least: int = 1) -> Differences:
    """a − b from users' columns. Without b, a holds the differences."""
    check_aligned({"a": a, "b": b})
    first = as_scores(a, "a")
    if len(first) < least:
        raise InputError(f"This test needs at least {least} scores; got {counted(len(first), 'score')}.")
    return Differences.between(first, 0.0 if b is None else as_scores(b, "b"))
