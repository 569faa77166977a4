"""Learners by name. `learner_of("forest", Problem(X, y, task))` gives a pipeline for the raw table."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from importlib import import_module
from typing import Any

from foldwise.core.errors import InputError, listed, quoted, unknown
from foldwise.learners.entry import Entry as Entry
from foldwise.learners.entry import Problem as Problem
from foldwise.learners.learner import Learner

DEFAULTS = {
    "classification": ("logistic", "tree", "knn", "naive_bayes", "forest", "boosting", "blend"),
    "regression": ("linear", "ridge", "tree", "knn", "forest", "boosting", "blend"),
    "tagging": ("hmm", "crf"),
}
WRAPPERS = {"ovo": "OneVsOneClassifier", "ovr": "OneVsRestClassifier"}


_registered: dict[str, Entry] = {}


def register(entry: Entry) -> None:
    """Make a learner available by name in this process. It replaces any learner of the same name.

    Args:
        entry: The learner's name, and how to build it.

    >>> from sklearn.linear_model import HuberRegressor
    >>> from foldwise.learners.catalogue import Entry, entries, register
    >>> register(Entry("huber", "Robust regression", {"regression": lambda _: fw.Learner(HuberRegressor())}))
    >>> entries()["huber"].summary
    'Robust regression'
    """
    _registered[entry.name] = entry


def entries() -> dict[str, Entry]:
    from foldwise.learners import tabular, taggers

    return {entry.name: entry for entry in (*tabular.ENTRIES, *taggers.ENTRIES)} | _registered


def imported(
    path: str,
    parameters: Mapping[str, Any] | None = None,
    grid: Mapping[str, Any] | None = None,
    trials: int | None = None,
    prepare: bool = True,
) -> Entry:
    """An outside estimator by import path, such as "lightgbm.LGBMClassifier", behind the preprocessing."""
    from foldwise.learners.tabular import on_table

    module, _, name = path.rpartition(".")
    try:
        found = getattr(import_module(module), name)
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise InputError(f"Cannot import the learner {quoted(path)}: {error}") from error
    if not (isinstance(found, type) and hasattr(found, "fit") and hasattr(found, "get_params")):
        raise InputError(f"{quoted(path)} is not an estimator class with fit and get_params.")
    try:
        plain = Learner(found(**(parameters or {})), grid, trials)
    except TypeError as error:
        raise InputError(f"Cannot make {quoted(path)}: {error}") from error

    def make(problem: Problem) -> Learner:
        if not prepare:
            return plain
        pipeline = on_table(problem, plain.estimator).estimator
        return Learner(pipeline, {f"model__{key}": values for key, values in (grid or {}).items()}, trials)

    return Entry(path, name, dict.fromkeys(tasks_of(plain), make))


def retuned(
    name: str, parameters: Mapping[str, Any], grid: Mapping[str, Any] | None, trials: int | None
) -> Entry:
    """A catalogue learner with some parameters fixed, or with another grid. Names need no step: "C" will do."""

    def make(problem: Problem) -> Learner:
        learner = learner_of(name, problem)
        if not parameters and grid is None:
            return replace(learner, trials=trials)
        fixed = {learner.parameter(key): value for key, value in parameters.items()}
        searched: Any = (
            learner.grid if grid is None else {learner.parameter(key): v for key, v in grid.items()}
        )
        left = {key: values for key, values in searched.items() if key not in fixed}
        return Learner(learner.estimator.set_params(**fixed), left, trials)

    return Entry(name, name, dict.fromkeys(tasks_of(name), make))


def _entry_of(spec: str | Entry) -> Entry:
    if isinstance(spec, Entry):
        return spec
    name = spec.rpartition(":")[2]
    known = entries()
    if name not in known and "." not in name:
        raise unknown("learner", name, known)
    return known[name] if name in known else imported(name)


def tasks_of(spec: Any) -> Collection[str]:
    """The tasks that a learner can do, as far as it says."""
    if isinstance(spec, str | Entry):
        return list(_entry_of(spec).makers)
    from sklearn.utils import get_tags

    estimator = (spec if isinstance(spec, Learner) else Learner(spec)).estimator
    try:
        kind = get_tags(estimator).estimator_type
    except AttributeError:
        kind = None
    return {"classifier": ["classification"], "regressor": ["regression"]}.get(
        kind, ["classification", "regression"]
    )


def learner_of(spec: Any, problem: Problem) -> Learner:
    """A Learner from a Learner, a plain estimator (used as given), an Entry, an import path, or a name such
    as "svm" or "ovo:svm"."""
    if not isinstance(spec, str | Entry):
        return spec if isinstance(spec, Learner) else Learner(spec)
    entry = _entry_of(spec)
    if problem.task not in entry.makers:
        fitting = [name for name, other in entries().items() if problem.task in other.makers]
        raise InputError(
            f"{quoted(entry.name)} is not a learner for {problem.task}. Choose from {listed(fitting, 40)}."
        )
    learner = entry.makers[problem.task](problem)
    wrapper = spec.rpartition(":")[0] if isinstance(spec, str) else ""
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
