"""Tables that are rows of text below a header: which of their rows and columns are data."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

import polars as pl

from foldwise.core.cells import required_numbers
from foldwise.core.errors import counted, quoted
from foldwise.core.notes import Note
from foldwise.core.number_text import BadCell
from foldwise.files.header import SAMPLE_ROWS, Header, Row, bare, folded, header_of, is_number
from foldwise.files.source import Cells, Request, Source

Lines = pl.Series | Sequence[int]

_TOTALS = ("total", "totals", "grand total", "sum", "summe", "gesamt", "合计", "总计")
_MEANS = ("mean", "average", "avg", "mittelwert", "平均", "平均值")
# Among so few rows, the last may be the sum of the others by chance.
_FEW_ROWS = 5


class TextRows(Source):
    """Leaves out empty rows, repeats of the header, a last row of sums or means, and empty unnamed columns."""

    reads_whole_rows = True
    last_label = ""
    """The first cell of the last row."""
    follows_rows = False
    """Whether rows of the same file come before these."""

    def __init__(self, title: str, header: Header, request: Request) -> None:
        self.title = title
        self.header = header
        self.index = header.index()
        self.has_header = header.is_written
        self.notes = header.notes(title)
        # In one column, an empty line is the only way to write a missing value.
        self.keeps_empty_rows = request.empty_rows or header.width == 1

    @abstractmethod
    def parse(self, places: Sequence[int]) -> tuple[pl.DataFrame, Lines]:
        """The text in these columns, and the line on which each row starts."""

    @abstractmethod
    def place(self, row: int, line: int) -> str: ...

    @abstractmethod
    def holds(self, cell: str) -> bool:
        """False only if no cell below the header has this text."""

    def may_end_in_totals(self) -> bool:
        return folded(self.last_label).rstrip(":") in ("", *_TOTALS, *_MEANS)

    def _ends_in_totals(self, frame: pl.DataFrame) -> bool:
        """A row named Total has to sum one column. A row of means, or one without a name, has to fit them all."""
        label = folded(self.last_label).rstrip(":")
        first, *others = (column.str.strip_chars().replace("", None) for column in frame)
        fits = []
        for column in others:
            with suppress(BadCell):
                numbers = required_numbers(column, self.decimal_mark)
                if numbers[-1] and (numbers[:-1] != 0).sum() > 1:
                    fits.append(self._summarises(numbers[-1], numbers[:-1], label))
        if label in _TOTALS:
            return any(fits)
        if not label and (self.keeps_empty_rows or len(frame) <= _FEW_ROWS):
            return False
        return bool(fits) and all(fits) and first.eq_missing(first[-1]).sum() == 1

    def _summarises(self, last: float, above: pl.Series, label: str) -> bool:
        if label in _MEANS:
            last_digit = 10.0 ** -len(f"{last:.9f}".rstrip("0").partition(".")[2])
            return math.isclose(last, above.sum() / above.count(), abs_tol=last_digit / 2)
        # A part holds only some of the rows that were summed.
        sums_more = label in _TOTALS and self.follows_rows and last > above.sum()
        return sums_more or math.isclose(last, above.sum(), rel_tol=1e-3)

    def _may_repeat_header(self, frame: pl.DataFrame) -> bool:
        """A quick look at the text and at a few columns usually shows that no row is the header again."""
        names = self.header.bare_cells()
        if len(names) < 2 or all(not name or is_number(name) for name in names):
            return False
        if not self.holds(max(names, key=len)):
            return False
        return frame.select(pl.all_horizontal(bare(pl.all()).is_in(names)).any()).item()

    @cached_property
    def names(self) -> Sequence[str]:  # type: ignore[override]
        unnamed = self.header.unnamed() if self.has_header and not self.follows_rows else []
        columns = self.load(unnamed).columns if unnamed else {}
        empty = [name for name, cells in columns.items() if not cells.str.contains(r"\S").any()]
        return [name for name in self.header.places if name not in empty]

    def load(self, names: Sequence[str]) -> Cells:
        frame, lines = self.parse([self.header.places[name] for name in names])
        notes: list[str] = []
        if _has_empty_row(frame) or self.may_end_in_totals() or self._may_repeat_header(frame):
            kept, notes = self._data_rows
            frame = frame.filter(kept)
            lines = pl.Series(lines).filter(kept)
        columns = dict(zip(names, frame.get_columns(), strict=True))
        return Cells(columns, lambda row: self.place(row, lines[row]), notes=notes)

    @cached_property
    def _data_rows(self) -> tuple[pl.Series, list[str]]:
        """Judged by all the cells, so that every column has the same rows."""
        frame, lines = self.parse(range(self.header.width))
        empty = _empty_rows(frame)
        kept = ~empty.reverse().cum_min().reverse() if self.keeps_empty_rows else ~empty
        notes: list[str] = []
        if self._may_repeat_header(frame):
            repeats = self.header.repeats(frame, lambda row: self.place(row, lines[row]))
            kept &= ~repeats
            if count := int(repeats.sum()):
                notes.append(
                    Note(f"Left out of {self.title}: {counted(count, 'repeat')} of the header.", "reading")
                )
        if self.may_end_in_totals() and kept.any() and self._ends_in_totals(frame.filter(kept)):
            kept[kept.arg_true()[-1]] = False
            name = f", {quoted(self.last_label)}," if self.last_label else ""
            verb = "averages" if folded(self.last_label).rstrip(":") in _MEANS else "sums"
            text = f"The last row of {self.title}{name} {verb} the others and is left out."
            notes.append(Note(text, "reading"))
        return kept, notes


def _empty_rows(frame: pl.DataFrame) -> pl.Series:
    return frame.select(pl.all_horizontal(pl.all().str.strip_chars().fill_null("") == "")).to_series()


def _has_empty_row(frame: pl.DataFrame) -> bool:
    first = frame.to_series()
    # Text that sorts after a space and within ASCII starts with a visible character.
    if not first.has_nulls() and ((first >= "!") & (first < "\x7f")).all():
        return False
    return _empty_rows(frame).any()


class Grid(TextRows):
    """Rows of equal length that are in memory already. `where` is a phrase such as "sheet 'a' in 'b.xlsx'"."""

    def __init__(self, rows: Sequence[Row], request: Request, where: str, first_line: int = 1) -> None:
        filled = [index for index, row in enumerate(rows) if any(row)]
        header = header_of([rows[index] for index in filled[:SAMPLE_ROWS]], request.columns, where)
        super().__init__(where, header, request)
        start = filled[header.row] + 1 if header.is_written else filled[header.row + 1]
        self.rows = rows[start:]
        self.first_line = first_line + start
        self.last_label = rows[filled[-1]][0]

    def parse(self, places: Sequence[int]) -> tuple[pl.DataFrame, Lines]:
        columns = [pl.Series(str(place), [row[place] for row in self.rows], pl.String) for place in places]
        return pl.DataFrame(columns), range(self.first_line, self.first_line + len(self.rows))

    def holds(self, cell: str) -> bool:
        return any(cell in row for row in self.rows)

    def place(self, row: int, line: int) -> str:
        return f"row {row + 1:,} (line {line:,} of {self.title})"
