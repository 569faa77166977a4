"""`select` against scikit-learn, and against what its protocol promises."""

import json
import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import make_classification, make_regression
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import max_error, roc_auc_score
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    LeaveOneOut,
    StratifiedKFold,
    TimeSeriesSplit,
    cross_val_predict,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import foldwise as fw
from benchmarks import selection_bias
from foldwise.stats.folds import fold_test

X, Y = make_classification(150, 6, flip_y=0.2, random_state=0)
OUTER, INNER = StratifiedKFold(4, shuffle=True, random_state=0), KFold(3)
TWO = {"logistic": LogisticRegression(), "bayes": GaussianNB()}
SEEN = []


def select(*arguments, **options):
    return fw.select(*arguments, **{"jobs": 1} | options)


class Spy(ClassifierMixin, BaseEstimator):
    """Records the first column of the rows that it is fitted on and asked about."""

    def __init__(self, setting=0, breaks_without=None):
        self.setting, self.breaks_without = setting, breaks_without

    def fit(self, X, y):
        if self.breaks_without is not None and self.breaks_without not in X[:, 0]:
            raise RuntimeError("out of luck")
        self.classes_, self.rows_ = np.unique(y), X[:, 0]
        return self

    def predict(self, X):
        SEEN.append((self.rows_, X[:, 0]))
        return X[:, 1].astype(int)


@pytest.mark.parametrize(
    "container", [np.array, sparse.coo_matrix, pd.DataFrame, pl.DataFrame, np.ndarray.tolist]
)
@pytest.mark.parametrize(("metric", "scoring"), [("roc_auc", "roc_auc"), ("macro_f1", "f1_macro")])
def test_plain_estimators_score_as_in_cross_val_score(container, metric, scoring):
    learners = {"svm": SVC(), "tree": DecisionTreeClassifier(random_state=0), "knn": KNeighborsClassifier()}
    found = select(container(X), Y, learners, metric=metric, splits=OUTER).to_dict()
    for name, estimator in learners.items():
        scores = cross_val_score(estimator, container(X), Y, scoring=scoring, cv=OUTER)
        assert found["fold_scores"][name] == pytest.approx(scores, abs=1e-12)
        assert found["models"][name][metric]["value"] == pytest.approx(scores.mean(), abs=1e-12)


def test_texts_kernels_and_labels_in_parameters_work_as_in_scikit_learn():
    words, y = [f"w{int(row[0] > 0)} v{int(row[2] > 0)}" for row in X], np.array(["no", "yes"])[Y]
    for table, estimator in (
        (words, make_pipeline(CountVectorizer(), LogisticRegression(class_weight={"yes": 2}))),
        (X @ X.T, SVC(kernel="precomputed")),
    ):
        found = select(table, y, {"a": estimator}, metric="accuracy", splits=OUTER).fold_scores()["a"]
        assert found == pytest.approx(cross_val_score(estimator, table, y, cv=OUTER))


@pytest.mark.parametrize(
    "grid",
    [
        {"model": [SVC()], "model__C": [0.1, 1, 10], "reduce__n_components": [1, 4]},
        {"model__n_neighbors": [1, 4, 15, 500], "reduce": ["passthrough", PCA(2)]},
        [{"model": [GaussianNB()]}, {"model": [LogisticRegression()], "model__C": [1e-3, 1e-1, 10]}],
    ],
)
@pytest.mark.parametrize("metric", ["roc_auc", "accuracy"])
@pytest.mark.filterwarnings("ignore")
def test_tuning_without_racing_is_nested_grid_search(grid, metric):
    pipeline = Pipeline([("scale", StandardScaler()), ("reduce", PCA()), ("model", KNeighborsClassifier())])
    before = pickle.dumps((pipeline, grid, OUTER, X))
    result = select(
        X, Y, {"a": fw.Learner(pipeline, grid)}, metric=metric, splits=OUTER, inner=INNER, race=False
    )
    predicted = result.predict(X)
    assert pickle.dumps((pipeline, grid, OUTER, X)) == before
    search = GridSearchCV(pipeline, grid, scoring=metric, cv=INNER)
    assert result.fold_scores()["a"] == pytest.approx(cross_val_score(search, X, Y, scoring=metric, cv=OUTER))
    np.testing.assert_array_equal(predicted, search.fit(X, Y).predict(X))


