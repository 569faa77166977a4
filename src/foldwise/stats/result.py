"""The one result type of every test."""

import math
from dataclasses import asdict, dataclass
from typing import Any, Literal

from foldwise.core.estimate import plain

Alternative = Literal["two-sided", "greater", "less"]


@dataclass(frozen=True, slots=True)
class TestResult:
    """`effect` is the first minus the second, within `low` and `high`. What does not exist is NaN."""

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

    def to_dict(self) -> dict[str, Any]:
        return plain(asdict(self))
