"""foldwise predict"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from foldwise.cli import options


def command(
    run: Annotated[Path, Argument(metavar="DIR", help="A folder made by select --out.")],
    file: options.File,
    keep: Annotated[
        list[str] | None,
        Option("--keep", metavar="COL", help="Copy this column, such as an id, to the output."),
    ] = None,
    trust: Annotated[
        list[str] | None,
        Option("--trust", metavar="TYPE", help="Let the model hold this type from outside scikit-learn."),
    ] = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Apply a run's winner to new rows; writes CSV."""
    import os
    import sys

    from foldwise.studies.select.new_rows import as_csv, predictions_for

    content = as_csv(predictions_for(run, file, keep or (), trust or (), encoding))
    try:
        sys.stdout.buffer.write(content.encode())
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
