"""Learners on shared splits: the one way from their predictions, or their fold scores, to standings."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from foldwise.core.arrays import Codes, Floats
from foldwise.core.direction import sign_of
from foldwise.core.errors import listed
from foldwise.core.estimate import Estimate, Undefined
from foldwise.core.out_of_fold import OutOfFold
from foldwise.core.predictions import Predictions
from foldwise.core.ties import difference
from foldwise.inference.elimination import standings_of
from foldwise.inference.luck import corrected_score
from foldwise.inference.split_design import FoldMetric, SplitDesign
from foldwise.inference.split_predictions import FoldScores, SplitPredictions
from foldwise.inference.standings import Scores, Standings
from foldwise.metrics.metric import Metric
from foldwise.metrics.tally import Additive, Share
from foldwise.stats.fold_tests import LEARNER_TESTS
from foldwise.stats.intervals import proportion
from foldwise.stats.result import TestResult
from foldwise.stats.row_t import METHOD as ROW_T
from foldwise.stats.row_t import Influence, row_interval, row_t


@dataclass(frozen=True)
class SplitScores:
    """The first of `metrics` decides. With `predictions` they are `Metric`s, and without them `FoldMetric`s."""

    metrics: Sequence[Any]
    design: SplitDesign
    by_metric: Mapping[str, FoldScores]
    predictions: SplitPredictions | None = None
    trivial_scores: Mapping[str, Floats] = field(default_factory=dict)
    halves: Mapping[str, Floats] = field(default_factory=dict)
    _influences: dict[str, Influence | None] = field(default_factory=dict, init=False)

    @classmethod
    def from_predictions(
        cls,
        learners: Mapping[str, OutOfFold],
        metrics: Sequence[Metric],
        design: SplitDesign,
        groups: Codes | None = None,
        halves: Mapping[str, Floats] | None = None,
    ) -> Self:
        """`groups` gives each row's group. `halves` are each learner's scores for the conservative Z test."""
        predictions = SplitPredictions(learners, design, groups)
        if predictions.first.predictions.classes:
            sizes = np.bincount(predictions.once(next(iter(learners))).truth)
            design = replace(design, rarest=int(sizes[sizes > 0].min()))
            predictions = replace(predictions, design=design)
        by_metric = {metric.name: predictions.fold_scores(metric) for metric in metrics}
        return cls(metrics, design, by_metric, predictions, halves=halves or {})

    @classmethod
    def from_scores(
        cls,
        scores: Mapping[str, Mapping[str, Floats]],
        metrics: Sequence[FoldMetric],
        design: SplitDesign,
        baselines: Mapping[str, Floats] | None = None,
    ) -> Self:
        """`scores[learner][metric]` has an entry for each split. A learner may lack any metric but the first."""
        by_metric = {}
        for metric in metrics:
            by_fold = {name: own[metric.name] for name, own in scores.items() if metric.name in own}
            values = {
                name: float(own.mean()) if np.isfinite(own).all() else Undefined(metric.lacking)
                for name, own in by_fold.items()
            }
            by_metric[metric.name] = FoldScores(values, by_fold, design)
        return cls(metrics, design, by_metric, trivial_scores=baselines or {})

    @property
    def deciding(self) -> FoldScores:
        return self.by_metric[self.metrics[0].name]

    @property
    def _fixed(self) -> SplitPredictions | None:
        """With one test set the fitted models are fixed, and are compared as any fixed models are."""
        return self.predictions if self.design.splits == 1 else None

    def _influence(self, name: str, metric: Any) -> Influence | None:
        """Only the deciding metric's are kept, since each has an entry for every row."""
        if self.predictions is None or self.design.test != ROW_T:
            return None
        if metric is not self.metrics[0]:
            return self.predictions.influence(name, metric, self.by_metric[metric.name])
        if name not in self._influences:
            self._influences[name] = self.predictions.influence(name, metric, self.deciding)
        return self._influences[name]

    def estimate(self, name: str, metric: Any = None) -> Estimate:
        """A learner's value with its interval; by default, of the deciding metric."""
        metric = metric or self.metrics[0]
        scores = self.by_metric[metric.name]
        value = scores.values[name]
        if math.isnan(value):
            return Estimate(value)
        if self.predictions is None:
            return scores.design.estimate(scores.by_fold[name], metric)
        if not np.isfinite(scores.by_fold[name]).all():
            return Estimate(value, note="it rests on a single fold, so there is no interval")
        # A perfect score shows nothing of how it varies.
        influence = None if value in metric.bounds else self._influence(name, metric)
        estimate = (
            row_interval(value, influence, metric.bounds, self.design.confidence) if influence else None
        )
        if estimate is None:
            estimate = replace(scores.design.interval(scores.by_fold[name], metric.bounds), value=value)
        if metric.variation == "proportion" and not self._fixed:
            return _no_narrower_than_rows(
                estimate, metric, self.predictions.once(name), self.design.confidence
            )
        if math.isnan(estimate.low):  # The folds show no spread, but the rows still leave room.
            of_rows = self.predictions.as_fixed_models([name], metric).models[name][metric.name]
            if of_rows.low <= value <= of_rows.high or self._fixed:
                return replace(of_rows, value=value)
        return estimate

    def difference(self, a: str, b: str) -> TestResult:
        """The test of a minus b, in the deciding metric."""
        metric, scores = self.metrics[0], self.deciding
        if self._fixed:
            return self._fixed.as_fixed_models([a, b], metric).pairs[0].test
        effect = float(difference(scores.values[a], scores.values[b]))
        of_a = self._influence(a, metric)
        of_b = self._influence(b, metric)
        folds_differ = difference(scores.by_fold[a], scores.by_fold[b]).any()
        if of_a and of_b and folds_differ and (test := row_t(effect, of_a - of_b, self.design.confidence)):
            return test
        halves = (self.halves[a], self.halves[b]) if self.halves else None
        test = scores.design.difference(scores.by_fold[a], scores.by_fold[b], halves)
        if math.isnan(test.effect):
            return replace(test, effect=effect)
        if self.predictions and test.low == test.high:
            # Folds that agree exactly show no spread, but the rows still leave room for a difference.
            of_rows = self.predictions.as_fixed_models([a, b], metric).pairs[0].test
            shift = test.effect - of_rows.effect
            return replace(test, low=of_rows.low + shift, high=of_rows.high + shift)
        return test

    @cached_property
    def baselines(self) -> Scores:
        """Trivial rules, scored as the learners are: a constant's R² on a fold can be far from its pooled one."""
        if (predictions := self.predictions) is None:
            metric = self.metrics[0]
            return {
                name: {metric.name: self.design.estimate(own, metric)}
                for name, own in self.trivial_scores.items()
            }
        return {
            name: {
                m.name: Estimate(predictions.value(m, own, self.by_metric[m.name].pooled)) for m in metrics
            }
            for name, (metrics, own) in predictions.trivial_rules(self.metrics).items()
        }

    def best_trivial_rule(self) -> OutOfFold:
        """The predictions of the baseline that scores best in the deciding metric."""
        assert self.predictions is not None
        metric = self.metrics[0]
        values = {name: row[metric.name].value for name, row in self.baselines.items() if metric.name in row}
        best = max(values, key=lambda name: np.nan_to_num(sign_of(metric.better) * values[name], nan=-np.inf))
        return self.predictions.trivial_rules(self.metrics)[best][1]

    def standings(self) -> Standings:
        metric = self.metrics[0]
        names = list(self.deciding.values)
        models = {
            name: {
                m.name: self.estimate(name, m) for m in self.metrics if name in self.by_metric[m.name].values
            }
            for name in names
        }
        from_rows = any(self._influence(name, metric) for name in names)
        test_name = LEARNER_TESTS[ROW_T if from_rows else self.design.test_of_scores]
        if self._fixed:
            test_name = self._fixed.as_fixed_models(names[:1], metric).test_name
        standings = standings_of(
            metric.name,
            metric.better,
            self.design.confidence,
            models,
            self.difference,
            test_name,
            baselines=self.baselines,
            bounds=metric.bounds,
            by_repeated_picks=partial(corrected_score, self.predictions, metric)
            if self.predictions
            else None,
            units=self.predictions.units(metric.input.unit) if self.predictions else None,
        )
        doubtful = standings.doubtful_baselines()
        tests = {rule: self._against(standings.order[0], rule) for rule in doubtful}
        return replace(standings, unbeaten=[rule for rule in doubtful if not standings.clears(tests[rule])])

    def _against(self, name: str, rule: str) -> TestResult:
        """The paired test of a learner minus a trivial rule."""
        if self.predictions is None:
            return self.design.difference(self.deciding.by_fold[name], self.trivial_scores[rule])
        pair = {
            "learner": self.predictions.learners[name],
            "rule": self.predictions.trivial_rules(self.metrics)[rule][1],
        }
        design = (
            replace(self.design, test=ROW_T, rope=0.0) if self.halves or self.design.rope else self.design
        )
        return self.from_predictions(pair, self.metrics[:1], design, self.predictions.groups).difference(
            *pair
        )

    def notes(self) -> list[str]:
        if self._fixed:
            return ["With one split, the intervals and tests leave out the variance of training."]
        pooled = listed([name for name, scores in self.by_metric.items() if scores.pooled], quote=False)
        return (
            [f"Some folds are too small to score, so their predictions are pooled for {pooled}."]
            if pooled
            else []
        )


def _no_narrower_than_rows(
    estimate: Estimate, metric: Metric, once: Predictions, confidence: float
) -> Estimate:
    """A proportion's interval over folds, widened to that of its rows: near 0 or 1, t on folds reaches too little."""
    tally, formula = metric.tally, metric.formula
    assert isinstance(tally, Additive) and isinstance(formula, Share)
    totals = tally.totals(replace(once, weights=None), metric.options)
    rows = float(tally.apply(formula.whole, totals, once, metric.options))
    if not rows:
        return estimate
    floor = proportion(estimate.value * rows, rows, confidence)
    low = float(np.fmin(estimate.low, floor.low))
    high = float(np.fmax(estimate.high, floor.high))
    return Estimate(estimate.value, low, high, floor.method if math.isnan(estimate.low) else estimate.method)
