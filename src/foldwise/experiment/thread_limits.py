"""One thread to a fit, with the caller's thread pools left as they were."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from threadpoolctl import ThreadpoolController

from foldwise.core import threads
from foldwise.core.process_state import ProcessWide


@lru_cache(maxsize=2)
def _pools(api: str, _modules_loaded: int) -> Any:
    # Finding the pools takes milliseconds, and only an import can add one.
    return ThreadpoolController().select(user_api=api)


@contextmanager
def _limited_blas() -> Iterator[None]:
    pools = _pools("blas", len(sys.modules))
    # threadpoolctl lets only one thread at a time set this limit, for as long as it is inside a `with`.
    # The thread that lifts the limit need not be the one that set it, so each takes only a brief turn.
    no_pools = pools.select(user_api=[])
    with no_pools.limit():
        limiter = pools.limit(limits=1)
    try:
        yield
    finally:
        with no_pools.limit():
            limiter.restore_original_limits()


# OpenMP has a limit for each thread, but BLAS has one for the process.
_one_blas_thread = ProcessWide(_limited_blas)


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums then run in one order, so a seed gives the same result wherever a job runs."""
    with _one_blas_thread, _pools("openmp", len(sys.modules)).limit(limits=1), threads.serial():
        yield
