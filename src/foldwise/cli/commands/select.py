"""foldwise select"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from foldwise.cli import options

_SPLITS = "kfold:10, 3x10, 5x2, loo, holdout:0.2, 20xholdout:0.2, three-way:0.2,0.2, bootstrap:200 or time:5"
_TESTS = "fold_t (the default), corrected_t, conservative_z, 5x2cv_t, 5x2cv_t_zhou, 5x2cv_f or bayesian_t"


def command(
    context: Context,
    file: Annotated[
        str,
        Argument(
            metavar="FILE",
            help="A table (CSV, TSV, Parquet, JSON Lines, xlsx, or -), a .conll file, or an experiment in TOML.",
        ),
    ],
    target: Annotated[str | None, Option("--target", metavar="COL", help="The column to predict.")] = None,
    learners: Annotated[
        str | None,
        Option("--learners", metavar="A,B", help="Names from `foldwise learners`, or import paths."),
    ] = None,
    metric: options.Metrics = None,
    group: options.Group = None,
    time: Annotated[
        str | None, Option("--time", metavar="COL", help="Always train on rows earlier than those tested.")
    ] = None,
    positive: options.Positive = None,
    cost: options.Cost = None,
    drop: Annotated[list[str] | None, Option("--drop", metavar="COL", help="Leave this column out.")] = None,
    keep: Annotated[
        list[str] | None,
        Option("--keep", metavar="COL", help="Use this column although it looks like an id."),
    ] = None,
    task: Annotated[
        str | None, Option("--task", metavar="TASK", help="classification or regression.")
    ] = None,
    splits: Annotated[str | None, Option("--splits", metavar="SCHEME", help=f"Such as {_SPLITS}.")] = None,
    inner: Annotated[str | None, Option("--inner", metavar="SCHEME", help="The splits for tuning.")] = None,
    stratify: Annotated[
        bool | None,
        Option(
            "--stratify/--no-stratify",
            help="By default classes are stratified, and a regression target is not.",
        ),
    ] = None,
    race: Annotated[
        bool | None, Option("--race/--no-race", help="Drop settings that fall behind early (the default).")
    ] = None,
    one_se: Annotated[
        bool | None, Option("--one-se", help="Take the simplest setting within a standard error of the best.")
    ] = None,
    trials: Annotated[
        int | None, Option("--trials", metavar="N", help="Try N random settings of each grid.")
    ] = None,
    test: Annotated[str | None, Option("--test", metavar="NAME", help=f"{_TESTS}.")] = None,
    rope: Annotated[
        float | None,
        Option("--rope", metavar="X", help="For bayesian_t: the largest difference that does not matter."),
    ] = None,
    scheme: options.Scheme = None,
    names: options.Names = None,
    jobs: options.Jobs = -1,
    scheduler: options.Scheduler = None,
    out: Annotated[
        Path | None,
        Option("--out", metavar="DIR", help="Keep the run here, to resume it and to predict from it."),
    ] = None,
    as_json: options.Json = False,
    report: options.Report = None,
    seed: options.Seed = 0,
    confidence: options.Confidence = 0.95,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Tune and compare learners on a raw table, and keep the winner."""
    from foldwise.cli.output import PAGE_SUFFIXES, command_line, emit, session
    from foldwise.cli.tagging import Tags, select_conll
    from foldwise.experiment.store import RunFolder
    from foldwise.studies.select import Selection
    from foldwise.studies.select.from_file import run_experiment, select_from_file

    given: dict[str, Any] = {
        "target": target,
        "metric": metric,
        "group": group,
        "time": time,
        "positive": positive,
    }
    given |= {"cost": cost, "drop": drop, "keep": keep, "task": task, "splits": splits, "inner": inner}
    given |= {
        "stratify": stratify,
        "race": race,
        "one_se": one_se,
        "trials": trials,
        "test": test,
        "rope": rope,
    }
    given |= {"jobs": jobs, "scheduler": scheduler, "out": out, "seed": seed, "confidence": confidence}
    given |= {"encoding": encoding, "learners": options.names_in(learners)}
    # Only what the user typed overrides an experiment's own settings.
    typed = {
        name: v
        for name, v in given.items()
        if getattr(context.get_parameter_source(name), "name", "") != "DEFAULT"
    }
    # The run makes its folder, and fails before any fit if it cannot.
    awaits_folder = out and report and not out.exists() and report.resolve().parent == out.resolve()
    with session(None if awaits_folder and report and report.suffix.lower() in PAGE_SUFFIXES else report):
        work = run_experiment if file.lower().endswith(".toml") else select_from_file
        tags = Tags(scheme, options.names_in(names))
        result = select_conll(file, tags, **typed) if tags.apply_to(file, metric) else work(file, **typed)
        if out and isinstance(result, Selection):
            RunFolder(out).record_command(command_line())
        emit(result, as_json, report)
