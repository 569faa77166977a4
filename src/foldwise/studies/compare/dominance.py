"""Whose ROC curve encloses whose, and which model costs least over which range of costs, on these rows."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby, pairwise, permutations

import numpy as np

from foldwise.core.arrays import Floats
from foldwise.core.errors import listed
from foldwise.core.ties import TOLERANCE
from foldwise.metrics.curves import Points


def _turned(points: Points) -> tuple[Floats, Floats]:
    """The ROC curve against the sum of its two rates, along which it has no vertical stretch."""
    roc = points.roc()
    return roc.x + roc.y, roc.y


def enclosures(points: Mapping[str, Points]) -> list[tuple[str, str]]:
    """The pairs (outer, inner) in which the first's curve is nowhere below the second's, and somewhere above."""
    turned = {name: _turned(each) for name, each in points.items()}
    coarse = {name: np.interp(np.linspace(0, 2, 2001), *curve) for name, curve in turned.items()}
    found = []
    for a, b in permutations(turned, 2):
        if (coarse[a] - coarse[b]).min() >= -TOLERANCE:  # Most pairs cross, which a few points show.
            gaps = (
                turned[a][1] - np.interp(turned[a][0], *turned[b]),
                np.interp(turned[b][0], *turned[a]) - turned[b][1],
            )
            if min(gap.min() for gap in gaps) >= -TOLERANCE and max(gap.max() for gap in gaps) > TOLERANCE:
                found.append((a, b))
    return found


@dataclass(frozen=True)
class CostRange:
    """`models` cost least from `low` to `high` on the cost curve's x axis; none, if a trivial rule does as well.

    The ratios are the same range as c_fn / c_fp, at the observed share of positives.
    """

    models: tuple[str, ...]
    low: float
    high: float
    ratio_low: float
    ratio_high: float

    def phrase(self) -> str:
        if self.low == 0:
            return "at any ratio" if self.high == 1 else f"below {self.ratio_high:.3g}"
        low, high = f"{self.ratio_low:.3g}", f"{self.ratio_high:.3g}"
        if self.high == 1:
            return f"above {low}"
        return f"near {low}" if low == high else f"from {low} to {high}"


def cost_ranges(hulls: Mapping[str, Points]) -> list[CostRange]:
    # The hull of all the models' corners together has a corner wherever the winner can change.
    first = next(iter(hulls.values()))
    tp, fp = (
        np.concatenate([getattr(h, side) / getattr(h, side)[-1] for h in hulls.values()])
        for side in ("tp", "fp")
    )
    order = np.lexsort((tp, fp))
    pooled = Points(np.zeros(len(tp)), np.maximum.accumulate(tp[order]), fp[order])
    corners = pooled.take(np.unique(pooled.tp + pooled.fp, return_index=True)[1]).hull().cost_corners()
    middles = (corners[1:] + corners[:-1]) / 2
    costs = np.array([hull.costs(middles) for hull in hulls.values()])
    wins = (costs <= costs.min(0) + TOLERANCE) & (costs < np.minimum(middles, 1 - middles) - TOLERANCE)
    winners = [tuple(name for name, won in zip(hulls, column, strict=True) if won) for column in wins.T]

    def ratio(x: float) -> float:
        return x / (1 - x) * float(first.fp[-1] / first.tp[-1]) if x < 1 else math.inf

    ranges = []
    for models, run in groupby(
        zip(winners, pairwise(corners.tolist()), strict=True), key=lambda entry: entry[0]
    ):
        spans = [span for _, span in run]
        ranges.append(CostRange(models, spans[0][0], spans[-1][1], ratio(spans[0][0]), ratio(spans[-1][1])))
    return ranges


def sentence_on(enclosed: list[tuple[str, str]], ranges: list[CostRange]) -> str:
    pairs = [f"{outer}'s encloses {inner}'s" for outer, inner in enclosed]
    curves = (
        f"Of the ROC curves, {listed(pairs, 3, quote=False)}" if pairs else "No ROC curve encloses another"
    )
    won = [span for span in ranges if span.models]
    if not won:
        return f"{curves}."
    widest = sorted(sorted(won, key=lambda span: span.low - span.high)[:3], key=lambda span: span.low)
    spans = "; ".join(f"{listed(span.models, 2, quote=False)} {span.phrase()}" for span in widest)
    return (
        f"{curves}. On these rows the least cost, by the ratio of a miss's cost to a false alarm's: {spans}."
    )
