"""The task on which every variant of one learner is scored, by one metric."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from foldwise.core.arrays import Codes, Column, Floats, Indices
from foldwise.core.direction import sign_of
from foldwise.core.errors import InputError
from foldwise.core.estimate import Estimate, Undefined
from foldwise.core.out_of_fold import OutOfFold
from foldwise.core.predictions import Predictions
from foldwise.experiment.fingerprint import fingerprint
from foldwise.experiment.outputs import Reader
from foldwise.inference.split_design import FoldMetric
from foldwise.inference.split_scores import SplitScores
from foldwise.learners.boosters import unfitted
from foldwise.learners.learner import Learner, Setting
from foldwise.metrics import Metric
from foldwise.report import wording
from foldwise.report.views import TableView
from foldwise.splits import KFold
from foldwise.stats.pooling import BLOCKS
from foldwise.stats.result import TestResult
from foldwise.studies.curves import ScoreCurves, axis_label
from foldwise.studies.findings import Findings, findings_on_splits
from foldwise.studies.fold_options import FoldOptions, given_options
from foldwise.studies.leaks import keep_related_rows_together
from foldwise.studies.task import Task, check_outputs

_FEWEST_ROWS = 8
_OF_MIXTURES = FoldMetric("negative log-likelihood", "lower")


class DiagnoseOptions(FoldOptions, total=False):
    """What `diagnose` and each of its parts take. `diagnose` describes them."""

    metric: Any
    time: Column | None
    positive: object
    task: str | None
    keep: Collection[str]
    parameters: Mapping[str, Any] | None


@dataclass(frozen=True)
class Variant:
    """One setting of a learner: its predictions for the test rows, and its scores on the training rows."""

    tested: OutOfFold
    trained: Floats


@dataclass(eq=False)
class DiagnosisTask(Task):
    """`parameters` are the user's changes to each learner."""

    parameters: Mapping[str, Any] = field(default_factory=dict)
    _known: dict[str, Variant] = field(default_factory=dict)

    @property
    def metric(self) -> Any:
        return self.metrics[0] if self.metrics else _OF_MIXTURES

    @property
    def sign(self) -> int:
        """Multiplies a score into a loss."""
        return -sign_of(self.metric.better)

    @property
    def time_order(self) -> Codes | None:
        """Each row's place in time, if training must come before testing."""
        if self.time is None and self.in_time:
            return np.arange(self.rows, dtype=np.int32)
        return self.time

    def learner(self, spec: Any, defaults: Mapping[str, Any] | None = None) -> Learner:
        learner = super().learner(spec)
        changes = {learner.parameter(name): v for name, v in {**(defaults or {}), **self.parameters}.items()}
        if not changes:
            return learner
        return replace(learner, estimator=unfitted(learner.estimator).set_params(**changes))

    def fit_all_rows(self, learner: Learner, settings: Sequence[Setting], read: Reader) -> list[Any]:
        return [reading for (reading,) in self.fit(learner, read, settings, self.whole)]

    def variants(
        self, learner: Learner, settings: Sequence[Setting] = ({},), *, train_too: bool = False
    ) -> list[Variant]:
        """One for each setting. Nothing is fitted twice, unless training scores are wanted only later."""
        own = fingerprint(learner.estimator)
        keys = [fingerprint(own, dict(setting)) for setting in settings]
        usable = {key for key, known in self._known.items() if len(known.trained) or not train_too}
        if new := {key: setting for key, setting in zip(keys, settings, strict=True) if key not in usable}:
            fitted = self.fit_variants(learner, list(new.values()), train_too=train_too)
            self._known |= zip(new, fitted, strict=True)
        return [self._known[key] for key in keys]

    def fit_variants(
        self, learner: Learner, settings: Sequence[Setting], pairs: Any = None, *, train_too: bool
    ) -> list[Variant]:
        """`pairs` have the splits' test sets, but may have other training sets."""
        # Only a number is kept of the training rows, so that long paths take little memory.
        of_training = partial(_score_if_given, self.metric) if train_too else None
        table = self.fit(learner, self.reader(self.metric.needs), settings, pairs, of_training=of_training)
        tests = [self.splits.test(split) for split in range(len(self.splits))]
        variants: list[Variant] = []
        for readings in table:
            parts, trained = zip(*readings, strict=True) if train_too else (readings, ())
            check_outputs("The learner", parts[0], self.metrics)
            for split, score in enumerate(trained):
                self._check_defined(score, f"on the training rows of split {split + 1:,}")
            tested = OutOfFold.of(tests, parts)
            if variants:  # All share one copy of the row numbers.
                tested = replace(variants[0].tested, predictions=tested.predictions)
            variants.append(Variant(tested, np.array(trained, np.float64)))
        return variants

    def _check_defined(self, score: float, where: str) -> None:
        if isinstance(score, Undefined):
            raise InputError(f"{self.metric.name} is undefined {where}: {score.reason}. Use another metric.")

    def validation(self, *learners: OutOfFold) -> SplitScores:
        """Each is named by its place, from "0"."""
        scores = self.scores({str(place): own for place, own in enumerate(learners)})
        for value in scores.deciding.values.values():
            self._check_defined(value, "on the test rows")
        return scores

    def intervals(self, *learners: OutOfFold) -> list[Estimate]:
        scores = self.validation(*learners)
        return [scores.estimate(name) for name in scores.deciding.values]

    def gain(self, before: OutOfFold, after: OutOfFold) -> TestResult:
        """The paired test of how much better `after` scores."""
        ordered = (before, after) if self.metric.better == "lower" else (after, before)
        return self.validation(*ordered).difference("0", "1")

    def places(self, scores: SplitScores) -> Indices:
        """For each split, the place of its score: splits that are pooled may share one."""
        splits = np.arange(len(self.splits))
        if not scores.deciding.pooled:
            return splits
        width = self.splits.folds if self.splits.folds > 1 else len(splits)
        return splits // width * min(width, BLOCKS) + splits % width % BLOCKS

    def gap(self, variant: Variant) -> TestResult:
        """The paired test of how much better the training rows score than the test rows."""
        scores = self.validation(variant.tested)
        places = self.places(scores)
        trained = np.bincount(places, variant.trained) / np.bincount(places)
        tested = scores.deciding.by_fold["0"]
        return scores.deciding.design.difference(self.sign * tested, self.sign * trained)

    def training_interval(self, scores: Floats, rows: float | None = None) -> Estimate:
        """Here the scored rows are those that the splits share, so the correction for overlap is inverted."""
        rows = rows or float(self.splits.sizes[0].mean())
        folds = self.splits.folds if self.splits.folds > 1 else len(scores)
        inverted = replace(self.design, test_share=rows / max(self.rows - rows, 1), folds=folds)
        return inverted.interval(scores, self.metric.bounds)

    def shortfall(self, score: float) -> float:
        """How far a score is from a perfect one: the scale on which differences are large or small."""
        perfect = self.metric.bounds[self.metric.better == "higher"]
        return abs(score - perfect) if math.isfinite(perfect) else abs(score)

    def phrase(self, estimate: Estimate) -> str:
        return wording.with_interval(estimate, self.confidence)

    def curves(self, x_label: str, values: Sequence[Any], **lines: Sequence[Estimate]) -> ScoreCurves:
        return ScoreCurves(
            x_label, values, lines, axis_label(self.metric), self.confidence, secondary=["training"]
        )

    def findings(
        self, heading: str, verdict: list[str], tables: list[TableView], charts: list[Any], **fields: Any
    ) -> Findings:
        found = findings_on_splits(self, heading, {}, sentences=verdict, own_tables=tables, own_charts=charts)
        shared = {"metric": self.metric.name, "better": self.metric.better, "confidence": self.confidence}
        scope = [*found.scope, f"{self.metric.better} {self.metric.name} is better"]
        return replace(found, scope=scope, shared_fields={**shared, **found.shared_fields}, fields=fields)


