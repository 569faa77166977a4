"""The same predictions give the same values, intervals, baselines and verdict through every verb that takes them."""

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import make_blobs, make_classification, make_regression
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_predict, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import foldwise as fw

NOISY = make_regression(60, 3, noise=80, random_state=0)
CLASSES = make_classification(120, 5, n_informative=3, flip_y=0.1, random_state=0)
RARE = make_classification(90, 5, weights=[0.92], flip_y=0, random_state=1)
APART = make_blobs(150, centers=[[0, 0], [20, 20]], random_state=0)
REGRESSORS = {"a": Ridge(), "b": KNeighborsRegressor(3)}
CLASSIFIERS = {"a": GaussianNB(), "b": KNeighborsClassifier(3)}

# Data, learners, metric, folds, and the rows in a group.
CASES = {
    "r2": (NOISY, REGRESSORS, "r2", 10, 1),
    "r2 on folds of three rows": (NOISY, REGRESSORS, "r2", 20, 1),
    "rmse, leaving one out": (NOISY, REGRESSORS, "rmse", 60, 1),
    "mae in groups": (NOISY, REGRESSORS, "mae", 5, 3),
    "accuracy": (CLASSES, CLASSIFIERS, "accuracy", 5, 1),
    "f1 in groups": (CLASSES, CLASSIFIERS, "f1", 4, 5),
    "log loss": (CLASSES, CLASSIFIERS, "log_loss", 5, 1),
    "auc": (CLASSES, CLASSIFIERS, "roc_auc", 5, 1),
    "auc with folds that lack a class": (RARE, CLASSIFIERS, "roc_auc", 15, 1),
    "equal fold scores": (CLASSES, {"a": GaussianNB(), "b": GaussianNB()}, "accuracy", 5, 1),
    "accuracy 1 on every fold": (APART, CLASSIFIERS, "accuracy", 5, 1),
    "auc 1 on every fold": (APART, CLASSIFIERS, "roc_auc", 5, 1),
}


class Routes:
    def __init__(self, case):
        (self.X, self.y), self.learners, self.metric, folds, group_size = CASES[case]
        units = np.arange(len(self.y)) // group_size
        self.groups = units if group_size > 1 else None
        self.fold = np.empty(len(self.y), int)
        for number, (_, test) in enumerate(
            KFold(folds, shuffle=True, random_state=0).split(np.unique(units))
        ):
            self.fold[np.isin(units, test)] = number
        self.splits = [(np.flatnonzero(self.fold != k), np.flatnonzero(self.fold == k)) for k in range(folds)]
        self.options = {"metric": self.metric, "splits": self.splits, "groups": self.groups, "jobs": 1}
        self.selection = fw.select(self.X, self.y, self.learners, **self.options)

    def comparison(self):
        lines = self.selection.out_of_fold().sort("row")
        column = "prediction" if fw.metrics.find_metric(self.metric).needs in ("labels", "values") else "p_1"
        models = {name: lines.filter(model=name)[column] for name in self.learners}
        return fw.compare(self.y, models, metric=self.metric, folds=self.fold, groups=self.groups)


def figures(estimate):
    return pytest.approx([estimate.value, estimate.low, estimate.high], rel=1e-9, abs=1e-12)


def flat(data):
    if isinstance(data, dict | list):
        return [leaf for item in (data.values() if isinstance(data, dict) else data) for leaf in flat(item)]
    return [data]


@pytest.fixture(scope="module", params=CASES)
def routes(request):
    return Routes(request.param)


def test_compare_agrees_with_select(routes):
    selection, comparison = routes.selection.to_dict(), routes.comparison().to_dict()
    for key in ("models", "baselines", "pairs", "best", "tied", "recommendation", "expected"):
        wanted = [pytest.approx(v, abs=1e-9) if isinstance(v, float) else v for v in flat(selection[key])]
        assert flat(comparison[key]) == wanted, key
    assert list(comparison["baselines"]) == list(selection["baselines"])
    # Only select sees the features, so only it can warn of a leak.
    cautions = len(routes.selection.run.cautions)
    assert routes.comparison().verdict() == routes.selection.verdict()[cautions:]


