"""The three shapes of predictions: a column for each model, a file for each, or a row for each model and item.

Each becomes a table for every model, all with the same items in the same order.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from foldwise.core import limits
from foldwise.core.errors import InputError, check_choice, listed, quoted
from foldwise.files.table import Table
from foldwise.studies.roles.joins import Paired, held, ids_of, joined, unique_ids
from foldwise.studies.roles.names import ColumnNames
from foldwise.studies.roles.outputs import (
    Classes,
    ModelColumns,
    classes_in,
    columns_by_model,
    columns_of_value,
)
from foldwise.studies.roles.tables import TableOptions, has_column, is_path


def pair(sources: Mapping[str, Any], names: ColumnNames, options: TableOptions) -> Paired:
    if len(sources) > 1 or (names.value and names.keys and not names.model_column):
        return _one_per_file(sources, names, options)
    (source,) = sources.values()
    if names.model_column is not None:
        return _long(source, names, options)
    table = _opened(source, [*names.shared, *names.keys], names.models, options)
    models = columns_by_model(table, names, partial(classes_in, [table], names.truth))
    paired = side_by_side(table, models, names, options)
    if names.keys:
        complete, _ = next(iter(paired.models.values()))
        unique_ids(complete, names.keys, table.title)
    return paired


def side_by_side(
    table: Table, models: Mapping[str, ModelColumns], names: ColumnNames, options: TableOptions
) -> Paired:
    """One table, or one part of it, with columns for each model."""
    outputs = [column for columns in models.values() for column in columns.values()]
    complete = options.complete(table, [*names.shared, *names.keys, *outputs])
    tables = {name: (complete, columns) for name, columns in models.items()}
    return Paired(tables, dict.fromkeys(names.shared, complete), len(table), complete.place, table.notes)


def _opened(source: Any, needed: Sequence[str], likely: Sequence[str], options: TableOptions) -> Table:
    """A model's name need not be a column's, but where it is, it helps to find the header and spares other columns."""
    can_reopen = not is_path(source) or (Path(source).exists() and not Path(source).is_fifo())
    if likely and can_reopen:
        with suppress(InputError):
            return options.open(source, [*needed, *likely])
    return options.open(source, needed)


def _long(source: Any, names: ColumnNames, options: TableOptions) -> Paired:
    if not names.keys or names.value is None or names.model_column is None:
        raise InputError("A file with a row per model and item needs --id, --model-column and --value.")
    table = _opened(source, [*names.shared, *names.keys, names.model_column], [names.value], options)
    of_models = options.complete(table, [names.model_column])
    labels = of_models.labels(names.model_column).cast(pl.String).alias("model")
    found = labels.to_frame().with_row_index().group_by("model", maintain_order=True).agg("index")
    rows_of = dict(zip(found["model"], found["index"], strict=True))
    chosen = _chosen(names, rows_of)
    limits.check_limit(len(chosen), limits.MODELS, "models", "Is --model-column a column of ids?")
    columns = columns_of_value(table, names.value, partial(classes_in, [table], names.truth))
    tables = {
        f"the rows of model {quoted(name, whole=True)}": of_models.take(rows_of[name]) for name in chosen
    }
    models = {name: (title, columns) for name, title in zip(chosen, tables, strict=True)}
    return replace(joined(tables, models, names, options), notes=table.notes)


def _one_per_file(sources: Mapping[str, Any], names: ColumnNames, options: TableOptions) -> Paired:
    if not names.keys:
        raise InputError("Several files are joined by id: name that column with --id.")
    if names.model_column is not None:
        raise InputError("--model-column is for one long file. Of several files, each is one model.")
    names = replace(names, checked=[*names.checked, *options.where])
    likely = [] if names.value is None else [*names.shared, names.value]
    tables, titles = {}, {}
    for name, source in sources.items():
        table = _opened(source, names.keys, likely, replace(options, where={}))
        titles[name] = table.title if is_path(source) else f"the table {quoted(name)}"
        tables[titles[name]] = table
    for column, value in options.where.items():
        tables = _meeting(tables, column, value, names.keys)
    classes = partial(classes_in, list(tables.values()), names.truth)
    models = {}
    for name, title in titles.items():
        if columns := _value_columns(tables[title], title, names, classes):
            models[name] = title, columns
    of_models = [tables[title] for title, _ in models.values()]
    notes = [
        _why_no_model(tables[titles[name]], titles[name], of_models, names)
        for name in titles
        if name not in models
    ]
    notes += [note for table in tables.values() for note in table.notes]
    chosen = {name: models[name] for name in _chosen(names, models)}
    for name in models.keys() - chosen.keys():
        others = [table for title, table in tables.items() if title != titles[name]]
        if not _only_in(tables[titles[name]], others, names.shared):
            del tables[titles[name]]
    return replace(joined(tables, chosen, names, options), notes=notes)


def _meeting(tables: Mapping[str, Table], column: str, value: Any, ids: Sequence[str]) -> dict[str, Table]:
    """The rows with this value. Files that lack the column follow the first that has it."""
    holders = [title for title, table in tables.items() if has_column(table, column)] or list(tables)
    met = {title: tables[title].where({column: value}) for title in holders}
    for title in tables.keys() - met.keys():
        kept = ids_of(met[holders[0]], ids).implode()
        met[title] = tables[title].take(ids_of(tables[title], ids).is_in(kept))
    return {title: met[title] for title in tables}


def _why_no_model(table: Table, title: str, of_models: Sequence[Table], names: ColumnNames) -> str:
    """A file may lack predictions if it has only shared columns, such as the truth, or one that no model has."""
    given = held(table, names.shared)
    if not (given and not _unnamed(table, names)) and not _only_in(table, of_models, given):
        raise InputError(
            f"There is no column {'of predictions' if names.value is None else quoted(names.value)} in {title}, "
            f"which has {listed(table.names, 20)}."
        )
    return f"No model is read from {title}, which gives {listed(given)}."


def _only_in(table: Table, others: Sequence[Table], columns: Sequence[str]) -> list[str]:
    return [name for name in held(table, columns) if not any(has_column(other, name) for other in others)]


def _chosen(names: ColumnNames, found: Mapping[str, Any]) -> list[str]:
    if not found:
        raise InputError("There is no model to score.")
    for name in names.models:
        check_choice("model", name, found)
    return list(dict.fromkeys(names.models or found))


def _unnamed(table: Table, names: ColumnNames) -> list[str]:
    named = {table.find(name) for name in held(table, [*names.shared, *names.keys])}
    return [name for name in table.names if name not in named and name not in table.index_columns]


def _value_columns(table: Table, title: str, names: ColumnNames, classes: Classes) -> ModelColumns:
    """The columns of a file's predictions, if it has any."""
    if names.value is not None:
        with suppress(InputError):
            return columns_of_value(table, names.value, classes)
        return {}
    left = _unnamed(table, names)
    if len(left) > 1:
        raise InputError(
            f"Which column of {title} holds the predictions? Name one of {listed(left)} with --value."
        )
    return {name: name for name in left}
