"""Values against scikit-learn, statsmodels and brute force, on seeded data."""

from functools import partial

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom
from sklearn import calibration
from sklearn import metrics as sk

from foldwise import InputError, UndefinedWarning, compare, metrics
from foldwise.metrics import order

rng = np.random.default_rng(0)
TRUTH = rng.integers(2, size=30_000)
CHANCE = 1 / (1 + np.exp(0.5 - TRUTH - rng.normal(size=len(TRUTH))))
CLASSES = rng.integers(4, size=500)
TABLE = rng.dirichlet(np.ones(4), 500) * 0.8 + 0.2 * np.eye(4)[CLASSES]
NUMBERS = 1e6 + rng.normal(size=501)

BINARY_LABELS = {
    "precision": sk.precision_score,
    "recall": sk.recall_score,
    "specificity": partial(sk.recall_score, pos_label=0),
    "npv": partial(sk.precision_score, pos_label=0),
    "f1": sk.f1_score,
    "fbeta:0.5": partial(sk.fbeta_score, beta=0.5),
    "mcc": sk.matthews_corrcoef,
    "jaccard": sk.jaccard_score,
    "fpr": lambda *columns, **weights: 1 - sk.recall_score(*columns, pos_label=0, **weights),
    "fnr": lambda *columns, **weights: 1 - sk.recall_score(*columns, **weights),
    "positive_likelihood_ratio": lambda *columns, **weights: sk.class_likelihood_ratios(*columns, **weights)[
        0
    ],
    "negative_likelihood_ratio": lambda *columns, **weights: sk.class_likelihood_ratios(*columns, **weights)[
        1
    ],
}
LABELS = {
    "accuracy": sk.accuracy_score,
    "error": sk.zero_one_loss,
    "balanced_accuracy": sk.balanced_accuracy_score,
    "mcc": sk.matthews_corrcoef,
    "kappa": sk.cohen_kappa_score,
    "linear_kappa": partial(sk.cohen_kappa_score, weights="linear"),
    "quadratic_kappa": partial(sk.cohen_kappa_score, weights="quadratic"),
    "macro_jaccard": partial(sk.jaccard_score, average="macro"),
    "hamming_loss": sk.hamming_loss,
    "macro_fbeta:2": partial(sk.fbeta_score, beta=2, average="macro"),
} | {
    f"{average}_{name}": partial(getattr(sk, f"{name}_score"), average=average)
    for average in ("macro", "micro", "weighted")
    for name in ("precision", "recall", "f1")
}
SCORES = {
    "roc_auc": sk.roc_auc_score,
    "average_precision": sk.average_precision_score,
    "partial_auc:0.1": partial(sk.roc_auc_score, max_fpr=0.1),
    "log_loss": sk.log_loss,
    "brier": sk.brier_score_loss,
}
TABLES = {
    "roc_auc_ovr": partial(sk.roc_auc_score, multi_class="ovr"),
    "average_precision": sk.average_precision_score,
    "log_loss": sk.log_loss,
    "brier": sk.brier_score_loss,
    "top_k_accuracy": sk.top_k_accuracy_score,
}
REGRESSION = {
    "mse": sk.mean_squared_error,
    "rmse": sk.root_mean_squared_error,
    "mae": sk.mean_absolute_error,
    "mape": sk.mean_absolute_percentage_error,
    "median_absolute_error": sk.median_absolute_error,
    "r2": sk.r2_score,
    "explained_variance": sk.explained_variance_score,
    "pinball:0.9": partial(sk.mean_pinball_loss, alpha=0.9),
}
COUNTS = {
    "msle": sk.mean_squared_log_error,
    "rmsle": sk.root_mean_squared_log_error,
    "poisson_deviance": sk.mean_poisson_deviance,
}
INPUTS = [
    (BINARY_LABELS, TRUTH, (CHANCE > 0.6).astype(int)),
    (LABELS, CLASSES, TABLE.argmax(1)),
    (SCORES, TRUTH, CHANCE),
    (SCORES, TRUTH, CHANCE.round(1).clip(0.1, 0.9)),
    (TABLES, CLASSES, TABLE),
    (REGRESSION, NUMBERS, NUMBERS + rng.normal(size=501)),
    (COUNTS, CLASSES, 4 * TABLE[:, 3]),
]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("name", "peer", "truth", "said"),
    [pytest.param(name, peer, *data, id=name) for peers, *data in INPUTS for name, peer in peers.items()],
)
def test_agrees_with_scikit_learn(name, peer, truth, said, weighted):
    weights = np.random.default_rng(1).random(len(truth)) if weighted else None
    ours = metrics.find_metric(name)(truth, said, weights=weights)
    assert ours == pytest.approx(peer(truth, said, sample_weight=weights), rel=1e-9)


