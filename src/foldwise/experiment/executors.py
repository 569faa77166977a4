"""Runs jobs on this machine's cores, one thread to a job.

Work that could crash or print runs in worker processes alone. Other work starts in this process at once, and
workers join in if it lasts, so it never waits for them to import scikit-learn.
"""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from numbers import Integral
from queue import SimpleQueue
from typing import Any

from foldwise.core import threads
from foldwise.core.errors import InputError, quoted
from foldwise.core.process_state import recorded_warnings
from foldwise.experiment.failure import Failure, always_isolate
from foldwise.experiment.parcel import Parcel
from foldwise.experiment.thread_limits import one_thread
from foldwise.experiment.worker import Crash, Worker, attempt, has_idle_worker

# `work(job)` gives an outcome, and `keep(job, outcome)` receives it on the calling thread.
Work = Callable[[Any], Any]
Keep = Callable[[Any, Any], None]

# Seconds of work still to do that make it worth calling in a running worker, and starting a new one.
_WORTH_A_CALL = 0.03
_WORTH_A_START = 1.5
_BATCH_SECONDS = 0.05
_CALLER = 0


def cores_for(jobs: int) -> int:
    """As in joblib, −1 is every core and −2 all but one. Never more than there are."""
    if not isinstance(jobs, Integral) or jobs == 0:
        raise InputError(f"jobs must be a number of cores, or -1 for all; got {quoted(jobs)}.")
    return min(jobs, threads.cores()) if jobs > 0 else max(threads.cores() + 1 + jobs, 1)


def parcel_of(work: Work) -> Parcel:
    """With scikit-learn's settings, such as transform_output, which belong to the thread that made them."""
    from sklearn import get_config

    return Parcel(partial(_configured, get_config(), work))


def _configured(config: dict[str, Any], work: Work, job: Any) -> Any:
    from sklearn import config_context

    with config_context(**config):
        return work(job)


class _Schedule:
    """Hands out jobs. A lane stays with one group, whose jobs share preprocessing, until none is unclaimed."""

    def __init__(self, groups: Sequence[Sequence[Any]], learner_of: Callable[[Any], Hashable]) -> None:
        self._unclaimed = deque(deque(group) for group in groups if group)
        self._claimed: dict[int, deque[Any]] = {}
        self._lock = threading.Lock()
        self._start = time.perf_counter()
        self._learner_of = learner_of
        self._crashes: dict[Hashable, Crash] = {}
        self.left = self.total = sum(map(len, groups))
        self.closed = threading.Event()
        self.finished: SimpleQueue[list[tuple[Any, Any]]] = SimpleQueue()
        self.trouble: Failure | None = None  # Why the caller has to do work that was meant for a worker.

    def seconds_left(self) -> float:
        return (time.perf_counter() - self._start) * self.left / max(self.total - self.left, 1)

    def take(self, lane: int, count: int = 1) -> list[Any]:
        jobs: list[Any] = []
        with self._lock:
            while len(jobs) < count and self.left and not self.closed.is_set():
                if not self._claimed.get(lane) and self._unclaimed:
                    self._claimed[lane] = self._unclaimed.popleft()
                own = self._claimed.get(lane)
                job = own.popleft() if own else max(self._claimed.values(), key=len).pop()
                self.left -= 1
                if crash := self._crashes.get(self._learner_of(job)):
                    self.finished.put([(job, crash)])  # Each further crash would cost a new process.
                else:
                    jobs.append(job)
        return jobs

    def finish(self, jobs: list[Any], outcomes: list[Any]) -> None:
        done = list(zip(jobs, outcomes, strict=True))
        for job, outcome in done:
            if isinstance(outcome, Crash):
                self._crashes[self._learner_of(job)] = outcome
        self.finished.put(done)

    def hand_back(self, jobs: list[Any], error: Exception) -> None:
        with self._lock:
            if jobs:
                self._unclaimed.append(deque(jobs))
                self.left += len(jobs)
            self.trouble = Failure.of(error)
        self.finished.put([])  # Wakes the caller.


def _feed(worker: Worker, lane: int, schedule: _Schedule, only_if_it_pays: bool) -> None:
    """A lane: one thread, which keeps one worker busy."""
    while only_if_it_pays:
        if schedule.closed.wait(_WORTH_A_CALL):
            return
        if schedule.seconds_left() > (_WORTH_A_CALL if has_idle_worker() else _WORTH_A_START):
            break
    jobs: list[Any] = []
    size = 1
    try:
        worker.connect()
        while jobs := schedule.take(lane, min(size, 1 + schedule.left // 8)):
            start = time.perf_counter()
            outcomes = worker.run(jobs)
            size = size * 2 if time.perf_counter() - start < _BATCH_SECONDS else 1 + size // 4
            if not schedule.left:
                worker.release()  # Before the caller can come back with more work.
            schedule.finish(jobs, outcomes)
    except Exception as error:
        schedule.hand_back(jobs, error)
    worker.release()


def _start_lanes(work: Work, schedule: _Schedule, cores: int) -> tuple[list[Worker], bool]:
    """The workers, and whether the caller is a lane too."""
    try:
        parcel = parcel_of(work)
    except Exception as error:
        schedule.hand_back([], error)
        return [], True
    lanes = min(cores, schedule.total)
    workers = [Worker(parcel.content, parcel.definitions) for _ in range(lanes - 1 if parcel.safe else lanes)]
    for lane, worker in enumerate(workers, start=_CALLER + 1):
        only_if_it_pays = parcel.safe
        threading.Thread(target=_feed, args=(worker, lane, schedule, only_if_it_pays), daemon=True).start()
    return workers, parcel.safe


def run_locally(
    work: Work,
    groups: Sequence[Sequence[Any]],
    keep: Keep,
    jobs: int = -1,
    learner_of: Callable[[Any], Hashable] = id,
) -> None:
    """Runs every job of every group, in any order; with `jobs=1`, in this process.

    A job that exits, or whose process dies twice, gives a Failure. After such a crash, so do the jobs still to
    come that have the same `learner_of(job)`. Warnings are not shown.
    """
    cores = cores_for(jobs)
    schedule = _Schedule(groups, learner_of)
    waiting = schedule.total
    workers: list[Worker] = []
    caller_works = True
    if waiting and (jobs != 1 or always_isolate.get()):
        workers, caller_works = _start_lanes(work, schedule, cores)
    try:
        with one_thread(), recorded_warnings():
            while waiting:
                if (caller_works or schedule.trouble) and schedule.finished.empty():
                    for job in schedule.take(_CALLER):
                        schedule.finish([job], [attempt(work, job)])
                for job, outcome in schedule.finished.get():
                    keep(job, outcome)
                    waiting -= 1
    except BaseException:
        for worker in workers:
            worker.kill()
        raise
    finally:
        schedule.closed.set()
    if schedule.trouble:
        logging.getLogger("foldwise").warning(
            "The fits ran in this process, as no other could take them. %s", schedule.trouble.error
        )
