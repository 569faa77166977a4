"""What intervals and tests between learners know of the splits, and how they use a score for each."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.core.arrays import Floats
from foldwise.core.direction import Better
from foldwise.core.estimate import Estimate, Undefined
from foldwise.stats.fold_tests import named_fold_test
from foldwise.stats.folds import METHOD as FOLD_T
from foldwise.stats.folds import fold_interval
from foldwise.stats.result import TestResult
from foldwise.stats.row_t import METHOD as ROW_T


@dataclass(frozen=True)
class FoldMetric:
    """A metric that comes as a number for each split, such as a silhouette. `lacking` says why it may have none."""

    name: str
    better: Better = "higher"
    bounds: tuple[float, float] = (-math.inf, math.inf)
    lacking: str = "it has no value on some split"


@dataclass(frozen=True)
class SplitDesign:
    """The splits, and the question that is asked of them.

    splits, folds:  how many there are in all, and to a repeat
    test_share:     n_test / n_train
    units, rarest:  the independent rows or groups, and the rows of the rarest class, where they are known
    test, rope:     a name from `LEARNER_TESTS`, and the Bayesian test's margin
    """

    splits: int
    folds: int
    test_share: float
    units: int | None = None
    rarest: int | None = None
    confidence: float = 0.95
    test: str = ROW_T
    rope: float = 0.0
    seed: int = 0

    @property
    def test_of_scores(self) -> str:
        """The test where only a score for each split is known."""
        return FOLD_T if self.test == ROW_T else self.test

    def _arguments(self) -> dict[str, Any]:
        return {
            name: getattr(self, name) for name in ("folds", "test_share", "units", "rarest", "confidence")
        }

    def interval(self, scores: Floats, bounds: tuple[float, float]) -> Estimate:
        return fold_interval(scores, bounds=bounds, **self._arguments())

    def estimate(self, scores: Floats, metric: FoldMetric) -> Estimate:
        """One score for several splits is a value of the whole data, such as BIC, and has no interval."""
        if not np.isfinite(scores).all():
            return Estimate(Undefined(metric.lacking))
        if len(scores) == 1 < self.splits:
            return Estimate(float(scores[0]))
        return self.interval(scores, metric.bounds)

    def difference(self, a: Floats, b: Floats, halves: tuple[Floats, Floats] | None = None) -> TestResult:
        """The test of a minus b. `halves` are for the conservative Z test."""
        test = self.test_of_scores
        effect = float(np.mean(a - b))
        if not all(np.isfinite(scores).all() for scores in (a, b, *(halves or ()))):
            return TestResult(test, math.nan, effect, note="the metric is undefined on too many folds")
        if len(a) < 2:
            return TestResult(test, math.nan, effect, note="each learner has only one value")
        return named_fold_test(test, a, b, rope=self.rope, halves=halves, **self._arguments())
