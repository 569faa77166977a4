"""The rows, the splits and the metric on which every variant of a learner is scored."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from foldwise.core.arrays import Array, Column, Floats, Indices
from foldwise.core.errors import InputError, counted
from foldwise.core.estimate import Estimate, Undefined
from foldwise.core.inputs import check_fraction
from foldwise.core.labels import Labels
from foldwise.experiment.data import Data
from foldwise.experiment.fingerprint import fingerprint
from foldwise.experiment.loop import FitOutputs, cross_fit
from foldwise.experiment.outputs import Reader, ReadPredictions
from foldwise.experiment.scoring import needed_output, too_small
from foldwise.learners.learner import Learner, Setting
from foldwise.metrics import Metric
from foldwise.report import wording
from foldwise.report.views import Series
from foldwise.splits import Splits
from foldwise.stats.result import TestResult
from foldwise.studies.on_folds import FoldInference

Pairs = Iterable[tuple[Indices, Indices]]
# Metrics that can be scored on a test set however small.
ROW_MEANS = ("error", "accuracy", "mse", "mae", "mape", "log_loss", "brier")


@dataclass(frozen=True)
class _ReadScore:
    """Keeps one number of each fit, so that long paths take no memory."""

    read: ReadPredictions
    metric: Metric

    def __call__(self, model: Any, X: Any, y: Any) -> float:
        rows = self.read(model, X, y)
        if not rows.has(needed_output(self.metric, bool(rows.classes))):  # type: ignore[arg-type]
            raise InputError(f"It gives no {self.metric.needs}, which {self.metric.name} needs.")
        return self.metric.score(rows)


@dataclass(eq=False)
class Bench:
    """`labels` is the target if it holds classes. Scores come with shape (settings, splits)."""

    data: Data
    labels: Labels | None
    positive: int | None
    metric: Metric
    splits: Splits
    groups: Labels | None
    time: Column | None
    seed: int
    jobs: int
    confidence: float
    notes: list[str]
    _known: dict[tuple[str, bool], Floats] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_fraction(self.confidence, "confidence")

    @property
    def rows(self) -> int:
        return self.splits.rows

    @property
    def sign(self) -> int:
        """Multiplies a score into a loss."""
        return 1 if self.metric.better == "lower" else -1

    def reader(self, *wanted: str) -> ReadPredictions:
        return ReadPredictions(self.labels.classes if self.labels else (), self.positive, wanted)

    def score_reader(self) -> Reader:
        if too_small(self.metric, self.splits.sizes[1]) and self.metric.name not in ROW_MEANS:
            raise InputError(
                f"The test sets are too small to score {self.metric.name} on each. Use fewer folds."
            )
        return _ReadScore(self.reader(self.metric.needs), self.metric)

    def fit(
        self,
        learner: Learner,
        settings: Sequence[Setting],
        read: Reader,
        pairs: Pairs | None = None,
        train_too: bool = False,
    ) -> list[list[FitOutputs]]:
        with warnings.catch_warnings():
            # Short runs and odd settings are tried on purpose.
            warnings.simplefilter("ignore", ConvergenceWarning)
            splits = self.splits if pairs is None else pairs
            return cross_fit(
                learner,
                self.data,
                splits,
                read,
                settings=settings,
                train_too=train_too,
                seed=self.seed,
                jobs=self.jobs,
            )

    def fit_all_rows(self, learner: Learner, settings: Sequence[Setting], read: Reader) -> list[Any]:
        rows = np.arange(self.rows)
        return [reading.test for (reading,) in self.fit(learner, settings, read, [(rows, rows)])]

    def scores(
        self, learner: Learner, settings: Sequence[Setting] = ({},), *, train_too: bool = False
    ) -> tuple[Floats, Floats]:
        """Validation scores, and training scores if asked for. Nothing is fitted twice."""
        own = fingerprint(learner.estimator)
        keys = [fingerprint(own, dict(setting)) for setting in settings]
        new = {key: s for key, s in zip(keys, settings, strict=True) if (key, train_too) not in self._known}
        if new:
            table = self.fit(learner, list(new.values()), self.score_reader(), train_too=train_too)
            for key, readings in zip(new, table, strict=True):
                self._known[key, False] = self.checked([reading.test for reading in readings])
                if train_too:
                    self._known[key, True] = self.checked([reading.train for reading in readings])
        trained = [self._known[key, True] for key in keys] if train_too else []
        return np.array([self._known[key, False] for key in keys]), np.array(trained)

    def checked(self, scores: Sequence[float]) -> Floats:
        for split, score in enumerate(scores):
            if isinstance(score, Undefined):
                raise InputError(
                    f"{self.metric.name} is undefined in split {split + 1:,}: {score.reason}. "
                    "Use fewer folds, or another metric."
                )
        return np.array(scores, dtype=np.float64)

    @cached_property
    def _inference(self) -> FoldInference:
        units = self.rows if self.groups is None else len(self.groups.classes)
        return FoldInference.of(
            self.splits, units, self.confidence, self.labels.codes if self.labels else None
        )

    def interval(self, scores: Floats) -> Estimate:
        return self._inference.interval(scores, self.metric.bounds)

    def training_interval(self, scores: Floats, rows: float | None = None) -> Estimate:
        """Here the scored rows are those that the splits share, so the correction for overlap is inverted."""
        rows = rows or float(self.splits.sizes[0].mean())
        folds = self.splits.folds if self.splits.folds > 1 else len(scores)
        inverted = replace(self._inference, test_share=rows / max(self.rows - rows, 1), folds=folds)
        return inverted.interval(scores, self.metric.bounds)

    def gain(self, before: Floats, after: Floats) -> TestResult:
        """The paired test of how much better `after` scores."""
        a, b = self.sign * before, self.sign * after
        if len(a) < 2:
            return TestResult("none", np.nan, float(np.mean(a - b)), note="one split gives no interval")
        return self._inference.test(a, b)

    def shortfall(self, score: float) -> float:
        """How far a score is from a perfect one: the scale on which differences are large or small."""
        perfect = self.metric.bounds[self.metric.better == "higher"]
        return abs(score - perfect) if np.isfinite(perfect) else abs(score)

    def phrase(self, estimate: Estimate | TestResult) -> str:
        return wording.with_interval(as_estimate(estimate), self.confidence)

    @property
    def axis(self) -> str:
        return f"{self.metric.name} ({self.metric.better} is better)"

    @property
    def bands(self) -> str:
        return f"{wording.percent(self.confidence)} intervals, corrected for the overlap of training sets"

    def facts(self) -> dict[str, str]:
        return {"Data": counted(self.rows, "row"), "Splits": self.splits.description, "Seed": str(self.seed)}

    def fields(self) -> dict[str, Any]:
        measure = {"metric": self.metric.name, "better": self.metric.better, "confidence": self.confidence}
        return measure | {"rows": self.rows, "seed": self.seed, "splits": self.splits}


def as_estimate(found: Estimate | TestResult) -> Estimate:
    return (
        found if isinstance(found, Estimate) else Estimate(found.effect, found.low, found.high, found.method)
    )


def banded(label: str, x: Array, estimates: Sequence[Estimate]) -> Series:
    value, low, high = np.array([(e.value, e.low, e.high) for e in estimates]).T
    return Series(label, x, value, low, high, "line+points" if len(x) <= 25 else "line")
