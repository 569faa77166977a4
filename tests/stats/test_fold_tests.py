import math

import numpy as np
import pytest
from pytest import approx
from scipy import stats as peer

from benchmarks.error_rates import __main__ as study
from benchmarks.error_rates import folds, learners, settings
from foldwise import InputError, stats
from foldwise.splits import KFold
from foldwise.stats.fold_tests import FOLD_TESTS, design_for, named_fold_test

GAPS = np.random.default_rng(0).normal(0.02, 0.03, (12, 5))
FIVE = {"test_share": 0.25, "folds": 5}


def test_the_variance_is_the_documented_one():
    gaps = GAPS[:4]
    variance = gaps.var(axis=1, ddof=1).mean() / 5 + 5 * (0.6 + 1 / 4) * gaps.mean(axis=1).var(ddof=1)
    result, df = stats.fold_test(gaps.ravel(), **FIVE), 4 / (1 / 16 + 1 / 3)
    assert (result.statistic, result.df) == approx((gaps.mean() / variance**0.5, df))
    assert result.p == approx(2 * peer.t.sf(result.statistic, df))


@pytest.mark.parametrize(("count", "folds"), [(5, 5), (10, 5), (20, 1)])
def test_without_three_repeats_the_overlap_is_doubled(count, folds):
    gaps = GAPS.ravel()[:count]
    assert stats.fold_test(gaps, test_share=0.25, folds=folds).p == approx(
        stats.corrected_t(gaps, test_share=0.5).p
    )


def test_repeats_of_the_same_folds_count_once():
    repeated = np.concatenate([np.roll(GAPS[0], shift) for shift in range(4)])
    assert stats.fold_test(repeated, **FIVE).p == approx(stats.fold_test(GAPS[0], **FIVE).p)
    assert stats.fold_test(GAPS.ravel(), units=5, **FIVE).df == 4


def test_what_bounds_the_degrees_of_freedom():
    def df(repeats=12, **sizes):
        return stats.fold_test(GAPS[:repeats].ravel(), **FIVE, **sizes).df

    assert (df(units=8), df(rarest=14), df(rarest=2)) == (7, 13, 9)
    assert df() == df(repeats=10) > df(repeats=9)


def test_an_interval_keeps_within_bounds_and_is_never_empty():
    scores = [1, 1, 0.8, 1, 0.9]
    assert (
        stats.fold_interval(scores, bounds=(0, 1), **FIVE).high
        == 1
        < stats.fold_interval(scores, **FIVE).high
    )
    assert math.isnan(stats.fold_interval([1.0] * 5, **FIVE).low)


@pytest.mark.parametrize("name", FOLD_TESTS)
def test_each_named_test_runs_on_its_own_design(name):
    design = design_for(name, 5_000)
    a, halves = GAPS.ravel()[: design.folds * design.repeats], (GAPS[:, :2], 0 * GAPS[:, :2])
    result = named_fold_test(
        name, a, 0 * a, test_share=1 / (design.folds - 1), folds=design.folds, halves=halves
    )
    assert result.method == name and 0 < result.p < 1


@pytest.mark.parametrize(
    ("name", "keywords", "message"),
    [
        ("5x2cv_t", {}, "2 repeats of 5 folds"),
        ("conservative_z", {}, "halves"),
        ("fold_t", {"rope": 0.1}, "rope"),
        ("fold_t", {"folds": 3}, "whole repeats"),
        ("fold_t", {"test_share": 0}, "test_share"),
        ("wilcoxon", {}, "no test"),
    ],
)
def test_a_design_that_does_not_fit_is_refused(name, keywords, message):
    with pytest.raises(InputError, match=message):
        named_fold_test(name, GAPS[:2].ravel(), GAPS[2:4].ravel(), **FIVE | keywords)


def test_the_fold_t_test_keeps_its_level_where_textbook_tests_do_not():
    rates = folds.rejection_rates(settings.Setting("centroid", "AUC", 100, 0, features=20), 300)
    assert (
        max(rates[name] for name in folds.FOLD_T)
        <= study.MOST_FALSE_ALARMS
        < rates["corrected t, same splits"]
    )
    assert rates["5×2cv t"] > 0.3


def test_the_fold_t_test_has_more_power_than_five_by_two():
    rates = folds.rejection_rates(settings.ALTERNATIVES[0], 300)
    assert rates[folds.FOLD_T[0]] > 1.2 * rates["5×2cv t"]


def test_the_study_tells_the_plain_t_from_the_careful_tests():
    rates = folds.rejection_rates(settings.CHOOSING[0], 40, every_candidate=True)
    assert rates["plain t, 10×10"] > 0.3 > 0.15 > max(rates["conservative Z"], rates["nested CV"])


@pytest.mark.parametrize("name", ["centroid", "ridge", "5-NN"])
def test_the_studys_learners_predict_as_scikit_learns_do(name):
    from sklearn.linear_model import Ridge
    from sklearn.neighbors import KNeighborsRegressor, NearestCentroid

    (x,), y, _ = settings.Setting(name, "accuracy", 100, 0.5).draw(np.random.default_rng(0), 1)
    splits = KFold(5).make(100)
    ours, (train, test) = learners.LEARNERS[name](x, y, folds.roles_of(splits))[0], splits[0]
    model = {"centroid": NearestCentroid(), "ridge": Ridge(10), "5-NN": KNeighborsRegressor()}[name]
    assert (1.0 * (ours > 0.5) if name == "centroid" else ours)[test] == approx(
        model.fit(x[train], y[train]).predict(x[test])
    )
