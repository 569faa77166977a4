"""Results go to standard output; progress and messages go to standard error."""

import json
import os
import shlex
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING

from foldwise.core.errors import InputError
from foldwise.core.progress import Advance, shown_by
from foldwise.experiment.failure import isolated
from foldwise.report.destination import check_writable

if TYPE_CHECKING:
    from foldwise.studies.result import Result

typed_arguments: ContextVar[list[str]] = ContextVar("typed_arguments")

PAGE_SUFFIXES = (".html", ".htm")
_SECONDS_BETWEEN_LINES = 10
_PLAINER = {"−": "-", "–": "-", "×": "x", "±": "+/-", "∞": "inf", "…": "...", "≥": ">=", "≤": "<=", "²": "^2"}


@contextmanager
def _bar(description: str, total: int) -> Iterator[Advance]:
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task(description, total=total)
        yield lambda steps: bar.advance(task, steps)


@contextmanager
def _log_lines(description: str, total: int) -> Iterator[Advance]:
    """For a log file, where a bar cannot be redrawn."""
    done, last = 0, time.monotonic()

    def advance(steps: int) -> None:
        nonlocal done, last
        done += steps
        if time.monotonic() - last >= _SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            print(f"{description}: {done:,} of {total:,}", file=sys.stderr)

    yield advance


@contextmanager
def session(report_path: Path | None = None) -> Iterator[None]:
    """Wrap a command's work in this."""
    from foldwise.core.jit import interpret_small_work

    if report_path is not None:
        check_writable(report_path)
        if report_path.suffix.lower() not in PAGE_SUFFIXES and report_path.is_file():
            raise InputError(
                f"The report would overwrite {str(report_path)!r}. Give it a name that ends in .html."
            )
    interpret_small_work()
    with shown_by(_bar if sys.stderr.isatty() else _log_lines), isolated():
        yield


def show(text: str) -> None:
    """Print to a terminal of any encoding, or to a pipe that closes early."""
    encoding = sys.stdout.encoding or "utf-8"
    lacking = {ord(sign): plain for sign, plain in _PLAINER.items() if not sign.encode(encoding, "ignore")}
    try:
        print(text.translate(lacking).encode(encoding, "backslashreplace").decode(encoding), flush=True)
    except BrokenPipeError:
        # Python flushes once more as it exits, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def command_line() -> str:
    """The running command, as it can be typed again."""
    return shlex.join(["foldwise", *typed_arguments.get(sys.argv[1:])])


def write_report(result: "Result", path: Path, command: str | None = None) -> None:
    from foldwise.report.page import page_of

    page_of(result, path, command or command_line())
    print(f"Report: {path}", file=sys.stderr)


def emit(
    result: "Result", as_json: bool = False, report_path: Path | None = None, command: str | None = None
) -> None:
    from foldwise.report.terminal import text_of

    show(json.dumps(result.to_dict(), indent=2, allow_nan=False) if as_json else text_of(result))
    if report_path is not None:
        write_report(result, report_path, command)
