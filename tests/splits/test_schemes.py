import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score

from foldwise import splits as sp
from foldwise.core.errors import InputError

NAMES = ["kfold:4", "2x3", "5x2", "loo", "holdout:0.3", "3xholdout:0.2", "three-way:0.2,0.25", "bootstrap:5",
         "time:3", "halves:2,2,0.1"]  # fmt: skip


@pytest.mark.parametrize("name", NAMES)
@given(rows=st.integers(24, 90), classes=st.integers(1, 4), grouped=st.booleans(), seed=st.integers(0, 99))
def test_no_scheme_leaks_or_leaves_a_side_empty(name, rows, classes, grouped, seed):
    rng = np.random.default_rng(seed)
    y = np.minimum(rng.geometric(0.6, rows), classes)
    unit = rng.permutation(np.arange(rows) ** 2 // 50) if grouped else np.arange(rows)
    scheme = sp.parse_scheme(name)
    splits = scheme.make(rows, y, unit if grouped else None, seed=seed)
    assert scheme.name == name
    assert len(splits) == len(list(splits)) == scheme.get_n_splits(y, y, unit if grouped else None)
    times_tested = np.zeros((splits.repeats, rows), int)
    for index, (train, test) in enumerate(splits):
        assert len(train) and len(test) and not set(unit[train]) & set(unit[test])
        assert (len(set(train)), len(test)) == (splits.sizes[0][index], splits.sizes[1][index])
        assert np.array_equal(splits[index][1], test)
        times_tested[splits.place(index)[0], test] += 1
    assert times_tested.max() == 1
    assert times_tested.min() == (splits.kind in ("kfold", "5x2", "loo"))


@given(counts=st.lists(st.integers(1, 40), min_size=2, max_size=5), folds=st.integers(2, 7))
def test_stratified_folds_differ_by_at_most_one_row_of_each_class(counts, folds):
    y = np.repeat(np.arange(len(counts)), counts)
    held = np.array([np.bincount(y[test], minlength=len(counts)) for _, test in sp.KFold(folds).make(y, y)])
    assert np.ptp(held, axis=0).max() <= 1 and np.ptp(held.sum(axis=1)) <= 1


@pytest.mark.parametrize("count", [60, 900])
def test_grouped_folds_are_even_and_vary_between_repeats(count):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(count), rng.integers(1, 30, count))
    y = (rng.random(count) < 0.3)[groups]
    splits = sp.KFold(5, repeats=4).make(y, y, groups)
    assert np.abs(splits.sizes[1] / len(y) - 0.2).max() < 0.02
    assert max(abs(y[test].mean() - y.mean()) for _, test in splits) < 0.05
    assert len({tuple(test) for _, test in splits}) == 20


def test_every_group_can_be_held_out_however_large():
    groups = np.repeat(np.arange(10), [100] + [2] * 9)
    tested = [0 in test for _, test in sp.HoldOut(0.2, repeats=500).make(groups, None, groups)]
    assert np.mean(tested) == pytest.approx(0.2, abs=0.05)


def test_the_hard_cases(cases):
    rare = cases["holdout-rare-class"]["input"]
    for seed in range(20):
        ((train, test),) = sp.HoldOut(rare["test_fraction"], seed=seed).split(rare["y"], rare["y"])
        assert np.take(rare["y"], train).sum() == np.take(rare["y"], test).sum() == 1
    few = cases["group-kfold-empty-fold"]["input"]
    splits = sp.KFold(few["k"]).make(few["y"], few["y"], few["groups"])
    assert sorted(sorted(set(np.take(few["groups"], test))) for _, test in splits) == [[0], [1], [2], [3]]
    y = cases["stratified-shuffle-varies"]["input"]["y"]
    partitions = {frozenset(tuple(test) for _, test in sp.KFold(4, seed=s).split(y, y)) for s in range(200)}
    assert len(partitions) == 24


def test_adaptations_are_noted_and_warned_of():
    splits = sp.RepeatedKFold(10).make(12, None, np.arange(12) % 3)
    assert (len(splits), splits.name) == (3, "kfold:3") and "only 3 groups" in splits.notes[0]
    y = ["a"] * 20 + ["b"] * 3 + ["c"]
    with pytest.warns(sp.SplitWarning) as caught:
        sp.KFold(5).split(y, y)
    assert "'b' and 'c'" in str(caught[0].message) and "'c' is tested by a model that has never" in str(
        caught[1].message
    )
    assert "Class 'c' is in too few rows, and absent from the test set." in sp.HoldOut().make(y, y).notes


