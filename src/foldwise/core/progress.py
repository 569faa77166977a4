"""Long work reports its progress here; whoever can display it listens."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Advance = Callable[[int], None]
Display = Callable[[str, int], AbstractContextManager[Advance]]

_display: ContextVar[Display | None] = ContextVar("progress_display", default=None)


@contextmanager
def shown_by(display: Display | None) -> Iterator[None]:
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


def has_display() -> bool:
    return _display.get() is not None


@contextmanager
def progress(description: str, total: int) -> Iterator[Advance]:
    """Yields a function to call with the number of steps just finished. Nested work shows no second bar."""
    display = _display.get()
    if display is None:
        yield lambda _steps: None
        return
    with display(description, total) as advance, shown_by(None):
        yield advance
