"""Intervals from plain numbers. None leaves the range of its metric."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np
from scipy import special

from foldwise.core.arrays import Floats
from foldwise.core.errors import InputError, quoted
from foldwise.core.estimate import Estimate
from foldwise.stats.tails import Question

Bounds = tuple[float, float]
Ends = tuple[float, float]

# Wilson's coverage dips well below its level when successes or failures are fewer than this.
_FEW = 10


def _checked(successes: float, trials: float, confidence: float) -> Question:
    if not (
        isinstance(successes, Real)
        and isinstance(trials, Real)
        and 0 <= successes <= trials
        and 0 < trials < math.inf
    ):
        raise InputError(
            f"Expected from 0 to all of at least one trial; got {quoted(successes)} of {quoted(trials)}."
        )
    return Question(confidence=confidence)


def wilson(successes: float, trials: float, confidence: float = 0.95) -> Estimate:
    """Wilson's score interval for a proportion.

    Args:
        successes: How many trials succeeded. Both counts may be effective ones, with fractions.
        trials: How many there were.
        confidence: The level of the interval.

    >>> estimate = fw.stats.wilson(90, 100)
    >>> round(estimate.low, 4), round(estimate.high, 4)
    (0.8256, 0.9448)
    """
    z = _checked(successes, trials, confidence).quantile()
    reach = z * math.sqrt(successes * (trials - successes) / trials + z * z / 4)
    low, high = ((successes + z * z / 2 + sign * reach) / (trials + z * z) for sign in (-1, 1))
    return Estimate(
        successes / trials, low if successes else 0.0, high if successes < trials else 1.0, "wilson"
    )


def clopper_pearson(successes: float, trials: float, confidence: float = 0.95) -> Estimate:
    """Clopper and Pearson's exact interval for a proportion. It never covers less often than its level.

    Args:
        successes, trials, confidence: As for `wilson`.

    >>> round(fw.stats.clopper_pearson(20, 20).low, 4)
    0.8316
    """
    low, high = exact_ends(successes, trials, _checked(successes, trials, confidence).tail)
    return Estimate(successes / trials, float(low), float(high), "clopper_pearson")


def exact_ends(successes: float | Floats, trials: float | Floats, tail: float) -> tuple[Floats, Floats]:
    """Those of Clopper and Pearson's interval, for any number of proportions."""
    failures = trials - successes
    low = np.where(successes > 0, special.betaincinv(successes, failures + 1, tail), 0.0)
    high = np.where(failures > 0, special.betaincinv(successes + 1, failures, 1 - tail), 1.0)
    return low, high


def proportion(successes: float, trials: float, confidence: float = 0.95) -> Estimate:
    """Wilson's interval, and Clopper and Pearson's near 0 or 1."""
    method = clopper_pearson if min(successes, trials - successes) < _FEW else wilson
    return method(successes, trials, confidence)


def symmetric(value: float, reach: float, bounds: Bounds) -> Ends:
    return max(value - reach, bounds[0]), min(value + reach, bounds[1])


def on_logit_scale(value: float, reach: float) -> Ends:
    """Symmetric on the logit scale, for a value from 0 to 1 that would otherwise be ± `reach`."""
    if not 0 < value < 1:
        return value, value
    centre = special.logit(value)
    spread = reach / (value * (1 - value))
    return float(special.expit(centre - spread)), float(special.expit(centre + spread))


def matched_quantile(mean: float, variance: float, bounds: Bounds, share: float) -> float:
    """The quantile of the beta, gamma or normal distribution that has this mean, variance and range."""
    low, high = bounds
    if not low < mean < high or variance <= 0:
        return min(max(mean, low), high)
    room = min(mean - low, high - mean)
    if room * room > 1e10 * variance:  # So far from both ends that the shape is normal.
        return mean + math.sqrt(variance) * float(special.ndtri(share))
    if math.isinf(low):
        return -matched_quantile(-mean, variance, (-high, -low), 1 - share)
    if math.isinf(high):
        return low + float(special.gammaincinv(room * room / variance, share)) * variance / room
    size = (mean - low) * (high - mean) / variance - 1
    if size <= 0:
        return low if share < 0.5 else high
    middle = (mean - low) / (high - low)
    return low + (high - low) * float(special.betaincinv(size * middle, size * (1 - middle), share))


def with_unseen_unit(
    value: float, variance: float, drop: float, rise: float, bias: float, bounds: Bounds, tail: float
) -> Ends:
    """Each end as if the sample had held one more unit that pulls its way, by `drop` or by `rise`.

    For a proportion this is nearly Clopper and Pearson's interval, and for a sum Fay and Feuer's (1997).
    Both ends allow for the estimate's `bias`, but never pass the estimate.
    """
    low = matched_quantile(value - drop - bias, variance + drop * drop, bounds, tail)
    high = matched_quantile(value + rise - bias, variance + rise * rise, bounds, 1 - tail)
    return min(low, value), max(high, value)


def percentile(replicates: Floats, tail: float) -> Ends:
    low, high = np.quantile(replicates, [tail, 1 - tail]).tolist()
    return low, high


@dataclass(frozen=True)
class Bca:
    """Efron's (1987) correction of the percentile interval for bias and acceleration."""

    shift: float
    acceleration: float

    @classmethod
    def of(cls, value: float, replicates: Floats, jackknife: Floats) -> "Bca":
        below = float(np.mean(replicates < value) + np.mean(replicates <= value)) / 2
        edge = 0.5 / len(replicates)
        influence = jackknife.mean() - jackknife if len(jackknife) else np.zeros(1)
        influence /= np.abs(influence).max() or 1.0
        acceleration = (influence**3).sum() / (6 * (influence @ influence) ** 1.5 or 1.0)
        return cls(float(special.ndtri(min(max(below, edge), 1 - edge))), float(acceleration))

    def ends(self, replicates: Floats, tail: float) -> Ends:
        normal = self.shift + special.ndtri([tail, 1 - tail])
        shares = special.ndtr(self.shift + normal / np.maximum(1 - self.acceleration * normal, 1e-9))
        low, high = np.quantile(replicates, shares).tolist()
        return low, high

    def tail_at(self, share: float) -> float:
        """The level whose end lies at this share of the replicates: the inverse of `ends`."""
        normal = float(special.ndtri(min(max(share, 1e-12), 1 - 1e-12))) - self.shift
        return float(special.ndtr(normal / max(1 + self.acceleration * normal, 1e-9) - self.shift))
