"""Metrics of the order of scores. Most are a sum over the steps of the ROC curve, from the highest score down."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from foldwise.core.arrays import Floats
from foldwise.core.inputs import check_fraction
from foldwise.core.jit import helper, kernel
from foldwise.metrics.hull import COST_CURVE_AREA
from foldwise.metrics.metric import Metric, Option, absent_class
from foldwise.metrics.order import Steps
from foldwise.metrics.ranks import Contest, Ranks, Sweep, one_vs_one, one_vs_rest, positive_or
from foldwise.metrics.tally import Options

# step(tp, fp, up, right, score, goal): what a step adds, given the weights above it and its own.
Step = Callable[[float, float, float, float, float, float], float]


class StepSum:
    """A sum of `step` over the steps; `finish(sum, positives, negatives, **options)` gives the metric.

    `goal(positives, negatives, **options)` is a number that the step needs and the class totals decide.
    """

    def __init__(
        self, step: Step, finish: Callable[..., Any], goal: Callable[..., Any] | None = None
    ) -> None:
        self._finish, self._goal = finish, goal
        self.needs_totals = goal is not None

        def along(scores: Floats, ups: Floats, rights: Floats, goal: float, state: Floats) -> None:
            tp, fp, total = state[0], state[1], 0.0
            for place in range(len(scores)):
                total += step(tp, fp, ups[place], rights[place], scores[place], goal)
                tp, fp = tp + ups[place], fp + rights[place]
            state[0], state[1], state[2] = tp, fp, state[2] + total

        def across(scores: Floats, ups: Floats, rights: Floats, goal: Floats, state: Floats) -> None:
            tp, fp, total = state[0], state[1], state[2]
            for place in range(len(scores)):
                score = scores[place]
                for lane in range(len(total)):
                    up, right = ups[place, lane], rights[place, lane]
                    total[lane] += step(tp[lane], fp[lane], up, right, score, goal[lane])
                    tp[lane] += up
                    fp[lane] += right

        for sweep in (along, across):
            sweep.__qualname__ = sweep.__name__ + step.__name__  # Numba names its cache files by this.
        self._along, self._across = kernel(interpretable=True)(along), kernel(across)

    def finished(self, finish: Callable[..., Any]) -> "StepSum":
        """Another metric from the same sum."""
        twin = object.__new__(StepSum)
        twin.__dict__ = self.__dict__ | {"_finish": finish}
        return twin

    @np.errstate(all="ignore")
    def over(self, tiles: Iterable[Steps], positives: Any, negatives: Any, options: Options) -> Any:
        goal = positives if self._goal is None else self._goal(positives, negatives, **options)
        alone = isinstance(positives, float)
        sweep, state = (self._along, np.zeros(3)) if alone else (self._across, np.zeros((3, len(positives))))
        for tile in tiles:
            sweep(*tile, goal, state)
        return self._finish(state[2], state[0], state[1], **options)


@helper
def _trapezoid(tp: float, _fp: float, up: float, right: float, _score: float, _goal: float) -> float:
    return right * (tp + up / 2)


@helper
def _trapezoid_up_to(tp: float, fp: float, up: float, right: float, _score: float, goal: float) -> float:
    inside = min(max(goal - fp, 0.0), right)
    return inside * (tp + up * inside / (2 * right)) if inside > 0 else 0.0


@helper
def _precision_step(tp: float, fp: float, up: float, right: float, _score: float, _goal: float) -> float:
    return up * (tp + up) / (tp + up + fp + right) if up > 0 else 0.0


@helper
def _precision_trapezoid(tp: float, fp: float, up: float, right: float, _score: float, _goal: float) -> float:
    before = tp / (tp + fp) if tp + fp > 0 else 1.0
    return up * (before + (tp + up) / (tp + up + fp + right)) / 2 if up > 0 else 0.0


@helper
def _positives_flagged(tp: float, fp: float, up: float, right: float, _score: float, goal: float) -> float:
    return up * min(max((goal - tp - fp) / (up + right), 0.0), 1.0) if up > 0 else 0.0


def _mcclish(area: Floats, positives: Floats, negatives: Floats, max_fpr: float) -> Floats:
    chance = max_fpr**2 / 2
    return (1 + (area / (positives * negatives) - chance) / (max_fpr - chance)) / 2


def _per_positive(total: Floats, positives: Floats, _negatives: Floats) -> Floats:
    return total / positives


def _influence_on_precision(contest: Contest) -> Floats:
    """A row counts in the precision at every positive that scores no higher; a positive also adds its own."""
    weights = np.ones(len(contest.scores)) if contest.weights is None else contest.weights
    step = np.unique(-contest.scores, return_inverse=True)[1]
    positives = np.bincount(step, weights * contest.positive)
    flagged = np.cumsum(np.bincount(step, weights)).clip(min=np.finfo(float).tiny)
    precision = np.cumsum(positives) / flagged
    as_hit = np.cumsum((positives / flagged)[::-1])[::-1]
    as_flagged = np.cumsum((positives * precision / flagged)[::-1])[::-1]
    own = precision - positives @ precision / positives.sum()
    return weights * (contest.positive * (own + as_hit)[step] - as_flagged[step]) / positives.sum()


AUC = StepSum(_trapezoid, lambda area, positives, negatives: area / (positives * negatives))
RANK_LOSS = AUC.finished(lambda area, positives, negatives: 1 - area / (positives * negatives))
_PARTIAL = StepSum(_trapezoid_up_to, _mcclish, lambda _positives, negatives, max_fpr: max_fpr * negatives)
_MAX_FPR = {
    "max_fpr": Option(
        0.2,
        lambda limit: 1.0 if limit == 1 else check_fraction(limit, "max_fpr"),
        "The false positive rate at which the area ends.",
    )
}


def _ranking(name: str, summary: str, formula: Sweep, **more: Any) -> Metric:
    tally = Ranks(positive_or(one_vs_rest))
    return Metric(name, summary, tally, formula, needs="scores", why_undefined=absent_class, **more)


_roc_auc = replace(
    _ranking("roc_auc", "area under the ROC curve; one-vs-one for several classes", AUC, within_classes=True),
    varies_as="auc",
    tally=Ranks(positive_or(one_vs_one)),
)

METRICS = (
    _roc_auc,
    replace(
        _roc_auc, name="roc_auc_ovo", summary="mean AUC of all pairs of classes", tally=Ranks(one_vs_one)
    ),
    replace(
        _roc_auc,
        name="roc_auc_ovr",
        summary="mean AUC of each class against the rest",
        tally=Ranks(one_vs_rest),
    ),
    replace(_roc_auc, name="rank_loss", summary="1 − AUC", formula=RANK_LOSS, better="lower"),
    _ranking(
        "partial_auc",
        "ROC area up to max_fpr, rescaled so that chance is 0.5 and the best is 1 (McClish)",
        _PARTIAL,
        narrower_bounds=lambda _rows, max_fpr: ((1 - max_fpr) / (2 - max_fpr), 1.0),
        parameters=_MAX_FPR,
        within_classes=True,
    ),
    _ranking(
        "partial_auc_raw",
        "ROC area up to max_fpr",
        _PARTIAL.finished(lambda area, positives, negatives, **_limit: area / (positives * negatives)),
        narrower_bounds=lambda _rows, max_fpr: (0.0, max_fpr),
        parameters=_MAX_FPR,
        within_classes=True,
    ),
    _ranking(
        "average_precision",
        "step-wise area under the P-R curve",
        StepSum(_precision_step, _per_positive),
        influence=_influence_on_precision,
    ),
    _ranking(
        "pr_auc_trapezoid", "trapezoid area under the P-R curve", StepSum(_precision_trapezoid, _per_positive)
    ),
    _ranking(
        "break_even",
        "precision when as many rows are flagged as are positive",
        StepSum(_positives_flagged, _per_positive, lambda positives, _negatives: positives),
    ),
    _ranking(
        "cost_curve_area",
        "area under the cost curve: expected normalised cost",
        COST_CURVE_AREA,
        better="lower",
        bounds=(0.0, 0.25),
        varies_as="envelope",
        within_classes=True,
    ),
)
