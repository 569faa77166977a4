"""The bootstrap's .632 estimates."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from foldwise.core.inputs import frozen
from foldwise.core.out_of_fold import OutOfFold
from foldwise.core.predictions import Predictions
from foldwise.core.seeds import generator
from foldwise.inference.split_scores import SplitScores
from foldwise.metrics import Metric
from foldwise.stats.optimism import BootstrapError, bootstrap_error

_SHUFFLES = 50


def bootstrap_estimates(learners: Mapping[str, OutOfFold], scores: SplitScores) -> dict[str, BootstrapError]:
    """Under the deciding metric. The fit after the last split is the one to all rows."""
    metric, found = scores.metrics[0], {}
    for name, fits in learners.items():
        rows = fits.by_split[-1]
        parts = (
            metric.score(rows),
            scores.deciding.values[name],
            _no_information(metric, rows, scores.design.seed),
        )
        if np.isfinite(parts).all():
            found[name] = bootstrap_error(*parts, better=metric.better)
    return found


def _no_information(metric: Metric, rows: Predictions, seed: int) -> float:
    """The score when the truth and the predictions are paired at random."""
    if metric.on_all_pairings:
        return metric.on_all_pairings(rows)
    random = generator(seed, "no information")
    shuffled = (replace(rows, truth=frozen(random.permutation(rows.truth))) for _ in range(_SHUFFLES))
    return float(np.mean(list(map(metric.score, shuffled))))
