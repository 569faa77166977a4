"""The score to expect of the best of some learners, which owes part of its lead to luck."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from foldwise.core.arrays import Array, Floats
from foldwise.core.direction import sign_of
from foldwise.core.estimate import Estimate
from foldwise.inference.split_predictions import SplitPredictions
from foldwise.inference.standings import Standings
from foldwise.metrics import Metric
from foldwise.metrics.tally import Batch
from foldwise.stats.draws import UnitDraws, replicated

METHOD = "bootstrap_bias_correction"
_RESAMPLES = 512
# Resampling stored predictions misses the luck that came through training, which can double the variance.
_MOST_INFLATION = math.sqrt(2)


@dataclass(frozen=True)
class _LeftOut:
    """The units that each replicate of a batch did not draw."""

    batch: Batch

    @property
    def width(self) -> int:
        return self.batch.width

    def counts(self, units: Array) -> Array:
        return (self.batch.counts(units) == 0).astype(np.float32)


def corrected_score(predictions: SplitPredictions, metric: Metric, standings: Standings) -> Estimate | None:
    """The winner's score, less what it owes to having been picked (Tsamardinos, Greasidou and Borboudakis, 2018).

    The pick is repeated on bootstrap samples of the stored predictions. On the rows left out, the gap between
    the overall winner and each sample's pick measures the luck; it is zero if the winner always wins.
    With too few rows to repeat the pick, there is no estimate.
    """
    estimate = standings.models[standings.order[0]][metric.name]
    names = [name for name in standings.order if not math.isnan(standings.value(name))]
    gaps = _gaps_on_unseen_rows(predictions, metric, {name: standings.value(name) for name in names})
    if not len(gaps):
        return None
    luck = max(float(gaps.mean()), 0.0)
    luck = min(max(luck, _lead_within_noise(standings)), _MOST_INFLATION * luck)
    return _moved(estimate, -sign_of(metric.better) * luck, metric.bounds)


def _gaps_on_unseen_rows(
    predictions: SplitPredictions, metric: Metric, values: Mapping[str, float]
) -> Floats:
    """For each resample: how much better the first learner does than that resample's pick, on the rows left out."""
    row, groups = predictions.first.row, predictions.groups
    tested: Array = row if groups is None else groups[row]
    units = np.unique_inverse(tested).inverse_indices
    rows = [predictions.learners[name].predictions for name in values]
    resamplers = [metric.resampler(one, units) for one in rows]
    left_out = [lambda batch, resampler=resampler: resampler(_LeftOut(batch)) for resampler in resamplers]
    draws = UnitDraws.of(int(units.max()) + 1, _RESAMPLES, predictions.design.seed)
    replicates = replicated([*resamplers, *left_out], draws, len(units)).reshape(2, len(rows), -1)
    # Replicates pool the folds; the shift puts them on the scale of the means by which the winner was picked.
    shift = np.subtract(list(values.values()), list(map(metric.score, rows)))
    drawn, unseen = sign_of(metric.better) * (replicates + shift[:, None])
    picks = np.nan_to_num(drawn, nan=-np.inf).argmax(axis=0)
    gaps = unseen[0] - unseen[picks, np.arange(len(picks))]
    return gaps[np.isfinite(gaps)]


def _moved(estimate: Estimate, shift: float, bounds: tuple[float, float]) -> Estimate:
    below = estimate.value - estimate.low
    above = estimate.high - estimate.value
    # An end that the metric's range cut short must not move inwards with the value.
    if estimate.low <= bounds[0]:
        below = max(below, above)
    if estimate.high >= bounds[1]:
        above = max(below, above)
    value, low, high = np.clip(estimate.value + shift + np.array([0, -below, above]), *bounds).tolist()
    return Estimate(value, low, high, METHOD)


def _lead_within_noise(standings: Standings) -> float:
    """The winner's lead over the mean of those tied with it, if their scores vary no more than the tests'
    noise explains. It fades to nothing as their variance reaches twice that."""
    tied = [name for name in standings.tied if not math.isnan(standings.value(name))]
    tests = [standings.pair(tied[0], name).test for name in tied[1:]]
    errors = [standings.standard_error(test) for test in tests if test.high > test.low]
    if not errors:
        return 0.0
    values = np.array([standings.value(name) for name in tied])
    noise = np.mean(np.square(errors)) / 2
    return float(np.clip(2 - values.var(ddof=1) / noise, 0, 1) * abs(values[0] - values.mean()))
