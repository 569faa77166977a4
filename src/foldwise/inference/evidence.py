"""What the rows say about one metric of every model: its values, and how much they would vary."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from foldwise.core.arrays import Floats
from foldwise.core.inputs import frozen
from foldwise.core.predictions import Predictions
from foldwise.core.ties import difference
from foldwise.inference.baselines import class_prior
from foldwise.inference.options import InferenceOptions
from foldwise.inference.passes import (
    Chunk,
    Design,
    Kept,
    Plan,
    RowColumns,
    done,
    moments_of,
    run_on,
    sums_of,
    together,
    whole_of,
)
from foldwise.inference.resampling import bootstrap, jackknife
from foldwise.inference.unit_counts import UnitCounts
from foldwise.metrics.metric import Metric, Variation
from foldwise.metrics.quantiles import Quantiles
from foldwise.metrics.ranks import Ranks, binary_contest
from foldwise.metrics.tally import Additive, Share
from foldwise.stats.delong import Areas, areas_in_parts, areas_of
from foldwise.stats.draws import EXACT_UNITS
from foldwise.stats.moments import SMALL_SAMPLE, Moments, SkewedMoments, Spread, jackknife_factors

BOOTSTRAPPED = ("smooth", "envelope", "unknown")


@dataclass
class Evidence:
    """Arrays have an entry, or a row, per model.

    units:       the effective independent units behind each variance; degrees of freedom are one fewer
    rarest:      the effective units of the rarer class
    influence:   moments of the units' influence on the values
    jackknifed:  the same, scaled so that its squares are the jackknife's variances
    totals:      what the rows add up to, where they do
    present:     the units that have any influence, from which textbooks count degrees of freedom
    drop, rise:  how far one more unit, of the worst kind, would move the value each way
    hidden:      the variance that resampling cannot see in classes of very few rows, where there are such
    wholes:      for a proportion, the effective rows in its denominator, were they independent
    whole_units: and the effective units there, however many
    replicates, jackknife: the values in the bootstrap's replicates, and without each unit
    seldom_differ: the pairs of models that differ on only a few units
    swaps:       moments of the rows' scores; `gaps` are the variances were two models' answers swapped at random
    """

    metric: Metric
    design: Design
    values: list[float]
    units: Floats
    rarest: float
    drop: Floats
    rise: Floats
    influence: Moments | None = None
    jackknifed: Moments | None = None
    totals: Any = None
    present: Any = None
    hidden: Any = None
    wholes: Any = None
    whole_units: Any = None
    replicates: Any = None
    jackknife: Any = None
    errors: Sequence[Predictions] = ()
    seldom_differ: Collection[tuple[int, int]] = ()
    swaps: Moments | None = None

    @property
    def variation(self) -> Variation:
        return self.design.units.variation_of(self.metric)

    @property
    def bounds(self) -> tuple[float, float]:
        return self.metric.range_on(self.design.sample.models[0])

    @property
    def is_graded(self) -> bool:
        return self.metric.needs == "labels" or self.metric.graded

    @property
    def is_paired(self) -> bool:
        """False for a proportion whose rows depend on the model, as those of precision do."""
        return not isinstance(self.metric.formula, Share) or self.metric.formula.same_rows

    def spread(self, a: int, b: int | None = None, drawn: bool = False) -> Spread:
        """Of model a's value, or of a − b: from the units' influence, or if `drawn` from the replicates."""
        units = float(self.units[a] if b is None else min(self.units[a], self.units[b]))
        if drawn:
            variance = self._drawn_variance(a, b, units)
        elif self.jackknifed is not None:
            variance = self.jackknifed.square(a, b)
        else:
            variance = self._of_influence(a, b, units).variance
        return Spread(variance * self.design.units.inflation, units - 1)

    def _drawn_variance(self, a: int, b: int | None, units: float) -> float:
        def of(values: Floats) -> Floats:
            own = values[a] if b is None else difference(values[a], values[b])
            return own[~np.isnan(own)]

        variance = float(of(self.replicates).var(ddof=1)) * (_corrected(units) if units > 1 else 1.0)
        if self.jackknife is not None and len(left_out := of(self.jackknife)):
            return max(variance, float(left_out.var()) * (len(left_out) - 1))
        return variance

    def textbook_spread(self, a: int, b: int | None = None) -> Spread:
        """Of a method that was asked for by name, which takes no heed of the units' sizes."""
        return self._of_influence(a, b, float(self.present[a]))

    def _of_influence(self, a: int, b: int | None, units: float) -> Spread:
        assert self.influence is not None
        correction = 1.0 if self.variation == "auc" else _corrected(units)  # Placements are already scaled.
        return Spread(self.influence.square(a, b) * correction, units - 1)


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
    variation, tally = design.units.variation_of(metric), metric.tally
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


