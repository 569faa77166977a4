"""The tests of many models."""

from itertools import permutations, product

import numpy as np
import pytest
from pytest import approx
from scipy import stats as peer

from foldwise import InputError, stats

ZHOU = {"A": [1, 1, 1, 1], "B": [2, 2.5, 2, 2], "C": [3, 2.5, 3, 3]}
TIED = np.random.default_rng(0).integers(5, size=(12, 4))


def test_zhous_table():
    assert stats.iman_davenport(ZHOU, tie_correction=False).statistic == approx(24.429, abs=5e-4)
    assert stats.iman_davenport(ZHOU).statistic == approx(57)
    assert stats.critical_difference(3, 4) == approx(1.657, abs=5e-4)
    assert [pair for pair, test in stats.nemenyi(ZHOU, better="lower").items() if test.p < 0.05] == [
        ("A", "C")
    ]


def test_friedman_and_mean_ranks_match_scipy_despite_rounding_noise():
    noisy = TIED / 10 + np.arange(4) * 0.7 - np.arange(4) * 0.7
    assert stats.friedman(noisy).p == approx(peer.friedmanchisquare(*TIED.T).pvalue)
    assert list(stats.mean_ranks(noisy, better="higher").values()) == approx(
        peer.rankdata(-TIED, axis=1).mean(axis=0)
    )


@pytest.mark.parametrize("shape", [(4, 3), (3, 4), (7, 2)])
def test_exact_friedman_matches_enumeration(shape):
    table = TIED[: shape[0], : shape[1]]
    ranks = peer.rankdata(table, axis=1)
    squares = (np.array(list(product(*map(permutations, ranks)))).sum(axis=1) ** 2).sum(axis=1)
    assert stats.friedman(table, exact=True).p == approx(np.mean(squares >= (ranks.sum(axis=0) ** 2).sum()))


def test_perfect_agreement_has_a_p_above_zero():
    table = [[4, 3, 2, 2]] * 5
    assert stats.iman_davenport(table).p == approx(12.0**-4) == stats.friedman(table, exact=True).p


@pytest.mark.parametrize("models", [2, 3, 10, 40, 500])
def test_nemenyis_q_matches_scipy(models):
    for confidence in (0.9, 0.99):
        wanted = peer.studentized_range.ppf(confidence, models, np.inf) / 2**0.5
        assert stats.critical_q(models, confidence=confidence) == approx(wanted, rel=1e-7)


def test_nemenyi_keeps_its_digits_in_the_far_tail():
    (test,) = stats.nemenyi([[1, 2]] * 400, better="lower").values()
    assert test.p == approx(2 * peer.norm.sf(20), rel=1e-6, abs=0)


def test_bonferroni_dunn_multiplies_the_z_tests():
    plain, adjusted = (test(ZHOU, "A", better="lower") for test in (stats.rank_z, stats.bonferroni_dunn))
    assert plain["C", "A"].p == approx(2 * peer.norm.sf(1.875 / 0.5**0.5))
    assert {pair: test.p / 2 for pair, test in adjusted.items()} == approx(
        {pair: test.p for pair, test in plain.items()}
    )


def test_cochran_matches_statsmodels():
    from statsmodels.stats.contingency_tables import cochrans_q

    hits = TIED > 1
    assert stats.cochran_q(hits).p == approx(cochrans_q(hits).pvalue)
    assert (
        stats.cochran_q(dict(enumerate(np.where(hits, "y", "n").T)), y=["y"] * 12).p
        == stats.cochran_q(hits).p
    )
    with pytest.raises(InputError, match="other than 0 or 1"):
        stats.cochran_q(TIED)


@pytest.mark.parametrize("test", [stats.friedman, stats.iman_davenport, stats.cochran_q])
def test_identical_models_and_bad_tables(test):
    result = test(dict.fromkeys("abc", (1, 0, 1, 1)))
    assert result.p == 1 and "no difference" in result.note
    for table, message in (
        ({"a": [1, 0]}, "two models"),
        ({"a": [1, 0], "b": [1, "x"]}, "'x'"),
        ([[1, 0], [np.nan, 1]], "missing"),
    ):
        with pytest.raises(InputError, match=message):
            test(table)
