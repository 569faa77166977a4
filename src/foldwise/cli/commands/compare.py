"""foldwise compare"""

from typing import Annotated

from typer import Argument, Exit, Option

from foldwise.cli import options


def _column(flag: str, text: str) -> object:
    return Option(flag, metavar="COL", help=text)


def command(
    files: Annotated[
        list[str],
        Argument(
            metavar="FILE...",
            help="A table of predictions, a folder of parts, a .conll file, or one file per model with --id.",
        ),
    ],
    truth: Annotated[str | None, _column("--truth", "The true labels or numbers.")] = None,
    models: Annotated[
        str | None,
        Option(
            metavar="A,B",
            help="Columns of predictions. For class probabilities: a shared prefix, or NAME=COL+COL.",
        ),
    ] = None,
    positive: options.Positive = None,
    metric: options.Metrics = None,
    group: options.Group = None,
    weight: Annotated[str | None, _column("--weight", "Sampling weights.")] = None,
    by: Annotated[str | None, _column("--by", "Also give every figure for each subgroup.")] = None,
    fold: Annotated[str | None, _column("--fold", "The fold of each out-of-fold prediction.")] = None,
    threshold: Annotated[
        str | None,
        Option(
            metavar="X",
            help="Flag scores at or above X; or a goal: cost, youden, f1, 'precision>=0.9', 'recall>=0.9'.",
        ),
    ] = None,
    cost: options.Cost = None,
    baseline: Annotated[
        str | None, Option(metavar="A", help="Judge the other models against this one.")
    ] = None,
    margin: Annotated[
        float | None, Option(metavar="X", help="The largest difference that does not matter.")
    ] = None,
    gate: Annotated[
        bool, Option("--gate", help="Exit 1 unless each challenger is shown to be no worse.")
    ] = False,
    target_error: Annotated[
        float | None, Option(metavar="E", help="Test each model's error rate against E.")
    ] = None,
    item: Annotated[str | None, _column("--id", "The id that pairs rows across models or files.")] = None,
    model_column: Annotated[
        str | None, _column("--model-column", "The model of each row of a long file.")
    ] = None,
    value: Annotated[
        str | None, _column("--value", "The score or prediction in a long file, or in each file.")
    ] = None,
    better: Annotated[
        str | None, Option(metavar="higher|lower", help="The direction of scores per item.")
    ] = None,
    method: Annotated[
        str,
        Option(metavar="NAME", help="Intervals: auto, bootstrap, bca, wilson, clopper_pearson, delong or t."),
    ] = "auto",
    test: Annotated[
        str,
        Option(
            metavar="NAME",
            help="auto, mcnemar, mcnemar_chi2, delong, paired_t, bootstrap, permutation, sign, wilcoxon.",
        ),
    ] = "auto",
    resamples: options.Resamples = 2000,
    stream: Annotated[bool, Option("--stream", help="Read in parts, as is done anyway past 100 MB.")] = False,
    scheduler: options.Scheduler = None,
    scheme: options.Scheme = None,
    names: options.Names = None,
    as_json: options.Json = False,
    report: options.Report = None,
    seed: options.Seed = 0,
    confidence: options.Confidence = 0.95,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Score models' predictions on the same rows, with intervals and paired tests."""
    from foldwise.cli.comparison import Named, compare_files
    from foldwise.cli.output import emit, session
    from foldwise.cli.tagging import Tags, compare_conll
    from foldwise.core.errors import InputError
    from foldwise.inference.options import InferenceOptions
    from foldwise.metrics import Costs
    from foldwise.studies.compare.options import CompareOptions

    if gate and baseline is None:
        raise InputError("--gate needs --baseline: the model that the others must be no worse than.")
    settings, costs = (
        InferenceOptions(method, test, resamples, seed, confidence),
        Costs.of(cost) if cost else None,
    )
    brief = CompareOptions(
        settings, metric or (), positive, None, _cut(threshold), costs, baseline, margin, target_error, better
    )
    named = Named(
        truth, options.names_in(models), item, model_column, value, weight, group, by, fold, encoding
    )
    with session(report):
        tags = Tags(scheme, options.names_in(names))
        result = (
            compare_conll(files, named, brief, tags)
            if tags.apply_to(files[0], metric)
            else compare_files(files, named, brief, stream, scheduler)
        )
        emit(result, as_json, report)
    if gate and result.gate and not result.gate.passed:
        raise Exit(1)


def _cut(threshold: str | None) -> float | str | None:
    try:
        return None if threshold is None else float(threshold)
    except ValueError:
        return threshold
