"""CSV and its kin. Polars parses regular text; the csv module reads the rest and finds the line at fault."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import polars as pl

from foldwise.core import limits
from foldwise.core.errors import InputError, counted
from foldwise.files import header
from foldwise.files.numbers import decimal_mark_in
from foldwise.files.source import Cells, Source

HEAD_BYTES = 1 << 22
# In order of preference: decimal commas can make a file look comma-separated too.
_SEPARATORS = "\t;,|"
_BATCH = 100_000


@dataclass(frozen=True)
class Layout:
    """What the top of a file says about all of it. The rows start after `header_lines` lines."""

    title: str
    separator: str
    width: int
    places: dict[str, int]
    header_lines: int
    decimal_mark: str | None


def _reader_of(text: bytes, separator: str) -> "csv._reader":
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
        raise InputError(f"There is no table in {title}: it is empty, or its first line is far too long.")
    top = header.header_index(rows, wanted)
    mark = decimal_mark_in(rows[top + 1 :]) or (";" if separator == ";" else None)
    places = header.column_places(rows[top], rows[top + 1 :], title)
    return Layout(title, separator, len(rows[top]), places, last_lines[top], mark)


def quotes_are_plain(body: bytes, separator: str) -> bool:
    """Whether every quoted cell is exactly that, and ends on the line where it starts."""
    if b'"' not in body:
        return True
    cell = f'(?:"(?:[^"]|"")*"|[^"{separator}]*)'
    return pl.read_lines(body).to_series().str.contains(f"^{cell}(?:[{separator}]{cell})*$").all()


def lines_of_whole_rows(text: bytes, separator: str) -> int:
    """How many lines come before the first row that is cut off or faulty."""
    reader, lines = _reader_of(text, separator), 0
    with suppress(csv.Error):
        for _ in reader:
            lines = reader.line_num
    return lines


def _regular_rows(body: bytes, layout: Layout) -> int | None:
    """The number of rows if each is one line with the header's number of cells. Polars would pad a short row."""
    separator = layout.separator.encode()
    marks = body.translate(None, bytes(set(range(256)) - set(separator + b'"\n')))
    if b'"' in marks:
        if not quotes_are_plain(body, layout.separator):
            return None
        marks = re.sub(rb'"[^"]*"', b"", marks.replace(b'""', b""))
    marks = marks.rstrip(b"\n") + b"\n"
    rows = len(marks) // layout.width
    return rows if marks == (separator * (layout.width - 1) + b"\n") * rows else None


def _parse_regular(body: bytes, layout: Layout, names: Sequence[str]) -> pl.DataFrame | None:
    rows = _regular_rows(body, layout) if layout.width > 1 else None
    if rows is None:
        return None
    # The first line names the columns, so that Polars cannot take the rows for compressed data.
    schema = {str(place): pl.String for place in range(layout.width)}
    text = b"".join([layout.separator.join(schema).encode(), b"\n", body])
    scan = pl.scan_csv(text, separator=layout.separator, schema=schema)
    frame = scan.select(str(layout.places[name]) for name in names).collect()
    blank = pl.all().str.strip_chars().fill_null("") == ""
    may_be_empty = frame.tail(-rows).select(~blank.all()).row(0)
    frame = frame.head(rows)
    if any(may_be_empty) or (
        frame[:, :1].select(blank.any()).item() and frame.select(pl.all_horizontal(blank).any()).item()
    ):
        return None
    return frame


def _parse_any(
    body: bytes, layout: Layout, names: Sequence[str], first_line: int
) -> tuple[pl.DataFrame, pl.Series]:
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


def source_of(body: bytes, layout: Layout, first_line: int, first_row: int | None = 1) -> Source:
    """Whole rows, which start on `first_line`. Without `first_row`, messages give the line alone."""

    def load(names: Sequence[str]) -> Cells:
        frame, lines = _parse_regular(body, layout, names), None
        if frame is None:
            frame, lines = _parse_any(body, layout, names, first_line)

        def place(row: int) -> str:
            line = f"line {first_line + row if lines is None else lines[row]:,} of {layout.title}"
            return line if first_row is None else f"row {first_row + row:,} ({line})"

        return Cells(dict(zip(names, frame.get_columns(), strict=True)), place)

    return Source(layout.title, list(layout.places), load, layout.decimal_mark)


def open_delimited(text: bytes, wanted: Sequence[str], title: str) -> Source:
    layout = layout_of(text, wanted, title)
    start = 0
    for _ in range(layout.header_lines):
        start = text.find(b"\n", start) + 1 or len(text)
    return source_of(text[start:], layout, layout.header_lines + 1)
