"""Thresholds that were chosen on the rows that they are scored on.

Each bootstrap replicate chooses them again. That shows how much the choice flatters a value (Efron's optimism,
1983), and how much variance it adds to that of fixed thresholds.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from typing import Self

import numpy as np

from foldwise.core.arrays import Array, Codes, Floats
from foldwise.core.estimate import Estimate
from foldwise.core.inputs import frozen
from foldwise.core.jit import kernel
from foldwise.core.predictions import Predictions
from foldwise.core.seeds import generator
from foldwise.core.ties import difference
from foldwise.inference.elimination import retested
from foldwise.inference.estimates import finite
from foldwise.inference.options import InferenceOptions
from foldwise.inference.passes import Design
from foldwise.inference.resampling import nan_unless_finite
from foldwise.inference.standings import Standings
from foldwise.metrics.metric import Metric
from foldwise.metrics.ranks import binary_contest
from foldwise.metrics.tally import Additive
from foldwise.metrics.thresholds import Goal, Threshold, threshold_among
from foldwise.stats.draws import UnitDraws
from foldwise.stats.intervals import Bounds, percentile
from foldwise.stats.result import TestResult
from foldwise.stats.tails import Question

_METHOD = "threshold_bootstrap"
# Only means and variances are taken, for which this many replicates of this many bundles of units are enough.
_REPLICATES, _BUNDLES = 512, 256
# Cuts on each side of the chosen one: every score near it, and ever fewer further off.
_CUTS = 100
_SEARCHED_TOGETHER = 512
# Optimism grows as the variance to the power 2/3. A replicate has twice the sample's variance, and the bootstrap
# sees half of its optimism: 2^(2/3) / 2 of the sample's.
_UNSEEN_OPTIMISM = 2 ** (1 / 3)


@kernel
def _add_flagged(scores: Floats, cuts: Floats, cells: Array, weights: Floats | None, flagged: Floats) -> None:
    """Add up the weight at or above each of the descending cuts, by cut and cell. The first cut flags no row."""
    last_above = np.empty(_SEARCHED_TOGETHER, np.uint32)
    for start in range(0, len(scores), _SEARCHED_TOGETHER):
        some = scores[start : start + _SEARCHED_TOGETHER]
        span = len(cuts) - 1
        last_above[:] = 0
        while span > 1:  # Binary searches side by side, so that none waits on its last step.
            half = np.uint32(span // 2)
            for row in range(len(some)):
                last_above[row] += half * np.uint32(cuts[last_above[row] + half] > some[row])
            span -= span // 2
        for row in range(len(some)):
            flagged[last_above[row] + 1, cells[start + row]] += (
                1.0 if weights is None else weights[start + row]
            )
    for cut in range(1, len(cuts)):
        for cell in range(flagged.shape[1]):
            flagged[cut, cell] += flagged[cut - 1, cell]


@dataclass(frozen=True)
class _Cuts:
    """Some `levels` at which a model's scores may be cut: the sample chose one, and each replicate one."""

    scores: Floats
    levels: Floats
    chosen: int
    drawn: Array

    def plausible(self, tail: float) -> list[Array]:
        """The replicates' cuts; then with the sample's cut moved to each next level that enough replicates reach.

        Where many tied scores lie near a floor, the replicates fall into two heaps. The smaller may be the true
        one, so an interval must hold all of it, and not only the part that percentiles reach.
        """
        steps = [step for step in (-1, 1) if np.mean(step * (self.drawn - self.chosen) > 0) > tail]
        return [self.drawn + step * (self.drawn == self.chosen) for step in (0, *steps)]


@dataclass(frozen=True)
class _Replicates:
    """A metric on each replicate's rows, at its threshold and at the sample's; then the same on the sample's rows.

    With a floor, `plausible` is like `rechosen` for each of `_Cuts.plausible`.
    """

    rechosen: Floats
    fixed: Floats
    on_the_sample: Floats
    apparent: Floats
    plausible: Sequence[Floats]

    @classmethod
    def of(cls, values: Floats) -> Self:
        rechosen, fixed, on_the_sample, apparent, *plausible = values
        return cls(rechosen, fixed, on_the_sample, apparent, plausible)

    def __sub__(self, other: Self) -> "_Replicates":
        return _Replicates(
            self.rechosen - other.rechosen,
            self.fixed - other.fixed,
            self.on_the_sample - other.on_the_sample,
            self.apparent - other.apparent,
            [a - other.rechosen for a in self.plausible] + [self.rechosen - b for b in other.plausible[1:]],
        )

    @property
    def optimism(self) -> float:
        # The replicates at a fixed threshold have the same noise and no optimism, so they cancel that noise.
        gaps = self.rechosen - self.on_the_sample - self.fixed + self.apparent
        return _UNSEEN_OPTIMISM * float(np.nanmean(gaps)) if np.isfinite(gaps).any() else 0.0

    def ends(self, centre: float, fixed: Estimate, question: Question) -> tuple[float, float]:
        """The interval of fixed thresholds, moved to `centre` and widened. The optimism counts as uncertain too."""
        added = max(_variance(self.rechosen) - _variance(self.fixed), 0.0) + self.optimism**2
        reach = question.quantile() * math.sqrt(added)
        below = math.hypot(fixed.value - fixed.low, reach)
        above = math.hypot(fixed.high - fixed.value, reach)
        for values in self.plausible:
            if len(shifts := finite(values - self.apparent)):
                least, most = percentile(shifts, question.tail)
                below, above = np.maximum([below, above], [-least, most]).tolist()
        return centre - below, centre + above


