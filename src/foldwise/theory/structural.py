"""Structural risk: the empirical risk plus a price for complexity."""

import math

from foldwise.core.inputs import check_count, check_fraction
from foldwise.theory.checks import check_number


def structural_risk(empirical_risk: float, complexity: float, strength: float) -> float:
    """R + λ·J, for any metric of complexity J."""
    penalty = check_number(strength, "strength", 0) * check_number(complexity, "complexity", 0)
    return check_number(empirical_risk, "The empirical risk") + penalty


def _log_growth(dimension: float, points: int) -> float:
    """Sauer's bound on the log of the number of ways to label some points: h·(ln(n/h) + 1)."""
    dimension = min(check_number(dimension, "The VC dimension", 0), points)
    return dimension * (math.log(points / dimension) + 1) if dimension else 0.0


def vc_bound(empirical_risk: float, rows: int, dimension: float, delta: float = 0.05) -> float:
    """Vapnik's bound on a classifier's error: R + √((h·(ln(2n/h) + 1) + ln(4/δ)) / n)."""
    capacity = _log_growth(dimension, 2 * check_count(rows, "rows")) + math.log(
        4 / check_fraction(delta, "delta (δ)")
    )
    return check_number(empirical_risk, "The empirical risk", 0, 1) + math.sqrt(capacity / rows)


def vc_regression_risk(empirical_risk: float, rows: int, dimension: float) -> float:
    """Vapnik's estimate for squared error: R / (1 − √(p − p·ln p + ln n / 2n)), with p = h/n.

    It is infinite where the rows are too few for the dimension.
    """
    risk = check_number(empirical_risk, "The empirical risk", 0)
    shrinkage = 1 - math.sqrt((_log_growth(dimension, check_count(rows, "rows")) + math.log(rows) / 2) / rows)
    return risk / shrinkage if shrinkage > 0 else math.inf
