"""Finds rows that belong together though no group was named: those of one id, and copies of one row."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from foldwise.core.arrays import Array, Indices
from foldwise.learners import columns as read
from foldwise.learners.entry import Problem
from foldwise.learners.schema import names_a_time
from foldwise.studies.audit import copies_of_rows, duplicates_in_words

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|key|no|nr|nbr|number)$|^id[\W_]|^(patient|participant|subject|user)(id)?$)"
    r"|[a-z](Id|ID)$|[编序]号"
)
# Fewer or more lopsided groups cannot fill the folds, so their column is a code such as a region's.
_FEWEST_GROUPS = 10
_LARGEST_SHARE = 1 / 3
# One or two equal rows may always be chance.
_FEWEST_COPIES = 3
# More than the hours of a day.
_MANY_VALUES = 25
_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class FoundGroups:
    """Each row's group, the `columns` that became it, and the `copies` that it keeps together, in words."""

    codes: Indices
    columns: list[str]
    copies: str


def found_groups(problem: Problem, truth: Array) -> FoundGroups | None:
    """Rows that share any id, or are copies, are joined for as long as enough groups remain."""
    groups = np.arange(problem.rows)
    columns: list[str] = []
    for name, codes in _repeated_ids(problem).items():
        others_remain = any(feature.name not in (name, *columns) for feature in problem.schema.features)
        if others_remain and _fill_folds(joined := _joined(groups, codes)):
            groups = joined
            columns.append(name)
    copies = ""
    equal = copies_of_rows(problem.X, truth, problem.schema.left_out)
    if equal is not None:
        joined = _joined(groups, equal)
        if _fill_folds(joined) and groups.max() - joined.max() >= _FEWEST_COPIES:
            groups = joined
            copies = duplicates_in_words(equal)
    return FoundGroups(groups, columns, copies) if columns or copies else None


def _repeated_ids(problem: Problem) -> dict[str, Indices]:
    """Those named like an id come first, and among them those with more values."""
    if not read.has_names(problem.X):
        return {}
    not_ids: Collection[str] = [f.name for f in problem.schema.features if f.kind in ("date", "text")]
    found = {}
    for name, column in read.columns_of(problem.X).items():
        if name in problem.keep or name in not_ids or names_a_time(name):
            continue
        codes = _codes(read.as_series(name, column))
        counts = np.bincount(codes)
        if counts.max() > 1 and (_ID_NAME.search(name) or _are_equal_and_many(counts)):
            found[name] = codes
    return dict(sorted(found.items(), key=lambda item: (not _ID_NAME.search(item[0]), -item[1].max())))


def _codes(series: pl.Series) -> Indices:
    """A row without a value stands alone, and so does each row of a column of fractions."""
    if series.dtype.is_float() and (series.drop_nans() % 1 != 0).any():
        return np.arange(len(series))
    ranks = read.as_text(series).rank("dense").cast(pl.Float64).to_numpy()
    return np.unique(ranks, return_inverse=True, equal_nan=False)[1]


def _are_equal_and_many(counts: Array) -> bool:
    usual = np.bincount(counts).argmax()
    return bool(len(counts) >= _MANY_VALUES and usual > 1 and np.mean(counts == usual) >= _NEARLY_ALL)


def _joined(a: Indices, b: Indices) -> Indices:
    """The finest groups that keep both groupings whole."""
    rows = len(a)
    links = sparse.coo_array((np.ones(rows), (a, rows + b)), shape=(2 * rows, 2 * rows))
    return np.unique(connected_components(links, directed=False)[1][a], return_inverse=True)[1]


def _fill_folds(groups: Indices) -> bool:
    sizes = np.bincount(groups)
    return bool(len(sizes) >= _FEWEST_GROUPS and sizes.max() <= _LARGEST_SHARE * len(groups))
