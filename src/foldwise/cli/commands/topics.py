"""foldwise topics"""

from typing import Annotated

from typer import Option

from foldwise.cli import options
from foldwise.cli import study_inputs as inputs


def command(
    file: options.File,
    text: Annotated[str, Option(metavar="COL", help="The column of documents.")],
    counts: Annotated[
        str | None, inputs.listing("--topics", "The numbers to try; 1-6,8,10 by default.")
    ] = None,
    group: options.Group = None,
    splits: inputs.Splits = None,
    jobs: options.Jobs = -1,
    as_json: options.Json = False,
    report: options.Report = None,
    seed: options.Seed = 0,
    confidence: options.Confidence = 0.95,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Choose the number of topics in a column of documents."""
    from foldwise.cli.output import emit, session
    from foldwise.studies.unsupervised.topics import topics

    with session(report):
        documents, given = inputs.texts_of(file, encoding, text, group)
        given |= {"splits": splits, "confidence": confidence, "jobs": jobs, "seed": seed}
        emit(topics(documents, topics=inputs.numbers_in(counts, "--topics"), **given), as_json, report)
