"""Two common reasons why a score is too good: repeated rows, and a feature that gives the target away."""

from collections.abc import Collection
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from foldwise.core.arrays import Array, Floats
from foldwise.core.errors import InputError, counted, listed
from foldwise.core.seeds import generator
from foldwise.learners import columns as read
from foldwise.learners.entry import Entry
from foldwise.splits import Splits
from foldwise.studies.task import Task

_SAMPLE, _SAMPLE_OF_A_CLASS = 2_000, 100
_SPLITS_CHECKED = 10
# The share of chance's errors that a feature may leave and still count as giving the target away.
_LEFT_OF_CLASSES, _LEFT_OF_NUMBERS = 0.1, 0.02


def audit_of(task: Task, learners: Collection[Any]) -> list[str]:
    """Notes on the columns that these learners see."""
    if task.target.tags:
        return []
    X, splits, classifies = task.data.X, task.splits, task.labels is not None
    truth = task.labels.codes if task.labels else task.target.y
    all_named = all(isinstance(spec, str | Entry) for spec in learners)
    unused = task.problem.schema.left_out if all_named else ()
    if hasattr(type(X), "tocsr"):
        return _duplicates((X @ generator(0, "audit").random(X.shape[1]))[:, None], truth, splits)
    names, matrix = _as_numbers(X, unused)
    return (
        [*_duplicates(matrix, truth, splits), *_giveaways(names, matrix, truth, classifies)] if names else []
    )


def _as_numbers(X: Any, unused: Collection[str]) -> tuple[list[str], Floats]:
    """Text as codes and gaps as infinity. Nothing for images, lists of tokens and the like."""
    if type(X) is np.ndarray and X.ndim == 2 and X.dtype.kind in "fiub":
        names, matrix = [f"x{place + 1}" for place in range(X.shape[1])], X.astype(np.float64)
    else:
        try:
            series = [read.as_series(name, c) for name, c in read.columns_of(X).items() if name not in unused]
            numbers = [s.rank("dense") if s.dtype == pl.String else s.to_physical() for s in series]
            names, matrix = (
                [s.name for s in series],
                np.array([n.cast(pl.Float64).to_numpy() for n in numbers]).T,
            )
        except (InputError, TypeError, ValueError, pl.exceptions.PolarsError):
            return [], np.empty((0, 0))
    matrix[np.isnan(matrix)] = np.inf
    return names, matrix


def _duplicates(matrix: Floats, truth: Array, splits: Splits) -> list[str]:
    bits = np.column_stack([matrix + 0.0, truth]).view(np.uint64)
    mixers = generator(0, "audit").integers(2**63, size=bits.shape[1], dtype=np.uint64) * 2 + 1
    hashes, rows = (bits ^ (bits >> 32)) @ mixers, len(truth)
    if np.diff(np.sort(hashes)).all():
        return []
    _, first, pattern = np.unique(hashes, return_index=True, return_inverse=True)
    # With a few coarse columns, equal rows are bound to occur.
    if (
        sum(np.log(len(np.unique(column))) for column in matrix.T[:100]) < np.log(rows)
        and matrix.shape[1] > 1
    ):
        return []
    crossing = np.zeros(rows, np.bool_)
    for train, test in islice(splits, _SPLITS_CHECKED):
        crossing[test] |= np.isin(pattern[test], pattern[train], kind="table")
    if splits.sizes[1].max() == 1:
        crossing[:] = True
    copies = np.flatnonzero(np.isin(pattern, pattern[crossing]) & (first[pattern] != np.arange(rows)))
    if not len(copies):
        return []
    examples = listed(
        [f"row {row + 1:,} = row {first[pattern[row]] + 1:,}" for row in copies[:3]], quote=False
    )
    return [
        f"There {'is' if len(copies) == 1 else 'are'} {counted(len(copies), 'duplicate row')} ({examples}"
        f"{', among others' * (len(copies) > 3)}) with copies on both sides of a split. If they are one record "
        "entered twice, they flatter the scores: remove them, or give them one group."
    ]


def _giveaways(names: list[str], matrix: Floats, truth: Array, classifies: bool) -> list[str]:
    """Sorted by a feature, each row predicts the next. Ties are shuffled, as files are often sorted by target."""
    random = generator(0, "audit")
    chance = np.maximum(
        _SAMPLE / len(truth), _SAMPLE_OF_A_CLASS / np.bincount(truth)[truth] if classifies else 0
    )
    rows = random.permutation(np.flatnonzero(random.random(len(truth)) < chance))
    truth = truth[rows]
    in_order = truth[np.argsort(np.ascontiguousarray(matrix[rows].T), axis=1, kind="stable")]
    if classifies:
        shares = np.bincount(truth) / len(rows)
        unavoidable = np.count_nonzero(shares) - 1
        errors = np.count_nonzero(np.diff(in_order), axis=1) - unavoidable
        by_chance = len(rows) * (1 - shares @ shares) - unavoidable
        suspects = (errors <= _LEFT_OF_CLASSES * by_chance) & (by_chance >= 7)
    else:
        suspects = (np.diff(in_order) ** 2).mean(axis=1) <= _LEFT_OF_NUMBERS * 2 * truth.var()
    if not suspects.any() or len(names) == 1:
        return []
    found = [name for name, suspect in zip(names, suspects, strict=True) if suspect]
    return [
        f"{'Each of ' * (len(found) > 1)}{listed(found)} alone predicts the target almost perfectly. If it is not "
        "known at the time of prediction, it is a leak: drop it (--drop)."
    ]
