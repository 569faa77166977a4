"""A result as one file that works offline, or in a notebook. Everything is escaped unless it is marked as ours."""

import platform
import sys
from base64 import b64encode
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from os import PathLike
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from foldwise.core.notes import kind_of_note
from foldwise.core.version import VERSION
from foldwise.report.cells import Column, columns_of, digits_wide, parts_within, printable
from foldwise.report.destination import check_writable, written
from foldwise.report.figures import svg_of
from foldwise.report.palette import Palette
from foldwise.report.views import Displayable, TableView

_LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn", "polars", "matplotlib")
_MOST_ROWS = 1_500
# In digits: the width of the page, on screen as on paper, and the width beyond which text wraps.
_PAGE_WIDTH = 100
_WRAPS_AT = 20


@dataclass(frozen=True)
class _ShownTable:
    """A table too wide for the page is `stacked`, with intervals under their values, and then cut into `parts`."""

    table: TableView
    columns: list[Column]
    rows: int
    stacked: bool
    parts: list[list[int]]

    @classmethod
    def of(cls, table: TableView) -> "_ShownTable":
        columns = columns_of(table)
        stacked = sum(_width(column, stacked=False) for column in columns) > _PAGE_WIDTH
        parts = parts_within(_PAGE_WIDTH, columns, [_width(column, stacked) for column in columns])
        return cls(table, columns, min(len(table.rows), _MOST_ROWS), stacked, parts)


def _width(column: Column, stacked: bool) -> float:
    """The least that the column needs, with its padding."""
    value = min(max(digits_wide(cell.value) for cell in column.cells), _WRAPS_AT)
    heading = min(max(map(digits_wide, column.heading.split(" "))), _WRAPS_AT)
    interval = max(digits_wide(cell.interval) for cell in column.cells)
    return 2 + max(heading, max(value, interval) if stacked else value + interval)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("foldwise.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["printable"] = printable
    environment.tests["wrapping"] = lambda text: digits_wide(text) > _WRAPS_AT
    return environment


def _rendered(template: str, result: Displayable, details: bool, **values: object) -> str:
    """Without `details`, of the brief tables and the main chart alone."""
    charts = result.charts()
    palette = Palette.of(result.model_names(), charts)
    drawn = charts if details else charts[:1]
    values["pictures"] = [(chart, *svg_of(chart, palette, str(number))) for number, chart in enumerate(drawn)]
    values["tables"] = [
        _ShownTable.of(each) for each in result.tables() if each.rows and (each.brief or details)
    ]
    notes = defaultdict(list)
    for note in dict.fromkeys(result.remarks()):
        kind = kind_of_note(note)
        notes[kind if kind in ("method", "detail") else "main"].append(note)
    return _environment().get_template(template).render(result=result, palette=palette, notes=notes, **values)


def _script() -> str | None:
    file = getattr(sys.modules.get("__main__"), "__file__", None)
    return Path(file).name if file and "site-packages" not in file and file.endswith(".py") else None


def page_of(result: Displayable, path: str | PathLike[str] | None = None, command: str | None = None) -> str:
    """`command` is the command line that made the result, if one did."""
    if path is not None:
        check_writable(path)
    versions = {"foldwise": VERSION, "Python": platform.python_version()}
    versions |= {name: metadata.version(name) for name in _LIBRARIES}
    page = _rendered("page.html", result, details=True, command=command, script=_script(), versions=versions)
    return written(page, path)


def notebook_view(result: Displayable) -> str:
    # As an image, the chart survives the cleaning that an untrusted notebook's HTML is given.
    return _rendered("notebook.html", result, details=False, b64encode=b64encode)
