"""Which subgroups the columns of `by` make, and what their standings show together."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from foldwise.core import limits
from foldwise.core.arrays import Array, Column, Label
from foldwise.core.errors import NeedsAllRows, quoted
from foldwise.core.inputs import check_count
from foldwise.core.labels import Labels, as_labels, recoded
from foldwise.core.notes import Note
from foldwise.inference.elimination import among_subgroups
from foldwise.inference.standings import Standings
from foldwise.stats.result import TestResult
from foldwise.stats.tails import SMALLEST_P, Question
from foldwise.studies.compare.gains import Gain

# More distinct numbers than this are measurements, unless they count from 0 or 1 to at most the second limit.
_FEW_NUMBERS, _FEW_CODES = 20, 60
_BINS = 5


@dataclass(frozen=True)
class Subgroup:
    """The rows that have one `value` in a `column` of `by`, and the models' standings on them."""

    column: str
    value: str
    rows: int
    standings: Standings

    @property
    def title(self) -> str:
        return f"{self.column}={self.value}" if self.column else f"subgroup {self.value}"


def is_binned(values: Sequence[Label] | Array, bins: int | None) -> bool:
    """From a column's distinct values, in order."""
    if bins == 0 or not len(values) or isinstance(values[0], str):
        return False
    if bins is not None:
        return len(values) > bins
    first = values[0]
    are_codes = len(values) <= _FEW_CODES and first in (0, 1) and (np.diff(values) == 1).all()
    return len(values) > _FEW_NUMBERS and not are_codes


def check_subgroups(count: int) -> None:
    limits.check_limit(count, limits.SUBGROUPS, "subgroups", "Is it a column of ids?")


def check_streamable(values: Array, bins: int | None = None) -> None:
    """From the distinct values that some parts hold."""
    if is_binned(values, bins):
        raise NeedsAllRows(
            "Cutting a column of numbers into subgroups needs all the rows in memory. "
            "Cut it first, or keep each value apart with --bins 0."
        )
    check_subgroups(len(values))


def read_slices(by: Mapping[str, Column], bins: int | None, notes: list[str]) -> dict[str, Labels]:
    if bins is not None:
        check_count(bins, "The number of bins", least=0)
    slices = {}
    for name, column in by.items():
        labels = as_labels(column, "the subgroups")
        if is_binned(labels.classes, bins):
            labels = _in_bins(labels, bins or _BINS)
            text = (
                f"The numbers of {quoted(name) if name else 'the subgroups'} are cut into {len(labels.classes)} "
                "ranges of about equal size; --bins 0 keeps each value apart."
            )
            notes.append(Note(text, "reading"))
        slices[name] = labels
    check_subgroups(sum(len(labels.classes) for labels in slices.values()))
    return slices


def _in_bins(labels: Labels, bins: int) -> Labels:
    """Equal values stay together. A range is named by the least and the greatest value in it."""
    counts = labels.counts()
    values = np.array(labels.classes, np.float64)
    quantile = ((np.cumsum(counts) - counts / 2) * bins / counts.sum()).astype(int)
    _, starts, codes = np.unique(quantile, return_index=True, return_inverse=True)
    ends = np.column_stack([values[starts], values[np.append(starts[1:], len(values)) - 1]])

    for digits in range(4, 18):
        texts = [[_spelt(value, digits) for value in pair] for pair in ends.tolist()]
        if len(np.unique(texts)) == len(np.unique(ends)):
            break
    return Labels(recoded(labels.codes, codes), tuple(" to ".join(dict.fromkeys(pair)) for pair in texts))


def _spelt(value: float, digits: int) -> str:
    return f"{value:.0f}" if value.is_integer() and abs(value) < 1e15 else f"{value:.{digits}g}"


def natural_order(text: str) -> list[tuple[float, str]]:
    """A key that puts "ward 2" before "ward 10"."""
    parts = re.split(r"((?:^-)?\d+(?:\.\d+)?(?:e[-+]\d+)?)", text)
    return [(float(part), "") if place % 2 else (0.0, part.casefold()) for place, part in enumerate(parts)]


def side_by_side(found: Mapping[str, Mapping[str, tuple[int, Standings]]]) -> dict[str, Subgroup]:
    """From the rows and the standings of each value of each column. Tests then allow for the number of subgroups."""
    count = sum(map(len, found.values()))
    subgroups = {}
    for column, by_value in found.items():
        for value in sorted(by_value, key=natural_order):
            rows, standings = by_value[value]
            subgroup = Subgroup(column, value, rows, among_subgroups(standings, count))
            subgroups[value if len(found) == 1 else subgroup.title] = subgroup
    return subgroups


def variation_across(gains: Sequence[Gain]) -> TestResult | None:
    """Cochran's (1954) test of whether a gain is the same in the subgroups of one column.

    Each subgroup's distance from the common gain is judged by its own interval, which allows for few rows.
    """
    tests = [
        gain.pair.test for gain in gains if gain.pair.test.low < gain.pair.test.effect < gain.pair.test.high
    ]
    if len(tests) < 2:
        return None
    question = Question(confidence=gains[0].confidence)
    effect, low, high = (np.array([getattr(t, key) for t in tests]) for key in ("effect", "low", "high"))
    df = np.array([t.df if isinstance(t.df, int | float) and t.df > 0 else 1e9 for t in tests])

    common = np.average(effect, weights=((high - low).min() / (high - low)) ** 2)
    reach = np.where(common < effect, effect - low, high - effect)
    t = special.stdtrit(df, question.tail) * np.abs(effect - common) / reach
    z = special.ndtri(np.maximum(special.stdtr(df, t), SMALLEST_P))
    return question.chi_square("cochran_homogeneity", float(z @ z), len(tests) - 1)
