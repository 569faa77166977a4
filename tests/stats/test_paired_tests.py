"""The tests of two models, against SciPy, statsmodels and brute force."""

import math
import subprocess
import sys
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats as peer

from foldwise import InputError, compare, stats
from foldwise.stats.tails import rejecting_counts
from foldwise.stats.walsh import walsh_averages

ALTERNATIVES = ["two-sided", "greater", "less"]
A, B = np.random.default_rng(0).normal([[0.82], [0.80]], 0.03, (2, 10)).round(3)
PAIRED = {
    "paired_t": stats.paired_t,
    "corrected_t": partial(stats.corrected_t, test_share=0.25),
    "fold_test": partial(stats.fold_test, test_share=0.25, folds=5),
    "5x2cv_t": stats.five_by_two_t,
    "5x2cv_f": stats.five_by_two_f,
    "permutation": stats.permutation_test,
    "sign": stats.sign_test,
    "wilcoxon": stats.wilcoxon,
    "wilcoxon_normal": partial(stats.wilcoxon, method="normal"),
    "bayesian_t": partial(stats.bayesian_t, test_share=0.25),
    "bayesian_signed_rank": partial(stats.bayesian_signed_rank, resamples=2000),
}
small_differences = st.lists(st.integers(-4, 4), min_size=1, max_size=9).filter(any)


@pytest.mark.parametrize("test", PAIRED.values(), ids=PAIRED)
class TestEveryPairedTest:
    def test_identical_scores_show_no_difference(self, test):
        result = test(A, A + 0.1 - 0.1)
        assert (result.p, result.effect) == (1, 0)
        assert "no difference" in result.note

    def test_units_do_not_matter(self, test):
        assert [test(A * scale, B * scale).p for scale in (100, 1e-20, 1e20)] == approx([test(A, B).p] * 3)

    def test_swapping_the_models_turns_the_effect(self, test):
        forth, back = test(A, B), test(B, A)
        assert (back.p, back.effect) == approx((forth.p, -forth.effect))

    def test_input_forms_agree(self, test):
        for form in (list, pd.Series, pl.Series, np.float32):
            assert test(form(A), form(B)).p == approx(test(A, B).p, rel=1e-6)

    def test_bad_input_is_refused(self, test):
        for bad in (B[:-1], [*B[:-1], np.nan], [*B[:-1], "high"], []):
            with pytest.raises(InputError):
                test(A, bad)
        with pytest.raises(InputError, match="confidence"):
            test(A, B, confidence=95)


@pytest.mark.parametrize("alternative", ALTERNATIVES)
def test_t_tests_match_scipy(alternative):
    for ours, theirs, shift in (
        (stats.paired_t(A, B, alternative=alternative), peer.ttest_rel(A, B, alternative=alternative), 0),
        (
            stats.one_sample_t(A, 0.8, alternative=alternative),
            peer.ttest_1samp(A, 0.8, alternative=alternative),
            0.8,
        ),
    ):
        assert (ours.statistic, ours.p, ours.df) == approx((theirs.statistic, theirs.pvalue, theirs.df))
        assert (ours.low + shift, ours.high + shift) == approx(tuple(theirs.confidence_interval()))


def test_a_constant_difference_has_no_t():
    a, b = [0.82, 0.71, 0.93, 0.57, 0.65], [0.81, 0.7, 0.92, 0.56, 0.64]
    result = stats.paired_t(a, b)
    assert math.isnan(result.p) and "zero variance" in result.note and result.effect == approx(0.01)
    assert stats.sign_test(a, b).p == approx(1 / 16)


def test_five_by_two_follows_its_formulas():
    gaps = (A - B).reshape(5, 2)
    variances = ((gaps - gaps.mean(axis=1, keepdims=True)) ** 2).sum(axis=1)
    t, f = stats.five_by_two_t(A.reshape(5, 2), B.reshape(5, 2)), stats.five_by_two_f(A, B)
    assert (t.statistic, t.critical) == approx((gaps[0, 0] / variances.mean() ** 0.5, 2.5705818))
    assert stats.five_by_two_t(A, B, numerator="zhou").statistic == approx(
        gaps[0].mean() / variances.mean() ** 0.5
    )
    assert f.p == approx(peer.f.sf((gaps**2).sum() / (2 * variances.sum()), 10, 5))
    with pytest.raises(InputError, match=r"five repeats.*\(2, 5\)"):
        stats.five_by_two_t(A.reshape(2, 5), B.reshape(2, 5))


