"""foldwise online"""

from typing import Any

import foldwise
from foldwise.cli import options
from foldwise.cli.options import names, option
from foldwise.cli.output import Output

OPTIONS = {
    "Input": [
        options.FILE,
        options.TARGET,
        option("--time COL", "The order of the stream, if not the file's."),
        options.TASK,
        options.POSITIVE,
        options.DROP,
        *options.READING,
    ],
    "Learners": [
        option("--learners A,B", "Learners with partial_fit, such as sgd.", read=names),
        option("--warm-up N", "First rows, which are not scored.", read=int),
        option("--chunk N", "Rows between updates.", read=int),
        option("--refits N", "Fits of each batch twin; 10 by default, 0 for none.", read=int),
    ],
    "Scoring": [
        options.METRICS,
        option("--block N", "Rows in a block of the bootstrap.", read=int),
        options.RESAMPLES,
        options.CONFIDENCE,
        options.SEED,
        options.JOBS,
    ],
    "Output": options.OUTPUT,
}


def run(output: Output, **typed: Any) -> None:
    """Test, then train, along a stream; beside batch training."""
    output.emit(foldwise.online(**typed))
