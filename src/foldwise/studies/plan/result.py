"""What `plan` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.core.errors import counted
from foldwise.report import wording
from foldwise.report.views import Cell, Chart, LineChart, Marker, Series, TableView
from foldwise.studies.plan.forecast import Forecast
from foldwise.studies.result import Result


@dataclass(frozen=True)
class Goals:
    """What was asked. `alpha` is the level of one pair's test."""

    width: float | None
    difference: float | None
    power: float
    alpha: float
    confidence: float
    candidates: int | None


@dataclass(frozen=True, eq=False, repr=False)
class Plan(Result):
    """What `plan` returns: the size of a test set, and what that size can show.

    Attributes:
        units: The rows, or groups, that were given; otherwise the fewest that meet every goal.
        needs: The units that each goal needs on its own: "width", "difference" and "bound".
        bound: With `candidates`, the distance from its true score within which every one's score lies.
        notes: What to keep in mind about this plan.

    >>> plan = fw.plan(rate=0.85, rows=500)
    >>> round(plan.width, 3), round(plan.detectable, 3)
    (0.063, 0.059)
    """

    forecast: Forecast
    goals: Goals
    units: int
    needs: Mapping[str, int]
    size_was_given: bool
    bound: float | None
    own_notes: Sequence[str]

    @property
    def rows(self) -> int:
        """The number of test rows."""
        return self.forecast.rows_of(self.units)

    @property
    def groups(self) -> int | None:
        """The number of groups; None if rows are independent."""
        return self.units if self.forecast.group_size else None

    @property
    def width(self) -> float:
        """The width of one model's interval, high minus low."""
        return self._at(self.units)[0]

    @property
    def detectable(self) -> float | None:
        """The smallest difference that is found with the power asked for."""
        return self.forecast.detectable(self.units, self.goals.power, self.goals.alpha)

    @property
    def power(self) -> float | None:
        """The chance of finding the difference asked for."""
        return self._at(self.units)[1]

    def _at(self, units: int) -> tuple[float, float | None]:
        """The interval's width and the power at this size."""
        power_at, gap = self.forecast.power, self.goals.difference
        power = power_at(units, gap, self.goals.alpha) if power_at and gap else None
        return self.forecast.width(units), power

    def _size(self, units: int) -> str:
        rows = counted(self.forecast.rows_of(units), "row")
        return f"{counted(units, 'group')} ({rows})" if self.groups else rows

    def title(self) -> str:
        return f"A test set for {self.forecast.metric}"

    def verdict(self) -> list[str]:
        goals, forecast = self.goals, self.forecast
        sentences = []
        level = wording.percent(goals.confidence)
        power = wording.percent(goals.power)
        if goals.width:
            size = self._size(self.needs["width"])
            sentences.append(
                f"A {level} interval for {forecast.metric} that is {goals.width:g} wide "
                f"(±{goals.width / 2:g}) needs {size}."
            )
        if goals.difference:
            size = self._size(self.needs["difference"])
            sentences.append(
                f"Finding a difference of {goals.difference:.4g} in {forecast.metric} with {power} power "
                f"needs {size}, by {forecast.test_name}."
            )
        if self.size_was_given:
            shows = f"the {level} interval is about {self.width:.3g} wide"
            if gap := self.detectable:
                shows += f", and the smallest difference found with {power} power is {gap:.3g}"
            elif forecast.power:
                shows += f", and no difference is found with {power} power"
            sentences.append(f"With {self._size(self.units)}, {shows}.")
            if self.power is not None:
                sentences.append(f"The power for {goals.difference:.4g} is {self.power:.0%}.")
        if goals.candidates:
            claim = f"each of {counted(goals.candidates, 'candidate')} is within ±{self.bound:.3g} of its true score"
            if goals.width:
                claim += f"; ±{goals.width / 2:g} needs {self._size(self.needs['bound'])}"
            size = self._size(self.units)
            sentences.append(
                f"Whatever the rates, with {size} and probability {goals.confidence:g}, {claim}."
            )
        return sentences

    def summary(self) -> str:
        return self.forecast.basis

    def remarks(self) -> list[str]:
        return [*self.forecast.notes, *self.own_notes]

    def tables(self) -> list[TableView]:
        forecast, goals = self.forecast, self.goals
        sizes = sorted({max(round(self.units * factor), 2) for factor in (0.25, 0.5, 1, 2, 4)})
        widths, powers = zip(*map(self._at, sizes), strict=True)
        columns: dict[str, Sequence[Cell]] = {
            "rows": [forecast.rows_of(units) for units in sizes],
            "groups": sizes if self.groups else [],
            "interval width": widths,
            "smallest difference": [forecast.detectable(units, goals.power, goals.alpha) for units in sizes],
            "power": powers,
        }
        shown = {name: cells for name, cells in columns.items() if any(cell is not None for cell in cells)}
        caption = f"The width is of one model's {wording.percent(goals.confidence)} interval."
        if forecast.power:
            caption += f" The smallest difference is found {wording.percent(goals.power)} of the time."
        if goals.difference:
            caption += f" The power is for a difference of {goals.difference:.4g}."
        rows = list(zip(*shown.values(), strict=True))
        return [TableView("Sizes", list(shown), rows, caption, emphasised=[sizes.index(self.units)])]

    def charts(self) -> list[Chart]:
        sizes = sorted({round(size) for size in np.geomspace(max(self.units / 8, 2), self.units * 4, 60)})
        rows = np.array([self.forecast.rows_of(units) for units in sizes])
        widths, powers = zip(*map(self._at, sizes), strict=True)
        curves = [
            ("power", "Chance of finding the difference", powers, self.power),
            ("width", "Width of the interval", widths, self.width),
        ]
        return [
            LineChart(
                name,
                title,
                [Series(name, rows, np.array(values))],
                [Marker(counted(self.rows, "row"), self.rows, here)],
                log_x=True,
                x_label="test rows",
                y_label=title.lower(),
            )
            for name, title, values, here in curves
            if here is not None
        ]

    def facts(self) -> Mapping[str, str]:
        facts = {"Metric": self.forecast.metric}
        if self.forecast.power:
            facts["Test"] = f"{self.forecast.test_name}, two-sided at {self.goals.alpha:.3g}"
        return facts

    def contents(self) -> dict[str, Any]:
        goals = self.goals
        return {
            "metric": self.forecast.metric,
            "basis": self.forecast.basis,
            "confidence": goals.confidence,
            "goals": {"width": goals.width, "difference": goals.difference, "power": goals.power},
            "rows": self.rows,
            "groups": self.groups,
            "rows_needed": {goal: self.forecast.rows_of(units) for goal, units in self.needs.items()},
            "width": self.width,
            "power": self.power,
            "detectable": self.detectable,
            "alpha": goals.alpha,
            "test": self.forecast.test_name if self.forecast.power else None,
            "bound": self.bound,
        }
