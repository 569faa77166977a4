"""foldwise active"""

from typing import Any

import foldwise
from foldwise.cli import options
from foldwise.cli.options import names, option
from foldwise.cli.output import Output

OPTIONS = {
    "Input": [options.FILE, options.TARGET, options.POSITIVE, options.GROUP, options.DROP, *options.READING],
    "Labelling": [
        option("--strategies A,B", "margin (the default), least_confident, entropy.", read=names),
        option("--learner NAME", "A classifier from `foldwise learners`; logistic by default."),
        option("--start N", "Labels to begin with.", read=int),
        option("--batch N", "Labels bought at a time.", read=int),
        option("--budget N", "Labels in all.", read=int),
    ],
    "Scoring": [options.METRICS, options.DRAWS, *options.FITTING],
    "Output": options.OUTPUT,
}


def run(output: Output, **typed: Any) -> None:
    """Simulate buying labels, against picking rows at random."""
    output.emit(foldwise.active(**typed))
