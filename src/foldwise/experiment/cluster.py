"""Runs jobs on a Dask distributed cluster."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from foldwise.core.errors import InputError, import_extra, quoted
from foldwise.core.process_state import recorded_warnings
from foldwise.experiment.executors import Keep, Work, parcel_of
from foldwise.experiment.failure import Failure
from foldwise.experiment.parcel import unpack
from foldwise.experiment.thread_limits import one_thread
from foldwise.experiment.worker import Worker, attempt

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 120
# With more jobs than this, a task is a whole group of them.
_MANY_JOBS = 2_000


class _Delivery:
    """The work and its data as one task's result, which the scheduler can make again if a worker dies."""

    def __init__(self, content: bytes, safe: bool) -> None:
        self._content = content
        self._safe = safe
        self._work: Work | None = None
        self._children: dict[int, Worker] = {}

    def __reduce__(self) -> tuple[type, tuple[bytes, bool]]:
        return _Delivery, (self._content, self._safe)

    def __del__(self) -> None:
        for child in self._children.values():
            child.release()

    def run(self, jobs: list[Any]) -> list[Any]:
        if not self._safe:
            # Dask blames a worker's death on all its tasks, so a crash has to happen in a child process.
            child = self._children.setdefault(threading.get_ident(), Worker(self._content, []))
            return child.run(jobs)
        self._work = self._work or unpack(self._content)[0]
        with one_thread():
            return [attempt(self._work, job) for job in jobs]


def _run(jobs: list[Any], delivery: _Delivery) -> list[Any]:
    return delivery.run(jobs)


@contextmanager
def connected(scheduler: Any) -> Iterator[Any]:
    if not isinstance(scheduler, str):
        yield scheduler
        return
    try:
        client = import_extra("distributed", "dask").Client(
            scheduler, timeout=_CONNECT_SECONDS, set_as_default=False
        )
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach the Dask scheduler at {quoted(scheduler)}: {error}") from error
    with client:
        yield client


def run_on_cluster(work: Work, groups: Sequence[Sequence[Any]], keep: Keep, scheduler: Any) -> None:
    """As `run_locally`. `scheduler` is an address or a distributed.Client."""
    distributed = import_extra("distributed", "dask")
    whole_groups = sum(map(len, groups)) > _MANY_JOBS
    tasks = (
        [list(group) for group in groups] if whole_groups else [[job] for group in groups for job in group]
    )
    with connected(scheduler) as client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError as error:
            raise InputError(f"The Dask scheduler had no worker for {_WORKER_SECONDS} seconds.") from error
        parcel = parcel_of(work)
        with recorded_warnings():  # Dask warns of a large graph, but the data is sent once, on purpose.
            delivery = client.submit(_Delivery, parcel.content, parcel.safe, pure=False)
        pending = dict(zip(client.map(_run, tasks, delivery=delivery, pure=False), tasks, strict=True))
        try:
            for future in distributed.as_completed(list(pending), loop=client.loop):
                jobs = pending.pop(future)
                try:
                    outcomes = future.result()
                except distributed.KilledWorker:
                    outcomes = [Failure("Every worker that tried this fit died.")] * len(jobs)
                except Exception as error:
                    raise InputError(f"The cluster could not run a job. {Failure.of(error).error}") from error
                for job, outcome in zip(jobs, outcomes, strict=True):
                    keep(job, outcome)
        finally:
            for future in [delivery, *pending]:
                future.release()
