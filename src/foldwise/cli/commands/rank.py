"""foldwise rank"""

from pathlib import Path
from typing import Any

import foldwise
from foldwise.cli import options
from foldwise.cli.options import names, option
from foldwise.cli.output import Output

# Each difference is read some dozens of times, so loading Numba pays sooner here than elsewhere.
_INTERPRETED_ELEMENTS = 12_000
_POSTHOC = (
    "wilcoxon (default), nemenyi, bonferroni_dunn, rank_z, sign, permutation, paired_t or bayesian. "
    "For the folds of one data set: fold_t (default), corrected_t, 5x2cv_t, 5x2cv_t_zhou, 5x2cv_f or bayesian."
)

OPTIONS = {
    "Input": [
        options.FILE,
        option("--better higher|lower", "Which scores are better."),
        option("--dataset COL", "Names the data sets."),
        option("--models A,B", "The models to rank; all by default.", read=names),
        option("--model-column COL", "Names the models, in a long table."),
        option("--value COL", "Holds the scores, in a long table."),
        option("--run COL", "Names repeated runs."),
        option("--fold COL", "Names the folds."),
        options.WHERE,
        option(
            "--missing drop|last",
            "Leave out a data set on which a model has no score (the default), or rank that model last.",
        ),
        options.ENCODING,
    ],
    "Tests": [
        option("--posthoc --test NAME", _POSTHOC),
        option("--control A", "Compare each model with this one only."),
        option("--rope X", "Bayesian test: smaller differences do not matter.", read=float),
        option("--test-share X", "Test rows over training rows, if not k-fold.", read=float),
        option("--textbook", "Friedman's test without the correction for ties."),
        options.CONFIDENCE,
        options.SEED,
    ],
    "Output": [
        option("--diagram FILE.svg|pdf|png", "Draw the critical-difference diagram.", read=Path),
        *options.FOR_A_PAPER,
        option("--markdown FILE", "As --latex, in Markdown.", read=Path),
        *options.OUTPUT,
    ],
}


def run(output: Output, data: str, **typed: Any) -> None:
    """Rank algorithms over many data sets, and test which differ."""
    from foldwise.core.jit import interpret_small_work

    interpret_small_work(_INTERPRETED_ELEMENTS)
    output.emit(foldwise.rank(data, **typed))
