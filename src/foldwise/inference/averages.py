"""The evidence for a metric that is a mean over tasks, over training runs, or both.

Each part gives deviations whose squares sum to its variance: its units' influence, or bootstrap replicates.
They are indexed by the units or the replicates of the whole, so parts that share items add up with their covariance.
"""

import math
from dataclasses import dataclass

import numpy as np

from foldwise.core.arrays import Array, Floats
from foldwise.inference.evidence import Evidence
from foldwise.inference.gathering import unseen_reach
from foldwise.inference.options import InferenceOptions
from foldwise.inference.passes import Design, run_on
from foldwise.inference.resampling import of_rows
from foldwise.inference.unit_counts import count_units
from foldwise.inference.units import mean_over
from foldwise.metrics.metric import Metric
from foldwise.metrics.tally import Additive
from foldwise.stats.moments import Moments, SkewedMoments, Spread, by_group, combined_spread


@dataclass(kw_only=True)
class AveragedEvidence(Evidence):
    """Moments whose squares are variances: from the items, from the runs, and of the noise that is in both."""

    of_items: Moments
    of_runs: Moments
    of_noise: Moments
    runs: int
    confidence: float

    def spread(self, a: int, b: int | None = None, drawn: bool = False) -> Spread:  # noqa: ARG002
        """Obuchowski and Rockette's (1995) variance for readers and cases, as Hillis (2007) constrains it."""
        items = Spread(self.of_items.square(a, b), float(self.units[a]) - 1)
        if self.runs == 1:
            return items
        shared = Spread(max(items.variance - self.of_noise.square(a, b), 0.0), items.df)
        return combined_spread([Spread(self.of_runs.square(a, b), self.runs - 1), shared], self.confidence)


def averaged_evidence(metric: Metric, design: Design, options: InferenceOptions) -> AveragedEvidence:
    parts = design.units.parts()
    models = design.sample.models
    tally = metric.tally
    runs, tasks = parts[-1].run + 1, parts[-1].task + 1
    classes = len(models[0].classes)
    linear = design.units.variation_of(metric) == "mean"
    width = design.units.count if linear else options.resamples
    deviations = np.zeros((runs, len(models), width))
    scores, counts, reaches = [], [], []
    for part in parts:
        own = design.subset(part.rows, averaged=False)
        scores.append([metric.score(model) for model in own.sample.models])
        units = run_on(count_units(own), own.sample)
        counts.append((units.scarce(metric, classes), units.rarest(metric, classes)))
        reaches.append(unseen_reach(metric, own, units, scores[-1]))
        codes = design.sample.units[part.rows]
        if linear:
            places = np.empty(own.units.count, np.intp)
            found = _influence(metric, own)
            places[own.sample.units] = codes
        else:
            drawn = of_rows(metric, own.sample, design.units.draws(options.resamples, options.seed), codes)
            places = np.arange(width)
            found = (drawn - np.array(scores[-1])[:, None]) / math.sqrt(width)
        correction = math.sqrt(units.units / (units.units - 1)) if units.units > 1 else 0.0
        deviations[part.run][:, places] += np.nan_to_num(found) * correction / tasks

    values = [mean_over(parts, own) for own in zip(*scores, strict=True)]
    by_part = np.nan_to_num(scores).reshape(runs, tasks, -1)
    scarce, rarest = np.array(counts).reshape(runs, tasks, 2).min(0).T
    shared = deviations.mean(0)
    replicates = None if linear else np.array(values)[:, None] + shared * math.sqrt(width)
    if not linear:  # Their mean is a bias, and no variance.
        deviations -= deviations.mean(2, keepdims=True)
        shared = deviations.mean(0)
    of_items = SkewedMoments.of(shared) if linear else Moments.of(shared)
    drop, rise = np.max(reaches, axis=0) / tasks
    if linear and metric.variation == "mean" and metric.needs != "labels":
        drop, rise = -of_items.least, of_items.most
    # A task of one unit shows no variance of its own, so its distance from the mean stands in.
    lonely = (by_part.mean(0) - by_part.mean((0, 1)))[scarce <= 1] / tasks
    totals = (
        np.array([tally.totals(m, metric.options) for m in models]) if isinstance(tally, Additive) else None
    )
    return AveragedEvidence(
        metric=metric,
        design=design,
        values=values,
        units=np.full(len(models), min(_units_behind_mean(scarce), design.units.count)),
        rarest=float(rarest.sum()),
        totals=totals,
        drop=drop,
        rise=rise,
        influence=of_items if linear else None,
        replicates=replicates,
        of_items=Moments.of(lonely.T) + of_items,
        of_runs=_between(by_part.mean(1)[:, :, None]),
        of_noise=_between(deviations) if runs > 1 else of_items,
        runs=runs,
        confidence=options.confidence,
    )


def _influence(metric: Metric, part: Design) -> Floats:
    tally, whole = metric.tally, part.sample
    assert isinstance(tally, Additive)
    of_rows = []
    for model in whole.models:
        slope = tally.gradient(metric.formula, tally.totals(model, metric.options), model, metric.options)
        weights = 1.0 if model.weights is None else model.weights
        of_rows.append(tally.per_row(model, np.nan_to_num(slope), metric.options) * weights)
    return by_group(np.array(of_rows), whole.units, part.units.count)


def _between(by_run: Array) -> Moments:
    """Of an array of runs by models by anything: the variance of the mean over the runs, summed over the rest."""
    runs, models, _ = by_run.shape
    deviations = (by_run - by_run.mean(0)) / math.sqrt(runs * max(runs - 1, 1))
    return Moments.of(deviations.swapaxes(0, 1).reshape(models, -1))


def _units_behind_mean(sizes: Floats) -> float:
    """One more than Welch's degrees of freedom, were the units of every task equally spread."""
    variances = 1 / np.maximum(sizes, 1)
    return 1 + float(variances.sum() ** 2 / (variances**2 / np.maximum(sizes - 1, 1)).sum())
