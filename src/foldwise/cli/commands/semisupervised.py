"""foldwise semisupervised"""

from typing import Annotated

from typer import Option

from foldwise.cli import options
from foldwise.cli import study_inputs as inputs


def command(
    file: options.File,
    target: inputs.Target,
    learners: Annotated[
        str, inputs.listing("--learners", "self_training, label_spreading.")
    ] = "self_training,label_spreading",
    base: Annotated[
        str, Option(metavar="NAME", help="The supervised learner, which self-training wraps.")
    ] = "logistic",
    shares: Annotated[
        str | None, inputs.listing("--shares", "The shares of labels to keep, such as 0.05,0.2.")
    ] = None,
    metric: options.Metrics = None,
    positive: options.Positive = None,
    drop: inputs.Drop = None,
    group: options.Group = None,
    splits: inputs.Splits = None,
    draws: inputs.Draws = None,
    jobs: options.Jobs = -1,
    as_json: options.Json = False,
    report: options.Report = None,
    seed: options.Seed = 0,
    confidence: options.Confidence = 0.95,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Hide labels, to see whether unlabelled rows help."""
    from foldwise.cli.output import emit, session
    from foldwise.studies.few_labels import semisupervised

    with session(report):
        X, given = inputs.features_of(file, encoding, drop, y=target, task="classification", groups=group)
        given |= {"splits": splits, "draws": draws, "confidence": confidence, "jobs": jobs, "seed": seed}
        given |= {"shares": inputs.numbers_in(shares, "--shares"), "metric": metric, "positive": positive}
        emit(semisupervised(X, learners=options.names_in(learners), base=base, **given), as_json, report)
