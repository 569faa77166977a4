"""L1 and L2 paths of a linear model: scores, coefficients and sparsity against the penalty."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from foldwise.core.arrays import Column, Floats
from foldwise.core.errors import InputError, check_choice, counted, listed
from foldwise.core.inputs import as_numbers
from foldwise.experiment.data import take
from foldwise.learners.learner import Learner
from foldwise.report.views import LineChart, Series, TableView
from foldwise.studies.diagnose.complexity import ValidationCurve
from foldwise.studies.diagnose.pipelines import ModelInput, inner_model, model_input, with_last_steps
from foldwise.studies.diagnose.task import DiagnoseOptions, DiagnosisTask, diagnosis_task
from foldwise.studies.findings import Findings
from foldwise.studies.roles.training import takes_table

_NAMED_LINES, _GREY_LINES, _LISTED = 8, 40, 200


def _l1_logistic(classes: Sequence[Any]) -> Any:
    model = LogisticRegression(l1_ratio=1, max_iter=300)
    if model.solver == "auto":  # From scikit-learn 1.10, which picks coordinate descent.
        return model
    if len(classes) > 2:
        return model.set_params(solver="saga", tol=1e-3)
    # Far quicker, but it takes two classes only and penalises the intercept unless that is scaled.
    return model.set_params(solver="liblinear", intercept_scaling=10, tol=1e-5)


def penalised(
    task: DiagnosisTask, estimator: Any, penalty: str, inputs: ModelInput, count: int
) -> tuple[Learner, str, list[float]]:
    """The learner's preprocessing before a penalised linear model; its parameter; values, strongest first."""
    if not (inputs.dense or inputs.sparse):
        raise InputError("A penalty path needs a table of numbers without gaps at the learner's last step.")
    rows = float(task.splits.sizes[0].mean())
    # On standardised columns no gradient at zero exceeds the target's spread, so there L1 removes everything.
    name = "alpha"
    if task.labels is None and penalty == "l1":
        model = Lasso(max_iter=2_000)
        ends = np.std(task.data.y) * np.array([1, 1e-3])
    elif task.labels is None:
        model = Ridge()
        ends = rows * np.array([1e2, 1e-4])
    else:
        model = LogisticRegression(max_iter=500) if penalty == "l2" else _l1_logistic(task.target.classes)
        ends = np.array([1e-1, 1e4] if penalty == "l2" else [2, 1e3]) / rows
        if hasattr(model, "C"):
            name = "C"
        else:  # scikit-learn 1.14 keeps only its inverse.
            ends = 1 / ends
    learner = with_last_steps(estimator, [("standardise", StandardScaler(with_mean=inputs.dense))], model)
    values = [float(f"{value:.3g}") for value in np.geomspace(ends[0], ends[1], count)]
    return learner, inner_model(learner.estimator)[0] + name, values


def _read_coefficients(model: Any, _X: Any, _y: Any) -> Floats:
    return np.atleast_2d(model.coef_).copy()


def _feature_names(task: DiagnosisTask, learner: Learner, width: int) -> list[str]:
    steps = Pipeline(learner.build(seed=task.seed).steps[:-1])
    X = take(task.data.X, np.arange(task.rows))
    try:
        return list(map(str, steps.fit(X, task.data.y.copy()).get_feature_names_out()))
    except (AttributeError, ValueError):  # A step that does not name its output.
        return [f"x{place}" for place in range(width)]


