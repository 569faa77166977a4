"""From the columns that describe an experiment to its `Design`. A new kind of unit is a class and a line in `KINDS`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from foldwise.core import limits
from foldwise.core.arrays import Array, Codes, Column, Floats
from foldwise.core.errors import InputError, counted, quoted
from foldwise.core.inputs import frozen
from foldwise.core.labels import Labels, as_labels, rows_by_code
from foldwise.core.notes import Note
from foldwise.core.predictions import Predictions
from foldwise.inference.passes import Design
from foldwise.inference.units import Groups, Roles, TaskRun, Units
from foldwise.metrics.items import TRIES, with_tries
from foldwise.metrics.metric import Metric, Variation
from foldwise.metrics.tally import Additive, Share
from foldwise.splits.columns import time_ranks
from foldwise.stats.blocks import FEWEST_BLOCKS, blocks_of

# A shorter period shows too little of its own memory to be cut into blocks.
_FEWEST_MOMENTS = 25
_OPTIONS = {
    "groups": "groups= (--group)",
    "time": "time= (--time)",
    "runs": "runs= (--run)",
    "macro": "macro= (--macro)",
    "samples": "samples= (--sample)",
    "folds": "folds= (--fold)",
}


def _items(roles: Roles, needed_by: str) -> Codes:
    if "items" in roles and "macro" in roles:  # Each task may number its items anew.
        return _combined(
            as_labels(roles["items"], "the items").codes, as_labels(roles["macro"], "the tasks").codes
        )
    for role in ("items", "groups", "time"):
        if role in roles:
            return as_labels(roles[role], "the items").codes
    raise InputError(
        f"{_OPTIONS[needed_by]} needs to know which item each row is: give id= (--id) or groups= (--group)."
    )


def _combined(first: Codes, second: Codes) -> Codes:
    """A code for each combination that occurs."""
    both = first.astype(np.int64) * (int(second.max()) + 1) + second
    return np.unique(both, return_inverse=True)[1].astype(np.int32)


def _tried_items(roles: Roles) -> Codes:
    """Each row's item, where the same item in another run is another."""
    items = _items(roles, "samples")
    return _combined(items, as_labels(roles["runs"], "the runs").codes) if "runs" in roles else items


def repeated_items(columns: Mapping[str, Column | None]) -> Codes | None:
    """Each row's item, if items have a row for each try or run."""
    roles = {role: column for role, column in columns.items() if column is not None}
    return next((_items(roles, role) for role in ("samples", "runs") if role in roles), None)


def is_constant_within(items: Codes, column: Column) -> bool:
    return _combined(items, as_labels(column, "the subgroups").codes).max() == items.max()


def _check_tries(items: Codes, roles: Roles, by: Mapping[str, Column]) -> None:
    """pass@k counts all of an item's rows together, so they must be its tries, and no column may part them."""
    advice = "Give id= (--id) all the columns that tell items apart; it may be repeated."
    if _combined(items, as_labels(roles["samples"], "the samples").codes).max() + 1 < len(items):
        raise InputError(f"For pass@k each try is one row, but an item has the same try twice. {advice}")
    parting = {quoted(name) if name else "the subgroup": column for name, column in by.items()}
    if "macro" in roles:
        parting["the task"] = roles["macro"]
    for name, column in parting.items():
        if not is_constant_within(items, column):
            raise InputError(
                f"pass@k takes an item's tries together, but {name} differs among them. {advice}"
            )


@dataclass(frozen=True, eq=False)
class Tries(Groups):
    """Items that were each tried several times. They count equally, however often that was."""

    noun: str = "item"
    refuses = (("time", "Average the tries of each moment first."),)

    @classmethod
    def over(cls, _models: Sequence[Predictions], units: Units, roles: Roles) -> Self:
        return cls.of(_items(roles, "samples") if units.codes is None else units.codes)

    @staticmethod
    def weights(roles: Roles) -> Floats | None:
        items = _tried_items(roles)
        tries = _combined(items, as_labels(roles["samples"], "the samples").codes)
        counts = np.bincount(items[np.unique(tries, return_index=True)[1]])
        return None if counts.min() == counts.max() else 1 / counts[items]


