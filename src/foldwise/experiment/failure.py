"""A fit that goes wrong is a result too, so that the other fits can go on."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

always_isolate = ContextVar("always_isolate", default=False)


@dataclass(frozen=True)
class Failure:
    """Takes the place of a result; `error` is the exception's type and first lines."""

    error: str

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        text = "".join(filter(str.isprintable, " ".join(str(error).split())[:300]))
        return cls(f"{type(error).__name__}: {text}")


@contextmanager
def isolated() -> Iterator[None]:
    """For the command line, where even one job at a time has to survive a learner that crashes."""
    token = always_isolate.set(True)
    try:
        yield
    finally:
        always_isolate.reset(token)
