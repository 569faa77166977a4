"""foldwise compare"""

from typing import Any

import click

import foldwise
from foldwise.cli import options
from foldwise.cli.options import argument, number_or_text, option
from foldwise.cli.output import Output
from foldwise.core.errors import InputError

OPTIONS = {
    "Input": [
        argument("FILE..."),
        *options.PREDICTIONS,
        option("--fold COL", "The fold of each out-of-fold prediction.", to="folds"),
        option("--time COL", "Each row's moment, where errors are correlated along a series."),
        option(
            "--run COL", "The training run or seed; crossed with the items of --id or --group.", to="runs"
        ),
        option("--macro COL", "Each row's task. Metrics are means over the tasks, which count equally."),
        option(
            "--sample COL", "The try of an item of --id or --group; allows --metric pass@3.", to="samples"
        ),
        *options.CONLL,
        *options.READING,
    ],
    "Scoring": [
        options.METRICS,
        option("--by COL", "Also give every figure for each subgroup."),
        option(
            "--threshold X",
            "Scores at or above X are positive; or a goal: cost, youden, f1, 'precision>=0.9', 'recall>=0.9'.",
            read=number_or_text,
        ),
        options.COST,
        option("--target-error E", "Test each model's error rate against E.", read=float),
    ],
    "Release gate": [
        option("--baseline A", "Judge the other models against this one."),
        option("--margin X", "The largest difference that does not matter.", read=float),
        option("--gate", "Exit 1 unless each challenger is shown to be no worse."),
    ],
    "Intervals and tests": [
        option("--method NAME", "auto, bootstrap, bca, wilson, clopper_pearson, delong or t."),
        option(
            "--test NAME",
            "auto, mcnemar, mcnemar_chi2, delong, paired_t, bootstrap, permutation, sign or wilcoxon.",
        ),
        options.RESAMPLES,
        options.CONFIDENCE,
        options.SEED,
    ],
    "Large data": [
        option("--stream", "Read in parts, as is done anyway with a large file."),
        options.SCHEDULER,
    ],
    "Output": options.OUTPUT,
}


def run(output: Output, gate: bool = False, **typed: Any) -> None:
    """Score models' predictions on the same rows, with intervals and paired tests.

    FILE is a table, a folder of parts, a CoNLL file, or - for standard input. With a file for each model,
    --id pairs the rows, and NAME=PATH names a model.
    """
    if gate and "baseline" not in typed:
        raise InputError("--gate needs --baseline: the model that the others must be no worse than.")
    result = foldwise.compare(**typed)
    output.emit(result)
    if gate and not (result.gate and result.gate.passed):
        raise click.exceptions.Exit(1)
