"""foldwise compare"""

from pathlib import Path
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
        option(
            "--by COL", "Also give every figure for each subgroup; repeat for more columns.", repeats=True
        ),
        option("--bins N", "Cut numbers in --by into N ranges, or with 0 never.", read=int),
        option(
            "--threshold X",
            "Scores at or above X are positive; or a goal: cost, youden, f1, or a floor on precision, "
            "recall or specificity, as in 'recall>=0.9'; or one for each model, as in old=0.5,new=0.4.",
            read=number_or_text,
        ),
        options.COST,
        option("--target-error E", "Test each model's error rate against E.", read=float),
    ],
    "Release gate": [
        option("--baseline A", "Judge the other models against this one."),
        option(
            "--margin X", "The largest loss that does not matter; or by metric, as in f1=0.01,brier=0.005."
        ),
        option(
            "--require RULE",
            "What an interval must clear, as in 'recall>=0.9'; repeat for more.",
            repeats=True,
        ),
        option("--gate", "Exit 1 unless every check passes."),
        option("--markdown FILE", "Also write a short comment for a pull request.", to="comment", read=Path),
        option("--changes FILE.csv", "Also write the items that were fixed and broken.", read=Path),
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
    "Output": [*options.OUTPUT, *options.FOR_A_PAPER],
}


def run(output: Output, gate: bool = False, **typed: Any) -> None:
    """Score models' predictions on the same rows, with intervals and paired tests.

    FILE is a table, a folder of parts, a CoNLL file, or - for standard input. With a file for each model,
    --id pairs the rows, and NAME=PATH names a model.
    """
    if gate and "baseline" not in typed and "require" not in typed:
        raise InputError(
            "--gate needs --baseline, the model that the others must be no worse than, or --require."
        )
    result = foldwise.compare(**typed)
    output.emit(result)
    if gate and not result.gate:
        raise click.exceptions.Exit(1)
