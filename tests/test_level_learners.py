"""A quick seeded sample of benchmarks/error_rates: equal learners are seldom said to differ, and unequal ones often."""

import numpy as np
import pytest

from benchmarks.error_rates import verdicts
from benchmarks.error_rates.settings import Setting

# In each of these the variance over rows is too small by itself.
EQUAL = [
    Setting("centroid", "AUC", 100, 0, features=40, splits="4x5"),
    Setting("ridge", "MSE", 50, 0.1, features=60, splits="4x5"),
    Setting("centroid", "accuracy", 200, 0, groups=25, splits="1x10"),
    Setting("centroid", "F1", 200, 0, weighted=True, splits="2x5"),
    Setting("ridge", "MAE", 600, 0.4, splits="time:5", memory=0.8),
]


@pytest.mark.parametrize("setting", EQUAL, ids=str)
def test_equal_learners_are_seldom_told_apart(setting):
    pair, any_of_six, _ = verdicts.rejection_rates(setting, 80).values()
    # The promise is 6.5%; the rest is room for so few trials.
    assert pair <= 0.08
    assert any_of_six <= 0.1


def test_the_rows_find_more_than_the_fold_scores():
    setting = Setting("centroid", "AUC", 100, 0.35, features=30, rival_signal=0.2, splits="3x5")
    of_rows, _, of_folds = verdicts.rejection_rates(setting, 100).values()
    assert of_rows > of_folds + 0.1


def test_a_learners_interval_covers_its_expected_score():
    setting, random = Setting("ridge", "AUC", 150, 0.5, splits="3x5"), np.random.default_rng(0)
    estimates = [verdicts.simulated(setting, random, 1).estimate("0") for _ in range(200)]
    truth = np.mean([estimate.value for estimate in estimates])
    assert 0.9 <= np.mean([estimate.low <= truth <= estimate.high for estimate in estimates]) < 1
