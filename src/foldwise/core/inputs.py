"""The boundary: whatever users pass becomes checked, read-only NumPy arrays here."""

import math
import re
import struct
from collections.abc import Collection, Mapping, Sequence, Set
from contextlib import suppress
from numbers import Integral, Real
from typing import Any

import numpy as np

from foldwise.core import limits
from foldwise.core.arrays import Array, Column, Floats
from foldwise.core.errors import InputError, RowError, quoted

_PACKED_AT_ONCE = 4096
# Python's own types come first, since the test for an abstract one is slow.
_REAL = float | int | Real
_WHOLE = int | Integral

# Alone, "key", "no" and "number" are as often a song's key, nitric oxide or a count.
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|nr|nbr)$|[\W_](key|no|number)$|^id[\W_]|^(patient|participant|subject|user)(id)?$)"
    r"|[a-z](Id|ID)$|[编序]号"
)


def library_of(values: object) -> str:
    return type(values).__module__.partition(".")[0]


def title_of(values: Column, role: str) -> str:
    """How a message refers to an input: by its column name if it has one, else by its role."""
    name = None if type(values) is np.ndarray else getattr(values, "name", None)
    return f"column {quoted(name)}" if isinstance(name, str) and name else role


def names_an_index(name: str) -> bool:
    """Whether pandas, Arrow or R gave this name to an index that was saved with the data."""
    return re.fullmatch(r"|Unnamed: 0(\.\d+)*|__index_level_\d+__|level_0|\.\.\.1", name) is not None


def names_an_id(name: str) -> bool:
    return _ID_NAME.search(name) is not None


def refuse_row(title: str, row: int, problem: str, advice: str = "") -> InputError:
    """The error for the first bad row, given its index."""
    return RowError(f"{title[0].upper()}{title[1:]} has {problem}", row, advice)


def is_missing(value: object) -> bool:
    if value is None or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return True
    return isinstance(value, (float, np.floating, np.datetime64)) and bool(np.isnan(value))


def frozen(array: Array) -> Array:
    """A contiguous, read-only view: users' data is never changed, and a kernel compiles one variant."""
    view = np.ascontiguousarray(array).view()
    view.setflags(False)  # type: ignore[call-arg]  # By keyword it takes twice as long.
    return view


def packed(values: Sequence[Any]) -> Array | None:
    """A list of Python's numbers as an array, in half the time that NumPy takes; None for any other list."""
    kind = type(values[0]) if values else None
    if kind not in (float, int, bool):
        return None
    if kind is not float:
        with suppress(TypeError, ValueError):  # Class labels mostly fit in bytes, which are quicker still.
            small = np.frombuffer(bytearray(values), np.uint8)
            return small.astype(np.bool_ if kind is bool and small.max() <= 1 else np.int64)
    array = np.empty(len(values), np.float64 if kind is float else np.int64)
    try:
        for start in range(0, len(values), _PACKED_AT_ONCE):
            some = values[start : start + _PACKED_AT_ONCE]
            layout = struct.Struct(f"{len(some)}{'d' if kind is float else 'q'}")
            array[start : start + len(some)] = np.frombuffer(layout.pack(*some), array.dtype)
    except (struct.error, TypeError, OverflowError):
        return None
    return array


def is_plain_series(values: Column) -> bool:
    """Whether it is one column of NumPy's numbers or text, or of Polars' numbers, which needs no closer look."""
    dtype = getattr(values, "dtype", None)
    if isinstance(dtype, np.dtype):
        return dtype.kind != "O" and len(values.shape) == 1
    return dtype is not None and library_of(values) == "polars" and (dtype.is_float() or dtype.is_integer())


def stacked(values: Column) -> Column:
    """Rows of several numbers as a matrix, and an unusual container as a list or an array; the rest as it is."""
    if type(values) is np.ndarray and values.dtype.kind != "O":
        return values
    if is_plain_series(values) or isinstance(values, Mapping | str | Set) or hasattr(values, "columns"):
        return values
    if hasattr(values, "toarray"):
        return values.toarray()
    head: Any
    if not hasattr(values, "__array__"):
        values = list(values) if isinstance(values, Collection) and type(values) is not list else values
        head = values[:1] if type(values) is list else []
    elif library_of(values) in ("pandas", "polars", "pyarrow", "numpy", "narwhals"):
        head = np.asarray(values[:1]) if getattr(values, "ndim", 1) else []
    else:
        return np.asarray(values)
    if not len(head) or not hasattr(head[0], "__len__") or isinstance(head[0], str | Set):
        return values
    try:
        matrix = np.array(values if type(values) is list else np.asarray(values).tolist())
    except ValueError:  # Rows that differ in length are refused where they are read.
        return values
    return matrix if matrix.dtype.kind in "fiub" else values


