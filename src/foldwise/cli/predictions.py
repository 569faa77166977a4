"""From the columns of users' files to the truth and the outputs of `compare`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from foldwise.core.errors import InputError, listed, quoted
from foldwise.core.outputs import class_of_column
from foldwise.core.scores import why_not_probabilities
from foldwise.files.parts import Part
from foldwise.files.table import Table
from foldwise.studies.compare.options import Columns

_WHOLE_NUMBER = r"^[-+−]?(0|[1-9][0-9]*)([.,]0+)?$"
_HEAD = 100_000


@dataclass(frozen=True)
class Layout:
    """Which columns hold what. A model has one column, or a column for each class. `numeric` ones are numbers."""

    truth: str
    models: Mapping[str, str | Mapping[str, str]]
    numeric: frozenset[str]
    weight: str | None = None
    group: str | None = None

    def names(self) -> list[str]:
        by_class = (
            source.values() if isinstance(source, Mapping) else [source] for source in self.models.values()
        )
        given = [self.truth, *(name for names in by_class for name in names), self.weight, self.group]
        return list(dict.fromkeys(name for name in given if name is not None))

    def read(self, table: Table, name: str) -> pl.Series:
        return table.numbers(name) if name in self.numeric else table.labels(name)

    def outputs(self, table: Table) -> dict[str, pl.Series | dict[str, pl.Series]]:
        return {
            model: self.read(table, source)
            if isinstance(source, str)
            else {c: table.numbers(name) for c, name in source.items()}
            for model, source in self.models.items()
        }

    def columns(self, table: Table) -> Columns:
        weights = None if self.weight is None else table.numbers(self.weight)
        groups = None if self.group is None else table.labels(self.group)
        return Columns(self.read(table, self.truth), self.outputs(table), weights, groups)

    def columns_of(self, part: Part) -> Columns:
        return self.columns(part.read())


def layout_of(
    table: Table, models: Sequence[str], with_truth: Table, truth: str, of_numbers: bool | None
) -> Layout:
    """`of_numbers` says whether the metrics are for regression, if any were asked for."""
    truth = with_truth.find(truth)
    labels = _cells(with_truth, truth).unique(maintain_order=True)
    sources = _sources(table, truth, models, [] if of_numbers else labels.to_list())
    single = [source for source in sources.values() if isinstance(source, str)]
    repeating = [name for name in single if _shares_labels(table, name, labels)]
    # Fractions that the models repeat, such as 1.1 and 1.10, are labels; so are codes such as 01.
    repeated = len(repeating) == len(single) and 2 * len(labels) <= min(len(table), _HEAD)
    coded = _has_codes(with_truth, truth) or any(_has_codes(table, name) for name in single)
    as_numbers = labels.str.contains(_WHOLE_NUMBER).all() or with_truth.labels(truth).dtype.is_numeric()
    as_numbers |= of_numbers is None and _holds_numbers(with_truth, truth) and not repeated
    if of_numbers or (as_numbers and not coded):
        return Layout(truth, sources, frozenset([truth, *single]))
    return Layout(
        truth, sources, frozenset(n for n in single if n not in repeating and _holds_numbers(table, n))
    )


def _cells(table: Table, name: str) -> pl.Series:
    return table.labels(name).head(_HEAD).cast(pl.String)


def _holds_numbers(table: Table, name: str) -> bool:
    """Whether most cells start as numbers do, so that reading them names any that is not one."""
    return _mostly(_cells(table, name).head(1000).str.contains(r"^[^\w<>]*\d[\d\W]*([eE][-+]?\d+)?$"))


def _mostly(holds: pl.Series) -> bool:
    return 2 * int(holds.sum()) > len(holds)


def _has_codes(table: Table, name: str) -> bool:
    return bool(_cells(table, name).str.contains(r"^0\d+$").any())


def _shares_labels(table: Table, name: str, labels: pl.Series) -> bool:
    return _mostly(_cells(table, name).is_in(labels.implode()))


def _sources(
    table: Table, truth: str, models: Sequence[str], classes: list[str]
) -> dict[str, str | Mapping[str, str]]:
    if not models:
        raise InputError(
            f"Name the columns of predictions with --models. The file has {listed(table.names, 20)}."
        )
    if len(models) == len(classes) > 1 and _cover(models, classes) and _sum_to_one(table, models):
        return {"model": {name: table.find(name) for name in models}}
    sources: dict[str, str | Mapping[str, str]] = {}
    for model in models:
        name, source = _source(table, model, classes)
        if name in sources:
            raise InputError(f"The model {quoted(name)} is named twice.")
        if source == truth:
            raise InputError(f"Column {quoted(truth)} is the truth, so it cannot be a model too.")
        sources[name] = source
    return sources


def _sum_to_one(table: Table, columns: Sequence[str]) -> bool:
    if not all(_holds_numbers(table, name) for name in columns):
        return False
    return why_not_probabilities(np.column_stack([table.numbers(name).head(100) for name in columns])) is None


def _cover(columns: Sequence[str], classes: Sequence[str]) -> bool:
    """Whether the columns are one model's, one for each class: their names differ only in the class."""
    places = [class_of_column(name, classes) for name in columns]
    if None in places or len(set(places)) < len(classes):
        return False
    starts = {
        name.rstrip(")")[: -len(classes[place or 0])] for name, place in zip(columns, places, strict=True)
    }
    return len(starts) == 1 and bool(
        re.fullmatch(r"(\.?(p|prob|proba|probability|pred|score)[_.: (])?", starts.pop(), re.I)
    )


def _source(table: Table, model: str, classes: Sequence[str]) -> tuple[str, str | Mapping[str, str]]:
    """A column; NAME=COLUMN+COLUMN+…; or the start that a model's columns for the classes share."""
    try:
        return table.find(model), table.find(model)
    except InputError:
        name, equals, listing = model.partition("=")
        if equals:
            columns = [table.find(column.strip()) for column in listing.split("+")]
            return name, columns[0] if len(columns) == 1 else {column: column for column in columns}
        start = re.compile(re.escape(model) + r"[_.:\- ]+(?=.)", re.IGNORECASE)
        by_class = {column[found.end() :]: column for column in table.names if (found := start.match(column))}
        by_class = {
            end: column for end, column in by_class.items() if class_of_column(end, classes) is not None
        }
        if len(by_class) < 2:
            raise
        return model, by_class


def rows_matching(ids: pl.Series, wanted: pl.Series, title: str, wanted_title: str) -> pl.Series:
    """For each wanted id, its row among `ids`. Ids that repeat, or that only one side has, are refused."""
    ids, wanted = ids.cast(pl.String), wanted.cast(pl.String)
    if not (first := ids.is_first_distinct()).all():
        row = int((~first).arg_true()[0])
        raise InputError(f"The id {quoted(ids[row])} of column {quoted(ids.name)} occurs twice in {title}.")
    for these, those, has, lacks in ((wanted, ids, wanted_title, title), (ids, wanted, title, wanted_title)):
        if len(absent := these.filter(~these.is_in(those.implode()))):
            raise InputError(
                f"The id {quoted(absent[0])} of column {quoted(ids.name)} is in {has} but not in {lacks} "
                f"({len(absent):,} in all). Paired comparisons need the same ids everywhere."
            )
    return wanted.replace_strict(ids, pl.int_range(len(ids), eager=True), return_dtype=pl.Int64)


def model_name(path: str, others: Sequence[str]) -> str:
    """A file's name without its ending, or its whole path where names repeat."""
    stems = [Path(other).stem for other in others]
    return Path(path).stem if len(set(stems)) == len(stems) else str(Path(path).with_suffix(""))
