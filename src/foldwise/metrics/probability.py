"""Metrics of predicted probabilities."""

import math

import numpy as np

from foldwise.core.arrays import Array, Codes, Floats
from foldwise.core.errors import InputError
from foldwise.core.inputs import check_count, check_fraction, frozen
from foldwise.core.jit import kernel
from foldwise.core.predictions import Predictions
from foldwise.core.threads import blocks, thread_map
from foldwise.metrics.metric import Metric, Option
from foldwise.metrics.ranks import binary_contest
from foldwise.metrics.sums import Sums, mean
from foldwise.metrics.tally import BLOCK_ROWS

CLIP = 1e-15


def _of_true_class(rows: Predictions, table: Array) -> Array:
    return table.ravel().take(np.arange(0, table.size, table.shape[1]) + rows.truth)


@kernel(interpretable=True)
def _squared_errors(truth: Codes, positive: int, probabilities: Floats) -> Floats:
    squares = np.empty(len(truth))
    for row in range(len(truth)):
        error = probabilities[row] - (1.0 if truth[row] == positive else 0.0)
        squares[row] = error * error
    return squares


@kernel(interpretable=True)
def _clipped_of_true_class(truth: Codes, positive: int, probabilities: Floats) -> Floats:
    given = np.empty(len(truth))
    for row in range(len(truth)):
        is_negative = 0.0 if truth[row] == positive else 1.0
        given[row] = max(abs(is_negative - probabilities[row]), CLIP)
    return given


def _given_to_truth(rows: Predictions) -> Array:
    probabilities = rows.output("probabilities")
    if probabilities.ndim == 2:
        return np.maximum(_of_true_class(rows, probabilities), CLIP)
    return _clipped_of_true_class(rows.truth, rows.positive or 0, frozen(probabilities))


def _log_losses(rows: Predictions) -> tuple[Array]:
    given = _given_to_truth(rows)
    return (np.negative(np.log(given, out=given), out=given),)


def _clipped(rows: Predictions) -> list[str]:
    probabilities = rows.output("probabilities")
    if probabilities.ndim == 1 and probabilities.min() >= CLIP and probabilities.max() <= 1 - 2 * CLIP:
        return []
    parts = blocks(len(rows), BLOCK_ROWS)
    least = min(thread_map(lambda part: _given_to_truth(rows.take(part)).min(), parts, len(rows)))
    return [f"Log loss clipped a true class's probability at {CLIP:g}."] if least <= CLIP else []


def _squared_distances(rows: Predictions) -> tuple[Array]:
    probabilities = rows.output("probabilities")
    if probabilities.ndim == 1:
        return (_squared_errors(rows.truth, rows.positive or 0, frozen(probabilities)),)
    given = _of_true_class(rows, probabilities)
    distances = np.einsum("ij,ij->i", probabilities, probabilities) - given**2 + (1 - given) ** 2
    return (distances / 2 if probabilities.shape[1] == 2 else distances,)


@kernel(interpretable=True)
def _share_in_top(truth: Codes, scores: Array, k: int) -> Floats:
    shares = np.empty(len(truth))
    for row in range(len(truth)):
        own, above, level = scores[row, truth[row]], 0, 0
        for column in range(scores.shape[1]):
            above += int(scores[row, column] > own)
            level += int(scores[row, column] == own)
        shares[row] = min(max((k - above) / level, 0.0), 1.0)
    return shares


def _in_top(rows: Predictions, k: int) -> tuple[Array]:
    scores = rows.output("scores")
    if scores.ndim == 1:
        raise InputError("top_k_accuracy needs a column of scores for each class; got a single column.")
    return (_share_in_top(rows.truth, frozen(scores), k),)


def _benefits(rows: Predictions, threshold: float | None) -> tuple[Array]:
    if threshold is None:
        raise InputError("net_benefit needs the probability at which one acts, as in net_benefit:0.2.")
    worth = np.array([0.0, -threshold / (1 - threshold), 1.0])
    flagged = (binary_contest(rows).scores >= threshold).view(np.uint8)
    return (worth.take(flagged << rows.is_positive.view(np.uint8)),)


METRICS = (
    Metric(
        "log_loss",
        "mean of −ln(probability of the true class), clipped at 1e-15",
        Sums(_log_losses),
        mean,
        needs="probabilities",
        better="lower",
        bounds=(0.0, math.inf),
        remarks=_clipped,
    ),
    Metric(
        "brier",
        "mean of (p − y)²; summed over the classes if there are more than two",
        Sums(_squared_distances),
        mean,
        needs="probabilities",
        better="lower",
        bounds=(0.0, 2.0),
        narrower_bounds=lambda rows: (0.0, 1.0 if rows.output("probabilities")[0].size <= 2 else 2.0),
    ),
    Metric(
        "net_benefit",
        "(TP − FP × t / (1 − t)) / rows, when probabilities of at least the threshold t are flagged",
        Sums(_benefits),
        mean,
        needs="probabilities",
        needs_positive=True,
        bounds=(-math.inf, 1.0),
        narrower_bounds=lambda _rows, threshold: (-threshold / (1 - threshold), 1.0),
        graded=True,
        parameters={
            "threshold": Option(
                None, lambda t: check_fraction(t, "The threshold"), "The probability at which one acts.", 0.5
            )
        },
    ),
    Metric(
        "top_k_accuracy",
        "share of rows whose class is among the k highest scores; ties count in proportion",
        Sums(_in_top),
        mean,
        needs="scores",
        graded=True,
        parameters={"k": Option(2, lambda k: check_count(k, "k"), "How many of the highest scores count.")},
    ),
)
