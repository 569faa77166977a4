"""Bayesian tests with a region of practical equivalence (Benavoli, Corani, Demšar and Zaffalon, 2017)."""

import math
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
from scipy import special

from foldwise.core.arrays import Column
from foldwise.core.errors import InputError, quoted
from foldwise.core.inputs import check_resamples
from foldwise.core.limits import check_limit
from foldwise.core.seeds import generator
from foldwise.core.threads import blocks
from foldwise.stats.differences import paired
from foldwise.stats.result import TestResult
from foldwise.stats.tails import IDENTICAL, Question
from foldwise.stats.ttests import check_test_share, t_of
from foldwise.stats.wilcoxon import wilcoxon

# The prior is half a data set on which the two models are equal.
_PRIOR = 0.5
_DATASETS = 5_000
_WEIGHTS_AT_ONCE = 1 << 17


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


def _posterior(base: TestResult, method: str, rope: float, chances: tuple[float, float, float]) -> Posterior:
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
        return _posterior(base, base.method, rope, (0, 1, 0) if base.note == IDENTICAL else (math.nan,) * 3)
    error = (base.high - base.low) / (2 * base.critical)
    size = abs(base.effect)
    ahead, not_ahead, behind = special.stdtr(
        base.df, [x / error for x in (size - rope, rope - size, -rope - size)]
    )
    chances = (ahead, not_ahead - behind, behind)
    return _posterior(base, base.method, rope, chances if base.effect >= 0 else chances[::-1])


def bayesian_signed_rank(
    a: Column,
    b: Column | None = None,
    *,
    rope: float = 0.0,
    resamples: int = 50_000,
    seed: int = 0,
    confidence: float = 0.95,
) -> Posterior:
    """The Dirichlet-process signed-rank test, over data sets. The effect and interval are `wilcoxon`'s.

    Each chance is the share of posterior draws in which that outcome is the likeliest of the three.
    """
    rope, gaps, rng = check_rope(rope), paired(a, b), generator(seed, "signed-rank")
    check_limit(len(gaps), _DATASETS, "data sets for the Bayesian signed-rank test")
    check_resamples(resamples)
    base = replace(wilcoxon(a, b, method="normal", confidence=confidence), statistic=math.nan)
    if not gaps.values.any():
        return _posterior(base, "bayesian_signed_rank", rope, (0, 1, 0))
    values, noise = np.append(gaps.values, 0.0), np.append(gaps.noise, 0.0)
    sums, slack = values[:, None] + values, noise[:, None] + noise
    # A pair of differences on the rope's edge counts half on each side.
    sides = [
        ((gap > slack) * 0.5 + (gap >= -slack) * 0.5).astype(np.float32)
        for gap in (sums - 2 * rope, -sums - 2 * rope)
    ]
    counts = np.zeros(3)
    for part in blocks(resamples, max(_WEIGHTS_AT_ONCE // len(values), 256)):
        # Dirichlet weights, not normalised, since only the order of the three masses matters.
        weights = rng.random((len(values), part.stop - part.start), np.float32)
        weights = -np.log(1 - weights)
        weights[-1] = rng.standard_gamma(_PRIOR, weights.shape[1])
        greater, less = (np.einsum("ij,ij->j", side @ weights, weights) for side in sides)
        within = weights.sum(axis=0) ** 2 - greater - less
        counts += np.bincount(np.argmax([greater, within, less], axis=0), minlength=3)
    result = _posterior(base, "bayesian_signed_rank", rope, tuple(counts / resamples))
    return replace(result, p=max(result.p, 2 / (resamples + 1)))
