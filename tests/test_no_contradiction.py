"""In any result, the sentences, intervals, p-values, gate, charts and JSON agree with each other."""

import math
import re

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import foldwise as fw

METRICS = ["accuracy", "f1", "roc_auc", "log_loss", "average_precision", "mae", "rmse", "r2"]
DESIGNS = ["rows", "groups", "weights", "folds", "time"]


def comparison(metric, design, seed, **options):
    rng = np.random.default_rng([seed, METRICS.index(metric), DESIGNS.index(design)])
    rows, count = int(rng.choice([60, 300])), int(rng.integers(2, 7))
    y = rng.permutation(rows) % 2
    noises = rng.normal(size=rows) + rng.normal(size=(count, rows))
    if metric in ("mae", "rmse", "r2"):
        y = 3 * rng.normal(size=rows)
        outputs = y + noises * rng.uniform(1, 1.5, (count, 1))
    else:
        outputs = 1 / (1 + np.exp(-noises - (2 * y - 1) * rng.uniform(0.3, 1.5, (count, 1))))
    columns = {
        "groups": np.arange(rows) // 3,
        "weights": rng.uniform(0.5, 2, rows),
        "folds": np.arange(rows) % 5,
        "time": np.arange(rows),
    }
    if design != "rows":
        options[design] = columns[design]
    models = {f"m{place}": output for place, output in enumerate(outputs)}
    return fw.compare(y, models, metric=metric, resamples=300, **options)


def check(result):
    found = result.to_dict()
    best, tied, advice = found["best"], found["tied"], found["recommendation"]
    alpha = 1 - found["confidence"]
    sign = 1 if found["better"] == "higher" else -1
    assert advice["model"] == best == tied[0]
    assert sorted([*tied, *advice["ruled_out"]]) == sorted(found["models"])
    assert f"Use {best}:" in found["verdict"]

    risks = [0.0]
    for pair in found["pairs"]:
        low, high = pair["low_adjusted"], pair["high_adjusted"]
        assert pair["p_adjusted"] >= pair["p"]
        assert low <= pair["difference"] <= high
        assert (pair["p_adjusted"] < alpha) == (low > 0 or high < 0)
        if best in (pair["a"], pair["b"]):
            rival, side = (pair["b"], sign) if pair["a"] == best else (pair["a"], -sign)
            assert (rival in tied) == (pair["p_adjusted"] >= alpha)
            risks.append(max(-side * low, -side * high))
    assert advice["risk"] == pytest.approx(max(risks))

    beaten = re.search(r"It beats (.*?)(?: by |\.)", found["verdict"])
    assert re.findall(r"m\d", beaten[1] if beaten else "") == advice["ruled_out"]
    close = re.search(r"([^.]*) too close to call", found["verdict"])
    assert re.findall(r"m\d", close[1] if close else "") == tied[1:]

    for name, _, behind, call, *_ in result.tables()[0].rows[1 : len(found["models"])]:
        assert (call == "worse") == (behind.low > 0) == (name not in tied)
    chart = next(chart for chart in result.charts() if chart.name == "differences")
    clear = [row for row in chart.rows if row.estimate.low > 0 or row.estimate.high < 0]
    assert len(advice["ruled_out"]) <= len(clear) <= sum(p["p_adjusted"] < alpha for p in found["pairs"])


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("metric", METRICS)
def test_a_comparison_agrees_with_itself(metric, design):
    for seed in range(3):
        result = comparison(metric, design, seed)
        check(result)
        own, expected = result.models[result.best][metric], result.standings.expected
        assert expected.low <= expected.value <= expected.high
        assert expected.low <= own.low if result.standings.better == "higher" else expected.high >= own.high
        assert result.standings.lead(own.value, expected.value) >= 0


@pytest.mark.parametrize("metric", ["accuracy", "roc_auc", "log_loss"])
def test_a_selection_agrees_with_itself(metric):
    X, y = make_classification(150, 6, flip_y=0.05, random_state=len(metric))
    learners = [GaussianNB(), KNeighborsClassifier(15), DecisionTreeClassifier(), KNeighborsClassifier(1)]
    check(
        fw.select(X, y, {f"m{n}": own for n, own in enumerate(learners)}, metric=metric, splits="2x5", jobs=1)
    )


@pytest.mark.parametrize("metric", METRICS)
def test_the_gate_passes_no_model_that_is_shown_to_be_worse(metric):
    for seed in range(6):
        result = comparison(metric, "rows", seed, baseline="m0", margin=1e-9)
        standings = result.standings
        for name in standings.order[standings.order.index("m0") + 1 :]:
            assert not (standings.differ("m0", name) and result.gate.passed)


@pytest.mark.parametrize("sets", [4, 8, 15, 40])
def test_a_ranking_agrees_with_itself(sets):
    for seed in range(5):
        scores = np.random.default_rng([sets, seed]).normal(np.arange(4) * 0.7, size=(sets, 4))
        found = fw.rank({f"m{n}": scores[:, n] for n in range(4)}, "higher").to_dict()
        advice = found["recommendation"]
        assert sorted([*found["tied"], *advice["ruled_out"]]) == sorted(found["models"])
        assert found["verdict"].startswith(f"Use {advice['model']}:")
        assert (advice["risk"] > 0) == (len(found["tied"]) > 1) and math.isfinite(advice["risk"])
        for pair in found["pairs"]:
            together = any({pair["a"], pair["b"]} <= set(group) for group in found["groups"])
            assert together == (pair["low_adjusted"] <= 0 <= pair["high_adjusted"])
