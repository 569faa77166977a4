"""Thresholds, margins, subgroups, folds, baselines and curves."""

import numpy as np
import pytest
from sklearn.metrics import f1_score, roc_auc_score

import foldwise as fw

rng = np.random.default_rng(0)
ROWS = 1500
TRUTH = (rng.random(ROWS) < 0.3).astype(int)
GOOD, POOR = (1 / (1 + np.exp(1.5 - skill * TRUTH - rng.normal(size=ROWS))) for skill in (2.0, 0.8))
MODELS = {"good": GOOD, "poor": POOR}


def test_a_threshold_chosen_on_noise_is_not_flattered():
    honest, apparent = [], []
    for seed in range(60):
        truth, noise = np.arange(60) % 2, np.random.default_rng(seed).random(60)
        result = fw.compare(truth, {"a": noise}, metric="accuracy", threshold="youden")
        honest.append(result.standings.value("a"))
        apparent.append(fw.metrics.accuracy(truth, noise, threshold=result.thresholds["a"].threshold))
    assert np.mean(apparent) > 0.56
    assert np.mean(honest) == pytest.approx(0.5, abs=0.03)


def test_the_verdict_says_when_no_model_beats_a_trivial_rule():
    result = fw.compare(TRUTH, {"poor": POOR}, cost="fn=50,fp=1", threshold=0.5)
    data = result.to_dict()
    assert data["baselines"]["always positive"]["cost_error"]["value"] == pytest.approx(1 - TRUTH.mean())
    assert data["baselines"]["always negative"]["cost_error"]["value"] == pytest.approx(50 * TRUTH.mean())
    assert 'No model beats the trivial rule "always positive"' in data["verdict"]


def test_several_classes_are_decided_by_expected_cost():
    table = np.array([[0.6, 0.3, 0.1], [0.9, 0.05, 0.05], [0.1, 0.1, 0.8]] * 4)
    result = fw.compare(list("bac") * 4, {"m": table}, cost="b>a=10")
    assert result.standings.value("m") == 0


@pytest.mark.parametrize(
    ("challenger", "rows", "margin", "outcome", "passed"),
    [
        (GOOD, ROWS, 0.01, "better", True),
        (rng.random(ROWS), ROWS, 0.01, "worse", False),
        (POOR + rng.normal(size=ROWS) / 1000, ROWS, 0.01, "equivalent", True),
        (POOR + rng.normal(size=ROWS) / 10, 40, 0.01, "too few rows to tell", False),
    ],
)
@pytest.mark.parametrize("metric", ["roc_auc", "rank_loss"])
def test_margin(challenger, rows, margin, outcome, passed, metric):
    models = {"old": POOR[:rows], "new": challenger[:rows]}
    gate = fw.compare(TRUTH[:rows], models, metric=metric, baseline="old", margin=margin).gate
    assert (gate.challenges[0].outcome, gate.passed) == (outcome, passed)


def test_a_subgroup_is_a_comparison_of_its_own_rows():
    by, groups = np.where(np.arange(ROWS) % 3, "many", "few"), np.arange(ROWS) // 7
    few = by == "few"
    alone = fw.compare(TRUTH[few], {n: s[few] for n, s in MODELS.items()}, groups=groups[few]).to_dict()
    within = fw.compare(TRUTH, MODELS, groups=groups, by=by).to_dict()["by"]["few"]
    assert (within["rows"], within["models"]) == (alone["rows"], alone["models"])
    (pair,), (own,) = within["pairs"], alone["pairs"]
    assert (pair["low"], pair["p"], pair["p_adjusted"]) == (own["low"], own["p"], 2 * own["p"])


def test_folds_are_averaged_or_pooled_when_too_small():
    folds = np.arange(ROWS) % 5
    result = fw.compare(TRUTH, MODELS, metric="roc_auc", folds=folds)
    by_fold = [fw.metrics.roc_auc(TRUTH[folds == fold], GOOD[folds == fold]) for fold in range(5)]
    assert result.standings.value("good") == pytest.approx(np.mean(by_fold))
    assert result.pairs[0].test.method == "row_t"
    assert fw.compare(TRUTH, MODELS, metric="roc_auc", folds=folds, test="fold_t").pairs[0].test.df == 4
    single = fw.compare(TRUTH, MODELS, metric="roc_auc", folds=np.arange(ROWS))
    assert single.standings.value("good") == pytest.approx(fw.metrics.roc_auc(TRUTH, GOOD))
    assert any("pooled" in note for note in single.remarks())


