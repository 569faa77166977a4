"""When two values of a metric count as equal. Raw scores tie only when they are equal."""

import numpy as np
from numpy.typing import ArrayLike

from foldwise.core.arrays import Floats

TOLERANCE = 1e-10


def difference(a: ArrayLike, b: ArrayLike) -> Floats:
    """a − b, with rounding noise (relative to the values' own magnitude) set to exactly zero."""
    gap = np.subtract(a, b, dtype=np.float64)
    return np.where(np.abs(gap) <= TOLERANCE * np.maximum(np.abs(a), np.abs(b)), 0.0, gap)
