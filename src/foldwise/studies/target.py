"""What is to be predicted, and by which metrics."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.core.arrays import Column, Floats, Label
from foldwise.core.errors import InputError, check_choice, listed, quoted
from foldwise.core.inputs import as_numbers, title_of
from foldwise.core.labels import Labels, as_classes, check_no_ignore_label, check_ordered, positive_class
from foldwise.core.notes import Note
from foldwise.core.predictions import Output
from foldwise.core.targets import holds_classes, holds_numbers
from foldwise.metrics import Costs, Metric, find_metric
from foldwise.metrics.cost import with_costs
from foldwise.metrics.functions import given, takes_anything
from foldwise.metrics.registry import default_metrics

TASKS = ("classification", "regression")


@dataclass(frozen=True)
class Target:
    """`y` is what estimators are given: the labels themselves, numbers, or a list of tags for each sentence."""

    y: Any
    classes: tuple[Label, ...]
    positive: int | None
    notes: list[str]
    tags: tuple[str, ...] = ()

    @property
    def task(self) -> str:
        if self.tags:
            return "tagging"
        return "classification" if self.classes else "regression"


def metrics_in(metric: Any) -> list[Metric]:
    specs = [] if metric is None else metric if isinstance(metric, list | tuple) else [metric]
    return list({found.name: found.form_for(None) or found for found in map(find_metric, specs)}.values())


def _task_of(metric: Metric) -> str | None:
    if takes_anything(metric):
        return None
    return "regression" if metric.needs == "values" else "classification"


def as_target(
    y: Column, task: str | None, positive: object, metrics: Sequence[Metric], hints: Sequence[Collection[str]]
) -> Target:
    """The task is the one asked for, or that a metric or each hint allows, or that the values suggest."""
    title = title_of(y, "the target")
    notes: list[str] = []
    asked = [task, *map(_task_of, metrics), "classification" if positive is not None else None]
    task = next(filter(None, asked), None)
    if task is None and not holds_numbers(y):
        task = "classification"
    implied = {only for tasks in hints if len(tasks) == 1 for only in tasks}
    task = task or (implied.pop() if len(implied) == 1 else None)
    if task is None:
        task = "classification" if holds_classes(y, role="the target") else "regression"
        if task == "classification" and (count := len(as_classes(y, "the target").classes)) > 2:
            text = (
                f"The {count} whole numbers in {title} are taken as classes. "
                'For regression, pass task="regression" (--task regression).'
            )
            notes.append(Note(text, "reading"))
    check_choice("task", task, TASKS)
    if task == "regression":
        values = np.array(as_numbers(y, "the target"))
        if np.ptp(values) == 0:
            raise _constant(title, values[0])
        return Target(values, (), None, notes)
    labels = _classes(y, title)
    return Target(
        np.array(labels.classes)[labels.codes], labels.classes, _positive(labels, positive, notes), notes
    )


def _constant(title: str, value: object) -> InputError:
    return InputError(f"Every row of {title} is {quoted(value)}, so there is nothing to learn.")


def _classes(y: Column, title: str) -> Labels:
    labels = as_classes(y, "the target")
    check_no_ignore_label(labels.classes, title)
    count, rows = len(labels.classes), len(labels.codes)
    if count < 2:
        raise _constant(title, labels.classes[0])
    if any(isinstance(label, float) for label in labels.classes) or count > max(rows / 2, 2):
        raise InputError(
            f"The {count:,} distinct values in the {rows:,} rows of {title}, such as {listed(labels.classes[:3])}, "
            "do not look like classes. For regression, choose a regression metric and regressors."
        )
    return labels


def _positive(labels: Labels, asked: object, notes: list[str]) -> int | None:
    label = positive_class(labels.classes, asked)
    if label is not None:
        return labels.classes.index(label)
    if len(labels.classes) > 2:
        return None
    first, second = labels.counts()
    rarer = int(second <= first)
    why = "the rarer one" if first != second else "the later of two equally common ones"
    text = f"The positive class is {quoted(labels.classes[rarer])}, {why}; change it with positive= (--positive)."
    notes.append(Note(text, "positive_class"))
    return rarer


def metrics_for(
    asked: Sequence[Metric],
    classes: Sequence[Label],
    positive: int | None,
    costs: Floats | None,
    ranks: bool = True,
) -> list[Metric]:
    """The metrics asked for, checked against the task, or else the defaults. `ranks`: all learners give scores."""
    output: Output = "scores" if ranks else "labels"
    defaults = default_metrics(output if classes else "values", len(classes) == 2, of_learners=True)
    metrics = list(asked) or metrics_in(defaults)
    if costs is not None and not any("cost" in metric.parameters for metric in metrics):
        metrics.insert(len(asked), find_metric("cost_error"))
    if not classes:  # A user's function that does not say what it needs takes a regressor's numbers.
        metrics = [m if _task_of(m) else given(m, "values") for m in metrics]
    for metric in metrics:
        if metric.reads is not None:
            raise InputError(f"{metric.name} scores {metric.reads.name}, which the target does not hold.")
        if (task := _task_of(metric)) and (task == "classification") != bool(classes):
            raise InputError(
                f"{metric.name} is a metric for {task}, but the target holds {'classes' if classes else 'numbers'}."
            )
        if metric.needs_positive and positive is None:
            raise InputError(
                f"{metric.name} is about one class, but there are {len(classes):,}: {listed(classes)}. "
                "Use a metric such as macro_f1, or name the class with positive= (--positive)."
            )
        if metric.needs_order:
            check_ordered(classes)
        if "cost" in metric.parameters and costs is None and metric.options["cost"] is None:
            raise InputError(f"{metric.name} needs costs, such as cost='fn=5,fp=1' (--cost fn=5,fp=1).")
    return metrics if costs is None else [with_costs(metric, Costs({}, costs)) for metric in metrics]
