"""The variance of AUCs and of their differences (DeLong et al., 1988; for groups, Obuchowski, 1997)."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from foldwise.core.arrays import Array, Codes, Column, Floats, Indices, Mask
from foldwise.core.errors import InputError
from foldwise.core.inputs import check_aligned
from foldwise.core.jit import helper, kernel
from foldwise.core.labels import as_labels, rows_by_code
from foldwise.core.outputs import ReadOptions, as_predictions
from foldwise.core.predictions import Predictions
from foldwise.core.threads import blocks, thread_map
from foldwise.core.ties import difference
from foldwise.metrics import order
from foldwise.metrics.metric import absent_class
from foldwise.metrics.ranking import AUC
from foldwise.metrics.ranks import Contest, Ranks, one_vs_one, positive_or
from foldwise.stats.moments import Moments, by_group, jackknife_factors, satterthwaite_units
from foldwise.stats.result import Alternative, TestResult
from foldwise.stats.tails import Question


@dataclass(frozen=True)
class Areas:
    """Each model's AUC, and moments of the units' influence on them, whose squares are the variances.

    `scarce` is the effective number of units that the variances rest on; `rarest` that of the smallest class.
    `jackknifed` allows for groups of unequal size, and for weights.
    """

    values: Floats
    influence: Moments
    scarce: float
    rarest: float
    jackknifed: Moments | None = None


@kernel(interpretable=True)
def _place(places: Indices, scores: Floats, signed: Floats, placements: Floats) -> float:
    """For each row, the weight of the other class above it, ties counting half. Gives the area under the curve."""
    start, tp, fp, area = 0, 0.0, 0.0, 0.0
    while start < len(scores):
        end, up, right = start, 0.0, 0.0
        while end < len(scores) and scores[end] == scores[start]:
            up = up + max(signed[end], 0.0)
            right = right + max(-signed[end], 0.0)
            end = end + 1
        for row in range(start, end):
            placements[places[row]] = fp + right / 2 if signed[row] > 0 else tp + up / 2
        area += right * (tp + up / 2)
        start, tp, fp = end, tp + up, fp + right
    return area


@kernel(interpretable=True)
def _centre(placements: Floats, positive: Mask, middles: Floats, scales: Floats) -> None:
    for row in range(len(placements)):
        side = int(positive[row])
        placements[row] = (placements[row] - middles[side]) * scales[side]


def _influence(placements: Floats, positive: Mask, area: float, sides: Floats, units: Floats) -> Floats:
    """Placements as deviations from the AUC, scaled so that their squares sum to its variance. Negatives first."""
    pairs = sides.prod()
    with np.errstate(all="ignore"):
        scales = np.array([1.0, -1.0]) / pairs * np.sqrt(np.where(units > 1, units / (units - 1), np.nan))
        _centre(placements, positive, np.array([area, pairs - area]) / sides, scales)
    return placements


def _sides(contest: Contest, groups: Codes | None) -> tuple[Floats, Floats]:
    """The total weight and the units of the negatives and of the positives."""
    if groups is None and contest.weights is None:
        count = np.count_nonzero(contest.positive)
        sides = np.array([len(contest.positive) - count, count], np.float64)
        return sides, sides
    weights = np.array([~contest.positive, contest.positive]) * (
        1.0 if contest.weights is None else contest.weights
    )
    if groups is not None:
        weights = by_group(
            weights, groups if contest.rows is None else groups[contest.rows], int(groups.max()) + 1
        )
    moments = Moments.of(weights)
    return moments.sums, moments.nonzero.astype(np.float64)


def auc_influence(rows: Predictions, tally: Ranks, groups: Codes | None) -> tuple[float, Floats, Floats]:
    """The mean AUC of the contests, the rows' influence on it, and the units of each side of each contest."""
    values = []
    all_units = []
    total = np.zeros(len(rows))
    for contest in tally.contests(rows):
        sides, units = _sides(contest, groups)
        placements = np.empty(len(contest.scores))
        area = _place(*contest.ordered(), placements)
        influence = _influence(placements, contest.positive, area, sides, units)
        total[slice(None) if contest.rows is None else contest.rows] += influence
        values.append(area / sides.prod() if sides.all() else math.nan)
        all_units.append(units)
    total *= (1.0 if rows.weights is None else rows.weights) / max(len(values), 1)
    return (float(np.mean(values)) if values else math.nan), total, np.array(all_units or [np.zeros(2)])


def _scarce(units: Floats) -> float:
    """Satterthwaite's count, were the placements equally spread in every class."""
    if not units.all():
        return 0.0
    # Each class is the positive side of as many contests, which makes up for that many copies of it.
    classes = units[0] if len(units) == 1 else units[:, 1]
    copies = max((math.sqrt(1 + 4 * len(units)) - 1) / 2, 1) if units[:, 0].max() <= units[:, 1].max() else 1
    return satterthwaite_units(classes) / copies


def areas_of(models: Sequence[Predictions], tally: Ranks, groups: Codes | None) -> Areas:
    measured = thread_map(
        lambda rows: auc_influence(rows, tally, groups), models, len(models) * len(models[0])
    )
    influence = np.array([entry[1] for entry in measured])
    units = measured[0][2]

    def moments_of(of_rows: Floats) -> Moments:
        with np.errstate(invalid="ignore"):
            return Moments.of(of_rows if groups is None else by_group(of_rows, groups, int(groups.max()) + 1))

    plain = groups is None and models[0].weights is None
    jackknifed = None if plain else moments_of(influence * _leverage(models[0], groups))
    values = np.array([entry[0] for entry in measured])
    return Areas(values, moments_of(influence), _scarce(units), units.min(), jackknifed)


