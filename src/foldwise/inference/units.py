"""What is independent. A kind of unit says how it is read from a column, summed, drawn and named."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from foldwise.core.arrays import Array, Codes, Column, Floats
from foldwise.core.errors import counted
from foldwise.core.estimate import Undefined
from foldwise.core.labels import as_labels
from foldwise.core.predictions import Predictions
from foldwise.metrics.metric import Metric, Variation
from foldwise.stats.draws import Draws, UnitDraws
from foldwise.stats.moments import Moments, by_group

# The columns that describe the rows, by `compare`'s keywords.
Roles = Mapping[str, Column]


class TaskRun(NamedTuple):
    """The rows of one task in one run."""

    name: str
    rows: Array
    run: int
    task: int


def mean_over(parts: Sequence[TaskRun], values: Sequence[float]) -> float:
    """Undefined if the value of any part is."""
    for part, value in zip(parts, values, strict=True):
        if isinstance(value, Undefined):
            return Undefined(f"in {part.name}, {value.reason}")
    return float(np.mean(values))


def mean_of_parts(metric: Metric, rows: Predictions, parts: Sequence[TaskRun]) -> float:
    return mean_over(parts, [metric.score(rows.take(part.rows)) for part in parts])


@dataclass(frozen=True, eq=False)
class Units:
    """Each row is a unit. In a subclass, `codes` gives each row's unit, from 0, if the rows are in memory."""

    count: int
    noun: str = "row"
    codes: Codes | None = None

    # Whether a unit may hold several rows.
    clustered: ClassVar[bool] = False
    # Whether a metric is the mean of its values on `parts`, and not its value on all the rows.
    averaged: ClassVar[bool] = False
    # What must grow along with the units, if an interval is to shrink as they do.
    also_collected: ClassVar[str | None] = None
    # The roles that cannot go with this kind, each with what to do instead.
    refuses: ClassVar[Sequence[tuple[str, str]]] = ()

    @property
    def inflation(self) -> float:
        """The factor on a variance for what dependence is left between the units."""
        return 1.0

    def subset(self, rows: Array) -> Self:
        """The units of some rows, given by position, numbered anew."""
        if self.codes is None:
            return replace(self, count=len(rows))
        present, codes = np.unique(self.codes[rows], return_inverse=True)
        return replace(self, count=len(present), codes=codes.astype(np.int32))

    def of_subgroup(self, _models: Sequence[Predictions]) -> Self:
        """For a `subset` that is judged on its own, given its rows."""
        return self

    def parts(self) -> list[TaskRun]:
        """By run, then by task; only `averaged` units have any."""
        return []

    def draws(self, resamples: int, seed: int) -> Draws:
        return UnitDraws.of(self.count, resamples, seed)

    def summed(
        self, columns: Floats, _codes: Codes | None, repeats: Floats | None, kind: type[Moments]
    ) -> Any:
        """Columns by rows, as something that adds up over the parts of a data set."""
        return kind.of(columns, repeats)

    def moments(self, summed: Any, _kind: type[Moments]) -> Moments:
        return summed

    def variation_of(self, metric: Metric) -> Variation:
        return metric.variation

    def collected(self) -> tuple[int, str]:
        """How many there are of what one would collect more of, and its name."""
        return self.count, self.noun

    def described(self) -> str:
        """Words that follow the number of rows."""
        return ""

    def notes(self) -> list[str]:
        return []

    def why_fragile(self) -> str | None:
        """Why these units may not be independent after all."""
        return None

    def name_of_method(self, method: str) -> str:
        return method

    def name_of_test(self, test: str) -> str | None:
        """Words that end a sentence, where these units change a test's name."""
        return f"a paired bootstrap of {self.noun}s" if test == "bootstrap" and self.noun != "row" else None


@dataclass(frozen=True, eq=False)
class Groups(Units):
    noun: str = "group"
    clustered = True

    @classmethod
    def of(cls, codes: Codes) -> Self:
        return cls(int(codes.max()) + 1, codes=codes)

    @classmethod
    def over(cls, _models: Sequence[Predictions], _units: Units, roles: Roles) -> Self:
        """From its column among `roles`, given the units that other columns have made."""
        return cls.of(as_labels(roles["groups"], "the groups").codes)

    def described(self) -> str:
        return f" in {counted(self.count, self.noun)}"

    def summed(
        self, columns: Floats, codes: Codes | None, _repeats: Floats | None, _kind: type[Moments]
    ) -> Floats:
        assert codes is not None
        return by_group(columns, codes, self.count)

    def moments(self, summed: Floats, kind: type[Moments]) -> Moments:
        return kind.of(summed)

    def name_of_test(self, test: str) -> str | None:
        names = {"delong": "Obuchowski's clustered DeLong test", "paired_t": "a cluster-robust t test"}
        return names.get(test) or super().name_of_test(test)


def units_of(rows: int, groups: Codes | None) -> Units:
    return Units(rows, "row") if groups is None else Groups.of(groups)
