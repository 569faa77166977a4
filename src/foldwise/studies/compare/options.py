"""What a user asks of `compare`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from foldwise.core import limits
from foldwise.core.arrays import Column, Label
from foldwise.core.errors import InputError, listed, quoted
from foldwise.core.inputs import check_aligned, check_fraction, named_columns
from foldwise.core.outputs import columns_of
from foldwise.inference.options import InferenceOptions
from foldwise.metrics import MetricLike
from foldwise.metrics.cost import Costs
from foldwise.studies.compare.criteria import GateCriteria, by_name, model_among

# The columns that describe the rows and can be read part by part.
STREAMED_ROLES = ("weights", "groups", "by")


def _name_of(column: Column) -> str:
    name = getattr(column, "name", None)
    return name if isinstance(name, str) else ""


@dataclass(frozen=True)
class Columns:
    """Users' columns for the same rows. Without a truth, the outputs are scores per item."""

    truth: Column | None
    outputs: Mapping[str, Column]
    weights: Column | None = None
    groups: Column | None = None
    by: Column | None = None
    folds: Column | None = None
    time: Column | None = None
    runs: Column | None = None
    macro: Column | None = None
    samples: Column | None = None
    items: Column | None = None

    @property
    def of_rows(self) -> dict[str, Column | None]:
        """The columns that describe a row whichever the model, by `compare`'s keywords."""
        return {role: column for role, column in vars(self).items() if role not in ("truth", "outputs")}

    @property
    def by_columns(self) -> Mapping[str, Column]:
        """The columns of subgroups by name: one, or several from a dict or a data frame."""
        if self.by is None:
            return {}
        if isinstance(self.by, Mapping) or hasattr(self.by, "columns"):
            return named_columns(self.by, "the subgroups")
        if isinstance(self.by, list | tuple) and self.by and np.ndim(self.by[0]) == 1:
            return {_name_of(own) or f"column {place}": own for place, own in enumerate(self.by, 1)}
        return {_name_of(self.by): self.by}

    def check_aligned(self) -> None:
        titles = {"time": "time column", "macro": "tasks"}
        others = {f"the {titles.get(role, role)}": column for role, column in self.of_rows.items()}
        del others["the by"]
        others |= {f"the subgroups {name}".strip(): own for name, own in self.by_columns.items()}
        check_aligned({"the truth": self.truth, **columns_of(self.by_role), **others})

    @property
    def by_role(self) -> dict[str, Column]:
        """The outputs, as messages refer to them."""
        return {f"model {quoted(name, whole=True)}": values for name, values in self.outputs.items()}


@dataclass(frozen=True)
class CompareOptions:
    """The options of `compare`, which documents them."""

    inference: InferenceOptions = field(default_factory=InferenceOptions)
    metrics: Sequence[MetricLike] = ()
    positive: object = None
    classes: Sequence[Label] | None = None
    threshold: float | str | Mapping[str, float | str] | None = None
    costs: Costs | None = None
    criteria: GateCriteria = field(default_factory=GateCriteria)
    bins: int | None = None
    target_error: float | None = None
    better: str | None = None
    score_name: str = "mean"
    scheme: str | None = None

    def __post_init__(self) -> None:
        if self.better is None and any(str(metric).lower().startswith("pass@") for metric in self.metrics):
            object.__setattr__(self, "better", "higher")
        if isinstance(self.threshold, str) and "" not in (own := by_name(self.threshold)):
            object.__setattr__(self, "threshold", own)

    @property
    def goal(self) -> str | None:
        """What thresholds are to be chosen for, if any are."""
        if self.threshold is None:
            return None if self.costs is None else "cost"
        given = self.threshold.values() if isinstance(self.threshold, Mapping) else [self.threshold]
        goals = {each for each in given if isinstance(each, str)}
        if len(goals) > 1:
            raise InputError(f"Models that are compared need the same goal; got {listed(sorted(goals))}.")
        return next(iter(goals), None)

    @property
    def threshold_in_words(self) -> str:
        if isinstance(self.threshold, Mapping):
            return ", ".join(f"{own} for {name}" for name, own in self.threshold.items())
        return str(self.threshold)

    def thresholds_among(self, names: Sequence[str]) -> dict[str, float | str]:
        """If each model has its own."""
        if not isinstance(self.threshold, Mapping):
            return {}
        try:
            return {model_among(name, names): own for name, own in self.threshold.items()}
        except InputError as error:
            raise InputError(f"{error} A threshold's floor is written as in 'recall>=0.9'.") from None

    def check(self, names: Sequence[str]) -> None:
        if not names:
            raise InputError("There is no model to score.")
        limits.check_limit(len(names), limits.MODELS, "models")
        if self.target_error is not None:
            check_fraction(self.target_error, "The target error")
