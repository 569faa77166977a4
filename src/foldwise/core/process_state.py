"""Changes to state that all threads share, such as warning filters, made so that threads may overlap."""

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any

_heard: ContextVar[dict[str, str] | None] = ContextVar("heard", default=None)


class ProcessWide:
    """A change to the whole process, which the first thread to enter makes and the last to leave undoes."""

    def __init__(self, change: Callable[[], AbstractContextManager[Any]]) -> None:
        self._change = change
        self._undo = ExitStack()
        self._lock = threading.Lock()
        self._users = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._undo.enter_context(self._change())
            self._users += 1

    def __exit__(self, *_error: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._undo.close()


class _WhileRecording(type):
    def __subclasscheck__(cls, _category: type) -> bool:
        return _heard.get() is not None


class _Recorded(Warning, metaclass=_WhileRecording):
    """As a filter's category, matches every warning of a thread that is recording, and none of any other."""


@contextmanager
def _hook() -> Iterator[None]:
    show = warnings.showwarning

    def hear(message: Any, category: Any, *where: Any) -> None:
        first_line = str(message).strip().partition("\n")[0][:160]
        if _heard.get() is None:
            show(message, category, *where)
        elif first_line == "Training interrupted by user.":
            raise KeyboardInterrupt  # scikit-learn's networks swallow Ctrl-C, and would be stored half trained.
        else:
            hear_again({category.__name__: first_line})

    with warnings.catch_warnings(action="always", category=_Recorded):
        warnings.showwarning = hear  # type: ignore[assignment]
        yield


_hooked = ProcessWide(_hook)


def hear_again(earlier: dict[str, str]) -> None:
    """Pass on the warnings of remembered work, so that notes do not depend on which job did it first."""
    heard = _heard.get()
    if heard is not None:
        for category, text in earlier.items():
            heard.setdefault(category, text)


@contextmanager
def recorded_warnings() -> Iterator[dict[str, str]]:
    """This thread's first warning of each category; none is shown. Other threads warn as usual."""
    heard: dict[str, str] = {}
    token = _heard.set(heard)
    try:
        with _hooked:
            yield heard
    finally:
        _heard.reset(token)
