"""Work as passes over the rows, so that the same code serves arrays in memory and files larger than it.

A `Plan` yields a function of a chunk of rows, and is sent its sum over all the chunks.
"""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from typing import Any, TypeVar

import numpy as np

from foldwise.core.arrays import Array, Codes, Floats
from foldwise.core.inputs import frozen
from foldwise.core.predictions import Predictions, joined
from foldwise.core.threads import blocks, thread_map
from foldwise.inference.units import Groups, Units
from foldwise.stats.moments import Moments

Outcome = TypeVar("Outcome")
_BLOCK_CELLS = 1 << 17


@dataclass(frozen=True)
class Chunk:
    """Every model's predictions for the same rows. `start` is the number of rows before them.

    With `repeats`, each row stands for that many identical, independent rows. `subgroups` has each row's
    subgroup, if figures are wanted for each.
    """

    models: Sequence[Predictions]
    groups: Codes | None = None
    start: int = 0
    repeats: Floats | None = None
    subgroups: Codes | None = None

    def __len__(self) -> int:
        return len(self.models[0])

    def counted(self) -> Sequence[Predictions]:
        """The models, with repeats as weights, which is the same for totals."""
        return (
            self.models
            if self.repeats is None
            else [replace(rows, weights=self.repeats) for rows in self.models]
        )

    @property
    def units(self) -> Array:
        """The number of each row's independent unit."""
        return (
            np.arange(self.start, self.start + len(self))
            if self.groups is None
            else self.groups.astype(np.int64)
        )

    def take(self, rows: Array | slice) -> "Chunk":
        return Chunk(
            [model.take(rows) for model in self.models], None if self.groups is None else self.groups[rows]
        )


@dataclass(frozen=True)
class Design:
    """What is known before any pass. `sample` holds all the rows, or enough to show every class."""

    sample: Chunk
    rows: int
    units: Units
    in_memory: bool = True

    @classmethod
    def of(cls, models: Sequence[Predictions], units: Units | None = None) -> "Design":
        """Of rows in memory; by default they are independent."""
        units = units or Units(len(models[0]))
        return cls(Chunk(models, units.codes), len(models[0]), units)

    def subset(self, rows: Array, averaged: bool = True) -> "Design":
        """Some rows in memory, given by position, as a data set of their own; if not `averaged`, as one part."""
        units = self.units if averaged else Groups(self.units.count, self.units.noun, self.units.codes)
        return Design.of([model.take(rows) for model in self.sample.models], units.subset(rows))

    @property
    def groups(self) -> int | None:
        """How many units there are, if they hold several rows."""
        return self.units.count if self.units.clustered else None

    @property
    def plain(self) -> bool:
        """Whether the rows are independent and of equal weight."""
        return self.groups is None and self.sample.models[0].weights is None


@dataclass(frozen=True)
class Kept:
    """Things that a pass collects rather than adds."""

    items: list[Any] = field(default_factory=list)

    def __add__(self, other: "Kept") -> "Kept":
        return Kept(self.items + other.items)


Request = Callable[[Chunk], Any]
Plan = Generator[Request, Any, Outcome]


def added(first: Any, second: Any) -> Any:
    if isinstance(first, list | tuple):
        return [added(a, b) for a, b in zip(first, second, strict=True)]
    if isinstance(first, dict):
        return first | {key: added(first[key], own) if key in first else own for key, own in second.items()}
    return first + second


def run(plan: Plan[Outcome], summed: Callable[[Request], Any]) -> Outcome:
    answer = None
    try:
        while True:
            answer = summed(plan.send(answer))
    except StopIteration as finished:
        return finished.value


def run_on(plan: Plan[Outcome], whole: Chunk) -> Outcome:
    return run(plan, lambda request: request(whole))


def done(outcome: Outcome) -> Plan[Outcome]:
    """A plan that needs no pass."""
    yield from ()
    return outcome


def _all_of(requests: Mapping[int, Request]) -> Request:
    return lambda chunk: {place: request(chunk) for place, request in requests.items()}


def together(
    plans: Sequence[Plan[Any]], combined: Callable[[Mapping[int, Request]], Request] = _all_of
) -> Plan[list[Any]]:
    """Several plans that share their passes. `combined` makes one request of theirs, each by its plan's place."""
    outcomes: list[Any] = [None] * len(plans)
    answers: dict[int, Any] = dict.fromkeys(range(len(plans)))
    while True:
        requests = {}
        for place, answer in answers.items():
            try:
                requests[place] = plans[place].send(answer)
            except StopIteration as finished:
                outcomes[place] = finished.value
        if not requests:
            return outcomes
        answers = yield combined(requests)


def through(change: Callable[[Chunk], Chunk], plan: Plan[Outcome]) -> Plan[Outcome]:
    """The plan, on chunks that are changed first."""
    answer = None
    try:
        while True:
            request = plan.send(answer)
            answer = yield partial(_changed, request, change)
    except StopIteration as finished:
        return finished.value


def _changed(request: Request, change: Callable[[Chunk], Chunk], chunk: Chunk) -> Any:
    return request(change(chunk))


def whole_of(design: Design) -> Plan[Chunk]:
    """All the rows at once, for what cannot be added up."""
    if design.in_memory:
        return design.sample
    chunks: list[Chunk] = (yield lambda chunk: Kept([chunk])).items
    groups = None if design.groups is None else frozen(np.concatenate([chunk.groups for chunk in chunks]))
    return Chunk([joined(parts) for parts in zip(*(chunk.models for chunk in chunks), strict=True)], groups)


RowColumns = Callable[[Chunk], Sequence[Floats]]


def moments_of(design: Design, columns: RowColumns, kind: type[Moments] = Moments) -> Plan[Moments]:
    """The moments over units of some columns, each given per row at weight 1."""
    return design.units.moments((yield from sums_of(design, columns, kind)), kind)


def sums_of(design: Design, columns: RowColumns, kind: type[Moments] = Moments) -> Plan[Any]:
    """What the units make of some columns: for groups, an array of columns by groups."""

    def of_block(block: Chunk) -> Any:
        with np.errstate(all="ignore"):
            values = np.array(columns(block), np.float64)
            weights = block.models[0].weights
            if weights is not None:
                values *= weights
            return design.units.summed(values, block.groups, block.repeats, kind)

    def of_chunk(chunk: Chunk) -> Any:
        size = max(_BLOCK_CELLS // len(chunk.models), 4096, design.groups or 0)
        if len(chunk) <= size or chunk.repeats is not None:
            return of_block(chunk)
        work = len(chunk) * len(chunk.models)
        return reduce(
            added, thread_map(lambda rows: of_block(chunk.take(rows)), blocks(len(chunk), size), work)
        )

    return (yield of_chunk)
