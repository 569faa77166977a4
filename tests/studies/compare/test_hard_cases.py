"""Samples on which the textbook methods say too much, or too little."""

import numpy as np
import pytest
from scipy import stats

import foldwise as fw
from foldwise.stats.moments import SkewedMoments


def difference(*arguments, **options):
    return fw.compare(*arguments, **options).pairs[0].test


@pytest.mark.parametrize("a", [[0.912, 0.905, 0.918, 0.909, 0.915], [0.91, 0.92, 0.91, 0.92, 0.92]])
def test_five_seeds_get_students_t(a):
    b = [0.88, 0.88, 0.89, 0.88, 0.89]
    test, theirs = difference(None, {"a": a, "b": b}, better="higher"), stats.ttest_rel(a, b)
    assert (test.p, test.low, test.high) == pytest.approx((theirs.pvalue, *theirs.confidence_interval()))


def test_many_light_rows_that_disagree_get_the_design_based_t():
    y = np.repeat([0, 1], 300)
    b = np.where((np.arange(600) >= 300) & (np.arange(600) < 413), 1 - y, y)
    a = np.where(np.arange(600) % 3 == 0, b, y)
    weights = np.where(y, 1.0, 100.0)
    gaps = (a == y) * 1.0 - (b == y)
    effect = np.average(gaps, weights=weights)
    error = np.linalg.norm(weights * (gaps - effect)) / weights.sum()
    test = difference(y, {"a": a, "b": b}, metric="accuracy", weights=weights)
    assert test.low == pytest.approx(effect - 1.97 * error, rel=0.01) and test.p < 1e-6


def test_unequal_groups_get_the_jackknife_on_kishs_degrees_of_freedom():
    sizes = 200 // np.arange(1, 11)
    groups = np.repeat(np.arange(10), sizes)
    gaps = np.random.default_rng(0).normal(size=len(groups))
    left_out = np.array([gaps[groups != group].mean() for group in range(10)])
    test = difference(None, {"a": gaps, "b": 0 * gaps}, better="higher", groups=groups)
    assert test.effect / test.statistic == pytest.approx(np.sqrt(0.9 * ((left_out - gaps.mean()) ** 2).sum()))
    assert test.df == pytest.approx(sizes.sum() ** 2 / (sizes @ sizes) - 1)


def test_the_same_order_or_the_same_errors_prove_no_equivalence():
    rng = np.random.default_rng(0)
    y, scores, errors = np.arange(30) % 2, rng.normal(size=30), rng.normal(size=20)
    for test in (
        difference(y, {"a": scores + y, "b": 3 * (scores + y)}, metric="roc_auc"),
        difference(np.zeros(20), {"a": errors, "b": -errors}, metric="rmse"),
        difference(np.zeros(20), {"a": np.ones(20), "b": -np.ones(20)}, metric="mae"),
    ):
        assert test.p == 1 and test.low < -0.1 and test.high > 0.1 and test.method.endswith("_unseen_unit")


@pytest.mark.parametrize(("only_a", "only_b"), [(0, 0), (3, 1), (20, 2)])
def test_mcnemars_interval_is_tangos(only_a, only_b):
    """At each end, the score statistic under the likeliest table with that difference is the critical value."""
    test = fw.stats.mcnemar(both_right=200 - only_a - only_b, only_a=only_a, only_b=only_b, both_wrong=0)
    for gap in (test.low, test.high):
        loss = np.linspace(max(-gap, 0), 0.3, 300_001)
        chances = np.column_stack([loss + gap, loss, 1 - 2 * loss - gap])
        likeliest = loss[
            stats.multinomial.logpmf([only_a, only_b, 200 - only_a - only_b], 200, chances).argmax()
        ]
        z = (only_a - only_b - 200 * gap) / np.sqrt(200 * (2 * likeliest + gap * (1 - gap)))
        assert abs(z) == pytest.approx(1.96, abs=0.002)


def test_a_perfect_auc_names_its_floor():
    y = np.arange(40) % 2
    assert fw.compare(y, {"a": y + np.arange(40) / 100}).models["a"]["roc_auc"].method == "delong_logit_floor"


def test_a_few_rows_that_carry_the_sum_make_a_result_fragile():
    tame, other = np.random.default_rng(1).normal(size=(2, 300))
    wild = np.append(tame[1:], 30)
    result = fw.compare(np.zeros(300), {"tame": other, "wild": wild}, metric="rmse")
    assert result.models["wild"]["rmse"].fragile == result.pairs[0].test.fragile == "a few rows carry the sum"
    assert result.models["tame"]["rmse"].fragile is None
    assert difference(np.zeros(300), {"a": wild, "b": np.append(other[1:], 30)}, metric="mse").fragile is None


def test_a_series_that_drifts_is_fragile():
    walks = np.random.default_rng(0).normal(size=(2, 400)).cumsum(1)
    test = difference(None, dict(zip("ab", walks, strict=True)), better="higher", time=np.arange(400))
    assert "drift" in test.fragile


@pytest.mark.parametrize("kind", ["roc", "precision_recall"])
def test_a_band_has_width_where_its_curve_touches_one(kind):
    y = np.arange(40) % 2
    curve = fw.compare(y, {"a": y + np.arange(40) / 100}, metric="roc_auc").curve(kind)
    assert 0.75 < curve.low[curve.y == 1].max() <= 0.025 ** (1 / 20) + 1e-9


def test_a_band_bends_along_tied_scores():
    y, flags = np.repeat([1, 0, 1, 0], [70, 10, 30, 190]), np.repeat([0.9, 0.1], [80, 220])
    result = fw.compare(y, {"a": flags}, metric="roc_auc")
    roc, pr = result.curve("roc"), result.curve("precision_recall")
    assert np.trapezoid(roc.y, roc.x) == pytest.approx(result.standings.value("a"))
    assert roc.x[~np.isnan(roc.thresholds)].tolist() == [0, 0.05, 1]
    # The corner may well lie at a false positive rate of 0.03.
    assert np.interp(0.03, roc.x, roc.high) > 0.7
    # Half of the lower grade adds 15 positives and 95 negatives.
    assert np.interp(0.85, pr.x, pr.y) == pytest.approx(85 / 190)


def test_a_class_that_the_sample_lacks_may_yet_occur():
    chances = np.where(np.arange(50) < 5, 0.3, 0.02)
    result = fw.compare(np.zeros(50, int), {"a": chances}, metric="net_benefit:0.1", classes=[0, 1])
    (estimate,) = result.models["a"].values()
    # Three in a hundred could be positive and flagged, and 50 rows hold none one time in five.
    assert estimate.high > estimate.value + 0.03


def test_moments_of_parts_add_up_to_those_of_the_whole():
    columns = np.random.default_rng(0).exponential(size=(3, 100))
    columns[2] = columns[0] + 1e-7 * columns[1]
    parts = SkewedMoments.of(columns[:, :30]) + SkewedMoments.of(columns[:, 30:])
    assert parts.cubes == pytest.approx(((columns[:, None] - columns) ** 3).sum(2), rel=1e-6, abs=0)
    assert np.array_equal(parts.extremes, SkewedMoments.of(columns).extremes)
