"""The confusion matrix, shaded by each cell's share of its true class."""

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, to_rgb

from foldwise.report.charts import canvas
from foldwise.report.palette import INK, Palette
from foldwise.report.views import MatrixChart

# In inches: the widest grid that prints unshrunk beside its labels, and the longest label set upright.
_WIDEST_GRID = 4.7
_LONGEST_UPRIGHT = 1.0


def _count_text(count: float) -> str:
    return f"{count:,.0f}" if count >= 100 or count == round(count) else f"{count:.3g}"


def draw_matrix(chart: MatrixChart, palette: Palette) -> canvas.ChartFigure:
    counts = np.asarray(chart.counts, float)
    classes = len(chart.labels)
    totals = counts.sum(axis=1, keepdims=True)
    shares = counts / np.where(totals > 0, totals, 1)
    written = counts
    cell = max(min(0.9, 2.6 / classes), canvas.inches([_count_text(counts.max())]) + 0.06, 0.2)
    x_label = chart.x_label
    if cell * classes > _WIDEST_GRID:
        cell = _WIDEST_GRID / classes
        if canvas.inches([_count_text(counts.max())]) > cell:
            written = np.round(100 * shares)
            x_label += " (numbers are % of the true class)"

    rows = [canvas.fitted(label, 30, lines=max(48 // classes, 1)) for label in chart.labels]
    columns = rows
    is_upright = canvas.inches(rows) + 0.04 > cell
    if is_upright and canvas.inches(rows) > _LONGEST_UPRIGHT:
        columns = [str(place + 1) for place in range(classes)]
        rows = [f"{label} ({number})" for label, number in zip(rows, columns, strict=True)]
        is_upright = False
    below = canvas.inches(columns) if is_upright else canvas.height_of(columns)
    row_height = max(min(cell, 0.6), canvas.height_of(rows) + 0.02)
    figure = canvas.new_figure(cell * classes + canvas.inches(rows) + 0.4, row_height * classes + below + 0.4)
    axes = figure.add_subplot()

    shades = LinearSegmentedColormap.from_list("share", ["#f7f9fb", palette.colour(chart.model)])
    edges = np.arange(classes + 1) - 0.5
    axes.pcolormesh(edges, edges, shares, cmap=shades, vmin=0, vmax=1, edgecolors="white", linewidth=1.2)
    for (row, column), count in np.ndenumerate(written):
        share = shares[row, column]
        colour = "white" if np.dot(to_rgb(shades(share)), [0.3, 0.59, 0.11]) < 0.53 else INK
        if classes <= 5:
            axes.text(column, row, _count_text(count), ha="center", va="bottom", color=colour, weight="bold")
            axes.text(column, row + 0.04, f"{share:.0%}", ha="center", va="top", color=colour)
        elif count:
            axes.text(column, row, _count_text(count), ha="center", va="center", color=colour)

    axes.invert_yaxis()
    axes.set_xticks(range(classes), columns, rotation=90 if is_upright else 0)
    axes.set_yticks(range(classes), rows)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    canvas.label_axes(axes, x_label, chart.y_label)
    return figure
