"""Learners' predictions on shared splits: scored fold by fold or pooled, or as the rows of fixed models."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from foldwise.core.arrays import Codes, Floats, Indices
from foldwise.core.estimate import Undefined
from foldwise.core.out_of_fold import OutOfFold
from foldwise.core.predictions import Predictions
from foldwise.inference.baselines import baselines_for
from foldwise.inference.fixed_models import on_rows
from foldwise.inference.fold_units import FoldUnits
from foldwise.inference.options import InferenceOptions
from foldwise.inference.passes import Design, run_on
from foldwise.inference.split_design import SplitDesign
from foldwise.inference.standings import Standings
from foldwise.inference.units import Groups, Units
from foldwise.metrics.metric import Metric
from foldwise.stats.pooling import BLOCKS, blocks_of, pooled_scores, too_small
from foldwise.stats.row_influence import has_influence
from foldwise.stats.row_t import Influence


@dataclass(frozen=True)
class FoldScores:
    """One metric of each learner: its value, and the scores that its interval and its tests are made from.

    Where the splits are too small to score, they are `pooled`, and pseudo-values stand in for their scores.
    """

    values: Mapping[str, float]
    by_fold: Mapping[str, Floats]
    design: SplitDesign
    pooled: bool = False


@dataclass(frozen=True)
class SplitPredictions:
    """Every learner predicted the same rows on the same splits. `groups` gives each row's group."""

    learners: Mapping[str, OutOfFold]
    design: SplitDesign
    groups: Codes | None = None

    @property
    def first(self) -> OutOfFold:
        return next(iter(self.learners.values()))

    @cached_property
    def _once(self) -> Indices:
        rows = self.first.row
        first_place = np.full(rows.max() + 1, -1)
        first_place[rows[::-1]] = np.arange(len(rows))[::-1]
        return first_place[first_place >= 0]

    def once(self, name: str) -> Predictions:
        """A learner's first prediction for each tested row, in the order of the rows."""
        return self.learners[name].predictions.take(self._once)

    def units(self, noun: str) -> Units:
        """Of the rows that `once` gives."""
        if self.groups is None:
            return Units(len(self._once), noun)
        return Groups.of(self.groups).subset(self.first.row[self._once])

    def as_fixed_models(self, names: Sequence[str], metric: Metric) -> Standings:
        """What the rows alone say, without the variance of training."""
        options = InferenceOptions(seed=self.design.seed, confidence=self.design.confidence)
        models = {name: self.once(name) for name in names}
        return on_rows(models, [metric], self.units(metric.input.unit), options)

    def trivial_rules(self, metrics: Sequence[Metric]) -> dict[str, tuple[Sequence[Metric], OutOfFold]]:
        """By name: the metrics that a rule can be scored by, and its predictions on the same splits."""
        richest = max(self.learners, key=lambda name: self.learners[name].predictions.has("scores"))
        rows = self.once(richest)
        splits = self.learners[richest]
        metrics = [metric for metric in metrics if metric.needs == "labels" or rows.has(metric.needs)]
        design = Design.of([rows])
        sizes = np.bincount(rows.truth, rows.weights, len(rows.classes)) if rows.classes else np.zeros(0)
        rules = (
            run_on(baselines_for(metrics, design, sizes.astype(np.float64)), design.sample) if metrics else []
        )
        return {
            rule.name: (rule.metrics, OutOfFold(splits.split, splits.row, rule.predict(splits.predictions)))
            for rule in rules
        }

    def fold_scores(self, metric: Metric) -> FoldScores:
        able = {name: own for name, own in self.learners.items() if own.predictions.has(metric.needs)}
        values: dict[str, float] = dict.fromkeys(self.learners, Undefined(f"it gives no {metric.needs}"))
        if self.design.splits == 1 or not too_small(metric, np.diff(self.first.edges)):
            by_fold = {name: np.array(list(map(metric.score, own.by_split))) for name, own in able.items()}
            values |= {name: float(scores.mean()) for name, scores in by_fold.items()}
            whole = {name: metric.score(able[name].predictions) for name in able if math.isnan(values[name])}
            # A learner that has no value even when pooled is no reason to pool the others.
            if all(map(math.isnan, whole.values())):
                return FoldScores(values | whole, by_fold, self.design)
        by_fold = {}
        for name, own in able.items():
            values[name], by_fold[name] = self._pooled(metric, own)
        design = self.design
        if design.folds > BLOCKS:
            design = replace(design, folds=BLOCKS, test_share=1 / (BLOCKS - 1))
        return FoldScores(values, by_fold, design, pooled=True)

    @cached_property
    def fold_units(self) -> FoldUnits | None:
        return FoldUnits.of(self.first, self.design, self.groups)

    def influence(self, name: str, metric: Metric, scores: FoldScores) -> Influence | None:
        """What each unit adds to a learner's value; None if the splits or the metric do not tell."""
        own = self.learners[name]
        if self.fold_units is None or not has_influence(metric) or not math.isfinite(scores.values[name]):
            return None
        if not scores.pooled:
            return self.fold_units.influence(metric, own, own.edges, scores.by_fold[name])
        by_repeat = np.array([metric.score(repeat.predictions) for repeat in self._repeats(own)])
        influence = self.fold_units.influence(metric, own, own.edges[:: self.design.folds], by_repeat)
        if len(own.predictions.classes) == 2 and self.design.rarest and not metric.is_row_mean:
            # Some folds lack a class, and its few rows may agree by chance.
            return replace(influence, most_df=max(self.design.rarest - 1, 1))
        return influence

    def _repeats(self, own: OutOfFold) -> list[OutOfFold]:
        # Hold-outs and bootstrap samples have no repeats to pool within, so they are pooled all together.
        width = self.design.folds if self.design.folds > 1 else self.design.splits
        return [own.between(start, start + width) for start in range(0, self.design.splits, width)]

    def _pooled(self, metric: Metric, own: OutOfFold) -> tuple[float, Floats]:
        repeats = [
            pooled_scores(metric, repeat.predictions, blocks_of(np.diff(repeat.edges)))
            for repeat in self._repeats(own)
        ]
        return _mean([value for value, _ in repeats]), np.concatenate([pseudo for _, pseudo in repeats])

    def value(self, metric: Metric, own: OutOfFold, pooled: bool) -> float:
        """A trivial rule's value, made as the learners' values were."""
        parts = [repeat.predictions for repeat in self._repeats(own)] if pooled else own.by_split
        return _mean(list(map(metric.score, parts)))


def _mean(values: Sequence[float]) -> float:
    """An undefined value keeps its reason."""
    return next((value for value in values if math.isnan(value)), float(np.mean(values)))