def test_conservative_z_follows_its_formula():
    halves = (A - B).reshape(5, 2)
    z = (A - B).mean() / (np.diff(halves) ** 2 / 10).sum() ** 0.5
    assert stats.conservative_z(A - B, halves_a=halves).p == approx(2 * peer.norm.sf(abs(z)))
    with pytest.raises(InputError, match="each half"):
        stats.conservative_z(A, halves_a=A)


def flipped_sums(sizes):
    return np.array(list(product([0, 1], repeat=len(sizes)))) @ sizes


@given(small_differences, st.sampled_from(["drop", "pratt"]))
def test_exact_wilcoxon_matches_enumeration(gaps, zeros):
    gaps = np.array(gaps)
    ranked = gaps[gaps != 0] if zeros == "drop" else gaps
    ranks = peer.rankdata(abs(ranked))
    sums, seen = flipped_sums(ranks[ranked != 0]), ranks[ranked > 0].sum()
    greater = stats.wilcoxon(gaps, zeros=zeros, alternative="greater")
    assert (greater.statistic, greater.p) == approx((seen, np.mean(sums >= seen)))
    assert (greater.p < 0.05) == (greater.statistic >= greater.critical)
    assert stats.wilcoxon(gaps, zeros=zeros, alternative="less").p == approx(np.mean(sums <= seen))


@pytest.mark.parametrize(("alternative", "continuity"), list(product(ALTERNATIVES, [False, True])))
def test_normal_wilcoxon_matches_scipy(alternative, continuity):
    gaps = np.random.default_rng(1).integers(-8, 11, 300)
    for ours, theirs in (("drop", "wilcox"), ("pratt", "pratt")):
        result = stats.wilcoxon(gaps, zeros=ours, continuity=continuity, alternative=alternative)
        assert result.p == approx(peer.wilcoxon(gaps, None, theirs, continuity, alternative).pvalue)


@given(st.lists(st.integers(-5, 5) | st.floats(-1e6, 1e6), min_size=1, max_size=25))
def test_walsh_averages_match_listing_them(values):
    values = np.array(values, float)
    listed = np.sort((values[:, None] / 2 + values / 2)[np.triu_indices(len(values))])
    for step in (1, 7):
        assert (
            walsh_averages(values[None], list(range(0, len(listed), step)))[0].tolist()
            == listed[::step].tolist()
        )


@pytest.mark.parametrize("test", [stats.wilcoxon, stats.sign_test, stats.permutation_test])
@pytest.mark.parametrize("size", [8, 14, 40, 150])
def test_the_interval_holds_the_shifts_that_are_not_rejected(test, size):
    gaps = np.random.default_rng(size).normal(0.5, 1, size)
    result = test(gaps)
    for end, outwards in ((result.low, -1e-7), (result.high, 1e-7)):
        assert test(gaps - end - outwards).p < 0.05 <= test(gaps - end + outwards).p


@given(small_differences)
def test_exact_permutation_matches_enumeration(gaps):
    sums = flipped_sums(np.array(gaps))
    assert stats.permutation_test(np.array(gaps) / 10, alternative="greater").p == approx(np.mean(sums <= 0))


def test_random_permutations_approach_the_exact_p_and_follow_the_seed():
    gaps = [1] * 40 + [-1] * 27 + [0] * 30
    result = stats.permutation_test(gaps, resamples=99_999)
    assert result.p == approx(peer.binomtest(40, 67).pvalue, abs=0.005)
    assert (
        stats.permutation_test(gaps).p
        == stats.permutation_test(gaps).p
        != stats.permutation_test(gaps, seed=1).p
    )
    assert stats.permutation_test(np.arange(1, 99)).p == 2 / 10_000