def _variance(values: Floats) -> float:
    defined = finite(values)
    return float(defined.var()) if len(defined) else 0.0


@dataclass(frozen=True)
class ChosenThresholds:
    """`thresholds` were chosen on all the rows. `cells` has each row's class and bundle, as one number.

    `counts` has how often each bundle is drawn in each replicate.
    """

    thresholds: dict[str, Threshold]
    sample: Predictions
    cells: Array
    counts: Floats
    has_floor: bool
    cuts: dict[str, _Cuts] = field(default_factory=dict)
    _of_all_rows: dict[str, Floats] = field(default_factory=dict)

    @classmethod
    def of(cls, names: Sequence[str], design: Design, goal: Goal, options: InferenceOptions) -> Self:
        """Models that gave labels keep them."""
        sample = design.sample.models[0]
        bundles, counts = _drawn_bundles(design, options)
        self = cls({}, sample, bundles + len(counts) * sample.is_positive, counts, goal.floor is not None)
        for name, model in zip(names, design.sample.models, strict=True):
            if model.has("labels"):
                flags = (model.output("labels") == model.positive).astype(np.float64)
                self.cuts[name] = _Cuts(
                    flags, np.array([math.inf, 1, 0]), 1, np.ones(counts.shape[1], np.intp)
                )
            else:
                self._choose(name, model, goal)
        return self

    def _choose(self, name: str, model: Predictions, goal: Goal) -> None:
        contest = binary_contest(model)
        steps = contest.steps()
        self.thresholds[name] = threshold_among(steps, goal)
        chosen = np.count_nonzero(steps.scores >= self.thresholds[name].lowest_flagged)
        away = np.geomspace(1, len(steps.scores) + 2, _CUTS).astype(int) - 1
        kept = np.unique(np.clip(np.append(chosen - away, chosen + away), 0, len(steps.scores)))
        levels = np.append(math.inf, steps.scores[kept[1:] - 1])
        cuts = _Cuts(contest.scores, levels, int(np.searchsorted(kept, chosen)), np.empty(0))
        flagged = self._of_all_rows[name] = self._flagged(cuts, slice(None))
        fp, tp = (self.counts.T @ flagged[:, side].T for side in (0, 1))
        best = goal.best_cut(tp, fp)
        # As in the sample, the threshold lies midway to the next score that was drawn.
        drawn = np.add(tp, fp, out=tp)
        following = np.count_nonzero(drawn <= drawn[np.arange(len(best)), best, None], axis=1)
        with np.errstate(invalid="ignore"):
            middle = levels[best] / 2 + np.append(levels, -math.inf)[following] / 2
        at_middle = np.searchsorted(-levels, -middle, side="right") - 1
        self.cuts[name] = replace(cuts, drawn=np.clip(at_middle, best, following - 1))

    def labels_of(self, name: str) -> Codes:
        cuts = self.cuts[name]
        flagged = cuts.scores >= cuts.levels[cuts.chosen]
        return frozen((flagged == bool(self.sample.positive)).astype(np.int32))

    def _flagged(self, cuts: _Cuts, rows: Array | slice) -> Floats:
        """The weight that is flagged, by cut, class (negative, positive) and bundle."""
        flagged = np.zeros((len(cuts.levels), 2 * len(self.counts)))
        weights = None if self.sample.weights is None else frozen(self.sample.weights[rows])
        _add_flagged(frozen(cuts.scores[rows]), cuts.levels, self.cells[rows], weights, flagged)
        return flagged.reshape(len(cuts.levels), 2, -1)

    def _confusions(self, name: str, rows: Array | slice, tail: float) -> Floats:
        """The weights of TN, FN, FP and TP in each replicate, for each field of `_Replicates`."""
        cuts, counts = self.cuts[name], self.counts.T
        is_known = isinstance(rows, slice) and name in self._of_all_rows
        flagged = self._of_all_rows[name] if is_known else self._flagged(cuts, rows)
        in_the_sample = flagged.sum(2)
        drawn_whole = counts @ flagged[-1].T
        rechosen = [
            (np.einsum("rcu,ru->rc", flagged[drawn], counts), drawn_whole)
            for drawn in (cuts.plausible(tail) if self.has_floor else [cuts.drawn])
        ]
        sides = [
            rechosen[0],
            (counts @ flagged[cuts.chosen].T, drawn_whole),
            (in_the_sample[cuts.drawn], in_the_sample[-1]),
            (in_the_sample[np.full(len(counts), cuts.chosen)], in_the_sample[-1]),
            *(rechosen if self.has_floor else []),
        ]
        return np.array([np.hstack([np.maximum(total - above, 0), above]) for above, total in sides])

    def allowed_for(
        self, standings: Standings, metrics: Sequence[Metric], rows: Array | slice = slice(None)
    ) -> Standings:
        """Standings that took the thresholds as fixed, on all the rows or on some, made honest."""
        of_labels = {metric.name: metric for metric in metrics if metric.needs == "labels"}
        question = Question(confidence=standings.confidence)
        confusions = {name: self._confusions(name, rows, question.tail) for name in self.cuts}
        replicates = {
            (name, key): _Replicates.of(_values(metric, self.sample, confusions[name]))
            for name in self.cuts
            for key, metric in of_labels.items()
        }
        models = {name: dict(row) for name, row in standings.models.items()}
        for (name, key), own in replicates.items():
            if name in self.thresholds:
                models[name][key] = self._honest(models[name][key], own, of_labels[key].bounds, question)

        def between(metric: str, a: str, b: str) -> TestResult:
            test = standings.between(metric, a, b)
            if metric not in of_labels or not {a, b} & self.thresholds.keys():
                return test
            effect = float(difference(models[a][metric].value, models[b][metric].value))
            gaps = replicates[a, metric] - replicates[b, metric]
            return _tested(test, effect, *gaps.ends(effect, test.as_estimate(), question))

        others = {metric: partial(between, metric) for metric in standings.other_tests}
        honest = retested(
            replace(standings, models=models, other_tests=others), partial(between, standings.metric)
        )
        if standings.metric not in of_labels:
            return honest
        # A paired test against a trivial rule would take the threshold as fixed, so the interval decides.
        return replace(honest, unbeaten=honest.doubtful_baselines())

    def _honest(self, fixed: Estimate, own: _Replicates, bounds: Bounds, question: Question) -> Estimate:
        if not fixed.defined:
            return fixed
        value = float(np.clip(fixed.value - own.optimism, *bounds))
        # The value is that of the reported threshold, whichever level is truly best.
        low, high = replace(own, plausible=own.plausible[:1]).ends(value, fixed, question)
        # The threshold may be as good as it seems, so neither end moves inwards.
        low, high = np.clip([np.minimum(low, fixed.low), np.maximum(high, fixed.high)], *bounds).tolist()
        return replace(fixed, value=value, low=low, high=high, method=fixed.method and _METHOD)


