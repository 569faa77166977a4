"""Targets as strata, and time columns as ranks."""

import numpy as np

from foldwise.core import limits
from foldwise.core.arrays import Array, Codes, Column
from foldwise.core.errors import InputError
from foldwise.core.inputs import as_array, as_numbers, is_missing, refuse_row, title_of
from foldwise.core.labels import Labels, as_labels

_FEW_VALUES = 20
_ROWS_PER_CLASS = 10
_BINS = 10
# Months, quarters and weeks, which sort as text.
_PERIOD = r"^[0-9]{4}(?:-[01][0-9]|-?Q[1-4]|-?W[0-9]{2}(?:-?[1-7])?)$"


def strata_of(y: Column | None, stratify: bool | None) -> Labels | None:
    """Classes are strata unless `stratify` is False. Measurements are, in deciles, only if it is True."""
    if y is None and stratify:
        raise InputError("Stratified splits need the target, y.")
    if y is None or stratify is False:
        return None
    if isinstance(y, Labels):
        return y
    if not stratify and len(getattr(y, "shape", ())) == 2 and y.shape[1] > 1:
        return None
    if not stratify and type(y) is np.ndarray and y.dtype.kind == "f" and (y[:100] % 1 > 0).any():
        return None
    labels = as_labels(y, "the target")
    distinct, rows = len(labels.classes), len(labels.codes)
    if not isinstance(labels.classes[0], int | float):
        return labels
    whole = all(isinstance(label, int) for label in labels.classes[: limits.CLASSES])
    if whole and distinct <= max(_FEW_VALUES, min(rows // _ROWS_PER_CLASS, limits.CLASSES)):
        return labels
    if not stratify:
        return None
    counts = labels.counts()
    bins = max(1, min(_BINS, rows // _ROWS_PER_CLASS))
    binned = as_labels(((np.cumsum(counts) - counts) * bins // rows)[labels.codes], "the target")
    return Labels(binned.codes, tuple(f"quantile {place + 1}" for place in range(len(binned.classes))))


def time_ranks(time: Column) -> Codes:
    """0 for the earliest time stamp, 1 for the next, and so on. Takes numbers and dates, also as text."""
    title = title_of(time, "the time column")
    array = as_array(time, title)
    if array.dtype.kind in "OUST":
        array = _from_objects(np.asarray(time, dtype=object).ravel(), title)
    if array.dtype.kind in "mM":
        if np.isnat(array).any():
            raise refuse_row(title, int(np.isnat(array).argmax()), "a missing value")
        array = array.view(np.int64)
    elif array.dtype.kind not in "iu":
        array = as_numbers(array, title)
    if (array[1:] >= array[:-1]).all():
        ranks = np.zeros(len(array), np.int32)
        np.cumsum(array[1:] != array[:-1], out=ranks[1:])
        return ranks
    return np.unique(array, return_inverse=True)[1].astype(np.int32)


def _from_objects(values: Array, title: str) -> Array:
    for row, value in enumerate(values):
        if is_missing(value):
            raise refuse_row(title, row, "a missing value")
    if hasattr(values[0], "ordinal"):  # pandas periods
        return np.array([value.ordinal for value in values])
    # Only text and date objects need Polars, which is slow to load.
    from foldwise.core.cells import explained, numbers_or_text, required_dates
    from foldwise.core.series import as_series, as_text

    series = as_series("time", values)
    if series.dtype.is_numeric() or series.dtype.is_temporal():
        return series.to_numpy()
    text = as_text(series)
    if text.str.contains(_PERIOD).all():
        return text.rank("dense").to_numpy()
    with explained(text, title):
        numbers = numbers_or_text(text)
        return (numbers if numbers.dtype.is_numeric() else required_dates(text)).to_numpy()
