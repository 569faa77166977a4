"""The one result type of every test."""

import math
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from foldwise.core.estimate import Estimate, plain

Alternative = Literal["two-sided", "greater", "less"]


@dataclass(frozen=True, slots=True)
class TestResult:
    """The result of a statistical test. A field that the test does not have is NaN.

    Attributes:
        method: The name of the test.
        p: The p-value.
        effect: The estimated difference: the first model minus the second.
        low, high: The effect's confidence interval. A one-sided interval is open at one end.
        statistic: The test statistic.
        df: Its degrees of freedom; a pair for an F test.
        critical: The value at which the statistic starts to reject.
        alternative: "two-sided", "greater" or "less".
        confidence: The level of the interval and of `critical`.
        note: Why a field is undefined, or that there is no difference; otherwise None.
        fragile: Why p and the interval may mislead on these rows; otherwise None.

    >>> result = fw.stats.paired_t([0.9, 0.8, 0.85, 0.95], [0.8, 0.75, 0.7, 0.85])
    >>> round(result.effect, 3), result.df, round(result.p, 4)
    (0.1, 3, 0.0163)
    """

    __test__ = False  # Keeps pytest from collecting this class in users' test modules.

    method: str
    p: float
    effect: float = math.nan
    low: float = math.nan
    high: float = math.nan
    statistic: float = math.nan
    df: float | tuple[float, float] = math.nan
    critical: float = math.nan
    alternative: Alternative = "two-sided"
    confidence: float = 0.95
    note: str | None = None
    fragile: str | None = field(default=None, kw_only=True)

    def as_estimate(self) -> Estimate:
        """The effect with its interval."""
        return Estimate(self.effect, self.low, self.high, self.method, fragile=self.fragile)

    def to_dict(self) -> dict[str, Any]:
        """The fields in JSON's types, with None for NaN and infinity."""
        return plain({name: value for name, value in asdict(self).items() if value or name != "fragile"})
