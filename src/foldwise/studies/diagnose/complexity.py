"""Training and validation scores against one parameter, and bias and variance along the way."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from foldwise.core.arrays import Floats
from foldwise.core.estimate import Estimate
from foldwise.learners.learner import Learner, Setting, short_name
from foldwise.report.views import LineChart, Marker, Series, TableView
from foldwise.splits import Splits
from foldwise.studies.diagnose.capacity import named, shown
from foldwise.studies.diagnose.task import DiagnosisTask
from foldwise.studies.diagnose.variance import decompositions, part_names
from foldwise.studies.findings import Findings, banded

_ROWS_SHOWN = 16


@dataclass(frozen=True)
class ValidationCurve:
    """Scores along a parameter. Numbers lie on an axis in order; other values are spaced evenly."""

    task: DiagnosisTask
    parameter: str
    values: Sequence[Any]
    settings: Sequence[Setting]
    training: Sequence[Estimate]
    validation: Sequence[Estimate]

    @classmethod
    def of(
        cls, task: DiagnosisTask, learner: Learner, parameter: str, values: Sequence[Any], own: Any = ...
    ) -> "ValidationCurve":
        """`own` is the learner's value, whose fits may be known already."""
        values = sorted(values) if _numeric(values) else list(values)
        settings = [{} if value is own else {parameter: value} for value in values]
        variants = task.variants(learner, settings, train_too=True)
        training = [task.training_interval(variant.trained) for variant in variants]
        validation = task.intervals(*(variant.tested for variant in variants))
        return cls(task, parameter, values, settings, training, validation)

    @property
    def x(self) -> Floats:
        return np.array(self.values if _numeric(self.values) else range(len(self.values)), dtype=np.float64)

    @property
    def best(self) -> int:
        return int(np.argmin([self.task.sign * estimate.value for estimate in self.validation]))

    def chart(self, name: str, title: str, series: Sequence[Series], y_label: str, caption: str) -> LineChart:
        x, numeric = self.x, _numeric(self.values)
        steps = np.diff(x)
        return LineChart(
            name,
            title,
            series,
            log_x=bool(
                numeric and len(x) > 2 and x[0] > 0 and x[-1] >= 16 * x[0] and steps[-1] > 3 * steps[0]
            ),
            x_ticks=() if numeric else [shown(value) for value in self.values],
            caption=caption,
            x_label=short_name(self.parameter),
            y_label=y_label,
        )

    def score_chart(self, name: str, title: str, marked: dict[str, int]) -> LineChart:
        series = [banded("training", self.x, self.training), banded("validation", self.x, self.validation)]
        caption = f"Bands are {self.task.bands}. Where training improves and validation worsens, the model over-fits."
        markers = [Marker(label, self.x[at], self.validation[at].value) for label, at in marked.items()]
        return replace(self.chart(name, title, series, self.task.axis, caption), markers=markers)

    def table(self, title: str, **more: Sequence[Any]) -> TableView:
        """A long table is thinned in print; the JSON has every row."""
        columns = {
            short_name(self.parameter): self.values,
            "training": self.training,
            "validation": self.validation,
        }
        cells = [
            [v if isinstance(v, int) else shown(v), *rest]
            for v, *rest in zip(*(columns | more).values(), strict=True)
        ]
        brief = len(cells) <= _ROWS_SHOWN
        return TableView(
            f"{title}: {self.task.metric.name}",
            [*columns, *more],
            cells,
            brief=brief,
            emphasised=[self.best],
        )

    def fields(self) -> dict[str, Any]:
        scores = {"training": self.training, "validation": self.validation}
        return {
            "parameter": self.parameter,
            "values": list(self.values),
            **scores,
            "best": self.values[self.best],
        }

    def sentences(self) -> list[str]:
        best, task = self.best, self.task
        where = named(self.parameter, self.values[best])
        edge = ", at the end of the values tried" * (
            _numeric(self.values) and best in (0, len(self.values) - 1)
        )
        return [
            f"Validation {task.metric.name} is best at {where}{edge}: {task.phrase(self.validation[best])}.",
            "The best of many scores is a little too good; select corrects for the choice.",
        ]


def _numeric(values: Sequence[Any]) -> bool:
    return all(
        isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value) for value in values
    )


def complexity_part(curve: ValidationCurve, learner: Learner, samples: Splits | None = None) -> Findings:
    """With bootstrap `samples`, the loss is also decomposed at each value."""
    task, fields = curve.task, curve.fields()
    own = learner.estimator.get_params().get(curve.parameter, ...)
    labels = [shown(value) for value in curve.values]
    marked = {"as given": labels.index(shown(own))} if shown(own) in labels else {}
    charts = [curve.score_chart("complexity_curve", "Complexity curve", {"best": curve.best} | marked)]
    columns = {}
    if samples is not None:
        fields["bias_variance"] = found = decompositions(task, learner, curve.settings, samples)
        names = part_names(found[0])
        columns = {
            names[part]: [one.estimates[part] for one in found] for part in ("loss", "bias", "variance")
        }
        series = [banded(label, curve.x, estimates) for label, estimates in columns.items()]
        loss = "squared error" if found[0].kind == "squared" else "error rate"
        title, caption = "Bias and variance along the curve", f"From {samples.description}."
        charts.append(curve.chart("bias_variance", title, series, loss, caption))
    table = curve.table("Complexity curve", **columns)
    return task.findings("Complexity curve", curve.sentences(), [table], charts, **fields)
