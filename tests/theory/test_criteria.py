import math
import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import integrate, sparse, special, stats
from sklearn import linear_model as lm
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeRegressor

from foldwise import theory
from foldwise.core.errors import InputError

rng = np.random.default_rng(0)
X = rng.normal(size=(120, 4)) + 1
Y = X @ [1, -0.5, 0, 0] + rng.normal(size=120)


def unpenalised():
    return lm.LogisticRegression(C=np.inf, tol=1e-10, max_iter=5000)


def design_of(formula, frame):
    """R's design for the formulas of the reference values, but with every dummy column kept."""
    left, right = (side.strip() for side in formula.split("~"))
    target, _, positive = left.partition("==")
    terms = [name for name in frame if name != target] if right == "." else right.split(" + ")
    names = [re.sub(r"^\w+\(|(,\d)?\)$", "", term) for term in terms]
    frame, blocks = frame.dropna(subset=[target, *names]), []
    for term, name in zip(terms, names, strict=True):
        if term.startswith("poly"):
            blocks += [(frame[name] - frame[name].mean()) ** power for power in range(1, int(term[-2]) + 1)]
        elif term.startswith("factor") or frame[name].dtype.kind not in "if":
            blocks.append(pd.get_dummies(frame[name]))
        else:
            blocks.append(frame[name])
    y = frame[target].astype(str) == positive.strip("'") if positive else frame[target]
    return np.column_stack(blocks).astype(float), y.to_numpy()


def test_every_model_fitted_in_r_agrees(data, expected):
    checked = 0
    for file, entry in expected["files"].items():
        for key, check in entry["checks"].items():
            kind, _, formula = key.partition(":")
            if kind in ("lm", "glm"):
                features, y = design_of(formula, pd.read_csv(data / file, skipinitialspace=True))
                model = make_pipeline(
                    StandardScaler(), lm.LinearRegression() if kind == "lm" else unpenalised()
                )
                ours, r = theory.criteria(model.fit(features, y), features, y), check["value"]
                assert (ours.rows, ours.parameters) == (r["n"], r["k"]), key
                assert (ours.aic, ours.bic) == pytest.approx((r["aic"], r["bic"]), abs=1e-5), key
                checked += 1
    assert checked >= 14


def test_unpenalised_models_agree_with_statsmodels():
    ours, peer = theory.criteria(lm.LinearRegression().fit(X, Y), X, Y), sm.OLS(Y, sm.add_constant(X)).fit()
    assert ours.aic == pytest.approx(peer.aic + 2)  # statsmodels does not count the variance.
    assert theory.criteria(lm.LinearRegression().fit(X, Y), sparse.csr_array(X), Y).aic == pytest.approx(
        ours.aic
    )
    for cuts in ([0.5], [0, 1]):
        y = np.digitize(Y, cuts)
        ours, peer = (
            theory.criteria(unpenalised().fit(X, y), X, y),
            sm.MNLogit(y, sm.add_constant(X)).fit(disp=0),
        )
        assert (ours.aic, ours.bic) == pytest.approx((peer.aic, peer.bic))


@pytest.mark.parametrize("covariance", ["full", "tied", "diag", "spherical"])
def test_mixtures_agree_with_scikit_learn(covariance):
    model = GaussianMixture(3, covariance_type=covariance, random_state=0).fit(X)
    ours = theory.criteria(model, X)
    assert (ours.aic, ours.bic) == pytest.approx((model.aic(X), model.bic(X)))


@pytest.mark.parametrize("model", [lm.Ridge(40), lm.Lasso(0.2, tol=1e-12), lm.ElasticNet(0.3, tol=1e-12)])
def test_effective_parameters_are_the_fits_sensitivity_to_its_targets(model):
    fitted = model.fit(X, Y).predict(X)
    parameters = theory.criteria(model, X, Y).parameters
    nudges = [model.fit(X, Y + 1e-5 * np.eye(120)[row]).predict(X)[row] - fitted[row] for row in range(120)]
    assert parameters == pytest.approx(sum(nudges) / 1e-5 + 1, abs=1e-3)


