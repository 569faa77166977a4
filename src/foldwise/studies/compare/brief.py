"""What a user asks of `compare`, and what is inferred from the columns where nothing was asked."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np

from foldwise.core import limits
from foldwise.core.arrays import Column, Label
from foldwise.core.errors import InputError, check_choice, listed, quoted
from foldwise.core.inputs import as_numbers, check_aligned, check_fraction
from foldwise.core.labels import as_labels
from foldwise.core.outputs import Reading, as_predictions, first_value, is_table, why_not_probabilities
from foldwise.core.predictions import Output
from foldwise.metrics import MetricLike, find_metric
from foldwise.metrics.cost import Costs, with_costs
from foldwise.metrics.custom import Rows
from foldwise.metrics.metric import Metric
from foldwise.metrics.regression import mean_score
from foldwise.metrics.thresholds import goal_of
from foldwise.studies.compare.passes import Chunk
from foldwise.studies.compare.settings import Settings

# Whole numbers with more distinct values than this are measurements, unless the predictions repeat them.
_FEW_CLASSES = 20


@dataclass(frozen=True)
class Columns:
    """Users' columns for the same rows. Without a truth, the outputs are scores per item."""

    truth: Column | None
    outputs: Mapping[str, Column]
    weights: Column | None = None
    groups: Column | None = None


@dataclass(frozen=True)
class Brief:
    """The options of `compare`, which documents them."""

    settings: Settings = field(default_factory=Settings)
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

    def check(self, names: Sequence[str]) -> None:
        if not names:
            raise InputError("There is no model to score.")
        limits.check_limit(len(names), limits.MODELS, "models")
        if self.baseline is not None:
            check_choice("model", self.baseline, names)
            if len(names) < 2:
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
    """The measures, and how to read the columns for them. `goal` is set if thresholds are to be chosen."""

    metrics: Sequence[Metric]
    reading: Reading
    goal: str | None = None

    def chunk(self, columns: Columns) -> Chunk:
        check_aligned({"the truth": _any_column(columns), "the groups": columns.groups})
        outputs = {f"model {quoted(name)}": values for name, values in columns.outputs.items()}
        models = as_predictions(_any_column(columns), outputs, self.reading, columns.weights)
        return Chunk(
            models, None if columns.groups is None else as_labels(columns.groups, "the groups").codes
        )


def _any_column(columns: Columns) -> Column:
    """Scores per item have no truth, and their measure reads none, so the first model's stand in."""
    return next(iter(columns.outputs.values())) if columns.truth is None else columns.truth


def interpret(columns: Columns, brief: Brief) -> Interpretation:
    brief.check(list(columns.outputs))
    if columns.truth is None:
        return Interpretation([_of_items(columns, brief)], Reading(("values",)))
    if brief.better is not None:
        raise InputError(
            "Each measure has its own direction; 'better' is for scores per item, which have no truth."
        )
    check_aligned({"the truth": columns.truth})
    notes: list[str] = []
    metrics = [find_metric(metric) for metric in brief.metrics]
    flexible = [isinstance(metric.tally, Rows) and metric.tally.needs is None for metric in metrics]
    goal = brief.threshold if isinstance(brief.threshold, str) else None
    cutting = brief.threshold is not None or brief.costs is not None
    if not metrics or any(flexible) or cutting:
        given = _given(columns, brief, notes, numbers_possible=not cutting)
        goal = goal or ("cost" if brief.costs and brief.threshold is None and given != "labels" else None)
        needs: Output = "labels" if cutting else given
        metrics = [
            replace(m, needs=needs) if adapts else m for m, adapts in zip(metrics, flexible, strict=True)
        ]
        metrics = metrics or [find_metric(name) for name in _default_measures(columns, brief, given, goal)]
    if brief.costs is not None:
        metrics += [] if any("costs" in metric.parameters for metric in metrics) else [brief.costs.metric()]
        metrics = [with_costs(metric, brief.costs) for metric in metrics]
    metrics = list({metric.name: metric for metric in metrics}.values())
    return Interpretation(metrics, _reading(metrics, columns, brief, goal, notes), goal)


