"""Curves with bands, and clouds of points."""

import math
from collections import Counter
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from foldwise.report.charts import canvas
from foldwise.report.palette import GREY, INK, Palette
from foldwise.report.views import LineChart, Series

_DASHES: tuple[Any, ...] = ("-", "--", ":", "-.", (0, (7, 2)), (0, (3, 1, 1, 1, 1, 1)))
_SHAPES = "oDs^vPX<"
# More dots than this are embedded as a picture, which keeps the page small and quick to scroll.
_MOST_VECTOR_DOTS = 600


def draw_lines(chart: LineChart, palette: Palette) -> canvas.ChartFigure:
    figure = canvas.new_figure(canvas.WIDTH, 3.1 if chart.square else 2.6)
    axes = figure.add_subplot()
    entries: dict[str, Artist] = {}
    spare = cycle(palette.spare())
    colours = dict(palette.colours)
    seen: Counter[tuple[str, str]] = Counter()
    bands = sum(series.low is not None for series in chart.series)
    dots = sum(len(series.x) for series in chart.series if series.style == "points")
    for series in chart.series:
        owner = series.model or series.label
        if owner not in colours and not series.reference:
            colours[owner] = next(spare)
        colour = GREY if series.reference else colours[owner]
        # Series that share a colour differ in their dashes.
        turn = seen[colour, series.style] + (1 if series.reference or series.style == "dashed" else 0)
        seen[colour, series.style] += 1
        if series.low is not None and series.high is not None:
            alpha = min(0.17, 0.3 / bands)
            axes.fill_between(series.x, series.low, series.high, color=colour, alpha=alpha, linewidth=0)
        handle = _draw_series(axes, series, colour, turn, dots)
        if series.label:
            entries.setdefault(series.label, handle)
    if len(entries) == 1 and not chart.markers and not palette.colours.keys() & entries.keys():
        entries.clear()
    _draw_markers(axes, chart, colours, entries)
    _scale(axes, chart)
    canvas.label_axes(axes, chart.x_label, chart.y_label)
    canvas.add_legend(figure, [(handle, label) for label, handle in entries.items()])
    return figure


def _draw_series(axes: Axes, series: Series, colour: str, turn: int, dots: int) -> Artist:
    if series.style == "points":
        size, alpha = (4.5, 0.9) if dots <= 60 else (3.2, 0.55) if dots <= _MOST_VECTOR_DOTS else (2.2, 0.35)
        cloud: Any = {"markersize": size, "alpha": alpha, "mew": 0, "rasterized": dots > _MOST_VECTOR_DOTS}
        axes.plot(series.x, series.y, "o", color=colour, **cloud)
        return Line2D([], [], color=colour, marker="o", linestyle="", markersize=4)
    if series.style == "faint":
        return axes.plot(series.x, series.y, color=colour, alpha=0.45, linewidth=0.5, zorder=1)[0]
    return axes.plot(
        series.x,
        series.y,
        color=colour,
        linestyle=_DASHES[turn % len(_DASHES)],
        linewidth=1 if series.reference else 1.5,
        marker=_SHAPES[turn % len(_SHAPES)] if series.style == "line+points" or len(series.x) == 1 else "",
        markersize=3.4,
        zorder=2 if series.reference else 3,
    )[0]


def _draw_markers(axes: Axes, chart: LineChart, colours: dict[str, str], entries: dict[str, Artist]) -> None:
    """Markers are explained in the legend, where their labels cannot collide."""
    shapes = dict(zip(dict.fromkeys(marker.label for marker in chart.markers), cycle(_SHAPES)))
    for marker in chart.markers:
        colour = colours.get(marker.model or marker.label, INK)
        look: Any = {"marker": shapes[marker.label], "linestyle": "", "mfc": "white", "mew": 1.4, "ms": 6}
        axes.plot([marker.x], [marker.y], color=colour, zorder=5, **look)
        shared = sum(other.label == marker.label for other in chart.markers) > 1
        entries.setdefault(marker.label, Line2D([], [], color=INK if shared else colour, **look))
    entries.pop("", None)


def _padded(limits: tuple[float, float], log: bool) -> tuple[float, float]:
    """A little room, so that a curve along the edge is not cut in half."""
    room = 0 if log else 0.015 * (limits[1] - limits[0]) or 0.5
    return limits[0] - room, limits[1] + room


def _log_ticks(axis: Axis) -> None:
    low, high = axis.get_view_interval()
    decades = abs(math.log10(high / low))
    if decades < 0.7:
        canvas.number_ticks(axis, 5)
    else:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if decades < 2.4 else (1,), numticks=7))
        axis.set_major_formatter(FuncFormatter(canvas.tick_text))
    axis.set_minor_locator(NullLocator())


def _scale(axes: Axes, chart: LineChart) -> None:
    xs = np.concatenate([np.empty(0), *(series.x for series in chart.series)])
    ys = np.concatenate([np.empty(0), *(series.y for series in chart.series)])
    for axis, name, values, log, limits in (
        (axes.xaxis, "x", xs, chart.log_x, chart.x_limits),
        (axes.yaxis, "y", ys, chart.log_y, chart.y_limits),
    ):
        log = log and bool(np.any(np.isfinite(values) & (values > 0)))
        if log:
            axes.set(**{f"{name}scale": "log"})
        if limits and np.isfinite(limits).all():
            axes.set(**{f"{name}lim": _padded(limits, log)})
        if log:
            _log_ticks(axis)
        else:
            wide = name == "x" and max(map(abs, axis.get_view_interval())) >= 1e4
            whole = name == "x" and not limits and values.max(initial=0) > 1 and bool(np.all(values % 1 == 0))
            canvas.number_ticks(axis, 3 if wide else 6, whole=whole)
    if chart.x_ticks:
        _name_ticks(axes, chart)
    if chart.square:
        axes.set_box_aspect(1)
    axes.grid()


def _name_ticks(axes: Axes, chart: LineChart) -> None:
    places = range(0, len(chart.x_ticks), math.ceil(len(chart.x_ticks) / 12))
    labels = [canvas.fitted(chart.x_ticks[place], 40) for place in places]
    widest = canvas.inches(labels)
    if (widest + 0.08) * len(labels) < canvas.WIDTH - 0.9:
        axes.set_xticks(places, labels)
        return
    upright = widest > 1.2
    axes.set_xticks(
        places, labels, rotation=90 if upright else 40, ha="right", va="center", rotation_mode="anchor"
    )
    if figure := axes.get_figure(root=True):
        figure.set_figheight(figure.get_figheight() + widest * (1 if upright else 0.6))
