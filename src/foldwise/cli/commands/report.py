"""foldwise report"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from foldwise.cli import options


def command(
    run: Annotated[Path, Argument(metavar="DIR", help="A folder made by select --out.")],
    report: Annotated[
        Path | None,
        Option("--report", metavar="FILE.html", help="Where to write; DIR/report.html by default."),
    ] = None,
    metric: options.Metrics = None,
    confidence: Annotated[float | None, Option("--confidence", help="A level other than the run's.")] = None,
    as_json: options.Json = False,
) -> None:
    """Rebuild a run's report from its stored predictions, without fitting anything."""
    from foldwise.cli.output import command_line, emit, session
    from foldwise.core.errors import InputError

    if not run.is_dir():
        raise InputError(f"There is no folder {str(run)!r}. Name one that select --out has made.")
    report = report or run / "report.html"
    with session(report):
        from foldwise.experiment.store import RunFolder
        from foldwise.studies.select.stored import load

        result, made_by = load(run, metric, confidence=confidence), RunFolder(run).command()
        emit(result, as_json, report, made_by and f"{made_by} && {command_line()}")
