"""A process that runs jobs for its parent, so that a crash, an exit or a print does the parent no harm.

It is a fresh interpreter, because Polars and OpenMP hang after a fork. It is not a `multiprocessing` child,
because Dask's workers may not have those. The two ends exchange pickles over its standard input and output.
"""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache
from importlib import import_module, invalidate_caches
from queue import Empty, SimpleQueue
from typing import IO, Any

from foldwise.core.process_state import recorded_warnings
from foldwise.core.threads import cores
from foldwise.experiment.failure import Failure
from foldwise.experiment.parcel import is_users, pack_reply, unpack, unpack_reply
from foldwise.experiment.thread_limits import one_thread

_IDLE_SECONDS = 120
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS"), "1"
)
_START = "import sys; sys.path[:] = sys.argv[1:]; from foldwise.experiment.worker import serve; serve()"


class CannotDelegate(Exception):
    """The work, or its outcome, does not survive the trip between processes."""


class Crash(Failure):
    """The job ended its process, twice."""


@cache
def _idle(_process: int) -> list["subprocess.Popen[bytes]"]:
    # Keyed by process, because a forked child must not talk to its parent's workers.
    processes: list[subprocess.Popen[bytes]] = []
    atexit.register(_end_all, processes)
    return processes


def _start() -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-c", _START, *map(str, sys.path)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | _ONE_THREAD,
        start_new_session=True,  # Ctrl-C is the parent's to handle.
    )


def _end(process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), process:
        process.kill()


def _end_all(processes: list["subprocess.Popen[bytes]"]) -> None:
    for process in processes:
        _end(process)


def has_idle_worker() -> bool:
    return bool(_idle(os.getpid()))


def warm_up() -> None:
    """Start a worker now, so that it imports scikit-learn while this process does."""
    if cores() > 1 and not has_idle_worker():
        _idle(os.getpid()).append(_start())


class Worker:
    """The parent's end. The parcel's content is sent once to each process that serves it."""

    def __init__(self, content: bytes, definitions: list[Any]) -> None:
        self._content = content
        self._definitions = definitions
        self._process: Any = None
        self._stopped = False

    def _send(self, *message: Any) -> None:
        pickle.dump(message, self._process.stdin)
        self._process.stdin.flush()

    def _ask(self, *message: Any) -> Any:
        """Raises ChildProcessError if the process dies."""
        try:
            self._send(*message)
            content = pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            process, self._process = self._process, None
            _end(process)
            status = process.returncode
            cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            raise ChildProcessError(f"Its process died ({cause}).") from None
        reply = unpack_reply(content, self._definitions)
        if isinstance(reply, CannotDelegate):
            raise reply
        return reply

    def connect(self) -> None:
        if self._stopped:
            raise CannotDelegate("The work is over.")
        message = "load", self._content, os.getcwd(), sys.path, os.environ | _ONE_THREAD  # noqa: PTH109
        with suppress(IndexError, ChildProcessError):  # There is no idle worker, or it has left since.
            self._process = _idle(os.getpid()).pop()
            self._ask(*message)
            return
        self._process = _start()
        self._ask(*message)

    def run(self, jobs: list[Any], retry: bool = True) -> list[Any]:
        """Each job's outcome. If the process dies, each job gets one more try, alone."""
        if self._process is None:
            self.connect()
        try:
            return self._ask("run", jobs)
        except ChildProcessError as error:
            if not retry:
                return [Crash(str(error))]
        return [self.run([job], retry=False)[0] for job in jobs]

    def release(self) -> None:
        """Leave the process, without the data, for later work."""
        process = self._process
        if process is not None:
            with suppress(OSError):
                self._send("unload")
            self._process = None
            _idle(os.getpid()).append(process)

    def kill(self) -> None:
        self._stopped = True
        if process := self._process:
            process.kill()


def attempt(work: Any, job: Any) -> Any:
    try:
        return work(job)
    except SystemExit as error:
        return Failure(f"It called exit({error.code!r}).")


def _listen(requests: IO[bytes], inbox: SimpleQueue[Any]) -> None:
    """The pipe closes when the parent ends, even by `kill -9`, on every system."""
    try:
        while True:
            inbox.put(pickle.load(requests))
    finally:
        os._exit(0)


def _load(content: bytes, folder: str, path: list[str], environment: dict[str, str]) -> tuple[Any, list[Any]]:
    """Catch up with the parent, whose user may have moved, or edited a module, since the last work."""
    os.chdir(folder)
    sys.path[:] = path
    os.environ.clear()
    os.environ.update(environment)
    for name, module in list(sys.modules.items()):
        if is_users(name) and str(vars(module).get("__file__")).endswith(".py"):
            del sys.modules[name]
    invalidate_caches()
    return unpack(content)


def serve() -> None:
    """The worker's end."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests = os.fdopen(os.dup(0), "rb")
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # Whatever a learner prints, from Python or from C, goes to standard error.
    sys.stdout = sys.stderr
    inbox: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    import_module("foldwise.experiment.nested")
    work: Any = None
    definitions: list[Any] = []
    while True:
        try:
            request, *arguments = inbox.get(timeout=_IDLE_SECONDS if work is None else None)
        except Empty:
            os._exit(0)
        if request == "unload":
            work = None
            continue
        try:
            outcomes = []
            if request == "load":
                work, definitions = _load(*arguments)
            else:
                with one_thread(), recorded_warnings():
                    outcomes = [attempt(work, job) for job in arguments[0]]
            reply = pack_reply(outcomes, definitions)
        except Exception as error:
            reply = pickle.dumps(CannotDelegate(Failure.of(error).error))
        pickle.dump(reply, replies)
        replies.flush()
