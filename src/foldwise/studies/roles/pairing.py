"""The three shapes of predictions: a column for each model, a file for each, or a row for each model and item.

Each becomes a table for every model, all with the same items in the same order.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from foldwise.core import limits
from foldwise.core.errors import InputError, check_choice, listed, quoted
from foldwise.core.labels import spelling
from foldwise.files.table import MissingValue, Table
from foldwise.studies.roles.names import ColumnNames
from foldwise.studies.roles.outputs import (
    Classes,
    ModelColumns,
    classes_in,
    columns_by_model,
    columns_of_value,
)
from foldwise.studies.roles.tables import TableOptions, has_column, is_path

_BETWEEN_IDS = "\x1f"


@dataclass(frozen=True)
class Paired:
    """`models` has each model's table and its columns there; `holders` the table of each shared column.

    `rows` counts the items before those with a missing value were left out.
    """

    models: Mapping[str, tuple[Table, ModelColumns]]
    holders: Mapping[str, Table]
    rows: int
    notes: Sequence[str] = ()

    def __len__(self) -> int:
        table, _ = next(iter(self.models.values()))
        return len(table)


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
        _keys(complete, names.keys, table.title)
    return paired


def side_by_side(
    table: Table, models: Mapping[str, ModelColumns], names: ColumnNames, options: TableOptions
) -> Paired:
    """One table, or one part of it, with columns for each model."""
    outputs = [column for columns in models.values() for column in columns.values()]
    complete = options.complete(table, [*names.shared, *names.keys, *outputs])
    tables = {name: (complete, columns) for name, columns in models.items()}
    return Paired(tables, dict.fromkeys(names.shared, complete), len(table), table.notes)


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
    tables = {f"the rows of model {quoted(name)}": of_models.take(rows_of[name]) for name in chosen}
    models = {name: (title, columns) for name, title in zip(chosen, tables, strict=True)}
    return replace(_joined(tables, models, names, options), notes=table.notes)


def _one_per_file(sources: Mapping[str, Any], names: ColumnNames, options: TableOptions) -> Paired:
    if not names.keys:
        raise InputError("Several files are joined by id: name that column with --id.")
    if names.model_column is not None:
        raise InputError("--model-column is for one long file. Of several files, each is one model.")
    likely = [] if names.value is None else [*names.shared, names.value]
    tables, titles = {}, {}
    for name, source in sources.items():
        table = _opened(source, names.keys, likely, options)
        titles[name] = table.title if is_path(source) else f"the table {quoted(name)}"
        tables[titles[name]] = table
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
    return replace(_joined(tables, chosen, names, options), notes=notes)


def _why_no_model(table: Table, title: str, of_models: Sequence[Table], names: ColumnNames) -> str:
    """A file may lack predictions if it has only shared columns, such as the truth, or one that no model has."""
    held = _held(table, names.shared)
    if not (held and not _unnamed(table, names)) and not _only_in(table, of_models, held):
        raise InputError(
            f"There is no column {'of predictions' if names.value is None else quoted(names.value)} in {title}, "
            f"which has {listed(table.names, 20)}."
        )
    return f"No model is read from {title}, which gives {listed(held)}."


def _only_in(table: Table, others: Sequence[Table], columns: Sequence[str]) -> list[str]:
    return [name for name in _held(table, columns) if not any(has_column(other, name) for other in others)]


def _chosen(names: ColumnNames, found: Mapping[str, Any]) -> list[str]:
    if not found:
        raise InputError("There is no model to score.")
    for name in names.models:
        check_choice("model", name, found)
    return list(dict.fromkeys(names.models or found))


def _held(table: Table, columns: Sequence[str]) -> list[str]:
    return [name for name in columns if has_column(table, name)]


def _unnamed(table: Table, names: ColumnNames) -> list[str]:
    named = {table.find(name) for name in _held(table, [*names.shared, *names.keys])}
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


def _joined(
    tables: Mapping[str, Table],
    models: Mapping[str, tuple[str, ModelColumns]],
    names: ColumnNames,
    options: TableOptions,
) -> Paired:
    """`tables` are by their titles in messages, and `models` has each model's title and columns."""
    outputs = {title: list(columns.values()) for title, columns in models.values()}
    every_key = []
    complete, keys = {}, {}
    for title, table in tables.items():
        table = options.complete(table, names.keys)
        every_key.append(_keys(table, names.keys, title))
        complete[title] = options.complete(table, [*_held(table, names.shared), *outputs.get(title, ())])
        keys[title] = every_key[-1] if complete[title] is table else _keys(complete[title], names.keys, title)
    # The order of the items, which seeded draws follow, is that of the truth.
    first = next(
        (title for title in tables if names.truth and has_column(tables[title], names.truth)),
        next(iter(tables)),
    )
    wanted = keys[first]
    for title, own in keys.items():
        if options.drops_missing:
            wanted = wanted.filter(wanted.is_in(own.implode()))
        else:
            _check_all_present(wanted, own, first, title)
            _check_all_present(own, wanted, title, first)
    for title, own in keys.items():
        if not own.equals(wanted):
            places = pl.int_range(len(own), eager=True)
            complete[title] = complete[title].take(wanted.replace_strict(own, places, return_dtype=pl.Int64))
    holders = {name: _holder(complete, name, wanted) for name in names.shared}
    paired = {name: (complete[title], columns) for name, (title, columns) in models.items()}
    return Paired(paired, holders, pl.concat(every_key).n_unique() if options.drops_missing else len(wanted))


