"""Whatever a user gives as `splits=` becomes checked `Splits` here."""

import re
from collections.abc import Iterable, Sequence
from copy import deepcopy
from numbers import Integral
from typing import Any

import numpy as np

from foldwise.core.arrays import Codes, Column, Indices
from foldwise.core.errors import InputError, counted, quoted
from foldwise.core.inputs import library_of
from foldwise.core.labels import Labels, as_labels
from foldwise.core.seeds import derived_seed
from foldwise.splits.columns import time_ranks
from foldwise.splits.forward import ForwardInTime
from foldwise.splits.kfold import KFold
from foldwise.splits.leave_one_out import LeaveOneOut
from foldwise.splits.names import parse_scheme
from foldwise.splits.repeats import Listed
from foldwise.splits.scheme import Scheme, checked_rows
from foldwise.splits.splits import Splits


def as_splits(
    scheme: Any,
    rows: Any,
    y: Column | None = None,
    groups: Column | None = None,
    time: Column | None = None,
    seed: int = 0,
) -> Splits:
    """Checked `Splits` from anything that `splits=` accepts.

    Splits that share a row or a group between training and test, or that train on the future, are refused.

    Args:
        scheme: A scheme or its name, a number of folds, a scikit-learn splitter, or (train, test) pairs.
            None is 10-fold. With `time`, None and a number mean folds forward in time.
        rows: A table, or a number of rows.
        y, groups, time, seed: As for `Scheme.make`.

    >>> fw.splits.as_splits([([0, 1], [2, 3]), ([2, 3], [0, 1])], rows=4).folds
    2
    """
    count = checked_rows(rows, y, groups, time)
    if scheme is None:
        scheme = KFold() if time is None else ForwardInTime()
    elif isinstance(scheme, Integral) or (isinstance(scheme, str) and re.fullmatch("[0-9]{1,9}", scheme)):
        scheme = KFold(int(scheme)) if time is None else ForwardInTime(int(scheme))
    elif isinstance(scheme, str):
        scheme = parse_scheme(scheme)
    elif (library_of(scheme), type(scheme).__name__) == ("sklearn", "LeaveOneOut") and groups is None:
        scheme = LeaveOneOut()  # The same splits, without listing n² rows.
    if isinstance(scheme, Scheme):
        return scheme.make(count, y, groups, time=time, seed=seed)
    leaks = _LeakCheck(groups, time)
    if isinstance(scheme, Splits):
        scheme.check_rows(count)
        if groups is not None or time is not None:
            for index, (train, test) in enumerate(scheme):
                leaks.check(index, train, test)
        return scheme
    if hasattr(scheme, "split"):
        pairs = _pairs_of(
            scheme, np.empty((count, 1)) if isinstance(rows, Integral) else rows, y, groups, seed
        )
        return _listed(pairs, count, leaks, type(scheme).__name__)
    if not isinstance(scheme, Iterable):
        raise InputError(
            f"Expected a scheme, a splitter or (train, test) pairs for the splits; got {quoted(scheme)}."
        )
    return _listed(scheme, count, leaks, "a list")


def _pairs_of(splitter: Any, data: Any, y: Column | None, groups: Column | None, seed: int) -> Iterable[Any]:
    splitter = deepcopy(splitter)  # Splitting would advance the user's random state.
    if getattr(splitter, "random_state", 0) is None and getattr(splitter, "shuffle", True):
        splitter.random_state = derived_seed(seed, "splits")
    try:
        yield from splitter.split(data, *(c.codes if isinstance(c, Labels) else c for c in (y, groups)))
    except ValueError as error:
        raise InputError(f"{type(splitter).__name__} cannot split this data: {error}") from error


class _LeakCheck:
    """Refuses a split that leaks a group or the future into training."""

    def __init__(self, groups: Column | None, time: Column | None) -> None:
        self.groups = None if groups is None else as_labels(groups, "the groups")
        self.stamps: Codes | None = None if time is None else time_ranks(time)

    def check(self, index: int, train: Indices, test: Indices) -> None:
        if self.groups is not None:
            tested = self.groups.codes[test]
            shared = tested[np.isin(tested, self.groups.codes[train], kind="table")]
            if len(shared):
                raise InputError(
                    f"Split {index + 1:,} has group {quoted(self.groups.classes[shared[0]])} in both training "
                    "and test, which inflates the scores. Use a scheme of foldwise.splits, or a group splitter."
                )
        if self.stamps is not None and self.stamps[train].max() >= self.stamps[test].min():
            raise InputError(
                f"Split {index + 1:,} trains on row {train[self.stamps[train].argmax()] + 1:,}, which is no earlier "
                f"than its test row {test[self.stamps[test].argmin()] + 1:,}. Use ForwardInTime with a time column."
            )


def _indices(given: Any, rows: int, title: str) -> Indices:
    array = np.asarray(given)
    if array.dtype.kind == "b" and array.shape == (rows,):
        array = array.nonzero()[0]
    if array.size == 0:
        raise InputError(f"{title} is empty.")
    if array.ndim != 1 or array.dtype.kind not in "iu":
        raise InputError(f"{title} must be a list of row positions, or a mask of all {rows:,} rows.")
    if array.min() < 0 or array.max() >= rows:
        stray = array.min() if array.min() < 0 else array.max()
        raise InputError(f"{title} has position {stray:,}; positions run from 0 to {rows - 1:,}.")
    return array.astype(np.intp)


def _listed(pairs: Iterable[Any], rows: int, leaks: _LeakCheck, source: str) -> Splits:
    trains: list[Indices | None] = []
    tests: list[Indices] = []
    for index, pair in enumerate(pairs):
        if not hasattr(pair, "__len__") or len(pair) != 2:
            raise InputError(f"Split {index + 1:,} is not a pair of training rows and test rows.")
        train = _indices(pair[0], rows, f"The training set of split {index + 1:,}")
        test = _indices(pair[1], rows, f"The test set of split {index + 1:,}")
        tested = np.zeros(rows, np.bool_)
        tested[test] = True
        if np.count_nonzero(tested) < len(test):
            raise InputError(f"The test set of split {index + 1:,} lists a row twice.")
        if tested[train].any():
            shared = train[tested[train].argmax()]
            raise InputError(f"Split {index + 1:,} has position {shared:,} in both training and test.")
        leaks.check(index, train, test)
        trains.append(None if np.array_equal(train, (~tested).nonzero()[0]) else train)
        tests.append(test)
    if not tests:
        raise InputError("There are no splits. A generator of splits can be used only once.")
    folds = _folds_per_repeat(tests, rows)
    starts = range(0, len(tests), folds)
    drawn = [Listed(rows, trains[at : at + folds], tests[at : at + folds], folds) for at in starts]
    return Splits(rows, tuple(drawn), "custom", "custom", f"{counted(len(tests), 'split')} from {source}")


def _folds_per_repeat(tests: Sequence[Indices], rows: int) -> int:
    """k if each k test sets in turn partition the rows; all of them if none overlap; otherwise 1."""
    folds = min(int(np.searchsorted(np.cumsum([len(test) for test in tests]), rows)) + 1, len(tests))
    for start in range(0, len(tests), folds):
        counts = np.bincount(np.concatenate(tests[start : start + folds]), minlength=rows)
        if counts.max() > 1 or (folds < len(tests) and counts.min() == 0):
            return 1
    return 1 if len(tests) % folds else folds
