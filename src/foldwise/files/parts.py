"""A large file, or a folder of files, as parts that can be read in any order and in any process."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO, Protocol

import numpy as np
import polars as pl

from foldwise.core.errors import InputError
from foldwise.files import delimited
from foldwise.files.columnar import open_parquet, scan_parquet
from foldwise.files.formats import files_in, format_of_file, open_source
from foldwise.files.header import find_columns
from foldwise.files.source import Location, as_utf8, codec_name, opened, read_as, title_of
from foldwise.files.table import Table

PART_ROWS = 1_500_000
PART_BYTES = 1 << 26
# In these, a byte that looks like a line end or a quote may be part of another character.
_WIDE_ENCODINGS = ("utf-16", "utf-32", "utf-7", "iso2022", "hz", "cp037", "cp500")


class Part(Protocol):
    """Small and picklable. The table of a part may have no rows."""

    def read(self) -> Table: ...


@dataclass(frozen=True)
class WholeFile:
    location: Location
    columns: Sequence[str]
    encoding: str

    def read(self) -> Table:
        return Table(open_source(self.location, self.columns, self.encoding), self.columns)


@dataclass(frozen=True)
class ParquetRows:
    path: Path
    title: str
    columns: Sequence[str]
    start: int
    rows: int

    def read(self) -> Table:
        return Table(open_parquet(self.path, self.title, self.start, self.rows), self.columns)


@dataclass(frozen=True)
class TextBytes:
    path: Path
    layout: delimited.Layout
    columns: Sequence[str]
    encoding: str
    start: int
    size: int
    first_line: int

    def read(self) -> Table:
        with opened(self.path) as file:
            file.seek(self.start)
            body = as_utf8(file.read(self.size), self.encoding, self.layout.title, self.first_line)
        return Table(delimited.source_of(body, self.layout, self.first_line), self.columns)


def list_parts(
    source: Location, columns: Iterable[str | None] = (), *, encoding: str = "utf-8", rows: int = PART_ROWS
) -> list[Part]:
    """Parts of about `rows` rows, in the order of the file. A mistyped column is refused here.

    Standard input, JSON, workbooks and UTF-16 text cannot be cut, so each is one part.
    """
    wanted = tuple(name for name in columns if name is not None)
    parts: list[Part] = []
    for file in files_in(source):
        kind = format_of_file(file)
        if kind == "parquet":
            parts += _parquet_parts(file, wanted, rows)
        elif kind == "text" and not codec_name(encoding).startswith(_WIDE_ENCODINGS):
            parts += _text_parts(file, wanted, encoding, rows)
        else:
            parts.append(WholeFile(Path(file).absolute() if kind else file, wanted, encoding))
    if not parts:
        raise InputError(f"There are no rows below the header of {title_of(source)}.")
    return parts


def _parquet_parts(file: Location, columns: Sequence[str], rows: int) -> Iterator[ParquetRows]:
    path, title = Path(file).absolute(), title_of(file)
    find_columns(columns, open_parquet(path, title).names, title)
    with read_as("Parquet", title):
        total = scan_parquet(path).select(pl.len()).collect().item()
    return (ParquetRows(path, title, columns, start, rows) for start in range(0, total, rows))


def _text_parts(path: Location, columns: Sequence[str], encoding: str, rows: int) -> Iterator[TextBytes]:
    title = title_of(path)
    with opened(path) as file:
        head = _whole_lines(file, 0, delimited.HEAD_BYTES)
        layout = delimited.layout_of(as_utf8(head, encoding, title), columns, title)
        find_columns(columns, list(layout.places), title)
        usual = min(PART_BYTES, rows * len(head) // max(_count_lines(head), 1))
        start = len(_first_lines(head, layout.header_lines))
        part = TextBytes(Path(path).absolute(), layout, columns, encoding, start, 0, layout.header_lines + 1)
        while block := _whole_rows(file, part, usual):
            yield replace(part, size=len(block))
            part = replace(
                part, start=part.start + len(block), first_line=part.first_line + _count_lines(block)
            )


def _whole_rows(file: BinaryIO, part: TextBytes, size: int) -> bytes:
    """The next block, cut where no quoted cell is open."""
    while True:
        block = _whole_lines(file, part.start, size)
        if b'"' not in block or not file.read(1):
            return block
        text = as_utf8(block, part.encoding, part.layout.title, part.first_line)
        if delimited.quotes_are_plain(text, part.layout.separator):
            return block
        if lines := delimited.lines_of_whole_rows(text, part.layout.separator):
            return _first_lines(block, lines)
        if size >= PART_BYTES:  # No row is this long, so the first is faulty, and reading it says how.
            replace(part, size=len(block)).read()
        size *= 2


def _whole_lines(file: BinaryIO, start: int, size: int) -> bytes:
    """About `size` bytes that end with a line or with the file, which is left at their end."""
    while True:
        file.seek(start)
        block = file.read(size)
        if len(block) < size:
            return block
        # A carriage return at the very end may be half of a pair.
        if end := block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1:
            file.seek(start + end)
            return block[:end]
        if size >= PART_BYTES:
            raise InputError(
                f"A line of {title_of(file.name)} is over {PART_BYTES:,} bytes long, which is the limit."
            )
        size *= 2


def _first_lines(block: bytes, lines: int) -> bytes:
    return b"".join(block.splitlines(keepends=True)[:lines])


def _count_lines(block: bytes) -> int:
    data = np.frombuffer(block, np.uint8)
    ends = data == ord("\n")
    if b"\r" in block:
        ends |= (data == ord("\r")) & ~np.append(ends[1:], False)
    return int(np.count_nonzero(ends))
