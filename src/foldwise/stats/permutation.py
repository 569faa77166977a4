"""The paired permutation test of a mean difference.

Swapping the two models on a subset of the rows lowers the mean just when that subset's differences sum to
more than zero. So the subsets' sums give p, and their means give the interval that inverts it (Hartigan, 1969).
"""

import math

import numpy as np

from foldwise.core.arrays import Array, Column
from foldwise.core.inputs import check_resamples, frozen
from foldwise.core.jit import kernel
from foldwise.core.seeds import generator
from foldwise.core.threads import blocks
from foldwise.stats.differences import paired
from foldwise.stats.result import Alternative, TestResult
from foldwise.stats.tails import IDENTICAL, Question

_ENUMERATED = 18
_BYTES_AT_ONCE = 1 << 22
# Row i holds the bits of i, so one random byte picks a subset of eight rows.
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.float64)


def permutation_test(
    a: Column,
    b: Column | None = None,
    *,
    resamples: int = 9_999,
    seed: int = 0,
    alternative: Alternative = "two-sided",
    confidence: float = 0.95,
) -> TestResult:
    """The paired permutation test of the mean of a − b over independent pairs.

    p is exact with up to 18 non-zero differences, and otherwise comes from random swaps.

    Args:
        a: The first model's scores, or the differences if `b` is left out.
        b: The second model's scores, paired with `a`.
        resamples: The number of random swaps.
        seed: Decides the swaps.
        alternative: "two-sided", "greater" (a is above b) or "less".
        confidence: The level of the interval; the test rejects when p is below 1 − confidence.

    >>> fw.stats.permutation_test([3, 1, 4, 1, 5, 9]).p
    0.03125
    """
    question = Question(alternative, confidence)
    gaps = paired(a, b)
    rng = generator(seed, "permutation")
    check_resamples(resamples)
    differs = gaps.values != 0
    if not differs.any():
        return question.result("permutation", 1.0, effect=0.0, **question.interval(0, 0), note=IDENTICAL)
    # The real part sums the differences, and the imaginary part counts the rows.
    rows = gaps.values + 1j
    subsets = _all_subsets(rows) if len(rows) <= _ENUMERATED else _random_subsets(rows, resamples, rng)
    exact = np.count_nonzero(differs) <= _ENUMERATED
    sums = _all_subsets(gaps.values[differs]) if exact else subsets.real
    noise = gaps.noise[differs].max()
    tails = (np.count_nonzero(side <= noise) / len(sums) for side in (sums, -sums))
    return question.result(
        "permutation" if exact else "permutation_monte_carlo",
        question.p(*tails),
        effect=gaps.mean,
        **question.interval(*_ends(subsets, question.tail)),
        statistic=gaps.mean,
    )


def _all_subsets(values: Array) -> Array:
    sums = np.zeros(1, values.dtype)
    for value in values:
        sums = np.concatenate([sums, sums + value])
    return sums


@kernel
def _add_picks(tables: Array, picks: Array, sums: Array) -> None:
    for octet in range(len(tables)):
        for draw in range(picks.shape[1]):
            sums[draw] += tables[octet, picks[octet, draw]]


def _random_subsets(rows: Array, resamples: int, rng: np.random.Generator) -> Array:
    """The last subset is the empty one, which stands for the data as they are."""
    octets = np.concatenate([rows, np.zeros(-len(rows) % 8)]).reshape(-1, 8)
    sums = np.zeros(resamples + 1, np.complex128)
    for part in blocks(len(octets), max(_BYTES_AT_ONCE // max(resamples, 4_096), 1)):
        tables = octets[part] @ _BITS.T
        picks = rng.bit_generator.random_raw((len(tables), resamples // 8 + 1)).view(np.uint8)
        _add_picks(tables, frozen(picks[:, :resamples]), sums)
    return sums


def _ends(subsets: Array, tail: float) -> tuple[float, float]:
    with np.errstate(invalid="ignore"):
        means = np.sort(subsets.real / subsets.imag)
    filled = int(means.searchsorted(math.nan))
    # An empty subset counts against every value, at both ends.
    outside = math.ceil(round(tail * len(subsets), 6)) - (len(subsets) - filled)
    return (means[outside - 1], means[filled - outside]) if outside > 0 else (-math.inf, math.inf)
