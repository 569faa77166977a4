"""A fit that goes wrong, or warns, is a result too, so that the other fits can go on."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Failure:
    """Takes the place of a result; `error` is the exception's type and first lines."""

    error: str

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        text = "".join(filter(str.isprintable, " ".join(str(error).split())[:300]))
        return cls(f"{type(error).__name__}: {text}")


_lock = threading.Lock()
_heard: dict[int, dict[str, str]] = {}
_hooked = ExitStack()


def _hear(message: Any, category: type, *_where: Any) -> None:
    first_line = str(message).strip().partition("\n")[0][:160]
    if first_line == "Training interrupted by user.":
        raise KeyboardInterrupt  # scikit-learn's networks swallow Ctrl-C, and would be stored half trained.
    _heard.get(threading.get_ident(), {}).setdefault(category.__name__, first_line)


def hear_again(heard: dict[str, str]) -> None:
    """Pass on the warnings of remembered work, so that notes do not depend on which job did it first."""
    for category, text in heard.items():
        _heard.get(threading.get_ident(), {}).setdefault(category, text)


@contextmanager
def recorded_warnings() -> Iterator[dict[str, str]]:
    """This thread's first warning of each category. Python's hook is one for all threads, so they share it."""
    thread = threading.get_ident()
    with _lock:
        if not _heard:
            _hooked.enter_context(warnings.catch_warnings(action="always"))
            warnings.showwarning = _hear  # type: ignore[assignment]
        outer, _heard[thread] = _heard.get(thread), {}
    try:
        yield _heard[thread]
    finally:
        with _lock:
            if outer is not None:
                _heard[thread] = outer
            else:
                del _heard[thread]
            if not _heard:
                _hooked.close()
