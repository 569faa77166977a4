"""Bayesian tests with a region of practical equivalence (Benavoli, Corani, Demšar and Zaffalon, 2017)."""

import math
from dataclasses import dataclass
from numbers import Real

from scipy import special

from foldwise.core.arrays import Column
from foldwise.core.errors import InputError, quoted
from foldwise.stats.differences import paired
from foldwise.stats.result import TestResult
from foldwise.stats.tails import IDENTICAL, Question
from foldwise.stats.ttests import check_test_share, t_of


@dataclass(frozen=True, slots=True)
class Posterior(TestResult):
    """The chances that a − b is above `rope`, within ±`rope`, and below −`rope`.

    `p` is twice the chance that the leader's lead does not pass the rope, so it reads as other tests' do.
    """

    rope: float = 0.0
    greater: float = math.nan
    equivalent: float = math.nan
    less: float = math.nan


def check_rope(rope: float) -> float:
    if not isinstance(rope, Real) or not 0 <= rope < math.inf:
        raise InputError(
            f"rope is the largest difference that does not matter, 0 or more; got {quoted(rope)}."
        )
    return float(rope)


def posterior(base: TestResult, method: str, rope: float, chances: tuple[float, float, float]) -> Posterior:
    """`base` with the chances of greater, equivalent and less."""
    greater, equivalent, less = map(float, chances)
    p = 2 * min(min(greater, less) + equivalent, 0.5)
    return Posterior(
        *(method, p, base.effect, base.low, base.high, base.statistic, base.df),
        confidence=base.confidence,
        note=base.note,
        rope=rope,
        greater=greater,
        equivalent=equivalent,
        less=less,
    )


def bayesian_t(
    a: Column, b: Column | None = None, *, test_share: float, rope: float = 0.0, confidence: float = 0.95
) -> Posterior:
    """The correlated t test, over splits of one data set. The interval is a credible one."""
    rope = check_rope(rope)
    base = t_of(
        "bayesian_t", paired(a, b, least=2), Question(confidence=confidence), check_test_share(test_share)
    )
    if math.isnan(base.statistic):
        return posterior(base, base.method, rope, (0, 1, 0) if base.note == IDENTICAL else (math.nan,) * 3)
    error = (base.high - base.low) / (2 * base.critical)
    size = abs(base.effect)
    ahead, not_ahead, behind = special.stdtr(
        base.df, [x / error for x in (size - rope, rope - size, -rope - size)]
    )
    chances = (ahead, not_ahead - behind, behind)
    return posterior(base, base.method, rope, chances if base.effect >= 0 else chances[::-1])
