"""Adjustment of p-values for many tests."""

import numpy as np

from foldwise.core.arrays import Column, Floats
from foldwise.core.inputs import as_numbers, refuse_row


def holm(p: Column) -> Floats:
    """Adjust p-values for many tests by Holm's step-down method.

    Args:
        p: The unadjusted p-values. A NaN stays NaN, and does not count as a test.

    Returns:
        The adjusted p-values, in the order given.

    >>> fw.stats.holm([0.01, 0.04, 0.03])
    array([0.03, 0.06, 0.06])
    """
    raw = as_numbers(p, "the p-values", missing_ok=True)
    if (outside := (raw < 0) | (raw > 1)).any():
        raise refuse_row("the list of p-values", int(outside.argmax()), "a value outside 0 to 1")
    order = np.argsort(raw, kind="stable")[: np.count_nonzero(~np.isnan(raw))]
    adjusted = np.full(len(raw), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(raw[order] * np.arange(len(order), 0, -1)), 1.0)
    return adjusted
