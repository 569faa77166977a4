"""The one reader of users' tables. Text is read as text; each column is typed when it is asked for."""

import copy
import logging
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from os import PathLike
from typing import Any, Self

import polars as pl

from foldwise.core import limits
from foldwise.core.errors import InputError, listed, quoted
from foldwise.files.columnar import open_frame
from foldwise.files.dates import parse_dates
from foldwise.files.formats import open_source
from foldwise.files.header import find_columns, find_name, folded
from foldwise.files.numbers import BadCell, is_ascii, parse_numbers, plain_numbers, without_missing
from foldwise.files.source import Location, Source
from foldwise.files.spellings import check_spellings

# A feature in which this share of the cells are numbers or dates has typing errors, not categories.
_NEARLY_ALL = 0.9
_FEW_CATEGORIES = 10
_FEW_LABELS = 200
# As numbers, these would lose their leading zeros or their last digits.
_CODE = "^0[0-9]+$|^(?:9|[0-9]{2})[0-9]{18,}$"
_WITH_UNIT = r"^[-+]?[0-9][0-9.,]* ?([\p{L}°][\p{L}/²³]{0,7})$"
_MANY_CATEGORIES = 25
_TOTALS = ("total", "totals", "grand total", "sum", "summe", "gesamt", "合计", "总计")


class MissingValue(InputError):
    """A verb that can leave such rows out adds the name of its option."""