@pytest.mark.parametrize("cuts", [[0.5], [0, 1]])
def test_a_logistic_penalty_removes_parameters(cuts):
    y = np.digitize(Y, cuts)
    counts = [
        theory.criteria(lm.LogisticRegression(C=c).fit(X, y), X, y).parameters for c in (1e-8, 0.05, 1e8)
    ]
    assert counts[0] == pytest.approx(len(cuts), abs=1e-3) and counts[2] == pytest.approx(5 * len(cuts))
    assert counts[0] + 1 < counts[1] < counts[2] - 1
    lasso = lm.LogisticRegression(C=0.08, l1_ratio=1, solver="saga", random_state=0).fit(X, y)
    assert theory.criteria(lasso, X, y).parameters == np.count_nonzero(lasso.coef_) + len(cuts)


@pytest.mark.parametrize("penalty", [0, 3])
def test_the_linear_evidence_is_the_integral_over_the_prior(penalty):
    x, y = X[:12, :2] - X[:12, :2].mean(axis=0), Y[:12]
    prior = np.eye(2) / penalty if penalty else 12 * np.linalg.inv(x.T @ x)

    def density(log_variance):  # A wide Gaussian stands for the intercept's flat prior.
        covariance = np.exp(log_variance) * (np.eye(12) + x @ prior @ x.T) + 1e5
        return stats.multivariate_normal.pdf(y, cov=covariance) * math.sqrt(2 * math.pi * 1e5)

    model = (lm.Ridge(penalty) if penalty else lm.LinearRegression()).fit(x, y)
    integral = integrate.quad(density, -4, 5, epsabs=0)[0]
    assert theory.criteria(model, x, y).log_evidence == pytest.approx(math.log(integral), abs=1e-3)


def test_the_logistic_evidence_is_close_to_the_integral():
    x, y, grid = X[:, :1], Y > 0.5, np.linspace(-4, 4, 161)
    margins = (grid[:, None, None] * x[:, 0] + grid[:, None]) * np.where(y, 1, -1)
    logs = special.log_expit(margins).sum(axis=2) + stats.norm.logpdf(grid)[:, None]
    ours = theory.criteria(lm.LogisticRegression(C=1, tol=1e-10).fit(x, y), x, y)
    assert ours.log_evidence == pytest.approx(special.logsumexp(logs) + 2 * math.log(0.05), abs=0.03)


def test_criteria_and_weights_from_numbers():
    assert (theory.aic(-100, 3), theory.aicc(-100, 3, 10)) == (206, 210)
    assert theory.mdl(-100, 4, 1024, model_bits=2) == pytest.approx(100 / math.log(2) + 20 + 2)
    assert "more than 4 rows" in theory.aicc(-100, 3, 4).reason
    assert theory.weights({"a": 1e6, "b": 1e6 + 2 * math.log(3)}) == pytest.approx({"a": 0.75, "b": 0.25})
    assert theory.weights([5, math.nan, 7], "mdl") == pytest.approx([0.8, math.nan, 0.2], nan_ok=True)
    assert "AIC 206.00" in str(theory.Criteria(-100, 3, 10))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: theory.criteria(DecisionTreeRegressor().fit(X, Y), X, Y),
            "DecisionTreeRegressor has no likelihood",
        ),
        (lambda: theory.criteria(LinearSVC().fit(X, Y > 0), X, Y > 0), "LinearSVC has no likelihood"),
        (lambda: theory.criteria(lm.Ridge(), X, Y), "not fitted"),
        (lambda: theory.criteria(lm.Ridge().fit(X, Y), X), "needs the target"),
        (lambda: theory.criteria(lm.LinearRegression().fit(X[:4], Y[:4]), X[:4], Y[:4]), "unbounded"),
        (
            lambda: theory.criteria(lm.LogisticRegression(class_weight="balanced").fit(X, Y > 0), X, Y > 0),
            "weights",
        ),
        (lambda: theory.aic(math.nan, 2), "log-likelihood"),
        (lambda: theory.weights([1, 2], "dic"), "no criterion 'dic'"),
    ],
)
def test_what_has_no_criterion_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
