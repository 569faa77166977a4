"""From paired tables to the truth and the outputs of `compare`.

A file holds only text, so something must decide whether 1.10 is a number or a label. That is decided here, from
each column's distinct cells. Those of parts add up to those of the whole, so a streamed file is read the same.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from foldwise.core import limits
from foldwise.core.arrays import Column
from foldwise.core.errors import InputError
from foldwise.core.labels import conventional_pair
from foldwise.core.number_text import GAPS, MISSING
from foldwise.core.series import as_text
from foldwise.files.spellings import without_trailing_zeros
from foldwise.files.table import MissingValue, Table
from foldwise.studies.roles.joins import Paired, ids_of
from foldwise.studies.roles.names import ColumnNames, NamedColumns
from foldwise.studies.roles.tables import read_role

_HEAD = 5_000
# Loosely, so that reading such a column as numbers names any cell that is not one. A code such as 01 is none.
_NUMBER = re.compile(r"(?!0\d+$)[^\w<>]*\d[\d\W]*([eE][-+]?\d+)?")
_FRACTION = re.compile(r"\.0*[1-9]")


@dataclass(frozen=True)
class Survey:
    """A column's distinct cells, or some of them if they are too many for classes; and whether all are numbers."""

    cells: frozenset[str]
    numeric: bool
    has_gaps: bool

    @classmethod
    def of(cls, table: Table, name: str, *, spelt: bool = False) -> "Survey":
        """With `spelt`, a few fractions keep the digits that they were written with."""
        values = table.typed(name)
        cells = values.head(_HEAD).unique()
        if len(cells) <= limits.CLASSES:
            cells = values.unique()
            if spelt and values.dtype.is_float() and (cells != cells.floor()).any():
                cells = table.text(name).unique()
        shown = frozenset(cells.drop_nulls().sort().head(_HEAD).cast(pl.String))
        return cls(shown, values.dtype.is_numeric(), values.has_nulls())

    @classmethod
    def of_parts(cls, parts: Sequence["Survey"]) -> "Survey":
        telling = [part for part in parts if not part.cells <= GAPS]
        numeric = bool(telling) and all(part.numeric for part in telling)
        cells: frozenset[str] = frozenset()
        for part in telling if numeric else parts:
            if len(cells) < _HEAD:
                cells |= part.cells
        return cls(cells, numeric, any(part.has_gaps for part in parts))

    @cached_property
    def values(self) -> set[str]:
        """The cells, with 1.10 and 1.1 as one."""
        return set(without_trailing_zeros(pl.Series(list(self.cells), dtype=pl.String)))

    def mostly_numbers(self, besides: Collection[str] = ()) -> bool:
        numbers = [value for value in self.values if value not in besides and _NUMBER.fullmatch(value)]
        return len(numbers) > len(self.values) / 2

    def spells_a_fraction_twice(self) -> bool:
        fractions = [cell for cell in self.cells if _FRACTION.search(cell)]
        return len({cell.rstrip("0") for cell in fractions}) < len(fractions)


# By model, with None for the truth.
Surveys = Mapping[str | None, Survey]
LabelColumns = frozenset[str | None]


def survey(paired: Paired, names: ColumnNames) -> Surveys:
    """Of the columns that may be labels."""
    if names.truth is None or names.of_numbers:
        return {}
    surveys: dict[str | None, Survey] = {
        None: Survey.of(paired.holders[names.truth], names.truth, spelt=True)
    }
    for model, (table, columns) in paired.models.items():
        if len(columns) == 1:
            surveys[model] = Survey.of(table, *columns.values())
    return surveys


def gaps_in_truth(surveys: Surveys, names: ColumnNames, models: int) -> dict[str, Collection[str]]:
    """For `Table.gaps`. R writes NA among words too: it is a gap beside yes and no, or if no model predicts it."""
    # Columns of scores by class show which classes there are.
    if names.truth is None or len(surveys) <= models:
        return {}
    marks = surveys[None].cells.intersection(MISSING)
    others = sorted(surveys[None].cells - marks)
    predicted = any(
        marks & each.cells or each.has_gaps for model, each in surveys.items() if model is not None
    )
    if marks and len(others) > 1 and (conventional_pair(others) or not predicted):
        return {names.truth: MISSING}
    return {}


def label_columns(surveys: Surveys, names: ColumnNames) -> LabelColumns:
    """Which of them keep their spelling. The others are read as numbers.

    A model's column holds scores if most of its distinct cells are numbers that the truth does not hold.
    """
    if not surveys:
        return frozenset()
    truth = surveys[None]
    models = {model: cells for model, cells in surveys.items() if model is not None}
    others = {
        model: cells for model, cells in models.items() if not cells.mostly_numbers(besides=truth.values)
    }
    if truth.numeric:
        repeated = all(model.values <= truth.values for model in models.values())
        truth_is_text = repeated and len(truth.cells) <= limits.CLASSES and truth.spells_a_fraction_twice()
    else:
        # Beside predicted numbers, a word among the truth's numbers is a typing error.
        is_regression = names.of_numbers is None and len(others) < len(models) and len(truth.cells) > 2
        truth_is_text = not (is_regression and truth.mostly_numbers())
    if truth_is_text:
        return frozenset([None, *others])
    return frozenset(model for model, cells in others.items() if not cells.numeric)


def read_columns(paired: Paired, names: ColumnNames, labels: LabelColumns) -> NamedColumns:
    outputs: dict[str, Column] = {}
    for model, (table, columns) in paired.models.items():
        if len(columns) == 1:
            (column,) = columns.values()
            outputs[model] = _labels(table, column) if model in labels else _numbers(table, column)
        elif names.truth is None:
            raise InputError("A model's scores per item are one column. Several columns need --truth.")
        else:
            outputs[model] = {end: table.numbers(column) for end, column in columns.items()}
    truth = None
    if names.truth is not None:
        table = paired.holders[names.truth]
        truth = _labels(table, names.truth) if None in labels else _numbers(table, names.truth)
    of_rows = {role: read_role(paired.holders[name], role, name) for role, name in names.of_rows.items()}
    if names.item_keys:
        of_rows["items"] = ids_of(next(iter(paired.models.values()))[0], names.item_keys)
    return NamedColumns(truth, outputs, of_rows)


def _labels(table: Table, name: str) -> pl.Series:
    """As text even where one file of several stores them as numbers."""
    try:
        labels = table.labels(name)
    except MissingValue as error:
        if table.gaps.get(name) == MISSING:
            raise MissingValue(f"{error} If it is a class, list them all in classes= (--classes).") from None
        raise
    return as_text(labels) if labels.dtype.is_numeric() else labels


def _numbers(table: Table, name: str) -> pl.Series:
    """Whole numbers stay exact."""
    if table.take(range(min(len(table), 100))).typed(name).dtype.is_integer():
        whole = table.typed(name)
        if whole.dtype.is_integer() and not whole.has_nulls():
            return whole
    return table.numbers(name)
