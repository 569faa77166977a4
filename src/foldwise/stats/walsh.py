"""Order statistics of the n(n+1)/2 means of pairs of values (Walsh averages), without listing them."""

import numpy as np

from foldwise.core.arrays import Array, Floats
from foldwise.core.inputs import frozen
from foldwise.core.jit import helper, kernel


@helper
def _split_at(halves: Floats, cut: float) -> tuple[int, float, float]:
    """How many means are at most `cut`, the largest of those, and the smallest of the others."""
    count, below, above = 0, -np.inf, np.inf
    first, last = 0, len(halves) - 1
    while first <= last:
        mean = halves[first] + halves[last]
        inside = mean <= cut
        count += (last - first + 1) * inside
        below = max(below, mean if inside else -np.inf)
        above = min(above, np.inf if inside else mean)
        first, last = first + inside, last - (not inside)
    return count, below, above


@kernel(interpretable=True)
def _select(rows: Floats, places: Array, found: Floats) -> None:
    size = rows.shape[1]
    for row in range(len(rows)):
        halves = rows[row]
        low, under_low, through_high = 2 * halves[0], 0, 0
        high = low
        for wanted in range(len(places)):  # They ascend, so each search starts where the last one ended.
            place = places[wanted]
            if place >= through_high:
                high, through_high = 2 * halves[-1], size * (size + 1) // 2
            step = 0
            while low < high:
                # Interpolating is quick; halving at every third step keeps it from stalling.
                step += 1
                share = (place + 0.5 - under_low) / (through_high - under_low) if step % 3 else 0.5
                cut = low + share * (high - low)
                count, below, above = _split_at(halves, cut if cut < high else low)
                if count > place:
                    high, through_high = below, count
                else:
                    low, under_low = above, count
            found[row, wanted] = low


def walsh_averages(values: Floats, places: list[int]) -> Floats:
    """For each row of values, the means at these ascending places, counted from 0."""
    found = np.empty((len(values), len(places)))
    _select(frozen(np.sort(values, axis=1) / 2), np.array(places, np.int64), found)
    return found