def test_enclosure_and_cost_ranges():
    truth = np.array([1, 1, 1, 1, 0, 0, 0, 0])
    models = {
        "sure": [1, 1, 0, 0, 0, 0, 0, 0],
        "wide": [1, 1, 1, 1, 1, 1, 0, 0],
        "less": [1, 0, 0, 0, 0, 0, 0, 0],
    }
    enclosed, ranges = fw.compare(truth, models, metric="roc_auc").dominance
    assert enclosed == [("sure", "less")]
    assert [(span.models, span.low, span.high) for span in ranges] == [
        (("sure",), 0, 0.5),
        (("wide",), 0.5, 1),
    ]


@pytest.mark.parametrize("kind", ["roc", "precision_recall", "cost", "calibration", "decision"])
def test_bands_hold_the_curve_and_widen_with_groups(kind):
    def curve(groups):
        return fw.compare(TRUTH.repeat(4), {"a": GOOD.repeat(4)}, groups=groups, resamples=200).curve(kind)

    plain, grouped = curve(None), curve(np.arange(ROWS).repeat(4))
    assert (plain.low <= plain.y).all() and (plain.y <= plain.high).all() and len(plain.x) < 600
    assert np.mean(grouped.high - grouped.low) / np.mean(plain.high - plain.low) == pytest.approx(2, rel=0.2)