def _leverage(rows: Predictions, groups: Codes | None) -> Floats:
    """Each row's factor from Obuchowski's influence to the jackknife's, by its group's share of its class."""
    sides = rows.truth if rows.positive is None else rows.is_positive.astype(np.int32)
    weights = np.ones(len(rows)) if rows.weights is None else rows.weights
    factors = np.ones(len(rows))
    for members in filter(len, rows_by_code(sides)):
        codes = np.arange(len(members)) if groups is None else groups[members]
        sizes = np.bincount(codes, weights[members])
        count = int(np.count_nonzero(sizes)) or 1
        factors[members] = jackknife_factors(sizes[codes] / (sizes.sum() or 1), count) * np.sqrt(
            1 - 1 / count
        )
    return factors


@helper
def _last_below(ascending: Array, start: int, score: float, or_equal: bool) -> int:
    """Gallops down from `start`, since the next score's place is near the last one's. Entry 0 is −infinity."""
    high, step = start + 1, 1
    low = start
    while ascending[low] > score or (ascending[low] == score and not or_equal):
        high = low
        low = max(low - step, 0)
        step = 2 * step
    while high - low > 1:
        middle = (low + high) // 2
        if ascending[middle] < score or (ascending[middle] == score and or_equal):
            low = middle
        else:
            high = middle
    return low


@kernel
def _place_among(
    places: Indices, scores: Floats, positive: Mask, positives: Array, negatives: Array, placements: Floats
) -> None:
    """As `_place`, for some rows in descending order, among the sorted sides of all rows."""
    for side in (False, True):
        others = negatives if side else positives
        at_most = below = len(others) - 1
        last = np.inf
        for row in range(len(scores)):
            if positive[row] == side:
                if scores[row] != last:
                    at_most = _last_below(others, below, scores[row], True)
                    below = _last_below(others, at_most, scores[row], False)
                    last = scores[row]
                placements[places[row]] = len(others) - 1 - (at_most + below) / 2


def areas_in_parts(parts: Sequence[tuple[Mask, Sequence[Array]]]) -> Areas:
    """The same for one positive class and plain rows, given each part's (positive, scores of each model).

    Beside the parts, it holds only one sorted copy of each model's scores.
    """
    count = sum(int(np.count_nonzero(positive)) for positive, _ in parts)
    sides = np.array([sum(len(positive) for positive, _ in parts) - count, count], np.float64)
    models = range(len(parts[0][1]))
    ordered = [
        order.sorted_sides([(positive, scores[model]) for positive, scores in parts]) for model in models
    ]
    values = thread_map(
        lambda both: AUC.over(order.merged_steps(*both), sides[1], sides[0], {}), ordered, 10**6
    )

    def placed(positive: Mask, scores: Array, model: int) -> Floats:
        places, descending = order.descending(scores)
        placements = np.empty(len(scores))
        _place_among(places, descending, order.gathered(positive, places), *ordered[model], placements)
        return _influence(placements, positive, values[model] * sides.prod(), sides, sides)

    def pieces() -> Iterator[tuple[Mask, list[Array]]]:
        for positive, scores in parts:
            yield from (
                (positive[rows], [s[rows] for s in scores]) for rows in blocks(len(positive), 1 << 21)
            )

    moments = thread_map(
        lambda piece: Moments.of(np.array([placed(piece[0], piece[1][model], model) for model in models])),
        list(pieces()),
        10**6,
    )
    return Areas(np.array(values), reduce(add, moments), _scarce(sides[None]), sides.min())


def delong(
    y: Column,
    a: Column,
    b: Column,
    *,
    positive: object = None,
    groups: Column | None = None,
    weights: Column | None = None,
    alternative: Alternative = "two-sided",
    confidence: float = 0.95,
) -> TestResult:
    """DeLong's test of two models' AUCs on the same rows. The effect is a's AUC minus b's.

    Args:
        y: The true classes.
        a, b: Each model's scores; higher means positive.
        positive: The positive class, where the labels do not show it.
        groups: Each row's group, if rows within a group are not independent (Obuchowski's form).
        weights: Sampling weights of the rows.
        alternative: "two-sided", "greater" (a is above b) or "less".
        confidence: The level of the interval; the test rejects when p is below 1 − confidence.

    >>> y = [0, 0, 0, 0, 1, 1, 1, 1]
    >>> result = fw.stats.delong(y, [1, 2, 3, 5, 4, 6, 7, 8], [1, 6, 3, 7, 4, 2, 5, 8])
    >>> result.effect, round(result.p, 3)
    (0.375, 0.1)
    """
    question = Question(alternative, confidence)
    check_aligned({"the truth": y, "the groups": groups})
    models = as_predictions(y, {"a": a, "b": b}, ReadOptions(("scores",), positive=positive), weights)
    codes = None if groups is None else as_labels(groups, "the groups").codes
    areas = areas_of(models, Ranks(positive_or(one_vs_one)), codes)
    if np.isnan(areas.values).any():
        raise InputError(f"There is no AUC to test: {absent_class(models[0])}.")
    if areas.rarest <= 1:
        raise InputError("DeLong's test needs at least two independent rows or groups of each class.")
    effect = float(difference(*areas.values))
    variance = areas.influence.gaps[0, 1]
    if variance <= 1e-20 * areas.influence.squares.max():
        return question.without_spread("delong", effect)
    return question.studentised("delong", effect, math.sqrt(variance))
