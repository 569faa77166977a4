"""Finds settings that are restrained until their predictions say little, though they still order the rows well.

A strong penalty shrinks every probability towards the class prior. AUC cannot see that, and often prefers it
by a hair, yet the model then gives most rows the commonest class.
"""

import math
from collections.abc import Sequence

import numpy as np

from foldwise.core.arrays import Array, Mask
from foldwise.core.predictions import Predictions
from foldwise.experiment.loop import Candidates
from foldwise.experiment.scoring import squared_errors
from foldwise.learners.learner import short_name
from foldwise.learners.preprocessing import takes_raw_table

# The share that may be given up of the least loss, or of its gain over the class prior if that is smaller.
_TOLERANCE = 0.1
_PENALTIES = ("C", "alpha", "l2")


def may_be_overregularised(candidates: Candidates, needs: str) -> bool:
    """A user's own estimator is tuned by the metric alone, as GridSearchCV would tune it."""
    penalised = any(short_name(name) in _PENALTIES for name in candidates.settings[0])
    return penalised and needs in ("scores", "labels") and takes_raw_table(candidates.estimators[0])


def overregularised(settings: Sequence[Predictions], flexibility: Array) -> Mask:
    """Those simpler than the setting of least loss, and clearly worse. All predict the same rows."""
    truth = settings[0].truth
    if len(truth) < 2:
        return np.zeros(len(settings), np.bool_)
    weights = np.ones(len(truth)) if settings[0].weights is None else settings[0].weights
    prior = np.bincount(truth, weights) / weights.sum()
    if all(rows.has("probabilities") for rows in settings):
        losses = np.array([squared_errors(rows) for rows in settings])
        trivial = 1 - prior @ prior
    else:
        losses = np.array([rows.labels != truth for rows in settings], np.float64)
        trivial = 1 - prior.max()
    losses *= weights / weights.mean()
    best = int(losses.mean(axis=1).argmin())
    least = losses[best].mean()
    gaps = losses - losses[best]
    noise = gaps.std(axis=1, ddof=1) / math.sqrt(len(truth))
    allowed = np.maximum(_TOLERANCE * min(least, trivial - least), noise)
    return (flexibility < flexibility[best]) & (gaps.mean(axis=1) > allowed) & (least < trivial)
