"""A table's cells as text, the same in the terminal, the page and every export."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from numbers import Integral

from foldwise.core.estimate import Estimate
from foldwise.report import wording
from foldwise.report.views import Cell, MeanWithSD, PValue, TableView

# Control characters, and those that reverse the direction of the text after them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """A user's text on one line, with nothing in it that a terminal would obey."""
    return _UNPRINTABLE.sub(lambda found: " " if found[0] in "\n\r\t" else ascii(found[0])[1:-1], str(text))


def width_of(text: str) -> int:
    """Terminal cells: a Chinese character takes two, and a combining accent none."""
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def digits_wide(text: str) -> float:
    """About how many digits wide the text is in proportional type."""
    wide = len(re.findall("[A-Zmw±%&<]", text))
    narrow = len(re.findall(r"[ .,il\[\]]", text))
    return width_of(text) + 0.6 * wide - 0.4 * narrow


@dataclass(frozen=True, slots=True)
class Shown:
    value: str
    interval: str = ""

    def __str__(self) -> str:
        return f"{self.value} {self.interval}".rstrip()


@dataclass(frozen=True)
class Column:
    heading: str
    cells: list[Shown]
    numeric: bool
    decides: bool
    """Whether an emphasised row is bold here. It need not be the best in the columns after the first metric."""

    @property
    def interval_width(self) -> int:
        return max((len(cell.interval) for cell in self.cells), default=0)


def _as_estimate(cell: Cell) -> Estimate | None:
    return Estimate(cell) if isinstance(cell, float) else cell if isinstance(cell, Estimate) else None


def _shared_decimals(cells: list[Cell]) -> int | None:
    """One number of decimals aligns a column, unless its values differ too much in size."""
    estimates = [
        e for e in map(_as_estimate, cells) if e and math.isfinite(e.value) and (e.value or e.high > 0)
    ]
    # Values with intervals set the digits of those without, such as the trivial rules'.
    estimates = [e for e in estimates if e.low < e.high] or estimates
    needs = [wording.decimals_for(estimate) for estimate in estimates]
    return max(needs) if needs and max(needs) - min(needs) <= 3 else None


def shown(cell: Cell, decimals: int | None = None) -> Shown:
    if isinstance(cell, PValue):
        return Shown(wording.p_value(cell.p))
    if estimate := _as_estimate(cell):
        decimals = wording.decimals_for(estimate) if decimals is None else decimals
        value, low, high = (
            wording.number(v, decimals) for v in (estimate.value, estimate.low, estimate.high)
        )
        if isinstance(cell, MeanWithSD):
            return Shown(value, f"± {wording.number(cell.sd, decimals)}")
        separator = " to " if "," in low + high else ", "
        return Shown(value, f"[{low}{separator}{high}]" if wording.interval(estimate) else "")
    if isinstance(cell, Integral) and not isinstance(cell, bool):
        return Shown(f"{cell:,}")
    return Shown("" if cell is None else printable(str(cell)))


def columns_of(table: TableView) -> list[Column]:
    columns: list[Column] = []
    for place, heading in enumerate(table.columns):
        cells = [row[place] for row in table.rows]
        decimals = _shared_decimals(cells)
        numeric = any(not isinstance(cell, str | None) for cell in cells)
        decides = not any(column.numeric for column in columns)
        columns.append(
            Column(printable(heading), [shown(cell, decimals) for cell in cells], numeric, decides)
        )
    return columns


def parts_within(room: float, columns: Sequence[Column], widths: Sequence[float]) -> list[list[int]]:
    """The columns' places, in groups that each fit the room. Each group repeats the leading columns of names."""
    leading = takewhile(lambda column: not column.interval_width, columns[:-1][:3])
    names = max((place + 1 for place, column in enumerate(leading) if not column.numeric), default=1)
    parts = [list(range(names))]
    for place in range(names, len(columns)):
        if len(parts[-1]) > names and sum(widths[each] for each in [*parts[-1], place]) > room:
            parts.append(list(range(names)))
        parts[-1].append(place)
    return parts
