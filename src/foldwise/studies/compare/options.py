"""What a user asks of `compare`, and what is inferred from the columns where nothing was asked."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real

from foldwise.core import limits
from foldwise.core.arrays import Column, Label
from foldwise.core.errors import InputError, check_choice, listed, quoted, unknown
from foldwise.core.inputs import as_numbers, as_weights, check_aligned, check_fraction
from foldwise.core.labels import as_labels
from foldwise.core.outputs import Reading, columns_of
from foldwise.core.predictions import Output, Predictions
from foldwise.inference.options import InferenceOptions
from foldwise.metrics import MetricLike, find_metric, metrics_of_input, special_input
from foldwise.metrics.cost import Costs, with_costs
from foldwise.metrics.custom import Rows
from foldwise.metrics.items import mean_score
from foldwise.metrics.metric import Metric
from foldwise.metrics.tagging import TAGS
from foldwise.metrics.thresholds import goal_of
from foldwise.studies.compare.kinds import kind_of


@dataclass(frozen=True)
class Columns:
    """Users' columns for the same rows. Without a truth, the outputs are scores per item."""

    truth: Column | None
    outputs: Mapping[str, Column]
    weights: Column | None = None
    groups: Column | None = None
    by: Column | None = None
    folds: Column | None = None

    def check_aligned(self) -> None:
        others = {
            "the weights": self.weights,
            "the groups": self.groups,
            "the subgroups": self.by,
            "the folds": self.folds,
        }
        check_aligned({"the truth": self.truth, **columns_of(self.by_role), **others})

    @property
    def by_role(self) -> dict[str, Column]:
        """The outputs, as messages refer to them."""
        return {f"model {quoted(name)}": values for name, values in self.outputs.items()}


@dataclass(frozen=True)
class CompareOptions:
    """The options of `compare`, which documents them."""

    inference: InferenceOptions = field(default_factory=InferenceOptions)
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
    scheme: str | None = None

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

    def read(self, columns: Columns) -> list[Predictions]:
        weights = columns.weights if self.weighted else None
        return self.metrics[0].input.read(columns.truth, columns.by_role, self.reading, weights)


def interpret(columns: Columns, options: CompareOptions) -> Interpretation:
    options.check(list(columns.outputs))
    asked = [find_metric(metric) for metric in options.metrics]
    special = TAGS if options.scheme is not None else special_input(columns.truth, asked)
    if special is None or columns.truth is None:  # A special input names the place of a mismatch itself.
        columns.check_aligned()
    weights = as_weights(columns.weights)
    weighted = weights is not None and bool(weights.min() < weights.max())
    if columns.truth is None:
        return Interpretation([_of_items(columns, options)], Reading(()), weighted)
    if special is not None:
        refused = ("positive", "classes", "threshold", "costs", "target_error", "better")
        special.refuse(**{name: getattr(options, name) for name in refused})
        return Interpretation(
            metrics_of_input(special, columns.truth, asked, options.scheme), Reading(()), weighted
        )
    if options.better is not None:
        raise InputError(
            "Each metric has its own direction; 'better' is for scores per item, which have no truth."
        )
    goal = options.threshold if isinstance(options.threshold, str) else None
    goal = "cost" if options.costs is not None and options.threshold is None else goal
    reading = Reading(
        (),
        positive=options.positive,
        classes=options.classes,
        threshold=None if isinstance(options.threshold, str) else options.threshold,
        assumed_threshold=0.5,
        cut_later=goal is not None,
        against_the_rest=True,
        score_names=list(columns.outputs),
    )
    metrics = _metrics(columns, options, reading, goal)
    needs = {metric.needs for metric in metrics}
    if "values" in needs and (len(needs) > 1 or options.threshold is not None):
        of_numbers = [metric.name for metric in metrics if metric.needs == "values"]
        raise InputError(
            f"Metrics of numbers ({listed(of_numbers)}) cannot go with metrics of classes or a threshold."
        )
    if options.threshold is not None and "labels" not in needs:
        reading.notes.append("The threshold has no effect on these metrics; add one of labels, such as f1.")
    needs |= {"labels"} if options.target_error is not None and "values" not in needs else set()
    reading.needs, reading.needs_positive = tuple(needs), any(metric.needs_positive for metric in metrics)
    return Interpretation(metrics, reading, weighted, goal)


def _metrics(columns: Columns, options: CompareOptions, reading: Reading, goal: str | None) -> list[Metric]:
    metrics = [find_metric(metric) for metric in options.metrics]
    flexible = [isinstance(metric.tally, Rows) and metric.tally.needs is None for metric in metrics]
    if not metrics or any(flexible):
        cutting = options.threshold is not None or options.costs is not None
        has_classes = cutting or options.positive is not None or options.classes is not None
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
        metrics = metrics or [find_metric(name) for name in _default_metrics(columns, options, given, goal)]
    if options.costs is not None:
        metrics += [] if any("cost" in metric.parameters for metric in metrics) else [options.costs.metric()]
        metrics = [with_costs(metric, options.costs) for metric in metrics]
    by_name: dict[str, Metric] = {}
    for metric in metrics:
        if by_name.setdefault(metric.name, metric).formula is not metric.formula:
            raise InputError(
                f"Two metrics are called {quoted(metric.name)}; name one with custom(function, name=)."
            )
    return list(by_name.values())


def _of_items(columns: Columns, options: CompareOptions) -> Metric:
    if options.better is None:
        raise InputError(
            "Is a higher or a lower score better? Say so with better= (--better on the command line)."
        )
    check_choice("direction", options.better, ("higher", "lower"))
    if options.metrics or options.threshold is not None or options.costs is not None:
        raise InputError(
            "Scores per item are averaged; a metric, a threshold or costs need a column of truth."
        )
    scores = [as_numbers(values, role) for role, values in columns.by_role.items()]
    return mean_score(options.score_name, options.better, scores)


def _default_metrics(columns: Columns, options: CompareOptions, given: Output, goal: str | None) -> list[str]:
    if given == "values":
        return ["rmse", "mae", "r2"]
    binary = len(as_labels(columns.truth, "the truth").classes) <= 2 or options.positive is not None
    of_scores = (
        ["roc_auc", "log_loss"] if given == "probabilities" else ["roc_auc"] if given == "scores" else []
    )
    first = (
        ["cost_error"]
        if options.costs is not None and goal in (None, "cost")
        else list(goal_of(goal).measures)
        if goal
        else []
    )
    if not binary:
        return [*first, "accuracy", "macro_f1", *of_scores]
    if first:
        return [*first, "precision", "recall"]
    if given == "labels" or options.threshold is not None:
        return ["accuracy", "precision", "recall", "f1"]
    return [*of_scores, *(["brier"] if given == "probabilities" else [])]
