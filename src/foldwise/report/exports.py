"""A table for a paper, a README or a spreadsheet. Names stay text in each."""

import csv
import io
import math
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from os import PathLike
from typing import TYPE_CHECKING

from foldwise.core.errors import unknown
from foldwise.core.threads import blocks
from foldwise.report.cells import Column, Shown, columns_of, digits_wide, parts_within, printable
from foldwise.report.destination import written
from foldwise.report.views import Cell, Displayable, TableView, flat_columns

if TYPE_CHECKING:
    import polars as pl

_LATEX_TEXT = str.maketrans(
    {sign: "\\" + sign for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}  # After a row's \\, these would be read as its options.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "−": "$-$",
        "±": r"$\pm$",
        "×": r"$\times$",
        "∞": r"$\infty$",
    }
    | {"≥": r"$\geq$", "≤": r"$\leq$", "²": "$^2$", "α": r"$\alpha$", "χ": r"$\chi$"}
)
_LATEX_NUMBER = str.maketrans({"-": "$-$", "<": "$<$", "±": r"$\pm$", "∞": r"$\infty$"})
# In digits of 8-point type: a column and a page of LaTeX's article class, and the gap between table columns.
_COLUMN_WIDTH = 53
_PAGE_WIDTH = 80
_GAP = 1.4
_WRAPPED_WIDTH = 28
_LINES_ON_A_PAGE = 45
_MARKDOWN_SIGNS = re.compile(r"[\\`*_\[\]<>|~&$#]")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def table_of(result: Displayable, title: str | None) -> TableView:
    """The main table, or the one whose title starts with `title`."""
    tables = result.tables()
    for table in tables:
        if table.title.casefold().startswith((title or "").casefold()):
            return table
    raise unknown("table", title, [table.title for table in tables])


def latex_text(text: str) -> str:
    """One line of text that LaTeX prints as it stands."""
    return re.sub("-(?=-)", "-{}", printable(text).translate(_LATEX_TEXT))


@dataclass(frozen=True)
class _LatexColumn:
    alignment: str
    heading: str
    cells: list[str]
    width: float


def _stacked(lines: Sequence[str], options: str) -> str:
    text = r"\\".join(map(latex_text, lines))
    return rf"\begin{{tabular}}{options}{text}\end{{tabular}}" if len(lines) > 1 else text


def _lines(text: str) -> list[str]:
    return textwrap.wrap(text, _WRAPPED_WIDTH) or [""]


def _latex_column(column: Column, raw_cells: Sequence[Cell], emphasised: Sequence[int]) -> _LatexColumn:
    cells = []
    width = 1.0
    for row, (shown, raw) in enumerate(zip(column.cells, raw_cells, strict=True)):
        lines = _lines(shown.value) if isinstance(raw, str) else [str(shown)]
        cell = (
            _stacked(lines, "[t]{@{}l@{}}") if isinstance(raw, str) else shown.value.translate(_LATEX_NUMBER)
        )
        is_bold = cell and column.decides and row in emphasised
        if is_bold:
            cell = rf"\textbf{{{cell}}}"
        if shown.interval:
            cell += rf" {{\footnotesize {shown.interval.translate(_LATEX_NUMBER)}}}"
        cells.append(cell)
        width = max(width, max(map(digits_wide, lines)) * (1.15 if is_bold else 1))
    alignment = "r" if column.numeric else "l"
    words = textwrap.wrap(column.heading.replace("/", "/ "), math.ceil(width), break_long_words=False)
    lines = [line for word in words for line in _lines(word.replace("/ ", "/"))]
    heading = _stacked(lines, f"[b]{{@{{}}{alignment}@{{}}}}")
    return _LatexColumn(alignment, heading, cells, max([width, *map(digits_wide, lines)]) + _GAP)


