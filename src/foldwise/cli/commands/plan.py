"""foldwise plan"""

from typing import Annotated

from typer import Argument, Option

from foldwise.cli import options
from foldwise.core.errors import InputError, quoted


def _number(flag: str, meaning: str) -> object:
    return Option(flag, metavar="X", help=meaning)


def _count(flag: str, meaning: str) -> object:
    return Option(flag, metavar="N", help=meaning)


def _of_pilot(flag: str, meaning: str, metavar: str = "COL") -> object:
    return Option(flag, metavar=metavar, help=f"Pilot: {meaning}")


def command(
    file: Annotated[
        str | None, Argument(metavar="[FILE]", help="A pilot's predictions, as for compare.")
    ] = None,
    width: Annotated[
        float | None, _number("--width", "Rows for an interval this wide, high minus low.")
    ] = None,
    difference: Annotated[
        float | None, _number("--difference", "Rows to find a difference this large.")
    ] = None,
    rows: Annotated[int | None, _count("--rows", "What this many rows can show.")] = None,
    power: Annotated[float, _number("--power", "The chance of finding the difference.")] = 0.8,
    metric: Annotated[
        str | None, Option("--metric", metavar="M", help="The metric; accuracy by default.")
    ] = None,
    rate: Annotated[
        str | None, Option("--rate", metavar="X[,Y]", help="The expected score of one model or two.")
    ] = None,
    disagreement: Annotated[
        float | None, _number("--disagreement", "Share of rows that just one model gets right.")
    ] = None,
    positives: Annotated[float | None, _number("--positives", "Share of positive rows.")] = None,
    correlation: Annotated[
        float | None, _number("--correlation", "Of two models' scores, for roc_auc.")
    ] = None,
    sd: Annotated[
        float | None, _number("--sd", "Deviation of a row's score or difference, for a mean.")
    ] = None,
    group_size: Annotated[float | None, _number("--group-size", "Rows in a group.")] = None,
    icc: Annotated[float | None, _number("--icc", "Correlation within a group.")] = None,
    comparisons: Annotated[int | None, _count("--comparisons", "Pairs that will be tested.")] = None,
    candidates: Annotated[int | None, _count("--candidates", "Also bound this many models at once.")] = None,
    truth: Annotated[str | None, _of_pilot("--truth", "the true labels or numbers.")] = None,
    models: Annotated[str | None, _of_pilot("--models", "the columns of predictions.", "A,B")] = None,
    positive: options.Positive = None,
    group: options.Group = None,
    weight: Annotated[str | None, _of_pilot("--weight", "sampling weights.")] = None,
    threshold: Annotated[float | None, _of_pilot("--threshold", "flag scores at or above X.", "X")] = None,
    item: Annotated[str | None, _of_pilot("--id", "the id that pairs the rows of a long file.")] = None,
    model_column: Annotated[
        str | None, _of_pilot("--model-column", "the model of each row of a long file.")
    ] = None,
    value: Annotated[str | None, _of_pilot("--value", "the score in a long file.")] = None,
    better: Annotated[
        str | None, _of_pilot("--better", "the direction of scores per item.", "higher|lower")
    ] = None,
    as_json: options.Json = False,
    report: options.Report = None,
    seed: options.Seed = 0,
    confidence: options.Confidence = 0.95,
    encoding: options.Encoding = "utf-8",
) -> None:
    """How many test rows do I need? From stated rates, or from a pilot."""
    from foldwise.cli.output import emit, session
    from foldwise.studies.plan import plan

    with session(report):
        pilot = None
        if file is not None:
            from foldwise.cli.comparison import Named, compare_files
            from foldwise.cli.tagging import Tags, compare_conll
            from foldwise.inference.options import InferenceOptions
            from foldwise.studies.compare.options import CompareOptions

            names = options.names_in(models)
            named = Named(truth, names, item, model_column, value, weight, group, None, None, encoding)
            settings, metrics = InferenceOptions(seed=seed, confidence=confidence), [metric] if metric else []
            brief = CompareOptions(settings, metrics, positive, threshold=threshold, better=better)
            pilot = (
                compare_conll([file], named, brief, Tags())
                if Tags().apply_to(file, metrics)
                else compare_files([file], named, brief, stream=False, scheduler=None)
            )
        elif any((truth, models, positive, group, weight, threshold, item, model_column, value, better)):
            raise InputError(
                "Options that describe a pilot need its FILE. For stated groups, use --group-size and --icc."
            )
        result = plan(
            pilot,
            width=width,
            difference=difference,
            rows=rows,
            power=power,
            metric=metric,
            rate=_rates(rate),
            disagreement=disagreement,
            positives=positives,
            correlation=correlation,
            sd=sd,
            group_size=group_size,
            icc=icc,
            comparisons=comparisons,
            candidates=candidates,
            confidence=confidence,
        )
        emit(result, as_json, report)


def _rates(text: str | None) -> list[float]:
    try:
        return [float(item) for item in options.names_in(text)]
    except ValueError:
        raise InputError(f"--rate takes one number or two, such as 0.85,0.88; got {quoted(text)}.") from None