class Table:
    """Columns as named Polars series. Those in `columns` are parsed at once, the others when first used."""

    def __init__(self, source: Source, columns: Sequence[str] = ()) -> None:
        self._source = source
        self.title = source.title
        self.names = list(source.names)
        if not self.names:
            raise InputError(f"There are no columns in {self.title}.")
        cells = source.load(find_columns(columns, self.names, self.title) or self.names)
        self._columns = cells.columns
        self._place = cells.place
        self._taken: pl.Series | None = None
        self._rows = len(next(iter(self._columns.values())))
        self.totals_row = source.last_label if self._ends_in_totals() else None
        """The label of a last row that was left out because it only sums the others."""
        self._rows -= self.totals_row is not None

    def __len__(self) -> int:
        return self._rows

    def find(self, name: str) -> str:
        """The column's name as the file spells it."""
        return find_name(name, self.names)

    def place(self, row: int) -> str:
        """Where a row, counted from 0, stands in the file: "row 3 (line 5 of 'a.csv')"."""
        return self._place(row if self._taken is None else self._taken[int(row)])

    def take(self, rows: Any) -> Self:
        """Some rows, given as a mask or as indices. Messages still name their places in the file."""
        rows = pl.Series(rows)
        indices = rows.arg_true() if rows.dtype == pl.Boolean else rows.cast(pl.UInt32)
        table = copy.copy(self)
        table._taken = indices if self._taken is None else self._taken.gather(indices)
        table._rows = len(indices)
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
            wanted = _canonical(_tidy(pl.Series([str(value) for value in values])).fill_null(""))
            matching = found.filter(_canonical(found).is_in(wanted.implode()))
            if matching.is_empty() and not empty_ok:
                raise InputError(
                    f"No row of {self.title} has {listed(values)} in column {quoted(cells.name)}, "
                    f"which holds {listed(found.to_list())}."
                )
            table = table.take(cells.is_in(matching.implode()))
        return table

    def missing(self, name: str) -> pl.Series:
        """Which cells are empty or, in a column that is otherwise numbers, mark a gap as NA does."""
        return self.typed(name).is_null()

    def complete(self, names: Iterable[str]) -> Self:
        """The rows that have a value in each of these columns."""
        gaps = pl.select(pl.any_horizontal(*map(self.missing, names))).to_series()
        return self.take(~gaps) if gaps.any() else self

    def text(self, name: str) -> pl.Series:
        """Cells without the spaces round them; an empty one is null."""
        with self._explained(name):
            return _tidy(self._stored(name).cast(pl.String))

    def labels(self, name: str) -> pl.Series:
        """Classes, groups or ids: "NA", "01" and "1.10" are labels, and an empty cell is refused."""
        stored = self._stored(name)
        if stored.dtype.is_numeric() or stored.dtype == pl.Boolean:
            return self._complete(_without_nan(stored))
        labels = stored.cast(pl.String)
        # With few labels, a look at the distinct ones usually shows that there is nothing to tidy.
        found = _few_distinct(labels)
        if (
            found is None
            or (found.str.len_bytes() > limits.CELL_LENGTH).any()
            or not _tidy(found).equals(found)
        ):
            labels = self.text(name)
            found = _few_distinct(labels)
        self._complete(labels)
        with self._explained(name):
            check_spellings(labels, [] if found is None else found.to_list())
        return labels

    def numbers(self, name: str, missing_ok: bool = False) -> pl.Series:
        """Finite floating-point numbers. With `missing_ok`, blanks, NA, NaN and ? are null."""
        stored = self._stored(name)
        with self._explained(name):
            if stored.dtype.is_numeric() or stored.dtype == pl.Boolean:
                numbers = stored if stored.dtype == pl.Float32 else stored.cast(pl.Float64)
            else:
                numbers = self._numbers_from_text(name)
            if not numbers.is_finite().all():
                if numbers.is_infinite().any():
                    raise BadCell(numbers.is_infinite(), "which is infinite,", "Mend or remove that row.")
                numbers = _without_nan(numbers)
        return numbers if missing_ok else self._complete(numbers)

    def typed(self, name: str) -> pl.Series:
        """Numbers if every cell is one or is missing (null), else text. Codes such as "01" are text."""
        stored = self._stored(name)
        if stored.dtype.is_numeric() or stored.dtype == pl.Boolean:
            return _without_nan(stored)
        text = self.text(name)
        cells = without_missing(text)
        with self._explained(name):
            numbers = self._numbers_if_any(cells)
        return numbers if numbers is not None and numbers.null_count() == cells.null_count() else text

    def feature(self, name: str) -> pl.Series:
        """Numbers, dates or text, with blanks, NA, NaN and ? as null."""
        stored = self._stored(name)
        if stored.dtype.is_temporal():
            return stored
        if stored.dtype.is_numeric() or stored.dtype == pl.Boolean:
            return _without_nan(stored)
        cells = without_missing(self.text(name))
        with self._explained(name):
            for kind, parse in (("number", self._numbers_if_any), ("date", parse_dates)):
                if (values := parse(cells)) is None:
                    continue
                odd = values.is_null() & cells.is_not_null()
                if not odd.any():
                    return values
                if values.count() >= _NEARLY_ALL * cells.count() and values.n_unique() > _FEW_CATEGORIES:
                    advice = "Mend or empty that cell, or leave the column out."
                    raise BadCell(odd, f"which is not a {kind} like the other cells,", advice)
            units = cells.drop_nulls().head(1000).str.extract(_WITH_UNIT)
            if units.n_unique() == 1 and not units.has_nulls() and cells.n_unique() > _MANY_CATEGORIES:
                raise BadCell(
                    cells.is_not_null(), "which has a unit,", "Move the unit into the column's name."
                )
        return cells

    def features(self, drop: Iterable[str] = ()) -> pl.DataFrame:
        """Every other column, typed by `feature`."""
        dropped = set(map(self.find, drop))
        return pl.DataFrame([self.feature(name) for name in self.names if name not in dropped])

    def _ends_in_totals(self) -> bool:
        if folded(self._source.last_label).rstrip(":") not in _TOTALS or self._rows < 3:
            return False
        for name in self.names[1:]:
            with suppress(InputError):
                numbers = self.numbers(name, missing_ok=True)
                total, above = numbers[-1], numbers[:-1]
                if total and (above != 0).sum() > 1 and math.isclose(total, above.sum(), rel_tol=1e-3):
                    return True
        return False

    def _stored(self, name: str) -> pl.Series:
        name = self.find(name)
        if name not in self._columns:
            self._columns |= self._source.load([n for n in self.names if n not in self._columns]).columns
        # Polars would take these names for patterns; `find` overlooks the added space.
        is_pattern = name == "*" or (name.startswith("^") and name.endswith("$"))
        column = self._columns[name].alias(f"{name} " if is_pattern else name)
        column = column.head(self._rows) if self._taken is None else column.gather(self._taken)
        if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object):
            raise InputError(
                f"Column {quoted(name)} of {self.title} holds lists, objects or bytes, not single values."
            )
        if column.dtype == pl.Duration:
            return column.dt.total_microseconds() / 1e6
        return column.cast(pl.Float64) if column.dtype == pl.Decimal else column

    def _numbers_from_text(self, name: str) -> pl.Series:
        mark = self._source.decimal_mark
        if (numbers := plain_numbers(self._stored(name).cast(pl.String), mark)) is not None:
            return numbers
        cells = without_missing(self.text(name))
        numbers = parse_numbers(cells, mark)
        if numbers.null_count() > cells.null_count():
            truth = cells.str.to_lowercase().replace_strict({"true": 1.0, "false": 0.0}, default=None)
            if truth.null_count() == cells.null_count():
                return truth
            odd = numbers.is_null() & cells.is_not_null()
            raise BadCell(odd, "which is not a number,", "Write a plain number there, such as -1234.5.")
        return numbers

    def _numbers_if_any(self, cells: pl.Series) -> pl.Series | None:
        """Null where a cell is no number; None for a column of words or codes."""
        numeric = cells.drop_nulls().head(1000).str.contains(r"^\W*\d[\d\W]*(?:[eE][-+]?\d+)?$")
        if numeric.sum() < _NEARLY_ALL * len(numeric) or cells.str.contains(_CODE).any():
            return None
        whole = cells.cast(pl.Int64, strict=False)
        if whole.null_count() == cells.null_count():
            return whole
        return _without_nan(parse_numbers(cells, self._source.decimal_mark))

    def _complete(self, column: pl.Series) -> pl.Series:
        if column.has_nulls():
            place = self.place(int(column.is_null().arg_true()[0]))
            count = column.null_count()
            more = f", and in {count - 1:,} more ({count:,} of {len(column):,} rows)" if count > 1 else ""
            raise MissingValue(
                f"Column {quoted(column.name)} has a missing value in {place}{more}. Fill it in or remove the row."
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


def _tidy(text: pl.Series) -> pl.Series:
    text = text.str.strip_chars()
    lengths = text.str.len_bytes()
    if (lengths > limits.CELL_LENGTH).any() and (long := text.str.len_chars() > limits.CELL_LENGTH).any():
        raise BadCell(long, "which is too long,", f"The limit is {limits.CELL_LENGTH:,} characters.")
    if (lengths == 0).any():
        text = text.set(lengths == 0, None)
    return text if is_ascii(text) else text.str.normalize("NFC")


def _canonical(text: pl.Series) -> pl.Series:
    """One spelling for each number and truth value."""
    lowered = text.str.to_lowercase()
    text = lowered.replace_strict({"true": "1", "false": "0"}, default=None).fill_null(text)
    return text.str.replace(r"^(-?[0-9]+)\.0*$|^(-?[0-9]+\.[0-9]*[1-9])0+$", "${1}${2}")


def _few_distinct(labels: pl.Series) -> pl.Series | None:
    """None for ids and words, among which two may well differ only in case."""
    if labels.head(5 * _FEW_LABELS).n_unique() > _FEW_LABELS:
        return None
    found = labels.unique()
    return found if len(found) <= _FEW_LABELS else None


def _without_nan(column: pl.Series) -> pl.Series:
    return column.fill_nan(None) if column.dtype.is_float() else column


def read_table(
    source: Location | Any, *, columns: Iterable[str | None] = (), encoding: str = "utf-8"
) -> Table:
    """Read CSV, TSV, Parquet, JSON Lines or a workbook; "-" is standard input. Or take a data frame or a dict.

    The header is the first row that holds `columns`, which must all exist; None among them is skipped.
    """
    wanted = [name for name in columns if name is not None]
    is_file = isinstance(source, str | PathLike)
    table = Table(open_source(source, wanted, encoding) if is_file else open_frame(source), wanted)
    if not len(table):
        raise InputError(f"There are no rows below the header of {table.title}.")
    if table.totals_row:
        logging.getLogger("foldwise").warning(
            "The last row of %s, %s, sums the others and is left out.", table.title, quoted(table.totals_row)
        )
    return table
