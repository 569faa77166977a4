"""Sorting scores into steps: the weight of each class at each distinct score, from the highest down."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from foldwise.core.arrays import Array, Floats, Indices, Mask
from foldwise.core.inputs import frozen
from foldwise.core.jit import kernel
from foldwise.core.threads import blocks, thread_map

_TILE = 1 << 15
_WORTH_HALVING = 1 << 18
_LOOK_AHEAD = 16
_MAGNITUDE = 2**63 - 1


class Steps(NamedTuple):
    scores: Floats
    positives: Floats
    negatives: Floats


@kernel
def _pack(bits: Array, top: int, dropped: int, index_bits: int, keys: Array) -> None:
    for row in range(len(bits)):
        level = bits[row] if bits[row] >= 0 else -(bits[row] & _MAGNITUDE)
        below_top = np.uint64(top) - np.uint64(level)
        keys[row] = (below_top >> np.uint64(dropped) << np.uint64(index_bits)) | np.uint64(row)


@kernel
def _mend(order: Indices, ordered: Floats) -> bool:
    """Insertion sort, which gives up unless the scores are nearly in order."""
    budget = 8 * len(order)
    for end in range(1, len(order)):
        place, score, row = end, ordered[end], order[end]
        while place > 0 and ordered[place - 1] < score:
            ordered[place], order[place] = ordered[place - 1], order[place - 1]
            place -= 1
        if place < end:
            ordered[place], order[place] = score, row
            budget -= end - place
            if budget < 0:
                return False
    return True


def gathered(values: Array, order: Indices) -> Array:
    """`values[order]`, on threads, since it waits on memory."""
    out = np.empty(len(order), values.dtype)
    parts = blocks(len(order), 1 << 18)
    thread_map(lambda part: values.take(order[part], out=out[part], mode="clip"), parts, len(order) // 2)
    return out


def descending(scores: Array) -> tuple[Indices, Floats]:
    """The rows from the highest score to the lowest, and their scores.

    NumPy sorts values several times faster than indices, so each index rides in its key's lowest bits.
    """
    scores = frozen(scores.astype(np.float64, copy=False))
    if len(scores) > 20_000:
        ends = np.array([scores.max(), scores.min()]).view(np.int64).tolist()
        top, bottom = (end if end >= 0 else -(end & _MAGNITUDE) for end in ends)
        index_bits = len(scores).bit_length()
        keys = np.empty(len(scores), np.uint64)
        _pack(
            scores.view(np.int64),
            top,
            max(0, (top - bottom).bit_length() + index_bits - 64),
            index_bits,
            keys,
        )
        keys.sort()
        order = np.bitwise_and(keys, np.uint64(2**index_bits - 1), out=keys).view(np.intp)
        ordered = gathered(scores, order)
        if _mend(order, ordered):
            return order, ordered
    order = np.argsort(-scores)
    return order, scores[order]


@kernel(interpretable=True)
def _split(positive: Mask, scores: Array, room: Array, taken: int, left: int) -> tuple[int, int]:
    # Both sides are written and one advances, so there is no branch to mispredict.
    for row in range(len(scores)):
        room[np.uint64(taken)] = room[np.uint64(left)] = scores[row]
        taken += int(positive[row])
        left += 1 - int(positive[row])
    return taken, left


def sorted_sides(parts: Sequence[tuple[Mask, Array]]) -> tuple[Array, Array]:
    """The scores of the positives and of the negatives, each ascending after a first entry of −infinity.

    Each part says which of its rows are positive, and gives their scores.
    """
    rows = count = 0
    for positive, _ in parts:
        rows += len(positive)
        count += int(np.count_nonzero(positive))
    # Each side has room for the entry before it, and for one write past its end.
    room = np.empty(rows + 4, parts[0][1].dtype)
    room[0] = room[count + 2] = -np.inf
    taken, left = 1, count + 3
    for positive, scores in parts:
        taken, left = _split(positive, frozen(scores), room, taken, left)
    sides = room[: count + 1], room[count + 2 : -1]
    smaller, larger = sides if 2 * count < rows else sides[::-1]
    pieces = [larger, smaller]
    if len(larger) > max(2 * len(smaller), _WORTH_HALVING):  # Or one thread would do most of the work.
        larger.partition(rows // 2)
        pieces = [larger[: rows // 2], larger[rows // 2 :], smaller]
    thread_map(np.ndarray.sort, pieces, 4 * rows)
    return sides


@kernel(interpretable=True)
def _merge(positives: Array, negatives: Array, high: int, low: int, steps: Floats) -> tuple[int, int, int]:
    """Fill `steps` downwards from positives[high] and negatives[low]; gives their count and where it stopped."""
    count = 0
    while high + low > 0 and count < steps.shape[1]:
        a = positives[np.uint64(high)]
        b = negatives[np.uint64(low)]
        score = max(a, b)
        next_high = high - int(a >= b)
        next_low = low - int(b >= a)
        while positives[np.uint64(next_high)] == score:
            next_high -= 1
        while negatives[np.uint64(next_low)] == score:
            next_low -= 1
        steps[0, count], steps[1, count], steps[2, count] = score, high - next_high, low - next_low
        high, low, count = next_high, next_low, count + 1
    return count, high, low


@kernel(interpretable=True)
def _merge_runs(
    positives: Array, negatives: Array, high: int, low: int, steps: Floats
) -> tuple[int, int, int]:
    """As `_merge`, but the negatives between two positives are one step, since curves are straight there."""
    count = 0
    while high + low > 0 and count + 1 < steps.shape[1]:
        score, top = positives[np.uint64(high)], low
        above = _LOOK_AHEAD
        while above == _LOOK_AHEAD and low >= _LOOK_AHEAD:  # Counted at once, with no branch to mispredict.
            above = 0
            for step in range(_LOOK_AHEAD):
                above += int(negatives[np.uint64(low + 1 - _LOOK_AHEAD) + np.uint64(step)] > score)
            low -= above
        while negatives[np.uint64(low)] > score:
            low -= 1
        steps[0, count] = negatives[min(low + 1, top)]
        steps[1, count] = 0
        steps[2, count] = top - low
        count += int(top > low)
        if high:
            first, top = high, low
            while positives[np.uint64(high)] == score:
                high -= 1
            while negatives[np.uint64(low)] == score:
                low -= 1
            steps[0, count], steps[1, count], steps[2, count] = score, first - high, top - low
            count += 1
    return count, high, low


def merged_steps(positives: Array, negatives: Array, every_score: bool = False) -> Iterator[Steps]:
    """The steps of `sorted_sides`, a tile at a time. Each tile overwrites the last."""
    high, low = len(positives) - 1, len(negatives) - 1
    tile = np.empty((3, min(_TILE, high + low + 1)))
    merge = _merge if every_score else _merge_runs
    while high + low > 0:
        count, high, low = merge(positives, negatives, high, low, tile)
        yield Steps(tile[0, :count], tile[1, :count], tile[2, :count])


@kernel(interpretable=True)
def _collect(ordered: Floats, signed: Floats, start: int, steps: Floats) -> tuple[int, int]:
    count, row = 0, start
    while row < len(ordered) and count < steps.shape[1]:
        score, positives, negatives = ordered[row], 0.0, 0.0
        while row < len(ordered) and ordered[row] == score:
            positives += max(signed[row], 0.0)
            negatives += max(-signed[row], 0.0)
            row += 1
        steps[0, count], steps[1, count], steps[2, count] = score, positives, negatives
        count += 1
    return count, row


def signed_weights(positive: Mask, weights: Floats | None) -> Floats:
    """Each row's weight, negated for the negatives, so that one look-up gives both."""
    signs = positive * 2.0 - 1.0
    return signs if weights is None else np.multiply(signs, weights, out=signs)


def collected_steps(ordered: Floats, signed: Floats) -> Iterator[Steps]:
    """The steps of scores in descending order with their signed weights. Each tile overwrites the last."""
    tile = np.empty((3, min(_TILE, len(ordered))))
    row = 0
    while row < len(ordered):
        count, row = _collect(ordered, signed, row, tile)
        yield Steps(tile[0, :count], tile[1, :count], tile[2, :count])
