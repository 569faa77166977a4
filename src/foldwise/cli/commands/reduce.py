"""foldwise reduce"""

from typing import Any

import foldwise
from foldwise.cli import options
from foldwise.cli.options import names, numbers, option
from foldwise.cli.output import Output

OPTIONS = {
    "Input": [
        options.FILE,
        option("--text COL", "Reduce the words of this column, by lsa."),
        options.COLUMNS,
        options.DROP,
        options.GROUP,
        options.SCALE,
        *options.READING,
    ],
    "Learners": [
        option("--learners A,B", "pca, kernel_pca, lsa.", read=names),
        option("--components A,B", "The numbers to try, such as 1-10.", read=numbers),
    ],
    "Scoring": options.FITTING,
    "Output": options.OUTPUT,
}


def run(output: Output, text: str | None = None, X: list[str] | None = None, **typed: Any) -> None:
    """Choose the number of components of a reduction."""
    output.emit(foldwise.reduce(text or X, **typed))
