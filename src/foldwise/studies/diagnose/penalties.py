"""L1 and L2 paths of a linear model: scores, coefficients and sparsity against the penalty."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from foldwise.core.arrays import Floats
from foldwise.core.errors import InputError, counted, listed
from foldwise.core.inputs import as_numbers
from foldwise.experiment.data import take
from foldwise.learners.learner import Learner
from foldwise.report.views import LineChart, Series, TableView
from foldwise.studies.diagnose.complexity import ValidationCurve
from foldwise.studies.diagnose.pipelines import ModelInput, inner_model, with_last_steps
from foldwise.studies.diagnose.task import DiagnosisTask
from foldwise.studies.findings import Findings

_NAMED_LINES, _GREY_LINES, _LISTED = 8, 40, 200


def _l1_logistic(classes: int) -> Any:
    model = LogisticRegression(l1_ratio=1, max_iter=300)
    if model.solver == "auto":  # From scikit-learn 1.10, which picks coordinate descent.
        return model
    if classes > 2:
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
        model = (
            LogisticRegression(max_iter=500) if penalty == "l2" else _l1_logistic(len(task.labels.classes))
        )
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
    steps, rows = Pipeline(learner.build(seed=task.seed).steps[:-1]), np.arange(task.rows)
    try:
        return list(map(str, steps.fit(take(task.data.X, rows), task.data.y.copy()).get_feature_names_out()))
    except (AttributeError, ValueError):  # A step that does not name its output.
        return [f"x{place}" for place in range(width)]


def penalty_part(
    task: DiagnosisTask, base: Learner, penalty: str, inputs: ModelInput, values: Sequence[float] | None
) -> Findings:
    learner, parameter, usual = penalised(task, base.estimator, penalty, inputs, 16)
    strengths = usual if values is None else as_numbers(values, "the values").tolist()
    if min(strengths) <= 0:
        raise InputError(f"The values of a penalty path must be above 0; got {min(strengths):g}.")
    curve = ValidationCurve.of(task, learner, parameter, strengths)
    path = np.array(task.fit_all_rows(learner, curve.settings, _read_coefficients))
    features = _feature_names(task, learner, path.shape[2])
    used, best = path.any(axis=1).sum(axis=1), curve.best
    classes = task.labels.classes if task.labels and path.shape[1] > 1 else [None]
    names = [name if label is None else f"{name} → {label}" for label in classes for name in features]
    # With two classes, coefficients point towards the positive one.
    lines = (
        path.reshape(len(path), -1).T * (-1 if path.shape[1] == 1 and task.target.positive == 0 else 1) + 0.0
    )
    order = np.lexsort((-np.abs(lines).max(axis=1), -np.abs(lines[:, best]))).tolist()
    series = [Series(names[at], curve.x, lines[at]) for at in order[:_NAMED_LINES]]
    series += [Series("", curve.x, lines[at], reference=True) for at in order[_NAMED_LINES:_GREY_LINES]]
    title, stronger = f"{penalty.upper()} path", "smaller C" if parameter.endswith("C") else "larger alpha"
    caption = f"Fitted to all rows, per standard deviation of a feature. A {stronger} is a stronger penalty."
    sparsity = [Series("features in use", curve.x, used, style="line+points")]
    charts: list[LineChart] = [
        curve.chart("coefficients", f"{title}: coefficients", series, "coefficient", caption),
        curve.score_chart("scores", f"{title}: scores", {"best": best}),
        curve.chart(
            "sparsity", f"{title}: sparsity", sparsity, "features in use", "Only L1 makes exact zeros."
        ),
    ]
    largest = [at for at in order if lines[at, best]]
    kept = f"There, {used[best]:,} of {counted(len(features), 'feature')} are in use"
    leaders = f"; the largest coefficients belong to {listed([names[at] for at in largest[:3]])}" * bool(
        largest
    )
    cells = [[names[at], lines[at, best]] for at in largest[:_LISTED]]
    tables = [
        curve.table(title, features=used.tolist()),
        TableView("Coefficients at the best value", ["feature", "coefficient"], cells, brief=False),
    ]
    fields = {
        "penalty": penalty,
        "coefficients": dict(zip(names, lines, strict=True)),
        "nonzero": used.tolist(),
    }
    return task.findings(
        title, [curve.sentences()[0], f"{kept}{leaders}."], tables, charts, **curve.fields(), **fields
    )
