"""One model's value with its interval, by the method that suits the metric and the design."""

import math
from dataclasses import replace

import numpy as np
from scipy import special

from foldwise.core.arrays import Floats
from foldwise.core.errors import InputError, counted
from foldwise.core.estimate import Estimate
from foldwise.inference.evidence import BOOTSTRAPPED, Evidence
from foldwise.inference.options import InferenceOptions
from foldwise.metrics.metric import Metric
from foldwise.metrics.quantiles import Quantiles
from foldwise.stats import intervals
from foldwise.stats.moments import FEW_UNITS, SMALL_SAMPLE, Spread

_VARIATION_OF_METHOD = {"wilson": "proportion", "clopper_pearson": "proportion", "delong": "auc", "t": "mean"}
_TOO_FEW_TO_ORDER = 5
# How much of one unseen unit each end allows for; chosen in benchmarks/coverage.py.
_UNSEEN = {"mean": 0.85, "labels": 0.7, "scores": 0.65}
# The lowest of many cost lines is optimistic by about n^(-2/3), and the bootstrap sees only part of that error.
_ENVELOPE_BIAS = 1.7


def check_method(metric: Metric, method: str) -> None:
    if _VARIATION_OF_METHOD.get(method, metric.variation) != metric.variation:
        suits = {
            "proportion": "a proportion, such as accuracy",
            "auc": "an AUC",
            "mean": "a mean loss, such as mse",
        }
        raise InputError(
            f"The method {method} is for {suits[_VARIATION_OF_METHOD[method]]}, not for {metric.name}."
        )


def why_too_few(evidence: Evidence, model: int) -> str | None:
    """Why the variance cannot be estimated."""
    unit = evidence.design.units.noun
    if evidence.variation == "proportion" and evidence.design.plain:
        return None
    if (
        evidence.variation in ("auc", "smooth", "envelope")
        and evidence.rarest < 2 <= evidence.design.units.count
    ):
        return f"a class has fewer than 2 independent {unit}s"
    return f"there are fewer than 2 independent {unit}s" if evidence.units[model] <= 1.01 else None


def estimate_of(evidence: Evidence, model: int, options: InferenceOptions) -> Estimate:
    value, variation = evidence.values[model], evidence.variation
    if math.isnan(value):
        return Estimate(value)
    if variation != "proportion" and (reason := why_too_few(evidence, model)):
        return Estimate(value, note=f"no interval: {reason}")
    note = None
    if evidence.replicates is not None and (options.resampled or variation in BOOTSTRAPPED):
        undefined = int(np.isnan(evidence.replicates[model]).sum())
        note = (
            f"undefined in {undefined:,} of {counted(options.resamples, 'replicate')}" if undefined else None
        )
        if 2 * undefined > options.resamples:
            return Estimate(value, note=f"no interval: {note}")
    estimate = _quantiles(evidence, model, options) if options.resampled or variation == "unknown" else None
    if estimate is None or (estimate.low == estimate.high and variation != "unknown"):
        note = (
            note if estimate is None else "the bootstrap interval has no width, so the default one is given"
        )
        estimate = _DEFAULTS[variation](evidence, model, options)
    if not estimate.low < estimate.high:
        return Estimate(value, note=estimate.note or "no interval: the rows show no variation to measure")
    return replace(estimate, value=value, note=note, fragile=why_fragile(evidence, model))


def why_fragile(evidence: Evidence, model: int) -> str | None:
    """Why no interval can be trusted. An unbounded loss is too wild if one unit has much of its variance."""
    influence, units = evidence.influence, evidence.design.units
    if influence is not None and units.count > FEW_UNITS and any(map(math.isinf, evidence.bounds)):
        largest = max(influence.most[model], -influence.least[model])
        # Squared normal errors pass this share in 1 sample of 10 at 200 units, and far less often at 100 or 300.
        share = min(max(50 / evidence.units[model], 0.25), 0.8)
        if largest > math.sqrt(influence.squares[model] * share):
            return f"a few {units.noun}s carry the sum"
    return units.why_fragile()


