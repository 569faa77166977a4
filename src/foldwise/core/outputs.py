"""The boundary for predictions: users' truth and model outputs become Predictions here."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from foldwise.core import limits
from foldwise.core.arrays import Array, Codes, Column, Label
from foldwise.core.errors import InputError, counted, listed, quoted
from foldwise.core.inputs import (
    as_numbers,
    as_weights,
    check_aligned,
    frozen,
    named_columns,
    refuse_row,
    title_of,
)
from foldwise.core.labels import (
    Labels,
    as_classes,
    as_labels,
    conventional_pair,
    find_class,
    positive_class,
    recoded,
    which_is_positive,
)
from foldwise.core.predictions import Output, Predictions
from foldwise.core.scores import against_the_rest, decided, why_not_probabilities


@dataclass(slots=True)
class Reading:
    """How to read outputs. `assumed_threshold` cuts probabilities into labels when `threshold` is not given.

    With `cut_later`, scores get no labels; with `against_the_rest`, a named positive class makes two classes of many.
    Reading fills in `notes`, with what was assumed, and `found`, with the classes and the positive one.
    """

    needs: tuple[Output, ...]
    needs_positive: bool = False
    positive: object = None
    classes: Sequence[Label] | None = None
    threshold: float | None = None
    assumed_threshold: float | None = None
    keep_float32: bool = False
    unchecked: bool = False
    cut_later: bool = False
    against_the_rest: bool = False
    score_names: Sequence[str] = ()
    notes: list[str] = field(default_factory=list)
    found: tuple[tuple[Label, ...], Label | None] = ((), None)


def as_predictions(
    truth: Column, outputs: Mapping[str, Column], reading: Reading, weights: Column | None = None
) -> list[Predictions]:
    """One Predictions for each output, all with the same classes. Keys are roles, for messages."""
    check_aligned({"the truth": truth, **columns_of(outputs), "the weights": weights})
    checked_weights = as_weights(weights)
    if "values" in reading.needs:
        read = partial(as_numbers, keep_float32=reading.keep_float32, unchecked=reading.unchecked)
        true = read(truth, "the truth")
        models = [Predictions(true, values=read(values, role)) for role, values in outputs.items()]
    else:
        models = _classifications(truth, outputs, reading)
    for model in models:
        model.weights = checked_weights
    return models


def columns_of(outputs: Mapping[str, Column]) -> dict[str, Column]:
    """The outputs, with each mapping of class to column taken apart."""
    columns: dict[str, Column] = {}
    for role, values in outputs.items():
        if isinstance(values, Mapping):
            columns |= {f"{role} for {quoted(name)}": column for name, column in values.items()}
        else:
            columns[role] = values
    return columns


def is_table(values: Column) -> bool:
    """Whether an output has a column per class."""
    if type(values) is np.ndarray or hasattr(values, "shape"):
        return len(values.shape) == 2 and values.shape[1] > 1
    if isinstance(values, list | tuple):
        return bool(values) and isinstance(values[0], list | tuple | np.ndarray) and len(values[0]) > 1
    return isinstance(values, Mapping)


def first_value(values: Column) -> Any:
    if isinstance(values, Labels):
        return values.classes[0]
    if type(values) is np.ndarray:
        return values.flat[0] if values.size else None
    first = values[:1]
    return next(iter(first if isinstance(first, list | tuple) else np.asarray(first).ravel()), None)


def _classifications(truth: Column, outputs: Mapping[str, Column], reading: Reading) -> list[Predictions]:
    true = as_classes(truth, "the truth")
    classes = list(true.classes) if reading.classes is None else _declared(reading.classes, true.classes)
    read = [_read_output(values, role, classes, reading) for role, values in outputs.items()]
    codes = _codes_in(true, classes)
    tables = [output for output in read if isinstance(output, dict)]
    single_scores = any(isinstance(output, np.ndarray) for output in read)
    positive = None
    if reading.needs_positive or single_scores or reading.positive is not None or tables:
        names = [*(getattr(values, "name", None) for values in outputs.values()), *reading.score_names]
        label = positive_class(classes, reading.positive, names if single_scores else ())
        ranks_two = len(classes) <= 2 and "scores" in reading.needs
        if label is None and (reading.needs_positive or single_scores or ranks_two):
            raise _no_positive(classes, single_scores)
        positive = None if label is None else _place_of_positive(label, classes)
        if label is not None and reading.positive is None and not conventional_pair(classes):
            reading.notes.append(
                f"{quoted(label)} is the positive class, because a score column is named after it."
            )
    shared = tuple(classes)
    reading.found = shared, None if positive is None else shared[positive]
    models = [Predictions(codes, shared, positive) for _ in read]
    titles = [title_of(values, role) for role, values in outputs.items()]
    for model, output, title in zip(models, read, titles, strict=True):
        if isinstance(output, Labels):
            model.labels = _codes_in(output, shared)
        else:
            _add_scores(model, output, title, reading)
    if reading.against_the_rest and positive is not None and len(shared) > 2:
        models = [against_the_rest(model) for model in models]
        reading.notes.append(f"Every metric sets the class {quoted(shared[positive])} against the rest.")
    for model, title in zip(models, titles, strict=True):
        if model.scores is not None:
            if "labels" in reading.needs and not reading.cut_later:
                model.labels = frozen(
                    decided(model, title, reading.threshold, reading.assumed_threshold, reading.notes)
                )
            if not reading.keep_float32:
                model.scores = frozen(model.scores.astype(np.float64, copy=False))
            model.probabilities = model.scores if "probabilities" in reading.needs else None
    return models


def _no_positive(classes: Sequence[Label], single_scores: bool) -> InputError:
    if len(classes) <= 2:
        return which_is_positive(classes)
    instead = "give a column of scores per class" if single_scores else "use a metric such as macro_f1"
    return InputError(
        f"There are {len(classes):,} classes, {listed(classes)}. Either {instead}, or set one class "
        "against the rest with positive= (--positive on the command line)."
    )


def _place_of_positive(label: Label, classes: list[Label]) -> int:
    """Its code. A lone class gets its counterpart, so that there is something to predict instead of it."""
    if len(classes) == 1:
        pair = conventional_pair(classes) or ()
        other = label if label != classes[0] else next((c for c in pair if c != label), f"not {label}")
        classes.append(other)
    return classes.index(label)


def _declared(classes: Sequence[Label], seen: Sequence[Label]) -> list[Label]:
    labels = as_classes(classes, "the classes")
    if len(labels.classes) < len(labels.codes):
        raise InputError(f"A class occurs twice in classes={listed(list(classes))}.")
    if undeclared := [label for label in seen if label not in labels.classes]:
        raise InputError(f"The truth holds {listed(undeclared)}, which is not among the classes given.")
    return [labels.classes[code] for code in labels.codes]


def _codes_in(labels: Labels, classes: Sequence[Label]) -> Codes:
    if labels.classes == tuple(classes[: len(labels.classes)]):
        return labels.codes
    place = {label: code for code, label in enumerate(classes)}
    return frozen(recoded(labels.codes, [place[label] for label in labels.classes]))


def _read_output(
    values: Column, role: str, classes: list[Label], reading: Reading
) -> Labels | Array | dict[Label, Array]:
    """Labels, one column of scores, or scores by class. Classes that are new are added to `classes`."""
    if is_table(values):
        return _by_class(values, role, classes)
    if all(need == "labels" for need in reading.needs) and reading.threshold is None:
        labels = _as_predicted_labels(values, role, classes)
        known = set(classes)
        # Where a threshold is to be chosen between two classes, other numbers are grades on a scale.
        grades = reading.cut_later and len(classes) <= 2 and labels and not isinstance(labels.classes[0], str)
        if labels is not None and not (grades and not known.issuperset(labels.classes)):
            if strays := [label for label in labels.classes if label not in known]:
                classes += strays
                reading.notes.append(f"The truth never holds {listed(strays)}, which {role} predicts.")
            limits.check_limit(
                len(classes), limits.CLASSES, f"classes in the truth and {title_of(values, role)}"
            )
            return labels
    elif isinstance(first := first_value(values), str):
        raise refuse_row(
            title_of(values, role),
            0,
            f"the label {quoted(first)}",
            "This metric or threshold needs numeric scores.",
        )
    # In 32 bits until it is cut, so that a score of 0.7 meets a threshold of 0.7.
    return as_numbers(values, role, keep_float32=True)


def _as_predicted_labels(values: Column, role: str, classes: Sequence[Label]) -> Labels | None:
    """None if the values are scores: numbers beside text classes, or fractions that are not classes."""
    numeric_truth = isinstance(classes[0], Real)
    first = first_value(values)
    is_float = isinstance(first, float | np.floating)
    if is_float and (not numeric_truth or (not float(first).is_integer() and first not in classes)):
        return None
    labels = as_labels(values, role)
    if isinstance(labels.classes[0], Real):
        known = set(classes)
        fractions = any(isinstance(label, float) and label not in known for label in labels.classes)
        return labels if numeric_truth and not fractions else None
    if numeric_truth:
        problem = f"the text {quoted(first)}, while the truth has numbers such as {quoted(classes[0])},"
        raise refuse_row(title_of(values, role), 0, problem, "Labels of mixed type cannot be compared.")
    return labels


def class_of_column(name: str, classes: Sequence[Label]) -> int | None:
    """The class that a column is named after: all of the name, or its end, as in p_cat or P(cat)."""
    ends = [name, *(name[cut.end() :].removesuffix(")") for cut in re.finditer(r"[_.:( ]", name))]
    return next((place for end in ends if (place := find_class(end, classes)) is not None), None)


def _by_class(table: Any, role: str, classes: list[Label]) -> dict[Label, Array]:
    if isinstance(table, Mapping) or hasattr(table, "columns"):
        columns = named_columns(table, role)
        numbered = list(columns) == [str(place) for place in range(len(columns))]
        places = [class_of_column(name, classes) for name in columns]
        if set(places) >= set(range(len(classes))) and len(set(places) - {None}) == len(
            places
        ) - places.count(None):
            for name, place in zip(columns, places, strict=True):
                if place is None:
                    classes.append(name)
            labels = [
                name if place is None else classes[place] for name, place in zip(columns, places, strict=True)
            ]
            return {
                c: as_numbers(v, f"{role} for {quoted(c)}")
                for c, v in zip(labels, columns.values(), strict=True)
            }
        if not numbered:
            raise InputError(
                f"The columns of {role}, {listed(columns)}, must be named after the classes {listed(classes)}, one each."
            )
        table = np.column_stack(list(columns.values()))
    matrix = as_numbers(table, role, dimensions=(2,))
    if len(classes) == 1 and matrix.shape[1] == 2 and (pair := conventional_pair(classes)):
        classes[:] = pair
    if matrix.shape[1] != len(classes):
        raise InputError(
            f"There are {counted(matrix.shape[1], 'column')} in {role}, but the classes are {listed(classes)}. "
            "Say which class each column belongs to with classes=."
        )
    return _Columns(zip(classes, matrix.T, strict=True), matrix)


class _Columns(dict[Label, Array]):
    """Scores by class that remember the matrix they came from, which saves copying it."""

    def __init__(self, pairs: Any, matrix: Array) -> None:
        super().__init__(pairs)
        self.matrix = matrix


def _add_scores(model: Predictions, output: Array | dict[Label, Array], title: str, reading: Reading) -> None:
    if isinstance(output, dict):
        if isinstance(output, _Columns) and len(output) == len(model.classes):
            output = output.matrix
        else:
            nothing = np.zeros(len(model))
            output = frozen(np.column_stack([output.get(label, nothing) for label in model.classes]))
    model.scores = output
    if "probabilities" in reading.needs and (problem := why_not_probabilities(output)) is not None:
        raise refuse_row(title, *problem, "This metric needs probabilities.")
