"""Pairing the rows of several tables by their ids."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import polars as pl

from foldwise.core.errors import InputError, quoted
from foldwise.core.labels import spelling
from foldwise.files.spellings import canonical
from foldwise.files.table import MissingValue, Table
from foldwise.studies.roles.names import ColumnNames
from foldwise.studies.roles.outputs import ModelColumns
from foldwise.studies.roles.tables import TableOptions, has_column

_BETWEEN_IDS = "\x1f"


@dataclass(frozen=True)
class Paired:
    """`models` has each model's table and its columns there; `holders` the table of each shared column.

    `rows` counts the items before those with a missing value were left out. `place` says where a row stands.
    """

    models: Mapping[str, tuple[Table, ModelColumns]]
    holders: Mapping[str, Table]
    rows: int
    place: Callable[[int], str]
    notes: Sequence[str] = ()

    def __len__(self) -> int:
        table, _ = next(iter(self.models.values()))
        return len(table)

    def take(self, kept: pl.Series) -> "Paired":
        rows = kept.arg_true()
        return replace(
            self,
            models={name: (table.take(rows), columns) for name, (table, columns) in self.models.items()},
            holders={name: table.take(rows) for name, table in self.holders.items()},
            place=lambda row: self.place(rows[int(row)]),
        )


def held(table: Table, columns: Sequence[str]) -> list[str]:
    return [name for name in columns if has_column(table, name)]


def joined(
    tables: Mapping[str, Table],
    models: Mapping[str, tuple[str, ModelColumns]],
    names: ColumnNames,
    options: TableOptions,
) -> Paired:
    """`tables` are by their titles in messages, and `models` has each model's title and columns."""
    outputs = {title: list(columns.values()) for title, columns in models.values()}
    every_key, ranked = [], _named_apart(tables, names)
    complete, keys = {}, {}
    for title, table in tables.items():
        table = options.complete(table, names.keys)
        every_key.append(unique_ids(table, names.keys, title, ranked))
        complete[title] = options.complete(table, [*held(table, names.shared), *outputs.get(title, ())])
        keys[title] = (
            every_key[-1]
            if complete[title] is table
            else unique_ids(complete[title], names.keys, title, ranked)
        )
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
    holders = {name: _holder(complete, name, wanted) for name in names.shared if name not in ranked}
    holders |= dict.fromkeys(ranked, complete[first])
    paired = {name: (complete[title], columns) for name, (title, columns) in models.items()}
    rows = pl.concat(every_key).n_unique() if options.drops_missing else len(wanted)
    return Paired(paired, holders, rows, lambda row: f"the row with the id {_shown(wanted.slice(row, 1))}")


def _named_apart(tables: Mapping[str, Table], names: ColumnNames) -> list[str]:
    """The columns of runs or tries that have other names for each model, and so are paired in their order."""

    def apart(column: str) -> bool:
        own = [table.text(column).drop_nulls().unique() for table in tables.values()]
        return len(own) > 1 and pl.concat(own).is_unique().all()

    return [name for role, name in names.of_rows.items() if role in ("runs", "samples") and apart(name)]


def ids_of(table: Table, columns: Sequence[str], ranked: Sequence[str] = ()) -> pl.Series:
    """Each row's values in these columns, as one text. Those that are `ranked` give their rank."""
    parts = [table.labels(name).rank("dense") if name in ranked else table.labels(name) for name in columns]
    name = " + ".join(part.name for part in parts)
    return pl.select(pl.concat_str(*map(_as_id, parts), separator=_BETWEEN_IDS)).to_series().alias(name)


def _as_id(labels: pl.Series) -> pl.Series:
    """pandas writes whole numbers as 7.0 once their column has had a gap."""
    text = labels.cast(pl.String)
    is_float = labels.dtype.is_float() or text.str.ends_with(".0").all()
    return text.str.strip_suffix(".0") if is_float else text


def unique_ids(table: Table, ids: Sequence[str], title: str, ranked: Sequence[str] = ()) -> pl.Series:
    """Each row's id as text, which must not repeat."""
    keys = ids_of(table, ids, ranked)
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
        unlike = both.filter(pl.col("ours") != pl.col("theirs"))
        unlike = unlike.filter(canonical(unlike["ours"]) != canonical(unlike["theirs"]))
        for one, other, key in unlike.iter_rows():
            if not _alike(one, other):
                raise InputError(
                    f"Column {quoted(ours.name)} differs for the id {_shown(pl.Series([key]))}: "
                    f"{quoted(one)} in {first} and {quoted(other)} in {title}."
                )
    return tables[first]


def _alike(one: str, other: str) -> bool:
    """Files of different formats spell 0.5 differently."""
    if not (one + other).isdigit():  # Codes such as 01, and long whole numbers, have to be exact.
        with suppress(ValueError):
            return float(one) == float(other)
    return spelling(one) == spelling(other)