def _corrected(units: float) -> float:
    """The factor that makes a sum of squared deviations an unbiased variance."""
    return units / (units - 1) if units > 1 else np.nan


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
    if evidence.variation in BOOTSTRAPPED:
        return evidence

    def per_row(coefficients: Floats) -> RowColumns:
        return lambda chunk: [
            tally.per_row(m, c, metric.options) for m, c in zip(chunk.models, coefficients, strict=True)
        ]

    # Each row's part in the denominator.
    exposed: RowColumns = lambda chunk: [np.ones(len(chunk))]  # noqa: E731
    if share := metric.formula if isinstance(metric.formula, Share) else None:
        counted = np.array([tally.gradient(share.whole, each, sample[0], metric.options) for each in totals])
        evidence.wholes = np.round((counted * totals).sum(1) / unit_counts.usual_weight, 6)
        exposed = per_row(counted)
    kind = SkewedMoments if paired and not (share and design.plain) else Moments
    sums, exposure = yield from together(
        [sums_of(design, per_row(slopes), kind), done(None) if design.plain else sums_of(design, exposed)]
    )
    influence = evidence.influence = design.units.moments(sums, kind)
    if design.plain:
        evidence.units = evidence.present = evidence.wholes if share else np.full(len(values), design.rows)
    else:
        sizes = design.units.moments(exposure, Moments)
        evidence.units, evidence.present = (
            np.resize(sizes.kish(), len(values)),
            np.resize(sizes.nonzero, len(values)),
        )
    if design.units.clustered:
        shares = exposure / np.where(sizes.sums, sizes.sums, 1)[:, None]
        evidence.jackknifed = Moments.of(sums * jackknife_factors(shares, sizes.nonzero[:, None]))
    if share:
        evidence.whole_units = evidence.units
        if not design.units.clustered and share.same_rows:
            evidence.wholes = evidence.units
        elif sample[0].weights is not None and sample[0].classes:
            # A row that the denominator lacks may be of a class whose rows are heavy.
            evidence.wholes = 1 / np.maximum(evidence.drop + evidence.rise, 1e-300)
    else:
        known = (evidence.drop, evidence.rise) if sample[0].classes else (0.0, 0.0)
        evidence.drop = np.maximum(known[0], -influence.least)
        evidence.rise = np.maximum(known[1], influence.most)
    return evidence


def _add_unseen_rows(evidence: Evidence, tally: Additive, slopes: Floats, unit_counts: UnitCounts) -> None:
    metric = evidence.metric
    unseen = _unseen_rows(metric, evidence.design.sample.models[0], unit_counts)
    pulls = np.array([tally.per_row(unseen, slope, metric.options) for slope in slopes])
    pulls *= unit_counts.usual_weights[unseen.truth]
    evidence.drop, evidence.rise = -pulls.min(1, initial=0), pulls.max(1, initial=0)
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
    grids = np.meshgrid(np.flatnonzero(unit_counts.class_weights), np.arange(len(sample.classes)))
    truth, labels = (frozen(grid.ravel().astype(np.int32)) for grid in grids)
    certain = (labels == sample.positive).astype(np.float64)  # For a metric that cuts probabilities itself.
    return Predictions(truth, sample.classes, sample.positive, labels, certain, certain)


def _with_share_below(evidence: Evidence, whole: Chunk) -> Evidence:
    """A quantile varies as the share of rows below it does (Woodruff, 1952)."""
    quantiles, tally, q = evidence.values, evidence.metric.tally, evidence.metric.options.get("q", 0.5)
    assert isinstance(tally, Quantiles)

    def below(chunk: Chunk) -> list[Floats]:
        return [
            (1 + np.sign(at - tally.numbers(m))) / 2 - q
            for m, at in zip(chunk.models, quantiles, strict=True)
        ]

    design, weights = replace(evidence.design, sample=whole, in_memory=True), whole.models[0].weights
    moments = run_on(moments_of(design, below), whole)
    total = len(whole) if weights is None else weights.sum()
    independent = len(whole) if weights is None else total**2 / (weights @ weights)
    with np.errstate(all="ignore"):
        wholes = np.fmin(
            total**2
            * q
            * (1 - q)
            / (moments.squares * _corrected(evidence.units[0]) * design.units.inflation),
            independent,
        )
    return replace(
        evidence, wholes=np.full(len(quantiles), len(whole)) if design.plain else wholes, errors=whole.models
    )
