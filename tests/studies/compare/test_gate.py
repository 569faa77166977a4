"""The release gate, subgroups, and what a comparison hands to other tools."""

import re
import shlex

import numpy as np
import polars as pl
import pytest
from scipy import special, stats

import foldwise as fw
from benchmarks.decisions import subgroup_rates
from foldwise.studies.compare import from_data

rng = np.random.default_rng(0)
ROWS = 4000
TRUTH = (rng.random(ROWS) < 0.3).astype(int)
WARD = np.array([f"ward {number}" for number in rng.integers(1, 13, ROWS)])
AGE = rng.integers(18, 90, ROWS)
SHARED = rng.normal(size=ROWS)


def model(skill):
    return special.expit(skill * TRUTH - 1.5 + 0.8 * SHARED + 0.6 * rng.normal(size=ROWS))


OLD, BETTER, COLLAPSED = model(1.6), model(2.0), model(np.where(WARD == "ward 3", 0.3, 2.1))
OVERCONFIDENT = special.expit(6 * special.logit(BETTER) + 5)


def compared(new, **options):
    return fw.compare(TRUTH, {"old": OLD, "new": new}, baseline="old", **options)


def failures(result):
    return [(check.kind, check.metric, check.subgroup) for check in result.gate.checks if not check.passed]


@pytest.fixture
def table(tmp_path):
    columns = {"case": [f"={row}" for row in range(ROWS)], "y": TRUTH, "old": OLD, "new": COLLAPSED}
    pl.DataFrame(columns | {"ward": WARD, "age": AGE, "dose": AGE / 7}).write_csv(tmp_path / "test.csv")
    return tmp_path / "test.csv"


def test_a_failed_gate_is_false_and_says_so_first():
    result = compared(model(1.0), margin=0.01)
    assert not result.gate and result.to_dict()["gate"]["passed"] is False
    assert str(result).startswith("FAIL: new against old.\nroc_auc of new is worse by")
    assert repr(result.gate).startswith("FAIL") and "Use " not in str(result)
    assert compared(BETTER).gate and len(str(compared(BETTER, margin=0.01)).splitlines()) <= 16


@pytest.mark.parametrize(
    ("options", "failed"),
    [
        ({}, []),
        ({"metric": ["roc_auc", "brier"], "margin": 0.01}, [("metric", "brier", None)]),
        ({"margin": {"roc_auc": 0.01, "brier": 0.005}}, [("margin", "brier", None)]),
        ({"margin": "auc=0.01, brier=0.9"}, []),
        ({"metric": "roc_auc", "margin": "0.01,log_loss=0.1"}, [("margin", "log_loss", None)]),
        ({"require": ["recall>=0.7", "brier<=0.1"]}, [("requirement", "brier", None)]),
    ],
)
def test_the_gate_covers_what_is_named_and_nothing_else(options, failed):
    assert failures(compared(OVERCONFIDENT, **options)) == failed


def test_a_metric_without_a_margin_need_not_be_shown_no_worse():
    alike = special.expit(special.logit(OLD) + rng.normal(size=ROWS) / 50)
    assert compared(alike, metric=["roc_auc", "f1"], margin=0.01).gate
    assert failures(compared(alike, margin={"roc_auc": 0.01, "f1": 0})) == [("margin", "f1", None)]


def test_a_requirement_is_met_by_the_whole_interval():
    said = np.arange(100) < 93
    low = stats.binomtest(93, 100).proportion_ci().low
    for floor, passed in ((low - 1e-4, True), (low + 1e-4, False)):
        result = fw.compare(np.ones(100, bool), {"a": said}, metric="accuracy", require=f"recall>={floor}")
        assert bool(result.gate) == passed


