"""foldwise select"""

from pathlib import Path
from typing import Any

import foldwise
from foldwise.cli import options
from foldwise.cli.options import names, option
from foldwise.cli.output import Output, command_line

_SPLITS = "kfold:10, 3x10, 5x2, loo, holdout:0.2, 20xholdout:0.2, three-way:0.2,0.2, bootstrap:200 or time:5"
_TESTS = (
    "row_t (the default), fold_t, corrected_t, conservative_z, 5x2cv_t, 5x2cv_t_zhou, 5x2cv_f or bayesian_t"
)

OPTIONS = {
    "Input": [
        options.FILE,
        option("--target COL", "The column to predict.", to="y"),
        options.TASK,
        options.POSITIVE,
        options.GROUP,
        options.TIME,
        options.WEIGHT,
        options.DROP,
        options.KEEP,
        *options.CONLL,
        *options.READING,
    ],
    "Learners and tuning": [
        option("--learners A,B", "Names from `foldwise learners`, or import paths.", read=names),
        option("--inner SCHEME", "The splits for tuning."),
        option("--race/--no-race", "Let a search skip some inner folds (the default)."),
        option("--one-se", "Take the simplest setting within a standard error of the best."),
        option("--trials N", "Try N random settings of each grid.", read=int),
    ],
    "Scoring": [
        options.METRICS,
        options.COST,
        option("--splits SCHEME", f"Such as {_SPLITS}."),
        option(
            "--stratify/--no-stratify", "By default classes are stratified, and a regression target is not."
        ),
        option("--test NAME", f"{_TESTS}."),
        option("--rope X", "For bayesian_t: the largest difference that does not matter.", read=float),
        options.CONFIDENCE,
        options.SEED,
    ],
    "Running": [options.JOBS, options.SCHEDULER],
    "Output": [
        option("--out DIR", "Keep the run here, to resume it and to predict from it.", read=Path),
        option("--importance/--no-importance", "Find how much the winner owes to each column (the default)."),
        *options.OUTPUT,
        *options.FOR_A_PAPER,
    ],
}


def run(output: Output, data: str, **typed: Any) -> None:
    """Tune and compare learners on a raw table, and keep the winner.

    FILE is a table, a CoNLL file, an experiment in TOML, or - for standard input.
    """
    from foldwise.experiment.worker import warm_up

    if typed.get("jobs") != 1 and "scheduler" not in typed:
        warm_up()
    from foldwise.experiment.store import RunFolder
    from foldwise.studies.select import Selection

    if data.lower().endswith(".toml"):
        result = foldwise.run_experiment(data, **typed)
    else:
        typed.setdefault("importance", True)
        result = foldwise.select(data=data, **typed)
    if "out" in typed and isinstance(result, Selection):
        RunFolder(typed["out"]).record_command(command_line())
    output.emit(result)
