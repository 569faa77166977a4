"""Common reasons why a score is too good: repeated rows, an unnamed id, and a feature that gives the target away."""

from collections.abc import Collection
from itertools import islice
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import issparse
from scipy.stats import rankdata

from foldwise.core.arrays import Array, Floats, Indices
from foldwise.core.errors import InputError, counted, listed
from foldwise.core.seeds import generator
from foldwise.learners import columns as read
from foldwise.splits import Splits

_SAMPLE = 2_000
_SAMPLE_OF_A_CLASS = 100
_SPLITS_CHECKED = 10
# The share of chance's errors that a feature may leave and still count as giving the target away.
_LEFT_OF_CLASSES = 0.1
_LEFT_OF_NUMBERS = 0.02
_NEARLY_ALL = 0.9
# A pattern counts once shuffling the rows breaks it this often.
_BEYOND_CHANCE = 20
_FEWEST_TRAITS = 3


def _as_numbers(X: Any, unused: Collection[str]) -> tuple[list[str], Floats]:
    """Text as codes and gaps as infinity. No columns for images, lists of tokens and the like."""
    if issparse(X):
        return ["X"], (X @ generator(0, "audit").random(X.shape[1]))[:, None]
    if type(X) is np.ndarray and X.ndim == 2 and X.dtype.kind in "fiub":
        names = [f"x{place + 1}" for place in range(X.shape[1])]
        matrix = X.astype(np.float64)
    else:
        try:
            series = [read.as_series(name, c) for name, c in read.columns_of(X).items() if name not in unused]
            numbers = [s.rank("dense") if s.dtype == pl.String else s.to_physical() for s in series]
            matrix = np.array([column.cast(pl.Float64).to_numpy() for column in numbers]).T
        except (InputError, TypeError, ValueError, pl.exceptions.PolarsError):
            return [], np.empty((0, 0))
        names = [column.name for column in series]
    matrix[np.isnan(matrix)] = np.inf
    return names, matrix


def _patterns(*columns: Array) -> Indices:
    """A code for each row, the same for equal rows."""
    bits = (np.column_stack(columns) + 0.0).view(np.uint64)  # Adding zero turns −0 into 0.
    mixers = generator(0, "audit").integers(2**63, size=bits.shape[1], dtype=np.uint64) * 2 + 1
    return np.unique((bits ^ (bits >> 32)) @ mixers, return_inverse=True)[1]


def copies_of_rows(X: Any, truth: Array, unused: Collection[str]) -> Indices | None:
    """A code that rows with equal features share; None unless rows repeat more than chance would have them.

    Repeats by chance survive a shuffle of every column, and often differ in their target.
    """
    names, matrix = _as_numbers(X, unused)
    if not names or (features := _patterns(matrix)).max() + 1 == len(truth):
        return None
    whole = _patterns(features, truth)
    copies = len(truth) - whole.max() - 1
    targets = np.bincount(features[np.unique(whole, return_index=True)[1]])
    agree = np.mean(targets[np.bincount(features) > 1] == 1) >= _NEARLY_ALL
    if len(names) == 1:
        return features if agree else None
    by_chance = len(truth) - _patterns(generator(0, "audit").permuted(matrix, axis=0)).max() - 1
    return features if copies > 2 * by_chance and (agree or not by_chance) else None


def copies_across(splits: Splits, X: Any, truth: Array, unused: Collection[str]) -> list[str]:
    """A note, if the splits part the copies of a row."""
    pattern = copies_of_rows(X, truth, unused)
    if pattern is None:
        return []
    crossing = np.full(len(truth), splits.sizes[1].max() == 1)
    for train, test in islice(splits, _SPLITS_CHECKED):
        crossing[test] |= np.isin(pattern[test], pattern[train], kind="table")
    if not crossing.any():
        return []
    return [
        f"The data has {duplicates_in_words(pattern)} with copies on both sides of a split. If they are one record "
        "entered twice, they flatter the scores: remove them, or give them one group."
    ]


def duplicates_in_words(pattern: Indices) -> str:
    """'2 duplicate rows (row 7 = row 1 and row 9 = row 4)'."""
    original = np.unique(pattern, return_index=True)[1][pattern]
    copies = np.flatnonzero(original != np.arange(len(pattern)))
    examples = listed([f"row {row + 1:,} = row {original[row] + 1:,}" for row in copies[:3]], quote=False)
    return (
        f"{counted(len(copies), 'duplicate row')} ({examples}{', among others' if len(copies) > 3 else ''})"
    )


def acts_as_id(name: str, codes: Indices, X: Any, truth: Array, unused: Collection[str]) -> bool:
    """Whether the rows that share a code look like those of one subject.

    They do if they share their target, or half of the other columns, or if one column numbers them, as a visit does.
    """
    names, matrix = _as_numbers(X, {name, *unused})
    if not names:
        return False
    ranks = rankdata(np.column_stack([truth, matrix]), "dense", axis=0)

    def pairs_with_code(columns: Array) -> Array:
        pairs = np.sort(codes[:, None] * len(codes) + columns, axis=0)
        return np.count_nonzero(np.diff(pairs, axis=0), axis=0) + 1

    pairs = pairs_with_code(ranks)
    is_unusual = abs(pairs - pairs_with_code(generator(0, "audit").permuted(ranks, axis=0))) >= _BEYOND_CHANCE
    is_shared = is_unusual & (pairs == len(np.unique(codes)))
    numbers_rows = is_unusual & (pairs == len(codes))
    has_traits = is_shared[1:].sum() >= max(len(names) / 2, _FEWEST_TRAITS)
    return bool(is_shared[0] or has_traits or numbers_rows[1:].any())


def giveaways(
    X: Any, truth: Array, classifies: bool, unused: Collection[str], time: Array | None = None
) -> list[str]:
    """The features that alone predict the target almost perfectly.

    Sorted by one, each row predicts the next. Ties are shuffled, as files are often sorted by target.
    A smooth series does so in the order of `time` too, which is no leak, so a feature must do far better.
    """
    names, matrix = _as_numbers(X, unused)
    if len(names) < 2:
        return []
    random = generator(0, "audit")
    chance = np.maximum(
        _SAMPLE / len(truth), _SAMPLE_OF_A_CLASS / np.bincount(truth)[truth] if classifies else 0
    )
    rows = random.permutation(np.flatnonzero(random.random(len(truth)) < chance))
    truth = truth[rows]

    def errors_along(columns: Array) -> Array:
        steps = np.diff(truth[np.argsort(np.ascontiguousarray(columns), kind="stable")])
        return np.count_nonzero(steps, axis=-1) if classifies else (steps**2).mean(axis=-1)

    errors = errors_along(matrix[rows].T)
    if classifies:
        shares = np.bincount(truth) / len(rows)
        unavoidable = np.count_nonzero(shares) - 1
        by_chance = len(rows) * (1 - shares @ shares) - unavoidable
        suspects = (errors - unavoidable <= _LEFT_OF_CLASSES * by_chance) & (by_chance >= 7)
    else:
        suspects = errors <= _LEFT_OF_NUMBERS * 2 * truth.var()
    if time is not None:
        suspects &= errors <= errors_along(time[rows]) / 2
    return [name for name, suspect in zip(names, suspects, strict=True) if suspect]
