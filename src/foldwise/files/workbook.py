"""Spreadsheets. Cells become text first, so that they are typed by the same rules as a CSV file's."""

import io
import re
import zipfile
from collections.abc import Sequence

import polars as pl
from python_calamine import CalamineWorkbook

from foldwise.core.errors import InputError
from foldwise.core.limits import check_limit
from foldwise.files import header
from foldwise.files.source import Cells, Source, read_as

SHEET_CELLS = 50_000_000
_STATED_CORNER = re.compile(rb'<dimension ref="[A-Z0-9]+:([A-Z]+)([0-9]+)"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)([0-9]+)"[^>]*(?<!/)>')


def _area(cells: list[tuple[bytes, bytes]]) -> int:
    letters = max((column for column, _ in cells), key=lambda column: (len(column), column), default=b"")
    columns = sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))
    return columns * max((int(row) for _, row in cells), default=0)


def _check_size(data: bytes, title: str) -> None:
    """Calamine takes memory for every cell up to the farthest one, and aborts the process if there is too little."""
    with zipfile.ZipFile(io.BytesIO(data)) as book:
        for name in book.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]*\.xml", name):
                with book.open(name) as sheet:
                    start = sheet.read(4096)
                    # The stated size also counts cells that are only formatted.
                    if not 0 < _area(_STATED_CORNER.findall(start)) <= SHEET_CELLS:
                        cells = _area(_FILLED_CELL.findall(start + sheet.read()))
                        advice = "Delete any stray cell far from the table, or save the sheet as CSV."
                        check_limit(cells, SHEET_CELLS, f"cells in a sheet of {title}", advice)


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e16:
        return str(int(cell))
    return str(cell).strip()


def open_workbook(data: bytes, wanted: Sequence[str], title: str) -> Source:
    """The first sheet that holds the wanted columns and a table of more than one column."""
    best: tuple[tuple[int, bool], str, list[int], list[list[str]]] | None = None
    with read_as("a workbook", title):
        if data.startswith(b"PK"):
            _check_size(data, title)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            every = ([_text(cell) for cell in row] for row in sheet.to_python(preserve_errors=True))
            filled = {line: row for line, row in enumerate(every, (sheet.start or (0, 0))[0] + 1) if any(row)}
            if not filled:
                continue
            rows = list(filled.values())
            top = header.header_index(rows[: header.SAMPLE_ROWS], wanted)
            fitness = header.count_held(rows[top], wanted), len(rows) > top + 1 and len(rows[top]) > 1
            if best is None or fitness > best[0]:
                best = fitness, name, list(filled)[top + 1 :], rows[top:]
            if fitness == (len(set(wanted)), True):
                break
    if best is None:
        raise InputError(f"There is no table in {title}: its sheets are empty.")
    _, sheet_name, lines, (names, *rows) = best
    places = header.column_places(names, rows, title)

    def load(names: Sequence[str]) -> Cells:
        columns = {name: pl.Series([row[places[name]] for row in rows], dtype=pl.String) for name in names}
        return Cells(
            columns, lambda row: f"row {row + 1:,} (line {lines[row]:,} of sheet {sheet_name!r} in {title})"
        )

    return Source(title, list(places), load, last_label=rows[-1][0] if rows else "")
