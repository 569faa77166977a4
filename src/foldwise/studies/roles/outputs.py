"""Which columns of a table are each model's."""

import re
from collections.abc import Callable, Mapping, Sequence

from foldwise.core.errors import InputError, listed, quoted
from foldwise.core.tables import class_of_column
from foldwise.files.table import Table
from foldwise.studies.roles.names import ColumnNames
from foldwise.studies.roles.tables import has_column

# A model's one column, or its columns of scores by what their names say of the class.
ModelColumns = Mapping[str, str]
# The true classes, which are read only if a model's columns have to be found by them.
Classes = Callable[[], Sequence[str]]


def classes_in(tables: Sequence[Table], truth: str | None) -> list[str]:
    for table in tables:
        if truth is not None and has_column(table, truth):
            return table.text(truth).drop_nulls().unique().to_list()
    return []


def columns_by_model(table: Table, names: ColumnNames, classes: Classes) -> dict[str, ModelColumns]:
    if not names.models:
        raise InputError(
            "Name the columns of predictions with --models, or give --id, --model-column and --value. "
            f"There are {listed(table.names, 20)} in {table.title}."
        )
    truth = None if names.truth is None else table.find(names.truth)
    models: dict[str, ModelColumns] = {}
    for model in names.models:
        name, columns = _model(table, model, classes)
        if name in models:
            raise InputError(f"The model {quoted(name)} is named twice.")
        if truth in columns.values():
            raise InputError(f"Column {quoted(truth)} is the truth, so it cannot be a model too.")
        models[name] = columns
    return models


def columns_of_value(table: Table, value: str, classes: Classes) -> ModelColumns:
    """One column, several with commas between them, or the start that those of the classes share."""
    if "," in value and not has_column(table, value):
        return _listed(table, value.split(","))
    return _model(table, value, classes)[1]


def _listed(table: Table, columns: Sequence[str]) -> ModelColumns:
    return {found: found for found in (table.find(column.strip()) for column in columns)}


def _model(table: Table, model: str, classes: Classes) -> tuple[str, ModelColumns]:
    """A column; NAME=COLUMN+COLUMN+…; or the start that a model's columns for the classes share."""
    if not has_column(table, model):
        name, equals, listing = model.partition("=")
        if equals:
            return name, _listed(table, [listing] if has_column(table, listing) else listing.split("+"))
        start = re.compile(re.escape(model) + r"[_.:\- ]+(?=.)", re.IGNORECASE)
        by_end = {column[found.end() :]: column for column in table.names if (found := start.match(column))}
        known = classes() if by_end else []
        by_class = {end: column for end, column in by_end.items() if class_of_column(end, known) is not None}
        if len(by_class) > 1:
            return model, by_class
    return table.find(model), _listed(table, [model])
