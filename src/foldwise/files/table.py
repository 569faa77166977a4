"""The one reader of users' tables. Text is read as text; each column is typed when it is asked for."""

import copy
import logging
import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from typing import Any, Self

import polars as pl

from foldwise.core import cells as rules
from foldwise.core.errors import InputError, listed, quoted
from foldwise.core.inputs import names_an_index
from foldwise.core.notes import Note
from foldwise.core.number_text import BadCell, plain_numbers, without_gaps, without_missing, without_spread
from foldwise.files.columnar import Frame
from foldwise.files.formats import open_source
from foldwise.files.header import find_name
from foldwise.files.source import Location, Request, Source
from foldwise.files.spellings import (
    canonical,
    slips_among_categories,
    tidy,
    tidy_labels,
    with_plain_spaces,
    without_trailing_zeros,
)


class MissingValue(InputError):
    """A verb that can leave such rows out adds the name of its option."""


class Table:
    """Columns as named Polars series. Those in `columns` are parsed at once, the others when first used.

    `notes` say what was left out, and what was read as what. `gaps` has the marks of a missing value in those
    columns where something besides their own cells settles them, such as the other parts of a file.
    """

    def __init__(self, source: Source, columns: Sequence[str] = ()) -> None:
        cells = source.load_requested(columns)
        self.title = source.title
        self.has_header = source.has_header
        self.notes = [*source.notes, *cells.notes]
        self.gaps: Mapping[str, Collection[str]] = {}
        self._source = source
        self._columns = dict(cells.columns)
        self._numbers = cells.numbers
        self._requested = columns
        self._place = cells.place
        self._taken: pl.Series | None = None
        self._typed: dict[str, pl.Series] = {}
        self._rows = len(next(iter((cells.columns | cells.numbers).values())))

    def __len__(self) -> int:
        return self._rows

    @property
    def names(self) -> list[str]:
        return list(self._source.names)

    @property
    def index_columns(self) -> list[str]:
        """The columns that hold the index of a saved data frame."""
        return [name for name in self.names if name in self._source.index or names_an_index(name)]

    def find(self, name: str) -> str:
        """The column's name as the file spells it."""
        return name if name in self._columns or name in self._numbers else find_name(name, self._source.names)

    def place(self, row: int) -> str:
        """Where a row, counted from 0, stands in the file: "row 3 (line 5 of 'a.csv')"."""
        return self._place(row if self._taken is None else self._taken[int(row)])

    @property
    def row_numbers(self) -> pl.Series:
        """Each row's number in the file, from 1."""
        return 1 + (pl.int_range(len(self), eager=True) if self._taken is None else self._taken)

    def take(self, rows: Any) -> Self:
        """Some rows, given as a mask or as indices. Messages still name their places in the file."""
        rows = pl.Series(rows)
        indices = rows.arg_true() if rows.dtype == pl.Boolean else rows.cast(pl.UInt32)
        table = copy.copy(self)
        table._taken = indices if self._taken is None else self._taken.gather(indices)
        table._rows = len(indices)
        table._typed = {}
        return table

    def where(self, conditions: Mapping[str, Any], *, empty_ok: bool = False) -> Self:
        """The rows in which each named column has the given value, or one of a list of values.

        A number or a truth value matches however it is spelt: 1 matches "1.0", but not the code "01".
        """
        table = self
        for name, given in conditions.items():
            values = list(given) if isinstance(given, list | tuple | set) else [given]
            cells = table.text(name).fill_null("")
            found = cells.unique(maintain_order=True)
            wanted = canonical(tidy(pl.Series([str(value) for value in values])).fill_null(""))
            matching = found.filter(canonical(found).is_in(wanted.implode()))
            if matching.is_empty() and not empty_ok:
                raise InputError(
                    f"No row of {self.title} has {listed(values)} in column {quoted(cells.name)}, "
                    f"which holds {listed(found.to_list())}."
                )
            table = table.take(cells.is_in(matching.implode()))
        return table

    def missing(self, name: str) -> pl.Series:
        """Which cells are empty or, in a column that is otherwise numbers, mark a gap as NA does."""
        if name in self.gaps:
            return without_missing(self.text(name), self.gaps[name]).is_null()
        values = self.typed(name)
        if values.dtype == pl.String and rules.holds_truth_values(values):
            values = rules.truth_values(values)
        return values.is_null()

    def holds_words(self, name: str) -> bool | None:
        """Whether NA is a label in this column, and no gap. None if the column holds nothing but such marks."""
        values = self.typed(name)
        if values.dtype != pl.String:
            return False
        found = without_gaps(values.unique())
        return not rules.holds_truth_values(found) if found.count() else None

    def complete(self, names: Iterable[str]) -> Self:
        """The rows that have a value in each of these columns."""
        gaps = pl.select(pl.any_horizontal(*map(self.missing, names))).to_series()
        return self.take(~gaps) if gaps.any() else self

    def text(self, name: str) -> pl.Series:
        """Cells without the spaces round them; an empty one is null."""
        with self._explained(name):
            return tidy(self._stored(name).cast(pl.String))

    def labels(self, name: str) -> pl.Series:
        """Classes, groups or ids, such as "01" and "1.10". An empty cell is refused, and so is NA among 0 and 1."""
        stored = self._stored(name)
        if _holds_numbers(stored):
            return self._complete(_without_nan(stored))
        with self._explained(name):
            return self._complete(tidy_labels(stored.cast(pl.String), self.gaps.get(name)))

    def numbers(self, name: str, missing_ok: bool = False, *, spread_ok: bool = False) -> pl.Series:
        """Finite floating-point numbers. With `missing_ok`, gaps are null; with `spread_ok`, 9.3 ± 0.5 is 9.3."""
        stored = self._stored(name, parsed_ok=True)
        mark = self._source.decimal_mark
        with self._explained(name):
            if _holds_numbers(stored):
                numbers = stored if stored.dtype in (pl.Float32, pl.Float64) else stored.cast(pl.Float64)
            elif (plain := plain_numbers(stored.cast(pl.String), mark)) is not None:
                numbers = plain
            else:
                text = self.text(name)
                numbers = rules.required_numbers(without_spread(text) if spread_ok else text, mark)
            if not math.isfinite(numbers.sum()):
                if numbers.is_infinite().any():
                    raise BadCell(numbers.is_infinite(), "which is infinite,", "Mend or remove that row.")
                numbers = _without_nan(numbers)
        return numbers if missing_ok else self._complete(numbers)

    def typed(self, name: str) -> pl.Series:
        """Numbers if every cell is one or is missing (null), else text. Whole numbers are exact; "01" is text."""
        if name not in self._typed:
            values = self._stored_numbers(name)
            if values is None:
                with self._explained(name):
                    values = rules.numbers_or_text(self.text(name), self._source.decimal_mark)
            self._typed[name] = values
        return self._typed[name]

    def feature(self, name: str) -> pl.Series:
        """Numbers, dates or text, with null for what is missing."""
        if (numbers := self._stored_numbers(name)) is not None:
            return numbers
        stored = self._stored(name)
        if stored.dtype.is_temporal():
            return stored
        if stored.dtype in (pl.Categorical, pl.Enum):
            return without_missing(self.text(name)).cast(pl.Categorical)
        with self._explained(name):
            values = rules.feature_values(self.text(name), self._source.decimal_mark)
        return with_plain_spaces(without_missing(values)) if values.dtype == pl.String else values

    def features(self, drop: Iterable[str] = ()) -> pl.DataFrame:
        """Every other column, typed by `feature`. An index and lists are left out, unless asked for by name."""
        dropped = set(map(self.find, drop))
        names = [name for name in self.names if name not in dropped]
        self._load([name for name in names if name not in self._numbers])
        unasked = [name for name in names if name not in map(self.find, self._requested)]
        index = [name for name in self.index_columns if name in unasked]
        lists = [name for name in unasked if name in self._columns and self._columns[name].dtype.is_nested()]
        for reason, left_out in (("a written index", index), ("lists", lists)):
            if left_out:
                self._note(f"Left out as {reason}: {listed(left_out)}.")
        columns = [self.feature(name) for name in names if name not in index + lists]
        for place, values in enumerate(columns):
            if slips := slips_among_categories(values):
                pairs = [f"{quoted(rare)} as {quoted(usual)}" for rare, usual in slips.items()]
                self._note(f"Read in column {quoted(values.name)}: {listed(pairs, 3, quote=False)}.")
                columns[place] = values.replace(slips)
        return pl.DataFrame(columns)

    def _note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(Note(text, "reading"))

    def _load(self, names: Sequence[str]) -> None:
        if absent := [name for name in names if name not in self._columns]:
            self._columns |= self._source.load(absent).columns

    def _stored_numbers(self, name: str) -> pl.Series | None:
        stored = self._stored(name, parsed_ok=True)
        # Only the text shows whether whole numbers are exact, or are codes such as 01.
        in_doubt = self.find(name) in self._numbers and not rules.mostly_fractions(stored.fill_nan(None))
        return _without_nan(stored) if _holds_numbers(stored) and not in_doubt else None

    def _stored(self, name: str, *, parsed_ok: bool = False) -> pl.Series:
        name = self.find(name)
        if parsed_ok and name in self._numbers:
            column = self._numbers[name]
        else:
            if name not in self._columns:
                alike = [other for other in self.names if (other in self._numbers) == (name in self._numbers)]
                self._load(alike if self._source.reads_whole_rows else [name])
            column = self._columns[name]
        # Polars would take these names for patterns; `find` overlooks the added space.
        is_pattern = name == "*" or (name.startswith("^") and name.endswith("$"))
        column = column.alias(f"{name} " if is_pattern else name)
        if self._taken is not None:
            column = column.gather(self._taken)
        if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object):
            raise InputError(
                f"Column {quoted(name)} of {self.title} holds lists, objects or bytes, not single values."
            )
        if column.dtype == pl.Duration:
            return column.dt.total_microseconds() / 1e6
        # As text, a decimal keeps all its digits.
        return without_trailing_zeros(column.cast(pl.String)) if column.dtype == pl.Decimal else column

    def _complete(self, column: pl.Series) -> pl.Series:
        if column.has_nulls():
            row = int(column.is_null().arg_true()[0])
            cell = self._stored(column.name)[row]
            written = f", {quoted(cell)}," if isinstance(cell, str) and cell.strip() else ""
            count = column.null_count()
            more = f", and in {count - 1:,} more ({count:,} of {len(column):,} rows)" if count > 1 else ""
            raise MissingValue(
                f"Column {quoted(column.name)} has a missing value{written} in {self.place(row)}{more}. "
                "Fill it in or remove the row."
            )
        return column

    @contextmanager
    def _explained(self, name: str) -> Iterator[None]:
        try:
            yield
        except BadCell as bad:
            column = self._stored(name)
            raise InputError(
                f"Column {quoted(column.name)} has {quoted(column[bad.row])}, {bad.problem} "
                f"in {self.place(bad.row)}. {bad.advice}"
            ) from None


