import json

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, Ridge, SGDRegressor
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.tree import DecisionTreeRegressor

import foldwise as fw
from benchmarks import diagnosis as simulation
from foldwise.learners.descent import DescentRegressor
from foldwise.learners.epochs import EpochByEpoch

X, Y = simulation.linear(np.random.default_rng(0), 150)
FOLDS = model_selection.KFold(3)


def values(estimates):
    return [estimate.value for estimate in estimates]


def shows(result):
    """Every way of displaying the result works."""
    json.dumps(result.to_dict(), allow_nan=False)
    return bool(
        repr(result) and len(result.to_frame()) and all(result.plot(c.name).axes for c in result.charts())
    )


@pytest.mark.parametrize("name", ["least squares", "nearest neighbours"])
def test_bias_variance_and_noise_match_their_closed_forms(name):
    found, exact = simulation.closed_form(name, 150)
    for part, value in exact.items():
        estimate = found.intervals[part]
        assert abs(estimate.value - value) < 0.75 * (estimate.high - estimate.low) < 0.6 * value
    assert found.bias + found.variance + found.noise == pytest.approx(found.loss, rel=1e-12)


def test_the_bootstrap_finds_the_variance_of_least_squares():
    features, y = simulation.linear(np.random.default_rng(1), 1000)
    truth = features @ [1.5, -1, 0.5, 0.25, 0]
    found = fw.bias_variance(features, y, LinearRegression(), rounds=200, truth=truth)
    assert found.variance == pytest.approx(6 / 1000, rel=0.2) and found.noise == pytest.approx(1, rel=0.1)
    repeated = truth[:, None] + np.random.default_rng(2).normal(size=(1000, 4))
    assert fw.bias_variance(features, y, Ridge(), measurements=repeated).noise == pytest.approx(1, rel=0.1)
    assert shows(found)


def test_a_held_out_set_is_scored_alike_with_and_without_the_shortcut():
    found = [
        fw.bias_variance(X, Y, m, test=np.arange(150) >= 100, rounds=6)
        for m in (Ridge(), make_pipeline(Ridge()))
    ]
    assert (
        found[0].variance == pytest.approx(found[1].variance)
        and "50 held-out rows" in found[0].facts()["Splits"]
    )


@pytest.mark.parametrize(
    ("model", "parameter", "tried"),
    [
        (KNeighborsRegressor(), "n_neighbors", [1, 4, 20]),
        (make_pipeline(StandardScaler(), Ridge()), "ridge__alpha", [0.1, 10, 1000]),
        (GradientBoostingRegressor(random_state=0), "n_estimators", [2, 5, 12]),
        (DescentRegressor(random_state=0), "epochs", [1, 3, 9]),
        (EpochByEpoch(SGDRegressor(random_state=0)), "epochs", [1, 3, 9]),
        (DecisionTreeRegressor(random_state=0), "max_depth", [1, 3, None]),
    ],
)
def test_a_complexity_curve_equals_plain_refitting(model, parameter, tried):
    curve = fw.complexity_curve(X, Y, model, parameter.split("__")[-1], tried, splits=FOLDS)
    trained, tested = model_selection.validation_curve(
        model, X, Y, param_name=parameter, param_range=tried, cv=FOLDS, scoring="neg_mean_squared_error"
    )
    assert values(curve.training) == pytest.approx(-trained.mean(axis=1))
    assert values(curve.validation) == pytest.approx(-tested.mean(axis=1))
    assert curve.best == tried[tested.mean(axis=1).argmax()]


def test_along_the_curve_variance_is_traded_for_bias():
    curve = fw.complexity_curve(X, Y, KNeighborsRegressor(), decompose=True, rounds=10, splits=3)
    assert curve.parameter == "n_neighbors" and shows(curve)
    assert (np.diff([one.variance for one in curve.bias_variance]) < 0).all()
    assert curve.bias_variance[-1].bias > curve.bias_variance[2].bias


