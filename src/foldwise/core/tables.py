"""Tables with a column per class: scores, and a one-hot truth."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from foldwise.core.arrays import Array, Column, Label
from foldwise.core.errors import InputError, counted, listed, quoted
from foldwise.core.inputs import as_numbers, frozen, named_columns, refuse_row
from foldwise.core.labels import Labels, conventional_pair, find_class

# Where a class may start in a column's name: after a separator, or at the digits that follow a word.
_BEFORE_CLASS = re.compile(r"[_.:( ]|[^\W\d_](?=-?\d+$)")


def is_table(values: Column) -> bool:
    """Whether a column, already `stacked`, has several values in each row."""
    if hasattr(values, "shape"):
        return len(values.shape) == 2 and values.shape[1] > 1
    return isinstance(values, Mapping)


def names_and_matrix(table: Column, role: str) -> tuple[list[str] | None, Array]:
    """A table's numbers, and the names of its columns unless they are only numbered from 0."""
    if not isinstance(table, Mapping) and not hasattr(table, "columns"):
        return None, as_numbers(table, role, dimensions=(2,))
    columns = named_columns(table, role)
    numbers = [as_numbers(column, f"{role} for {quoted(name)}") for name, column in columns.items()]
    numbered = list(columns) == [str(place) for place in range(len(columns))]
    return None if numbered else list(columns), frozen(np.column_stack(numbers))


def rows_not_one_hot(matrix: Array) -> Array:
    return (np.count_nonzero(matrix, axis=1) != 1) | (matrix.sum(axis=1) != 1)


def one_hot_labels(table: Column, role: str, classes: Sequence[Label] | None) -> Labels:
    """The class of each row's 1. The classes are in the order of the columns, and some may not occur."""
    names, matrix = names_and_matrix(table, role)
    if (faulty := rows_not_one_hot(matrix)).any():
        advice = (
            "A table of classes must be one-hot. For several labels a row, use a metric such as micro_f1."
        )
        raise refuse_row(role, int(faulty.argmax()), "something other than a single 1", advice)
    unnamed = range(matrix.shape[1]) if classes is None else classes
    if len(unnamed) != matrix.shape[1] and not names:
        raise _wrong_width(matrix, role, unnamed)
    return Labels(frozen(matrix.argmax(axis=1).astype(np.int32)), tuple(names or unnamed))


def class_of_column(name: str, classes: Sequence[Label]) -> int | None:
    """The class that a column is named after: all of the name, or its end, as in p_cat, P(cat) or p0."""
    ends = [name, *(name[cut.end() :].removesuffix(")") for cut in _BEFORE_CLASS.finditer(name))]
    return next((place for end in ends if (place := find_class(end, classes)) is not None), None)


@dataclass(frozen=True, slots=True)
class ScoreTable:
    """Column j of `matrix` holds the scores of `classes[j]`."""

    matrix: Array
    classes: Sequence[Label]

    @classmethod
    def of(cls, table: Column, role: str, classes: list[Label]) -> "ScoreTable":
        """Columns are matched by name, or else by order. Those of further classes are added to `classes`."""
        names, matrix = names_and_matrix(table, role)
        width = matrix.shape[1]
        if isinstance(table, Mapping) or hasattr(table, "columns"):
            spelt = names or [str(place) for place in range(width)]
            places = [class_of_column(name, classes) for name in spelt]
            if sorted(place for place in places if place is not None) == list(range(len(classes))):
                found = [
                    n if place is None else classes[place] for n, place in zip(spelt, places, strict=True)
                ]
                classes += [label for label in found if label not in classes]
                return cls(matrix, found)
        if names:
            raise InputError(
                f"The columns of {role}, {listed(names)}, must be named after the classes {listed(classes)}, one each."
            )
        if len(classes) == 1 and width == 2 and (pair := conventional_pair(classes)):
            classes[:] = pair
        if width != len(classes):
            raise _wrong_width(matrix, role, classes)
        return cls(matrix, list(classes))

    def in_order_of(self, classes: Sequence[Label]) -> Array:
        """A class without a column gets the lowest score."""
        if list(self.classes) == list(classes):
            return self.matrix
        ordered = np.full((len(self.matrix), len(classes)), min(0.0, self.matrix.min()))
        ordered[:, [classes.index(label) for label in self.classes]] = self.matrix
        return frozen(ordered)


def _wrong_width(matrix: Array, role: str, classes: Sequence[Label]) -> InputError:
    return InputError(
        f"There are {counted(matrix.shape[1], 'column')} in {role}, but the classes are {listed(classes)}. "
        "Say which class each column belongs to with classes=."
    )
