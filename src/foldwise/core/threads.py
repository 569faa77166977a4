"""Threads above serial kernels, with one level of parallelism at a time."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import takewhile
from typing import Any, TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# Below this many elementary steps, handing work to a thread costs more than it saves.
_WORTH_A_THREAD = 200_000
_state = threading.local()


@cache
def _allowed_cores() -> int:
    from joblib import cpu_count  # It knows of affinity masks and of containers' CPU quotas.

    return cpu_count()


def cores() -> int:
    """The cores that this process may use. OMP_NUM_THREADS lowers it, as joblib and Dask workers do."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(_allowed_cores(), int(asked))) if asked.isdigit() else _allowed_cores()


@contextmanager
def serial() -> Iterator[None]:
    """Keep this thread's work on this thread."""
    before = getattr(_state, "serial", False)
    _state.serial = True
    try:
        yield
    finally:
        _state.serial = before


@cache
def _pool(_process: int) -> ThreadPoolExecutor:
    # Keyed by process, because a forked child inherits the pool but not its threads.
    return ThreadPoolExecutor(cores(), thread_name_prefix="foldwise")


def thread_map(function: Callable[[Item], Outcome], items: Sequence[Item], work: int) -> list[Outcome]:
    """`function` of each item, in order; on threads if `work`, the total of steps, makes that pay."""
    if work < _WORTH_A_THREAD or len(items) < 2 or getattr(_state, "serial", False) or cores() < 2:
        return [function(item) for item in items]

    # A few tasks per thread balance the load; more would only add hand-overs.
    tasks = iter(blocks(len(items), -(-len(items) // (8 * cores()))))
    outcomes: list[Any] = [None] * len(items)
    failures: dict[int, BaseException] = {}

    def take_tasks() -> None:
        with serial():
            for task in takewhile(lambda _: not failures, tasks):
                try:
                    outcomes[task] = [function(item) for item in items[task]]
                except BaseException as error:
                    failures[task.start] = error
                    if isinstance(error, KeyboardInterrupt):  # It does not wait for the other threads.
                        raise

    # The caller works too, so it never waits for a thread that is slow to wake.
    others = [_pool(os.getpid()).submit(take_tasks) for _ in range(min(cores(), len(items)) - 1)]
    take_tasks()
    for other in others:
        if not other.cancel():
            other.result()
    if failures:
        raise failures[min(failures)]
    return outcomes


def blocks(length: int, size: int) -> list[slice]:
    """Consecutive slices of a fixed size, so that sums do not depend on the number of threads."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]
