"""What a user asks of `compare`, and what is inferred from the columns where nothing was asked."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real

import numpy as np

from foldwise.core import limits
from foldwise.core.arrays import Column, Label
from foldwise.core.errors import InputError, check_choice, listed, quoted, unknown
from foldwise.core.inputs import as_numbers, as_weights, check_aligned, check_fraction
from foldwise.core.labels import as_labels
from foldwise.core.outputs import Reading, as_predictions, columns_of
from foldwise.core.predictions import Output
from foldwise.inference.options import InferenceOptions
from foldwise.inference.passes import Chunk
from foldwise.metrics import MetricLike, find_metric
from foldwise.metrics.cost import Costs, with_costs
from foldwise.metrics.custom import Rows
from foldwise.metrics.metric import Metric
from foldwise.metrics.regression import mean_score
from foldwise.metrics.thresholds import goal_of
from foldwise.studies.compare.kinds import FIRST_ROWS, kind_of

# Scores per item with no more distinct values than this are grades.
_FEW_GRADES = 21


@dataclass(frozen=True)
class Columns:
    """Users' columns for the same rows. Without a truth, the outputs are scores per item."""

    truth: Column | None
    outputs: Mapping[str, Column]
    weights: Column | None = None
    groups: Column | None = None

    @property
    def truth_or_first(self) -> Column:
        """Scores per item have no truth, and their metric reads none, so the first model's stand in."""
        return next(iter(self.outputs.values())) if self.truth is None else self.truth

    @property
    def by_role(self) -> dict[str, Column]:
        """The outputs, as messages refer to them."""
        return {f"model {quoted(name)}": values for name, values in self.outputs.items()}


@dataclass(frozen=True)
class CompareOptions:
    """The options of `compare`, which documents them."""

    settings: InferenceOptions = field(default_factory=InferenceOptions)
    metrics: Sequence[MetricLike] = ()
    positive: object = None
    classes: Sequence[Label] | None = None
    threshold: float | str | None = None
    costs: Costs | None = None
    baseline: str | None = None
    margin: float | None = None
    target_error: float | None = None
    better: str | None = None
    score_name: str = "mean"

    def baseline_among(self, names: Sequence[str]) -> str | None:
        """As the models spell it: columns are found in any letter case."""
        if self.baseline is None or self.baseline in names:
            return self.baseline
        alike = [name for name in names if name.casefold() == str(self.baseline).casefold()]
        if len(alike) != 1:
            raise unknown("model", self.baseline, names)
        return alike[0]

    def check(self, names: Sequence[str]) -> None:
        if not names:
            raise InputError("There is no model to score.")
        limits.check_limit(len(names), limits.MODELS, "models")
        if self.baseline_among(names) is not None and len(names) < 2:
            raise InputError("A baseline needs another model to be compared with.")
        if self.margin is not None:
            if self.baseline is None:
                raise InputError("A margin needs a baseline (--baseline on the command line).")
            if not isinstance(self.margin, Real) or not 0 <= self.margin < math.inf:
                raise InputError(f"The margin must be a number, 0 or more; got {quoted(self.margin)}.")
        if self.target_error is not None:
            check_fraction(self.target_error, "The target error")


@dataclass(frozen=True)
class Interpretation:
    """The metrics, and how to read the columns for them. `goal` is set if thresholds are to be chosen.

    Weights that are all equal are no weights, so `weighted` is then false and the exact methods apply.
    """

    metrics: Sequence[Metric]
    reading: Reading
    weighted: bool
    goal: str | None = None

    def chunk(self, columns: Columns) -> Chunk:
        check_aligned({"the truth": columns.truth_or_first, "the groups": columns.groups})
        weights = columns.weights if self.weighted else None
        models = as_predictions(columns.truth_or_first, columns.by_role, self.reading, weights)
        return Chunk(
            models, None if columns.groups is None else as_labels(columns.groups, "the groups").codes
        )


