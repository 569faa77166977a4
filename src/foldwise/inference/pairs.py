"""The test between two fixed models that suits the metric and the design."""

import math
from dataclasses import replace

import numpy as np

from foldwise.core.arrays import Floats
from foldwise.core.errors import InputError, check_choice
from foldwise.core.ties import difference
from foldwise.inference.allowances import allowing, step_among_rows
from foldwise.inference.estimates import finite, why_fragile, why_too_few
from foldwise.inference.evidence import Evidence
from foldwise.inference.options import InferenceOptions
from foldwise.inference.passes import Design
from foldwise.metrics.metric import Metric
from foldwise.metrics.tally import Share
from foldwise.stats import intervals
from foldwise.stats.mcnemar import Agreement, mcnemar
from foldwise.stats.moments import SMALL_SAMPLE, SkewedMoments, Spread
from foldwise.stats.result import TestResult

# The tests that users can name, each with words that end a sentence.
TESTS = {
    "mcnemar": "McNemar's exact test",
    "mcnemar_chi2": "McNemar's χ² test",
    "delong": "DeLong's test",
    "paired_t": "a paired t test",
    "bootstrap": "a paired bootstrap",
    "permutation": "a paired permutation test",
    "sign": "the sign test",
    "wilcoxon": "Wilcoxon's signed-rank test",
}
ON_UNIT_SCORES = ("permutation", "sign", "wilcoxon")


def choose_test(metric: Metric, design: Design, options: InferenceOptions) -> str:
    """The test that was asked for, if it fits, or else the default."""
    check_choice("test", options.test, ("auto", *TESTS))
    variation = design.units.variation_of(metric)
    paired_share = (
        variation == "proportion" and isinstance(metric.formula, Share) and metric.formula.same_rows
    )
    fitting = ["mcnemar", "mcnemar_chi2"] if paired_share and design.plain else []
    fitting += ["paired_t", *ON_UNIT_SCORES] if paired_share or variation == "mean" else []
    fitting += ["delong", "bootstrap"] if variation == "auc" else ["bootstrap"]
    if design.units.averaged and (options.test != "auto" or options.method != "auto"):
        raise InputError(
            "A mean over runs or tasks has one interval and one test; leave method and test out."
        )
    if options.test == "auto":
        return "bootstrap" if options.resampled else fitting[0]
    if options.test not in fitting:
        rows = "" if design.plain else " on grouped or weighted rows"
        raise InputError(
            f"The test {options.test} does not fit {metric.name}{rows}. These do: {', '.join(fitting)}."
        )
    return options.test


def name_of_test(test: str, design: Design) -> str:
    return design.units.name_of_test(test) or TESTS[test]


def pair_of(evidence: Evidence, a: int, b: int, test: str, options: InferenceOptions) -> TestResult:
    effect = float(difference(evidence.values[a], evidence.values[b]))
    if math.isnan(effect):
        reason = f"{evidence.metric.name} is undefined for one of the two"
    else:
        reason = why_too_few(evidence, a) or why_too_few(evidence, b) or ""
    if reason:
        p = 1.0 if effect == 0 else math.nan
        return TestResult(test, p, effect, confidence=options.confidence, note=reason)
    if test.startswith("mcnemar"):
        return _mcnemar(evidence, a, b, "exact" if test == "mcnemar" else "chi2", options)
    result = (_by_bootstrap if test == "bootstrap" else _by_influence)(evidence, a, b, effect, options)
    span = evidence.bounds[1] - evidence.bounds[0]
    units = evidence.design.units
    return replace(
        result,
        method=units.name_of_method(result.method),
        low=max(result.low, -span),
        high=min(result.high, span),
        fragile=units.why_fragile() or (_why_fragile(evidence, a, b) if result.statistic else None),
    )


def _why_fragile(evidence: Evidence, a: int, b: int) -> str | None:
    """Wild losses do no harm where the models share them."""
    reason = why_fragile(evidence, a) or why_fragile(evidence, b)
    moments = evidence.influence
    if reason and isinstance(moments, SkewedMoments):
        return (
            reason if np.abs(moments.extreme_gaps(a, b)).max() > math.sqrt(moments.gaps[a, b] / 2) else None
        )
    return None


def _mcnemar(evidence: Evidence, a: int, b: int, method: str, options: InferenceOptions) -> TestResult:
    assert evidence.influence is not None
    rows = round(float(evidence.wholes[a]))
    right_a, right_b = (round(evidence.values[model] * rows) for model in (a, b))
    # A row's influence is (success − share) / rows, so the squared gaps count the rows where the models differ.
    lead = right_a - right_b
    discordant = round(float(evidence.influence.gaps[a, b]) * rows**2 + lead**2 / rows)
    only_a, only_b = (discordant + lead) // 2, (discordant - lead) // 2
    both = right_a - only_a
    counts = Agreement(both_right=both, only_a=only_a, only_b=only_b, both_wrong=rows - both - discordant)
    return mcnemar(counts, method=method, confidence=options.confidence)


