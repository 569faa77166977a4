"""Runs jobs on a Dask distributed cluster."""

import pickle
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from foldwise.core.errors import InputError, import_extra, quoted
from foldwise.experiment.executors import Keep, Work, configured, one_thread, parcel_of
from foldwise.experiment.failure import Failure

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 120
# With more jobs than this, a task is a whole group of them.
_MANY_JOBS = 2_000


class _Parcel:
    """The work and its data as one task's result, which the scheduler can make again if a worker dies."""

    def __init__(self, packed: bytes) -> None:
        self._packed, self._lock = packed, threading.Lock()
        self._work: Work | None = None

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return _Parcel, (self._packed,)

    def work(self) -> Work:
        with self._lock:
            self._work = self._work or pickle.loads(self._packed)
            return self._work


def _run(jobs: Sequence[Any], parcel: _Parcel) -> list[Any]:
    work = parcel.work()
    with one_thread():
        return [work(job) for job in jobs]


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
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # It is sent once, on purpose.
            parcel = client.submit(_Parcel, parcel_of(configured(work)), pure=False)
        pending = dict(zip(client.map(_run, tasks, parcel=parcel, pure=False), tasks, strict=True))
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
            for future in [parcel, *pending]:
                future.release()
