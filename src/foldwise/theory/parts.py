"""Each row's bias and variance, from totals over the rounds of training.

Totals come per block of rounds, with shape (blocks, ...). Every result has one more entry on that axis:
entry 0 uses all the rounds, and entry b + 1 leaves block b out, for the jackknife.
"""

from collections.abc import Sequence

import numpy as np

from foldwise.core.arrays import Array, Floats, Mask

Parts = dict[str, Floats]


def _leaving_out(totals: Array) -> Array:
    whole = totals.sum(axis=0, keepdims=True)
    return np.concatenate([whole, whole - totals])


def squared(
    predictions: Floats, tested: Mask, blocks: Sequence[int], y: Floats, truth: Floats | None, unbiased: bool
) -> Parts:
    """`y` has a column per measurement. Rows without enough rounds are NaN."""
    # Summing about one of the row's own predictions keeps a small variance from cancelling.
    shift = predictions[tested.argmax(axis=0), np.arange(len(y))]
    offsets = np.where(tested, predictions - shift, 0.0)
    rounds, sums, squares = (
        _leaving_out(np.add.reduceat(cells, blocks, axis=0, dtype=np.float64))
        for cells in (tested, offsets, offsets**2)
    )
    rounds[rounds <= unbiased] = np.nan
    mean = sums / rounds
    spread = (squares / rounds - mean**2).clip(0)
    loss = (mean + (shift - y.mean(axis=1))) ** 2 + y.var(axis=1) + spread
    variance = spread * rounds / (rounds - unbiased)
    if truth is not None:
        bias = (mean + (shift - truth)) ** 2 + spread - variance
        return {"loss": loss, "bias": bias, "variance": variance, "noise": loss - bias - variance}
    if y.shape[1] > 1:
        noise = y.var(axis=1, ddof=1) + 0 * loss
        return {"loss": loss, "bias": loss - variance - noise, "variance": variance, "noise": noise}
    return {"loss": loss, "bias": loss - variance, "variance": variance}


def zero_one(
    predictions: Array, tested: Mask, blocks: Sequence[int], y: Array, truth: Array | None, classes: int
) -> Parts:
    """Domingos's decomposition, on class codes. Classes that tie for the main prediction share it."""
    rows = np.arange(len(y))
    block = np.searchsorted(blocks, np.arange(len(predictions)), side="right") - 1
    cells = (block[:, None] * classes + predictions) * len(rows) + rows
    votes = np.bincount(cells[tested], minlength=len(blocks) * classes * len(rows))
    votes = _leaving_out(votes.reshape(len(blocks), classes, len(rows)))
    rounds = votes.sum(axis=1, dtype=np.float64)
    most = votes.max(axis=1)
    rounds[rounds == 0] = np.nan
    separate = truth is not None or y.shape[1] > 1
    if truth is None:  # The best possible prediction is the commonest measurement.
        truth = y[rows, (y[:, :, None] == y[:, None, :]).sum(axis=2).argmax(axis=1)]
    right = votes[:, truth, rows]
    unbiased = (right == most) / (votes == most[:, None]).sum(axis=1) + 0 * rounds
    variance = 1 - most / rounds
    loss = 1 - votes[:, y, rows[:, None]].mean(axis=2) / rounds
    parts = {
        "loss": loss,
        "bias": 1 - unbiased,
        "variance": variance,
        "unbiased_variance": unbiased * variance,
        "biased_variance": (1 - unbiased) * right / rounds,
    }
    return parts | ({"noise": loss - (1 - right / rounds)} if separate else {})
