"""foldwise cluster"""

from pathlib import Path
from typing import Any

import foldwise
from foldwise.cli import options
from foldwise.cli.options import names, numbers, option
from foldwise.cli.output import Output
from foldwise.core.errors import InputError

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
    "Output": [option("--out FILE", "Write each row's cluster here, as CSV.", read=Path), *options.OUTPUT],
}


def run(output: Output, out: Path | None = None, **typed: Any) -> None:
    """Choose the number of clusters, and the clusterer."""
    from foldwise.report.destination import check_writable, written

    if out:
        check_writable(out)
        if out.resolve() == Path(typed["data"]).resolve():
            raise InputError("--out would overwrite the data. Name another file.")
    result = foldwise.cluster(**typed)
    if out:
        clusters = result.fitted[result.best].tolist()
        written("cluster\n" + "".join(f"{cluster}\n" for cluster in clusters), out)
    output.emit(result)