@dataclass(frozen=True, eq=False)
class Blocks(Groups):
    """Stretches of a series, long enough to be nearly independent. They miss a share `lost` of the variance."""

    noun: str = "block"
    lost: float = 0.0
    moments_of_rows: Codes | None = None
    refuses = (
        ("groups", "Give the time alone: rows of one moment stay together, whatever their group."),
        ("folds", "For forecasts from a rolling origin, give the time alone."),
    )

    @classmethod
    def over(cls, models: Sequence[Predictions], _units: Units, roles: Roles) -> Self:
        return cls._along(time_ranks(roles["time"]), models)

    @classmethod
    def _along(cls, moments: Codes, models: Sequence[Predictions]) -> Self:
        errors = [_errors(model) for model in models]
        series = [*errors, *(own - errors[0] for own in errors[1:])]
        codes, lost = blocks_of(moments, series)
        return replace(cls.of(codes), lost=lost, moments_of_rows=moments)

    def subset(self, rows: Array) -> Self:
        moments = None if self.moments_of_rows is None else self.moments_of_rows[rows]
        return replace(super().subset(rows), moments_of_rows=moments)

    def of_subgroup(self, models: Sequence[Predictions]) -> Self:
        """A period that lies in a few of the whole series' blocks could show nothing, so it gets its own."""
        if self.count >= FEWEST_BLOCKS or self.moments_of_rows is None:
            return self
        moments = np.unique(self.moments_of_rows, return_inverse=True)[1].astype(np.int32)
        return self._along(moments, models) if moments.max() + 1 >= _FEWEST_MOMENTS else self

    @property
    def inflation(self) -> float:
        # Made up for twice, since a series shows too little of its own memory when that is long.
        return 1 / (1 - self.lost) ** 2

    def collected(self) -> tuple[int, str]:
        return super().collected() if self.codes is None else (len(self.codes), "row")

    def described(self) -> str:
        return f" in {counted(self.count, 'block')} of time"

    def notes(self) -> list[str]:
        return [Note(f"The series is cut into {counted(self.count, 'block')} of time.", "method")]

    def why_fragile(self) -> str | None:
        return "the errors drift over more than a block of time" if self.lost > 0.2 else None

    def name_of_test(self, test: str) -> str | None:
        names = {"paired_t": "a t test on blocks of time", "bootstrap": "a paired block bootstrap"}
        return names.get(test) or super().name_of_test(test)


def _errors(model: Predictions) -> Floats:
    """How wrong each row is, roughly, whatever the metric. Only its dependence along the series is used."""
    if model.scores is not None and model.classes:
        if model.scores.ndim == 2:
            return model.scores[np.arange(len(model)), model.truth]
        return (model.scores - model.scores.mean()) * (model.is_positive - model.is_positive.mean())
    if model.labels is not None:
        return (model.labels != model.truth).reshape(len(model), -1).mean(1)
    if model.values is None or model.values.dtype == object:
        return np.arange(len(model), dtype=np.float64)  # Unknown errors are taken to drift.
    has_truth = np.shape(model.truth) == model.values.shape
    errors = np.abs(np.subtract(model.values, model.truth, dtype=np.float64)) if has_truth else model.values
    return errors.reshape(len(model), -1).mean(1)