def test_measurements_are_stratified_only_on_request():
    y = np.random.default_rng(0).exponential(size=200)
    assert "stratified" not in sp.KFold().make(y, y).description
    assert "stratified" not in sp.KFold().make(y, (y * 1000).astype(int)).description
    deciles = y.argsort().argsort() // 20
    assert all((np.bincount(deciles[test]) == 2).all() for _, test in sp.KFold(stratify=True).make(y, y))


def test_the_bootstrap_leaves_out_its_share():
    splits = sp.Bootstrap(100).make(1000)
    assert {len(train) for train, _ in splits} == {1000}
    assert splits.sizes[1].mean() / 1000 == pytest.approx(np.exp(-1), abs=0.004)


def test_three_way_gives_each_class_to_each_part():
    y = np.repeat([0, 1], [97, 3])
    splits = sp.TrainValidationTest(0.1, 0.2).make(y, y)
    parts = splits.three_way()
    assert [(len(part), y[part].sum()) for part in parts] == [(70, 1), (10, 1), (20, 1)]
    assert [splits.train(0)[rows].tolist() for rows in splits.inner(0)[0]] == [
        part.tolist() for part in parts[:2]
    ]
    assert sp.KFold().make(y).inner(0) is None


def test_halves_are_disjoint_and_share_one_test_size():
    scheme = sp.HalfSplits(halvings=2, repeats=3)
    splits = scheme.make(100)
    used = [set(train) | set(test) for train, test in splits]
    assert set(splits.sizes[1]) == {10} and [len(rows) for rows in used] == [100] * 3 + [50] * 12
    assert used[3] == used[5] and not used[3] & used[6] and used[3] != used[9]
    whole, halves = scheme.arrange(np.arange(15))
    assert whole.tolist() == [0, 1, 2] and halves.tolist() == [[4, 7], [10, 13]]


def test_leave_one_out_takes_linear_memory():
    tracemalloc.start()
    splits = sp.LeaveOneOut().make(200_000)
    assert splits.test(-1).tolist() == [199_999] and splits.test_share == 1 / 199_999 and splits.fingerprint
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6


def test_the_fingerprint_follows_the_splits():
    first = sp.KFold(5).make(50, seed=1)
    assert first.fingerprint == sp.KFold(5, seed=1).make(50, seed=7).fingerprint
    assert first.fingerprint == pickle.loads(pickle.dumps(first)).fingerprint
    assert first.fingerprint not in (
        sp.KFold(5).make(50, seed=2).fingerprint,
        sp.KFold(5).make(51, seed=1).fingerprint,
    )


def test_schemes_serve_scikit_learn():
    X = np.random.default_rng(0).normal(size=(60, 2))
    y, groups, model = X[:, 0] > 0, np.arange(60) // 5, LogisticRegression()
    assert GridSearchCV(model, {"C": [1, 2]}, cv=sp.LeaveOneOut()).fit(X, y, groups=groups).n_splits_ == 12
    plain = cross_val_score(model, X, y, cv=sp.KFold(3).make(X, y, groups))
    with sklearn.config_context(enable_metadata_routing=True):
        assert (
            cross_val_score(model, X, y, cv=sp.KFold(3), params={"groups": groups}).tolist() == plain.tolist()
        )


def test_nothing_heavy_is_imported():
    code = "import sys, foldwise.theory, foldwise.splits as s; s.KFold().make(20, ['a', 'b'] * 10); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"sklearn", "scipy", "numba", "polars"} & set(loaded.split())


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: sp.KFold(1), "at least 2"),
        (lambda: sp.HoldOut(1.2), "between 0 and 1"),
        (lambda: sp.TrainValidationTest(0.5, 0.5), "no rows to train on"),
        (lambda: sp.KFold().make(1), "at least 2 rows"),
        (lambda: sp.KFold().make(4, [0, 1]), "lengths differ"),
        (lambda: sp.KFold().make(3, None, ["a"] * 3), "same group"),
        (lambda: sp.KFold().make(3, None, ["a", None, "b"]), "missing value in row 2"),
        (lambda: sp.KFold(stratify=True).make(30), "need the target"),
        (lambda: sp.Bootstrap().make(2, ["a", "b"]), "nothing out"),
        (lambda: sp.Bootstrap(10**6).make(10**6), "the limit is"),
        (lambda: sp.KFold().make(20).split(np.zeros(30)), "made for 20 rows"),
        (lambda: sp.parse_scheme("2xloo"), "not understood"),
        (lambda: sp.parse_scheme("kfold:2.5"), "whole number"),
        (lambda: sp.parse_scheme(""), "not understood"),
    ],
)
def test_bad_input_names_its_cause(make, message):
    with pytest.raises(InputError, match=message):
        make()
