"""Blocks of consecutive rows, long enough to serve as the independent units of a dependent series."""

from collections.abc import Sequence

import numpy as np

from foldwise.core.arrays import Codes, Floats

FEWEST_BLOCKS = 5
# More blocks hardly shorten an interval (Schmeiser, 1982), and longer ones catch dependence too faint to measure.
_ENOUGH_BLOCKS = 30
# The share of a mean's variance that may be lost to the dependence between blocks.
_LOST_VARIANCE = 0.05
# Longer series are summed to this many steps. Noise hides a faint, slow drift at the first scale but not at the second.
_FINE_STEPS, _COARSE_STEPS = 2_048, 128
# Over n independent steps, the factor on the variance seldom seems to exceed 1 + this / √n.
_CHANCE_FACTOR = 11


def dependence_of(series: Floats) -> tuple[float, float]:
    """The series' memory, Σ|k|γ(k) / Σγ(k), and the factor by which dependence multiplies its mean's variance.

    Blocks of length b miss memory / b of that variance. The sums stop at the first pair of autocovariances
    that is not positive (Geyer, 1992).
    """
    rows = len(series)
    spectrum = np.fft.rfft(series - series.mean(), 2 * rows)
    covariances = np.fft.irfft(spectrum * spectrum.conj())[: rows - rows % 2]
    positive = covariances[::2] + covariances[1::2] > 0
    kept = covariances[: 2 * (len(positive) if positive.all() else int(positive.argmin()))]
    total = 2 * kept.sum() - kept[:1].sum()
    if not total > 0:
        return 0.0, 1.0
    return 2 * float(np.arange(len(kept)) @ kept) / total, total / kept[0]


def consecutive_blocks(moments: Codes, count: int) -> Codes:
    """Each row's block, given its moment from 0. Blocks are of nearly equal size, and never part a moment."""
    sizes = np.bincount(moments)
    blocks = (np.cumsum(sizes) - sizes) * min(count, len(moments)) // len(moments)
    return (np.cumsum(np.diff(blocks, prepend=0) > 0, dtype=np.int32))[moments]


def _lost_per_block(steps: Codes, series: Sequence[Floats]) -> tuple[float, bool]:
    """The share of the variance that each further block loses, and whether the dependence is beyond chance."""
    sums = (np.bincount(steps, own - own.mean()).astype(np.float64) for own in series)
    memory, factor = np.max([dependence_of(own) for own in sums], axis=0)
    count = int(steps.max()) + 1
    return float(memory) / count, bool(factor > 1 + _CHANCE_FACTOR / count**0.5)


def blocks_of(moments: Codes, series: Sequence[Floats]) -> tuple[Codes, float]:
    """Blocks that suit all of these series, and the share of the variance that they miss, up to a half."""
    steps = consecutive_blocks(moments, _FINE_STEPS)
    series = [np.bincount(steps, own - own.mean()).astype(np.float64) for own in series]
    fine = np.arange(len(series[0]), dtype=np.int32)
    loss, is_clear = _lost_per_block(fine, series)
    slow_loss, drifts = _lost_per_block(consecutive_blocks(fine, _COARSE_STEPS), series)
    if drifts:
        loss, is_clear = max(loss, slow_loss), True
    count = int(np.clip(_LOST_VARIANCE / max(loss, 1e-9), FEWEST_BLOCKS, _ENOUGH_BLOCKS))
    return consecutive_blocks(fine, count)[steps], min(count * loss, 0.5) if is_clear else 0.0
