"""Values with intervals, one under another."""

import math
from dataclasses import astuple
from itertools import cycle, groupby

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from foldwise.report import wording
from foldwise.report.charts import canvas
from foldwise.report.palette import GREY, PALE, Palette
from foldwise.report.views import IntervalChart, IntervalRow

_NARROWEST_PLOT = 2.3
_MOST_POINTS = 200


def draw_intervals(chart: IntervalChart, palette: Palette) -> canvas.ChartFigure:
    pitch = 0.3 if len(chart.rows) <= 8 else 0.22 if len(chart.rows) <= 20 else 0.175
    order = {section: place for place, section in enumerate(dict.fromkeys(row.section for row in chart.rows))}
    rows = sorted(chart.rows, key=lambda row: order[row.section])
    ticks: list[tuple[float, str, bool]] = []  # The y axis counts inches from the top.
    depth = 0.04
    for section, members in groupby(rows, lambda row: row.section):
        if ticks:
            depth += 0.06
        heading = [(section, True)] if section else []
        for text, is_heading in heading + [(row.label, False) for row in members]:
            label = canvas.fitted(text, 34 if len(rows) <= 12 else 60)
            height = pitch + (canvas.lines_in(label) - 1) * canvas.LINE_HEIGHT
            ticks.append((depth + height / 2, label, is_heading))
            depth += height

    margin = max((canvas.inches([label]) * (1.15 if bold else 1) for _, label, bold in ticks), default=0)
    figure = canvas.new_figure(max(canvas.WIDTH, margin + _NARROWEST_PLOT + 0.3), depth + 0.6)
    axes = figure.add_subplot()
    axes.set_yticks([y for y, _, _ in ticks], [label for _, label, _ in ticks])
    for text_artist, (_, _, is_heading) in zip(axes.get_yticklabels(), ticks, strict=True):
        text_artist.set_fontweight("bold" if is_heading else "normal")
    heights = [y for y, _, is_heading in ticks if not is_heading]
    entries = _draw_references(axes, chart)
    _draw_rows(axes, rows, heights, palette, pitch)
    axes.set_ylim(depth + 0.04, 0)
    axes.tick_params(axis="y", length=0, pad=6)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    if len(rows) > 20:
        axes.tick_params(axis="x", labeltop=True)
        axes.grid(axis="y", linewidth=0.4)
    longest = len(canvas.tick_text(float(f"{max(map(abs, axes.get_xlim())):.2g}")))
    canvas.number_ticks(axes.xaxis, 3 if longest > 6 else 5 if margin > 1.5 else 7)
    canvas.label_axes(axes, chart.x_label, chart.y_label, figure.get_figwidth() - margin)
    canvas.add_legend(figure, entries)
    return figure


def _draw_references(axes: Axes, chart: IntervalChart) -> list[tuple[Artist, str]]:
    entries: list[tuple[Artist, str]] = []
    ends = [
        end for row in chart.rows for end in (*astuple(row.estimate)[:3], *row.points) if math.isfinite(end)
    ]
    low, high = min(ends, default=0), max(ends, default=0)
    for (name, value), dashes in zip(chart.references.items(), cycle(["--", ":", "-."])):
        # A distant baseline would squeeze the intervals into dots. Zero, which decides a difference, always stays.
        if value and len(chart.rows) > 1 and max(low - value, value - high) > 2 * (high - low) > 0:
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
    colours = [PALE if row.muted else palette.colour(row.model or row.label) for row in rows]
    for row, y, colour in zip(rows, heights, colours, strict=True):
        if len(row.points):
            points = np.sort(row.points)[:: math.ceil(len(row.points) / _MOST_POINTS)]
            # The golden ratio spreads equal values evenly, and alike in every run.
            spread = (np.arange(len(points)) * 0.618034 + 0.5) % 1 - 0.5
            axes.plot(points, y + 0.6 * pitch * spread, "o", color=colour, alpha=0.3, markersize=2.6, mew=0)
    values, lows, highs = (
        np.array([getattr(row.estimate, end) for row in rows]) for end in ("value", "low", "high")
    )
    axes.scatter(
        values, heights, s=34 if pitch > 0.2 else 24, c=colours, edgecolors="white", linewidths=0.7, zorder=4
    )
    ends = np.concatenate([lows, highs])
    axes.update_datalim([(end, 0) for end in ends[np.isfinite(ends)]])
    axes.autoscale_view()
    left, right = axes.set_xlim(axes.get_xlim())
    # An unbounded interval runs to the edge.
    lines: dict[str, object] = {"linewidth": 1.8, "zorder": 3}
    axes.hlines(heights, np.clip(lows, left, right), np.clip(highs, left, right), colours, **lines)  # type: ignore[arg-type]
    for value, y in zip(values, heights, strict=True):
        if not math.isfinite(value):
            word = "undefined" if math.isnan(value) else "infinite"
            axes.text(
                0.02, y, word, transform=axes.get_yaxis_transform(), va="center", color=GREY, style="italic"
            )
