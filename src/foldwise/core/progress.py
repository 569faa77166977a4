"""Long work reports its progress here; whoever can display it listens."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Advance = Callable[[int], None]
Display = Callable[[str, int], AbstractContextManager[Advance]]

_display: ContextVar[Display | None] = ContextVar("progress_display")
_default: Display | None = None


def show_by_default(display: Display | None) -> None:
    """For a notebook, where no `shown_by` block surrounds the user's call."""
    global _default
    _default = display


def _current() -> Display | None:
    return _display.get(_default if threading.current_thread() is threading.main_thread() else None)


@contextmanager
def shown_by(display: Display | None) -> Iterator[None]:
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


def status(description: str, done: int, total: int, start: float) -> str:
    """'Fitting: 3 of 4, about 20 s left', for work that began at this `time.monotonic()`."""
    seconds = (time.monotonic() - start) * (total - done) / max(done, 1)
    left = f"{seconds:.0f} s" if seconds < 100 else f"{seconds / 60:,.0f} min"
    return f"{description}: {done:,} of {total:,}, about {left} left"


@contextmanager
def progress(description: str, total: int) -> Iterator[Advance]:
    """Yields a function to call with the number of steps just finished. Nested work shows no second bar."""
    display = _current()
    if display is None:
        yield lambda _steps: None
        return
    with display(description, total) as advance, shown_by(None):
        yield advance