def test_one_vs_one_auc_is_hand_and_tills():
    assert metrics.roc_auc(CLASSES, TABLE) == pytest.approx(
        sk.roc_auc_score(CLASSES, TABLE, multi_class="ovo")
    )


scored_rows = st.lists(
    st.tuples(st.booleans(), st.sampled_from([-1e308, -1.0, -0.0, 0.0, 5e-324, 0.5, 1e308])), min_size=2
)


@given(scored_rows)
def test_auc_is_the_share_of_pairs_in_order_and_cost_area_the_envelopes_integral(rows):
    truth, scores = map(np.array, zip(*rows, (True, 0.5), (False, 0.5), strict=True))
    above, below = scores[truth][:, None], scores[~truth]
    pairs = np.mean((above > below) + 0.5 * (above == below))
    assert metrics.roc_auc(truth, scores) == pytest.approx(pairs)
    assert metrics.rank_loss(truth, scores, weights=np.ones(len(truth))) == pytest.approx(1 - pairs)
    x = (np.arange(2000) + 0.5) / 2000
    lines = [x * np.mean(above < cut) + (1 - x) * np.mean(below >= cut) for cut in (*scores, np.inf)]
    assert metrics.cost_curve_area(truth, scores) == pytest.approx(np.min(lines, axis=0).mean(), abs=1e-6)


@pytest.mark.parametrize("outlier", [1.0, 1e300, -1e300])
def test_scores_that_differ_only_in_their_last_bits_are_sorted(outlier):
    scores = np.append(1 + np.random.default_rng(2).permutation(30_000) * 2.0**-52, outlier)
    places, ordered = order.descending(scores)
    assert ordered.tolist() == sorted(scores, reverse=True) == scores[places].tolist()


def test_curves_agree_with_scikit_learn():
    roc, recall = metrics.roc_curve(TRUTH, CHANCE), metrics.pr_curve(TRUTH, CHANCE)
    np.testing.assert_allclose(
        [roc.x, roc.y, roc.thresholds], sk.roc_curve(TRUTH, CHANCE, drop_intermediate=False)
    )
    precisions, recalls, _ = sk.precision_recall_curve(TRUTH, CHANCE)
    np.testing.assert_allclose([recall.x, recall.y], [recalls[-2::-1], precisions[-2::-1]])
    binned = metrics.calibration_curve(TRUTH, CHANCE)
    np.testing.assert_allclose(
        [binned.y, binned.x], calibration.calibration_curve(TRUTH, CHANCE, n_bins=10, strategy="quantile")
    )


def test_calibration_slope_and_intercept_agree_with_statsmodels():
    odds, found = np.log(CHANCE / (1 - CHANCE)), metrics.calibration_curve(TRUTH, CHANCE)
    assert found.slope == pytest.approx(sm.Logit(TRUTH, sm.add_constant(odds)).fit(disp=0).params[1])
    assert found.intercept == pytest.approx(
        sm.Logit(TRUTH, np.ones(len(odds)), offset=odds).fit(disp=0).params[0]
    )