def test_a_stored_run_agrees_with_select(routes, tmp_path):
    fw.select(routes.X, routes.y, routes.learners, out=tmp_path / "run", **routes.options)
    assert fw.load(tmp_path / "run").to_dict() == routes.selection.to_dict()


def test_diagnose_and_its_curves_agree_with_select(routes):
    arguments = routes.X, routes.y, routes.learners["b"]
    wanted = routes.selection.models["b"][routes.metric]
    assert wanted.low < wanted.high
    diagnosis = fw.diagnose(*arguments, remedies=[], rounds=2, **routes.options)
    curve = fw.complexity_curve(*arguments, *_own_value(routes.learners["b"]), **routes.options)
    for found in (diagnosis.validation, diagnosis.learning_curve.validation[-1], curve.validation[0]):
        assert [found.value, found.low, found.high] == figures(wanted)
    trivial = [row[routes.metric].value for row in routes.selection.standings.baselines.values()]
    best = max if routes.selection.standings.better == "higher" else min
    assert diagnosis.trivial.value == pytest.approx(best(trivial))


def _own_value(learner):
    name = "n_neighbors" if hasattr(learner, "n_neighbors") else "var_smoothing"
    return name, [getattr(learner, name)]


def test_rank_agrees_with_select_on_a_table_of_fold_scores():
    X, y = NOISY
    selection = fw.select(X, y, REGRESSORS, metric="mae", splits="3x5", test="fold_t", jobs=1)
    table = pl.DataFrame({"run": np.arange(15) // 5, "fold": np.arange(15) % 5, **selection.fold_scores()})
    ranking = fw.rank(table, "lower")
    ours, theirs = ranking.standings.pairs[0].test, selection.pairs[0].test
    assert [ours.effect, ours.low, ours.high] == figures(theirs.as_estimate())
    assert (ours.p, ranking.tied) == (pytest.approx(theirs.p), selection.tied)


def test_the_trivial_rule_is_scored_as_the_learners_are():
    routes = Routes("r2")
    X, y = NOISY
    by_fold = [1 - ((y[test] - y.mean()) ** 2).mean() / y[test].var() for _, test in routes.splits]
    result = routes.selection.to_dict()
    assert result["baselines"]["always the mean"]["r2"]["value"] == pytest.approx(np.mean(by_fold))
    assert result["models"]["a"]["r2"]["value"] == pytest.approx(
        cross_val_score(Ridge(), X, y, cv=routes.splits).mean()
    )
    assert "No model beats" not in result["verdict"]


def test_folds_too_small_to_score_are_pooled():
    routes = Routes("r2 on folds of three rows")
    X, y = NOISY
    pooled = 1 - ((y - cross_val_predict(Ridge(), X, y, cv=routes.splits)) ** 2).mean() / y.var()
    assert routes.selection.models["a"]["r2"].value == pytest.approx(pooled)


def test_equal_fold_scores_leave_room_for_a_difference():
    test = Routes("equal fold scores").selection.pairs[0].test
    assert test.low < test.effect == 0 < test.high


def test_one_split_is_a_comparison_of_fixed_models():
    X, y = CLASSES
    selection = fw.select(X, y, CLASSIFIERS, metric="accuracy", splits="holdout:0.4", jobs=1)
    lines = selection.out_of_fold()
    models = {name: lines.filter(model=name)["prediction"] for name in CLASSIFIERS}
    comparison = fw.compare(lines.filter(model="a")["truth"], models, metric="accuracy").to_dict()
    for key in ("models", "baselines", "pairs", "tied"):
        assert selection.to_dict()[key] == comparison[key]
