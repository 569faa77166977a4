"""Paired scores as differences, with rounding noise told from real spread."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foldwise.core.arrays import Column, Floats
from foldwise.core.errors import InputError, counted
from foldwise.core.inputs import as_numbers, check_aligned, frozen
from foldwise.core.jit import helper, kernel
from foldwise.core.ties import TOLERANCE

_TABLE_CELLS = 10_000


@helper
def _gap_and_noise(a: float, b: float) -> tuple[float, float]:
    noise = TOLERANCE * max(abs(a), abs(b))
    return (a - b, noise) if abs(a - b) > noise else (0.0, 0.0)


@kernel(interpretable=True, reorder=True)
def _summarise(a: Floats, b: Floats) -> tuple[float, float]:
    """A `b` of one value stands for as many of it."""
    first, first_noise = _gap_and_noise(a[0], b[0])
    total, size, all_noise, unlike = 0.0, 0.0, 0.0, 0
    for row in range(len(a)):
        gap, noise = _gap_and_noise(a[row], b[row] if len(b) > 1 else b[0])
        total = total + gap
        size = size + abs(gap)
        all_noise = all_noise + noise
        unlike += abs(gap - first) > noise + first_noise
    mean = total / len(a) if abs(total) > all_noise else 0.0
    if not unlike:
        return mean, 0.0
    squares = 0.0
    scale = 1 / max(size, 1e-300)  # So that no square overflows or vanishes.
    for row in range(len(a)):
        gap, _ = _gap_and_noise(a[row], b[row] if len(b) > 1 else b[0])
        squares += ((gap - mean) * scale) ** 2
    return mean, (squares / (len(a) - 1)) ** 0.5 / scale


@dataclass(frozen=True)
class Differences:
    """a − b. `values[i]` is uncertain by `noise[i]`, which follows the size of the two scores that gave it."""

    a: Floats
    b: Floats

    def __len__(self) -> int:
        return len(self.a)

    @cached_property
    def values(self) -> Floats:
        gaps = self.a - self.b
        gaps[np.abs(gaps) <= self.noise] = 0.0
        return gaps

    @cached_property
    def noise(self) -> Floats:
        noise = np.abs(self.a)
        np.maximum(noise, np.abs(self.b), out=noise)
        return np.multiply(noise, TOLERANCE, out=noise)

    @cached_property
    def _summary(self) -> tuple[float, float]:
        return _summarise(frozen(self.a), frozen(self.b))

    @property
    def mean(self) -> float:
        return float(self._summary[0])

    @property
    def deviation(self) -> float:
        """The sample standard deviation; exactly 0 if the only spread is noise."""
        return float(self._summary[1])


def as_scores(
    values: Column, role: str, *, dimensions: tuple[int, ...] = (1,), missing_ok: bool = False
) -> Floats:
    """64-bit numbers. A table of 32-bit ones is read as it prints, or its equal differences would not tie."""
    scores = as_numbers(values, role, dimensions=dimensions, missing_ok=missing_ok, keep_float32=True)
    if scores.itemsize == 4 and scores.size <= _TABLE_CELLS:
        return scores.astype(str).astype(np.float64)
    return scores.astype(np.float64, copy=False)


def paired(a: Column, b: Column | None, least: int = 1, role: str = "a") -> Differences:
    """a − b from users' columns. Without b, a holds the differences."""
    check_aligned({role: a, "b": b})
    first = as_scores(a, role)
    if len(first) < least:
        raise InputError(f"This test needs at least {least} scores; got {counted(len(first), 'score')}.")
    return Differences(first, np.zeros(1) if b is None else as_scores(b, "b"))
