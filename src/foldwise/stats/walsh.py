"""Order statistics of the n(n+1)/2 means of pairs of values (Walsh averages), without listing them."""

import numpy as np

from foldwise.core.arrays import Array, Floats
from foldwise.core.inputs import frozen
from foldwise.core.jit import helper, kernel


@helper
def _split_at(halves: Floats, cuts: Floats, tallies: Array, nearest: Floats) -> None:
    """For each cut: how many means are at most it, the largest of those, and the smallest of the others.

    Each step of a walk waits on the last, so the walks of all the cuts take their steps in turn.
    """
    tallies[:] = 0
    nearest[0] = -np.inf
    nearest[1] = np.inf
    for width in range(len(halves), 0, -1):
        for lane in range(len(cuts)):
            first = tallies[1, lane]
            mean = halves[np.uint64(first)] + halves[np.uint64(first + width - 1)]
            inside = int(mean <= cuts[lane])
            tallies[0, lane] += width * inside
            tallies[1, lane] = first + inside
            nearest[0, lane] = max(nearest[0, lane], mean if inside else -np.inf)
            nearest[1, lane] = min(nearest[1, lane], np.inf if inside else mean)


@kernel(interpretable=True)
def _select(rows: Floats, places: Array, found: Floats) -> None:
    size, lanes = rows.shape[1], len(places)
    cuts = np.empty(lanes)
    tallies = np.empty((2, lanes), np.int64)
    nearest = np.empty((2, lanes))
    for row in range(len(rows)):
        low = found[row]
        low[:] = 2 * rows[row, 0]
        high = np.full(lanes, 2 * rows[row, -1])
        under_low = np.zeros(lanes, np.int64)
        through_high = np.full(lanes, size * (size + 1) // 2)
        step = 0
        while (low < high).any():
            step += 1
            for lane in range(lanes):
                # Interpolating is quick; halving at every third step keeps it from stalling.
                share = (places[lane] + 0.5 - under_low[lane]) / (through_high[lane] - under_low[lane])
                cut = low[lane] + (share if step % 3 else 0.5) * (high[lane] - low[lane])
                cuts[lane] = cut if cut < high[lane] else low[lane]
            _split_at(rows[row], cuts, tallies, nearest)
            for cut_lane in range(lanes):
                count = tallies[0, cut_lane]
                for lane in range(lanes):
                    if places[lane] < count <= through_high[lane]:
                        high[lane], through_high[lane] = nearest[0, cut_lane], count
                    elif under_low[lane] <= count <= places[lane]:
                        low[lane], under_low[lane] = nearest[1, cut_lane], count


def walsh_averages(values: Floats, places: list[int]) -> Floats:
    """For each row of values, the means at these places, counted from 0."""
    found = np.empty((len(values), len(places)))
    _select(frozen(np.sort(values, axis=1) / 2), np.array(places, np.int64), found)
    return found
