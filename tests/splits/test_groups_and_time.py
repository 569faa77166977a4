import numpy as np
import pytest

from foldwise.splits import Bootstrap, ForwardInTime, HoldOut, as_splits


@pytest.mark.parametrize("folds", [3, "3"])
def test_a_number_of_folds_runs_forward_where_there_is_time(folds):
    splits = as_splits(folds, 40, time=np.arange(40)[::-1])
    assert len(splits) == 3 and all(train.min() > test.max() for train, test in splits)


@pytest.mark.parametrize("scheme", [Bootstrap(60), HoldOut(0.3, repeats=60)])
def test_the_only_group_without_the_rare_class_is_tested_too(scheme):
    y, groups = np.r_[[0, 0, 0], np.tile([0, 0, 1], 7)], np.arange(24) // 3
    splits = scheme.make(24, y, groups)
    assert set(np.concatenate([test for _, test in splits])) == set(range(24))
    assert not splits.notes


def test_groups_that_all_start_early_are_said_to_leave_little_to_train_on():
    time = np.arange(120)
    assert "first 11 of 120 rows" in ForwardInTime().make(120, groups=time % 12, time=time).notes[0]
    assert not ForwardInTime().make(120, groups=time // 10, time=time).notes