def _as_numpy(values: Column) -> Array:
    # NumPy would first ask for two attributes that a series takes long to deny.
    return (
        values.to_numpy()
        if type(values).__name__ == "Series" and is_plain_series(values)
        else np.asarray(values)
    )


def first_value(values: Column) -> Any:
    if type(values) is np.ndarray:
        return values.flat[0] if values.size else None
    if is_plain_series(values):
        return first_value(_as_numpy(values))
    first = values[:1]
    return next(iter(first if isinstance(first, list | tuple) else np.asarray(first).ravel()), None)


def as_array(values: Column, title: str, dimensions: tuple[int, ...] = (1,)) -> Array:
    """An array of any type, with an accepted number of dimensions and at least one row."""
    if type(values) is np.ndarray:
        array = values
    elif type(values) is list and (numbers := packed(values)) is not None:
        array = numbers
    elif isinstance(values, np.ndarray) and np.ma.is_masked(values):
        raise refuse_row(title, int(np.argwhere(np.ma.getmask(values))[0, 0]), "a missing value")
    else:
        try:
            array = _as_numpy(values)
        except ValueError as error:
            raise InputError(f"The rows of {title} differ in length.") from error
    if array.ndim == 2 and array.shape[1] == 1 and 1 in dimensions:
        array = array[:, 0]
    if array.ndim not in dimensions:
        wanted = " or ".join({1: "one column", 2: "a table"}.get(d, f"{d} dimensions") for d in dimensions)
        came = f"shape {array.shape}" if array.ndim else f"a {type(values).__name__}"
        raise InputError(f"Expected {wanted} of values for {title}; got {came}.")
    if array.size == 0:
        raise InputError(f"There are no rows in {title}.")
    return array


def as_numbers(
    values: Column,
    role: str,
    *,
    dimensions: tuple[int, ...] = (1,),
    missing_ok: bool = False,
    keep_float32: bool = False,
    unchecked: bool = False,
) -> Floats:
    """Finite 64-bit numbers. With `missing_ok`, a missing value is NaN.

    `unchecked` is for a caller whose own pass would show a value that is not finite, and who then asks again.
    """
    title = title_of(values, role)
    array = as_array(values, title, dimensions)
    kind = array.dtype.kind
    if kind not in "fiub":
        array = _numbers_from_objects(np.asarray(values, dtype=object).reshape(array.shape), title)
    elif not (keep_float32 and array.dtype == np.float32):
        array = array.astype(np.float64, copy=False)
    array = frozen(array)
    if not unchecked and kind not in "iub" and np.count_nonzero(np.isfinite(array)) < array.size:
        bad = np.isinf(array) if missing_ok else ~np.isfinite(array)
        if bad.any():
            place = tuple(np.argwhere(bad)[0])
            problem = "a missing value" if np.isnan(array[place]) else "an infinite value"
            raise refuse_row(title, int(place[0]), problem)
    return array


def _numbers_from_objects(array: Array, title: str) -> Floats:
    numbers = np.empty(array.size)
    for place, value in enumerate(array.flat):
        if is_missing(value):
            numbers[place] = math.nan
        elif isinstance(value, str | bytes | complex) or not hasattr(value, "__float__"):
            row = place // (array.size // len(array))
            raise refuse_row(title, row, f"{quoted(value)}, which is not a number,")
        else:
            numbers[place] = value
    return numbers.reshape(array.shape)


def largest_or_negative(numbers: Array) -> float:
    """The largest float, unless one is NaN or has a minus sign. Their bits sort so, which spares a second pass."""
    return float(np.maximum.reduce(numbers.view(f"u{numbers.itemsize}"), None).view(numbers.dtype))


