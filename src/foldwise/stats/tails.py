"""What every test shares: its alternative and level, and the step from a statistic to p and an interval."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_args

from scipy import special

# The same functions for single floats, without a ufunc's microsecond.
from scipy.special import cython_special as scalar

from foldwise.core.errors import check_choice
from foldwise.core.inputs import check_fraction
from foldwise.stats.result import Alternative, TestResult

IDENTICAL = "no difference: the scores are identical"
_ALTERNATIVES = get_args(Alternative)
# A p-value that underflows is reported as this, since no finite sample gives exactly 0.
SMALLEST_P = 1e-300


@dataclass(frozen=True, slots=True)
class Question:
    """The alternative and the confidence that a test was asked for, checked."""

    alternative: Alternative = "two-sided"
    confidence: float = 0.95

    def __post_init__(self) -> None:
        check_choice("alternative", self.alternative, _ALTERNATIVES)
        check_fraction(self.confidence, "confidence")

    @property
    def alpha(self) -> float:
        return 1 - self.confidence

    @property
    def tail(self) -> float:
        """The probability in one rejecting tail."""
        return self.alpha / (2 if self.alternative == "two-sided" else 1)

    def p(self, at_least: float, at_most: float) -> float:
        """From the chances of a statistic at least, and at most, as large as the one seen."""
        if self.alternative == "two-sided":
            return 2 * min(at_least, at_most, 0.5)
        return at_least if self.alternative == "greater" else at_most

    def quantile(self, df: float = math.inf) -> float:
        """The positive critical value of Student's t; of the normal at infinite `df`."""
        return -(scalar.ndtri(self.tail) if df == math.inf else scalar.stdtrit(float(df), self.tail))

    def interval(
        self, low: float, high: float, bounds: tuple[float, float] = (-math.inf, math.inf)
    ) -> dict[str, Any]:
        """The two ends, with the one that a one-sided question leaves open at its bound."""
        return {
            "low": bounds[0] if self.alternative == "less" else max(float(low), bounds[0]),
            "high": bounds[1] if self.alternative == "greater" else min(float(high), bounds[1]),
        }

    def result(self, method: str, p: float, **fields: Any) -> TestResult:
        p = min(max(float(p), SMALLEST_P), 1.0)
        return TestResult(method, p, alternative=self.alternative, confidence=self.confidence, **fields)

    def studentised(self, method: str, effect: float, error: float, df: float = math.inf) -> TestResult:
        """The t test of an effect with this standard error; the z test at infinite `df`."""
        statistic = float(effect / error)
        critical = self.quantile(df)
        return self.result(
            method,
            self.p(t_below(-statistic, df), t_below(statistic, df)),
            effect=float(effect),
            **self.interval(effect - critical * error, effect + critical * error),
            statistic=statistic,
            df=math.nan if df == math.inf else df,
            critical=-critical if self.alternative == "less" else critical,
        )

    def without_spread(self, method: str, effect: float, **fields: Any) -> TestResult:
        """The answer when the differences do not vary: p = 1 if they are all zero, and else none."""
        if effect == 0:
            return self.result(method, 1.0, effect=0.0, **self.interval(0, 0), note=IDENTICAL, **fields)
        note = "the differences have zero variance, so the statistic is undefined"
        return self.result(method, math.nan, effect=float(effect), note=note, **fields)

    def chi_square(self, method: str, statistic: float, df: int, **fields: Any) -> TestResult:
        critical = scalar.chdtri(df, self.alpha)
        p = scalar.chdtrc(float(df), float(statistic))
        return self.result(method, p, statistic=float(statistic), df=df, critical=critical, **fields)

    def f(self, method: str, statistic: float, df: tuple[int, int], **fields: Any) -> TestResult:
        critical = float(special.fdtri(*df, self.confidence))
        p = special.fdtrc(*df, statistic)
        return self.result(method, p, statistic=float(statistic), df=df, critical=critical, **fields)


def t_below(value: float, df: float) -> float:
    """Student's distribution function; the normal's at infinite `df`."""
    return scalar.ndtr(float(value)) if df == math.inf else scalar.stdtr(float(df), float(value))


def binomial_tails(count: int, trials: int, chance: float) -> tuple[float, float]:
    """P(X ≥ count) and P(X ≤ count), each summed directly so that a far tail keeps its digits."""
    at_least = scalar.betainc(float(count), trials - count + 1.0, chance) if count > 0 else 1.0
    at_most = scalar.betainc(float(trials - count), count + 1.0, 1 - chance) if count < trials else 1.0
    return at_least, at_most


def rejecting_counts(trials: int, tail: float) -> int:
    """Of the counts of heads in fair tosses, how many from 0 up are together rarer than `tail`."""
    # Up to the centre, the normal approximation never overshoots.
    count = max(int(trials + scalar.ndtri(min(tail, 0.5)) * math.sqrt(trials)) // 2 - 1, 0)
    while count < trials and scalar.betainc(float(trials - count), count + 1.0, 0.5) < tail:
        count += 1
    return count


def critical_wins(trials: int, question: Question) -> float:
    """The fewest wins that reject a fair contest (the most, under "less"); NaN if no count can."""
    rejecting = rejecting_counts(trials, question.tail)
    if not rejecting:
        return math.nan
    return rejecting - 1 if question.alternative == "less" else trials - rejecting + 1


def boundary(holds: Callable[[float], bool], inside: float, outside: float, steps: int = 52) -> float:
    """Where a condition that holds at `inside` stops holding on the way to `outside`, by bisection."""
    if holds(outside):
        return outside
    for _ in range(steps):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if holds(middle) else (inside, middle)
    return inside


def crossing(excess: Callable[[float], float], inside: float, outside: float) -> float:
    """As `boundary`, for where a smooth function turns positive; by the Illinois method, in a fifth of the steps."""
    at_inside = excess(inside)
    at_outside = excess(outside)
    moved = 0
    if at_outside <= 0 or at_inside > 0:
        return outside if at_outside <= 0 else inside
    middle = inside
    for _ in range(100):
        last = middle
        middle = (inside * at_outside - outside * at_inside) / (at_outside - at_inside)
        if abs(middle - last) < 1e-13 and moved:
            break
        if (found := excess(middle)) > 0:
            outside, at_outside = middle, found
            if moved > 0:
                at_inside /= 2
            moved = 1
        else:
            inside, at_inside = middle, found
            if moved < 0:
                at_outside /= 2
            moved = -1
    return middle
