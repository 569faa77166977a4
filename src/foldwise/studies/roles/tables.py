"""Opening a user's table, choosing its rows, and reading a column for its role."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, Self

import polars as pl

from foldwise.core.errors import InputError, check_choice, counted, quoted
from foldwise.files.source import Request
from foldwise.files.table import MissingValue, Table, open_table

Where = Mapping[str, Any] | Sequence[str] | str


def is_path(data: object) -> bool:
    return isinstance(data, str | PathLike)


def column_name(given: Any, keyword: str) -> str:
    if not isinstance(given, str):
        raise InputError(
            f"With data=, a column is given by name; for {keyword} there is a {type(given).__name__}."
        )
    return given


def column_names(given: Any, keyword: str) -> list[str]:
    """No name, one, or several."""
    if given is None:
        return []
    several = isinstance(given, Iterable) and not isinstance(given, str) and not hasattr(given, "columns")
    return [column_name(name, keyword) for name in (given if several else [given])]


def conditions_of(where: Where | None) -> Mapping[str, Any]:
    """A mapping as it is; or from "COL=VALUE", where a column named twice may have either value."""
    if isinstance(where, Mapping):
        return where
    values: dict[str, list[str]] = {}
    for condition in [where] if isinstance(where, str) else where or ():
        name, equals, value = str(condition).partition("=")
        if not equals or name.endswith(("<", ">", "!")):
            raise InputError(f"A condition is COL=VALUE, such as split=test; got {quoted(condition)}.")
        values.setdefault(name.strip(), []).append(value.removeprefix("="))
    return values


@dataclass(frozen=True)
class TableOptions:
    """The options that every verb takes along with `data=`."""

    where: Mapping[str, Any] = field(default_factory=dict)
    drops_missing: bool = False
    encoding: str = "utf-8"

    @classmethod
    def of(cls, where: Where | None = None, missing: str = "refuse", encoding: str = "utf-8") -> Self:
        check_choice("way to treat missing values called", missing, ("refuse", "drop"))
        return cls(conditions_of(where), missing == "drop", encoding)

    def open(self, data: Any, columns: Iterable[str] = ()) -> Table:
        """The rows that meet the conditions. `columns` must exist, and are read at once."""
        columns = list(columns)
        wanted = [*columns, *self.where] if columns else []
        return open_table(data, Request(wanted, self.encoding)).where(self.where)

    def complete(self, table: Table, columns: Sequence[str]) -> Table:
        """Without the rows that lack a value, if that was asked for. Otherwise reading them refuses."""
        return table.complete(columns) if self.drops_missing and columns else table

    def notes(self, kept: int, rows: int) -> list[str]:
        """What was read, given the number of rows that met the conditions, and of those that were complete."""
        if not kept:
            raise InputError("No row is left, since each lacks a value.")
        notes = []
        if self.where:
            conditions = [
                f"{name} is {' or '.join(map(str, value)) if isinstance(value, list) else value}"
                for name, value in self.where.items()
            ]
            notes.append(f"Only rows where {' and '.join(conditions)} are used.")
        if kept < rows:
            notes.append(f"Left out: {rows - kept:,} of {counted(rows, 'row')}, for a missing value.")
        return notes


@contextmanager
def offering_to_drop() -> Iterator[None]:
    """For verbs that take `missing=`."""
    try:
        yield
    except MissingValue as error:
        raise InputError(f'{error} Or leave such rows out with --missing drop (missing="drop").') from None


def read_role(table: Table, role: str, name: str) -> pl.Series:
    """A column that describes the rows. `role` is the verb's keyword for it."""
    if role == "weights":
        return table.numbers(name)
    if role == "time":
        return table.feature(name)
    labels = table.labels(name)
    is_by = role.partition(" ")[0] == "by"
    if is_by and labels.dtype == pl.String and table.typed(name).dtype.is_float():
        return table.numbers(name)  # They may be cut into ranges.
    if (is_by or role == "folds") and labels.dtype == pl.String:
        whole = labels.cast(pl.Int64, strict=False)
        if whole.cast(pl.String).equals(labels):
            return whole  # So that fold 2 comes before fold 10.
    return labels


def has_column(table: Table, name: str) -> bool:
    try:
        table.find(name)
    except InputError:
        return False
    return True
