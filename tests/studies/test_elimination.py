"""Ruling models out, the leader's expected score, and the advice that follows."""

import numpy as np
import pytest
from scipy import stats

import foldwise as fw
from benchmarks.many_models import Field, rates
from foldwise.inference.elimination import preferring
from foldwise.stats.multiplicity import EqualModels


def independent(count):
    return EqualModels(2**0.5 * (1 - np.eye(count)))


def test_independent_models_get_tukeys_critical_range():
    factors = independent(10).effective_pairs()
    for count in (3, 5, 10):
        critical = stats.norm.isf(0.025 / factors[count - 2]) * 2**0.5
        assert critical == pytest.approx(stats.studentized_range.isf(0.05, count, np.inf), rel=0.015)


def test_the_lead_by_chance_is_the_expected_largest_of_normal_draws():
    # Harter's (1961) table of expected normal order statistics.
    assert [independent(count).lead_by_chance() for count in (2, 5, 10)] == pytest.approx(
        [0.5642, 1.1630, 1.5388], abs=0.02
    )


def test_copies_of_a_model_count_once_and_estimated_errors_count_more():
    one_and_copies = np.zeros((9, 9))
    one_and_copies[0, 1:] = one_and_copies[1:, 0] = 1
    assert EqualModels(one_and_copies).effective_pairs()[-1] == pytest.approx(1, abs=0.15)
    assert independent(10).effective_pairs()[-1] < independent(10).effective_pairs(df=20)[-1] <= 45


def test_equal_models_are_seldom_dropped_and_the_expected_score_covers():
    found = rates(Field("mae", 100, 8), trials=200)
    assert found["An equal model dropped"] <= 0.08
    assert found["Expected score covers"] >= 0.92 > found["Uncorrected"]


def test_the_rows_that_would_settle_it_mostly_do():
    def compared(rows, seed):
        noise = np.random.default_rng(seed).normal(size=(2, rows))
        return fw.compare(np.zeros(rows) + 0.5, {"a": noise[0], "b": 1.1 * noise[1]}, metric="mse")

    # The advice holds if the gap is as it seems, so take the pilots whose gap is near the true 0.21.
    pilots = [compared(200, seed) for seed in range(100)]
    near = [pilot for pilot in pilots if abs(pilot.pairs[0].test.effect + 0.21) < 0.03]
    rows = int(np.median([pilot.recommendation.units_to_settle for pilot in near]))
    assert 0.7 <= np.mean([compared(rows, seed).tied == ["a"] for seed in range(100, 250)]) <= 0.95


def test_a_preferred_model_leads_and_its_risk_covers_the_gap():
    rng = np.random.default_rng(1)
    y = rng.normal(size=100)
    standings = fw.compare(y, {n: y + rng.normal(size=100) for n in "abc"}, metric="mae").standings
    first, second = standings.tied[:2]
    advice = preferring(standings, second).recommendation
    assert advice.model == second
    assert advice.risk > standings.value(second) - standings.value(first) > 0


def test_chance_is_ruled_out_by_a_test_and_not_by_point_values():
    y = np.arange(40) % 2
    lucky, good = np.where(np.arange(40) < 23, y, 1 - y), np.where(np.arange(40) < 36, y, 1 - y)
    assert "No model is shown to beat the trivial rule" in " ".join(fw.compare(y, {"a": lucky}).verdict())
    assert "trivial" not in " ".join(fw.compare(y, {"a": good}).verdict())
    assert "trivial" not in " ".join(fw.compare(y, {"a": good}, metric="recall").verdict())


def test_the_methods_paragraph_names_each_rule_and_lists_what_it_cites():
    rng = np.random.default_rng(0)
    y = np.arange(200) % 2
    models = {name: y + rng.normal(size=200) for name in "abc"}
    paragraph, references = fw.compare(y, models, metric="roc_auc").methods().split("\n\n")
    assert paragraph.startswith("We scored 3 models by roc_auc on 200 rows")
    assert "DeLong's method (DeLong et al., 1988) on the logit scale" in paragraph
    assert [line.split(",")[0] for line in references.splitlines()] == ["DeLong", "Hansen"]
    grouped = fw.compare(y, {"a": rng.uniform(size=200)}, metric="brier", groups=np.arange(200) // 4)
    assert "foldwise's own allowance" in grouped.methods()
    assert r"roc\_auc" in fw.compare(y, models, metric="roc_auc").methods(latex=True)
