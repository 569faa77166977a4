"""What each kind of error costs, and the metrics that follow from it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from foldwise.core.arrays import Array, Floats, Label
from foldwise.core.errors import InputError, listed, quoted, unknown
from foldwise.core.inputs import as_numbers
from foldwise.core.labels import find_class, which_is_positive
from foldwise.core.predictions import Predictions
from foldwise.metrics.metric import Metric, Option
from foldwise.metrics.sums import Sums, mean

# Whether the truth and the prediction are positive.
_OUTCOMES = {"fn": (True, False), "fp": (False, True), "tp": (True, True), "tn": (False, False)}
_EXAMPLE = "Write costs as fn=5,fp=1, or by true>predicted class as cat>dog=5,dog>cat=2."


@dataclass(frozen=True)
class Costs:
    """Costs by outcome (fn, fp, tp, tn) or by (true, predicted) class. An error not named costs 1, a hit 0.

    Make them with `Costs.of`. Every `cost=` takes these, or anything that `of` takes.

    >>> fw.metrics.Costs.of("fn=5,fp=1").matrix([0, 1], positive=1).tolist()
    [[0.0, 1.0], [5.0, 0.0]]
    """

    entries: Mapping[Any, float]
    table: Floats | None = None

    @classmethod
    def of(cls, given: Any) -> "Costs":
        """From "fn=5,fp=1", "cat>dog=5", a mapping with such keys, a mapping of mappings, or a square matrix."""
        if isinstance(given, Costs):
            return given
        if isinstance(given, str):
            given = dict(_parsed(item) for item in given.split(","))
        if not isinstance(given, Mapping):
            table = as_numbers(given, "the cost matrix", dimensions=(2,))
            if table.shape[0] != table.shape[1] or table.min() < 0:
                raise InputError(f"A cost matrix must be square and not negative; got shape {table.shape}.")
            return cls({}, table)
        entries: dict[Any, Any] = {}
        for key, cost in given.items():
            entries |= {(key, to): c for to, c in cost.items()} if isinstance(cost, Mapping) else {key: cost}
        for key, cost in entries.items():
            if not isinstance(key, tuple) and key not in _OUTCOMES:
                raise InputError(f"There is no outcome {quoted(key)}. {_EXAMPLE}")
            if not isinstance(cost, Real) or not 0 <= float(cost) < math.inf:
                raise InputError(f"A cost must be a number, 0 or more; got {quoted(cost)} for {quoted(key)}.")
        return cls(entries)

    def __str__(self) -> str:
        if self.table is not None:
            return str(self.table.tolist())
        named = {key: key if key in _OUTCOMES else f"{key[0]}>{key[1]}" for key in self.entries}
        return ",".join(f"{named[key]}={cost:g}" for key, cost in self.entries.items())

    @property
    def needs_positive(self) -> bool:
        """Whether any cost is by outcome, which depends on the positive class."""
        return any(key in _OUTCOMES for key in self.entries)

    def matrix(self, classes: Sequence[Label], positive: int | None = None) -> Floats:
        """cost[true, predicted], in the order of `classes`."""
        if self.table is not None:
            if len(self.table) != len(classes):
                raise InputError(
                    f"The cost matrix has {len(self.table)} rows, but the classes are {listed(classes)}."
                )
            return self.table
        matrix = 1 - np.eye(len(classes))
        is_positive = np.arange(len(classes)) == positive
        for key, cost in self.entries.items():
            if key not in _OUTCOMES:
                matrix[_place(key[0], classes), _place(key[1], classes)] = cost
            elif positive is None:
                raise which_is_positive(classes)
            else:
                true, predicted = _OUTCOMES[key]
                matrix[np.ix_(is_positive == true, is_positive == predicted)] = cost
        if not matrix.any():
            raise InputError("Every cost is zero, so no decision is better than another.")
        return matrix

    def by_outcome(self, classes: Sequence[Label], positive: int) -> dict[str, float]:
        """The costs of fn, fp, tp and tn; two classes."""
        matrix = self.matrix(classes, positive)
        place = {True: positive, False: 1 - positive}
        return {name: float(matrix[place[true], place[said]]) for name, (true, said) in _OUTCOMES.items()}

    def regrets(self, classes: Sequence[Label], positive: int) -> tuple[float, float]:
        """How much more a false negative and a false positive cost than the right decision; two classes."""
        costs = self.by_outcome(classes, positive)
        return costs["fn"] - costs["tp"], costs["fp"] - costs["tn"]

    def metric(self) -> Metric:
        """The mean cost per row under these costs."""
        return with_costs(METRICS[0], self)


def with_costs(metric: Metric, costs: Costs) -> Metric:
    """The metric under these costs, if it is one that takes costs."""
    if "cost" not in metric.parameters:
        return metric
    return metric.with_options(cost=costs)


def _parsed(item: str) -> tuple[Any, float]:
    key, _, cost = item.rpartition("=")
    # Searched from the second character, since a label such as ">50K" may start with the sign.
    cut = key.strip().find(">", 1)
    key = key.strip()
    try:
        return (key[:cut].strip(), key[cut + 1 :].strip()) if cut > 0 else key.lower(), float(cost)
    except ValueError:
        raise InputError(f"Cannot read the cost {quoted(item)}. {_EXAMPLE}") from None


def _place(label: object, classes: Sequence[Label]) -> int:
    place = find_class(label, classes)
    if place is None:
        raise unknown("class, as the costs have it,", label, classes)
    return place


def _matrix(rows: Predictions, cost: Costs | None) -> Floats:
    if cost is None:
        raise InputError(f"This metric needs costs (--cost on the command line). {_EXAMPLE}")
    return cost.matrix(rows.classes, rows.positive)


def _incurred(rows: Predictions, cost: Costs | None) -> tuple[Array]:
    return (_matrix(rows, cost).ravel().take(rows.truth * len(rows.classes) + rows.output("labels")),)


def _incurred_and_worst(rows: Predictions, cost: Costs | None) -> tuple[Array, Array]:
    return *_incurred(rows, cost), _matrix(rows, cost).max(axis=1).take(rows.truth)


_COSTS = {
    "cost": Option(None, Costs.of, "Such as 'fn=5,fp=1' or 'cat>dog=5', a mapping, or a matrix.", "2>0=5")
}

METRICS = (
    Metric(
        "cost_error",
        "cost-sensitive error: mean of cost[true, predicted]",
        Sums(_incurred),
        mean,
        needs="labels",
        better="lower",
        bounds=(0.0, math.inf),
        narrower_bounds=lambda rows, cost: (0.0, float(_matrix(rows, cost).max())),
        parameters=_COSTS,
    ),
    Metric(
        "cost_accuracy",
        "cost-sensitive accuracy: 1 − cost / cost of the worst prediction for every row",
        Sums(_incurred_and_worst),
        lambda _weight, incurred, worst: 1 - incurred / worst,
        needs="labels",
        varies_as="mean",
        why_undefined=lambda _rows: "no error on these rows costs anything",
        parameters=_COSTS,
    ),
)
