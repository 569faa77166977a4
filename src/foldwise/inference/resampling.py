"""The paired bootstrap and the jackknife of any metric, by the quickest route that its tally allows."""

from functools import lru_cache

import numpy as np

from foldwise.core import limits
from foldwise.core.arrays import Array, Codes, Floats
from foldwise.core.inputs import frozen
from foldwise.core.predictions import Predictions
from foldwise.inference.options import InferenceOptions
from foldwise.inference.passes import Chunk, Design, Plan, whole_of
from foldwise.inference.units import Units
from foldwise.metrics.counts import CONFUSION
from foldwise.metrics.metric import Metric
from foldwise.metrics.tally import Additive
from foldwise.stats.draws import CellDraws, Draws, Jackknife, UnitDraws, replicated


def bootstrap(metric: Metric, design: Design, options: InferenceOptions) -> Plan[Floats]:
    """The metric of each model in each replicate; NaN where it is undefined."""
    sample, resamples, seed = design.sample, options.resamples, options.seed
    within_classes = metric.within_classes and design.groups is None
    if sample.repeats is not None:
        strata = sample.models[0].truth * within_classes
        draws = _cell_draws(resamples, seed, sample.repeats.astype(np.int64).tobytes(), strata.tobytes())
        return (yield from _resampled(metric, design, draws))
    if within_classes and not isinstance(metric.tally, Additive):
        whole = yield from whole_of(design)
        return of_rows(metric, whole, *UnitDraws.within_classes(whole.models[0].truth, resamples, seed))
    return (yield from _resampled(metric, design, design.units.draws(resamples, seed)))


def jackknife(metric: Metric, design: Design) -> Plan[Floats]:
    return (yield from _resampled(metric, design, Jackknife(design.units.count)))


def drawn_sizes(
    cells: Codes, count: int, weights: Floats | None, units: Units, options: InferenceOptions
) -> Floats:
    """The weight in each of `count` cells in each replicate, given each row's cell."""
    draws = units.draws(options.resamples, options.seed)
    if weights is None and not units.clustered:
        draws = CellDraws(
            options.resamples, options.seed, np.bincount(cells, minlength=count), np.zeros(count)
        )
        cells = np.arange(count, dtype=np.int32)
    # Rows whose label is their cell make each cell's weight its count of hits.
    rows = Predictions(frozen(cells), tuple(range(count)), labels=frozen(cells), weights=weights)
    totals_of = CONFUSION.drawn_totals(rows, Chunk([rows], units.codes).units, {})
    return replicated([totals_of], draws, len(rows))[0, :, :count]


@lru_cache(maxsize=2)
def _cell_draws(resamples: int, seed: int, sizes: bytes, strata: bytes) -> CellDraws:
    """Remembered, so that all the metrics of one comparison draw only once."""
    return CellDraws(resamples, seed, np.frombuffer(sizes, np.int64), np.frombuffer(strata, np.int32))


def of_rows(metric: Metric, whole: Chunk, draws: Draws, units: Array) -> Floats:
    # A model at a time, since a resampler holds several arrays as long as the data.
    return nan_unless_finite(
        np.concatenate([replicated([metric.resampler(m, units)], draws, len(whole)) for m in whole.models])
    )


def _resampled(metric: Metric, design: Design, draws: Draws) -> Plan[Floats]:
    tally, sample = metric.tally, design.sample.models
    if not isinstance(tally, Additive):
        whole = yield from whole_of(design)
        return of_rows(metric, whole, draws, whole.units)
    count = len(tally.totals(sample[0].take(slice(1)), metric.options)) * len(sample) * draws.resamples
    limits.check_limit(
        count, limits.RESAMPLED_TOTALS, "resampled totals to keep", "Use fewer resamples or models."
    )

    totals_of = tally.drawn_totals

    def drawn(chunk: Chunk) -> Floats:
        units = chunk.units
        return replicated([totals_of(m, units, metric.options) for m in chunk.models], draws, len(chunk))

    totals = yield drawn
    return nan_unless_finite(
        np.array([tally.apply(metric.formula, each, sample[0], metric.options) for each in totals])
    )


def nan_unless_finite(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, np.nan)
