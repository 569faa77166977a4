from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import foldwise as fw
from foldwise.core.out_of_fold import OutOfFold
from foldwise.core.predictions import Predictions
from foldwise.inference.split_design import SplitDesign
from foldwise.inference.split_scores import SplitScores
from foldwise.metrics import METRICS, find_metric
from foldwise.metrics.inputs import CLASSES, NUMBERS
from foldwise.splits import parse_scheme
from foldwise.stats.row_influence import has_influence, row_influence

ROWS = 120
RANDOM = np.random.default_rng(0)
WEIGHTS = RANDOM.lognormal(size=ROWS)
TRUTH = RANDOM.normal(size=ROWS)
NOISE = RANDOM.normal(size=(2, ROWS)) * [[1.0], [1.5]]


def random_rows(metric, classes):
    random = np.random.default_rng(1)
    if metric.input is NUMBERS:
        truth = random.uniform(1, 3, ROWS)
        return Predictions(truth, values=truth * random.uniform(0.5, 1.5, ROWS), weights=WEIGHTS)
    shares = random.dirichlet(np.ones(classes), ROWS)
    truth = (shares + random.random((ROWS, classes))).argmax(axis=1).astype(np.int32)
    scores = shares[:, 1].round(2).clip(0.01, 0.99) if classes == 2 else shares
    return Predictions(
        truth,
        tuple(range(classes)),
        positive=1 if classes == 2 else None,
        labels=shares.argmax(axis=1).astype(np.int32),
        scores=scores,
        probabilities=scores,
        weights=WEIGHTS,
    )


@pytest.mark.parametrize(
    ("name", "classes"),
    [
        (name, classes)
        for name, metric in METRICS.items()
        for classes in (2, 3)
        if has_influence(metric) and "cost" not in name and name not in ("net_benefit", "top_k_accuracy")
        if (metric.input is CLASSES and (classes == 2 or not metric.needs_positive))
        or (metric.input is NUMBERS and classes == 2)
    ],
)
def test_influence_is_the_slope_by_a_rows_weight(name, classes):
    metric = METRICS[name]
    rows = random_rows(metric, classes)
    nudged = [replace(rows, weights=WEIGHTS * (1 + 1e-6 * (np.arange(ROWS) == row))) for row in range(12)]
    slopes = (np.array(list(map(metric.score, nudged))) - metric.score(rows)) / 1e-6
    # DeLong's placements carry the factor that makes their variance unbiased.
    tolerance = 0.06 if metric.variation == "auc" else 1e-4
    found = row_influence(metric, rows, np.array([0, ROWS]))[:12]
    assert found == pytest.approx(slopes, rel=tolerance, abs=tolerance * np.abs(slopes).max())


def of_fixed_models(scheme, groups=None, metric="mse", weights=None, noise=NOISE):
    """Predictions that do not depend on the split."""
    splits = parse_scheme(scheme).make(ROWS, None, groups)
    tests = [test for _, test in splits]
    learners = {}
    for name, errors in zip("ab", noise, strict=True):
        rows = Predictions(TRUTH, values=TRUTH + errors, weights=weights)
        learners[name] = OutOfFold.of(tests, [rows.take(test) for test in tests])
    units = ROWS if groups is None else groups.max() + 1
    design = SplitDesign(len(splits), splits.folds, splits.test_share, units)
    return SplitScores.from_predictions(learners, [find_metric(metric)], design, groups)


def test_perfectly_stable_learners_get_the_paired_t_statistic_with_a_margin():
    test = of_fixed_models("4x5").difference("a", "b")
    assert test.statistic * np.sqrt(1.1) == pytest.approx(stats.ttest_rel(*NOISE**2).statistic)


def test_groups_are_the_units():
    groups = np.arange(ROWS) // 4
    test = of_fixed_models("4x5", groups).difference("a", "b")
    assert test.statistic * np.sqrt(1.1) == pytest.approx(
        stats.ttest_rel(*(NOISE**2).reshape(2, -1, 4).mean(2)).statistic
    )
    assert test.df < 30


def test_repeats_that_make_the_same_folds_are_worth_one():
    groups = np.arange(ROWS) // 24
    once, often = (of_fixed_models(scheme, groups).difference("a", "b") for scheme in ("1x5", "6x5"))
    assert (often.p, often.low) == pytest.approx((once.p, once.low))


def test_periods_get_a_t_test_of_their_scores():
    scores = of_fixed_models("time:5", noise=NOISE * [np.linspace(1, 4, ROWS), np.linspace(4, 1, ROWS)])
    test, plain = scores.difference("a", "b"), stats.ttest_rel(*scores.deciding.by_fold.values())
    assert (test.statistic, test.df) == (pytest.approx(plain.statistic * np.sqrt(5 / 6)), 4)


def test_rescaling_the_weights_changes_nothing():
    first, second = (
        of_fixed_models("3x5", weights=WEIGHTS * scale).difference("a", "b") for scale in (1, 1e6)
    )
    assert (first.p, first.low) == pytest.approx((second.p, second.low))
    assert first.df < of_fixed_models("3x5").difference("a", "b").df


@pytest.mark.parametrize(("scheme", "metric"), [("8xholdout:0.2", "mse"), ("3x5", "median_absolute_error")])
def test_other_splits_and_metrics_get_the_fold_t_test_and_say_so(scheme, metric):
    standings = of_fixed_models(scheme, metric=metric).standings()
    assert (standings.pairs[0].test.method, standings.test_name) == ("fold_t", "the fold t test")


def test_a_folds_scale_of_scores_does_not_matter():
    truth, folds = TRUTH > 0, np.arange(ROWS) % 5
    models = {"a": TRUTH + NOISE[0], "b": TRUTH + NOISE[1]}
    rescaled = models | {"b": models["b"] * 10.0**folds + folds}
    first, second = (
        fw.compare(truth, m, metric="roc_auc", folds=folds).pairs[0].test for m in (models, rescaled)
    )
    assert (first.p, first.low) == pytest.approx((second.p, second.low))


def test_an_unstable_learner_that_loses_every_fold_is_ruled_out():
    X, y = make_classification(600, 30, n_informative=20, n_clusters_per_class=1, flip_y=0.02, random_state=0)
    result = fw.select(X, y, {"logistic": LogisticRegression(), "tree": DecisionTreeClassifier()}, jobs=1)
    assert np.all(np.subtract(*result.fold_scores().values()) > 0)
    assert result.tied == ["logistic"] and result.pairs[0].test.p < 1e-6


def test_two_positive_rows_give_one_degree_of_freedom():
    truth = np.arange(ROWS) < 2
    models = {"a": 9.0 * truth + NOISE[0], "b": NOISE[1]}
    test = fw.compare(truth, models, metric="roc_auc", folds=np.arange(ROWS) % 5).pairs[0].test
    assert (test.method, test.df) == ("row_t", 1)
