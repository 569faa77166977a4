"""Random streams that depend on the seed and their purpose, never on the order of the work."""

from numbers import Integral
from zlib import crc32

import numpy as np

from foldwise.core.errors import InputError


def generator(seed: int, *purpose: str | int) -> np.random.Generator:
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"The seed must be a whole number, 0 or more; got {seed!r}.")
    key = [crc32(part.encode()) if isinstance(part, str) else int(part) for part in purpose]
    return np.random.default_rng(np.random.SeedSequence(int(seed), spawn_key=key))


def derived_seed(seed: int, *purpose: str | int) -> int:
    """A whole number for a library that takes `random_state`."""
    return int(generator(seed, *purpose).integers(2**31 - 1))
