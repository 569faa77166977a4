"""The catalogue's learners for tables. Each is a pipeline of "encode", "prepare" and "model"."""

import math
from collections.abc import Callable
from typing import Any

from sklearn import ensemble, linear_model, naive_bayes, neighbors, neural_network, svm, tree
from sklearn.compose import TransformedTargetRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from foldwise.core.limits import check_limit
from foldwise.learners.descent import DescentClassifier, DescentRegressor
from foldwise.learners.ensembles import Ensemble, mixture
from foldwise.learners.entry import BLEND_MEMBERS, Entry, Problem
from foldwise.learners.learner import Learner, Setting
from foldwise.learners.preprocessing import Encode, Prepare

Maker = Callable[[Problem], Learner]

# Levels or words that one column may contribute: to a dense matrix, and to a sparse one.
_DENSE_LEVELS = 200
_SPARSE_LEVELS = 1_000_000
_ROWS_OF_A_TREE = 3_000
# The lengths of boosting to try, and the final model's for each, at half the learning rate. Where the longest
# wins there is little noise, and a yet longer one does better.
_FINAL_LENGTHS = {10: 20, 20: 40, 35: 80, 60: 150, 100: 400}
_KERNEL_ROWS = 30_000
_POLYNOMIAL_TERMS = 2_000


def on_table(problem: Problem, model: Any, *, wide: bool = False, bins: int = 0, **grid: Any) -> Learner:
    """A `Learner` that takes a raw table: the catalogue's preprocessing, followed by `model`.

    Args:
        problem: The table, its target and the task, as an `Entry`'s maker receives them.
        model: A scikit-learn-style estimator.
        wide: Whether the model suits sparse input with many columns.
        bins: Cut each numeric column into this many bins; 0 leaves it numeric.
        **grid: The values to try for each of the model's hyperparameters.

    >>> from sklearn.linear_model import Ridge
    >>> from foldwise.learners.catalogue import Problem
    >>> from foldwise.learners.tabular import on_table
    >>> problem = Problem(np.arange(20.0).reshape(10, 2), np.arange(10.0), "regression")
    >>> on_table(problem, Ridge(), alpha=[0.1, 1]).settings()
    [{'model__alpha': 0.1}, {'model__alpha': 1}]
    """
    longest = max(len(feature.levels) + feature.width for feature in problem.schema.features)
    is_sparse = wide and (longest > _DENSE_LEVELS or problem.schema.features[0].kind == "sparse")
    prepare = Prepare(_SPARSE_LEVELS if is_sparse else _DENSE_LEVELS, not is_sparse, bins)
    steps = [("encode", Encode(problem.schema_json)), ("prepare", prepare), ("model", model)]
    return Learner(Pipeline(steps), {f"model__{name}": values for name, values in grid.items()})


def _powers(low: int, high: int, unit: float = 1.0) -> list[float]:
    return [float(f"{unit * 10.0**power:.3g}") for power in range(low, high + 1)]


def _width(problem: Problem) -> int:
    features = problem.schema.features
    return sum(
        min(len(f.levels) + f.width, _DENSE_LEVELS) or (4 if f.kind == "date" else 1) for f in features
    )


def _on_unit_target(problem: Problem, model: Any, **grid: Any) -> Learner:
    """For regressors whose settings assume a target of mean 0 and spread 1."""
    scaled = TransformedTargetRegressor(model, transformer=StandardScaler(), check_inverse=False)
    return on_table(problem, scaled, **{f"regressor__{name}": values for name, values in grid.items()})


def _logistic(problem: Problem, bins: int = 0) -> Learner:
    model = linear_model.LogisticRegression(max_iter=1000)
    # scikit-learn 1.10 replaced C by its inverse, alpha.
    grid: dict[str, Any] = (
        {"alpha": _powers(-2, 3)[::-1]} if hasattr(model, "alpha") else {"C": _powers(-3, 2)}
    )
    return on_table(problem, model, wide=True, bins=bins, **grid)


