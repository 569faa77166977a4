"""Where to cut scores: the best threshold for costs, an F-measure, or a floor on one rate."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from foldwise.core.arrays import Array, Column, Floats
from foldwise.core.errors import InputError, quoted
from foldwise.core.estimate import Undefined, plain
from foldwise.core.outputs import ReadOptions, as_predictions
from foldwise.core.predictions import Predictions
from foldwise.core.ties import TOLERANCE
from foldwise.metrics.cost import Costs
from foldwise.metrics.metric import absent_class
from foldwise.metrics.order import Steps
from foldwise.metrics.ranks import binary_contest
from foldwise.metrics.requirements import Requirement

_GOALS = (
    "cost, youden, f1, f2 (any F-beta), or a floor such as precision>=0.9, recall>=0.9 or specificity>=0.9"
)
Merit = Callable[[Floats, Floats, Any, Any], Floats]
# For each metric that can have a floor: the metric that is then maximised, and how far a cut is above the floor.
_FLOORS: dict[str, tuple[str, Callable[..., Floats]]] = {
    "precision": ("recall", lambda floor, tp, fp, _p, _n: tp - floor * (tp + fp)),
    "recall": ("precision", lambda floor, tp, _fp, p, _n: tp - floor * p),
    "specificity": ("recall", lambda floor, _tp, fp, _p, n: n - fp - floor * n),
}


@dataclass(frozen=True)
class Goal:
    """`merit(tp, fp, positives, negatives)` is to be as high as possible. `metrics` are what it trades."""

    description: str
    merit: Merit
    metrics: tuple[str, ...]
    floor: Requirement | None = None

    def best_cut(self, tp: Floats, fp: Floats) -> Array:
        """The first of the best cuts along the last axis, which runs from flagging no row to flagging all."""
        with np.errstate(all="ignore"):
            merit = self.merit(tp, fp, tp[..., -1:], fp[..., -1:])
            best = np.fmax.reduce(merit, axis=-1, keepdims=True)
            return np.argmax(merit >= best - TOLERANCE * np.abs(best), axis=-1)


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
        metric = "f1" if level == 1 else f"fbeta(beta={level:g})"
        # In proportion to F-beta, at a third of the arithmetic.
        return Goal(f"the best F{level:g}", lambda tp, fp, p, _n: tp / (tp + fp + level**2 * p), (metric,))
    if name in _FLOORS and 0 < level <= 1:
        return _with_floor(name, level)
    raise InputError(f"A threshold is a number or a goal ({_GOALS}); got {quoted(goal)}.")


def _with_floor(name: str, level: float) -> Goal:
    maximised, slack = _FLOORS[name]

    def merit(tp: Floats, fp: Floats, positives: Any, negatives: Any) -> Floats:
        allowed = slack(level * (1 - TOLERANCE), tp, fp, positives, negatives) >= 0
        return np.where(allowed, tp if maximised == "recall" else tp / (tp + fp), -1.0)

    description = f"the most {maximised} at a {name} of at least {level:g}"
    return Goal(description, merit, (maximised, name), Requirement(name, ">=", level))


def goal_for(goal: str, rows: Predictions, costs: Costs | None) -> Goal:
    if len(rows.classes) > 2:
        raise InputError(
            f"A threshold chooses between two classes, and there are {len(rows.classes):,}; name the positive one."
        )
    return goal_of(goal, None if costs is None else costs.regrets(rows.classes, rows.positive or 0))


@dataclass(frozen=True)
class Threshold:
    """Flag scores at or above `threshold`, the midpoint between `lowest_flagged` and `highest_unflagged`.

    The rates are those of the rows that it was chosen on, so they flatter it; `compare` scores it honestly.
    """

    threshold: float
    lowest_flagged: float = math.nan
    recall: float = math.nan
    specificity: float = math.nan
    precision: float = math.nan
    highest_unflagged: float = math.nan

    @classmethod
    def between(cls, below: float, lowest: float) -> "Threshold":
        """The threshold that flags the score `lowest`, and not the score `below`."""
        middle = lowest / 2 + below / 2
        is_usable = math.isinf(middle) or _separates(middle, below, lowest)
        return cls(middle if is_usable else lowest, lowest_flagged=lowest, highest_unflagged=below)

    @property
    def rule(self) -> str:
        """How to use it, in words."""
        return {math.inf: "always negative", -math.inf: "always positive"}.get(
            self.threshold, "score >= threshold"
        )

    def to_dict(self) -> dict[str, Any]:
        """An entry of `thresholds` in the JSON."""
        return plain({"threshold": self.threshold, "lowest_flagged": self.lowest_flagged, "rule": self.rule})

    def __str__(self) -> str:
        """With as many digits as it takes to flag the same rows."""
        for digits in range(4, 17):
            text = f"{self.threshold:.{digits}g}"
            if _separates(float(text), self.highest_unflagged, self.lowest_flagged):
                return text
        return repr(self.threshold)


def _separates(threshold: float, below: float, above: float) -> bool:
    """Also for scores of 32 bits, beside which a threshold is rounded to that many."""
    with np.errstate(over="ignore"):
        return below < threshold <= above and float(np.float32(threshold)) != below


def threshold_among(steps: Steps, goal: Goal) -> Threshold:
    """The highest of the best cuts. Infinity flags no row, and −infinity all."""
    tp = np.append(0, np.cumsum(steps.positives))
    fp = np.append(0, np.cumsum(steps.negatives))
    best = int(goal.best_cut(tp, fp))
    lowest = float(steps.scores[best - 1]) if best else math.inf
    below = float(steps.scores[best]) if best < len(steps.scores) else -math.inf
    return replace(
        Threshold.between(below, lowest),
        recall=float(tp[best] / tp[-1]),
        specificity=float(1 - fp[best] / fp[-1]),
        precision=float(tp[best] / (tp[best] + fp[best])) if best else math.nan,
    )


def threshold_for(rows: Predictions, goal: Goal) -> Threshold:
    steps = binary_contest(rows).steps()
    if not steps.positives.any() or not steps.negatives.any():
        return Threshold(Undefined(absent_class(rows)))
    return threshold_among(steps, goal)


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
        goal: "cost", "youden", "f1", "f2", "precision>=0.9", "recall>=0.9" or "specificity>=0.9".
        cost: For the goal "cost", such as "fn=5,fp=1".
        positive: The positive class, unless the labels are a pair such as 0/1 or no/yes.
        weights: Sampling weights.

    >>> round(fw.metrics.best_threshold([0, 0, 1, 1], [0.1, 0.4, 0.3, 0.8], "f1").threshold, 4)
    0.2
    """
    (rows,) = as_predictions(truth, {"the scores": scores}, ReadOptions(("scores",), True, positive), weights)
    return threshold_for(rows, goal_for(goal, rows, None if cost is None else Costs.of(cost)))
