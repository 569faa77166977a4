"""A comparison of more rows than fit in memory: each pass reads the parts again, and their tallies merge."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial, reduce
from typing import Any

import numpy as np

from foldwise.core.arrays import Array, Codes, Column
from foldwise.core.errors import InputError, RowError, counted
from foldwise.core.inputs import frozen
from foldwise.core.labels import as_labels, recoded
from foldwise.core.progress import progress
from foldwise.experiment.parts import part_map
from foldwise.inference.fixed_models import evaluation
from foldwise.inference.passes import Chunk, Design, Kept, Plan, Request, added, run, together, whole_of
from foldwise.inference.standings import Standings
from foldwise.inference.units import Groups, Units
from foldwise.metrics.metric import Metric
from foldwise.studies.compare.digests import Digest, digest_of, sample_of
from foldwise.studies.compare.interpretation import Interpretation, interpret
from foldwise.studies.compare.options import (
    STREAMED_ROLES,
    Columns,
    CompareOptions,
)
from foldwise.studies.compare.result import Comparison
from foldwise.studies.compare.slices import check_streamable, side_by_side
from foldwise.studies.compare.subgroups import by_subgroup

# Up to this many predictions are loaded for curves, if a page or a chart asks for them.
_CHARTED_PREDICTIONS = 25_000_000


@dataclass(frozen=True)
class _Reader:
    """Reads any part as the whole would be read: the same classes, groups, subgroups and origin."""

    meaning: Interpretation
    groups: Array | None
    subgroups: Array | None
    origin: float | None

    def answer(self, request: Request, first_row: int, start: int, columns: Columns) -> Any:
        try:
            models = self.meaning.read(columns)
        except RowError as error:
            raise error.renumbered(first_row + error.row) from None
        weights = models[0].weights
        kept = slice(None) if weights is None or weights.all() else weights > 0
        chunk = Chunk(
            [replace(model.take(kept), origin=self.origin) for model in models],
            groups=_codes_among(self.groups, columns.groups, kept),
            start=start,
            subgroups=_codes_among(self.subgroups, columns.by, kept),
        )
        return request(chunk)


def _codes_among(known: Array | None, values: Column | None, kept: Array | slice) -> Codes | None:
    if known is None:
        return None
    labels = as_labels(values, "a column")
    # A part may hold only numbers of a column that has words elsewhere.
    places = np.searchsorted(known, np.array(labels.classes).astype(known.dtype))
    return frozen(recoded(labels.codes, places)[kept])


def _union(of_parts: Sequence[Array | None]) -> Array | None:
    present = [labels for labels in of_parts if labels is not None and len(labels)]
    return np.unique(np.concatenate(present)) if present else None


def compare_parts(
    parts: Sequence[Any],
    options: CompareOptions,
    scheduler: Any = None,
    known: Sequence[Digest | None] = (),
    by_name: str = "",
) -> Comparison:
    """Each part is a function that gives `Columns` of Polars series, or a Dask `delayed` of them.

    `known` has the digests that an earlier pass has already made.
    """
    if (options.goal and options.threshold is not None) or options.target_error is not None:
        raise InputError("A threshold goal or a target error needs all the rows in memory.")
    parts, digests = _digested(parts, known or [None] * len(parts), scheduler)
    first_rows = np.cumsum([0, *(digest.rows for digest in digests)]).tolist()
    starts = np.cumsum([0, *(digest.weighted_rows for digest in digests)]).tolist()
    meaning, sample = _interpreted(digests, first_rows, options)
    groups = _union([digest.groups for digest in digests])
    subgroups = _union([digest.subgroups for digest in digests])
    if subgroups is not None:
        check_streamable(subgroups, options.bins)
    first = sample.models[0]
    reader = _Reader(
        replace(meaning, reading=meaning.reading.for_parts()),
        groups=groups,
        subgroups=subgroups,
        origin=None if first.classes else float(first.truth[0]),
    )
    used = [place for place, digest in enumerate(digests) if digest.weighted_rows]

    def summed(request: Request) -> Any:
        work = [partial(reader.answer, request, first_rows[place], starts[place]) for place in used]
        return reduce(added, mapped(scheduler, work, [parts[place] for place in used], "Tallying"))

    def plan_of(own: Design, _rows: Array | None = None) -> Plan[Standings]:
        return evaluation(meaning.names, meaning.metrics, own, meaning.inference(options), baselines=True)

    rows = starts[-1]
    design = Design(sample, rows, Units(rows) if groups is None else Groups(len(groups)), in_memory=False)
    plans: list[Plan[Any]] = [plan_of(design), _remarks(meaning.metrics, design)]
    if subgroups is not None:
        plans.append(by_subgroup(design, plan_of))
    standings, remarks, *by_code = run(together(plans), summed)
    notes = [*meaning.reading.notes, *remarks]
    if first_rows[-1] > rows:
        notes.append(f"Left out: {counted(first_rows[-1] - rows, 'row')} of weight 0.")
    is_charted = rows * len(meaning.names) <= _CHARTED_PREDICTIONS
    load = (lambda: run(whole_of(design), summed)) if is_charted else None
    result = Comparison(standings, options, design, load, meaning.criteria, notes)
    if subgroups is not None:
        result.subgroups = side_by_side(
            {by_name: {str(subgroups[code]): own for code, own in by_code[0].items()}}
        )
    return result


def _digested(
    parts: Sequence[Any], known: Sequence[Digest | None], scheduler: Any
) -> tuple[list[Any], list[Digest]]:
    """The parts that have rows, and their digests."""
    unread = [part for part, digest in zip(parts, known, strict=True) if digest is None]
    fresh = iter(list(mapped(scheduler, [digest_of] * len(unread), unread, "Reading")) if unread else ())
    digests = [digest or next(fresh) for digest in known]
    if not any(digests):
        raise InputError("There are no rows in any part.")
    return [part for part, digest in zip(parts, digests, strict=True) if digest], list(filter(None, digests))


def _interpreted(
    digests: Sequence[Digest], first_rows: Sequence[int], options: CompareOptions
) -> tuple[Interpretation, Chunk]:
    """What the columns mean, and a sample read in that way."""
    columns = sample_of(digests)
    hit_rate = np.sum([digest.hits for digest in digests], axis=0).max() / first_rows[-1]
    try:
        meaning = interpret(columns, options, hit_rate)
        sample = Chunk(meaning.read(columns))
    except RowError as error:
        places = np.concatenate(
            [digest.places + first for digest, first in zip(digests, first_rows, strict=False)]
        )
        raise error.renumbered(int(places[error.row])) from None
    if options.goal and not all(model.has("labels") for model in sample.models):
        raise InputError(
            "Choosing a threshold for costs needs all the rows in memory; give the threshold as a number."
        )
    return meaning, sample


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

    named = {field.name: getattr(columns, field.name) for field in fields(columns) if field.name != "outputs"}
    of_rows = {role: values for role, values in named.items() if values is not None}
    if unserved := of_rows.keys() - {"truth", *STREAMED_ROLES}:
        raise InputError(
            f"{min(unserved)}= needs all the rows in memory: call .compute() on the data frame first."
        )
    if isinstance(columns.by, Mapping) or getattr(columns.by, "ndim", 1) > 1:
        raise InputError("Subgroups by several columns need all the rows in memory: call .compute() first.")
    given = [*of_rows.values(), *columns.outputs.values()]
    if len({getattr(values, "npartitions", None) for values in given}) > 1:
        raise InputError("All the columns must come from one Dask data frame; their partitions differ.")

    def series(values: Column) -> Column:
        if values.ndim == 2:
            return {str(name): series(values[name]) for name in values.columns}
        return pl.from_pandas(values)

    roles, models = list(of_rows), list(columns.outputs)

    def converted(*pieces: Column) -> Columns:
        outputs = dict(zip(models, map(series, pieces[len(roles) :]), strict=True))
        return Columns(outputs=outputs, **dict(zip(roles, map(series, pieces), strict=False)))

    partitions = zip(*(values.to_delayed() for values in given), strict=True)
    return [dask.delayed(converted)(*pieces) for pieces in partitions]
