"""foldwise report"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import foldwise
from foldwise.cli import options
from foldwise.cli.options import option
from foldwise.cli.output import Output, command_line
from foldwise.core.errors import InputError

OPTIONS = {
    "Options": [
        options.RUN_FOLDER,
        option("--report FILE.html", "Where to write; DIR/report.html by default.", read=Path),
        options.METRICS,
        option("--confidence C", "A level other than the run's.", read=float),
        options.DETAILS,
        options.JSON,
        *options.FOR_A_PAPER,
    ],
}


def run(output: Output, run: Path, **typed: Any) -> None:
    """Rebuild a run's report from its stored predictions, without fitting anything.

    DIR is a folder made by select --out.
    """
    from foldwise.experiment.store import RunFolder

    if not run.is_dir():
        raise InputError(f"There is no folder {str(run)!r}. Name one that select --out has made.")
    output = replace(output, report=output.report or run / "report.html")
    output.check()
    result = foldwise.load(run, **typed)
    made_by = RunFolder(run).command()
    output.emit(result, made_by and f"{made_by} && {command_line()}")
