"""The columns of any table as Polars series, read as numbers, dates or text."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from foldwise.core.arrays import Floats
from foldwise.core.errors import quoted
from foldwise.core.inputs import as_array, named_columns, refuse_row
from foldwise.core.series import as_series as as_series
from foldwise.core.series import as_text as as_text

_ISO_DATE = r"^\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?$"


def has_names(table: Any) -> bool:
    return isinstance(table, Mapping) or hasattr(table, "columns")


def columns_of(table: Any) -> dict[str, Any]:
    """By name; the columns of an array are x1, x2 and so on."""
    if has_names(table):
        return named_columns(table, "X")
    if isinstance(table, list | tuple):
        table = np.array(table, dtype=object)
    array = as_array(table, "X", (1, 2))
    return {f"x{place + 1}": column for place, column in enumerate(array.reshape(len(array), -1).T)}


def holds_numbers(text: pl.Series) -> bool:
    """Codes such as 01 are not numbers."""
    return _parsed(text).null_count() == text.null_count() and not text.str.contains(r"^0\d").any()


def refuse_ledger_signs(text: pl.Series) -> None:
    """Amounts whose negatives are written (1.5) or 1.5- would otherwise pass for labels."""
    odd = _parsed(text).is_null() & text.is_not_null()
    if 0 < odd.sum() < text.count() and text.filter(odd).str.contains(r"^(\(\d[\d.,]*\)|\d[\d.,]*-)$").all():
        row = odd.arg_true()[0]
        advice = "Write negative numbers as -1.5, or leave the column out."
        raise refuse_row(f"column {quoted(text.name)}", row, f"{quoted(text[row])} among numbers,", advice)


def holds_dates(text: pl.Series) -> bool:
    return bool(text.str.contains(_ISO_DATE).all()) and _dated(text).null_count() == text.null_count()


def _parsed(text: pl.Series) -> pl.Series:
    return text.cast(pl.Float64, strict=False)


def _dated(text: pl.Series) -> pl.Series:
    # To the minute and by the local clock, which is what a model can use.
    minute = (text.str.replace("T", " ") + " 00:00").str.slice(0, 16)
    return minute.str.to_datetime("%Y-%m-%d %H:%M", strict=False)


def _refuse_unread(text: pl.Series, read: pl.Series, what: str) -> None:
    unread = (read.is_null() & text.is_not_null()).arg_true()
    if len(unread):
        raise refuse_row(f"column {quoted(text.name)}", unread[0], f"{quoted(text[unread[0]])}, not {what},")


def as_floats(series: pl.Series) -> Floats:
    """NaN where missing."""
    if series.dtype == pl.Duration:
        series = series.dt.total_microseconds() / 1e6
    elif series.dtype == pl.Time:
        series = series.cast(pl.Int64) / 1e9
    elif not series.dtype.is_numeric() and series.dtype != pl.Boolean:
        text = as_text(series)
        series = _parsed(text.str.to_lowercase().replace({"true": "1", "false": "0"}))
        _refuse_unread(text, series, "a number")
    numbers = series.cast(pl.Float64).to_numpy()
    if np.isinf(numbers).any():
        raise refuse_row(
            f"column {quoted(series.name)}", int(np.isinf(numbers).argmax()), "an infinite value"
        )
    return numbers


def date_parts(series: pl.Series) -> list[Floats]:
    """Days since 1970, the month, the weekday and the hour."""
    if series.dtype not in (pl.Date, pl.Datetime):
        text = as_text(series)
        series = _dated(text)
        _refuse_unread(text, series, "a date such as 2024-01-31")
    moment = series.cast(pl.Datetime("us")) if series.dtype == pl.Date else series
    parts = [moment.dt.epoch("s") / 86_400, moment.dt.month(), moment.dt.weekday(), moment.dt.hour()]
    return [part.cast(pl.Float64).to_numpy() for part in parts]


def words_in(text: pl.Series) -> pl.Series:
    """Each cell's distinct words. Chinese and Japanese, written without spaces, go by character."""
    unspaced = r"\p{Han}\p{Hiragana}\p{Katakana}"
    return (
        text.fill_null("")
        .str.to_lowercase()
        .str.extract_all(rf"[{unspaced}]|[\w--{unspaced}]+")
        .list.unique()
    )
