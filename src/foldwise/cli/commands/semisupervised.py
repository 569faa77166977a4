"""foldwise semisupervised"""

from typing import Any

import foldwise
from foldwise.cli import options
from foldwise.cli.options import names, numbers, option
from foldwise.cli.output import Output

OPTIONS = {
    "Input": [options.FILE, options.TARGET, options.POSITIVE, options.GROUP, options.DROP, *options.READING],
    "Learners": [
        option("--learners A,B", "self_training, label_spreading; both by default.", read=names),
        option("--base NAME", "The supervised learner, which self-training wraps; logistic by default."),
        option("--shares A,B", "The shares of labels to keep, such as 0.05,0.2.", read=numbers),
    ],
    "Scoring": [options.METRICS, options.DRAWS, *options.FITTING],
    "Output": options.OUTPUT,
}


def run(output: Output, **typed: Any) -> None:
    """Hide labels, to see whether unlabelled rows help."""
    output.emit(foldwise.semisupervised(**typed))
