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


def _limited(api: str) -> Any:
    return _pools(api, len(sys.modules)).limit(limits=1)


# OpenMP has a limit for each thread, but BLAS has one for the process.
_one_blas_thread = ProcessWide(lambda: _limited("blas"))


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums then run in one order, so a seed gives the same result wherever a job runs."""
    with _one_blas_thread, _limited("openmp"), threads.serial():
        yield
