"""Nadeau and Bengio's (2003) conservative Z, whose variance comes from disjoint halves of the data."""

import math

import numpy as np

from foldwise.core.arrays import Column
from foldwise.core.errors import InputError
from foldwise.core.inputs import as_numbers
from foldwise.core.ties import difference
from foldwise.stats.differences import paired
from foldwise.stats.result import Alternative, TestResult
from foldwise.stats.tails import Question


def conservative_z(
    a: Column,
    b: Column | None = None,
    *,
    halves_a: Column,
    halves_b: Column | None = None,
    alternative: Alternative = "two-sided",
    confidence: float = 0.95,
) -> TestResult:
    """Nadeau and Bengio's conservative Z test of two learners on one data set.

    The variance comes from cutting the rows in two several times and scoring each half on its own.
    `fw.splits.HalfSplits` makes those splits, and its `arrange` sorts their scores.

    Args:
        a: The first model's scores, or the differences if `b` is left out.
        b: The second model's scores, paired with `a`.
        halves_a, halves_b: The mean score in each half, with a row for each cut and two columns.
        alternative: "two-sided", "greater" (a is above b) or "less".
        confidence: The level of the interval; the test rejects when p is below 1 − confidence.

    >>> halves = [[0.02, 0.04], [0.05, 0.02], [0.03, 0.02]]
    >>> round(fw.stats.conservative_z([0.03, 0.04, 0.02], halves_a=halves).p, 3)
    0.05
    """
    question = Question(alternative, confidence)
    gaps = paired(a, b)
    if (b is None) != (halves_b is None):
        raise InputError("Give halves_b together with b, or neither if a and halves_a hold differences.")
    first = as_numbers(halves_a, "halves_a", dimensions=(1, 2))
    second = np.zeros_like(first) if halves_b is None else as_numbers(halves_b, "halves_b", dimensions=(1, 2))
    if first.shape[1:] != (2,) or second.shape != first.shape:
        raise InputError(
            "The conservative Z needs one row for each cut of the data and one column for each half; "
            f"got shapes {first.shape} and {second.shape}."
        )
    halves = difference(first, second)
    apart = difference(halves[:, 0], halves[:, 1])
    if not apart.any():
        return question.without_spread("conservative_z", gaps.mean)
    return question.studentised("conservative_z", gaps.mean, math.hypot(*apart) / math.sqrt(2 * len(apart)))
