"""Which settings stay in a search, and which one wins it. Scores are settings by folds; higher is better."""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from foldwise.core.arrays import Array, Floats, Mask

_OPENING_SHARE = 0.4
OPENING_ROWS = 100
# One inner fold of this many rows is enough to tell settings apart.
_LARGE_FOLD = 1_000
# A gain below this share of the leader's standard error is not worth more fits.
_WORTHWHILE = 0.5


def opening_folds(test_sizes: Sequence[int], folds_per_repeat: int) -> int:
    """How many folds every setting runs before any is dropped."""
    enough_rows = int(np.searchsorted(np.cumsum(test_sizes), OPENING_ROWS)) + 1
    return max(2, math.ceil(_OPENING_SHARE * folds_per_repeat), enough_rows)


def fold_pairs(test_sizes: Sequence[int], few: bool) -> list[tuple[int, int]]:
    """Pairs of one repeat's folds. A fit without both gives each fold's search a score on the other.

    With `few`, a search gets only the folds that would open a race, and just one if that is large.
    """
    folds = len(test_sizes)
    if not few:
        return list(combinations(range(folds), 2))
    if min(test_sizes) >= _LARGE_FOLD:
        return [(fold, (fold + 1) % folds) for fold in range(0, folds, 2)]
    reach = math.ceil(opening_folds(test_sizes, folds - 1) / 2)
    return [(a, b) for a, b in combinations(range(folds), 2) if min(b - a, a + folds - b) <= reach]


def _standard_error(scores: Floats, folds: int) -> Floats:
    return scores.std(axis=-1, ddof=1) / math.sqrt(folds)


def survivors(scores: Floats, all_folds: int, flexibility: Array | None = None) -> Mask:
    """Settings whose paired gap to the leader, plus its standard error, would still be a worthwhile gain.

    Given `flexibility` (the one-standard-error rule), a simpler setting need only come within one error.
    """
    leader = int(scores.mean(axis=1).argmax())
    gaps = scores - scores[leader]
    hope = gaps.mean(axis=1) + _standard_error(gaps, scores.shape[1])
    error = _standard_error(scores[leader], all_folds)
    alive = hope > _WORTHWHILE * error
    if flexibility is not None:
        alive |= (flexibility < flexibility[leader]) & (hope >= -error)
    alive[leader] = True
    return alive


def winner(scores: Floats, flexibility: Array | None = None) -> int:
    """The first best, as in GridSearchCV; given `flexibility`, the simplest within a standard error of it."""
    means = np.nan_to_num(scores.mean(axis=1), nan=-np.inf)
    best = int(means.argmax())
    if flexibility is None or scores.shape[1] < 2 or not np.isfinite(means[best]):
        return best
    near = means >= means[best] - _standard_error(scores[best], scores.shape[1])
    return int(np.where(near, flexibility, np.inf).argmin())
