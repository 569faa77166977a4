"""The one rule for what a column of text holds: numbers, dates or words. Every cell has a say."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from foldwise.core.date_text import parse_dates
from foldwise.core.errors import quoted
from foldwise.core.inputs import names_an_id, refuse_row
from foldwise.core.number_text import BadCell, parse_numbers, without_gaps

TRUTH_VALUES = {"true": 1.0, "false": 0.0}
# A feature in which this share of the cells are numbers or dates has typing errors, not categories.
_NEARLY_ALL = 0.9
_FEW_CATEGORIES = 10
_MANY_CATEGORIES = 25
# As numbers, these would lose their leading zeros or their last digits.
_CODE = "^0[0-9]+$|^-?[0-9]{19,}$"
_NUMBER_LIKE = r"^\W*\d[\d\W]*(?:[eE][-+]?\d+)?$|^[-+]?(?i)inf(?:inity)?$"
_DATE_LIKE = r"^(?:[0-9]{1,4}[-/. 年]|[A-Za-z]{3,9}\.? [0-9])"
_LEDGER_NEGATIVE = r"^(?:\([0-9][0-9.,]*\)|[0-9][0-9.,]*-)$"
_WITH_UNIT = r"^[-+]?[0-9][0-9.,]* ?([\p{L}°][\p{L}/²³]{0,7})$"


def mostly_fractions(numbers: pl.Series) -> bool:
    return 2 * (numbers != numbers.floor()).sum() > len(numbers)


def _nearly_all(cells: pl.Series, pattern: str) -> bool:
    return cells.count() > 0 and cells.str.contains(pattern).sum() >= _NEARLY_ALL * cells.count()


def _numbers_if_any(cells: pl.Series, decimal_mark: str | None) -> pl.Series | None:
    """Null where a cell is no number; None for a column of words or codes. Whole numbers stay exact."""
    whole = cells.cast(pl.Int64, strict=False)
    if whole.count() == cells.count() > 0:
        return None if cells.filter(cells.str.len_bytes() > 1).str.starts_with("0").any() else whole
    if not _nearly_all(cells, _NUMBER_LIKE):
        return None
    has_codes = cells.str.contains(_CODE).any()
    if has_codes and not mostly_fractions(cells.str.replace(",", ".").cast(pl.Float64, strict=False)):
        return None
    return parse_numbers(cells, decimal_mark).fill_nan(None)


def _dates_if_any(cells: pl.Series) -> pl.Series | None:
    return parse_dates(cells) if _nearly_all(cells, _DATE_LIKE) else None


def truth_values(cells: pl.Series) -> pl.Series:
    """1 for true and 0 for false, in any letter case; null for anything else."""
    return cells.str.to_lowercase().replace_strict(TRUTH_VALUES, default=None, return_dtype=pl.Float64)


def holds_truth_values(text: pl.Series) -> bool:
    found = without_gaps(text.unique())
    return truth_values(found).count() == found.count() > 0


def required_numbers(text: pl.Series, decimal_mark: str | None = None) -> pl.Series:
    """A column that has to be numbers or truth values, with its gaps as null."""
    cells = without_gaps(text)
    numbers = parse_numbers(cells, decimal_mark)
    if numbers.count() < cells.count():
        numbers = numbers.fill_null(truth_values(cells))
        if (odd := numbers.is_null() & cells.is_not_null()).any():
            raise BadCell(odd, "which is not a number,", "Write a plain number there, such as -1234.5.")
    return numbers


def required_dates(text: pl.Series, *, local: bool = False) -> pl.Series:
    """A column that has to be dates, with its gaps as null."""
    cells = without_gaps(text)
    dates = parse_dates(cells, local=local)
    if (odd := dates.is_null() & cells.is_not_null()).any():
        raise BadCell(odd, "which is not a date,", "Write dates as 2024-03-31 or 2024-03-31 14:05.")
    return dates


def numbers_or_text(text: pl.Series, decimal_mark: str | None = None) -> pl.Series:
    """Numbers if every cell is one or marks a gap, else the text itself."""
    cells = without_gaps(text)
    numbers = _numbers_if_any(cells, decimal_mark)
    return numbers if numbers is not None and numbers.count() == cells.count() else text


def feature_values(text: pl.Series, decimal_mark: str | None = None) -> pl.Series:
    """Numbers, else dates, else the text itself. Text that only slips keep from being either is refused."""
    cells = without_gaps(text)
    for kind in ("number", "date"):
        values = _numbers_if_any(cells, decimal_mark) if kind == "number" else _dates_if_any(cells)
        if values is None:
            continue
        odd = values.is_null() & cells.is_not_null()
        if not odd.any():
            return values
        if names_an_id(text.name):  # Among ids, 207a is no slip.
            return text
        if values.count() >= _NEARLY_ALL * cells.count() and values.n_unique() > _FEW_CATEGORIES:
            advice = "Mend or empty that cell, or leave the column out (--drop). If it is an id, make it the group."
            raise BadCell(odd, f"which is not a {kind} like the other cells,", advice)
    _refuse_measurements(cells)
    return text


def _refuse_measurements(cells: pl.Series) -> None:
    """Numbers with a unit, or with negatives written (1.5) or 1.5-, would become hundreds of categories."""
    found = cells.drop_nulls().unique()
    if len(found) <= _FEW_CATEGORIES + 2:
        return
    words = found.filter(found.cast(pl.Float64, strict=False).is_null())
    if 0 < len(words) < len(found) and words.str.contains(_LEDGER_NEGATIVE).all():
        advice = "Write negative numbers as -1.5, or leave the column out."
        raise BadCell(cells.is_in(words.implode()), "which stands among numbers,", advice)
    has_units = len(found) > _MANY_CATEGORIES and found.str.contains(_WITH_UNIT).all()
    if has_units and found.str.extract(_WITH_UNIT).n_unique() == 1:
        raise BadCell(cells.is_not_null(), "which has a unit,", "Move the unit into the column's name.")


@contextmanager
def explained(text: pl.Series, title: str = "") -> Iterator[None]:
    """Turns a bad cell of a column in memory into an error that names its row."""
    try:
        yield
    except BadCell as bad:
        problem = f"{quoted(text[bad.row])}, {bad.problem}"
        raise refuse_row(title or f"column {quoted(text.name)}", bad.row, problem, bad.advice) from None
