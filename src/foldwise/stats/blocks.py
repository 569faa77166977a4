"""Blocks of consecutive rows, long enough to serve as the independent units of a dependent series."""

import math

import numpy as np

from foldwise.core.arrays import Floats

FEWEST_BLOCKS = 10
# More blocks hardly shorten an interval (Schmeiser, 1982), and longer ones catch dependence too faint to measure.
_ENOUGH_BLOCKS = 30
# The share of a mean's variance that may be lost to the dependence between blocks.
_LOST_VARIANCE = 0.05


def block_length(series: Floats) -> int:
    """The length at which blocks miss about a twentieth of the variance of the series' mean, or more.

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
    return math.ceil(max(rows // _ENOUGH_BLOCKS, 1, memory / _LOST_VARIANCE))


def consecutive_blocks(rows: int, length: int) -> np.ndarray:
    """Each row's block. The blocks are of nearly equal size, and no fewer than `FEWEST_BLOCKS` if rows allow."""
    count = min(rows, max(rows // length, FEWEST_BLOCKS))
    return np.arange(rows) * count // rows
