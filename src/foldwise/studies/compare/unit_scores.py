"""Tests that read each unit's own score, which users ask for by name."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from foldwise.core.arrays import Floats
from foldwise.metrics.metric import Metric
from foldwise.metrics.tally import Additive, Share
from foldwise.stats.permutation import permutation_test
from foldwise.stats.result import TestResult
from foldwise.stats.sign import sign_test
from foldwise.stats.wilcoxon import wilcoxon
from foldwise.studies.compare.passes import Chunk
from foldwise.studies.compare.settings import Settings


def unit_scores(metric: Metric, whole: Chunk) -> Floats:
    """Models by units, scaled so that two models' mean difference is their difference in the measure."""
    tally, options, models = metric.tally, metric.options, whole.models
    assert isinstance(tally, Additive)
    # One slope for all models, so that a unit on which two agree shows no difference.
    totals = np.mean([tally.totals(model, options) for model in models], axis=0)
    slope = tally.gradient(metric.formula, totals, models[0], options)
    weights = 1.0 if models[0].weights is None else models[0].weights
    scores = np.array(
        [np.bincount(whole.units, tally.per_row(model, slope, options) * weights) for model in models]
    )
    if isinstance(metric.formula, Share):
        counted = tally.per_row(
            models[0], tally.gradient(metric.formula.whole, totals, models[0], options), options
        )
        scores = scores[:, np.bincount(whole.units, counted) > 0]
    return scores * scores.shape[1]


def tester(test: str, metric: Metric, whole: Chunk, settings: Settings) -> Callable[[int, int], TestResult]:
    scores, confidence = unit_scores(metric, whole), settings.confidence

    def between(a: int, b: int) -> TestResult:
        if test == "permutation":
            return permutation_test(scores[a], scores[b], seed=settings.seed, confidence=confidence)
        result = (sign_test if test == "sign" else wilcoxon)(scores[a], scores[b], confidence=confidence)
        # Their own effects are medians; the verdict speaks of the measure.
        return replace(result, effect=float(np.mean(scores[a] - scores[b])), low=np.nan, high=np.nan)

    return between
