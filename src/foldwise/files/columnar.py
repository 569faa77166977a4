"""Parquet and JSON, whose columns come with names and types."""

import io
import json
from collections.abc import Callable, Sequence
from pathlib import Path

import polars as pl

from foldwise.core.errors import InputError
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


def open_json(text: bytes, title: str) -> Source:
    """JSON Lines, or one array of objects."""
    is_array = text.lstrip().startswith(b"[")
    try:
        with read_as("JSON", title):
            read: Callable[..., pl.DataFrame] = pl.read_json if is_array else pl.read_ndjson
            frame = read(io.BytesIO(text), infer_schema_length=None)
    except InputError:
        for line, record in [(1, text)] if is_array else _lines(text):
            _check_json(record, line, title, list if is_array else dict)
        raise

    def place(row: int) -> str:
        return f"row {row + 1:,} " + (
            f"of {title}" if is_array else f"(line {_lines(text)[row][0]:,} of {title})"
        )

    return Source(title, frame.columns, lambda _names: Cells(frame.to_dict(), place))


def _lines(text: bytes) -> list[tuple[int, bytes]]:
    return [(number, line) for number, line in enumerate(text.split(b"\n"), 1) if line.strip()]


def _check_json(text: bytes, line: int, title: str, kind: type) -> None:
    def refuse(constant: str) -> None:
        raise ValueError(f"write null for {constant}")

    try:
        if not isinstance(json.loads(text, parse_constant=refuse), kind):
            raise ValueError("each line must be one {object}")
    except (ValueError, RecursionError) as error:
        line += getattr(error, "lineno", 1) - 1
        raise InputError(
            f"Line {line:,} of {title} is not valid JSON: {getattr(error, 'msg', error)}."
        ) from None
