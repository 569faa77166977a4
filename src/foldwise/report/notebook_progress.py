"""A progress bar in Jupyter that needs no widgets. `import foldwise` turns it on inside a kernel."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from typing import Any

from foldwise.core.progress import Advance, show_by_default, status

_SECONDS_BETWEEN_DRAWS = 0.4


@contextmanager
def notebook_bar(description: str, total: int) -> Iterator[Advance]:
    """Quick work shows nothing, and a finished bar is removed."""
    from IPython.display import display

    handle: Any = None
    done = 0
    start = drawn = time.monotonic()

    def advance(steps: int) -> None:
        nonlocal handle, done, drawn
        done += steps
        if time.monotonic() - drawn < _SECONDS_BETWEEN_DRAWS:
            return
        drawn = time.monotonic()
        words = status(description, done, total, start)
        bar = {
            "text/html": f'<progress value="{done}" max="{total}"></progress> {escape(words)}',
            "text/plain": words,
        }
        if handle is None:
            handle = display(bar, raw=True, display_id=True)
        else:
            handle.update(bar, raw=True)

    try:
        yield advance
    finally:
        if handle is not None:
            handle.update({"text/html": "", "text/plain": ""}, raw=True)


def show_in_notebook() -> None:
    show_by_default(notebook_bar)
