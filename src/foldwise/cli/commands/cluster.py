"""foldwise cluster"""

from typing import Any

import foldwise
from foldwise.cli import options
from foldwise.cli.options import names, numbers, option
from foldwise.cli.output import Output

OPTIONS = {
    "Input": [options.FILE, options.COLUMNS, options.DROP, options.GROUP, options.SCALE, *options.READING],
    "Learners": [
        option("--learners A,B", "kmeans, kernel_kmeans, gaussian_mixture.", read=names),
        option("--clusters A,B", "The numbers to try; 1-8 by default.", read=numbers),
    ],
    "Scoring": [
        option("--metric M", "silhouette, stability, log_likelihood, bic, adjusted_rand or nmi."),
        option("--truth COL", "Known classes to compare the clusters with."),
        *options.FITTING,
    ],
    "Output": options.OUTPUT,
}


def run(output: Output, **typed: Any) -> None:
    """Choose the number of clusters, and the clusterer."""
    output.emit(foldwise.cluster(**typed))