def _knn(problem: Problem, model: Any) -> Learner:
    most = min(problem.rows // 4, problem.fewest_training_rows or problem.rows)
    counts = [k for k in (1, 3, 5, 9, 15, 25, 41, 65) if k <= max(most, 1)]
    return on_table(problem, model.set_params(n_neighbors=min(5, counts[-1])), wide=True, n_neighbors=counts)


def _gaussian_nb(problem: Problem) -> Learner:
    learner = on_table(problem, naive_bayes.GaussianNB(), var_smoothing=[1e-9, 1e-3, 1e-1])
    # A flag that is never set in one class has no variance there, and would outweigh every other column.
    learner.estimator.set_params(prepare__flags=False)
    return learner


def _categorical_nb(problem: Problem) -> Learner:
    # On one-hot columns, the multinomial model is the categorical one, and it takes words as well.
    bins = min(max(round(problem.rows ** (1 / 3)), 2), 20)
    return on_table(problem, naive_bayes.MultinomialNB(), wide=True, bins=bins, alpha=[0.1, 1.0, 10.0])


def _naive_bayes(problem: Problem) -> Learner:
    numeric = all(feature.kind in ("number", "date") for feature in problem.schema.features)
    return _gaussian_nb(problem) if numeric else _categorical_nb(problem)


def _tree(problem: Problem, model: Any) -> Learner:
    leaf = 1 if problem.rows < 100 else max(problem.rows // 1_000, 5)
    return on_table(problem, model, max_depth=[2, 3, 5, 8, None], min_samples_leaf=[leaf])


def _may_drift(problem: Problem) -> bool:
    """Over time, columns that stood in for the telling one part from it, so a tree should see most columns."""
    return any(feature.kind == "date" for feature in problem.schema.features)


def _forest(problem: Problem, model: Any) -> Learner:
    if _may_drift(problem):
        model.set_params(max_features=0.7)
    # A forest barely depends on its leaf size, so it is not tuned.
    if problem.rows > _ROWS_OF_A_TREE:
        model.set_params(min_samples_leaf=2, max_samples=math.sqrt(_ROWS_OF_A_TREE / problem.rows))
    return Ensemble(
        on_table(problem, model).estimator,
        grid={},
        for_tuning=lambda _: {"model__n_estimators": 12},
        for_scoring=lambda _: {"model__n_estimators": 50},
    )


def _boosting(problem: Problem, model: Any) -> Learner:
    is_small = problem.rows < 5_000
    # Built-in early stopping draws its rows at random, across groups and time, so the length is tuned.
    model.set_params(
        early_stopping=False,
        learning_rate=0.2,
        max_leaf_nodes=10 if is_small else 24,
        min_samples_leaf=min(max(problem.rows // 20, 1), 5),
        l2_regularization=min(problem.rows / 100, 10.0),
        max_features=1.0 if _may_drift(problem) else 0.5,
        # On a small, wide table, most of the time goes to the bins of indicator columns.
        max_bins=63 if is_small and _width(problem) > 40 else 255,
    )
    learner = on_table(problem, model, max_iter=list(_FINAL_LENGTHS))
    # Its own bins would merge the few large values of a column of zeros, and are slow to find with weights.
    learner.estimator.set_params(prepare__bins=model.max_bins, prepare__ordinal=True)
    return Ensemble(learner.estimator, learner.grid, for_final=_in_half_steps)


def _in_half_steps(setting: Setting) -> Setting:
    return {"model__max_iter": _FINAL_LENGTHS[setting["model__max_iter"]], "model__learning_rate": 0.1}


def _blend(problem: Problem) -> Learner:
    """An even mixture of untuned members. `select` tunes and weighs them instead."""
    members = [entry for entry in ENTRIES if entry.name in BLEND_MEMBERS[problem.task]]
    return Learner(mixture({entry.name: entry.makers[problem.task](problem).estimator for entry in members}))


def _kernel_widths(problem: Problem) -> list[float]:
    return _powers(-1, 1, 1 / len(problem.schema.features))


def _kernel_ridge(problem: Problem) -> Learner:
    check_limit(problem.rows, _KERNEL_ROWS, "rows for kernel_ridge", "Its memory grows with their square.")
    return _on_unit_target(
        problem, KernelRidge(kernel="rbf"), alpha=_powers(-3, 1), gamma=_kernel_widths(problem)
    )


def _polynomial(problem: Problem) -> Learner:
    width = _width(problem)
    check_limit(math.comb(width + 2, 2), 10 * _POLYNOMIAL_TERMS, "quadratic terms", "Drop some columns.")
    degrees = [d for d in range(1, 7) if d <= 2 or math.comb(width + d, d) <= _POLYNOMIAL_TERMS]
    pipeline = on_table(problem, linear_model.Ridge(alpha=1e-3)).estimator
    pipeline.steps.insert(-1, ("expand", PolynomialFeatures(include_bias=False)))
    return Learner(pipeline, {"expand__degree": degrees, "model__alpha": [1e-3, 1e-1, 10.0, 1e3]})


def _network(problem: Problem, model: Any, place: Callable[..., Learner]) -> Learner:
    model.set_params(max_iter=300, solver="lbfgs" if problem.rows < 2_000 else "adam")
    return place(problem, model, hidden_layer_sizes=[(16,), (64,)], alpha=[1e-3, 1e-1, 10.0])


def _entry(
    name: str, summary: str, traits: str, classifier: Maker | None = None, regressor: Maker | None = None
) -> Entry:
    makers = {"classification": classifier, "regression": regressor}
    kind = [] if "generative" in traits else ["discriminative"]
    return Entry(
        name, summary, {task: make for task, make in makers.items() if make}, (*kind, *traits.split())
    )


ENTRIES: tuple[Entry, ...] = (
    _entry(
        "perceptron", "Perceptron", "linear parametric online",
        lambda p: on_table(p, linear_model.Perceptron(penalty="l2"), wide=True, alpha=_powers(-6, -2)),
    ),
    _entry("logistic", "Logistic regression", "probabilistic linear parametric", _logistic),
    _entry(
        "maxent", "Maximum entropy: logistic regression on indicator features", "probabilistic linear parametric",
        lambda p: _logistic(p, bins=8),
    ),
    _entry(
        "knn", "k nearest neighbours", "",
        lambda p: _knn(p, neighbors.KNeighborsClassifier()),
        lambda p: _knn(p, neighbors.KNeighborsRegressor()),
    ),
    _entry(
        "naive_bayes", "Naive Bayes: Gaussian if all columns are numbers, else categorical",
        "generative probabilistic parametric online", _naive_bayes,
    ),
    _entry("gaussian_nb", "Gaussian naive Bayes", "generative probabilistic parametric online", _gaussian_nb),
    _entry(
        "categorical_nb", "Naive Bayes on categories, words and binned numbers",
        "generative probabilistic parametric online", _categorical_nb,
    ),
    _entry(
        "tree", "Decision tree", "probabilistic",
        lambda p: _tree(p, tree.DecisionTreeClassifier()),
        lambda p: _tree(p, tree.DecisionTreeRegressor()),
    ),
    _entry(
        "linear_svm", "Linear support vector machine", "linear parametric",
        lambda p: on_table(p, svm.LinearSVC(max_iter=5000), wide=True, C=_powers(-3, 1)),
        lambda p: _on_unit_target(p, svm.LinearSVR(loss="squared_epsilon_insensitive", dual=False), C=_powers(-3, 1)),
    ),
    _entry(
        "svm", "Support vector machine with a Gaussian kernel", "",
        lambda p: on_table(p, svm.SVC(), wide=True, C=_powers(-1, 2), gamma=_kernel_widths(p)),
        lambda p: _on_unit_target(p, svm.SVR(), C=_powers(-1, 2), gamma=_kernel_widths(p)),
    ),
    _entry(
        "adaboost", "AdaBoost", "",
        lambda p: on_table(p, ensemble.AdaBoostClassifier(), n_estimators=[10, 25, 50, 100, 200]),
        lambda p: on_table(p, ensemble.AdaBoostRegressor(), n_estimators=[10, 25, 50, 100]),
    ),
    _entry(
        "bagging", "Bagged decision trees", "probabilistic",
        lambda p: on_table(p, ensemble.BaggingClassifier(n_estimators=50), max_samples=[0.5, 1.0]),
        lambda p: on_table(p, ensemble.BaggingRegressor(n_estimators=50), max_samples=[0.5, 1.0]),
    ),
    _entry(
        "forest", "Random forest", "probabilistic",
        lambda p: _forest(p, ensemble.RandomForestClassifier()),
        lambda p: _forest(p, ensemble.RandomForestRegressor(max_features=0.33)),
    ),
    _entry(
        "boosting", "Gradient-boosted trees on histograms", "probabilistic",
        lambda p: _boosting(p, ensemble.HistGradientBoostingClassifier()),
        lambda p: _boosting(p, ensemble.HistGradientBoostingRegressor()),
    ),
    _entry("blend", "A weighted mean of the linear model, forest and boosting", "probabilistic", _blend, _blend),
    _entry(
        "neural_net", "Neural network with one hidden layer", "probabilistic parametric online",
        lambda p: _network(p, neural_network.MLPClassifier(), on_table),
        lambda p: _network(p, neural_network.MLPRegressor(), _on_unit_target),
    ),
    _entry(
        "sgd", "Linear model by stochastic gradient descent", "probabilistic linear parametric online",
        lambda p: on_table(p, linear_model.SGDClassifier(loss="log_loss"), wide=True, alpha=_powers(-5, -1)),
        lambda p: on_table(p, linear_model.SGDRegressor(), wide=True, alpha=_powers(-5, -1)),
    ),
    _entry(
        "descent", "Linear model by full-batch, mini-batch or one-row gradient descent",
        "probabilistic linear parametric",
        lambda p: on_table(p, DescentClassifier(), wide=True, l2=_powers(-4, 0)),
        lambda p: on_table(p, DescentRegressor(), wide=True, l2=_powers(-4, 0)),
    ),
    _entry(
        "linear", "Least squares", "linear parametric", None,
        lambda p: on_table(p, linear_model.LinearRegression()),
    ),
    _entry("polynomial", "Polynomial regression", "parametric", None, _polynomial),
    _entry(
        "ridge", "Ridge regression", "linear parametric", None,
        lambda p: on_table(p, linear_model.Ridge(), wide=True, alpha=_powers(-3, 4)),
    ),
    _entry(
        "lasso", "Lasso", "linear parametric", None,
        lambda p: on_table(
            p, linear_model.Lasso(0.01 * p.target_scale, max_iter=5000), wide=True,
            alpha=sorted(_powers(-4, 0, p.target_scale) + _powers(-4, -1, 3 * p.target_scale)),
        ),
    ),
    _entry(
        "bayesian_linear", "Bayesian linear regression, its prior set by the evidence",
        "probabilistic linear parametric", None, lambda p: _on_unit_target(p, linear_model.BayesianRidge()),
    ),
    _entry("kernel_ridge", "Kernel ridge regression", "", None, _kernel_ridge),
)  # fmt: skip
