"""Bayesian tests with a region of practical equivalence (Benavoli, Corani, Demšar and Zaffalon, 2017)."""

import math
from dataclasses import dataclass, replace

import numpy as np

from foldwise.core.arrays import Array, Column, Floats
from foldwise.core.inputs import check_number, check_resamples
from foldwise.core.limits import check_limit
from foldwise.core.seeds import generator
from foldwise.core.threads import blocks
from foldwise.stats.differences import paired
from foldwise.stats.result import TestResult
from foldwise.stats.tails import Question, t_below
from foldwise.stats.ttests import check_test_share, t_of
from foldwise.stats.wilcoxon import wilcoxon

# The prior is half a data set on which the two models are equal.
_PRIOR = 0.5
_DATASETS = 5_000
# With more non-zero differences than this, the normal limit moves no chance by more than about 0.01.
_DRAWN_EXACTLY = 200
_WEIGHTS_AT_ONCE = 1 << 17
_OF_THE_BASE = ("effect", "low", "high", "statistic", "df", "confidence", "note")


@dataclass(frozen=True, slots=True)
class Posterior(TestResult):
    """The result of a Bayesian test: a `TestResult` with the probabilities of three outcomes.

    Attributes:
        rope: The region of practical equivalence is from −rope to rope.
        greater, equivalent, less: The probabilities that a − b is above, within and below that region.
        p: Twice the probability that the leader's lead does not pass the rope, to be read like a p-value.

    >>> result = fw.stats.bayesian_t([0.03, 0.01, 0.04, 0.02, 0.03], test_share=1 / 4, rope=0.01)
    >>> round(result.greater, 2), round(result.equivalent, 2), round(result.less, 2)
    (0.95, 0.05, 0.0)
    """

    rope: float = 0.0
    greater: float = math.nan
    equivalent: float = math.nan
    less: float = math.nan


def check_rope(rope: float) -> float:
    return check_number(rope, "rope, the largest difference that does not matter,", least=0)


def _posterior(base: TestResult, method: str, rope: float, chances: tuple[float, float, float]) -> Posterior:
    """`base` with the chances of greater, equivalent and less."""
    greater, equivalent, less = map(float, chances)
    p = 2 * min(min(greater, less) + equivalent, 0.5)
    kept = {name: getattr(base, name) for name in _OF_THE_BASE}
    return Posterior(method, p, rope=rope, greater=greater, equivalent=equivalent, less=less, **kept)


def bayesian_t(
    a: Column, b: Column | None = None, *, test_share: float, rope: float = 0.0, confidence: float = 0.95
) -> Posterior:
    """The Bayesian correlated t test of two learners over the splits of one data set.

    Args:
        a: The first model's scores, or the differences if `b` is left out.
        b: The second model's scores, paired with `a`.
        test_share: Test rows divided by training rows: 1/4 for five folds.
        rope: The largest difference that does not matter.
        confidence: The level of the credible interval.

    >>> a, b = [0.83, 0.81, 0.86, 0.82, 0.85], [0.80, 0.80, 0.82, 0.80, 0.82]
    >>> round(fw.stats.bayesian_t(a, b, test_share=1 / 4, rope=0.01).greater, 2)
    0.95
    """
    rope = check_rope(rope)
    gaps = paired(a, b, least=2)
    base = t_of("bayesian_t", gaps, Question(confidence=confidence), check_test_share(test_share))
    if math.isnan(base.statistic):
        return _posterior(base, base.method, rope, (0, 1, 0) if base.effect == 0 else (math.nan,) * 3)
    error = (base.high - base.low) / (2 * base.critical)
    size = abs(base.effect)
    ahead, not_ahead, behind = (
        t_below(x / error, len(gaps) - 1) for x in (size - rope, rope - size, -rope - size)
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
    """The Bayesian (Dirichlet-process) signed-rank test of two algorithms over data sets.

    Each probability is the share of posterior draws in which that outcome is the likeliest of the three.
    The effect and its interval are those of `wilcoxon`.

    Args:
        a: The first model's scores, or the differences if `b` is left out.
        b: The second model's scores, paired with `a`.
        rope: The largest difference that does not matter.
        resamples: The number of posterior draws.
        seed: Decides the draws.
        confidence: The level of the interval.

    >>> differences = [0.03, 0.02, -0.01, 0.04, 0.05, 0.0, 0.03]
    >>> round(fw.stats.bayesian_signed_rank(differences, rope=0.01).greater, 1)
    1.0
    """
    rope = check_rope(rope)
    gaps = paired(a, b)
    rng = generator(seed, "signed-rank")
    check_limit(len(gaps), _DATASETS, "data sets for the Bayesian signed-rank test")
    check_resamples(resamples)
    base = replace(wilcoxon(a, b, method="normal", confidence=confidence), statistic=math.nan)
    differs = gaps.values != 0
    if not differs.any():
        return _posterior(base, "bayesian_signed_rank", rope, (0, 1, 0))
    # The zeros and the prior are one value, the last, with their weights summed.
    values = np.append(gaps.values[differs], 0.0)
    noise = np.append(gaps.noise[differs], 0.0)
    zeros = _PRIOR + np.count_nonzero(~differs)
    draw = _drawn_masses if differs.sum() <= _DRAWN_EXACTLY else _normal_masses
    sides = [_beyond_rope(values, noise, rope), _beyond_rope(-values, noise, rope)]
    greater, less = draw(sides, zeros, resamples, rng)
    within = np.maximum(1 - greater - less, 0)
    counts = np.bincount(np.argmax([greater, within, less], axis=0), minlength=3)
    result = _posterior(base, "bayesian_signed_rank", rope, tuple(counts / resamples))
    return replace(result, p=max(result.p, 2 / (resamples + 1)))


def _beyond_rope(values: Floats, noise: Floats, rope: float) -> Array:
    """For each two differences, 1 if their mean is above the rope, and ½ if it is on its edge."""
    least = values - noise - rope
    most = values + noise - rope
    shares = np.add(least[:, None] > -least, most[:, None] >= -most, dtype=np.float32)
    return shares / 2


def _drawn_masses(sides: list[Array], zeros: float, draws: int, rng: np.random.Generator) -> Floats:
    """Each side's mass under Dirichlet weights on the differences."""
    size = len(sides[0])
    masses = np.empty((2, draws))
    for part in blocks(draws, _WEIGHTS_AT_ONCE // size):
        weights = -np.log(1 - rng.random((size, part.stop - part.start), np.float32))
        weights[-1] = rng.standard_gamma(zeros, weights.shape[1])
        masses[:, part] = [np.einsum("ij,ij->j", side @ weights, weights) for side in sides]
        masses[:, part] /= weights.sum(axis=0) ** 2
    return masses


def _normal_masses(sides: list[Array], zeros: float, draws: int, rng: np.random.Generator) -> Floats:
    """The same from their normal limit, which has their exact means and their variances to first order."""
    weights = np.append(np.ones(len(sides[0]) - 1), zeros)
    total = weights.sum()
    weights /= total
    partners = np.array([side @ weights.astype(np.float32) for side in sides])
    diagonals = np.array([side.diagonal() for side in sides])
    means = (total * partners + diagonals) @ weights / (total + 1)
    covariance = 4 * np.cov(partners, aweights=weights, ddof=0) / (total + 1)
    return rng.multivariate_normal(means, covariance, draws).T