def _reading(
    metrics: Sequence[Metric], columns: Columns, brief: Brief, goal: str | None, notes: list[str]
) -> Reading:
    needs = {metric.needs for metric in metrics}
    if "values" in needs and (len(needs) > 1 or brief.threshold is not None):
        of_numbers = [metric.name for metric in metrics if metric.needs == "values"]
        raise InputError(
            f"Measures of numbers ({listed(of_numbers)}) cannot go with measures of classes or a threshold."
        )
    if brief.threshold is not None and "labels" not in needs:
        notes.append("The threshold has no effect on these measures; add one of labels, such as f1.")
    needs |= {"labels"} if brief.target_error is not None and "values" not in needs else set()
    return Reading(
        tuple(needs - {"labels"} | {"scores"} if goal else needs),
        any(metric.needs_positive for metric in metrics),
        brief.positive,
        brief.classes,
        None if isinstance(brief.threshold, str) else brief.threshold,
        assumed_threshold=0.5,
        score_names=list(columns.outputs),
        notes=notes,
    )


def _of_items(columns: Columns, brief: Brief) -> Metric:
    if brief.better is None:
        raise InputError(
            "Is a higher or a lower score better? Say so with better= (--better on the command line)."
        )
    check_choice("direction", brief.better, ("higher", "lower"))
    if brief.metrics or brief.threshold is not None or brief.costs is not None:
        raise InputError(
            "Scores per item are averaged; a measure, a threshold or costs need a column of truth."
        )
    scores = [as_numbers(values, f"model {quoted(name)}") for name, values in columns.outputs.items()]
    in_unit = all(each.min() >= 0 and each.max() <= 1 for each in scores)
    zero_or_one = in_unit and all((each == np.rint(each)).all() for each in scores)
    bounds = (0.0, 1.0) if in_unit else (-math.inf, math.inf)
    return mean_score(brief.score_name, brief.better, *bounds, zero_or_one=zero_or_one)


def _is_whole(values: Any) -> bool:
    return bool((values == np.rint(values)).all())


def _given(columns: Columns, brief: Brief, notes: list[str], numbers_possible: bool) -> Output:
    """The richest kind of output that every model gave."""
    outputs = {f"model {quoted(name)}": values for name, values in columns.outputs.items()}
    tables = any(map(is_table, outputs.values()))
    numeric = {
        role: as_numbers(values, role)
        for role, values in outputs.items()
        if not is_table(values) and not isinstance(first_value(values), str)
    }
    told = brief.positive is not None or brief.classes is not None or tables or not numbers_possible
    if isinstance(first_value(columns.truth), Real) and not told and len(numeric) == len(outputs):
        truth = as_numbers(columns.truth, "the truth")
        distinct = np.unique(truth[:100_000])
        repeated = 2 * len(distinct) <= len(truth) and all(
            np.isin(v[:1000], distinct).all() for v in numeric.values()
        )
        few = len(distinct) <= _FEW_CLASSES and _is_whole(distinct)
        if not (few and (len(distinct) <= 2 or all(map(_is_whole, numeric.values())))) and not (
            repeated and len(distinct) <= limits.CLASSES
        ):
            return "values"
        if len(distinct) > 2:
            notes.append(
                "The truth's numbers were read as classes; for regression, ask for a measure such as rmse."
            )
    classes = as_labels(columns.truth, "the truth").classes
    of_classes = [
        isinstance(classes[0], Real) and _look_like_labels(values, classes) for values in numeric.values()
    ]
    if brief.threshold is None and (
        any(of_classes) or len(numeric) + sum(map(is_table, outputs.values())) < len(outputs)
    ):
        return "labels"
    return (
        "scores"
        if any(map(why_not_probabilities, numeric.values())) or not _tables_sum_to_one(columns, brief)
        else "probabilities"
    )


def _look_like_labels(values: Any, classes: Sequence[Any]) -> bool:
    """Beside two classes, other whole numbers are grades on a scale; beside more, they are stray labels."""
    head = values[:1000]
    if len(classes) > 2:
        return _is_whole(head) or bool(np.isin(head, classes).all())
    return bool(np.isin(head, classes).all() and np.isin(values, classes).all())


def _tables_sum_to_one(columns: Columns, brief: Brief) -> bool:
    tables = {f"model {quoted(name)}": values for name, values in columns.outputs.items() if is_table(values)}
    reading = Reading((), positive=brief.positive, classes=brief.classes)
    models = as_predictions(columns.truth, tables, reading) if tables else []
    return not any(why_not_probabilities(model.output("scores")) for model in models)


def _default_measures(columns: Columns, brief: Brief, given: Output, goal: str | None) -> list[str]:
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
    return ["roc_auc", "average_precision", *of_scores[1:]]
