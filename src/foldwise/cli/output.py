"""Results go to standard output; progress and messages go to standard error."""

import json
import os
import shlex
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from foldwise.core.errors import InputError
from foldwise.core.progress import Advance, shown_by, status
from foldwise.experiment.failure import isolated
from foldwise.report.destination import check_writable

if TYPE_CHECKING:
    from foldwise.studies.result import Result

typed_arguments: ContextVar[list[str]] = ContextVar("typed_arguments")
_results: ContextVar[TextIO] = ContextVar("results")

_PAGE_SUFFIXES = (".html", ".htm")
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
        progress.TimeRemainingColumn(compact=True),
        progress.TextColumn("left"),
    )
    with progress.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task(description, total=total)
        yield lambda steps: bar.advance(task, steps)


@contextmanager
def _log_lines(description: str, total: int) -> Iterator[Advance]:
    """For a log file, where a bar cannot be redrawn."""
    done = 0
    start = last = time.monotonic()

    def advance(steps: int) -> None:
        nonlocal done, last
        done += steps
        if time.monotonic() - last >= _SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            tell(status(description, done, total, start))

    yield advance


@contextmanager
def session() -> Iterator[None]:
    """Wrap a command's work in this."""
    from foldwise.core.jit import interpret_small_work

    interpret_small_work()
    _results.set(sys.stdout)
    # A learner's module may print as it is imported, or as it predicts.
    with shown_by(_bar if sys.stderr.isatty() else _log_lines), isolated(), redirect_stdout(sys.stderr):
        yield


@contextmanager
def reader_may_leave(stream: TextIO) -> Iterator[None]:
    """Write to `stream` inside this. A pipe that closes early is no error, but a full disk is one."""
    try:
        yield
        stream.flush()
    except OSError as error:
        # Python flushes once more as it exits, and would change the exit status.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if not isinstance(error, BrokenPipeError):
            raise OSError(f"Cannot write the output: {error.strerror}.") from error


def show(text: str) -> None:
    """Print to a terminal of any encoding."""
    stream = _results.get(sys.stdout)
    encoding = stream.encoding or "utf-8"
    lacking = {ord(sign): plain for sign, plain in _PLAINER.items() if not sign.encode(encoding, "ignore")}
    with reader_may_leave(stream):
        print(text.translate(lacking).encode(encoding, "backslashreplace").decode(encoding), file=stream)


def show_bytes(content: bytes) -> None:
    stream = _results.get(sys.stdout)
    left = memoryview(content)
    with reader_may_leave(stream):
        while left:  # A filling disk takes a part, and refuses only the next write.
            left = left[stream.buffer.write(left) :]


def tell(message: str) -> None:
    with suppress(OSError), reader_may_leave(sys.stderr):
        print(message, file=sys.stderr)


def command_line() -> str:
    """The running command, as it can be typed again."""
    return shlex.join(["foldwise", *typed_arguments.get(sys.argv[1:])])


@dataclass(frozen=True)
class Output:
    """What --json, --details and --report ask for."""

    as_json: bool = False
    report: Path | None = None
    details: bool = False

    def check(self, new_folder: Path | None = None) -> None:
        """Refuse a bad destination before the work starts. The work itself may make `new_folder`."""
        if self.report is None:
            return
        is_page = self.report.suffix.lower() in _PAGE_SUFFIXES
        if (
            is_page
            and new_folder
            and not new_folder.exists()
            and self.report.resolve().parent == new_folder.resolve()
        ):
            return
        check_writable(self.report)
        if not is_page and self.report.is_file():
            raise InputError(
                f"The report would overwrite {str(self.report)!r}. Give it a name that ends in .html."
            )

    def emit(self, result: "Result", command: str | None = None) -> None:
        show(
            json.dumps(result.to_dict(), indent=2, allow_nan=False)
            if self.as_json
            else result.to_text(self.details)
        )
        self.write_report(result, command)

    def write_report(self, result: "Result", command: str | None = None) -> None:
        if self.report is not None:
            from foldwise.report.page import page_of

            page_of(result, self.report, command or command_line())
            tell(f"Report: {self.report}")
