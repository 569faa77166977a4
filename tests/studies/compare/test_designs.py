"""Series, training runs, tasks and tries, each against its textbook formula."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest
from scipy import signal, stats
from sklearn import metrics as sk

import foldwise as fw


def error_of(test):
    return test.effect / test.statistic


def test_a_series_gives_about_diebold_and_marianos_standard_error():
    from statsmodels.api import OLS

    ratios = []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        a, b = signal.lfilter(np.ones(7), 1, rng.normal(size=(2, 1_000)))
        gaps = np.abs(a) - np.abs(b)
        theirs = OLS(gaps, np.ones(1_000)).fit(cov_type="HAC", cov_kwds={"maxlags": 6, "kernel": "uniform"})
        order = rng.permutation(1_000)
        models = {"a": a[order], "b": b[order]}
        ours = fw.compare(np.zeros(1_000), models, metric="mae", time=order, test="paired_t").pairs[0]
        assert ours.test.effect == pytest.approx(theirs.params[0])
        ratios.append(error_of(ours.test) / theirs.bse[0])
    assert np.mean(ratios) == pytest.approx(1, abs=0.07)


def test_rows_of_one_moment_stay_in_one_block():
    days = np.repeat(np.datetime64("2024-01-01") + np.arange(12), 50)
    scores = np.random.default_rng(0).normal(size=(2, 600))
    units = fw.compare(None, dict(zip("ab", scores, strict=True)), better="lower", time=days).design.units
    assert np.ptp(units.codes.reshape(12, 50), axis=1).max() == 0 and 5 <= units.count <= 12


def test_runs_give_the_two_way_analysis_of_variance():
    rng = np.random.default_rng(0)
    gaps = rng.normal(size=(4, 60)) + rng.normal(size=(4, 1)) + rng.normal(size=60)
    runs, items = np.indices(gaps.shape).reshape(2, -1)
    models = {"a": gaps.ravel(), "b": np.zeros(240)}
    test = fw.compare(None, models, better="higher", runs=runs, groups=items).pairs[0].test
    of_runs, of_items = gaps.mean(1).var(ddof=1) / 4, gaps.mean(0).var(ddof=1) / 60
    residuals = gaps - gaps.mean(0) - gaps.mean(1, keepdims=True) + gaps.mean()
    of_items -= (residuals**2).sum() / (3 * 59) / 240
    assert error_of(test) == pytest.approx(np.sqrt(of_runs + of_items))
    banerjee = np.sqrt(stats.t.ppf(0.975, [3, 59]) ** 2 @ [of_runs, of_items])
    assert test.high - test.effect == pytest.approx(banerjee) and test.method == "crossed_paired_t"


def test_more_items_alone_are_not_said_to_settle_a_gap_between_runs():
    runs, items = np.indices((4, 120)).reshape(2, -1)
    gaps = np.array([0, 0.2, 0.4, 0.1])[runs] + np.random.default_rng(0).normal(0, 0.01, 480)
    result = fw.compare(None, {"a": gaps, "b": np.zeros(480)}, better="higher", runs=runs, groups=items)
    assert "groups, with more runs in proportion, would settle it" in result.verdict()[1]


def test_tasks_give_the_stratified_mean_and_variance():
    rng = np.random.default_rng(0)
    tasks = np.repeat([0, 1, 2], [20, 100, 400])
    a, b = rng.normal(tasks * 5, size=(2, 520)) + np.outer([1, 0], tasks)
    result = fw.compare(None, {"a": a, "b": b}, better="higher", macro=tasks)
    gaps = [(a - b)[tasks == task] for task in range(3)]
    test = result.pairs[0].test
    assert test.effect == pytest.approx(np.mean([each.mean() for each in gaps]))
    assert error_of(test) == pytest.approx(np.sqrt(sum(stats.sem(each) ** 2 for each in gaps)) / 3)


@pytest.mark.parametrize("role", ["macro", "runs"])
@pytest.mark.parametrize("name", ["roc_auc", "f1", "log_loss"])
def test_a_metric_is_the_mean_of_its_values_on_the_parts(role, name):
    rng = np.random.default_rng(1)
    part, item = np.indices((3, 80)).reshape(2, -1)
    y = rng.integers(2, size=80)[item]
    p = stats.norm.cdf((y + rng.normal(size=240) + part - 1.5) / 2)
    peer = {"roc_auc": sk.roc_auc_score, "log_loss": sk.log_loss, "f1": lambda y, p: sk.f1_score(y, p >= 0.5)}
    found = fw.compare(y, {"a": p}, metric=name, groups=item, **{role: part}).models["a"][name]
    assert found.value == pytest.approx(np.mean([peer[name](y[part == k], p[part == k]) for k in range(3)]))
    assert found.low < found.value < found.high


def test_a_task_without_a_value_is_named():
    result = fw.compare([0, 1, 0, 1, 0, 0], {"a": [0.1, 0.9, 0.3, 0.5, 0.2, 0.4]}, macro=list("xxxxyy"))
    assert "in task 'y'" in result.models["a"]["roc_auc"].note


def test_pass_at_k_is_the_share_of_subsets_with_a_pass():
    rng = np.random.default_rng(0)
    tries = [rng.random((2, count)) < rng.random() for count in rng.integers(3, 8, size=40)]
    items = np.repeat(np.arange(40), [each.shape[1] for each in tries])
    models = dict(zip("ab", np.hstack(tries), strict=True))
    samples = np.concatenate([np.arange(each.shape[1]) for each in tries])
    result = fw.compare(None, models, metric=["pass@3", "pass@1"], groups=items, samples=samples)
    a, b = np.array([[np.mean(list(map(any, combinations(own, 3)))) for own in each] for each in tries]).T
    assert result.models["a"]["pass@3"].value == pytest.approx(a.mean())
    assert result.models["a"]["pass@1"].value == pytest.approx(np.mean([each[0].mean() for each in tries]))
    assert result.pairs[0].test.p == pytest.approx(stats.ttest_rel(a, b).pvalue)
    with pytest.raises(fw.InputError, match="at least 5 tries of every item, and one has 3"):
        fw.compare(None, models, metric="pass@5", groups=items, samples=samples)


@pytest.mark.parametrize("option", ["--run", "--sample", "--macro", "--time"])
def test_a_long_file_whose_ids_repeat_is_paired(option, cli, tmp_path):
    model, repeat, item = np.indices((2, 6, 30)).reshape(3, -1)
    score = np.random.default_rng(0).normal(item / 10 + model)
    table = pl.DataFrame({"model": model, "repeat": repeat, "item": item, "score": score})
    table.sample(fraction=1, shuffle=True, seed=0).write_csv(tmp_path / "long.csv")
    columns = ["--id", "item", "--model-column", "model", "--value", "score", "--better", "higher"]
    found = cli(
        "compare", tmp_path / "long.csv", *columns, "--models", "0,1", option, "repeat", "--json"
    ).json()
    role = {"--run": "runs", "--sample": "samples"}.get(option, option[2:])
    design = {role: repeat[:180], "groups": item[:180] if role in ("runs", "samples") else None}
    wide = fw.compare(None, {"0": score[:180], "1": score[180:]}, better="higher", **design)
    assert found["pairs"][0]["low"] == pytest.approx(wide.pairs[0].test.low)


def test_runs_with_other_names_for_each_model_are_paired_in_order():
    model, run, item = np.indices((2, 3, 20)).reshape(3, -1)
    table = pl.DataFrame({"model": model, "item": item, "score": np.random.default_rng(0).normal(run)})
    columns = {"id": "item", "model_column": "model", "value": "score", "runs": "seed", "better": "higher"}
    same, apart = (fw.compare(data=table.with_columns(seed=s), **columns) for s in (run, run + 100 * model))
    assert apart.pairs[0].test == same.pairs[0].test


@pytest.mark.parametrize(
    ("roles", "options", "cause"),
    [
        ("time groups", {}, "cannot go with groups"),
        ("time folds", {}, "cannot go with folds"),
        ("time samples", {}, "cannot go with time"),
        ("macro folds", {}, "cannot go with folds"),
        ("runs", {}, "which item each row is"),
        ("samples", {}, "which item each row is"),
        ("macro", {"threshold": "f1"}, "threshold cannot be chosen"),
        ("macro", {"method": "bca"}, "leave method and test out"),
    ],
)
def test_what_cannot_be_combined_is_refused(roles, options, cause):
    columns = dict.fromkeys(roles.split(), np.arange(40) // 10)
    with pytest.raises(fw.InputError, match=cause):
        fw.compare([0, 1] * 20, {"a": np.linspace(0.1, 0.9, 40)}, **columns, **options)


def test_a_collapse_in_one_period_is_named():
    old, new = np.random.default_rng(0).normal(size=(2, 3_000))
    period = np.arange(3_000) // 300
    models = {"old": old, "new": new * np.where(period == 9, 3, 0.5)}
    result = fw.compare(
        np.zeros(3_000), models, metric="mae", time=np.arange(3_000), by=period, baseline="old"
    )
    assert [check.subgroup for check in result.gate.checks if check.subgroup] == ["subgroup 9"]


ITEM, TRY = np.indices((40, 6)).reshape(2, -1)


@pytest.mark.parametrize(
    ("roles", "cause"),
    [
        ({"groups": ITEM, "by": TRY < 3}, "the subgroup differs among them"),
        ({"groups": ITEM, "macro": TRY < 3}, "the task differs among them"),
        ({"groups": ITEM // 2}, "the same try twice"),
    ],
)
def test_pass_at_k_never_counts_other_rows_as_an_items_tries(roles, cause):
    with pytest.raises(fw.InputError, match=cause):
        fw.compare(None, {"a": TRY % 2}, metric="pass@2", samples=TRY, **roles)


@pytest.mark.parametrize("options", [{"better": "higher"}, {"metric": "pass@2"}])
def test_tries_in_another_order_change_no_item(options):
    models = {"old": TRY % 2, "new": np.where(ITEM == 7, 0, 1 - TRY % 2)}
    result = fw.compare(None, models, id=ITEM, samples=TRY, baseline="old", **options)
    assert result.changes().select("id", "change", "before", "after").rows() == [(7, "broken", 0.5, 0.0)]
    assert "new does better on 0 items and worse on 1." in result.verdict()


def test_tasks_may_number_their_items_anew():
    passed = {"a": np.random.default_rng(0).random(240) < 0.3}
    anew, apart = (
        fw.compare(None, passed, metric="pass@2", id=ids, samples=TRY, macro=ITEM // 10).models["a"]
        for ids in (ITEM % 10, ITEM)
    )
    assert anew["pass@2"].to_dict() == pytest.approx(apart["pass@2"].to_dict())


def test_a_mean_over_tasks_says_why_it_has_no_curves():
    result = fw.compare([0, 1] * 20, {"a": [0, 1, 1, 1] * 10}, macro=["x"] * 20 + ["y"] * 20)
    assert "averaged over tasks" in result.facts()["Left out"]
    with pytest.raises(fw.InputError, match="averaged over tasks"):
        result.confusion_matrix()