def ids_of(table: Table, columns: Sequence[str]) -> pl.Series:
    """Each row's values in these columns, as one text."""
    parts = [table.labels(name) for name in columns]
    texts = [
        p.cast(pl.String).str.strip_suffix(".0") if p.dtype.is_float() else p.cast(pl.String) for p in parts
    ]
    name = " + ".join(part.name for part in parts)
    return pl.select(pl.concat_str(*texts, separator=_BETWEEN_IDS)).to_series().alias(name)


def _keys(table: Table, ids: Sequence[str], title: str) -> pl.Series:
    """Each row's id as text, which must not repeat."""
    keys = ids_of(table, ids)
    if not (is_first := keys.is_first_distinct()).all():
        raise InputError(
            f"The id {_shown(keys.filter(~is_first))} of column {quoted(keys.name)} occurs twice in {title}. "
            "Add the column that tells them apart with --run, --sample or another --id, or choose rows with --where."
        )
    return keys


def _shown(keys: pl.Series) -> str:
    return quoted(keys[0].replace(_BETWEEN_IDS, ", "))


def _check_all_present(these: pl.Series, those: pl.Series, has: str, lacks: str) -> None:
    if not these.equals(those) and len(absent := these.filter(~these.is_in(those.implode()))):
        raise MissingValue(
            f"The id {_shown(absent)} of column {quoted(these.name)} is in {has} but not in {lacks} "
            f"({len(absent):,} in all). Paired comparisons need the same ids everywhere."
        )


def _holder(tables: Mapping[str, Table], column: str, keys: pl.Series) -> Table:
    """The first table that has a shared column. Any others that have it must agree."""
    titles = [title for title, table in tables.items() if has_column(table, column)]
    first, *others = titles or tables
    if not others or not titles:
        return tables[first]
    ours = tables[first].labels(column)
    for title in others:
        theirs = tables[title].labels(column)
        both = pl.DataFrame({"ours": ours.cast(pl.String), "theirs": theirs.cast(pl.String), "key": keys})
        unlike = both.filter(pl.col("ours") != pl.col("theirs")).unique(
            ["ours", "theirs"], keep="first", maintain_order=True
        )
        for one, other, key in unlike.iter_rows():
            if not _alike(one, other):
                raise InputError(
                    f"Column {quoted(ours.name)} differs for the id {_shown(pl.Series([key]))}: "
                    f"{quoted(one)} in {first} and {quoted(other)} in {title}."
                )
    return tables[first]


def _alike(one: str, other: str) -> bool:
    """Files of different formats spell 0.5, 1 and true differently."""
    with suppress(ValueError):
        return float(one) == float(other)
    return spelling(one) == spelling(other)
