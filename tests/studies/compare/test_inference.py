"""Intervals and tests against SciPy, statsmodels and brute force."""

import json

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from sklearn.metrics import f1_score, roc_auc_score
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import proportion_confint

import foldwise as fw
from foldwise.core.threads import serial
from foldwise.stats.delong import delong
from foldwise.stats.draws import UnitDraws

rng = np.random.default_rng(0)
ROWS = 400
TRUTH = (rng.random(ROWS) < 0.4).astype(int)
SCORES = {name: (TRUTH * skill + rng.normal(size=ROWS)).round(1) for name, skill in (("a", 1.5), ("b", 1.2))}
LABELS = {name: (scores > 0.7).astype(int) for name, scores in SCORES.items()}
NUMBERS = rng.normal(size=ROWS)
FITTED = {name: NUMBERS + spread * rng.normal(size=ROWS) for name, spread in (("a", 0.5), ("b", 0.55))}
GROUPS = rng.integers(60, size=ROWS)


def ends(result, model="a"):
    estimate = result.models[model][result.standings.metric]
    return estimate.low, estimate.high


def test_accuracy_has_wilson_and_exact_mcnemar():
    result, right = fw.compare(TRUTH, LABELS), [said == TRUTH for said in LABELS.values()]
    assert ends(result) == pytest.approx(proportion_confint(right[0].sum(), ROWS, method="wilson"))
    table = [[np.sum((right[0] == a) & (right[1] == b)) for b in (1, 0)] for a in (1, 0)]
    assert result.pairs[0].test.p == pytest.approx(mcnemar(table).pvalue)


def test_recall_is_paired_on_the_positives_only():
    a, b = (said[TRUTH == 1] for said in LABELS.values())
    p = stats.binomtest(int(np.sum(a > b)), int(np.sum(a != b))).pvalue
    assert fw.compare(TRUTH, LABELS, metric="recall").pairs[0].test.p == pytest.approx(p)


def test_mean_losses_have_the_paired_t_test_and_its_cluster_robust_form():
    a, b = ((said - NUMBERS) ** 2 for said in FITTED.values())
    plain = fw.compare(NUMBERS, FITTED, metric="mse", method="t")
    assert plain.pairs[0].test.p == pytest.approx(stats.ttest_rel(a, b).pvalue)
    assert ends(plain) == pytest.approx(tuple(stats.ttest_1samp(a, 0).confidence_interval()))
    robust = sm.OLS(a - b, np.ones(ROWS)).fit(cov_type="cluster", cov_kwds={"groups": GROUPS}, use_t=True)
    assert fw.compare(NUMBERS, FITTED, metric="mse", groups=GROUPS, test="paired_t").pairs[
        0
    ].test.p == pytest.approx(robust.pvalues[0])


def test_named_tests_read_each_rows_loss():
    a, b = (abs(said - NUMBERS) for said in FITTED.values())
    right = {
        "wilcoxon": stats.wilcoxon(a, b).pvalue,
        "sign": stats.binomtest(int(np.sum(a > b)), ROWS).pvalue,
    }
    for test, p in (right | {"permutation": stats.ttest_rel(a, b).pvalue}).items():
        pair = fw.compare(NUMBERS, FITTED, metric="mae", test=test).pairs[0].test
        assert (pair.p, pair.effect) == (pytest.approx(p, rel=0.15), pytest.approx(np.mean(a - b)))


def test_delong_is_the_variance_of_brute_force_placements():
    wins = [np.sign(s[TRUTH == 1][:, None] - s[TRUTH == 0]) / 2 for s in SCORES.values()]
    gap = wins[0] - wins[1]
    variance = gap.mean(1).var(ddof=1) / gap.shape[0] + gap.mean(0).var(ddof=1) / gap.shape[1]
    for test in (fw.compare(TRUTH, SCORES).pairs[0].test, delong(TRUTH, *SCORES.values())):
        assert test.statistic == pytest.approx(gap.mean() / variance**0.5)


def test_the_delong_variance_of_several_classes_is_near_the_jackknifes():
    truth = np.arange(240) % 3
    table = np.random.default_rng(1).dirichlet(np.ones(3), 240) * 0.8 + 0.2 * np.eye(3)[truth]
    left_out = [fw.metrics.roc_auc(np.delete(truth, row), np.delete(table, row, 0)) for row in range(240)]
    low, high = ends(fw.compare(truth, {"a": table}, metric="roc_auc", method="delong"))
    assert (high - low) / 3.92 == pytest.approx(np.std(left_out) * 239**0.5, rel=0.02)


