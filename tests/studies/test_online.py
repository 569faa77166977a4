import numpy as np
import polars as pl
import pytest
from scipy.signal import lfilter
from sklearn.base import BaseEstimator
from sklearn.linear_model import SGDRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import foldwise as fw
from benchmarks.recovery import Echo, spells
from foldwise.stats.blocks import dependence_of


class Latest(BaseEstimator):
    """Predicts the last target that it was shown."""

    def partial_fit(self, X, y):
        self.last_ = y[-1]
        return self

    fit = partial_fit

    def predict(self, X):
        return np.full(len(X), self.last_)


def test_each_row_is_tested_before_it_is_learnt():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 2)), rng.normal(size=60)
    model, errors = SGDRegressor(shuffle=False).partial_fit(X[:10], y[:10]), []
    for row in range(10, 60):
        errors.append(abs(model.predict(X[[row]])[0] - y[row]))
        model.partial_fit(X[[row]], y[[row]])
    result = fw.online(X, y, {"a": SGDRegressor(shuffle=False)}, metric="mae", refits=0)
    assert result.standings.value("a") == pytest.approx(np.mean(errors))


def test_rows_of_one_moment_never_teach_each_other():
    time = np.random.default_rng(0).permutation(np.arange(210) // 7)
    result = fw.online(np.zeros((210, 1)), time * 1.5, Latest(), time=time, metric="mae", refits=2, jobs=1)
    assert result.fields["warm_up"] == 21 and result.standings.value("Latest") == pytest.approx(1.5)
    # Refitted twice, it lags by 1 to 14 moments and then by 1 to 13.
    assert result.standings.value("Latest (batch)") == pytest.approx(1.5 * (105 + 91) / 27)


def test_a_pipeline_is_prepared_on_the_warm_up_alone():
    X = np.random.default_rng(0).normal(size=(100, 1)) + np.arange(100)[:, None] / 50
    model, options = SGDRegressor(shuffle=False), {"refits": 0, "warm_up": 20}
    piped = fw.online(X, X[:, 0], {"a": make_pipeline(StandardScaler(), model)}, **options)
    scaled = fw.online(StandardScaler().fit(X[:20]).transform(X), X[:, 0], {"a": model}, **options)
    assert piped.standings.value("a") == pytest.approx(scaled.standings.value("a"))


@pytest.mark.filterwarnings("error")
def test_a_class_that_comes_late_does_not_break_naive_bayes():
    y = np.arange(100) % 2
    y[30] = 2
    X = 9 * y[:, None] + np.random.default_rng(0).normal(size=(100, 2))
    assert fw.online(X, y, "gaussian_nb", refits=0).standings.value("gaussian_nb") == pytest.approx(89 / 90)


def test_a_feature_that_drifts_does_not_make_sgd_diverge():
    X = np.c_[np.random.default_rng(0).normal(size=(300, 3)), np.arange(300) * 0.37]
    y = X[:, 0] + np.arange(300) / 100
    assert fw.online(X, y, refits=0).standings.value("sgd") < y.std()


def test_blocks_follow_the_dependence():
    noise = np.random.default_rng(0).normal(size=(21, 20_000))
    assert dependence_of(noise[0])[0] < 0.25 and dependence_of(np.zeros(100)) == (0, 1)
    # For an AR(1) series, Σ|k|γ(k) / Σγ(k) is 2ρ / (1 − ρ²).
    found = np.median(list(map(dependence_of, lfilter([1], [1, -0.98], noise))), axis=0)
    assert found == pytest.approx([1.96 / (1 - 0.98**2), 1.98 / 0.02], rel=0.2)


def test_blocks_cover_where_single_rows_do_not():
    def covers(seed, block):
        rng = np.random.default_rng(seed)
        y = rng.integers(2, size=3_000)
        X = (y ^ spells(rng, len(y), 50))[:, None]
        result = fw.online(X, y, Echo(), chunk=3_000, refits=0, resamples=200, block=block)
        found = result.standings.models["Echo"]["accuracy"]
        return found.low <= 0.8 <= found.high

    assert (
        sum(covers(seed, None) for seed in range(60)) >= 53
        and sum(covers(seed, 1) for seed in range(60)) < 42
    )


def test_online_learning_follows_a_drift_that_batch_training_misses(cli, tmp_path):
    x = np.random.default_rng(0).normal(size=1_200)
    label = np.where((x > 0) ^ (np.arange(1_200) // 300 % 2 == 1), "up", "down")
    pl.DataFrame({"x": x, "label": label}).write_csv(tmp_path / "a.csv")
    options = [
        "--target",
        "label",
        "--learners",
        "sgd",
        "--chunk",
        5,
        "--json",
        "--report",
        tmp_path / "a.html",
    ]
    result = cli("online", tmp_path / "a.csv", *options).json()
    assert result["tied"] == ["sgd"] and result["pairs"][0]["method"] == "cluster_robust_t"


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (np.arange(100) % 2, {"learners": "tree"}, "no partial_fit"),
        (np.arange(100) // 50, {}, "sorted by the target"),
        (np.arange(100) % 2, {"time": np.arange(100) // 95}, "20 rows after the warm-up"),
        (np.arange(100) % 2, {"warm_up": 500}, "20 rows after the warm-up"),
    ],
)
def test_refusals(y, options, message):
    with pytest.raises(fw.InputError, match=message):
        fw.online(np.random.default_rng(0).normal(size=(100, 2)), y, **options)
