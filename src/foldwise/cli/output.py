"""Results go to standard output; progress and messages go to standard error."""

import json
import os
import shlex
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TextIO

from foldwise.core.errors import InputError
from foldwise.core.progress import Advance, shown_by, status
from foldwise.experiment.failure import isolated
from foldwise.report.destination import check_picture_path, check_writable, replacing, written

if TYPE_CHECKING:
    from foldwise.studies.result import Result

typed_arguments: ContextVar[list[str]] = ContextVar("typed_arguments")
_results: ContextVar[TextIO] = ContextVar("results")

_FORMS = ("latex", "markdown", "methods", "comment", "changes", "diagram")
_PRINTED = Path("-")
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
    earlier = _results.set(sys.stdout)
    try:
        # A learner's module may print as it is imported, or as it predicts.
        with shown_by(_bar if sys.stderr.isatty() else _log_lines), isolated(), redirect_stdout(sys.stderr):
            yield
    finally:
        _results.reset(earlier)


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
    """Where a result goes. `files` has the path of each further form that is asked for, and `table` picks a table."""

    as_json: bool = False
    report: Path | None = None
    details: bool = False
    table: str | None = None
    files: Mapping[str, Path] = field(default_factory=dict)

    @classmethod
    def taken_from(cls, typed: dict[str, Any]) -> Self:
        """Removes its own options from those that were typed."""
        own = {name: typed.pop(name) for name in ("as_json", "report", "details", "table") if name in typed}
        return cls(**own, files={form: typed.pop(form) for form in _FORMS if form in typed})

    def check(self, inputs: Sequence[str] = (), new_folder: Path | None = None) -> None:
        """Refuse a bad destination before the work starts. The work itself may make `new_folder`."""
        if self.as_json and _PRINTED in self.files.values():
            raise InputError("--json and - both ask for standard output. Name a file in place of -.")
        if "diagram" in self.files:
            check_picture_path(self.files["diagram"])
        taken = {Path(name).resolve() for given in inputs for name in (given, given.partition("=")[2])}
        made_later = new_folder.resolve() if new_folder and not new_folder.exists() else None
        for path in filter(None, [self.report, *self.files.values()]):
            is_page = path.suffix.lower() in _PAGE_SUFFIXES
            if path == _PRINTED or (is_page and path.resolve().parent == made_later):
                continue
            check_writable(path)
            if path is self.report and not is_page and path.is_file():
                raise InputError(
                    f"The report would overwrite {str(path)!r}. Give it a name that ends in .html."
                )
            if path.resolve() in taken:
                raise InputError(f"{str(path)!r} is an input or another output, and would be overwritten.")
            taken.add(path.resolve())

    def emit(self, result: "Result", command: str | None = None) -> None:
        # Made first, so that a table that does not exist leaves nothing half done.
        texts = [(path, self._text(result, form)) for form, path in self.files.items() if form != "diagram"]
        if printed := [text for path, text in texts if path == _PRINTED]:
            show("\n".join(printed).rstrip())
        elif self.as_json:
            show(json.dumps(result.to_dict(), indent=2, allow_nan=False))
        else:
            show(result.to_text(self.details))
        for path, text in texts:
            if path != _PRINTED:
                written(text, path)
                tell(f"Wrote {path}")
        if diagram := self.files.get("diagram"):
            with replacing(diagram) as draft:
                result.plot().savefig(draft)
            tell(f"Wrote {diagram}")
        if self.report is not None:
            from foldwise.report.page import page_of

            page_of(result, self.report, command or command_line())
            tell(f"Report: {self.report}")

    def _text(self, result: Any, form: str) -> str:
        from foldwise.report.exports import csv_of_frame

        texts: dict[str, Callable[[], str]] = {
            "latex": lambda: result.to_latex(table=self.table),
            "markdown": lambda: result.to_markdown(table=self.table),
            "methods": lambda: result.methods(latex=self.files[form].suffix.lower() == ".tex"),
            "comment": lambda: result.to_comment(),
            "changes": lambda: csv_of_frame(result.changes()),
        }
        return texts[form]()