def test_the_cost_curve_encloses_its_area():
    curve = metrics.cost_curve(TRUTH, CHANCE)
    assert np.trapezoid(curve.y, curve.x) == pytest.approx(metrics.cost_curve_area(TRUTH, CHANCE))


def test_net_benefit_by_hand():
    curve = metrics.decision_curve([1, 1, 0, 0, 0], [0.9, 0.2, 0.6, 0.2, 0.1], thresholds=[0.2, 0.5, 0.95])
    assert curve.y == pytest.approx([(2 - 2 * 0.25) / 5, (1 - 1) / 5, 0])
    assert metrics.net_benefit([1, 1, 0, 0, 0], [0.9, 0.2, 0.6, 0.2, 0.1], threshold=0.2) == pytest.approx(
        0.3
    )


def test_ordered_classes_keep_their_order_whatever_they_are_called():
    said, scale = TABLE.argmax(1), ["none", "mild", "bad", "worst"]
    expected = pytest.approx(sk.cohen_kappa_score(CLASSES, said, weights="quadratic"))
    assert metrics.quadratic_kappa(np.take(scale, CLASSES), np.take(scale, said), classes=scale) == expected
    with pytest.raises(InputError, match="order of the classes"):
        metrics.quadratic_kappa(np.take(scale, CLASSES), np.take(scale, said))
    truth = CLASSES.clip(1)  # The lowest grade is only predicted.
    assert metrics.linear_kappa(truth, said) == pytest.approx(
        sk.cohen_kappa_score(truth, said, weights="linear")
    )


@pytest.mark.parametrize("q", [0.01, 0.29, 0.5, 0.95, 0.999])
def test_a_quantile_of_scores_per_item_is_numpys(q):
    scores, weights = CHANCE[:200], 1 + CLASSES[:200]
    expected = partial(np.quantile, method="averaged_inverted_cdf")
    ends = [expected(scores, q=q + step) for step in (-1e-9, 1e-9)]
    assert metrics.quantile(None, scores, q=q) == pytest.approx(np.mean(ends))
    assert metrics.quantile(None, scores, q=q, weights=weights) == metrics.quantile(
        None, scores.repeat(weights), q=q
    )


@pytest.mark.parametrize(
    ("name", "truth", "said", "reason"),
    [
        ("rmsle", [1, 2], [1, -1], "−1 or less"),
        ("poisson_deviance", [0, 2], [0, 2], "not above 0"),
        ("positive_likelihood_ratio", [0, 1], [0, 1], "no negative row is flagged"),
        ("explained_variance", [2, 2], [1, 2], "constant"),
    ],
)
def test_outside_its_domain_a_metric_is_undefined(name, truth, said, reason):
    with pytest.warns(UndefinedWarning, match=reason):
        assert np.isnan(metrics.METRICS[name](truth, said))


def test_row_losses_average_to_their_measures():
    said = TABLE.argmax(1)
    assert metrics.row_losses(CLASSES, said, "zero_one").tolist() == (said != CLASSES).tolist()
    assert metrics.row_losses(CLASSES, TABLE, "log").mean() == pytest.approx(sk.log_loss(CLASSES, TABLE))
    assert metrics.row_losses([1, 2], [3, 1], "squared").tolist() == [4, 1]
    assert metrics.row_losses([1, 2], [3, 1], "absolute").tolist() == [2, 1]


