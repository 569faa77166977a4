import sys
from types import ModuleType

import numpy as np
import pytest
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import foldwise as fw
from foldwise.experiment import racing
from foldwise.experiment.data import Data
from foldwise.experiment.fingerprint import fingerprint
from foldwise.experiment.loop import cross_fit
from foldwise.experiment.outputs import ReadPredictions
from foldwise.experiment.parcel import is_users

X = np.random.default_rng(0).normal(size=(40, 3))
Y = X @ [1.0, 2.0, 0.0]
FITTED = []


class Counted(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        FITTED.append(len(X))
        return self

    def transform(self, X):
        return X


def test_repeated_rows_training_predictions_and_a_path():
    train, test = np.array([0, 0, 1, 2, 3, 3, 4, 5]), np.arange(6, 40)
    learner = fw.Learner(make_pipeline(StandardScaler(), Ridge()), {"ridge__alpha": [0.1, 10.0]})
    found = cross_fit(learner, Data(X, Y), [(train, test)], ReadPredictions(), of_training=lambda rows: rows)
    for setting, (reading,) in zip(learner.settings(), found, strict=True):
        plain = learner.build(setting).fit(X[train], Y[train])
        np.testing.assert_allclose(reading[0].values, plain.predict(X[test]))
        np.testing.assert_allclose(reading[1].values, plain.predict(X[train]))


def test_a_caller_reads_a_model_that_has_no_target():
    learner = fw.Learner(KMeans(n_init=1), {"n_clusters": [2, 3]})
    found = cross_fit(
        learner, Data(X), [(np.arange(30), np.arange(30, 40))], lambda m, X, y: (m.transform(X).shape, y)
    )
    assert [readings[0] for readings in found] == [((10, 2), None), ((10, 3), None)]


def test_untuned_steps_are_fitted_once_per_fold_for_all_learners():
    FITTED.clear()
    learners = {
        name: fw.Learner(
            make_pipeline(Counted(), Ridge(solver=name)),
            {"ridge__alpha": [1, 2, 3], "ridge__tol": [0.1, 0.01]},
        )
        for name in ("svd", "lsqr")
    }
    fw.select(X, Y, learners, splits=4, inner=3, race=False, jobs=1)
    assert sorted(FITTED) == [20] * 12 + [30] * 4


def test_a_step_that_writes_into_its_input_harms_no_other_fit():
    X_before, spoiler = X.copy(), make_pipeline(Counted(), StandardScaler(copy=False), Ridge(copy_X=False))
    honest = make_pipeline(Counted(), Ridge(100))
    together = fw.select(X, Y, {"spoiler": spoiler, "honest": honest}, splits=3, jobs=1)
    assert (
        together.fold_scores()["honest"]
        == fw.select(X, Y, {"honest": honest}, splits=3).fold_scores()["honest"]
    )
    np.testing.assert_array_equal(X, X_before)


def test_a_failed_fit_names_its_setting():
    with pytest.raises(fw.InputError, match=r"failed with alpha=-1. InvalidParameterError"):
        cross_fit(
            fw.Learner(Ridge(), {"alpha": [1, -1]}),
            Data(X, Y),
            [(np.arange(30), np.arange(30, 40))] * 2,
            ReadPredictions(),
        )


def test_a_class_that_training_lacked_gets_no_probability():
    y = np.array(["a", "c"] * 15 + ["b"] * 10)
    ((reading,),) = cross_fit(
        fw.Learner(LogisticRegression()),
        Data(X, y),
        [(np.arange(30), np.arange(40))],
        ReadPredictions(("a", "b", "c")),
    )
    np.testing.assert_allclose(
        reading.probabilities[:, [0, 2]], LogisticRegression().fit(X[:30], y[:30]).predict_proba(X)
    )
    assert not reading.probabilities[:, 1].any()


def test_racing_drops_the_hopeless_and_keeps_the_open():
    scores = np.array([[0.80, 0.84], [0.60, 0.62], [0.83, 0.80], [0.795, 0.835]])
    assert racing.survivors(scores, 5).tolist() == [True, False, True, False]
    assert racing.survivors(scores, 5, np.array([3, 0, 2, 1])).tolist() == [True, False, True, True]
    assert (racing.winner(scores), racing.winner(scores, np.array([3, 0, 2, 1]))) == (0, 3)
    assert racing.opening_folds([1] * 500, 500) == 200


def defined(source):
    namespace = {"__name__": "script", "BaseEstimator": BaseEstimator}
    exec(source, namespace)
    return namespace["thing"]


@pytest.mark.parametrize(
    "source",
    [
        "thing = lambda x: x + {}",
        "LEVEL = {}\nthing = lambda x: x + LEVEL",
        "LEVEL = dict(a={})\ndef thing(x): x[0] = LEVEL['a']",
        "def helper(): return {}\nthing = lambda: helper()",
        "thing = (lambda level: lambda x: x + level)({})",
        "class Model(BaseEstimator):\n def fit(self, X, y): super().__init__(); return {}\nthing = Model()",
        "depth = {}\nclass Model(BaseEstimator):\n def fit(self): self.depth = depth\nthing = Model()",
        "import numpy\nclass Model(BaseEstimator):\n weights = numpy.ones({})\nthing = Model()",
        "import functools\n@functools.cache\ndef helper(): return {}\nthing = lambda: helper()",
        "import dataclasses\n@dataclasses.dataclass\nclass Options:\n depth: int\nthing = Options({})",
        "import enum\nclass Depth(enum.Enum):\n LOW = {}\nthing = lambda: Depth.LOW.value",
        "import numpy\nthing = numpy.array(['a', {}], dtype=object)",
    ],
)
def test_a_fingerprint_follows_a_users_code(source):
    one, same, other = (fingerprint(defined(source.format(level))) for level in (1, 1, 2))
    assert one == same != other


def test_a_fingerprint_follows_a_module_that_is_imported_while_fitting(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    thing = defined("def thing():\n import late_helpers\n return getattr(late_helpers, 'DE' + 'PTH')")
    prints = []
    for depth in (1, 1, 2):
        (tmp_path / "late_helpers.py").write_text(f"DEPTH = {depth}")
        prints.append(fingerprint(thing))
    assert prints[0] == prints[1] != prints[2]


def test_a_library_is_known_wherever_it_is_installed(tmp_path, monkeypatch):
    before = fingerprint(StandardScaler())
    for name in ("sklearn", StandardScaler.__module__):
        monkeypatch.setattr(sys.modules[name], "__file__", str(tmp_path / "sklearn" / "moved.py"))
    assert fingerprint(StandardScaler()) == before
    for package in ("installed", "mine"):
        module = ModuleType(package)
        module.__file__ = str(tmp_path / package / "__init__.py")
        monkeypatch.setitem(sys.modules, package, module)
    (tmp_path / "installed-1.0.dist-info").mkdir()
    assert (is_users("installed"), is_users("mine")) == (False, True)
