"""How much each row moves a metric: its derivative by the logarithm of the row's weight."""

from dataclasses import replace

import numpy as np

from foldwise.core.arrays import Array, Floats, Indices
from foldwise.core.predictions import Predictions
from foldwise.metrics import METRICS
from foldwise.metrics.metric import Metric
from foldwise.metrics.ranks import Contest, Ranks
from foldwise.metrics.tally import Additive
from foldwise.stats.delong import auc_influence

_AVERAGE_PRECISION = METRICS["average_precision"].formula


def has_influence(metric: Metric) -> bool:
    return (
        isinstance(metric.tally, Additive)
        or metric.variation == "auc"
        or metric.formula is _AVERAGE_PRECISION
    )


def row_influence(metric: Metric, rows: Predictions, edges: Indices) -> Floats:
    """For a metric that `has_influence`. Scores are compared only between neighbouring `edges`."""
    tally, options = metric.tally, metric.options
    if isinstance(tally, Additive):
        slope = tally.gradient(metric.formula, tally.totals(rows, options), rows, options)
        # A class that no row has gives its totals no slope, and no row needs one.
        influence = tally.per_row(rows, np.where(np.isfinite(slope), slope, 0.0), options)
        return influence if rows.weights is None else influence * rows.weights
    assert isinstance(tally, Ranks)
    # Each fold has its own model, whose scores may be on their own scale.
    rows = replace(rows, scores=np.apply_along_axis(_quantiles, 0, rows.output("scores"), edges))
    if metric.variation == "auc":
        influence = auc_influence(rows, tally, None)[1]
        return influence if metric.better == "higher" else -influence
    return np.mean([_on_average_precision(contest) for contest in tally.contests(rows)], axis=0)


def _quantiles(scores: Array, edges: Indices) -> Floats:
    """For each score, the share of its own part that lies below it. Ties count half."""
    sizes = np.diff(edges)
    part = np.repeat(np.arange(len(sizes)), sizes)
    rank = np.unique_inverse(scores).inverse_indices
    _, step, counts = np.unique(part * len(scores) + rank, return_inverse=True, return_counts=True)
    return ((np.cumsum(counts) - counts / 2)[step] - edges[part]) / sizes[part]


def _on_average_precision(contest: Contest) -> Floats:
    """A row counts in the precision at every positive that scores no higher; a positive also adds its own."""
    weights = np.ones(len(contest.scores)) if contest.weights is None else contest.weights
    step = np.unique(-contest.scores, return_inverse=True)[1]
    positives = np.bincount(step, weights * contest.positive)
    flagged = np.cumsum(np.bincount(step, weights)).clip(min=np.finfo(float).tiny)
    precision = np.cumsum(positives) / flagged
    as_hit = np.cumsum((positives / flagged)[::-1])[::-1]
    as_flagged = np.cumsum((positives * precision / flagged)[::-1])[::-1]
    own = precision - positives @ precision / positives.sum()
    return weights * (contest.positive * (own + as_hit)[step] - as_flagged[step]) / positives.sum()