def test_averages_over_matrices():
    said = TABLE.argmax(1)
    matrix = metrics.confusion_matrix(CLASSES, said)
    assert np.asarray(matrix).tolist() == sk.confusion_matrix(CLASSES, said).tolist()
    macro, micro = (metrics.average_matrices(matrix.one_vs_rest(), average) for average in ("macro", "micro"))
    assert macro.f == pytest.approx(sk.f1_score(CLASSES, said, average="macro"))
    assert macro.f_of_means == pytest.approx(metrics.f1_of_macro(CLASSES, said))
    assert micro.precision == pytest.approx(sk.accuracy_score(CLASSES, said))
    assert len(matrix.one_vs_one()) == 6
    folds = [[[5, 1], [2, 2]], [[3, 0], [4, 0]]]
    assert "matrix 2 has no flagged row" in metrics.average_matrices(folds).precision.reason
    assert metrics.average_matrices(folds, "micro").precision == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("goal", "merit"),
    [
        ("cost", lambda y, p: -(5 * np.sum(y & ~p) + np.sum(~y & p))),
        ("f2", lambda y, p: sk.fbeta_score(y, p, beta=2)),
        ("precision>=0.7", lambda y, p: y[p].sum() if p.any() and y[p].mean() >= 0.7 else 0),
        ("recall>=0.9", lambda y, p: y[p].mean() if p[y].mean() >= 0.9 else 0),
    ],
)
def test_no_cut_beats_the_best_threshold(goal, merit):
    truth, scores = TRUTH[:300] == 1, CHANCE[:300].round(2)
    chosen = metrics.best_threshold(truth, scores, goal, cost="fn=5,fp=1")
    assert merit(truth, scores >= chosen.threshold) == pytest.approx(
        max(merit(truth, scores >= cut) for cut in set(scores))
    )


def test_costs_in_every_spelling():
    truth, said = ["a", "a", "b", "c"], ["b", "a", "c", "c"]
    matrix = [[0, 4, 1], [1, 0, 2], [1, 1, 0]]
    for costs in ("a>b=4, b>c=2", {("a", "b"): 4, ("b", "c"): 2}, {"a": {"b": 4}, "b": {"c": 2}}, matrix):
        assert metrics.cost_error(truth, said, cost=costs) == 6 / 4
    assert metrics.cost_accuracy(truth, said, cost=matrix) == pytest.approx(1 - 6 / 11)
    assert metrics.cost_error(["<=50K", ">50K"], [">50K", "<=50K"], cost=">50K><=50K=7") == 4


def test_a_quantiles_interval_lies_between_the_binomials_order_statistics():
    scores = np.sort(CHANCE[:400])
    result = compare(None, {"m": scores}, metric=["quantile:0.9", "mean"], better="lower").models["m"]
    low, high = binom.interval(0.95, 400, 0.9)
    estimate = result["quantile(q=0.9)"]
    assert (estimate.low, estimate.high) == (scores[int(low) - 1], scores[int(high)])
    assert result["mean"].value == pytest.approx(scores.mean())


def test_the_baseline_of_a_pinball_loss_is_its_quantile():
    baselines = compare(CHANCE[:101], {"m": CHANCE[1:102]}, metric="pinball:0.9").to_dict()["baselines"]
    best = min(sk.mean_pinball_loss(CHANCE[:101], np.full(101, each), alpha=0.9) for each in CHANCE[:101])
    assert baselines["always the 0.9 quantile"]["pinball(q=0.9)"]["value"] == pytest.approx(best)


def test_calibration_leaves_out_certain_probabilities():
    rng = np.random.default_rng(0)
    chances = rng.random(2_000)
    truth = rng.random(2_000) < chances
    votes = rng.binomial(15, chances) / 15
    inside = (votes > 0) & (votes < 1)
    odds = np.log(votes[inside] / (1 - votes[inside]))
    fit = sm.Logit(truth[inside], sm.add_constant(odds)).fit(disp=0, cov_type="HC0")
    slope = compare(truth, {"votes": votes}).calibration["votes"]["slope"]
    assert slope.value == pytest.approx(fit.params[1])
    assert (slope.low, slope.high) == pytest.approx(tuple(fit.conf_int()[1]), rel=1e-3)
    assert f"without {(~inside).sum()} rows" in slope.note
    assert "0 or 1" in metrics.calibration_curve([0, 1, 1], [0.0, 0.4, 0.9]).intercept.reason
