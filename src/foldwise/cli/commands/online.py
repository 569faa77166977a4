"""foldwise online"""

from typing import Annotated

from typer import Option

from foldwise.cli import options
from foldwise.cli import study_inputs as inputs


def command(
    file: options.File,
    target: inputs.Target,
    learners: Annotated[
        str | None, inputs.listing("--learners", "Learners with partial_fit, such as sgd.")
    ] = None,
    time: Annotated[
        str | None, Option(metavar="COL", help="The order of the stream, if not the file's.")
    ] = None,
    task: Annotated[
        str | None, Option("--task", metavar="TASK", help="classification or regression.")
    ] = None,
    warm_up: Annotated[int | None, Option(metavar="N", help="First rows, which are not scored.")] = None,
    chunk: Annotated[int | None, Option(metavar="N", help="Rows between updates.")] = None,
    refits: Annotated[int, Option(metavar="N", help="Fits of each batch twin; 0 for none.")] = 10,
    block: Annotated[int | None, Option(metavar="N", help="Rows in a block of the bootstrap.")] = None,
    metric: options.Metrics = None,
    positive: options.Positive = None,
    drop: inputs.Drop = None,
    resamples: options.Resamples = 2000,
    jobs: options.Jobs = -1,
    as_json: options.Json = False,
    report: options.Report = None,
    seed: options.Seed = 0,
    confidence: options.Confidence = 0.95,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Test, then train, along a stream; beside batch training."""
    from foldwise.cli.output import emit, session
    from foldwise.studies.online import online

    with session(report):
        X, given = inputs.features_of(file, encoding, drop, y=target, task=task, time=time)
        given |= {
            "warm_up": warm_up,
            "chunk": chunk,
            "refits": refits,
            "block": block,
            "resamples": resamples,
        }
        given |= {
            "metric": metric,
            "positive": positive,
            "confidence": confidence,
            "jobs": jobs,
            "seed": seed,
        }
        emit(online(X, learners=options.names_in(learners) or None, task=task, **given), as_json, report)
