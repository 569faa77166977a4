"""A table with its target and metrics, for the studies that fit learners without tuning them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from foldwise.core.arrays import Column
from foldwise.core.errors import InputError, quoted
from foldwise.core.inputs import check_aligned, title_of
from foldwise.core.predictions import Predictions
from foldwise.experiment.data import Data
from foldwise.experiment.outputs import ReadPredictions
from foldwise.experiment.scoring import needed_output
from foldwise.learners.catalogue import Problem, learner_of
from foldwise.learners.learner import Learner
from foldwise.metrics import Metric
from foldwise.studies.select.design import own_table
from foldwise.studies.tagging.scoring import is_tagging
from foldwise.studies.target import as_target, metrics_for, metrics_in

_NUMBER = re.compile(r"[-+\d.,e]+")
_FEW_CLASSES, _FEW_ROWS = 20, 5


@dataclass(frozen=True)
class Labelled:
    problem: Problem
    read: ReadPredictions
    metrics: Sequence[Metric]
    notes: list[str]

    @classmethod
    def of(cls, X: Any, y: Column, metric: Any, positive: object, task: str | None) -> "Labelled":
        X, asked = own_table(X), metrics_in(metric)
        check_aligned({"X": X, "the target": y})
        if is_tagging(y, asked):
            raise InputError("This study is for tables. Tagged sentences go to compare and select.")
        target = as_target(y, task, positive, asked, ())
        default = metrics_in("accuracy" if target.classes else "rmse")
        metrics = metrics_for(asked or default, target.classes, target.positive, None)
        read = ReadPredictions(target.classes, target.positive, {"labels", *(each.needs for each in metrics)})
        about_positive = any(each.needs_positive for each in metrics)
        notes = [note for note in target.notes if about_positive or "positive class" not in note]
        return cls(Problem(X, target.y, target.task), read, metrics, notes)

    @classmethod
    def of_classes(cls, X: Any, y: Column, metric: Any, positive: object) -> "Labelled":
        """For the studies that only classify, where nobody has said that the numbers are classes."""
        table = cls.of(X, y, metric, positive, "classification")
        labels, counts = np.unique_counts(table.problem.y)
        numbered = all(_NUMBER.fullmatch(str(label)) for label in labels)
        if numbered and len(labels) > _FEW_CLASSES and np.median(counts) < _FEW_ROWS:
            raise InputError(
                f"This study needs classes, but {title_of(y, 'the target')} looks like a regression target: it has "
                f"{len(labels):,} distinct numbers, most of them in fewer than {_FEW_ROWS} rows."
            )
        return table

    def data(self, y: Any = None) -> Data:
        return Data(self.problem.X, self.problem.y if y is None else y)

    def parts_of(self, spec: Any) -> tuple[list[Any], Any]:
        """The steps that prepare a raw table for a named learner, and the model. A user's estimator stays whole."""
        if isinstance(spec, Learner) and spec.grid:
            raise InputError("This study does not tune. Pass the estimator with the settings that you want.")
        estimator = learner_of(spec, self.problem).estimator
        if not isinstance(spec, str):
            return [], estimator
        self.notes.extend(note for note in self.problem.schema.notes() if note not in self.notes)
        return estimator.steps[:-1], estimator.steps[-1][1]

    def check_outputs(self, name: str, rows: Predictions) -> None:
        for metric in self.metrics:
            if getattr(rows, needed_output(metric, bool(rows.classes))) is None:
                raise InputError(f"{metric.name} needs {metric.needs}, which {quoted(name)} does not give.")


def behind(steps: Sequence[Any], model: Any) -> Learner:
    return Learner(Pipeline([*steps, ("model", model)]))
