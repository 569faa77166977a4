"""A column of any library as a Polars series."""

from datetime import date, time, timedelta
from numbers import Number
from typing import Any

import numpy as np
import polars as pl

from foldwise.core.inputs import is_missing, library_of

_MISSING = ["", "?"]
_NOT_TEXT = (type(None), Number, np.bool_, date, time, timedelta, list, tuple, dict, np.ndarray)


def as_series(name: str, column: Any) -> pl.Series:
    if library_of(column) in ("polars", "pyarrow"):
        return pl.Series(column).alias(name)
    if library_of(column) == "pandas" and getattr(column.dtype, "tz", None) is not None:
        column = column.dt.tz_convert(None)
    is_category = str(getattr(column, "dtype", "")) == "category"
    array = np.array(column, dtype=object) if isinstance(column, list | tuple) else np.asarray(column)
    if array.dtype.kind == "M":
        return pl.Series(name, array.astype("datetime64[us]"))
    if array.dtype.kind == "m":
        return pl.Series(name, array / np.timedelta64(1, "s"))
    if array.dtype.kind in "iubf":
        series = pl.Series(name, array)
    else:
        cells = [None if is_missing(cell) else cell for cell in array.tolist()]
        if not all(isinstance(cell, _NOT_TEXT) for cell in cells):  # Periods and intervals are labels too.
            cells = [None if cell is None else str(cell) for cell in cells]
        series = pl.Series(name, cells, strict=False)
    return as_text(series).cast(pl.Categorical) if is_category else series


def as_text(series: pl.Series) -> pl.Series:
    """Trimmed text, null where missing. A whole number reads the same whether it is stored as 1 or 1.0."""
    if series.dtype.is_float():
        return series.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    text = series.cast(pl.String).str.strip_chars()
    return text.set(text.is_in(_MISSING).fill_null(False), None)
