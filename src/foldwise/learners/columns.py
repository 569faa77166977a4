"""The columns of any table as Polars series, read as numbers, dates or text."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from foldwise.core.arrays import Floats
from foldwise.core.cells import explained, required_dates, required_numbers
from foldwise.core.errors import quoted
from foldwise.core.inputs import as_array, named_columns, refuse_row
from foldwise.core.series import as_series as as_series
from foldwise.core.series import as_text as as_text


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


def as_floats(series: pl.Series) -> Floats:
    """NaN where missing."""
    if series.dtype == pl.Duration:
        series = series.dt.total_microseconds() / 1e6
    elif series.dtype == pl.Time:
        series = series.cast(pl.Int64) / 1e9
    elif not series.dtype.is_numeric() and series.dtype != pl.Boolean:
        text = as_text(series)
        with explained(text):
            series = required_numbers(text)
    numbers = series.cast(pl.Float64).to_numpy()
    if np.isinf(numbers).any():
        raise refuse_row(
            f"column {quoted(series.name)}", int(np.isinf(numbers).argmax()), "an infinite value"
        )
    return numbers


def date_parts(series: pl.Series, in_utc: bool) -> list[Floats]:
    """Days since 1970, the month, the weekday and the hour."""
    if series.dtype not in (pl.Date, pl.Datetime):
        text = as_text(series)
        with explained(text):
            series = required_dates(text, local=not in_utc)
        # To the minute, which is what a model can use.
        series = series.cast(pl.Datetime("us")).dt.truncate("1m")
    moment = series.cast(pl.Datetime("us")) if series.dtype == pl.Date else series
    if in_utc:
        moment = moment.dt.convert_time_zone("UTC")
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
