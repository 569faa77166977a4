"""foldwise cluster"""

from typing import Annotated

from typer import Option

from foldwise.cli import options
from foldwise.cli import study_inputs as inputs


def command(
    file: options.File,
    learners: Annotated[
        str | None, inputs.listing("--learners", "kmeans, kernel_kmeans, gaussian_mixture.")
    ] = None,
    clusters: Annotated[
        str | None, inputs.listing("--clusters", "The numbers to try; 1-8 by default.")
    ] = None,
    metric: Annotated[
        str | None,
        Option(metavar="M", help="silhouette, stability, log_likelihood, bic, adjusted_rand or nmi."),
    ] = None,
    truth: Annotated[
        str | None, Option(metavar="COL", help="Known classes to compare the clusters with.")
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
    """Choose the number of clusters, and the clusterer."""
    from foldwise.cli.output import emit, session
    from foldwise.studies.unsupervised.cluster import cluster

    with session(report):
        X, given = inputs.features_of(file, encoding, drop, columns, truth=truth, groups=group)
        given |= {"splits": splits, "confidence": confidence, "jobs": jobs, "seed": seed}
        given |= {"clusters": inputs.numbers_in(clusters, "--clusters"), "metric": metric, "scale": scale}
        emit(cluster(X, options.names_in(learners) or None, **given), as_json, report)
