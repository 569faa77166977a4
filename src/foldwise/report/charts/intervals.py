"""Values with intervals, one under another."""

import math
from collections import defaultdict
from itertools import cycle

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from foldwise.report import wording
from foldwise.report.charts import canvas
from foldwise.report.palette import GREY, PALE, Palette
from foldwise.report.views import IntervalChart, IntervalRow

_NARROWEST_PLOT = 1.9
# Inches between the rows of one section.
_STEP = 0.075
_MOST_POINTS = 200


def draw_intervals(chart: IntervalChart, palette: Palette) -> canvas.ChartFigure:
    sections: dict[str | int, list[IntervalRow]] = defaultdict(list)
    for place, row in enumerate(chart.rows):
        sections[row.section or place].append(row)
    pitch = 0.28 if len(sections) <= 8 else 0.21 if len(sections) <= 20 else 0.155
    ticks: dict[float, str] = {}
    placed: dict[float, IntervalRow] = {}
    depth = 0.04  # The y axis counts inches from the top.
    for rows in sections.values():
        label = canvas.fitted(rows[0].section or rows[0].label, 40 if len(sections) <= 20 else 70)
        spread = _STEP * (len(rows) - 1)
        height = pitch + max(canvas.height_of([label]) - canvas.LINE_HEIGHT, spread)
        ticks[depth + height / 2] = label
        placed |= {depth + (height - spread) / 2 + _STEP * place: row for place, row in enumerate(rows)}
        depth += height

    margin = canvas.inches(ticks.values())
    figure = canvas.new_figure(max(canvas.WIDTH, margin + _NARROWEST_PLOT + 0.3), depth + 0.6)
    axes = figure.add_subplot()
    axes.set_yticks(list(ticks), list(ticks.values()))
    entries = _draw_references(axes, chart)
    _draw_rows(axes, list(placed.values()), list(placed), palette, pitch)
    keys = {row.label: _colour(row, palette) for row in chart.rows if row.section}
    entries += [
        (Line2D([], [], color=colour, marker="o", markersize=4), name) for name, colour in keys.items()
    ]
    axes.set_ylim(depth + 0.04, 0)
    axes.tick_params(axis="y", length=0, pad=6)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    if len(sections) > 20:
        axes.tick_params(axis="x", labeltop=True)
        axes.grid(axis="y", linewidth=0.4)
    longest = len(canvas.tick_text(float(f"{max(map(abs, axes.get_xlim())):.2g}")))
    canvas.number_ticks(axes.xaxis, 3 if longest > 5 else 4 if margin > 0.8 else 6)
    canvas.label_axes(axes, chart.x_label, chart.y_label, figure.get_figwidth() - margin)
    canvas.add_legend(figure, entries)
    return figure


def _colour(row: IntervalRow, palette: Palette) -> str:
    return PALE if row.muted else palette.colour(row.model or row.label)


def _draw_references(axes: Axes, chart: IntervalChart) -> list[tuple[Artist, str]]:
    entries: list[tuple[Artist, str]] = []
    drawn = [(row.estimate.value, row.estimate.low, row.estimate.high, *row.points) for row in chart.rows]
    ends = [end for values in drawn for end in values if math.isfinite(end)]
    low = min(ends, default=0)
    high = max(ends, default=0)
    for (name, value), dashes in zip(chart.references.items(), cycle(["--", ":", "-."])):
        # A distant baseline would squeeze the intervals into dots. A lone zero decides a difference, so it stays.
        decides = value == 0 and len(chart.references) == 1
        if not decides and len(chart.rows) > 1 and max(low - value, value - high) > 2 * (high - low) > 0:
            entries.append((Line2D([], [], linestyle=""), f"{name}: {wording.number(value)}, off the scale"))
        elif math.isfinite(value):
            entries.append((axes.axvline(value, color=GREY, linestyle=dashes, linewidth=1), name))
    if chart.margin:
        entries.append((axes.axvspan(*chart.margin, color=GREY, alpha=0.16, linewidth=0), "margin"))
    axes.use_sticky_edges = False
    return entries


def _draw_rows(
    axes: Axes, rows: list[IntervalRow], heights: list[float], palette: Palette, pitch: float
) -> None:
    colours = [_colour(row, palette) for row in rows]
    for row, y, colour in zip(rows, heights, colours, strict=True):
        if len(row.points):
            points = np.sort(row.points)[:: math.ceil(len(row.points) / _MOST_POINTS)]
            # The golden ratio spreads equal values evenly, and alike in every run.
            spread = (np.arange(len(points)) * 0.618034 + 0.5) % 1 - 0.5
            axes.plot(points, y + 0.6 * pitch * spread, "o", color=colour, alpha=0.3, markersize=2.6, mew=0)
    values, lows, highs = (
        np.array([getattr(row.estimate, end) for row in rows]) for end in ("value", "low", "high")
    )
    axes.scatter(values, heights, s=26, c=colours, edgecolors="white", linewidths=0.7, zorder=4)
    ends = np.concatenate([lows, highs])
    axes.update_datalim([(end, 0) for end in ends[np.isfinite(ends)]])
    axes.autoscale_view()
    left, right = axes.set_xlim(axes.get_xlim())
    # An unbounded interval runs to the edge.
    axes.hlines(heights, lows.clip(left, right), highs.clip(left, right), colours, linewidth=1.6, zorder=3)
    for value, y in zip(values, heights, strict=True):
        if not math.isfinite(value):
            word = "undefined" if math.isnan(value) else "infinite"
            axes.text(0.02, y, word, transform=axes.get_yaxis_transform(), va="center", color=GREY)
