"""A comparison of more rows than fit in memory: each pass reads the parts again, and their tallies merge."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np

from foldwise.core import limits
from foldwise.core.arrays import Array, Column
from foldwise.core.errors import InputError, RowError, counted
from foldwise.core.inputs import as_array, as_numbers, frozen
from foldwise.core.labels import as_labels, recoded
from foldwise.core.progress import progress
from foldwise.experiment.parts import part_map
from foldwise.inference.fixed_models import evaluation
from foldwise.inference.passes import Chunk, Design, Kept, Plan, Request, added, run, together, whole_of
from foldwise.inference.units import Groups, Units
from foldwise.metrics.metric import Metric
from foldwise.studies.compare.options import Columns, CompareOptions, Interpretation, interpret
from foldwise.studies.compare.result import Comparison

# Up to this many predictions are loaded for curves, if a page or a chart asks for them.
_CHARTED_PREDICTIONS = 25_000_000
_HEAD = 5_000
_FIRST_ROWS = 1_000


@dataclass(frozen=True)
class _Digest:
    """A few of a part's rows, at `places`, that show every label and extreme; and the counts of all its rows."""

    columns: Columns
    places: Array
    rows: int
    weighted_rows: int
    groups: Array | None


def _each(columns: Sequence[Columns], function: Callable[[list[Column]], Column]) -> Columns:
    """`function` of the same column of several parts, for every column but the groups."""

    def of(values: list[Column]) -> Column:
        if isinstance(values[0], dict):
            return {key: function([each[key] for each in values]) for key in values[0]}
        return None if values[0] is None else function(values)

    outputs = {name: of([part.outputs[name] for part in columns]) for name in columns[0].outputs}
    return Columns(of([part.truth for part in columns]), outputs, of([part.weights for part in columns]))


def _telling_rows(values: Column) -> Array:
    role = "a column"
    head = as_array(values[:_HEAD], role)
    if head.dtype.kind == "f" and not (head == np.rint(head)).all() and len(np.unique(head)) > limits.CLASSES:
        numbers = as_numbers(values, role)
        return np.array([numbers.argmin(), numbers.argmax()])
    labels = as_labels(values, role)
    first = np.empty(len(labels.classes), np.intp)
    first[labels.codes[::-1]] = np.arange(len(labels.codes))[::-1]
    return np.append(first[: limits.CLASSES + 1], first[-1])


def digest_of(columns: Columns) -> _Digest | None:
    rows = len(columns.truth)  # type: ignore[arg-type]
    if not rows:
        return None
    telling = [np.arange(min(rows, _FIRST_ROWS))]
    _each([columns], lambda values: telling.append(_telling_rows(values[0])))
    places = np.unique(np.concatenate(telling))
    kept = slice(None) if columns.weights is None else as_numbers(columns.weights, "the weights") > 0
    groups = None
    if columns.groups is not None:
        labels = as_labels(columns.groups, "the groups")
        groups = np.array(labels.classes)[np.flatnonzero(np.bincount(labels.codes[kept]))]
    weighted = rows if isinstance(kept, slice) else int(np.count_nonzero(kept))
    return _Digest(_each([columns], lambda values: values[0][places]), places, rows, weighted, groups)


def _joined(values: list[Column]) -> Column:
    import polars as pl

    return pl.concat([column.to_frame() for column in values], how="vertical_relaxed").to_series()


@dataclass(frozen=True)
class _Reader:
    """Reads any part as the whole would be read: the same classes, groups and origin."""

    meaning: Interpretation
    groups: Array | None
    origin: float | None

    def answer(self, request: Request, first_row: int, start: int, columns: Columns) -> Any:
        try:
            chunk = Chunk(self.meaning.read(columns))
        except RowError as error:
            raise error.renumbered(first_row + error.row) from None
        if self.groups is not None:
            labels = as_labels(columns.groups, "the groups")
            chunk = replace(
                chunk, groups=frozen(recoded(labels.codes, np.searchsorted(self.groups, labels.classes)))
            )
        if (weights := chunk.models[0].weights) is not None and not weights.all():
            chunk = chunk.take(weights > 0)
        return request(
            Chunk([replace(model, origin=self.origin) for model in chunk.models], chunk.groups, start)
        )


