import numpy as np
import pytest
from lightgbm import LGBMClassifier
from scipy.stats import loguniform
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import ParameterGrid
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import foldwise as fw
from foldwise.learners.learner import simplest_first


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((SVC,), r"not its class: write SVC\(\)"),
        (("svm",), "estimator with fit and get_params"),
        ((SVC(), {"c": [1]}), "Did you mean 'C'"),
        ((SVC(), {"C": 1}), "list of values for 'C'"),
        ((SVC(), {"C": []}), "list of values for 'C'"),
        ((SVC(), {"kernel": "rbf"}), "list of values for 'kernel'"),
        ((SVC(), {"C": loguniform(1, 2)}), "how many trials"),
        ((SVC(), {"C": [1]}, 0), "trials must be"),
    ],
)
def test_bad_learners_are_refused(arguments, message):
    with pytest.raises(fw.InputError, match=message):
        fw.Learner(*arguments)


def test_settings_come_in_scikit_learns_order_and_huge_grids_are_refused():
    grid = [{"gamma": [1, 2], "C": np.array([3, 4])}, {"kernel": ["linear"]}]
    assert fw.Learner(SVC(), grid).settings() == list(ParameterGrid(grid))
    huge = dict.fromkeys(("C", "gamma", "tol"), range(1, 1000))
    with pytest.raises(fw.InputError, match="trials="):
        fw.Learner(SVC(), huge).settings()
    assert len(fw.Learner(SVC(), huge, trials=3).settings()) == 3


def test_random_search_follows_the_seed():
    learner = fw.Learner(SVC(), {"C": loguniform(0.1, 10)}, trials=4)
    assert learner.settings(1) == learner.settings(1) != learner.settings(2)


def test_a_built_copy_is_seeded_and_runs_on_one_core():
    learner = fw.Learner(make_pipeline(PCA(), RandomForestClassifier(n_jobs=-1)))
    a, b = learner.build(name="a"), learner.build(name="b")
    assert a[0].random_state == b[0].random_state is not None
    assert a[1].random_state != b[1].random_state
    assert (a[1].n_jobs, learner.estimator[1].n_jobs, learner.estimator[1].random_state) == (1, -1, None)
    assert fw.Learner(SVC(random_state=7)).build().random_state == 7
    assert fw.Learner(LGBMClassifier()).build().n_jobs == 1
    assert getattr(fw.Learner(LogisticRegression()).build(), "n_jobs", None) is None


def test_a_parameter_is_found_without_its_step():
    learner = fw.Learner(make_pipeline(PCA(), SVC()))
    assert (learner.parameter("C"), learner.parameter("tol")) == ("svc__C", "svc__tol")


@pytest.mark.parametrize(
    ("name", "values", "order"),
    [
        ("m__C", [10, 0.1, 1], [1, 2, 0]),
        ("n_neighbors", [1, 9, 3], [1, 2, 0]),
        ("max_depth", [None, 2, 5], [1, 2, 0]),
        ("kernel", ["linear", "rbf"], [0, 1]),
    ],
)
def test_simplicity_follows_the_parameters_meaning(name, values, order):
    assert simplest_first([{name: value} for value in values]) == order
