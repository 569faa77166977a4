"""What scores mean, and what follows from them: probabilities, labels, one class against the rest."""

import math
import re
from collections.abc import Sequence
from numbers import Real

import numpy as np

from foldwise.core.arrays import Array, Codes
from foldwise.core.errors import InputError, listed, quoted
from foldwise.core.inputs import as_numbers, frozen, largest_or_negative, refuse_row
from foldwise.core.labels import spelling, which_is_positive
from foldwise.core.predictions import Predictions

# Arithmetic in 32 bits can leave a probability this far outside 0 to 1.
_OVERSHOOT = 1e-6
_SUM_TOLERANCE = 0.02
LARGEST_SUM_TOLERANCE = 0.25
_ROWS_TO_JUDGE = 20
# score_0 and pred_0 may as well be the first model's, so digits count only after a word for probability.
_OF_WORD = r"((.*[\W_])?(p|prob|proba|probability|pred|score)[\W_]+)?{}\)?"
_OF_NUMBER = r"((.*[\W_])?(p|prob|proba|probability)|\.pred)[_.: (]*(class[_ ]?)?{}\)?"


def why_not_probabilities(scores: Array) -> tuple[int, str] | None:
    """The first row that rules out probabilities, and its fault. Rounding does not."""
    if scores.min() < -_OVERSHOOT or scores.max() > 1 + _OVERSHOOT:
        place = tuple(np.argwhere((scores < -_OVERSHOOT) | (scores > 1 + _OVERSHOOT))[0])
        return int(place[0]), f"{quoted(scores[place])}, which is outside 0 to 1,"
    return _wrong_sum(scores)


def _wrong_sum(scores: Array) -> tuple[int, str] | None:
    if scores.ndim == 2:
        sums = scores @ np.ones(scores.shape[1])
        gaps = np.abs(sums - 1)
        if gaps.max() > _SUM_TOLERANCE and (off := gaps > _rounding_of_sums(scores)).any():
            return int(off.argmax()), f"class probabilities that sum to {sums[off.argmax()]:.4g}"
    return None


def _rounding_of_sums(table: Array) -> float:
    """How far from 1 a row can sum, given the digits that the table was saved with."""
    for digits in (1, 2, 3, 4):
        if np.allclose(table, table.round(digits), rtol=0, atol=1e-7):
            worst = table.shape[1] * 0.5 * 10.0**-digits + 1e-9
            return min(max(worst, _SUM_TOLERANCE), LARGEST_SUM_TOLERANCE)
    return _SUM_TOLERANCE


def as_probabilities(scores: Array, title: str) -> Array:
    inside = 0 < largest_or_negative(scores) <= 1
    if not inside:
        as_numbers(scores, title, dimensions=(1, 2))  # It names a value that is not finite.
    if problem := _wrong_sum(scores) if inside else why_not_probabilities(scores):
        raise refuse_row(title, *problem, "This metric needs probabilities.")
    return scores if inside else frozen(scores.clip(0, 1))


def are_logits(table: Array) -> bool:
    """Whether only the differences within a row count: for two columns that are not probabilities, or any below 0."""
    return why_not_probabilities(table) is not None if table.shape[1] == 2 else table.min() < -_OVERSHOOT


def log_odds(logits: Array) -> Array:
    """Of each class against the rest. They rank rows as the softmax does, but do not saturate into ties."""
    rows = np.arange(len(logits))
    top = logits.argmax(axis=1)
    others = logits.astype(np.float64)
    others[rows, top] = -np.inf
    runner_up = others.max(axis=1, keepdims=True)
    rest = runner_up + np.log(np.exp(others - runner_up).sum(axis=1, keepdims=True))
    lead = logits[rows, top]
    shares = np.exp(others - lead[:, None])
    odds = (others - lead[:, None]) - np.log1p(shares.sum(axis=1, keepdims=True) - shares)
    odds[rows, top] = lead - rest[:, 0]
    return frozen(odds)


def check_scores_of_positive(
    model: Predictions, title: str, names: Sequence[str], rivals: Sequence[str]
) -> None:
    """Refuse a single column that is the other class's, or the predicted label's. `rivals` name all the models."""
    assert model.positive is not None
    positive = model.classes[model.positive]
    for name in names:
        for other in model.classes:
            if other != positive and _is_named_after(name, spelling(other), rivals):
                raise InputError(
                    f"{quoted(name)} is named after the class {quoted(other)}, but scores must be those of the "
                    f"positive class, {quoted(positive)}. Give those, or pass positive={quoted(other)} "
                    "(--positive on the command line); if the name misleads, change it."
                )
    if _look_like_confidences(model, names):
        raise InputError(
            f"No value of {title} is below 0.5, so it seems to be the probability of the predicted label, not of "
            f"the class {quoted(positive)}. Where the other class is predicted, use 1 minus it. If the scores are "
            f"right as they are, name them {quoted(f'p_{positive}')}."
        )


def _is_named_after(name: str, label: str, rivals: Sequence[str]) -> bool:
    if not label.lstrip("-").isdigit():
        return bool(re.fullmatch(_OF_WORD.format(re.escape(label)), name, re.IGNORECASE))
    # p0 beside p1 and p2 is one of several numbered models.
    numbered = sum(rival.rstrip("0123456789") == name.rstrip("0123456789") for rival in rivals) > 1
    return not numbered and bool(re.fullmatch(_OF_NUMBER.format(label), name, re.IGNORECASE))


def _look_like_confidences(model: Predictions, names: Sequence[str]) -> bool:
    """From 0.5 up to nearly 1, though many rows are negative and these do not score clearly lower."""
    scores = model.output("scores")
    if len(scores) < _ROWS_TO_JUDGE or min(scores[:_ROWS_TO_JUDGE].tolist()) < 0.5:
        return False
    if scores.min() < 0.5 or scores.max() > 1:
        return False
    positive = spelling(model.classes[model.positive or 0])
    is_positive = model.is_positive
    if any(_is_named_after(name, positive, ()) for name in names):
        return False
    if "prediction_score" in names:  # PyCaret's name for it.
        return True
    if not 0 < is_positive.mean() <= 0.75 or not scores.min() < 0.9 < scores.max():
        return False
    return bool(np.median(scores[~is_positive]) >= np.quantile(scores[is_positive], 0.25))


def labels_from_scores(
    model: Predictions, title: str, threshold: float | None, assumed: float | None, notes: list[str]
) -> Codes:
    """Without a threshold, probabilities are cut at `assumed`, if that is given."""
    scores = model.output("scores")
    if scores.ndim == 2 and threshold is None:
        return scores.argmax(axis=1).astype(np.int32)
    if len(model.classes) > 2 and model.negative is None:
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
    positive = model.classes[model.positive or 0]
    binary = Predictions(frozen(model.is_positive.astype(np.int32)), (f"not {positive}", positive), 1)
    if model.labels is not None:
        binary.labels = frozen((model.labels == model.positive).astype(np.int32))
    if model.scores is not None:
        binary.scores = frozen(model.scores[:, model.positive]) if model.scores.ndim == 2 else model.scores
    return binary