def _holds_numbers(column: pl.Series) -> bool:
    return column.dtype.is_numeric() or column.dtype == pl.Boolean


def _without_nan(column: pl.Series) -> pl.Series:
    return column.fill_nan(None) if column.dtype.is_float() else column


def read_table(
    source: Location | Any,
    *,
    columns: Iterable[str | None] = (),
    encoding: str = "utf-8",
    empty_rows: bool = False,
) -> Table:
    """Read a table from a file, a folder or a data frame.

    Args:
        source: A path, "-" for standard input, a data frame, or a dict of columns.
        columns: The columns that will be used, which must all exist; None among them is skipped.
            The header is the first row that holds them.
        encoding: The encoding of text without a byte-order mark.
        empty_rows: Whether a row of empty cells among the others counts as a row.

    >>> from foldwise.files.table import read_table
    >>> table = read_table({"site": ["NA", "01"], "score": ["93,5%", "0,8"]})
    >>> table.labels("site").to_list(), table.numbers("score").to_list()
    (['NA', '01'], [0.935, 0.8])
    """
    table = open_table(source, Request([name for name in columns if name is not None], encoding, empty_rows))
    for note in table.notes:
        logging.getLogger("foldwise").warning("%s", note)
    return table


def open_table(source: Location | Any, request: Request) -> Table:
    """`read_table` for a caller that shows the table's notes itself."""
    is_file = isinstance(source, str | PathLike)
    table = Table(open_source(source, request) if is_file else Frame(source), request.columns)
    if not len(table):
        raise InputError(f"There are no rows below the header of {table.title}.")
    return table
