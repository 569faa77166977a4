"""Options that several commands share. Nothing heavy is imported here, so that --help is quick."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

File = Annotated[
    str, Argument(metavar="FILE", help="CSV, TSV, Parquet, JSON Lines or xlsx; - for standard input.")
]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Report = Annotated[Path | None, Option("--report", metavar="FILE.html", help="Also write a report page.")]
Seed = Annotated[int, Option("--seed", metavar="N", help="Seed of every random choice.")]
Confidence = Annotated[float, Option("--confidence", help="Level of the intervals; tests use 1 minus this.")]
Encoding = Annotated[str, Option("--encoding", metavar="NAME", help="Encoding of a text file.")]
Metrics = Annotated[
    list[str] | None, Option("--metric", metavar="M", help="A metric; repeat for more. The first decides.")
]
Positive = Annotated[str | None, Option("--positive", metavar="LABEL", help="The positive class.")]
Group = Annotated[
    str | None, Option("--group", metavar="COL", help="Rows that share a value here are not independent.")
]
Cost = Annotated[
    str | None, Option("--cost", metavar="fn=5,fp=1", help="Costs of a missed positive and of a false alarm.")
]
Scheme = Annotated[
    str | None,
    Option(
        "--scheme",
        metavar="NAME",
        help="For CoNLL files: conlleval (default), or strict IOB2, IOBES or BILOU.",
    ),
]
Names = Annotated[
    str | None, Option("--names", metavar="A,B", help="For CoNLL files: names for the last columns.")
]
Resamples = Annotated[int, Option("--resamples", metavar="N", help="Bootstrap replicates.")]
Jobs = Annotated[int, Option("--jobs", metavar="N", help="Cores to use; -1 for all.")]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Run on this Dask distributed scheduler.")
]


def names_in(text: str | None) -> list[str]:
    """The items of a comma-separated option. An item that holds a comma goes in double quotes."""
    import csv

    items = next(csv.reader([text.replace("\n", " ")], skipinitialspace=True), []) if text else []
    return [item.strip() for item in items if item.strip()]