@dataclass(frozen=True, eq=False)
class Tasks(Groups):
    """Strata that count equally: a metric is the mean of its values on each."""

    tasks: Labels | None = None
    runs: Labels | None = None
    averaged = True
    refuses = (("folds", "Leave the folds out, to score all the out-of-fold predictions at once."),)

    @classmethod
    def over(cls, _models: Sequence[Predictions], units: Units, roles: Roles) -> Self:
        codes = np.arange(units.count, dtype=np.int32) if units.codes is None else units.codes
        tasks = as_labels(roles["macro"], "the tasks") if "macro" in roles else None
        runs = as_labels(roles["runs"], "the runs") if "runs" in roles else None
        parts = math.prod(len(labels.classes) for labels in (tasks, runs) if labels)
        limits.check_limit(parts, limits.AVERAGED_PARTS, "tasks and runs", "Is it a column of ids?")
        return cls(units.count, units.noun, codes, tasks, runs)

    def subset(self, rows: Array) -> Self:
        tasks, runs = (labels and labels.take(rows) for labels in (self.tasks, self.runs))
        return replace(super().subset(rows), tasks=tasks, runs=runs)

    def parts(self) -> list[TaskRun]:
        assert self.codes is not None
        whole = Labels(np.zeros(len(self.codes), np.int32), ("",))
        tasks, runs = self.tasks or whole, self.runs or whole
        count, parts = len(tasks.classes), []
        by_part = rows_by_code(runs.codes * count + tasks.codes)
        if sum(len(rows) > 0 for rows in by_part) < count * len(runs.classes):
            raise InputError("Some run lacks a task. Every run must be scored on every task.")
        for place, rows in enumerate(by_part):
            run, task = divmod(place, count)
            names = [f"task {quoted(tasks.classes[task])}"] if self.tasks else []
            names += [f"run {quoted(runs.classes[run])}"] if self.runs else []
            parts.append(TaskRun(" of ".join(names), rows, run, task))
        return parts

    def variation_of(self, metric: Metric) -> Variation:
        paired_share = isinstance(metric.formula, Share) and metric.formula.same_rows
        is_linear = isinstance(metric.tally, Additive) and (paired_share or metric.variation == "mean")
        return "mean" if is_linear else "smooth"

    def described(self) -> str:
        within = "" if self.noun == "row" else super().described()
        if self.tasks is None:
            return within
        return f"{within}, from {counted(len(self.tasks.classes), 'task')} that count equally"

    def notes(self) -> list[str]:
        if self.tasks is None:
            return []
        tasks = counted(len(self.tasks.classes), "task")
        return [Note(f"Values are means over {tasks}; the intervals hold for these tasks only.", "method")]

    def name_of_method(self, method: str) -> str:
        return f"stratified_{method}"

    def name_of_test(self, test: str) -> str | None:
        return {"paired_t": "a stratified paired t test", "bootstrap": "a paired bootstrap"}.get(test)


@dataclass(frozen=True, eq=False)
class Runs(Tasks):
    """Training runs, crossed with the items: a metric is the mean over the runs, and both are a sample."""

    also_collected = "runs"

    @classmethod
    def over(cls, _models: Sequence[Predictions], units: Units, roles: Roles) -> Self:
        if units.noun == "row":
            units = replace(Groups.of(_items(roles, "runs")), noun="item")
        runs = super().over(_models, units, roles)
        if runs.runs is None or len(runs.runs.classes) < 2:
            raise InputError("There is only one run, so the variance of training is unknown. Leave runs out.")
        return runs

    @property
    def _runs(self) -> str:
        return counted(len(self.runs.classes) if self.runs else 1, "run")

    def described(self) -> str:
        return f"{super().described()}, crossed with {self._runs}"

    def notes(self) -> list[str]:
        means = f"Values are means over {self._runs}; the intervals allow for new runs and new {self.noun}s."
        return [*super().notes(), Note(means, "method")]

    def name_of_method(self, method: str) -> str:
        return f"crossed_{method}"

    def name_of_test(self, _test: str) -> str | None:
        return f"a t test over runs and {self.noun}s"


# By `compare`'s keyword. Each kind builds on the units of those before it.
KINDS: Mapping[str, type[Groups]] = {
    "groups": Groups,
    "samples": Tries,
    "time": Blocks,
    "macro": Tasks,
    "runs": Runs,
}


def design_of(
    models: Sequence[Predictions],
    metric: Metric,
    columns: Mapping[str, Column | None],
    by: Mapping[str, Column] | None = None,
) -> Design:
    """`columns` are by `compare`'s keywords, with "items" for each row's id. `by` will make subgroups."""
    roles = {role: column for role, column in columns.items() if column is not None}
    units = Units(len(models[0]), metric.input.unit)
    for role, kind in KINDS.items():
        if role in roles:
            for other, advice in kind.refuses:
                if other in roles:
                    raise InputError(f"{_OPTIONS[role]} cannot go with {_OPTIONS[other]}. {advice}")
            units = kind.over(models, units, roles)
    if "samples" in roles and (weights := Tries.weights(roles)) is not None:
        weights = frozen(weights if models[0].weights is None else weights * models[0].weights)
        models = [replace(model, weights=weights) for model in models]
    if metric.reads is TRIES:
        items = _tried_items(roles) if "samples" in roles else np.arange(len(models[0]), dtype=np.int32)
        if "samples" in roles:
            _check_tries(items, roles, by or {})
        models = [with_tries(model, items) for model in models]
    return Design.of(models, units)
