"""foldwise topics"""

from typing import Any

import foldwise
from foldwise.cli import options
from foldwise.cli.options import numbers, option
from foldwise.cli.output import Output

OPTIONS = {
    "Input": [
        options.FILE,
        option("--text COL", "The column of documents.", to="documents", required=True),
        options.GROUP,
        *options.READING,
    ],
    "Scoring": [
        option("--topics A,B", "The numbers to try; 1-6,8,10 by default.", read=numbers),
        *options.FITTING,
    ],
    "Output": options.OUTPUT,
}


def run(output: Output, **typed: Any) -> None:
    """Choose the number of topics in a column of documents."""
    output.emit(foldwise.topics(**typed))
