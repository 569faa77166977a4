"""Other libraries' estimators, used as their users use them, against their own fits."""

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import LGBMClassifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import foldwise as fw

X, CODES = make_classification(
    90, 4, n_informative=3, n_redundant=0, n_classes=3, n_clusters_per_class=1, random_state=0
)
TOWNS = np.array(["Ayr", "Bath", "Cork"])[np.where(np.arange(90) % 4, CODES, 0)]
FRAME = pd.DataFrame({"size": X[:, 0], "town": pd.Categorical(TOWNS)})
FOLDS = KFold(3, shuffle=True, random_state=0)
BOOSTERS = {
    "xgboost": XGBClassifier(n_estimators=3),
    "lightgbm": LGBMClassifier(n_estimators=3, min_child_samples=3),
    "catboost": CatBoostClassifier(iterations=3),
}


def select(X, y, learner, **options):
    return fw.select(X, y, {"it": learner}, **{"splits": FOLDS, "jobs": 1} | options)


def scores(*arguments, **options):
    return select(*arguments, **options).fold_scores()["it"]


@pytest.mark.parametrize("library", BOOSTERS)
@pytest.mark.parametrize(
    "labels", [["a", "b", "c"], [1, 5, 9], ["no", "yes"], [False, True], [-1.0, 1.0]], ids=str
)
def test_a_booster_takes_any_labels_and_categories_and_leaves_no_trace(
    library, labels, tmp_path, monkeypatch, capfd
):
    monkeypatch.chdir(tmp_path)
    codes = CODES % len(labels)
    coded, labelled = (
        select(FRAME, y, BOOSTERS[library], metric="accuracy") for y in (codes, np.array(labels)[codes])
    )
    assert labelled.fold_scores() == coded.fold_scores()
    assert labelled.predict(FRAME).tolist() == [labels[code] for code in coded.predict(FRAME)]
    assert not list(tmp_path.iterdir())
    assert capfd.readouterr().out == ""


def test_xgboost_takes_a_training_set_that_lacks_a_class():
    train, test = np.flatnonzero(CODES[:60] != 1), np.arange(60, 90)
    result = select(
        X,
        CODES,
        make_pipeline(StandardScaler(), BOOSTERS["xgboost"]),
        splits=[(train, test)],
        metric="accuracy",
    )
    assert set(result.predictions["it"].labels) == {0, 2}


def test_codes_never_reinterpret_class_weights():
    with pytest.raises(fw.InputError, match="class_weight"):
        select(X, np.array(["a", "b", "c"])[CODES], LogisticRegression(class_weight={0: 1, 1: 5, 2: 1}))


@pytest.mark.parametrize("prefix", ["", "model__"])
def test_a_catboost_grid_is_catboosts_own_search(prefix):
    own = {"iterations": 4, "random_seed": 1, "verbose": 0, "allow_writing_files": False, "thread_count": 1}
    model = CatBoostRegressor(cat_features=["town"], **own)
    learner = fw.Learner(Pipeline([("model", model)]) if prefix else model, {f"{prefix}depth": [1, 3]})
    search = GridSearchCV(
        CatBoostRegressor(cat_features=("town",), **own), {"depth": [1, 3]}, scoring="r2", cv=KFold(2)
    )
    theirs = cross_val_score(search, FRAME, X[:, 1], scoring="r2", cv=FOLDS)
    assert scores(FRAME, X[:, 1], learner, metric="r2", inner=KFold(2), race=False) == pytest.approx(theirs)
    with pytest.raises(fw.InputError, match="depth"):
        fw.Learner(model, {"deepth": [1]})


def test_seeds_and_threads_go_by_each_librarys_names():
    def built(model, seed=0):
        return {k: v for k, v in fw.Learner(model).build(seed=seed).get_params().items() if v is not None}

    for model in BOOSTERS.values():
        assert built(model)["random_state"] != built(model, seed=1)["random_state"]
    for model, seed, threads in (
        (CatBoostClassifier(random_seed=7, thread_count=8), "random_seed", "thread_count"),
        (LGBMClassifier(seed=7, num_threads=8), "seed", "num_threads"),
        (XGBClassifier(seed=7, nthread=8), "seed", "nthread"),
    ):
        assert (built(model)[seed], built(model)[threads]) == (7, 1)
        assert "random_state" not in built(model)


@pytest.mark.parametrize("kind", [XGBClassifier, LGBMClassifier, CatBoostClassifier])
def test_a_booster_that_stops_early_is_told_to_tune_its_length(kind):
    result = fw.select(X, CODES, {"early": kind(early_stopping_rounds=5), "other": SVC()}, splits=2, jobs=1)
    assert "tune the length instead" in result.to_dict()["failed"]["early"]


def test_a_splitter_inside_an_estimator_gets_the_groups():
    groups, outer = np.arange(90) // 3, GroupKFold(3)
    search = GridSearchCV(DecisionTreeClassifier(random_state=0), {"max_depth": [1, 2, 4]}, cv=GroupKFold(3))
    theirs = cross_val_score(search, X, CODES, groups=groups, cv=outer, params={"groups": groups})
    result = select(
        X, CODES, make_pipeline(StandardScaler(), search), groups=groups, splits=outer, metric="accuracy"
    )
    assert result.fold_scores()["it"] == pytest.approx(theirs)
    assert isinstance(result.model.estimator[-1].cv, GroupKFold)
    assert select(
        X, CODES, CalibratedClassifierCV(SVC(), cv=GroupKFold(2)), groups=groups, splits=outer
    ).model


@pytest.mark.parametrize(
    ("learner", "y"),
    [
        (make_pipeline(TargetEncoder(), Ridge()), X[:, 1]),
        (make_pipeline(TargetEncoder(), LogisticRegression()), CODES),
        (CalibratedClassifierCV(SVC(), cv=KFold(3, shuffle=True)), CODES),
        (
            GridSearchCV(
                Pipeline([("m", SVC())]), {"m": [DecisionTreeClassifier(splitter="random", max_depth=2)]}
            ),
            CODES,
        ),
    ],
)
def test_the_seed_settles_whatever_draws_inside_an_estimator(learner, y):
    metric = "mse" if y.dtype == float else "log_loss"
    if isinstance(learner, GridSearchCV):
        learner.set_params(estimator__m=DecisionTreeClassifier())
    one, same, other = (scores(X.round(), y, learner, metric=metric, seed=seed) for seed in (0, 0, 1))
    assert one == same != other


@pytest.mark.parametrize("classes", [3, 4])
def test_margins_by_pair_of_classes_score_as_margins_by_class(classes):
    X, y = make_classification(120, 6, n_informative=4, n_classes=classes, random_state=0)
    for wrap in (lambda svm: svm, lambda svm: GridSearchCV(make_pipeline(svm), {"svc__C": [1]}, cv=2)):
        by_pair, by_class = (
            select(X, y, wrap(SVC(decision_function_shape=s))).predictions["it"] for s in ("ovo", "ovr")
        )
        np.testing.assert_allclose(by_pair.scores, by_class.scores)


def test_columns_may_be_named_like_the_methods_of_other_tables(tmp_path):
    frame = pd.DataFrame(X, columns=["clone", "tocsr", "nnz", "toarray"])
    learners = {"own": make_pipeline(StandardScaler().set_output(transform="pandas"), SVC()), "tree": "tree"}
    named = fw.select(frame, CODES, learners, splits=3, jobs=1, out=tmp_path)
    plain = fw.select(frame.add_prefix("x"), CODES, learners, splits=3, jobs=1)
    assert named.fold_scores() == plain.fold_scores()
