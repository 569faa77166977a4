"""The default test for learners on one data set, and the design on which it was validated."""

import math
from dataclasses import dataclass

from foldwise.core.arrays import Column
from foldwise.core.errors import InputError
from foldwise.core.estimate import Estimate
from foldwise.core.inputs import as_numbers, check_count
from foldwise.stats.differences import paired
from foldwise.stats.result import Alternative, TestResult
from foldwise.stats.tails import Question
from foldwise.stats.ttests import check_test_share, t_of

METHOD = "fold_t"


@dataclass(frozen=True, slots=True)
class FoldDesign:
    folds: int
    repeats: int


def default_design(rows: int) -> FoldDesign:
    """The repeated k-fold design that `select` uses for this many rows."""
    return FoldDesign(min(10, max(rows, 2)), 3 if rows <= 500 else 2 if rows <= 2_000 else 1)


def fold_test(
    a: Column,
    b: Column | None = None,
    *,
    test_share: float,
    folds: int,
    alternative: Alternative = "two-sided",
    confidence: float = 0.95,
) -> TestResult:
    """Is learner a's mean score over the splits different from b's?

    The scores are in repeat-major order, `folds` to a repeat; `test_share` is n_test / n_train.
    """
    gaps = paired(a, b, least=2)
    if len(gaps) % check_count(folds, "folds"):
        raise InputError(f"{len(gaps):,} scores do not make whole repeats of {folds:,} folds.")
    overlap = check_test_share(test_share)
    # Splitting again brings no new rows, so one pass over the data bounds the degrees of freedom.
    df = folds - 1 if folds > 1 else min(len(gaps) - 1, max(round(1 / overlap), 1))
    return t_of(METHOD, gaps, Question(alternative, confidence), overlap, df)


def fold_interval(
    scores: Column,
    *,
    test_share: float,
    folds: int,
    bounds: tuple[float, float] = (-math.inf, math.inf),
    confidence: float = 0.95,
) -> Estimate:
    """One learner's mean score over the splits, with the interval that `fold_test` implies."""
    values = as_numbers(scores, "the scores")
    mean = float(values.mean())
    if len(values) < 2:
        return Estimate(mean, method=METHOD, note="one split gives no interval")
    test = fold_test(values, test_share=test_share, folds=folds, confidence=confidence)
    if math.isnan(test.statistic):
        return Estimate(mean, method=METHOD, note="every split gave the same score, so there is no interval")
    return Estimate(mean, max(test.low, bounds[0]), min(test.high, bounds[1]), METHOD)
