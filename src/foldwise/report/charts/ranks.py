"""The critical-difference diagram.

Demšar's form joins a group with a bar along the rank axis, which also covers every model ranked in between.
Where that would mislead, or be too crowded to follow, each model gets a row and each group a column.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

from matplotlib.axes import Axes

from foldwise.report.charts import canvas
from foldwise.report.palette import FAINT, GREY, INK, Palette
from foldwise.report.views import RankChart

_MOST_CLASSIC = 14
# In inches.
_AXIS = 2.6
_SHORTEST_AXIS = 1.0
_OVERHANG = 0.035
_COLUMN = 0.1
_PRINTED_WIDTH = 7.5


def draw_ranks(chart: RankChart, palette: Palette) -> canvas.ChartFigure:
    names = sorted(chart.mean_ranks, key=chart.mean_ranks.__getitem__)
    place = {name: index for index, name in enumerate(names)}
    groups = sorted(sorted(place[name] for name in group) for group in chart.groups if len(group) > 1)
    ranks = [chart.mean_ranks[name] for name in names]
    if len(names) <= _MOST_CLASSIC and bars_cover_only_members(ranks, groups):
        return _classic(chart, names, groups, palette)
    return _ladder(chart, names, groups, palette)


def bars_cover_only_members(ranks: Sequence[float], groups: Sequence[Sequence[int]]) -> bool:
    clearance = 1.6 * _OVERHANG * max(len(ranks) - 1, 1) / _AXIS
    return not any(
        ranks[group[0]] - clearance <= rank <= ranks[group[-1]] + clearance
        for group in groups
        for model, rank in enumerate(ranks)
        if model not in group
    )


def _sheet(left: float, right: float, top: float, bottom: float) -> tuple[canvas.ChartFigure, Axes]:
    """Bare axes that count inches, downwards."""
    figure = canvas.ChartFigure(figsize=(right - left, bottom - top))
    figure.set_layout_engine("none")
    axes = figure.add_axes((0, 0, 1, 1), xlim=(left, right), ylim=(bottom, top))
    axes.set_axis_off()
    return figure, axes


def _position(rank: float, models: int, length: float = _AXIS) -> float:
    return length * (rank - 1) / max(models - 1, 1)


def _rank_axis(axes: Axes, chart: RankChart, length: float = _AXIS, grid_depth: float = 0) -> None:
    models = len(chart.mean_ranks)
    step = next(step for step in (1, 2, 5, 10, 20, 50, 100, models) if models / step <= 4 * length)
    axes.plot([0, length], [0, 0], color=INK, linewidth=0.8, solid_capstyle="projecting")
    for rank in range(1, models + 1, step) if step <= 2 else [1, *range(step, models + 1, step)]:
        x = _position(rank, models, length)
        axes.plot([x, x], [-0.045, 0], color=INK, linewidth=0.8)
        axes.plot([x, x], [0, grid_depth], color=FAINT, linewidth=0.6, zorder=0)
        axes.text(x, -0.08, str(rank), ha="center")
    axes.text(length / 2, -0.27, chart.x_label or "mean rank (1 is best)", ha="center", color=GREY)
    if chart.critical_difference:
        end = min(_position(1 + chart.critical_difference, models, length), length)
        axes.plot([0, end], [-0.48, -0.48], "|-" if end < length else "-", color=INK, linewidth=1, ms=5)
        axes.text(0, -0.56, f"critical difference {chart.critical_difference:.2f}")


def _top(chart: RankChart) -> float:
    return -0.75 if chart.critical_difference else -0.45


def _classic(
    chart: RankChart, names: list[str], groups: list[list[int]], palette: Palette
) -> canvas.ChartFigure:
    labels = [canvas.fitted(name, 26) for name in names]
    xs = [_position(chart.mean_ranks[name], len(names)) for name in names]
    half = math.ceil(len(names) / 2)
    pitch = 0.07 + canvas.height_of(labels)
    first = 0.28 + 0.1 * len(groups)
    left, right = (canvas.inches(side) + 0.55 for side in (labels[:half], labels[half:]))
    figure, axes = _sheet(-left, _AXIS + right, _top(chart), first + pitch * (half - 0.4))
    _rank_axis(axes, chart)
    for model, (name, label, x) in enumerate(zip(names, labels, xs, strict=True)):
        on_left = model < half
        y = first + pitch * (model if on_left else len(names) - 1 - model)
        edge = 0 if on_left else _AXIS
        outwards = -1 if on_left else 1
        axes.plot([x, x, edge + 0.4 * outwards], [0, y, y], color=palette.colour(name), linewidth=1.1)
        axes.text(edge + 0.46 * outwards, y, label, ha="right" if on_left else "left", va="center")
        rank = f"{chart.mean_ranks[name]:.2f}"
        axes.text(edge + 0.4 * outwards, y - 0.03, rank, ha="left" if on_left else "right", color=GREY)
    for level, group in enumerate(groups):
        span = [xs[group[0]] - _OVERHANG, xs[group[-1]] + _OVERHANG]
        y = 0.14 + 0.1 * level
        axes.plot(span, [y, y], color=INK, linewidth=3, solid_capstyle="butt", zorder=3, gid="group")
    return figure


def _ladder(
    chart: RankChart, names: list[str], groups: list[list[int]], palette: Palette
) -> canvas.ChartFigure:
    by_pairs = len(groups) > len(names)
    labels = [canvas.fitted(name, 40 if len(names) <= 24 else 24, lines=3) for name in names]
    if by_pairs:
        labels = [f"{label}  ({model + 1})" for model, label in enumerate(labels)]
    pitch = canvas.height_of(labels) + (0.1 if len(names) <= _MOST_CLASSIC else 0.03)
    ys = [pitch * (model + 0.8) for model in range(len(names))]
    left = canvas.inches(labels) + 0.22
    count = min(len(groups), len(names))
    room = _PRINTED_WIDTH - left - 0.75
    # A figure wider than the page is printed smaller, text and all, so the columns narrow first.
    column = min(max((room - _SHORTEST_AXIS) / max(count, 1), _COLUMN / 2), _COLUMN)
    length = min(max(room - column * count, _SHORTEST_AXIS), _AXIS)
    start = length + 0.65
    end = start + column * (count - 0.5)
    heading = "pairs not shown to differ" if by_pairs else "groups" if groups else ""
    right = max(end, start + canvas.inches([heading])) + 0.14
    figure, axes = _sheet(-left, right, _top(chart), ys[-1] + 0.7 * pitch)
    _rank_axis(axes, chart, length, ys[-1] + 0.5 * pitch)
    axes.hlines(ys, -0.06, length, color=FAINT, linewidth=0.6, zorder=0)
    axes.hlines(ys, start - _COLUMN, end, color=FAINT, linewidth=0.6, zorder=0)
    xs = [_position(chart.mean_ranks[name], len(names), length) for name in names]
    axes.scatter(xs, ys, s=24, c=[palette.colour(name) for name in names], linewidths=0, zorder=3)
    for name, label, y in zip(names, labels, ys, strict=True):
        axes.text(-0.12, y, label, ha="right", va="center")
        axes.text(length + 0.48, y, f"{chart.mean_ranks[name]:.2f}", ha="right", va="center", color=GREY)
    axes.text(start - 0.04, -0.27 if by_pairs else -0.08, heading, color=GREY)
    draw_ties = _draw_pairs if by_pairs else _draw_groups
    draw_ties(axes, groups, ys, start, column)
    return figure


def _draw_groups(axes: Axes, groups: list[list[int]], ys: list[float], start: float, column: float) -> None:
    """A dot for each member. A bar joins neighbours; a hairline steps round the models in between."""
    for place, group in enumerate(groups):
        x = start + column * place
        aside = x + 0.45 * column
        members = [ys[model] for model in group]
        axes.plot([x] * len(group), members, "o", color=INK, markersize=42 * column, mew=0, gid="members")
        runs = [y for a, b in pairwise(group) if b == a + 1 for y in (ys[a], ys[b], math.nan)]
        axes.plot([x] * len(runs), runs, color=INK, linewidth=1.6, gid="group")
        for a, b in pairwise(group):
            if b > a + 1:
                detour = [ys[a], ys[a] + 0.07, ys[b] - 0.07, ys[b]]
                axes.plot([x, aside, aside, x], detour, color=GREY, linewidth=0.7, zorder=1)


def _draw_pairs(axes: Axes, groups: list[list[int]], ys: list[float], start: float, column: float) -> None:
    """With more groups than models, a table of pairs is the smaller picture."""
    pairs = sorted({(a, b) for group in groups for a in group for b in group if a != b})
    xs = [start + column * model for model in range(len(ys))]
    pair_xs = [xs[a] for a, _ in pairs]
    axes.plot(pair_xs, [ys[b] for _, b in pairs], "s", color=INK, markersize=55 * column, mew=0, gid="pairs")
    axes.plot(xs, ys, "s", color=FAINT, markersize=55 * column, mew=0)
    for model in range(0, len(ys), 1 if len(ys) < 10 else math.ceil(2 * _COLUMN / column)):
        axes.text(xs[model], -0.06, str(model + 1), ha="center")
