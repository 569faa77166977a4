"""What kind of problem some columns pose, where no metric says so.

Only the first rows and the set of distinct values decide, so that a file read in parts gets the same answer.
"""

from collections.abc import Mapping, Sequence
from numbers import Real

import numpy as np

from foldwise.core import limits
from foldwise.core.arrays import Column, Floats, Label
from foldwise.core.inputs import as_numbers
from foldwise.core.labels import as_labels
from foldwise.core.outputs import Reading, as_predictions, first_value, is_table
from foldwise.core.predictions import Output
from foldwise.core.scores import why_not_probabilities

FIRST_ROWS = 1_000
_FEW_CLASSES = 20
# A model of measurements seldom hits the truth exactly.
_EXACT_HITS_OF_LABELS = 0.3


def _is_whole(values: Floats) -> bool:
    return all((some == np.rint(some)).all() for some in (values[:FIRST_ROWS], values))


def _are_classes(truth: Floats, outputs: Sequence[Floats], notes: list[str]) -> bool:
    head = truth[:FIRST_ROWS]
    if not _is_whole(truth):
        distinct = np.unique(head)
        classes = 2 * len(distinct) <= len(head) and all(
            np.isin(v[:FIRST_ROWS], distinct).all() for v in outputs
        )
        if not classes:
            return False
    elif (count := len(as_labels(truth, "the truth").classes)) <= 2:
        return True
    elif not all(map(_is_whole, outputs)):
        return False
    else:
        hits = max(float(np.mean(values[:FIRST_ROWS] == head)) for values in outputs)
        classes = count <= _FEW_CLASSES or (hits >= _EXACT_HITS_OF_LABELS and count <= limits.CLASSES)
    read_as, instead = (
        ("classes", "rmse for regression") if classes else ("measurements", "accuracy for classes")
    )
    notes.append(
        f"The truth's numbers were read as {read_as}. If that is wrong, name a metric, such as {instead}."
    )
    return classes


def _look_like_labels(values: Floats, classes: Sequence[Label]) -> bool:
    """Beside two classes, other whole numbers are grades on a scale; beside more, they are stray labels."""
    numeric = isinstance(classes[0], Real)
    if len(classes) > 2:
        return numeric and (_is_whole(values) or bool(np.isin(values[:FIRST_ROWS], classes).all()))
    return all(np.isin(some, classes if numeric else (0, 1)).all() for some in (values[:FIRST_ROWS], values))


def kind_of(truth: Column, outputs: Mapping[str, Column], reading: Reading, has_classes: bool) -> Output:
    """The richest kind of output that every model gave. `has_classes` rules regression out."""
    tables = {role: values for role, values in outputs.items() if is_table(values)}
    numeric = [
        as_numbers(values, role)
        for role, values in outputs.items()
        if role not in tables and not isinstance(first_value(values), str)
    ]
    all_numbers = isinstance(first_value(truth), Real) and len(numeric) == len(outputs)
    if (
        all_numbers
        and not has_classes
        and not _are_classes(as_numbers(truth, "the truth"), numeric, reading.notes)
    ):
        return "values"
    classes = as_labels(truth, "the truth").classes
    if len(numeric) + len(tables) < len(outputs) or any(
        _look_like_labels(values, classes) for values in numeric
    ):
        return "labels"
    by_class = [model.output("scores") for model in as_predictions(truth, tables, reading)] if tables else []
    return "scores" if any(map(why_not_probabilities, numeric + by_class)) else "probabilities"
