"""Each scheme beside scikit-learn's splitter, with every pair of index arrays made."""

from functools import partial

import numpy as np
from sklearn import model_selection as sk

from benchmarks.speed import Case
from foldwise import splits

SCHEMES = {
    "10-fold": (splits.KFold(10), sk.KFold(10, shuffle=True), None, False),
    "3x10 stratified": (splits.KFold(10, 3), sk.RepeatedStratifiedKFold(n_splits=10, n_repeats=3), 2, False),
    "10-fold, 100 text classes": (splits.KFold(10), sk.StratifiedKFold(10, shuffle=True), 100, False),
    "5-fold by group": (splits.KFold(5), sk.GroupKFold(5), None, True),
    "5-fold stratified by group": (splits.KFold(5), sk.StratifiedGroupKFold(5, shuffle=True), 2, True),
    "10 stratified hold-outs": (
        splits.HoldOut(0.2, 10),
        sk.StratifiedShuffleSplit(10, test_size=0.2),
        2,
        False,
    ),
    "10 hold-outs by group": (splits.HoldOut(0.2, 10), sk.GroupShuffleSplit(10, test_size=0.2), None, True),
    "forward in time": (splits.ForwardInTime(5), sk.TimeSeriesSplit(5), None, False),
    "leave-one-out": (splits.LeaveOneOut(), sk.LeaveOneOut(), None, False),
}


def rows_used(splitter, X, y, groups):
    return sum(len(train) + len(test) for train, test in splitter.split(X, y, groups))


def build(ours, theirs, classes, grouped, rows):
    rng = np.random.default_rng(0)
    y = None if classes is None else rng.permutation(rows) % min(classes, rows // 10)
    y = np.char.add("class ", y.astype(str)) if classes == 100 else y
    data = np.empty((rows, 1)), y, rng.integers(rows // 10, size=rows) if grouped else None
    return {"foldwise": partial(rows_used, ours, *data), "scikit-learn": partial(rows_used, theirs, *data)}


def bootstrap(rows):
    from mlxtend.evaluate import BootstrapOutOfBag

    data = np.empty((rows, 1)), None, None
    schemes = {"foldwise": splits.Bootstrap(20), "mlxtend": BootstrapOutOfBag(20)}
    return {name: partial(rows_used, scheme, *data) for name, scheme in schemes.items()}


def roughly(ours, theirs):
    return abs(ours / theirs - 1) < 0.05


def cases():
    for rows in (100, 10_000, 100_000):
        for name, design in SCHEMES.items():
            if name != "leave-one-out" or rows < 100_000:
                yield Case(f"splits, {name}, {rows:,} rows", partial(build, *design, rows), agree=roughly)
        yield Case(f"splits, 20 bootstrap samples, {rows:,} rows", partial(bootstrap, rows), agree=roughly)
