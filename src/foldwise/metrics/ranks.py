"""The tally of metrics that depend on the order of scores: class weight per distinct score."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import permutations
from typing import Any, Protocol

import numpy as np

from foldwise.core import limits
from foldwise.core.arrays import Array, Floats, Indices, Mask
from foldwise.core.jit import kernel
from foldwise.core.labels import rows_by_code
from foldwise.core.predictions import Predictions
from foldwise.core.threads import blocks, thread_map
from foldwise.metrics import order
from foldwise.metrics.order import Steps
from foldwise.metrics.tally import TILE_ROWS, Batch, Options, Resampler, Tally


class Sweep(Protocol):
    """A formula over steps. Tiles hold one column per replicate, or have no such axis for the data itself."""

    @property
    def needs_totals(self) -> bool:
        """Whether it must know the classes' total weights before the first step."""

    def over(self, tiles: Iterable[Steps], positives: Any, negatives: Any, options: Options) -> Any: ...


@dataclass(slots=True)
class Contest:
    """One class against others. `rows` says which rows take part, unless all do."""

    positive: Mask
    scores: Array
    weights: Floats | None = None
    rows: Indices | None = None

    def tiles(self, every_score: bool = True) -> tuple[Iterator[Steps], float, float]:
        """The steps, and the total weights of positives and of negatives."""
        if self.weights is None:
            positives, negatives = order.sorted_sides([(self.positive, self.scores)])
            steps = order.merged_steps(positives, negatives, every_score)
            return steps, len(positives) - 1.0, len(negatives) - 1.0
        _, ordered, signed = self.ordered()
        sides = (float(np.einsum("i,i", side, self.weights)) for side in (self.positive, ~self.positive))
        return order.collected_steps(ordered, signed), *sides  # type: ignore[return-value]

    def steps(self) -> Steps:
        """All the steps at once."""
        parts, end = np.empty((3, len(self.scores))), 0
        for tile in self.tiles()[0]:
            start, end = end, end + len(tile.scores)
            for part, values in zip(parts, tile, strict=True):
                part[start:end] = values
        return Steps(*parts[:, :end])

    def ordered(self) -> tuple[Indices, Floats, Floats]:
        """From the highest score down: the places, the scores, and the weights, negated for negatives."""
        places, scores = order.descending(self.scores)
        if self.weights is None:
            return places, scores, order.signed_weights(order.gathered(self.positive, places), None)
        return places, scores, order.gathered(order.signed_weights(self.positive, self.weights), places)


def binary_contest(rows: Predictions) -> Contest:
    scores = rows.output("scores")
    return Contest(rows.is_positive, scores if scores.ndim == 1 else scores[:, rows.positive], rows.weights)


def one_vs_rest(rows: Predictions) -> Iterator[Contest]:
    scores = rows.output("scores")
    if scores.ndim == 1:
        yield binary_contest(rows)
        return
    for code in np.flatnonzero(np.bincount(rows.truth)):
        yield Contest(rows.truth == code, scores[:, code], rows.weights)


def one_vs_one(rows: Predictions) -> Iterator[Contest]:
    """Each ordered pair of classes, on their own rows (Hand and Till, 2001)."""
    scores = rows.output("scores")
    if scores.ndim == 1:
        yield binary_contest(rows)
        return
    limits.check_limit(len(rows.classes), limits.PAIRED_CLASSES, "classes to pair", "Use roc_auc_ovr.")
    by_class = rows_by_code(rows.truth)
    of_class = {code: scores.take(members, axis=0).T for code, members in enumerate(by_class) if len(members)}
    for first, second in permutations(of_class, 2):
        both = np.concatenate([by_class[first], by_class[second]])
        weights = None if rows.weights is None else rows.weights[both]
        positive = np.zeros(len(both), np.bool_)
        positive[: len(by_class[first])] = True
        yield Contest(
            positive, np.concatenate([of_class[first][first], of_class[second][first]]), weights, both
        )


