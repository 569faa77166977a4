import json
from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats as peer
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV, RepeatedKFold, cross_validate
from sklearn.tree import DecisionTreeClassifier

import foldwise as fw
from benchmarks.error_rates import ranks as study
from foldwise.studies.rank.groups import groups_of
from foldwise.studies.rank.posthoc import POSTHOC

RNG = np.random.default_rng(0)
MODELS = ["a", "b", "c"]
WIDE = pd.DataFrame(
    RNG.uniform(0.6, 0.9, (20, 1)) + RNG.normal([0.04, 0, 0], 0.01, (20, 3)), columns=MODELS
).round(4)
WIDE.insert(0, "dataset", [f"d{row:02}" for row in range(20)])
LONG = WIDE.melt("dataset", var_name="model", value_name="score")
FOLDS = pd.DataFrame({"run": np.repeat(range(4), 5), "fold": np.tile(range(5), 4)}).join(WIDE[MODELS])


def findings(table, better="higher", **keywords):
    result = fw.rank(table, better, **keywords)
    return result.mean_ranks, {frozenset((p.a, p.b)): round(p.p_adjusted, 12) for p in result.standings.pairs}


def notes(table, **keywords):
    return " ".join(fw.rank(table, "higher", **keywords).remarks())


def test_the_shared_shape():
    found = json.loads(json.dumps(fw.rank(WIDE, "higher").to_dict(), allow_nan=False))
    assert (found["best"], found["tied"], found["rows"], found["better"]) == ("a", ["a"], 20, "higher")
    assert found["models"]["a"]["mean_rank"]["value"] == 1
    assert found["critical_difference"] == approx(2.3437 * (12 / 120) ** 0.5, rel=1e-4)
    assert [set(group) for group in found["groups"]] == [{"b", "c"}]
    first, *_, last = found["pairs"]
    assert (first["wins"], first["ties"], first["losses"], first["p_adjusted"]) == (
        20,
        0,
        0,
        approx(3 / 2**19),
    )
    assert 0 < first["low"] < first["difference"] < first["high"]
    assert last["p"] == approx(peer.wilcoxon(WIDE.b, WIDE.c).pvalue, abs=0.02)


FORMS = {
    "index": WIDE.set_index("dataset").rename_axis(None),
    "unnamed rows": WIDE[MODELS].to_dict("list"),
    "polars": pl.from_pandas(WIDE),
    "arrow": pa.Table.from_pandas(WIDE),
    "records": WIDE.to_dict("records"),
    "long, shuffled": LONG.sample(frac=1, random_state=0),
    "long, indexed": LONG.set_index(["model", "dataset"]),
    "series in other orders": {
        m: WIDE.set_index("dataset")[m].sample(frac=1, random_state=i) for i, m in enumerate(MODELS)
    },
    "dicts": WIDE.set_index("dataset").to_dict(),
    "percentages": WIDE[MODELS] * 100,
    "mean ± sd": WIDE.assign(a=WIDE.a.map("{} ± 0.01".format), b=WIDE.b.map("{}(0.02)".format)),
    "float32": WIDE[MODELS].astype("float32"),
    "other names": WIDE.rename(columns={"dataset": "Jeu"}).assign(domain="vision", n_features=7, a_std=0.1),
    "row numbers": WIDE.rename_axis("Nr").reset_index(),
    "mean column": WIDE.assign(Average=WIDE[MODELS].mean(axis=1).round(4)),
    "summary columns": WIDE.assign(**{n: WIDE[MODELS].agg(n, axis=1) for n in ("mean", "std", "max")}),
    "margins, shuffled": LONG.pivot_table("score", "dataset", "model", margins=True).sample(
        frac=1, random_state=0
    ),
    "ids under any name": WIDE.assign(dataset=np.arange(20)[::-1] ** 2).rename(columns={"dataset": "did"}),
    "ids and percentages": (WIDE[MODELS] * 100).set_axis(np.arange(20) ** 2).reset_index(names="did"),
    "shuffled row numbers": (WIDE[MODELS] * 100).reset_index(names="#").sample(frac=1, random_state=0),
    "sizes": WIDE.assign(N=np.arange(20) * 50 + 100, d=7),
    "standard errors": WIDE.assign(a_se=0.1, b_se=0.1, c_se=0.1),
    "empty column": WIDE.assign(d=np.nan),
    "runs": pd.concat(
        [LONG.assign(seed=seed, score=LONG.score + (seed - 1) * LONG.index / 999) for seed in range(3)]
    ),
    "folds": pd.concat([WIDE.assign(fold=fold) for fold in range(10)]),
    "a column for each fold": LONG.drop(columns="score").assign(
        **{f"fold {n}": LONG.score for n in range(3)}
    ),
    "each model's own seeds": pd.concat(
        [LONG.assign(fold=n % 3, seed=LONG.index * 10 + n) for n in range(6)]
    ),
    "names that start late": WIDE.assign(dataset=[*map(str, range(5)), *WIDE.dataset[5:]]).set_axis(
        ["Jeu", *MODELS], axis=1
    ),
}