def test_the_band_of_the_training_error_covers_its_expectation():
    covered = []
    for seed in range(30):
        data = simulation.linear(np.random.default_rng(seed), 100)
        (band,) = fw.complexity_curve(*data, Ridge(), "alpha", [1e-9], splits=5).training
        covered.append(band.low < 1 - 6 / 80 < band.high)
    assert sum(covered) >= 26


def test_a_learning_curve_follows_theory_and_forecasts_cautiously():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(400, 40))
    curve = fw.learning_curve(
        features, features[:, 0] + rng.normal(size=400), LinearRegression(), sizes=[120]
    )
    rows = np.array(curve.sizes)
    assert rows.tolist() == [120, 160, 320] and shows(curve)
    assert values(curve.training) == pytest.approx(1 - 41 / rows, rel=0.15)
    assert values(curve.validation) == pytest.approx(1 + 41 / (rows - 42), rel=0.2)
    gain = curve.gain_from_doubling
    assert gain.low <= 41 / (320 - 42) - 41 / (640 - 42) <= gain.high and 0 < gain.value < 0.15


def test_small_training_sets_keep_a_rare_class_or_are_left_out_with_a_note():
    assert len(fw.learning_curve(X, np.arange(150) < 3, LogisticRegression(), splits=3).sizes) == 5
    curve = fw.learning_curve(X, Y, KNeighborsRegressor(20), splits=3)
    assert curve.sizes[0] == 25 and "no point at 12 rows" in curve.notes[0]


def test_the_lasso_path_has_the_lassos_coefficients_under_their_names():
    frame = pd.DataFrame(X, columns=list("abcde"))
    path = fw.regularisation_path(frame, Y, values=[0.01, 0.3, 5], splits=3)
    plain = Lasso(0.3).fit(StandardScaler().fit_transform(X), Y).coef_
    assert [path.coefficients[name][1] for name in "abcde"] == pytest.approx(plain, abs=1e-3)
    assert path.nonzero[1:] == [np.count_nonzero(plain), 0] and shows(path)


@pytest.mark.parametrize("penalty", ["l1", "l2"])
def test_logistic_paths_point_towards_the_positive_class(penalty):
    path = fw.regularisation_path(
        X, np.where(Y > 0, "high", "low"), penalty=penalty, positive="high", splits=3
    )
    assert path.coefficients["x1"][-1] > 0 > path.coefficients["x2"][-1]
    assert (path.nonzero[0], path.nonzero[-1]) == (0 if penalty == "l1" else 5, 5)


def test_the_early_stopping_point_is_the_lowest_validation_error():
    model = GradientBoostingRegressor(n_estimators=40, learning_rate=0.5, max_depth=4)
    curve = fw.epoch_curve(*simulation.sine_wave(np.random.default_rng(0), 150), model)
    assert curve.values == list(range(1, 41)) and curve.stop == np.argmin(values(curve.validation)) + 1 < 15
    assert f"Stop at stage {curve.stop}" in repr(curve) and shows(curve)
    network = fw.epoch_curve(
        X, Y > 0, MLPClassifier((8,), early_stopping=True), epochs=5, metric="log_loss", splits=2
    )
    assert network.stop == 5 and "Train longer" in repr(network)


def test_small_batches_converge_in_fewer_epochs_and_divergence_is_reported():
    features = X + 2 * X[:, :1]
    result = fw.convergence(features, Y, epochs=10)
    assert result.runs["one row"]["training"][2] < result.runs["full batch"]["training"][2] and shows(result)
    mixed = fw.convergence(X, Y, {"calm": {"schedule": "step"}, "wild": {"learning_rate": 1e9}}, epochs=10)
    assert mixed.fastest == "calm" and "diverged" in mixed.failed["wild"]


def test_every_criterion_finds_a_cubic():
    rng = np.random.default_rng(0)
    x = rng.uniform(-2, 2, (200, 1))
    y = x[:, 0] ** 3 - x[:, 0] + rng.normal(0, 0.5, 200)
    model = make_pipeline(PolynomialFeatures(), LinearRegression())
    result = fw.select_by_criteria(x, y, fw.Learner(model, {"polynomialfeatures__degree": [1, 2, 3, 10]}))
    assert set(result.choices.values()) == {"degree=3"} and len(result.choices) == 7 and shows(result)
    assert result.models["degree=2"]["bic"] == pytest.approx(fw.theory.criteria(model.fit(x, y), x, y).bic)
    assert sum(result.weights["aic"].values()) == pytest.approx(1)


