"""What one pass keeps of each part: enough for the parts together to be interpreted as the whole table would be."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from foldwise.core import limits
from foldwise.core.arrays import Array, Column
from foldwise.core.inputs import as_array, as_numbers
from foldwise.core.labels import as_labels
from foldwise.core.targets import exact_hits, holds_numbers, is_whole
from foldwise.studies.compare.options import Columns

_SPREAD_ROWS = 1_000
_HEAD = 5_000
# The rules for respelt and recoded labels ask whether one occurs twice, or ten times.
_ROWS_OF_A_LABEL = 10
_ROWS_OF_ONE_AMONG_MANY = 2
_MANY_LABELS = 200


@dataclass(frozen=True)
class Digest:
    """Some of a part's rows, at `places`, that show every label and extreme; and counts of all its rows.

    `hits` counts, for each model, the rows in which it gives the truth's number exactly.
    """

    columns: Columns
    places: Array
    rows: int
    weighted_rows: int
    hits: Array
    groups: Array | None
    subgroups: Array | None


def digest_of(columns: Columns) -> Digest | None:
    rows = len(columns.truth)  # type: ignore[arg-type]
    if not rows:
        return None
    telling = [np.arange(0, rows, -(-rows // _SPREAD_ROWS))]
    _each([columns], lambda values: telling.append(_telling_rows(values[0])))
    tables = [output for output in columns.outputs.values() if isinstance(output, dict)]
    # Single columns may turn out to be one model's probabilities.
    for table in tables or [dict(columns.outputs)]:
        if len(table) > 1 and all(map(holds_numbers, table.values())):
            sums = sum(as_numbers(column, "a column") for column in table.values())
            telling.append(np.array([np.argmin(sums), np.argmax(sums)]))
    places = np.unique(np.concatenate(telling))
    weighted = None if columns.weights is None else as_numbers(columns.weights, "the weights") > 0
    subgroups = _present(columns.by, "the subgroups", None)
    if subgroups is not None:  # So many are refused anyway.
        subgroups = subgroups[: limits.SUBGROUPS + 1]
    return Digest(
        columns=_each([columns], lambda values: values[0][places]),
        places=places,
        rows=rows,
        weighted_rows=rows if weighted is None else int(np.count_nonzero(weighted)),
        hits=np.array([_hits(columns.truth, output) for output in columns.outputs.values()]),
        groups=_present(columns.groups, "the groups", weighted),
        subgroups=subgroups,
    )


def sample_of(digests: Sequence[Digest]) -> Columns:
    import polars as pl

    def joined(values: list[Column]) -> Column:
        return pl.concat([column.to_frame() for column in values], how="vertical_relaxed").to_series()

    return _each([digest.columns for digest in digests], joined)


def _each(columns: Sequence[Columns], function: Callable[[list[Column]], Column]) -> Columns:
    """`function` of the same column of several parts, for the truth, the outputs and the weights."""

    def of(values: list[Column]) -> Column:
        if isinstance(values[0], dict):
            return {key: function([each[key] for each in values]) for key in values[0]}
        return None if values[0] is None else function(values)

    outputs = {name: of([part.outputs[name] for part in columns]) for name in columns[0].outputs}
    return Columns(of([part.truth for part in columns]), outputs, of([part.weights for part in columns]))


def _telling_rows(values: Column) -> Array:
    role = "a column"
    extremes = []
    if holds_numbers(values):
        numbers = as_numbers(values, role, keep_float32=True)
        extremes = [numbers.argmin(), numbers.argmax()]
        is_fraction = numbers[:_HEAD] % 1 != 0
        if is_fraction.any() and len(np.unique(numbers[:_HEAD])) > _MANY_LABELS:
            return np.array([*extremes, is_fraction.argmax()])
        if values.dtype.is_float():
            extremes.append(np.argmax(numbers % 1 != 0))
    labels = as_labels(values, role)
    wanted = _ROWS_OF_A_LABEL if len(labels.classes) <= _MANY_LABELS else _ROWS_OF_ONE_AMONG_MANY
    # Most labels occur often enough in the first rows, so only the others are looked for in the rest.
    is_rare = np.bincount(labels.codes[:_HEAD], minlength=len(labels.classes)) < wanted
    later = _HEAD + np.flatnonzero(is_rare[labels.codes[_HEAD:]]) if is_rare.any() else np.empty(0, np.intp)
    rows = np.append(np.arange(min(len(values), _HEAD)), later)
    rows = rows[np.argsort(labels.codes[rows], kind="stable")]
    codes = labels.codes[rows]
    among_its_own = np.arange(len(rows)) - np.searchsorted(codes, codes)
    return np.append(rows[(among_its_own < wanted) & (codes <= limits.CLASSES)], np.array(extremes, np.intp))


def _hits(truth: Column, output: Column) -> int:
    if holds_numbers(truth) and holds_numbers(output) and is_whole(as_array(output, "a column")):
        return exact_hits(truth, output)
    return 0


def _present(values: Column | None, role: str, kept: Array | None) -> Array | None:
    if values is None:
        return None
    labels = as_labels(values, role)
    counts = np.bincount(labels.codes if kept is None else labels.codes[kept])
    return np.array(labels.classes)[np.flatnonzero(counts)]
