"""Wilcoxon's signed-rank test, exact with ties, and the Hodges-Lehmann estimate that goes with it."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import special

from foldwise.core.arrays import Array, Column, Floats
from foldwise.core.errors import check_choice
from foldwise.core.jit import kernel
from foldwise.core.limits import check_limit
from foldwise.stats.differences import Differences, paired
from foldwise.stats.midranks import midranks
from foldwise.stats.result import Alternative, TestResult
from foldwise.stats.tails import IDENTICAL, SMALLEST_P, Question
from foldwise.stats.walsh import walsh_averages

EXACT_BY_DEFAULT = 100
_EXACT_LIMIT = 1_000


@dataclass(frozen=True, slots=True)
class SignedRanks(TestResult):
    """The statistic is `w_plus`, the sum of the ranks where a is above b; `w_minus` sums the others."""

    w_plus: float = math.nan
    w_minus: float = math.nan


def wilcoxon(
    a: Column,
    b: Column | None = None,
    *,
    method: str = "auto",
    zeros: str = "drop",
    continuity: bool = False,
    interval: bool = True,
    alternative: Alternative = "two-sided",
    confidence: float = 0.95,
) -> SignedRanks:
    """Wilcoxon's signed-rank test of whether a − b is centred on zero.

    The pairs must be independent, as data sets are and folds are not.

    Args:
        a: The first model's scores, or the differences if `b` is left out.
        b: The second model's scores, paired with `a`.
        method: "exact", "normal", or "auto", which is exact up to 100 non-zero differences.
        zeros: "drop" leaves zeros out; "pratt" ranks them first; "split" shares their ranks (Demšar, 2006).
        continuity: Correct the normal approximation for continuity, as R does.
        interval: False skips the effect and its interval, which saves time.
        alternative: "two-sided", "greater" (a is above b) or "less".
        confidence: The level of the interval; the test rejects when p is below 1 − confidence.

    Returns:
        The statistic sums the ranks of the positive differences. The effect is Hodges and Lehmann's.

    >>> result = fw.stats.wilcoxon([3, 1, 4, -2, 5, 9, 7, 6])
    >>> result.statistic, round(result.p, 4)
    (34.0, 0.0234)
    """
    gaps = paired(a, b)
    one_row = Differences(gaps.a[None], gaps.b[None])
    question = Question(alternative, confidence)
    return signed_rank_tests(one_row, question, method, zeros, continuity, interval)[0]


def signed_rank_tests(
    gaps: Differences,
    question: Question,
    method: str = "auto",
    zeros: str = "drop",
    continuity: bool = False,
    interval: bool = True,
) -> list[SignedRanks]:
    """One test for each row of a table of differences."""
    check_choice("method", method, ("auto", "exact", "normal"))
    check_choice("rule for zeros", zeros, ("drop", "pratt", "split"))
    size = gaps.values.shape[1]
    differs = gaps.values != 0
    counts = differs.sum(axis=1)
    ranks = midranks(np.abs(gaps.values), gaps.noise * differs)
    if zeros == "drop":
        ranks -= size - counts[:, None]
    ranks *= differs
    positive = (ranks * (gaps.values > 0)).sum(axis=1)
    total = ranks.sum(axis=1)
    shared = (size * (size + 1) / 2 - total) / 2 if zeros == "split" else 0.0
    squares = size * (size + 1) * (2 * size + 1) / 6 if zeros == "split" else (ranks * ranks).sum(axis=1)
    deviation = np.sqrt(np.maximum(squares, 1)) / 2
    slack = continuity / 2
    at_least = special.ndtr((total / 2 - positive + slack) / deviation)
    at_most = special.ndtr((positive - total / 2 + slack) / deviation)
    reach = question.quantile() * deviation + slack + np.zeros_like(total)
    exact = counts <= {"auto": EXACT_BY_DEFAULT, "exact": size, "normal": 0}[method]
    for row in exact.nonzero()[0].tolist():
        check_limit(counts[row], _EXACT_LIMIT, "differences for an exact test", 'Use method="normal".')
        at_least[row], at_most[row], reach[row] = _exact(
            ranks[row][differs[row]], positive[row], question.tail
        )
    critical = total / 2 + shared + (-reach if question.alternative == "less" else reach)
    effects = _hodges_lehmann(gaps.values, question) if interval else np.full((len(ranks), 3), np.nan)
    columns = (
        exact,
        counts,
        at_least,
        at_most,
        positive + shared,
        total - positive + shared,
        critical,
        *effects.T,
    )
    return [
        SignedRanks(
            "wilcoxon" if is_exact else "wilcoxon_normal",
            max(question.p(upper, lower), SMALLEST_P),
            effect,
            **question.interval(low, high),
            statistic=w_plus,
            critical=limit,
            alternative=question.alternative,
            confidence=question.confidence,
            note=None if count else IDENTICAL,
            w_plus=w_plus,
            w_minus=w_minus,
        )
        for is_exact, count, upper, lower, w_plus, w_minus, limit, low, effect, high in zip(
            *(column.tolist() for column in columns), strict=True
        )
    ]


@kernel(interpretable=True)
def _lower_half(steps: Array) -> Floats:
    """P(sum ≤ s) for each s up to half the total, when each step is taken with chance ½."""
    length = steps.sum() // 2 + 1
    ways = np.zeros(length)
    spare = np.zeros(length)
    reach = 1
    ways[0] = 0.5 ** len(steps)
    for step in steps:
        if step < length:
            reach = min(reach + step, length)
            for total in range(step):
                spare[total] = ways[total]
            np.add(ways[step:reach], ways[: reach - step], spare[step:reach])
            ways, spare = spare, ways
    return np.cumsum(ways)


@lru_cache(maxsize=32)
def _lower_half_of(steps: bytes) -> Floats:
    """Pairs of models without ties share it."""
    return _lower_half(np.frombuffer(steps, np.int64))


def _exact(ranks: Floats, positive: float, tail: float) -> tuple[float, float, float]:
    """Both tails given these ranks, and the least distance from the centre that rejects."""
    doubled = (2 * ranks).astype(np.int64)
    doubled.sort()
    scale = 2 if np.count_nonzero(doubled & 1) else 1
    cumulative = _lower_half_of((doubled if scale == 2 else doubled >> 1).tobytes())
    total = int(doubled.sum()) * scale // 2
    seen = int(positive * scale)
    nearer = min(seen, total - seen)
    small = cumulative[nearer]
    large = 1 - cumulative[nearer - 1] if nearer else 1.0
    rejecting = int(cumulative.searchsorted(tail))
    reach = (total / 2 - rejecting + 1) / scale if rejecting else math.nan
    return (large, small, reach) if seen == nearer else (small, large, reach)


def _hodges_lehmann(values: Floats, question: Question) -> Floats:
    """Low end, estimate and high end for each row. Too few values give an unbounded interval."""
    size = values.shape[1]
    count = size * (size + 1) // 2
    if size <= EXACT_BY_DEFAULT:
        outside = int(
            _lower_half_of(np.arange(1, size + 1, dtype=np.int64).tobytes()).searchsorted(question.tail)
        )
    else:
        outside = max(math.ceil(count / 2 - question.quantile() * math.sqrt(count * (2 * size + 1) / 12)), 0)
    edge = min(max(outside - 1, 0), (count - 1) // 2)
    low, left, right, high = walsh_averages(values, [edge, (count - 1) // 2, count // 2, count - 1 - edge]).T
    unbounded = 0.0 if outside else math.inf
    return np.column_stack([low - unbounded, left / 2 + right / 2, high + unbounded])
