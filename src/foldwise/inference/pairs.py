"""The test between two fixed models that suits the metric and the design."""

import math
from dataclasses import replace

import numpy as np

from foldwise.core.arrays import Floats
from foldwise.core.errors import InputError, check_choice
from foldwise.core.ties import difference
from foldwise.inference.estimates import finite, why_too_few
from foldwise.inference.evidence import Evidence
from foldwise.inference.options import InferenceOptions
from foldwise.inference.passes import Design
from foldwise.metrics.metric import Metric
from foldwise.metrics.tally import Share
from foldwise.stats import intervals
from foldwise.stats.mcnemar import Agreement, mcnemar
from foldwise.stats.moments import SMALL_SAMPLE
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
_FEW_DISAGREEMENTS = 6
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
    if result.low == result.high == 0 and (_graded(evidence) or _perfect(evidence, a)):
        # Agreeing on every row so far leaves room for disagreement on rows not yet seen.
        reach = -math.log(options.question.tail) * _pull(evidence, a, b)
        result = replace(result, low=-reach, high=reach)
    span = evidence.bounds[1] - evidence.bounds[0]
    method = evidence.design.units.name_of_method(result.method.replace("cluster_robust", "paired"))
    result = replace(result, method=method) if evidence.design.units.averaged else result
    return replace(result, low=max(result.low, -span), high=min(result.high, span))


def _graded(evidence: Evidence) -> bool:
    return evidence.metric.needs == "labels" or evidence.metric.graded


def _perfect(evidence: Evidence, model: int) -> bool:
    return evidence.metric.needs == "scores" and evidence.values[model] in evidence.bounds


def _pull(evidence: Evidence, a: int, b: int) -> float:
    """How far one unit that only one model gets right would move the difference."""
    if evidence.variation == "proportion" and evidence.whole_units is not None:
        return 2 / float(evidence.whole_units[a] + evidence.whole_units[b])
    if evidence.metric.graded:
        span, seen = np.ptp(evidence.bounds), (evidence.drop + evidence.rise)[[a, b]].max()
        return float(span / evidence.units[a] if math.isfinite(span) else seen)
    return float(max(evidence.drop[a], evidence.rise[a]) + max(evidence.drop[b], evidence.rise[b])) / 2


def _with_unseen_disagreement(
    evidence: Evidence, a: int, b: int, plain: TestResult, variance: float, options: InferenceOptions
) -> TestResult:
    """Where the models differ on few units, t's interval is far too short; so allow for one more such unit."""
    pull, df = _pull(evidence, a, b), float(evidence.units[a]) - 1
    if evidence.variation == "proportion" and evidence.design.groups and variance:
        # A group counts for as many rows as its errors are correlated, which the models' own variances show.
        binomial = sum(evidence.values[model] * (1 - evidence.values[model]) for model in (a, b))
        own = evidence.influence.squares[[a, b]].sum() if evidence.influence else 0.0
        pull = min(pull, max(own / binomial, 1 / evidence.wholes[a])) if binomial else pull
    if not pull or variance >= _FEW_DISAGREEMENTS * pull * pull or (not variance and not plain.effect):
        return plain
    error = math.sqrt(variance + pull * pull)
    reach = pull + options.question.quantile(df) * error
    widened = replace(plain, low=plain.effect - reach, high=plain.effect + reach)
    if evidence.variation != "proportion":
        return widened
    shrunk = math.copysign(max(abs(plain.effect) - pull, 0.0), plain.effect)
    corrected = options.question.studentised(plain.method, shrunk, error, df)
    return replace(widened, p=corrected.p, statistic=corrected.statistic, df=df, note=None)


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
    assert evidence.influence is not None
    influence, units = evidence.influence, float(evidence.units[a])
    grouped = evidence.design.units.clustered
    if evidence.variation == "auc":
        method = "clustered_delong" if grouped else "delong"
        normal = not grouped and (units >= SMALL_SAMPLE or "delong" in (options.method, options.test))
        variance, df = influence.gaps[a, b], math.inf if normal else units - 1
    else:
        method = "cluster_robust_t" if grouped else "paired_t"
        variance, df = evidence.spread(a, b)
    size = max(abs(evidence.values[a]), abs(evidence.values[b]))
    if not math.isfinite(variance):
        return TestResult(method, math.nan, effect, note="the differences are too large to square in 64 bits")
    if math.sqrt(variance * units) <= 1e-12 * size:
        variance, result = 0.0, options.question.without_spread(method, effect)
    else:
        result = options.question.studentised(method, effect, math.sqrt(variance), df)
    return (
        _with_unseen_disagreement(evidence, a, b, result, variance, options) if _graded(evidence) else result
    )


def _by_bootstrap(evidence: Evidence, a: int, b: int, effect: float, options: InferenceOptions) -> TestResult:
    question = options.question
    gaps = finite(difference(evidence.replicates[a], evidence.replicates[b]))
    undefined = options.resamples - len(gaps)
    note = f"undefined in {undefined:,} of {options.resamples:,} replicates" if undefined else None
    if 2 * undefined > options.resamples:
        return TestResult("paired_bootstrap", 1.0 if effect == 0 else math.nan, effect, note=note)
    if not evidence.design.units.averaged and (np.ptp(gaps) <= 1e-12 * abs(effect) or not gaps.var()):
        return question.without_spread("paired_bootstrap", effect)
    if options.resampled:
        return replace(_by_quantiles(evidence, a, b, effect, gaps, options), note=note)
    # The bootstrap gives the standard error only: counting replicates could never give a p small enough for Holm.
    units = float(min(evidence.units[a], evidence.units[b]))
    if units <= 1:
        return TestResult("paired_bootstrap", math.nan, effect, note="a model flags fewer than 2 rows")
    variance, df = evidence.spread(a, b, drawn=True)
    if evidence.metric.needs == "labels" or evidence.variation == "envelope":
        variance += _pull(evidence, a, b) ** 2
    if not variance:
        return question.without_spread("paired_bootstrap", effect)
    return replace(question.studentised("paired_bootstrap", effect, math.sqrt(variance), df), note=note)


def _by_quantiles(
    evidence: Evidence, a: int, b: int, effect: float, gaps: Floats, options: InferenceOptions
) -> TestResult:
    question, left_out = options.question, evidence.jackknife
    at_most, at_least = (
        (1 + int(np.count_nonzero(side))) / (1 + len(gaps)) for side in (gaps <= 0, gaps >= 0)
    )
    if left_out is None:
        method, (low, high) = "paired_percentile_bootstrap", intervals.percentile(gaps, question.tail)
    else:
        correction = intervals.Bca.of(effect, gaps, finite(left_out[a] - left_out[b]))
        method, (low, high) = "paired_bca_bootstrap", correction.ends(gaps, question.tail)
        at_most, at_least = correction.tail_at(at_most), 1 - correction.tail_at(1 - at_least)
    p = 1.0 if effect == 0 else max(question.p(at_most, at_least), 2 / (1 + len(gaps)))
    return question.result(
        method, p, effect=effect, low=low, high=high, statistic=effect / float(gaps.std(ddof=1))
    )
