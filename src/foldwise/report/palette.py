"""One colour for each model, the same in every chart, table and panel of a result."""

from collections.abc import Sequence
from dataclasses import dataclass

from foldwise.report.views import Chart, IntervalChart, LineChart

# Okabe and Ito's colours without the faint yellow, then four of Paul Tol's muted ones.
COLOURS = (
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#882255", "#999933", "#117733",
)  # fmt: skip
INK = "#1f2933"
NEUTRAL = "#2f4f6f"
GREY = "#77828d"
PALE = "#aab4be"
FAINT = "#e4e8ec"


@dataclass(frozen=True)
class Palette:
    colours: dict[str, str]

    @classmethod
    def of(cls, models: Sequence[str], charts: Sequence[Chart]) -> "Palette":
        """With more models than colours, only those that must be told apart by a legend get one."""
        if len(models) > len(COLOURS):
            lines = [s for chart in charts if isinstance(chart, LineChart) for s in chart.series]
            rows = [row for chart in charts if isinstance(chart, IntervalChart) for row in chart.rows]
            drawn = {s.model or s.label for s in lines} | {row.model for row in rows if row.section}
            models = [name for name in models if name in drawn]
        return cls({name: COLOURS[place % len(COLOURS)] for place, name in enumerate(models)})

    def colour(self, model: str | None) -> str:
        return NEUTRAL if model is None else self.colours.get(model, NEUTRAL)

    def spare(self) -> list[str]:
        """Colours for series that are not models, those that no model has first."""
        return sorted(COLOURS, key=lambda colour: colour in self.colours.values())