@pytest.mark.parametrize("design", [{}, {"groups": np.arange(ROWS) // 4}, {"folds": np.arange(ROWS) % 5}])
def test_each_metric_gets_the_test_that_it_would_get_alone(design):
    names = ["roc_auc", "brier", "precision"]
    together = compared(BETTER, metric=names, resamples=200, **design).to_dict()["differences"]
    for name, found in zip(names, together, strict=True):
        alone = compared(BETTER, metric=name, resamples=200, **design).pairs[0].test
        assert (found["metric"], found["a"]) == (name, "new")
        assert (found["difference"], found["p"]) == pytest.approx((-alone.effect, alone.p), rel=0.01)
        assert found["gain"]["value"] > 0


def test_a_collapse_in_one_subgroup_fails_the_gate_and_comes_first():
    assert compared(COLLAPSED, margin=0.01).gate
    result = compared(COLLAPSED, margin=0.01, by={"ward": WARD, "age": AGE})
    assert failures(result) == [("subgroup", "roc_auc", "ward=ward 3")]
    rows, data = WARD == "ward 3", result.to_dict()
    loss = fw.metrics.roc_auc(TRUTH[rows], COLLAPSED[rows]) - fw.metrics.roc_auc(TRUTH[rows], OLD[rows])
    assert data["subgroup_differences"][0]["gain"]["value"] == pytest.approx(loss)
    assert {each["column"]: each["p_adjusted"] < 0.05 for each in data["subgroup_variation"]} == {
        "ward": True,
        "age": False,
    }
    assert list(result.subgroups)[8:11] == ["ward=ward 9", "ward=ward 10", "ward=ward 11"]
    assert compared(COLLAPSED, margin=0.3, by=[WARD, AGE]).gate


def test_a_small_subgroup_is_listed_and_fails_nothing():
    result = compared(BETTER, margin=0.01, by=np.where(np.arange(ROWS) < 12, "rare", "usual"))
    assert result.gate and result.gate.too_small == ["subgroup rare"]


def test_the_test_of_variation_is_cochrans():
    by, scores = np.arange(6000) % 3, np.random.default_rng(1).normal(size=6000)
    result = fw.compare(None, {"a": scores + by / 30, "b": np.zeros(6000)}, better="higher", by=by)
    parts = [(scores + by / 30)[by == code] for code in range(3)]
    means, weights = np.array([(part.mean(), len(part) / part.var(ddof=1)) for part in parts]).T
    expected = weights @ (means - np.average(means, weights=weights)) ** 2
    assert result.differences.variation[0].test.statistic == pytest.approx(expected, rel=0.05)


def test_equal_models_seldom_differ_in_any_subgroup():
    assert subgroup_rates("accuracy", subgroups=20, rows=6000, trials=30).max() <= 0.1


@pytest.mark.parametrize(
    ("values", "bins", "names"),
    [
        (np.arange(ROWS) % 100 + 18, None, ["18 to 37", "38 to 57", "58 to 77", "78 to 97", "98 to 117"]),
        (np.arange(ROWS) % 100 - 100, 2, ["-100 to -51", "-50 to -1"]),
        (1 + np.arange(ROWS) % 100 * 1e-6, 2, ["1 to 1.000049", "1.00005 to 1.000099"]),
        (np.maximum(np.arange(ROWS) % 100 - 69.5, 0), 4, ["0", "0.5 to 4.5", "5.5 to 29.5"]),
        (np.arange(ROWS) % 40, None, [str(code) for code in range(40)]),
        (np.arange(ROWS) % 30 + 100, 0, [str(code) for code in range(100, 130)]),
    ],
)
def test_measurements_are_cut_into_ranges_and_codes_are_not(values, bins, names):
    subgroups = fw.compare(TRUTH, {"a": OLD}, metric="brier", by=values, bins=bins).subgroups
    assert (list(subgroups), sum(each.rows for each in subgroups.values())) == (names, ROWS)


def test_a_large_file_is_read_whole_to_cut_a_column(table, monkeypatch):
    options = {"data": table, "by": "dose", "metric": "brier"}
    whole = fw.compare("y", ["old", "new"], **options).to_dict()
    monkeypatch.setattr(from_data, "_is_large", lambda _path: True)
    assert len(whole["by"]) == 5 and fw.compare("y", ["old", "new"], **options).to_dict() == whole
    with pytest.raises(fw.InputError, match="--bins 0"):
        fw.compare("y", ["old", "new"], stream=True, **options)


def test_a_streamed_gate_is_the_same_gate(table):
    options = {"data": table, "by": "ward", "baseline": "old", "threshold": {"old": 0.5, "new": 0.4}}
    whole, streamed = (
        fw.compare("y", ["old", "new"], margin="accuracy=0.01,brier=0.01", stream=stream, **options)
        for stream in (False, True)
    )
    assert streamed.gate.reasons == whole.gate.reasons and not whole.gate


def test_changes_keep_their_ids_when_rows_are_left_out():
    models = {"old": [0.5, 1, 0, 1], "new": [1, 0, 1, 0.5]}
    result = fw.compare(None, models, better="lower", baseline="old", id=list("abcd"), weights=[1, 0, 1, 2])
    rows = result.changes().select("id", "change", "before", "after").rows()
    assert rows == [("a", "broken", 0.5, 1), ("c", "broken", 0, 1), ("d", "fixed", 1, 0.5)]
    with pytest.raises(fw.InputError, match="metric of labels"):
        compared(BETTER).changes()


def test_the_command_writes_a_comment_and_the_changes(table, cli):
    comment, changes = table.with_name("comment.md"), table.with_name("changes.csv")
    options = shlex.split(
        "--truth y --models old,new --id case --by ward --by age --baseline old --gate --json"
    )
    options += ["--margin", "roc_auc=0.01,accuracy=0.02", "--markdown", comment, "--changes", changes]
    run = cli("compare", table, *options)
    assert run.status == 1 and comment.read_text().startswith("### FAIL: new against old.")
    broken = np.flatnonzero(((OLD >= 0.5) == TRUTH) & ((COLLAPSED >= 0.5) != TRUTH))
    assert run.json()["changes"][0]["broken"] == len(broken)
    assert pl.read_csv(changes).filter(change="broken")["case"].to_list() == [f"'={row}" for row in broken]
    before = table.read_bytes()
    assert cli("compare", table, *options[:-1], table).status == 2 and table.read_bytes() == before


def test_names_stay_text_in_a_comment_and_are_safe_as_keys():
    names = ["<img src=x>|[a](b)", "- @team *new*", "- @team _new*"]
    models = dict(zip(names, (OLD, BETTER, COLLAPSED), strict=True))
    result = fw.compare(
        TRUTH, models, baseline=names[0], metric=["fbeta:2"], by=np.where(AGE > 50, "a\n# b", "c")
    )
    comment = result.to_comment()
    assert not re.search(r"(?<!\\)<img|(?<!\\)\[a|@team|\n# b|\n- - ", comment)
    numbers = result.to_metrics()
    assert all(re.fullmatch(r"[\w.-]+", key) and np.isfinite(value) for key, value in numbers.items())
    assert {row["fbeta(beta=2)"].value for row in result.models.values()} <= set(numbers.values())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"margin": "roc_acu=0.01"}, "Did you mean 'roc_auc'"),
        ({"margin": "brier=small"}, "number, at least 0"),
        ({"margin": "0.01,auc=0.02"}, "two margins"),
        ({"require": "recall"}, "put it in quotes"),
        ({"require": "rmse<=1"}, "cannot go with"),
        ({"by": AGE, "bins": -1}, "number of bins"),
        ({"by": {"age": AGE[:5]}}, "lengths differ"),
        ({"id": [1, 2]}, "lengths differ"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(fw.InputError, match=message):
        compared(BETTER, **options)


def test_a_named_metric_that_the_challenger_lacks_fails():
    result = compared(BETTER * 0.45, metric=["roc_auc", "precision"])
    assert failures(result) == [("metric", "precision", None)]


def test_a_requirement_is_not_met_by_an_interval_that_cannot_be_trusted():
    errors = np.random.default_rng(0).normal(size=500)
    tame = fw.compare(np.zeros(500), {"new": errors}, metric="rmse", require="rmse<=9")
    errors[0] = 40
    wild = fw.compare(np.zeros(500), {"new": errors}, metric="rmse", require="rmse<=9")
    assert wild.models["new"]["rmse"].high < 9
    assert tame.gate and not wild.gate and "a few rows carry the sum" in repr(wild.gate)


@pytest.mark.parametrize("options", [{"margin": 1}, {"margin": {"recall": 5}}, {"require": "fpr<=5"}])
def test_per_cents_that_would_pass_any_model_are_refused(options):
    with pytest.raises(fw.InputError, match="Write 5% as"):
        compared(BETTER, **options)


def test_scores_that_happen_to_be_small_may_have_a_large_margin():
    assert fw.compare(None, {"old": OLD, "new": BETTER}, better="lower", baseline="old", margin=2).gate


def test_each_column_that_the_gain_varies_with_has_its_own_p():
    result = compared(COLLAPSED, by={"ward": WARD, "low": np.isin(WARD, ["ward 1", "ward 2", "ward 3"])})
    assert re.search(r"varies with ward \(p .*\) and low \(p ", " ".join(result.verdict()))


@pytest.mark.parametrize(
    ("new", "options"), [(BETTER, {"require": "roc_auc>=0.99"}), (COLLAPSED, {"by": WARD})]
)
def test_a_better_challenger_that_fails_is_not_recommended(new, options):
    result = compared(new, **options)
    gain = result.gate.challenges[0].gain
    assert result.best == "new" and gain.low > 0 and not result.gate
    advice = {"model": "old", "risk": gain.high, "ruled_out": [], "units_to_settle": None}
    assert result.to_dict()["recommendation"] == vars(result.recommendation) == advice
    assert "Use new" not in result.to_text(details=True) + result.to_comment()


def test_the_best_challenger_that_passes_is_recommended():
    models = {"old": OLD, "leader": np.where(WARD == "ward 3", COLLAPSED, TRUTH), "sound": BETTER}
    result = fw.compare(TRUTH, models, baseline="old", by=WARD)
    assert result.best == "leader" and result.verdict()[0] == "FAIL: leader against old."
    assert (result.recommendation.model, result.recommendation.ruled_out) == ("sound", ["old"])
    assert "Use sound, the best of those that pass every check." in result.verdict()


def test_the_threshold_and_the_changes_are_those_of_the_recommended_model():
    models = {"old": OLD, "leader": np.where(WARD == "ward 3", COLLAPSED, TRUTH), "sound": BETTER}
    result = fw.compare(TRUTH, models, metric="roc_auc", baseline="old", by=WARD, threshold="youden")
    assert (result.best, result.recommendation.model) == ("leader", "sound")
    assert any(line.startswith("Cut the scores of sound at") for line in result.verdict())
    assert result.verdict()[-1].startswith("sound fixes")


def test_changes_name_the_runner_up_where_there_is_no_baseline():
    models = {"reversed": 1 - (OLD > 0.5), "old": OLD > 0.5, "perfect": TRUTH}
    result = fw.compare(TRUTH, models, require="accuracy>=0.9")
    wrong = np.count_nonzero((OLD > 0.5) != TRUTH)
    said = [line for line in result.verdict() if "fixes" in line]
    assert said == [f"Against old, perfect fixes {wrong:,} rows and breaks 0."]


@pytest.mark.parametrize(("right", "ending"), [(82, "too few rows to show"), (78, "which seems to miss")])
def test_more_rows_are_asked_for_only_where_the_value_meets_the_requirement(right, ending):
    truth = np.arange(100) % 2
    said = np.where(np.arange(100) < right, truth, 1 - truth)
    (reason,) = fw.compare(truth, {"new": said}, require="accuracy>=0.8").gate.reasons
    assert reason.endswith(f"{ending} accuracy >= 0.8.")


def test_no_model_is_recommended_if_all_miss_a_requirement():
    result = fw.compare(TRUTH, {"old": OLD, "new": BETTER}, require="roc_auc>=0.99")
    assert result.recommendation is result.to_dict()["recommendation"] is None
