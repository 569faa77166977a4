"""Learners by name. `learner_of("forest", Problem(X, y, task))` gives a pipeline for the raw table."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from foldwise.core.errors import InputError, listed, quoted, unknown
from foldwise.learners.learner import Learner

if TYPE_CHECKING:
    from foldwise.learners.schema import Schema

Task = Literal["classification", "regression"]

DEFAULTS = {
    "classification": ("logistic", "tree", "knn", "naive_bayes", "forest", "boosting"),
    "regression": ("linear", "tree", "knn", "forest", "boosting"),
}
WRAPPERS = {"ovo": "OneVsOneClassifier", "ovr": "OneVsRestClassifier"}
# Modules whose ENTRIES make up the catalogue.
_SHELVES = ("foldwise.learners.tabular",)


@dataclass(frozen=True)
class Problem:
    """What an entry may look at to size its model and its grid. `keep` is as for `infer_schema`."""

    X: Any
    y: Any
    task: str
    keep: Collection[str] = ()

    @cached_property
    def schema(self) -> "Schema":
        from foldwise.learners.schema import infer_schema

        return infer_schema(self.X, self.keep)

    @cached_property
    def schema_json(self) -> str:
        return self.schema.to_json()

    @property
    def rows(self) -> int:
        return len(self.y)

    @property
    def target_scale(self) -> float:
        """The power of ten nearest to a numeric target's spread."""
        return float(10 ** np.round(np.log10(np.std(self.y) or 1.0)))


@dataclass(frozen=True)
class Entry:
    """`makers` gives, for each task, a function from a Problem to a Learner.

    `traits` are any of generative or discriminative, probabilistic, linear, parametric and online.
    """

    name: str
    summary: str
    makers: Mapping[str, Callable[[Problem], Learner]]
    traits: tuple[str, ...] = ()


_registered: dict[str, Entry] = {}


def register(entry: Entry) -> None:
    """Make a learner available by name."""
    _registered[entry.name] = entry


def entries() -> dict[str, Entry]:
    return {e.name: e for shelf in _SHELVES for e in import_module(shelf).ENTRIES} | _registered


def learner_of(spec: Any, problem: Problem) -> Learner:
    """A Learner from a Learner, a plain estimator (used as given), or a name such as "svm" or "ovo:svm"."""
    if not isinstance(spec, str):
        return spec if isinstance(spec, Learner) else Learner(spec)
    wrapper, _, name = spec.rpartition(":")
    known = entries()
    if name not in known:
        raise unknown("learner", name, known)
    if problem.task not in known[name].makers:
        fitting = [other for other, entry in known.items() if problem.task in entry.makers]
        raise InputError(
            f"{quoted(name)} is not a learner for {problem.task}. Choose from {listed(fitting, 40)}."
        )
    learner = known[name].makers[problem.task](problem)
    return _wrapped(learner, wrapper, problem) if wrapper else learner


def _wrapped(learner: Learner, wrapper: str, problem: Problem) -> Learner:
    if wrapper not in WRAPPERS:
        raise unknown("wrapper", wrapper, WRAPPERS)
    if problem.task != "classification":
        raise InputError(f"{quoted(wrapper)} wraps classifiers, but the task is {problem.task}.")
    pipeline = learner.estimator
    wrap = getattr(import_module("sklearn.multiclass"), WRAPPERS[wrapper])
    grid = {name.replace("model__", "model__estimator__"): v for name, v in dict(learner.grid or {}).items()}  # type: ignore[arg-type]
    return Learner(pipeline.set_params(model=wrap(pipeline["model"])), grid)
