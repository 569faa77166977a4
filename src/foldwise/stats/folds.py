"""The default test for learners on one data set, and the design on which it was validated.

Nadeau and Bengio's correction fits a stable learner. An unstable one can double the variance: row i helps
to predict row j just as j helps to predict i. The same instability makes the mean score change from one
repeat to the next, so the spread between repeats measures how much to add. See docs/error-rates.md.
"""

import math
from dataclasses import dataclass

import numpy as np

from foldwise.core.arrays import Column
from foldwise.core.errors import InputError
from foldwise.core.estimate import Estimate
from foldwise.core.inputs import as_numbers, check_count
from foldwise.stats.differences import Differences, paired
from foldwise.stats.result import Alternative, TestResult
from foldwise.stats.tails import Question
from foldwise.stats.ttests import check_test_share, t_of

METHOD = "fold_t"
# Pairwise terms alone ask for about half of the between-repeats mean square; simulation asks for more.
_INSTABILITY_WEIGHT = 0.6
# Further repeats steady the estimate, but they bring no new rows, so they earn no narrower interval.
_USEFUL_REPEATS = 10


@dataclass(frozen=True, slots=True)
class FoldDesign:
    folds: int
    repeats: int


def default_design(rows: int) -> FoldDesign:
    """The repeated k-fold design that `select` uses for this many rows. The test needs three repeats."""
    repeats = 10 if rows <= 250 else 6 if rows <= 500 else 4 if rows <= 2_000 else 3
    return FoldDesign(min(5, max(rows, 2)), repeats)


def fold_test(
    a: Column,
    b: Column | None = None,
    *,
    test_share: float,
    folds: int,
    units: int | None = None,
    rarest: int | None = None,
    alternative: Alternative = "two-sided",
    confidence: float = 0.95,
) -> TestResult:
    """Is learner a's mean score over the splits different from b's?

    The scores are in repeat-major order, `folds` to a repeat, and each repeat splits the rows afresh.
    `test_share` is n_test / n_train. `units` counts the groups, or the rows, and `rarest` the rows of the
    rarest class; both bound the degrees of freedom.
    """
    question, gaps, share = (
        Question(alternative, confidence),
        paired(a, b, least=2),
        check_test_share(test_share),
    )
    repeats, left_over = divmod(len(gaps), check_count(folds, "folds"))
    if left_over:
        raise InputError(f"{len(gaps):,} scores do not make whole repeats of {folds:,} folds.")
    most_df = math.inf if units is None else check_count(units, "units", least=2) - 1
    table = gaps.values.reshape(repeats, folds)
    if not gaps.deviation:
        return question.without_spread(METHOD, gaps.mean)
    if folds > 1 and repeats > 1 and (most_df < folds or not np.ptp(np.sort(table), axis=0).any()):
        # Every repeat made the same folds, so together they are worth one.
        gaps, repeats = Differences(np.sort(table).mean(axis=0), np.zeros(folds)), 1
    if rarest is not None:
        # The floor keeps a stray class of a row or two from silencing the test.
        most_df = min(most_df, max(check_count(rarest, "rarest"), 10) - 1)
    is_k_fold = 0.5 < share * (folds - 1) < 2
    if repeats < 3 or folds < 3 or not is_k_fold:
        # Nothing measures the instability, so the worst is assumed.
        return t_of(METHOD, gaps, question, 2 * share, min(len(gaps) - 1, most_df))
    table = table / gaps.deviation
    within, between = table.var(axis=1, ddof=1).mean(), folds * table.mean(axis=1).var(ddof=1)
    repeats = min(repeats, _USEFUL_REPEATS)
    error = gaps.deviation * math.sqrt(within / folds + (_INSTABILITY_WEIGHT + 1 / repeats) * between)
    # Satterthwaite's df for two equal parts. Estimating their shares as well made the far tail too light.
    df = 4 * repeats * (folds - 1) * (repeats - 1) / (repeats * folds - 1)
    return question.studentised(METHOD, gaps.mean, error, min(df, most_df))


def fold_interval(
    scores: Column,
    *,
    test_share: float,
    folds: int,
    units: int | None = None,
    rarest: int | None = None,
    bounds: tuple[float, float] = (-math.inf, math.inf),
    confidence: float = 0.95,
) -> Estimate:
    """One learner's mean score over the splits, with the interval that `fold_test` implies."""
    values = as_numbers(scores, "the scores")
    mean = float(values.mean())
    if len(values) < 2:
        return Estimate(mean, method=METHOD, note="one split gives no interval")
    test = fold_test(
        values, test_share=test_share, folds=folds, units=units, rarest=rarest, confidence=confidence
    )
    if math.isnan(test.statistic):
        return Estimate(mean, method=METHOD, note="every split gave the same score, so there is no interval")
    return Estimate(mean, max(test.low, bounds[0]), min(test.high, bounds[1]), METHOD)