def _by_influence(evidence: Evidence, a: int, b: int, effect: float, options: InferenceOptions) -> TestResult:
    units, question = evidence.design.units, options.question
    named = options.test in ("paired_t", "delong") or options.method in ("t", "delong")
    variance, df = evidence.textbook_spread(a, b) if named else evidence.spread(a, b)
    if evidence.variation == "auc":
        method = "clustered_delong" if units.clustered else "delong"
        if not units.clustered and (named or evidence.units[a] >= SMALL_SAMPLE):
            df = math.inf
    else:
        method = "cluster_robust_t" if units.clustered and not units.averaged else "paired_t"
    if not math.isfinite(variance):
        return TestResult(method, math.nan, effect, note="the differences are too large to square in 64 bits")
    if math.sqrt(variance * evidence.units[a]) <= 1e-12 * max(
        abs(evidence.values[a]), abs(evidence.values[b])
    ):
        return allowing(question.without_spread(method, effect), evidence, a, b, Spread(0.0, df), question)

    def tested(variance: float) -> TestResult:
        result = question.studentised(method, effect, math.sqrt(variance), df)
        return result if named else allowing(result, evidence, a, b, Spread(variance, df), question)

    # Each model's own slope hides the large errors that both make, so a difference must show under one slope too.
    factor = 1.0 if named else evidence.factor_if_equal(a, b)
    if factor > 1 and (if_equal := tested(variance * factor)).p >= question.alpha:
        return if_equal
    return tested(variance)


def _by_bootstrap(evidence: Evidence, a: int, b: int, effect: float, options: InferenceOptions) -> TestResult:
    question, method = options.question, "paired_bootstrap"
    gaps = finite(difference(evidence.replicates[a], evidence.replicates[b]))
    undefined = options.resamples - len(gaps)
    note = f"undefined in {undefined:,} of {options.resamples:,} replicates" if undefined else None
    if 2 * undefined > options.resamples:
        return TestResult(method, 1.0 if effect == 0 else math.nan, effect, note=note)
    # The bootstrap gives the standard error only: counting replicates could never give a p small enough to adjust.
    variance, df = evidence.spread(a, b, drawn=True)
    if math.sqrt(variance) <= 1e-12 * abs(effect) or not (evidence.design.units.averaged or gaps.var()):
        return allowing(question.without_spread(method, effect), evidence, a, b, Spread(0.0, df), question)
    if options.resampled:
        return replace(_by_quantiles(evidence, a, b, effect, gaps, options), note=note)
    if df <= 0:
        return TestResult(method, math.nan, effect, note="a model flags fewer than 2 rows")
    floors = {method: variance}
    weighted = evidence.design.sample.models[0].weights is not None
    if evidence.metric.needs == "labels" or evidence.variation == "envelope" or weighted:
        floors[f"{method}_unseen_unit"] = variance + step_among_rows(evidence, a, b) ** 2
    if evidence.hidden is not None and evidence.swaps is not None:
        floors["paired_swap"] = evidence.swaps.square(a, b)
    # A rule that adds under 1% to the standard error goes unnamed.
    method = method if max(floors.values()) < 1.02 * variance else max(floors, key=floors.__getitem__)
    spread = Spread(max(floors.values()), df)
    result = question.studentised(method, effect, math.sqrt(spread.variance), df)
    return replace(allowing(result, evidence, a, b, spread, question), note=note)


def _by_quantiles(
    evidence: Evidence, a: int, b: int, effect: float, gaps: Floats, options: InferenceOptions
) -> TestResult:
    question, left_out = options.question, evidence.jackknife
    at_most, at_least = (
        (1 + int(np.count_nonzero(side))) / (1 + len(gaps)) for side in (gaps <= 0, gaps >= 0)
    )
    if left_out is None:
        method = "paired_percentile_bootstrap"
        low, high = intervals.percentile(gaps, question.tail)
    else:
        correction = intervals.Bca.of(effect, gaps, finite(left_out[a] - left_out[b]))
        method = "paired_bca_bootstrap"
        low, high = correction.ends(gaps, question.tail)
        at_most = correction.tail_at(at_most)
        at_least = 1 - correction.tail_at(1 - at_least)
    p = 1.0 if effect == 0 else max(question.p(at_most, at_least), 2 / (1 + len(gaps)))
    return question.result(
        method, p, effect=effect, low=low, high=high, statistic=effect / float(gaps.std(ddof=1))
    )
