"""CSV and its kin. Polars parses long, regular text; the csv module reads the rest and finds the line at fault."""

import re
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from foldwise.core.arrays import Array
from foldwise.core.errors import InputError, counted
from foldwise.files.byte_scans import count_cells
from foldwise.files.dialect import Dialect, records
from foldwise.files.header import has_number
from foldwise.files.rows import Lines, TextRows
from foldwise.files.source import Cells, Request, Text

_BATCH = 100_000
# The csv module reads this much before Polars has started.
_SMALL_BYTES = 1 << 14
# Polars takes text that starts like this for compressed data.
_LIKE_ZLIB = (b"x^", b"x\x01", b"x\xda")


def _start_of_line(text: Text, skip: int) -> int:
    start = 0
    for _ in range(skip):
        start = text.find(b"\n", start) + 1 or len(text)
    return start


class Delimited(TextRows):
    """A whole file, or whole rows of it that start on `first_line`. `path` is a file that holds just `text`."""

    def __init__(
        self,
        text: Text,
        dialect: Dialect,
        request: Request,
        *,
        first_line: int | None = None,
        path: Path | None = None,
    ) -> None:
        super().__init__(dialect.title, dialect.header, request)
        self.text = text
        self.path = path
        self.dialect = dialect
        self.separator = dialect.separator
        self.decimal_mark = dialect.decimal_mark
        self.is_part = first_line is not None
        self.skip = 0 if self.is_part else dialect.header_lines
        self.first_line = first_line or self.skip + 1
        self.follows_rows = self.first_line > dialect.header_lines + 1
        self.start = _start_of_line(text, self.skip)
        last_row = text[-1000:].rstrip(b" \r\n" + self.separator.encode()).rpartition(b"\n")[2]
        last_row = last_row.lstrip(b" ")
        self.last_label = last_row.decode(errors="ignore").partition(self.separator)[0].strip(' "\r')

    def place(self, row: int, line: int) -> str:
        where = f"line {line:,} of {self.title}"
        return where if self.is_part else f"row {row + 1:,} ({where})"

    def load_requested(self, wanted: Sequence[str]) -> Cells:
        """Polars types the columns of plain fractions. It accepts only what the cell rules read the same way."""
        names = self.requested(wanted)
        places = [self.header.places[name] for name in names]
        types = {place: pl.Float64 if place in self.dialect.fractions else pl.String for place in places}
        # Polars would take the point in 1.500 for a decimal mark too.
        is_clear = self.decimal_mark != "," or self.text.find(b".", self.start) < 0
        needs_text = has_number(self.header.cells) or self.may_end_in_totals()
        if needs_text or not is_clear or pl.Float64 not in types.values():
            return self.load(names)
        frame, is_full = self._parse_with_polars(types)
        if frame is None or not is_full:
            return self.load(names)
        columns = dict(zip(names, frame.get_columns(), strict=True))
        numbers = {name: columns.pop(name) for name in names if columns[name].dtype == pl.Float64}
        # A second header would not have been parsed, and an empty row would be null throughout.
        if all(column.has_nulls() for column in numbers.values()):
            return self.load(names)
        return Cells(columns, lambda row: self.place(row, self.first_line + row), numbers)

    def parse(self, places: Sequence[int]) -> tuple[pl.DataFrame, Lines]:
        types = dict.fromkeys(places, pl.String)
        frame, is_full = self._parse_with_polars(types)
        if frame is not None and is_full:
            return frame, range(self.first_line, self.first_line + len(frame))
        if frame is not None and (filled := self._regular_lines) is not None and len(frame) == len(filled):
            return frame.filter(filled), pl.Series(np.flatnonzero(filled) + self.first_line)
        return self._parse_any(places)

    def holds(self, cell: str) -> bool:
        return self.text.find(cell.replace('"', '""').encode(), self.start) >= 0

    def _read(self, types: Mapping[int, type[pl.DataType]]) -> pl.DataFrame | None:
        scan = pl.scan_csv(
            self.path or bytes(self.text),
            separator=self.separator,
            has_header=False,
            skip_lines=self.skip,
            schema={str(place): types.get(place, pl.String) for place in range(self.header.width)},
            decimal_comma=self.decimal_mark == ",",
            glob=False,
        )
        try:
            return scan.select(*map(str, types), padded=pl.nth(-1).is_null()).collect()
        except pl.exceptions.PolarsError:
            return None

    def _parse_with_polars(self, types: Mapping[int, type[pl.DataType]]) -> tuple[pl.DataFrame | None, bool]:
        """The rows, and whether each is known to be one line with the header's number of cells.

        Polars pads a short row and overlooks the end of a long one. If the last column has no null, no row is
        short; if the separators then add up, none is long.
        """
        if len(self.text) < _SMALL_BYTES or self.header.width == 1 or self.text[:2] in _LIKE_ZLIB:
            return None, False
        if self.text[-2:] in (f'{self.separator}"'.encode(), b'\n"'):  # Polars panics at such a number.
            return None, False
        with ThreadPoolExecutor(1) as thread:
            counting = thread.submit(count_cells, self.text, self.separator, self.start)
            frame = self._read(types)
            counts = counting.result()
        if frame is None or counts is None or counts.spans_lines:
            return None, False
        is_padded = frame.drop_in_place("padded").any()
        adds_up = counts.separators == len(frame) * (self.header.width - 1)
        if adds_up and is_padded:
            return frame, self._regular_lines is not None and bool(self._regular_lines.all())
        return frame, adds_up

    @cached_property
    def _regular_lines(self) -> Array | None:
        """Which lines are not blank, if each of those is a row with the header's number of cells."""
        separator = self.separator.encode()
        body = self.text[self.start :].replace(b"\r\n", b"\n").removesuffix(b"\n") + b"\n"
        marks = body.translate(None, bytes(set(range(256)) - set(separator + b'"\n')))
        if b'"' in marks:
            marks = re.sub(rb'"[^"\n]*"', b"", marks.replace(b'""', b""))
        if b'"' in marks:
            return None
        widths = np.diff(np.flatnonzero(np.frombuffer(marks, np.uint8) == ord("\n")), prepend=-1)
        filled = widths == self.header.width
        if filled.all():
            return filled
        lengths = np.diff(np.flatnonzero(np.frombuffer(body, np.uint8) == ord("\n")), prepend=-1)
        return filled if (lengths[~filled] == 1).all() else None

    def _parse_any(self, places: Sequence[int]) -> tuple[pl.DataFrame, Lines]:
        schema = dict.fromkeys(map(str, places), pl.String)
        frames = []
        lines: list[int] = []
        rows = self._checked_rows()
        while batch := list(islice(rows, _BATCH)):
            frames.append(
                pl.DataFrame({str(place): [cells[place] for _, cells in batch] for place in places}, schema)
            )
            lines += [line for line, _ in batch]
        return pl.concat(frames) if frames else pl.DataFrame(schema=schema), lines

    def _checked_rows(self) -> Iterator[tuple[int, list[str]]]:
        width = self.header.width
        for line, _, cells in records(self.text[self.start :], self.separator, self.title, self.first_line):
            if len(cells) == width:
                yield line, cells
            elif "".join(cells).strip():
                model = (
                    f"the header (line {self.dialect.header_lines:,})" if self.has_header else "the first row"
                )
                raise InputError(
                    f"Line {line:,} of {self.title} has {counted(len(cells), 'cell')}, but {model} has {width:,}. "
                    f"Mend that row; a cell that holds {self.separator!r} goes in double quotes."
                )
            elif width == 1:
                yield line, [""]
