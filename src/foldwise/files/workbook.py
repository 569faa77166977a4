"""Spreadsheets. Cells become text first, so that they are typed by the same rules as a CSV file's."""

import io
from collections.abc import Sequence

import polars as pl
from python_calamine import CalamineWorkbook

from foldwise.core.errors import InputError
from foldwise.files import header
from foldwise.files.numbers import decimal_mark_in
from foldwise.files.source import Cells, Source, read_as


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e16:
        return str(int(cell))
    return str(cell).strip()


def open_workbook(data: bytes, wanted: Sequence[str], title: str) -> Source:
    """The first sheet that holds the wanted columns and a table of more than one column."""
    best: tuple[tuple[int, bool], str, list[int], list[list[str]]] | None = None
    with read_as("a workbook", title):
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name)
            every = ([_text(cell) for cell in row] for row in sheet.to_python())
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
    _, name, lines, (names, *rows) = best
    places = header.column_places(names, rows, title)

    def load(names: Sequence[str]) -> Cells:
        columns = {name: pl.Series([row[places[name]] for row in rows], dtype=pl.String) for name in names}
        return Cells(
            columns, lambda row: f"row {row + 1:,} (line {lines[row]:,} of sheet {name!r} in {title})"
        )

    return Source(title, list(places), load, decimal_mark_in(rows[: header.SAMPLE_ROWS]))
