"""A measured value with its interval, and the answer that a value does not exist."""

import math
from dataclasses import dataclass
from typing import Any


class UndefinedWarning(UserWarning):
    """Warns that a metric, called on its own, has no value for this input and returned `Undefined`.

    >>> import warnings
    >>> warnings.simplefilter("ignore", fw.UndefinedWarning)
    >>> fw.metrics.precision([0, 1], [0, 0])
    undefined (no row is predicted as the positive class 1)
    """


class Undefined(float):
    """A NaN that says why there is no value. Test for it with `math.isnan`.

    Attributes:
        reason: Why the value does not exist.

    >>> value = fw.theory.aicc(-10.0, parameters=3, rows=4)
    >>> isinstance(value, fw.Undefined), value.reason
    (True, 'AICc with 3 parameters needs more than 4 rows')
    """

    reason: str

    def __new__(cls, reason: str) -> "Undefined":
        self = super().__new__(cls, math.nan)
        self.reason = reason
        return self

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return Undefined, (self.reason,)

    def __repr__(self) -> str:
        return f"undefined ({self.reason})"


@dataclass(frozen=True, slots=True)
class Estimate:
    """A value with its confidence interval. What does not exist is NaN.

    Attributes:
        value: The point estimate.
        low, high: The ends of the interval.
        method: How the interval was made, such as "wilson".
        note: Why the value or the interval is missing, or None.
        fragile: Why the interval may cover too seldom on these rows, such as that a few carry the sum; or None.

    >>> estimate = fw.stats.wilson(90, 100)
    >>> estimate.value, round(estimate.low, 3), round(estimate.high, 3)
    (0.9, 0.826, 0.945)
    """

    value: float
    low: float = math.nan
    high: float = math.nan
    method: str | None = None
    note: str | None = None
    fragile: str | None = None

    def __post_init__(self) -> None:
        if isinstance(self.value, Undefined) and self.note is None:
            object.__setattr__(self, "note", f"undefined: {self.value.reason}")

    @property
    def defined(self) -> bool:
        """Whether there is a value."""
        return not math.isnan(self.value)

    def to_dict(self) -> dict[str, Any]:
        """The fields in JSON's types, with None for NaN."""
        fields = {"value": self.value, "low": self.low, "high": self.high, "method": self.method}
        remarks = {"note": self.note, "fragile": self.fragile}
        return plain(fields | {name: text for name, text in remarks.items() if text})


def plain(data: Any) -> Any:
    """The same data in JSON's types: NumPy values become Python's, and NaN and infinity become None."""
    if hasattr(data, "to_dict"):
        return data.to_dict()
    if hasattr(data, "tolist"):
        data = data.tolist()
    if isinstance(data, dict):
        return {str(key): plain(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [plain(item) for item in data]
    if isinstance(data, float):
        return float(data) if math.isfinite(data) else None
    return data if data is None or isinstance(data, str | int) else str(data)