@pytest.mark.parametrize(
    ("metric", "truth", "models"),
    [
        *((metric, TRUTH, LABELS) for metric in ("accuracy", "precision", "f1")),
        *((metric, TRUTH, SCORES) for metric in ("roc_auc", "average_precision")),
        *((metric, NUMBERS, FITTED) for metric in ("rmse", "r2", "median_absolute_error")),
    ],
)
def test_copies_of_a_row_in_one_group_add_no_certainty(metric, truth, models):
    once = fw.compare(truth, models, metric=metric)
    copies = {name: said.repeat(8) for name, said in models.items()}
    grouped = fw.compare(truth.repeat(8), copies, metric=metric, groups=np.arange(ROWS).repeat(8))
    assert np.ptp(ends(grouped)) == pytest.approx(np.ptp(ends(once)), rel=0.12)
    widths = [result.pairs[0].test.high - result.pairs[0].test.low for result in (grouped, once)]
    assert widths[0] == pytest.approx(widths[1], rel=0.12)


@pytest.mark.parametrize(("method", "theirs"), [("bootstrap", "percentile"), ("bca", "BCa")])
def test_bootstrap_intervals_agree_with_scipy(method, theirs):
    losses = np.random.default_rng(2).lognormal(size=60)
    right = stats.bootstrap([losses], np.mean, method=theirs, n_resamples=40_000, rng=0).confidence_interval
    ours = fw.compare(np.zeros(60), {"a": losses}, metric="mae", method=method, resamples=40_000)
    assert ends(ours) == pytest.approx(tuple(right), rel=0.015)


def test_bca_on_many_rows_is_near_the_percentile_interval():
    truth, said = np.tile(TRUTH, 10), {name: np.tile(s, 10) for name, s in SCORES.items()}
    bca, percentile = (
        fw.compare(truth, said, metric="average_precision", method=m) for m in ("bca", "bootstrap")
    )
    assert ends(bca) == pytest.approx(ends(percentile), abs=0.003)


def test_hashed_counts_are_independent_poisson_variables():
    counts = UnitDraws(128, 0, []).batches()[0]().counts(np.arange(20_000)).astype(int)
    seen = np.bincount(counts.ravel().clip(max=5))
    assert (
        stats.chisquare(seen, np.diff([0, *stats.poisson.cdf(range(5), 1), 1]) * counts.size).pvalue > 0.001
    )
    for correlations, size in ((np.corrcoef(counts.T), 20_000), (np.corrcoef(counts[:300]), 128)):
        assert correlations[np.triu_indices_from(correlations, 1)].std() * size**0.5 == pytest.approx(
            1, abs=0.04
        )


def test_a_seed_gives_one_result_on_any_number_of_threads():
    def run(seed):
        many = {name: np.tile(scores, 20) for name, scores in SCORES.items()}
        return fw.compare(np.tile(TRUTH, 20), many, metric="break_even", seed=seed).to_dict()["pairs"]

    with serial():
        alone = run(0)
    assert run(0) == alone != run(1)


@pytest.mark.parametrize("method", ["auto", "bootstrap", "bca"])
@pytest.mark.parametrize(
    "metric", ["accuracy", "f1", "mcc", "macro_f1", "roc_auc", "average_precision", "break_even"]
)
@pytest.mark.parametrize("groups", [None, np.arange(20) // 2])
def test_twenty_right_of_twenty_leaves_doubt(metric, method, groups):
    truth = np.arange(20) % 2
    result = fw.compare(
        truth,
        {"a": truth, "b": truth},
        metric=metric,
        method=method,
        groups=groups,
        baseline="a",
        margin=0.01,
    )
    low, high = ends(result)
    assert (0.3 < low < 0.95, high) == (True, 1)
    assert not result.gate.passed


def test_undefined_values_are_null_with_a_note_and_decide_nothing():
    result = fw.compare(TRUTH, {"silent": TRUTH * 0, "b": LABELS["b"]}, metric="precision")
    data = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert data["models"]["silent"]["precision"]["value"] is data["pairs"][0]["p"] is None
    assert any("no row is predicted as the positive class" in note for note in data["notes"])
    assert fw.compare([1, 1, 1], {"a": [0.2, 0.4, 0.6]}, metric="roc_auc").to_dict()["best"] is None


def test_undefined_replicates_are_counted():
    truth = np.arange(60) < 2
    result = fw.compare(truth, {"a": np.linspace(1, 0, 60) % 0.99}, metric="average_precision")
    count = int(result.models["a"]["average_precision"].note.split()[2])
    assert count == pytest.approx(2000 * (58 / 60) ** 60, rel=0.2)


def test_a_users_function_gives_the_built_in_result():
    for function, name, said in ((f1_score, "f1", LABELS), (roc_auc_score, "roc_auc", SCORES)):
        own, built_in = (
            fw.compare(TRUTH, said, metric=m, method="bootstrap", resamples=100) for m in (function, name)
        )
        assert own.standings.value("a") == pytest.approx(built_in.standings.value("a"))
        assert ends(own) == pytest.approx(ends(built_in), abs=0.04)
    with pytest.raises(fw.InputError, match="higher or a lower"):
        fw.compare(TRUTH, LABELS, metric=lambda truth, said: 0.5)
