"""The confusion matrix, shaded by each cell's share of its true class."""

import math

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, to_rgb

from foldwise.report.charts import canvas
from foldwise.report.palette import FAINT, INK, Palette
from foldwise.report.views import MatrixChart

_MOST_WRITTEN = 14
_MOST_NAMED = 40


def _count_text(count: float) -> str:
    return f"{count:,.0f}" if count >= 100 or count == round(count) else f"{count:.3g}"


def draw_matrix(chart: MatrixChart, palette: Palette) -> canvas.ChartFigure:
    counts = np.asarray(chart.counts, float)
    classes = len(chart.labels)
    totals = counts.sum(axis=1, keepdims=True)
    shares = counts / np.where(totals > 0, totals, 1)
    named = range(0, classes, math.ceil(classes / _MOST_NAMED))
    labels = [canvas.fitted(chart.labels[place], 24 if classes <= 6 else 60) for place in named]
    widest = canvas.inches(labels)
    written = classes <= _MOST_WRITTEN
    cell = canvas.inches([_count_text(counts.max())]) + 0.12 if written else canvas.LINE_HEIGHT
    side = max(min(0.85 * classes, 2.8), cell * len(named), 0.25 * classes * written)
    turned = widest + 0.06 > side / len(named)
    below = widest if turned else canvas.LINE_HEIGHT * max(map(canvas.lines_in, labels))
    figure = canvas.new_figure(side + widest + (0.5 if written else 1.3), side + below + 0.45)
    axes = figure.add_subplot()

    shades = LinearSegmentedColormap.from_list("share", ["#f7f9fb", palette.colour(chart.model)])
    edges = np.arange(classes + 1) - 0.5
    if written:
        axes.pcolormesh(edges, edges, shares, cmap=shades, vmin=0, vmax=1, edgecolors="white", linewidth=1.2)
    else:
        # Each pixel shows the largest share in its block, so that a confusion stays visible.
        starts = np.arange(0, classes, math.ceil(classes / 250))
        pooled = np.maximum.reduceat(np.maximum.reduceat(shares, starts, axis=0), starts, axis=1)
        extent = (edges[0], edges[-1], edges[-1], edges[0])
        image = axes.imshow(pooled, cmap=shades, vmin=0, vmax=1, extent=extent, interpolation="nearest")
        figure.colorbar(image, shrink=0.5, label="share of the true class").outline.set_edgecolor(FAINT)
    for (row, column), count in np.ndenumerate(counts if written else np.empty((0, 0))):
        share = shares[row, column]
        colour = "white" if np.dot(to_rgb(shades(share)), [0.3, 0.59, 0.11]) < 0.53 else INK
        if classes <= 5:
            axes.text(column, row, _count_text(count), ha="center", va="bottom", color=colour, weight="bold")
            axes.text(column, row + 0.04, f"{share:.0%}", ha="center", va="top", color=colour, size=7.5)
        elif count:
            axes.text(column, row, _count_text(count), ha="center", va="center", color=colour)

    axes.set(xlim=(edges[0], edges[-1]), ylim=(edges[-1], edges[0]), aspect=1)
    upright = {"rotation": 90, "ha": "right", "va": "center", "rotation_mode": "anchor"}
    axes.set_xticks(named, labels, **(upright if turned else {}))  # type: ignore[arg-type]
    axes.set_yticks(named, labels)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    canvas.label_axes(axes, chart.x_label or "predicted", chart.y_label or "true")
    return figure
