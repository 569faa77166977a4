"""Tests of differences in mean rank: Nemenyi's, Bonferroni-Dunn, and the plain z test beneath both."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations
from typing import Any

import numpy as np
from scipy import special

from foldwise.core.arrays import Floats
from foldwise.core.direction import Better
from foldwise.core.errors import check_choice
from foldwise.core.inputs import check_count, check_fraction
from foldwise.core.threads import blocks
from foldwise.stats.midranks import ranks_of, score_table
from foldwise.stats.result import TestResult
from foldwise.stats.tails import SMALLEST_P, boundary

Tests = dict[tuple[str, str], TestResult]

# The integrand is smooth and dies away at both ends, so the trapezoid rule is exact to rounding.
_STEP = 0.125
_GRID = np.arange(-8, 34, _STEP)


def _range_tail(ranges: Floats, count: int) -> Floats:
    """The chance that `count` standard normal values span more than each range."""
    # The largest value is never far below zero, nor far above half of the range.
    grid = _GRID[(special.ndtr(_GRID) ** count > 1e-30) & (ranges.max() / 2 + 9 > _GRID)]
    below = special.ndtr(grid)
    is_largest = count * _STEP * np.exp(-(grid**2) / 2) / math.sqrt(2 * math.pi) * below ** (count - 1)
    with np.errstate(divide="ignore"):
        far = np.minimum(special.ndtr(grid - ranges[:, None]) / below, 1)
        return -np.expm1((count - 1) * np.log1p(-far)) @ is_largest


@lru_cache(maxsize=64)
def critical_q(models: int, *, confidence: float = 0.95, control: bool = False) -> float:
    """The critical value of Nemenyi's test: the studentised range divided by √2.

    Args:
        models: The number of models.
        confidence: The level of the critical value.
        control: Give the value for the Bonferroni-Dunn test against one control instead.

    >>> round(fw.stats.critical_q(3), 3)
    2.344
    """
    count = check_count(models, "models", least=2)
    alpha = 1 - check_fraction(confidence, "confidence")
    if control:
        return -float(special.ndtri(alpha / (2 * (count - 1))))
    return boundary(lambda q: _range_tail(np.array([q * math.sqrt(2)]), count)[0] > alpha, 0.0, 16.0)


def mean_rank_error(models: int, datasets: int) -> float:
    return math.sqrt(models * (models + 1) / (6 * check_count(datasets, "datasets")))


def critical_difference(
    models: int, datasets: int, *, confidence: float = 0.95, control: bool = False
) -> float:
    """The distance beyond which two mean ranks differ by Nemenyi's test.

    Args:
        models: The number of models.
        datasets: The number of data sets.
        confidence, control: As for `critical_q`.

    >>> round(fw.stats.critical_difference(models=3, datasets=4), 3)
    1.657
    """
    return critical_q(models, confidence=confidence, control=control) * mean_rank_error(models, datasets)


def unsteadiness(ranks: Floats) -> float:
    """The largest standard deviation of a model's ranks, over what tests of mean ranks assume; at least 1."""
    models = ranks.shape[1]
    return math.sqrt(max(ranks.var(axis=0, ddof=1).max() / (models * (models + 1) / 12), 1))


def mean_rank_tests(
    method: str, ranks: Floats, pairs: Sequence[tuple[int, int]], confidence: float, widening: float = 1.0
) -> list[TestResult]:
    """The effect is the first model's mean rank minus the second's, so below zero means better."""
    datasets, models = ranks.shape
    first, second = np.array(pairs).T
    sums = ranks.sum(axis=0)
    error = widening * mean_rank_error(models, datasets)
    gaps = (sums[first] - sums[second]) / datasets
    distances, place = np.unique(np.abs(gaps) / error, return_inverse=True)
    if method == "nemenyi":
        tails = [
            _range_tail(distances[part] * math.sqrt(2), models) for part in blocks(len(distances), 1_000)
        ]
        p = np.where(distances > 0, np.concatenate(tails), 1.0)
        q = critical_q(models, confidence=confidence)
    else:
        tests = models - 1 if method == "bonferroni_dunn" else 1
        p = 2 * tests * special.ndtr(-distances)
        q = critical_q(tests + 1, confidence=confidence, control=True)
    return [
        TestResult(
            method,
            chance,
            effect=gap,
            low=gap - q * error,
            high=gap + q * error,
            statistic=gap / error,
            critical=q,
            confidence=confidence,
            note=None if gap else "no difference: the mean ranks are equal",
        )
        for gap, chance in zip(gaps.tolist(), p.clip(SMALLEST_P, 1)[place].tolist(), strict=True)
    ]


def pairs_among(names: Sequence[str], control: str | None) -> list[tuple[int, int]]:
    """The places of all pairs, or of each other model and the control."""
    if control is None:
        return list(combinations(range(len(names)), 2))
    check_choice("model", control, names)
    return [(place, names.index(control)) for place, name in enumerate(names) if name != control]


def _by_name(method: str, table: Any, better: Better, control: str | None, confidence: float) -> Tests:
    names, scores = score_table(table)
    pairs = pairs_among(names, None if control is None else str(control))
    tests = mean_rank_tests(method, ranks_of(scores, better), pairs, confidence)
    return {(names[a], names[b]): test for (a, b), test in zip(pairs, tests, strict=True)}


def nemenyi(table: Any, *, better: Better, confidence: float = 0.95) -> Tests:
    """Nemenyi's test of the mean ranks of every pair of models.

    Args:
        table: Scores, with a row for each data set and a column for each model: a dict, frame or matrix.
        better: "higher" or "lower": which scores are good.
        confidence: The level of all the intervals together.

    Returns:
        A `TestResult` for each pair of names, with p already adjusted. The effect is the first model's mean
        rank minus the second's, so a negative one means that the first is better.

    >>> table = {"A": [1, 1, 1, 1], "B": [2, 2.5, 2, 2], "C": [3, 2.5, 3, 3]}
    >>> result = fw.stats.nemenyi(table, better="lower")["A", "C"]
    >>> result.effect, round(result.p, 3)
    (-1.875, 0.022)
    """
    return _by_name("nemenyi", table, better, None, confidence)


def bonferroni_dunn(table: Any, control: str, *, better: Better, confidence: float = 0.95) -> Tests:
    """The Bonferroni-Dunn test of each model's mean rank against a control's, with p already adjusted.

    Args:
        table, better, confidence: As for `nemenyi`.
        control: The name of the control, which comes second in each pair.

    >>> table = {"A": [1, 1, 1, 1], "B": [2, 2.5, 2, 2], "C": [3, 2.5, 3, 3]}
    >>> round(fw.stats.bonferroni_dunn(table, "A", better="lower")["C", "A"].p, 3)
    0.016
    """
    return _by_name("bonferroni_dunn", table, better, str(control), confidence)


def rank_z(table: Any, control: str | None = None, *, better: Better, confidence: float = 0.95) -> Tests:
    """Unadjusted z tests of differences in mean rank. Pass their p-values to `holm`.

    Args:
        table, better, confidence: As for `nemenyi`.
        control: A model to test all others against; by default every pair is tested.

    >>> table = {"A": [1, 1, 1, 1], "B": [2, 2.5, 2, 2], "C": [3, 2.5, 3, 3]}
    >>> tests = fw.stats.rank_z(table, better="lower")
    >>> fw.stats.holm([test.p for test in tests.values()]).round(3)
    array([0.223, 0.024, 0.289])
    """
    return _by_name("rank_z", table, better, control, confidence)
