"""Spreadsheets. Cells become text first, so that they are typed by the same rules as a CSV file's."""

import io
import re
import zipfile

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from foldwise.core.errors import InputError
from foldwise.core.limits import check_limit
from foldwise.core.notes import Note
from foldwise.files.header import SAMPLE_ROWS, count_held, header_index
from foldwise.files.rows import Grid
from foldwise.files.source import Request, Source, read_as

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


def _fitness(rows: list[list[str]], request: Request) -> tuple[int, bool]:
    """How many of the wanted columns a sheet holds, and whether it has rows and more than one column."""
    filled = [row for row in rows if any(row)][:SAMPLE_ROWS]
    if not filled:
        return -1, False
    top = header_index(filled, request.columns)
    return count_held(filled[top], request.columns), len(filled) > top + 1 and len(filled[top]) > 1


def open_workbook(data: bytes, request: Request, title: str) -> Source:
    """The first visible sheet that holds the wanted columns and a table of more than one column."""
    sheets = []
    with read_as("a workbook", title):
        if data.startswith(b"PK"):
            _check_size(data, title)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
        ]
        for name in names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            rows = [list(map(_text, row)) for row in sheet.to_python(preserve_errors=True)]
            fitness = _fitness(rows, request)
            sheets.append((fitness, name, rows, (sheet.start or (0, 0))[0] + 1))
            if fitness == (len(set(request.columns)), True):
                break
    if all(held < 0 for (held, _), *_ in sheets):
        raise InputError(f"There is no table in {title}: its visible sheets are empty.")
    _, name, rows, first_line = max(sheets, key=lambda sheet: sheet[0])
    source = Grid(rows, request, f"sheet {name!r} in {title}", first_line)
    if len(book.sheet_names) > 1:
        source.notes = [*source.notes, Note(f"Of the sheets in {title}, {name!r} was read.", "reading")]
    return source
