import json
import math

import numpy as np
import pytest
from pytest import approx
from scipy import stats as peer

import foldwise as fw
from benchmarks.error_rates import plans
from foldwise.stats.power import auc_covariance, mcnemar_power


def pilot(group_size=1, rows=4_000):
    return plans.hits(0.04, 0.08, 0.75, group_size, 0.5 * (group_size > 1))(np.random.default_rng(0), rows)


def test_mcnemars_power_matches_enumeration():
    law, counts = (
        peer.multinomial(30, [0.3, 0.05, 0.65]),
        [(a, b) for a in range(31) for b in range(31 - a) if a + b],
    )
    rejecting = [[a, b, 30 - a - b] for a, b in counts if 2 * peer.binom.cdf(min(a, b), a + b, 0.5) < 0.05]
    assert mcnemar_power(30, 0.25, 0.35, 0.05) == approx(law.pmf(rejecting).sum(), abs=1e-4)


def test_large_plans_approach_the_normal_formula():
    normal = (1.959964 + 0.841621) ** 2 * 0.1 / 0.0005**2
    assert fw.plan(rate=0.9, difference=0.0005, disagreement=0.1).rows == approx(normal, rel=0.005)
    assert auc_covariance(0.5, 0.5, 1, 0.5) == approx(1 / 3)


def test_means_match_statsmodels():
    from statsmodels.stats.power import TTestPower

    assert fw.plan(sd=2, difference=0.5, power=0.9).rows == math.ceil(
        TTestPower().solve_power(0.25, alpha=0.05, power=0.9)
    )


def test_rows_for_a_width_are_the_fewest_that_give_it():
    rows = fw.plan(rate=0.85, width=0.04).rows
    wide, narrow = (fw.stats.wilson(0.85 * n, n) for n in (rows - 1, rows))
    assert narrow.high - narrow.low <= 0.04 < wide.high - wide.low
    assert fw.plan(width=0.04).rows > rows
    assert fw.plan(metric="recall", rate=0.85, positives=0.1, width=0.04).rows == approx(10 * rows, abs=10)


@pytest.mark.parametrize(
    "stated",
    [
        {"rate": 0.8},
        {"sd": 0.3},
        {"rate": 0.8, "group_size": 4, "icc": 0.2},
        {"metric": "roc_auc", "rate": 0.8, "positives": 0.3},
    ],
)
def test_the_questions_are_each_others_inverse(stated):
    needed = fw.plan(difference=0.04, **stated)
    given = fw.plan(rows=needed.rows, difference=0.04, **stated)
    assert given.detectable == approx(0.04, rel=0.01) and given.power == approx(0.8, abs=0.005)
    assert fw.plan(width=given.width * 1.000001, **stated).rows == needed.rows
    assert json.loads(json.dumps(given.to_dict(), allow_nan=False))["rows_needed"] == {
        "difference": needed.rows
    }


def test_too_few_rows_find_nothing():
    result = fw.plan(rate=0.9, rows=10)
    assert result.detectable is None and "no difference is found" in repr(result)


def test_more_comparisons_and_the_bound_for_candidates():
    assert fw.plan(rate=(0.8, 0.85), comparisons=10).rows == fw.plan(rate=(0.85, 0.8), confidence=0.995).rows
    found = fw.plan(width=0.1, candidates=100).to_dict()
    assert found["rows_needed"]["bound"] == math.ceil(math.log(4000) / (2 * 0.05**2))
    assert found["bound"] == approx(math.sqrt(math.log(4000) / (2 * found["rows"])))


def test_a_pilot_supplies_its_pairing_and_its_width():
    y, models, _ = pilot()
    result = fw.plan(y, models, metric="accuracy", difference=0.03, rows=4_000)
    disagreement = (np.sum(models["a"] != models["b"]) + 1) / len(y)
    assert result.needs["difference"] == fw.plan(rate=0.8, difference=0.03, disagreement=disagreement).rows
    estimate = fw.compare(y, models, metric="accuracy").models["b"]["accuracy"]
    assert result.width == approx(estimate.high - estimate.low)
    assert "pilot's own" in repr(fw.plan(fw.compare(y, models, metric="accuracy")))


def test_a_pilots_groups_cost_their_design_effect():
    y, models, groups = pilot(group_size=5, rows=20_000)
    grouped, plain = (
        fw.plan(y, models, metric="accuracy", groups=g, difference=0.01, width=0.01) for g in (groups, None)
    )
    for goal in ("width", "difference"):
        assert 5 * grouped.needs[goal] / plain.needs[goal] == approx(1 + 4 * 0.5, rel=0.12)
    assert grouped.rows == 5 * grouped.groups