@pytest.mark.parametrize(
    ("truth", "said", "metric"),
    [
        (TRUTH, GOOD, "roc_auc"),
        (TRUTH, np.round(GOOD * 5), "roc_auc"),
        (TRUTH, np.round(GOOD), "accuracy"),
        (np.arange(ROWS) % 4, np.arange(ROWS) % 3, "accuracy"),
        (np.arange(ROWS) % 4, GOOD, "rmse"),
        (np.arange(ROWS), np.arange(ROWS)[::-1], "rmse"),
        (POOR, GOOD, "rmse"),
    ],
)
def test_the_default_measure_follows_the_predictions(truth, said, metric):
    assert fw.compare(truth, {"a": said}).standings.metric == metric


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": ["roc_auc", "rmse"]}, "cannot go with"),
        ({"metric": "f1", "method": "delong"}, "is for an AUC"),
        ({"metric": "accuracy", "test": "mcnemar", "groups": np.arange(ROWS) // 2}, "does not fit"),
        ({"test": "corrected_t"}, "out-of-fold"),
        ({"test": "5x2cv_t", "folds": np.arange(ROWS) % 5}, "five repeats"),
        ({"folds": np.arange(ROWS) % 5, "groups": np.arange(ROWS) // 2}, "row 2 lies in more than one fold"),
        ({"baseline": "god"}, "Did you mean 'good'"),
        ({"margin": 0.1}, "needs a baseline"),
        ({"by": np.arange(ROWS).astype(str)}, "1,500 subgroups"),
        ({"threshold": "best"}, "a number or a goal"),
        ({"cost": "fn=-1"}, "0 or more"),
        ({"confidence": 95}, "between 0 and 1"),
        ({"resamples": 10**9}, "limit"),
        ({"groups": [1, 2]}, "lengths differ"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(fw.InputError, match=message):
        fw.compare(TRUTH, MODELS, **options)


def test_a_few_disagreements_do_not_pass_the_gate_in_any_design():
    old = np.arange(100) < 90
    models = {"old": old, "new": old & (np.arange(100) > 0)}
    designs = [
        {},
        {"weights": np.ones(100)},
        {"weights": 1 + np.arange(100) / 100},
        {"groups": np.arange(100) // 2},
    ]
    for design in designs:
        assert not fw.compare(
            None, models, better="higher", baseline="old", margin=0.03, **design
        ).gate.passed
    graded = np.tile([0, 0.5, 1], 4)
    assert not fw.compare(
        None, {"old": graded, "new": graded}, better="higher", baseline="old", margin=0.03
    ).gate.passed
    same = {"old": TRUTH[:20], "new": TRUTH[:20]}
    assert not fw.compare(TRUTH[:20], same, folds=np.arange(20) % 2, baseline="OLD", margin=0.03).gate.passed


def test_models_that_differ_in_every_group_differ():
    models = {"never": np.zeros(500), "always": np.ones(500)}
    assert fw.compare(None, models, better="higher", groups=np.arange(500) // 5).tied == ["always"]


@pytest.mark.parametrize("test", ["sign", "wilcoxon"])
def test_a_rank_test_never_crowns_the_model_that_it_finds_worse(test):
    models = {"old": np.zeros(30), "new": np.append(-np.arange(1, 30) / 100, 10)}
    result = fw.compare(None, models, better="higher", test=test, baseline="old")
    assert (len(result.tied), result.gate.passed) == (2, False)


def test_costs_choose_a_threshold_for_scores_beside_labels():
    alone, mixed = (
        fw.compare(TRUTH, {"good": GOOD} | more, cost="fn=10") for more in ({}, {"rule": TRUTH[::-1]})
    )
    assert (mixed.standings.value("good"), list(mixed.thresholds)) == (
        alone.standings.value("good"),
        ["good"],
    )


def test_a_positive_class_among_many_makes_a_two_class_problem():
    truth, table = np.arange(300) % 3, np.random.default_rng(1).dirichlet(np.ones(3), 300)
    options = {"metric": ["accuracy", "log_loss", "mcc"], "threshold": 0.3}
    many, two = (
        fw.compare(truth, {"a": table}, positive=2, **options),
        fw.compare(truth == 2, {"a": table[:, 2]}, **options),
    )
    assert many.models == two.models


def test_many_whole_numbers_that_models_hit_are_classes():
    truth = np.arange(400) % 80
    result = fw.compare(truth, {"a": np.where(np.arange(400) % 5, truth, 999)})
    assert (result.standings.metric, result.standings.value("a")) == ("accuracy", 0.8)


def test_a_function_gets_its_own_kind_of_input_beside_other_measures():
    row = fw.compare(TRUTH, {"a": GOOD}, metric=[roc_auc_score, "roc_auc", "f1"], resamples=20).models["a"]
    assert row["roc_auc_score"].value == pytest.approx(row["roc_auc"].value)
    row = fw.compare(TRUTH, {"a": GOOD.round()}, metric=[f1_score, "f1"], positive=0, resamples=20).models[
        "a"
    ]
    assert row["f1_score"].value == pytest.approx(row["f1"].value)


def test_a_constant_is_scored_on_the_same_folds_as_the_models():
    folds, noise = np.arange(200) % 5, np.random.default_rng(2).normal(size=(2, 200))
    truth = 10 * folds + noise[0]
    assert (
        "No model beats"
        not in fw.compare(truth, {"a": truth + 2 * noise[1]}, metric="r2", folds=folds).to_dict()["verdict"]
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("truth", "models", "options"),
    [
        ([0, 0, 0], {"a": [1, 0, 1], "b": [1, 1, 1], "c": [0, 0, 1]}, {"metric": "recall"}),
        ([1, 1, 1], {"a": [1, 0, 1], "b": [1, 1, 1]}, {"metric": "mcc"}),
        ([0.5, 1, 2], {"a": [1e100, 1, 2], "b": [1, 1, 1]}, {}),
        (
            np.arange(9) * 1e-200,
            {"a": np.zeros(9), "b": np.ones(9) * 1e-200},
            {"metric": "median_absolute_error"},
        ),
        (
            [0, 1, 2, 0, 1, 2, 0],
            {"a": np.full((7, 3), 1 / 3)},
            {"by": [1] * 6 + [2], "metric": "roc_auc", "method": "bca"},
        ),
    ],
)
def test_degenerate_rows_give_a_verdict(truth, models, options):
    assert fw.compare(truth, models, **options).to_dict()["verdict"].endswith(".")


def test_a_32_bit_score_meets_its_threshold():
    assert fw.metrics.recall([1, 1, 0], np.float32([0.7, 0.9, 0.1]), threshold=0.7) == 1


def test_perfect_folds_keep_the_doubt_of_their_rows():
    truth = np.arange(20) % 2
    compared = fw.compare(truth, {"a": truth}, metric="accuracy", folds=np.arange(20) // 4).to_dict()
    selected = fw.select(truth[:, None], truth, {"a": "tree"}, metric="accuracy", splits=5, jobs=1).to_dict()
    for result in (compared, selected):
        assert result["models"]["a"]["accuracy"]["low"] == pytest.approx(0.025 ** (1 / 20))
