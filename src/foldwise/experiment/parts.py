"""Runs a function on each part of a large data set, here or on Dask workers, a few parts at a time."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from typing import Any

from foldwise.core.errors import import_extra
from foldwise.core.threads import blocks, cores, thread_map

# Outcomes wait in memory until their whole batch is done.
_TASKS_AT_ONCE = 256


def _read_and_apply(function: Callable[[Any], Any], read: Callable[[], Any]) -> Any:
    return function(read())


def part_map(
    work: Sequence[Callable[[Any], Any]], parts: Sequence[Any], scheduler: Any = None
) -> Iterator[Any]:
    """`work[i]` of part i, in order. A part is a function that reads it, or a Dask `delayed`."""
    jobs = list(zip(work, parts, strict=True))
    lazy = hasattr(parts[0], "dask")
    if scheduler is None and not lazy:
        for some in blocks(len(jobs), min(cores(), 4)):
            yield from thread_map(lambda job: _read_and_apply(*job), jobs[some], work=10**9)
        return
    from foldwise.experiment.cluster import connected

    dask = import_extra("dask", "dask")
    with nullcontext() if scheduler is None else connected(scheduler) as client:
        for some in blocks(len(jobs), _TASKS_AT_ONCE):
            tasks = [
                dask.delayed(function)(part) if lazy else dask.delayed(_read_and_apply)(function, part)
                for function, part in jobs[some]
            ]
            yield from dask.compute(*tasks, scheduler=client)