def _score_if_given(metric: Metric, rows: Predictions) -> float:
    return metric.score(rows) if rows.has(metric.needs) else math.nan


def diagnosis_task(
    X: Any,
    y: Column,
    learners: Collection[Any],
    options: DiagnoseOptions,
    for_classes: str = "error",
    needs_target: bool = True,
) -> DiagnosisTask:
    """`for_classes` is the default metric there."""
    given = given_options(options, DiagnoseOptions)
    if any(learner is None for learner in learners):
        raise InputError("Name a learner, such as 'forest', or pass an estimator.")
    parameters = given.pop("parameters", {})
    usual = {"classification": for_classes, "regression": "mse"}
    given |= {"usual_metrics": usual, "fewest_rows": _FEWEST_ROWS, "needs_target": needs_target}
    task = DiagnosisTask.of(X, y, learners=learners, **given)
    if len(task.metrics) > 1:
        raise InputError(f"A diagnosis uses one metric; got {len(task.metrics)}.")
    if learners:
        task.notes[:0] = keep_related_rows_together(task, learners)
    folds = 5
    if task.metrics and not task.metric.is_row_mean:  # Others need a few rows, and every class.
        folds = max(min(folds, task.rows // 5, int(task.labels.counts().min()) if task.labels else folds), 2)
    # Each remedy multiplies the fits, so large data gets fewer repeats.
    repeats = 4 if task.rows <= 500 else 2 if task.rows <= 10_000 else 1
    task.default_scheme = KFold(folds, repeats)
    task.parameters = parameters
    return task
