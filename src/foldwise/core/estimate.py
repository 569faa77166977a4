"""A measured value with its interval, and the answer that a value does not exist."""

import math
from dataclasses import dataclass
from typing import Any


class UndefinedWarning(UserWarning):
    """A metric called on its own has no value for this input."""


class Undefined(float):
    """A NaN that carries the reason why there is no value."""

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
    """A value and its interval. What is missing is NaN, and `note` then says why."""

    value: float
    low: float = math.nan
    high: float = math.nan
    method: str | None = None
    note: str | None = None

    def __post_init__(self) -> None:
        if isinstance(self.value, Undefined) and self.note is None:
            object.__setattr__(self, "note", f"undefined: {self.value.reason}")

    @property
    def defined(self) -> bool:
        return not math.isnan(self.value)

    def to_dict(self) -> dict[str, Any]:
        fields = {"value": self.value, "low": self.low, "high": self.high, "method": self.method}
        return plain(fields | ({"note": self.note} if self.note else {}))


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