def interpret(columns: Columns, brief: CompareOptions) -> Interpretation:
    brief.check(list(columns.outputs))
    check_aligned(
        {"the truth": columns.truth_or_first, **columns_of(columns.by_role), "the weights": columns.weights}
    )
    weights = as_weights(columns.weights)
    weighted = weights is not None and bool(weights.min() < weights.max())
    if columns.truth is None:
        return Interpretation([_of_items(columns, brief)], Reading(("values",)), weighted)
    if brief.better is not None:
        raise InputError(
            "Each metric has its own direction; 'better' is for scores per item, which have no truth."
        )
    goal = brief.threshold if isinstance(brief.threshold, str) else None
    goal = "cost" if brief.costs is not None and brief.threshold is None else goal
    reading = Reading(
        (),
        positive=brief.positive,
        classes=brief.classes,
        threshold=None if isinstance(brief.threshold, str) else brief.threshold,
        assumed_threshold=0.5,
        cut_later=goal is not None,
        against_the_rest=True,
        score_names=list(columns.outputs),
    )
    metrics = _measures(columns, brief, reading, goal)
    needs = {metric.needs for metric in metrics}
    if "values" in needs and (len(needs) > 1 or brief.threshold is not None):
        of_numbers = [metric.name for metric in metrics if metric.needs == "values"]
        raise InputError(
            f"Metrics of numbers ({listed(of_numbers)}) cannot go with metrics of classes or a threshold."
        )
    if brief.threshold is not None and "labels" not in needs:
        reading.notes.append("The threshold has no effect on these metrics; add one of labels, such as f1.")
    needs |= {"labels"} if brief.target_error is not None and "values" not in needs else set()
    reading.needs, reading.needs_positive = tuple(needs), any(metric.needs_positive for metric in metrics)
    return Interpretation(metrics, reading, weighted, goal)


def _measures(columns: Columns, brief: CompareOptions, reading: Reading, goal: str | None) -> list[Metric]:
    metrics = [find_metric(metric) for metric in brief.metrics]
    flexible = [isinstance(metric.tally, Rows) and metric.tally.needs is None for metric in metrics]
    if not metrics or any(flexible):
        cutting = brief.threshold is not None or brief.costs is not None
        has_classes = cutting or brief.positive is not None or brief.classes is not None
        given = kind_of(columns.truth, columns.by_role, replace(reading, against_the_rest=False), has_classes)
        needs: Output = "labels" if cutting else given
        if cutting and any(flexible):
            reading.notes.append(
                "With a threshold or costs, a function is given labels unless custom(needs=) says otherwise."
            )
        metrics = [
            replace(m, needs=needs, tally=Rows(needs)) if adapts else m
            for m, adapts in zip(metrics, flexible, strict=True)
        ]
        metrics = metrics or [find_metric(name) for name in _default_measures(columns, brief, given, goal)]
    if brief.costs is not None:
        metrics += [] if any("cost" in metric.parameters for metric in metrics) else [brief.costs.metric()]
        metrics = [with_costs(metric, brief.costs) for metric in metrics]
    by_name: dict[str, Metric] = {}
    for metric in metrics:
        if by_name.setdefault(metric.name, metric).formula is not metric.formula:
            raise InputError(
                f"Two metrics are called {quoted(metric.name)}; name one with custom(function, name=)."
            )
    return list(by_name.values())


def _of_items(columns: Columns, brief: CompareOptions) -> Metric:
    if brief.better is None:
        raise InputError(
            "Is a higher or a lower score better? Say so with better= (--better on the command line)."
        )
    check_choice("direction", brief.better, ("higher", "lower"))
    if brief.metrics or brief.threshold is not None or brief.costs is not None:
        raise InputError(
            "Scores per item are averaged; a metric, a threshold or costs need a column of truth."
        )
    scores = [as_numbers(values, role) for role, values in columns.by_role.items()]
    in_unit = all(each.min() >= 0 and each.max() <= 1 for each in scores)
    zero_or_one = in_unit and all((each == np.rint(each)).all() for each in scores)
    bounds = (0.0, 1.0) if in_unit else (-math.inf, math.inf)
    grades = len(np.unique(np.concatenate([each[:FIRST_ROWS] for each in scores]))) <= _FEW_GRADES
    return replace(
        mean_score(brief.score_name, brief.better, *bounds, zero_or_one=zero_or_one), graded=grades
    )


def _default_measures(columns: Columns, brief: CompareOptions, given: Output, goal: str | None) -> list[str]:
    if given == "values":
        return ["rmse", "mae", "r2"]
    binary = len(as_labels(columns.truth, "the truth").classes) <= 2 or brief.positive is not None
    of_scores = (
        ["roc_auc", "log_loss"] if given == "probabilities" else ["roc_auc"] if given == "scores" else []
    )
    first = (
        ["cost_error"]
        if brief.costs is not None and goal in (None, "cost")
        else list(goal_of(goal).measures)
        if goal
        else []
    )
    if not binary:
        return [*first, "accuracy", "macro_f1", *of_scores]
    if first:
        return [*first, "precision", "recall"]
    if given == "labels" or brief.threshold is not None:
        return ["accuracy", "precision", "recall", "f1"]
    return [*of_scores, *(["brier"] if given == "probabilities" else [])]
