"""Structural risk: the empirical risk plus a price for complexity."""

import math

from foldwise.core.inputs import check_count, check_fraction, check_number


def structural_risk(empirical_risk: float, complexity: float, strength: float) -> float:
    """The empirical risk plus a penalty for complexity: R + λ·J.

    Args:
        empirical_risk: R, the mean loss on the training rows.
        complexity: J, such as the number of parameters or a norm of the weights.
        strength: λ, the price of one unit of complexity.

    >>> fw.theory.structural_risk(0.25, complexity=10, strength=0.05)
    0.75
    """
    penalty = check_number(strength, "strength", 0) * check_number(complexity, "complexity", 0)
    return check_number(empirical_risk, "The empirical risk") + penalty


def _log_growth(dimension: float, points: int) -> float:
    """Sauer's bound on the log of the number of ways to label some points: h·(ln(n/h) + 1)."""
    dimension = min(check_number(dimension, "The VC dimension", 0), points)
    return dimension * (math.log(points / dimension) + 1) if dimension else 0.0


def vc_bound(empirical_risk: float, rows: int, dimension: float, delta: float = 0.05) -> float:
    """Vapnik's bound on a classifier's true error: R + √((h·(ln(2n/h) + 1) + ln(4/δ)) / n).

    Args:
        empirical_risk: R, the error rate on the training rows.
        rows: n, the number of training rows.
        dimension: h, the VC dimension of the family of classifiers.
        delta: δ, the chance that the claim fails.

    >>> round(fw.theory.vc_bound(0.1, rows=10_000, dimension=10), 3)
    0.195
    """
    capacity = _log_growth(dimension, 2 * check_count(rows, "rows"))
    capacity += math.log(4 / check_fraction(delta, "delta (δ)"))
    return check_number(empirical_risk, "The empirical risk", 0, 1) + math.sqrt(capacity / rows)


def vc_regression_risk(empirical_risk: float, rows: int, dimension: float) -> float:
    """Vapnik's estimate of the true squared error: R / (1 − √(p − p·ln p + ln n / 2n)), with p = h/n.

    It is infinite where the rows are too few for the dimension.

    Args:
        empirical_risk: R, the mean squared error on the training rows.
        rows, dimension: n and h, as for `vc_bound`.

    >>> round(fw.theory.vc_regression_risk(1.0, rows=100, dimension=5), 3)
    1.894
    """
    risk = check_number(empirical_risk, "The empirical risk", 0)
    shrinkage = 1 - math.sqrt((_log_growth(dimension, check_count(rows, "rows")) + math.log(rows) / 2) / rows)
    return risk / shrinkage if shrinkage > 0 else math.inf
