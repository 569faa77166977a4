"""Training and validation scores against one hyperparameter, and bias and variance along the way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np

from foldwise.core.arrays import Column
from foldwise.core.errors import InputError, quoted
from foldwise.core.notes import Note
from foldwise.learners.learner import Learner, Setting, short_name
from foldwise.report.views import LineChart
from foldwise.splits import Splits
from foldwise.studies.curves import ScoreCurves, all_numbers, value_text
from foldwise.studies.diagnose.capacity import capacity_hyperparameters
from foldwise.studies.diagnose.pipelines import inner_model, model_input
from foldwise.studies.diagnose.task import DiagnoseOptions, DiagnosisTask, diagnosis_task
from foldwise.studies.diagnose.variance import LOSS_NAMES, decompositions, part_names, resampled
from foldwise.studies.findings import Findings
from foldwise.studies.roles.training import takes_table


@dataclass(frozen=True)
class ValidationCurve:
    """A learner's `scores`, for "training" and "validation", at each of its `settings` of one hyperparameter."""

    task: DiagnosisTask
    parameter: str
    settings: Sequence[Setting]
    scores: ScoreCurves

    @classmethod
    def of(
        cls, task: DiagnosisTask, learner: Learner, parameter: str, values: Sequence[Any], own: Any = ...
    ) -> "ValidationCurve":
        """`own` is the learner's value, whose fits may be known already."""
        values = sorted(values) if all_numbers(values) else list(values)
        settings = [{} if value is own else {parameter: value} for value in values]
        variants = task.variants(learner, settings, train_too=True)
        training = [task.training_interval(variant.trained) for variant in variants]
        validation = task.intervals(*(variant.tested for variant in variants))
        best = int(np.argmin([task.sign * estimate.value for estimate in validation]))
        scores = task.curves(short_name(parameter), values, training=training, validation=validation)
        return cls(task, parameter, settings, replace(scores, marked={"best": best}))

    @property
    def best(self) -> int:
        return self.scores.marked["best"]

    def chart(self, name: str, title: str, **changes: Any) -> LineChart:
        caption = "Where training improves and validation worsens, the model over-fits."
        return replace(self.scores, **changes).chart(name, title, caption)

    def fields(self) -> dict[str, Any]:
        values = self.scores.values
        return {"parameter": self.parameter, "values": values, **self.scores.lines, "best": values[self.best]}

    def sentence(self) -> str:
        values = self.scores.values
        score = self.task.phrase(self.scores.lines["validation"][self.best])
        at_end = all_numbers(values) and len(values) > 1 and self.best in (0, len(values) - 1)
        edge = ", at the end of the values tried" if at_end else ""
        setting = f"{self.scores.x_label}={value_text(values[self.best])}"
        return f"Validation {self.task.metric.name} is best at {setting}{edge}: {score}."


def complexity_part(curve: ValidationCurve, learner: Learner, samples: Splits | None = None) -> Findings:
    """With bootstrap `samples`, the loss is also decomposed at each value."""
    task = curve.task
    scores = curve.scores
    fields = curve.fields()
    own = value_text(learner.estimator.get_params().get(curve.parameter, ...))
    labels = list(map(value_text, scores.values))
    marked = {**scores.marked, "as given": labels.index(own)} if own in labels else scores.marked
    charts = [curve.chart("complexity_curve", "Complexity curve", marked=marked)]
    parts = {}
    if samples is not None:
        fields["bias_variance"] = found = decompositions(task, learner, curve.settings, samples)
        names = part_names(found[0])
        parts = {names[key]: [one.estimates[key] for one in found] for key in ("loss", "bias", "variance")}
        along = replace(scores, lines=parts, y_label=LOSS_NAMES[found[0].kind], marked={})
        charts.append(along.chart("bias_variance", "Bias and variance", f"From {samples.description}."))
    task.notes.append(
        Note("The best of many scores is a little too good; select corrects for that.", "method")
    )
    columns = replace(scores, lines={**scores.lines, **parts}, secondary=["training", *parts])
    tables = columns.tables(f"Complexity curve: {task.metric.name}")
    return task.findings("Complexity curve", [curve.sentence()], tables, charts, **fields)


@takes_table()
def complexity_curve(
    X: Any = None,
    y: Column = None,
    learner: Any = None,
    parameter: str | None = None,
    values: Sequence[Any] | None = None,
    *,
    decompose: bool = False,
    rounds: int | None = None,
    data: Any = None,  # noqa: ARG001
    **options: Unpack[DiagnoseOptions],
) -> Findings:
    """Score a learner on its training rows and on new rows, at each value of one hyperparameter.

    Args:
        X, y: The features and the target.
        learner: An estimator, a pipeline, a `Learner` or a name from `foldwise learners`.
        parameter: The hyperparameter; by default the one that governs capacity.
        values: Its values; by default a range from simple to flexible.
        decompose: Also give bias and variance at each value.
        rounds: The bootstrap samples for that.
        data: A path or a data frame, whose columns the other arguments then name.
        **options: The metric, splits and other options of `diagnose`.

    Returns:
        `parameter`, `values`, the `training` and `validation` scores at each, the `best` value and, on request,
        `bias_variance`.

    >>> X = np.linspace(0, 6, 120)[:, None]
    >>> y = np.sin(X[:, 0]) + np.random.default_rng(0).normal(0, 0.3, 120)
    >>> fw.complexity_curve(X, y, "knn", "n_neighbors", [1, 9, 81], splits=5, jobs=1).best
    9
    """
    task = diagnosis_task(X, y, [learner], options)
    subject = task.learner(learner)
    name = None if parameter is None else subject.parameter(parameter)
    if name is None and values is not None:
        raise InputError("Which parameter are these values of? Name it with parameter= (--parameter).")
    if name is None or values is None:
        own = subject.grid if isinstance(subject.grid, Mapping) and isinstance(learner, Learner) else {}
        grids = {key: grid for key, grid in own.items() if not hasattr(grid, "rvs")}
        for each in capacity_hyperparameters(task, subject, model_input(task, subject)):
            grids.setdefault(each.parameter, each.values)
        name = name or next(iter(grids), None)
        if name is None:
            model = type(inner_model(subject.estimator)[1]).__name__
            raise InputError(f"{model} has no known parameter of capacity. Give a parameter and its values.")
        values = grids.get(name)
    if values is None or isinstance(values, str) or not hasattr(values, "__len__") or not len(values):
        raise InputError(f"Give a list of the values of {quoted(parameter)} to try (values=, --values).")
    samples = resampled(task, rounds) if decompose else None
    plain = [value.item() if isinstance(value, np.generic) else value for value in values]
    return complexity_part(ValidationCurve.of(task, subject, name, plain), subject, samples)
