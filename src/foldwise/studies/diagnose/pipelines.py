"""What a learner is made of, and what its model is given: this decides which remedies apply."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from foldwise.learners.augmented import continuous_columns
from foldwise.learners.boosters import unfitted
from foldwise.learners.learner import Learner
from foldwise.studies.diagnose.task import DiagnosisTask

# Wrappers that only pass the work on, and the parameter that holds their model.
_PASSING_ON = {
    "TransformedTargetRegressor": "regressor",
    "OneVsOneClassifier": "estimator",
    "OneVsRestClassifier": "estimator",
}


def inner_model(estimator: Any) -> tuple[str, Any]:
    """The model inside pipelines and wrappers, and the prefix of its parameters."""
    if isinstance(estimator, Pipeline):
        name, inner = estimator.steps[-1]
    else:
        name = _PASSING_ON.get(type(estimator).__name__, "")
        inner = getattr(estimator, name, None)
    if inner is None:
        return "", estimator
    prefix, core = inner_model(inner)
    return f"{name}__{prefix}", core


def with_model(estimator: Any, make: Callable[[Any], Any]) -> Learner:
    """The same learner, with its model replaced by `make(model)`."""
    estimator = unfitted(estimator)
    prefix, core = inner_model(estimator)
    return Learner(estimator.set_params(**{prefix[:-2]: make(core)}) if prefix else make(core))


def with_last_steps(estimator: Any, steps: Sequence[tuple[str, Any]], model: Any = None) -> Learner:
    """The same learner, with `steps` put before its last step, which `model` may replace."""
    estimator = unfitted(estimator)
    if not isinstance(estimator, Pipeline):
        estimator = Pipeline([("model", estimator)])
    *early, (name, last) = estimator.steps
    return Learner(estimator.set_params(steps=[*early, *steps, (name, last if model is None else model)]))


@dataclass(frozen=True)
class ModelInput:
    """The table that reaches a pipeline's last step. `continuous` counts its columns that are not indicators."""

    width: int = 0
    dense: bool = False
    sparse: bool = False
    continuous: int = 0
    variance: float = 1.0
    converged: bool = True


def _converged(model: Any) -> bool:
    """A boosted model's `max_iter` is its length, not a limit."""
    model = getattr(model, "regressor_", model)
    limit = getattr(model, "max_iter", None)
    steps = getattr(model, "n_iter_", None)
    if limit is None or steps is None or hasattr(model, "staged_predict"):
        return True
    return not 0 < limit <= np.max(steps)


def _read_input(model: Any, X: Any, _y: Any) -> ModelInput:
    unknown = ModelInput(converged=_converged(model))
    if "precomputed" in (getattr(model, "kernel", None), getattr(model, "metric", None)):
        return unknown  # Its columns are rows, not features.
    if hasattr(type(X), "tocsr"):
        variance = float(X.power(2).mean() - X.mean() ** 2)
        return replace(unknown, width=X.shape[1], sparse=True, variance=variance)
    try:
        matrix = np.asarray(X).astype(np.float64)
    except (TypeError, ValueError):
        return unknown
    if matrix.ndim != 2 or not np.isfinite(matrix).all():
        return replace(unknown, width=math.prod(matrix.shape[1:]))
    continuous = int(continuous_columns(matrix).sum())
    return replace(unknown, width=matrix.shape[1], dense=True, continuous=continuous, variance=matrix.var())


def model_input(task: DiagnosisTask, learner: Learner) -> ModelInput:
    return task.fit_all_rows(learner, [{}], _read_input)[0]