def test_bayesian_t_is_a_shifted_student_distribution():
    gaps = A - B
    posterior = peer.t(9, gaps.mean(), gaps.std(ddof=1) * (1 / 10 + 1 / 9) ** 0.5)
    result = stats.bayesian_t(A, B, test_share=1 / 9, rope=0.01)
    assert (result.greater, result.less) == approx((posterior.sf(0.01), posterior.cdf(-0.01)))
    assert result.greater + result.equivalent + result.less == approx(1)
    assert stats.bayesian_t(A, B, test_share=1 / 9).p == approx(stats.corrected_t(A, B, test_share=1 / 9).p)


def test_bayesian_signed_rank_matches_its_definition():
    gaps = np.append(A - B, 0)
    weights, sums = np.random.default_rng(0).dirichlet([1] * 10 + [0.5], 40_000), gaps[:, None] + gaps
    above, below = (np.einsum("si,ij,sj->s", weights, side > 0.0505, weights) for side in (sums, -sums))
    wanted = np.bincount(np.argmax([above, 1 - above - below, below], axis=0), minlength=3) / 40_000
    result = stats.bayesian_signed_rank(A, B, rope=0.02525)
    assert [result.greater, result.equivalent, result.less] == approx(wanted, abs=0.01)
    assert 0.05 < wanted[1] < 0.95