def test_the_planned_rows_give_the_power():
    assert plans.achieved_power(plans.SCENARIOS[1], 500)[1] == approx(0.9, abs=0.03)


def test_a_small_pilot_with_heavy_tails_still_gives_the_power():
    assert plans.power_after_pilot(plans.SMALL_PILOTS[0], 300)[1] > 0.74


def test_no_skewed_pilot_asks_for_absurdly_many_rows():
    scenario, rng = plans.SMALL_PILOTS[0], np.random.default_rng(0)
    pilots = [scenario.compared(rng, scenario.pilot_rows) for _ in range(100)]
    for pilot in pilots:
        test = pilot.pairs[0].test
        # A difference as large as the pilot's whole interval needs no more rows than the pilot, with its margin.
        assert fw.plan(pilot, difference=test.high - test.low).rows < 2 * scenario.pilot_rows


def test_a_pilot_with_bca_intervals_plans_as_the_default_one_does():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=300)
    models = {name: y + rng.normal(size=300) for name in "ab"}
    usual = fw.plan(y, models, difference=0.03, metric="roc_auc").rows
    assert fw.plan(y, models, difference=0.03, metric="roc_auc", method="bca").rows == pytest.approx(
        usual, rel=0.2
    )


def test_a_difference_may_exceed_the_few_disagreements_of_a_pilot():
    y = np.arange(100) % 2
    pilot = fw.compare(y, {"a": y, "b": np.r_[1, y[1:]]}, metric="accuracy")
    assert fw.plan(pilot, difference=0.03).rows == fw.plan(rate=0.9, difference=0.03, disagreement=0.03).rows
    with pytest.raises(fw.InputError, match="not possible"):
        fw.plan(pilot, difference=0.2)


def test_it_draws_itself():
    result = fw.plan(rate=(0.8, 0.85))
    power, width = (chart.series[0].y for chart in result.charts())
    assert (np.diff(power) >= 0).all() and (np.diff(width) < 0).all() and "<svg" in result.to_html()


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"rate": 0.9}, "Ask for something"),
        ({"rate": 90, "width": 0.1}, "0.9 for 90%"),
        ({"rate": 0.9, "width": 5}, "0.05 for"),
        ({"rate": 0.9, "difference": 0.2}, "at most 0.1"),
        ({"rate": 0.9, "difference": -0.02}, "above 0"),
        ({"rate": (0.8, 0.9), "difference": 0.1}, "one rate and a difference"),
        ({"rate": (0.8, 0.9), "disagreement": 0.05}, "from 0.1 to 0.3"),
        ({"rate": 0.9, "width": 1e-9}, "more than"),
        ({"rate": 0.9, "width": 0.1, "icc": 0.1}, "group_size and icc"),
        ({"rate": 0.9, "width": 0.1, "icc": 0.1, "group_size": 0}, "at least 1"),
        ({"rate": 0.9, "width": 0.1, "metric": "f1"}, "pilot"),
        ({"rate": 0.9, "width": 0.1, "metric": "roc_auc"}, "positives"),
        ({"rate": 0.9, "width": 0.1, "correlation": 0.5}, "does not apply"),
        ({"rate": 0.9, "width": 0.1, "power": 80}, "power"),
        ({"sd": 1, "width": 0.1, "candidates": 5}, "from 0 to 1"),
        ({"rate": 0.9, "rows": 10**20}, "limit"),
        ({"widht": 0.1}, "widht"),
        (
            {"y": [0, 1] * 9, "models": dict.fromkeys("ab", [0, 1, 1] * 6), "difference": 0.1},
            "predictions differ",
        ),
        ({"y": [0, 1] * 9, "models": {"a": [0, 1, 1] * 6}, "rate": 0.9}, "measures it"),
        ({"y": fw.plan(width=0.1), "width": 0.1}, "compare"),
    ],
)
def test_refusals(keywords, message):
    with pytest.raises(fw.InputError, match=message):
        fw.plan(**keywords)


def test_a_pilot_may_have_tasks_but_no_runs():
    scores = dict(zip("ab", np.random.default_rng(0).random((2, 120)), strict=True))
    asked = {"better": "higher", "width": 0.05}
    assert fw.plan(None, scores, macro=np.arange(120) % 2, **asked).groups is None
    with pytest.raises(fw.InputError, match="variance between runs"):
        fw.plan(None, scores, runs=np.arange(120) % 2, groups=np.arange(120) // 2, **asked)
