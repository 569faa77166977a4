"""From checked scores to what follows from them: probabilities, labels, one class against the rest."""

import math
from numbers import Real

import numpy as np

from foldwise.core.arrays import Array, Codes
from foldwise.core.errors import InputError, listed, quoted
from foldwise.core.inputs import frozen
from foldwise.core.labels import which_is_positive
from foldwise.core.predictions import Predictions

# Files round probabilities to a few digits.
_SUM_TOLERANCE = 0.02


def why_not_probabilities(scores: Array) -> tuple[int, str] | None:
    """The first row that rules out probabilities, and its fault."""
    if scores.min() < 0 or scores.max() > 1:
        place = tuple(np.argwhere((scores < 0) | (scores > 1))[0])
        return int(place[0]), f"{quoted(scores[place])}, which is outside 0 to 1,"
    if scores.ndim == 2:
        sums = scores @ np.ones(scores.shape[1])
        if (off := np.abs(sums - 1) > _SUM_TOLERANCE).any():
            return int(off.argmax()), f"class probabilities that sum to {sums[off.argmax()]:.4g}"
    return None


def decided(
    model: Predictions, title: str, threshold: float | None, assumed: float | None, notes: list[str]
) -> Codes:
    """Labels from scores. Without a threshold, probabilities are cut at `assumed`, if that is given."""
    scores = model.output("scores")
    if scores.ndim == 2 and threshold is None:
        return scores.argmax(axis=1).astype(np.int32)
    if len(model.classes) > 2:
        raise InputError(
            f"A threshold on {title} cannot choose among the {len(model.classes):,} classes {listed(model.classes)}. "
            "Leave the threshold out, or set one class against the rest (compare --positive)."
        )
    if model.positive is None:
        raise which_is_positive(model.classes)
    if threshold is None:
        threshold = assumed
        if threshold is None or why_not_probabilities(scores):
            raise InputError(
                f"This metric needs predicted labels ({listed(model.classes)}), but {title} holds scores. "
                "Say where to cut them with threshold= (--threshold on the command line)."
            )
        notes.append(
            f"Probabilities of at least {threshold:g} count as {quoted(model.classes[model.positive])}."
        )
    elif not isinstance(threshold, Real) or math.isnan(threshold):
        raise InputError(f"The threshold must be a number; got {quoted(threshold)}.")
    flagged = (scores[:, model.positive] if scores.ndim == 2 else scores) >= float(threshold)
    return (flagged if model.positive == 1 else ~flagged).astype(np.int32)


def against_the_rest(model: Predictions) -> Predictions:
    """The two-class problem of the positive class."""
    positive, scores = model.classes[model.positive or 0], model.scores
    truth, labels = (
        None if c is None else frozen((c == model.positive).astype(np.int32))
        for c in (model.truth, model.labels)
    )
    assert truth is not None
    scores = frozen(scores[:, model.positive]) if scores is not None and scores.ndim == 2 else scores
    return Predictions(truth, (f"not {positive}", positive), 1, labels, scores)