@pytest.mark.parametrize("alternative", ALTERNATIVES)
@pytest.mark.parametrize(("rows", "target"), [(10, 0.3), (37, 0.5), (60, 0.9)])
def test_binomial_matches_scipy(rows, target, alternative):
    for errors in range(0, rows + 1, 1 + rows // 20):
        ours = stats.binomial_test(errors, rows, target, alternative=alternative)
        theirs = peer.binomtest(errors, rows, target, alternative)
        assert ours.p == approx(theirs.pvalue)
        assert (ours.low + target, ours.high + target) == approx(tuple(theirs.proportion_ci()), abs=1e-9)
        upwards = alternative == "greater" or (alternative == "two-sided" and errors >= rows * target)
        assert (ours.p < 0.05) == (errors > ours.critical if upwards else errors < ours.critical)


def test_binomial_textbook_example_and_its_z():
    result = stats.binomial_test(6, 10, 0.3)
    assert (result.p, result.critical) == approx((0.04735, 5), abs=1e-5)
    assert stats.binomial_test(40, 100, 0.3, method="z").p == approx(peer.norm.sf(0.1 / 0.0021**0.5))
    with pytest.raises(InputError, match="11 errors in 10 rows"):
        stats.binomial_test(11, 10, 0.3)


@pytest.mark.parametrize("confidence", [0.9, 0.95, 0.99])
def test_mcnemars_interval_agrees_with_its_p_and_has_width(confidence):
    for wins, losses in product(range(30), repeat=2):
        result = stats.mcnemar([[20, wins], [losses, 5]], confidence=confidence)
        assert (result.low > 0 or result.high < 0) == (result.p < 1 - confidence)
        assert -1 <= result.low < result.effect < result.high <= 1


@pytest.mark.parametrize(("rows", "chances"), [(20, (0.1, 0.02)), (40, (0.3, 0.1)), (30, (0.02, 0.02))])
def test_mcnemars_interval_covers(rows, chances):
    covered, law = 0.0, peer.multinomial(rows, [*chances, 1 - sum(chances)])
    for wins, losses in product(range(rows + 1), repeat=2):
        if wins + losses <= rows:
            result = stats.mcnemar([[rows - wins - losses, wins], [losses, 0]])
            covered += law.pmf([wins, losses, rows - wins - losses]) * (
                result.low <= chances[0] - chances[1] <= result.high
            )
    assert covered >= 0.93


def test_mcnemar_matches_statsmodels_from_counts_and_labels():
    from statsmodels.stats.contingency_tables import mcnemar

    y, a, b = np.random.default_rng(0).choice(["cat", "dog", "fox"], (3, 200))
    table = pd.crosstab(a != y, b != y).to_numpy()
    assert stats.agreement(y, a, b) == stats.Agreement.of_table(table)
    assert stats.mcnemar(y, a, b).effect == approx(np.mean(a == y) - np.mean(b == y))
    for method, exact, correction in (
        ("exact", True, True),
        ("chi2", False, True),
        ("chi2_uncorrected", False, False),
    ):
        assert stats.mcnemar(y, a, b, method=method).p == approx(mcnemar(table, exact, correction).pvalue)


def test_mcnemar_refuses_what_it_cannot_read():
    for arguments, message in (
        ([np.eye(3)], r"\(3, 3\)"),
        ([[[1, 2.5], [3, 4]]], "whole"),
        ([[1, 0], ["cat", "dog"], [1, 1]], "never match"),
    ):
        with pytest.raises(InputError, match=message):
            stats.mcnemar(*arguments)
    with pytest.raises(InputError, match="both_wrong"):
        stats.mcnemar(only_a=3, only_b=1)


def test_names_load_lazily_and_no_module_hides_its_function():
    script = (
        "import sys, foldwise.stats.mcnemar, foldwise.stats as s\n"
        "assert 'foldwise.stats.wilcoxon' not in sys.modules and 'scipy.stats' not in sys.modules\n"
        "assert all(callable(getattr(s, name)) for name in dir(s))"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_compare_reaches_both_binomial_tests():
    y, said = [0, 1] * 50, [0, 1] * 30 + [1, 0] * 20
    for method, form in (("auto", "exact"), ("wilson", "z")):
        result = compare(y, {"a": said}, metric="accuracy", target_error=0.3, method=method)
        assert result.target_tests["a"].p == stats.binomial_test(40, 100, 0.3, method=form).p


@pytest.mark.parametrize("rope", [0, 0.01])
def test_the_normal_limit_of_the_bayesian_signed_rank_test_matches_its_draws(rope, monkeypatch):
    gaps = np.append(np.random.default_rng(1).normal(rope, 0.02, 220), np.zeros(20)).round(4)
    limit = stats.bayesian_signed_rank(gaps, rope=rope)
    monkeypatch.setattr("foldwise.stats.bayesian._DRAWN_EXACTLY", 1_000)
    drawn = stats.bayesian_signed_rank(gaps, rope=rope)
    assert 0.01 < drawn.greater < 0.99
    assert (limit.greater, limit.less) == pytest.approx((drawn.greater, drawn.less), abs=0.012)


@pytest.mark.parametrize("tail", [1e-12, 1e-4, 0.025, 0.1, 0.45, 0.7, 1 - 1e-6])
def test_rejecting_counts_match_the_binomial_distribution(tail):
    for trials in [*range(130), 999, 10_000]:
        expected = (peer.binom.cdf(np.arange(trials + 1), trials, 0.5) < tail).sum()
        assert rejecting_counts(trials, tail) == expected


@pytest.mark.parametrize("confidence", [0.95, 0.3, 1e-6])
@pytest.mark.parametrize("size", [6, 5_000])
def test_the_sign_tests_bound_is_an_order_statistic(size, confidence):
    gaps = np.random.default_rng(0).permutation(size) + 1
    rank = (peer.binom.cdf(np.arange(size), size, 0.5) < 1 - confidence).sum()
    assert stats.sign_test(gaps, alternative="greater", confidence=confidence).low == rank
    assert stats.sign_test(gaps, alternative="less", confidence=confidence).high == size + 1 - rank


@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
@pytest.mark.parametrize(("rows", "target"), [(25, 0.5), (400, 0.02), (5_000, 0.3)])
def test_the_binomial_critical_count_is_the_last_that_is_not_rejected(rows, target, alternative):
    step = -1 if alternative == "less" else 1
    critical = stats.binomial_test(
        round(rows * target) + step, rows, target, alternative=alternative
    ).critical
    kept, rejected = (peer.binomtest(critical + more, rows, target, alternative).pvalue for more in (0, step))
    assert rejected < 0.05 <= kept


@pytest.mark.parametrize("rows", [1, 2, 5, 6, 9, 300, 5_001])
def test_the_sign_test_gives_order_statistics(rows):
    gaps = np.random.default_rng(rows).normal(size=rows)
    outside = (peer.binom.cdf(np.arange(rows), rows, 0.5) < 0.025).sum()
    padded = [-np.inf, *np.sort(gaps), np.inf]
    test = stats.sign_test(gaps)
    assert (test.low, test.effect, test.high) == (padded[outside], np.median(gaps), padded[-1 - outside])
