"""What a result has to show, as plain data. The report draws these and computes nothing.

Every string may be a user's text. A name that is in `Result.model_names()` has that model's colour.
"""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Protocol, Self

from foldwise.core.arrays import Array
from foldwise.core.estimate import Estimate


@dataclass(frozen=True, slots=True)
class PValue:
    """A table cell that is formatted as a p-value."""

    p: float


class MeanWithSD(float):
    """A table cell that is shown as "0.797 ± 0.010", and is the mean wherever a number is wanted."""

    sd: float

    def __new__(cls, mean: float, sd: float = 0.0) -> Self:
        cell = super().__new__(cls, mean)
        cell.sd = sd
        return cell


Cell = str | int | float | Estimate | PValue | None


@dataclass(frozen=True)
class TableView:
    """`brief` tables are printed in the terminal and in a notebook; the page shows all.

    The `secondary` columns are printed without their intervals, unless details are asked for. The `spare` ones
    repeat what is said elsewhere, and are then left out if that keeps the table from continuing below.
    """

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""
    brief: bool = True
    emphasised: Sequence[int] = ()
    muted: Sequence[int] = ()
    secondary: Sequence[str] = ()
    spare: Sequence[str] = ()


def flat_columns(table: TableView) -> list[tuple[str, list[object]]]:
    """Named columns of plain values; each interval adds a `_low` and a `_high` column."""
    columns: list[tuple[str, list[object]]] = []
    for place, name in enumerate(table.columns):
        cells = [row[place] for row in table.rows]
        if any(isinstance(cell, Estimate) for cell in cells):
            columns.append((name, [cell.value if isinstance(cell, Estimate) else cell for cell in cells]))
            columns += [
                (f"{name}_{end}", [getattr(cell, end, None) for cell in cells]) for end in ("low", "high")
            ]
        else:
            columns.append((name, [cell.p if isinstance(cell, PValue) else cell for cell in cells]))
    return columns


@dataclass(frozen=True)
class Chart:
    """`name` is what `plot(name)` asks for. The caption says how to read the chart."""

    name: str
    title: str
    _: KW_ONLY
    caption: str = ""
    x_label: str = ""
    y_label: str = ""


@dataclass(frozen=True)
class IntervalRow:
    """`model` gives the colour. Rows of a `section` share its label, and a legend tells them apart.

    `points` are per-fold values.
    """

    label: str
    estimate: Estimate
    model: str | None = None
    section: str = ""
    points: Sequence[float] = ()
    muted: bool = False


@dataclass(frozen=True)
class IntervalChart(Chart):
    """Values with intervals, one under another, against labelled vertical lines and a shaded margin."""

    rows: Sequence[IntervalRow]
    references: Mapping[str, float] = field(default_factory=dict)
    margin: tuple[float, float] | None = None


@dataclass(frozen=True)
class Series:
    """One line or cloud, already thinned for drawing. `style` is line, dashed, faint, points or line+points.

    `model` gives the colour where the label is not a model's name. A `reference` is drawn in grey.
    """

    label: str
    x: Array
    y: Array
    low: Array | None = None
    high: Array | None = None
    style: str = "line"
    model: str | None = None
    reference: bool = False


@dataclass(frozen=True)
class Marker:
    label: str
    x: float
    y: float
    model: str | None = None


@dataclass(frozen=True)
class LineChart(Chart):
    """Curves with bands. `x_ticks` labels the positions 0, 1, 2… where x is not a number."""

    series: Sequence[Series]
    markers: Sequence[Marker] = ()
    log_x: bool = False
    log_y: bool = False
    x_limits: tuple[float, float] | None = None
    y_limits: tuple[float, float] | None = None
    x_ticks: Sequence[str] = ()
    square: bool = False


@dataclass(frozen=True)
class MatrixChart(Chart):
    """A confusion matrix, with the truth in rows."""

    labels: Sequence[str]
    counts: Array
    model: str | None = None


@dataclass(frozen=True)
class RankChart(Chart):
    """A critical-difference diagram. Each group is a set of models of which no two were shown to differ."""

    mean_ranks: Mapping[str, float]
    groups: Sequence[Sequence[str]]
    critical_difference: float | None = None


@dataclass(frozen=True)
class OperatingPoints:
    """The (weighted) counts of flagging `score >= threshold`, from always negative to always positive.

    Each threshold is text that flags exactly those rows. The panel opens at `start`, or else at the cheapest.
    """

    thresholds: Sequence[str]
    true_positives: Sequence[float]
    false_positives: Sequence[float]
    start: int | None = None


@dataclass(frozen=True)
class ThresholdPanel:
    """The interactive panel of a binary problem. Each model's points include its whole ROC convex hull."""

    positive: str
    models: Mapping[str, OperatingPoints]
    costs: Mapping[str, float]  # Of tn, fp, fn and tp.
    caption: str = ""


class Displayable(Protocol):
    """What the report asks of a result. `Result` documents each method."""

    def title(self) -> str: ...
    def verdict(self) -> Sequence[str]: ...
    def summary(self) -> str: ...
    def tables(self) -> Sequence[TableView]: ...
    def charts(self) -> Sequence[Chart]: ...
    def facts(self) -> Mapping[str, str]: ...
    def remarks(self) -> Sequence[str]: ...
    def model_names(self) -> Sequence[str]: ...
    def panel(self) -> ThresholdPanel | None: ...
