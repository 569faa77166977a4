"""foldwise diagnose"""

from ast import literal_eval
from typing import Annotated, Any

from typer import Option

from foldwise.cli import options
from foldwise.core.errors import InputError, check_choice, quoted

# Each part's function, its fixed arguments, and the options that only some parts take.
_PARTS: dict[str, tuple[str, dict[str, Any], tuple[str, ...]]] = {
    "all": ("diagnose", {}, ("remedies", "rounds")),
    "bias-variance": ("bias_variance", {}, ("rounds",)),
    "learning": ("learning_curve", {}, ()),
    "complexity": ("complexity_curve", {}, ("parameter", "values", "rounds")),
    "l1": ("regularisation_path", {"penalty": "l1"}, ("values",)),
    "l2": ("regularisation_path", {"penalty": "l2"}, ("values",)),
    "epochs": ("epoch_curve", {}, ("epochs",)),
    "convergence": ("convergence", {}, ("epochs",)),
    "criteria": ("select_by_criteria", {}, ("by",)),
}
_WITHOUT_LEARNER = ("l1", "l2", "convergence")


def _value(text: str) -> Any:
    """A number, None, True, False or a tuple as Python writes it; anything else is text."""
    try:
        return literal_eval(text.capitalize() if text.lower() in ("none", "true", "false") else text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return float(text) if text == "inf" else text


def _settings(texts: list[str]) -> dict[str, Any]:
    for text in texts:
        if "=" not in text:
            raise InputError(f"--set takes NAME=VALUE, such as max_depth=3; got {quoted(text)}.")
    return {name.strip(): _value(value.strip()) for name, _, value in (t.partition("=") for t in texts)}


def command(
    file: options.File,
    target: Annotated[str, Option("--target", metavar="COL", help="The column to predict.")],
    learner: Annotated[
        str | None,
        Option("--learner", metavar="NAME", help="A name from `foldwise learners`, or an import path."),
    ] = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="Change a parameter of the learner.")
    ] = None,
    part: Annotated[
        str | None, Option("--part", metavar="PART", help=f"Only one of: {', '.join(list(_PARTS)[1:])}.")
    ] = None,
    parameter: Annotated[
        str | None, Option("--parameter", metavar="NAME", help="Draw the complexity curve of this parameter.")
    ] = None,
    values: Annotated[
        str | None, Option("--values", metavar="A,B", help="Its values, or the penalties.")
    ] = None,
    remedies: Annotated[
        str | None, Option("--remedies", metavar="A,B", help="Try only these remedies.")
    ] = None,
    rounds: Annotated[
        int | None, Option("--rounds", metavar="N", help="Bootstrap samples for bias and variance.")
    ] = None,
    epochs: Annotated[int | None, Option("--epochs", metavar="N", help="How long to train.")] = None,
    by: Annotated[
        str | None,
        Option("--by", metavar="NAME", help="aic, aicc, bic, mdl, evidence, structural_risk or cv."),
    ] = None,
    metric: Annotated[str | None, Option("--metric", metavar="M", help="By default error, or mse.")] = None,
    group: options.Group = None,
    time: Annotated[
        str | None,
        Option("--time", metavar="COL", help="Validate only on rows later than the training rows."),
    ] = None,
    positive: options.Positive = None,
    drop: Annotated[list[str] | None, Option("--drop", metavar="COL", help="Not a feature.")] = None,
    keep: Annotated[
        list[str] | None, Option("--keep", metavar="COL", help="A feature, though id-like.")
    ] = None,
    task: Annotated[
        str | None, Option("--task", metavar="TASK", help="classification or regression.")
    ] = None,
    splits: Annotated[
        str | None, Option("--splits", metavar="SCHEME", help="Such as kfold:5 or 3x10.")
    ] = None,
    jobs: options.Jobs = -1,
    as_json: options.Json = False,
    report: options.Report = None,
    seed: options.Seed = 0,
    confidence: options.Confidence = 0.95,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Say whether a learner under-fits or over-fits, and measure what would help."""
    import foldwise
    from foldwise.cli.output import emit, session

    part = part or ("all" if parameter is None else "complexity")
    check_choice("part", part, _PARTS)
    function, fixed, accepted = _PARTS[part]
    given: dict[str, Any] = {"parameter": parameter, "rounds": rounds, "epochs": epochs, "by": by}
    given["values"] = None if values is None else [_value(text) for text in options.names_in(values)]
    given["remedies"] = None if remedies is None else options.names_in(remedies)
    given = {name: value for name, value in given.items() if value is not None}
    for name in given.keys() - set(accepted):
        suited = [other for other, (_, _, own) in _PARTS.items() if name in own]
        raise InputError(f"--{name} goes with --part {' or '.join(suited)}.")
    if learner is None and part not in _WITHOUT_LEARNER:
        raise InputError("Which learner? Name it with --learner; `foldwise learners` lists them.")
    if part == "complexity" and rounds is not None:
        given["decompose"] = True
    chosen = options.names_in(learner) if learner and part in ("convergence", "criteria") else learner
    given |= {
        "metric": metric,
        "positive": positive,
        "splits": splits,
        "parameters": _settings(settings or []),
    }
    with session(report):
        from foldwise.studies.select.from_file import read_training

        X, y, columns = read_training(file, target, group, time, drop or (), keep or (), task, encoding)
        given |= {**fixed, **columns, "task": task, "jobs": jobs, "seed": seed, "confidence": confidence}
        emit(getattr(foldwise, function)(X, y, chosen, **given), as_json, report)
