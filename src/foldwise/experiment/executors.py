"""Runs jobs on this machine's cores, one thread to a job.

This process starts on the jobs at once. If they last, worker processes join in as they become ready, so
small work never waits for a pool.
"""

import logging
import os
import pickle
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, lru_cache, partial
from numbers import Integral
from queue import SimpleQueue
from typing import Any

from threadpoolctl import ThreadpoolController

from foldwise.core import threads
from foldwise.core.errors import InputError, quoted
from foldwise.experiment.failure import Failure

# `work(job)` gives an outcome, and `keep(job, outcome)` receives it on the calling thread.
Work = Callable[[Any], Any]
Keep = Callable[[Any, Any], None]

# Seconds of work still to do that make it worth calling in a running worker, and starting a new one.
_WORTH_A_CALL, _WORTH_A_START = 0.03, 1.5
_IDLE_SECONDS = 120
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS"), "1"
)

_idle_workers: list[Any] = []
_received: list[Work] = []


def cores_for(jobs: int) -> int:
    """As in joblib, −1 is every core and −2 all but one. Never more than there are."""
    if not isinstance(jobs, Integral) or jobs == 0:
        raise InputError(f"jobs must be a number of cores, or -1 for all; got {quoted(jobs)}.")
    return min(jobs, threads.cores()) if jobs > 0 else max(threads.cores() + 1 + jobs, 1)


@lru_cache(maxsize=1)
def _thread_pools(_modules_loaded: int) -> Any:
    # Finding the pools takes milliseconds, and only an import can add one.
    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums then run in one order, so a seed gives the same result wherever a job runs."""
    with _thread_pools(len(sys.modules)).limit(limits=1), threads.serial():
        yield


def parcel_of(work: Work) -> bytes:
    """The work for another of our processes, with classes and functions that a user defined on the spot."""
    from joblib.externals.loky.backend.reduction import dumps

    return bytes(dumps(work))


def configured(work: Work) -> Work:
    from sklearn import get_config

    return partial(_configured, get_config(), work)


def _configured(config: dict[str, Any], work: Work, job: Any) -> Any:
    """scikit-learn's settings, such as transform_output, belong to the thread that made them."""
    from sklearn import config_context

    with config_context(**config):
        return work(job)


class _Board:
    """Hands out jobs. A lane stays with one group, whose jobs share preprocessing, until none is unclaimed."""

    def __init__(self, groups: Sequence[Sequence[Any]]) -> None:
        self._unclaimed = deque(deque(group) for group in groups if group)
        self._claimed: dict[int, deque[Any]] = {}
        self._lock = threading.Lock()
        self.left = self._all = sum(map(len, groups))
        self.closed = threading.Event()
        self._start = time.perf_counter()

    def seconds_left(self) -> float:
        return (time.perf_counter() - self._start) * self.left / max(self._all - self.left, 1)

    def take(self, lane: int, count: int = 1) -> list[Any]:
        jobs: list[Any] = []
        with self._lock:
            while len(jobs) < count and self.left and not self.closed.is_set():
                if not self._claimed.get(lane) and self._unclaimed:
                    self._claimed[lane] = self._unclaimed.popleft()
                own = self._claimed.get(lane)
                jobs.append(own.popleft() if own else max(self._claimed.values(), key=len).pop())
                self.left -= 1
        return jobs


def _leave_with(parent: int) -> None:
    """Ends this worker when its parent is gone, even by `kill -9`. Ctrl-C is the parent's to handle."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _spare_new_workers() -> None:
    """A worker inherits this thread's signal mask, so Ctrl-C cannot reach it while it starts."""
    if hasattr(signal, "pthread_sigmask"):
        from multiprocessing import resource_tracker

        resource_tracker.ensure_running()  # The pool would start it later, which clears the mask.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})


def _receive(parcel: bytes | None) -> None:
    _received[:] = [] if parcel is None else [pickle.loads(parcel)]


def _run(jobs: list[Any]) -> list[Any]:
    with one_thread(), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return [_received[0](job) for job in jobs]


class _Lane(threading.Thread):
    """Feeds one worker process, to which the work and its data are sent once."""

    def __init__(
        self, number: int, board: _Board, parcel: Callable[[], bytes], finished: SimpleQueue[Any]
    ) -> None:
        super().__init__(daemon=True)
        self.number, self.board, self.parcel, self.finished = number, board, parcel, finished
        self.worker: Any = None

    def _connect(self) -> None:
        from joblib.externals.loky import ProcessPoolExecutor

        parcel = self.parcel()
        with suppress(IndexError, RuntimeError):  # No idle worker, or one that has died since.
            self.worker = _idle_workers.pop()
            self.worker.submit(_receive, parcel).result()
            return
        if self.board.closed.is_set():
            raise RuntimeError("the work is over")
        _spare_new_workers()
        self.worker = ProcessPoolExecutor(
            1, timeout=_IDLE_SECONDS, env=_ONE_THREAD, initializer=_leave_with, initargs=(os.getpid(),)
        )
        self.worker.submit(_receive, parcel).result()

    def run(self) -> None:
        while not self.board.closed.wait(_WORTH_A_CALL):
            if self.board.seconds_left() > (_WORTH_A_CALL if _idle_workers else _WORTH_A_START):
                return self._serve()
        return None

    def _serve(self) -> None:
        try:
            self._connect()
        except Exception as error:
            if not self.board.closed.is_set():
                logging.getLogger("foldwise").warning("Fitting on fewer cores. %s", Failure.of(error).error)
            return
        size = 1
        while jobs := self.board.take(self.number, min(size, 1 + self.board.left // 8)):
            start = time.perf_counter()
            outcomes = self._outcomes(jobs)
            self.finished.put(list(zip(jobs, outcomes, strict=True)))
            size = size * 2 if time.perf_counter() - start < 0.05 else 1 + size // 4
        with suppress(RuntimeError):
            self.worker.submit(_receive, None)
            _idle_workers.append(self.worker)

    def _outcomes(self, jobs: list[Any]) -> list[Any]:
        with suppress(BaseException):  # A learner may even call exit().
            return self.worker.submit(_run, jobs).result()
        return [self._second_try(job) for job in jobs]

    def _second_try(self, job: Any) -> Any:
        """A worker that dies is replaced, and each of its jobs gets one more chance."""
        try:
            self.worker.shutdown(wait=False, kill_workers=True)
            self._connect()
            return self.worker.submit(_run, [job]).result()[0]
        except BaseException as error:
            return Failure.of(error)


def run_locally(work: Work, groups: Sequence[Sequence[Any]], keep: Keep, jobs: int = -1) -> None:
    """Runs every job of every group, in any order. A job whose process dies twice gives a Failure."""
    board = _Board(groups)
    waiting = board.left
    finished: SimpleQueue[list[tuple[Any, Any]]] = SimpleQueue()
    parcel = cache(partial(parcel_of, configured(work)))
    lanes = [_Lane(number, board, parcel, finished) for number in range(1, min(cores_for(jobs), waiting))]
    try:
        for lane in lanes:
            lane.start()
        with one_thread():
            while waiting:
                own = board.take(0) if finished.empty() else []
                for job, outcome in [(own[0], work(own[0]))] if own else finished.get():
                    keep(job, outcome)
                    waiting -= 1
    finally:
        board.closed.set()
        for lane in lanes:
            if waiting and lane.worker:  # Interrupted: stop workers that are fitting, or still starting.
                lane.worker.shutdown(wait=False, kill_workers=True)
