"""Fast conversion of arrays to integer codes."""

from typing import Any

import numpy as np

from foldwise.core.arrays import Array, Codes
from foldwise.core.inputs import frozen
from foldwise.core.jit import kernel
from foldwise.core.threads import blocks, thread_map

_SMALL = 1 << 12
_BLOCK = 1 << 18


@kernel(interpretable=True)
def _copy_small(values: Array, codes: Codes, present: Array) -> tuple[int, bool]:
    """Copy values as codes. Gives the largest, and whether all below it occur.

    The largest is −1 unless all are whole and index `present`.
    """
    low = high = values[0]
    whole = True
    for row in range(len(values)):
        value = values[row]
        low = min(low, value)
        high = max(high, value)
        code = np.int32(min(max(value, 0), len(present)))
        whole &= code == value
        codes[row] = code
    if not whole or high >= len(present):
        return -1, False
    present[int(low)] = present[int(high)] = True
    for start in range(0, len(codes), _SMALL):
        if present[int(low) : int(high)].all():  # Mostly all have shown in the first rows.
            break
        for code in codes[start : start + _SMALL]:
            present[code] = True
    return int(high), bool(present[: int(high)].all())


def of_numbers(array: Array) -> tuple[Codes, list[Any]]:
    """Codes and the sorted distinct values of numbers or truth values, none of them NaN."""
    dtype = array.dtype
    if dtype.kind == "b":
        codes, bits = of_numbers(array.view(np.uint8) if array.flags.c_contiguous else array.astype(np.uint8))
        return codes, [bool(value) for value in bits]
    if dtype.char == "e" or not dtype.isnative:  # Numba takes neither 16-bit floats nor another byte order.
        array = array.astype(np.float64 if dtype.kind == "f" else np.int64)
    codes = np.empty(len(array), np.int32)
    found = _small_whole_numbers(frozen(array), codes)
    if found is not None:
        return codes, found
    low = array.min().item()
    high = array.max().item()
    if high - low < max(_SMALL, 2 * len(array)) and max(-low, high) < 2**53:
        shifted = np.subtract(array, np.floor(low) if array.dtype.kind == "f" else low, dtype=np.float64)
        found = _small_whole_numbers(frozen(shifted), codes, int(high - low) + 2)
        if found is not None and low == int(low):
            return codes, [value + int(low) for value in found] if low else found
    distinct, inverse = np.unique(array, return_inverse=True)
    found = [int(v) if isinstance(v, float) and v.is_integer() else v for v in distinct.tolist()]
    return inverse.astype(np.int32), found


def _small_whole_numbers(array: Array, codes: Codes, span: int = _SMALL) -> list[Any] | None:
    present = np.zeros(span, np.bool_)
    if len(array) <= _BLOCK:
        high, complete = _copy_small(array, codes, present)
        if complete:
            return list(range(high + 1))
    else:
        parts = blocks(len(array), _BLOCK)
        highs = thread_map(lambda part: _copy_small(array[part], codes[part], present)[0], parts, len(array))
        high = -1 if min(highs) < 0 else max(highs)
    if high < 0:
        return None
    found = present[: high + 1].nonzero()[0].tolist()
    if len(found) <= high:
        codes[:] = looked_up(codes, np.cumsum(present[: high + 1], dtype=np.int32) - 1)
    return found


@kernel(interpretable=True)
def _look_up(codes: Codes, table: Codes, out: Codes) -> None:
    for row in range(len(codes)):
        out[row] = table[np.uint32(codes[row])]


def looked_up(codes: Codes, table: Codes) -> Codes:
    """`table[codes]`, without NumPy's 64-bit copy of the indices."""
    if len(codes) < _BLOCK:
        return table.take(codes)
    out = np.empty(len(codes), np.int32)
    _look_up(frozen(codes), frozen(table), out)
    return out


@kernel
def _hash_rows(letters: Array, codes: Codes, first_rows: Array) -> int:
    """Number the distinct rows of a matrix in order of appearance; −1 if `first_rows` is too short."""
    slots = np.full(4 * len(first_rows), -1, np.int32)
    found = 0
    for row in range(len(letters)):
        mixed = np.uint64(0)
        for place in range(letters.shape[1]):
            mixed = mixed * np.uint64(31) + np.uint64(letters[row, place])
        slot = np.int64((mixed * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(33)) & (len(slots) - 1)
        while slots[slot] >= 0:
            known, differs = first_rows[slots[slot]], False
            for place in range(letters.shape[1]):
                differs |= letters[row, place] != letters[known, place]
            if not differs:
                break
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] < 0:
            if found == len(first_rows):
                return -1
            slots[slot], first_rows[found] = found, row
            found += 1
        codes[row] = slots[slot]
    return found


def of_fixed_text(array: Array) -> tuple[Codes, list[Any]]:
    """Codes and the sorted distinct values of a NumPy array of fixed-width text."""
    if len(array) > _SMALL:
        codes = np.empty(len(array), np.int32)
        letters = frozen(array).view(np.uint32).reshape(len(array), -1)

        def labels_of(part: slice) -> Array:
            first_rows = np.empty(_SMALL, np.int64)
            return array[part][first_rows[: max(_hash_rows(letters[part], codes[part], first_rows), 0)]]

        parts = blocks(len(array), _BLOCK)
        by_part = thread_map(labels_of, parts, len(array))
        if all(map(len, by_part)):
            distinct = np.unique(np.concatenate(by_part))
            for part, labels in zip(parts, by_part, strict=True):
                codes[part] = looked_up(codes[part], np.searchsorted(distinct, labels).astype(np.int32))
            return codes, distinct.tolist()
    distinct, inverse = np.unique(array, return_inverse=True)
    return inverse.astype(np.int32), distinct.tolist()
