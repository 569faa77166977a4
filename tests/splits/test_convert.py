import numpy as np
import pytest
from sklearn import model_selection as sk

from foldwise import splits as sp
from foldwise.core.errors import InputError

Y = np.arange(30) % 2


@pytest.mark.parametrize(
    ("splitter", "repeats", "folds"),
    [
        (sk.KFold(4), 1, 4),
        (sk.RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=0), 2, 3),
        (sk.ShuffleSplit(6, test_size=0.3, random_state=0), 6, 1),
        (sk.TimeSeriesSplit(4), 1, 4),
        (sk.LeaveOneOut(), 1, 30),
    ],
)
def test_a_splitter_keeps_its_splits_and_shows_its_repeats(splitter, repeats, folds):
    splits = sp.as_splits(splitter, 30, Y)
    assert (splits.repeats, splits.folds) == (repeats, folds)
    for ours, theirs in zip(splits, splitter.split(Y, Y), strict=True):
        assert all(map(np.array_equal, ours, theirs))


def test_the_seed_governs_an_unseeded_splitter_without_changing_it():
    splitter = sk.KFold(3, shuffle=True)
    first, again, other = (sp.as_splits(splitter, 30, seed=seed).fingerprint for seed in (1, 1, 2))
    assert first == again != other and splitter.random_state is None


def test_masks_numbers_and_finished_splits_are_taken():
    assert sp.as_splits([(Y == 0, Y == 1)], 30).test(0).tolist() == list(range(1, 30, 2))
    splits = sp.as_splits(3, 30, Y)
    assert splits.name == "kfold:3" and sp.as_splits(splits, 30) is splits


@pytest.mark.parametrize(
    ("given", "columns", "message"),
    [
        ([([0, 1], [1, 2])], {}, "position 1 in both"),
        ([([0], [1]), ([0], [])], {}, "test set of split 2 is empty"),
        ([([0], [-1])], {}, "positions run from 0 to 29"),
        ([([0], [1, 1])], {}, "twice"),
        ([([0.5], [1])], {}, "row positions"),
        ([[0, 1, 2]], {}, "not a pair"),
        (iter([]), {}, "no splits"),
        (0.5, {}, "Expected a scheme"),
        (sk.KFold(40), {}, "KFold cannot split"),
        ([([0], [2])], {"groups": np.array(["x", "y"])[Y]}, "group 'x' in both"),
        (sp.KFold(3).make(30), {"groups": np.arange(30) // 3}, "in both training and test"),
        (sk.TimeSeriesSplit(2), {"time": np.arange(30) // 4}, "no earlier"),
    ],
)
def test_leaks_and_malformed_splits_are_refused(given, columns, message):
    with pytest.raises(InputError, match=message):
        sp.as_splits(given, 30, **columns)