def as_weights(values: Column | None) -> Floats | None:
    if values is None:
        return None
    title = title_of(values, "the weights")
    weights = as_numbers(values, "the weights", unchecked=True)
    largest = largest_or_negative(weights)
    if not 0 < largest < math.inf:
        if (negative := as_numbers(values, "the weights") < 0).any():
            raise refuse_row(title, int(negative.argmax()), "a negative weight")
        largest = weights.max()
    if not largest:
        raise InputError(f"Every weight in {title} is zero.")
    # Only their ratios matter, and sums of their squares must stay within 64 bits.
    return weights if 1e-50 < largest < 1e50 else frozen(weights / largest)


def check_aligned(columns: Mapping[str, Column | None]) -> None:
    """Refuse unequal lengths and pandas indexes that differ. Keys are roles; None is skipped."""
    first: tuple[str, int] | None = None
    indexed: tuple[str, Any] | None = None
    for role, values in columns.items():
        if values is None:
            continue
        if isinstance(values, (set, frozenset)):
            raise InputError(f"Expected a column of values for {role}; got a set, which has no order.")
        try:
            length = values.shape[0] if hasattr(values, "shape") else len(values)
        except (TypeError, IndexError):
            raise InputError(
                f"Expected a column of values for {role}; got a {type(values).__name__}."
            ) from None
        first = first or (role, length)
        if length != first[1]:
            raise InputError(f"The lengths differ: {first[1]:,} rows in {first[0]} and {length:,} in {role}.")
        if hasattr(type(values), "iloc"):
            indexed = indexed or (role, values.index)
            if not values.index.equals(indexed[1]):
                row = next(i for i, (a, b) in enumerate(zip(values.index, indexed[1], strict=True)) if a != b)
                raise InputError(
                    f"The pandas indexes of {indexed[0]} and {role} differ, first in row {row + 1:,}. "
                    "Align them, or pass .to_numpy() to pair the rows by position."
                )


def check_number(value: Any, name: str, least: float = -math.inf, most: float = math.inf) -> float:
    if not isinstance(value, _REAL) or not math.isfinite(value) or not least <= float(value) <= most:
        lower = f", at least {least:g}" if least > -math.inf else ""
        span = f" from {least:g} to {most:g}" if most < math.inf else lower
        raise InputError(f"{name} must be a finite number{span}; got {quoted(value)}.")
    return float(value)


def check_positive(value: object, name: str) -> float:
    if not isinstance(value, _REAL) or not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be a number above 0; got {quoted(value)}.")
    return float(value)


def check_fraction(value: float, name: str) -> float:
    """A number strictly between 0 and 1, such as a confidence level."""
    if not isinstance(value, _REAL) or not 0 < value < 1:
        raise InputError(f"{name} must lie strictly between 0 and 1; got {quoted(value)}.")
    return float(value)


def check_count(value: int, name: str, least: int = 1) -> int:
    if not isinstance(value, _WHOLE) or value < least:
        raise InputError(f"{name} must be a whole number, at least {least:,}; got {quoted(value)}.")
    return int(value)


def check_resamples(resamples: int) -> int:
    limits.check_limit(check_count(resamples, "resamples", least=20), limits.RESAMPLES, "resamples")
    return int(resamples)


def named_columns(table: Any, role: str) -> dict[str, Column]:
    """The columns of a mapping or of a pandas, Polars or Arrow table, by name."""
    if isinstance(table, Mapping):
        pairs = list(table.items())
    elif library_of(table) == "pandas" and hasattr(table, "columns"):
        pairs = list(table.items())  # Narwhals refuses repeated names in words of its own.
    else:
        import narwhals

        frame = narwhals.from_native(table, pass_through=True)
        frame = frame.collect() if isinstance(frame, narwhals.LazyFrame) else frame
        if not isinstance(frame, narwhals.DataFrame):
            raise InputError(f"Expected a dict or a data frame for {role}; got a {type(table).__name__}.")
        pairs = [(name, frame[name].to_native()) for name in frame.columns]
    columns: dict[str, Column] = {}
    for name, column in pairs:
        if str(name) in columns:
            raise InputError(f"The name {quoted(name)} occurs twice in {role}.")
        columns[str(name)] = column
    return columns
