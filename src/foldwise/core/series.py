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
    dtype = getattr(column, "dtype", None)
    if getattr(dtype, "storage", None) == "pyarrow":
        return pl.Series(column).alias(name)
    is_category = str(dtype) == "category"
    # With a gap among them, NumPy would round pandas' whole numbers to floating point.
    has_gaps = "int" in str(dtype).lower() and getattr(column, "hasnans", False)
    as_objects = has_gaps or isinstance(column, list | tuple)
    array = np.asarray(column, dtype=object if as_objects else None)
    if array.dtype.kind == "M":
        return pl.Series(name, array.astype("datetime64[us]"))
    if array.dtype.kind == "m":
        return pl.Series(name, array / np.timedelta64(1, "s"))
    if array.dtype.kind in "iubf":
        series = pl.Series(name, array)
    else:
        cells = [None if is_missing(cell) else cell for cell in array.tolist()]
        series = _from_objects(name, cells)
    return as_text(series).cast(pl.Categorical) if is_category else series


def _from_objects(name: str, cells: list[Any]) -> pl.Series:
    """Periods, intervals and whatever else Polars has no one type for become text."""
    if all(isinstance(cell, _NOT_TEXT) for cell in cells):
        series = pl.Series(name, cells, strict=False)
        if series.null_count() == sum(cell is None for cell in cells):
            return series
    return pl.Series(name, [None if cell is None else str(cell) for cell in cells], dtype=pl.String)


def as_text(series: pl.Series) -> pl.Series:
    """Trimmed text, null where missing. A whole number reads the same whether it is stored as 1 or 1.0."""
    if series.dtype.is_float():
        return series.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    text = series.cast(pl.String).str.strip_chars()
    return text.set(text.is_in(_MISSING).fill_null(False), None)
