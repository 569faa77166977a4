"""Where to cut scores: the best threshold for costs, an F-measure, or a floor on precision or recall."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from foldwise.core.arrays import Array, Codes, Column, Floats, Mask
from foldwise.core.errors import InputError, quoted
from foldwise.core.estimate import Undefined
from foldwise.core.outputs import ReadOptions, as_predictions
from foldwise.core.predictions import Predictions
from foldwise.core.ties import TOLERANCE
from foldwise.metrics.classification import f_measure
from foldwise.metrics.cost import Costs
from foldwise.metrics.metric import absent_class
from foldwise.metrics.order import Steps
from foldwise.metrics.ranks import binary_contest

_GOALS = "cost, youden, f1, f2 (any F-beta), precision>=0.9 or recall>=0.9"


@dataclass(frozen=True)
class Goal:
    """`merit(tp, fp, positives, negatives)` is to be as high as possible. `metrics` are what it trades."""

    description: str
    merit: Callable[[Floats, Floats, float, float], Floats]
    measures: tuple[str, ...]


def goal_of(goal: str, regrets: tuple[float, float] | None = None) -> Goal:
    """`regrets` are what a false negative and a false positive cost."""
    text = goal.replace(" ", "").lower()
    if text == "cost":
        if regrets is None:
            raise InputError("The threshold goal 'cost' needs costs, such as --cost fn=5,fp=1.")
        miss, alarm = regrets
        return Goal("the least cost", lambda tp, fp, _p, _n: miss * tp - alarm * fp, ("cost_error",))
    if text == "youden":
        return Goal("Youden's index", lambda tp, fp, p, n: tp / p - fp / n, ("balanced_accuracy",))
    name, sign, amount = text.partition(">=")
    try:
        level = float(amount if sign else name.removeprefix("f") if name.startswith("f") else "")
    except ValueError:
        level = math.nan
    if not sign and 0 < level < math.inf:
        measure = "f1" if level == 1 else f"fbeta(beta={level:g})"
        return Goal(f"F{level:g}", lambda tp, fp, p, _n: f_measure(tp, p - tp, fp, level), (measure,))
    floor = level * (1 - TOLERANCE)
    if name == "precision" and 0 < level <= 1:
        return Goal(
            f"the most recall at a precision of at least {level:g}",
            lambda tp, fp, _p, _n: np.where(tp >= floor * (tp + fp), tp, -1.0),
            ("recall", "precision"),
        )
    if name == "recall" and 0 < level <= 1:
        return Goal(
            f"the most precision at a recall of at least {level:g}",
            lambda tp, fp, p, _n: np.where(tp >= floor * p, tp / (tp + fp), -1.0),
            ("precision", "recall"),
        )
    raise InputError(f"A threshold is a number or a goal ({_GOALS}); got {quoted(goal)}.")


def goal_for(goal: str, rows: Predictions, costs: Costs | None) -> Goal:
    if len(rows.classes) > 2:
        raise InputError(
            f"A threshold chooses between two classes, and there are {len(rows.classes):,}; name the positive one."
        )
    return goal_of(goal, None if costs is None else costs.regrets(rows.classes, rows.positive or 0))


@dataclass(frozen=True)
class Threshold:
    """Flag scores at or above `threshold`, the midpoint between `lowest_flagged` and the next lower score.

    The rates are those of the rows that it was chosen on, so they flatter it; `compare` scores it honestly.
    """

    threshold: float
    lowest_flagged: float = math.nan
    recall: float = math.nan
    specificity: float = math.nan
    precision: float = math.nan


def _chosen(steps: Steps, goal: Goal) -> Threshold:
    """The highest of the best cuts. Infinity flags no row, and −infinity all."""
    tp, fp = np.append(0, np.cumsum(steps.positives)), np.append(0, np.cumsum(steps.negatives))
    with np.errstate(all="ignore"):
        merit = np.nan_to_num(goal.merit(tp, fp, tp[-1], fp[-1]), nan=-math.inf)
        best = int(np.argmax(merit >= merit.max() - TOLERANCE * abs(merit.max())))
        rates = (
            float(tp[best] / tp[-1]),
            float(1 - fp[best] / fp[-1]),
            float(tp[best] / (tp[best] + fp[best])),
        )
    if best == 0:
        return Threshold(math.inf, math.inf, *rates)
    lowest = float(steps.scores[best - 1])
    below = float(steps.scores[best]) if best < len(steps.scores) else -math.inf
    middle = lowest / 2 + below / 2
    return Threshold(middle if middle > below or below == -math.inf else lowest, lowest, *rates)


def threshold_for(rows: Predictions, goal: Goal) -> Threshold:
    steps = binary_contest(rows).steps()
    if not steps.positives.any() or not steps.negatives.any():
        return Threshold(Undefined(absent_class(rows)))
    return _chosen(steps, goal)


def flagged_out_of_fold(rows: Predictions, goal: Goal, folds: Codes) -> Mask:
    """Each row's decision under the threshold that was chosen without its fold. The scores are sorted once."""
    places, scores, signed = binary_contest(rows).ordered()
    fold_in_order = folds[places]
    flagged = np.empty(len(rows), np.bool_)
    for fold in np.unique(folds):
        held_out = fold_in_order == fold
        threshold = _chosen(_steps_of(scores[~held_out], signed[~held_out]), goal).threshold
        flagged[places[held_out]] = scores[held_out] >= threshold
    return flagged


def _steps_of(scores: Floats, signed: Array) -> Steps:
    starts = np.flatnonzero(np.append(True, scores[1:] != scores[:-1]))
    sides = (np.add.reduceat(np.maximum(side, 0), starts) for side in (signed, -signed))
    return Steps(scores[starts], *sides)


def best_threshold(
    truth: Column,
    scores: Column,
    goal: str = "cost",
    *,
    cost: object = None,
    positive: object = None,
    weights: Column | None = None,
) -> Threshold:
    """The threshold that best meets a goal on these rows: the midpoint between two scores.

    Args:
        truth: The true labels.
        scores: Higher for the positive class.
        goal: "cost", "youden", "f1", "f2", "precision>=0.9" or "recall>=0.9".
        cost: For the goal "cost", such as "fn=5,fp=1".
        positive: The positive class, unless the labels are a pair such as 0/1 or no/yes.
        weights: Sampling weights.

    >>> round(fw.metrics.best_threshold([0, 0, 1, 1], [0.1, 0.4, 0.3, 0.8], "f1").threshold, 4)
    0.2
    """
    (rows,) = as_predictions(truth, {"the scores": scores}, ReadOptions(("scores",), True, positive), weights)
    return threshold_for(rows, goal_for(goal, rows, None if cost is None else Costs.of(cost)))
