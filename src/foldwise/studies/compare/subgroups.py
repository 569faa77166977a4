"""Every figure again for each subgroup, whether the rows are in memory or come in parts."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from foldwise.core.arrays import Array
from foldwise.core.inputs import frozen
from foldwise.core.labels import rows_by_code
from foldwise.inference.passes import Chunk, Design, Plan, Request, run_on, together

Outcome = TypeVar("Outcome")


def by_subgroup(
    design: Design, plan_of: Callable[[Design, Array | None], Plan[Outcome]]
) -> Plan[dict[int, tuple[int, Outcome]]]:
    """For each code in the chunks' `subgroups`: its number of rows, and the outcome of a plan on them alone.

    `plan_of` is given a subgroup's design and, in memory, the positions of its rows.
    """
    if design.in_memory:
        outcomes = {}
        for code, rows in _rows_of_each(design.sample):
            models = design.sample.take(rows).models
            own = Design.of(models, design.units.subset(rows).of_subgroup(models))
            outcomes[code] = len(rows), run_on(plan_of(own, rows), own.sample)
        return outcomes
    extents: dict[int, _Extent] = dict(sorted((yield _extents).items()))
    plans = [plan_of(extent.design_within(design), None) for extent in extents.values()]
    found = yield from together(plans, partial(_Routing, extents))
    return {code: (extents[code].rows, outcome) for code, outcome in zip(extents, found, strict=True)}


def _rows_of_each(chunk: Chunk) -> Iterator[tuple[int, Array]]:
    assert chunk.subgroups is not None
    return ((code, rows) for code, rows in enumerate(rows_by_code(chunk.subgroups)) if len(rows))


@dataclass(frozen=True)
class _Extent:
    """Where a subgroup lies: its rows in each chunk, by the chunk's start, and its groups."""

    rows_by_chunk: Mapping[int, int]
    groups: Array | None

    def __add__(self, other: "_Extent") -> "_Extent":
        groups = (
            None if self.groups is None or other.groups is None else np.union1d(self.groups, other.groups)
        )
        return _Extent({**self.rows_by_chunk, **other.rows_by_chunk}, groups)

    @property
    def rows(self) -> int:
        return sum(self.rows_by_chunk.values())

    def design_within(self, whole: Design) -> Design:
        count = self.rows if self.groups is None else len(self.groups)
        return replace(whole, rows=self.rows, units=replace(whole.units, count=count))

    def piece_of(self, chunk: Chunk, rows: Array) -> Chunk:
        """Its rows and groups are numbered as if the subgroup were the whole data set."""
        piece = chunk.take(rows)
        start = sum(count for first, count in self.rows_by_chunk.items() if first < chunk.start)
        if self.groups is None or piece.groups is None:
            return replace(piece, start=start)
        return replace(
            piece, start=start, groups=frozen(np.searchsorted(self.groups, piece.groups).astype(np.int32))
        )


def _extents(chunk: Chunk) -> dict[int, _Extent]:
    return {
        code: _Extent(
            {chunk.start: len(rows)}, None if chunk.groups is None else np.unique(chunk.groups[rows])
        )
        for code, rows in _rows_of_each(chunk)
    }


@dataclass(frozen=True)
class _Routing:
    """One request that cuts a chunk once, and asks each piece what its subgroup's plan wants to know."""

    extents: Mapping[int, _Extent]
    requests: Mapping[int, Request]

    def __call__(self, chunk: Chunk) -> dict[int, Any]:
        place_of = {code: place for place, code in enumerate(self.extents)}
        return {
            place_of[code]: self.requests[place_of[code]](self.extents[code].piece_of(chunk, rows))
            for code, rows in _rows_of_each(chunk)
            if place_of[code] in self.requests
        }
