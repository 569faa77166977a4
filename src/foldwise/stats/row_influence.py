"""How much each row moves a metric: its derivative by the logarithm of the row's weight."""

from dataclasses import replace

import numpy as np

from foldwise.core.arrays import Array, Floats, Indices
from foldwise.core.direction import sign_of
from foldwise.core.predictions import Predictions
from foldwise.metrics.metric import Metric
from foldwise.metrics.ranks import Ranks
from foldwise.metrics.tally import Additive
from foldwise.stats.delong import auc_influence


def has_influence(metric: Metric) -> bool:
    return isinstance(metric.tally, Additive) or metric.variation == "auc" or metric.influence is not None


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
    if metric.influence is None:
        return sign_of(metric.better) * auc_influence(rows, tally, None)[1]
    return np.mean([metric.influence(contest) for contest in tally.contests(rows)], axis=0)


def _quantiles(scores: Array, edges: Indices) -> Floats:
    """For each score, the share of its own part that lies below it. Ties count half."""
    sizes = np.diff(edges)
    part = np.repeat(np.arange(len(sizes)), sizes)
    rank = np.unique_inverse(scores).inverse_indices
    _, step, counts = np.unique(part * len(scores) + rank, return_inverse=True, return_counts=True)
    return ((np.cumsum(counts) - counts / 2)[step] - edges[part]) / sizes[part]
