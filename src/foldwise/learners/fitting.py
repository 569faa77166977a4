"""Fits one model, giving it what it needs of the rows: groups for its own splitter, or classes as codes."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, is_classifier
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from foldwise.core.arrays import Array, Codes
from foldwise.core.inputs import library_of
from foldwise.learners.augmented import Wrapper
from foldwise.learners.boosters import ready_booster, unfitted

_IMMUTABLE = frozenset((type(None), bool, int, float, str))


def fresh(estimator: Any) -> Any:
    """A copy to fit. Most estimators hold only numbers and names, which need no deep copy."""
    if not isinstance(estimator, BaseEstimator) or not _IMMUTABLE.issuperset(
        map(type, vars(estimator).values())
    ):
        return deepcopy(estimator)
    twin = object.__new__(type(estimator))
    vars(twin).update(vars(estimator))
    return twin


class WithClassCodes(ClassifierMixin, Wrapper):
    """Takes any labels, for a classifier that takes only the classes 0, 1, 2 and so on, as XGBoost does."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any, **options: Any) -> Self:
        self.labels_, codes = np.unique(y, return_inverse=True)
        self.estimator_ = unfitted(self.estimator)
        self.estimator_.fit(X, codes, **options)
        return self

    @property
    def classes_(self) -> Array:
        return self.labels_

    def predict(self, X: Any) -> Array:
        return self.labels_[np.ravel(self.estimator_.predict(X)).astype(np.intp)]


def _takes_groups(splitter: Any) -> bool:
    if library_of(splitter) in ("sklearn", "foldwise"):
        return "Group" in type(splitter).__name__
    return hasattr(splitter, "get_n_splits")


@contextmanager
def split_by_groups(steps: list[Any], X: Any, y: Any, groups: Codes | None) -> Iterator[None]:
    """While a step is fitted, a `cv` that needs groups is replaced by its splits: few estimators can pass groups on."""
    splitters = [
        (step, step.cv) for step in steps if groups is not None and _takes_groups(getattr(step, "cv", None))
    ]
    for step, splitter in splitters:
        step.cv = list(splitter.split(X, y, groups))
    yield
    for step, splitter in splitters:
        step.cv = splitter


def _may_need_codes(model: Any, y: Any) -> bool:
    classifies = is_classifier(model) if hasattr(model, "__sklearn_tags__") else y.dtype.kind != "f"
    if not classifies:
        return False
    # Weights by class name the user's labels, so codes would give them another meaning.
    if any(name.endswith("class_weight") and isinstance(v, dict) for name, v in model.get_params().items()):
        return False
    labels = np.unique(y).tolist()
    return labels != list(range(len(labels)))


def takes_weights(estimator: Any) -> bool:
    if type(estimator) is Pipeline:
        return takes_weights(estimator.steps[-1][1])
    if isinstance(estimator, TransformedTargetRegressor):
        return bool(has_fit_parameter(estimator.regressor, "sample_weight"))
    return bool(has_fit_parameter(estimator, "sample_weight"))


def fitted(estimator: Any, X: Any, y: Any, groups: Codes | None = None, **options: Any) -> Any:
    """A fitted copy. `options`, such as sample_weight, go to the last step.

    A classifier that fails on the labels gets a second try with their codes.
    """
    model = fresh(estimator)
    if type(model) is Pipeline:
        early = model[:-1]
        if early.steps:
            with split_by_groups([step for _, step in early.steps], X, y, groups):
                X = early.fit_transform(X, y)
        name, last = model.steps[-1]
        model.steps = [*early.steps, (name, fitted(last, X, y, groups, **options))]
        return model
    ready_booster(model, X)
    arguments = (X,) if y is None else (X, y)
    with split_by_groups([model], X, y, groups):
        try:
            model.fit(*arguments, **options)
        except (ValueError, TypeError):
            with suppress(Exception):  # If codes do not help, the first error is the one to report.
                if _may_need_codes(model, y):
                    return WithClassCodes(model).fit(X, y, **options)
            raise
    return model
