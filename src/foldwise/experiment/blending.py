"""A blend's predictions, from those that its members have stored.

The weights of a split come from the members' losses on its inner folds. Weights from the other outer folds
would leak, since the models that predicted those were trained on this split's test rows.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from foldwise.core.arrays import Floats
from foldwise.core.inputs import frozen
from foldwise.core.predictions import Predictions
from foldwise.experiment.failure import Failure
from foldwise.experiment.fits import Fits
from foldwise.experiment.scoring import class_probabilities, with_decisions

# A member whose loss is 15% above the least gets half the weight.
_SHARPNESS = 5


def blend_weights(losses: Sequence[float | None]) -> Floats:
    """Even, if a member had too few rows to find its loss."""
    if None in losses:
        return np.full(len(losses), 1 / len(losses))
    positive = np.maximum(np.array(losses), np.finfo(float).tiny)
    weights = (positive.min() / positive) ** _SHARPNESS
    return weights / weights.sum()


def blended(members: Mapping[str, Fits | Failure], costs: Floats | None) -> Fits | Failure:
    """With `costs`, each row gets the class of least expected cost."""
    fits = []
    for name, outcome in members.items():
        if isinstance(outcome, Failure):
            return Failure(f"Its member {name} failed. {outcome.error}")
        fits.append(outcome)
    first = fits[0]
    by_split = [blend_weights([one.choice(split).loss for one in fits]) for split in first.splits]
    weights = np.repeat(by_split, np.diff(first.edges), axis=0)
    output = "probabilities" if first.predictions.classes else "values"
    outputs = np.array([getattr(one.predictions, output) for one in fits])
    mean = frozen(np.einsum("mr...,rm->r...", outputs, weights))
    return Fits(first.split, first.row, _predictions(first.predictions, mean, costs), {})


def _predictions(like: Predictions, mean: Floats, costs: Floats | None) -> Predictions:
    if not like.classes:
        return replace(like, values=mean)
    shares = frozen(np.minimum(mean, 1.0))  # Rounding can pass 1.
    rows = replace(like, scores=shares, probabilities=shares)
    rows.labels = frozen(class_probabilities(rows).argmax(axis=1).astype(np.int32))
    return with_decisions(rows, None, costs)
