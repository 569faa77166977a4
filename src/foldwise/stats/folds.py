"""The test for learners of which only fold scores are known, and the designs on which tests were validated.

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
# By the most rows. A test of fold scores needs three repeats; one that sees the rows does with two.
_REPEATS = {250: 10, 499: 6, 1_000: 4, 5_000: 3, math.inf: 2}
_REPEATS_FOR_SCORES = {250: 10, 500: 6, 2_000: 4, math.inf: 3}


@dataclass(frozen=True, slots=True)
class FoldDesign:
    folds: int
    repeats: int


def default_design(rows: int, *, scores_only: bool = False) -> FoldDesign:
    """The repeated k-fold design that `select` uses.

    Args:
        rows: The number of rows in the data set.
        scores_only: Whether it is for a test of the fold scores alone, such as `fold_test`.

    >>> fw.stats.default_design(1_000)
    FoldDesign(folds=5, repeats=4)
    """
    up_to = _REPEATS_FOR_SCORES if scores_only else _REPEATS
    repeats = next(count for most_rows, count in up_to.items() if rows <= most_rows)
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
    """The default test of two learners on the splits of one data set. The effect is the mean of a − b.

    It allows for overlapping training sets, and for learners that are unstable.

    Args:
        a: The first learner's scores, repeat by repeat; or the differences if `b` is left out.
        b: The second learner's scores on the same splits.
        test_share: Test rows divided by training rows: 1/4 for five folds.
        folds: The splits in each repeat.
        units: The number of groups, or else of rows. It caps the degrees of freedom.
        rarest: The number of rows in the rarest class. It caps them too.
        alternative: "two-sided", "greater" (a is above b) or "less".
        confidence: The level of the interval; the test rejects when p is below 1 − confidence.

    >>> differences = [0.03, 0.01, 0.04, 0.02, 0.03, 0.02, 0.04, 0.03, 0.02]  # Three repeats.
    >>> round(fw.stats.fold_test(differences, test_share=1 / 2, folds=3).effect, 4)
    0.0267
    """
    question = Question(alternative, confidence)
    gaps = paired(a, b, least=2)
    share = check_test_share(test_share)
    repeats, left_over = divmod(len(gaps), check_count(folds, "folds"))
    if left_over:
        raise InputError(f"{len(gaps):,} scores do not make whole repeats of {folds:,} folds.")
    most_df = math.inf if units is None else check_count(units, "units", least=2) - 1
    table = gaps.values.reshape(repeats, folds)
    if not gaps.deviation:
        return question.without_spread(METHOD, gaps.mean)
    if folds > 1 and repeats > 1 and (most_df < folds or not np.ptp(np.sort(table), axis=0).any()):
        # Every repeat made the same folds, so together they are worth one.
        gaps = Differences(np.sort(table).mean(axis=0), np.zeros(folds))
        repeats = 1
    if rarest is not None:
        # The floor keeps a stray class of a row or two from silencing the test.
        most_df = min(most_df, max(check_count(rarest, "rarest"), 10) - 1)
    is_k_fold = 0.5 < share * (folds - 1) < 2
    if repeats < 3 or folds < 3 or not is_k_fold:
        # Nothing measures the instability, so the worst is assumed.
        return t_of(METHOD, gaps, question, 2 * share, min(len(gaps) - 1, most_df))
    table = table / gaps.deviation
    within = table.var(axis=1, ddof=1).mean()
    between = folds * table.mean(axis=1).var(ddof=1)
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
    """One learner's mean score over the splits, with the interval that `fold_test` implies.

    Args:
        scores: The score on each split, repeat by repeat.
        test_share, folds, units, rarest: As for `fold_test`.
        bounds: The metric's range, which the interval does not leave.
        confidence: The level of the interval.

    >>> scores = [0.83, 0.81, 0.84, 0.82, 0.83, 0.82, 0.84, 0.83, 0.82]
    >>> estimate = fw.stats.fold_interval(scores, test_share=1 / 2, folds=3)
    >>> round(estimate.low, 2), round(estimate.high, 2)
    (0.81, 0.85)
    """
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
