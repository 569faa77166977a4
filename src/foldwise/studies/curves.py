"""Scores against one quantity, such as a hyperparameter or a number of rows, as a table and as a chart."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np

from foldwise.core.arrays import Floats
from foldwise.core.estimate import Estimate
from foldwise.report import wording
from foldwise.report.views import LineChart, Marker, Series, TableView

_MOST_MARKED_POINTS, _MOST_PRINTED_ROWS = 25, 16


def value_text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if 1e4 <= abs(value) < 1e9 else f"{value:.4g}"
    return " ".join(str(value).split())


def all_numbers(values: Sequence[Any]) -> bool:
    return all(isinstance(v, Real) and not isinstance(v, bool) and math.isfinite(v) for v in values)


def axis_label(metric: Any) -> str:
    return f"{metric.name} ({metric.better} is better)"


@dataclass(frozen=True)
class ScoreCurves:
    """Each of the `lines` has an estimate at each of the `values`. `marked` names places on the last line.

    The `secondary` lines are printed and drawn without their intervals.
    """

    x_label: str
    values: Sequence[Any]
    lines: Mapping[str, Sequence[Estimate]]
    y_label: str
    confidence: float
    marked: Mapping[str, int] = field(default_factory=dict)
    secondary: Sequence[str] = ()

    @property
    def x(self) -> Floats:
        """Values that are not all numbers are spaced evenly."""
        return np.array(self.values if all_numbers(self.values) else range(len(self.values)), np.float64)

    def chart(self, name: str, title: str, caption: str = "") -> LineChart:
        x = self.x
        series = []
        style = "line+points" if len(x) <= _MOST_MARKED_POINTS else "line"
        for label, estimates in self.lines.items():
            y, low, high = np.array([(each.value, each.low, each.high) for each in estimates]).T
            if label in self.secondary:
                low = high = None
            series.append(Series(label, x, y, low, high, style))
        steps = np.diff(np.sort(x))
        return LineChart(
            name,
            title,
            series,
            [Marker(label, x[place], series[-1].y[place]) for label, place in self.marked.items()],
            log_x=bool(len(x) > 2 and 0 < 15 * x.min() <= x.max() and steps[-1] > 3 * steps[0]),
            x_ticks=() if all_numbers(self.values) else list(map(value_text, self.values)),
            caption=f"Bands are {wording.percent(self.confidence)} intervals. {caption}".rstrip(),
            x_label=self.x_label,
            y_label=self.y_label,
        )

    def tables(self, title: str, brief: bool = True, **more: Sequence[Any]) -> list[TableView]:
        """The first marked row is emphasised. In place of a long table, the rows around that one are printed."""
        labels = [value if isinstance(value, int) else value_text(value) for value in self.values]
        columns: dict[str, Sequence[Any]] = {self.x_label: labels, **self.lines, **more}
        rows = list(zip(*columns.values(), strict=True))
        best = list(self.marked.values())[:1]
        whole = TableView(title, list(columns), rows, brief=brief, emphasised=best, secondary=self.secondary)
        if not (brief and best) or len(rows) <= _MOST_PRINTED_ROWS:
            return [whole]
        start = max(best[0] - 4, 0)
        near = replace(whole, title="Around the best", rows=rows[start:][:9], emphasised=[best[0] - start])
        return [replace(whole, brief=False), near]
