"""The sentences, tables, chart and JSON of a diagnosis tell one story."""

import re

import numpy as np
import pytest
from sklearn.datasets import load_diabetes, load_wine
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier

import foldwise as fw
from benchmarks import diagnosis as simulation
from foldwise.report import wording

CHEAP = ["less capacity", "more capacity", "L2 penalty", "smoothing", "augmentation"]


def drawn(kind, rows, seed=0):
    return kind(np.random.default_rng(seed), rows)


def bent(rng, rows):
    """As fuel use against power: a line fits, and a curve fits somewhat better."""
    x = rng.uniform(0.5, 2.3, (rows, 1))
    return x, 20 / x[:, 0] + rng.normal(0, 4, rows)


def check_one_story(result):
    found, alpha = result.to_dict(), 1 - result.to_dict()["confidence"]
    verdict, remedies, table = found["verdict"], found["remedies"], result.tables()[0]
    sign = 1 if found["better"] == "higher" else -1
    assert found["diagnosis"] in result.verdict()[0]
    for remedy, row, bar in zip(remedies, table.rows, result.charts()[0].rows, strict=True):
        assert row[:2] == (remedy["name"], remedy["change"]) and bar.estimate == row[2]
        assert (row[2].value, row[2].low, row[2].high) == (remedy["gain"], remedy["low"], remedy["high"])
        assert remedy["helped"] == (remedy["low"] > 0) == (row[3] == "helps")
        assert (remedy["p_adjusted"] < alpha) == (row[3] != "unclear")
        assert remedy["gain"] == pytest.approx(
            sign * (remedy["score"]["value"] - found["validation"]["value"])
        )

    helped = [remedy for remedy in remedies if remedy["helped"]]
    assert remedies[0]["gain"] == max(remedy["gain"] for remedy in helped or remedies)
    assert ("No remedy was shown to help" in verdict) == (not helped) == (found["helped"] == [])
    assert all(remedy["name"] in verdict for remedy in helped)
    if re.search("Try |most promising", verdict):
        assert remedies[0]["change"] in verdict
        assert wording.with_interval(table.rows[0][2], found["confidence"]) in verdict
    if "more flexible model does better" in verdict:
        assert any(remedy["cures"] == "under-fit" for remedy in helped)

    curve = found["complexity_curve"] or {"parameter": None}
    for remedy in (each for each in remedies if list(each["setting"]) == [curve["parameter"]]):
        if (
            "tuned" not in remedy["change"]
        ):  # A gain that is put down to one value is that value's on the curve.
            on_curve = curve["validation"][curve["values"].index(remedy["setting"][curve["parameter"]])]
            assert remedy["score"]["value"] == pytest.approx(on_curve["value"])
    assert found["learning_curve"]["validation"][-1] == found["validation"]


@pytest.mark.parametrize(
    ("data", "learner", "options"),
    [
        (drawn(simulation.noisy_classes, 20), DecisionTreeClassifier(), {}),
        (drawn(simulation.noisy_classes, 150), DecisionTreeClassifier(max_depth=2), {"metric": "roc_auc"}),
        (drawn(simulation.sine_wave, 80), KNeighborsRegressor(3), {"splits": "holdout:0.3"}),
        (drawn(simulation.sine_wave, 80), KNeighborsRegressor(25), {"groups": np.arange(80) // 4}),
        (drawn(simulation.linear, 100), "ridge", {"time": np.arange(100), "splits": None, "metric": "r2"}),
        (load_wine(return_X_y=True), "naive_bayes", {"confidence": 0.8}),
        (load_diabetes(return_X_y=True), "knn", {"metric": "mae"}),
        *((drawn(bent, 60, seed), LinearRegression(), {}) for seed in range(3)),
    ],
)
def test_sentences_tables_and_json_agree(data, learner, options):
    check_one_story(fw.diagnose(*data, learner, remedies=CHEAP, rounds=2, jobs=1, **{"splits": 5} | options))


def test_pruning_is_shown_to_help_on_the_titanic(data):
    result = fw.diagnose(y="Survived", learner="tree", data=data / "titanic.csv", rounds=2, jobs=1)
    check_one_story(result)
    assert result.diagnosis == "over-fit" and "less capacity" in result.helped
    assert not any("max_depth=" in remedy.change for remedy in result.remedies)


def test_pruning_is_shown_to_help_on_noisy_labels():
    rows = drawn(simulation.noisy_classes, 300)
    result = fw.diagnose(*rows, DecisionTreeClassifier(), remedies="less capacity", rounds=2, jobs=1)
    assert result.helped == ["less capacity"] and "Try less capacity: tuned" in repr(result)


def test_a_depth_that_no_tree_reaches_is_no_remedy(data):
    options = {"remedies": "less capacity", "rounds": 2, "jobs": 1}
    result = fw.diagnose(y="好瓜", learner="tree", data=data / "watermelon_3_0.csv", **options)
    check_one_story(result)
    depths = [value for each in result.remedies for name, value in each.setting.items() if "depth" in name]
    assert depths and max(depths) <= 3


def test_a_remedy_that_changes_no_prediction_is_left_out():
    x = np.repeat([0.0, 1.0], 20)[:, None]
    result = fw.diagnose(x, x[:, 0] > 0, DecisionTreeClassifier(), remedies="less capacity", rounds=2, jobs=1)
    assert result.remedies == [] and "ignoring the features" in repr(result)


def test_a_gain_that_is_not_sure_makes_under_fitting_only_probable():
    options = {"remedies": "more capacity", "splits": 5, "rounds": 2, "jobs": 1}
    results = [fw.diagnose(*drawn(bent, 60, seed), LinearRegression(), **options) for seed in range(8)]
    unsure = [result for result in results if result.diagnosis == "under-fit" and not result.helped]
    assert unsure and all("probably under-fit" in result.verdict()[0] for result in unsure)


def test_the_terminal_has_one_table_and_the_rest_on_request():
    result = fw.diagnose(*drawn(bent, 60), LinearRegression(), remedies=CHEAP, rounds=2, jobs=1)
    assert repr(result).count("\n\n") == 1 and "lower mse is better" in repr(result)
    assert all(title in result.to_text(details=True) for title in ("Learning curve", "Bias and variance"))
