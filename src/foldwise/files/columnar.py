"""Parquet and JSON, whose columns come with names and types."""

import io
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from foldwise.core.errors import InputError
from foldwise.core.inputs import check_aligned, library_of, named_columns
from foldwise.core.series import as_series
from foldwise.files.source import Cells, Source, read_as


def scan_parquet(file: Path | bytes) -> pl.LazyFrame:
    if isinstance(file, bytes):
        return pl.scan_parquet(io.BytesIO(file))
    return pl.scan_parquet(file.absolute(), glob=False, hive_partitioning=False)


def open_parquet(file: Path | bytes, title: str, start: int = 0, rows: int | None = None) -> Source:
    with read_as("Parquet", title):
        scan = scan_parquet(file).slice(start, rows)
        names = scan.collect_schema().names()

    def load(names: Sequence[str]) -> Cells:
        with read_as("Parquet", title):
            frame = scan.select(pl.nth(places[name]) for name in names).collect()
        return Cells(frame.to_dict(), lambda row: f"row {start + row + 1:,} of {title}")

    places = {name: place for place, name in enumerate(names)}
    return Source(title, names, load)


def open_frame(frame: Any) -> Source:
    """A dict of columns, or a data frame. The named levels of a pandas index are columns too."""
    columns = named_columns(frame, "the data")
    check_aligned({f"column {name!r}": column for name, column in columns.items()})
    if library_of(frame) == "pandas":
        levels = [name for name in frame.index.names if name is not None and str(name) not in columns]
        columns |= {str(name): frame.index.get_level_values(name) for name in levels}

    def load(names: Sequence[str]) -> Cells:
        series = {name: as_series(name, columns[name]) for name in names}
        return Cells(series, lambda row: f"row {row + 1:,}")

    return Source("the data", list(columns), load)


def open_json(text: bytes, title: str) -> Source:
    """JSON Lines, or one array of objects."""
    is_array = text.lstrip().startswith(b"[")
    try:
        with read_as("JSON", title):
            read: Callable[..., pl.DataFrame] = pl.read_json if is_array else pl.read_ndjson
            columns = read(io.BytesIO(text), infer_schema_length=None).to_dict()
    except InputError:
        # Polars takes neither Python's NaN nor a key whose type varies, and names no line.
        with read_as("JSON", title):
            records = (
                _loaded(text, 1, title) if is_array else [_loaded(*line, title) for line in _lines(text)]
            )
            columns = _as_text(records)

    def place(row: int) -> str:
        line = "" if is_array else f"line {_lines(text)[row][1]:,} of {title}"
        return f"row {row + 1:,} ({line})" if line else f"row {row + 1:,} of {title}"

    return Source(title, list(columns), lambda _names: Cells(columns, place))


def _lines(text: bytes) -> list[tuple[bytes, int]]:
    return [(line, number) for number, line in enumerate(text.split(b"\n"), 1) if line.strip()]


def _loaded(text: bytes, line: int, title: str) -> Any:
    try:
        value = json.loads(text)
        if not all(
            isinstance(record, dict)
            for record in (value if line == 1 and isinstance(value, list) else [value])
        ):
            raise ValueError("each row must be one {object}")
    except (ValueError, RecursionError) as error:
        line += getattr(error, "lineno", 1) - 1
        raise InputError(
            f"Line {line:,} of {title} is not valid JSON: {getattr(error, 'msg', error)}."
        ) from None
    return value


def _as_text(records: Sequence[dict[str, Any]]) -> dict[str, pl.Series]:
    def text(value: object) -> str | None:
        if value is None or value != value:
            return None
        return value if isinstance(value, str) else json.dumps(value)

    names = dict.fromkeys(name for record in records for name in record)
    return {
        name: pl.Series([text(record.get(name)) for record in records], dtype=pl.String) for name in names
    }