def _float(columns: Sequence[_LatexColumn], rows: slice, caption: str, label: str) -> str:
    environment = "table" if sum(column.width for column in columns) <= _COLUMN_WIDTH else "table*"
    body = zip(*(column.cells[rows] for column in columns), strict=True)
    lines = [
        rf"\begin{{{environment}}}",
        r"  \centering\footnotesize\setlength{\tabcolsep}{3pt}\setlength{\belowcaptionskip}{4pt}",
        rf"  \caption{{{latex_text(caption)}}}",
        rf"  \begin{{tabular}}{{{''.join(column.alignment for column in columns)}}}",
        r"    \toprule",
        rf"    {' & '.join(column.heading for column in columns)} \\",
        r"    \midrule",
        *(rf"    {' & '.join(cells)} \\" for cells in body),
        r"    \bottomrule",
        r"  \end{tabular}",
        rf"  \label{{tab:{label}}}",
        rf"\end{{{environment}}}",
    ]
    return "\n".join(lines) + "\n"


def latex_of(table: TableView) -> str:
    """A float that fits a two-column page, or several if the table is larger than one. It needs only booktabs."""
    shown = columns_of(table)
    columns = [
        _latex_column(column, [row[place] for row in table.rows], table.emphasised)
        for place, column in enumerate(shown)
    ]
    parts = parts_within(_PAGE_WIDTH, shown, [column.width for column in columns])
    tallest = max((len(_lines(cell.value)) for column in shown for cell in column.cells), default=1)
    pages = blocks(max(len(table.rows), 1), max(_LINES_ON_A_PAGE // tallest, 1))
    label = "-".join(re.findall("[a-z0-9]+", table.title.lower()))
    floats = []
    for number, (places, rows) in enumerate(product(parts, pages), 1):
        part = [columns[place] for place in places]
        if number == 1:
            floats.append(_float(part, rows, f"{table.title}. {table.caption}".strip(), label))
        else:
            floats.append(_float(part, rows, f"{table.title}, continued.", f"{label}-{number}"))
        if number % 10 == 0:
            floats.append("\\clearpage\n")  # LaTeX can keep only so many floats waiting.
    return "".join(floats)


def markdown_text(text: str) -> str:
    """One line that stays text."""
    return _MARKDOWN_SIGNS.sub(r"\\\g<0>", printable(text).strip())


def markdown_of(table: TableView) -> str:
    columns = columns_of(table)
    rows = [
        [markdown_text(column.heading) for column in columns],
        ["---:" if c.numeric else ":---" for c in columns],
    ]
    for row, raw_cells in enumerate(table.rows):
        rows.append([])
        for column, raw in zip(columns, raw_cells, strict=True):
            shown = column.cells[row]
            value = markdown_text(shown.value) if isinstance(raw, str) else shown.value
            bold = value and column.decides and row in table.emphasised
            rows[-1].append(str(Shown(f"**{value}**" if bold else value, shown.interval)))
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join([*lines, *(["", markdown_text(table.caption)] if table.caption else [])]) + "\n"


def spreadsheet_text(text: str) -> str:
    """With an apostrophe first if a spreadsheet would run it as a formula. A signed number is left alone."""
    is_formula = text.lstrip(" ").startswith(_FORMULA_STARTS) and not re.fullmatch(
        r"[-+][0-9]*\.?[0-9]*", text
    )
    return f"'{text}" if is_formula else text


def csv_of(table: TableView) -> str:
    """Full precision, with each interval in a `_low` and a `_high` column. An undefined value is empty."""

    def cell(value: object) -> object:
        if isinstance(value, float):
            return "" if math.isnan(value) else float(value)
        return spreadsheet_text(value) if isinstance(value, str) else value

    text = io.StringIO()
    rows = zip(*([name, *values] for name, values in flat_columns(table)), strict=True)
    csv.writer(text, lineterminator="\n").writerows(map(cell, row) for row in rows)
    return text.getvalue()


def csv_of_frame(frame: "pl.DataFrame") -> str:
    """With no cell or name that a spreadsheet would run as a formula."""
    for name in [column.name for column in frame if column.dtype.to_python() is str]:
        texts = frame[name].unique().drop_nulls()
        suspects = texts.filter(texts.str.strip_chars_start(" ").str.head(1).is_in(_FORMULA_STARTS))
        frame = frame.with_columns(frame[name].replace({text: spreadsheet_text(text) for text in suspects}))
    return frame.rename(spreadsheet_text).write_csv()


def exported(result: Displayable, form: str, path: str | PathLike[str] | None, title: str | None) -> str:
    write = {"latex": latex_of, "markdown": markdown_of, "csv": csv_of}[form]
    return written(write(table_of(result, title)), path)
