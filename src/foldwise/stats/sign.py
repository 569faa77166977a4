"""The sign test: does one model win more often than it loses?"""

import math

import numpy as np

from foldwise.core.arrays import Column
from foldwise.core.errors import check_choice
from foldwise.stats.differences import paired
from foldwise.stats.result import Alternative, TestResult
from foldwise.stats.tails import IDENTICAL, Question, binomial_tails, critical_wins, rejecting_counts


def sign_test(
    a: Column,
    b: Column | None = None,
    *,
    ties: str = "drop",
    alternative: Alternative = "two-sided",
    confidence: float = 0.95,
) -> TestResult:
    """The sign test of whether one model wins more often than it loses.

    Args:
        a: The first model's scores, or the differences if `b` is left out.
        b: The second model's scores, paired with `a`.
        ties: "drop" leaves ties out; "split" gives half to each side, as Demšar (2006) does.
        alternative: "two-sided", "greater" (a is above b) or "less".
        confidence: The level of the interval; the test rejects when p is below 1 − confidence.

    Returns:
        The statistic counts the pairs with a above b. The effect is the median of a − b.

    >>> result = fw.stats.sign_test([3, 1, 4, -1, 5, 9, 2, 6])
    >>> result.statistic, round(result.p, 4)
    (7, 0.0703)
    """
    check_choice("rule for ties", ties, ("drop", "split"))
    question = Question(alternative, confidence)
    gaps = paired(a, b).values
    above = int(np.count_nonzero(gaps > 0))
    below = int(np.count_nonzero(gaps < 0))
    shared = (len(gaps) - above - below) // 2 if ties == "split" else 0
    trials = above + below + 2 * shared
    outside = rejecting_counts(len(gaps), question.tail)
    # Only the values between the ends of the interval need to be in order.
    skipped = max(min(outside - 1, len(gaps) - outside), 0)
    gaps = np.partition(gaps, skipped)
    gaps[skipped:].partition(len(gaps) - 2 * skipped - 1)
    gaps[skipped : len(gaps) - skipped].sort()
    return question.result(
        "sign",
        question.p(*binomial_tails(above + shared, trials, 0.5)) if above or below else 1.0,
        effect=float(gaps[(len(gaps) - 1) // 2] / 2 + gaps[len(gaps) // 2] / 2),
        **question.interval(*((gaps[outside - 1], gaps[-outside]) if outside else (-math.inf, math.inf))),
        statistic=above + shared,
        critical=critical_wins(trials, question),
        note=None if above or below else IDENTICAL,
    )