def positive_or(
    otherwise: Callable[[Predictions], Iterator[Contest]],
) -> Callable[[Predictions], Iterable[Contest]]:
    """The positive class against the rest where there is one."""
    return lambda rows: otherwise(rows) if rows.positive is None else (binary_contest(rows),)


@kernel
def _add_drawn(signed: Floats, closes: Mask, counts: Array, open_step: Floats, steps: Floats) -> int:
    """Add drawn rows to `open_step`, and move it into `steps` at each row that closes one."""
    count, lanes = 0, counts.shape[1]
    for row in range(len(counts)):
        side = int(signed[row] < 0)
        weight = abs(signed[row])
        if closes[row]:
            for lane in range(lanes):
                steps[side, count, lane] = open_step[side, lane] + weight * counts[row, lane]
            for lane in range(lanes):
                steps[1 - side, count, lane] = open_step[1 - side, lane]
            if row == 0 or not closes[row - 1]:
                open_step[:] = 0.0
            count += 1
        else:
            for lane in range(lanes):
                open_step[side, lane] += weight * counts[row, lane]
    return count


def _contest_resampler(contest: Contest, units: Array, formula: Sweep, options: Options) -> Resampler:
    places, scores, signed = contest.ordered()
    units = order.gathered(units if contest.rows is None else units[contest.rows], places)
    closes = np.append(scores[1:] != scores[:-1], True)
    # A run of untied negatives moves every curve along one straight line, so it can be one step.
    lone_negative = (signed < 0) & closes & np.append(True, closes[:-1])
    closes[:-1] &= ~(lone_negative[:-1] & lone_negative[1:])
    parts = [(part, scores[part][closes[part]]) for part in blocks(len(places), TILE_ROWS)]

    def tiles(batch: Batch, closes: Mask) -> Iterator[Steps]:
        open_step = np.zeros((2, batch.width))
        steps = np.empty((2, min(TILE_ROWS, len(places)), batch.width))
        for part, step_scores in parts:
            count = _add_drawn(signed[part], closes[part], batch.counts(units[part]), open_step, steps)
            yield Steps(step_scores, steps[0, :count], steps[1, :count])

    def replicates(batch: Batch) -> Floats:
        positives = negatives = np.zeros(batch.width)
        if formula.needs_totals:
            *_, whole = tiles(batch, np.arange(len(places)) == len(places) - 1)
            positives, negatives = whole.positives[0], whole.negatives[0]
        with np.errstate(all="ignore"):
            return formula.over(tiles(batch, closes), positives, negatives, options)

    return replicates


class Ranks(Tally):
    """Its formulas are `Sweep`s; with several contests, the metric is their mean."""

    def __init__(self, contests: Callable[[Predictions], Iterable[Contest]]) -> None:
        self.contests = contests

    def value(self, rows: Predictions, formula: Sweep, options: Options) -> float:
        def of(contest: Contest) -> float:
            return float(formula.over(*contest.tiles(every_score=False), options))

        contests = self.contests(rows)
        if isinstance(contests, tuple):
            return of(contests[0])
        values = []
        # A few at a time, since all contests together can be many times the size of the data.
        for some in _batched(contests, 8):
            values += thread_map(of, some, sum(len(contest.scores) for contest in some))
        return sum(values) / len(values) if values else math.nan

    def resampler(self, rows: Predictions, units: Array, formula: Sweep, options: Options) -> Resampler:
        resamplers = [_contest_resampler(contest, units, formula, options) for contest in self.contests(rows)]
        if not resamplers:
            return lambda batch: np.full(batch.width, np.nan)
        return lambda batch: np.mean([replicates(batch) for replicates in resamplers], axis=0)


def _batched(contests: Iterable[Contest], size: int) -> Iterator[list[Contest]]:
    remaining = iter(contests)
    while some := [contest for _, contest in zip(range(size), remaining, strict=False)]:
        yield some
