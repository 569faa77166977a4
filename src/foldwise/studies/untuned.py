"""Learners taken apart, for the studies that put a step of their own before the model and tune nothing."""

from collections.abc import Sequence
from typing import Any

from sklearn.pipeline import Pipeline

from foldwise.core.errors import InputError
from foldwise.learners.learner import Learner
from foldwise.studies.task import Task

USUAL_METRICS = {"classification": "accuracy", "regression": "rmse"}


def steps_and_model(task: Task, spec: Any) -> tuple[list[Any], Any]:
    """The steps that prepare a raw table for a named learner, and the model. A user's estimator stays whole."""
    if isinstance(spec, Learner) and spec.grid:
        raise InputError("This study does not tune. Pass the estimator with the settings that you want.")
    estimator = task.learner(spec).estimator
    return (estimator.steps[:-1], estimator.steps[-1][1]) if isinstance(spec, str) else ([], estimator)


def pipeline_learner(steps: Sequence[Any], model: Any) -> Learner:
    return Learner(Pipeline([*steps, ("model", model)]))
