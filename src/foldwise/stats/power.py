"""The chance that a two-sided test finds a difference that is really there."""

import math

import numpy as np
from scipy import special
from scipy.special import cython_special as scalar

from foldwise.stats.tails import rejecting_counts

# A sum over more than about this many counts is taken over evenly spaced ones.
_TERMS = 200


def mcnemar_power(rows: int, difference: float, disagreement: float, alpha: float) -> float:
    """Of the exact test, when just one of the two models is right on a share `disagreement` of the rows."""
    mean = rows * disagreement
    reach = 7 * math.sqrt(rows * disagreement * (1 - disagreement)) + 7
    # The step is odd, because the exact test's level differs between odd and even counts.
    counts = np.arange(max(int(mean - reach), 0), min(mean + reach, rows + 1), 2 * (reach // _TERMS) + 1)
    log_chances = special.xlogy(counts, disagreement) + special.xlog1py(rows - counts, -disagreement)
    log_chances -= special.gammaln(counts + 1) + special.gammaln(rows - counts + 1)
    rejecting = np.array([rejecting_counts(int(count), alpha / 2) for count in counts.tolist()])
    wins = min((1 + abs(difference) / disagreement) / 2, 1.0)
    found = np.where(
        rejecting > 0, special.betainc(counts - rejecting + 1, np.maximum(rejecting, 1), wins), 0
    )
    return float(special.softmax(log_chances) @ found)


def t_power(units: int, difference: float, deviation: float, alpha: float) -> float:
    """Of the paired t test, when one unit's difference has this standard deviation."""
    shift = abs(difference) / deviation * math.sqrt(units)
    critical = -scalar.stdtrit(units - 1.0, alpha / 2)
    missed = scalar.nctdtr(units - 1.0, shift, critical)
    return float(shift > critical) if math.isnan(missed) else 1 - missed


def auc_covariance(a: float, b: float, correlation: float, positives: float) -> float:
    """Rows times the covariance of two AUCs, for scores that are normal and so correlated within each class."""
    points, weights = np.polynomial.hermite_e.hermegauss(40)
    # Two comparisons that share one row have half the scores' correlation.
    shared = correlation / 2
    first, second = (
        special.ndtr((special.ndtri(auc) + math.sqrt(shared) * points) / math.sqrt(1 - shared))
        for auc in (a, b)
    )
    return (float(weights @ (first * second) / weights.sum()) - a * b) / (positives * (1 - positives))
