"""Thresholds that are chosen on the rows that they are scored on."""

import numpy as np
import pytest
from sklearn.metrics import f1_score, roc_curve

import foldwise as fw
from benchmarks.decisions import Setting, normal_scores, threshold_rates

TRUTH, (FIRST, SECOND) = normal_scores(np.random.default_rng(0), 600, share=0.3, correlation=0.5)
MODELS = {"a": FIRST, "b": SECOND}


@pytest.mark.parametrize("goal", ["precision>=0.8", "f1"])
def test_equal_models_seldom_differ(goal):
    alarms, passes, coverage, _ = threshold_rates(Setting("normal", 400), goal, trials=80)
    assert alarms <= 0.09 and passes <= 0.05 and coverage >= 0.9


@pytest.mark.parametrize("seed", range(3))
def test_a_grade_that_just_misses_the_floor_is_not_ruled_out(seed):
    y, (scores, _) = normal_scores(np.random.default_rng(seed), 2000, share=0.3, correlation=0.5)
    # The top grade's recall is 1.7 standard errors short of the floor, so few replicates keep it.
    grades = np.where(scores >= np.quantile(scores[y == 1], 0.122), 0.9, 0.1)
    result = fw.compare(y, {"scores": scores, "grades": grades}, threshold="recall>=0.9")
    assert result.thresholds["grades"].rule == "always positive"
    assert result.tied == ["scores", "grades"]


def test_a_grade_that_clearly_misses_the_floor_is_ruled_out():
    grades = np.where(np.quantile(FIRST[TRUTH == 1], 0.25) <= FIRST, 0.9, 0.1)
    assert fw.compare(TRUTH, {"scores": FIRST, "grades": grades}, threshold="recall>=0.9").tied == ["scores"]


def test_the_allowance_is_that_of_a_plain_bootstrap():
    random, gaps = np.random.default_rng(1), []
    for rows in random.integers(600, size=(400, 600)):
        a, b = (fw.metrics.best_threshold(TRUTH[rows], own[rows], "recall>=0.9") for own in MODELS.values())
        gaps.append(a.precision - b.precision)
    test = fw.compare(TRUTH, MODELS, threshold="recall>=0.9").pairs[0].test
    assert test.high - test.low == pytest.approx(3.92 * np.std(gaps), rel=0.2)


def test_a_floor_on_specificity_gives_the_most_recall():
    fpr, tpr, _ = roc_curve(TRUTH, FIRST, drop_intermediate=False)
    assert fw.metrics.best_threshold(TRUTH, FIRST, "specificity>=0.9").recall == tpr[fpr <= 0.1].max()


def test_the_verdict_gives_the_range_of_the_floor():
    result = fw.compare(TRUTH, {"a": FIRST}, metric="f1", threshold="precision>=0.9")
    assert result.models["a"]["precision"].low < 0.9
    assert "on new rows, expect precision" in result.verdict()[-1] and "may miss 0.9" in result.verdict()[-1]


@pytest.mark.parametrize(
    "floor", [{"threshold": "specificity>=0.5"}, {"threshold": 1, "require": "specificity>=0.5"}]
)
def test_a_rule_that_breaks_the_floor_is_no_rival(floor):
    noise = {"a": np.random.default_rng(2).normal(size=600)}
    assert "always positive" in fw.compare(TRUTH, noise, metric="f1", threshold=1).standings.unbeaten
    assert "always positive" not in fw.compare(TRUTH, noise, metric="f1", **floor).standings.unbeaten


@pytest.mark.parametrize(
    "scores",
    [
        1 - np.exp(-30 - FIRST),
        1 + np.argsort(np.argsort(FIRST)) * 2.0**-52,
        (1 + np.argsort(np.argsort(FIRST)) * 2.0**-23).astype(np.float32),
        FIRST * 1e-200,
    ],
)
def test_a_printed_threshold_flags_the_same_rows(scores):
    result = fw.compare(TRUTH, {"a": scores}, threshold="f1")
    printed = float(result.verdict()[-1].rpartition(" at ")[2].rstrip("."))
    chosen = result.thresholds["a"]
    assert ((scores >= printed) == (scores >= chosen.lowest_flagged)).all()
    assert fw.metrics.recall(TRUTH, scores, threshold=printed) == chosen.recall


def test_classes_that_lie_far_apart_stay_perfect():
    assert fw.compare(TRUTH, {"a": FIRST + 100 * TRUTH}, threshold="f1").standings.value(
        "a"
    ) == pytest.approx(1)


def test_a_function_is_corrected_as_the_same_metric_is():
    row = fw.compare(TRUTH, {"a": FIRST}, metric=["f1", f1_score], threshold="f1", resamples=50).models["a"]
    assert row["f1_score"].value == pytest.approx(row["f1"].value)


def test_each_model_may_have_its_own_threshold():
    result = fw.compare(TRUTH, MODELS, metric="f1", threshold="a=0.5,B=1.5")
    assert [result.standings.value(name) for name in "ab"] == pytest.approx(
        [f1_score(TRUTH, FIRST >= 0.5), f1_score(TRUTH, SECOND >= 1.5)]
    )
    mixed = fw.compare(TRUTH, MODELS, metric="f1", threshold={"a": 0.5, "b": "recall>=0.9"})
    assert (mixed.standings.value("a"), list(mixed.thresholds)) == (result.standings.value("a"), ["b"])


@pytest.mark.parametrize(
    ("threshold", "message"),
    [
        ({"a": 0.5}, "'b' gives scores"),
        ({"a": "f1", "b": "youden"}, "same goal"),
        ("a=1,c=2", "no model 'c'"),
    ],
)
def test_refusals(threshold, message):
    with pytest.raises(fw.InputError, match=message):
        fw.compare(TRUTH, MODELS, threshold=threshold)