def compare_parts(
    parts: Sequence[Any], options: CompareOptions, scheduler: Any = None, known: Sequence[_Digest | None] = ()
) -> Comparison:
    """Each part is a function that gives `Columns` of Polars series, or a Dask `delayed` of them.

    `known` has the digests that an earlier pass has already made.
    """
    if isinstance(options.threshold, str) or options.target_error is not None:
        raise InputError("A threshold goal or a target error needs all the rows in memory.")
    known = known or [None] * len(parts)
    unread = [part for part, digest in zip(parts, known, strict=True) if digest is None]
    fresh = iter(list(mapped(scheduler, [digest_of] * len(unread), unread, "Reading")) if unread else ())
    found = [digest or next(fresh) for digest in known]
    parts = [part for part, digest in zip(parts, found, strict=True) if digest]
    digests = [digest for digest in found if digest]
    if not parts:
        raise InputError("There are no rows in any part.")
    first_rows = np.cumsum([0, *(digest.rows for digest in digests)]).tolist()
    starts = np.cumsum([0, *(digest.weighted_rows for digest in digests)]).tolist()
    sample = _each([digest.columns for digest in digests], _joined)
    try:
        meaning = interpret(sample, options)
        head = Chunk(meaning.read(sample))
    except RowError as error:
        places = np.concatenate(
            [digest.places + first for digest, first in zip(digests, first_rows, strict=False)]
        )
        raise error.renumbered(int(places[error.row])) from None
    if meaning.goal and not all(model.has("labels") for model in head.models):
        raise InputError(
            "Choosing a threshold for costs needs all the rows in memory; give the threshold as a number."
        )
    groups = (
        None
        if digests[0].groups is None
        else np.unique(np.concatenate([digest.groups for digest in digests]))
    )
    first = head.models[0]
    reading = meaning.reading.for_parts()
    reader = _Reader(
        replace(meaning, reading=reading), groups, None if first.classes else float(first.truth[0])
    )
    used = [place for place, digest in enumerate(digests) if digest.weighted_rows]

    def summed(request: Request) -> Any:
        work = [partial(reader.answer, request, first_rows[place], starts[place]) for place in used]
        return reduce(added, mapped(scheduler, work, [parts[place] for place in used], "Tallying"))

    names = list(meaning.names)
    design = Design(
        head, starts[-1], Units(starts[-1]) if groups is None else Groups(len(groups)), in_memory=False
    )
    plans = [
        evaluation(names, meaning.metrics, design, options.inference, True),
        _remarks(meaning.metrics, design),
    ]
    standings, remarks = run(together(plans), summed)
    notes = [*meaning.reading.notes, *remarks]
    if first_rows[-1] > design.rows:
        notes.append(f"Left out: {counted(first_rows[-1] - design.rows, 'row')} of weight 0.")
    load = (
        (lambda: run(whole_of(design), summed)) if design.rows * len(names) <= _CHARTED_PREDICTIONS else None
    )
    return Comparison(standings, options, design, load, notes)


def mapped(
    scheduler: str | None, work: Sequence[Callable[[Any], Any]], parts: Sequence[Any], verb: str
) -> Iterator[Any]:
    with progress(verb, len(parts)) as advance:
        for outcome in part_map(work, parts, scheduler):
            advance(1)
            yield outcome


def _remarks(metrics: Sequence[Metric], design: Design) -> Plan[list[str]]:
    """Remarks on labels concern the classes, which the sample shows; those on probabilities concern single rows."""

    def of(needs: str, chunk: Chunk) -> list[str]:
        return [
            note for m in metrics if m.needs == needs for rows in chunk.models for note in m.remarks(rows)
        ]

    return of("labels", design.sample) + (yield lambda chunk: Kept(of("probabilities", chunk))).items


def parts_of_dask(columns: Columns) -> list[Any]:
    """Columns of one Dask data frame, partition by partition."""
    import dask
    import polars as pl

    given: list[Any] = [columns.truth, *columns.outputs.values(), columns.weights, columns.groups]
    partitions = {getattr(values, "npartitions", None) for values in given if values is not None}
    if len(partitions) > 1:
        raise InputError("All the columns must come from one Dask data frame; their partitions differ.")

    def converted(truth: Column, outputs: dict[str, Column], weights: Column, groups: Column) -> Columns:
        def series(values: Column) -> Column:
            if values is not None and values.ndim == 2:
                return {str(name): series(values[name]) for name in values.columns}
            return None if values is None else pl.from_pandas(values)

        return Columns(
            series(truth), {n: series(v) for n, v in outputs.items()}, series(weights), series(groups)
        )

    def pieces(values: Column) -> list[Any]:
        return [None] * given[0].npartitions if values is None else values.to_delayed()

    outputs = [
        dict(zip(columns.outputs, row, strict=True))
        for row in zip(*map(pieces, columns.outputs.values()), strict=True)
    ]
    rows = zip(pieces(columns.truth), outputs, pieces(columns.weights), pieces(columns.groups), strict=True)
    return [dask.delayed(converted)(*row) for row in rows]