def finite(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def _quantiles(evidence: Evidence, model: int, options: InferenceOptions) -> Estimate:
    value, tail = evidence.values[model], options.question.tail
    replicates = np.clip(finite(evidence.replicates[model]), *evidence.bounds)
    if options.method == "bca":
        correction = intervals.Bca.of(value, replicates, finite(evidence.jackknife[model]))
        return Estimate(value, *correction.ends(replicates, tail), "bca_bootstrap")
    return Estimate(value, *intervals.percentile(replicates, tail), "percentile_bootstrap")


def _widening(units: float, options: InferenceOptions) -> float:
    """The factor on a variance that turns normal quantiles into Student's."""
    return (options.question.quantile(units - 1) / options.question.quantile()) ** 2


def _of_proportion(evidence: Evidence, model: int, options: InferenceOptions) -> Estimate:
    value = evidence.values[model]
    rows = float(evidence.wholes[model])
    named = {"wilson": intervals.wilson, "clopper_pearson": intervals.clopper_pearson}
    method = named.get(options.method, intervals.proportion)
    if evidence.design.plain:
        return method(round(value * rows), rows, options.confidence)
    # Korn and Graubard's (1998) effective sample size. With no spread to measure, each unit counts once.
    spread = evidence.spread(model) if options.method == "auto" else evidence.textbook_spread(model)
    units = min(float(evidence.whole_units[model]), rows)
    if 0 < value < 1 and spread.variance > 1e-20:
        if evidence.design.groups:
            variance = spread.variance
            widening = _widening(spread.df + 1, options)
        else:
            variance, widening = spread.variance * spread.df / (spread.df + 1), 1.0
        units = max(min(value * (1 - value) / variance, rows) / widening, min(units, 1.0))
    estimate = method(value * units, units, options.confidence)
    return replace(estimate, method=f"{estimate.method}_effective_n")


def _of_mean(evidence: Evidence, model: int, options: InferenceOptions) -> Estimate:
    value = evidence.values[model]
    spread = evidence.spread(model)
    variance = spread.variance
    if options.method == "t":
        variance, df = evidence.textbook_spread(model)
        reach = options.question.quantile(df) * math.sqrt(variance)
        return Estimate(value, *intervals.symmetric(value, reach, evidence.bounds), "t")
    if not math.isfinite(variance):
        return Estimate(value, note="no interval: the losses are too large to square in 64 bits")
    if math.sqrt(variance) <= 1e-13 * abs(value) and evidence.metric.needs != "labels":
        return Estimate(value)
    return _with_unseen_unit(evidence, model, options, spread, 0.0, _UNSEEN["mean"], "t_unseen_unit")


def _of_auc(evidence: Evidence, model: int, options: InferenceOptions) -> Estimate:
    value, question = evidence.values[model], options.question
    if options.method == "delong" and (error := math.sqrt(evidence.textbook_spread(model).variance)):
        return Estimate(value, *intervals.symmetric(value, question.quantile() * error, (0, 1)), "delong")
    error = math.sqrt(evidence.spread(model).variance)
    units = evidence.units[model]
    small = units < SMALL_SAMPLE or evidence.design.groups
    low, high = intervals.on_logit_scale(value, question.quantile(units - 1 if small else math.inf) * error)
    # This share of a class could be ranked at random and go unseen, which matters when no pair is out of order.
    sample = evidence.design.sample.models[0]
    two_sided = sample.output("scores").ndim == 1 or sample.positive is not None
    unseen = (1 - question.alpha ** (1 / evidence.rarest)) / (1 if two_sided else len(sample.classes))
    # So few rows fall into perfect order by chance, and then say nothing against the opposite order.
    towards = (0.0, 1.0) if evidence.rarest < _TOO_FEW_TO_ORDER else (0.5, 0.5)
    ends = min(low, value + unseen * (towards[0] - value)), max(high, value + unseen * (towards[1] - value))
    method = "delong_logit" if evidence.design.groups is None else "clustered_delong_logit"
    return Estimate(value, *ends, method if ends == (low, high) else f"{method}_floor")


def _of_median(evidence: Evidence, model: int, options: InferenceOptions) -> Estimate:
    """Between two order statistics, which is exact for independent rows."""
    rows = evidence.errors[model]
    size = float(evidence.wholes[model])
    if evidence.design.groups:
        size /= _widening(evidence.units[model], options)
    trials = max(round(size), 1)
    q = evidence.metric.options.get("q", 0.5)
    tail = options.question.tail
    tally = evidence.metric.tally
    assert isinstance(tally, Quantiles)
    outside = np.floor(special.bdtrik(tail, trials, [q, 1 - q]) + 1e-9).astype(int)
    if (special.bdtr(outside, trials, [q, 1 - q]) > tail).any():
        which = "a median" if q == 0.5 else "this quantile"
        return Estimate(
            evidence.values[model], note=f"no interval: there are too few independent rows for {which}"
        )
    below, above = (outside + 0.5) / trials
    low, high = np.quantile(
        tally.numbers(rows), [below, 1 - above], method="inverted_cdf", weights=rows.weights
    )
    return Estimate(evidence.values[model], float(low), float(high), "order_statistics")


def _by_bootstrap(evidence: Evidence, model: int, options: InferenceOptions) -> Estimate:
    spread = evidence.spread(model, drawn=True)
    bias = float(np.nanmean(evidence.replicates[model])) - evidence.values[model]
    if evidence.metric.variation == "envelope":
        bias *= _ENVELOPE_BIAS
    if evidence.hidden is not None:
        spread = Spread(spread.variance + evidence.hidden[model], spread.df)
    unseen = _UNSEEN["labels" if evidence.metric.needs == "labels" else "scores"]
    return _with_unseen_unit(evidence, model, options, spread, bias, unseen, "bootstrap_unseen_unit")


def _with_unseen_unit(
    evidence: Evidence,
    model: int,
    options: InferenceOptions,
    spread: Spread,
    bias: float,
    unseen: float,
    method: str,
) -> Estimate:
    value = evidence.values[model]
    ends = intervals.with_unseen_unit(
        value,
        spread.variance * _widening(spread.df + 1, options),
        unseen * float(evidence.drop[model]),
        unseen * float(evidence.rise[model]),
        bias,
        evidence.bounds,
        options.question.tail,
    )
    return Estimate(value, *ends, evidence.design.units.name_of_method(method))


_DEFAULTS = {
    "proportion": _of_proportion,
    "mean": _of_mean,
    "auc": _of_auc,
    "median": _of_median,
    "smooth": _by_bootstrap,
    "envelope": _by_bootstrap,
}