def test_leave_one_out_is_pooled_and_serves_for_tuning():
    x, y = make_regression(25, 8, noise=60, random_state=0)
    found = select(x, y, [Ridge(), KNeighborsRegressor()], splits=LeaveOneOut())
    errors = cross_val_predict(Ridge(), x, y, cv=LeaveOneOut()) - y
    assert found.standings.value("Ridge") == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert 0 < found.standings.pairs[0].test.p < 1
    grid, scoring = {"alpha": [0.01, 1, 10]}, "neg_mean_squared_error"
    tuned = select(x, y, {"a": fw.Learner(Ridge(), grid)}, metric="mse", splits=KFold(2), inner=LeaveOneOut())
    search = GridSearchCV(Ridge(), grid, scoring=scoring, cv=LeaveOneOut())
    assert tuned.fold_scores()["a"] == pytest.approx(
        -cross_val_score(search, x, y, scoring=scoring, cv=KFold(2))
    )


def test_one_row_folds_have_a_pooled_auc_and_f1():
    x = np.array([0.0, 1, 2, 10, 11, 12])[:, None]
    found = select(
        x, [0, 0, 0, 1, 1, 1], {"nn": KNeighborsClassifier(1)}, metric=["f1", "roc_auc"], splits="loo"
    ).to_dict()
    assert [score["value"] for score in found["models"]["nn"].values()] == [1, 1]
    assert any("pooled" in note for note in found["notes"])


