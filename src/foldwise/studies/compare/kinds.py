"""What kind of problem some columns pose, where no metric says so.

Only the sets of distinct values and the rate of exact hits decide, so a file read in parts gets the same answer.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from foldwise.core import limits
from foldwise.core.arrays import Array, Column, Label
from foldwise.core.errors import InputError, quoted
from foldwise.core.inputs import as_numbers, first_value, stacked
from foldwise.core.labels import answers_as_text, as_labels
from foldwise.core.notes import Note
from foldwise.core.outputs import ReadOptions, as_predictions, true_labels
from foldwise.core.predictions import Output
from foldwise.core.scores import LARGEST_SUM_TOLERANCE, why_not_probabilities
from foldwise.core.tables import class_of_column, is_table
from foldwise.core.targets import holds_classes, holds_numbers, is_whole

_TWO_CLASS_CODINGS = ((0, 1), (-1, 1), (1, 2))


def are_one_model(truth: Column, outputs: Mapping[str, Column]) -> bool:
    """Columns such as p0, p1 and p2 are one model's if there is one for each class and every row sums to 1.

    Two columns, or logit_0 and its like, must be named after the classes: a model and its opposite sum to 1 too.
    """
    if truth is None or len(outputs) < 2:
        return False
    columns = {f"model {quoted(name, whole=True)}": stacked(column) for name, column in outputs.items()}
    are_logits = all(re.match("logit", name, re.IGNORECASE) for name in outputs)
    if not all(map(holds_numbers, columns.values())):
        return False
    if not are_logits and abs(sum(map(first_value, columns.values())) - 1) > LARGEST_SUM_TOLERANCE:
        return False
    # The first rows mostly settle it, which spares a pass over all of them.
    for rows in () if are_logits else (slice(20), slice(None)):
        table = np.column_stack([as_numbers(each[rows], role) for role, each in columns.items()])
        if np.abs(table.sum(axis=1) - 1).max() > LARGEST_SUM_TOLERANCE or why_not_probabilities(table):
            return False
    truth = stacked(truth)
    if not holds_classes(truth, [truth]):
        return False
    classes = true_labels(truth).classes
    if are_logits or len(columns) == 2:
        places = [class_of_column(name, classes) for name in outputs]
        return len(places) == len(classes) and set(places) == set(range(len(classes)))
    return len(columns) >= len(classes)


def kind_of(
    truth: Column,
    outputs: Mapping[str, Column],
    options: ReadOptions,
    has_classes: bool,
    hit_rate: float | None,
) -> Output:
    """The richest kind of output that every model gave. `has_classes` rules regression out."""
    truth = stacked(truth)
    outputs = {role: answers_as_text(stacked(values)) for role, values in outputs.items()}
    tables = {role: values for role, values in outputs.items() if is_table(values)}
    scores = [as_numbers(values, role) for role, values in outputs.items() if holds_numbers(values)]
    if not has_classes:
        if not holds_classes(truth, list(outputs.values()), hit_rate=hit_rate):
            if all(map(is_whole, (*scores, as_numbers(truth, "the truth")))):
                options.notes.append(_read_as("a regression target", "accuracy for classes"))
            return "values"
        if holds_numbers(truth) and len(scores) == len(outputs) and len(true_labels(truth).classes) > 2:
            options.notes.append(_read_as("classes", "rmse for regression"))
    if len(scores) + len(tables) < len(outputs):
        return "labels"
    classes = true_labels(truth, options.classes).classes
    if any(_look_like_labels(values, classes, options.positive) for values in scores):
        return "labels"
    if tuple(classes) == (0, 1) and any(_takes_only(values, (-1, 0, 1)) for values in scores):
        raise InputError(
            "A model gives -1, 0 and 1, and the truth 0 and 1. If -1 is no answer, name a metric of labels, "
            "such as accuracy. If these are scores, name roc_auc."
        )
    if tables:
        as_given = replace(options, against_the_rest=False, notes=[])
        scores += [model.output("scores") for model in as_predictions(truth, tables, as_given)]
        if as_given.found and as_given.found.logits:
            return "scores"
    return "scores" if any(map(why_not_probabilities, scores)) else "probabilities"


def _read_as(kind: str, instead: str) -> Note:
    text = f"The truth's numbers were read as {kind}. If that is wrong, name a metric, such as {instead}."
    return Note(text, "reading")


def _look_like_labels(values: Array, classes: Sequence[Label], positive: object) -> bool:
    """Beside two classes, other whole numbers are grades on a scale; beside more, they are stray labels."""
    numbered = not isinstance(classes[0], str)
    if len(classes) > 2 and is_whole(values):
        return numbered or positive is None
    codings = [classes] if numbered else []
    codings += _TWO_CLASS_CODINGS if numbered else _TWO_CLASS_CODINGS[:2]
    return any(_takes_only(values, coding) for coding in codings)


def _takes_only(values: Array, allowed: Sequence[Label]) -> bool:
    return bool(np.isin(values[:100], allowed).all() and np.isin(values, allowed).all())


def are_free_form(truth: Column, outputs: Sequence[Column]) -> bool:
    """Whether the rows are neither classes nor single numbers: a table, objects, or text that seldom repeats."""
    truth = stacked(truth)
    if is_table(truth):
        return True
    if holds_numbers(truth):
        return any(is_table(stacked(each)) for each in outputs) and not is_whole(
            as_numbers(truth, "the truth")
        )
    if not isinstance(first_value(truth), str):
        return not isinstance(first_value(truth), bool | np.bool_)
    return len(as_labels(truth, "the truth").classes) > min(max(len(truth) / 2, 2), limits.CLASSES)
