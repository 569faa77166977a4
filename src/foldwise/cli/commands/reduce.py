"""foldwise reduce"""

from typing import Annotated

from typer import Option

from foldwise.cli import options
from foldwise.cli import study_inputs as inputs


def command(
    file: options.File,
    learners: Annotated[str | None, inputs.listing("--learners", "pca, kernel_pca, lsa.")] = None,
    components: Annotated[
        str | None, inputs.listing("--components", "The numbers to try, such as 1-10.")
    ] = None,
    text: Annotated[
        str | None, Option(metavar="COL", help="Reduce the words of this column, by lsa.")
    ] = None,
    columns: inputs.Columns = None,
    drop: inputs.Drop = None,
    scale: inputs.Scale = True,
    group: options.Group = None,
    splits: inputs.Splits = None,
    jobs: options.Jobs = -1,
    as_json: options.Json = False,
    report: options.Report = None,
    seed: options.Seed = 0,
    confidence: options.Confidence = 0.95,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Choose the number of components of a reduction."""
    from foldwise.cli.output import emit, session
    from foldwise.studies.unsupervised.reduce import reduce

    with session(report):
        X, given = (
            inputs.texts_of(file, encoding, text, group)
            if text
            else inputs.features_of(file, encoding, drop, columns, groups=group)
        )
        given |= {"splits": splits, "confidence": confidence, "jobs": jobs, "seed": seed}
        sizes = inputs.numbers_in(components, "--components")
        emit(
            reduce(X, options.names_in(learners) or None, components=sizes, scale=scale, **given),
            as_json,
            report,
        )
