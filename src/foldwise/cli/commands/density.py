"""foldwise density"""

from typing import Annotated

from foldwise.cli import options
from foldwise.cli import study_inputs as inputs


def command(
    file: options.File,
    learners: Annotated[
        str, inputs.listing("--learners", "kernel_density, gaussian_mixture.")
    ] = "kernel_density,gaussian_mixture",
    bandwidths: Annotated[str | None, inputs.listing("--bandwidths", "The bandwidths to try.")] = None,
    components: Annotated[
        str | None, inputs.listing("--components", "The mixture sizes to try; 1-8 by default.")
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
    """Choose a density estimate, and its bandwidth or components."""
    from foldwise.cli.output import emit, session
    from foldwise.studies.unsupervised.density import density

    with session(report):
        X, given = inputs.features_of(file, encoding, drop, columns, groups=group)
        given |= {"splits": splits, "confidence": confidence, "jobs": jobs, "seed": seed}
        given["bandwidths"] = inputs.numbers_in(bandwidths, "--bandwidths")
        given["components"] = inputs.numbers_in(components, "--components")
        emit(density(X, options.names_in(learners), scale=scale, **given), as_json, report)
