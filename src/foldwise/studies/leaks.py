"""What would flatter a task's scores: rows of one id, copies of one row, and features that give the target away."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from foldwise.core.arrays import Array, Indices
from foldwise.core.errors import listed
from foldwise.core.inputs import names_an_id
from foldwise.core.labels import as_labels
from foldwise.core.notes import Note
from foldwise.experiment.data import take
from foldwise.learners import columns as read
from foldwise.learners.entry import Problem
from foldwise.learners.schema import names_a_time
from foldwise.splits import Scheme, parse_scheme
from foldwise.studies.audit import acts_as_id, copies_across, copies_of_rows, duplicates_in_words, giveaways
from foldwise.studies.task import Task, all_named

# Fewer or more lopsided groups cannot fill the folds, so their column is a code such as a region's.
_FEWEST_GROUPS = 10
_LARGEST_SHARE = 1 / 3
# One or two equal rows may always be chance.
_FEWEST_COPIES = 3
# More than the hours of a day.
_MANY_VALUES = 25
_NEARLY_ALL = 0.9
_COLUMNS_EXAMINED = 5
_ROWS_EXAMINED = 2_000


@dataclass(frozen=True)
class FoundGroups:
    """Each row's group, the `columns` that became it, and the `copies` that it keeps together, in words."""

    codes: Indices
    columns: list[str]
    copies: str


def keep_related_rows_together(task: Task, learners: Collection[Any]) -> list[str]:
    """Makes a group of a repeated id and of a row's copies, and returns what the reader must be told first.

    Call it before making learners or splits. The user's own groups, splitter or estimators are never
    overruled, and in time the same ids are meant to recur.
    """
    scheme = parse_scheme(task.scheme) if isinstance(task.scheme, str) else task.scheme
    ours = (
        scheme is None or isinstance(scheme, int) or (isinstance(scheme, Scheme) and not scheme.follows_time)
    )
    is_free = task.groups is None and task.time is None and not task.target.tags
    found = found_groups(task.problem, _truth(task)) if ours and is_free and all_named(learners) else None
    if found is None:
        return []
    task.groups = as_labels(found.codes, "the groups")
    task.data.groups = task.groups.codes
    if found.copies:
        task.notes.append(
            Note(f"The data has {found.copies}; copies stay on one side of each split.", "reading")
        )
    if not found.columns:
        return []
    task.problem = replace(task.problem, group_columns=found.columns)
    return [
        f"The rows fall into {len(task.groups.classes):,} groups by {listed(found.columns)}, which repeats like "
        "an id, so the scores are for new groups. To make it a feature instead, name it with keep= (--keep)."
    ]


def look_for_leaks(task: Task, learners: Collection[Any]) -> list[str]:
    """Notes ids and copies that the splits part, and features that give the target away; returns what to tell first."""
    if task.target.tags:
        return []
    unused = task.problem.schema.left_out if all_named(learners) else ()
    task.notes += copies_across(task.splits, task.data.X, _truth(task), unused)
    if task.groups is None and not task.in_time and any(all_named([spec]) for spec in learners):
        found = found_groups(task.problem, _truth(task))
        if found and found.columns:
            task.notes.append(
                f"Rows with the same {listed(found.columns)} may be on both sides of your splits, which would "
                "flatter the scores. If it is an id, make it the group (groups=, --group)."
            )
    names = giveaways(task.data.X, _truth(task), task.labels is not None, unused, task.time)
    if not names:
        return []
    subject = listed(names) if len(names) == 1 else f"Each of {listed(names)}"
    task.notes.append(
        f"{subject} alone predicts the target almost perfectly. If it is not known at the time of "
        "prediction, it is a leak: drop it (--drop)."
    )
    return [f"These scores may rest on a leak: {listed(names)} all but gave the target away."]


def _truth(task: Task) -> Array:
    return task.labels.codes if task.labels else task.target.y


def found_groups(problem: Problem, truth: Array) -> FoundGroups | None:
    """Rows that share any id, or are copies, are joined for as long as enough groups remain."""
    groups = np.arange(problem.rows)
    columns: list[str] = []
    equal = copies_of_rows(problem.X, truth, problem.schema.left_out)
    repeated = _repeated_columns(problem, problem.rows if equal is None else equal.max() + 1)
    ids = _evident_ids(repeated) or _id_by_its_rows(repeated, problem, truth)
    for name in ids:
        others_remain = any(feature.name not in (name, *columns) for feature in problem.schema.features)
        if others_remain and _fill_folds(joined := _joined(groups, repeated[name])):
            groups = joined
            columns.append(name)
    copies = ""
    if equal is not None:
        joined = _joined(groups, equal)
        if _fill_folds(joined) and groups.max() - joined.max() >= _FEWEST_COPIES:
            groups = joined
            copies = duplicates_in_words(equal)
    return FoundGroups(groups, columns, copies) if columns or copies else None


def _repeated_columns(problem: Problem, distinct_rows: int) -> dict[str, Indices]:
    """The codes of each column that could be a repeated id; those with more values come first."""
    if not read.has_names(problem.X):
        return {}
    not_ids: Collection[str] = [f.name for f in problem.schema.features if f.kind in ("date", "text")]
    found = {}
    for name, column in read.columns_of(problem.X).items():
        if name in problem.keep or name in not_ids or names_a_time(name):
            continue
        codes = _codes(read.as_series(name, column))
        # A row's copies repeat every value, so only a name can make an id of a column that repeats no further.
        most_values = problem.rows if names_an_id(name) else _NEARLY_ALL * distinct_rows
        if codes.max() + 1 < most_values:
            found[name] = codes
    return dict(sorted(found.items(), key=lambda item: -item[1].max()))


def _evident_ids(repeated: dict[str, Indices]) -> list[str]:
    """Those named like an id, then those with many values that are equally common."""
    named = [name for name in repeated if names_an_id(name)]
    even = [name for name, codes in repeated.items() if _are_equal_and_many(np.bincount(codes))]
    return [name for name in dict.fromkeys(named + even) if _fill_folds(repeated[name])]


def _id_by_its_rows(repeated: dict[str, Indices], problem: Problem, truth: Array) -> list[str]:
    """At most one column, since a subject's traits pass the same test."""
    columns = read.columns_of(problem.X) if repeated else {}
    suspects = [
        name
        for name, codes in repeated.items()
        if (np.bincount(codes) > 1).sum() >= _MANY_VALUES
        and _may_be_labels(read.as_series(name, columns[name]))
    ]
    unused = problem.schema.left_out
    for name in suspects[:_COLUMNS_EXAMINED]:
        rows = np.argsort(repeated[name], kind="stable")[:_ROWS_EXAMINED]
        if acts_as_id(name, repeated[name][rows], take(problem.X, rows), truth[rows], unused):
            # A score of which the target is a function is no id, and is reported as what it is.
            is_score = name in giveaways(problem.X, truth, problem.task == "classification", unused)
            return [] if is_score else [name]
    return []


def _may_be_labels(series: pl.Series) -> bool:
    """Text, or numbers that fill half of their range, as a numbering does and an income does not."""
    if not series.dtype.is_numeric():
        return True
    numbers = read.as_floats(series)
    return bool(np.nanmax(numbers) - np.nanmin(numbers) < 2 * series.n_unique())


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
