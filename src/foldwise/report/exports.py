"""A table for a paper, a README or a spreadsheet. Names stay text in each."""

import csv
import io
import math
import re
from os import PathLike

from foldwise.core.errors import unknown
from foldwise.report.cells import Shown, columns_of, printable
from foldwise.report.destination import written
from foldwise.report.views import Displayable, Table, flat_columns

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
_LATEX_NUMBER = str.maketrans({"-": "$-$", "<": "$<$", "∞": r"$\infty$"})
_MARKDOWN_SIGNS = re.compile(r"[\\`*_\[\]<>|~&$#]")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def table_of(result: Displayable, title: str | None) -> Table:
    """The main table, or the one whose title starts with `title`."""
    tables = result.tables()
    for table in tables:
        if table.title.casefold().startswith((title or "").casefold()):
            return table
    raise unknown("table", title, [table.title for table in tables])


def _latex(text: str) -> str:
    return re.sub("-(?=-)", "-{}", printable(text).translate(_LATEX_TEXT))


def latex_of(table: Table) -> str:
    """A table environment; the document needs \\usepackage{booktabs}."""
    columns = columns_of(table)

    def cell(shown: Shown, raw: object, bold: bool) -> str:
        value = _latex(shown.value) if isinstance(raw, str) else shown.value.translate(_LATEX_NUMBER)
        value = rf"\textbf{{{value}}}" if bold and value else value
        return (
            rf"{value} {{\footnotesize {shown.interval.translate(_LATEX_NUMBER)}}}"
            if shown.interval
            else value
        )

    rows = [
        " & ".join(
            cell(c.cells[row], raw, c.decides and row in table.emphasised)
            for c, raw in zip(columns, cells, strict=True)
        )
        for row, cells in enumerate(table.rows)
    ]
    lines = [
        r"\begin{table}",
        r"  \centering",
        rf"  \caption{{{_latex(f'{table.title}. {table.caption}'.strip())}}}",
        rf"  \begin{{tabular}}{{{''.join('r' if column.numeric else 'l' for column in columns)}}}",
        r"    \toprule",
        rf"    {' & '.join(_latex(column.heading) for column in columns)} \\",
        r"    \midrule",
        *(rf"    {row} \\" for row in rows),
        r"    \bottomrule",
        r"  \end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _markdown(text: str) -> str:
    return _MARKDOWN_SIGNS.sub(r"\\\g<0>", printable(text).strip())


def markdown_of(table: Table) -> str:
    columns = columns_of(table)
    rows = [
        [_markdown(column.heading) for column in columns],
        ["---:" if c.numeric else ":---" for c in columns],
    ]
    for row, raw_cells in enumerate(table.rows):
        rows.append([])
        for column, raw in zip(columns, raw_cells, strict=True):
            shown = column.cells[row]
            value = _markdown(shown.value) if isinstance(raw, str) else shown.value
            bold = value and column.decides and row in table.emphasised
            rows[-1].append(str(Shown(f"**{value}**" if bold else value, shown.interval)))
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join([*lines, *(["", _markdown(table.caption)] if table.caption else [])]) + "\n"


def spreadsheet_text(text: str) -> str:
    """With an apostrophe first if a spreadsheet would run it as a formula. A signed number is left alone."""
    is_formula = text.lstrip(" ").startswith(_FORMULA_STARTS) and not re.fullmatch(
        r"[-+][0-9]*\.?[0-9]*", text
    )
    return f"'{text}" if is_formula else text


def csv_of(table: Table) -> str:
    """Full precision, with each interval in a `_low` and a `_high` column. An undefined value is empty."""

    def cell(value: object) -> object:
        if isinstance(value, float):
            return "" if math.isnan(value) else float(value)
        return spreadsheet_text(value) if isinstance(value, str) else value

    text = io.StringIO()
    rows = zip(*([name, *values] for name, values in flat_columns(table)), strict=True)
    csv.writer(text, lineterminator="\n").writerows(map(cell, row) for row in rows)
    return text.getvalue()


def exported(result: Displayable, form: str, path: str | PathLike[str] | None, title: str | None) -> str:
    write = {"latex": latex_of, "markdown": markdown_of, "csv": csv_of}[form]
    return written(write(table_of(result, title)), path)
