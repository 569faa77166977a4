"""Tests on five repeats of two-fold cross-validation."""

import math
from dataclasses import replace

import numpy as np

from foldwise.core.arrays import Column
from foldwise.core.errors import InputError, check_choice
from foldwise.core.inputs import check_aligned
from foldwise.stats.differences import Differences, as_scores
from foldwise.stats.result import Alternative, TestResult
from foldwise.stats.tails import Question


def five_by_two_t(
    a: Column,
    b: Column | None = None,
    *,
    numerator: str = "dietterich",
    alternative: Alternative = "two-sided",
    confidence: float = 0.95,
) -> TestResult:
    """Dietterich's (1998) t test of two learners on 5×2 cross-validation.

    Args:
        a: The first learner's scores, 5 by 2 or ten in the order of the repeats; or the differences.
        b: The second learner's scores, in the same shape.
        numerator: "dietterich" takes the first difference as the effect; "zhou" the mean of the first two.
        alternative: "two-sided", "greater" (a is above b) or "less".
        confidence: The level of the interval; the test rejects when p is below 1 − confidence.

    >>> differences = [[0.03, 0.02], [0.04, 0.02], [0.01, 0.03], [0.02, 0.02], [0.03, 0.04]]
    >>> round(fw.stats.five_by_two_t(differences).statistic, 3)
    3.0
    """
    check_choice("numerator", numerator, ("dietterich", "zhou"))
    question = Question(alternative, confidence)
    gaps = _ten_differences(a, b)
    method = "5x2cv_t" if numerator == "dietterich" else "5x2cv_t_zhou"
    if not (error := _within_repeats(gaps)):
        return question.without_spread(method, gaps.mean, df=5)
    return question.studentised(method, gaps.values[: 1 if numerator == "dietterich" else 2].mean(), error, 5)


def five_by_two_f(a: Column, b: Column | None = None, *, confidence: float = 0.95) -> TestResult:
    """Alpaydin's (1999) F test of two learners on 5×2 cross-validation. The effect is the mean difference.

    Args:
        a, b: As for `five_by_two_t`.
        confidence: The level of the critical value.

    >>> differences = [[0.03, 0.02], [0.04, 0.02], [0.01, 0.03], [0.02, 0.02], [0.03, 0.04]]
    >>> round(fw.stats.five_by_two_f(differences).statistic, 3)
    7.6
    """
    question = Question(confidence=confidence)
    gaps = _ten_differences(a, b)
    if not (error := _within_repeats(gaps)):
        return replace(question.without_spread("5x2cv_f", gaps.mean), df=(10, 5))
    return question.f("5x2cv_f", float(np.mean((gaps.values / error) ** 2)), (10, 5), effect=gaps.mean)


def _ten_differences(a: Column, b: Column | None) -> Differences:
    tables = [as_scores(s, role, dimensions=(1, 2)) for role, s in (("a", a), ("b", b)) if s is not None]
    for table in tables:
        if table.shape not in ((5, 2), (10,)):
            raise InputError(
                f"A 5×2cv test needs five repeats of two folds; got scores of shape {table.shape}."
            )
    check_aligned({"a": a, "b": b})
    return Differences(tables[0].ravel(), np.zeros(10) if b is None else tables[1].ravel())


def _within_repeats(gaps: Differences) -> float:
    """√(⅕ Σ sᵢ²), where a repeat's sᵢ² is half the squared gap between its two differences."""
    apart = np.abs(gaps.values[::2] - gaps.values[1::2])
    return math.hypot(*apart[apart > gaps.noise[::2] + gaps.noise[1::2]]) / math.sqrt(10)
