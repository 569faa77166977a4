"""A classifier together with the threshold or costs that `select` found for it."""

from copy import copy
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.pipeline import Pipeline

from foldwise.core.arrays import Array, Floats, Label
from foldwise.core.predictions import Predictions
from foldwise.experiment.outputs import ReadPredictions
from foldwise.experiment.scoring import with_decisions
from foldwise.learners.augmented import Wrapper
from foldwise.learners.fitting import fitted
from foldwise.splits.splits import count_rows


class CostSensitive(ClassifierMixin, Wrapper):
    """Predicts `classes[positive]` from `threshold` up; without one, the class of least expected cost."""

    def __init__(
        self,
        estimator: Any,
        classes: tuple[Label, ...],
        positive: int | None,
        threshold: float | None,
        costs: Floats | None,
    ) -> None:
        self.estimator = estimator
        self.classes = classes
        self.positive = positive
        self.threshold = threshold
        self.costs = costs

    def fit(self, X: Any, y: Any, **options: Any) -> Self:
        self.estimator_ = fitted(self.estimator, X, y, **options)
        return self

    def predict(self, X: Any) -> Array:
        return np.array(self.classes)[self.predictions(self.estimator_, X).output("labels")]

    def predictions(self, model: Any, X: Any) -> Predictions:
        """All that a fitted model says of new rows, with this rule's labels."""
        rows = len(next(iter(X.values()))) if isinstance(X, dict) else count_rows(X)
        blank = Predictions(np.zeros(rows, np.int32), self.classes, self.positive)
        found = ReadPredictions(self.classes, self.positive).outputs(model, X, blank)
        return with_decisions(found, self.threshold, self.costs)

    def applied(self) -> Any:
        """The estimator, which is already fitted, under this rule. A pipeline stays a pipeline."""
        rule = copy(self)
        is_pipeline = type(self.estimator) is Pipeline
        rule.estimator = rule.estimator_ = self.estimator[-1] if is_pipeline else self.estimator
        if not is_pipeline:
            return rule
        *early, (name, _) = self.estimator.steps
        return copy(self.estimator).set_params(steps=[*early, (name, rule)])
