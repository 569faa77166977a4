"""From a user's arguments to a bench and learners."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypedDict

import numpy as np

from foldwise.core.arrays import Column
from foldwise.core.errors import InputError, unknown
from foldwise.core.inputs import check_aligned, check_count
from foldwise.core.labels import Labels, as_labels
from foldwise.experiment.data import Data
from foldwise.experiment.executors import cores_for
from foldwise.experiment.nested import splits_for
from foldwise.learners.boosters import unfitted
from foldwise.learners.catalogue import Entry, Problem, learner_of, tasks_of
from foldwise.learners.learner import Learner
from foldwise.metrics import Metric, find_metric
from foldwise.splits import ForwardInTime, KFold, Scheme
from foldwise.splits.columns import time_ranks
from foldwise.splits.splits import count_rows
from foldwise.studies.diagnose.bench import ROW_MEANS, Bench
from foldwise.studies.select.design import own_table, runs_forward
from foldwise.studies.target import Target, as_target, metrics_for, metrics_in

_FEWEST_ROWS = 8


class Options(TypedDict, total=False):
    """What `diagnose` and each of its parts take.

    metric:      the error rate for classes and the mean squared error for numbers, unless given
    splits:      a scheme or its name, a scikit-learn splitter, or (train, test) pairs
    groups:      rows that share a value stay together; `time` keeps training earlier than validation
    parameters:  changes to the learner, such as {"max_depth": 3}
    """

    metric: Any
    splits: Any
    groups: Column | None
    time: Column | None
    positive: object
    task: str | None
    keep: Collection[str]
    parameters: Mapping[str, Any] | None
    confidence: float
    jobs: int
    seed: int


@dataclass(frozen=True)
class Setup:
    bench: Bench
    problem: Problem
    parameters: Mapping[str, Any]

    def learner(self, spec: Any) -> Learner:
        learner = learner_of(spec, self.problem)
        if isinstance(spec, str | Entry):
            self.bench.notes += self.problem.schema.notes()
        changes = {learner.parameter(name): value for name, value in self.parameters.items()}
        return (
            replace(learner, estimator=unfitted(learner.estimator).set_params(**changes))
            if changes
            else learner
        )


def _default_splits(rows: int, labels: Labels | None, metric: Metric, timed: bool) -> Scheme:
    """Each remedy multiplies the fits, so only small data gets a repeat."""
    if timed:
        return ForwardInTime(5)
    folds = 10 if rows <= 10_000 else 5
    if metric.name not in ROW_MEANS:  # Others need a few rows, and every class.
        folds = max(min(folds, rows // 5, folds if labels is None else int(labels.counts().min())), 2)
    return KFold(folds, repeats=2 if rows <= 500 else 1)


def set_up(
    X: Any,
    y: Column | None,
    specs: Collection[Any],
    options: Options,
    *,
    for_classes: str = "error",
    unsupervised: bool = False,
) -> Setup:
    """`specs` are the learners, which may decide the task. `for_classes` is the default metric there."""
    for name in options.keys() - Options.__annotations__.keys():
        raise unknown("option", name, Options.__annotations__)
    seed, jobs = check_count(options.get("seed", 0), "The seed", least=0), options.get("jobs", -1)
    cores_for(jobs)
    X, groups, time, asked = (
        own_table(X),
        options.get("groups"),
        options.get("time"),
        metrics_in(options.get("metric")),
    )
    check_aligned({"X": X, "the target": y, "the groups": groups, "the time column": time})
    if (rows := count_rows(X)) < _FEWEST_ROWS:
        raise InputError(f"A diagnosis takes at least {_FEWEST_ROWS} rows; got {rows}.")
    if len(asked) > 1:
        raise InputError(f"A diagnosis uses one metric; got {len(asked)}.")
    if y is None and unsupervised:
        target = Target(np.zeros(rows), (), None, [])
        metric = replace(find_metric("mse"), name="negative log-likelihood", bounds=(-np.inf, np.inf))
    elif y is None:
        raise InputError("A diagnosis needs the target, y.")
    else:
        target = as_target(y, options.get("task"), options.get("positive"), asked, list(map(tasks_of, specs)))
        usual = metrics_in(for_classes if target.classes else "mse")
        (metric,) = metrics_for(asked or usual, target.classes, target.positive, None)
    labels = as_labels(target.y, "the target") if target.classes else None
    groups = None if groups is None else as_labels(groups, "the groups")
    stamps, scheme = None if time is None else time_ranks(time), options.get("splits")
    scheme = _default_splits(rows, labels, metric, time is not None) if scheme is None else scheme
    splits = splits_for(scheme, X, target.y, labels is not None, groups, stamps, seed)
    if stamps is None and runs_forward(scheme, splits):
        stamps = np.arange(rows, dtype=np.int32)
    # Which class is positive matters to few metrics.
    notes = [note for note in target.notes if metric.needs_positive or "positive class" not in note]
    data, confidence = Data(X, None if y is None else target.y), options.get("confidence", 0.95)
    bench = Bench(
        data,
        labels,
        target.positive,
        metric,
        splits,
        groups,
        stamps,
        seed,
        jobs,
        confidence,
        [*notes, *splits.notes],
    )
    return Setup(
        bench, Problem(X, target.y, target.task, options.get("keep") or ()), options.get("parameters") or {}
    )