def _drawn_bundles(design: Design, options: InferenceOptions) -> tuple[Array, Floats]:
    """Each row's bundle, and how often each bundle is drawn in each replicate. Many units are dealt into a few."""
    units, bundles = design.units, design.sample.units
    draws = units.draws(min(options.resamples, _REPLICATES), options.seed)
    if units.count > _BUNDLES:
        bundles = generator(options.seed, "bundles").integers(_BUNDLES, size=units.count)[bundles]
        draws = UnitDraws.of(_BUNDLES, draws.resamples, options.seed)
    every = np.arange(min(units.count, _BUNDLES))
    counts = np.vstack([batch().counts(every).T for batch in draws.batches()], dtype=np.float64)
    return bundles, np.ascontiguousarray(counts).T


def _values(metric: Metric, sample: Predictions, confusions: Floats) -> Floats:
    """The metric of each of many confusion matrices, whose cells are in the last axis."""
    positive = sample.positive or 0
    truth = frozen(np.array([1 - positive, positive] * 2, np.int32))
    cells = Predictions(truth, sample.classes, positive, labels=frozen(truth[[0, 0, 1, 1]]))
    flat = confusions.reshape(-1, 4)
    tally = metric.tally
    if isinstance(tally, Additive):
        of_cells = np.array([tally.totals(cell, metric.options) for cell in cells.parts(pairwise(range(5)))])
        values = tally.apply(metric.formula, flat @ of_cells, cells, metric.options)
    else:
        distinct, which = np.unique(flat, axis=0, return_inverse=True)
        if sample.weights is None:  # A user's function may not take weights.
            values = np.array(
                [metric.score(cells.take(np.arange(4).repeat(c))) for c in distinct.astype(int)]
            )
        else:
            values = np.array([metric.score(replace(cells, weights=frozen(c))) for c in distinct])
        values = values[which.ravel()]
    return nan_unless_finite(values).reshape(confusions.shape[:-1])


def _tested(fixed: TestResult, effect: float, low: float, high: float) -> TestResult:
    """The test that agrees with this interval: its side that faces zero gives the standard error."""
    if math.isnan(fixed.p) or not low < effect < high:
        return replace(fixed, effect=effect, low=low, high=high)
    question = Question(confidence=fixed.confidence)
    df = fixed.df if isinstance(fixed.df, int | float) and fixed.df > 1 else math.inf
    error = (effect - low if effect > 0 else high - effect) / question.quantile(df)
    return replace(
        question.studentised(_METHOD, effect, error, df), low=low, high=high, fragile=fixed.fragile
    )