def _path_findings(task: DiagnosisTask, learner: Learner, curve: ValidationCurve, penalty: str) -> Findings:
    path = np.array(task.fit_all_rows(learner, curve.settings, _read_coefficients))
    features = _feature_names(task, learner, path.shape[2])
    used = path.any(axis=1).sum(axis=1)
    names, best = features, curve.best
    lines = path.reshape(len(path), -1).T
    if path.shape[1] > 1:
        names = [f"{name} → {label}" for label in task.target.classes for name in features]
    elif task.target.positive == 0:  # With two classes, coefficients point towards the positive one.
        lines = 0.0 - lines
    order = np.lexsort((-np.abs(lines).max(axis=1), -np.abs(lines[:, best]))).tolist()
    x = curve.scores.x
    series = [Series(names[at], x, lines[at]) for at in order[:_NAMED_LINES]]
    series += [Series("", x, lines[at], reference=True) for at in order[_NAMED_LINES:_GREY_LINES]]
    title = f"{penalty.upper()} path"
    scores = curve.chart("scores", f"{title}: scores")

    def chart(name: str, series: list[Series], y_label: str, caption: str) -> LineChart:
        bare = replace(scores, name=name, title=f"{title}: {name}", markers=())
        return replace(bare, series=series, y_label=y_label, caption=caption)

    stronger = "smaller C" if curve.parameter.endswith("C") else "larger alpha"
    caption = f"Fitted to all rows, per standard deviation of a feature. A {stronger} is a stronger penalty."
    in_use = Series("features in use", x, used, style="line+points")
    sparsity = chart("sparsity", [in_use], in_use.label, "Only L1 makes exact zeros.")
    charts = [chart("coefficients", series, "coefficient", caption), scores, sparsity]
    largest = [(names[at], lines[at, best]) for at in order if lines[at, best]][:_LISTED]
    kept = f"There it uses {used[best]:,} of {counted(len(features), 'feature')}"
    if largest:
        kept += f", led by {listed([name for name, _ in largest[:3]])}"
    tables = curve.scores.tables(f"{title}: {task.metric.name}", features=used.tolist())
    tables.append(TableView("Best coefficients", ["feature", "coefficient"], largest, brief=False))
    coefficients = dict(zip(names, lines, strict=True))
    fields = curve.fields() | {"penalty": penalty, "coefficients": coefficients, "nonzero": used.tolist()}
    return task.findings(title, [curve.sentence(), f"{kept}."], tables, charts, **fields)


@takes_table()
def regularisation_path(
    X: Any = None,
    y: Column = None,
    learner: Any = None,
    *,
    penalty: str = "l1",
    values: Sequence[float] | None = None,
    data: Any = None,  # noqa: ARG001
    **options: Unpack[DiagnoseOptions],
) -> Findings:
    """Follow a linear or logistic model's scores, coefficients and sparsity as its penalty changes.

    Args:
        X, y: The features and the target.
        learner: A learner whose preprocessing is used; its model is replaced.
        penalty: "l1" or "l2".
        values: scikit-learn's alpha, or its C for classes; by default 16 values from strong to weak.
        data: A path or a data frame, whose columns the other arguments then name.
        **options: The metric, splits and other options of `diagnose`.

    Returns:
        What `complexity_curve` does, with each feature's `coefficients` and the number that are `nonzero`.

    >>> X = np.random.default_rng(0).normal(size=(100, 3))
    >>> y = 2 * X[:, 0] + np.random.default_rng(1).normal(size=100)
    >>> fw.regularisation_path(X, y, values=[0.001, 0.5, 5], splits=5, jobs=1).nonzero
    [3, 1, 0]
    """
    check_choice("penalty", penalty, ("l1", "l2"))
    task = diagnosis_task(X, y, [] if learner is None else [learner], options, for_classes="log_loss")
    base = task.learner(("logistic" if task.labels else "ridge") if learner is None else learner).estimator
    dummy = DummyClassifier() if task.labels else DummyRegressor()
    inputs = model_input(task, with_last_steps(base, [], dummy))
    if not hasattr(inner_model(base)[1], "fit_intercept"):
        task.notes.append("The path is a linear model's; of the learner, only the preprocessing is used.")
    linear, parameter, usual = penalised(task, base, penalty, inputs, count=16)
    strengths = usual if values is None else as_numbers(values, "the values").tolist()
    if min(strengths) <= 0:
        raise InputError(f"The values of a penalty path must be above 0; got {min(strengths):g}.")
    return _path_findings(task, linear, ValidationCurve.of(task, linear, parameter, strengths), penalty)
