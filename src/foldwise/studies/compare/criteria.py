"""What the user asks of a challenger: a baseline, margins and requirements, each tied to its metric."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

from foldwise.core.errors import InputError, quoted, unknown
from foldwise.core.inputs import check_number
from foldwise.metrics import find_metric
from foldwise.metrics.inputs import ITEMS
from foldwise.metrics.metric import Metric
from foldwise.metrics.requirements import Requirement, split_at_commas

if TYPE_CHECKING:
    from foldwise.inference.standings import Standings

# The key of a margin that names no metric, and so belongs to the first.
_FIRST = ""


def by_name(text: str) -> dict[str, Any]:
    """From "a=1,b=2". Values that are numbers become numbers, and one without a name gets the empty one."""
    found: dict[str, Any] = {}
    for part in split_at_commas(text):
        name, _, value = part.replace(">=", "≥").rpartition("=")
        if name.strip() in found:
            raise InputError(f"{quoted(text)} has two values for {quoted(name.strip() or 'the same thing')}.")
        try:
            found[name.strip()] = float(value)
        except ValueError:
            found[name.strip()] = value.replace("≥", ">=").strip()
    return found


def model_among(name: object, names: Sequence[str]) -> str:
    """As the models spell it: columns are found in any letter case."""
    alike = [own for own in names if own == name] or [
        n for n in names if n.casefold() == str(name).casefold()
    ]
    if len(alike) != 1:
        raise unknown("model", name, names)
    return alike[0]


def metric_among(text: str, metrics: Sequence[Metric]) -> Metric | None:
    """By its name, with or without its options, or by a synonym. Scores per item answer to "mean" too."""
    found = [metric for metric in metrics if text in (metric.name, metric.name.partition("(")[0])]
    if text in (_FIRST, "mean") and not found:
        is_mean_score = metrics[0].reads is ITEMS and metrics[0].is_row_mean
        return metrics[0] if text == _FIRST or is_mean_score else None
    name = found[0].name if found else find_metric(text).name
    return next((metric for metric in metrics if metric.name == name), None)


def _range_of(metric: Metric) -> tuple[float, float]:
    """Users' own scores may only happen to lie from 0 to 1, unless they are all 0 or 1."""
    is_unknown = metric.reads is ITEMS and metric.variation != "proportion"
    return (-math.inf, math.inf) if is_unknown else metric.bounds


def _out_of_range(fault: str, metric: Metric) -> InputError:
    low, high = metric.bounds
    return InputError(f"{fault}, since {metric.name} lies from {low:g} to {high:g}. Write 5% as 0.05.")


@dataclass(frozen=True)
class GateCriteria:
    """`metrics` are those in which models are compared in pairs. `floor` is that of the threshold's goal."""

    baseline: str | None = None
    margins: Mapping[str, float] = field(default_factory=dict)
    requirements: Sequence[Requirement] = ()
    metrics: Sequence[Metric] = ()
    floor: Requirement | None = None

    @classmethod
    def of(cls, baseline: str | None, margin: Any, require: str | Sequence[str] | None) -> Self:
        """From `compare`'s arguments."""
        if margin is not None and baseline is None:
            raise InputError("A margin needs a baseline (--baseline on the command line).")
        margins = by_name(margin) if isinstance(margin, str) else margin
        if not isinstance(margins, Mapping):
            margins = {} if margin is None else {_FIRST: margin}
        named = {
            str(getattr(key, "name", key)): check_number(value, "A margin", least=0)
            for key, value in margins.items()
        }
        return cls(baseline, named, Requirement.all_of(require))

    @property
    def is_gate(self) -> bool:
        return self.baseline is not None or bool(self.requirements)

    @property
    def floors(self) -> list[Requirement]:
        return [*self.requirements, *([self.floor] if self.floor else [])]

    def lacking_from(self, metrics: Sequence[Metric]) -> list[str]:
        wanted = [*self.margins, *(floor.metric for floor in self.floors)]
        return [text for text in dict.fromkeys(wanted) if metric_among(text, metrics) is None]

    def settled(self, models: Sequence[str], metrics: Sequence[Metric], named: int) -> Self:
        """With every name as the results spell it. The user named this many of the first `metrics`."""

        def found(text: str) -> Metric:
            if (metric := metric_among(text, metrics)) is None:
                raise unknown("metric", text, [metric.name for metric in metrics])
            return metric

        if self.baseline is not None and len(models) < 2:
            raise InputError("A baseline needs another model to be compared with.")
        margins = {found(text).name: margin for text, margin in self.margins.items()}
        if len(margins) < len(self.margins):
            raise InputError("A metric has two margins. A margin without a name belongs to the first metric.")
        for name, margin in margins.items():
            low, high = _range_of(found(name))
            if margin >= high - low:
                raise _out_of_range(f"A margin of {margin:g} would pass any model", found(name))
        for each in self.requirements:
            low, high = _range_of(found(each.metric))
            if not low <= each.level <= high:
                raise _out_of_range(f"{each} says nothing about a model", found(each.metric))
        margins = margins or {metrics[0].name: 0.0}
        return replace(
            self,
            baseline=None if self.baseline is None else model_among(self.baseline, models),
            margins=margins,
            requirements=[replace(each, metric=found(each.metric).name) for each in self.requirements],
            metrics=list({m.name: m for m in [*metrics[:named], *map(found, margins)]}.values()),
        )

    def without_unfit_rules(self, standings: "Standings") -> "Standings":
        """A trivial rule that breaks one of the user's floors is no rival."""

        def is_fit(rule: str) -> bool:
            row = standings.baselines[rule]
            return all(
                floor.is_met_by(row[floor.metric].value) for floor in self.floors if floor.metric in row
            )

        return replace(standings, unbeaten=list(filter(is_fit, standings.unbeaten)))
