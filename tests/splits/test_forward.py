from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import TimeSeriesSplit

from foldwise import splits as sp
from foldwise.core.errors import InputError


@pytest.mark.parametrize("name", ["time:4", "time:2,0,2", "holdout:0.2", "three-way:0.2,0.2"])
@given(counts=st.lists(st.integers(1, 60), min_size=3, max_size=12))
def test_training_is_strictly_earlier_however_stamps_crowd(name, counts):
    time = np.random.default_rng(0).permutation(np.repeat(np.arange(len(counts)), counts))
    for train, test in sp.as_splits(name, len(time), time=time):
        assert time[train].max() < time[test].min()


def test_even_periods_match_scikit_learn():
    ours, theirs = (
        sp.ForwardInTime(5, gap=2, window=15).split(60),
        TimeSeriesSplit(5, gap=2, max_train_size=15),
    )
    assert [[a.tolist(), b.tolist()] for a, b in ours] == [
        [a.tolist(), b.tolist()] for a, b in theirs.split(range(60))
    ]


@pytest.mark.parametrize("name", ["time:3", "holdout:0.3", "three-way:0.2,0.2"])
def test_groups_and_time_are_both_respected(name):
    groups = np.arange(200) // 5
    time = groups + np.random.default_rng(0).integers(0, 8, 200)
    for train, test in sp.as_splits(name, 200, groups=groups, time=time):
        assert time[train].max() < time[test].min() and not set(groups[train]) & set(groups[test])


def test_every_form_of_time_gives_the_same_splits():
    offsets = np.random.default_rng(0).integers(0, 400, 50)
    days = [date(2023, 9, 1) + timedelta(int(offset)) for offset in offsets]
    stamps = pd.Series(pd.to_datetime(days))
    forms = [offsets, offsets / 7, offsets + 2**60, days, list(map(str, days)), pl.Series(days), stamps,
             stamps.dt.tz_localize("Asia/Tokyo"), stamps.dt.to_period("D")]  # fmt: skip
    assert len({sp.ForwardInTime().make(50, time=time).fingerprint for time in forms}) == 1


def test_few_stamps_mean_fewer_folds():
    splits = sp.as_splits(None, 30, time=["2024-01", "2023-12", "2024-02"] * 10)
    assert len(splits) == 2 and "only 3 distinct time stamps" in splits.notes[0]


@pytest.mark.parametrize(
    ("name", "time", "groups", "message"),
    [
        ("kfold:2", [1, 2, 3, 4], None, "later than those they test"),
        ("time:2", [5, 5, 5, 5], None, "1 distinct time stamp"),
        ("time:2", ["1/2/2024"] * 4, None, "day or the month first, in row 1"),
        ("time:2", [1, 2, None, 4], None, "missing value in row 3"),
        ("time:1,3", [1, 2, 3, 4], None, "nothing to train on"),
        ("time:2", [1, 2, 1, 2], [0, 0, 1, 1], "not by both"),
    ],
)
def test_impossible_designs_are_refused(name, time, groups, message):
    with pytest.raises(InputError, match=message):
        sp.as_splits(name, 4, groups=groups, time=time)
