"""CSV and its kin. Polars parses regular text; the csv module reads the rest and finds the line at fault."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from foldwise.core import limits
from foldwise.core.errors import InputError, counted
from foldwise.files import header
from foldwise.files.numbers import decimal_mark_in
from foldwise.files.source import Cells, Source

if TYPE_CHECKING:
    from _csv import Reader

HEAD_BYTES = 1 << 22
# In order of preference: decimal commas can make a file look comma-separated too.
_SEPARATORS = "\t;,|"
_BATCH = 100_000
# Polars takes text that starts like this for compressed data.
_LIKE_ZLIB = (b"x^", b"x\x01", b"x\xda")

_Rows = tuple[pl.DataFrame, pl.Series | range]


@dataclass(frozen=True)
class Layout:
    """What the top of a file says about all of it. The rows start after `header_lines` lines."""

    title: str
    separator: str
    width: int
    places: dict[str, int]
    header_lines: int
    decimal_mark: str | None


def _reader_of(text: bytes, separator: str) -> "Reader":
    """A strict reader, so that a stray quote cannot swallow rows, which allows spaces round quoted cells."""
    if b'" ' in text:
        closing = rf'((?<!")"(?:"")*+|(?<![^{separator}\n])"") ++(?=[{separator}\n]|\Z)'
        text = re.sub(closing.encode(), rb"\1", text)
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_LENGTH))
    lines = io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="\n")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)


def _records(
    text: bytes, separator: str, title: str, first_line: int
) -> Iterator[tuple[int, int, list[str]]]:
    """The first line, last line and cells of each row that is not empty."""
    reader, line = _reader_of(text, separator), first_line
    try:
        for cells in reader:
            after = first_line + reader.line_num
            if "".join(cells).strip():
                yield line, after - 1, cells
            line = after
    except csv.Error as error:
        problem = "a quote that does not close at the end of its cell"
        if "limit" in str(error):
            problem = (
                f"a cell of over {limits.CELL_LENGTH:,} characters, which is the limit, or an unclosed quote"
            )
        raise InputError(
            f'Line {line:,} of {title} has {problem}. A quote inside a quoted cell is written twice: "".'
        ) from None


def _sample(head: bytes, separator: str, title: str) -> tuple[list[int], list[list[str]]]:
    last_lines, rows = [], []
    with suppress(InputError):  # Under the wrong separator, quotes look misplaced.
        for _, last, cells in islice(_records(head, separator, title, 1), header.SAMPLE_ROWS):
            last_lines.append(last)
            rows.append([cell.strip() for cell in cells])
    return last_lines, rows


def _regularity(rows: Sequence[header.Row]) -> int:
    """How many rows share the commonest width above one."""
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def layout_of(text: bytes, wanted: Sequence[str], title: str) -> Layout:
    head = text if len(text) <= HEAD_BYTES else text[: text.rfind(b"\n", 0, HEAD_BYTES) + 1]
    present = [separator for separator in _SEPARATORS if separator.encode() in head] or [","]
    samples = {separator: _sample(head, separator, title) for separator in present}

    def fitness(separator: str) -> tuple[int, int]:
        rows = samples[separator][1]
        held = header.count_held(rows[header.header_index(rows, wanted)], wanted) if rows else -1
        return held, _regularity(rows)

    separator = max(present, key=fitness) if len(present) > 1 else present[0]
    last_lines, rows = samples[separator]
    if not rows:
        next(_records(text, separator, title, 1), None)
        cause = (
            f"its first line is over {HEAD_BYTES:,} bytes long" if len(text) > HEAD_BYTES else "it is empty"
        )
        raise InputError(f"There is no table in {title}: {cause}.")
    top = header.header_index(rows, wanted)
    mark = decimal_mark_in(rows[top + 1 :]) or (";" if separator == ";" else None)
    places = header.column_places(rows[top], rows[top + 1 :], title)
    return Layout(title, separator, len(rows[top]), places, last_lines[top], mark)


def _lines(text: bytes) -> pl.Series:
    if text.startswith(_LIKE_ZLIB):
        return _lines(b"\n" + text)[1:]
    return pl.read_lines(text).to_series()


def quotes_are_plain(text: bytes, separator: str, skip: int = 0) -> bool:
    """Whether the quotes pair up, each opening at the start of a cell and closing at its end."""
    if b'"' not in text:
        return True
    data = np.frombuffer(text, np.uint8)[_start_of_line(text, skip) :]
    quotes = np.flatnonzero(data == ord('"'))
    # A doubled quote looks like a cell that closes and at once opens again.
    may_touch = np.isin(np.arange(256), list(f'{separator}\n"'.encode()))
    before, after = (data.take(places, mode="clip") for places in (quotes[::2] - 1, quotes[1::2] + 1))
    return len(before) == len(after) and bool(may_touch[before].all() and may_touch[after].all())


def lines_of_whole_rows(text: bytes, separator: str) -> int:
    """How many lines come before the first row that is cut off or faulty."""
    reader, lines = _reader_of(text, separator), 0
    with suppress(csv.Error):
        for _ in reader:
            lines = reader.line_num
    return lines


def _parse_regular(text: bytes, skip: int, layout: Layout, names: Sequence[str]) -> pl.DataFrame | None:
    """The rows, if each is one line with the header's number of cells.

    Polars pads a short row and overlooks the end of a long one, so the separators are counted here.
    """
    separator = layout.separator.encode()
    marks = text.translate(None, bytes(set(range(256)) - set(separator + b'"\n')))
    marks = marks[_start_of_line(marks, skip) :] + b"\n" * (not text.endswith(b"\n"))
    if b'"' in marks:
        marks = re.sub(rb'"[^"\n]*"', b"", marks.replace(b'""', b""))
    rows = len(marks) // layout.width
    if not rows or text.startswith(_LIKE_ZLIB) or marks != (separator * (layout.width - 1) + b"\n") * rows:
        return None
    schema = {str(place): pl.String for place in range(layout.width)}
    scan = pl.scan_csv(text, separator=layout.separator, has_header=False, skip_lines=skip, schema=schema)
    return scan.select(str(layout.places[name]) for name in names).collect()


def _has_blank_row(frame: pl.DataFrame) -> bool:
    blank = pl.all().str.strip_chars().fill_null("") == ""
    return frame[:, :1].select(blank.any()).item() and frame.select(pl.all_horizontal(blank).any()).item()


def _parse(text: bytes, skip: int, layout: Layout, names: Sequence[str], first_line: int) -> _Rows:
    if layout.width > 1 and quotes_are_plain(text, layout.separator, skip):
        frame = _parse_regular(text, skip, layout, names)
        if frame is not None and not _has_blank_row(frame):
            return frame, range(first_line, first_line + len(frame))
        lines = _lines(text)[skip:]
        blank = r'(?:\s*|"\s*")'
        filled = ~lines.str.contains(f"^{blank}(?:[{layout.separator}]{blank})*$")
        if frame is not None:
            return frame.filter(filled), filled.arg_true().cast(pl.Int64) + first_line
        frame = _parse_regular(lines.filter(filled).str.join("\n").item().encode(), 0, layout, names)
        if frame is not None:
            return frame, filled.arg_true().cast(pl.Int64) + first_line
    return _parse_any(text[_start_of_line(text, skip) :], layout, names, first_line)


def _start_of_line(text: bytes, skip: int) -> int:
    start = 0
    for _ in range(skip):
        start = text.find(b"\n", start) + 1 or len(text)
    return start


def _parse_any(body: bytes, layout: Layout, names: Sequence[str], first_line: int) -> _Rows:
    places = [layout.places[name] for name in names]
    records = _records(body, layout.separator, layout.title, first_line)
    frames, lines = (
        [pl.DataFrame(schema={str(place): pl.String for place in places})],
        pl.Series(dtype=pl.Int64),
    )
    while batch := list(islice(records, _BATCH)):
        for line, _, cells in batch:
            if len(cells) != layout.width:
                raise InputError(
                    f"Line {line:,} of {layout.title} has {counted(len(cells), 'cell')}, but the header "
                    f"(line {layout.header_lines:,}) has {layout.width:,}. "
                    f"Mend that row; a cell that holds {layout.separator!r} goes in double quotes."
                )
        frames.append(pl.DataFrame({str(place): [cells[place] for _, _, cells in batch] for place in places}))
        lines.append(pl.Series([line for line, _, _ in batch]))
    return pl.concat(frames), lines


def source_of(text: bytes, layout: Layout, first_line: int | None = None) -> Source:
    """A whole file, or whole rows of it that start on `first_line`."""
    skip = layout.header_lines if first_line is None else 0

    def load(names: Sequence[str]) -> Cells:
        frame, lines = _parse(text, skip, layout, names, first_line or skip + 1)

        def place(row: int) -> str:
            line = f"line {lines[row]:,} of {layout.title}"
            return line if first_line else f"row {row + 1:,} ({line})"

        return Cells(dict(zip(names, frame.get_columns(), strict=True)), place)

    last_row = (
        text[-1000:].rstrip(b" \n" + layout.separator.encode()).rpartition(b"\n")[2].decode(errors="ignore")
    )
    last_label = last_row.partition(layout.separator)[0].strip(' "')
    return Source(layout.title, list(layout.places), load, layout.decimal_mark, last_label)


def open_delimited(text: bytes, wanted: Sequence[str], title: str) -> Source:
    return source_of(text, layout_of(text, wanted, title))
