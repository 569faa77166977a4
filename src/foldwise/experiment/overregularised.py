"""Finds settings that are restrained until their predictions say little, though they still order the rows well.

A strong penalty shrinks every probability towards the class prior. AUC cannot see that, and often prefers it
by a hair, yet the model then gives most rows the commonest class.
"""

import math
from collections.abc import Sequence

import numpy as np

from foldwise.core.arrays import Array, Floats, Mask
from foldwise.core.predictions import Predictions
from foldwise.experiment.loop import Candidates
from foldwise.experiment.scoring import class_probabilities
from foldwise.learners.learner import short_name
from foldwise.learners.preprocessing import takes_raw_table

# The share that may be given up of the least loss, or of its gain over the class prior if that is smaller.
_TOLERANCE = 0.1
_PENALTIES = ("C", "alpha", "l2")


def may_be_overregularised(candidates: Candidates) -> bool:
    """A user's own estimator is tuned by the metric alone, as GridSearchCV would tune it."""
    penalised = any(short_name(name) in _PENALTIES for name in candidates.settings[0])
    return penalised and takes_raw_table(candidates.estimators[0])


def _losses(rows: Predictions, by_probability: bool) -> Floats:
    """Each row's Brier score, or whether its label is wrong."""
    if not by_probability:
        return (rows.output("labels") != rows.truth).astype(np.float64)
    shares = class_probabilities(rows)
    return (shares**2).sum(axis=1) - 2 * shares[np.arange(len(rows)), rows.truth] + 1


def overregularised(settings: Sequence[Predictions], flexibility: Array) -> Mask:
    """Those simpler than the setting of least loss, and clearly worse. All predict the same rows."""
    by_probability, truth = all(rows.probabilities is not None for rows in settings), settings[0].truth
    if len(truth) < 2:
        return np.zeros(len(settings), np.bool_)
    losses, shares = (
        np.array([_losses(rows, by_probability) for rows in settings]),
        np.bincount(truth) / len(truth),
    )
    best = int(losses.mean(axis=1).argmin())
    least, trivial = losses[best].mean(), 1 - (shares @ shares if by_probability else shares.max())
    gaps = losses - losses[best]
    allowed = np.maximum(
        _TOLERANCE * min(least, trivial - least), gaps.std(axis=1, ddof=1) / math.sqrt(len(truth))
    )
    return (flexibility < flexibility[best]) & (gaps.mean(axis=1) > allowed) & (least < trivial)
