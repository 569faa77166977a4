"""Any chart of a result as a Matplotlib figure. Pyplot and its global state are never involved."""

import io
import re
import warnings
from collections.abc import Callable
from typing import Any

from foldwise.core.errors import InputError, unknown
from foldwise.report.charts import canvas
from foldwise.report.charts.intervals import draw_intervals
from foldwise.report.charts.lines import draw_lines
from foldwise.report.charts.matrix import draw_matrix
from foldwise.report.charts.ranks import draw_ranks
from foldwise.report.palette import Palette
from foldwise.report.views import Chart, Displayable, IntervalChart, LineChart, MatrixChart, RankChart

_DRAWERS: dict[type[Chart], Callable[[Any, Palette], canvas.ChartFigure]] = {
    IntervalChart: draw_intervals,
    LineChart: draw_lines,
    MatrixChart: draw_matrix,
    RankChart: draw_ranks,
}


def draw(chart: Chart, palette: Palette) -> canvas.ChartFigure:
    with canvas.styled():
        return _DRAWERS[type(chart)](chart, palette)


def figure_of(result: Displayable, name: str | None = None) -> canvas.ChartFigure:
    """The main chart, or the one named. It has no title, as a paper's caption gives that."""
    charts = result.charts()
    if not charts:
        raise InputError("This result has no chart.")
    for chart in charts:
        if name in (None, chart.name):
            return draw(chart, Palette.of(result.model_names(), charts))
    raise unknown("chart", name, [chart.name for chart in charts])


def svg_of(chart: Chart, palette: Palette, salt: str = "") -> tuple[str, float]:
    """An <svg> element whose text is text, and its width in inches. `salt` keeps its ids apart from others'."""
    text = io.StringIO()
    figure = draw(chart, palette)
    figure.salt = salt
    # Warning filters are global too, so they change only under the style's lock.
    with canvas.styled(), warnings.catch_warnings():
        # The browser draws the text, with fonts of its own.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(
            text, format="svg", dpi=150, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
        )
    svg = text.getvalue()
    svg = re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :])
    svg = re.sub(r"<style.*?</style>", "", svg, count=1).replace("<svg", '<svg stroke-linejoin="round"', 1)
    svg = re.sub(r' d="[^"<>]*"(?=[^<>]*>)', lambda path: re.sub(r"(\.\d\d)\d+| \n", r"\1", path[0]), svg)
    return re.sub(r">\s*\n\s*<", "><", svg), figure.get_figwidth()
