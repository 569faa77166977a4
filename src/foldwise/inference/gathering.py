"""Gathers the `Evidence` for a metric, by the route that its tally and its way of varying allow."""

from dataclasses import replace
from functools import partial

import numpy as np

from foldwise.core.arrays import Floats
from foldwise.core.inputs import frozen
from foldwise.core.predictions import Predictions
from foldwise.inference.baselines import class_prior
from foldwise.inference.evidence import BOOTSTRAPPED, Evidence, bessel_factor
from foldwise.inference.options import InferenceOptions
from foldwise.inference.passes import (
    Chunk,
    Design,
    Kept,
    Plan,
    done,
    moments_of,
    run_on,
    sums_of,
    together,
    whole_of,
)
from foldwise.inference.resampling import bootstrap, jackknife
from foldwise.inference.unit_counts import UnitCounts
from foldwise.metrics.metric import Metric
from foldwise.metrics.quantiles import Quantiles
from foldwise.metrics.ranks import Ranks, binary_contest
from foldwise.metrics.tally import Additive, Share
from foldwise.stats.delong import Areas, areas_in_parts, areas_of
from foldwise.stats.draws import EXACT_UNITS
from foldwise.stats.moments import SMALL_SAMPLE, Moments, SkewedMoments, jackknife_factors


def evidence_of(
    metric: Metric, design: Design, unit_counts: UnitCounts, options: InferenceOptions, paired: bool
) -> Plan[Evidence]:
    """With `paired`, it is enough for tests between the models too."""
    variation = design.units.variation_of(metric)
    unpaired_rows = isinstance(metric.formula, Share) and not metric.formula.same_rows
    needs_replicates = paired and (unpaired_rows or variation == "median" or options.test == "bootstrap")
    resampled = options.resampled or needs_replicates or variation in BOOTSTRAPPED
    # The bootstrap misses much of a large unit's deviation, as the influence does.
    unequal = unit_counts.units < min(design.units.count / 2, EXACT_UNITS)
    jackknifed = resampled and unequal and variation in ("smooth", "proportion") and not options.resampled
    evidence, replicates, left_out = yield from together(
        [
            _analytic(metric, design, unit_counts, lazily=options.resampled, paired=paired),
            bootstrap(metric, design, options) if resampled else done(None),
            jackknife(metric, design) if options.method == "bca" or jackknifed else done(None),
        ]
    )
    if options.resampled and (options.test != "auto" or _degenerate(replicates)):
        # The default interval stands in for one of zero width, and named tests need their own evidence.
        evidence = yield from _analytic(metric, design, unit_counts, lazily=False, paired=paired)
    return replace(evidence, replicates=replicates, jackknife=left_out)