@pytest.mark.parametrize(
    ("options", "apart"),
    [
        ({"groups": np.arange(60) // 3}, lambda train, test: not set(train // 3) & set(test // 3)),
        ({"time": -(np.arange(60) // 2)}, lambda train, test: train.min() // 2 > test.max() // 2),
        ({"splits": TimeSeriesSplit(3)}, lambda train, test: train.max() < test.min()),
        ({"splits": "bootstrap:4"}, lambda train, test: len(test) == 60 or not set(train) & set(test)),
        (
            {"splits": "bootstrap:4", "inner": KFold(3)},
            lambda train, test: len(test) == 60 or not set(train) & set(test),
        ),
        (
            {"splits": "three-way:0.25,0.25"},
            lambda train, test: (len(train), len(test)) in ((30, 15), (45, 15)),
        ),
    ],
)
def test_the_design_governs_inner_and_outer_folds(options, apart):
    SEEN.clear()
    x, y = np.column_stack([np.arange(60), np.arange(60) % 2]), np.arange(60) % 2
    result = select(x, y, {"spy": fw.Learner(Spy(), {"setting": [0, 1]})}, **options)
    assert len(SEEN) >= 3 * len(result.fold_scores()["spy"])
    assert all(apart(train, test) for train, test in SEEN)


def test_a_learner_that_fails_once_cannot_win():
    x = np.column_stack([np.arange(150), Y])
    found = select(x, Y, {"perfect": Spy(breaks_without=5), "dummy": DummyClassifier()}, splits=3).to_dict()
    assert (found["best"], found["tied"], found["failed"]) == (
        "dummy",
        ["dummy"],
        {"perfect": "RuntimeError: out of luck"},
    )
    with pytest.raises(fw.InputError, match=r"Every learner failed. perfect: RuntimeError: out of luck"):
        select(x, Y, {"perfect": Spy(breaks_without=5)}, splits=3)


def test_a_missing_output_fails_the_deciding_measure_and_leaves_others_undefined():
    learners = {"svm": SVC(), "bayes": GaussianNB()}
    assert "no probabilities" in select(X, Y, learners, metric="log_loss", splits=3).failed["svm"]
    for splits in (3, "holdout"):
        found = select(X, Y, learners, metric=["accuracy", "log_loss"], splits=splits).to_dict()
        assert found["models"]["svm"]["log_loss"]["value"] is None
        assert (
            found["models"]["bayes"]["log_loss"]["high"] > found["models"]["bayes"]["log_loss"]["value"] > 0
        )


def test_an_undefined_learner_does_not_change_the_others():
    never = DummyClassifier(strategy="constant", constant=0)
    found = select(X, Y, {"never": never, **TWO}, metric="precision", splits=OUTER).to_dict()
    assert found["models"]["never"]["precision"]["value"] is None
    assert found["fold_scores"]["bayes"] == pytest.approx(
        cross_val_score(GaussianNB(), X, Y, scoring="precision", cv=OUTER)
    )


def test_racing_fits_less_and_the_one_standard_error_rule_picks_simpler():
    x, y = make_classification(600, 6, flip_y=0.2, random_state=1)
    learner = {"tree": fw.Learner(DecisionTreeClassifier(), {"max_depth": [None, 8, 4, 3, 2, 1]})}
    full, raced, simple = (
        select(x, y, learner, splits=3, **o) for o in ({"race": False}, {}, {"one_se": True, "race": False})
    )
    assert raced.standings.value("tree") == pytest.approx(full.standings.value("tree"), abs=0.015)
    chosen = [[c["setting"] for c in r.run.outcomes["tree"].choices.values()] for r in (full, simple)]
    assert all(np.greater_equal(chosen[1], chosen[0])) and chosen[0] != chosen[1]
    SEEN.clear()
    select(np.column_stack([y, y]), y, {"spy": fw.Learner(Spy(), {"setting": [0, 1, 2]})}, splits=2, inner=5)
    assert len(SEEN) == 2 * (2 * 3 + 1)


def test_the_one_standard_error_rule_works_on_a_single_validation_set():
    x, y = make_regression(200, 3, noise=20, random_state=0)
    learner = {"ridge": fw.Learner(Ridge(), {"alpha": [0.001, 0.002, 1e5]})}
    result = select(x, y, learner, splits=4, inner="holdout:0.3", one_se=True)
    assert [tried["chosen"] for tried in result.to_dict()["tuning"]["ridge"]["settings"]] == [0, 4, 0]


def test_a_threshold_tuned_to_costs_lowers_them_and_reaches_the_final_model():
    x, y = make_classification(900, 5, flip_y=0.3, random_state=2)
    tuned = select(x, y, TWO, cost="fn=8,fp=1", splits=OUTER)
    plain = select(x, y, TWO, metric=fw.metrics.Costs.of("fn=8,fp=1").metric(), splits=OUTER)
    assert tuned.standings.metric == "cost_error"
    assert tuned.standings.value("logistic") < 0.7 * plain.standings.value("logistic")
    assert tuned.predict(x).mean() > plain.predict(x).mean() + 0.2


def test_costs_between_many_classes_pick_the_least_expected_cost():
    y, costs = Y + (X[:, 0] > 1), np.array([[0, 1, 1], [1, 0, 1], [9, 9, 0]])
    rows = select(X, y, {"bayes": GaussianNB()}, cost=costs, splits=OUTER).out_of_fold().sort("row")
    shares = cross_val_predict(GaussianNB(), X, y, cv=OUTER, method="predict_proba")
    np.testing.assert_array_equal(rows["prediction"], (shares @ costs).argmin(axis=1))


def test_the_fold_t_test_is_the_public_one_on_the_scores():
    found = select(X, Y, TWO, splits="3x5", test="fold_t").to_dict()
    test = fold_test(*found["fold_scores"].values(), test_share=0.25, folds=5, units=150)
    assert (found["pairs"][0]["p"], found["pairs"][0]["low"]) == pytest.approx((test.p, test.low))
    assert json.loads(json.dumps(found, allow_nan=False)) == found


@pytest.mark.parametrize("test", ["corrected_t", "5x2cv_t", "5x2cv_f", "bayesian_t", "conservative_z"])
def test_other_tests_bring_their_own_design(test):
    splits = "halves:5,2" if test == "conservative_z" else None
    learners = {"bayes": GaussianNB(), "dummy": DummyClassifier()}
    (pair,) = select(X, Y, learners, test=test, splits=splits).to_dict()["pairs"]
    assert pair["method"] == test and pair["p"] < 0.01


def test_the_bootstrap_estimates_of_a_learner_that_memorises_noise():
    random = np.random.default_rng(0)
    found = select(
        random.normal(size=(200, 3)),
        np.arange(200) % 2,
        {"nn": KNeighborsClassifier(1)},
        metric="error",
        splits="bootstrap:20",
    )
    estimates = found.to_dict()["bootstrap"]["nn"]
    assert (estimates["apparent"], estimates["no_information"]) == (0, 0.5)
    assert estimates["point632"] == pytest.approx(0.632 * found.standings.value("nn"))
    weight = 0.632 / (1 - 0.368 * estimates["out_of_bag"] / 0.5)
    assert estimates["point632_plus"] == pytest.approx(weight * estimates["out_of_bag"])


def test_a_clear_winner_needs_no_correction_and_a_lucky_one_does():
    clear = select(X, Y, {"bayes": GaussianNB(), "dummy": DummyClassifier()}, splits=3)
    assert clear.corrected.value == clear.standings.value("bayes")
    naive, corrected, truth, _ = np.mean(
        [selection_bias.best_of_equals(seed, 0.0, learners=20, splits=5) for seed in range(12)], axis=0
    )
    assert naive - truth > 0.05 and abs(corrected - truth) < 0.035


def test_labels_that_are_constant_within_groups_fool_only_ungrouped_splits():
    options = {"learners": ["knn"], "splits": 4}
    assert (
        np.mean([selection_bias.random_group_labels(seed, True, **options)["knn"].value for seed in range(6)])
        < 0.6
    )
    assert selection_bias.random_group_labels(0, False, **options)["knn"].value > 0.9


def test_duplicates_and_giveaways_are_named():
    table = pl.DataFrame(X, schema=list("abcdef"))
    assert not select(table, Y, TWO, splits=3).remarks()
    leaky = table.with_columns(paid=pl.Series(np.where(Y, "late", "in time")))
    notes = " ".join(select(pl.concat([leaky, leaky[:9]]), [*Y, *Y[:9]], ["logistic"], splits=3).remarks())
    assert "duplicate rows (row 15" in notes and "'paid' alone predicts" in notes
    twice = np.tile(np.arange(150), 2)
    assert not select(X[twice], Y[twice], TWO, splits=3, groups=twice).remarks()
    assert "'x2' alone" in select(X, np.exp(X[:, 1] / 4), [Ridge()], splits=3).remarks()[0]


@pytest.mark.parametrize(
    ("y", "options", "note"),
    [
        ([1] * 2 + [0] * 28, {}, "pooled for roc_auc"),
        ([0, 1] * 15, {"groups": np.arange(30) // 10}, "only 3 groups"),
        ([0, 1] * 15, {"groups": np.arange(30) // 15}, "too few rows or groups to tune"),
        (["ok"] * 20 + ["bad"] * 10, {}, "positive class is 'bad', the rarer"),
        ([1, 2, 3] * 10, {"learners": ["knn"]}, "taken as classes"),
        ([0, 1, 0, 1], {}, "only 4 rows"),
    ],
)
def test_awkward_data_is_adapted_to_with_a_note(y, options, note):
    result = select(X[: len(y)], y, **{"learners": ["naive_bayes", "knn"], "splits": 5} | options)
    assert not result.failed and note in " ".join(result.remarks())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": [1] * 150}, "nothing to learn"),
        ({"y": [None, *Y[1:]]}, "missing value in row 1"),
        ({"y": Y[1:]}, "lengths differ"),
        ({"y": [f"id{row}" for row in range(150)]}, "do not look like classes"),
        ({"y": X[:, 0], "metric": "accuracy"}, "do not look like classes"),
        ({"X": X[:3], "y": Y[:3]}, "at least 4 rows"),
        ({"X": "rows.csv"}, "Expected an array"),
        ({"metric": ["accuracy", "rmse"]}, "rmse is a metric for regression"),
        ({"y": np.arange(150) % 3, "metric": "f1"}, "f1 is about one class"),
        ({"metric": "cost_error"}, "needs costs"),
        ({"learners": {}}, "no learners"),
        ({"groups": np.arange(150) // 5, "splits": KFold(4)}, "in both training and test"),
        ({"groups": np.arange(150) % 9, "inner": KFold(3), "learners": ["knn"]}, "inner splits do not suit"),
        ({"inner": [([0], [1])]}, "applied to each training set"),
        ({"test": "5x2cv_t", "splits": 3}, "five repeats"),
        ({"test": "conservative_z", "splits": 3}, "its own splits"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_input_is_refused_with_its_cause(options, message):
    with pytest.raises(fw.InputError, match=message):
        select(**{"X": X, "y": Y, "learners": TWO} | options)


def test_a_users_function_is_a_measure_for_regression_too():
    found = select(
        X,
        X[:, 0] + Y,
        {"a": fw.Learner(Ridge(), {"alpha": [1, 100]})},
        metric=max_error,
        splits=KFold(3),
        inner=INNER,
        race=False,
    )
    search = GridSearchCV(Ridge(), {"alpha": [1, 100]}, scoring="neg_max_error", cv=INNER)
    assert found.fold_scores()["a"] == pytest.approx(
        -cross_val_score(search, X, X[:, 0] + Y, scoring="neg_max_error", cv=3)
    )


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_users_estimator_predicts_from_reordered_columns(frame, tmp_path):
    columns = dict(zip("abcdef", X.T, strict=True))
    select(frame(columns), Y, {"bayes": GaussianNB()}, splits=3, out=tmp_path)
    for other in (frame, pl.DataFrame):
        reordered = other({"extra": Y, **dict(reversed(columns.items()))})
        np.testing.assert_array_equal(fw.predict(tmp_path, reordered), GaussianNB().fit(X, Y).predict(X))
    with pytest.raises(fw.InputError, match="needs 'b'"):
        fw.predict(tmp_path, frame({name: column for name, column in columns.items() if name != "b"}))


def test_a_users_function_gets_scores_if_it_names_them():
    assert select(X, Y, TWO, metric=roc_auc_score, splits=3).fold_scores()["bayes"] == pytest.approx(
        select(X, Y, TWO, metric="roc_auc", splits=3).fold_scores()["bayes"]
    )


def test_a_shared_steps_warning_is_noted_for_every_learner():
    step = FunctionTransformer(lambda X: warnings.warn("odd", stacklevel=1) or X)
    notes = select(
        X, Y, {name: make_pipeline(step, model) for name, model in TWO.items()}, splits=3
    ).remarks()
    assert sorted(notes) == [f"{name}, in 3 of 3 splits: UserWarning: odd." for name in sorted(TWO)]


def test_the_charts_and_the_panel():
    result = select(X, Y, ["logistic", "tree"], splits="2x3", inner=2, cost="fn=4")
    charts = {chart.name: chart for chart in result.charts()}
    assert {
        "scores",
        "differences",
        "roc",
        "calibration",
        "confusion",
        "tuning_logistic",
        "tuning_tree",
    } <= charts.keys()
    assert (len(charts["scores"].rows[0].points), charts["confusion"].counts.sum()) == (6, 150)
    assert result.panel().costs["fn"] == 4


@pytest.mark.parametrize("race", [True, False])
@pytest.mark.parametrize("columns", [1, 10])
def test_tuning_for_auc_leaves_usable_labels_and_probabilities(race, columns):
    random = np.random.default_rng(0)
    y = (random.random(2_300) < 0.2).astype(int)
    shift = 3 / np.sqrt(columns)
    rows = random.normal(size=(len(y), columns)) + shift * y[:, None]
    true_share = 1 / (1 + 4 * np.exp(4.5 - shift * rows[300:].sum(axis=1)))
    result = select(rows[:300], y[:300], ["logistic"], splits=3, race=race)
    assert np.abs(result.model.predict_proba(rows[300:])[:, 1] - true_share).mean() < 0.05
    assert np.mean(result.predict(rows[300:]) == y[300:]) > 0.93
    assert result.standings.models["logistic"]["accuracy"].value > 0.91


def test_a_setting_without_an_inner_score_is_null_in_json():
    result = select(X, Y, {"a": fw.Learner(LogisticRegression(), {"C": [-1, 1]})}, splits=3)
    failed, sound = json.loads(json.dumps(result.to_dict(), allow_nan=False))["tuning"]["a"]["settings"]
    assert failed["inner_score"] is None and sound["inner_score"] > 0.5


def test_a_regressor_among_classifiers_fails_wherever_it_is_listed():
    result = select(X, Y, {"ridge": Ridge(), **TWO}, splits=3)
    assert result.run.classes == (0, 1) and "is it a regressor?" in result.failed["ridge"]


def test_the_verdict_says_when_the_leader_may_be_no_better_than_chance():
    noise = np.random.default_rng(0).normal(size=(len(Y), 12))
    learners = {str(column): selection_bias.OneFeature(column) for column in range(12)}
    assert "is shown to beat the trivial rule" in select(noise, Y, learners, splits="3x5").verdict()[-1]
    assert "trivial" not in " ".join(select(X, Y, TWO, splits="3x5").verdict())


def test_a_clear_winner_is_hardly_corrected():
    runs = [selection_bias.best_of_equals(seed, (0.3, 2), learners=2, splits="3x5") for seed in range(5)]
    assert all(0 <= naive - corrected < 0.005 for naive, corrected, *_ in runs)


def test_a_result_can_be_pickled_before_its_winner_is_fitted():
    result = select(X, Y, ["logistic", "boosting"], splits=2, inner=2)
    copy = pickle.loads(pickle.dumps(result))
    assert copy.to_dict() == result.to_dict() and (copy.predict(X) == result.predict(X)).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda X, _: fw.select(X, None, ["linear"]), "needs the target"),
        (lambda X, _: fw.online(X, None), "needs the target"),
        (lambda X, y: fw.diagnose(X, y), "Name a learner"),
        (lambda X, y: fw.select(X, y, splits=[(range(30), range(30, 40))], stratify=True), "leave stratify"),
    ],
)
def test_what_is_missing_or_too_much_is_named(call, message):
    with pytest.raises(fw.InputError, match=message):
        call(np.arange(80.0).reshape(40, 2), np.arange(40) % 2)


def test_a_rival_within_the_rope_is_equivalent():
    X = np.random.default_rng(0).normal(size=(120, 2))
    result = fw.select(
        X, X[:, 0] > 0, ["logistic", "naive_bayes"], splits=5, test="bayesian_t", rope=0.2, jobs=1
    )
    assert "practically equivalent" in str(result) and "too close" not in str(result)


def test_predicting_no_rows_is_refused_by_name():
    features = np.random.default_rng(0).normal(size=(40, 2))
    model = fw.select(features, features[:, 0] > 0, ["logistic"], splits="kfold:2", jobs=1).model
    with pytest.raises(fw.InputError, match="no rows to predict"):
        model.predict(features[:0])
