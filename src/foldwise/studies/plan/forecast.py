"""What a test set of any size would show. Its independent units are rows, or groups of rows."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from foldwise.core.errors import InputError
from foldwise.stats.intervals import proportion
from foldwise.stats.tails import Question, boundary

MOST_ROWS = 10**10

# Units to the interval's width; units, difference and level to the power.
Width = Callable[[int], float]
Power = Callable[[int, float, float], float]


@dataclass(frozen=True)
class Forecast:
    """`largest` is the largest possible difference. `power` is None if a pilot has nothing to say on it.

    `basis` is what the forecast starts from, in a line.
    """

    metric: str
    width: Width
    power: Power | None
    test_name: str
    largest: float
    basis: str
    notes: Sequence[str] = ()
    group_size: float | None = None

    def rows_of(self, units: int) -> int:
        return round(units * (self.group_size or 1))

    def units_of(self, rows: int) -> int:
        return int(rows / (self.group_size or 1) + 1e-9)

    def detectable(self, units: int, power: float, alpha: float) -> float | None:
        """The smallest difference that is found with this chance; None if not even the largest is."""
        power_of = self.power
        if power_of is None or power_of(units, self.largest, alpha) < power:
            return None
        return boundary(lambda gap: power_of(units, gap, alpha) >= power, self.largest, 0.0, steps=36)


def fewest_units(enough: Callable[[int], bool]) -> int:
    most = 2
    while not enough(most):
        most *= 4
        if most > 4 * MOST_ROWS:
            raise InputError(f"That would take more than {MOST_ROWS:,} rows. Ask for less.")
    return bisect_left(range(most), True, lo=max(most // 4, 2), key=enough)


def width_of_proportion(rate: float, trials: float, confidence: float) -> float:
    estimate = proportion(rate * trials, trials, confidence)
    return estimate.high - estimate.low


def width_of_mean(deviation: float, units: int, confidence: float) -> float:
    return 2 * Question(confidence=confidence).quantile(units - 1) * deviation / units**0.5