def _degenerate(replicates: Floats) -> bool:
    middle = np.sort(replicates, axis=1)[:, [replicates.shape[1] // 4, replicates.shape[1] // 2]]
    return not (middle[:, 0] < middle[:, 1]).all()


def _analytic(
    metric: Metric, design: Design, unit_counts: UnitCounts, lazily: bool, paired: bool
) -> Plan[Evidence]:
    variation = design.units.variation_of(metric)
    tally = metric.tally
    if isinstance(tally, Additive):
        return (yield from _of_totals(metric, tally, design, unit_counts, lazily, paired))
    if variation == "auc" and isinstance(tally, Ranks) and not lazily:
        return _of_areas(metric, design, unit_counts, (yield from _areas(tally, design)))
    whole = yield from whole_of(design)
    evidence = _bare(metric, design, unit_counts, [metric.score(model) for model in whole.models])
    return _with_share_below(evidence, whole) if variation == "median" else evidence


def unseen_reach(metric: Metric, design: Design, unit_counts: UnitCounts, values: list[float]) -> Floats:
    """Each model's drop and rise, were the worst unit one of the rarer class that scores an end of the range."""
    sample = design.sample.models[0]
    # One row can cost up to ½, though the best threshold keeps the area of all rows together below ¼.
    ends = (0.0, 0.5) if metric.variation == "envelope" else metric.range_on(sample)
    distances = np.nan_to_num(np.abs(np.subtract.outer(ends, values)), posinf=0)
    share = 1 / (unit_counts.rarest(metric, len(sample.classes)) + 1)
    if sample.weights is not None and len(sample.classes) == 2 and not metric.within_classes:
        share = max(share, unit_counts.heaviest_share())
    return distances * share


def _bare(metric: Metric, design: Design, unit_counts: UnitCounts, values: list[float]) -> Evidence:
    classes = len(design.sample.models[0].classes)
    units = np.full(len(values), unit_counts.scarce(metric, classes))
    drop, rise = unseen_reach(metric, design, unit_counts, values)
    return Evidence(metric, design, values, units, unit_counts.rarest(metric, classes), drop, rise)


def _areas(tally: Ranks, design: Design) -> Plan[Areas]:
    if design.in_memory or not design.plain or design.sample.models[0].output("scores").ndim == 2:
        whole = yield from whole_of(design)
        return areas_of(whole.models, tally, whole.groups)
    parts = yield lambda chunk: Kept(
        [(chunk.models[0].is_positive, [binary_contest(m).scores for m in chunk.models])]
    )
    return areas_in_parts(parts.items)


def _of_areas(metric: Metric, design: Design, unit_counts: UnitCounts, areas: Areas) -> Evidence:
    values = areas.values if metric.better == "higher" else 1 - areas.values
    evidence = _bare(
        metric, design, unit_counts, [metric.explained(v, design.sample.models[0]) for v in values.tolist()]
    )
    return replace(
        evidence,
        influence=areas.influence,
        jackknifed=areas.jackknifed,
        present=np.full(len(values), areas.scarce),
        units=np.minimum(evidence.units, areas.scarce),
        rarest=min(evidence.rarest, areas.rarest),
    )


def _of_totals(
    metric: Metric, tally: Additive, design: Design, unit_counts: UnitCounts, lazily: bool, paired: bool
) -> Plan[Evidence]:
    sample = design.sample.models
    totals = yield lambda chunk: np.array([tally.totals(model, metric.options) for model in chunk.counted()])
    values = [
        metric.explained(float(tally.apply(metric.formula, each, model, metric.options)), model)
        for each, model in zip(totals, sample, strict=True)
    ]
    evidence = _bare(metric, design, unit_counts, values)
    if lazily:
        return evidence
    evidence.totals = totals
    slopes = np.array([tally.gradient(metric.formula, each, sample[0], metric.options) for each in totals])
    slopes[~np.isfinite(slopes) | np.isnan(values)[:, None]] = 0.0
    if sample[0].classes:
        _add_unseen_rows(evidence, tally, slopes, unit_counts)
    elif sample[0].label_names and metric.variation == "smooth":
        # Each slope is the pull of one more hit, miss or false alarm of one label, and a rare label's is large.
        evidence.drop = np.maximum(evidence.drop, -slopes.min(1) * unit_counts.usual_weight)
        evidence.rise = np.maximum(evidence.rise, slopes.max(1) * unit_counts.usual_weight)
    if evidence.variation in BOOTSTRAPPED:
        return evidence
    yield from _add_influence(evidence, tally, slopes, unit_counts, paired)
    return evidence


def _add_influence(
    evidence: Evidence, tally: Additive, slopes: Floats, unit_counts: UnitCounts, paired: bool
) -> Plan[None]:
    metric = evidence.metric
    design = evidence.design
    models = len(slopes)
    sample, units = design.sample.models[0], design.units
    share = metric.formula if isinstance(metric.formula, Share) else None

    def per_row(coefficients: Floats, chunk: Chunk) -> list[Floats]:
        return [tally.per_row(m, c, metric.options) for m, c in zip(chunk.models, coefficients, strict=True)]

    def in_denominator(chunk: Chunk) -> list[Floats]:
        return per_row(counted, chunk) if share else [np.ones(len(chunk))]

    if share:
        counted = np.array([tally.gradient(share.whole, t, sample, metric.options) for t in evidence.totals])
        evidence.wholes = np.round((counted * evidence.totals).sum(1) / unit_counts.usual_weight, 6)
    kind = SkewedMoments if paired and not (share and design.plain) else Moments
    influence_of_units = sums_of(design, partial(per_row, slopes), kind)
    if design.plain:
        sums = yield from influence_of_units
        evidence.units = evidence.present = evidence.wholes if share else np.full(models, design.rows)
    else:
        sums, weights = yield from together([influence_of_units, sums_of(design, in_denominator)])
        sizes = units.moments(weights, Moments)
        evidence.units = np.resize(sizes.kish(), models)
        evidence.present = np.resize(sizes.nonzero, models)
        if units.clustered:
            shares = weights / np.where(sizes.sums, sizes.sums, 1)[:, None]
            evidence.jackknifed = Moments.of(sums * jackknife_factors(shares, sizes.nonzero[:, None]))
    evidence.influence = units.moments(sums, kind)
    if share:
        evidence.whole_units = evidence.units
        if not units.clustered and share.same_rows:
            evidence.wholes = evidence.units
        elif sample.weights is not None and sample.classes:
            # A row that the denominator lacks may be of a class whose rows are heavy.
            evidence.wholes = 1 / np.maximum(evidence.drop + evidence.rise, 1e-300)
    else:
        evidence.slopes = slopes[:, 1] if slopes.shape[1] == 2 and not metric.is_row_mean else None
        known = (evidence.drop, evidence.rise) if sample.classes else (0.0, 0.0)
        evidence.drop = np.maximum(known[0], -evidence.influence.least)
        evidence.rise = np.maximum(known[1], evidence.influence.most)


def _add_unseen_rows(evidence: Evidence, tally: Additive, slopes: Floats, unit_counts: UnitCounts) -> None:
    metric = evidence.metric
    unseen = _unseen_rows(metric, evidence.design.sample.models[0], unit_counts)
    pulls = np.array([tally.per_row(unseen, slope, metric.options) for slope in slopes])
    pulls *= unit_counts.usual_weights[unseen.truth]
    evidence.drop = -pulls.min(1, initial=0)
    evidence.rise = pulls.max(1, initial=0)
    rows = (unit_counts.class_weights / unit_counts.usual_weights)[unit_counts.class_weights > 0]
    if metric.needs == "labels" and len(rows) > 2 and rows.min() < SMALL_SAMPLE:
        # The bootstrap misses one row's variance in each class, which is at most a quarter of its range squared.
        ranges = np.ptp(pulls.reshape(len(slopes), -1, len(rows)), axis=1)[:, rows < SMALL_SAMPLE]
        evidence.hidden = (np.square(ranges).sum(1) - np.square(ranges).max(1)) / 4


def _unseen_rows(metric: Metric, sample: Predictions, unit_counts: UnitCounts) -> Predictions:
    """Rows that the sample may lack: each true class with each label, or with only the class prior to go on."""
    if metric.needs != "labels" and not (metric.graded and metric.needs_positive):
        sizes = unit_counts.class_weights + unit_counts.usual_weight
        guess = class_prior(sample, sizes, len(sizes))
        return Predictions(
            np.arange(len(sizes), dtype=np.int32), sample.classes, sample.positive, None, guess, guess
        )
    classes = np.arange(len(sample.classes), dtype=np.int32)
    # A rare class of two may be missing altogether. Of more, one without rows may be only a model's stray answer.
    true = classes if len(classes) == 2 else classes[unit_counts.class_weights > 0]
    truth = frozen(np.tile(true, len(classes)))
    labels = frozen(classes.repeat(len(true)))
    certain = (labels == sample.positive).astype(np.float64)  # For a metric that cuts probabilities itself.
    return Predictions(truth, sample.classes, sample.positive, labels, certain, certain)


def _with_share_below(evidence: Evidence, whole: Chunk) -> Evidence:
    """A quantile varies as the share of rows below it does (Woodruff, 1952)."""
    quantiles = evidence.values
    tally = evidence.metric.tally
    q = evidence.metric.options.get("q", 0.5)
    assert isinstance(tally, Quantiles)

    def below(chunk: Chunk) -> list[Floats]:
        return [
            (1 + np.sign(at - tally.numbers(m))) / 2 - q
            for m, at in zip(chunk.models, quantiles, strict=True)
        ]

    design = replace(evidence.design, sample=whole, in_memory=True)
    weights = whole.models[0].weights
    moments = run_on(moments_of(design, below), whole)
    total = len(whole) if weights is None else weights.sum()
    independent = len(whole) if weights is None else total**2 / (weights @ weights)
    with np.errstate(all="ignore"):
        wholes = np.fmin(
            total**2
            * q
            * (1 - q)
            / (moments.squares * bessel_factor(evidence.units[0]) * design.units.inflation),
            independent,
        )
    return replace(
        evidence, wholes=np.full(len(quantiles), len(whole)) if design.plain else wholes, errors=whole.models
    )
