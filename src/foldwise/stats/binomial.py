"""The binomial test of one hold-out's errors against a target error rate."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace

from foldwise.core.errors import InputError, check_choice
from foldwise.core.inputs import check_count, check_fraction
from foldwise.stats.intervals import clopper_pearson, wilson
from foldwise.stats.result import Alternative, TestResult
from foldwise.stats.tails import Question, binomial_tails


def binomial_test(
    errors: int,
    rows: int,
    target: float,
    *,
    method: str = "exact",
    alternative: Alternative = "greater",
    confidence: float = 0.95,
) -> TestResult:
    """Test one model's error rate on a test set against a target.

    Args:
        errors: The number of rows predicted wrongly.
        rows: The number of test rows.
        target: The error rate under the null hypothesis.
        method: "exact", or "z" for the normal approximation.
        alternative: "greater" (the rate is above the target), "less" or "two-sided".
        confidence: The level of the interval; the test rejects when p is below 1 − confidence.

    Returns:
        The effect is the rate minus the target. For the exact test, `critical` is the last count of errors
        that does not reject.

    >>> result = fw.stats.binomial_test(6, 10, target=0.3)
    >>> round(result.p, 4), result.critical
    (0.0473, 5)
    """
    check_choice("method", method, ("exact", "z"))
    question = Question(alternative, confidence)
    target = check_fraction(target, "The target")
    errors = check_count(errors, "errors", least=0)
    rows = check_count(rows, "rows")
    if errors > rows:
        raise InputError(f"There cannot be {errors:,} errors in {rows:,} rows.")
    rate = (clopper_pearson if method == "exact" else wilson)(errors, rows, max(1 - 2 * question.tail, 1e-9))
    ends = question.interval(rate.low - target, rate.high - target, (-target, 1 - target))
    if method == "z":
        test = question.studentised(
            "binomial_z", rate.value - target, math.sqrt(target * (1 - target) / rows)
        )
        return replace(test, low=ends["low"], high=ends["high"])

    def p_of(count: int) -> float:
        if alternative == "two-sided":
            return _no_likelier(count, rows, target)
        return question.p(*binomial_tails(count, rows, target))

    # The counts in the order in which they grow less likely.
    start = {"greater": 0, "less": rows, "two-sided": round(rows * target)}[alternative]
    upwards = alternative == "greater" or (alternative == "two-sided" and rate.value >= target)
    counts = range(start, rows + 1) if upwards else range(start, -1, -1)
    limit = rows * target + (1 if upwards else -1) * question.quantile() * math.sqrt(
        rows * target * (1 - target)
    )
    first_rejecting = _first(counts, lambda count: p_of(count) < question.alpha, near=limit)
    critical = counts[max(first_rejecting - 1, 0)]
    return question.result(
        "binomial", p_of(errors), effect=rate.value - target, **ends, statistic=errors, critical=critical
    )


def _first(counts: range, holds: Callable[[int], bool], near: float) -> int:
    """The place from which a condition holds. It is mostly beside the normal approximation's count."""
    guess = round(abs(near - counts.start))
    low, high = guess - 2, guess + 2
    if low < 0 or high >= len(counts) or holds(counts[low]) or not holds(counts[high]):
        return bisect_left(counts, True, key=holds)
    return bisect_left(counts, True, low + 1, high, key=holds)


def _no_likelier(count: int, rows: int, chance: float) -> float:
    """The two-sided p as R defines it: the chance of all counts that are no likelier than this one."""
    if count > rows * chance:
        count, chance = rows - count, 1 - chance
    log_odds = math.log(chance / (1 - chance))

    def log_weight(k: int) -> float:
        return k * log_odds - math.lgamma(k + 1) - math.lgamma(rows - k + 1)

    level = log_weight(count) + 1e-7
    other_side = range(max(math.ceil(rows * chance), count + 1), rows + 1)
    place = _first(other_side, lambda k: log_weight(k) <= level, near=2 * rows * chance - count)
    far = binomial_tails(other_side[place], rows, chance)[0] if place < len(other_side) else 0.0
    return binomial_tails(count, rows, chance)[1] + far
