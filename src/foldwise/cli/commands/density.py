"""foldwise density"""

from typing import Any

import foldwise
from foldwise.cli import options
from foldwise.cli.options import names, numbers, option
from foldwise.cli.output import Output

OPTIONS = {
    "Input": [options.FILE, options.COLUMNS, options.DROP, options.GROUP, options.SCALE, *options.READING],
    "Learners": [
        option("--learners A,B", "kernel_density, gaussian_mixture; both by default.", read=names),
        option("--bandwidths A,B", "The bandwidths to try.", read=numbers),
        option("--components A,B", "The mixture sizes to try; 1-8 by default.", read=numbers),
    ],
    "Scoring": options.FITTING,
    "Output": options.OUTPUT,
}


def run(output: Output, **typed: Any) -> None:
    """Choose a density estimate, and its bandwidth or components."""
    output.emit(foldwise.density(**typed))
