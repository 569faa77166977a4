"""Tests that read each unit's own score, which users ask for by name."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from foldwise.core.arrays import Floats
from foldwise.core.ties import difference
from foldwise.inference.options import InferenceOptions
from foldwise.inference.passes import Chunk
from foldwise.metrics.metric import Metric
from foldwise.metrics.tally import Additive, Share
from foldwise.stats.permutation import permutation_test
from foldwise.stats.result import TestResult
from foldwise.stats.sign import sign_test
from foldwise.stats.wilcoxon import wilcoxon


def unit_scores(metric: Metric, whole: Chunk) -> Floats:
    """Models by units, scaled so that two models' mean difference is their difference in the metric."""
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


def tester(
    test: str,
    metric: Metric,
    whole: Chunk,
    options: InferenceOptions,
    by_t: Callable[[int, int], TestResult],
) -> Callable[[int, int], TestResult]:
    """The verdict speaks of the metric, so the effect and its interval stay the t test's; these give the p."""
    scores = unit_scores(metric, whole)
    confidence = options.confidence

    def between(a: int, b: int) -> TestResult:
        mean = by_t(a, b)
        gaps = scores[a] - scores[b]
        if math.isnan(mean.effect):
            return mean
        if test == "permutation":
            result = permutation_test(scores[a], scores[b], seed=options.seed, confidence=confidence)
            leaning = 0.0
        elif test == "sign":
            result = sign_test(scores[a], scores[b], confidence=confidence)
            leaning = np.sign(gaps).sum()
        else:
            result = wilcoxon(scores[a], scores[b], interval=False, confidence=confidence)
            differing = np.count_nonzero(difference(scores[a], scores[b]))
            leaning = result.statistic - differing * (differing + 1) / 4
        result = replace(result, effect=mean.effect, low=mean.low, high=mean.high)
        if leaning * mean.effect < 0 and result.p < 1 - confidence:
            return replace(result, p=math.nan, note="most rows favour the model whose mean is worse")
        return result

    return between
