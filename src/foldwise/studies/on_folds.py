"""Intervals, tests and standings from scores on shared splits."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from foldwise.core.arrays import Codes, Floats
from foldwise.core.errors import InputError
from foldwise.core.estimate import Estimate, Undefined
from foldwise.core.inputs import check_fraction
from foldwise.core.labels import Labels
from foldwise.inference.standings import Standings, all_pairs
from foldwise.splits import KFold, Splits, as_splits
from foldwise.stats.fold_tests import named_fold_test
from foldwise.stats.folds import METHOD, fold_interval
from foldwise.stats.result import TestResult

# The test on folds needs three repeats to measure a learner's instability.
DEFAULT_SPLITS = KFold(5, repeats=3)


@dataclass(frozen=True)
class Measure:
    """`lacking` says why it may have no value. It `levels_off` if a model that is too large scores nearly as well."""

    name: str
    better: Literal["higher", "lower"] = "higher"
    bounds: tuple[float, float] = (-math.inf, math.inf)
    lacking: str = "it has no value on some split"
    levels_off: bool = False


@dataclass(frozen=True)
class FoldInference:
    """What intervals and tests need to know of the splits and the data. The fields are `fold_test`'s."""

    test_share: float
    folds: int
    units: int
    rarest: int | None
    confidence: float

    @classmethod
    def of(
        cls, splits: Splits, units: int, confidence: float, classes: Codes | None = None
    ) -> "FoldInference":
        return cls(splits.test_share, splits.folds, units, rarest_of(classes), confidence)

    def interval(self, scores: Floats, bounds: tuple[float, float]) -> Estimate:
        return fold_interval(scores, bounds=bounds, **vars(self))

    def test(self, a: Floats, b: Floats, name: str = METHOD, **options: Any) -> TestResult:
        return named_fold_test(name, a, b, **vars(self), **options)


def rarest_of(classes: Codes | None) -> int | None:
    """How many rows the rarest class has, given each row's class."""
    return None if classes is None else int(np.unique_counts(classes).counts.min())


@dataclass(frozen=True)
class OnFolds:
    """Scores have one entry per split; a single entry is a value of the whole data, and has no interval."""

    splits: Splits
    units: int
    confidence: float

    @classmethod
    def of(
        cls, scheme: Any, rows: int, y: Any, groups: Labels | None, confidence: float, seed: int
    ) -> "OnFolds":
        check_fraction(confidence, "confidence")
        splits = as_splits(DEFAULT_SPLITS if scheme is None else scheme, rows, y, groups, seed=seed)
        if splits.kind == "bootstrap":
            raise InputError("This study needs training rows that occur once each. Use folds or a hold-out.")
        return cls(splits, rows if groups is None else len(groups.classes), confidence)

    @property
    def _inference(self) -> FoldInference:
        return FoldInference.of(self.splits, self.units, self.confidence)

    def estimate(self, scores: Floats, measure: Measure) -> Estimate:
        if not np.isfinite(scores).all():
            return Estimate(Undefined(measure.lacking))
        if len(scores) < len(self.splits):
            return Estimate(float(scores[0]))
        return self._inference.interval(scores, measure.bounds)

    def test(self, a: Floats, b: Floats) -> TestResult:
        if not np.isfinite([a, b]).all():
            return TestResult(METHOD, math.nan, note="the metric is undefined for one of the two")
        if len(a) < 2:
            return TestResult(METHOD, math.nan, float(a[0] - b[0]), note="each learner has only one value")
        return self._inference.test(a, b)

    def gap(self, a: Floats, b: Floats) -> Estimate:
        test = self.test(a, b)
        return Estimate(test.effect, test.low, test.high, test.method)

    def standings(
        self,
        scores: Mapping[str, Mapping[str, Floats]],
        measures: Sequence[Measure],
        baselines: Mapping[str, Floats] | None = None,
    ) -> Standings:
        """The first metric decides. A model may lack the others."""
        deciding = measures[0]
        return Standings(
            deciding.name,
            deciding.better,
            self.confidence,
            {
                name: {m.name: self.estimate(own[m.name], m) for m in measures if m.name in own}
                for name, own in scores.items()
            },
            all_pairs(
                list(scores), lambda a, b: self.test(scores[a][deciding.name], scores[b][deciding.name])
            ),
            "a corrected t test on the folds",
            {
                name: {deciding.name: self.estimate(values, deciding)}
                for name, values in (baselines or {}).items()
            },
        )

    def facts(self, seed: int) -> dict[str, str]:
        return {"Rows": f"{self.splits.rows:,}", "Splits": self.splits.description, "Seed": str(seed)}

    def fields(self, seed: int) -> dict[str, Any]:
        return {"rows": self.splits.rows, "splits": self.splits.to_dict(), "seed": seed}
