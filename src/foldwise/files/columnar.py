"""Parquet, Arrow and data frames, whose columns come with names and types."""

import io
import json
from collections.abc import Iterable, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import polars as pl

from foldwise.core.errors import InputError
from foldwise.core.inputs import check_aligned, library_of, named_columns
from foldwise.core.series import as_series
from foldwise.files.source import Cells, Source, read_as

FieldPath = tuple[str, ...]

# pandas counts periods from 1970, as NumPy does.
_PERIOD_UNITS = {"Y-DEC": "Y", "A-DEC": "Y", "M": "M", "D": "D"}


def fields_of(schema: Mapping[str, Any], above: FieldPath = ()) -> dict[str, tuple[FieldPath, pl.DataType]]:
    """The path and the type of each column by its name, which for a nested field is a dotted path."""
    fields: dict[str, tuple[FieldPath, pl.DataType]] = {}
    for key, dtype in schema.items():
        path = (*above, key)
        if isinstance(dtype, pl.Struct) and dtype.fields:
            for name, field in fields_of(dtype.to_schema(), path).items():
                fields.setdefault(name, field)
        else:
            fields[".".join(path)] = path, dtype
    return fields


def field_at(column: pl.Series, path: Iterable[str]) -> pl.Series:
    for key in path:
        column = column.struct.unnest().get_column(key)
    return _without_extension(column) if isinstance(column.dtype, pl.Extension) else column


def _without_extension(column: pl.Series) -> pl.Series:
    """pandas' periods and intervals, as the text that it would write to CSV."""
    dtype: Any = column.dtype
    stored = column.ext.storage()
    if dtype.ext_name() == "pandas.interval":
        return pl.Series([None if ends is None else "({left}, {right}]".format(**ends) for ends in stored])
    if dtype.ext_name() == "pandas.period" and (
        unit := _PERIOD_UNITS.get(json.loads(dtype.ext_metadata())["freq"])
    ):
        text = stored.fill_null(0).to_numpy().astype(f"datetime64[{unit}]").astype(str)
        return pl.Series(text).set(stored.is_null(), None)
    return stored


class Columnar(Source):
    """A Parquet or Arrow file, or `rows` rows of it from `start` on."""

    def __init__(
        self, file: Path | bytes, kind: str, title: str, start: int = 0, rows: int | None = None
    ) -> None:
        self.title = title
        self.kind = kind
        self.file = file
        self.start = start
        self.rows = rows
        self.ranges: dict[str, range] = {}
        stored = io.BytesIO(file) if isinstance(file, bytes) else file.absolute()
        with read_as(kind, title):
            if kind == "an Arrow stream":
                scan = pl.read_ipc_stream(stored).lazy()
            else:
                scan_file = pl.scan_parquet if kind == "Parquet" else pl.scan_ipc
                scan = scan_file(stored, glob=False, hive_partitioning=False)
            self.scan = scan.slice(start, rows)
            schema = scan.collect_schema()
            self.places = {name: place for place, name in enumerate(schema)}
            self.fields = fields_of(schema)
            if kind == "Parquet":
                self._read_pandas_index(pl.read_parquet_metadata(stored).get("pandas", "{}"))
        self.names = [*self.fields, *self.ranges]

    def _read_pandas_index(self, metadata: str) -> None:
        """An index that counts in even steps is stored as its ends alone."""
        levels = json.loads(metadata).get("index_columns", [])
        for level in levels:
            if isinstance(level, dict) and level["name"] is not None and level["name"] not in self.fields:
                values = range(level["start"], level["stop"], level["step"])[self.start :][: self.rows]
                if len(values) == self.count_rows():
                    self.ranges[str(level["name"])] = values
        self.index = [*(level for level in levels if isinstance(level, str)), *self.ranges]

    def count_rows(self) -> int:
        with read_as(self.kind, self.title):
            return self.scan.select(pl.len()).collect().item()

    def _collect(self, columns: Sequence[pl.Expr]) -> pl.DataFrame:
        try:
            return self.scan.select(columns).collect()
        except pl.exceptions.ComputeError as error:
            if self.kind != "Arrow" or "dictionary key" not in str(error):
                raise
        # Polars refuses the way in which pandas writes a missing category.
        if find_spec("pyarrow") is None:
            raise InputError(
                f"The categories in {self.title} need pyarrow. Install it, or save the table as Parquet."
            )
        return pl.read_ipc(self.file, use_pyarrow=True).slice(self.start, self.rows).select(columns)

    def load(self, names: Sequence[str]) -> Cells:
        paths = {name: self.fields[name][0] for name in names if name in self.fields}
        tops = dict.fromkeys(path[0] for path in paths.values())
        with read_as(self.kind, self.title):
            frame = self._collect([pl.nth(self.places[top]) for top in tops])
            columns = {name: field_at(frame.get_column(path[0]), path[1:]) for name, path in paths.items()}
        columns |= {name: pl.Series(self.ranges[name]) for name in names if name in self.ranges}
        return Cells(columns, lambda row: f"row {self.start + row + 1:,} of {self.title}")


class Frame(Source):
    """A data frame, a dict of columns or a list of rows as dicts. The named levels of a pandas index are columns too."""

    title = "the data"

    def __init__(self, frame: Any) -> None:
        if isinstance(frame, list) and frame and all(isinstance(row, Mapping) for row in frame):
            keys = dict.fromkeys(key for row in frame for key in row)
            frame = {key: [row.get(key) for row in frame] for key in keys}
        self.columns = named_columns(frame, self.title)
        check_aligned({f"column {name!r}": column for name, column in self.columns.items()})
        if library_of(frame) == "pandas":
            levels = [
                name for name in frame.index.names if name is not None and str(name) not in self.columns
            ]
            self.columns |= {str(name): frame.index.get_level_values(name) for name in levels}
            self.index = list(map(str, levels))
        for name, column in list(self.columns.items()):
            if _holds_objects(column):
                nested = as_series(name, column)
                fields = fields_of({name: nested.dtype})
                del self.columns[name]
                for dotted, (path, _) in fields.items():
                    self.columns.setdefault(dotted, field_at(nested, path[1:]))
        self.names = list(self.columns)

    def load(self, names: Sequence[str]) -> Cells:
        return Cells(
            {name: as_series(name, self.columns[name]) for name in names}, lambda row: f"row {row + 1:,}"
        )


def _holds_objects(column: Any) -> bool:
    if library_of(column) in ("polars", "pyarrow"):
        return pl.Series(column[:0]).dtype == pl.Struct
    return isinstance(next((cell for cell in column if cell is not None), None), Mapping)
