"""Blocks of consecutive rows, long enough to serve as the independent units of a dependent series."""

from collections.abc import Sequence

import numpy as np

from foldwise.core.arrays import Codes, Floats

FEWEST_BLOCKS = 5
# More blocks hardly shorten an interval (Schmeiser, 1982), and longer ones catch dependence too faint to measure.
_ENOUGH_BLOCKS = 30
# The share of a mean's variance that may be lost to the dependence between blocks.
_LOST_VARIANCE = 0.05
# Dependence that is short beside a block does not matter, so longer series are first summed to this many steps.
_STEPS = 4_096


def block_length(series: Floats) -> float:
    """The length at which blocks miss about a twentieth of the variance of the series' mean.

    Blocks of length b miss Σ|k|γ(k) / (b·Σγ(k)) of it. The sums stop at the first pair of autocovariances
    that is not positive (Geyer, 1992). The length of least squared error is shorter, and covers too little.
    """
    rows = len(series)
    spectrum = np.fft.rfft(series - series.mean(), 2 * rows)
    covariances = np.fft.irfft(spectrum * spectrum.conj())[: rows - rows % 2]
    positive = covariances[::2] + covariances[1::2] > 0
    kept = covariances[: 2 * (len(positive) if positive.all() else int(positive.argmin()))]
    total = 2 * kept.sum() - kept[:1].sum()
    memory = 2 * float(np.arange(len(kept)) @ kept) / total if total > 0 else 0.0
    return max(memory / _LOST_VARIANCE, 1.0)


def consecutive_blocks(moments: Codes, count: int) -> Codes:
    """Each row's block, given its moment from 0. Blocks are of nearly equal size, and never part a moment."""
    sizes = np.bincount(moments)
    blocks = (np.cumsum(sizes) - sizes) * min(count, len(moments)) // len(moments)
    return (np.cumsum(np.diff(blocks, prepend=0) > 0, dtype=np.int32))[moments]


def blocks_of(moments: Codes, series: Sequence[Floats]) -> tuple[Codes, bool]:
    """Blocks that suit all of these series, and whether even the fewest miss over a quarter of the variance."""
    steps = consecutive_blocks(moments, _STEPS)
    length = max(block_length(np.bincount(steps, own - own.mean()).astype(np.float64)) for own in series)
    fitting = (int(steps.max()) + 1) / length
    count = min(max(int(fitting), FEWEST_BLOCKS), _ENOUGH_BLOCKS)
    return consecutive_blocks(moments, count), count * _LOST_VARIANCE > fitting / 4
