"""Rows of any kind, such as sentences, which only a user's own code can score."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from foldwise.core.arrays import Array, Column, Floats
from foldwise.core.direction import Better, check_direction
from foldwise.core.errors import InputError
from foldwise.core.inputs import (
    as_numbers,
    as_weights,
    check_aligned,
    frozen,
    is_missing,
    library_of,
    refuse_row,
)
from foldwise.core.outputs import Coding, ReadOptions
from foldwise.core.predictions import Predictions
from foldwise.metrics.inputs import Input
from foldwise.metrics.metric import Metric
from foldwise.metrics.sums import Sums
from foldwise.metrics.tally import Formula, Options

Statistics = Callable[[Any, Any], Any]


@dataclass(slots=True)
class GivenRows(Predictions):
    """`truth` and `values` number these rows among all those `given`: the user's truth and predictions, as they came."""

    given: tuple[Any, Any] = (None, None)
    statistics: dict[Statistics, Floats] = field(default_factory=dict)

    def columns_at(self, places: Array) -> tuple[Any, Any]:
        truth, predicted = (_taken(column, self.truth[places]) for column in self.given)
        return truth, predicted


class _RowList(list[Any]):
    """A list, as libraries for text demand, that compares row by row, as functions written for arrays assume."""

    def __eq__(self, other: Any) -> Any:
        return np.array([mine == theirs for mine, theirs in zip(self, other, strict=True)])

    def __ne__(self, other: Any) -> Any:
        return ~(self == other)


def _taken(column: Any, rows: Array) -> Any:
    if isinstance(column, list):
        return _RowList(column[row] for row in rows.tolist())
    return column.take(rows) if library_of(column) in ("pandas", "pyarrow") else column[rows]


def _kept(column: Column, role: str) -> Any:
    """Tables, and lists of anything but numbers, stay as they are. Any other column becomes an array."""
    if hasattr(column, "columns"):
        return column
    if hasattr(column, "toarray"):
        return column.toarray()
    rows = np.asarray(column) if hasattr(column, "__array__") else list(column)
    if getattr(rows, "ndim", 1) == 1 and any(missing := list(map(is_missing, rows))):
        raise refuse_row(role, missing.index(True), "a missing value")
    return np.asarray(rows) if len(rows) and isinstance(rows[0], int | float | np.number) else rows


def _read(
    truth: Column, outputs: Mapping[str, Column], options: ReadOptions, weights: Column | None
) -> list[Predictions]:
    if options.settled:
        raise InputError("A function of any rows needs them all in memory.")
    options.found = Coding([])
    check_aligned({"the truth": truth, **outputs, "the weights": weights})
    true = _kept(truth, "the truth")
    checked = as_weights(weights)
    numbers = frozen(np.arange(len(true)))
    return [
        GivenRows(numbers, values=numbers, weights=checked, given=(true, _kept(column, role)))
        for role, column in outputs.items()
    ]


ANY_ROWS = Input("rows of any kind", _read)


class _SummedStatistics(Sums):
    """The user's formula takes plain numbers, so it is applied to one replicate at a time."""

    def __init__(self, statistics: Statistics) -> None:
        super().__init__(self._of_rows)
        self._statistics = statistics

    def _shared(self, rows: Predictions) -> Predictions:
        assert isinstance(rows, GivenRows)
        if self._statistics not in rows.statistics:
            truth, predicted = (np.asarray(each) if hasattr(each, "columns") else each for each in rows.given)
            found = list(map(self._statistics, truth, predicted))
            rows.statistics[self._statistics] = as_numbers(found, "the statistics", dimensions=(2,))
        return rows

    def _of_rows(self, rows: Predictions) -> tuple[Array, ...]:
        assert isinstance(rows, GivenRows)
        return tuple(rows.statistics[self._statistics][rows.truth].T)

    def apply(self, formula: Formula, totals: Array, _rows: Predictions, _options: Options) -> Array:
        def of(sums: list[float]) -> float:
            try:
                with np.errstate(all="ignore"):
                    return float(formula(*sums))
            except ArithmeticError:
                return math.nan
            except ValueError:
                # Such as the logarithm of 0, in a resample. On all the rows, the user should see it.
                if totals.ndim == 1:
                    raise
                return math.nan

        return np.reshape([of(sums) for sums in np.atleast_2d(totals)[:, 1:].tolist()], totals.shape[:-1])

    def gradient(self, formula: Formula, totals: Floats, rows: Predictions, options: Options) -> Floats:
        steps = 1e-6 * np.where(totals == 0, 1.0, np.abs(totals))
        above, below = (
            self.apply(formula, totals + np.diag(step), rows, options) for step in (steps, -steps)
        )
        return (above - below) / (2 * steps)


def from_statistics(
    statistics: Callable[[Any, Any], Sequence[float]],
    formula: Callable[..., float],
    *,
    name: str,
    better: Better,
    bounds: tuple[float, float] = (-math.inf, math.inf),
) -> Metric:
    """Make a metric that is a formula over statistics summed across items, as WER and BLEU are.

    Each item is scored once, and only the sums are resampled, so intervals and paired tests are quick.

    Args:
        statistics: From one item's truth and prediction, which may be anything, to a few numbers.
        formula: From the sums of those numbers, one argument each, to the metric.
        name: Its name in results.
        better: "higher" or "lower".
        bounds: The least and the greatest value that it can take.

    >>> def words_found(truth, said):
    ...     return len(set(truth.split()) & set(said.split())), len(truth.split())
    >>> found = fw.metrics.from_statistics(words_found, lambda hits, words: hits / words, name="found", better="higher")
    >>> found(["a red fox", "dogs"], ["a fox", "dogs"])
    0.75
    """
    check_direction(better)
    return Metric(
        name,
        "a user's formula over summed statistics",
        _SummedStatistics(statistics),
        formula,
        needs="values",
        reads=ANY_ROWS,
        better=better,
        bounds=bounds,
    )
