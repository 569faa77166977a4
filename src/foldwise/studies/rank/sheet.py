"""A results table as named columns, whether it came from a file or from Python."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np

from foldwise.core.arrays import Column, Floats
from foldwise.core.errors import InputError, quoted, unknown
from foldwise.core.inputs import check_aligned, is_missing, named_columns
from foldwise.stats.differences import as_scores
from foldwise.stats.midranks import matrix_columns

PREVIEW_ROWS = 1_000


@dataclass(frozen=True)
class Sheet:
    """Each function takes a column's name. `preview` gives its first cells that are not empty.

    `index` is the column that pandas used to name the rows, if any.
    """

    names: Sequence[str]
    find: Callable[[str], str]
    labels: Callable[[str], Column]
    numbers: Callable[[str], Column]
    preview: Callable[[str], Sequence[object]]
    place: Callable[[int], str] = lambda row: f"row {row + 1:,}"
    index: str | None = None

    def scores(self, name: str) -> Floats:
        return as_scores(self.numbers(name), f"column {quoted(name)}", missing_ok=True)


def as_sheet(table: Any) -> Sheet:
    if isinstance(table, Sheet):
        return table
    columns, index = _columns_of(table)
    check_aligned({f"column {quoted(name)}": column for name, column in columns.items()})

    def find(name: str) -> str:
        if str(name) not in columns:
            raise unknown("column", name, columns)
        return str(name)

    def preview(name: str) -> list[object]:
        cells = np.asarray(columns[name], dtype=None if hasattr(columns[name], "dtype") else object)
        return [cell for cell in cells[:PREVIEW_ROWS].tolist() if not is_missing(cell)]

    return Sheet(list(columns), find, columns.__getitem__, columns.__getitem__, preview, index=index)


def _columns_of(table: Any) -> tuple[dict[str, Column], str | None]:
    if isinstance(table, str | PathLike):
        raise InputError(
            "Expected a table of scores, not a path. Read the file first, or run `foldwise rank FILE`."
        )
    if isinstance(table, list | tuple) and table and all(isinstance(row, Mapping) for row in table):
        names = dict.fromkeys(name for row in table for name in row)
        table = {name: [row.get(name) for row in table] for name in names}
    elif isinstance(table, np.ndarray | list | tuple):
        return matrix_columns(table), None
    columns = named_columns(table, "the table")
    indexes = [column.index for column in columns.values() if hasattr(column, "iloc")]
    if indexes and len(indexes) == len(columns) and all(index.equals(indexes[0]) for index in indexes):
        return _with_index(columns, indexes[0])
    if columns and all(hasattr(column, "items") for column in columns.values()):
        # Each model maps data sets to scores, so they are paired by name.
        cells = [(str(key), name, score) for name, column in columns.items() for key, score in column.items()]
        return {
            role: [cell[place] for cell in cells] for place, role in enumerate(("dataset", "model", "score"))
        }, None
    return columns, None


def _with_index(columns: dict[str, Column], index: Any) -> tuple[dict[str, Column], str | None]:
    plain = {name: column.to_numpy() for name, column in columns.items()}
    if index.nlevels == 1 and index.name is None and index.dtype.kind in "iu":
        return plain, None
    names = [str(name or f"index {level + 1}") for level, name in enumerate(index.names)]
    levels = {name: index.get_level_values(level).to_numpy() for level, name in enumerate(names)}
    return levels | plain, names[0]