@pytest.mark.parametrize("table", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_same_findings(table):
    assert findings(table) == findings(WIDE)


@pytest.mark.parametrize("form", ["other names", "row numbers", "ids under any name", "sizes"])
def test_the_order_of_columns_changes_nothing(form):
    table = FORMS[form]
    assert findings(table[table.columns[::-1]]) == findings(WIDE)


def test_a_path_and_some_of_its_rows(tmp_path):
    path = tmp_path / "runs.csv"
    pd.concat([LONG.assign(part="train", score=1.0), LONG.assign(part="test")]).to_csv(path, index=False)
    assert findings(path, where={"part": "test"}) == findings(WIDE)
    assert fw.rank(data=str(path), better="higher", where={"part": "test"}).best == "a"


def test_a_first_row_of_scores_is_not_taken_for_names(tmp_path):
    path = tmp_path / "runs.csv"
    WIDE.to_csv(path, index=False, header=False)
    with pytest.raises(fw.InputError, match="looks like data"):
        fw.rank(path, "higher")
    WIDE.set_axis(["dataset", "0.1", "0.01", "0.001"], axis=1).to_csv(path, index=False)
    assert fw.rank(path, "higher", dataset="dataset").best == "0.1"
    WIDE[MODELS].to_csv(path, index=False, header=False)
    assert fw.rank(path, "higher").scores.values.tolist() == WIDE[MODELS].to_numpy().tolist()
    WIDE[MODELS].sample(frac=1, random_state=0).to_csv(path)
    assert findings(path) == findings(WIDE)


@pytest.mark.parametrize("better", ["higher", "lower"])
def test_failed_runs_can_be_ranked_last(better):
    table = WIDE[MODELS].mask(np.random.default_rng(0).random((20, 3)) < [0.3, 0.2, 0])
    wanted = table.rank(axis=1, ascending=better == "lower", na_option="bottom").mean().to_dict()
    for form in (table, pd.concat([table.assign(dataset=WIDE.dataset, fold=n) for n in range(2)])):
        result = fw.rank(form, better, missing="last")
        assert result.mean_ranks == approx(wanted) and "failed run" in result.methods()
        assert result.posthoc.name == "sign"


def test_mean_and_sd_over_runs():
    table = pd.concat([WIDE.assign(seed=seed, a=WIDE.a + seed / 100) for seed in range(3)])
    result = fw.rank(table, "higher")
    assert f"| d00 | {WIDE.a[0] + 0.01:.4f} ± 0.0100 |" in result.to_markdown(table="Scores")
    assert f"{WIDE.b.mean():.4f} ± {WIDE.b.std():.4f}" in result.to_markdown()


def test_direction_and_models_in_rows():
    assert findings(-WIDE[MODELS], "lower") == findings(WIDE)
    assert findings(WIDE.set_index("dataset").T.reset_index(names="who"), model_column="who") == findings(
        WIDE
    )
    assert findings(LONG, models=["c", "a"]) == findings(WIDE[["a", "c"]])


@pytest.mark.parametrize(
    "label", ["Mean", "TOTAL", "Avg. rank", "average (20 datasets)", "平均", "keskiarvo"]
)
def test_a_summary_row_is_no_data_set(label):
    table = pd.concat([WIDE, WIDE[MODELS].mean().round(4).to_frame().T.assign(dataset=label)])
    assert findings(table) == findings(WIDE) and label in notes(table)


def test_what_only_looks_like_a_summary_or_a_role_is_kept():
    table = WIDE.rename(columns={"b": "mean", "c": "REP"}).replace({"d03": "MeanFlow", "d19": "ALL"})
    result = fw.rank(table, "higher")
    assert result.scores.values.shape == (20, 3) and not result.remarks()
    assert len(fw.rank([[1, 2, 3], [3, 2, 1], [2, 2, 2]], "lower").scores.datasets) == 3


@pytest.mark.parametrize(
    "table",
    [
        {"a": [1, 2, 3, 4, 5], "b": [2, 3, 4, 5, 7], "c": [3, 4, 5, 6, 9]},
        {"a": [4, 4, 4], "b": [1.5, 1.5, 1.5], "c": [1.5, 1.5, 1.5], "d": [3, 3, 3]},
        {"a": [85, 90, 72], "b": [84.1, 91.2, 70.3]},
        {"ResNet": [0.7, 0.8], "ResNet-SE": [0.72, 0.81], "ViT": [0.75, 0.8], "All": [0.1, 0.2]},
    ],
)
def test_models_that_resemble_other_columns_are_kept(table):
    assert set(fw.rank(table, "higher").mean_ranks) == set(table)


@pytest.mark.parametrize(
    "splits",
    [
        {"outer_fold": range(10)},
        {"fold_idx": range(10)},
        {"Resample": [f"Fold{n:02}" for n in range(10)]},
        {"name": [*(f"Fold {n}" for n in range(10)), "Mean"]},
    ],
)
def test_folds_under_other_names_are_no_data_sets(splits):
    table = pd.DataFrame(splits).join(WIDE[MODELS])
    wanted = fw.stats.fold_test(WIDE.a[:10], WIDE.b[:10], test_share=1 / 9, folds=10).p
    assert fw.rank(table, "higher").standings.pairs[0].test.p == approx(wanted)


def test_incomplete_data_sets_are_named_and_left_out():
    for table in (LONG.drop([3, 27]), WIDE.assign(a=WIDE.a.mask(WIDE.index.isin([3, 7])))):
        assert findings(table) == findings(WIDE.drop([3, 7]))
        assert fw.rank(table, "higher").to_dict()["left_out"] == [
            "d03",
            "d07",
        ] and "'d03' and 'd07'" in notes(table)


def test_a_fold_that_one_model_lacks_counts_for_none():
    extra = WIDE.assign(fold=1, a=np.nan, b=1.0)
    table = pd.concat([WIDE.assign(fold=0), extra])
    assert findings(table) == findings(WIDE) and "folds that all models have" in notes(table)


@pytest.mark.parametrize(
    ("table", "keywords", "message"),
    [
        (WIDE, {"better": None}, "higher or a lower"),
        (WIDE, {"better": "up"}, "direction"),
        (WIDE[["dataset", "a"]], {}, "two models"),
        (LONG, {"models": ["a"]}, "two models"),
        (WIDE, {"models": ["a", "a"]}, "named twice"),
        (WIDE.rename(columns={"b": "a"}), {}, "occurs twice"),
        (WIDE.assign(b=[*WIDE.b[:-1], "n/a!"]), {}, "'b' has 'n/a!'.*row 20"),
        (WIDE.assign(b="0.9 or so"), {}, "not a number"),
        (WIDE.assign(b=np.inf), {}, "infinite"),
        (WIDE.replace("d05", "d02"), {}, "same data set 'd02': row 3 and row 6"),
        (pd.concat([LONG, LONG.tail(1)]), {}, "'d19' and model 'c'"),
        (pd.concat([WIDE.assign(split=part) for part in ("train", "test")]), {}, "Two rows"),
        (LONG.assign(time=1.5), {}, "'score' and 'time'"),
        (LONG[["model", "score"]], {}, "names the data sets"),
        (LONG.assign(dataset=LONG.dataset + LONG.model), {}, "only 0 of 60"),
        (WIDE.head(1), {}, "one data set"),
        ({"a": [1, 2], "b": [1]}, {}, "lengths differ"),
        (np.zeros((3, 501)), {}, "limit is 500"),
        ("scores.csv", {}, "no file"),
        (WIDE, {"control": "z"}, "no model 'z'"),
        (WIDE, {"posthoc": "nemenyi", "control": "a"}, "bonferroni_dunn"),
        (WIDE, {"posthoc": "bonferroni_dunn"}, "control"),
        (WIDE, {"posthoc": "corrected_t"}, "one data set"),
        (WIDE, {"posthoc": "sign", "rope": 0.1}, "rope"),
        (FOLDS, {"posthoc": "wilcoxon"}, "not independent"),
        (FOLDS, {"posthoc": "5x2cv_f"}, "five repeats"),
        (WIDE[MODELS].assign(seed=range(20)), {}, "test-share"),
        (WIDE.assign(dataset=[f"seed{n % 5}.{n // 5}" for n in range(20)]), {}, "test-share"),
        (WIDE[MODELS].assign(fold=[f"{n // 5}_{n % 5}" for n in range(20)]), {}, "or several"),
        (WIDE[MODELS].mul(100).assign(k=np.arange(20) % 7 + 2), {}, "'k'.*model or a count"),
        (WIDE, {"missing": "zero"}, "missing scores"),
        (WIDE, {"data": WIDE}, "one table"),
        (WIDE.assign(dataset=[f"seed {n}" for n in range(20)]), {}, "test-share"),
        (LONG.rename(columns={"model": "clf"}), {}, "--model-column"),
        (pd.concat([WIDE[MODELS]] * 2).assign(fold=range(40)), {}, "or several"),
    ],
)
def test_refusals(table, keywords, message):
    with pytest.raises(fw.InputError, match=message):
        fw.rank(table, **{"better": "higher"} | keywords)


@pytest.mark.parametrize("posthoc", POSTHOC)
@pytest.mark.parametrize("better", ["higher", "lower"])
def test_every_posthoc_finds_the_winner_and_no_difference_between_twins(posthoc, better):
    table = WIDE[["b", "a"]].assign(twin=WIDE.b) * (1 if better == "higher" else -1)
    result = fw.rank(table, better, posthoc=posthoc, control="b" if posthoc == "bonferroni_dunn" else None)
    assert result.standings.beats("a", "b") and result.groups == [["b", "twin"]]
    assert result.standings.pair("b", "twin").p_adjusted == 1 and "no difference" in " ".join(
        result.remarks()
    )
    assert result.standings.test_name in result.methods() and "Use a: it has the best" in repr(result)


def test_unequal_scales_are_pointed_out():
    table = WIDE[MODELS].mul(2.0 ** np.arange(20), axis=0)
    assert "hundredfold" in notes(table) and "hundredfold" not in notes(table, posthoc="sign")


def test_unnamed_rows_are_said_to_count_as_data_sets():
    assert "independent data set" in notes(WIDE[MODELS]) and not notes(WIDE)
    assert "independent data set" in notes(WIDE[MODELS].reset_index(names="k"))


def test_identical_models():
    result = fw.rank(dict.fromkeys(MODELS, WIDE.a), "higher")
    assert result.tied == MODELS and result.omnibus.p == 1 and "no difference" in result.verdict()[0]


@pytest.mark.parametrize(("posthoc", "needed"), [("wilcoxon", 7), ("nemenyi", 3), ("rank_z", 3)])
def test_a_table_too_small_to_reject_says_so(posthoc, needed):
    def ranked(rows):
        return fw.rank([[3 * n, 2 * n, n] for n in range(1, rows + 1)][::-1], "higher", posthoc=posthoc)

    assert f"at least {needed} data sets" in ranked(needed - 1).verdict()[-1]
    assert ranked(needed).standings.beats("0", "2") and "too small" not in repr(ranked(needed))


def test_where_wilcoxon_could_never_reject_mean_ranks_decide():
    scores = RNG.uniform(0.6, 0.8, (9, 1)) + RNG.normal(np.arange(5) * -0.03, 0.003, (9, 5))
    assert fw.rank(scores, "higher").posthoc.name == "wilcoxon"
    small = fw.rank(scores[:8], "higher")
    assert small.tied == fw.rank(scores[:8], "higher", posthoc="nemenyi").tied == ["0", "1", "2"]
    assert small.standings.pair("0", "4").test.p == approx(2 * peer.norm.sf(4 / (30 / 48) ** 0.5))
    assert fw.rank(scores[:5], "higher", control="0").standings.beats("0", "4")
    scores[:3, 4] = 1
    unsteady = fw.rank(scores[:8], "higher")
    spread = np.std([1] * 3 + [5] * 5, ddof=1)
    assert unsteady.charts()[0].critical_difference == approx(2.7278 * spread * (2 / 8) ** 0.5, rel=1e-4)


@pytest.mark.parametrize("posthoc", [None, "sign", "paired_t", "nemenyi", "rank_z"])
def test_shown_intervals_agree_with_the_verdict(posthoc):
    rng = np.random.default_rng(0)
    contradicted = 0
    for rows in range(5, 30):
        result = fw.rank(rng.normal([0, 0.5, 1, 1.5], 1, (rows, 4)), "higher", posthoc=posthoc)
        (pairs,) = (table for table in result.tables() if table.title == "Pairs")
        for a, b, _, shown, *_ in pairs.rows:
            assert (shown.low > 0 or shown.high < 0) == result.standings.differ(a, b)
            raw = result.standings.pair(a, b).test
            contradicted += raw.p < 0.05 and not result.standings.differ(a, b)
    assert contradicted or posthoc == "nemenyi"


def test_no_pair_differs_unless_the_omnibus_test_rejects():
    result = fw.rank([[1.01, 1, 2 * (row % 2)] for row in range(10)], "higher")
    assert result.standings.pair("0", "1").p_adjusted < 0.05 < result.omnibus.p
    assert len(result.tied) == 3 and "omnibus test did not reject" in " ".join(repr(result).split())


def test_the_leader_by_rank_can_lose_its_own_pair():
    rows = [[0.9, 0.899, 0.8995, 0.8994, 0.8993, 0.8992]] * 12 + [[0.5, 0.6, 0.1, 0.2, 0.3, 0.4]] * 28
    result = fw.rank(rows, "higher")
    assert result.best == "0" and result.tied == ["0", "1"] and "is worse than 1" in result.verdict()[-1]
    assert result.recommendation.model == "1" and result.verdict()[0].startswith("Use 1: 0 has the best")


def test_folds_of_one_data_set_get_the_fold_test():
    wanted = fw.stats.fold_test(WIDE.a, WIDE.b, test_share=0.25, folds=5).p
    with_mean = pd.concat(
        [FOLDS.astype({"fold": str}), pd.DataFrame({"run": [0], "fold": "mean", "a": 0, "b": 9, "c": 1})]
    )
    for table in (FOLDS.sample(frac=1, random_state=0), FOLDS.assign(dataset="iris"), with_mean):
        result = fw.rank(table, "higher")
        assert result.standings.pairs[0].test.p == approx(wanted)
        assert result.omnibus is None and result.to_dict()["critical_difference"] is None
    named = WIDE.head(10).assign(dataset=[f"Fold {n}" for n in range(10)])
    assert (
        fw.rank(named, "higher").posthoc.name
        == fw.rank(FOLDS.head(5), "higher", dataset="fold").posthoc.name
        == "fold_t"
    )


@pytest.mark.parametrize("label", ["Fold{fold}.Rep{run}", "r{run}f{fold}", "repeat {run}, split {fold}"])
def test_repeats_in_a_folds_label_are_repeats(label):
    labels = [label.format(**row) for row in FOLDS[["run", "fold"]].to_dict("records")]
    result = fw.rank(FOLDS[MODELS].assign(fold=labels), "higher")
    assert findings(FOLDS[MODELS].assign(fold=labels)) == findings(FOLDS)
    assert "the folds of one data set (4 repeats of 5-fold" in result.verdict()[0]


def test_scikit_learns_results_are_folds_of_one_data_set(tmp_path):
    X, y = make_classification(150, random_state=0)
    cv = RepeatedKFold(n_splits=5, n_repeats=3, random_state=0)
    tree, depths = DecisionTreeClassifier(random_state=0), {"max_depth": [1, 9]}
    repeated = GridSearchCV(tree, depths, cv=cv).fit(X, y)
    a, b = np.transpose([repeated.cv_results_[f"split{n}_test_score"] for n in range(15)])
    wanted = fw.stats.fold_test(a, b, test_share=0.25, folds=5).p
    assert fw.rank(repeated).standings.pairs[0].test.p == approx(wanted)
    with pytest.raises(fw.InputError, match="or several"):
        fw.rank(repeated.cv_results_)

    options = {"scoring": ["accuracy", "f1"], "return_train_score": True}
    search = GridSearchCV(tree, depths, refit=False, **options).fit(X, y)
    frame = pd.DataFrame(search.cv_results_)
    frame.to_csv(tmp_path / "cv.csv")
    runs = {str(p): cross_validate(clone(tree).set_params(**p), X, y, **options) for p in frame.params}
    for results in (search, search.cv_results_, frame, tmp_path / "cv.csv", runs):
        result = fw.rank(results, "higher", value="f1")
        assert [result.standings.value(name) for name in runs] == approx(frame.mean_test_f1.tolist())
        assert "the folds of one data set (5-fold" in result.verdict()[0]
    with pytest.raises(fw.InputError, match="one model's"):
        fw.rank(runs["{'max_depth': 1}"], "higher")


def test_runs_that_share_their_folds_count_once():
    table = pd.concat(
        [FOLDS.head(5).assign(run=run, a=WIDE.a[:5] + RNG.normal(0, 0.001, 5)) for run in range(6)]
    )
    result = fw.rank(table, "higher")
    assert result.standings.pairs[0].test.df == 4 and "share their folds" in repr(result)


def test_random_splits_and_the_other_fold_tests():
    result = fw.rank(WIDE[MODELS].assign(seed=range(20)), "higher", test_share=0.5, posthoc="corrected_t")
    assert result.standings.pairs[0].test.p == approx(fw.stats.corrected_t(WIDE.a, WIDE.b, test_share=0.5).p)
    five_by_two = WIDE[MODELS].head(10).assign(run=np.repeat(range(5), 2), fold=[0, 1] * 5)
    found = fw.rank(five_by_two, "higher", posthoc="5x2cv_t").standings.pairs[0].test
    assert found.p == approx(fw.stats.five_by_two_t(WIDE.a[:10], WIDE.b[:10]).p)
    assert "Practically equivalent" in fw.rank(FOLDS, "higher", rope=0.02).verdict()[-1]


def test_equivalent_models_are_not_too_close_to_call():
    table = {"fold": range(5), "a": [0.9, 0.91, 0.92, 0.9, 0.9], "b": [0.901, 0.909, 0.92, 0.902, 0.899]}
    verdict = " ".join(fw.rank(table, "higher", rope=0.02).verdict())
    assert "Practically equivalent" in verdict and "too close" not in verdict


def test_folds_show_mean_scores_that_stop_at_the_perfect_one():
    result = fw.rank({"fold": range(5), "a": [0.9, 1, 1, 0.85, 1], "b": [0.5, 0.6, 0.55, 0.6, 0.5]}, "higher")
    assert (result.tables()[0].title, result.models["a"]["score"].high) == ("Mean scores", 1)
    assert result.pairs[0].bounds[0] > 0


@given(st.sets(st.sampled_from(list(combinations("abcdefg", 2)))))
def test_groups_are_maximal_and_join_just_the_alike(alike):
    groups = groups_of("abcdefg", lambda a, b: (a, b) in alike)
    assert {pair for group in groups for pair in combinations(group, 2)} == alike
    for group in groups:
        assert not any(set(combinations(sorted([*group, other]), 2)) <= alike for other in "abcdefg")


def test_groups_are_the_usual_bars_and_never_explode():
    assert groups_of("abcde", lambda a, b: ord(b) - ord(a) <= 2) == [list("abc"), list("bcd"), list("cde")]
    assert groups_of("ABC", lambda a, b: a + b == "AC") == [["A", "C"]]
    # These 40 models have 2^20 maximal groups.
    assert len(groups_of(range(40), lambda a, b: a // 2 != b // 2)) < 100


def test_for_papers():
    result = fw.rank(WIDE.rename(columns={"a": "k_NN & 50%"}), "higher", posthoc="nemenyi")
    assert result.to_latex().split(r"\midrule")[1].lstrip().startswith(r"\textbf{k\_NN \& 50\%}")
    assert result.to_frame()["mean rank"].to_list() == sorted(result.mean_ranks.values())
    assert result.charts()[0].critical_difference == result.critical_difference
    assert fw.rank(WIDE, "higher").charts()[0].critical_difference is None
    assert "Nemenyi, P." in result.methods() and "Holm" not in result.methods()
    assert "Critical-difference diagram" in result.to_html()


def test_the_verdict_keeps_its_level_on_a_small_table():
    rates = study.rejection_rates(study.Table(5, 8, steady=8), 150)
    assert rates["rank's verdict"] <= 0.065 < rates["Nemenyi"]
    rates = study.rejection_rates(study.Table(3, 3), 200)
    assert rates["rank's omnibus test"] <= 0.065 < rates["textbook F"]


def test_chances_are_not_called_holm_adjusted():
    table = {"fold": range(5), "a": [0.9, 0.8, 0.9, 0.8, 0.9], "b": [0.5, 0.6, 0.5, 0.5, 0.6], "c": [0.4] * 5}
    verdict = " ".join(fw.rank(table, "higher", rope=0.01).verdict())
    assert "Holm" not in verdict and "allowing for the number of pairs" in verdict


def test_a_pair_without_a_p_value_is_not_called_close():
    verdict = fw.rank({"fold": range(10), "a": [0.9] * 10, "b": [0.8] * 10}, "higher", fold="fold").verdict()
    assert verdict[1].startswith("a cannot be tested against b")
