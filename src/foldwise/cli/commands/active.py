"""foldwise active"""

from typing import Annotated

from typer import Option

from foldwise.cli import options
from foldwise.cli import study_inputs as inputs


def command(
    file: options.File,
    target: inputs.Target,
    strategies: Annotated[
        str, inputs.listing("--strategies", "margin, least_confident, entropy.")
    ] = "margin",
    learner: Annotated[
        str, Option(metavar="NAME", help="A classifier from `foldwise learners`.")
    ] = "logistic",
    start: Annotated[int | None, Option(metavar="N", help="Labels to begin with.")] = None,
    batch: Annotated[int | None, Option(metavar="N", help="Labels bought at a time.")] = None,
    budget: Annotated[int | None, Option(metavar="N", help="Labels in all.")] = None,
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
    """Simulate buying labels, against picking rows at random."""
    from foldwise.cli.output import emit, session
    from foldwise.studies.few_labels import active

    with session(report):
        X, given = inputs.features_of(file, encoding, drop, y=target, task="classification", groups=group)
        given |= {"splits": splits, "draws": draws, "confidence": confidence, "jobs": jobs, "seed": seed}
        given |= {"start": start, "batch": batch, "budget": budget, "metric": metric, "positive": positive}
        emit(active(X, strategies=options.names_in(strategies), learner=learner, **given), as_json, report)