def test_mixtures_are_chosen_without_a_target():
    points = X[:, :2] + 6 * (np.arange(150) % 3)[:, None]
    result = fw.select_by_criteria(points, None, {str(k): GaussianMixture(k) for k in (1, 3, 6)}, splits=3)
    assert (result.best, result.choices["cv"]) == ("3", "3") and "log_evidence" not in result.choices


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fw.bias_variance(X, Y, Ridge(), loss="mae"), "'mae' has no bias-variance decomposition"),
        (lambda: fw.bias_variance(X, Y, Ridge(), splits=5), "each row once"),
        (lambda: fw.bias_variance(X, Y, Ridge(), test=[999]), "row positions"),
        (lambda: fw.bias_variance(X, Y, Ridge(), test=[0], groups=np.arange(150) // 3), "group 0 in both"),
        (lambda: fw.complexity_curve(X, Y, Ridge(), "depth", [1]), "no parameter 'depth'"),
        (lambda: fw.complexity_curve(X, Y, Ridge(), "tol"), "list of the values of 'tol'"),
        (lambda: fw.complexity_curve(X, Y, Ridge(), "alpha", [1, -1]), "failed with alpha=-1"),
        (lambda: fw.complexity_curve(X, Y, LinearRegression()), "no known parameter"),
        (lambda: fw.learning_curve(X, Y, Ridge(), sizes=[500]), "up to the 120"),
        (lambda: fw.regularisation_path(X, Y, values=[0]), "above 0"),
        (lambda: fw.epoch_curve(X, Y, "tree"), "has no epochs"),
        (lambda: fw.select_by_criteria(X, Y, ["linear", "tree"]), "DecisionTreeRegressor has no likelihood"),
        (lambda: fw.select_by_criteria(X, Y, Lasso(), by="evidence", splits=2), "no closed form"),
        (lambda: fw.select_by_criteria(X, Y, GaussianMixture()), "takes y=None"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(fw.InputError, match=message):
        call()


def test_threads_do_not_change_the_decomposition():
    data, tree = (
        simulation.linear(np.random.default_rng(0), 1000),
        DecisionTreeRegressor(max_depth=2, max_features=2),
    )
    serial, threaded = (fw.bias_variance(*data, tree, rounds=200, jobs=jobs).to_dict() for jobs in (1, -1))
    assert serial == threaded


def test_a_path_says_when_it_is_not_the_learners_own():
    rows = np.random.default_rng(0).normal(size=(40, 2))
    for learner, replaced in (("tree", True), ("ridge", False)):
        path = fw.regularisation_path(rows, rows[:, 0], learner, values=[0.1, 1], splits=2, jobs=1)
        assert any("only the preprocessing" in note for note in path.remarks()) == replaced


def test_an_unknown_parameter_is_answered_with_the_models_own_first():
    rows = np.random.default_rng(0).normal(size=(40, 2))
    with pytest.raises(fw.InputError, match=r"Choose from ('categorical_features', )?'ccp_alpha'"):
        fw.complexity_curve(rows, rows[:, 0], "tree", "nope", [1, 2])


def test_one_split_does_not_rule_out_a_gain_from_more_rows():
    rows = np.arange(40.0)[:, None]
    curve = fw.learning_curve(rows, np.arange(40) >= 20, "tree", splits=[(np.r_[0:15, 25:40], np.r_[15, 24])])
    assert "too noisy" in curve.verdict()[0]


def test_the_variance_of_a_diagnosis_names_its_own_samples():
    features = np.random.default_rng(0).normal(size=(60, 2))
    found = fw.diagnose(features, features[:, 0] > 0, "naive_bayes", rounds=5, splits="kfold:3", jobs=1)
    assert "5 bootstrap samples" in found.bias_variance.summary()
